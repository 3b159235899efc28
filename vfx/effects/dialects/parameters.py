"""Turns a program's uniforms and samplers into an effect's parameters."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from vfx.core.errors import located
from vfx.effects.builtin.distort import PRESETS
from vfx.effects.dialects import own
from vfx.effects.dialects.constants import width_of
from vfx.effects.dialects.program import Program, Sampler, Uniform
from vfx.effects.dialects.swatches import NAMES, Swatch
from vfx.effects.frame_info import BUILTINS
from vfx.effects.params import Param, kind_of
from vfx.values import text, uniforms, units
from vfx.values.curves import UNBOUNDED
from vfx.values.kinds import Picture
from vfx.values.tracks import File


class Interface(NamedTuple):
    """A program's parameters, and the other facts that follow from its code alone."""

    params: Mapping[str, Param]
    names: Mapping[str, str]  # each uniform's parameter
    used: frozenset[str]  # the samplers that its code reads
    counts_frames: bool
    glsl: str  # in vfx's own dialect, its code in the form of a built-in effect's
    placed_glsl: str  # the same, for when it has a `rect`
    builtins: tuple[str, ...]  # in vfx's own dialect, which of t, progress and aspect it reads


@dataclass(eq=False)
class _TextureParam(Param):
    """A sampler's parameter, whose value is a file or one of the built-in textures."""

    def read(self, raw: Any) -> Any:
        if isinstance(raw, File | Swatch):
            return raw
        value = super().read(raw)
        is_swatch = isinstance(value, str) and value not in PRESETS
        return Swatch(value) if is_swatch else value

    def row(self) -> tuple[str, str, str, str]:
        default = self.default.name.rpartition("/")[2] if self.default else ""
        return self.name, "texture", default, self.help


@lru_cache(maxsize=256)
def interface_of(program: Program, common: frozenset[str]) -> Interface:
    """Return a program's interface. `common` names the parameters that every effect has."""
    names = _parameter_names(program, common)
    params: dict[str, Param] = {}
    for name, parameter_name in names.items():
        if name in program.samplers:
            param = _sampler_param(program.samplers[name], program)
        else:
            param = _uniform_param(program.uniforms[name], program.y_up)
        param.name = parameter_name
        params[parameter_name] = param
        with located(f"the default of {name}"):
            _ = param.read_default  # so that a bad default is reported now
    used = {name for name in program.samplers if program.reads(name)}
    if program.macros.get("VFX_TEXTURED"):
        used.add("TEXTURE")
    is_own = program.prelude in ("warp", "paint")
    builtins = [name for name in BUILTINS if is_own and program.mentions(rf"e\.{name}")]
    frame_words = "iFrame(Rate)?|iTimeDelta|FRAMEINDEX|TIMEDELTA"
    return Interface(
        params,
        names,
        frozenset(used),
        counts_frames=any(tab.mentions(frame_words) for tab in program.tabs),
        glsl=own.glsl_of(program) if is_own else "",
        placed_glsl=own.placed_glsl_of(program) if is_own else "",
        builtins=tuple(builtins),
    )


def _parameter_names(program: Program, common: frozenset[str]) -> dict[str, str]:
    """Return each input's parameter name: its own, with the prefix u_ if that is taken."""
    reserved = {*common, "type", "loop"}
    settable = [name for name, sampler in program.samplers.items() if not sampler.fixed]
    inputs = [*program.uniforms, *settable]
    names = {}
    for name in inputs:
        other_inputs = set(inputs) - {name}
        candidate = name
        while text.canonical(candidate) in reserved or candidate in other_inputs:
            candidate = f"u_{candidate}"
        names[name] = candidate
    return names


def _sampler_param(sampler: Sampler, program: Program) -> Param:
    words = (*program.buffer_tabs, *NAMES, *PRESETS)
    return _TextureParam(sampler.default, sampler.help, words=words, kind=kind_of(Picture))


def _uniform_param(uniform: Uniform, y_up: bool) -> Param:
    if uniform.type == "point":
        return Param(None, uniform.help, kind=units.Point())
    unit = _unit_of(uniform, y_up)
    values = uniform.default or (0.0,)
    if uniform.measure:
        return _measured_param(uniform)
    if isinstance(unit, uniforms.Flag):
        default = "true" if values[0] else "false"
        return Param(default, uniform.help, UNBOUNDED, kind=unit, hinted=False)
    if isinstance(unit, uniforms.UniformColor) and len(values) == 1:
        values *= 4
    # Authors' own defaults often lie outside their ranges, which no host minds.
    low = min(*uniform.range, *values)
    high = max(*uniform.range, *values)
    default = ",".join(f"{value:.9g}" for value in values)
    return Param(default, uniform.help, (low, high), kind=unit, hinted=0 < high - low < math.inf)


def _measured_param(uniform: Uniform) -> Param:
    """The parameter of a point or a length, which has the units of a built-in effect's."""
    is_point, width = uniform.measure == "point", width_of(uniform.type)
    numbers = np.broadcast_to(uniform.default or (0.5 if is_point else 0.0), width)
    default = ",".join(f"{number:.9g}{'px' if uniform.in_pixels else ''}" for number in numbers)
    if is_point:
        return Param(default, uniform.help, kind=units.Point())
    kind = units.Length() if width == 1 else units.Lengths()
    return Param(default, uniform.help, uniform.range, kind=kind, hinted=uniform.range != UNBOUNDED)


def _unit_of(uniform: Uniform, y_up: bool) -> units.Unit:
    width = width_of(uniform.type)
    is_array = uniform.length > 0
    if uniform.color and width > 2 and not is_array:
        return uniforms.UniformColor()
    if width != 1 or is_array:
        return uniforms.Numbers(uniform.type, width, uniform.length, y_up)
    if uniform.type == "float":
        return units.Unit()
    if uniform.type == "bool":
        return uniforms.Flag()
    return uniforms.UniformInteger(uniform.labels)
