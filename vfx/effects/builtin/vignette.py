from typing import Any

from vfx.effects.base import Paint
from vfx.effects.frame_info import FrameInfo
from vfx.effects.params import param
from vfx.effects.passes import EVERYWHERE, Area, Hints
from vfx.values.kinds import Color, Number


class Vignette(Paint):
    """Darkens the corners, to draw the eye to the middle."""

    channelwise = keeps_opaque = lays_over = dithers = True

    amount: Number = param(0.5, "How dark the corners are.", low=0, high=1)
    size: Number = param(
        0.8, "How far in from the corners it reaches. 1 is to the middle.", low=0, high=1
    )
    color: Color = param("black", "What the corners fade to.")

    def area(self, info: FrameInfo) -> Area | None:
        return EVERYWHERE if self.amount and self.size and self.color.a else None

    def uniforms(self, info: FrameInfo) -> dict[str, Any]:
        left, top, right, bottom = info.stage.box
        middle = (left + right) / 2, (top + bottom) / 2
        return {"middle": middle, "per_half": (2 / (right - left), 2 / (bottom - top))}

    def hints(self, info: FrameInfo) -> Hints:
        left, top, right, bottom = info.stage.box
        spacing = 0.03 * self.size * min(right - left, bottom - top)
        return Hints(sample_spacing=(spacing, spacing))
