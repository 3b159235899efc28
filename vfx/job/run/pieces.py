"""Rendering a video in pieces: only those that effects touch, or all of them side by side."""

import math
import tempfile
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from vfx.core import files
from vfx.core.errors import MediaError, TimelineError, UnsafeSplice, UsageError
from vfx.job.report import Meter
from vfx.job.run.job import Job
from vfx.media.splice.cuts import Cuts
from vfx.media.splice.joining import Piece, Splice
from vfx.media.splice.matching import matched, require_joinable

_WORTH_A_HINT = 0.25  # of the frames, below which a full render mentions --smart
_SHORTEST_PIECE = 2  # seconds
_LONGEST_PIECE = 60


class SplitJob:
    """A job that can be made of pieces. It raises `UnsafeSplice` wherever that stops being so."""

    def __init__(self, job: Job, smart: bool) -> None:
        self._job = job
        self._smart = smart
        self._source = require_joinable(job.request)
        settings = job.settings
        if settings.ping_pong or job.timing.rate:
            raise UnsafeSplice("--fps and --ping-pong give the frames new times")
        if smart and (job.layout.reshapes or settings.layer):
            raise UnsafeSplice("its options change every frame")
        if smart and job.layout.first[0].alpha != self._source.first.alpha:
            raise UnsafeSplice("an effect adds an alpha channel")
        self._request = matched(job.request) if smart else job.request
        self._cuts = Cuts(self._source)
        first = int(job.timing.clock.frame_at(job.timing.start))
        self.window = range(first, first + job.timing.count)

    def touched(self) -> list[range]:
        """Return the ranges of frames that must be encoded again."""
        can_hide_start = self._job.output.format.is_quicktime and self._source.is_quicktime
        ranges = self._cuts.around(self._job.plan.frames(), self.window, can_hide_start)
        if ranges != [self.window]:
            return ranges
        index = self._source.index
        if len(index.entry_points) < len(index.keyframes):
            raise UnsafeSplice(
                "its keyframes lean on earlier frames (open GOPs), so nothing could be copied"
            )
        raise UnsafeSplice("the effects reach every group of frames")

    def pieces(self, wanted: int) -> list[range]:
        """Divide the whole window into about `wanted` pieces."""
        if self._job.plan.stateful:
            raise UnsafeSplice("a shader keeps state")
        rate = self._job.timing.clock.need_rate()
        length = Fraction(len(self.window), wanted)
        length = min(max(length, _SHORTEST_PIECE * rate), _LONGEST_PIECE * rate)
        return self._cuts.pieces(self.window, self._source.index.keyframes, math.floor(length))

    def render(self, piece: Piece, meter: Meter) -> None:
        """Draw and encode one piece, into a file of its own."""
        job = self._job
        start = job.timing.clock.frame_time(Fraction(piece.frames.start))
        end = job.timing.clock.frame_time(Fraction(piece.frames.stop))
        timing = replace(job.timing, start=start, end=end, count=len(piece.frames))
        request = self._request._replace(
            start=start, end=end, with_tracks=False, audio=None, is_piece=True
        )
        try:
            with job.output.sink(piece.path, request, moving=True) as sink:
                job.write(sink, timing, meter)
        except (MediaError, UsageError) as error:
            self._source.require_unchanged()
            if isinstance(error, TimelineError) or not self._smart:
                raise
            # Any other fault than the encoder's will show again in the full render.
            raise UnsafeSplice(f"{request.codec} could not match the source's stream") from error

    def join(self, pieces: Sequence[Piece], meter: Meter) -> None:
        """Write the output from the rendered pieces, and check it."""
        from vfx.media.splice.checking import JoinCheck

        job = self._job
        with (
            job.output.staging() as partial,
            files.unchanged(self._source.path, self._source.stamp),
        ):
            splice = Splice(job.request, self._cuts, self.window, pieces)
            with closing(JoinCheck(splice)) as check:
                splice.write(partial, meter.check_cancelled)
                check.run(partial, meter.check_cancelled)
            job.warn_of_idle()
        job.read = len(self.window)
        job.copied = splice.frames_copied


def render_smart(job: Job, meter: Meter) -> bool:
    """Encode only what effects touch. If that is unsafe, note why, write nothing, return False."""
    try:
        split = SplitJob(job, smart=True)
        ranges = split.touched()
        meter.total = sum(map(len, ranges))
        with (
            files.writing(job.output.path),
            tempfile.TemporaryDirectory(".part", ".vfx-", job.output.folder) as folder,
        ):
            pieces = [Piece(frames, Path(folder, str(frames.start))) for frames in ranges]
            for piece in pieces:
                split.render(piece, meter)
            split.join(pieces, meter)
    except UnsafeSplice as why:
        job.diagnostics.note(f"--smart made a full render, because {why}.")
        job.read = job.changed = meter.frames = 0
        return False
    return True


def suggest_smart(job: Job) -> None:
    """Note after a full render that --smart would have saved most of it, if it would."""
    try:
        split = SplitJob(job, smart=True)
        encoded = sum(map(len, split.touched()))
    except UnsafeSplice:
        return
    if 0 < encoded <= _WORTH_A_HINT * len(split.window):
        job.diagnostics.note(
            f"--smart would have encoded only {encoded:,} of these {len(split.window):,} frames, "
            "and copied the rest untouched."
        )
