"""An output's path: what it will be, whether it may be written, and writing it whole."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from vfx.core import files
from vfx.core.errors import Diagnostics, MediaError, UsageError
from vfx.core.frame import Frame
from vfx.media.formats import (
    FORMATS,
    Y4M,
    Format,
    format_of,
    is_sequence,
    numbered,
    sequence_files,
    suffix_named,
)
from vfx.media.pipes import OutputPipe, is_pipe
from vfx.media.sink import OutputRequest, Sink


@dataclass(frozen=True, eq=False, repr=False)
class Output:
    """The file, or numbered sequence of files, that a job writes."""

    path: Path
    format: Format
    overwrite: bool
    staged: Path | None = None  # where to leave the finished file, for a batch to sync and to name
    pipe: OutputPipe | None = None

    @classmethod
    def named(
        cls,
        name: files.PathLike,
        overwrite: bool,
        format: str | None,
        check_cancelled: Callable[[], object],
    ) -> "Output":
        """Return the output that a user names, which may be a pipe. `format` is `--format`."""
        path = Path(name)
        by_extension = FORMATS.get(path.suffix.lower())
        chosen = FORMATS[suffix_named(format)] if format else by_extension
        if is_pipe(name):
            return _Piped(path, chosen or Y4M, overwrite, pipe=OutputPipe(name, check_cancelled))
        if by_extension not in (None, chosen):
            raise UsageError(f"{path} is named for another format than --format {format}.")
        return cls.at(path, overwrite, chosen)

    @classmethod
    def at(cls, path: Path, overwrite: bool, format: Format | None = None) -> "Output":
        if is_sequence(path):
            files.status_of(numbered(path, 1))  # refuses a name that is too long, before any work
        else:
            files.check_output(path, (), overwrite=True)
        return cls(path, format or format_of(path), overwrite)

    @property
    def sequence(self) -> bool:
        return not self.staged and is_sequence(self.path)

    @property
    def folder(self) -> Path:
        """The folder in which unfinished files belong."""
        return (self.staged or self.path).parent

    def check(self, inputs: Iterable[Path]) -> None:
        """Refuse to replace an input or, without `overwrite`, any file."""
        sources = list(inputs)
        if not self.sequence:
            files.check_output(self.path, sources, self.overwrite)
            return
        # Comparing every old picture with every input would take minutes for long sequences.
        by_identity = {_identity(path): path for path in sources}
        for path in sequence_files(self.path).values():
            same_file = by_identity.get(_identity(path))
            files.check_output(path, [same_file] if same_file else [], self.overwrite)

    @contextmanager
    def open(self, request: OutputRequest, moving: bool) -> Iterator[Sink]:
        """Yield a sink whose work takes the output's name only if the block ends well."""
        staging = self._staged_folder(request) if self.sequence else self.staging()
        with staging as partial, self.sink(partial, request, moving) as sink:
            yield sink

    def staging(self) -> AbstractContextManager[Path]:
        if self.staged:
            return files.staging(self.staged, self.path)
        return files.replacing(self.path, self.overwrite)

    @contextmanager
    def sink(self, path: Path, request: OutputRequest, moving: bool) -> Iterator[Sink]:
        """Yield a sink that writes this output's kind of file straight to `path`."""
        kind = _SequenceSink if self.sequence else _sink_class(self.format, moving)
        with closing(kind(path, request)) as sink:
            yield sink
            sink.finish()
        if self.format.muxer and request.source.extras.format:  # a picture became a video
            from vfx.media.image.metadata import report_losses
            from vfx.media.image.writing import source_blocks

            report_losses(source_blocks(request), None, request)

    @contextmanager
    def _staged_folder(self, request: OutputRequest) -> Iterator[Path]:
        folder = self.path.parent
        partial = files.hidden_name(folder if os.path.exists(folder) else folder.parent)
        try:
            with files.writing(self.path):
                partial.mkdir(parents=True)
                yield partial / self.path.name
                self._put_sequence_in_place(partial, request.diagnostics)
        finally:
            shutil.rmtree(partial, ignore_errors=True)

    def _put_sequence_in_place(self, partial: Path, diagnostics: Diagnostics) -> None:
        folder = self.path.parent
        if not os.path.lexists(folder):
            with suppress(OSError):  # another job has made the folder since
                partial.rename(folder)
                return
        self.check([])  # and one may have written these pictures
        finished = sequence_files(partial / self.path.name)
        stale = [
            path for number, path in sequence_files(self.path).items() if number not in finished
        ]
        if not self.overwrite:
            _add_all(finished.values(), folder)
            return
        if stale:
            diagnostics.warn(f"{len(stale)} older pictures, from {stale[0]}, are still there.")
        _replace_all(finished.values(), folder)


