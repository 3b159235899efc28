"""Where an effect's parameters lie on the picture, so that the preview can offer grips for them."""

from collections.abc import Mapping
from typing import NamedTuple

from vfx.effects.params import Param
from vfx.values import units


class PointGrip(NamedTuple):
    """A point."""

    name: str


class RingGrip(NamedTuple):
    """A length that is measured from a point, and shown as a ring around that."""

    name: str
    center: str = "center"
    radius: float = 1  # the ring's, as a multiple of the length: 0.5 for a diameter
    squash: str = ""  # a number from 0 to 1 that flattens the ring


class LineGrip(NamedTuple):
    """A length that is measured down from the top, and shown as a line across the picture."""

    name: str
    tilt: str = ""  # an angle that turns the line about its middle


Grip = PointGrip | RingGrip | LineGrip


def inferred_grips(params: Mapping[str, Param]) -> list[Grip]:
    """Return the grips that follow from the parameters' kinds and usual names.

    Every point has one. Beside a `center`, a `size` or `radius` is a ring, which a `squash`
    flattens. A `level`, `top` or `bottom` is a line, which a `tilt` turns.
    """

    def named(unit: type[units.Unit], *names: str) -> list[str]:
        # A user's uniform with one of these names may mean anything, so the unit decides.
        return [name for name in names if name in params and type(params[name].kind) is unit]

    grips: list[Grip] = [PointGrip(name) for name in named(units.Point, *params)]
    if named(units.Point, "center"):
        squash = "squash" if named(units.Unit, "squash") else ""
        grips += [RingGrip(name, squash=squash) for name in named(units.Length, "size", "radius")]
    tilt = "tilt" if named(units.Angle, "tilt") else ""
    grips += [LineGrip(name, tilt) for name in named(units.Length, "level", "top", "bottom")]
    return grips
