"""When each instance of an effect starts and ends."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction

from vfx.core import limits
from vfx.core.errors import TimelineError, located
from vfx.effects.base import Effect
from vfx.values.curves import Animated, Span
from vfx.values.times import Clock, TimeSpec

# A start, and the effect as that instance has it: a cue list's row may set values of its own.
Cue = tuple[Fraction, Effect]


def spans_of(
    cues: Sequence[Cue], clock: Clock, horizon: Fraction, room: int
) -> list[tuple[Span, Effect]]:
    """An effect's instances in order, at most `room` of them.

    Where the source's duration is not known, `every` repeats as far as `horizon`.
    """
    starts: list[Cue] = []
    for first, effect in cues:
        count = _count(first, effect, clock, horizon)
        limits.check_count(
            limits.INSTANCES - room + len(starts) + count, limits.INSTANCES, "instances"
        )
        starts += ((start, effect) for start in _repeats(first, effect.parsed.every, count, clock))
    starts.sort(key=lambda cue: float(cue[0]))
    spans, later, following = [], None, clock.duration
    fixed: dict[int, Fraction | None] = {}  # the lengths that do not depend on the start
    for start, effect in reversed(starts):
        following, later = following if later in (None, start) else later, start
        length = fixed.get(id(effect))
        if length is None:
            length = _length(effect, clock, start, following)
            spec = effect.parsed.duration
            if spec and spec.unit == "s" and not (spec.from_end or effect.parsed.end):
                fixed[id(effect)] = length
        spans.append((Span(clock, start, length), effect))
    if spans and "end" in spans[-1][1].given and not spans[-1][0].length:
        raise TimelineError("end is not after start. For a length of time, use duration.")
    return spans[::-1]


def _count(first: Fraction, effect: Effect, clock: Clock, horizon: Fraction) -> int:
    every = effect.parsed.every
    if every is None:
        return 1
    interval = positive("every", every, clock, first)
    last = clock.duration if clock.duration is not None else horizon + 2 * interval
    if effect.parsed.end:
        last = min(last, clock.at(effect.parsed.end))
    room = last - first
    if every.unit == "f" and not every.timecode:
        room, interval = clock.frame_at(last) - clock.frame_at(first), every.amount
    return int(effect.parsed.count or max(math.ceil(room / interval), 1))


def _repeats(
    first: Fraction, every: TimeSpec | None, count: int, clock: Clock
) -> Iterator[Fraction]:
    yield first
    if every is not None:
        interval, framed = (
            clock.after(first, every) - first,
            every.unit == "f" and not every.timecode,
        )
        for number in range(1, count):
            yield clock.after(first, every.times(number)) if framed else first + number * interval


def positive(name: str, spec: TimeSpec, clock: Clock, start: Fraction) -> Fraction:
    """A length of time from `start`, which must be above 0."""
    with located(name):
        length = clock.after(start, spec) - start
        if length <= 0 and not spec.from_end:
            raise TimelineError("it must be more than 0.")
        return max(length, Fraction(1, 10**6))


def _length(
    effect: Effect, clock: Clock, start: Fraction, following: Fraction | None
) -> Fraction | None:
    duration, end = effect.parsed.duration, effect.parsed.end
    if end:
        with located("end"):
            following = clock.at(end)
    if end or duration is None:
        return None if following is None else max(following - start, Fraction(0))
    length = positive("duration", duration, clock, start)
    if "duration" not in effect.given:
        open_ended = Span(clock, start, None)
        for name in effect.given:
            value = effect.parsed_values[name]
            if isinstance(value, Animated) and value.keys and not value.keys[-1].time.relative:
                with located(name):
                    length = max(length, open_ended.offset(value.keys[-1].time))
    return length
