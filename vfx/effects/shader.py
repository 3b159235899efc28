"""A user's own shader file as an effect. Its uniforms are its parameters."""

import dataclasses
import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from vfx.core.errors import TimelineError, UsageError, brief, located
from vfx.core.files import PathLike
from vfx.effects.base import Blending, Edge, Effect, Paint, Warp
from vfx.effects.declared import Origin
from vfx.effects.dialects.swatches import SOUNDS, SOURCE, Swatch
from vfx.effects.frame_info import FrameInfo
from vfx.effects.params import param
from vfx.effects.passes import EVERYWHERE, Area, Pass, Texture
from vfx.effects.rectangle import OptionalRectangle, rectangle_param
from vfx.values import text
from vfx.values.kinds import OptionalMaterial, OptionalResolution
from vfx.values.uniforms import OptionalTitle
from vfx.values.units import Rgba

if TYPE_CHECKING:
    from vfx.core.color import Array
    from vfx.effects.dialects.parameters import Interface
    from vfx.effects.dialects.program import Program

# Timelines of format 1 may set a uniform with one of these names, so the uniform keeps it.
_NEWER_THAN_FORMAT_1 = frozenset(["mask_clock", "blend", "step", "after", "rect", "mute", "title"])
CODE = "<code>"  # the name of a shader that was given as text


class Shader(Effect):
    """A Godot, GameMaker, Shadertoy, ISF or vfx shader: `Shader("wobble.gdshader", speed=2)`.

    `Shader(code=...)` takes its text in place of a file.
    """

    rect: OptionalRectangle = rectangle_param(
        "The box that it is placed on. By default the whole picture."
    )

    if TYPE_CHECKING:

        @property
        def program(self) -> Program: ...
        @property
        def interface(self) -> Interface: ...
        @property
        def _code(self) -> str | None: ...

    def __init__(self, path: PathLike | None = None, /, **given: Any) -> None:
        """All is done in `__new__`, which must read the file to know the effect's kind."""

    def __new__(cls, path: PathLike | None = None, /, **given: Any) -> "Shader":
        if path is not None:  # so a uniform in a file may be called code
            return read_shader(path, given, Origin())
        code = given.pop("code", None)
        if not isinstance(code, str):
            raise TimelineError('Give Shader the name of a file, or its text as code="...".')
        return read_shader(CODE, given, Origin(), code)

    def _made(self, given: Mapping[str, Any]) -> Self:
        return read_shader(self.name, given, self.origin, self._code)  # type: ignore[return-value]

    def __reduce__(self) -> tuple[Any, ...]:
        return read_shader, (self.name, dict(self.given), self.origin, self._code)

    def __repr__(self) -> str:
        source = repr(self.name) if self._code is None else f"code={self._code!r}"
        return f"Shader({', '.join([source, *self._arguments()])})"

    @property
    def about(self) -> str:
        return f"A shader for {self.program.dialect}. {self.program.about}".strip()

    @property
    def source_files(self) -> frozenset[Path]:
        return self.program.files

    def reloaded(self) -> Self:
        fresh = self._made(self.given)
        return self if fresh.program is self.program else fresh

    @property
    def rect_name(self) -> str:
        """The name of the parameter that places it, which gives way to a uniform called rect."""
        return "vfx_rect" if "vfx_rect" in self.params else "rect"

    @property
    def placement(self) -> tuple[float, float, float, float] | None:
        """Its `rect` on this frame: the left, top, width and height, in picture heights."""
        box: tuple[float, float, float, float] | None = self.value_of(self.rect_name)
        return box

    @property
    def placed_area(self) -> Area:
        if self.placement is None:
            return EVERYWHERE
        left, top, width, height = self.placement
        return Area(left + width / 2, top + height / 2, width / 2, height / 2)

    def shadowed_uniforms(self, spellings: Iterable[str]) -> dict[str, str]:
        """Advice for each of these parameters that is vfx's own, while a uniform has its name."""
        written = {text.canonical(spelling) for spelling in spellings}
        return {
            name: f"{name} is vfx's own parameter. The uniform is {parameter}."
            for uniform, parameter in self.interface.names.items()
            if parameter != uniform and text.canonical(parameter) not in written
            if (name := text.canonical(uniform)) in written
        }

    @contextmanager
    def explaining_errors(self, spellings: Iterable[str] | None = None) -> Iterator[None]:
        """`spellings` names the parameters that were given, if they are still being read."""
        try:
            yield
        except UsageError as error:
            shadowed = self.shadowed_uniforms(self.given if spellings is None else spellings)
            message = str(error)
            hints = [
                hint for name, hint in shadowed.items() if re.search(rf"(?i)\b{name}\b", message)
            ]
            if not hints:
                raise
            raise TimelineError(" ".join([message, *hints])) from error.__cause__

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
        from vfx.effects.dialects.sampler_pixels import frame_pixels, swatch_pixels

        source = self.sampler_source(sampler)
        if source is None or source == SOURCE:
            return None
        if isinstance(source, Swatch) and source.name in SOUNDS:
            from vfx.effects.dialects import sound_textures

            return sound_textures.pixels_of(source, info.waveform, info.time)
        if isinstance(source, Swatch):
            return swatch_pixels(source, self.program, self.seed, y_up)
        return frame_pixels(self.value_of(self.interface.names[sampler]).frame(info.time), y_up)


