"""A sound's own samples at any time. They are decoded as far as needed, into a temporary file."""

import tempfile
import weakref
from collections.abc import Iterable
from pathlib import Path
from threading import Lock

import numpy as np

from vfx.core import files
from vfx.core.color import Array
from vfx.effects.dialects.sound_textures import RATE

_PEAK = 2**15 - 1
_PAIR_BYTES = 4


class Waveform:
    """Left and right samples, from blocks of channels by samples at `RATE`."""

    def __init__(self, blocks: Iterable[Array]) -> None:
        self._blocks = iter(blocks)
        self._length = 0
        self._lock = Lock()
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def read(self, time: float, count: int) -> Array:
        """Return `count` rows of two samples, from -1 to 1. Outside the sound they are 0."""
        first = round(time * RATE)
        before_start = min(max(-first, 0), count)
        with self._lock, files.writing(Path(tempfile.gettempdir(), "the sound's samples")):
            self._decode_up_to(first + count)
            self._file.seek(max(first, 0) * _PAIR_BYTES)
            data = self._file.read((count - before_start) * _PAIR_BYTES)
        found = np.frombuffer(data, np.int16).reshape(-1, 2) / _PEAK
        return np.pad(found, ((before_start, count - before_start - len(found)), (0, 0)))

    def _decode_up_to(self, length: int) -> None:
        self._file.seek(self._length * _PAIR_BYTES)
        while self._length < length and (block := next(self._blocks, None)) is not None:
            stereo = block if len(block) == 2 else np.tile(block.mean(axis=0), (2, 1))
            self._file.write(np.rint(stereo.T.clip(-1, 1) * _PEAK).astype(np.int16).tobytes())
            self._length += stereo.shape[1]
