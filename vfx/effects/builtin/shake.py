import math
from typing import Any

from vfx.effects.base import Moving, Warp
from vfx.effects.frame_info import FrameInfo
from vfx.effects.params import param
from vfx.effects.passes import EVERYWHERE, Area, Hints
from vfx.values.kinds import Lengths, Number, Time

# Unrelated ratios, so that the path does not close into a visible figure.
_RATIOS = (1.0, 0.57, 0.83, 1.31)


class Shake(Warp, Moving):
    """A jolt of the camera that dies away."""

    strength: Lengths = param("0.025..0@out-quad", "The farthest that the picture moves.")
    frequency: Number = param(9, "Swings a second.", low=0, high=1000)
    duration: Time = param(0.45, "How long the shake lasts.")

    def area(self, info: FrameInfo) -> Area | None:
        return EVERYWHERE if any(self.strength) else None

    def uniforms(self, info: FrameInfo) -> dict[str, Any]:
        random = info.random()
        return {"phases": tuple(info.cycles("frequency", r) + random.random() for r in _RATIOS)}

    def hints(self, info: FrameInfo) -> Hints:
        return Hints(sample_spacing=(math.inf, math.inf))
