from vfx.effects.base import Warp
from vfx.effects.filters import AddLight, Gaussian
from vfx.effects.frame_info import FrameInfo
from vfx.effects.params import param
from vfx.effects.passes import Hints, Pass
from vfx.values.kinds import Number
from vfx.values.units import Rgba

_FEWEST_ROWS = 270
_LEAST_PERIOD = 3  # pixels, below which lines or stripes would beat against the pixels


class Crt(Warp):
    """An old television: scanlines, a phosphor mask and a curved tube."""

    channelwise = True

    lines: Number = param(
        160, "How many scanlines there are, if the picture has room.", low=0, high=10_000
    )
    curve: Number = param(0.4, "How much the tube bulges. 0 is flat.", low=0, high=1)
    phosphor: Number = param(0.4, "How much the mask's stripes show.", low=0, high=1, off=0)
    glow: Number = param(0.4, "How much light spreads in the glass.", low=0, high=1)

    def passes(self, info: FrameInfo) -> list[Pass]:
        left, top, right, bottom = info.stage.box
        width, height, pixel = right - left, bottom - top, info.stage.pixel
        # A picture this small has room only for lines on every other row, and for no mask.
        is_small = height / pixel < _FEWEST_ROWS
        on_rows = is_small and self.lines >= height / pixel / _LEAST_PERIOD
        lines = height / pixel / 2 if on_rows else min(self.lines, height / pixel / _LEAST_PERIOD)
        # The stripes repeat in a whole number of pixels, and so of video's colour samples too.
        triad = 0.9 * height / pixel / (lines or 160)
        triad = 2 * round(triad / 2) if triad >= 5 else _LEAST_PERIOD
        values = {
            "middle": ((left + right) / 2, (top + bottom) / 2),
            "extent": (width / 2, height / 2),
            "bulge": 0.22 * self.curve,
            "curved": self.curve > 0,
            "has_lines": lines > 0,
            "on_rows": on_rows,
            "phosphor": 0.0 if is_small and "phosphor" not in self.given else self.phosphor,
            "per_line": lines / height,
            "triad": triad * pixel,
            "red": Rgba(1, 0, 0, 1),
            "green": Rgba(0, 1, 0, 1),
            "blue": Rgba(0, 0, 1, 1),
        }
        spacing = 0.01 * min(width, height)
        smooth = Hints(sample_spacing=(spacing, spacing))
        # Bending a few crisp pixels would only break their rows.
        bends = self.curve and not (is_small and self.filter == "nearest")
        passes = [Pass("bulged", values=values, hints=smooth)] if bends else []
        if self.glow:
            passes.append(Pass("bright", target="light", scale=info.scale_for(120), values=values))
        passes.append(Pass("screen", values=values, hints=smooth))
        if self.glow:
            passes.append(Pass(Gaussian(0.02 * height, octaves=2), {"image": "light"}, "glow"))
            passes.append(Pass(AddLight(0.6 * self.glow), {"image": "glow"}))
        return passes
