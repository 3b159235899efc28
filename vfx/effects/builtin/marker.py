from vfx.effects.base import Paint
from vfx.effects.frame_info import FrameInfo
from vfx.effects.params import param
from vfx.effects.passes import Area
from vfx.values.kinds import Length, Number, Point


class Marker(Paint):
    """The ring with which `vfx track --show` marks a track: green if sure, red if lost."""

    keeps_opaque = lays_over = True

    center: Point = param("track.x, track.y", "Where it is.")
    size: Length = param("track.size", "Its height.", low=0)
    confidence: Number = param("track.confidence", "From red to green.")

    def area(self, info: FrameInfo) -> Area | None:
        reach = self.size * 0.6 + 0.02
        return Area(*self.center, reach, reach)
