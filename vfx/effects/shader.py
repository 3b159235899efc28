"""A user's own shader file as an effect. Its uniforms are its parameters."""

import math
import os
from collections.abc import Iterator, Mapping
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self

from vfx.core.errors import TimelineError, brief, located
from vfx.core.files import PathLike
from vfx.effects.base import Effect, Origin, Paint, Warp
from vfx.effects.dialects.swatches import SOURCE
from vfx.effects.moment import Moment, Texture
from vfx.effects.params import param
from vfx.values import text
from vfx.values.kinds import Material, Resolution, both_sides
from vfx.values.units import Rgba

if TYPE_CHECKING:
    from vfx.core.color import Array
    from vfx.effects.dialects.parameters import Declared
    from vfx.effects.dialects.program import Program

SUFFIXES = (".gdshader", ".shader", ".tres", ".fsh", ".glsl", ".frag", ".fs")
_REFUSED = (".vsh", ".vs", ".hlsl", ".fx")  # read only so that the refusal can say why


class Shader(Effect):
    """A Godot, GameMaker, Shadertoy, ISF or vfx shader: `Shader("wobble.gdshader", speed=2)`."""

    if TYPE_CHECKING:

        @property
        def program(self) -> Program: ...
        @property
        def declared(self) -> Declared: ...

    def __init__(self, path: PathLike, /, **given: Any) -> None:
        """All is done in `__new__`, which must read the file to know the effect's kind."""

    def __new__(cls, path: PathLike, /, **given: Any) -> "Shader":
        return read_shader(path, given, Origin())

    def _made(self, given: Mapping[str, Any]) -> Self:
        return read_shader(self.name, given, self.origin)  # type: ignore[return-value]

    def __reduce__(self) -> tuple[Any, ...]:
        return read_shader, (self.name, dict(self.given), self.origin)

    def __repr__(self) -> str:
        given = (f", {name}={self.given[name]!r}" for name in self.params if name in self.given)
        return f"Shader({self.name!r}{''.join(given)})"

    @property
    def about(self) -> str:
        return f"A shader for {self.program.dialect}. {self.program.about}".strip()

    @property
    def sources(self) -> frozenset[Path]:
        return self.program.files

    def current(self) -> Self:
        fresh = self._made(self.given)
        return self if fresh.program is self.program else fresh

    def numbers(self, now: Moment) -> Iterator[tuple[str, Any]]:
        """Each uniform's value, with whole numbers rounded and switches settled."""
        for name, uniform in self.program.uniforms.items():
            value = vars(now)[self.declared.names[name]]
            parts = value if isinstance(value, tuple) else (value or 0.0,)
            if uniform.type[0] in "iub":
                parts = tuple(
                    float(part >= 0.5 if uniform.type[0] == "b" else math.floor(part + 0.5))
                    for part in parts
                )
            yield name, Rgba(*parts) if uniform.color and len(parts) == 4 else parts

    def picture(self, name: str, now: Moment, flipped: bool = False) -> "Array | None":
        """What a sampler was given, as RGBA. None if that is the frame, or nothing."""
        from vfx.effects.dialects.parameters import texture_of

        own = self.declared.names.get(name)
        value = vars(now)[own] if own else self.program.samplers[name].default
        return texture_of(value, self.program, now.seed, flipped)

    def value_of(self, sampler: str) -> Any:
        own = self.declared.names.get(sampler)
        return self.checked[own] if own else self.program.samplers[sampler].default


class Feed(NamedTuple):
    """What a foreign shader is given for one frame, beside its textures."""

    uniforms: dict[str, Any]
    screen: tuple[int, int]


