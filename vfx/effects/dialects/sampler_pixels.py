"""The RGBA rows that a sampler reads, of a user's picture or of a texture that vfx makes.

They are cached, since the renderer uploads an array again unless it is the same object.
"""

from functools import lru_cache

import numpy as np

from vfx.core.color import Array
from vfx.core.frame import Frame, per_frame
from vfx.effects.dialects import shadertoy_textures, swatch_textures
from vfx.effects.dialects.program import Program
from vfx.effects.dialects.swatches import NAMES, Swatch


@per_frame
def frame_pixels(picture: Frame, y_up: bool) -> Array:
    rows = picture.with_alpha().planes[0]
    return np.ascontiguousarray(rows[::-1] if y_up else rows).view()


@lru_cache(maxsize=32)
def swatch_pixels(swatch: Swatch, program: Program, seed: int, y_up: bool) -> Array:
    if swatch.name == "noise":
        swatch = Swatch("grain" if program.prelude == "shadertoy" else "clouds")
    if swatch.name in NAMES or swatch.gradient:
        rows = swatch_textures.pixels_of(swatch, seed)
    else:
        rows = shadertoy_textures.pixels_of(swatch.name, seed)
    return np.ascontiguousarray(rows[::-1] if y_up else rows)
