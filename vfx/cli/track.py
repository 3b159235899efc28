from pathlib import Path
from typing import Annotated

import typer

import vfx
from vfx.cli import options as shared
from vfx.cli.printing import print_diagnostics, print_event, show_progress

EXAMPLE = "vfx track in.mp4 ball.csv --box 0.47,0.39,0.07,0.12"


def track(
    input: Annotated[Path, typer.Argument(help="A video.")],
    output: Annotated[Path, typer.Argument(help="A CSV of time,x,y,size,confidence.")],
    box: Annotated[
        str, typer.Option(metavar="L,T,W,H", help="What to follow: left, top, width, height.")
    ],
    time: Annotated[str, typer.Option(metavar="T", help="When it is in the box.")] = "0",
    show: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also write the clip with the track drawn on it."),
    ] = None,
    overwrite: shared.Overwrite = False,
    progress: shared.ShowProgress = shared.ProgressStyle.bar,
) -> None:
    """Follow something through a video."""
    with show_progress(progress) as on_progress:
        found = vfx.track(
            input,
            output,
            box=box,
            time=time,
            show=show,
            overwrite=overwrite,
            on_progress=on_progress,
        )
    seen = sum(map(bool, found.columns["confidence"]))
    if progress is shared.ProgressStyle.json:
        print_event(
            "done", output=output, frames=len(found.times), frames_seen=seen, lost=found.lost()
        )
        return
    warnings = [
        f"The target was lost from {start:.2f} s to {end:.2f} s." for start, end in found.lost()
    ]
    print_diagnostics((), warnings)
    typer.echo(f"{output}: the target was seen in {seen} of {len(found.times)} frames", err=True)
