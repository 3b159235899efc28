"""The source as the renderer gets it: frozen, slowed, and with trails."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from vfx.core.clip import Clip, Seconds
from vfx.core.color import Array
from vfx.core.frame import Frame
from vfx.effects.active import Region
from vfx.job.plan.moments import Interpolator, Moment
from vfx.job.plan.plan import Plan
from vfx.job.plan.retiming import MappedTime, RetimeStep

if TYPE_CHECKING:
    from vfx.job.plan.trails import Trails


_KEPT_FOOTAGES = 8


class FootageFrame(NamedTuple):
    """The footage at one time."""

    frame: Frame
    shown: frozenset[str] = frozenset()  # the labels of the effects that have changed it


class _Readers:
    """A clip with a second reader for going back, so that the one in front never has to."""

    def __init__(self, reader: Callable[[Hashable], Clip]) -> None:
        self._reader = reader
        self._front: Seconds = 0

    def frame(self, time: Seconds) -> Frame:
        self._front = max(self._front, time)
        return self._reader("front" if time == self._front else "behind").frame(time)


class Footage:
    """A `Clip` of the source with a plan's `freeze`, `slowmo` and `trail` on it.

    What it keeps from one frame to the next only saves work, so times may come in any order.
    """

    def __init__(self, plan: Plan, reader: Callable[[Hashable], Clip]) -> None:
        """`reader` gives a clip of the source for each key."""
        self.plan = plan
        self._source = Interpolator(_Readers(reader))
        self._weight_map = lru_cache(2)(_weight_map)
        self._layout: Frame | None = None  # any one frame, since all are laid out alike

    @cached_property
    def _trails(self) -> "Trails":
        from vfx.job.plan.trails import Trails  # with OpenCV, which a freeze has no need of

        return Trails(self._source, self.plan.source)

    def frame(self, time: Seconds) -> Frame:
        return self.at(Fraction(time)).frame

    def plain(self, time: Fraction) -> Frame:
        """The source's own frame at a time."""
        return self._source.picture(self._own_moment(time))

    def at(self, time: Fraction, slack: Fraction = Fraction(0)) -> FootageFrame:
        """The footage at a time. A frame that is `slack` late still counts as showing."""
        retiming, own = self.plan.retiming, self._own_moment(time + slack)
        mapped = MappedTime(time)
        main = retiming.follow(mapped)
        moment = own if main.is_like(mapped) else retiming.resolve(main)
        instances = self.plan.trails_at(time)
        # Echoes are older than the picture, so they are read first.
        trails = self._trails.prepare(instances, time, moment) if instances else []
        picture, shown = self._retimed(mapped, time, own)
        frame = picture
        for trail in trails:
            drawn = self._trails.draw(trail, picture, frame)
            if drawn is not frame:
                frame, shown = drawn, shown | {trail.instance.bound.label}
        return FootageFrame(frame, shown)

    def _own_moment(self, time: Fraction) -> Moment:
        clock = self.plan.source.clock
        return Moment(clock.frame_time(Fraction(int(clock.frame_at(time)))))

    def _retimed(self, mapped: MappedTime, time: Fraction, own: Moment) -> FootageFrame:
        """The picture that a mapped time leads to. `own` is the frame for `time` with no retime."""
        retiming = self.plan.retiming
        step = retiming.step(mapped)
        if step is None:
            moment = own if mapped.is_like(MappedTime(time)) else retiming.resolve(mapped)
            labels = (bound.label for bound, _ in mapped.passed)
            is_changed = moment != own and not self.plan.source.is_still
            return FootageFrame(
                self._source.picture(moment), frozenset(labels if is_changed else ())
            )
        if step.mix <= 0:
            return self._retimed(step.unmoved, time, own)
        over = self._retimed(step.moved, time, own)
        weight = self._weight(step, over.frame)
        if weight is None:
            return over
        from vfx.effects.imaging.mixing import mixed

        under = self._retimed(step.unmoved, time, own)
        if under.frame is over.frame:
            return under
        main = over if step.main is step.moved else under
        frame = replace(mixed(under.frame, over.frame, weight), time=main.frame.time)
        return FootageFrame(frame, under.shown | over.shown)

    def _weight(self, step: RetimeStep, frame: Frame) -> float | Array | None:
        """How much of a retime shows on each pixel, or None if all of it does."""
        retiming, instance = self.plan.retiming, step.instance
        # A person is cut from the retimed picture, and protected in the one that plays on.
        held, playing = (retiming.resolve(retiming.follow(p)) for p in (step.moved, step.unmoved))
        mask = instance.mask_at(step.params, step.info, held)
        protect = instance.protect_at(step.info, playing)
        if not (mask or protect):
            return None if step.mix == 1 else step.mix
        self._layout = self._layout or frame
        return self._weight_map(mask, protect, self._layout, step.mix)


def footage_readers(plan: Plan, reader: Callable[[Hashable], Clip]) -> Callable[[Hashable], Clip]:
    """From what gives a clip of the source for each key, the same for its footage."""

    @lru_cache(_KEPT_FOOTAGES)
    def footage(key: Hashable) -> Clip:
        return Footage(plan, lambda part: reader((key, part)))

    return footage


def _weight_map(mask: Region | None, protect: Region | None, layout: Frame, mix: float) -> Array:
    from vfx.job.plan.coverage import coverage_of, exposure_of

    weight = np.full(layout.size[::-1], mix, np.float32)
    if mask:
        weight *= coverage_of(mask, layout) / np.float32(255)
    if protect:
        weight *= exposure_of(protect, layout) / np.float32(255)
    return weight
