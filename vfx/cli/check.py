from pathlib import Path
from typing import Annotated, Any

import typer

from vfx.cli import options as shared
from vfx.cli.printing import print_diagnostics, print_table, show_progress
from vfx.core.errors import UsageError

EXAMPLE = "vfx check scene.toml --input in.mp4"
_MAX_ROWS = 200
_OPTIONS = (
    "all", "audio", "audio_from", "duration", "fps", "start_timecode", "size", "fit", "focus",
    "pad", "cells", "spacing", "margin", "atlas", "animate", "strict",
)  # fmt: skip


@shared.with_options(_OPTIONS)
def check(
    timeline: Annotated[Path | None, typer.Argument(help="A TOML or JSON timeline.")] = None,
    effect: shared.EffectLines = None,
    input: Annotated[
        Path | None, typer.Option(help="The clip that frames, % and end refer to.")
    ] = None,
    **options: Any,
) -> None:
    """Check a timeline, and list what happens when."""
    from vfx.job.commands.check import check

    if not (timeline or effect):
        raise UsageError("Name a timeline file, or give -e.")
    with show_progress(shared.ProgressStyle.bar) as on_progress:
        result = check(shared.load_timeline(timeline, effect), input, on_progress, **options)
    print_table(
        ("start", "end", "frames" if input else "", "effect", "with"),
        (
            (event.start, event.end, event.frames, event.effect, event.values)
            for event in result.events[:_MAX_ROWS]
        ),
    )
    if len(result.events) > _MAX_ROWS:
        typer.echo(f"and {len(result.events) - _MAX_ROWS:,} more.")
    print_diagnostics(result.notes, result.warnings)
