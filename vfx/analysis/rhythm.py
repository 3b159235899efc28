"""Finds the onsets and the beats in a spectrogram."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from vfx.analysis.spectrum import BLOCK_STEPS, SILENCE, STEP_SECONDS, Spectrogram
from vfx.core.color import Array

_RISE_STEPS = 4  # each step is compared with the one this far before it
_RISE_DELAY = 0.003  # the seconds by which the steepest rise comes after the hit
_PEAK_STEPS = round(0.03 / STEP_SECONDS)  # an onset is the highest point within this many steps
_LOUDNESS_EXPONENT = 0.6  # turns an amplitude into roughly what the ear hears
_TIGHTNESS = 100  # what it costs the beats to stray from the tempo


class _Onset(NamedTuple):
    step: int
    strength: float  # relative to the strong onsets near it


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
    peaks = _peaks(flux)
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


def _peaks(flux: Array) -> Array:
    """Return the steps that are the highest of those beside them, and above the mean of more."""
    padded = np.pad(flux, _PEAK_STEPS)
    highest = sliding_window_view(padded, 2 * _PEAK_STEPS + 1).max(axis=1)
    steps = np.flatnonzero((flux == highest) & (flux > 0))
    wider = sliding_window_view(np.pad(flux, 4 * _PEAK_STEPS), 8 * _PEAK_STEPS)
    return np.asarray(steps[flux[steps] >= wider.mean(axis=1)[steps]])


def find_beats(spectrogram: Spectrogram, onsets: Array) -> Array:
    """Return the times of the beats, from the first of these onsets to the last."""
    # In decibels a snare counts as much as a kick, so the tempo is not taken for its half.
    noise_floor = 0.003 * spectrogram.peak
    flux = _spectral_flux(np.log(block + noise_floor) for block in spectrogram.blocks("all"))
    strength = np.maximum(flux[:-1:2], flux[1::2])  # half the rate is four times as fast
    steps = 2 * _track_beats(strength, period=60 / _tempo(flux) / (2 * STEP_SECONDS))
    times = (steps + 0.5) * STEP_SECONDS
    # The tracker goes on counting through silence, and before and after the drums.
    amplitude = spectrogram.amplitude("all")
    loudest_nearby = _RunningPercentile(amplitude, 0.2, 100).at(steps)
    sounding = loudest_nearby > max(SILENCE, 0.01 * amplitude.max())
    among_onsets = (onsets[0] - 0.06 < times) & (times < onsets[-1] + 0.06)
    return np.asarray(times[sounding & among_onsets])


def _track_beats(strength: Array, period: float) -> Array:
    """Return the steps that best fall on strong onsets while staying about `period` apart.

    This is the dynamic programme of Ellis, "Beat Tracking by Dynamic Programming", 2007.
    """
    offsets = np.arange(-round(period / 8), round(period / 8) + 1)
    tolerance = np.exp(-0.5 * (offsets / (period / 32)) ** 2)
    scores = np.convolve(strength / (strength.std() + 1e-12), tolerance, "same")
    gaps = np.arange(round(period / 2), round(2 * period) + 1)
    penalties = _TIGHTNESS * np.log(gaps / period) ** 2

    # Each step's score becomes that of the best run of beats that ends on it.
    previous = np.empty(len(scores), np.int32)
    # No step depends on one that is nearer than the shortest gap, so that many are done at once.
    for first in range(0, len(scores), gaps[0]):
        steps = np.arange(first, min(first + gaps[0], len(scores)))
        earlier = steps[:, None] - gaps
        candidates = np.where(earlier >= 0, scores[earlier.clip(0)], 0) - penalties
        scores[steps] += candidates.max(axis=1)
        previous[steps] = steps - gaps[candidates.argmax(axis=1)]

    last_period = max(len(scores) - round(period), 0)
    beat = last_period + int(scores[last_period:].argmax())
    beats = []
    while beat >= 0:
        beats.append(beat)
        beat = int(previous[beat])
    return np.array(beats[::-1])


def _tempo(flux: Array) -> float:
    """Return the beats a minute at which the sound repeats after 1, 2, 4, 8 and 16 beats.

    Looking only one beat ahead can take three sixteenths of a groove for its pulse.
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
    earlier = np.concatenate([before, block])[: len(block)]
    # Each filter is compared with its neighbours too, which ignores vibrato, as in SuperFlux.
    padded = np.pad(earlier, ((0, 0), (1, 1)), "edge")
    loudest = np.maximum(np.maximum(padded[:, :-2], padded[:, 2:]), earlier)
    return np.asarray(np.maximum(block - loudest, 0).sum(axis=1))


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
