import math
from typing import Any, Literal

from vfx.effects.base import Moving, Paint
from vfx.effects.frame_info import FrameInfo
from vfx.effects.params import param
from vfx.effects.passes import Area, Hints
from vfx.values.kinds import (
    Angle,
    Color,
    Length,
    Lengths,
    Number,
    OptionalLength,
    OptionalNumber,
    Pair,
    Switch,
)
from vfx.values.units import Rgba

_LEVEL = 0.66
_INTENSITY = 0.04
_GLINTS = 0.5
_SHORE = 8  # widths of foam
_TWINKLES = 4  # of each glint, while the ripples drift by their own size
_MUD = Rgba(0.05, 0.03, 0, 1)  # what wet ground is darkened toward
_FAR = 100  # picture heights
# The sway is four crossing waves: their cycles for each `scale`, across and down.
_SWAYS = [(0.43, 0.47), (-0.71, 1.0), (1.0, -1.63), (-0.29, -2.41)]
# Wind ripples are four octaves of four waves, in the same units at the bottom of the picture.
_OCTAVES = [
    [(0.13, 0.031), (-0.09, 0.052), (0.05, 0.071), (-0.19, 0.043)],
    [(0.37, 0.11), (-0.23, 0.15), (0.11, 0.19), (-0.47, 0.087)],
    [(0.83, 0.27), (-0.47, 0.39), (0.19, 0.53), (-0.97, 0.33)],
    [(1.7, 0.71), (-0.8, 1.03), (0.4, 1.37), (-2.1, 0.87)],
]
# The shortest ripples that are drawn, across and down, in picture heights and in pixels.
_SHORTEST, _SHORTEST_PIXELS = (0.03, 0.003), 2.2


