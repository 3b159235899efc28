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
from vfx.effects.dialects.swatches import NAMES, SOURCE, Swatch, pixels_of
from vfx.effects.params import Param, kind_of
from vfx.values import text, uniforms, units
from vfx.values.curves import UNBOUNDED
from vfx.values.kinds import Picture
from vfx.values.tracks import File


class Declared(NamedTuple):
    """All that follows from a program alone, worked out once."""

    params: Mapping[str, Param]
    names: Mapping[str, str]  # each uniform's parameter
    used: frozenset[str]  # the samplers that its code reads
    counts_frames: bool  # for one of vfx's own: it reads the time
    glsl: str  # for one of vfx's own
    defined: frozenset[str]  # the names in that
    splits: bool  # its warp may set a spread or a light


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
def declared_by(program: Program, common: frozenset[str]) -> Declared:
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
    native = program.prelude in ("warp", "paint")
    timed = r"e\.t|e\.progress" if native else "iFrame(Rate)?|iTimeDelta|FRAMEINDEX|TIMEDELTA"
    return Declared(
        params,
        names,
        frozenset(used | ({"TEXTURE"} if program.macros.get("VFX_TEXTURED") else set())),
        program.mentions(timed),
        own.glsl_of(program) if native else "",
        own.names_of(program) if native else frozenset(),
        program.mentions(r"Warp(?=\s*\()|spread|light"),
    )


def _param(uniform: Uniform, y_up: bool) -> Param:
    type, width = uniform.type, width_of(uniform.type)
    if type == "point":
        return Param(None, uniform.help, kind=units.Point())
    values = uniform.default or (0.0,)
    kind: units.Unit = uniforms.Numbers(type, width, uniform.length, y_up)
    if uniform.color and width > 2 and not uniform.length:
        kind, values = uniforms.Shade(), values * (4 if len(values) == 1 else 1)
    elif width == 1 and not uniform.length:
        scalars = {"float": units.Unit(), "bool": uniforms.Flag()}
        kind = scalars.get(type) or uniforms.Whole(uniform.labels)
    # Authors' own defaults often lie outside their ranges, which no host minds.
    low, high = min(*uniform.range, *values), max(*uniform.range, *values)
    default = ",".join(f"{value:.9g}" for value in values)
    if type == "bool" and not uniform.length:
        default, (low, high) = "true" if values[0] else "false", UNBOUNDED
    return Param(default, uniform.help, (low, high), kind=kind, hinted=0 < high - low < math.inf)


def texture_of(value: Any, program: Program, seed: int, flipped: bool) -> Array | None:
    if isinstance(value, Frame):
        return _pixels(value, flipped)
    if value is None or value == SOURCE:
        return None
    if value.name == "noise":
        value = Swatch("grain" if program.prelude == "shadertoy" else "clouds")
    return _swatch(value, seed, flipped)


# Both are cached because the renderer uploads an array again unless it is the very same one.
@per_frame
def _pixels(picture: Frame, flipped: bool) -> Array:
    return np.ascontiguousarray(picture.with_alpha().planes[0][:: -1 if flipped else 1]).view()


@lru_cache(maxsize=32)
def _swatch(swatch: Swatch, seed: int, flipped: bool) -> Array:
    return np.ascontiguousarray(pixels_of(swatch, seed)[:: -1 if flipped else 1])
