"""The frames that a job draws on: the source's own, or its footage under a plan's time effects."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np

from vfx.core.frame import Frame
from vfx.job.plan.plan import Plan
from vfx.job.plan.timing import SourceFrame, Timing
from vfx.job.run.pipeline import read_ahead

Prepare = Callable[[Frame], list[Frame]]


def source_frames(
    plan_at: Callable[[Fraction], Plan],
    timing: Timing,
    prepare: Prepare,
    depth: int,
    pans: bool = False,
    as_layer: bool = False,
) -> Generator[SourceFrame, None, None]:
    """Each frame to write. `plan_at` gives the plan for a time, and `depth` frames are read ahead.

    `prepare` and `pans` are as for `Timing.frames`. With `as_layer`, a frame that time effects have
    changed comes with a layer of that change.
    """
    if not plan_at(timing.start).has_footage_effects:
        return read_ahead(timing.frames(prepare, pans), depth, timing.source.interrupt)
    return _footage_frames(plan_at, timing, prepare, depth, pans, as_layer)


def _footage_frames(
    plan_at: Callable[[Fraction], Plan],
    timing: Timing,
    prepare: Prepare,
    depth: int,
    pans: bool,
    as_layer: bool,
) -> Generator[SourceFrame, None, None]:
    """Frames are pulled by time, so that those behind a long freeze are not even decoded."""
    from vfx.job.plan.footage import Footage

    source, plan = timing.source, plan_at(timing.start)
    footage = Footage(plan, partial(plan.source.assets.reader, source))
    previous, cells = None, []
    with closing(_times(timing, depth)) as times:
        for time, duration in times:
            footage.plan = plan_at(time)
            frame, shown = footage.at(time, timing.slack)
            if shown and source.has_captions:  # which run on with the sound
                frame = replace(frame, decoded=footage.plain(time + timing.slack).decoded)
            if pans and source.still:
                frame = replace(frame, time=Fraction(footage.plan.retiming.moment(time).time))
            if frame is not previous:
                previous, cells = frame, prepare(frame)
            layers = None
            if shown and as_layer:
                layers = list(_changes(prepare(footage.plain(time + timing.slack)), cells))
            yield SourceFrame(cells, time, duration, shown, layers)


def _times(timing: Timing, depth: int) -> Generator[tuple[Fraction, Fraction], None, None]:
    """When each frame is shown, and for how long. Of a stream, only reading it can tell."""
    if not timing.source.is_stream:
        yield from timing.times()
        return
    with closing(read_ahead(timing.frames(lambda _: []), depth, timing.source.interrupt)) as frames:
        for frame in frames:
            yield frame.time, frame.duration


def _changes(before: list[Frame], after: list[Frame]) -> Iterator[Frame]:
    """For each cell, a layer that is opaque wherever the picture has changed."""
    from vfx.render.layer import layer_of

    for old, new in zip(before, after, strict=True):
        yield layer_of(old, new, {"solid": np.full(old.size[::-1], 65535, np.uint16)})


def as_layers(source: SourceFrame, results: list[Frame]) -> list[Frame]:
    """The layers to write. The renderer has made one of each cell that it changed."""
    from vfx.render.layer import empty_layer

    layers = []
    for number, (cell, result) in enumerate(zip(source.cells, results, strict=True)):
        if source.layers is None:
            layers.append(empty_layer(cell) if result is cell else result)
        elif result is cell:
            layers.append(source.layers[number])
        else:
            from vfx.effects.imaging.mixing import laid_on

            layers.append(laid_on(source.layers[number], result))
    return layers
