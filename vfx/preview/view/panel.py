"""The panel beside the picture, with a control for each parameter of the selected effect."""

import math
from collections.abc import Iterator
from functools import partial
from pathlib import PurePath
from typing import Any

from vfx.core.color import Array
from vfx.effects.params import Param
from vfx.preview.model.editor import Editor, Selection
from vfx.preview.view import drawing
from vfx.preview.view.drawing import Rect
from vfx.preview.view.hotspots import Hotspot, button, draggable
from vfx.values import units
from vfx.values.curves import Animated, key_tables
from vfx.values.kinds import read_switch
from vfx.values.uniforms import Flag

_ROW_HEIGHT = 24
_CHANNEL_COLORS = ((70, 70, 200), (80, 160, 70), (210, 110, 70), drawing.DIM)
_HINT = "Click the picture to add an effect, or one in the strip below to change it."


def slider_range(param: Param, value: float) -> tuple[float, float]:
    """Return a parameter's declared bounds where they are close, else a few times its default."""
    if isinstance(param.kind, units.Point | units.Color | Flag):
        return 0, 1
    if isinstance(param.kind, units.Angle):
        return -180, 180
    low, high = param.bounds
    if param.hinted:
        return low, high
    default = _largest_default(param)
    limit = 4 * default or 1
    if isinstance(param.kind, units.Pixels):
        limit = 32
    if isinstance(param.kind, units.Length):
        limit = min(limit, 2)
    while limit < abs(value):
        limit *= 2
    is_height = param.name in ("level", "top", "bottom")
    low = max(low, 0 if is_height else -limit)
    if high > 32 or default < 1 < high:
        high = min(high, limit)
    return low, high


def _largest_default(param: Param) -> float:
    default = param.read_default
    if not isinstance(default, Animated):
        return 0
    return max((abs(part.number) for key in default.keys for part in key.value), default=0)


def adjustable(selection: Selection) -> list[Param]:
    """Return the parameters of the selected effect that have a control."""
    names = [*selection.effect.own_params(), "duration", "mix", "edge", "filter"]
    params = []
    for name in dict.fromkeys(names):
        param = selection.effect.params[name]
        has_slider = (
            name == "duration" or name in selection.values or isinstance(param.kind, units.Length)
        )
        fits_a_row = len(selection.values.get(name, ())) <= 4
        if (has_slider or _choices(param)) and fits_a_row:
            params.append(param)
    return params


def _choices(param: Param) -> tuple[Any, ...]:
    """The values to step through, for a parameter that has no slider."""
    if isinstance(param.kind, units.Unit):
        return ()
    if param.kind.read is read_switch:
        return False, True
    return param.kind.words or param.words


