"""The tracking job: a box on one frame in, a track through the whole clip out."""

import math
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple, SupportsFloat

import cv2
import numpy as np

from vfx.analysis.motion import Sighting, Tracker
from vfx.analysis.tables import read_track
from vfx.core import files
from vfx.core.color import Array
from vfx.core.errors import Diagnostics, UsageError, located
from vfx.effects.builtin.marker import Marker
from vfx.effects.imaging.canvas import FrameArrays
from vfx.job.commands.apply import apply
from vfx.job.plan.timing import time_of_option
from vfx.job.report import Cancel, Meter, OnProgress
from vfx.job.run.pipeline import read_ahead
from vfx.media import open_source
from vfx.media.output import Output
from vfx.media.source import Source
from vfx.values import text, units
from vfx.values.times import Clock, read_time
from vfx.values.tracks import COLUMNS, Track, table_named

# Frames are scaled down until the target is about this wide, and their longer side at most this.
_TARGET_PIXELS = 30
_FRAME_PIXELS = 960
# Going backward, this much of the clip is decoded at a time.
_CHUNK_BYTES = 200_000_000

_SmallFrames = Generator[tuple[Fraction, Array], None, None]


class _Box(NamedTuple):
    """A rectangle, measured in heights of the picture as it is shown."""

    left: float
    top: float
    width: float
    height: float


def track(
    input: files.PathLike,
    output: files.PathLike | None = None,
    *,
    box: str | Sequence[SupportsFloat | str] | None = None,
    time: SupportsFloat | str = 0,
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
    first_box = _read_box(box, source)
    start = time_of_option("--time", spec, source.clock, within=True)
    found = _follow(source, first_box, start, Meter(on_progress, cancel))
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


def _read_box(raw: str | Sequence[SupportsFloat | str], source: Source) -> _Box:
    stage = units.Stage.of(*source.shown_size)
    with located("--box", UsageError):
        parts = text.items(raw)
        if len(parts) != 4:
            raise text.not_a(raw, "left,top,width,height")
        axes = (units.Across(), units.Length()) * 2
        left, top, width, height = (
            axis.to_effect_units(axis.read(part), stage)[0]
            for axis, part in zip(axes, parts, strict=True)
        )
        if min(width, height) * stage.height < 3:
            raise UsageError("it must be at least 3 pixels wide and high.")
        inside = 0 <= left + width / 2 <= stage.aspect and 0 <= top + height / 2 <= 1
        if not inside or width > stage.aspect or height > 1:
            raise UsageError(
                "it reaches far outside the picture. It is left,top,width,height, as fractions or in px."
            )
    return _Box(left, top, width, height)


def _working_size(source: Source, box: _Box) -> tuple[int, int]:
    width, height = source.shown_size
    target_pixels = math.sqrt(box.width * box.height) * height
    zoom = min(_TARGET_PIXELS / target_pixels, _FRAME_PIXELS / max(width, height), 1)
    return max(round(width * zoom), 16), max(round(height * zoom), 16)


def _read_forward(source: Source, size: tuple[int, int], first: int, stop: int) -> _SmallFrames:
    """Yield the time and the upright Y, Cb, Cr pixels of these frames, scaled to `size`."""
    begin = source.clock.frame_time(Fraction(first))
    end = source.clock.frame_time(Fraction(stop))
    with closing(source.frames_between(begin, end)) as frames:
        for frame in frames:
            orientation = frame.geometry.orientation
            stored_size = size[::-1] if orientation.swap else size
            stored = cv2.merge(FrameArrays(frame).ycc(stored_size))
            yield frame.time, orientation.show(stored)


def _read_backward(source: Source, size: tuple[int, int], last: int) -> _SmallFrames:
    chunk_frames = _CHUNK_BYTES // (3 * size[0] * size[1])
    for stop in range(last + 1, 0, -chunk_frames):
        yield from reversed(list(_read_forward(source, size, max(stop - chunk_frames, 0), stop)))


def _follow(source: Source, box: _Box, start: Fraction, meter: Meter) -> Track:
    width, height = source.shown_size
    size = _working_size(source, box)
    to_pixels = np.array([size[0] * height / width, size[1]])
    x, y = (box.left + box.width / 2, box.top + box.height / 2) * to_pixels
    target_size = (box.width, box.height) * to_pixels
    first = int(source.clock.frame_at(start))
    meter.total = len(source.clock.ticks)

    sightings: dict[Fraction, Sighting] = {}
    forward = _read_forward(source, size, first, meter.total)
    backward = _read_backward(source, size, first)
    for direction in (forward, backward):
        tracker = None
        with closing(read_ahead(direction, 4)) as frames:
            for time, image in frames:
                # Both directions begin with the same frame, which counts once.
                meter.advance(0 if time in sightings else 1)
                if tracker is None:
                    tracker = Tracker(image, x, y, *target_size)
                    sightings[time] = Sighting(x, y, scale=1, confidence=1)
                else:
                    sightings[time] = tracker.follow(image)
    return _as_track(sightings, size, box)


def _as_track(sightings: dict[Fraction, Sighting], size: tuple[int, int], box: _Box) -> Track:
    """Where the target was lost, its position is a straight line between sightings."""
    times = np.array(sorted(map(float, sightings)))
    x, y, scale, confidence = np.array([sightings[time] for time in sorted(sightings)]).T
    seen = confidence > 0
    measured = (x / size[0], y / size[1], scale * box.height)
    bridged = [np.interp(times, times[seen], column[seen]) for column in measured]
    columns = (np.round(column, 5).tolist() for column in (*bridged, confidence))
    return Track(times.round(6).tolist(), dict(zip(COLUMNS, columns, strict=True)))
