"""A bounded store of decoded frames around the playhead, filled in the background."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from threading import Condition, Thread

from vfx.core.errors import VfxError
from vfx.core.frame import Frame
from vfx.media.source import Frames, Source

BUDGET = 240_000_000  # bytes
_LEAD_IN = 3  # frames kept from before a jump, so that a step back is ready at once
_NEAR = 40  # frames over which decoding onward beats a seek


class FrameCache:
    def __init__(self, source: Source, count: int, budget: int = BUDGET) -> None:
        self._source, self._count = source, count
        self._room = max(budget // sum(plane.nbytes for plane in source.first.planes), 6)
        self._ahead = min(self._room // 4, 12)
        self._behind = self._room - self._ahead - 2
        self.frames = {0: source.first}
        self.error = ""
        self._target, self._playing, self._open = 0, False, True
        self._changed = Condition()
        # Two readers, so that a jump never waits for the one that is filling in behind.
        needs = () if source.still else (self._need_ahead, self._need_behind)
        self._threads = [
            Thread(target=self._fill, args=(need,), name="vfx-shelf") for need in needs
        ]
        for thread in self._threads:
            thread.start()

    def get(self, index: int, playing: bool = False, patience: float = 0) -> tuple[Frame, bool]:
        """That frame or, if it is not there in `patience` seconds, the nearest; and which."""
        if self._source.still:
            return self._source.first, True
        with self._changed:
            if (index, playing) != (self._target, self._playing):
                self._target, self._playing = index, playing
                self._changed.notify_all()
            self._changed.wait_for(lambda: index in self.frames or self.error, patience)
            nearest = min(self.frames, key=lambda known: abs(known - index))
            return self.frames[nearest], nearest == index

    def close(self) -> None:
        with self._changed:
            self._open = False
            self._changed.notify_all()
        for thread in self._threads:
            thread.join()

    def _missing(self, first: int, last: int) -> list[int]:
        return [i for i in range(max(first, 0), min(last + 1, self._count)) if i not in self.frames]

    def _need_ahead(self) -> range:
        """From where to read, up to the frame that is needed."""
        for index in self._missing(self._target, self._target + self._ahead)[:1]:
            return range(max(index - _LEAD_IN * (index == self._target), 0), index + 1)
        return range(0)

    def _need_behind(self) -> range:
        soon = self._missing(self._target - self._behind * 2 // 3, self._target - 1)
        if self._playing or not soon or self._target not in self.frames:
            return range(0)
        return range(self._missing(self._target - self._behind, self._target)[0], soon[-1] + 1)

    def _fill(self, need: Callable[[], range]) -> None:
        clock = self._source.clock
        frames: Frames | None = None
        cursor, last = 0, self._source.first  # the next frame that `frames` gives, and its last
        try:
            while True:
                with self._changed:
                    self._changed.wait_for(lambda: not self._open or need())
                    wanted = need()
                    if not self._open:
                        return
                if frames is None or not wanted.start - _NEAR <= cursor < wanted.stop:
                    if frames:
                        frames.close()
                    cursor = wanted.start
                    frames = self._source.frames(clock.frame_time(Fraction(cursor)))
                frame = next(frames, None)
                # A frame that the file lacks is stood in for by the next one, or by the last.
                index = max(int(clock.frame_at(frame.time)) if frame else wanted[-1], cursor)
                if frame:  # copied, since a decoded frame keeps its decoder's whole pool alive
                    last = replace(frame.with_planes(p.copy() for p in frame.planes), decoded=None)
                with self._changed:
                    self.frames.update(dict.fromkeys(range(cursor, index + 1), last))
                    middle = self._target + (self._ahead - self._behind) / 2
                    for far in sorted(self.frames, key=lambda i: abs(i - middle))[self._room :]:
                        del self.frames[far]
                    self._changed.notify_all()
                cursor = index + 1
        except VfxError as error:
            with self._changed:
                self.error = str(error)
                self._changed.notify_all()
        finally:
            if frames:
                frames.close()
