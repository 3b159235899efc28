"""The frames of a stream that have been read, and that an effect may still ask for."""

from bisect import bisect_right
from collections import deque
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from tempfile import gettempdir
from typing import NamedTuple

from vfx.core import files
from vfx.core.frame import Frame
from vfx.media.spool import Spool

_MEMORY_BYTES = 150_000_000
_FRAMES_A_SPOOL = 64  # a file is freed only whole


class _Spooled(NamedTuple):
    """A frame that is on disk."""

    time: Fraction
    spool: Spool
    place: int


class History:
    """Consecutive frames, numbered from the stream's first. What memory cannot hold is on disk."""

    def __init__(self) -> None:
        self.first = 0  # the number of the oldest that is kept
        self._entries: deque[Frame | _Spooled] = deque()
        self._on_disk = 0  # how many of them, from the oldest
        self._spools: deque[Spool] = deque()

    @property
    def count(self) -> int:
        """How many have ever been added."""
        return self.first + len(self._entries)

    def append(self, frame: Frame) -> None:
        self._entries.append(frame)
        in_memory = len(self._entries) - self._on_disk
        frame_bytes = sum(plane.nbytes for plane in frame.planes)
        if in_memory > max(_MEMORY_BYTES // frame_bytes, 4):
            self._move_oldest_to_disk()

    def _move_oldest_to_disk(self) -> None:
        frame = self._entries[self._on_disk]
        assert isinstance(frame, Frame)
        folder = Path(gettempdir())
        with files.writing(folder):
            if not self._spools or len(self._spools[-1]) == _FRAMES_A_SPOOL:
                self._spools.append(Spool(folder))
            spool = self._spools[-1]
            spool.append(frame)
        self._entries[self._on_disk] = _Spooled(frame.time, spool, len(spool) - 1)
        self._on_disk += 1

    def __getitem__(self, number: int) -> Frame:
        entry = self._entries[number - self.first]
        return entry if isinstance(entry, Frame) else entry.spool[entry.place]

    def number_at(self, time: Fraction) -> int:
        """Return the number of the last frame that begins by `time`, which may be gone already."""
        return self.first + bisect_right(self._entries, time, key=lambda entry: entry.time) - 1

    def forget_before(self, number: int) -> None:
        while self.first < number:
            entry = self._entries.popleft()
            self.first += 1
            if isinstance(entry, _Spooled):
                self._on_disk -= 1
                if entry.place == len(entry.spool) - 1:
                    self._spools.popleft().close()

    def close(self) -> None:
        while self._spools:
            with suppress(OSError):  # a full disk has been reported already
                self._spools.popleft().close()
