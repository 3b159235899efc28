"""A user's own shader file as an effect. Its uniforms are its parameters."""

import dataclasses
import math
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from vfx.core.errors import TimelineError, brief, located
from vfx.core.files import PathLike
from vfx.effects.base import Blending, Edge, Effect, Paint, Warp
from vfx.effects.declared import Origin
from vfx.effects.dialects.swatches import SOURCE, Swatch
from vfx.effects.frame_info import FrameInfo
from vfx.effects.params import param
from vfx.effects.passes import Pass, Texture
from vfx.values import text
from vfx.values.kinds import OptionalMaterial, OptionalResolution
from vfx.values.units import Rgba

if TYPE_CHECKING:
    from vfx.core.color import Array
    from vfx.effects.dialects.parameters import Interface
    from vfx.effects.dialects.program import Program

SUFFIXES = (".gdshader", ".shader", ".tres", ".fsh", ".glsl", ".frag", ".fs")
_REFUSED = (".vsh", ".vs", ".hlsl", ".fx")  # read only so that the refusal can say why
# Timelines of format 1 may set a uniform with one of these names, so the uniform keeps it.
_NEWER_THAN_FORMAT_1 = frozenset(["mask_clock", "blend", "step", "after", "rect", "mute"])
CODE = "<code>"  # the name of a shader that was given as text


class Shader(Effect):
    """A Godot, GameMaker, Shadertoy, ISF or vfx shader: `Shader("wobble.gdshader", speed=2)`."""

    if TYPE_CHECKING:

        @property
        def program(self) -> Program: ...
        @property
        def interface(self) -> Interface: ...

    def __init__(self, path: PathLike, /, **given: Any) -> None:
        """All is done in `__new__`, which must read the file to know the effect's kind."""

    def __new__(cls, path: PathLike, /, **given: Any) -> "Shader":
        return read_shader(path, given, Origin())

    def _made(self, given: Mapping[str, Any]) -> Self:
        return read_shader(self.name, given, self.origin)  # type: ignore[return-value]

    def __reduce__(self) -> tuple[Any, ...]:
        return read_shader, (self.name, dict(self.given), self.origin)

    def __repr__(self) -> str:
        return f"Shader({', '.join([repr(self.name), *self._arguments()])})"

    @property
    def about(self) -> str:
        return f"A shader for {self.program.dialect}. {self.program.about}".strip()

    @property
    def source_files(self) -> frozenset[Path]:
        return self.program.files

    def reloaded(self) -> Self:
        fresh = self._made(self.given)
        return self if fresh.program is self.program else fresh

    def uniform_values(self) -> dict[str, tuple[float, ...]]:
        """Each uniform's numbers on this frame, with integers rounded and switches 0 or 1."""
        values = {}
        for name, uniform in self.program.uniforms.items():
            value = self.value_of(self.interface.names[name])
            numbers = value if isinstance(value, tuple) else (value or 0.0,)
            if uniform.type.startswith("b"):
                numbers = tuple(float(number >= 0.5) for number in numbers)
            elif uniform.type.startswith(("i", "u")):
                numbers = tuple(float(math.floor(number + 0.5)) for number in numbers)
            values[name] = Rgba(*numbers) if uniform.color and len(numbers) == 4 else numbers
        return values

    def sampler_source(self, sampler: str) -> Any:
        """What a sampler was given: a file, a built-in map's name, a swatch, or None."""
        parameter = self.interface.names.get(sampler)
        if parameter:
            return self.parsed_values[parameter]
        return self.program.samplers[sampler].default

    def sampler_pixels(self, sampler: str, info: FrameInfo, y_up: bool = False) -> "Array | None":
        """What a sampler reads on this frame, as RGBA. None if that is the picture, or nothing."""
        from vfx.effects.dialects.parameters import frame_pixels, swatch_pixels

        source = self.sampler_source(sampler)
        if source is None or source == SOURCE:
            return None
        if isinstance(source, Swatch):
            return swatch_pixels(source, self.program, self.seed, y_up)
        return frame_pixels(self.value_of(self.interface.names[sampler]).frame(info.time), y_up)


