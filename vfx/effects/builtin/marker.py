from vfx.effects.base import Paint
from vfx.effects.moment import Area, Moment
from vfx.effects.params import param
from vfx.values.kinds import Length, Number, Point


class Marker(Paint):
    """The ring with which `vfx track --show` marks a track: green if sure, red if lost."""

    center: Point = param("track.x, track.y", "Where it is.")
    size: Length = param("track.size", "Its height.", low=0)
    confidence: Number = param("track.confidence", "From red to green.")

    def area(self, now: Moment) -> Area | None:
        return Area(now.center[0], now.center[1], now.size * 0.6 + 0.02, now.size * 0.6 + 0.02)
