from typing import Annotated, Any

from typer import Argument

import vfx
from vfx.cli import options as shared
from vfx.cli.preload import preload
from vfx.cli.printing import run_job

EXAMPLE = 'vfx apply in.mp4 out.mp4 -e "shockwave start=1.2 center=0.3,0.6"'


@shared.with_options(shared.JOB_OPTIONS)
def apply(
    input: Annotated[
        str,
        Argument(
            help="A video, a picture, pictures such as frames/%04d.png, or - for the standard input."
        ),
    ],
    output: shared.OutputName,
    effect: shared.EffectLines = None,
    timeline: shared.TimelineFile = None,
    format: shared.OutputFormat = None,
    progress: shared.ShowProgress = shared.ProgressStyle.bar,
    **options: Any,
) -> None:
    """Put effects on a video or a picture."""
    preload()
    run_job(
        progress,
        lambda on_progress: vfx.apply(
            input,
            output,
            shared.load_timeline(timeline, effect),
            format=format,
            on_progress=on_progress,
            **options,
        ),
    )
