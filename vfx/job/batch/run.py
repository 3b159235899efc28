"""The batch job: many inputs in, a report for each out."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import Any, Literal, SupportsFloat, SupportsIndex, Unpack

from vfx.core.errors import Diagnostics, UsageError, VfxError, located
from vfx.core.files import PathLike, require_file, stamp_of
from vfx.core.process import cores
from vfx.job.batch import manifest
from vfx.job.batch.dispatch import Dispatcher, is_video
from vfx.job.batch.items import Item, check_outputs, default_output
from vfx.job.batch.journal import ResumeJournal
from vfx.job.batch.opening import Failure, FileJob
from vfx.job.batch.pools import Cluster, LocalPool, Pool
from vfx.job.batch.recipes import Recipe, make_recipe
from vfx.job.batch.search import find_inputs
from vfx.job.batch.staging import Staging
from vfx.job.options import Options, Settings
from vfx.job.plan.schedule import positive
from vfx.job.report import Cancel, Meter, OnProgress, Report
from vfx.media.formats import suffix_named
from vfx.timeline import Effects, Timeline
from vfx.values.kinds import read_whole
from vfx.values.times import Clock, read_time

_Status = Literal["done", "skipped", "failed"]
# For each row's timeline, or None, its recipe or the reason that it has none.
_Recipes = dict[Path | None, Recipe | Failure]


@dataclass(frozen=True)
class FileReport:
    """What became of one of a batch's files."""

    input: Path
    output: Path
    status: _Status  # one that is up to date is skipped
    report: Report | None = None
    error: str = ""


class BatchReport(list[FileReport]):
    """A report for each file, in the inputs' order, with what there is to say of the whole batch."""

    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


def batch(
    inputs: PathLike | Iterable[PathLike],
    out_dir: PathLike | None = None,
    effects: Effects = (),
    *,
    format: str | None = None,
    jobs: SupportsIndex | str | None = None,
    timeout: SupportsFloat | str | None = None,
    scheduler: str | None = None,
    on_file: Callable[[FileReport], object] | None = None,
    on_progress: OnProgress | None = None,
    cancel: Cancel | None = None,
    **options: Unpack[Options],
) -> BatchReport:
    """Like `apply`, for files, folders and globs, or for the rows of a CSV.

    A file that fails is reported, and not raised. `on_file` is called as each file ends, and
    `on_progress` counts files where `apply`'s counts frames.
    """
    meter = Meter(on_progress, cancel)
    settings = Settings.read(options)
    common_effects = Timeline(effects)
    with located("--jobs", UsageError):
        workers = None if jobs is None else read_whole(jobs, 1, 1024)
    timeout_seconds = _read_timeout(timeout)
    named = _paths_of(inputs)
    out_folder = None if out_dir is None else Path(out_dir)
    diagnostics = Diagnostics(settings.strict)
    items = _list_items(named, out_folder, suffix_named(format) if format else None, diagnostics)
    worker_options: dict[str, Any] = {
        **{name: raw for name, raw in options.items() if raw is not None and raw is not False},
        "all": None,  # which is in the recipes' effects
        **{name: path.absolute() for name, path in settings.files.items()},
    }
    recipes = _make_recipes(items, common_effects, settings, worker_options)
    check_outputs(items, _other_files_read(named, common_effects, recipes))

    meter.total = len(items)
    with (
        closing(ResumeJournal(out_folder or named[0].parent, settings.overwrite)) as journal,
        closing(Staging()) as staging,
    ):
        meter.advance(0)
        run = _Run(journal, staging, meter, on_file)
        for item in items:
            run.add(item, recipes[item.timeline], worker_options, timeout_seconds)
        if run.jobs:
            if scheduler is None:
                _fetch_models(recipes, meter)
            with _open_pool(run.jobs, workers, scheduler) as pool:
                Dispatcher(pool, run.finish).run(run.jobs, meter.check_cancelled)
    result = BatchReport(run.reports[item] for item in items)
    result.notes = tuple(diagnostics.notes)
    result.warnings = tuple(diagnostics.warnings)
    return result


