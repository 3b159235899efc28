import math
from typing import Any

from vfx.effects.base import Moving, Paint
from vfx.effects.filters import Bounds, ColorFill, Inspect
from vfx.effects.frame_info import FrameInfo
from vfx.effects.params import param
from vfx.effects.passes import Hints, Pass
from vfx.values.kinds import Color, Length, Number, OptionalColor, OptionalLength


class Lava(Paint, Moving):
    """A lava lamp: blobs that rise, merge and sink."""

    channelwise = keeps_opaque = lays_over = dithers = True

    blobs: Number = param(8, "How many blobs there are.", low=1, high=32)
    blob_size: OptionalLength = param(
        None, "Their mean size. By default they fill about a quarter of the lamp.", low=0
    )
    threshold: Number = param(1, "Higher makes blobs smaller and less sticky.", low=0.01)
    speed: Number = param(0.35, "How fast they travel, in radians a second.")
    top: Length = param(0.1, "How high they rise.")
    bottom: Length = param(0.95, "How low they sink.")
    glow: Number = param(0.6, "How much they light the liquid.", low=0, high=1, off=0)
    color_top: Color = param("#ffd23f", "A blob's colour at the top.")
    color_bottom: Color = param("#ff3d2e", "A blob's colour at the bottom.")
    background_center: Color = param("#5b1a6e", "The liquid's colour in the middle.")
    background_edge: Color = param("#170826", "The liquid's colour at the sides.")
    key: OptionalColor = param(None, "Fill only the pixels of this colour.")
    tolerance: Number = param(0.05, "How far from key a colour may be.", low=0, high=1)

    def passes(self, info: FrameInfo) -> list[Pass]:
        # Blobs of this size, over the lamp's typical distance, keep the field a little under 1.
        filling = 0.6 / (self.blobs + 0.35 * math.sqrt(self.blobs))
        values: dict[str, Any] = {
            "blob": self._blobs(info),
            "fitted": self.blob_size is None,
            "size": (filling if self.blob_size is None else self.blob_size) / self.threshold,
            "keyed": self.key is not None,
        }
        if self.key is None:
            values |= {"lamp": info.stage.box, "glass": 1.0, "glass_color": self.background_edge}
            return [Pass("paint", values=values, hints=self._hints(info, values["size"]))]
        values["glass_color"] = self.key
        inputs = {"glass": "glass", "lamp": "lamp"}
        return [
            Pass(ColorFill(self.key, self.tolerance), target="glass"),
            Pass(Bounds(0.999), {"image": "glass"}, target="lamp"),
            Pass(Inspect(_warning_if_empty), {"image": "lamp"}, target="checked"),
            Pass("paint", inputs, values=values, hints=Hints(only_where=("glass",))),
        ]

    def _blobs(self, info: FrameInfo) -> list[tuple[float, float, float]]:
        """Each blob's place, as fractions of the lamp, and its size beside the mean."""
        random = info.random()
        shift, blobs = random.random(), []
        for index in range(math.ceil(self.blobs)):
            # Golden-ratio steps spread any number of blobs evenly, across and in time.
            across = 0.14 + 0.72 * ((shift + index * 0.618034) % 1)
            phase = shift + index * 0.414214 + 0.1 * random.random()
            phase += info.cycles("speed", random.uniform(0.6, 1.4) / math.pi)
            down = self.top + (self.bottom - self.top) * math.sin(math.pi * phase) ** 2
            blobs.append((across, down, random.uniform(0.6, 1.4) * min(self.blobs - index, 1)))
        return blobs

    def _hints(self, info: FrameInfo, size: float) -> Hints:
        left, top, right, bottom = info.stage.box
        width, height = right - left, bottom - top
        least_unit = 0.5 * math.sqrt(width * height) if self.blob_size is None else height
        radius = 1.5 * size * least_unit
        colors = self.color_top, self.color_bottom, self.background_center, self.background_edge
        is_opaque = all(color.a == 1 for color in colors)
        return Hints(
            sample_spacing=(radius / 5, radius / 5),
            finest_detail=min(radius / 16, 1 / 540) if is_opaque else 0,
        )


def _warning_if_empty(left: float, top: float, right: float, bottom: float) -> str | None:
    return "no pixel has the key colour. Check it, or raise tolerance." if left > right else None
