"""A bounded store of decoded frames around the playhead, filled in the background."""

import math
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from threading import Condition, Thread

from vfx.core.clip import Seconds
from vfx.core.errors import VfxError
from vfx.core.frame import Frame
from vfx.media.source import Frames, Source, SourceClip

BUDGET = 80_000_000  # bytes
_LEAD_IN = 3  # frames kept from before a jump, so that a step back is ready at once
_SEEK_DISTANCE = 40  # frames over which decoding onward beats a seek


class FrameCache:
    """A `Clip` of the source, which decodes ahead of the playhead and behind it."""

    def __init__(self, source: Source, count: int, budget: int = BUDGET) -> None:
        self._source = source
        self._count = count
        frame_bytes = sum(plane.nbytes for plane in source.first.planes)
        self._capacity = max(budget // frame_bytes, 6)
        self._ahead = min(self._capacity // 4, 12)
        self._behind = self._capacity - self._ahead - 2
        self.frames = {0: source.first}
        self.error = ""
        self._playhead = 0
        self._playing = False
        self._open = True
        self._changed = Condition()
        self._uncached = SourceClip(source)
        self._threads = []
        self._is_filling = False
        if not source.still:
            # There are two readers, so that a jump never waits for the one that fills in behind.
            for work in ((self._needed_ahead, True), (self._needed_behind, False)):
                self._threads.append(Thread(target=self._fill, args=work, name="vfx-cache"))

    def start(self) -> None:
        """Begin to read around the playhead, unless that has begun. Moving the playhead does so too."""
        if not self._is_filling:
            self._is_filling = True
            for thread in self._threads:
                thread.start()

    def frame(self, time: Seconds) -> Frame:
        """Wait for exactly the frame that shows at `time`.

        The playhead stays where it is, so reading another time does not evict its frames.
        """
        if self._source.still:
            return self._source.first
        index = math.floor(self._source.clock.frame_at(Fraction(time)))
        index = min(max(index, 0), self._count - 1)
        with self._changed:
            self._changed.wait_for(lambda: index in self.frames or not self._is_coming(index))
            cached = self.frames.get(index)
        return cached or self._uncached.frame(self._time_of(index))

    def seek(self, index: int, playing: bool = False, timeout: float = 0) -> tuple[Frame, bool]:
        """Move the playhead, and return a frame and whether it is the playhead's own.

        If that frame is not decoded within `timeout` seconds, the nearest one stands in.
        """
        if self._source.still:
            return self._source.first, True
        with self._changed:
            if (index, playing) != (self._playhead, self._playing):
                self.start()
                self._playhead = index
                self._playing = playing
                self._changed.notify_all()
            self._changed.wait_for(lambda: index in self.frames or self.error, timeout)
            nearest = min(self.frames, key=lambda cached: abs(cached - index))
            return self.frames[nearest], nearest == index

    def close(self) -> None:
        with self._changed:
            self._open = False
            self._changed.notify_all()
        for thread in self._threads if self._is_filling else ():
            thread.join()
        self._uncached.close()

    def _time_of(self, index: int) -> Fraction:
        return self._source.clock.frame_time(Fraction(index))

    def _is_coming(self, index: int) -> bool:
        """Whether a background reader is on its way to this frame."""
        is_reading = self._is_filling and self._open and not self.error
        return is_reading and 0 <= index - self._playhead <= self._ahead

    def _missing(self, first: int, last: int) -> list[int]:
        indexes = range(max(first, 0), min(last + 1, self._count))
        return [index for index in indexes if index not in self.frames]

    def _needed_ahead(self) -> range:
        """The frames to read next, which end with the first missing one from the playhead on."""
        missing = self._missing(self._playhead, self._playhead + self._ahead)
        if not missing:
            return range(0)
        lead_in = _LEAD_IN if missing[0] == self._playhead else 0
        return range(max(missing[0] - lead_in, 0), missing[0] + 1)

    def _needed_behind(self) -> range:
        """The frames to read before the playhead, once a step back would soon reach a gap."""
        near = self._missing(self._playhead - self._behind * 2 // 3, self._playhead - 1)
        if self._playing or not near or self._playhead not in self.frames:
            return range(0)
        farthest = self._missing(self._playhead - self._behind, self._playhead)[0]
        return range(farthest, near[-1] + 1)

    def _fill(self, needed: Callable[[], range], reads_on: bool) -> None:
        reader: Frames | None = None
        next_index = 0  # of the frame that the reader gives next
        latest = self._source.first
        try:
            while wanted := self._wait_for_work(needed):
                if reader is None or not wanted.start - _SEEK_DISTANCE <= next_index < wanted.stop:
                    if reader:
                        reader.close()
                    next_index = wanted.start
                    reader = self._source.frames(self._time_of(next_index))
                # A frame that the file lacks is stood in for by the next one, or by the last.
                if frame := next(reader, None):
                    latest = _detached(frame)
                    index = int(self._source.clock.frame_at(frame.time))
                else:
                    index = wanted[-1]
                indexes = range(next_index, max(index, next_index) + 1)
                self._store(indexes, latest)
                next_index = indexes.stop
                if not reads_on and not self._has_work(needed):  # A decoder holds many frames.
                    reader.close()
                    reader = None
        except VfxError as error:
            with self._changed:
                self.error = str(error)
                self._changed.notify_all()
        finally:
            if reader:
                reader.close()

    def _has_work(self, needed: Callable[[], range]) -> bool:
        with self._changed:
            return bool(needed())

    def _wait_for_work(self, needed: Callable[[], range]) -> range:
        """The frames that are needed next, or none once the cache is closed."""
        with self._changed:
            self._changed.wait_for(lambda: not self._open or needed())
            return needed() if self._open else range(0)

    def _store(self, indexes: range, frame: Frame) -> None:
        with self._changed:
            self.frames.update(dict.fromkeys(indexes, frame))
            middle = self._playhead + (self._ahead - self._behind) / 2
            nearest_first = sorted(self.frames, key=lambda index: abs(index - middle))
            for index in nearest_first[self._capacity :]:
                del self.frames[index]
            self._changed.notify_all()


def _detached(frame: Frame) -> Frame:
    """A copy, since a decoded frame keeps its decoder's whole pool alive."""
    return replace(frame.with_planes(plane.copy() for plane in frame.planes), decoded=None)
