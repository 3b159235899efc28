"""The strip's picture of the sound: its waveform, with the onsets and beats marked."""

import numpy as np

from vfx.analysis.sound import PEAKS_A_SECOND
from vfx.core.color import Array
from vfx.preview.model.editor import Editor
from vfx.preview.view import colors
from vfx.preview.view.time_axis import TimeAxis

_LEAST_MARK_SPACING = 4  # pixels, on average; closer marks would only hide the waveform
_ONSET_HEIGHT = 6


def draw_sound(editor: Editor, axis: TimeAxis, height: int) -> Array:
    """Return the lane as BGRA."""
    marks = editor.marks
    image = np.full((height, axis.width, 4), colors.bgra(colors.BACKGROUND), np.uint8)
    if len(marks.peaks):
        edges = editor.times.at(axis.frame_at(axis.left + np.arange(axis.width + 1.0)))
        reach = _column_peaks(marks.peaks, edges) / max(marks.peaks.max(), 1e-3) * (height / 2 - 1)
        from_middle = np.abs(np.arange(height) - height // 2)
        image[from_middle[:, None] <= reach] = colors.bgra(colors.WAVE)
    image[-_ONSET_HEIGHT:, _columns(marks.onsets, axis)] = colors.bgra(colors.TEXT)
    image[:, _columns(marks.beats, axis)] = colors.bgra(colors.ACCENT)
    return image


def _column_peaks(peaks: Array, edges: Array) -> Array:
    """Return the greatest peak between each two of some times. After the sound's end it is 0."""
    steps = np.minimum((edges * PEAKS_A_SECOND).astype(int), len(peaks))
    return np.asarray(np.maximum.reduceat(np.append(peaks, 0), steps)[:-1])


def _columns(frames: Array, axis: TimeAxis) -> Array:
    columns: Array = np.rint(axis.x_of(frames) - axis.left).astype(int)
    columns = columns[(columns >= 0) & (columns < axis.width)]
    return columns if len(columns) * _LEAST_MARK_SPACING <= axis.width else columns[:0]