class FragmentShader(Shader, Blending):
    """A whole fragment shader, which is run on RGB pixels as its own host would run it."""

    edge: Edge = param("clamp", "What lies outside the picture.")
    resolution: OptionalResolution = param(
        None, "The screen size that it believes in. By default the picture's."
    )
    onto: Literal["auto", "source", "nothing"] = param(
        "auto", "What shows through it. auto is nothing if it draws the picture itself."
    )
    material: OptionalMaterial = param(None, "A Godot .tres file that gives the defaults.")
    title: OptionalTitle = param(None, "Which shader of an export with several: its name or id.")

    @property
    def writes_alpha(self) -> bool:
        return super().writes_alpha or self.parsed_values["onto"] == "nothing"

    @property
    def may_write_alpha(self) -> bool:
        return self.program.blend != "opaque" and not self.is_overlay(transparent=False)

    @property
    def stateful(self) -> bool:
        from vfx.effects.dialects.wiring import live_passes

        return any(each.persistent for each in live_passes(self.program, self.sampler_source))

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
        return self.interface.placed_glsl if self.common("rect") else self.interface.glsl

    def passes(self, info: FrameInfo) -> Sequence[Pass]:
        uniforms = self.uniform_values()
        # Set here, since a uniform's parameter with one of these names would else be read.
        values: dict[str, Any] = {name: info.builtin(name) for name in self.interface.builtins}
        if self.placement:
            left, top, width, height = self.placement
            if min(width, height) <= 0:
                return []
            values |= {"placing": (left, top, height), "aspect": width / height}
            for name, uniform in self.program.uniforms.items():
                if uniform.measure == "point":
                    uniforms[name] = self._point_in_box(name, uniforms[name])
                elif uniform.measure:
                    uniforms[name] = tuple(length / height for length in uniforms[name])
        for name, numbers in uniforms.items():
            values[f"v_{name}"] = numbers if len(numbers) > 1 else numbers[0]
        inputs = {}
        for name, sampler in self.program.samplers.items():
            if (pixels := self.sampler_pixels(name, info)) is not None:
                inputs[f"v_{name}"] = Texture(pixels, sampler.edge == "wrap")
            elif self.sampler_source(name):
                raise TimelineError(f"{name}: read the picture with source(p), in a paint.")
        return [Pass(self.program.prelude, inputs, area=self.placed_area, values=values)]

    def _point_in_box(self, name: str, point: Sequence[float]) -> tuple[float, float]:
        """A point from the corner of `rect`, in the heights of that box."""
        assert self.placement
        left, top, width, height = self.placement
        uniform, parameter = self.program.uniforms[name], self.interface.names[name]
        is_given = parameter in self.given or (parameter == "center" and "track" in self.given)
        if is_given:
            return (point[0] - left) / height, (point[1] - top) / height
        # Its author meant the default for the shader's own picture, which is now the box.
        if uniform.in_pixels:
            return point[0] / height, point[1] / height
        fractions = uniform.default or (0.5,)  # one number stands for both
        return fractions[0] * width / height, fractions[-1]


class UserWarp(_OwnDialect, Warp):
    pass


class UserPaint(_OwnDialect, Paint):
    pass


def read_shader(
    path: PathLike, given: Mapping[str, Any], origin: Origin, code: str | None = None
) -> Shader:
    """Make a shader from a file or a folder, or else from `code`."""
    from vfx.effects.dialects.loading import ShaderSource, load
    from vfx.effects.dialects.parameters import interface_of

    if not isinstance(path, str | os.PathLike) or "\0" in os.fspath(path):
        raise TimelineError(f"{brief(path)} is not the name of a shader file.")
    name = os.fspath(path).strip()
    if "\n" in name or name.endswith("}"):
        raise TimelineError("That is no file's name. Give a shader's text as Shader(code=...).")
    is_export = name.lower().endswith(".json")
    with located(origin.label):
        material = _early_value(given, "material")
        title = _early_value(given, "title") if is_export else None
        material_path = material and origin.folder / material.name
        program = load(ShaderSource(origin.folder / name, code, material_path, title or ""))
        with located(name):
            interface = interface_of(
                program, frozenset(FragmentShader.params) - _NEWER_THAN_FORMAT_1
            )
    kinds: dict[str, type[Shader]] = {"warp": UserWarp, "paint": UserPaint}
    kind = kinds.get(program.prelude, FragmentShader)
    applies = {"material": program.prelude == "godot", "title": is_export}
    params = dict(interface.params)
    for key, common in kind.params.items():
        if not applies.get(key, True):
            continue
        if key in interface.params:
            params[f"vfx_{key}"] = dataclasses.replace(common, name=f"vfx_{key}")
        else:
            params[key] = common
    effect = object.__new__(kind)
    vars(effect).update(name=name, program=program, interface=interface, params=params, _code=code)
    label = f"{origin.label} ({name})" if origin.label else name
    with located(label), effect.explaining_errors(given):
        effect._fill(given, origin)
    return effect


def _early_value(given: Mapping[str, Any], name: str) -> Any:
    """Return a parameter that is needed in order to read the shader, or None."""
    for key, raw in given.items():
        if raw is not None and text.canonical(key) == name:
            with located(name):
                return FragmentShader.params[name].read(raw)
    return None
