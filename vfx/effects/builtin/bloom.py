from vfx.effects.base import Effect
from vfx.effects.filters import AddLight, Gaussian
from vfx.effects.frame_info import FrameInfo
from vfx.effects.params import param
from vfx.effects.passes import Pass
from vfx.values.kinds import Color, Length, Number


class Bloom(Effect):
    """Bright things glow, as they do through a lens."""

    keeps_opaque = dithers = True

    threshold: Number = param(0.7, "How bright a thing must be to glow. White is 1.", low=0)
    size: Length = param(0.08, "How far the widest glow spreads.", low=0)
    strength: Number = param(1, "How much light is added.", low=0, high=100)
    color: Color = param("white", "Tints the glow.")

    def passes(self, info: FrameInfo) -> list[Pass]:
        if not (self.strength and self.color.a):
            return []
        return [
            Pass("highlights", target="light", scale=info.scale_for(lines=240)),
            Pass(Gaussian(self.size), {"image": "light"}, target="around"),
            Pass(
                "adapted",
                {"light": "light", "around": "around"},
                target="adapted",
                scale=info.scale_for(lines=120 if self.size >= 0.06 else 240),
            ),
            Pass(Gaussian(self.size, octaves=4), {"image": "adapted"}, target="glow"),
            Pass(AddLight(self.strength), {"image": "glow"}),
        ]
