from typing import Any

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
        values, passes = self._tube(info), []
        left, top, right, bottom = info.stage.box
        # Bending a few crisp pixels would only break their rows.
        if self.curve and not (values["is_small"] and self.filter == "nearest"):
            spacing = 0.01 * min(right - left, bottom - top)
            passes.append(Pass("bulged", hints=Hints(sample_spacing=(spacing, spacing))))
        if self.glow:
            passes.append(Pass("bright", target="light", scale=info.scale_for(120)))
        if self.lines:
            passes.append(Pass("beam", target="gap", on_canvas=True))
            passes.append(Pass("scanned", {"gap": "gap"}, hints=Hints(by_sample="own")))
        if values["phosphor"]:
            passes.append(Pass("column", target="across", on_canvas=True))
            passes.append(Pass("masked", {"across": "across"}, hints=Hints(by_sample="luma")))
        if self.curve:
            passes.append(Pass("face", target="face", on_canvas=True))
            passes.append(Pass("dimmed", {"brightness": "face"}, hints=Hints(by_sample="own")))
        if self.glow:
            passes.append(Pass(Gaussian(0.015 * (bottom - top)), {"image": "light"}, "glow"))
            passes.append(Pass(AddLight(0.6 * self.glow), {"image": "glow"}))
        return [each._replace(values=values) for each in passes]

    def _tube(self, info: FrameInfo) -> dict[str, Any]:
        left, top, right, bottom = info.stage.box
        rows = (bottom - top) / info.stage.pixel
        # A picture this small has room only for lines on every other row, and for no mask.
        is_small = rows < _FEWEST_ROWS
        on_rows = is_small and self.lines >= rows / _LEAST_PERIOD
        lines = rows / 2 if on_rows else min(self.lines, rows / _LEAST_PERIOD)
        # The stripes repeat in a whole number of pixels, and so of video's colour samples too.
        triad = 0.9 * rows / max(lines or 160, 20)
        triad = 2 * round(triad / 2) if triad >= 5 else _LEAST_PERIOD
        return {
            "middle": ((left + right) / 2, (top + bottom) / 2),
            "extent": ((right - left) / 2, (bottom - top) / 2),
            "bulge": 0.22 * self.curve,
            "curved": self.curve > 0,
            "is_small": is_small,
            "on_rows": on_rows,
            "per_line": lines / (bottom - top),
            "phosphor": 0.0 if is_small and "phosphor" not in self.given else self.phosphor,
            "triad": triad * info.stage.pixel,
            "is_fine": triad == _LEAST_PERIOD,
            "red": Rgba(1, 0, 0, 1),
            "green": Rgba(0, 1, 0, 1),
            "blue": Rgba(0, 0, 1, 1),
        }
