from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import vfx
from vfx.cli import options as shared
from vfx.cli.printing import event, remarks, showing, table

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
        str | None, typer.Option(metavar="EXT", help="The outputs' extension; else each input's.")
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
    with showing(progress, "files") as advance:
        reports = vfx.batch(
            inputs,
            out_dir,
            shared.timeline_of(timeline, effect),
            format=format,
            jobs=jobs,
            timeout=timeout,
            scheduler=scheduler,
            on_file=_announce if as_json else None,
            on_progress=advance,
            **options,
        )
    counts = {s: sum(each.status == s for each in reports) for s in ("done", "skipped", "failed")}
    if as_json:
        event("done", files=len(reports), written=counts.pop("done"), **counts)
    else:
        _summarise(reports, counts)
    if counts["failed"]:
        raise typer.Exit(1)


def _announce(file: "FileReport") -> None:
    details = asdict(file.report) if file.report else {"message": file.error} if file.error else {}
    event("file", **{"input": file.input, "output": file.output, "status": file.status, **details})


def _summarise(reports: "list[FileReport]", counts: dict[str, int]) -> None:
    def gathered(kind: str) -> list[str]:
        """Each remark once, with the first file that it is about."""
        about: dict[str, list[Path]] = {}
        for each in reports:
            for line in getattr(each.report, kind, ()):
                about.setdefault(line, []).append(each.input)
        return [
            f"{first}{f' and {len(rest)} more' * bool(rest)}: {line}"
            for line, (first, *rest) in about.items()
        ]

    remarks(gathered("notes"), gathered("warnings"))
    if counts["failed"]:
        table(("failed", "why"), ((str(x.input), x.error) for x in reports if x.error), err=True)
    typer.echo("{done} written, {skipped} up to date, {failed} failed".format(**counts), err=True)
