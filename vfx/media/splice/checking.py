"""Checking a spliced file by decoding it, before it takes its name."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from fractions import Fraction
from itertools import islice
from pathlib import Path

import numpy as np

from vfx.core.errors import Diagnostics, MediaError, UnsafeSplice
from vfx.core.frame import Frame
from vfx.media.source import NotThisKind
from vfx.media.splice.joining import Piece
from vfx.media.video.reading import VideoSource

_CHECKED_FRAMES = 4  # on each side of a join


def check(
    path: Path,
    source: VideoSource,
    window: range,
    pieces: Sequence[Piece],
    heartbeat: Callable[[], None],
) -> None:
    """Raise `UnsafeSplice` unless the file has the source's times, and decodes exactly at each join."""
    piece_paths = {piece.frames.start: piece.path for piece in pieces}
    piece_ends = [piece.frames.stop for piece in pieces]
    joins = sorted({window.start, *piece_paths, *piece_ends, window.stop})
    copies = sum(len(piece.frames) for piece in pieces) < len(window)

    def check_join(join: int, next_join: int) -> None:
        before = min(join - window.start, _CHECKED_FRAMES)
        after = min(next_join - join, _CHECKED_FRAMES)
        # The rest of a piece is decoded on the way to the join at its end.
        piece = piece_paths.get(join)
        expected = [_open(piece).first] if piece else _frames(source, join, after)
        found = _frames(result, join - window.start - before, before + after)
        is_complete = len(found) == before + after and bool(expected)
        if not (is_complete and all(map(_same_pixels, found[before:], expected))):
            raise UnsafeSplice(f"the join at frame {join} did not decode exactly")

    try:
        result = _open(path)
        _check_times(result, source, window)
        if copies and _presentation(result) != _presentation(source):
            raise UnsafeSplice("the result would not be shown as the source is")
        # Two at a time, since a decoder's threads idle while it opens and seeks.
        with ThreadPoolExecutor(2) as threads:
            for _ in threads.map(check_join, joins, joins[1:]):
                heartbeat()
    except (MediaError, NotThisKind) as error:
        raise UnsafeSplice("the joined file did not decode") from error


def _open(path: Path) -> VideoSource:
    return VideoSource(path, Diagnostics(), salvage=False)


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


def _frames(source: VideoSource, first: int, count: int) -> list[Frame]:
    """Decode some frames in one run. Return none of them if any comes at the wrong time."""
    start = source.clock.frame_time(Fraction(first))
    with closing(source.frames(start)) as frames:
        found = list(islice(frames, count))
    times = [source.clock.frame_time(Fraction(first + number)) for number in range(len(found))]
    return found if [frame.time for frame in found] == times else []


def _same_pixels(one: Frame, other: Frame) -> bool:
    channels = slice(None if one.color.yuv or one.alpha else 3)
    return all(
        np.array_equal(a[..., channels], b[..., channels])
        for a, b in zip(one.planes, other.planes, strict=True)
    )
