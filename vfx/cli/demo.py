from pathlib import Path
from typing import Annotated

import typer

from vfx.cli import options as shared
from vfx.cli.printing import run_job

EXAMPLE = "vfx demo"


def demo(
    folder: Annotated[Path, typer.Argument(help="Where to put it.")] = Path("vfx-demo"),
    overwrite: shared.Overwrite = False,
    progress: shared.ShowProgress = shared.ProgressStyle.bar,
) -> None:
    """Draw sample pictures and clips, and a showcase of the effects."""
    from vfx.demo import showcase

    run_job(progress, lambda on_progress: showcase(folder, overwrite, on_progress))