class Foreign(Shader):
    """A whole fragment shader, which is run on RGB pixels as its own host would run it."""

    edge: Literal["mirror", "clamp", "wrap", "transparent"] = param(
        "clamp", "What lies outside the picture."
    )
    resolution: Resolution | None = param(
        None, "The screen size that it believes in; else the picture's."
    )
    onto: Literal["auto", "source", "nothing"] = param(
        "auto", "What shows through it. auto is nothing if it draws the picture itself."
    )
    material: Material | None = param(None, "A Godot .tres file that gives the defaults.")

    @property
    def clears(self) -> bool:
        return super().clears or self.checked["onto"] == "nothing"

    @property
    def may_clear(self) -> bool:
        return self.program.blend != "opaque" and not self.covers(transparent=False)

    @property
    def slow(self) -> bool:
        return self.program.mentions("for|while")

    @property
    def remembers(self) -> bool:
        return any(each.persistent for each in self.program.passes)

    def covers(self, transparent: bool) -> bool:
        """Whether it is laid over the picture, and not drawn in its place."""
        if self.checked["onto"] != "auto":
            return bool(self.checked["onto"] == "source")
        reads = {
            sampler.screen
            for name, sampler in self.program.samplers.items()
            if self.value_of(name) == SOURCE and name in self.declared.used
        }
        if self.program.blend in ("add", "sub", "mul") or not reads:
            return True
        # Over a see-through picture, a screen shader would leave the old one showing beside it.
        return True in reads and not transparent

    def derive(self, now: Moment) -> None:
        left, top, right, bottom = now.stage.box
        width, height = (
            max(round(side / now.stage.pixel), 1) for side in (right - left, bottom - top)
        )
        screen = both_sides(now.resolution or (width, height), width, height)
        uniforms = dict(self.numbers(now))
        for name, uniform in self.program.uniforms.items():
            if uniform.type == "point" and len(uniforms[name]) == 2:
                x, y = uniforms[name]
                uniforms[name] = (
                    (x - left) / (right - left) * screen[0],
                    (bottom - y) / (bottom - top) * screen[1],
                )
        clock, start = now.span.clock, now.span.start
        if self.declared.counts_frames and not clock.rate:
            raise TimelineError("it counts frames, which needs their rate. Give the Renderer fps=.")
        delta, index = 1 / (clock.rate or Fraction(30)), 0
        if clock.rate:
            index = max(now.span.frame(now.t) - math.ceil(clock.frame_at(start)), 0)
        uniforms |= {"vfx_time": (now.t,), "vfx_delta": (float(delta),), "vfx_index": (index,)}
        now.feed_ = Feed(uniforms, screen)


class _Own(Shader):
    """A warp or a paint like the built-in ones, and drawn in the same passes."""

    @property
    def glsl(self) -> str:
        return self.declared.glsl

    @property
    def names(self) -> frozenset[str]:
        return self.declared.defined

    def derive(self, now: Moment) -> None:
        for name, value in list(self.numbers(now)):
            setattr(now, f"v_{name}", value if len(value) > 1 else value[0])
        for name, sampler in self.program.samplers.items():
            if (pixels := self.picture(name, now)) is not None:
                now.textures[f"v_{name}"] = Texture(pixels, sampler.edge == "wrap")
            elif self.value_of(name):
                raise TimelineError(f"{name}: read the picture with source(p), in a paint.")
        now.aspect, now.steady = now.stage.aspect, now.steady and not self.declared.counts_frames
        if "e.progress" in self.glsl:
            now.progress = now.span.progress(now.t)


class UserWarp(_Own, Warp):
    def spreads(self, now: Moment) -> bool:
        return self.declared.splits

    brightens = spreads


class UserPaint(_Own, Paint):
    @property
    def may_clear(self) -> bool:
        return True


def is_shader(name: object) -> bool:
    return (
        isinstance(name, str)
        and name.strip().lower().endswith(SUFFIXES + _REFUSED)
        and "\0" not in name
    )


def read_shader(path: PathLike, given: Mapping[str, Any], origin: Origin) -> Shader:
    from vfx.effects.dialects.loading import load
    from vfx.effects.dialects.parameters import declared_by

    if not isinstance(path, str | os.PathLike) or "\0" in os.fspath(path):
        raise TimelineError(f"{brief(path)} is not the name of a shader file.")
    name = os.fspath(path).strip()
    with located(origin.label):
        named = [raw for key, raw in given.items() if raw and text.canonical(key) == "material"]
        with located("material"):
            material = Foreign.params["material"].read(named[0]).name if named else None
        program = load(origin.folder / name, material and origin.folder / material)
        kind = {"warp": UserWarp, "paint": UserPaint}.get(program.prelude, Foreign)
        with located(name):
            declared = declared_by(program, frozenset(Foreign.params))
    common = {
        key: each
        for key, each in kind.params.items()
        if key != "material" or program.prelude == "godot"
    }
    effect = object.__new__(kind)
    vars(effect).update(
        name=name,
        program=program,
        declared=declared,
        params={**declared.params, **common},
        gathers=program.mentions("source"),
    )
    with located(f"{origin.label} ({name})" if origin.label else name):
        effect._fill(given, origin)
    return effect
