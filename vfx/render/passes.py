"""Sorting live effects into as few passes as their order allows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from vfx.color import Array, ColorSpace
from vfx.effects.base import Paint, Warp
from vfx.effects.moment import Area, Live, Texture
from vfx.values.units import Rgba

# OpenGL promises 16 textures to a shader, and the frame takes up to 6.
_TEXTURES = 10
_STEPS = 8


class Member(NamedTuple):
    """One `e.NAME` of a shader."""

    name: str
    width: int  # floats in it; 0 for a switch or a word
    length: int = 0  # if it is an array
    constant: float | bool | str | None = None
    kind: type = float


class StepShape(NamedTuple):
    """All that a step's part of the shader depends on."""

    name: str
    glsl: str
    warps: bool
    channelwise: bool
    many: bool
    members: tuple[Member, ...]
    textures: tuple[str, ...]
    layers: tuple[str, ...]
    interpolates: bool


@lru_cache(maxsize=256)
def _names_read(glsl: str) -> tuple[str, ...]:
    return tuple(sorted(set(re.findall(r"\be\.(\w+)", glsl))))


@dataclass
class Step:
    """One paint, or any number of instances of one warp, drawn together."""

    lives: list[Live]
    areas: list[Area] = field(default_factory=list)
    layers: dict[str, Array] = field(default_factory=dict)

    @property
    def textures(self) -> dict[str, Texture]:
        return _textures(self.lives[0])

    @property
    def cost(self) -> int:
        """The most textures that it may bind."""
        first = self.lives[0]
        own = 2 if isinstance(first.effect, Warp) or _gathers(first) else 0
        return own + len(self.textures) + (first.mask is not None)

    def grain(self, swap: bool) -> tuple[float, float]:
        """Along the frame's rows and columns."""
        across, down = map(min, zip(*(x.effect.grain(x.now) for x in self.lives), strict=True))
        return (down, across) if swap else (across, down)

    def pack(self, color: ColorSpace, interpolates: bool) -> tuple[StepShape, list[list[float]]]:
        """Its shape, and for each instance the numbers that are not part of that shape."""
        effect = self.lives[0].effect
        channelwise = isinstance(effect, Paint) and effect.channelwise
        members, rows = [], [list[float]() for _ in self.lives]
        for name in (*_names_read(effect.glsl), "amount_"):
            values = [x.mix if name == "amount_" else getattr(x.now, name) for x in self.lives]
            first = 0.0 if name in self.layers else values[0]
            declared = effect.params.get(name)
            off = 1 if name == "amount_" else declared.off if declared else 0
            fixed = isinstance(first, bool | str) or first == off
            if fixed and values.count(values[0]) == len(values):
                members.append(Member(name, 1, constant=first, kind=type(first)))
                continue
            for row, value in zip(rows, values, strict=True):
                if isinstance(value, Rgba):
                    rgb = color.native(value[:3]) if channelwise else color.rgb(value[:3])
                    value = (*rgb, value.a)
                row.extend(_flat(value))
            length = len(first) if isinstance(first, list) else 0
            width = len(list(_flat(first))) // max(length, 1)
            members.append(Member(name, width, length, kind=type(first)))
        shape = StepShape(
            type(effect).__name__,
            effect.glsl,
            isinstance(effect, Warp),
            channelwise,
            len(rows) > 1,
            tuple(members),
            tuple(self.textures),
            tuple(self.layers),
            interpolates,
        )
        return shape, [row + [0.0] * (-len(row) % 4) for row in rows]


def _flat(value: Any) -> Iterator[float]:
    if isinstance(value, tuple | list):
        for part in value:
            yield from _flat(part)
    else:
        yield value


def _textures(live: Live) -> dict[str, Texture]:
    return {name: value for name, value in vars(live.now).items() if isinstance(value, Texture)}


def _gathers(live: Live) -> bool:
    return isinstance(live.effect, Paint) and live.effect.gathers


def _likeness(live: Live) -> tuple[Any, ...]:
    """Equal for warps that one loop in the shader can draw."""
    words = (value for value in vars(live.now).values() if isinstance(value, str))
    textures = ((id(texture.data), texture.repeat) for texture in _textures(live).values())
    return (live.effect.glsl, live.mask, *words, *textures)


def _sampling(live: Live) -> tuple[str, str]:
    return live.effect.checked["edge"], live.effect.checked["filter"]


def plan_passes(lives: Sequence[Live]) -> list[list[Step]]:
    """A pass reads the picture once, for its warps or for one paint that gathers, and then
    applies any paints that follow. Whatever reads their result elsewhere starts the next pass.
    """
    passes: list[list[Step]] = []
    warps: dict[tuple[Any, ...], Step] = {}  # of the last pass, until a paint follows them
    for live in lives:
        step, last = Step([live]), passes[-1] if passes else []
        first = last[0].lives[0] if last else live
        shares = bool(last) and live.protect == first.protect
        roomy = len(last) < _STEPS and sum(other.cost for other in [*last, step]) <= _TEXTURES
        if isinstance(live.effect, Warp):
            shares = shares and bool(warps) and _sampling(live) == _sampling(first)
            likeness = _likeness(live)
            if shares and likeness in warps:
                warps[likeness].lives.append(live)
                continue
            warps = (warps if shares and roomy else {}) | {likeness: step}
        else:
            shares, warps = shares and not _gathers(live), {}
        if shares and roomy:
            last.append(step)
        else:
            passes.append([step])
    return passes
