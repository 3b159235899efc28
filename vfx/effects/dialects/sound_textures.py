"""The sound at one moment as a texture, in Shadertoy's layout and in ISF's two.

The spectrum is that of the Web Audio API's AnalyserNode with its default settings, which is
what Shadertoy uses.
"""

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from vfx.core.color import Array
from vfx.effects.dialects.swatches import Swatch

RATE = 44_100  # samples a second, of what `ReadSamples` gives
_WINDOW = 2048
_COLUMNS = 512
_QUIETEST, _LOUDEST = -100, -30  # the decibels that are shown as 0 and as 1
# A browser averages each spectrum with the one before, 60 times a second. Adding up the recent
# ones here gives the same, and keeps a frame independent of those that were drawn before it.
_SMOOTHING = 0.8
_HOP = RATE // 60
_RECENT_SPECTRA = 20

# Gives so many stereo samples from a time on.
ReadSamples = Callable[[float, int], Array]


def pixels_of(swatch: Swatch, waveform: ReadSamples, time: float) -> Array:
    """Return the texture `sound`, `spectrum` or `waveform` as RGBA, with its first row first."""
    if swatch.name == "sound":
        spectrum = _spectra(_recent_samples(waveform, time).mean(axis=0, keepdims=True))
        wave = 0.5 + waveform(time, _COLUMNS).mean(axis=1) / 2
        rows = np.array([spectrum[0, :_COLUMNS], wave])
        color = (1, 0, 0)  # the site's texture has only a red channel
    elif swatch.name == "spectrum":
        spectra = _spectra(_recent_samples(waveform, time))
        rows = _grouped(spectra, swatch.columns or _COLUMNS, np.mean)
        color = (1, 1, 1)
    else:
        # A few columns are to show the volume, so each has the peak of its share of the samples.
        samples = waveform(time, max(swatch.columns, _COLUMNS)).T
        rows = 0.5 + _grouped(samples, swatch.columns or _COLUMNS, _peak) / 2
        color = (1, 1, 1)
    return np.dstack([rows[..., None] * color, np.ones_like(rows)]).astype(np.float32)


def _recent_samples(waveform: ReadSamples, time: float) -> Array:
    """Each channel's samples for the recent spectra, of which the last is centred on `time`."""
    count = _WINDOW + (_RECENT_SPECTRA - 1) * _HOP
    return waveform(time - (count - _WINDOW / 2) / RATE, count).T


def _spectra(channels: Array) -> Array:
    """Each channel's level from 0 to 1, at 1,024 frequencies up to half the sample rate."""
    windows = sliding_window_view(channels, _WINDOW, axis=1)[:, ::_HOP]
    amplitudes = np.abs(np.fft.rfft(windows * np.blackman(_WINDOW + 1)[:-1])) / _WINDOW
    weights = (1 - _SMOOTHING) * _SMOOTHING ** np.arange(_RECENT_SPECTRA)[::-1]
    decibels = 20 * np.log10(weights @ amplitudes[..., :-1] + 1e-12)
    return np.asarray(np.clip((decibels - _QUIETEST) / (_LOUDEST - _QUIETEST), 0, 1))


def _grouped(rows: Array, columns: int, summary: Callable[..., Array]) -> Array:
    """The rows with another number of columns, each the summary of those that it covers."""
    length = rows.shape[1]
    starts = np.arange(columns) * length // columns
    members = starts[:, None] + np.arange(max(length // columns, 1))
    return summary(rows[:, members], axis=2)


def _peak(values: Array, axis: int) -> Array:
    highest, lowest = values.max(axis), values.min(axis)
    return np.asarray(np.where(highest >= -lowest, highest, lowest))
