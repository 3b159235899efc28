import math

from vfx.effects.base import Effect
from vfx.effects.filters import SplitColors
from vfx.effects.frame_info import FrameInfo
from vfx.effects.params import param
from vfx.effects.passes import Affine, Pass
from vfx.values.kinds import Angle, OptionalLength, Point, Switch

_RADIUS = 0.5  # the distance from the centre at which a radial split is `amount` long


class RgbSplit(Effect):
    """Pulls red and blue apart, as a cheap lens or a bad cable does."""

    keeps_opaque = True

    amount: OptionalLength = param(
        None,
        "How far red moves, and blue the other way. By default 0.007, in whole pixels.",
        high=1,
    )
    angle: Angle = param(0, "Where red moves to. 0 is right, and 90 is down.")
    radial: Switch = param(False, "Move red out from center, and more the farther out it is.")
    center: Point = param("0.5,0.5", "The point that a radial split leaves alone.")

    def passes(self, info: FrameInfo) -> list[Pass]:
        amount, pixel = self.amount, info.stage.pixel
        if amount is None:
            amount = max(2 * round(0.007 / pixel / 2), 1) * pixel
        if not amount:
            return []
        if self.filter == "nearest":  # less than a pixel would be no move at all
            amount = math.copysign(max(abs(amount), pixel), amount)
        if self.radial:
            return [Pass(SplitColors(Affine.around(self.center, 1 + amount / _RADIUS)))]
        return [Pass(SplitColors(Affine.along(self.angle, amount)))]
