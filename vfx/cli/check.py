from pathlib import Path
from typing import Annotated, Any

import typer

from vfx.cli import options as shared
from vfx.cli.printing import remarks, table
from vfx.core.errors import UsageError

EXAMPLE = "vfx check scene.toml --input in.mp4"
_ROWS = 200


@shared.with_options(
    ("audio", "duration", "fps", "start_timecode", "size", "pad", "cells", "strict")
)
def check(
    timeline: Annotated[Path | None, typer.Argument(help="A TOML or JSON timeline.")] = None,
    effect: shared.EffectLines = None,
    input: Annotated[
        Path | None, typer.Option(help="Settles frames, percentages and ends.")
    ] = None,
    **options: Any,
) -> None:
    """Check a timeline, and list what happens when."""
    from vfx.job.commands.check import check

    if not (timeline or effect):
        raise UsageError("Name a timeline file, or give -e.")
    found = check(shared.timeline_of(timeline, effect), input, **options)
    table(
        ("start", "end", "frames" if input else "", "effect", "with"),
        ((x.start, x.end, x.frames, x.effect, x.values) for x in found.events[:_ROWS]),
    )
    if len(found.events) > _ROWS:
        typer.echo(f"and {len(found.events) - _ROWS:,} more.")
    remarks(found.notes, found.warnings)
