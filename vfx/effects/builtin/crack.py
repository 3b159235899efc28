import math

from vfx.effects.base import Warp
from vfx.effects.filters import Gaussian
from vfx.effects.frame_info import FrameInfo
from vfx.effects.params import param
from vfx.effects.passes import EVERYWHERE, Area, Hints, Pass, Texture
from vfx.values.kinds import Color, Length, Number, OptionalLength, Point, Switch, Time

_PATTERNS = 8  # for one seed, so that any number of live instances fit in the cache
_PIXEL_ART_SIDE = 720  # the most pixels across a break that `filter=nearest` makes pixel art
_LOOSE = 0.55  # the share of the radius within which shards shift the picture
_PAST_LOOSE = 0.72  # the front at which even the slowest cracks are beyond that
_LARGE = 0.4  # the size from which lighting the whole picture from a table is the quicker way


class Crack(Warp):
    """Glass that breaks at one point, and stays broken."""

    channelwise = stays_in_area = lays_over = dithers = True

    center: Point = param("0.5,0.5", "Where the glass is struck.")
    size: Length = param(0.9, "How far the longest cracks reach.", low=0)
    cracks: Number = param(15, "How many long cracks there are.", low=3, high=40)
    spread: Time = param(0.15, "How long they take to spread.")
    shift: OptionalLength = param(
        None, "The farthest that a shard moves the picture. By default 0.022 of size."
    )
    shine: Number = param(0.5, "How much light the shards reflect.", low=0, high=1)
    color: Color = param("#f4fbff", "The colour of the light in the cracks.")
    follow: Switch = param(False, "Move with the track, and not stay where it was at the start.")

    def passes(self, info: FrameInfo) -> list[Pass]:
        from vfx.effects.imaging.fracture import SIDE, fracture

        if not self.size:
            return []
        # Both go in steps, so that a size with keys is not drawn anew on each frame.
        pixels = max(2 * self.size / info.stage.pixel, 16)
        side = min(round(_in_half_octaves(pixels)), SIDE)
        # A crack is nearly as wide in a small break as in a large one, and never too thin to see.
        boldness = _in_half_octaves(min(max((0.8 / self.size) ** 0.8, 850 / pixels, 0.7), 8))
        seed = _PATTERNS * self.seed + info.seed % _PATTERNS
        pixel_art = self.filter == "nearest" and pixels <= _PIXEL_ART_SIDE
        if pixel_art:
            pattern = fracture(seed, round(self.cracks), round(pixels), None)
        else:
            pattern = fracture(seed, round(self.cracks), side, boldness)
        lines, shards = Texture(pattern.lines), Texture(pattern.shards)
        spread = float(info.span.offset(self.spread))
        left_to_go = 1 - info.t / spread if info.t < spread else 0
        front = 1 - 0.75 * left_to_go**1.5
        values = {
            "front": front,
            "spreading": front < 1,
            "pixel_art": pixel_art,
            "loose": _LOOSE,
            "boldness": boldness,
            "shift": 0.022 * self.size if self.shift is None else self.shift,
        }
        # A warp that holds still keeps its maps.
        settled = {"front": 1.0, "spreading": False} if front >= _PAST_LOOSE else {}
        cracked, shifted = (self._disc(min(front, most)) for most in (1, _LOOSE))
        passes = [Pass("warp", {"shards": shards}, area=shifted, values=values | settled)]
        if settled and values["shift"] and self.filter != "nearest":
            passes += [
                Pass("jaggedness", {"seams": Texture(pattern.seams)}, "jagged", 0.5, values=values),
                Pass(Gaussian(info.stage.pixel), {"weight": "jagged"}),
            ]
        paint = Pass("paint", {"light": "light"}, area=cracked, values=values)
        if front == 1 and info.steady and self.size > _LARGE:
            paint = paint._replace(area=EVERYWHERE, hints=Hints(by_sample="own"))
        return [
            *passes,
            Pass("lighting", {"lines": lines, "shards": shards}, "light", values=values),
            paint,
        ]

    def _disc(self, share: float) -> Area:
        return Area(*self.center, share * self.size, share * self.size, round=True)


def _in_half_octaves(value: float) -> float:
    """The least power of the square root of 2 that is no less than a value."""
    return float(2 ** (math.ceil(2 * math.log2(value)) / 2))
