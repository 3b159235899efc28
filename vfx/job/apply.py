"""The main job: a source and a timeline in, a file out."""

from dataclasses import replace
from pathlib import Path
from typing import Unpack

from vfx.errors import Remarks
from vfx.files import PathLike
from vfx.job.binding import blank_source
from vfx.job.options import Options, Settings
from vfx.job.report import Cancel, Meter, OnProgress, Report
from vfx.job.run import Job
from vfx.media import open_source
from vfx.media.output import Output
from vfx.timeline import Effects, Timeline


def apply(
    input: PathLike,
    output: PathLike,
    effects: Effects = (),
    *,
    on_progress: OnProgress | None = None,
    cancel: Cancel | None = None,
    **options: Unpack[Options],
) -> Report:
    """Write `input` with `effects` on it to `output`, whose extension picks the format.

    `on_progress` is called after each frame. Once `cancel` is set or returns true, the job
    raises `Cancelled` and leaves no output.
    """
    meter = Meter(on_progress, cancel)
    settings, timeline = Settings.read(options), Timeline(effects)
    target, remarks = Output.at(Path(output), settings.overwrite), Remarks(settings.strict)
    if not target.sequence:
        target.check([Path(input)])
    source = open_source(Path(input), remarks, salvage=settings.salvage, rate=settings.fps)
    return Job(source, target, timeline, settings, remarks).run(meter)


def generate(
    output: PathLike,
    effects: Effects,
    *,
    on_progress: OnProgress | None = None,
    cancel: Cancel | None = None,
    **options: Unpack[Options],
) -> Report:
    """Like `apply`, on a blank picture of `size`, filled with `background`."""
    meter = Meter(on_progress, cancel)
    settings, timeline = Settings.read(options), Timeline(effects)
    target = Output.at(Path(output), settings.overwrite)
    source = blank_source(settings)
    job = Job(source, target, timeline, replace(settings, size=None), Remarks(settings.strict))
    return job.run(meter)
