import math

from vfx.effects.base import Effect
from vfx.effects.filters import SplitColors
from vfx.effects.frame_info import FrameInfo
from vfx.effects.params import param
from vfx.effects.passes import Affine, Pass
from vfx.values.kinds import Angle, Length, Point, Switch

_RADIUS = 0.5  # the distance from the centre at which a radial split is `amount` long


class RgbSplit(Effect):
    """Pulls red and blue apart, as a cheap lens or a bad cable does."""

    keeps_opaque = True

    amount: Length = param(0.007, "How far red moves. Blue moves as far the other way.")
    angle: Angle = param(0, "Where red moves to. 0 is right, and 90 is down.")
    radial: Switch = param(False, "Move red out from center, and more the farther out it is.")
    center: Point = param("0.5,0.5", "The point that a radial split leaves alone.")

    def passes(self, info: FrameInfo) -> list[Pass]:
        amount, pixel = self.amount, info.stage.pixel
        if not amount:
            return []
        if self.filter == "nearest":  # less than a pixel would be no move at all
            amount = math.copysign(max(abs(amount), pixel), amount)
        if self.radial:
            return [Pass(SplitColors(Affine.around(self.center, 1 + amount / _RADIUS)))]
        return [Pass(SplitColors(Affine.along(self.angle, amount)))]
