"""Where a video stream can be cut. Frames are numbered as they are shown, from 0."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence

import numpy as np

from vfx.core.color import Array
from vfx.core.errors import Unsafe
from vfx.media.video.reading import VideoSource


def reordering(stamps: "Sequence[int] | Array") -> int:
    """The most frames that a decoder must hold back, given their times in the file's order."""
    return int((np.arange(len(stamps)) - np.searchsorted(np.sort(stamps), stamps)).max())


def merged(stretches: Iterable[range]) -> list[range]:
    result: list[range] = []
    for each in sorted(filter(None, stretches), key=lambda each: each.start):
        if result and each.start <= result[-1].stop:
            result[-1] = range(result[-1].start, max(result[-1].stop, each.stop))
        else:
            result.append(each)
    return result


class Cuts:
    def __init__(self, source: VideoSource) -> None:
        index, self.count = source.index, len(source.clock.ticks)
        if not index.stamped:
            raise Unsafe("its frames have no timestamps")
        if index.damage:
            raise Unsafe("the source is damaged")
        self.stamps = np.array(source.clock.ticks, np.int64) + int(source.origin / source.tick)
        order = np.array(index.order, np.int64)
        # For each packet in the file's order, its frame: below 0 or past the end if it is hidden.
        self.frames = np.where(order < self.stamps[0], -1, np.searchsorted(self.stamps, order))
        if np.count_nonzero((self.frames >= 0) & (self.frames < self.count)) != self.count:
            raise Unsafe("some of its frames share a time, or are hidden by an edit list")
        earlier = np.maximum.accumulate(np.r_[-2, self.frames[:-1]])
        later = np.minimum.accumulate(self.frames[::-1])[::-1]
        clean = earlier < later  # all before this packet are shown before all from it on
        # Copying can stop at any clean place, but go on only from a keyframe that stands alone.
        self._stops: list[int] = [0, *later[clean].tolist()]
        self._resumes: list[int] = [
            int(self.frames[at])
            for at in index.restarts
            if clean[at] or (source.codec == "hevc" and earlier[at] < self.frames[at])
        ]
        self._stops.sort()
        self.hides_start, self.hides_end = self.frames.min() < 0, self.frames.max() >= self.count

    def around(self, touched: Iterable[range], window: range, keeps_lead: bool) -> list[range]:
        """The stretches of `window` to encode again, so that all its other packets can be copied.

        `keeps_lead` is whether the output can hide packets that come before its first frame.
        """
        needed = list(touched)
        if window.start:
            opens = window.start in self._resumes and window.start in self._stops
        else:
            opens = keeps_lead if self.hides_start else 0 in self._resumes
        if not opens:
            needed.append(window[:1])
        if self.hides_end if window.stop == self.count else window.stop not in self._stops:
            needed.append(window[-1:])
        resumes = [*self._resumes, self.count]
        return merged(
            range(
                max(self._stops[bisect_right(self._stops, each.start) - 1], window.start),
                min(resumes[bisect_left(resumes, each.stop)], window.stop),
            )
            for each in merged(
                range(max(r.start, window.start), min(r.stop, window.stop)) for r in needed
            )
        )

    def pieces(self, window: range, keyframes: Sequence[int], length: int) -> list[range]:
        """All of `window`, in pieces of about `length` frames that each begin at a keyframe."""
        starts = [window.start]
        for frame in np.searchsorted(self.stamps, keyframes).tolist():
            if frame - starts[-1] >= length and window.stop - frame >= length / 3:
                starts.append(frame)
        return list(map(range, starts, [*starts[1:], window.stop]))
