from typing import Literal

from vfx.effects.base import Effect
from vfx.effects.filters import Gaussian
from vfx.effects.frame_info import FrameInfo
from vfx.effects.params import param
from vfx.effects.passes import Pass
from vfx.values.kinds import Length


class Blur(Effect):
    """Puts the picture out of focus."""

    keeps_opaque = True

    size: Length = param(0.012, "How far it spreads: the Gaussian's standard deviation.", low=0)
    mode: Literal["gaussian"] = param("gaussian", "The kind of blur.")

    def passes(self, info: FrameInfo) -> list[Pass]:
        return [Pass(Gaussian(self.size))] if self.size else []
