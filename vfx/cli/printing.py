"""Progress, summaries and tables."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict
from threading import Event, Thread

import typer

from vfx.cli.options import ProgressStyle
from vfx.core.errors import VfxError, explaining_system_errors
from vfx.job.report import STAGES, OnProgress, Progress, Report

_MAX_LINES = 20
_BAR_DELAY, _BAR_INTERVAL = 0.4, 0.2  # seconds


def print_event(name: str, **fields: object) -> None:
    typer.echo(json.dumps({"event": name, **fields}, default=str), err=True)


class _Bar:
    """A progress bar that a thread of its own draws, once a job has run for a moment.

    A shorter job then never loads rich, which would add a sixth to its time.
    """

    def __init__(self, unit: str) -> None:
        self._unit = unit
        self._latest: Progress | None = None
        self._ended = Event()
        self._thread = Thread(target=self._draw, name="vfx-bar", daemon=True)

    def __enter__(self) -> OnProgress:
        self._thread.start()
        return self._note

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._thread.join()

    def _note(self, update: Progress) -> None:
        self._latest = update

    def _draw(self) -> None:
        if self._ended.wait(_BAR_DELAY):
            return
        from rich import progress as rich
        from rich.console import Console

        columns = (
            rich.TextColumn("{task.description}"),
            rich.BarColumn(),
            rich.MofNCompleteColumn(),
            rich.TextColumn("{task.fields[unit]}, {task.fields[fps]:.0f} a second,"),
            rich.TimeRemainingColumn(compact=True),
            rich.TextColumn("left"),
        )
        console = Console(stderr=True)
        bar = rich.Progress(*columns, console=console, transient=True, auto_refresh=False)
        task = bar.add_task("", total=None, fps=0, unit=self._unit)
        with suppress(OSError), bar:  # after SIGHUP the terminal may be gone
            while not self._ended.is_set():
                if update := self._latest:
                    label, counted = STAGES.get(update.stage, ("", self._unit))
                    if label != bar.tasks[0].description:
                        bar.reset(task, description=label, fps=0, unit=counted)
                    total = update.total or None
                    bar.update(task, completed=update.frames, total=total, fps=update.fps)
                bar.refresh()
                self._ended.wait(_BAR_INTERVAL)


@contextmanager
def show_progress(style: ProgressStyle, unit: str = "frames") -> Iterator[OnProgress | None]:
    """Yield the function that shows a job's progress. In JSON, a failure is an event too."""
    if style is ProgressStyle.json:
        try:
            with explaining_system_errors():
                yield lambda update: print_event(
                    "progress",
                    **{unit: update.frames},
                    total=update.total,
                    seconds=update.seconds,
                    fps=round(update.fps, 2),
                    **({"stage": update.stage} if update.stage in STAGES else {}),
                )
        except VfxError as error:
            print_event("error", message=str(error), status=error.status)
            raise typer.Exit(error.status) from error
    elif style is ProgressStyle.bar and sys.stderr.isatty():
        with _Bar(unit) as on_progress:
            yield on_progress
    else:
        yield None


def run_job(
    style: ProgressStyle, job: Callable[[OnProgress | None], Report], changed: str = "changed"
) -> None:
    """Run a job with its progress showing, and print how it went."""
    with show_progress(style) as on_progress:
        report = job(on_progress)
    if style is ProgressStyle.json:
        print_event("done", **asdict(report), fps=round(report.fps, 2))
        return
    if report.pipe_closed:
        return
    print_diagnostics(report.notes, report.warnings)
    typer.echo(report.summary(changed), err=True)


def print_diagnostics(
    notes: Iterable[str], warnings: Iterable[str], limit: int | None = _MAX_LINES
) -> None:
    _print_labelled("Note:", list(notes), limit)
    _print_labelled(typer.style("Warning:", fg="yellow"), list(warnings), limit)


def _print_labelled(label: str, lines: list[str], limit: int | None) -> None:
    shown = lines[:limit]
    for line in shown:
        typer.echo(f"{label} {line}", err=True)
    if len(lines) > len(shown):
        typer.echo(f"{label} and {len(lines) - len(shown)} more.", err=True)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]], err: bool = False) -> None:
    from rich.console import Console
    from rich.table import Table

    grid = Table(box=None, pad_edge=False, show_header=any(headings))
    for heading in headings:
        grid.add_column(heading, overflow="fold")
    for row in rows:
        grid.add_row(*row)
    width = None if (sys.stderr if err else sys.stdout).isatty() else 160
    Console(markup=False, emoji=False, highlight=False, width=width, stderr=err).print(grid)
