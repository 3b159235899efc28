"""Anything that gives a frame for a time."""

from fractions import Fraction
from typing import NamedTuple, Protocol

from vfx.core.frame import Frame

Seconds = Fraction | float


class Clip(Protocol):
    """Frames that are pulled by time, in any order. Reading in order is the fastest."""

    def frame(self, time: Seconds) -> Frame:
        """The frame that shows at `time`. The first and the last are held beyond the ends."""

    def __hash__(self) -> int:
        """Clips that are equal give the same frames, and may share a cache."""


class Still(NamedTuple):
    """A clip that shows one picture at every time."""

    picture: Frame

    def frame(self, time: Seconds) -> Frame:
        return self.picture
