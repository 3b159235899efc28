"""Times as users write them, and the clock that turns them into exact seconds."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

from vfx.core import limits
from vfx.core.errors import TimelineError, brief
from vfx.values import text

_EXPECTED = "a time such as 1.5, 250ms, 1:02.5, 45f, 50%, end-2s or 01:00:05:12"
_UNITS = {"": "s", "s": "s", "sec": "s", "ms": "s", "f": "f", "frames": "f", "%": "%"}


class Timecode(NamedTuple):
    """An SMPTE timecode. Drop-frame skips a few labels in nine minutes of every ten."""

    hours: int
    minutes: int
    seconds: int
    frames: int
    drop: bool

    @classmethod
    def read(cls, label: str) -> "Timecode | None":
        match = re.fullmatch(r"(\d{1,3})[:;]([0-5]\d)[:;]([0-5]\d)[:;](\d{2,3})", label.strip())
        if not match:
            return None
        hours, minutes, seconds, frames = map(int, match.groups())
        return cls(hours, minutes, seconds, frames, ";" in label)

    def number(self, rate: Fraction) -> int:
        """Return the number of frames since 00:00:00:00."""
        base, skipped = self._counting(rate)
        minutes = 60 * self.hours + self.minutes
        is_skipped = minutes % 10 != 0 and self.seconds == 0 and self.frames < skipped
        if self.frames >= base or is_skipped:
            raise TimelineError(f"there is no frame {self} at {float(rate):.5g} frames a second.")
        labels = (60 * minutes + self.seconds) * base + self.frames
        short_minutes = minutes - minutes // 10
        return labels - skipped * short_minutes

    def plus(self, frames: int, rate: Fraction) -> "Timecode":
        """Return the timecode this many frames later."""
        base, skipped = self._counting(rate)
        number = self.number(rate) + frames
        frames_in_short_minute = 60 * base - skipped
        frames_in_ten_minutes = 600 * base - 9 * skipped
        tens, rest = divmod(number, frames_in_ten_minutes)
        short_minutes = 9 * tens + max(rest - skipped, 0) // frames_in_short_minute
        seconds, frame = divmod(number + skipped * short_minutes, base)
        return Timecode(seconds // 3600 % 24, seconds // 60 % 60, seconds % 60, frame, self.drop)

    def _counting(self, rate: Fraction) -> tuple[int, int]:
        """The number of labels in a second, and the number that a short minute skips."""
        base = max(round(rate), 1)
        if self.drop and base % 30:
            raise TimelineError(
                f"{self} is drop-frame, which needs 29.97 or 59.94 frames a second, "
                f"not {float(rate):.5g}. Write it with colons."
            )
        return base, base // 15 if self.drop else 0

    def __str__(self) -> str:
        mark = ";" if self.drop else ":"
        return f"{self.hours:02}:{self.minutes:02}:{self.seconds:02}{mark}{self.frames:02}"


@dataclass(frozen=True)
class TimeSpec:
    """A time that still needs its source: seconds, frames, a percentage or a timecode."""

    amount: Fraction = Fraction(0)
    unit: str = "s"
    from_end: bool = False
    timecode: Timecode | None = None

    @property
    def relative(self) -> bool:
        """Whether it depends on a duration."""
        return self.from_end or self.unit == "%"

    def times(self, factor: int) -> "TimeSpec":
        return replace(self, amount=self.amount * factor)


def exact(raw: object, expected: str = "a number") -> Fraction:
    """Return the fraction that a number's author meant: 0.1 is a tenth, and 1/30 a thirtieth."""
    if isinstance(raw, Fraction):
        return raw
    value = text.number(raw, expected)
    simple = Fraction(value).limit_denominator(1_000_000)
    return simple if float(simple) == value else Fraction(repr(value))


def read_time(raw: object) -> TimeSpec:
    spec = _read_text(raw) if isinstance(raw, str) else TimeSpec(exact(raw, _EXPECTED))
    limit = limits.SECONDS * limits.FRAME_RATE if spec.unit == "f" else limits.SECONDS
    if abs(spec.amount) > limit:
        raise TimelineError(f"{brief(raw)} is past the limit of {limits.SECONDS:,} seconds.")
    return spec