class _Piped(Output):
    """The standard output or a FIFO. A format that cannot be written in order is sent once whole."""

    pipe: OutputPipe

    def check(self, inputs: Iterable[Path]) -> None:
        if self.pipe.is_among(inputs):
            raise UsageError(f"{self.path} is an input of this job. Write to another file.")

    @contextmanager
    def open(self, request: OutputRequest, moving: bool) -> Iterator[Sink]:
        with self.pipe.opened(), files.writing(self.path), TemporaryDirectory("", "vfx-") as folder:
            path = Path(folder, "output")
            if not self.format.streams:
                request = request._replace(pipe=None)
            with self.sink(path, request, moving) as sink:
                yield sink
            if not self.format.streams:
                with path.open("rb") as file, self.pipe.checked():
                    shutil.copyfileobj(file, self.pipe)


def _identity(path: Path) -> tuple[int, int] | None:
    status = files.status_of(path)
    return (status.st_dev, status.st_ino) if status else None


def _add_all(pictures: Iterable[Path], folder: Path) -> None:
    """Move all of some pictures into a folder or, if one's name is taken, none.

    They go in order, so that of two jobs that finish at once, one wins every name.
    """
    added = []
    try:
        for picture in pictures:
            files.put_in_place(picture, folder / picture.name, overwrite=False)
            added.append(folder / picture.name)
    except BaseException:
        for path in added:
            path.unlink(missing_ok=True)
        raise


def _replace_all(pictures: Iterable[Path], folder: Path) -> None:
    """Move pictures into a folder. One that cannot take its name does not stop the others."""
    errors = []
    for picture in pictures:
        try:
            files.put_in_place(picture, folder / picture.name)
        except MediaError as error:
            errors.append(error)
    if len(errors) > 1:
        raise MediaError(f"{errors[0]} The same goes for {len(errors) - 1} more.") from errors[0]
    if errors:
        raise errors[0]


def _sink_class(format: Format, moving: bool) -> type[Sink]:
    if format is Y4M:
        from vfx.media.video.y4m import Y4mSink

        return Y4mSink
    if format.constant_rate:
        from vfx.media.video.constant_rate import ConstantRateSink

        return ConstantRateSink
    if format.muxer:
        from vfx.media.video.writing import VideoSink

        return VideoSink
    if format.name == "GIF":
        from vfx.media.image.gif_writing import GifSink

        return GifSink
    if moving:
        from vfx.media.image.animation_writing import ApngSink, WebpSink

        return ApngSink if format.name == "PNG" else WebpSink
    from vfx.media.image.writing import PictureSink

    return PictureSink


class _SequenceSink(Sink):
    """Writes pictures numbered from 1, as FFmpeg does, or with the input sequence's numbers."""

    def __init__(self, path: Path, request: OutputRequest) -> None:
        super().__init__(path, request)
        first = getattr(request.source, "first_number", None)
        self._number = 1 if first is None else first + round(request.start * request.rate)

    def write(self, frame: Frame) -> None:
        sink_class = _sink_class(self.request.format, moving=False)
        with closing(sink_class(numbered(self.path, self._number), self.request)) as sink:
            sink.write(frame)
            sink.finish()
        self._number += 1
