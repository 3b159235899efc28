from typing import Any

from vfx.effects.base import Paint
from vfx.effects.frame_info import FrameInfo
from vfx.effects.params import param
from vfx.effects.passes import EVERYWHERE, Area, Hints
from vfx.values.kinds import Color, Number, Time

_GAMMA = 2.2


class Flash(Paint):
    """A burst of light that dies away."""

    channelwise = keeps_opaque = lays_over = True

    color: Color = param("white", "The colour at its peak.")
    strength: Number = param("1..0@out-cubic", "How much of the colour shows.", low=0, high=1)
    exposure: Number = param(
        9, "Stops of overexposure at its peak. At 0 it is a plain fade.", low=0, high=16
    )
    duration: Time = param(0.25, "How long the flash lasts.")

    def area(self, info: FrameInfo) -> Area | None:
        return EVERYWHERE if self.strength and self.color.a else None

    def hints(self, info: FrameInfo) -> Hints:
        return Hints(by_luma_alone=True)

    def uniforms(self, info: FrameInfo) -> dict[str, Any]:
        amount = self.strength * self.color.a
        # A dark colour gives little light, and a blend mode has its own way to add the colour.
        stops = self.exposure * max(self.color[:3]) if self.blend == "normal" else 0
        return {
            "boost": 2 ** (stops * amount**0.6 / _GAMMA) - 1,
            "veil": amount ** (1 + 0.25 * stops),
        }