def draw_panel(
    image: Array, rect: Rect, editor: Editor, selection: Selection | None
) -> Iterator[Hotspot]:
    drawing.fill(image, rect, drawing.PANEL)
    heading = Rect(rect.x + 10, rect.y + 4, rect.width - 20, _ROW_HEIGHT)
    if not selection:
        for number, line in enumerate(drawing.wrap(_HINT, heading.width)):
            line_rect = heading._replace(y=heading.y + number * drawing.LINE_HEIGHT)
            drawing.write(image, line, line_rect, drawing.DIM)
        return
    drawing.write(image, PurePath(selection.effect.name).name, heading, drawing.ACCENT)
    params = adjustable(selection)
    per_page = max(rect.height // _ROW_HEIGHT - 1, 1)
    pages = [params[start : start + per_page] for start in range(0, len(params), per_page)]
    names = [param.name for param in params]
    page = names.index(editor.parameter) // per_page if editor.parameter in names else 0
    if len(pages) > 1:
        drawing.write(image, f"more ({page + 1}/{len(pages)})", heading, drawing.DIM, right=True)
        next_page = pages[(page + 1) % len(pages)]
        yield button(heading, partial(setattr, editor, "parameter", next_page[0].name))
    for number, param in enumerate(pages[page], 1):
        row = heading._replace(y=heading.y + number * _ROW_HEIGHT)
        yield from _Row(image, editor, selection, param).draw(row)


class _Row:
    """One parameter's label and control."""

    def __init__(self, image: Array, editor: Editor, selection: Selection, param: Param) -> None:
        self._image = image
        self._editor = editor
        self._selection = selection
        self._param = param
        self._is_duration = param.name == "duration"
        if self._is_duration:
            self._vector: units.Vector = (float(selection.span.length or 0),)
        else:
            self._vector = selection.values.get(param.name, (0.0,))

    def draw(self, rect: Rect) -> Iterator[Hotspot]:
        yield self._draw_label(rect._replace(width=124))
        control = Rect(rect.x + 128, rect.y + 2, rect.width - 128, rect.height - 4)
        if _choices(self._param):
            yield self._draw_choice(control)
            return
        width = control.width // len(self._vector)
        for axis in range(len(self._vector)):
            gap = 2 if axis + 1 < len(self._vector) else 0
            slider = control._replace(x=control.x + axis * width, width=width - gap)
            yield self._draw_slider(slider, axis)

    def _draw_label(self, rect: Rect) -> Hotspot:
        name = self._param.name
        color = drawing.ACCENT if name == self._editor.parameter else drawing.TEXT
        if key_tables(self._selection.effect.given.get(name)):
            drawing.write(self._image, name, rect._replace(width=rect.width - 12), color)
            drawing.diamond(self._image, rect.right - 5, rect.y + rect.height // 2, drawing.ACCENT)
        else:
            drawing.write(self._image, name, rect, color)
        return button(rect, partial(setattr, self._editor, "parameter", name))

    def _draw_choice(self, rect: Rect) -> Hotspot:
        name = self._param.name
        choices = _choices(self._param)
        value = self._selection.effect.parsed_values[name]
        next_index = choices.index(value) + 1 if value in choices else 0
        text = "auto" if value is None else str(getattr(value, "name", value)).lower()
        drawing.fill(self._image, rect, drawing.CONTROL)
        drawing.write(self._image, text, rect._replace(x=rect.x + 6, width=rect.width - 8))

        def choose_next() -> None:
            self._editor.document.checkpoint()
            self._editor.choose(self._selection, **{name: choices[next_index % len(choices)]})

        return button(rect, choose_next)

    def _draw_slider(self, rect: Rect, axis: int) -> Hotspot:
        value = self._vector[axis]
        low, high = self._range(value)

        def x_of(number: float) -> int:
            return rect.x + round(_clamped((number - low) / (high - low)) * rect.width)

        def drag(x: float, y: float) -> None:
            fraction = _clamped((x - rect.x) / (rect.width - 1))
            decimals = 2 - math.floor(math.log10(high - low))
            self._set(axis, max(round(low + (high - low) * fraction, decimals), low))

        is_color = isinstance(self._param.kind, units.Color)
        left, right = sorted([x_of(0), x_of(value)])
        drawing.fill(self._image, rect, drawing.CONTROL)
        bar_color = _CHANNEL_COLORS[axis] if is_color else drawing.BAR
        drawing.fill(self._image, rect._replace(x=left, width=right - left), bar_color)
        if is_color:
            text = str(round(255 * value))
        elif self._is_duration or self._param.name in self._selection.values:
            text = f"{value:.3g}"
        else:
            text = "auto"
        drawing.write(self._image, text, rect._replace(width=rect.width - 3), right=True)
        return draggable(rect, self._editor, drag, jumps=True)

    def _range(self, value: float) -> tuple[float, float]:
        if self._is_duration:
            next_power_of_two = 2 ** math.ceil(math.log2(value + 0.01))
            return 0.02, max(4, next_power_of_two)
        return slider_range(self._param, value)

    def _set(self, axis: int, value: float) -> None:
        if self._is_duration:
            self._editor.choose(self._selection, duration=value, end=None)
        else:
            vector = (*self._vector[:axis], value, *self._vector[axis + 1 :])
            self._editor.set(self._selection, self._param.name, vector)


def _clamped(fraction: float) -> float:
    return min(max(fraction, 0), 1)
