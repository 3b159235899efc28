import math
from typing import Literal

from vfx.effects.base import Moving, Paint
from vfx.effects.moment import Area, Moment
from vfx.effects.params import param
from vfx.values.kinds import Color, Length, Lengths, Number, Pair

_LEVEL = 0.66
# The noise is four crossing waves: their cycles for each `scale`, across and down.
_RIPPLES = [(0.43, 0.47), (-0.71, 1.0), (1.0, -1.63), (-0.29, -2.41)]


class Water(Paint, Moving):
    """A lake that reflects the picture above it."""

    gathers = channelwise = shades = True

    level: Length | None = param(
        None, f"The waterline, from the top: {_LEVEL}, or the picture's bottom edge if padded."
    )
    tint: Color = param("#17496640", "The water's colour. Its alpha is the amount.")
    intensity: Length = param(0.04, "How far ripples shift the reflection.", off=0)
    scale: Lengths = param("0.22,0.022", "The size of the ripples.", low=1e-4)
    speed: Pair = param(0.45, "How fast the ripples drift, in their own sizes a second.")
    wave_amplitude: Length = param(0.002, "The height of the surface's waves.", low=0, off=0)
    wave_length: Length = param(0.3, "The distance between their crests.", low=1e-4)
    wave_speed: Number = param(1.6, "Their speed, in radians a second.")
    wave_shape: Literal["sine", "trochoid"] = param("sine", "trochoid has sharp crests.")
    foam: Length = param(0.0025, "The width of the line on the surface.", low=0, off=0)
    foam_color: Color = param("#e8f6ff70", "Its colour.")
    depth_fade: Number = param(0.5, "Deepens the tint toward the bottom.", low=0, high=1, off=0)
    perspective: Number = param(0.6, "Enlarges ripples toward the viewer.", low=0, high=1, off=0)

    def derive(self, now: Moment) -> None:
        bottom, pixel = now.stage.box[3], now.stage.pixel
        if now.level is None:
            now.level = 1 - 2 * now.wave_amplitude if bottom > 1 + pixel / 2 else _LEVEL
        dice = now.random()
        now.ripple_x = tuple(math.tau * across / now.scale[0] for across, _ in _RIPPLES)
        now.ripple_y = tuple(math.tau * down / now.scale[1] for _, down in _RIPPLES)
        now.phases = tuple(
            math.tau * (dice.random() - now.cycles("speed", across, abs(down) * across / 2))
            for across, down in _RIPPLES
        )
        now.swell = math.tau * now.cycles("wave_speed", 1 / math.tau)
        now.k = math.tau / now.wave_length
        now.inland = False
        now.middle = now.stage.aspect / 2
        now.per_depth = 1 / max(bottom - now.level, pixel)

    def area(self, now: Moment) -> Area | None:
        return Area(0, now.level - now.stage.pixel + 100, 1e6, 100)

    def rim(self, now: Moment) -> Area | None:
        reach = 2 * now.wave_amplitude + now.foam + 2 * now.stage.pixel
        return Area(0, now.level + reach - 100, 1e6, 100)

    def grain(self, now: Moment) -> tuple[float, float]:
        crest = now.wave_length / (4 if now.wave_shape == "trochoid" else 1)
        return min(now.scale[0], crest) / 28, now.scale[1] / 100
