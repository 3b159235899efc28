"""What a worker is sent for one file, how it opens that, and how it reports a failure."""

import os
import pickle
from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from vfx.core.errors import Diagnostics, UnsafeSplice, VfxError, explaining_system_errors
from vfx.job.options import Settings
from vfx.timeline import Timeline

if TYPE_CHECKING:
    from vfx.media.output import Output
    from vfx.media.source import Source

_T = TypeVar("_T")


class FileJob(NamedTuple):
    """One file's job. Its paths are absolute, since a worker may be in any folder."""

    input: Path
    output: Path
    staged: Path  # where the worker leaves the finished file
    effects: bytes  # pickled once for the whole batch
    options: Mapping[str, Any]
    timeout: float | None


class OpenFile(NamedTuple):
    """All that a `Job` is made from, in the order that it takes them."""

    source: "Source"
    output: "Output"
    effects: Timeline
    settings: Settings
    diagnostics: Diagnostics


class Failure(NamedTuple):
    """The result of a task that failed."""

    reason: str
    retry_whole: bool = False  # only the splitting failed, so the video can be rendered whole


def attempt(work: Callable[[], _T]) -> _T | Failure:
    """Return what `work` does, or its error as a `Failure`."""
    try:
        with explaining_system_errors():
            return work()
    except VfxError as error:
        return Failure(str(error))
    except UnsafeSplice as error:
        return Failure(str(error), retry_whole=True)
    except Exception as error:  # one file's unexpected error must not stop the others
        return Failure(repr(error))


def read_settings(file_job: FileJob) -> Settings:
    """Return a job's settings, with this worker's own GPU if none was asked for."""
    from vfx.render.gl.context import gpu_for_worker

    options = dict(file_job.options)
    if options.get("device") is None:
        options["device"] = gpu_for_worker(int(os.environ.get("VFX_WORKER", os.getpid())))
    return Settings.read(options)


def open_file(file_job: FileJob, settings: Settings) -> OpenFile:
    from vfx.media import open_source
    from vfx.media.formats import format_of
    from vfx.media.output import Output

    diagnostics = Diagnostics(settings.strict)
    output = Output(
        file_job.output, format_of(file_job.output), overwrite=True, staged=file_job.staged
    )
    source = open_source(file_job.input, diagnostics, salvage=settings.salvage, rate=settings.fps)
    effects = _load_effects(file_job.effects, os.path.dirname(file_job.staged))
    return OpenFile(source, output, effects, settings, diagnostics)


@lru_cache(maxsize=8)
def _load_effects(pickled: bytes, staging_folder: str) -> Any:
    """The folder is in the cache's key so that each new batch reads the shaders again."""
    return pickle.loads(pickled)  # from the batch that this worker already takes its code from
