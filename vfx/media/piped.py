"""Opening a pipe as a source: as a stream if it can be read in order, and else through a file."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from fractions import Fraction
from io import BytesIO
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import av

from vfx.core import files
from vfx.core.errors import Diagnostics, MediaError, VfxError
from vfx.media import open_source
from vfx.media.image.scanning import identify
from vfx.media.pipes import InputPipe
from vfx.media.source import NotThisKind, Source
from vfx.media.video.demux import opened_file
from vfx.media.video.streaming import StreamSource

_SIGNATURE_BYTES = 40
_QUICKTIME_BOXES = (b"ftyp", b"moov", b"mdat", b"free", b"wide")
_FRAGMENTED_HEADER_BYTES = 16_384  # within which a fragmented MP4 says that it is one


@contextmanager
def open_pipe(
    pipe: InputPipe, diagnostics: Diagnostics, salvage: bool, rate: Fraction | None
) -> Iterator[Source]:
    """Yield a pipe's source. `rate` is that of a stream of pictures, which has none."""
    with pipe.opened():
        head = pipe.peek(_SIGNATURE_BYTES)
        if not head:
            raise MediaError(f"{pipe.label} is empty. See what the program that feeds it says.")
        if _needs_seeking(pipe, head):
            with _saved(pipe) as path:
                yield open_source(path, diagnostics, salvage=salvage, rate=rate)
            return
        try:
            source = StreamSource(pipe, diagnostics, salvage, rate)
        except NotThisKind:
            raise MediaError(
                f"{pipe.label} is not a video or a picture that vfx can read. Bare pixels need a "
                "header: with FFmpeg, write -f yuv4mpegpipe or -f nut."
            ) from None
        with closing(source):
            yield source


def _needs_seeking(pipe: InputPipe, head: bytes) -> bool:
    """Return whether it holds one picture or animation, or an MP4 that is not in fragments."""
    if identify(BytesIO(head), suffix=""):
        return not _has_more_pictures(pipe)
    return head[4:8] in _QUICKTIME_BOXES and b"mvex" not in pipe.peek(_FRAGMENTED_HEADER_BYTES)


def _has_more_pictures(pipe: InputPipe) -> bool:
    """Return whether a second picture of the same size follows, as from FFmpeg's image2pipe."""
    with (
        pipe.peeking(),
        suppress(NotThisKind, av.FFmpegError, IndexError),
        opened_file(pipe, pictures=True) as container,
    ):
        if container.format.name.endswith("_pipe"):
            sizes = [(frame.width, frame.height) for frame in islice(container.decode(video=0), 2)]
            return sizes[0] == sizes[1]
    return False


@contextmanager
def _saved(pipe: InputPipe) -> Iterator[Path]:
    """Yield a temporary file with all of the pipe in it. Errors name the pipe, and not the file."""
    with TemporaryDirectory(prefix="vfx-") as folder:
        path = Path(folder, "input")
        with files.writing(path), path.open("wb") as file, pipe.checked():
            while data := pipe.read():
                file.write(data)
        try:
            yield path
        except VfxError as error:
            error.args = (str(error).replace(str(path), str(pipe.label)),)
            raise
