"""Checking a spliced file by decoding it, before it takes its name."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from fractions import Fraction
from itertools import islice
from pathlib import Path

import numpy as np

from vfx.core.errors import Diagnostics, Unsafe, VfxError
from vfx.core.frame import Frame
from vfx.media.source import NotThisKind
from vfx.media.splice.joining import Piece
from vfx.media.video.reading import VideoSource

_AROUND = 4  # frames on each side of a join


def check(
    path: Path,
    source: VideoSource,
    window: range,
    pieces: Sequence[Piece],
    heartbeat: Callable[[], None],
) -> None:
    try:
        result = VideoSource(path, Diagnostics(), salvage=False)
        _check_times(result, source, window)
        copies = sum(len(piece.frames) for piece in pieces) < len(window)
        if copies and _looks(result) != _looks(source):
            raise Unsafe("the result would not be shown as the source is")
        new = {piece.frames.start: piece.path for piece in pieces}
        edges = sorted({window.start, *new, *(piece.frames.stop for piece in pieces), window.stop})

        def decode_across(join: int, following: int) -> None:
            count, before = min(following - join, _AROUND), min(join - window.start, _AROUND)
            # The rest of a piece is decoded on the way to the join at its end.
            if join in new:
                expected = [VideoSource(new[join], Diagnostics(), salvage=False).first]
            else:
                expected = _frames(source, join, count)
            found = _frames(result, join - window.start - before, before + count)
            if (
                len(found) != before + count
                or not expected
                or not all(map(_same, found[before:], expected))
            ):
                raise Unsafe(f"the join at frame {join} did not decode exactly")

        # Two at a time, since a decoder's threads idle while it opens and seeks.
        with ThreadPoolExecutor(2) as threads:
            for _ in threads.map(decode_across, edges, edges[1:]):
                heartbeat()
    except (VfxError, NotThisKind) as error:
        if getattr(error, "status", 1) != 1:
            raise
        raise Unsafe("the joined file did not decode") from error


def _looks(source: VideoSource) -> tuple[object, ...]:
    first = source.first
    return first.size, first.color, first.alpha, first.geometry, source.pixel_aspect


def _check_times(result: VideoSource, source: VideoSource, window: range) -> None:
    wanted = np.array(source.clock.ticks[window.start : window.stop]) * float(source.tick)
    found = np.array(result.clock.ticks) * float(result.tick)
    slack = 1.01 * float(result.tick) * (result.tick != source.tick)
    if len(found) != len(wanted) or np.abs(found - (wanted - wanted[0])).max() > slack + 1e-9:
        raise Unsafe("its frames would not keep their times")


def _frames(source: VideoSource, first: int, count: int) -> list[Frame]:
    """They are decoded in one run, from the keyframe before the first."""
    start = source.clock.frame_time(Fraction(first))
    with closing(source.frames(start)) as frames:
        found = list(islice(frames, count))
    times = [source.clock.frame_time(Fraction(first + number)) for number in range(len(found))]
    return found if [frame.time for frame in found] == times else []


def _same(one: Frame, other: Frame) -> bool:
    channels = slice(None if one.color.yuv or one.alpha else 3)
    return all(
        np.array_equal(a[..., channels], b[..., channels])
        for a, b in zip(one.planes, other.planes, strict=True)
    )
