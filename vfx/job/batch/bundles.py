"""A worker's rendering of several small files, of which those that are alike are drawn together."""

import time
from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import partial

from vfx.core.errors import Diagnostics
from vfx.job.batch.opening import Failure, FileJob, OpenFile, attempt, open_file, read_settings
from vfx.job.commands.apply import run
from vfx.job.plan.timing import SourceFrame
from vfx.job.report import Meter, Report
from vfx.job.run.alike import draw_alike, plan_key
from vfx.job.run.job import Job
from vfx.render.executor import Rendered


def render_bundle(file_jobs: Sequence[FileJob]) -> list[Report | Failure]:
    """Render files that have the same options, and no timeout."""
    settings = attempt(partial(read_settings, file_jobs[0]))
    if isinstance(settings, Failure):
        return [settings] * len(file_jobs)
    results: dict[int, Report | Failure] = {}
    groups: defaultdict[Hashable, dict[int, OpenFile]] = defaultdict(dict)
    for number, file_job in enumerate(file_jobs):
        file = attempt(partial(open_file, file_job, settings))
        if isinstance(file, Failure):
            results[number] = file
            continue
        key = attempt(partial(plan_key, file.source, file.output, file.effects, settings))
        if key is None or isinstance(key, Failure):
            results[number] = _render_alone(file)  # now, since it may be large once decoded
        else:
            groups[file_job.effects, key][number] = file
    for group in groups.values():
        results.update(zip(group, _render_alike(list(group.values())), strict=True))
    return [results[number] for number in range(len(file_jobs))]


def _render_alone(file: OpenFile) -> Report | Failure:
    meter = Meter(None, None)
    return attempt(lambda: run(Job(*file, meter), meter))


def _render_alike(files: Sequence[OpenFile]) -> list[Report | Failure]:
    """If they cannot be drawn together, for any reason, each is tried alone and says why."""
    began = time.perf_counter()

    def draw() -> tuple[Job, list[tuple[SourceFrame, Rendered]]]:
        # What the plan has to say goes to every file, and so is kept apart from the first one's.
        shared = Job(*files[0]._replace(diagnostics=Diagnostics()))
        return shared, draw_alike(shared, [file.source for file in files])

    drawn = attempt(draw) if len(files) > 1 else None
    if drawn is None or isinstance(drawn, Failure):
        return list(map(_render_alone, files))
    shared, pictures = drawn
    seconds = (time.perf_counter() - began) / len(files)

    def write(file: OpenFile, source: SourceFrame, rendered: Rendered) -> Report:
        meter = Meter(None, None)
        job = shared.copy_for(file.source, file.output, file.diagnostics)
        job.write_drawn(source, rendered)
        return job.report(seconds + meter.seconds)

    return [
        attempt(partial(write, file, *each)) for file, each in zip(files, pictures, strict=True)
    ]
