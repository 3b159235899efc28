"""Finding each `trail`'s echoes, and keeping what they are made from for as long as they show."""

import math
from collections.abc import Callable, Hashable, Iterator
from fractions import Fraction
from functools import lru_cache, partial
from typing import Any, NamedTuple, TypeVar

import cv2
import numpy as np

from vfx.core.color import Array
from vfx.core.frame import Frame
from vfx.effects.builtin.trail import BACKGROUND_SECONDS, Trail
from vfx.effects.frame_info import FrameInfo
from vfx.effects.imaging.canvas import to_bytes
from vfx.effects.imaging.echoes import Echo, reduced, tinted, with_echoes
from vfx.effects.imaging.mixing import mixed
from vfx.effects.imaging.motion import Activity, MotionFinder
from vfx.job.plan.bound import SourceInfo
from vfx.job.plan.coverage import coverage_of, exposure_of
from vfx.job.plan.instance import Instance
from vfx.job.plan.moments import Interpolator, Moment
from vfx.values.units import Rgba

_T = TypeVar("_T")


class LiveTrail(NamedTuple):
    """One instance on one frame."""

    instance: Instance
    params: Trail
    info: FrameInfo
    moment: Moment  # of the source, that the frame shows
    opacities: dict[Fraction, float]  # by the time of each echo's frame, the oldest first


class Trails:
    """The trails on one source.

    A mask that moves says what the subject is, and so does a source's transparency. With neither,
    the subject is found by its motion.
    """

    def __init__(self, frames: Interpolator, source: SourceInfo) -> None:
        self._frames = frames
        self._clock = clock = source.clock
        self._is_transparent = source.transparent
        self._motion = MotionFinder(
            lambda time: reduced(frames.picture(Moment.of(clock, time, "hold"))),
            BACKGROUND_SECONDS,
            clock.duration,
        )
        self._nearest_frame = lru_cache(64)(clock.nearest_frame)
        self._in_use: dict[Hashable, Any] = {}  # by this frame
        self._last_used: dict[Hashable, Any] = {}  # by the one before

    def prepare(self, instances: list[Instance], time: Fraction, moment: Moment) -> list[LiveTrail]:
        """Read the frames that some instances' echoes need at a time, whose picture is of a moment."""
        self._last_used, self._in_use = self._in_use, {}
        trails = []
        for instance in instances:
            with instance.named_in_errors():
                params, info = instance.params_at(float(time))
                assert isinstance(params, Trail)
                mix = instance.mix_of(params, info)
                ages = self._echo_ages(instance, params, Fraction(moment.time)) if mix > 0 else ()
                opacities = {then: mix * params.opacity(age) for then, age in ages}
                for then in opacities:
                    if self._knows_subject(instance):
                        self._cutout(instance, then, params.color)
                    else:
                        self._past(then)
            if opacities:
                trails.append(LiveTrail(instance, params, info, moment, opacities))
        return trails

    def draw(self, trail: LiveTrail, picture: Frame, under: Frame) -> Frame:
        """Lay a trail on `under`, which is its moment's `picture` with any earlier trails."""
        instance = trail.instance
        with instance.named_in_errors():
            find = self._cutouts if self._knows_subject(instance) else self._motion_echoes
            small = reduced(picture)
            echoes, subject = find(trail, picture, small)
            protect = instance.protect_at(trail.info, trail.moment)
        if not echoes:
            return under
        drawn = with_echoes(under, small if under is picture else reduced(under), echoes, subject)
        if drawn is under or not protect:
            return drawn
        return mixed(under, drawn, self._kept(protect, lambda: exposure_of(protect, under)))

    def _echo_ages(
        self, instance: Instance, params: Trail, now: Fraction
    ) -> Iterator[tuple[Fraction, float]]:
        """Yield the frames that leave echoes, each with its age from 0 to 1, the oldest first.

        They are at even steps from the source's start, so an echo stays put as it fades.
        """
        rate, length = self._clock.need_rate(), params.length_in(instance.span)
        step = math.ceil(length * rate / params.echoes) / rate
        numbers = range(max(math.floor((now - length) / step), 0), math.ceil(now / step) + 1)
        frames = sorted({self._nearest_frame(number * step) for number in numbers})
        first = instance.mask_begins
        showing = [then for then in frames if now - length < then < now and then >= first]
        for then in showing[-params.echoes :]:
            yield then, float((now - then) / length)

    def _kept(self, key: Hashable, make: Callable[[], _T]) -> _T:
        """Something that is made once for as long as each frame asks for it."""
        if key not in self._in_use:
            self._in_use[key] = self._last_used[key] if key in self._last_used else make()
        kept: _T = self._in_use[key]
        return kept

    def _knows_subject(self, instance: Instance) -> bool:
        return instance.has_moving_mask or self._is_transparent

    def _mask(self, instance: Instance, frame: Frame, moment: Moment) -> Array | None:
        params, info = instance.params_at(float(moment.time))
        mask = instance.mask_at(params, info, moment)
        return mask and coverage_of(mask, frame, crisp=params.filter == "nearest")

    def _cutout(self, instance: Instance, time: Fraction, tint: Rgba) -> Echo | None:
        def cut() -> Echo | None:
            frame = reduced(self._frames.picture(Moment(time)))
            mask = self._mask(instance, frame, Moment(time))
            echo = Echo.cut(frame, np.full((1, 1), 255, np.uint8) if mask is None else mask)
            return echo and echo.detached(tint)

        return self._kept((instance.bound.number, instance.index, time, tint), cut)

    def _cutouts(self, trail: LiveTrail, picture: Frame, small: Frame) -> tuple[list[Echo], Array]:
        """The echoes of a subject that is known, and what it covers now."""
        echoes = [
            echo.faded(opacity)
            for then, opacity in trail.opacities.items()
            if (echo := self._cutout(trail.instance, then, trail.params.color))
        ]
        subject = self._mask(trail.instance, small, trail.moment)
        if self._is_transparent:
            alpha = to_bytes(small.opacity, 255 / small.color.peak)
            subject = alpha if subject is None else cv2.min(subject, alpha)
        assert subject is not None
        return echoes, subject

    def _past(self, time: Fraction) -> tuple[Frame, Activity]:
        def read() -> tuple[Frame, Activity]:
            self._motion.background(time)  # whose frames are older, and so are read first
            frame = reduced(self._frames.picture(Moment(time)))
            return frame, self._motion.activity(frame, time)

        return self._kept(time, read)

    def _motion_echoes(
        self, trail: LiveTrail, picture: Frame, small: Frame
    ) -> tuple[list[Echo], Array | None]:
        """The echoes of what has moved, and the part outside any mask, which hides them."""
        time = Fraction(trail.moment.time)
        # The next frame will have this one as an echo, unless it is one that was made in between.
        is_own = picture is self._frames.picture(Moment.of(self._clock, time, "hold"))
        now = self._past(time)[1] if is_own else self._motion.activity(small, time)
        echoes, tint = [], trail.params.color
        for then, opacity in trail.opacities.items():
            frame, activity = self._past(then)
            frame = self._kept((then, tint), partial(tinted, frame, tint))
            if echo := Echo.cut(frame, activity.left_behind(now, opacity)):
                echoes.append(echo)
        mask = self._mask(trail.instance, small, trail.moment)
        return echoes, None if mask is None else cv2.bitwise_not(mask)
