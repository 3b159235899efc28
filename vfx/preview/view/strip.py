"""The strip under the picture: a ruler, the playhead, and each effect's spans and keys."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from pathlib import PurePath

from vfx.core.color import Array
from vfx.preview.model.editor import Editor
from vfx.preview.view import drawing
from vfx.preview.view.drawing import Rect
from vfx.preview.view.hotspots import Drag, Hotspot, button
from vfx.values.curves import key_tables
from vfx.values.times import TimeSpec

_ROW_HEIGHT = 18
_RULER_HEIGHT = 20
_LABEL_WIDTH = 84
_RULER_STEPS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 36_000, 10**6)
_LEAST_MARK_SPACING = 64  # pixels
# Past these counts, drawing everything would be slow and would show nothing more.
_MOST_SPANS = 300
_MOST_SPANS_WITH_KEYS = 20
_MOST_KEYED_VALUES = 8
_MOST_KEYS = 100


def strip_height(effect_count: int, window_height: int) -> int:
    rows = min(max(effect_count, 3), 5, (window_height - 160) // 60)
    return _RULER_HEIGHT + rows * _ROW_HEIGHT + 4


class Strip:
    """One drawing of the strip. Time runs across it, with every frame equally wide."""

    def __init__(self, image: Array, rect: Rect, editor: Editor) -> None:
        self._image = image
        self._rect = rect
        self._editor = editor
        self._time_area = rect._replace(x=rect.x + 96, width=rect.width - 108)
        self._frame_width = self._time_area.width / editor.count
        self._duration = float(editor.clock.frame_time(Fraction(editor.count)))
        self._tick = float(editor.clock.tick)

    def draw(self) -> Iterator[Hotspot]:
        image, rect, editor = self._image, self._rect, self._editor
        drawing.fill(image, rect, drawing.PANEL)
        yield Hotspot(rect, self._start_scrub)
        self._draw_ruler()
        count = len(editor.effects)
        rows = (rect.height - _RULER_HEIGHT) // _ROW_HEIGHT
        first = min(max((editor.selected or 0) - rows // 2, 0), max(count - rows, 0))
        for row, index in enumerate(range(first, min(first + rows, count))):
            yield from self._draw_effect(index, rect.y + _RULER_HEIGHT + row * _ROW_HEIGHT)
        if count > rows:
            corner = Rect(rect.x + 8, rect.y, _LABEL_WIDTH, _RULER_HEIGHT)
            drawing.write(image, f"{first + 1}-{first + rows} of {count}", corner, drawing.DIM)
        playhead = Rect(self._x_of(editor.time), rect.y, 2, rect.height)
        drawing.fill(image, playhead, drawing.TEXT)

    def _x_of(self, time: Fraction | float) -> int:
        editor = self._editor
        frame: float
        if editor.clock.ticks:
            frame = bisect_left(editor.clock.ticks, float(time) / self._tick - 1e-6)
        else:
            frame = float(time) / self._duration * editor.count
        return self._time_area.x + round(min(max(frame, 0), editor.count) * self._frame_width)

    def _draw_ruler(self) -> None:
        image, rect = self._image, self._rect
        least_step = _LEAST_MARK_SPACING * self._duration / self._time_area.width
        step = next((each for each in _RULER_STEPS if each >= least_step), _RULER_STEPS[-1])
        for number in range(math.ceil(self._duration / step)):
            seconds = round(number * step, 1)
            mark = (
                f"{seconds:g}s"
                if self._duration < 60
                else f"{int(seconds // 60)}:{int(seconds % 60):02}"
            )
            x = self._x_of(seconds)
            drawing.fill(image, Rect(x, rect.y + 4, 1, rect.height - 4), drawing.CONTROL)
            if x + 4 + drawing.width_of(mark) < image.shape[1]:
                drawing.write(image, mark, Rect(x + 4, rect.y, 60, _RULER_HEIGHT), drawing.DIM)

    def _draw_effect(self, index: int, y: int) -> Iterator[Hotspot]:
        image, editor = self._image, self._editor
        bound = editor.plan.effects[index]
        is_selected = index == editor.selected
        label = Rect(self._rect.x + 8, y, _LABEL_WIDTH, _ROW_HEIGHT)
        label_color = drawing.ACCENT if is_selected else drawing.TEXT
        drawing.write(image, PurePath(bound.effect.name).stem, label, label_color)
        yield button(label, partial(editor.select, index))
        key_times = self._key_times(index) if len(bound.spans) < _MOST_SPANS_WITH_KEYS else []
        for span in bound.spans[:: len(bound.spans) // _MOST_SPANS + 1]:
            left = self._x_of(span.start)
            if span.length is None:
                right = self._time_area.right
            else:
                right = self._x_of(float(span.start) + float(span.length))
            bar = Rect(left, y + 3, max(right - left - 1, 3), _ROW_HEIGHT - 6)
            drawing.fill(image, bar, drawing.ACCENT if is_selected else drawing.BAR)
            yield Hotspot(bar._replace(y=y, height=_ROW_HEIGHT), partial(self._press_span, index))
            for key_time in key_times:
                x = self._x_of(span.start + span.offset(key_time))
                on_bright_bar = is_selected and left + 3 < x < right - 3
                color = drawing.BACKGROUND if on_bright_bar else drawing.TEXT
                drawing.diamond(image, x, y + _ROW_HEIGHT // 2, color)

    def _key_times(self, index: int) -> list[TimeSpec]:
        effect = self._editor.plan.effects[index].effect
        keyed_names = [name for name, raw in effect.given.items() if key_tables(raw)]
        times = []
        for name in keyed_names[:_MOST_KEYED_VALUES]:
            keys = effect.parsed_values[name].keys
            times += [key.time for key in keys[:: len(keys) // _MOST_KEYS + 1]]
        return times

    def _scrub(self, x: float, y: float) -> None:
        self._editor.seek(math.floor((x - self._time_area.x) / self._frame_width))

    def _start_scrub(self, x: float, y: float) -> Drag:
        self._scrub(x, y)
        return self._scrub

    def _press_span(self, index: int, x: float, y: float) -> Drag:
        """Select the span's effect and scrub or, if it is selected already, move it in time."""
        editor = self._editor
        selection = editor.selection() if index == editor.selected else None
        editor.select(index)
        if not selection:
            return self._start_scrub(x, y)
        editor.document.checkpoint()
        self._scrub(x, y)
        return lambda to_x, _: editor.delay(selection, round((to_x - x) / self._frame_width))
