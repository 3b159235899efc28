from pathlib import Path
from typing import Annotated

import typer

import vfx
from vfx.cli import options as shared
from vfx.cli.printing import run_job

EXAMPLE = "vfx matte in.mp4 matte.mkv"


def matte(
    input: Annotated[Path, typer.Argument(help="A video or a photo.")],
    output: Annotated[Path, typer.Argument(help="Its extension picks the format.")],
    point: Annotated[
        str | None, typer.Option(metavar="X,Y", help="Keep to the person who is here at first.")
    ] = None,
    quality: Annotated[
        str | None, typer.Option(metavar="NAME", help="As for apply, such as lossless.")
    ] = None,
    overwrite: shared.Overwrite = False,
    progress: shared.ShowProgress = shared.ProgressStyle.bar,
) -> None:
    """Write the people in a video or a photo as white on black."""
    run_job(
        progress,
        lambda on_progress: vfx.matte(
            input,
            output,
            point=point,
            quality=quality,
            overwrite=overwrite,
            on_progress=on_progress,
        ),
        changed="with people",
    )
