from vfx.effects.base import Paint
from vfx.effects.frame_info import FrameInfo
from vfx.effects.params import param
from vfx.effects.passes import EVERYWHERE, Area
from vfx.values.kinds import Color, Number, Time


class Flash(Paint):
    """A burst of colour that dies away."""

    channelwise = keeps_opaque = True

    color: Color = param("white", "The colour at its peak.")
    strength: Number = param("1..0@out-cubic", "How much of the colour shows.", low=0, high=1)
    duration: Time = param(0.25, "How long the flash lasts.")

    def area(self, info: FrameInfo) -> Area | None:
        return EVERYWHERE if self.strength and self.color.a else None
