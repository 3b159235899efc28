import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

from vfx.effects.base import Moving, Paint
from vfx.effects.moment import Moment
from vfx.effects.params import param
from vfx.values.kinds import Color, Length, Number

if TYPE_CHECKING:
    from vfx.core.color import Array
    from vfx.effects.imaging.canvas import Canvas


class Lava(Paint, Moving):
    """A lava lamp: blobs that rise, merge and sink."""

    gathers = channelwise = shades = True

    blobs: Number = param(8, "How many blobs there are.", low=1, high=32)
    blob_size: Length | None = param(
        None, "Their mean size; else what fills about a quarter of the lamp.", low=0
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
    key: Color | None = param(None, "Fill only the pixels of this colour.")
    tolerance: Number = param(0.05, "How far from key a colour may be.", low=0, high=1)

    def prepare(self, now: Moment, canvas: "Canvas") -> "Mapping[str, Array]":
        from vfx.effects.imaging.keying import fill_of

        layers, box = {}, now.stage.box
        now.glass, now.keyed = 1.0, now.key is not None
        if now.keyed:
            layers["glass"], box = fill_of(canvas.frame, now.key, now.tolerance)
            if not layers["glass"].any():
                now.notes.append("no pixel has the key colour. Check it, or raise tolerance.")
        else:
            now.key = now.background_edge
        self._fit(now, *box)
        return layers

    def _fit(self, now: Moment, left: float, top: float, right: float, bottom: float) -> None:
        """Lay the blobs out in the lamp, whose own height is their unit."""
        width, height = right - left, bottom - top
        size = now.blob_size * height if now.blob_size is not None else _filling(now, width, height)
        dice = now.random()
        shift, blobs = dice.random(), []
        for index in range(math.ceil(now.blobs)):
            # Golden-ratio steps spread any number of blobs evenly, across and in time.
            across = 0.14 + 0.72 * ((shift + index * 0.618034) % 1)
            phase = shift + index * 0.414214 + 0.1 * dice.random()
            phase += now.cycles("speed", dice.uniform(0.6, 1.4) / math.pi)
            down = now.top + (now.bottom - now.top) * math.sin(math.pi * phase) ** 2
            share = dice.uniform(0.6, 1.4) * min(now.blobs - index, 1)
            blobs.append((left + across * width, top + down * height, share * size / now.threshold))
        now.blob, now.radius = blobs, 1.5 * size / now.threshold
        now.corner, now.per_extent = (left, top), (1 / width, 1 / height)

    def backdrop(self, now: Moment) -> float:
        colors = now.color_top, now.color_bottom, now.background_center, now.background_edge
        return min(now.radius / 16, 1 / 540) if all(color.a == 1 for color in colors) else 0

    def grain(self, now: Moment) -> tuple[float, float]:
        return now.radius / 5, now.radius / 5


def _filling(now: Moment, width: float, height: float) -> float:
    """The size at which the field, from a typical distance, stays a little under 1."""
    typical = 0.5 * math.sqrt(width * height) + 0.05 * abs(width - height)
    return float(0.6 * typical / (now.blobs + 0.35 * math.sqrt(now.blobs)))
