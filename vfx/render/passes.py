"""Sorting live effects into as few passes as their order allows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from vfx.core.color import Array
from vfx.core.frame import Frame
from vfx.effects.base import Paint, Warp
from vfx.effects.moment import ActiveEffect, Area, Texture
from vfx.values.units import Rgba

# OpenGL promises 16 textures to a shader, and the frame takes up to 6.
_TEXTURES = 10
_STEPS = 8


class Member(NamedTuple):
    """One `e.NAME` of a shader."""

    name: str
    width: int  # floats in it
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
    layers: tuple[tuple[str, int], ...]  # with the bits in each one's samples
    names: frozenset[str]  # that its code defines
    stride: int  # the samples between evaluations of its `field`

    def inland(self) -> "StepShape":
        members = (m._replace(constant=True) if m.name == "inland" else m for m in self.members)
        return self._replace(members=tuple(members))


@lru_cache(maxsize=256)
def _names_read(glsl: str) -> tuple[str, ...]:
    return tuple(sorted(set(re.findall(r"\be\.(\w+)", glsl))))


@dataclass
class Step:
    """One paint, or any number of instances of one warp, drawn together."""

    lives: list[ActiveEffect]
    areas: list[Area] = field(default_factory=list)
    layers: dict[str, Array] = field(default_factory=dict)

    @property
    def textures(self) -> dict[str, Texture]:
        return self.lives[0].now.textures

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

    def pack(self, frame: Frame, run: int) -> tuple[StepShape, Array]:
        """Its shape, and for each instance a row of the numbers that are not part of that."""
        effect, color, grid = self.lives[0].effect, frame.color, frame.grids[0]
        channelwise = isinstance(effect, Paint) and effect.channelwise
        members, columns = [], [np.empty((len(self.lives), 0))]
        for name in (*_names_read(effect.glsl), "amount_"):
            values: list[Any] = [
                x.mix if name == "amount_" else getattr(x.now, name) for x in self.lives
            ]
            first = 0.0 if name in self.layers else values[0]
            declared = effect.params.get(name)
            off = 1 if name == "amount_" else declared.off if declared else 0
            fixed = isinstance(first, bool | str) or first == off
            if fixed and values.count(values[0]) == len(values):
                members.append(Member(name, 1, constant=first, kind=type(first)))
                continue
            if isinstance(first, Rgba):
                convert = color.native if channelwise else color.rgb
                opaque = all(value.a == 1 for value in values)  # so that nothing under it is read
                values = [(*convert(value[:3]), value.a)[: 4 - opaque] for value in values]
            columns.append(np.array(values, float).reshape(len(values), -1))
            length = len(first) if isinstance(first, list) else 0
            members.append(
                Member(name, columns[-1].shape[1] // max(length, 1), length, kind=type(first))
            )
        rows = np.concatenate(columns, axis=1, dtype=np.float32)
        spare = np.zeros((len(rows), -rows.shape[1] % 4), np.float32)
        grain = self.grain(grid.swap)[0] / abs(grid.step[0]) if isinstance(effect, Paint) else 0
        shape = StepShape(
            type(effect).__name__,
            effect.glsl,
            isinstance(effect, Warp),
            channelwise,
            len(rows) > 1,
            tuple(members),
            tuple(self.textures),
            tuple((name, max(8 * x.itemsize, 32 // run)) for name, x in self.layers.items()),
            effect.names,
            next(stride for stride in (8, 4, 2, 1) if stride <= max(min(grain, run), 1)),
        )
        return shape, np.concatenate([rows, spare], axis=1)


def _gathers(live: ActiveEffect) -> bool:
    return isinstance(live.effect, Paint) and live.effect.gathers


def _likeness(live: ActiveEffect) -> tuple[Any, ...]:
    """Equal for warps that one loop in the shader can draw."""
    words = (value for value in vars(live.now).values() if type(value) is str)
    textures = ((id(data), repeat) for data, repeat in live.now.textures.values())
    return (live.effect.glsl, live.mask, *words, *textures)


def _sampling(live: ActiveEffect) -> tuple[str, str]:
    return live.effect.checked["edge"], live.effect.checked["filter"]


def _fits(step: Step, steps: Sequence[Step]) -> bool:
    return len(steps) < _STEPS and sum(each.cost for each in (*steps, step)) <= _TEXTURES


def plan_passes(lives: Sequence[ActiveEffect]) -> list[list[Step]]:
    """A pass reads the picture once, for its warps or for one paint that gathers, and then
    applies any paints that follow. Whatever reads their result elsewhere starts the next pass.
    """
    passes: list[list[Step]] = []
    warps: dict[tuple[Any, ...], Step] = {}  # of the last pass, until a paint follows them
    for live in lives:
        step, last = Step([live]), passes[-1] if passes else []
        first = last[0].lives[0] if last else live
        alone = not all(isinstance(each.effect, Warp | Paint) for each in (first, live))
        shares = bool(last) and live.protect == first.protect and not alone
        if isinstance(live.effect, Warp):
            shares = shares and bool(warps) and _sampling(live) == _sampling(first)
            likeness = _likeness(live)
            if shares and likeness in warps:
                warps[likeness].lives.append(live)
                continue
            shares = shares and _fits(step, last)
            warps = (warps if shares else {}) | {likeness: step}
        else:
            shares, warps = shares and not _gathers(live) and _fits(step, last), {}
        if shares:
            last.append(step)
        else:
            passes.append([step])
    return passes