class _Run:
    """Makes a job of each item that needs one, and records how each item ends."""

    def __init__(
        self,
        journal: ResumeJournal,
        staging: Staging,
        meter: Meter,
        on_file: Callable[[FileReport], object] | None,
    ) -> None:
        self.jobs: list[FileJob] = []
        self.reports: dict[Item, FileReport] = {}
        self._journal = journal
        self._staging = staging
        self._meter = meter
        self._on_file = on_file
        self._working_folder = Path.cwd()
        self._pending: dict[Path, tuple[Item, str]] = {}  # with its fingerprint, by staged path

    def add(
        self,
        item: Item,
        recipe: Recipe | Failure,
        options: Mapping[str, Any],
        timeout: float | None,
    ) -> None:
        if isinstance(recipe, Failure):
            self._report(item, "failed", error=recipe.reason)
            return
        fingerprint = f"{recipe.digest} {stamp_of(item.input)}"
        try:
            require_file(item.input)
            staged = self._staging.folder_for(item.output) / str(len(self.jobs))
            up_to_date = self._journal.is_up_to_date(item, fingerprint)
        except VfxError as error:
            self._report(item, "failed", error=str(error))
            return
        if up_to_date:
            self._report(item, "skipped")
            return
        self._pending[staged] = item, fingerprint
        paths = self._working_folder / item.input, self._working_folder / item.output, staged
        self.jobs.append(FileJob(*paths, recipe.pickled_effects, options, timeout))

    def finish(self, job: FileJob, result: Report | Failure) -> None:
        item, fingerprint = self._pending.pop(job.staged)
        if isinstance(result, Failure):
            reason = result.reason.replace(str(job.input), str(item.input))
            self._report(item, "failed", error=reason)
            return
        try:
            self._journal.commit(item, job.staged, fingerprint)
        except VfxError as error:
            self._report(item, "failed", error=str(error))
        else:
            self._report(item, "done", replace(result, output=item.output))

    def _report(
        self, item: Item, status: _Status, report: Report | None = None, error: str = ""
    ) -> None:
        self.reports[item] = FileReport(item.input, item.output, status, report, error)
        if self._on_file:
            self._on_file(self.reports[item])
        self._meter.advance()


def _paths_of(inputs: PathLike | Iterable[PathLike]) -> list[Path]:
    if isinstance(inputs, str | os.PathLike) or not isinstance(inputs, Iterable):
        inputs = [inputs]
    listed = list(inputs)
    if not all(isinstance(each, str | os.PathLike) for each in listed):
        raise UsageError("A batch names its outputs after its inputs, so those must be paths.")
    return list(map(Path, listed))


def _read_timeout(raw: SupportsFloat | str | None) -> float | None:
    if raw is None:
        return None
    with located("--timeout", UsageError):
        return float(positive("", read_time(raw), Clock(), Fraction(0)))


def _list_items(
    named: Sequence[Path], out_dir: Path | None, suffix: str | None, diagnostics: Diagnostics
) -> list[Item]:
    if not named:
        raise UsageError("Name some files, folders or globs, or a CSV.")
    if any(path.suffix.lower() in manifest.SUFFIXES for path in named):
        if len(named) > 1:
            raise UsageError("A CSV lists the whole batch. Name it alone.")
        return manifest.read_manifest(named[0], out_dir, suffix, diagnostics)
    if out_dir is None:
        raise UsageError("Say where the results go, with --out-dir.")
    inputs = find_inputs(named, out_dir, diagnostics)
    return [Item(path, default_output(out_dir, name, suffix)) for path, name in inputs.items()]


def _make_recipes(
    items: Sequence[Item], common: Timeline, settings: Settings, options: Mapping[str, Any]
) -> _Recipes:
    """A fault in the common effects is raised. One in a row's timeline fails only its rows."""
    recipes: _Recipes = {None: make_recipe(common.resolved(settings.all), options)}
    for item in items:
        if item.timeline and item.timeline not in recipes:
            try:
                effects = (Timeline.load(item.timeline) + common).resolved(settings.all)
                recipes[item.timeline] = make_recipe(effects, options)
            except VfxError as error:
                recipes[item.timeline] = Failure(str(error))
    return recipes


def _other_files_read(named: Sequence[Path], common: Timeline, recipes: _Recipes) -> set[Path]:
    """Return every file that the batch reads besides its inputs."""
    paths = {path for path in named if path.suffix.lower() in manifest.SUFFIXES}
    paths.update(timeline for timeline in (common.path, *recipes) if timeline)
    for recipe in recipes.values():
        if isinstance(recipe, Recipe):
            paths.update(recipe.files_read)
    return paths


def _fetch_models(recipes: _Recipes, meter: Meter) -> None:
    """Fetch the models that find people here, where that can show its progress and fail once."""
    if any(isinstance(recipe, Recipe) and recipe.names_people for recipe in recipes.values()):
        from vfx.analysis.people.models import model_files

        model_files(meter.report)


def _open_pool(jobs: Sequence[FileJob], workers: int | None, scheduler: str | None) -> Pool:
    if scheduler:
        return Cluster(scheduler, workers)
    if workers is None:
        workers = cores()
        if any(map(is_video, jobs)):
            # A video's encoder has threads of its own, and needs hundreds of megabytes.
            workers = min(max(workers // 4, 2), workers)
    return LocalPool(min(workers, len(jobs)))
