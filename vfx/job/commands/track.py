"""The tracking job: a box on one frame in, a track through the whole clip out."""

import math
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace
from fractions import Fraction
from itertools import takewhile
from pathlib import Path

import cv2
import numpy as np

from vfx.analysis.motion import Sighting, Tracker
from vfx.analysis.tables import read_track
from vfx.core import files
from vfx.core.color import Array
from vfx.core.errors import Diagnostics, UsageError, located
from vfx.core.frame import Frame
from vfx.effects.builtin.marker import Marker
from vfx.effects.imaging.canvas import Canvas
from vfx.job.commands.apply import apply
from vfx.job.plan.timing import moment
from vfx.job.report import Cancel, Meter, OnProgress
from vfx.job.run.pipeline import read_ahead
from vfx.media import open_source
from vfx.media.output import Output
from vfx.media.source import Source
from vfx.values import text, units
from vfx.values.times import Clock, read_time
from vfx.values.tracks import COLUMNS, Track, table_named

_TARGET, _LARGEST = 30, 960  # pixels that the target is worked on at, and that the frame may have
_CHUNK_BYTES = 200_000_000


def track(
    input: files.PathLike,
    output: files.PathLike | None = None,
    *,
    box: str | Sequence[float | str] | None = None,
    time: float | Fraction | str = 0,
    show: files.PathLike | None = None,
    overwrite: bool = False,
    on_progress: OnProgress | None = None,
    cancel: Cancel | None = None,
) -> Track:
    """Follow what is in `box` (left, top, width, height) at `time`, forward and backward.

    The result can be any effect's `center` or `track`. `output` saves it as a CSV, and `show`
    writes the clip with it drawn on. With no box, `input` is a saved track to load.
    """
    if box is None:
        if not table_named(input):
            raise UsageError("Say what to follow, as in --box 0.47,0.39,0.07,0.12.")
        return read_track(Path(input), Clock())
    if output is not None and Path(output).suffix.lower() != ".csv":
        raise UsageError(f"{output}: a track is a CSV file. Name it .csv.")
    source = open_source(Path(input), Diagnostics())
    if source.still:
        raise UsageError(f"{input} is a still picture, so nothing in it moves.")
    if output is not None:
        files.check_output(Path(output), source.files, overwrite)
    if show is not None:
        Output.at(Path(show), overwrite).check(source.files)
    with located("--time", UsageError):
        spec = read_time(time)
    found = _followed(
        source,
        _box(box, source),
        moment("--time", spec, source.clock, True),
        Meter(on_progress, cancel),
    )
    if output is not None:
        found.save(output, overwrite)
        found = replace(found, path=Path(output).absolute())
    if show is not None:
        apply(
            input,
            show,
            Marker(track=found),
            overwrite=overwrite,
            on_progress=on_progress,
            cancel=cancel,
        )
    return found


def _box(raw: str | Sequence[float | str], source: Source) -> tuple[float, ...]:
    """In shown heights."""
    stage = units.Stage.of(*source.shown_size)
    with located("--box", UsageError):
        parts = text.items(raw)
        if len(parts) != 4:
            raise text.not_a(raw, "left,top,width,height")
        axes = (units.Across(), units.Length()) * 2
        left, top, width, height = (
            axis.settle(axis.read(part), stage)[0] for axis, part in zip(axes, parts, strict=True)
        )
        if min(width, height) * stage.height < 3:
            raise UsageError("it must be at least 3 pixels wide and high.")
        inside = 0 <= left + width / 2 <= stage.aspect and 0 <= top + height / 2 <= 1
        if not inside or width > stage.aspect or height > 1:
            raise UsageError(
                "it reaches far outside the picture. It is left,top,width,height, as fractions or in px."
            )
    return left, top, width, height


def _followed(source: Source, box: tuple[float, ...], start: Fraction, meter: Meter) -> Track:
    (width, height), clock = source.shown_size, source.clock
    zoom = min(_TARGET / (math.sqrt(box[2] * box[3]) * height), _LARGEST / max(width, height), 1)
    size = max(round(width * zoom), 16), max(round(height * zoom), 16)
    scale = np.array([size[0] * height / width, size[1]])
    first, count = int(clock.frame_at(start)), len(clock.ticks)
    meter.total = count

    def small(frame: Frame) -> tuple[Fraction, Array]:
        orientation = frame.geometry.orientation
        stored = cv2.merge(Canvas(frame).ycc(size[::-1] if orientation.swap else size))
        return frame.time, np.ascontiguousarray(orientation.show(stored))

    def between(low: int, high: int) -> Generator[tuple[Fraction, Array], None, None]:
        begin, end = (clock.frame_time(Fraction(index)) for index in (low, high))
        with closing(source.frames(begin)) as frames:
            yield from map(small, takewhile(lambda frame: frame.time < end, frames))

    def backward() -> Generator[tuple[Fraction, Array], None, None]:
        chunk = _CHUNK_BYTES // (3 * size[0] * size[1])
        for high in range(first + 1, 0, -chunk):
            yield from reversed(list(between(max(high - chunk, 0), high)))

    seen: dict[Fraction, Sighting] = {}
    for direction in (between(first, count), backward()):
        tracker = None
        with closing(read_ahead(direction, 4)) as frames:
            for time, image in frames:
                meter.advance(time not in seen)
                if tracker is None:
                    x, y = (np.array(box[:2]) + np.array(box[2:]) / 2) * scale
                    tracker = Tracker(image, x, y, *(box[2:] * scale))
                    seen[time] = Sighting(x, y, 1, 1)
                else:
                    seen[time] = tracker.follow(image)
    times = np.array(sorted(map(float, seen)))
    rows = np.array([seen[time] for time in sorted(seen)]) * (1 / size[0], 1 / size[1], box[3], 1)
    sure = rows[:, 3] > 0
    # Where it was lost, the position is a straight line between sightings, with no confidence.
    bridged = [np.interp(times, times[sure], column[sure]) for column in rows.T[:3]]
    columns = (np.round(column, 5).tolist() for column in (*bridged, rows[:, 3]))
    return Track(times.round(6).tolist(), dict(zip(COLUMNS, columns, strict=True)))
