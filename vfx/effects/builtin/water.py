import math
from typing import Any, Literal

from vfx.effects.base import Moving, Paint
from vfx.effects.frame_info import FrameInfo
from vfx.effects.params import param
from vfx.effects.passes import Area, Hints
from vfx.values.kinds import Color, Length, Lengths, Number, OptionalLength, Pair

_LEVEL = 0.66
_FAR = 100  # picture heights
# The noise is four crossing waves: their cycles for each `scale`, across and down.
_RIPPLES = [(0.43, 0.47), (-0.71, 1.0), (1.0, -1.63), (-0.29, -2.41)]


class Water(Paint, Moving):
    """A lake that reflects the picture above it."""

    channelwise = keeps_opaque = stays_in_area = dither = True

    level: OptionalLength = param(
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

    def _level(self, info: FrameInfo) -> float:
        if self.level is not None:
            return self.level
        padded_below = info.stage.box[3] > 1 + info.stage.pixel / 2
        return 1 - 2 * self.wave_amplitude if padded_below else _LEVEL

    def area(self, info: FrameInfo) -> Area | None:
        return _band(self._level(info) - info.stage.pixel, _FAR)

    def uniforms(self, info: FrameInfo) -> dict[str, Any]:
        level, random = self._level(info), info.random()
        drifts = (info.cycles("speed", across, abs(down) * across / 2) for across, down in _RIPPLES)
        return {
            "level": level,
            "ripple_x": tuple(math.tau * across / self.scale[0] for across, _ in _RIPPLES),
            "ripple_y": tuple(math.tau * down / self.scale[1] for _, down in _RIPPLES),
            "phases": tuple(math.tau * (random.random() - drift) for drift in drifts),
            "swell": math.tau * info.cycles("wave_speed", 1 / math.tau),
            "k": math.tau / self.wave_length,
            "middle": info.stage.aspect / 2,
            "per_depth": 1 / max(info.stage.box[3] - level, info.stage.pixel),
        }

    def hints(self, info: FrameInfo) -> Hints:
        crest = self.wave_length / (4 if self.wave_shape == "trochoid" else 1)
        surface_depth = 2 * self.wave_amplitude + self.foam + 2 * info.stage.pixel
        return Hints(
            sample_spacing=(min(self.scale[0], crest) / 28, self.scale[1] / 100),
            edge_area=_band(-_FAR, self._level(info) + surface_depth),
        )


def _band(top: float, bottom: float) -> Area:
    """The whole width of the picture between two heights."""
    return Area(0, (top + bottom) / 2, 1e6, (bottom - top) / 2)
