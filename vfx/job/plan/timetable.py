"""Finding the instances that are live at a time, among any number of them."""

from collections.abc import Iterable

import numpy as np

from vfx.core.clip import Seconds
from vfx.job.plan.bound import BoundEffect
from vfx.values.times import Clock

Place = tuple[BoundEffect, int]  # an effect, and the number of one of its instances


class Timetable:
    """When each instance of some effects starts and ends."""

    def __init__(self, effects: Iterable[BoundEffect]) -> None:
        self._places = [(bound, index) for bound in effects for index in range(len(bound.spans))]
        spans = [bound.spans[index] for bound, index in self._places]
        self._starts = np.array([float(span.start) for span in spans])
        self._ends = np.array([np.inf if span.end is None else float(span.end) for span in spans])

    def __len__(self) -> int:
        return len(self._places)

    def at(self, time: Seconds) -> list[Place]:
        """The instances that are live at a time, in the timeline's order."""
        seconds = float(time)  # equal fractions round to equal floats, so edges stay exact
        live = np.flatnonzero((self._starts <= seconds) & (seconds < self._ends))
        return [self._places[number] for number in live.tolist()]

    def most_at_once(self) -> int:
        ended_by_each_start = np.searchsorted(np.sort(self._ends), np.sort(self._starts), "right")
        return int((np.arange(1, len(self) + 1) - ended_by_each_start).max(initial=0))

    def frames(self, clock: Clock) -> list[range]:
        """The frames of a video on which each instance is live, by the same test as `at`."""
        times = np.array(clock.ticks, float) * clock.tick.numerator / clock.tick.denominator
        firsts, stops = np.searchsorted(times, [self._starts, self._ends]).tolist()
        return list(map(range, firsts, stops))
