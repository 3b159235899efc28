import math

from vfx.effects.base import Warp
from vfx.effects.frame_info import FrameInfo
from vfx.effects.params import param
from vfx.effects.passes import EVERYWHERE, Area, Hints
from vfx.values.kinds import Number, Point, Time


class Zoom(Warp):
    """A punch in toward a point that dies away."""

    amount: Number = param(
        "0.08..0@out-cubic", "0.1 is a tenth larger. Negative zooms out.", low=-0.95, high=100
    )
    center: Point = param("0.5,0.5", "The point that stays still.")
    duration: Time = param(0.4, "How long the punch lasts.")

    def area(self, info: FrameInfo) -> Area | None:
        return EVERYWHERE if self.amount else None

    def hints(self, info: FrameInfo) -> Hints:
        return Hints(sample_spacing=(math.inf, math.inf))
