"""A program's uniforms and samplers as parameters."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from vfx.core.color import Array
from vfx.core.errors import located
from vfx.core.frame import Frame, per_frame
from vfx.effects.builtin.distort import PRESETS
from vfx.effects.dialects import own
from vfx.effects.dialects.constants import width_of
from vfx.effects.dialects.program import Program, Uniform
from vfx.effects.dialects.swatches import NAMES, Swatch, pixels_of
from vfx.effects.frame_info import BUILTINS
from vfx.effects.params import Param, kind_of
from vfx.values import text, uniforms, units
from vfx.values.curves import UNBOUNDED
from vfx.values.kinds import Picture
from vfx.values.tracks import File


class Interface(NamedTuple):
    """What a program takes, and all else that follows from its text alone."""

    params: Mapping[str, Param]
    names: Mapping[str, str]  # each uniform's parameter
    used: frozenset[str]  # the samplers that its code reads
    counts_frames: bool
    glsl: str  # in vfx's own dialect, its code in the form of a built-in effect's
    builtins: tuple[str, ...]  # in vfx's own dialect, which of t, progress and aspect it reads


@dataclass(eq=False)
class _Texture(Param):
    def read(self, raw: Any) -> Any:
        if isinstance(raw, File | Swatch):
            return raw
        value = super().read(raw)
        return Swatch(value) if value in NAMES else value

    def row(self) -> tuple[str, str, str, str]:
        default = self.default.name.rpartition("/")[2] if self.default else ""
        return self.name, "texture", default, self.help


@lru_cache(maxsize=256)
def interface_of(program: Program, common: frozenset[str]) -> Interface:
    """A uniform that is named like one of the `common` parameters gets the prefix u_."""
    names: dict[str, str] = {}
    inputs = [*program.uniforms, *(n for n, each in program.samplers.items() if not each.fixed)]
    for name in inputs:
        names[name] = name
        while text.canonical(names[name]) in {*common, "type", "loop"} or (
            names[name] != name and names[name] in inputs
        ):
            names[name] = f"u_{names[name]}"
    params: dict[str, Param] = {}
    for name, spelled in names.items():
        if sampler := program.samplers.get(name):
            words = (*NAMES, *PRESETS)
            made: Param = _Texture(
                sampler.default, sampler.help, words=words, kind=kind_of(Picture)
            )
        else:
            made = _param(program.uniforms[name], program.y_up)
        made.name, params[spelled] = spelled, made
        with located(f"the default of {name}"):
            _ = made.read_default
    used = {name for name in program.samplers if program.mentions(name)}
    if program.macros.get("VFX_TEXTURED"):
        used.add("TEXTURE")
    is_own = program.prelude in ("warp", "paint")
    return Interface(
        params,
        names,
        frozenset(used),
        counts_frames=program.mentions("iFrame(Rate)?|iTimeDelta|FRAMEINDEX|TIMEDELTA"),
        glsl=own.glsl_of(program) if is_own else "",
        builtins=tuple(name for name in BUILTINS if is_own and program.mentions(rf"e\.{name}")),
    )


def _param(uniform: Uniform, y_up: bool) -> Param:
    type, width = uniform.type, width_of(uniform.type)
    if type == "point":
        return Param(None, uniform.help, kind=units.Point())
    values = uniform.default or (0.0,)
    kind: units.Unit = uniforms.Numbers(type, width, uniform.length, y_up)
    if uniform.color and width > 2 and not uniform.length:
        kind = uniforms.UniformColor()
        if len(values) == 1:
            values *= 4
    elif width == 1 and not uniform.length:
        scalars = {"float": units.Unit(), "bool": uniforms.Flag()}
        kind = scalars.get(type) or uniforms.UniformInteger(uniform.labels)
    # Authors' own defaults often lie outside their ranges, which no host minds.
    low, high = min(*uniform.range, *values), max(*uniform.range, *values)
    default = ",".join(f"{value:.9g}" for value in values)
    if type == "bool" and not uniform.length:
        default = "true" if values[0] else "false"
        low, high = UNBOUNDED
    return Param(default, uniform.help, (low, high), kind=kind, hinted=0 < high - low < math.inf)


# Both of these are cached, since the renderer uploads an array again unless it is the same object.
@per_frame
def frame_pixels(picture: Frame, y_up: bool) -> Array:
    rows = picture.with_alpha().planes[0]
    return np.ascontiguousarray(rows[::-1] if y_up else rows).view()


@lru_cache(maxsize=32)
def swatch_pixels(swatch: Swatch, program: Program, seed: int, y_up: bool) -> Array:
    if swatch.name == "noise":
        swatch = Swatch("grain" if program.prelude == "shadertoy" else "clouds")
    rows = pixels_of(swatch, seed)
    return np.ascontiguousarray(rows[::-1] if y_up else rows)
