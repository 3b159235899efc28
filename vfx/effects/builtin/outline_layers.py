"""An outline's glow, aura and shadow: the passes that make each a coverage, and their colours."""

import math
from functools import cache
from typing import TYPE_CHECKING

from vfx.effects.filters import Coverage, Gaussian
from vfx.effects.frame_info import FrameInfo
from vfx.effects.passes import Hints, Input, Pass, Texture
from vfx.values.units import Rgba

if TYPE_CHECKING:
    from vfx.core.color import Array

# The size of the two layers of noise that shape flames, across and down, in the flames' heights.
_NOISE_SIZES = (5.0, 7.0), (3.4, 8.3)
# How fast each of them rises at a `speed` of 1, in the flames' heights a second.
_NOISE_SPEEDS = 2.4, 3.6
# Flames are drawn on a picture of so many lines, if that makes them from 22 to 36 pixels high.
_FLAME_LINES, _FLAME_PIXELS = 360, (22, 36)
_LEAST_PATTERN = 12  # pixels
_BUMPS = 6  # along each side of a tile of noise
_ROWS_A_SECOND = 2.3  # of those bumps, that go by at these speeds
_EMBER_ROWS = 3  # to each row of bumps
_SWELL_RATES = 0.23, 0.31, 0.53, 0.41  # cycles a second
_SHORTEST_SWELL = 16  # pixels


def halo(silhouette: str, reach: float, hot: bool, filmed: bool, info: FrameInfo) -> list[Pass]:
    """A blur that spreads `reach` pixels. A hot one is steep near the line, with a long tail."""
    if not hot:
        return [Pass(Gaussian(reach / 2.5 * info.stage.pixel), {"image": silhouette}, "halo")]
    # A filmed subject lights the scene. A sprite's light must fade out within its margin.
    sigma = reach * 1.3 if filmed else reach / 1.4
    scale = _scale_for(sigma / 6)
    passes = [
        Pass(Coverage(scale), {"image": silhouette}, "halo"),
        Pass(Gaussian(sigma * info.stage.pixel, octaves=4), {"image": "halo"}, "halo"),
    ]
    if not filmed:
        return passes
    random = info.random()
    phases = (random.random() + info.cycles("speed", rate) for rate in _SWELL_RATES)
    values = {
        "per_swell": 1 / (max(highest("glow", info), _SHORTEST_SWELL) * info.stage.pixel),
        "swells": tuple(math.tau * phase for phase in phases),
    }
    hints = Hints(only_where=("even",))
    return [*passes, Pass("swelling", {"even": "halo"}, "halo", scale, values=values, hints=hints)]


def shadow(
    silhouette: str, offset: tuple[float, float], blur: float, closed: bool, info: FrameInfo
) -> list[Pass]:
    """The silhouette, moved and blurred by so many pixels. A `closed` one ends at the border."""
    sigma, pixel = blur / 2, info.stage.pixel
    moved = Coverage(_scale_for(sigma / 1.5), (offset[0] * pixel, offset[1] * pixel), closed)
    passes = [Pass(moved, {"image": silhouette}, "shade")]
    if sigma:
        passes.append(Pass(Gaussian(sigma * pixel), {"image": "shade"}, "shade"))
    return passes


