import math

from vfx.effects.base import Paint
from vfx.effects.filters import Gaussian
from vfx.effects.frame_info import FrameInfo
from vfx.effects.params import param
from vfx.effects.passes import Hints, Pass
from vfx.values.kinds import Color, Length, Number, Point, Switch, Time

_DRAWINGS = 30  # a second
_LINES = 240  # of the buffers that decide where the ink goes
_NEIGHBOURHOODS = {"near": 0.0028, "around": 0.012, "broad": 0.25}  # each one's sigma


class Impact(Paint):
    """An impact frame: the picture in two tones of ink, with speed lines."""

    channelwise = keeps_opaque = True

    center: Point = param("0.5,0.5", "Where the lines point.")
    lines: Number = param(1, "How heavy the speed lines are.", low=0, high=2, off=0)
    size: Length = param(0.38, "The radius that the speed lines leave clear.", low=0)
    burst: Length = param(0.09, "The radius of the star at the centre.", low=0, off=0)
    invert: Switch = param(False, "Exchange the two tones.")
    flip: Switch = param(True, "Exchange them again halfway through.")
    color: Color = param("white", "The light tone.")
    ink: Color = param("black", "The dark tone.")
    darkness: Number = param(0, "More ink, or less.", low=-1, high=1)
    duration: Time = param(0.1, "How long it lasts.")

    def passes(self, info: FrameInfo) -> list[Pass]:
        flipped = self.flip and info.builtin("progress") >= 0.5
        dark, light = (self.ink, self.color) if self.invert == flipped else (self.color, self.ink)
        # The slack keeps rounding from holding a drawing for two frames.
        drawing = math.floor(info.t * _DRAWINGS + 0.01)
        is_grey = all(tone.r == tone.g == tone.b for tone in (dark, light))
        height = 1 / info.stage.pixel
        scale = info.scale_for(_LINES)
        values = {
            "texel": info.stage.pixel / scale,
            "dark": dark,
            "light": light,
            "grey": is_grey and dark.a == light.a and self.blend == "normal",
            "deal": (info.random().random() + 0.618034 * drawing) % 1,
            # The wedges round the centre, of which a very small picture has room for fewer.
            "fine": min(150, math.ceil(height)),
            "bold": min(90, math.ceil(0.7 * height)),
        }
        means = {name: name for name in (*_NEIGHBOURHOODS, "slopes", "beside", "clutter")}
        blurs = (
            Pass(Gaussian(sigma), {"image": "tones"}, name)
            for name, sigma in _NEIGHBOURHOODS.items()
        )
        smooth = Hints(sample_spacing=(1 / _LINES, 1 / _LINES))
        return [
            Pass("moments", target="tones", scale=scale),
            *blurs,
            Pass("slope", {"near": "near"}, "slopes", scale, values=values),
            Pass(Gaussian(0.0055), {"image": "slopes"}, "beside"),
            Pass(Gaussian(0.022), {"image": "slopes"}, "clutter"),
            Pass("leveling", means, "levels", scale),
            Pass("paint", {"levels": "levels"}, values=values, hints=smooth),
        ]