class Foreign(Shader, Blending):
    """A whole fragment shader, which is run on RGB pixels as its own host would run it."""

    edge: Edge = param("clamp", "What lies outside the picture.")
    resolution: OptionalResolution = param(
        None, "The screen size that it believes in; else the picture's."
    )
    onto: Literal["auto", "source", "nothing"] = param(
        "auto", "What shows through it. auto is nothing if it draws the picture itself."
    )
    material: OptionalMaterial = param(None, "A Godot .tres file that gives the defaults.")

    @property
    def writes_alpha(self) -> bool:
        return super().writes_alpha or self.parsed_values["onto"] == "nothing"

    @property
    def may_write_alpha(self) -> bool:
        return self.program.blend != "opaque" and not self.is_overlay(transparent=False)

    @property
    def stateful(self) -> bool:
        return any(each.persistent for each in self.program.passes)

    def is_overlay(self, transparent: bool) -> bool:
        """Whether it is laid over an opaque or a transparent picture, or else replaces that."""
        if self.common("blend") != "normal":
            return True
        if self.parsed_values["onto"] != "auto":
            return bool(self.parsed_values["onto"] == "source")
        reading_picture = [
            sampler
            for name, sampler in self.program.samplers.items()
            if self.sampler_source(name) == SOURCE and name in self.interface.used
        ]
        if self.program.blend in ("add", "sub", "mul") or not reading_picture:
            return True
        # Over a see-through picture, a screen shader would leave the old one showing beside it.
        return any(sampler.screen for sampler in reading_picture) and not transparent

    def passes(self, info: FrameInfo) -> Sequence[Pass]:
        from vfx.effects.dialects.passes import passes_of

        return passes_of(self, info)


class _OwnDialect(Shader):
    """A warp or a paint like the built-in ones, which shares their draws."""

    @property
    def glsl(self) -> str:
        return self.interface.glsl

    def passes(self, info: FrameInfo) -> Sequence[Pass]:
        values = {
            f"v_{name}": numbers if len(numbers) > 1 else numbers[0]
            for name, numbers in self.uniform_values().items()
        }
        inputs = {}
        for name, sampler in self.program.samplers.items():
            if (pixels := self.sampler_pixels(name, info)) is not None:
                inputs[f"v_{name}"] = Texture(pixels, sampler.edge == "wrap")
            elif self.sampler_source(name):
                raise TimelineError(f"{name}: read the picture with source(p), in a paint.")
        # Set here, since a uniform's parameter with one of these names would else be read.
        values |= {name: info.builtin(name) for name in self.interface.builtins}
        return [Pass(self.program.prelude, inputs, values=values)]


class UserWarp(_OwnDialect, Warp):
    pass


class UserPaint(_OwnDialect, Paint):
    pass


def is_shader(name: object) -> bool:
    return (
        isinstance(name, str)
        and name.strip().lower().endswith(SUFFIXES + _REFUSED)
        and "\0" not in name
    )


def read_shader(path: PathLike, given: Mapping[str, Any], origin: Origin) -> Shader:
    from vfx.effects.dialects.loading import load
    from vfx.effects.dialects.parameters import interface_of

    if not isinstance(path, str | os.PathLike) or "\0" in os.fspath(path):
        raise TimelineError(f"{brief(path)} is not the name of a shader file.")
    name = os.fspath(path).strip()
    with located(origin.label):
        program = load(origin.folder / name, _material(given, origin))
        with located(name):
            interface = interface_of(program, frozenset(Foreign.params) - _NEWER_THAN_FORMAT_1)
    kinds: dict[str, type[Shader]] = {"warp": UserWarp, "paint": UserPaint}
    kind = kinds.get(program.prelude, Foreign)
    params = dict(interface.params)
    for key, common in kind.params.items():
        if key in interface.params:
            params[f"vfx_{key}"] = dataclasses.replace(common, name=f"vfx_{key}")
        elif key != "material" or program.prelude == "godot":
            params[key] = common
    effect = object.__new__(kind)
    vars(effect).update(name=name, program=program, interface=interface, params=params)
    with located(f"{origin.label} ({name})" if origin.label else name):
        effect._fill(given, origin)
    return effect


def _material(given: Mapping[str, Any], origin: Origin) -> Path | None:
    for key, raw in given.items():
        if raw and text.canonical(key) == "material":
            with located("material"):
                return Path(origin.folder, Foreign.params["material"].read(raw).name)
    return None
