"""An output's path: what it will be, whether it may be written, and writing it whole."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from vfx.core import files
from vfx.core.frame import Frame
from vfx.media.formats import Format, format_of, is_sequence, members, numbered
from vfx.media.sink import Request, Sink


@dataclass(frozen=True)
class Output:
    """The file, or numbered sequence of files, that a job writes."""

    path: Path
    format: Format
    overwrite: bool
    staged: Path | None = None  # where to leave the finished file, for a batch to give it its name

    @classmethod
    def at(cls, path: Path, overwrite: bool) -> "Output":
        if not is_sequence(path):
            files.check_output(path, (), overwrite=True)
        return cls(path, format_of(path), overwrite)

    @property
    def sequence(self) -> bool:
        return is_sequence(self.path) and not self.staged

    @property
    def folder(self) -> Path:
        """The folder in which unfinished files belong."""
        return (self.staged or self.path).parent

    def check(self, inputs: Iterable[Path]) -> None:
        sources = list(inputs)
        if not self.sequence:
            files.check_output(self.path, sources, self.overwrite)
            return
        known = {(stat.st_dev, stat.st_ino): path for path in sources for stat in [path.stat()]}
        for path in members(self.path).values():
            twin = known.get((path.stat().st_dev, path.stat().st_ino)) if path.exists() else None
            files.check_output(path, [twin] if twin else [], self.overwrite)

    @contextmanager
    def open(self, request: Request, moving: bool) -> Iterator[Sink]:
        """Yield a sink whose work takes the output's name only if the block ends well."""
        staging = self._staged_folder(request) if self.sequence else self.staging()
        with staging as partial, self.sink(partial, request, moving) as sink:
            yield sink

    def staging(self) -> AbstractContextManager[Path]:
        return files.replacing(self.staged or self.path, self.overwrite, self.path)

    @contextmanager
    def sink(self, path: Path, request: Request, moving: bool) -> Iterator[Sink]:
        """Yield a sink that writes this output's kind of file straight to `path`."""
        kind = _SequenceSink if self.sequence else _sink_class(self.format, moving)
        with closing(kind(path, request)) as sink:
            yield sink
            sink.finish()

    @contextmanager
    def _staged_folder(self, request: Request) -> Iterator[Path]:
        folder = self.path.parent
        existed = folder.exists()
        partial = files.hidden_name(folder if existed else folder.parent)
        try:
            with files.writing(self.path):
                partial.mkdir(parents=True)
                yield partial / self.path.name
                written = {path.name for path in partial.iterdir()}
                stale = [path for path in members(self.path).values() if path.name not in written]
                if stale:
                    request.diagnostics.warn(
                        f"{len(stale)} older pictures, from {stale[0]}, are still there."
                    )
                if not existed:
                    partial.rename(folder)
                else:
                    for name in written:
                        (partial / name).replace(folder / name)
        finally:
            shutil.rmtree(partial, ignore_errors=True)


def _sink_class(format: Format, moving: bool) -> type[Sink]:
    if format.muxer:
        from vfx.media.video.writing import VideoSink

        return VideoSink
    if format.name == "GIF":
        from vfx.media.image.gif import GifSink

        return GifSink
    if moving:
        from vfx.media.image.animations import ApngSink, WebpSink

        return ApngSink if format.name == "PNG" else WebpSink
    from vfx.media.image.writing import PictureSink

    return PictureSink


class _SequenceSink(Sink):
    """Writes pictures numbered from 1, as FFmpeg does, or with the input sequence's numbers."""

    def __init__(self, path: Path, request: Request) -> None:
        super().__init__(path, request)
        first = getattr(request.source, "first_number", None)
        self._number = 1 if first is None else first + round(request.start * request.rate)

    def write(self, frame: Frame) -> None:
        sink_class = _sink_class(self.request.format, moving=False)
        with closing(sink_class(numbered(self.path, self._number), self.request)) as sink:
            sink.write(frame)
            sink.finish()
        self._number += 1
