"""What every output has in common."""

from collections.abc import Mapping
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from vfx.core.color import Triple
from vfx.core.errors import Diagnostics
from vfx.core.frame import Frame
from vfx.core.reshape import flattened, scaled, transparent, upright
from vfx.media.formats import Format
from vfx.media.pipes import OutputPipe
from vfx.media.source import Source
from vfx.values.times import Timecode


class Soundtrack(NamedTuple):
    """A file whose sound the output gets."""

    path: Path
    origin: Fraction  # when it begins, on its file's own clock
    length: Fraction
    skipped: Fraction = Fraction(0)  # how much of the file's sound comes before `origin`


class OutputRequest(NamedTuple):
    """How an output is to be written."""

    format: Format
    source: Source
    diagnostics: Diagnostics
    rate: Fraction
    tick: Fraction  # every frame's time is a multiple of this
    start: Fraction = Fraction(0)  # on the source's clock; frames' own times count from it
    end: Fraction | None = None
    length: Fraction | None = None  # of the whole source
    pixel_aspect: Fraction = Fraction(1)
    timecode: Timecode | None = None  # of the source's first frame, in place of its own
    audio: Soundtrack | None = None  # in place of the source's sound
    with_tracks: bool = True
    is_piece: bool = False  # it is only a part of the output, which will be joined to others
    pipe: OutputPipe | None = None  # which takes a video's bytes, in place of the sink's path
    keeps_margins: bool = False  # the pixels that the source's container crops stay, hidden
    background: Triple = (0, 0, 0)
    quality: str = "good"
    keep_location: bool = False
    codec: str | None = None
    crf: float | None = None
    preset: str | None = None
    pix_fmt: str | None = None
    encoder_option: Mapping[str, str] = {}

    def opaque(self, frame: Frame) -> Frame:
        """Lay the frame over the background, for an output that has no alpha."""
        if transparent(frame):
            color = "#" + bytes(round(255 * part) for part in self.background).hex()
            self.diagnostics.warn(
                f"This output has no transparency, so the picture lies over {color} (--background)."
            )
        return flattened(frame, self.background) if frame.alpha else frame

    def squared(self, frame: Frame) -> Frame:
        """Give the frame square pixels, for a format that has no tag for their shape."""
        width, height = frame.size
        return scaled(frame, (max(round(width * self.pixel_aspect), 1), height))

    def shown(self, frame: Frame) -> Frame:
        """Turn the frame upright with square pixels, for a format that has no tag for either."""
        return upright(self.squared(frame))


class Sink:
    """Takes frames in order, from one thread at a time."""

    def __init__(self, path: Path, request: OutputRequest) -> None:
        self.path = path
        self.request = request
        if request.source.video_only and not request.format.audio:
            left_out = ", ".join(request.source.video_only)
            what = request.format.name if request.format.muxer else "Pictures"
            request.diagnostics.note(f"{what} cannot hold these, so they are left out: {left_out}.")

    def write(self, frame: Frame) -> None:
        raise NotImplementedError

    def interrupt(self) -> None:
        """Make a thread that is waiting to write give up, since the job is over."""
        if self.request.pipe:
            self.request.pipe.interrupt()

    def finish(self) -> None:
        """Complete the file."""

    def close(self) -> None:
        """Let go of everything, finished or not."""
