"""How loud a track is, and when it is struck."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from vfx.core import files
from vfx.core.color import Array
from vfx.core.errors import MediaError, VfxError

_VERSION = 1  # of the analysis; a new one leaves the cached results behind
_RATE, _WINDOW, _HOP = 22_050, 1024, 128
_STEP = _HOP / _RATE
_EDGES = np.unique(np.geomspace(1, _WINDOW // 2, 56).astype(int))  # of the bands, in FFT bins
_HERTZ = {"all": (0, 20_000), "bass": (0, 180), "mid": (180, 3500), "treble": (3500, 20_000)}
_SILENCE = 1e-3  # -60 dB
_RELEASE = 0.12  # seconds in which a level falls to a third
_LAG = 0.003  # by which the steepest rise in the spectrum comes after the hit


def _librosa() -> Any:
    try:
        import librosa
    except ImportError:
        raise VfxError(
            "Beats and onsets need librosa. Install vfx with its extra, as in: pip install '.[sound]'"
        ) from None
    return librosa


class Sound:
    """The sound of a file, with 0 at `origin` on its own clock. Results are cached on disk."""

    def __init__(self, path: Path, origin: Fraction) -> None:
        self.path, self._origin = path, origin
        self._known: dict[tuple[object, ...], Array] = {}

    def _cached(self, compute: Callable[[], Array], *key: object) -> Array:
        if key not in self._known:
            from platformdirs import user_cache_path

            stat = self.path.stat()
            about = (
                _VERSION,
                self.path.resolve(),
                stat.st_size,
                stat.st_mtime_ns,
                stat.st_ctime_ns,
                self._origin,
                key,
            )
            file = (
                user_cache_path("vfx")
                / f"{hashlib.sha256(repr(about).encode()).hexdigest()[:32]}.npy"
            )
            try:
                self._known[key] = np.load(file)
            except (OSError, ValueError, EOFError):
                self._known[key] = compute()
                with suppress(
                    OSError, MediaError, VfxError
                ):  # a cache that cannot be written is no failure
                    file.parent.mkdir(parents=True, exist_ok=True)
                    with files.replacing(file) as partial, partial.open("wb") as stream:
                        np.save(stream, self._known[key])
        return self._known[key]

    @cached_property
    def _spectrum(self) -> Array:
        """The amplitude in each band, by time and band."""
        return np.concatenate(list(self._spectra()))

    def _spectra(self) -> Iterator[Array]:
        from vfx.media.audio import samples

        taper = np.hanning(_WINDOW).astype(np.float32) * np.float32(4 / _WINDOW)
        pieces, count = [np.zeros(_WINDOW // 2, np.float32)], 0

        def drained() -> Array:
            signal = np.concatenate(pieces)
            windows = np.lib.stride_tricks.sliding_window_view(signal, _WINDOW)[::_HOP]
            pieces[:] = [signal[len(windows) * _HOP :]]
            power = np.abs(np.fft.rfft(windows * taper)) ** 2
            return np.asarray(np.sqrt(np.add.reduceat(power, _EDGES[:-1], axis=1)))

        for piece in samples(self.path, self._origin, _RATE):
            pieces.append(piece)
            if (count := count + len(piece)) > 4 * _RATE:
                count = 0
                yield drained()
        pieces.append(np.zeros(_WINDOW, np.float32))
        yield drained()

    def _band(self, name: str) -> Array:
        low, high = _HERTZ[name]
        hertz = _EDGES[:-1] * _RATE / _WINDOW
        return self._spectrum[:, (low <= hertz) & (hertz < high)]

    def _amplitude(self, band: str) -> Array:
        return np.asarray(np.linalg.norm(self._band(band), axis=1))

    def _levels(self, band: str) -> Array:
        amplitude = self._amplitude(band)
        # It rises at once and falls slowly, as a meter does, so that no hit falls between frames.
        fall = np.arange(len(amplitude)) * (_STEP / _RELEASE)
        held = np.exp(np.maximum.accumulate(np.log(amplitude + 1e-12) + fall) - fall)
        sounding = held[held > _SILENCE]
        if not len(sounding):
            return np.zeros(1, np.float32)
        # A band with next to nothing in it is not blown up to full scale.
        full = max(np.percentile(sounding, 99), 0.03 * self._amplitude("all").max())
        return np.asarray(np.minimum(held / full, 1), np.float32)

    def level(self, name: str, time: float) -> float:
        """`loudness`, `bass`, `mid`, `treble` or `beat`, from 0 to 1."""
        if name == "beat":
            beats = self.beats()
            at = int(np.searchsorted(beats, time, "right")) - 1
            if at < 0:
                return 0.0
            gap = beats[min(at + 1, len(beats) - 1)] - beats[max(min(at, len(beats) - 2), 0)]
            return float(max(1 - (time - beats[at]) / (gap or 0.5), 0) ** 3)
        band = "all" if name == "loudness" else name
        levels = self._cached(lambda: self._levels(band), "levels", band)
        step = round(time / _STEP)
        return float(levels[step]) if 0 <= step < len(levels) else 0.0

    def is_silent(self) -> bool:
        return not self._cached(lambda: self._levels("all"), "levels", "all").any()

    def _hits(self, band: str, sensitivity: float) -> list[tuple[int, float]]:
        """The step of each hit in a band, and its strength beside the strong ones near it."""
        loudness, reach = self._band(band) ** 0.6, round(0.03 / _STEP)  # about as the ear has it
        strength = _rises(loudness)
        peaks = _librosa().util.peak_pick(
            strength,
            pre_max=reach,
            post_max=reach + 1,
            pre_avg=4 * reach,
            post_avg=4 * reach,
            delta=0,
            wait=1,
        )
        # A hit stands well above the usual flutter, and is not far below the strong hits near it.
        clear = np.maximum(strength - _running(strength, 0.75, 35), 0)
        strong = _running(clear, 4, 99.3) + 1e-9
        floors = [
            0.33 * strong,
            np.full_like(strong, 0.12 * np.percentile(clear, 99.7)),
            3 * _running(clear, 0.75, 75),
            loudness.sum(axis=1) * (0.06 if band == "all" else 0.16),
        ]
        amplitude, whole = self._amplitude(band), self._amplitude("all")
        after = np.minimum(peaks + 3, len(whole) - 1)
        audible = amplitude[after] > np.maximum(_SILENCE, 0.02 * whole[after])
        passed = peaks[
            (clear > np.max(floors, axis=0) * 4 ** (1 - 2 * sensitivity))[peaks] & audible
        ]
        return list(zip(passed.tolist(), (clear / strong)[passed].tolist(), strict=True))

    def onsets(self, band: str, sensitivity: float, gap: float) -> Array:
        def find() -> Array:
            # A cymbal is slight beside the whole sound, so its band is listened to apart as well.
            bands = [] if self.is_silent() else [band, "treble"][: 1 + (band == "all")]
            kept: list[tuple[int, float]] = []
            for step, power in sorted(
                hit for each in bands for hit in self._hits(each, sensitivity)
            ):
                if not kept or (step - kept[-1][0]) * _STEP >= gap:
                    kept.append((step, power))
                elif (
                    power > 1.5 * kept[-1][1]
                ):  # of two that are too close, a far stronger one stays
                    kept[-1] = step, power
            return np.array([max(step * _STEP - _LAG, 0) for step, _ in kept])

        return self._cached(find, "onsets", band, sensitivity, gap)

    def beats(self) -> Array:
        def find() -> Array:
            hits = self.onsets("all", 0.5, 0.08)
            if len(hits) < 3:
                return np.zeros(0)
            # In decibels a snare counts as much as a kick, so the tempo is not taken for its half.
            strength = _rises(np.log(self._spectrum + 0.003 * self._spectrum.max()))
            halved = np.maximum(
                strength[:-1:2], strength[1::2]
            )  # which quarters the tracker's memory
            _, steps = _librosa().beat.beat_track(
                onset_envelope=halved,
                bpm=_tempo(strength),
                sr=_RATE,
                hop_length=2 * _HOP,
                trim=False,
            )
            # It would go on counting through silence, and before and after the drums.
            times, near = (2 * steps + 0.5) * _STEP, _running(self._amplitude("all"), 0.2, 100)
            sounding = near[2 * steps] > max(_SILENCE, 0.01 * near.max())
            return np.asarray(
                times[sounding & (hits[0] - 0.06 < times) & (times < hits[-1] + 0.06)]
            )

        return self._cached(find, "beats")


def _tempo(strength: Array) -> float:
    """The beats a minute at which the sound repeats after 1, 2, 4, 8 and 16 beats.

    librosa looks one beat ahead only, and so can take three sixteenths of a groove for its pulse.
    """
    smooth = np.convolve(strength - strength.mean(), np.hanning(7), "same")
    likeness = _librosa().autocorrelate(smooth, max_size=round(20 / _STEP))
    tempos = np.arange(50, 220, 0.1)
    lags = np.outer(60 / _STEP / tempos, [1, 2, 4, 8, 16])
    repeats = np.interp(lags, np.arange(len(likeness)), likeness, right=0).mean(axis=1)
    return float(tempos[np.argmax(repeats * np.exp(-0.5 * np.log2(tempos / 120) ** 2))])


def _rises(loudness: Array) -> Array:
    """How much louder each moment is than the one just before, summed over the bands."""
    silence_first = np.pad(loudness.T, ((0, 0), (4, 0)), "minimum")
    # Comparing each band with its neighbours too ignores vibrato.
    rises = _librosa().onset.onset_strength(
        S=silence_first, lag=4, max_size=3, center=False, aggregate=np.sum
    )
    return np.asarray(rises[4:])


def _running(values: Array, seconds: float, percentile: float) -> Array:
    """A percentile of the `seconds` on both sides of each value, worked out at intervals."""
    reach = round(seconds / _STEP)
    stride = max(reach // 4, 1)
    windows = np.lib.stride_tricks.sliding_window_view(
        np.pad(values, reach, "reflect"), 2 * reach + 1
    )
    found = np.percentile(windows[::stride], percentile, axis=1)
    return np.asarray(np.interp(np.arange(len(values)), np.arange(len(found)) * stride, found))
