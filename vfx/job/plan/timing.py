"""Which frames a job writes, and when each is shown."""

import math
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from vfx.core.errors import UsageError, located
from vfx.core.frame import Frame
from vfx.job.options import Settings
from vfx.job.plan.schedule import positive
from vfx.media.source import Frames, Source, SourceClip
from vfx.values.times import Clock, TimeSpec

# A GIF counts in hundredths of a second, which 25 divides and 30 does not.
STILL_RATES = {False: Fraction(25), True: Fraction(30)}


def clock_of(source: Source, settings: Settings, video: bool, sound: Fraction | None) -> Clock:
    """The clock that effects' times are read on. `video` is whether the output is one.

    A still lasts for `--duration`, or else for the length of its `sound`.
    """
    if source.still:
        clock = Clock(settings.fps or STILL_RATES[video], sound)
        if settings.duration:
            clock = replace(
                clock, duration=positive("--duration", settings.duration, clock, Fraction(0))
            )
    elif settings.duration:
        raise UsageError(
            "--duration animates a still picture. To cut a video, use --from and --to."
        )
    else:
        clock = source.clock
    return replace(clock, timecode=settings.start_timecode or clock.timecode)


def time_of_option(name: str, spec: TimeSpec, clock: Clock, within: bool = False) -> Fraction:
    """The time that an option names. `within` refuses one that is past the end."""
    with located(name, UsageError):
        time = clock.at(spec)
        if time < 0:
            raise UsageError("it is before the first frame.")
        if within and clock.duration and time >= clock.duration:
            raise UsageError(f"it is past the end, which is at {float(clock.duration):g} s.")
        return time


class SourceFrame(NamedTuple):
    """One frame, ready to be drawn on."""

    cells: list[Frame]
    time: Fraction  # on the source's clock
    duration: Fraction


@dataclass(frozen=True)
class Timing:
    source: Source
    clock: Clock
    start: Fraction  # the first frame written, on the source's clock
    end: Fraction | None  # None: to the source's end
    rate: Fraction | None  # None: the source's own times
    count: int

    @classmethod
    def single(cls, source: Source, clock: Clock, time: Fraction) -> "Timing":
        return cls(source, clock, time, time, clock.rate, 1)

    @classmethod
    def moving(
        cls, source: Source, clock: Clock, settings: Settings, rate: Fraction | None
    ) -> "Timing":
        whole = clock.need_duration("Animating a still picture")
        start = (
            time_of_option("--from", settings.from_, clock, within=True)
            if settings.from_
            else Fraction(0)
        )
        end = min(time_of_option("--to", settings.to, clock), whole) if settings.to else whole
        first, after = (math.ceil(clock.frame_at(time)) for time in (start, end))
        if after <= first:
            raise UsageError("There is no frame between --from and --to.")
        start, stop = clock.frame_time(Fraction(first)), clock.frame_time(Fraction(after))
        # A sliver of time past the last whole frame is rounding, not one more frame.
        count = max(math.ceil((stop - start) * rate - Fraction(1, 4)), 1) if rate else after - first
        return cls(source, clock, start, stop if stop < whole else None, rate, count)

    @property
    def last(self) -> Fraction:
        """About when the last frame is shown."""
        if self.rate:
            return self.start + (self.count - 1) / self.rate
        return self.clock.frame_time(self.clock.frame_at(self.start) + self.count - 1)

    @property
    def slack(self) -> Fraction:
        """Times in a file are rounded, so a frame that is this late still counts as showing."""
        if not self.rate or self.count == 1:
            return Fraction(0)
        return min(1 / self.rate, 1 / self.clock.need_rate()) / 8

    def frames(self, prepare: Callable[[Frame], list[Frame]]) -> Generator[SourceFrame, None, None]:
        """Each frame to write, with `prepare` applied."""
        if not self.rate:
            with closing(self.source.frames(self.start)) as frames:
                for frame in frames:
                    if self.end is not None and frame.time >= self.end:
                        return
                    if frame.time >= self.start:
                        yield SourceFrame(prepare(frame), frame.time, frame.duration)
            return
        with closing(SourceClip(self.source)) as clip:
            shown, prepared = None, []
            for number in range(self.count):
                time = self.start + number / self.rate
                if (frame := clip.frame(time + self.slack)) is not shown:
                    shown, prepared = frame, prepare(frame)
                yield SourceFrame(prepared, time, 1 / self.rate)


def there_and_back(frames: Frames, folder: Path) -> Frames:
    """The frames, and then the same backward without the two ends, so that it loops."""
    from vfx.media.spool import Spool

    with closing(Spool(folder)) as spool:
        time = Fraction(0)
        for frame in frames:
            spool.append(frame)
            time = frame.time + frame.duration
            yield frame
        for index in range(len(spool) - 2, 0, -1):
            frame = replace(spool[index], time=time)
            time += frame.duration
            yield frame
