import math

from vfx.effects.base import Paint
from vfx.effects.filters import Gaussian
from vfx.effects.frame_info import FrameInfo
from vfx.effects.params import param
from vfx.effects.passes import Area, Hints, Pass
from vfx.values.kinds import Color, Length, Number, Point, Switch, Time

_DRAWINGS = 30  # a second
_LINES = 240  # of the buffers that decide where the ink goes
_SMALL_SCREEN = 90  # lines
_STAR_REACHES = 4.6, 2.8, 3.6  # its longest rays in each drawing, as multiples of `burst`


class Impact(Paint):
    """An impact frame: the picture in two tones of ink, with speed lines."""

    channelwise = keeps_opaque = True

    center: Point = param("0.5,0.5", "Where the lines point.")
    lines: Number = param(1, "How heavy the speed lines are.", low=0, high=2, off=0)
    size: Length = param(0.38, "The radius that the speed lines leave clear.", low=0)
    burst: Length = param(0.09, "The size of the star at the centre.", low=0, off=0)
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
        deal = (info.random().random() + 0.618034 * drawing) % 1
        tilt = drawing % 2 * math.pi / 4 if self.filter == "nearest" else 0.15 + 0.5 * deal
        reach = _STAR_REACHES[drawing % len(_STAR_REACHES)] * self.burst
        is_grey = all(tone.r == tone.g == tone.b for tone in (dark, light))
        height = 1 / info.stage.pixel
        values = {
            "dark": dark,
            "light": light,
            "grey": is_grey and dark.a == light.a and self.blend == "normal",
            "deal": deal,
            "reach": reach,
            "tilt": (math.cos(tilt), math.sin(tilt)),
            # The wedges round the centre, of which a very small picture has room for fewer.
            "fine": min(190, math.ceil(0.6 * height)),
            "bold": min(100, math.ceil(0.4 * height)),
            "interior": False,
        }
        star = Area(*self.center, reach, reach, round=True) if reach else None
        # The turn round the centre starts again on a level line, which must not be bridged.
        hints = Hints(sample_spacing=(0.004, 0), edge_area=star)
        paint = Pass("paint", _inputs("level", "room"), values=values, hints=hints)
        return [*self._leveling_passes(info), paint]

    def _leveling_passes(self, info: FrameInfo) -> list[Pass]:
        """The passes that draw the buffers `level` and `room`, for the ink and the speed lines."""
        scale, is_pixel_art = info.scale_for(_LINES), self.filter == "nearest"
        texel = info.stage.pixel / scale
        # A lone sprite is treated as a part of a small screen, whose pixels are as large as its own.
        enlarged = max(texel * _SMALL_SCREEN, 1)
        around, clutter = (0.03 * enlarged, 0.02 * enlarged) if is_pixel_art else (0.014, 0.04)
        slopes = {"texel": texel, "slope_gain": 0.0037 * enlarged / texel}
        survey = [
            Pass("toning", target="tones", scale=scale),
            _blur("tones", 0.002, "near"),
            _blur("tones", max(0.0047, 0.8 * texel), "wide"),
            _blur("tones", around, "around"),
            Pass("sloping", _inputs("near"), "slopes", scale, values=slopes),
            _blur("slopes", clutter, "clutter"),
            Pass("moments", _inputs("around"), "moments", scale / 4),
            _blur("moments", 0.3, "broad"),
            _blur("moments", 0.07, "nearby"),
            Pass("surveying", _inputs("broad", "nearby", "clutter"), "survey", scale / 4),
        ]
        if is_pixel_art:
            return [
                *survey,
                Pass("pixel_leveling", _inputs("wide", "around", "survey"), "level", scale),
                Pass("pixel_spacing", _inputs("around", "survey"), "room", scale),
            ]
        inputs = _inputs("near", "wide", "around", "slopes", "flow", "survey")
        return [
            *survey,
            _blur("slopes", 0.006, "flow"),
            Pass("sketching", inputs, "sketch", scale),
            Pass("leveling", _inputs("sketch", "flow"), "level", scale),
            _blur("level", 0.0019, "level"),
            _blur("sketch", 0.026, "rough"),
            Pass("spacing", _inputs("rough"), "room", scale / 2),
        ]


def _inputs(*names: str) -> dict[str, str]:
    """Buffers that the shader knows by their own names."""
    return {name: name for name in names}


def _blur(image: str, sigma: float, target: str) -> Pass:
    return Pass(Gaussian(sigma), {"image": image}, target)
