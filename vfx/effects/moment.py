"""One instance of an effect at one time: what a plan hands to the renderer."""

import math
import random
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from vfx.values.curves import Curve, Span
from vfx.values.units import Stage

if TYPE_CHECKING:
    from vfx.core.color import Array
    from vfx.core.frame import Box, Frame
    from vfx.effects.base import Effect


class Area(NamedTuple):
    """A box or an ellipse, by its centre and half its extent."""

    x: float
    y: float
    half_width: float
    half_height: float
    round: bool = False
    hole: float = 0.0  # an untouched middle, as a share of the ellipse's size


EVERYWHERE = Area(0, 0, 1e6, 1e6)
SLACK = 0.06  # pixels by which a warp that is interpolated may miss its formula


class Texture(NamedTuple):
    """A picture for the shader to sample."""

    data: "Array"
    repeat: bool = False


class Region(NamedTuple):
    """A mask at one time: the union of its parts."""

    shapes: "tuple[tuple[bool, Box], ...]"  # round or not, and the box
    pictures: "tuple[Frame, ...]"
    invert: bool = False
    feather: float = 0.0


class Moment:
    """An effect's parameters as attributes, in effect units.

    The shader reads them as `e.NAME`, along with any that the effect adds.
    """

    __slots__ = (
        "__dict__",
        "_curves",
        "_index",
        "notes",
        "span",
        "stage",
        "steady",
        "t",
        "textures",
    )

    def __init__(
        self, t: float, span: Span, stage: Stage, curves: Mapping[str, Curve], index: int
    ) -> None:
        self.t = t  # seconds since the instance began
        self.span, self.stage = span, stage
        self.notes: list[str] = []  # for the user, if something about this frame is amiss
        self.textures: dict[str, Texture] = {}  # the shader's extra arguments, in order
        self.steady = True  # the next frame will have the same values
        self._curves = curves
        self._index = index

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...
        def __setattr__(self, name: str, value: Any) -> None: ...

    def choose(self, rate: str, value: tuple[float, ...]) -> None:
        """Give a constant to a rate that the user left to the effect."""
        self._curves = {**self._curves, rate: Curve(lambda t: value, ())}
        setattr(self, rate, value)

    def cycles(self, rate: str, *weights: float) -> float:
        """How far round a motion is, from 0 to 1.

        It makes `weights` cycles for each unit that the parameter `rate` adds up to, on each of
        its axes. Under `loop` it is retimed to a whole number of cycles.
        """

        def travelled(t: float) -> float:
            curve = self._curves[rate]
            return sum(w * curve.integral(t, axis) for axis, w in enumerate(weights) if w)

        self.steady = self.steady and not travelled(self.t + 1)
        if not self.loop:
            return travelled(self.t) % 1
        whole = travelled(self.loop)
        stretch = math.copysign(max(round(abs(whole)), 1), whole) / whole if whole else 1
        return float(travelled(self.t % self.loop) * stretch % 1)

    def random(self) -> random.Random:
        """The same numbers at every time, and others for each seed and each instance."""
        return random.Random(self.seed * 1_000_003 + self._index)


@dataclass(eq=False)
class ActiveEffect:
    effect: "Effect"
    now: Moment
    mix: float
    mask: Region | None = None
    protect: Region | None = None
    source: Any = None  # whatever the plan knows it by
    drawn: bool = False  # set by the renderer once it has covered a pixel

    @property
    def identity(self) -> Hashable:
        """The same on every frame of one instance."""
        return id(self.effect), self.source and self.source.label, self.now.span.start
