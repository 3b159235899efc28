from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import vfx
from vfx.cli import options as shared
from vfx.cli.printing import print_diagnostics, print_event, print_table, show_progress

if TYPE_CHECKING:
    from vfx import FileReport

EXAMPLE = "vfx batch 'clips/*.mp4' --out-dir done --timeline scene.toml"


@shared.with_options(shared.JOB_OPTIONS)
def batch(
    inputs: Annotated[
        list[Path],
        typer.Argument(help="Files, folders and globs, or a CSV of input, output and timeline."),
    ],
    out_dir: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where the results go, in the same folders.")
    ] = None,
    effect: shared.EffectLines = None,
    timeline: shared.TimelineFile = None,
    format: Annotated[
        str | None,
        typer.Option(metavar="EXT", help="The outputs' extension. By default each input's."),
    ] = None,
    jobs: Annotated[str | None, typer.Option(metavar="N", help="Files at a time.")] = None,
    timeout: Annotated[
        str | None, typer.Option(metavar="T", help="Give up on a file after this long.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    progress: shared.ShowProgress = shared.ProgressStyle.bar,
    **options: Any,
) -> None:
    """Put effects on many files. Run it again to do only what is missing or changed."""
    as_json = progress is shared.ProgressStyle.json
    with show_progress(progress, "files") as on_progress:
        reports = vfx.batch(
            inputs,
            out_dir,
            shared.load_timeline(timeline, effect),
            format=format,
            jobs=jobs,
            timeout=timeout,
            scheduler=scheduler,
            on_file=_print_file_event if as_json else None,
            on_progress=on_progress,
            **options,
        )
    counts = Counter(each.status for each in reports)
    if as_json:
        for note in reports.notes:
            print_event("note", message=note)
        for warning in reports.warnings:
            print_event("warning", message=warning)
        print_event(
            "done",
            files=len(reports),
            written=counts["done"],
            skipped=counts["skipped"],
            failed=counts["failed"],
        )
    else:
        print_diagnostics(reports.notes, reports.warnings, limit=None)
        _print_details(reports)
        typer.echo(
            f"{counts['done']} written, {counts['skipped']} up to date, {counts['failed']} failed",
            err=True,
        )
    if counts["failed"]:
        raise typer.Exit(1)


def _print_file_event(file: "FileReport") -> None:
    fields: dict[str, object] = {"input": file.input, "output": file.output, "status": file.status}
    if file.report:
        fields |= asdict(file.report)
    elif file.error:
        fields["message"] = file.error
    print_event("file", **fields)


def _print_details(reports: "list[FileReport]") -> None:
    written = [(each.input, each.report) for each in reports if each.report]
    print_diagnostics(
        _group_messages((path, report.notes) for path, report in written),
        _group_messages((path, report.warnings) for path, report in written),
    )
    if failures := [(str(each.input), each.error) for each in reports if each.error]:
        print_table(("failed", "why"), failures, err=True)


def _group_messages(messages_by_file: Iterable[tuple[Path, Iterable[str]]]) -> Iterator[str]:
    """Yield each message once, with the first file that it is about and a count of the rest."""
    files_by_message: dict[str, list[Path]] = {}
    for path, messages in messages_by_file:
        for message in messages:
            files_by_message.setdefault(message, []).append(path)
    for message, (first, *rest) in files_by_message.items():
        if rest:
            yield f"{first} and {len(rest)} more: {message}"
        else:
            yield f"{first}: {message}"
