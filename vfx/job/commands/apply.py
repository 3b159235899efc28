"""The main job: a source and a timeline in, a file out."""

from dataclasses import replace
from typing import Unpack

from vfx.core.errors import Diagnostics
from vfx.core.files import PathLike
from vfx.job.commands.inputs import Input, open_input
from vfx.job.options import OutputOptions, Settings
from vfx.job.plan.binding import blank_source
from vfx.job.report import Cancel, Meter, OnProgress, Report
from vfx.job.run.job import Job
from vfx.media.output import Output
from vfx.media.pipes import PipeClosed
from vfx.timeline import Effects, Timeline


def apply(
    input: Input,
    output: PathLike,
    effects: Effects = (),
    *,
    on_progress: OnProgress | None = None,
    cancel: Cancel | None = None,
    **options: Unpack[OutputOptions],
) -> Report:
    """Write `input` with `effects` on it to `output`, whose extension picks the format.

    Either may be a FIFO, or "-" for the standard input or output, and `input` may be an array or
    a Pillow image. `on_progress` is called after each frame. Once `cancel` is set or returns true,
    the job raises `Cancelled` and leaves no output.
    """
    meter = Meter(on_progress, cancel)
    settings = Settings.read(options)
    timeline = Timeline(effects)
    target = Output.named(output, settings.overwrite, settings.format, meter.check_cancelled)
    diagnostics = Diagnostics(settings.strict)
    with open_input(input, target, settings, diagnostics, meter) as source:
        return run(Job(source, target, timeline, settings, diagnostics, meter), meter)


def generate(
    output: PathLike,
    effects: Effects,
    *,
    on_progress: OnProgress | None = None,
    cancel: Cancel | None = None,
    **options: Unpack[OutputOptions],
) -> Report:
    """Like `apply`, on a blank picture of `size`, filled with `background`."""
    meter = Meter(on_progress, cancel)
    settings = Settings.read(options)
    timeline = Timeline(effects)
    target = Output.named(output, settings.overwrite, settings.format, meter.check_cancelled)
    source = blank_source(settings)
    if source.first.alpha:  # its colour is in the picture, and must not also be laid under that
        settings = replace(settings, background=None)
    job = Job(source, target, timeline, replace(settings, size=None), Diagnostics(settings.strict))
    return run(job, meter)


def run(job: Job, meter: Meter) -> Report:
    """Render a job, or as much of it as the reader of a pipe takes."""
    try:
        _render(job, meter)
    except PipeClosed:
        return replace(job.report(meter.seconds), pipe_closed=True)
    return job.report(meter.seconds)


def _render(job: Job, meter: Meter) -> None:
    """Render a job: in pieces if `--smart` asks for that and it is safe, and otherwise whole."""
    if job.settings.smart:
        from vfx.job.run.pieces import render_smart

        if not render_smart(job, meter):
            job.render_whole(meter)
    else:
        job.render_whole(meter)
        is_video_to_video = job.output.format.muxer and job.source.codec and not job.source.still
        if is_video_to_video:
            from vfx.job.run.pieces import suggest_smart

            suggest_smart(job)
