from typing import Literal

from vfx.effects.footage import Between, Retime
from vfx.effects.frame_info import FrameInfo
from vfx.effects.params import param
from vfx.values.kinds import FixedNumber, Number, Time

_INSTANT = 1e-3  # seconds


class Slowmo(Retime):
    """Slow motion that hurries back to real time, so that the clip keeps its length."""

    speed: Number = param(0.25, "How fast it plays, where 1 is real time.", low=0, high=1)
    recover: FixedNumber = param(
        0.3, "The last part of its duration, in which it catches up. At 0 it cuts.", low=0, high=1
    )
    between: Literal["nearest", "blend", "flow"] = param(
        "flow", "What shows between two frames: one of them, a mix, or the motion itself."
    )
    duration: Time = param(1.5, "How long it lasts, with its recovery.")

    def lag(self, info: FrameInfo) -> float:
        return self._lag_at(info, info.t)

    def sampling(self, info: FrameInfo) -> Between:
        # Faster than real time the source has more frames than are shown, so none need be made.
        is_hurrying = self._lag_at(info, info.t + _INSTANT) < self._lag_at(info, info.t)
        return "nearest" if self.between == "flow" and is_hurrying else self.between

    def _lag_at(self, info: FrameInfo, t: float) -> float:
        lost = t - info.curves["speed"].integral(t)
        if not self.recover:
            return lost
        remaining = min(max((1 - info.span.progress(t)) / self.recover, 0), 1)
        return lost * remaining**2 * (3 - 2 * remaining)
