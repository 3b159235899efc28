from collections.abc import Mapping, Sequence
from typing import Any, Literal

from vfx.core.errors import TimelineError, located
from vfx.effects.base import Analysis, Blending
from vfx.effects.filters import Mosaic
from vfx.effects.frame_info import FrameInfo, Samples
from vfx.effects.params import param
from vfx.effects.passes import Hints, Pass
from vfx.values.colors import Colors
from vfx.values.kinds import OptionalLength
from vfx.values.tracks import File

_ORANGE = (0.558, -0.099, -0.666)  # less a grey of its own brightness


class Palette(Blending):
    """Redraws the picture in a few colours, as an old console would."""

    keeps_opaque = True

    colors: Colors = param("console", "The colours, or how many to choose from the source.")
    dither: Literal["none", "ordered"] = param(
        "ordered",
        "Mix colours in a pattern. It is none if colors is given, or with filter=nearest.",
    )
    size: OptionalLength = param(
        None,
        "The side of the result's pixels. By default 0.0037, or 1px with colors or filter=nearest.",
        low=0,
        high=1,
    )

    def _implied(self, given: Mapping[str, Any], parsed: Mapping[str, Any]) -> dict[str, Any]:
        implied = super()._implied(given, parsed)
        if "colors" in given or parsed["filter"] == "nearest":
            plain = {"dither": "none", "size": self.params["size"].read(0)}
            implied |= {name: value for name, value in plain.items() if name not in given}
        return implied

    def analyze(self, samples: Samples) -> Analysis:
        from vfx.effects.imaging.palettes import chosen_from

        if isinstance(self.colors, int):
            return Analysis({"colors": chosen_from(samples(), self.colors)})
        if isinstance(self.colors, File) and self.colors.table:
            self._colors(0)  # so that a bad file is reported before any frame is drawn
        return Analysis()

    def passes(self, info: FrameInfo) -> list[Pass]:
        from vfx.effects.imaging.palettes import usual_gap

        colors = self._colors(info.time)
        # Video stores one colour for every two pixels each way, so the default is even.
        pixel = info.stage.pixel
        pixels = 2 * round(0.0037 / pixel / 2) if self.size is None else round(self.size / pixel)
        side = max(pixels, 1) * pixel
        blocks = [Pass(Mosaic(side, self.filter == "nearest"))] if pixels > 1 else []
        if self.dither == "none":
            hints = Hints(by_color_alone=True, block=side)
            return [*blocks, Pass("plain", values={"colors": colors}, hints=hints)]
        # A palette of one hue has no warm and cool colours to mix, so only vfx's own gets this.
        warmth = (0.0, 0.0, 0.0) if "colors" in self.given else _ORANGE
        values = {
            "warmth": warmth,
            "colors": colors,
            "per_dot": 1 / side,
            "spread": usual_gap(tuple(colors)),
        }
        hints = Hints(
            by_color_alone=True, adds_colors={"grey": (1, 1, 1), "tint": warmth}, block=side
        )
        return [
            *blocks,
            Pass("pattern", target="grey", values=values, on_canvas=True),
            Pass("coarse_pattern", target="tint", values=values, on_canvas=True),
            Pass("dithered", {"grey": "grey", "tint": "tint"}, values=values, hints=hints),
        ]

    def _colors(self, time: float) -> Sequence[tuple[float, ...]]:
        from vfx.effects.imaging import palettes

        colors = self.colors
        with located("colors"):
            if isinstance(colors, int):  # `analyze` replaces the effect's own count, not a row's
                raise TimelineError(
                    "A row of a cue list cannot give a count, because the colours are chosen "
                    f"once. Write colors={colors} on the effect, or list the colours."
                )
            if isinstance(colors, File):
                return palettes.read_palette(self.origin.folder / colors.name)
            return colors if isinstance(colors, list) else palettes.colors_in(colors.frame(time))
