from vfx.effects.base import Blending
from vfx.effects.frame_info import FrameInfo
from vfx.effects.params import param
from vfx.effects.passes import Hints, Pass
from vfx.values.kinds import Color, Number


class Vignette(Blending):
    """Darkens the corners, to draw the eye to the middle."""

    channelwise = keeps_opaque = lays_over = dithers = True

    amount: Number = param(0.45, "How dark the corners are.", low=0, high=1)
    size: Number = param(
        0.8, "How far in from the corners it reaches. 1 is to the middle.", low=0, high=1
    )
    color: Color = param("black", "What the corners fade to.")

    def passes(self, info: FrameInfo) -> list[Pass]:
        if not (self.amount and self.size and self.color.a):
            return []
        left, top, right, bottom = info.stage.box
        values, scale = {"extent": (right - left, bottom - top)}, info.scale_for(270)
        return [
            Pass("radius", target="outward", scale=scale, values=values, on_canvas=True),
            Pass("paint", {"outward": "outward"}, hints=Hints(by_sample="own")),
        ]
