import math

from vfx.effects.base import Warp
from vfx.effects.moment import SLACK, Area, Moment
from vfx.effects.params import param
from vfx.values.kinds import Length, Number, Point, Switch, Time

_FORCE = 0.055  # past feather / 1.5, the ring's inner slope would smear the picture


class Shockwave(Warp):
    """A ring that races outward and bends the picture."""

    center: Point = param("0.5,0.5", "Where the wave starts.")
    size: Length = param("0..0.95@out-quad", "The ring's outer radius.", low=0)
    force: Length = param(
        f"{_FORCE}..0@in-out-sine", "How far it pushes outward. Negative pulls inward."
    )
    thickness: Length = param(0.08, "The ring's width.", low=0)
    feather: Length = param(0.11, "The width of its soft edges.", low=0)
    aberration: Number = param(0, "How far red and blue split.", low=-2, high=2, off=0)
    squash: Number = param(0, "Flattens the ring, as on a floor.", low=0, high=0.99, off=0)
    rings: Number = param(1, "More than 1 adds weaker rings behind.", low=1, high=16, off=1)
    light: Number = param(0, "Brightens the front.", low=-1, high=10, off=0)
    duration: Time = param(1, "How long a wave lasts.")
    follow: Switch = param(False, "Move with the track, and not stay where it was at the start.")

    def derive(self, now: Moment) -> None:
        now.sharpness = 1 / max(now.feather, 1e-7)
        now.spacing = now.thickness + now.feather
        now.flat_top = now.thickness >= now.feather
        if "force" not in self.given:
            now.light *= now.force / _FORCE  # so that the light dies with the wave

    def area(self, now: Moment) -> Area | None:
        if not (now.size and (now.force or now.light)):
            return None
        hole = max(1 - math.ceil(now.rings) * now.spacing / now.size, 0)
        x, y = now.center
        return Area(x, y, now.size, now.size * (1 - now.squash), round=True, hole=hole)

    def grain(self, now: Moment) -> tuple[float, float]:
        force = abs(now.force) * (1 + abs(now.aberration))
        if now.size - math.ceil(now.rings) * now.spacing < 2 * force:
            return 0, 0  # the clamp may crease it
        # A cubic through nodes h apart misses a smoothstep of height 1 by 0.3·(h / feather)².
        miss = 0.3 * max(force / (SLACK * now.stage.pixel), abs(now.light) * 500, 1)
        grain = now.feather / math.sqrt(miss)
        return grain, grain * (1 - now.squash)

    def spreads(self, now: Moment) -> bool:
        return bool(now.aberration)

    def brightens(self, now: Moment) -> bool:
        return bool(now.light)