def flames(silhouette: str, reach: float, filmed: bool, crisp: bool, info: FrameInfo) -> list[Pass]:
    """How hot the fire is that rises `reach` pixels from the silhouette.

    Within a `filmed` subject it is the light that the fire casts on its rim.
    """
    # If the pattern grew with the flames, it would race across the picture as they did.
    tallest = max(highest("aura", info), reach)
    # Pixel art's tongues need a few pixels of width, however low they are.
    height, random = max(tallest, _LEAST_PATTERN * crisp) * info.stage.pixel, info.random()
    fewest, most = (pixels / tallest for pixels in _FLAME_PIXELS)
    scale = min(max(_FLAME_LINES * info.stage.pixel, fewest), most, 1)
    sigma = reach / 4.5
    # A whole tile of noise must go by in each loop, so a short loop takes a short tile.
    rows = min(max(round(info.loop * _ROWS_A_SECOND), 1), _BUMPS) if info.loop else _BUMPS
    sizes = [(across, down * rows / _BUMPS) for across, down in _NOISE_SIZES]
    values = {
        "reach": reach * info.stage.pixel,
        "per_noise": tuple(1 / (height * side) for size in sizes for side in size),
        "filmed": filmed,
        "crisp": crisp,
        "ember_rows": _EMBER_ROWS * rows,
        "lean": 0.1 * _BUMPS / rows,
        "risen": [
            (random.random(), random.random() + info.cycles("speed", speed / size[1]))
            for speed, size in zip(_NOISE_SPEEDS, sizes, strict=True)
        ],
    }
    inputs: dict[str, Input] = {"plume": "plume", "noise": Texture(_noise(rows), repeat=True)}
    solid = []
    if filmed:
        wrap = reach / 8
        solid = [
            Pass(Coverage(_scale_for(wrap)), {"image": "subject"}, "solid"),
            Pass(Gaussian(wrap * info.stage.pixel), {"image": "solid"}, "solid"),
        ]
    inputs["solid"] = "solid" if filmed else "fuel"  # which is then not read
    return [
        *solid,
        Pass(Coverage(_scale_for(sigma)), {"image": silhouette}, "fuel"),
        Pass(Gaussian(sigma * info.stage.pixel), {"image": "fuel"}, "fuel"),
        Pass("rising", {"fuel": "fuel"}, "plume", _scale_for(tallest / 4.5), values=values),
        Pass("burning", inputs, "fire", scale, values=values, hints=Hints(only_where=("plume",))),
    ]


def deepened(color: Rgba, power: float) -> Rgba:
    """A deeper shade of a colour, for faint light: amber becomes orange, and then red."""
    brightest = max(*color[:3], 1e-6)
    r, g, b = (brightest * (value / brightest) ** power for value in color[:3])
    return Rgba(r, g, b, 1)


def blaze(color: Rgba, heat: float) -> Rgba:
    """A colour as it begins to burn out, at a `heat` of 1: amber's is yellow."""
    brightest = max(color[:3])
    r, g, b = (
        min(value + heat * (0.3 * value + 0.12 * brightest), brightest) for value in color[:3]
    )
    return Rgba(r, g, b, 1)


def core(color: Rgba, heat: float) -> Rgba:
    """A colour at its strongest, which is nearly white at a `heat` of 1. Black stays black."""
    brightest = max(*color[:3], 1e-6)
    r, g, b = (
        value + heat * (brightest - value) * (0.8 + 0.2 * value / brightest) for value in color[:3]
    )
    return Rgba(r, g, b, 1)


def _scale_for(pixels: float) -> float:
    """The smallest of the scales 1, 1/2, 1/4... at which a pixel is no more than so many wide."""
    return 0.5 ** math.floor(math.log2(max(pixels, 1)))


def highest(name: str, info: FrameInfo) -> float:
    """The most that a parameter is at some moments spread over the instance."""
    length = 0.999 * float(info.span.length or 10)  # its very end is never drawn
    moments = [0.0] if info.steady else [length * step / 24 for step in range(25)]
    return max(info.curves[name].value(t)[0] for t in moments)


@cache
def _noise(rows: int) -> "Array":
    """Four channels of smooth noise that tiles, around 1/2 with a standard deviation of 1/8."""
    import numpy as np

    from vfx.effects.imaging.normals import tiling_noise

    noise = np.dstack([tiling_noise(128, _BUMPS, rows, seed) for seed in range(1, 5)])
    return np.asarray(np.clip(128 + 32 * noise, 0, 255), np.uint8)
