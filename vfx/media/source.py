"""What every input has in common."""

from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from vfx.core.clip import Seconds
from vfx.core.color import Array
from vfx.core.errors import Diagnostics, MediaError, TimelineError
from vfx.core.frame import Frame
from vfx.core.reshape import transparent
from vfx.values.times import Clock

Frames = Generator[Frame, None, None]


def needs_whole_clip(what: str, otherwise: str = "") -> TimelineError:
    """Return the error for something that cannot be done on a stream."""
    advice = f"Give vfx a file, or {otherwise}." if otherwise else "Give vfx a file."
    return TimelineError(f"{what} needs the whole clip, which a pipe does not give. {advice}")


class NotThisKind(Exception):
    """The file is not for this reader, so another should try it."""


class Extras(NamedTuple):
    """What a picture's file holds beside its pixels, to be written out again."""

    format: str = ""
    mode: str = ""  # Pillow's
    depth: int = 8
    icc: bytes | None = None
    palette: "Array | None" = None  # RGBA rows
    original: Any = None  # the picture in its own mode, if RGB loses something of it
    options: Mapping[str, Any] = {}  # Pillow's, for the same format


class Source:
    """A still picture, and the base of the sources that move."""

    still = True
    is_stream = False  # it comes through a pipe, so it is read once and its length is not known
    keep_from: Fraction | None = None  # a stream may forget its frames before this time
    digest = ""  # of its pixels, if they are a caller's own and in no file
    codec = ""
    profile: str | None = None
    has_sound = False
    has_captions = False  # in its frames
    video_only: Sequence[str] = ()  # names what it has, beside sound, that no picture can hold
    origin = Fraction(0)  # the time of the first frame on the file's own clock
    plays = 0  # how often an animation plays; 0 is for ever
    pixel_aspect = Fraction(1)

    def __init__(self, path: Path | None, first: Frame, extras: Extras | None = None) -> None:
        self.path = path
        self.first = first
        self.extras = extras or Extras()
        self.clock = Clock()

    @property
    def files(self) -> Sequence[Path]:
        return [self.path] if self.path else []

    @property
    def is_blank(self) -> bool:
        """Whether it is only the canvas of `vfx generate`."""
        return not (self.path or self.digest)

    @property
    def subsampling(self) -> tuple[int, int]:
        """The pixels across and down that one chroma sample covers in the file itself."""
        return self.first.color.subsampling

    @property
    def shown_size(self) -> tuple[float, float]:
        """The width and height in square pixels, the right way up."""
        width, height = self.first.size
        stored = float(width * self.pixel_aspect), float(height)
        return stored[::-1] if self.first.geometry.orientation.swap else stored

    def frames(self, start: Fraction = Fraction(0)) -> Frames:
        """Yield every frame in order, beginning no later than the one that shows at `start`."""
        yield self.first

    def frames_between(self, start: Fraction, end: Fraction | None) -> Frames:
        """Yield the frames whose times are from `start` up to, and not including, `end`."""
        with closing(self.frames(start)) as frames:
            for frame in frames:
                if end is not None and frame.time >= end:
                    return
                if frame.time >= start:
                    yield frame

    def interrupt(self) -> None:
        """Make a thread that is waiting for a frame give up, since the job is over."""

    @cached_property
    def samples(self) -> Sequence[Frame]:
        """A few frames from across the whole source."""
        if self.still or not self.clock.duration:
            return [self.first]
        return _Samples(self, self.clock.duration)

    def is_transparent(self) -> bool:
        """Whether the first frame or any of the samples has a pixel that is not opaque."""
        return self.first.alpha and (transparent(self.first) or any(map(transparent, self.samples)))


class _Samples(Sequence[Frame]):
    """A clip's first frame and two later ones, which take long to reach and are often not wanted."""

    def __init__(self, source: Source, duration: Fraction) -> None:
        self._source, self._duration = source, duration

    @cached_property
    def _all(self) -> list[Frame]:
        with closing(SourceClip(self._source)) as clip:
            later = [clip.frame(self._duration * Fraction(part, 3)) for part in (1, 2)]
        return [self._source.first, *later]

    def __len__(self) -> int:
        return 3

    def __getitem__(self, index: Any) -> Any:
        return self._source.first if index == 0 else self._all[index]


def damaged(path: Path, how: str, salvage: bool, diagnostics: Diagnostics) -> None:
    """Refuse a damaged file or, when salvaging, warn of it."""
    if not salvage:
        raise MediaError(f"{path} is cut off or damaged: {how}. --salvage keeps what can be read.")
    diagnostics.warn(f"{path} is cut off or damaged, so only what could be read was kept.")


class SourceClip:
    """Gives the frame that shows at any time. It reads onward if it can, and seeks if it must."""

    _SEEK_BEYOND = 3  # seconds ahead from which a seek is the quicker way

    def __init__(self, source: Source, prepare: Callable[[Frame], Frame] = lambda f: f) -> None:
        self._source = source
        self._prepare = prepare
        self._frames: Frames | None = None
        self._shown: Frame | None = None
        self._next: Frame | None = None
        self._prepared: tuple[Frame, Frame] | None = None

    def frame(self, time: Seconds) -> Frame:
        time = max(Fraction(time), Fraction(0))
        is_behind = self._shown is not None and time < self._shown.time
        is_far_ahead = self._next is not None and time > self._next.time + self._SEEK_BEYOND
        keep_from = self._source.keep_from
        is_forgotten = self._next and keep_from and self._next.time < keep_from
        if self._frames is None or is_behind or is_far_ahead or is_forgotten:
            self.close()
            self._frames = self._source.frames(time)
            self._shown = next(self._frames, self._source.first)
            self._next = next(self._frames, None)
        while self._next is not None and self._next.time <= time:
            following = next(self._frames, None)
            self._shown = self._next
            self._next = following
        assert self._shown
        if not self._prepared or self._prepared[0] is not self._shown:
            self._prepared = self._shown, self._prepare(self._shown)
        return self._prepared[1]

    def close(self) -> None:
        if self._frames:
            self._frames.close()
        self._frames = None


def timed(frame: Frame, clock: Clock, index: int) -> Frame:
    """Give a frame the time and the duration of the clock's frame of this number."""
    start = clock.frame_time(Fraction(index))
    end = clock.frame_time(Fraction(index + 1))
    return replace(frame, time=start, duration=end - start)
