"""Moments of the source, which may lie between its frames, and the pictures that show them."""

import math
import sys
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from vfx.core.clip import Clip, Seconds
from vfx.core.frame import Frame
from vfx.effects.footage import Between
from vfx.values.times import Clock

if TYPE_CHECKING:
    from vfx.effects.imaging.flow import FramePair, Transition

_KEPT_FRAMES = 6
_KEPT_CLIPS = 4
# Containers, the preview and users round times to the millisecond.
_ROUNDING = Fraction(1, 1000)
_MOST_ROUNDING = Fraction(1, 8)  # of a frame


class Moment(NamedTuple):
    """A time of the source, and how its picture is made."""

    time: Seconds
    # If it is made from several frames, the times of the two before it and the two after it.
    neighbours: tuple[Fraction, ...] = ()
    by_flow: bool = False
    crisp: bool = False  # no pixel may be a mix of others

    @classmethod
    def of(cls, clock: Clock, time: Fraction, between: Between, crisp: bool = False) -> "Moment":
        """The moment that shows for a time. It is a frame's own unless it must be in between."""
        last = math.ceil(clock.frame_at(clock.duration)) - 1 if clock.duration else sys.maxsize
        position = min(max(clock.frame_at(time), Fraction(0)), Fraction(last))
        rounding = min(_ROUNDING * clock.need_rate(), _MOST_ROUNDING)
        if between == "nearest":
            position = Fraction(math.ceil(position - Fraction(1, 2) - rounding))
        index = math.floor(position + rounding)
        if between == "hold" or position - index <= rounding:
            return cls(clock.frame_time(Fraction(index)))
        numbers = (min(max(index + step, 0), last) for step in (-1, 0, 1, 2))
        neighbours = tuple(clock.frame_time(Fraction(number)) for number in numbers)
        return cls(time, neighbours, between == "flow", crisp)

    @property
    def nearest(self) -> Seconds:
        """The time of the frame that is most like it."""
        return min(self.neighbours, key=lambda time: abs(time - self.time), default=self.time)


class Interpolator:
    """Gives a clip's picture at any moment. Moments that come in order read each frame once."""

    def __init__(self, clip: Clip) -> None:
        self._frame = lru_cache(_KEPT_FRAMES)(clip.frame)
        self._pairs = lru_cache(4)(_pairs_of_fields)
        self._transitions: tuple[tuple[Fraction, ...], list[Transition]] | None = None
        self._last: tuple[Moment, Frame] | None = None  # which several effects may ask for

    def picture(self, moment: Moment) -> Frame:
        if not moment.neighbours:
            return self._frame(moment.time)
        if self._last is None or self._last[0] != moment:
            self._last = moment, self._in_between(moment)
        return self._last[1]

    def _in_between(self, moment: Moment) -> Frame:
        _, before, after, _ = moment.neighbours
        share = float((moment.time - before) / (after - before))
        frames = list(map(self._frame, moment.neighbours if moment.by_flow else (before, after)))
        first, second = self._frame(before), self._frame(after)
        if first is second:
            return first
        if moment.by_flow:
            transitions = self._transitions_of(frames, moment.neighbours)
            picture = first.with_fields([each.at(share, moment.crisp) for each in transitions])
        else:
            from vfx.effects.imaging.mixing import mixed

            picture = mixed(first, second, share)
        return replace(picture, time=Fraction(moment.time))

    def _transitions_of(
        self, frames: list[Frame], times: tuple[Fraction, ...]
    ) -> "list[Transition]":
        """For each field of four frames, the transition between the middle two."""
        from vfx.effects.imaging.flow import Transition

        if self._transitions is None or self._transitions[0] != times:
            gaps = [float(later - earlier) for earlier, later in pairwise(times)]
            by_field = zip(*(self._pairs(*each) for each in pairwise(frames)), strict=True)
            self._transitions = times, [Transition(pairs, gaps) for pairs in by_field]
        return self._transitions[1]


def _pairs_of_fields(first: Frame, second: Frame) -> "list[FramePair]":
    from vfx.effects.imaging.flow import FramePair

    return list(map(FramePair, first.fields(), second.fields()))


class Moments:
    """The moments of a source that plays as it was recorded."""

    def __init__(self, keeps_frames: bool = False) -> None:
        """`keeps_frames` is needed for moments between frames, and for going a little back."""
        self._interpolator = lru_cache(_KEPT_CLIPS)(Interpolator) if keeps_frames else None

    def moment(self, time: Seconds) -> Moment:
        """The moment of the source that shows at a time."""
        return Moment(time)

    def picture(self, clip: Clip, moment: Moment) -> Frame:
        """A moment's picture in a clip that runs with the source, such as a matte."""
        if self._interpolator is None:
            return clip.frame(moment.time)
        return self._interpolator(clip).picture(moment)


class AttachedClip(NamedTuple):
    """A clip that goes with the source's picture, when that is frozen or slowed."""

    clip: Clip
    moments: Moments

    def frame(self, time: Seconds) -> Frame:
        return self.moments.picture(self.clip, self.moments.moment(time))
