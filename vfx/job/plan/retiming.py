"""Which moment of the source shows at each time, under `freeze` and `slowmo`."""

import math
from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache, partial
from typing import NamedTuple

from vfx.core.clip import Clip, Seconds
from vfx.core.frame import Frame
from vfx.effects.footage import Between, Retime
from vfx.effects.frame_info import FrameInfo
from vfx.job.plan.bound import BoundEffect, SourceInfo
from vfx.job.plan.instance import Instance
from vfx.job.plan.moments import Moment, Moments
from vfx.job.plan.timetable import Place, Timetable
from vfx.values.people import Person

_KEPT_INSTANCES = 16


class MappedTime(NamedTuple):
    """A time, on its way through the retimes from the output's clock to the source's."""

    time: Fraction
    between: Between = "hold"
    crisp: bool = False
    passed: tuple[Place, ...] = ()  # the instances that have acted on it

    def is_like(self, other: "MappedTime") -> bool:
        """Whether the two stand for the same picture."""
        return (self.time, self.between) == (other.time, other.between)


class RetimeStep(NamedTuple):
    """One instance of a retime, as it acts on a mapped time."""

    instance: Instance
    params: Retime
    info: FrameInfo
    mix: float
    moved: MappedTime  # for where the instance shows
    unmoved: MappedTime  # for where it does not

    @property
    def main(self) -> MappedTime:
        """The mapped time for the picture that mattes and tracks go with."""
        protects_people = any(isinstance(part, Person) for part in self.params.protect or ())
        is_partial = self.params.mask or protects_people or self.mix < 0.5
        return self.unmoved if is_partial else self.moved


def _rank(place: Place) -> tuple[Fraction, Seconds, str]:
    """Orders instances by their starts. Of two that start together, the shorter counts as later."""
    bound, index = place
    span = bound.spans[index]
    return span.start, -math.inf if span.end is None else -span.end, bound.effect.name


class Retiming(Moments):
    """A timeline's retimes. Where they overlap, a later start acts on what the earlier one shows.

    So a freeze in slow motion holds the slowed picture, whichever comes first in the list.
    """

    def __init__(self, effects: Iterable[BoundEffect], source: SourceInfo) -> None:
        self._timetable = Timetable(each for each in effects if isinstance(each.effect, Retime))
        self._clock = source.clock
        self.unshifted = Moments(keeps_frames=bool(self._timetable))
        instance = partial(Instance, source=source, moments=self.unshifted)
        self._instance = lru_cache(_KEPT_INSTANCES)(instance)

    def picture(self, clip: Clip, moment: Moment) -> Frame:
        return self.unshifted.picture(clip, moment)

    def _live(self, mapped: MappedTime) -> list[Place]:
        """The instances that may still act on a mapped time. Each effect does so once at most."""
        live = self._timetable.at(mapped.time)
        for passed in mapped.passed:
            live = [
                each for each in live if each[0] is not passed[0] and _rank(each) <= _rank(passed)
            ]
        return live

    def step(self, mapped: MappedTime) -> RetimeStep | None:
        """The next instance that acts on a mapped time: of those that are live, the last to start."""
        live = self._live(mapped)
        if not live:
            return None
        bound, index = max(live, key=_rank)
        instance = self._instance(bound, index)
        with instance.named_in_errors():
            params, info = instance.params_at(float(mapped.time))
            assert isinstance(params, Retime)
            lag, between = params.lag(info), params.sampling(info)
        unmoved = mapped._replace(passed=(*mapped.passed, (bound, index)))
        time = max(mapped.time - Fraction(lag), instance.span.start)
        moved = MappedTime(time, between, params.filter == "nearest", unmoved.passed)
        return RetimeStep(instance, params, info, instance.mix_of(params, info), moved, unmoved)

    def resolve(self, mapped: MappedTime) -> Moment:
        """The moment that a mapped time stands for, with no more retimes acting on it."""
        return Moment.of(self._clock, mapped.time, mapped.between, mapped.crisp)

    def follow(self, mapped: MappedTime) -> MappedTime:
        """Where the remaining retimes take a mapped time, for the main picture."""
        while step := self.step(mapped):
            mapped = step.main
        return mapped

    def moment(self, time: Seconds) -> Moment:
        if not (self._timetable and self._timetable.at(time)):
            return Moment(time)
        start = MappedTime(Fraction(time))
        mapped = self.follow(start)
        return Moment(time) if mapped.is_like(start) else self.resolve(mapped)

    def earliest(self, time: Fraction) -> Fraction:
        """The earliest moment that any part of the picture shows, at a time or at a later one."""
        return self._earliest(MappedTime(time))

    def _earliest(self, mapped: MappedTime) -> Fraction:
        step = self.step(mapped)
        if step is None:
            return mapped.time
        # An instance that a later one of its effect hides may come back when that one ends.
        own = [place for place in self._live(mapped) if place[0] is step.instance.bound]
        mapped_times = [step.moved]
        if len(own) > 1:
            first_start, *_ = min(map(_rank, own))
            mapped_times.append(step.moved._replace(time=first_start))
        return min(map(self._earliest, mapped_times))

    def when_shown(self, moment: Fraction) -> Fraction:
        """The time of the first frame that shows a moment of the source, or a later one."""
        if not (self._timetable and self._timetable.at(moment)):
            return moment
        frame = round(self._clock.frame_at(moment))
        wanted = self._clock.frame_time(Fraction(frame))
        while self.moment(time := self._clock.frame_time(Fraction(frame))).nearest < wanted:
            if time >= (self._clock.duration or math.inf):
                break
            frame += 1
        return time
