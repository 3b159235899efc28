"""Opening what a caller gives as a job's input: a file, a pipe, an array or a Pillow image."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias, Union

from vfx.core.errors import Diagnostics, UsageError, brief, located
from vfx.core.files import PathLike
from vfx.job.options import Settings
from vfx.job.report import Meter
from vfx.media import open_source
from vfx.media.output import Output
from vfx.media.pipes import InputPipe, is_pipe
from vfx.media.source import Source
from vfx.values.bitmaps import Bitmap, InMemory, is_in_memory

Input: TypeAlias = Union[PathLike, InMemory]  # noqa: UP007 (InMemory is text at run time)


def open_whole(
    input: Input,
    output: Output,
    settings: Settings,
    diagnostics: Diagnostics,
    as_data: bool = False,
) -> Source:
    """Open an input that can be read in any order. An output that is in the way is refused first."""
    if not output.sequence:
        output.check([Path(input)] if isinstance(input, str | os.PathLike) else [])
    if isinstance(input, str | os.PathLike):
        return open_source(
            Path(input), diagnostics, salvage=settings.salvage, as_data=as_data, rate=settings.fps
        )
    from vfx.media.arrays import open_bitmap

    with located("the input", UsageError):
        if not is_in_memory(input):
            raise UsageError(f"{brief(input)} is not a path, an array of pixels or a Pillow image.")
        return open_bitmap(Bitmap(input))


@contextmanager
def open_input(
    input: Input, output: Output, settings: Settings, diagnostics: Diagnostics, meter: Meter
) -> Iterator[Source]:
    """Like `open_whole`, but it may be a pipe too, which is closed after the block."""
    if not (isinstance(input, str | os.PathLike) and is_pipe(input)):
        yield open_whole(input, output, settings, diagnostics)
        return
    from vfx.media.piped import open_pipe

    pipe = InputPipe(input, meter.check_cancelled)
    output.check([output.path] if pipe.is_among([output.path]) else [])
    with open_pipe(pipe, diagnostics, settings.salvage, settings.fps) as source:
        yield source
