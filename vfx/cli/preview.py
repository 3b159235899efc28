from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated, Any

import typer

from vfx.cli import options as shared
from vfx.cli.preload import preload
from vfx.cli.printing import print_diagnostics, show_progress

EXAMPLE = "vfx preview in.mp4 --timeline scene.toml"


@shared.with_options(
    (
        "all",
        "audio",
        "audio_from",
        "duration",
        "fps",
        "start_timecode",
        "size",
        "fit",
        "focus",
        "pad",
        "cells",
        "spacing",
        "margin",
        "atlas",
        "animate",
        "background",
        "quality",
        "overwrite",
        "salvage",
        "device",
    )
)
def preview(
    input: Annotated[
        Path | None, typer.Argument(help="A video or a picture. With none, give --size.")
    ] = None,
    effect: shared.EffectLines = None,
    timeline: Annotated[
        Path | None, typer.Option(metavar="FILE", help="To edit. It need not exist yet.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="What r renders to. By default beside the input."),
    ] = None,
    on_top: Annotated[
        bool, typer.Option("--on-top", help="A small bare window, above the others.")
    ] = False,
    sheet: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a contact sheet, with no window.")
    ] = None,
    **options: Any,
) -> None:
    """Place and tune effects in a window."""
    from vfx.preview.window.client import Window

    with ExitStack() as stack:
        # The window's process is started first, so that it loads while this one does.
        title = f"vfx - {input.name}" if input else "vfx"
        window = None if sheet else stack.enter_context(closing(Window(title, on_top)))
        preload()
        from vfx.preview.app import Preview

        with show_progress(shared.ProgressStyle.bar) as on_progress:
            effects = shared.load_timeline(None, effect)
            session = Preview(input, timeline, effects, options, on_progress)
            if sheet:
                session.write_contact_sheet(sheet)
        try:
            if window:
                session.show(window, output)
            else:
                typer.echo(f"{sheet}: a contact sheet", err=True)
        finally:
            print_diagnostics(session.diagnostics.notes, session.diagnostics.warnings)
