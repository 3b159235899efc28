"""Finding each `trail`'s echoes, and keeping them for as long as they show."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import cv2

from vfx.core.color import Array
from vfx.core.frame import Frame
from vfx.effects.builtin.trail import Trail
from vfx.effects.frame_info import FrameInfo
from vfx.effects.imaging.echoes import Echo, with_echoes
from vfx.effects.imaging.motion import MotionFinder
from vfx.job.plan.coverage import coverage_of, exposure_of
from vfx.job.plan.instance import Instance
from vfx.job.plan.moments import Interpolator, Moment
from vfx.job.plan.plan import Plan
from vfx.values.times import Clock


class _Subject(NamedTuple):
    """What leaves the echoes of one instance."""

    instance: Instance
    motion: MotionFinder

    def coverage(self, frame: Frame, moment: Moment) -> Array:
        """How much of each pixel of a moment's picture is the subject, from 0 to 255."""
        params, info = self.instance.params_at(float(moment.time))
        mask = self.instance.mask_at(params, info, moment)
        inside = mask and coverage_of(mask, frame, crisp=params.filter == "nearest")
        if inside is not None and self.instance.has_moving_mask:
            return inside
        # Behind a mask that holds still, every echo would be hidden by the next.
        moving = self.motion.coverage(frame, Fraction(moment.time))
        return moving if inside is None else cv2.min(moving, inside)


class LiveTrail(NamedTuple):
    """One instance on one frame, with its echoes at hand."""

    subject: _Subject
    params: Trail
    info: FrameInfo
    moment: Moment
    echoes: list[tuple[Echo, float]]  # each with its opacity, the oldest first

    @property
    def label(self) -> str:
        return self.subject.instance.bound.label

    def draw(self, frame: Frame) -> Frame:
        """The moment's picture with the echoes on it, or the very same frame if none shows."""
        instance = self.subject.instance
        with instance.named_in_errors():
            room = cv2.bitwise_not(self.subject.coverage(frame, self.moment))
            if protect := instance.protect_at(self.info, self.moment):
                room = cv2.min(room, exposure_of(protect, frame))
        return with_echoes(frame, self.echoes, room, self.params.color)


class Trails:
    """The trails on one source."""

    def __init__(self, source: Interpolator, clock: Clock) -> None:
        self._source = source
        self._clock = clock
        self._motion = MotionFinder(self._frame_near, clock.duration)
        # By the effect's number, the instance's and the frame's time. None is an empty one.
        self._echoes: dict[tuple[int, int, Fraction], Echo | None] = {}

    def live(self, plan: Plan, time: Fraction, moment: Moment) -> list[LiveTrail]:
        """The instances that have echoes to show at a time, when the picture is of a moment."""
        known, self._echoes = self._echoes, {}
        trails = []
        for instance in plan.trails_at(time):
            with instance.named_in_errors():
                params, info = instance.params_at(float(time))
                assert isinstance(params, Trail)
                mix, subject = instance.mix_of(params, info), _Subject(instance, self._motion)
                echoes = []
                for then, age in self._echo_times(instance, params, Fraction(moment.time)):
                    key = instance.bound.number, instance.index, then
                    echo = self._echoes[key] = (
                        known[key] if key in known else self._cut(subject, then)
                    )
                    if echo and (opacity := mix * params.opacity(age)) > 0:
                        echoes.append((echo, opacity))
            if echoes:
                trails.append(LiveTrail(subject, params, info, moment, echoes))
        return trails

    def _echo_times(
        self, instance: Instance, params: Trail, now: Fraction
    ) -> Iterator[tuple[Fraction, float]]:
        """Yield the frames that leave echoes, each with its age from 0 to 1, the oldest first.

        They are at even steps from the source's start, so an echo stays put as it fades.
        """
        rate, length = self._clock.need_rate(), params.length_in(instance.span)
        # A length of 0.4 s is twelve frames at 29.97 a second too.
        step = max(math.ceil(length * rate / params.echoes - Fraction(1, 100)), 1) / rate
        numbers = range(max(math.floor((now - length) / step), 0), math.ceil(now / step) + 1)
        frames = sorted({self._clock.nearest_frame(number * step) for number in numbers})
        first = instance.mask_begins
        showing = [then for then in frames if now - length < then < now and then >= first]
        for then in showing[-params.echoes :]:
            yield then, float((now - then) / length)

    def _cut(self, subject: _Subject, time: Fraction) -> Echo | None:
        if not subject.instance.has_moving_mask:
            self._motion.prepare(time)  # whose frames are older, and so are read first
        frame = self._source.picture(Moment(time))
        return Echo.cut(frame, subject.coverage(frame, Moment(time)))

    def _frame_near(self, time: Fraction) -> Frame:
        return self._source.picture(Moment.of(self._clock, time, "hold"))
