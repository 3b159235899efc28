"""The matte job: footage in, its people as white on black out."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import SupportsFloat

import numpy as np

from vfx.core.color import BT709, Array, ColorSpace
from vfx.core.errors import Diagnostics, UsageError, located
from vfx.core.files import PathLike
from vfx.core.frame import Frame, Geometry
from vfx.core.reshape import resized
from vfx.effects.imaging.canvas import to_bytes
from vfx.job.commands.inputs import Input, open_whole
from vfx.job.options import Settings
from vfx.job.plan.people import PersonMatte, SourcePeople
from vfx.job.plan.people_counts import nobody_in
from vfx.job.report import Cancel, Meter, OnProgress, Report
from vfx.job.run.job import Job
from vfx.job.run.pipeline import queue_depth, read_ahead, write_behind
from vfx.media.output import Output
from vfx.media.source import Extras, Frames, Source, timed
from vfx.timeline import Timeline
from vfx.values.people import Person
from vfx.values.units import Point

_VIDEO = ColorSpace(BT709, full_range=False, transfer=BT709, primaries=BT709, subsampling=(2, 2))
_X264_MUXERS = ("matroska", "mp4", "mov")


def matte(
    input: Input,
    output: PathLike,
    *,
    point: str | Sequence[SupportsFloat | str] | None = None,
    quality: str | None = None,
    overwrite: bool = False,
    on_progress: OnProgress | None = None,
    cancel: Cancel | None = None,
) -> Report:
    """Write the people in `input` as white on black, frame for frame.

    `point` keeps to the one who is there on the first frame, or who first comes there. The report
    counts the frames that have somebody in them as changed.
    """
    meter, diagnostics = Meter(on_progress, cancel), Diagnostics()
    settings = Settings.read({"overwrite": overwrite, "quality": quality})
    with located("--point", UsageError):
        person = Person(None if point is None else Point().read(point))
    target = Output.at(Path(output), overwrite)
    source = open_whole(input, target, settings, diagnostics)
    if source.still and (target.format.muxer or target.sequence):
        raise UsageError(
            f"{source.path or 'The input'} is a still picture, so its matte is one too. Name it .png."
        )
    if quality is None and target.format.muxer in _X264_MUXERS:
        # A matte is small at any preset, and the usual one would add a fifth to the job.
        settings = replace(settings, preset="ultrafast")
    source_people = SourcePeople(source, meter.report)
    mattes = _Mattes(source, source_people, person, for_video=bool(target.format.muxer))
    job = Job(mattes, target, Timeline([]), settings, diagnostics)
    timing = job.timing
    source_people.slack = timing.slack
    source_people.prepare([source_people.frames_between(timing.start, timing.last)])

    meter.total = timing.count
    depth = queue_depth(mattes.first.planes[0].nbytes, timing.count)

    def frames() -> Frames:
        for each in timing.frames(lambda frame: [frame]):
            job.read += 1
            job.changed += mattes.matte.shows_anyone(each.time)
            yield replace(each.cells[0], time=each.time, duration=each.duration)

    meter.advance(0)
    with target.open(job.request, job.moving) as sink, closing(read_ahead(frames(), depth)) as made:
        write_behind(made, sink.write, depth, meter.advance)
    if job.changed < job.read:
        diagnostics.note(nobody_in(job.read - job.changed, job.read).capitalize())
    return job.report(meter.seconds)


class _Mattes(Source):
    """A source's mattes, as a source of their own with the same clock and nothing else of it."""

    def __init__(
        self, source: Source, source_people: SourcePeople, person: Person, for_video: bool
    ) -> None:
        self.matte = PersonMatte(source_people, person, since=Fraction(0))
        self._source = source
        self._people = source_people.people
        width, height = (max(round(side), 1) for side in source.shown_size)
        self._size = width, height
        self._chroma = np.full(((height + 1) // 2, (width + 1) // 2), 128, np.uint8)
        self._for_video = for_video
        black = self._frame(np.zeros((height, width), np.uint8))
        super().__init__(source.path, black, Extras(mode="L"))
        self.still = source.still
        self.clock = source.clock
        self.plays = source.plays

    @property
    def files(self) -> Sequence[Path]:
        return self._source.files

    def frames(self, start: Fraction = Fraction(0)) -> Frames:
        for number in range(self._people.frame_at(start), self._people.count):
            frame = self._frame(self.matte.frame(self._people.time_of(number)).planes[0])
            yield frame if self.still else timed(frame, self.clock, number)

    def _frame(self, levels: Array) -> Frame:
        levels = resized(levels, self._size)
        if not self._for_video:
            return Frame.of(np.dstack([levels] * 3))
        luma = to_bytes(levels, _VIDEO.spans[0] / 255, _VIDEO.zeros[0])
        geometry = Geometry.of(self._size[0] / self._size[1])
        return Frame((luma, self._chroma, self._chroma), _VIDEO, geometry)