class Water(Paint, Moving):
    """A lake that reflects the picture above it."""

    channelwise = keeps_opaque = lays_over = stays_in_area = dithers = True

    level: OptionalLength = param(
        None, f"The waterline, from the top: {_LEVEL}, or the picture's bottom edge if padded."
    )
    tilt: Angle = param(0, "Turns the waterline clockwise about its middle.", low=-89, high=89)
    upright: Switch | None = param(
        None, "Under a tilt, reflections hang straight down. On by default if there is perspective."
    )
    tint: Color = param("#0c294440", "The water's colour. Its alpha is the amount.")
    intensity: Length = param(_INTENSITY, "How far ripples shift the reflection.", off=0)
    scale: Lengths = param("0.22,0.022", "The size of the ripples.", low=1e-4)
    speed: Pair = param(0.45, "How fast the ripples drift, in their own sizes a second.")
    chop: Number = param(
        1, "From a smooth sway at 0 to wind ripples that catch the light.", low=0, high=1, off=0
    )
    glints: OptionalNumber = param(
        None, f"Sparkles: {_GLINTS}, or none on still or clear water.", low=0, high=2, off=0
    )
    wave_amplitude: Length = param(0.002, "The height of the surface's waves.", low=0, off=0)
    wave_length: Length = param(0.3, "The distance between their crests.", low=1e-4)
    wave_speed: Number = param(1.6, "Their speed, in radians a second.")
    wave_shape: Literal["sine", "trochoid"] = param("sine", "trochoid has sharp crests.")
    shore: OptionalLength = param(
        None,
        f"The width of the shallows and wet ground. By default {_SHORE} times foam.",
        low=0,
        off=0,
    )
    foam: Length = param(0.0025, "The width of the foam on the shore.", low=0, off=0)
    foam_color: Color = param("#e8f6ff70", "Its colour.")
    depth_fade: Number = param(0.5, "Reflects less toward the bottom.", low=0, high=1, off=0)
    perspective: Number = param(0.6, "Enlarges ripples toward the viewer.", low=0, high=1, off=0)

    def area(self, info: FrameInfo) -> Area | None:
        above = self._height_of(info.stage.pixel + 1.7 * self._beach(info))
        return _band(self._level(info) - self._slant(info) - above, _FAR)

    def uniforms(self, info: FrameInfo) -> dict[str, Any]:
        level, tilt = self._level(info), math.radians(self.tilt)
        # Still water has no slopes to catch the light.
        relief = min(abs(self.intensity) / _INTENSITY, 1.0) * self.chop
        suitable_glints = _GLINTS * relief if self.tint.a else 0.0
        _, top, _, bottom = info.stage.box
        horizon = max(level - self._slant(info), min(top, level))
        return {
            **self._waves(info),
            "level": level,
            "tilted": bool(self.tilt),
            "upright": bool(self.perspective) if self.upright is None else self.upright,
            "turn": (math.cos(tilt), math.sin(tilt)),
            "swaying": 1 - self.chop,
            "relief": relief,
            "glints": suitable_glints if self.glints is None else self.glints,
            "shore": self._shore(),
            "beach": bool(self._beach(info)),
            "lapping": self._is_lapping(),
            "mud": _MUD,
            "crisp": self.filter == "nearest",
            "far": 1 / (1 + 6 * self.perspective),
            # A value of 0 is compiled in, so phases that began there would need a second program.
            "swell": math.tau * (1 + info.cycles("wave_speed", 1 / math.tau)),
            "twinkle": 1 + info.cycles("speed", _TWINKLES),
            "k": math.tau / self.wave_length,
            "middle": info.stage.aspect / 2,
            "per_depth": 1 / max(bottom - level, info.stage.pixel),
            "horizon": horizon,
            "per_range": 1 / max(bottom - horizon, info.stage.pixel),
        }

    def hints(self, info: FrameInfo) -> Hints:
        crest = self.wave_length / (4 if self.wave_shape == "trochoid" else 1)
        along, across = min(self.scale[0], crest) / 26, self.scale[1] / 20
        # The ripples are level, but the shore's waves follow its slope.
        across = min(across, crest / 26) if self.tilt else across
        shallows = 3.6 * self._widest_shore()
        spare = (8 if self._is_lapping() else 2) * info.stage.pixel
        surface = 2 * self.wave_amplitude + 2 * self.foam + shallows + spare
        return Hints(
            sample_spacing=(along, across),
            edge_area=_band(
                -_FAR, self._level(info) + self._slant(info) + self._height_of(surface)
            ),
        )

    def _level(self, info: FrameInfo) -> float:
        if self.level is not None:
            return self.level
        if _is_padded(info):
            return 1 - self._slant(info) - self._height_of(2 * self.wave_amplitude)
        return _LEVEL

    def _shore(self) -> float:
        if self.shore is not None:
            return self.shore
        return 0.0 if self.filter == "nearest" else _SHORE * self.foam

    def _widest_shore(self) -> float:
        """A shore that slopes comes toward the viewer, and so widens."""
        return self._shore() * (2.6 if self.tilt else 0.6)

    def _beach(self, info: FrameInfo) -> float:
        """How far the water's edge strays from its line. A margin has no ground to shape it."""
        return 0.0 if _is_padded(info) else self._widest_shore()

    def _is_lapping(self) -> bool:
        """Whether it is pixel art's hard shore, with wind on the water."""
        return self.filter == "nearest" and not self._shore() and bool(self.chop)

    def _slant(self, info: FrameInfo) -> float:
        """How far above or below its middle the waterline ends."""
        left, _, right, _ = info.stage.box
        middle = info.stage.aspect / 2
        # Ripples reach along the line, a little past the picture's sides.
        half_length = max(middle - left, right - middle) + abs(self.intensity)
        slant = half_length * abs(math.tan(math.radians(self.tilt)))
        return slant + info.stage.pixel if self.tilt else 0.0

    def _height_of(self, width: float) -> float:
        """The height of a strip of this width that lies along the waterline."""
        return width / math.cos(math.radians(self.tilt))

    def _waves(self, info: FrameInfo) -> dict[str, Any]:
        """Each wave's frequency across and down, and its phase on this frame."""
        random, (width, height) = info.random(), self.scale
        sways = (info.cycles("speed", across, abs(down) * across / 2) for across, down in _SWAYS)
        phases = tuple(math.tau * (random.random() - drift) for drift in sways)

        def drift(across: float, down: float) -> float:
            # On deep water, a wave that is a quarter as long is twice as frequent.
            rate = 1.5 * math.sqrt(math.hypot(across, 3 * down))
            return random.random() - info.cycles("speed", math.copysign(rate, across), 0.3 * rate)

        shortest_across, shortest_down = (
            max(length, _SHORTEST_PIXELS * info.stage.pixel) for length in _SHORTEST
        )
        ripple_x = [tuple(across / width for across, _ in waves) for waves in _OCTAVES]
        ripple_y = [tuple(down / height for _, down in waves) for waves in _OCTAVES]
        return {
            "sway_x": tuple(math.tau * across / width for across, _ in _SWAYS),
            "sway_y": tuple(math.tau * down / height for _, down in _SWAYS),
            "phases": phases,
            "ripple_x": ripple_x,
            "ripple_y": ripple_y,
            "drifts": [tuple(drift(*wave) for wave in waves) for waves in _OCTAVES],
            "coast": tuple(random.random() for _ in range(4)),
            "fineness": [
                (max(map(abs, across)) * shortest_across, max(down) * shortest_down)
                for across, down in zip(ripple_x, ripple_y, strict=True)
            ],
        }


def _is_padded(info: FrameInfo) -> bool:
    return info.stage.box[3] > 1 + info.stage.pixel / 2


def _band(top: float, bottom: float) -> Area:
    """The whole width of the picture between two heights."""
    return Area(0, (top + bottom) / 2, 1e6, (bottom - top) / 2)
