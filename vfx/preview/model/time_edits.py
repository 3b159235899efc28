"""Moving an effect in time, and its ends. Times that were written in frames stay so."""

from fractions import Fraction

from vfx.preview.model.edits import Changes, to_seconds
from vfx.preview.model.selection import Selection
from vfx.values.curves import Span
from vfx.values.times import Clock, TimeSpec


def move(selection: Selection, frames: int) -> Changes:
    """Move every instance by whole frames."""
    if not frames:
        return {}
    effect, clock = selection.effect, selection.span.clock
    limits = {
        effect.common_name(name): _later(spec, frames, clock)
        for name in ("after", "end")
        if (spec := effect.common(name))
    }
    return _move_starts(selection, frames) | limits


def move_start(selection: Selection, span: Span, frames: int) -> Changes:
    """Move the start of one instance, and so of all, while its end stays."""
    if not frames:
        return {}
    changes = _move_starts(selection, frames)
    has_duration = selection.effect.parsed.duration and not _stops_at_end(selection, span)
    if has_duration and span.end is not None:
        clock = span.clock
        start = clock.frame_time(clock.frame_at(span.start) + frames)
        changes["duration"] = _duration(selection, start, span.end)
    return changes


def move_end(selection: Selection, span: Span, frame: int) -> Changes:
    """Make one instance stop before this frame, and all the others as long as it."""
    end = selection.effect.parsed.end
    if end and _stops_at_end(selection, span):
        return {"end": _spelling(frame, end, span.clock)}
    return {"duration": _duration(selection, span.start, span.clock.frame_time(Fraction(frame)))}


def set_duration(selection: Selection, seconds: float) -> Changes:
    return {"duration": seconds} | ({} if selection.effect.is_series else {"end": None})


def _stops_at_end(selection: Selection, span: Span) -> bool:
    """Whether it is the effect's `end` that stops this instance."""
    end = selection.effect.parsed.end
    return end is not None and span.end == span.clock.at(end)


def _move_starts(selection: Selection, frames: int) -> Changes:
    effect, clock = selection.effect, selection.span.clock
    written_starts = effect.common("start")
    if type(written_starts) is not tuple:  # It starts on beats, onsets or a cue list.
        delay = clock.after(Fraction(0), effect.parsed.delay) + frames / clock.need_rate()
        return {"delay": round(float(delay), 3) or None}
    starts = [_later(spec, frames, clock) for spec in written_starts]
    return {"start": starts if len(starts) > 1 else starts[0]}


def _later(spec: TimeSpec, frames: int, clock: Clock) -> float | str:
    return _spelling(round(clock.frame_at(clock.at(spec))) + frames, spec, clock)


def _spelling(frame: int, old: TimeSpec, clock: Clock) -> float | str:
    return f"{frame}f" if old.unit == "f" else to_seconds(clock.frame_time(Fraction(frame)))


def _duration(selection: Selection, start: Fraction, end: Fraction) -> float | str:
    old, clock = selection.effect.parsed.duration, selection.span.clock
    if old and old.unit == "f":
        return f"{round(clock.frame_at(end) - clock.frame_at(start))}f"
    return to_seconds(end - start)