def _read_text(raw: str) -> TimeSpec:
    written = text.tidy(raw)
    if written == "end":
        return TimeSpec(from_end=True)
    if timecode := Timecode.read(written):
        return TimeSpec(unit="f", timecode=timecode)
    if before_end := re.match(r"end\s*-\s*", written):
        spec = _read_amount(written[before_end.end() :], raw)
        return TimeSpec(-spec.amount, spec.unit, from_end=True)
    return _read_amount(written, raw)


def _read_amount(written: str, raw: str) -> TimeSpec:
    if match := re.fullmatch(r"(?:(\d{1,4}):)?(\d{1,6}):([0-5]\d(?:\.\d{0,20})?)", written):
        hours, minutes, seconds = map(Fraction, match.groups("0"))
        return TimeSpec(3600 * hours + 60 * minutes + seconds)
    match = re.fullmatch(rf"({text.NUMBER})\s*([a-z%]*)", written)
    if not match or match[2] not in _UNITS:
        raise text.not_a(raw, _EXPECTED)
    amount = Fraction(match[1])
    if match[2] == "ms":
        amount /= 1000
    return TimeSpec(amount, _UNITS[match[2]])


@dataclass(frozen=True)
class Clock:
    """The timing of a source's frames. Time 0 is its first frame."""

    rate: Fraction | None = None
    duration: Fraction | None = None
    ticks: Sequence[int] = ()  # when each frame is shown, if they are not evenly spaced
    tick: Fraction = Fraction(1)  # the seconds in one unit of `ticks`
    timecode: Timecode | None = None
    ask_for_duration: str = "Give --duration."

    @property
    def steady(self) -> bool:
        """Whether its frames come at its rate, give or take rounding."""
        step = float(1 / (self.need_rate() * self.tick))
        return all(abs(tick - number * step) < step / 4 for number, tick in enumerate(self.ticks))

    def need_duration(self, what: str) -> Fraction:
        if self.duration is None:
            raise TimelineError(f"{what} needs to know the duration. {self.ask_for_duration}")
        return self.duration

    def need_rate(self) -> Fraction:
        if self.rate is None:
            raise TimelineError("a time in frames needs the frame rate. Give the Renderer fps=.")
        return self.rate

    def frame_time(self, frame: Fraction) -> Fraction:
        """Return when a frame is shown. A fraction of a frame is a fraction of its length."""
        index = max(min(int(frame), len(self.ticks) - 1), 0)
        return self._shown_at(index) + (frame - index) * self._shown_for(index)

    def frame_at(self, time: Fraction) -> Fraction:
        """Return the frame number at a time, with a fraction for how far into the frame it is."""
        index = max(bisect_right(self.ticks, time / self.tick) - 1, 0)
        return index + (time - self._shown_at(index)) / self._shown_for(index)

    def nearest_frame(self, time: Fraction) -> Fraction:
        """Return when the frame that is nearest a time is shown. With no rate it is that time."""
        if self.rate is None and not self.ticks:
            return time
        return self.frame_time(Fraction(round(self.frame_at(time))))

    def _shown_at(self, index: int) -> Fraction:
        return self.ticks[index] * self.tick if self.ticks else Fraction(0)

    def _shown_for(self, index: int) -> Fraction:
        if index + 1 < len(self.ticks):
            return self._shown_at(index + 1) - self._shown_at(index)
        if self.ticks and self.duration:
            return self.duration - self._shown_at(index)
        return 1 / self.need_rate()

    def at(self, spec: TimeSpec) -> Fraction:
        """Return the time that `spec` names."""
        if not spec.timecode:
            return self.after(Fraction(0), spec)
        rate = self.need_rate()
        label = spec.timecode
        if self.timecode and self.timecode.drop:
            label = label._replace(drop=True)
        first_number = self.timecode.number(rate) if self.timecode else 0
        return self.frame_time(Fraction(label.number(rate) - first_number))

    def after(self, start: Fraction, spec: TimeSpec, length: Fraction | None = None) -> Fraction:
        """Return the time `spec` after `start`.

        `%` and `end` refer to `length` or, without that, to the source.
        """
        if spec.from_end:
            end = self.need_duration("end") if length is None else start + length
            return self.after(end, replace(spec, from_end=False), length)
        if spec.unit == "%":
            whole = self.need_duration("a percentage") if length is None else length
            return start + whole * spec.amount / 100
        if spec.unit == "f":
            frames = spec.timecode.number(self.need_rate()) if spec.timecode else spec.amount
            return self.frame_time(self.frame_at(start) + frames)
        return start + spec.amount
