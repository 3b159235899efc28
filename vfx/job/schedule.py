"""When each instance of an effect starts and ends."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import count

from vfx import limits
from vfx.effects.base import Effect
from vfx.errors import TimelineError, located
from vfx.values.curves import Animated, Span
from vfx.values.times import Clock, TimeSpec


def spans_of(effect: Effect, clock: Clock, horizon: Fraction, room: int) -> list[Span]:
    """Its instances in order, at most `room` of them.

    Where the source's duration is not known, `every` repeats as far as `horizon`.
    """
    starts = []
    for start in _starts(effect, clock, horizon):
        starts.append(start)
        limits.check_count(limits.INSTANCES - room + len(starts), limits.INSTANCES, "instances")
    starts.sort(key=float)
    spans, following = [], None
    for index in reversed(range(len(starts))):
        start = starts[index]
        if index + 1 < len(starts) and starts[index + 1] != start:
            following = starts[index + 1]
        end = _end(effect, clock, start, following)
        spans.append(Span(clock, start, None if end is None else max(end - start, Fraction(0))))
    if "end" in effect.given and not spans[-1].length:
        raise TimelineError("end is not after start. For a length of time, use duration.")
    return spans[::-1]


def _starts(effect: Effect, clock: Clock, horizon: Fraction) -> Iterator[Fraction]:
    every, repeats = effect.checked["every"], effect.checked["count"]
    with located("start"):
        firsts = [clock.at(spec) for spec in effect.checked["start"]]
    if every is None:
        yield from firsts
        return
    interval = positive("every", every, clock, firsts[0])
    last = clock.duration if clock.duration is not None else horizon + 2 * interval
    if effect.checked["end"]:
        last = min(last, clock.at(effect.checked["end"]))
    expected = (
        repeats * len(firsts)
        if repeats
        else sum(max(last - first, Fraction(0)) for first in firsts) / interval
    )
    limits.check_count(int(expected), limits.INSTANCES, "instances")
    for first in firsts:
        for number in range(repeats) if repeats else count():
            start = clock.after(first, every.times(number))
            if number and not repeats and start >= last:
                break
            yield start


def positive(name: str, spec: TimeSpec, clock: Clock, start: Fraction) -> Fraction:
    """A length of time from `start`, which must be above 0."""
    with located(name):
        length = clock.after(start, spec) - start
        if length <= 0 and not spec.from_end:
            raise TimelineError("it must be more than 0.")
        return max(length, Fraction(1, 10**6))


def _end(
    effect: Effect, clock: Clock, start: Fraction, following: Fraction | None
) -> Fraction | None:
    duration, end = effect.checked["duration"], effect.checked["end"]
    if end:
        with located("end"):
            return clock.at(end)
    if duration is None:
        return clock.duration if following is None else following
    length = positive("duration", duration, clock, start)
    if "duration" not in effect.given:
        open_ended = Span(clock, start, None)
        for name in effect.given:
            value = effect.checked[name]
            if isinstance(value, Animated) and value.keys and not value.keys[-1].time.relative:
                with located(name):
                    length = max(length, open_ended.offset(value.keys[-1].time))
    return start + length
