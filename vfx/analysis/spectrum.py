"""A sound's spectrum over time. It is kept in a temporary file, and read a block at a time."""

import tempfile
import weakref
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from vfx.core import files
from vfx.core.color import Array

SAMPLE_RATE = 22_050
HOP = 128  # samples from one step to the next
STEP_SECONDS = HOP / SAMPLE_RATE
SILENCE = 1e-3  # an amplitude of -60 dB
BLOCK_STEPS = 8192  # how much of a long array is worked on at a time

_WINDOW = 1024
_TAPER = np.hanning(_WINDOW).astype(np.float32) * np.float32(4 / _WINDOW)
# The FFT's bins are merged into filters, which are evenly spaced in pitch.
_FIRST_BINS = np.unique(np.geomspace(1, _WINDOW // 2, 56).astype(int))[:-1]
_FILTER_HERTZ = _FIRST_BINS * SAMPLE_RATE / _WINDOW
_BAND_HERTZ = {"all": (0, 20_000), "bass": (0, 180), "mid": (180, 3500), "treble": (3500, 20_000)}


def _analyze(signal: Array) -> Array:
    """Return the amplitude in each filter, for each whole window of the signal."""
    windows = sliding_window_view(signal, _WINDOW)[::HOP]
    power = np.abs(np.fft.rfft(windows * _TAPER)) ** 2
    return np.asarray(np.sqrt(np.add.reduceat(power, _FIRST_BINS, axis=1)), np.float32)


def _analyze_stream(pieces: Iterable[Array]) -> Iterator[Array]:
    pending = [np.zeros(_WINDOW // 2, np.float32)]  # centres the first window on time 0
    new_samples = 0
    for piece in pieces:
        pending.append(piece)
        new_samples += len(piece)
        if new_samples > 4 * SAMPLE_RATE:
            signal = np.concatenate(pending)
            block = _analyze(signal)
            pending = [signal[len(block) * HOP :]]
            new_samples = 0
            yield block
    yield _analyze(np.concatenate([*pending, np.zeros(_WINDOW, np.float32)]))


class Spectrogram:
    """The amplitude of a mono signal at each step and in each filter."""

    def __init__(self, pieces: Iterable[Array]) -> None:
        self.steps = 0
        self.peak = np.float32(0)
        with files.writing(Path(tempfile.gettempdir(), "the sound's spectrum")):
            self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
            weakref.finalize(self, self._file.close)
            for block in _analyze_stream(pieces):
                block.tofile(self._file)
                self.steps += len(block)
                self.peak = max(self.peak, block.max())

    def blocks(self, band: str) -> Iterator[Array]:
        """Yield the filters of one band, as consecutive arrays of steps by filters."""
        low, high = _BAND_HERTZ[band]
        in_band = (low <= _FILTER_HERTZ) & (high > _FILTER_HERTZ)
        filters = len(in_band)
        for first in range(0, self.steps, BLOCK_STEPS):
            self._file.seek(first * filters * np.float32().itemsize)
            block = np.fromfile(self._file, np.float32, BLOCK_STEPS * filters)
            yield block.reshape(-1, filters)[:, in_band]

    def amplitude(self, band: str) -> Array:
        """Return a band's amplitude at each step."""
        return np.concatenate([np.linalg.norm(block, axis=1) for block in self.blocks(band)])
