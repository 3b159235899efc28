"""Rendering many small pictures as one job, where they differ only in their pixels.

Planning a job takes far longer than drawing a sprite. So such pictures share one plan, and are drawn
as the cells of a sprite sheet are.
"""

import math
import pickle
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import NoReturn

from vfx.effects.footage import FootageEffect
from vfx.effects.named import people_of
from vfx.job.options import Settings
from vfx.job.plan.binding import scene_of
from vfx.job.plan.pixel_art import is_pixel_art
from vfx.job.plan.timing import SourceFrame
from vfx.job.run.job import Job
from vfx.media.output import Output
from vfx.media.source import Source
from vfx.render.executor import Rendered
from vfx.timeline import Timeline

_MOST_PIXELS = 256 * 256


class NeedsOwnJob(Exception):
    """Each picture must be rendered alone, as when an effect looks at its source."""


def _may_share_plans(timeline: Timeline, settings: Settings) -> bool:
    """Whether a still picture's job can be planned with no more than its `plan_key`."""
    may_move = settings.duration or settings.audio or settings.flipbook
    if may_move or settings.reads_sheet or settings.focus:
        return False
    return not any(
        isinstance(effect, FootageEffect) or any(people_of(effect)) for effect in timeline
    )


def plan_key(
    source: Source, output: Output, timeline: Timeline, settings: Settings
) -> Hashable | None:
    """A key that is equal for small pictures whose jobs have the same plan. Others have None.

    It must hold all that `bind` reads from a still's pixels.
    """
    frame = source.first
    if not source.still or output.format.muxer or math.prod(frame.size) > _MOST_PIXELS:
        return None
    if not _may_share_plans(timeline, settings):
        return None
    live = (effect.parsed for effect in timeline if not effect.common("mute"))
    analyses = [effect.analyze(lambda: [frame]) for effect in live]
    chosen = pickle.dumps([(dict(each.values), each.notes) for each in analyses])
    shape = frame.size, frame.geometry, source.pixel_aspect
    is_art = settings.size is not None and is_pixel_art(frame)  # which is scaled another way
    return *shape, is_art, frame.color, frame.alpha, source.is_transparent(), output.format, chosen


def draw_alike(first: Job, sources: Sequence[Source]) -> list[tuple[SourceFrame, Rendered]]:
    """Draw a job's picture for each of these sources, whose `plan_key` is that of its own."""

    def refuse(*_: object) -> NoReturn:
        raise NeedsOwnJob

    if math.prod(first.layout.first[0].size) > _MOST_PIXELS:  # once it is scaled and padded
        refuse()
    plan = first.plan.for_source(replace(first.plan.source, samples=refuse))
    scene = scene_of(first.source, first.layout, plan)._replace(source=refuse)
    [(time, duration)] = first.timing.times()
    cells = [first.layout.cells(source.first)[0] for source in sources]
    with first.open_renderer() as renderer:
        results = renderer.draw_each(scene, time, cells)
    frames = (SourceFrame([cell], time, duration) for cell in cells)
    return list(zip(frames, results, strict=True))
