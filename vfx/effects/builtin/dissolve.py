from vfx.effects.base import Blending
from vfx.effects.frame_info import FrameInfo
from vfx.effects.params import param
from vfx.effects.passes import Pass, Texture
from vfx.values.kinds import Color, Length, Number, OptionalNumber, OptionalPicture
from vfx.values.units import Rgba

_SECONDS = 1.5  # that it takes where it has no end
_LINES = 500  # at which the order of burning is worked out


class Dissolve(Blending):
    """Burns the picture away to transparency."""

    channelwise = True

    amount: OptionalNumber = param(
        None, "0 is whole and 1 is gone; else it rises over the effect's duration.", low=0, high=1
    )
    map: OptionalPicture = param(None, "Its dark parts burn first; else a pattern like paper's.")
    glow: Number = param(0.5, "The width of the burning edge. 0 is a clean cut.", low=0, high=1)
    color: Color = param("#ff6a14", "The colour of the burning edge.")
    size: Length = param(0.3, "The size of the pattern's holes.", low=0.001)

    @property
    def writes_alpha(self) -> bool:
        return True

    def passes(self, info: FrameInfo) -> list[Pass]:
        amount = self._progress(info) if self.amount is None else self.amount
        if not amount:
            return []
        # A pattern is mostly smooth, and a map may have any detail.
        if self.map is None:
            scale = 1.0 if self.filter == "nearest" else info.scale_for(_LINES)
            pattern = {"offset": float(info.random().randrange(4096))}
            order = Pass("pattern", target="order", scale=scale, values=pattern)
        else:
            from vfx.effects.imaging.canvas import brightness_of

            texture = Texture(brightness_of(self.map.frame(info.time)))
            order = Pass("mapped", {"map": texture}, "order")
        # On a small picture the edge would be thinner than a pixel. It comes in with the first holes.
        width = self.glow * self.color.a * max(0.13, 1.6 * info.stage.pixel / self.size)
        values = {
            "amount": amount,
            "width": min(width, 0.3) * min(12 * amount, 1),
            "softness": 0.0
            if self.filter == "nearest"
            else min(1.5 * info.stage.pixel / self.size, 0.05),
            "hot": Rgba(*(1 - (1 - part) ** 3 * 0.35 for part in self.color[:3]), 1),
        }
        return [order, Pass("burnt", {"order": "order"}, values=values)]

    def _progress(self, info: FrameInfo) -> float:
        """It reaches 1 on the effect's last frame."""
        length, rate = float(info.span.length or _SECONDS), float(info.span.clock.rate or 0)
        last = length - 1 / rate if rate * length > 1.5 else length
        return min(info.t / last + 1e-6, 1) if info.t else 0.0
