"""The functions that a batch's workers run. Each takes and returns only what can be pickled.

The heavy modules are imported inside them, since the batch's own process needs none.
"""

import math
import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from vfx.core import files
from vfx.core.errors import Cancelled, VfxError
from vfx.job.batch.opening import Failure, FileJob, attempt, open_file, read_settings
from vfx.job.report import Meter, Report

if TYPE_CHECKING:
    from vfx.job.plan.people_counts import PeopleCounts
    from vfx.job.run.job import Job
    from vfx.media.splice.joining import Piece

_T = TypeVar("_T")


class PieceResult(NamedTuple):
    """What a worker found while it rendered one piece of a video."""

    report: Report
    drawn: set[str]  # the labels of the effects that showed
    people_counts: "PeopleCounts"


def timed_out(timeout: float | None) -> Failure:
    return Failure(f"It ran past the --timeout of {timeout:g} s.")


def _with_job(file_job: FileJob, work: Callable[["Job", Meter], _T]) -> _T | Failure:
    """Open the job and call `work` on it. Any error is returned as a `Failure`."""
    from vfx.job.run.job import Job

    deadline = time.monotonic() + (file_job.timeout or math.inf)
    meter = Meter(None, lambda: time.monotonic() > deadline)

    def open_and_work() -> _T | Failure:
        try:
            return work(Job(*open_file(file_job, read_settings(file_job)), meter), meter)
        except Cancelled:
            return timed_out(file_job.timeout)

    return attempt(open_and_work)


def render(file_jobs: Sequence[FileJob]) -> list[Report | Failure]:
    """Render each file whole. If there are several, they are small pictures with no timeout."""
    from vfx.job.batch.bundles import render_bundle
    from vfx.job.commands.apply import run

    results = render_bundle(file_jobs) if len(file_jobs) > 1 else [_with_job(file_jobs[0], run)]
    # A disk takes many small files far sooner together than each before the next is written.
    return list(map(_synced, file_jobs, results))


def _synced(file_job: FileJob, result: Report | Failure) -> Report | Failure:
    """Return a job's result once its file is on the disk."""
    if isinstance(result, Report):
        try:
            with files.writing(file_job.output):
                files.sync(file_job.staged)
        except VfxError as error:
            return Failure(str(error))
    return result


def split(file_job: FileJob, wanted: int) -> list[range] | Failure:
    """Divide a video into about `wanted` pieces, and return the frames of each."""
    from vfx.job.run.pieces import SplitJob

    def work(job: "Job", _: Meter) -> list[range]:
        split = SplitJob(job, job.settings.smart)
        return split.touched() if job.settings.smart else split.pieces(wanted)

    return _with_job(file_job, work)


def _piece(file_job: FileJob, frames: range) -> "Piece":
    from vfx.media.splice.joining import Piece

    return Piece(frames, file_job.staged.with_suffix(f".{frames.start}"))


def render_piece(file_job: FileJob, frames: range) -> PieceResult | Failure:
    """Render these frames of a video into a file of their own."""
    from vfx.job.run.pieces import SplitJob

    def work(job: "Job", meter: Meter) -> PieceResult:
        piece = _piece(file_job, frames)
        # A worker that was given up for dead may yet be writing the same piece.
        with files.replacing(piece.path, known_as=file_job.output) as partial:
            SplitJob(job, job.settings.smart).render(piece._replace(path=partial), meter)
        return PieceResult(job.report(meter.seconds), job.drawn, job.people_counts)

    return _with_job(file_job, work)


def join(
    file_job: FileJob, pieces: Sequence[range], results: Sequence[PieceResult]
) -> Report | Failure:
    """Join a video's rendered pieces, and merge their reports."""
    from vfx.job.run.pieces import SplitJob

    def work(job: "Job", meter: Meter) -> Report:
        for report, drawn, people_counts in results:
            job.changed += report.frames_changed
            job.renderer = report.renderer
            job.drawn |= drawn
            job.people_counts.add(people_counts)
            job.diagnostics.extend(report.notes, report.warnings)
        job.diagnostics.note(f"It was rendered in {len(pieces)} pieces.")
        SplitJob(job, job.settings.smart).join([_piece(file_job, each) for each in pieces], meter)
        return job.report(meter.seconds + sum(result.report.seconds for result in results))

    result = _with_job(file_job, work)
    for frames in pieces:
        _piece(file_job, frames).path.unlink(missing_ok=True)
    return _synced(file_job, result)
