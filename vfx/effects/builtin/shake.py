import math

from vfx.effects.base import Moving, Warp
from vfx.effects.moment import EVERYWHERE, Area, Moment
from vfx.effects.params import param
from vfx.values.kinds import Lengths, Number, Time

# Unrelated ratios, so that the path does not close into a visible figure.
_RATIOS = (1.0, 0.57, 0.83, 1.31)


class Shake(Warp, Moving):
    """A jolt of the camera that dies away."""

    strength: Lengths = param("0.025..0@out-quad", "The farthest that the picture moves.")
    frequency: Number = param(9, "Swings a second.", low=0, high=1000)
    duration: Time = param(0.45, "How long the shake lasts.")

    def derive(self, now: Moment) -> None:
        dice = now.random()
        now.phases = tuple(now.cycles("frequency", ratio) + dice.random() for ratio in _RATIOS)

    def area(self, now: Moment) -> Area | None:
        return EVERYWHERE if any(now.strength) else None

    def grain(self, now: Moment) -> tuple[float, float]:
        return math.inf, math.inf
