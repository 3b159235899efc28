"""Where a video stream can be cut. Frames are numbered as they are shown, from 0."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence

import numpy as np

from vfx.core.color import Array
from vfx.core.errors import UnsafeSplice
from vfx.media.video.reading import VideoSource


def reorder_depth(pts: "Sequence[int] | Array") -> int:
    """Return the most frames that a decoder holds back, given their times in the file's order."""
    shown_as = np.searchsorted(np.sort(pts), pts)
    return int((np.arange(len(pts)) - shown_as).max())


def merged(ranges: Iterable[range]) -> list[range]:
    """Return the ranges in order, with those that touch or overlap made one."""
    result: list[range] = []
    for each in sorted(filter(None, ranges), key=lambda each: each.start):
        if result and each.start <= result[-1].stop:
            result[-1] = range(result[-1].start, max(result[-1].stop, each.stop))
        else:
            result.append(each)
    return result


def _within(frames: range, window: range) -> range:
    return range(max(frames.start, window.start), min(frames.stop, window.stop))


class Cuts:
    """The frames at which copying a stream's packets can stop, and those at which it can resume."""

    def __init__(self, source: VideoSource) -> None:
        self.source = source
        index = source.index
        if not index.has_timestamps:
            raise UnsafeSplice("its frames have no timestamps")
        if index.damage:
            raise UnsafeSplice("the source is damaged")
        self.count = len(source.clock.ticks)
        self.frame_pts = np.array(source.clock.ticks, np.int64) + int(source.origin / source.tick)
        packet_pts = np.array(index.packet_pts, np.int64)
        # This gives each packet's frame: below 0 or past the end if an edit list hides it.
        frames = np.searchsorted(self.frame_pts, packet_pts)
        frames[packet_pts < self.frame_pts[0]] = -1
        self.packet_frames = frames
        if np.count_nonzero((frames >= 0) & (frames < self.count)) != self.count:
            raise UnsafeSplice("some of its frames share a time, or are hidden by an edit list")
        self._hides_start = frames.min() < 0
        self._hides_end = frames.max() >= self.count

        latest_before = np.maximum.accumulate(np.concatenate([[-2], frames[:-1]]))
        earliest_from = np.minimum.accumulate(frames[::-1])[::-1]
        # Copying can stop before a packet if all earlier ones are shown before all the others.
        is_clean = latest_before < earliest_from
        self._stops: list[int] = sorted([0, *earliest_from[is_clean].tolist()])
        # It can resume only at a keyframe that needs nothing before it.
        self._resumes = [
            int(frames[at])
            for at in index.entry_points
            if is_clean[at] or (source.codec == "hevc" and latest_before[at] < frames[at])
        ]

    def around(self, touched: Iterable[range], window: range, can_hide_start: bool) -> list[range]:
        """Return the parts of `window` to encode again, so that all the rest can be copied.

        `can_hide_start` is whether the output can hide packets that come before its first frame.
        """
        needed = list(touched)
        if not self._can_copy_from(window.start, can_hide_start):
            needed.append(window[:1])
        if not self._can_copy_until(window.stop):
            needed.append(window[-1:])
        resumes = [*self._resumes, self.count]
        widened = []
        for frames in merged(_within(each, window) for each in needed):
            start = self._stops[bisect_right(self._stops, frames.start) - 1]
            stop = resumes[bisect_left(resumes, frames.stop)]
            widened.append(_within(range(start, stop), window))
        return merged(widened)

    def _can_copy_from(self, frame: int, can_hide_start: bool) -> bool:
        if frame == 0 and self._hides_start:
            return can_hide_start
        return frame in self._resumes and frame in self._stops

    def _can_copy_until(self, frame: int) -> bool:
        return not self._hides_end if frame == self.count else frame in self._stops

    def pieces(self, window: range, keyframes: Sequence[int], length: int) -> list[range]:
        """Divide `window` into pieces of about `length` frames that each begin at a keyframe."""
        starts = [window.start]
        for frame in np.searchsorted(self.frame_pts, keyframes).tolist():
            if frame - starts[-1] >= length and window.stop - frame >= length / 3:
                starts.append(frame)
        return list(map(range, starts, [*starts[1:], window.stop]))
