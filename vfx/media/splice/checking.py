"""Checking a spliced file by decoding it, before it takes its name."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from fractions import Fraction
from hashlib import sha256
from itertools import pairwise, repeat
from pathlib import Path

import numpy as np

from vfx.core.errors import Diagnostics, MediaError, UnsafeSplice
from vfx.core.frame import Frame
from vfx.media.source import NotThisKind
from vfx.media.splice.joining import Splice
from vfx.media.video.reading import VideoSource

_CHECKED_FRAMES = 4  # on each side of a join
_THREADS = 2  # since a decoder's own threads idle while it opens and seeks


class JoinCheck:
    """Checks that a spliced file has the source's times, and decodes exactly at each join.

    Make it before the file is written, since it decodes the frames to compare with meanwhile.
    """

    def __init__(self, splice: Splice) -> None:
        self._splice = splice
        self._piece_paths = {piece.frames.start: piece.path for piece in splice.pieces}
        piece_ends = [piece.frames.stop for piece in splice.pieces]
        joins = sorted({splice.window.start, *self._piece_paths, *piece_ends, splice.window.stop})
        self._after_joins = [range(*pair)[:_CHECKED_FRAMES] for pair in pairwise(joins)]
        self._threads = ThreadPoolExecutor(_THREADS, "vfx-check")
        self._expected = [self._threads.submit(self._expect, each) for each in self._after_joins]

    def run(self, path: Path, heartbeat: Callable[[], None]) -> None:
        """Raise `UnsafeSplice` unless the file at `path` passes."""
        source = self._splice.source
        try:
            result = VideoSource(path, Diagnostics(), salvage=False)
            _check_times(result, source, self._splice.window)
            if self._splice.frames_copied and _presentation(result) != _presentation(source):
                raise UnsafeSplice("the result would not be shown as the source is")
            joins = repeat(result), self._after_joins, self._expected
            for _ in self._threads.map(self._check_join, *joins):
                heartbeat()
        except (MediaError, NotThisKind) as error:
            raise UnsafeSplice("the joined file did not decode") from error

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)

    def _expect(self, after_join: range) -> list[bytes]:
        """Return the digests that the first frames after a join must have."""
        if path := self._piece_paths.get(after_join.start):
            # The rest of a piece is decoded on the way to the join at its end.
            return [_digest(VideoSource(path, Diagnostics(), salvage=False, muxer="mov").first)]
        return list(map(_digest, _frames(self._splice.source, after_join)))

    def _check_join(
        self, result: VideoSource, after_join: range, expected: Future[list[bytes]]
    ) -> None:
        join = after_join.start - self._splice.window.start  # as the result numbers its frames
        before = min(join, _CHECKED_FRAMES)
        found = _frames(result, range(join - before, join + len(after_join)))
        wanted = expected.result()
        if not wanted or list(map(_digest, found[before : before + len(wanted)])) != wanted:
            raise UnsafeSplice(f"the join at frame {after_join.start} did not decode exactly")


def _presentation(source: VideoSource) -> tuple[object, ...]:
    """Return all that decides how a video's samples are shown."""
    first = source.first
    return first.size, first.color, first.alpha, first.geometry, source.pixel_aspect


def _check_times(result: VideoSource, source: VideoSource, window: range) -> None:
    wanted = np.array(source.clock.ticks[window.start : window.stop]) * float(source.tick)
    wanted -= wanted[0]
    found = np.array(result.clock.ticks) * float(result.tick)
    rounding = 0 if result.tick == source.tick else 1.01 * float(result.tick)
    if len(found) != len(wanted) or np.abs(found - wanted).max() > rounding + 1e-9:
        raise UnsafeSplice("its frames would not keep their times")


def _frames(source: VideoSource, numbers: range) -> list[Frame]:
    """Decode some frames in one run. Return none of them if any is missing or at the wrong time."""
    *times, end = (source.clock.frame_time(Fraction(n)) for n in [*numbers, numbers.stop])
    found = list(source.frames_between(times[0], end))
    return found if [frame.time for frame in found] == times else []


def _digest(frame: Frame) -> bytes:
    """Return a hash of a frame's samples, since a long job has too many joins to keep frames."""
    channels = slice(None if frame.color.yuv or frame.alpha else 3)
    digest = sha256()
    for plane in frame.planes:
        digest.update(np.ascontiguousarray(plane[..., channels]).data)
    return digest.digest()
