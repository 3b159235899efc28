"""Which frames a job writes, and when each is shown."""

import math
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from vfx.core.errors import UsageError, located
from vfx.core.frame import Frame
from vfx.job.options import Settings
from vfx.job.plan.schedule import positive
from vfx.media.source import Frames, Source, SourceClip
from vfx.values.times import Clock, TimeSpec

# The frame rates at which a still picture is animated, unless there is --fps.
_VIDEO_RATE = Fraction(30)
_ANIMATION_RATE = Fraction(25)  # a GIF counts in hundredths of a second, which 30 does not divide


def clock_of(source: Source, settings: Settings, video: bool, sound: Fraction | None) -> Clock:
    """Return the clock that effects' times are read on. `video` is whether the output is one.

    A still lasts for `--duration`, or else for the length of its `sound`.
    """
    if source.still:
        default_rate = _VIDEO_RATE if video else _ANIMATION_RATE
        clock = Clock(settings.fps or default_rate, sound)
        if settings.duration:
            duration = positive("--duration", settings.duration, clock, Fraction(0))
            clock = replace(clock, duration=duration)
    elif settings.duration and not settings.animate:  # whose cells repeat for that long
        raise UsageError(
            "--duration animates a still picture. To cut a video, use --from and --to."
        )
    else:
        clock = source.clock
    return replace(clock, timecode=settings.start_timecode or clock.timecode)


def time_of_option(name: str, spec: TimeSpec, clock: Clock, within: bool = False) -> Fraction:
    """Return the time that an option names. `within` refuses one that is past the end."""
    with located(name, UsageError):
        time = clock.at(spec)
        if time < 0:
            raise UsageError("it is before the start.")
        if within and clock.duration and time >= clock.duration:
            raise UsageError(f"it is past the end, which is at {float(clock.duration):g} s.")
        return time


def first_frame_of(clock: Clock, settings: Settings) -> int:
    """Return the number of the first frame that is written."""
    if not settings.from_:
        return 0
    return math.ceil(clock.frame_at(time_of_option("--from", settings.from_, clock, within=True)))


class SourceFrame(NamedTuple):
    """One frame, ready to be drawn on."""

    cells: list[Frame]
    time: Fraction  # on the source's clock
    duration: Fraction
    shown: frozenset[str] = frozenset()  # the labels of the time effects that have changed it
    layers: list[Frame] | None = None  # of that change, for each cell, under `--layer`


@dataclass(frozen=True, eq=False, repr=False)
class Timing:
    """The stretch of a source that a job writes, and at what frame rate."""

    source: Source
    clock: Clock
    start: Fraction  # the first frame written, on the source's clock
    end: Fraction | None  # None: to the source's end
    rate: Fraction | None  # None: the source's own times
    count: int

    @classmethod
    def single(cls, source: Source, clock: Clock, time: Fraction) -> "Timing":
        """Return the timing of one picture, which shows the source at `time`."""
        return cls(source, clock, time, time, clock.rate, 1)

    @classmethod
    def moving(
        cls, source: Source, clock: Clock, settings: Settings, rate: Fraction | None
    ) -> "Timing":
        """Return the timing of the frames between `--from` and `--to`."""
        duration = clock.need_duration("Animating a still picture")
        first_frame = first_frame_of(clock, settings)
        to_time = duration
        if settings.to:
            to_time = min(time_of_option("--to", settings.to, clock), duration)
        end_frame = math.ceil(clock.frame_at(to_time))
        if end_frame <= first_frame:
            raise UsageError("There is no frame between --from and --to.")
        start = clock.frame_time(Fraction(first_frame))
        end = clock.frame_time(Fraction(end_frame))
        count = end_frame - first_frame
        if rate:
            # A sliver of time past the last whole frame is rounding, not one more frame.
            count = max(math.ceil((end - start) * rate - Fraction(1, 4)), 1)
        return cls(source, clock, start, end if end < duration else None, rate, count)

    @property
    def last(self) -> Fraction:
        """About when the last frame is shown."""
        if self.rate:
            return self.start + (self.count - 1) / self.rate
        return self.clock.frame_time(self.clock.frame_at(self.start) + self.count - 1)

    @property
    def slack(self) -> Fraction:
        """How late a source frame may be and still count as showing, since its time is rounded."""
        if not self.rate or self.count == 1:
            return Fraction(0)
        return min(1 / self.rate, 1 / self.clock.need_rate()) / 8

    def times(self) -> Iterator[tuple[Fraction, Fraction]]:
        """Yield when each frame is shown, and for how long, with no frame being read."""
        clock = Clock(self.rate) if self.rate else self.clock
        offset = self.start if self.rate else 0
        first = clock.frame_at(self.start - offset)
        edges = (offset + clock.frame_time(first + number) for number in range(self.count + 1))
        for start, end in pairwise(edges):
            yield start, end - start

    def frames(
        self, prepare: Callable[[Frame], list[Frame]], pans: bool = False
    ) -> Generator[SourceFrame, None, None]:
        """Yield each frame to write. `prepare` makes a source frame into the cells to draw on.

        `pans` is whether that depends on the frame's time, so that a still is prepared for each.
        """
        if not self.rate:
            with closing(self.source.frames_between(self.start, self.end)) as frames:
                for frame in frames:
                    yield SourceFrame(prepare(frame), frame.time, frame.duration)
            return
        with closing(SourceClip(self.source)) as clip:
            previous = None
            cells = []
            for number in range(self.count):
                time = self.start + number / self.rate
                frame = clip.frame(time + self.slack)
                if pans and self.source.still:
                    frame = replace(frame, time=time)
                if frame is not previous:
                    cells = prepare(frame)
                    previous = frame
                yield SourceFrame(cells, time, 1 / self.rate)


def ping_pong(frames: Frames, folder: Path) -> Frames:
    """Yield the frames, and then the same backward without the two ends, so that they loop."""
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
