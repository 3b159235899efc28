"""When each instance of an effect starts and ends."""

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction

from vfx.core import limits
from vfx.core.errors import TimelineError, located
from vfx.effects.base import Effect
from vfx.values.curves import Animated, Span
from vfx.values.times import Clock, TimeSpec

# A start, and the effect as that instance has it: a cue list's row may set values of its own.
Cue = tuple[Fraction, Effect]


def snapped(
    cues: Sequence[Cue], nearest_frame: Callable[[Fraction], Fraction], end: Fraction | None
) -> list[Cue]:
    """Return the cues that were found in sound or motion, each on a frame of its own.

    An effect that began between two frames would have died down a little before it first showed.
    """
    on_frames = {nearest_frame(time): effect for time, effect in cues}
    return [(time, effect) for time, effect in on_frames.items() if end is None or time < end]


def spans_of(
    effect: Effect, cues: Sequence[Cue], clock: Clock, horizon: Fraction, room: int
) -> list[tuple[Span, Effect]]:
    """Return an effect's instances in order. More than `room` of them is an error.

    Where the source's duration is not known, `every` repeats as far as `horizon`.
    """
    starts = _repeated_cues(cues, clock, horizon, room)
    _require_start_before_end(effect, starts, clock)
    starts = _thinned(effect, starts, clock)
    spans = []
    known_lengths: dict[int, Fraction] = {}  # by the variant's id, to spare the arithmetic
    for (start, variant), following in zip(starts, _following_starts(starts, clock), strict=True):
        end = _time_of("end", variant, clock)
        # An end from a cue list's row is that row's own, unless the row repeats.
        ends_series = variant.parsed.every or (effect.is_series and "end" in effect.given)
        if end is not None and not ends_series:
            spans.append((Span(clock, start, max(end - start, Fraction(0))), variant))
            continue
        if end is not None and start >= end:
            continue
        if end is not None and (following is None or following > end):
            following = end
        length = known_lengths.get(id(variant)) or _length(variant, clock, start, following)
        if length and _has_fixed_length(variant):
            known_lengths[id(variant)] = length
        is_cut_off = end is not None and length is not None and start + length > end
        spans.append((Span(clock, start, length, end if is_cut_off else None), variant))
    return spans


def _time_of(name: str, effect: Effect, clock: Clock) -> Fraction | None:
    """Return the time that a common parameter names, if it was given."""
    spec = effect.common(name)
    if spec is None:
        return None
    with located(name):
        return clock.at(spec)


def _require_start_before_end(effect: Effect, starts: Sequence[Cue], clock: Clock) -> None:
    """Refuse an end that was probably meant as a duration. Found starts may come at any time."""
    if not starts or isinstance(effect.parsed.start, str):
        return
    first, variant = starts[0]
    end = _time_of("end", variant, clock)
    if end is not None and end <= first:
        raise TimelineError("end is not after start. For a length of time, use duration.")


def _thinned(effect: Effect, starts: list[Cue], clock: Clock) -> list[Cue]:
    """Return those of some sorted cues that `after` and `step` keep."""
    after = _time_of("after", effect, clock)
    if after is not None:
        starts = [cue for cue in starts if cue[0] >= after]
    return starts[:: effect.common("step")]


def _repeated_cues(cues: Sequence[Cue], clock: Clock, horizon: Fraction, room: int) -> list[Cue]:
    """Return the cues and their repeats under `every`, in order of time."""
    instances_of_other_effects = limits.INSTANCES - room
    starts: list[Cue] = []
    for first, effect in cues:
        count = _repeat_count(first, effect, clock, horizon)
        total = instances_of_other_effects + len(starts) + count
        limits.check_count(total, limits.INSTANCES, "instances")
        for start in _repeat_times(first, effect.parsed.every, count, clock):
            starts.append((start, effect))
    starts.sort(key=lambda cue: float(cue[0]))
    return starts


def _following_starts(starts: Sequence[Cue], clock: Clock) -> list[Fraction | None]:
    """Return for each of some sorted cues the next start that is later, or else the clock's end."""
    following = [clock.duration] * len(starts)
    for index in reversed(range(len(starts) - 1)):
        start, _ = starts[index]
        next_start, _ = starts[index + 1]
        following[index] = following[index + 1] if next_start == start else next_start
    return following


def _has_fixed_length(effect: Effect) -> bool:
    """Whether an effect lasts equally long wherever it starts."""
    duration = effect.parsed.duration
    return duration is not None and duration.unit == "s" and not duration.from_end


def _counts_frames(spec: TimeSpec) -> bool:
    return spec.unit == "f" and not spec.timecode


def _repeat_count(first: Fraction, effect: Effect, clock: Clock, horizon: Fraction) -> int:
    """Return how many instances one cue gives, its first included."""
    every = effect.parsed.every
    if every is None:
        return 1
    interval = positive("every", every, clock, first)
    last = clock.duration if clock.duration is not None else horizon + 2 * interval
    if effect.parsed.end:
        last = min(last, clock.at(effect.parsed.end))
    if _counts_frames(every):
        intervals = (clock.frame_at(last) - clock.frame_at(first)) / every.amount
    else:
        intervals = (last - first) / interval
    return int(effect.parsed.count or max(math.ceil(intervals), 1))


def _repeat_times(
    first: Fraction, every: TimeSpec | None, count: int, clock: Clock
) -> Iterator[Fraction]:
    yield first
    if every is None:
        return
    interval = clock.after(first, every) - first
    for number in range(1, count):
        if _counts_frames(every):  # whose lengths may vary
            yield clock.after(first, every.times(number))
        else:
            yield first + number * interval


def positive(name: str, spec: TimeSpec, clock: Clock, start: Fraction) -> Fraction:
    """Return the seconds that `spec` lasts from `start`. Unless that is above 0, `name` is refused."""
    with located(name):
        length = clock.after(start, spec) - start
        if length <= 0 and not spec.from_end:
            raise TimelineError("it must be more than 0.")
        return max(length, Fraction(1, 10**6))


def _length(
    effect: Effect, clock: Clock, start: Fraction, following: Fraction | None
) -> Fraction | None:
    """Return how long an instance lasts, or None if it has no end. `following` is the next start."""
    duration = effect.parsed.duration
    if duration is None:
        return None if following is None else max(following - start, Fraction(0))
    length = positive("duration", duration, clock, start)
    if "duration" in effect.given:
        return length
    # A default duration is stretched to the last keyframe of any parameter.
    open_ended = Span(clock, start, None)
    for name in effect.given:
        value = effect.parsed_values[name]
        if isinstance(value, Animated) and value.keys and not value.keys[-1].time.relative:
            with located(name):
                length = max(length, open_ended.offset(value.keys[-1].time))
    return length
