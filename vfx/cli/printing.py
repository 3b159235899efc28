"""Progress, summaries and tables."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict

import typer

from vfx.cli.options import ProgressStyle
from vfx.core.errors import VfxError
from vfx.job.report import OnProgress, Report


def event(name: str, **fields: object) -> None:
    typer.echo(json.dumps({"event": name, **fields}, default=str), err=True)


@contextmanager
def _bar(unit: str) -> Iterator[OnProgress]:
    from rich import progress as rich
    from rich.console import Console

    columns = (
        rich.BarColumn(),
        rich.MofNCompleteColumn(),
        rich.TextColumn(unit + ", {task.fields[fps]:.0f} a second,"),
        rich.TimeRemainingColumn(compact=True),
        rich.TextColumn("left"),
    )
    with rich.Progress(
        *columns, console=Console(stderr=True), transient=True, refresh_per_second=5
    ) as bar:
        task = bar.add_task("", total=None, fps=0)
        yield lambda now: bar.update(task, completed=now.frames, total=now.total, fps=now.fps)


@contextmanager
def showing(style: ProgressStyle, unit: str = "frames") -> Iterator[OnProgress | None]:
    """What to call as a job goes on. As JSON, a failure is an event too."""
    if style is ProgressStyle.json:
        try:
            yield lambda now: event(
                "progress",
                **{unit: now.frames},
                total=now.total,
                seconds=now.seconds,
                fps=round(now.fps, 2),
            )
        except VfxError as error:
            event("error", message=str(error), status=error.status)
            raise typer.Exit(error.status) from error
    elif style is ProgressStyle.bar and sys.stderr.isatty():
        with _bar(unit) as advance:
            yield advance
    else:
        yield None


def run_job(style: ProgressStyle, job: Callable[[OnProgress | None], Report]) -> None:
    """Run it with its progress showing, and print how it went."""
    with showing(style) as advance:
        report = job(advance)
    if style is ProgressStyle.json:
        event("done", **asdict(report), fps=round(report.fps, 2))
        return
    remarks(report.notes, report.warnings)
    frames, speed = (
        ("frame", "") if report.frames_read == 1 else ("frames", f" ({report.fps:.0f} a second)")
    )
    renderer = f", on {report.renderer}" if report.renderer else ""
    copied = f" and {report.frames_copied} copied untouched" if report.frames_copied else ""
    typer.echo(
        f"{report.output}: {report.frames_changed} of {report.frames_read} {frames} changed{copied}, "
        f"in {report.seconds:.1f} s{speed}{renderer}",
        err=True,
    )


def remarks(notes: Iterable[str], warnings: Iterable[str]) -> None:
    for label, color, lines in (
        ("Note:", None, list(notes)),
        ("Warning:", "yellow", list(warnings)),
    ):
        for line in lines[:20] + [f"and {len(lines) - 20} more."] * (len(lines) > 20):
            typer.echo(f"{typer.style(label, fg=color)} {line}", err=True)


def table(headings: Sequence[str], rows: Iterable[Sequence[str]], err: bool = False) -> None:
    from rich.console import Console
    from rich.table import Table

    grid = Table(box=None, pad_edge=False, show_header=any(headings))
    for heading in headings:
        grid.add_column(heading, overflow="fold")
    for row in rows:
        grid.add_row(*row)
    width = None if (sys.stderr if err else sys.stdout).isatty() else 160
    Console(markup=False, emoji=False, highlight=False, width=width, stderr=err).print(grid)
