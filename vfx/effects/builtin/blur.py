from typing import Literal

from vfx.effects.base import Effect
from vfx.effects.filters import Gaussian, MotionBlur
from vfx.effects.frame_info import FrameInfo
from vfx.effects.grips import Grip, PointGrip
from vfx.effects.params import param
from vfx.effects.passes import Affine, Pass
from vfx.values.kinds import Angle, OptionalLength, Point

_RADIUS = 0.5  # the distance from the centre at which a zoom's or a spin's streaks are `size` long


class Blur(Effect):
    """Puts the picture out of focus, or streaks it as if it moved."""

    keeps_opaque = True

    size: OptionalLength = param(
        None,
        "The Gaussian's standard deviation (0.012 by default), or a streak's length (0.05).",
        low=0,
        high=1,
    )
    mode: Literal["gaussian", "motion", "zoom", "spin"] = param("gaussian", "The kind of blur.")
    angle: Angle = param(0, "The direction of a motion blur. 0 is across.")
    center: Point = param("0.5,0.5", "The point that a zoom or a spin leaves sharp.")

    def passes(self, info: FrameInfo) -> list[Pass]:
        if self.size == 0:
            return []
        if self.mode == "gaussian":
            return [Pass(Gaussian(self.size or 0.012))]
        return [Pass(MotionBlur(self._path(self.size or 0.05), exact=True))]

    def grips(self) -> list[Grip]:
        return [PointGrip("center")] if self.parsed.mode in ("zoom", "spin") else []

    def _path(self, length: float) -> Affine:
        if self.mode == "motion":
            return Affine.along(self.angle, length)
        rate, (x, y) = length / _RADIUS, self.center
        if self.mode == "zoom":
            return Affine.around(self.center, scale=1 + rate)
        return Affine(yx=rate, xy=-rate, x0=rate * y, y0=-rate * x)
