"""The batch job: many inputs in, a report for each out."""

import hashlib
import os
import pickle
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import Any, Literal, Unpack

from vfx.core.errors import TimelineError, UsageError, VfxError, located
from vfx.core.files import PathLike, require_file, stamp_of
from vfx.core.process import cores
from vfx.job.batch.dispatch import Dispatcher, is_video
from vfx.job.batch.items import Item, list_items
from vfx.job.batch.journal import ResumeJournal
from vfx.job.batch.pools import Cluster, LocalPool, Pool
from vfx.job.batch.tasks import Failure, FileJob
from vfx.job.options import Options, Settings
from vfx.job.plan.instance import files_of
from vfx.job.plan.schedule import positive
from vfx.job.report import Cancel, Meter, OnProgress, Report
from vfx.timeline import Effects, Timeline
from vfx.values.kinds import read_whole
from vfx.values.times import Clock, read_time
from vfx.values.tracks import Track

_NOT_IN_FINGERPRINT = (
    "overwrite",
    "device",
    "require_gpu",
)  # options that do not change the result


@dataclass(frozen=True)
class FileReport:
    input: Path
    output: Path
    status: Literal["done", "skipped", "failed"]  # one that is up to date is skipped
    report: Report | None = None
    error: str = ""


def batch(
    inputs: PathLike | Iterable[PathLike],
    out_dir: PathLike | None = None,
    effects: Effects = (),
    *,
    format: str | None = None,
    jobs: int | str | None = None,
    timeout: float | str | None = None,
    scheduler: str | None = None,
    on_file: Callable[[FileReport], object] | None = None,
    on_progress: OnProgress | None = None,
    cancel: Cancel | None = None,
    **options: Unpack[Options],
) -> list[FileReport]:
    """`apply` for files, folders and globs, or for the rows of a CSV. Reports are in their order.

    A file that fails is reported, and not raised. `on_file` is called as each ends, and
    `on_progress` counts files where `apply`'s counts frames.
    """
    meter = Meter(on_progress, cancel)
    settings = Settings.read(options)
    common_effects = Timeline(effects)
    with located("--jobs", UsageError):
        workers = None if jobs is None else read_whole(jobs, 1, 1024)
    seconds = None
    if timeout is not None:
        with located("--timeout", UsageError):
            seconds = float(positive("", read_time(timeout), Clock(), Fraction(0)))
    named = [Path(each) for each in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)]
    items = list_items(named, None if out_dir is None else Path(out_dir), format)
    worker_options: dict[str, Any] = {
        **options,
        "audio": settings.audio and settings.audio.absolute(),
    }
    pickled_effects = cache(
        lambda path: _pickle_effects(
            [*(Timeline.load(path) if path else ()), *common_effects], worker_options
        )
    )
    pickled_effects(None)

    meter.total = len(items)
    reports: dict[Item, FileReport] = {}
    pending: dict[Path, tuple[Item, str]] = {}

    def record(item: Item, status: Any, report: Report | None = None, error: str = "") -> None:
        reports[item] = FileReport(item.input, item.output, status, report, error)
        if on_file:
            on_file(reports[item])
        meter.advance()

    def finish(file_job: FileJob, result: Report | Failure) -> None:
        item, fingerprint = pending[file_job.staged]
        try:
            if isinstance(result, Failure):
                raise VfxError(result.reason.replace(str(file_job.input), str(item.input)))
            journal.commit(file_job.staged, item.output, fingerprint)
        except VfxError as error:
            record(item, "failed", error=str(error))
        else:
            record(item, "done", replace(result, output=item.output))

    with closing(ResumeJournal(Path(out_dir or named[0].parent), settings.overwrite)) as journal:
        meter.advance(0)
        file_jobs = []
        for number, item in enumerate(items):
            try:
                require_file(item.input)
                pickled, digest = pickled_effects(item.timeline)
                fingerprint = f"{digest} {item.input.name} {stamp_of(item.input)}"
                staged = journal.staging_folder(item.output) / str(number)
                up_to_date = journal.fingerprint_of(item.output) == fingerprint
            except VfxError as error:
                record(item, "failed", error=str(error))
                continue
            if up_to_date:
                record(item, "skipped")
                continue
            pending[staged] = item, fingerprint
            paths = item.input.absolute(), item.output.absolute(), staged
            file_jobs.append(FileJob(*paths, pickled, worker_options, seconds))
        if file_jobs:
            with _open_pool(file_jobs, workers, scheduler) as pool:
                Dispatcher(pool, finish).run(file_jobs, meter.beat)
    return [reports[item] for item in items]


def _open_pool(file_jobs: list[FileJob], jobs: int | None, scheduler: str | None) -> Pool:
    if scheduler:
        return Cluster(scheduler, jobs)
    # A video's encoder has threads of its own, and needs hundreds of megabytes.
    default_size = min(max(cores() // 4, 2), cores()) if any(map(is_video, file_jobs)) else cores()
    return LocalPool(min(jobs or default_size, len(file_jobs)))


def _pickle_effects(effects: list[Any], options: Mapping[str, Any]) -> tuple[bytes, str]:
    """The effects for a worker, and a digest of all but the input that shapes the result."""
    rooted = Timeline()
    parts: list[object] = []
    for effect in effects:
        for name, raw in effect.given.items():
            if callable(raw):
                raise TimelineError(
                    f"{effect.name}: {name} is a Python function, which cannot be sent to a worker. "
                    "Use an expression, vfx.ramp or vfx.keys."
                )
        given = {
            name: (raw.times, raw.columns) if isinstance(raw, Track) else raw
            for name, raw in effect.given.items()
        }
        used = sorted(path for tables in (False, True) for _, path in files_of(effect, tables))
        parts += [effect.name, sorted(given.items(), key=str), list(map(stamp_of, used))]
        rooted.append(effect.rooted())
    chosen = {
        name: str(raw)
        for name, raw in options.items()
        if name not in _NOT_IN_FINGERPRINT and raw is not None and raw is not False
    }
    parts += [sorted(chosen.items()), options["audio"] and stamp_of(options["audio"])]
    return pickle.dumps(rooted), hashlib.sha256(repr(parts).encode()).hexdigest()[:20]
