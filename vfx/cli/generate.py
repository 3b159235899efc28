from typing import Any

import vfx
from vfx.cli import options as shared
from vfx.cli.preload import preload
from vfx.cli.printing import run_job

EXAMPLE = "vfx generate lamp.gif --size 256x512 --duration 8 -e lava"
_FOR_AN_INPUT = ("fit", "focus", "atlas", "animate", "salvage", "smart")


@shared.with_options(name for name in shared.JOB_OPTIONS if name not in _FOR_AN_INPUT)
def generate(
    output: shared.OutputName,
    effect: shared.EffectLines = None,
    timeline: shared.TimelineFile = None,
    format: shared.OutputFormat = None,
    progress: shared.ShowProgress = shared.ProgressStyle.bar,
    **options: Any,
) -> None:
    """Draw effects on a blank picture of --size."""
    preload()
    run_job(
        progress,
        lambda on_progress: vfx.generate(
            output,
            shared.load_timeline(timeline, effect),
            format=format,
            on_progress=on_progress,
            **options,
        ),
    )
