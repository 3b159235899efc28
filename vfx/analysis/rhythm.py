"""Finds the onsets and the beats in a spectrogram."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from vfx.analysis.spectrum import BLOCK_STEPS, HOP, SAMPLE_RATE, SILENCE, STEP_SECONDS, Spectrogram
from vfx.core.color import Array
from vfx.core.errors import VfxError

_RISE_STEPS = 4  # each step is compared with the one this far before it
_RISE_DELAY = 0.003  # the seconds by which the steepest rise comes after the hit
_PEAK_STEPS = round(0.03 / STEP_SECONDS)  # an onset is the highest point within this many steps
_LOUDNESS_EXPONENT = 0.6  # turns an amplitude into roughly what the ear hears


class _Onset(NamedTuple):
    step: int
    strength: float  # relative to the strong onsets near it


def _librosa() -> Any:
    try:
        import librosa
    except ImportError:
        raise VfxError(
            "Beats and onsets need librosa. Install vfx with its extra, as in: pip install '.[sound]'"
        ) from None
    return librosa


def find_onsets(spectrogram: Spectrogram, band: str, sensitivity: float, gap: float) -> Array:
    """Return the times of the hits in a band, which are at least `gap` seconds apart."""
    onsets = _band_onsets(spectrogram, band, sensitivity)
    if band == "all":
        # A cymbal is slight beside the whole sound, so its band is searched by itself as well.
        onsets += _band_onsets(spectrogram, "treble", sensitivity)
    kept: list[_Onset] = []
    for onset in sorted(onsets):
        if not kept or (onset.step - kept[-1].step) * STEP_SECONDS >= gap:
            kept.append(onset)
        elif onset.strength > 1.5 * kept[-1].strength:
            kept[-1] = onset
    return np.array([max(onset.step * STEP_SECONDS - _RISE_DELAY, 0) for onset in kept])


def _band_onsets(spectrogram: Spectrogram, band: str, sensitivity: float) -> list[_Onset]:
    flux = _spectral_flux(block**_LOUDNESS_EXPONENT for block in spectrogram.blocks(band))
    peaks = _librosa().util.peak_pick(
        flux,
        pre_max=_PEAK_STEPS,
        post_max=_PEAK_STEPS + 1,
        pre_avg=4 * _PEAK_STEPS,
        post_avg=4 * _PEAK_STEPS,
        delta=0,
        wait=1,
    )
    # An onset stands well above the usual flutter, and is not far below the strong ones near it.
    excess = np.empty(len(flux))
    usual = _RunningPercentile(flux, 0.75, 35)
    for first in range(0, len(flux), BLOCK_STEPS):
        steps = np.arange(first, min(first + BLOCK_STEPS, len(flux)))
        excess[steps] = np.maximum(flux[steps] - usual.at(steps), 0)
    strong_nearby = _RunningPercentile(excess, 4, 99.3).at(peaks) + 1e-9
    flutter = _RunningPercentile(excess, 0.75, 75).at(peaks)
    loudness = np.concatenate(
        [(block**_LOUDNESS_EXPONENT).sum(axis=1) for block in spectrogram.blocks(band)]
    )[peaks]
    threshold = np.max(
        [0.33 * strong_nearby, 3 * flutter, loudness * (0.06 if band == "all" else 0.16)], axis=0
    )
    threshold = np.maximum(threshold, 0.12 * np.percentile(excess, 99.7))
    stands_out = excess[peaks] > threshold * 4 ** (1 - 2 * sensitivity)

    just_after = np.minimum(peaks + 3, len(flux) - 1)
    masking = 0.02 * spectrogram.amplitude("all")[just_after]
    audible = spectrogram.amplitude(band)[just_after] > np.maximum(SILENCE, masking)

    passed = stands_out & audible
    strengths = excess[peaks] / strong_nearby
    return list(map(_Onset, peaks[passed].tolist(), strengths[passed].tolist()))


def find_beats(spectrogram: Spectrogram, onsets: Array) -> Array:
    """Return the times of the beats, from the first of these onsets to the last."""
    # In decibels a snare counts as much as a kick, so the tempo is not taken for its half.
    noise_floor = 0.003 * spectrogram.peak
    flux = _spectral_flux(np.log(block + noise_floor) for block in spectrogram.blocks("all"))
    _, double_steps = _librosa().beat.beat_track(
        onset_envelope=np.maximum(flux[:-1:2], flux[1::2]),  # half the rate is four times as fast
        bpm=_tempo(flux),
        sr=SAMPLE_RATE,
        hop_length=2 * HOP,
        trim=False,
    )
    steps = 2 * double_steps
    times = (steps + 0.5) * STEP_SECONDS
    # The tracker goes on counting through silence, and before and after the drums.
    amplitude = spectrogram.amplitude("all")
    loudest_nearby = _RunningPercentile(amplitude, 0.2, 100).at(steps)
    sounding = loudest_nearby > max(SILENCE, 0.01 * amplitude.max())
    among_onsets = (onsets[0] - 0.06 < times) & (times < onsets[-1] + 0.06)
    return np.asarray(times[sounding & among_onsets])


def _tempo(flux: Array) -> float:
    """Return the beats a minute at which the sound repeats after 1, 2, 4, 8 and 16 beats.

    librosa looks one beat ahead only, and so can take three sixteenths of a groove for its pulse.
    """
    smooth = np.convolve(flux - flux.mean(), np.hanning(7), "same")
    correlation = _autocorrelation(smooth, round(20 / STEP_SECONDS))
    tempos = np.arange(50, 220, 0.1)
    lags = np.outer(60 / STEP_SECONDS / tempos, [1, 2, 4, 8, 16])
    repetition = np.interp(lags, np.arange(len(correlation)), correlation, right=0).mean(axis=1)
    preference = np.exp(-0.5 * np.log2(tempos / 120) ** 2)
    return float(tempos[np.argmax(repetition * preference)])


def _autocorrelation(values: Array, lags: int) -> Array:
    """Sum the correlation block by block, since one FFT of everything takes much memory."""
    size = 2 * BLOCK_STEPS
    total = np.zeros(min(lags, len(values)))
    for first in range(0, len(values), BLOCK_STEPS):
        block = np.fft.rfft(values[first : first + BLOCK_STEPS], size)
        extended = np.fft.rfft(values[first : first + BLOCK_STEPS + lags], size)
        total += np.fft.irfft(block.conj() * extended)[: len(total)]
    return total


def _spectral_flux(blocks: Iterable[Array]) -> Array:
    """Return how much louder each step is than one just before, summed over the filters."""
    parts = []
    minimums = []
    before = opening = None
    for block in blocks:
        if before is None:
            before = opening = block[:_RISE_STEPS]  # a stand-in, until the minimum is known
        parts.append(_rises(before, block))
        minimums.append(block.min(axis=0))
        before = block[-_RISE_STEPS:]
    assert opening is not None
    # A sound rises out of its own quietest level, so that a hit at time 0 is found.
    quietest = np.tile(np.min(minimums, axis=0), (_RISE_STEPS, 1))
    flux = np.concatenate(parts)
    flux[:_RISE_STEPS] = _rises(quietest, opening)
    return flux


def _rises(before: Array, block: Array) -> Array:
    # With max_size, each filter is compared with its neighbours too, which ignores vibrato.
    rises = _librosa().onset.onset_strength(
        S=np.concatenate([before, block]).T,
        lag=_RISE_STEPS,
        max_size=3,
        center=False,
        aggregate=np.sum,
    )
    return np.asarray(rises[_RISE_STEPS:])


class _RunningPercentile:
    """A percentile of the `seconds` on both sides of each step, interpolated from a few windows."""

    def __init__(self, values: Array, seconds: float, percentile: float) -> None:
        reach = round(seconds / STEP_SECONDS)
        self._stride = max(reach // 4, 1)
        padded = np.pad(values, reach, "reflect")
        windows = sliding_window_view(padded, 2 * reach + 1)[:: self._stride]
        # np.percentile copies its windows, so it gets only some at a time.
        groups = np.array_split(windows, len(values) // BLOCK_STEPS + 1)
        self._values = np.concatenate([np.percentile(each, percentile, axis=1) for each in groups])

    def at(self, steps: Array) -> Array:
        known_steps = np.arange(len(self._values)) * self._stride
        return np.asarray(np.interp(steps, known_steps, self._values))
