"""A file's sound as levels, onsets and beats."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from pathlib import Path

import numpy as np

from vfx.analysis.cache import cache_folder, cache_name
from vfx.analysis.rhythm import find_beats, find_onsets
from vfx.analysis.spectrum import SAMPLE_RATE, SILENCE, STEP_SECONDS, Spectrogram
from vfx.analysis.waveform import Waveform
from vfx.core import files
from vfx.core.color import Array
from vfx.core.errors import VfxError
from vfx.effects.dialects import sound_textures

_CACHE_VERSION = 2  # raise it when the analysis changes, to leave older results behind
_RELEASE_SECONDS = 0.12  # in which a level falls to about a third
PEAK_SAMPLES = 49  # which divides the sample rate
PEAKS_A_SECOND = SAMPLE_RATE // PEAK_SAMPLES


class Sound:
    """The sound of a file, with 0 at `origin` on its own clock. Results are cached on disk."""

    def __init__(self, path: Path, origin: Fraction) -> None:
        self.path = path
        self.origin = origin
        self._results: dict[tuple[object, ...], Array] = {}

    def level(self, name: str, time: float) -> float:
        """Return `loudness`, `bass`, `mid`, `treble` or `beat` at a time, from 0 to 1."""
        if name == "beat":
            return self._beat_level(time)
        levels = self._levels("all" if name == "loudness" else name)
        step = round(time / STEP_SECONDS)
        return float(levels[step]) if 0 <= step < len(levels) else 0.0

    def waveform(self, time: float, count: int) -> Array:
        """Return `count` stereo samples at 44.1 kHz, from a time on."""
        return self._waveform.read(time, count)

    def peaks(self) -> Array:
        """Return its greatest amplitude, `PEAKS_A_SECOND` times a second."""
        from vfx.media.audio import samples

        return self._cached(lambda: _peaks(samples(self.path, self.origin, SAMPLE_RATE)), "peaks")

    def is_silent(self) -> bool:
        return not self._levels("all").any()

    def onsets(self, band: str, sensitivity: float, gap: float) -> Array:
        """Return the times of the hits in a band, which are at least `gap` seconds apart."""

        def find() -> Array:
            if self.is_silent():
                return np.zeros(0)
            return find_onsets(self._spectrogram, band, sensitivity, gap)

        return self._cached(find, "onsets", band, sensitivity, gap)

    def beats(self) -> Array:
        """Return the times of the beats."""

        def find() -> Array:
            onsets = self.onsets("all", sensitivity=0.5, gap=0.08)
            if len(onsets) < 3:
                return np.zeros(0)
            return find_beats(self._spectrogram, onsets)

        return self._cached(find, "beats")

    def _beat_level(self, time: float) -> float:
        beats = self.beats()
        index = int(np.searchsorted(beats, time, "right")) - 1
        if index < 0:
            return 0.0
        if index + 1 < len(beats):
            period = beats[index + 1] - beats[index]
        elif index > 0:
            period = beats[index] - beats[index - 1]
        else:
            period = 0.5
        phase = (time - beats[index]) / period
        return float(max(1 - phase, 0) ** 3)

    def _levels(self, band: str) -> Array:
        return self._cached(lambda: _meter_levels(self._spectrogram, band), "levels", band)

    @cached_property
    def _spectrogram(self) -> Spectrogram:
        from vfx.media.audio import samples

        return Spectrogram(samples(self.path, self.origin, SAMPLE_RATE))

    @cached_property
    def _waveform(self) -> Waveform:
        from vfx.media.audio import channels

        return Waveform(channels(self.path, self.origin, sound_textures.RATE))

    def _cached(self, compute: Callable[[], Array], *key: object) -> Array:
        if key not in self._results:
            cache_file = self._cache_file(key)
            try:
                self._results[key] = np.load(cache_file)
            except (OSError, ValueError, EOFError):
                self._results[key] = compute()
                _try_to_save(cache_file, self._results[key])
        return self._results[key]

    def _cache_file(self, key: tuple[object, ...]) -> Path:
        return cache_folder() / f"{cache_name([self.path], _CACHE_VERSION, self.origin, key)}.npy"


def _try_to_save(path: Path, result: Array) -> None:
    with suppress(OSError, VfxError):  # a cache that cannot be written is no failure
        path.parent.mkdir(parents=True, exist_ok=True)
        with files.replacing(path) as partial, partial.open("wb") as stream:
            np.save(stream, result)


def _peaks(blocks: Iterable[Array]) -> Array:
    peaks = [np.zeros(0, np.float32)]
    pending = np.zeros(0, np.float32)
    for block in blocks:
        pending = np.concatenate([pending, np.abs(block)])
        whole = len(pending) // PEAK_SAMPLES * PEAK_SAMPLES
        peaks.append(pending[:whole].reshape(-1, PEAK_SAMPLES).max(axis=1))
        pending = pending[whole:]
    return np.concatenate(peaks)


def _meter_levels(spectrogram: Spectrogram, band: str) -> Array:
    """Return a band's level at each step, from 0 to 1.

    It rises at once and falls slowly, as a meter's does, so that no hit is lost between frames.
    """
    amplitude = spectrogram.amplitude(band)
    decay = np.arange(len(amplitude)) * (STEP_SECONDS / _RELEASE_SECONDS)
    held = np.exp(np.maximum.accumulate(np.log(amplitude + 1e-12) + decay) - decay)
    sounding = held[held > SILENCE]
    if not len(sounding):
        return np.zeros(1, np.float32)
    # A band with next to nothing in it is not blown up to full scale.
    full_scale = max(np.percentile(sounding, 99), 0.03 * spectrogram.amplitude("all").max())
    return np.asarray(np.minimum(held / full_scale, 1), np.float32)
