"""The control that suits each kind of parameter: sliders, a colour, a choice, a mask or text."""

import math
from collections.abc import Sequence

from imgui_bundle import imgui

from vfx.effects.params import Param
from vfx.preview.model import commands, edits, mask_edits, time_edits
from vfx.preview.model.editor import Editor, Pick
from vfx.preview.model.selection import Selection
from vfx.preview.model.typed_text import as_text
from vfx.preview.view import colors, style, widgets
from vfx.values import units
from vfx.values.curves import Animated
from vfx.values.eases import EASES
from vfx.values.kinds import Kind, read_switch
from vfx.values.uniforms import Flag, UniformInteger

ICON_WIDTH = 24
_GAP = 2
_MOST_SLIDERS = 4  # in a row
_SLIDER_FLAGS = imgui.SliderFlags_.no_input | imgui.SliderFlags_.no_round_to_format
_PICKER_FLAGS = (
    imgui.ColorEditFlags_.alpha_bar
    | imgui.ColorEditFlags_.no_side_preview
    | imgui.ColorEditFlags_.no_options
    | imgui.ColorEditFlags_.no_inputs
    | imgui.ColorEditFlags_.no_label
    | imgui.ColorEditFlags_.no_small_preview
)


def slider_range(param: Param, value: float) -> tuple[float, float]:
    """Return a parameter's declared bounds where they are close, else a few times its default."""
    if param.name == "duration":
        return 0.02, max(4, 2 ** math.ceil(math.log2(value + 0.01)))
    if isinstance(param.kind, units.Point):
        return min(value, 0), max(value, 1)
    low, high = param.bounds
    if param.hinted:
        return low, high
    if isinstance(param.kind, units.Angle):
        return max(low, min(value, -180)), min(high, max(value, 180))
    default = _largest_default(param)
    limit = 4 * default or 1
    if isinstance(param.kind, units.Pixels):
        limit = 32
    if isinstance(param.kind, units.Length):
        limit = min(limit, 2)
    while limit < abs(value):
        limit *= 2
    if high > 32 or default < 1 < high:
        high = min(high, limit)
    return max(low, -limit), high


def _largest_default(param: Param) -> float:
    default = param.read_default
    if not isinstance(default, Animated):
        return 0
    return max((abs(part.number) for key in default.keys for part in key.value), default=0)


def ease_list(editor: Editor) -> None:
    """List the eases, for the selected key."""
    current = ease_of_key(editor)
    for ease in EASES:
        if imgui.selectable(ease, ease == current)[0]:
            commands.set_ease(editor, ease)


def ease_of_key(editor: Editor) -> str:
    selection = editor.selection()
    if not selection or editor.key is None:
        return ""
    return str(edits.keys_of(selection, editor.parameter)[editor.key].get("ease", "linear"))


class Controls:
    """Declares one parameter's control at a time."""

    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        # These are finer than the timeline's rounded values, so that a slow drag still adds up.
        self._dragged: tuple[int, float] | None = None  # a slider's identity, and its value
        self._picked_color = imgui.ImVec4()

    def build(self, selection: Selection, param: Param, width: float) -> bool:
        """Return whether the user asks to type the value."""
        self._selection = selection
        self._param = param
        self._asks_to_type = False
        kind, name = param.kind, param.name
        value = selection.control_value(name)
        is_left_to_effect = selection.effect.parsed_values[name] is None
        if name == "duration":
            self._sliders((float(selection.span.length or 0),), width)
        elif isinstance(kind, Kind):
            self._fixed_value(kind, width)
        elif selection.is_driven(name):
            self._text(width)
        elif isinstance(kind, units.Color):
            self._color(value, width)
        elif isinstance(kind, Flag) and value:
            if imgui.checkbox("##switch", value[0] >= 0.5)[0]:
                commands.set_value(self._editor, name, (float(value[0] < 0.5),))
        elif (value and len(value) <= _MOST_SLIDERS) or (is_left_to_effect and 1 in kind.counts):
            self._sliders(value or (0.0,), width)
        else:
            self._text(width)
        return self._asks_to_type

    def _fixed_value(self, kind: Kind, width: float) -> None:
        param, effect = self._param, self._selection.effect
        value = effect.parsed_values[param.name]
        if kind.read is read_switch and param.default is not None:
            if imgui.checkbox("##switch", value)[0]:
                commands.choose(self._editor, param.name, not value)
        elif kind.read is read_switch:
            self._choice({"auto": None, "true": True, "false": False}, width)
        elif kind.words:
            self._choice({word: word for word in kind.words}, width)
        elif param in mask_edits.masks_of(effect):
            self._mask(width)
        elif param.words:
            self._text(width - ICON_WIDTH)
            imgui.same_line(0, _GAP)
            self._choice({word: word for word in param.words}, None)
        else:
            self._text(width)

    def _written(self) -> str:
        return as_text(self._selection.effect.raw(self._param.name))

    def _text(self, width: float) -> None:
        x, y = imgui.get_cursor_screen_pos()
        self._asks_to_type |= imgui.button("##text", (width, 0))
        is_given = self._param.name in self._selection.effect.given
        color = colors.TEXT if is_given else colors.DIM
        widgets.write(self._written() or "-", x + 6, y + 3, color, right=x + width - 3)

    def _choice(self, choices: dict[str, object], width: float | None) -> None:
        """A list to choose from. With no width it is only an arrow."""
        imgui.set_next_item_width(width or 0)
        current = self._written() or "auto"
        flags = imgui.ComboFlags_.height_large | (0 if width else imgui.ComboFlags_.no_preview)
        if imgui.begin_combo("##choice", current, flags):
            for label, value in choices.items():
                if imgui.selectable(label, label == current)[0]:
                    commands.choose(self._editor, self._param.name, value)
            imgui.end_combo()

    def _mask(self, width: float) -> None:
        name = self._param.name
        picks = [(Pick("person", name), style.PERSON, "Click a person")]
        if mask_edits.takes_shapes(self._param):
            picks.insert(0, (Pick("ellipse", name), style.ELLIPSE, "Drag an ellipse"))
            picks.insert(0, (Pick("rect", name), style.RECT, "Drag a rectangle"))
        self._text(width - (len(picks) + 1) * (ICON_WIDTH + _GAP))
        for pick, icon, hint in picks:
            self._pick_button(pick, icon, hint)
        imgui.same_line(0, _GAP)
        if widgets.button(f"{style.CLEAR_VALUE}###clear", "Clear it", width=ICON_WIDTH):
            commands.choose(self._editor, name, None)

    def _pick_button(self, pick: Pick, icon: str, hint: str) -> None:
        editor = self._editor
        imgui.same_line(0, _GAP)
        if widgets.button(f"{icon}###{pick.kind}", hint, editor.pick == pick, ICON_WIDTH):
            if editor.pick == pick:
                editor.pick = None
            else:
                commands.begin_pick(editor, pick)

    def _color(self, value: Sequence[float] | None, width: float) -> None:
        name = self._param.name
        flags = imgui.ColorEditFlags_.no_tooltip | imgui.ColorEditFlags_.no_drag_drop
        swatch_width = 2 * ICON_WIDTH
        if imgui.color_button("swatch", imgui.ImVec4(*value or (0,) * 4), flags, (swatch_width, 0)):
            self._picked_color = imgui.ImVec4(*value or (1,) * 4)
            self._editor.select_parameter(name)
            imgui.open_popup("picker")
        if imgui.begin_popup("picker"):
            imgui.set_next_item_width(220)
            changed, color = imgui.color_picker4("picker", self._picked_color, _PICKER_FLAGS)
            if changed:
                self._picked_color = imgui.ImVec4(*color)
                commands.set_value(self._editor, name, tuple(color))
            imgui.end_popup()
        imgui.same_line(0, _GAP)
        self._text(width - swatch_width - ICON_WIDTH - 2 * _GAP)
        self._pick_button(Pick("color", name), style.EYEDROPPER, "Pick it from the picture")

    def _sliders(self, vector: units.Vector, width: float) -> None:
        for axis in range(len(vector)):
            if axis:
                imgui.same_line(0, _GAP)
            self._slider(vector, axis, (width + _GAP) // len(vector) - _GAP)

    def _slider(self, vector: units.Vector, axis: int, width: float) -> None:
        """A drag changes the value by how far it goes, so a click changes nothing."""
        editor, param = self._editor, self._param
        label = f"##slider {axis}"
        identity = imgui.get_id(label)
        value = vector[axis]
        low, high = slider_range(param, self._value_when_pressed(axis))
        _draw_bar(width, *(_fraction(number, low, high) for number in (0, value)))
        is_known = param.name == "duration" or param.name in self._selection.values
        shown = f"{value:.3g}" if abs(value) < 100 else f"{value:.0f}"
        if self._dragged and self._dragged[0] == identity:
            value = self._dragged[1]
        imgui.set_next_item_width(width)
        highlight = colors.HIGHLIGHT
        with widgets.colored(frame_bg=0, frame_bg_hovered=highlight, frame_bg_active=highlight):
            changed, value = imgui.drag_float(
                label,
                value,
                (high - low) / width,
                low,
                high,
                shown if is_known else "auto",
                _SLIDER_FLAGS,
            )
        if imgui.is_item_activated():
            editor.select_parameter(param.name)
        if imgui.is_item_deactivated():
            self._dragged = None
            self._asks_to_type |= (
                widgets.was_click() and imgui.get_io().mouse_clicked_last_count[0] == 2
            )
        if changed:
            self._dragged = identity, value
            is_whole = isinstance(param.kind, UniformInteger)
            decimals = 0 if is_whole else 2 - math.floor(math.log10(high - low))
            value = min(max(round(value, decimals), param.bounds[0]), param.bounds[1])
            self._set((*vector[:axis], value, *vector[axis + 1 :]))

    def _value_when_pressed(self, axis: int) -> float:
        """A slider's range depends on its value, and must hold still during a drag."""
        held = self._editor.held() or self._selection
        if self._param.name == "duration":
            return float(held.span.length or 0)
        vector = held.control_value(self._param.name) or ()
        return vector[axis] if axis < len(vector) else 0

    def _set(self, vector: units.Vector) -> None:
        if self._param.name == "duration":
            self._editor.edit(lambda selection: time_edits.set_duration(selection, vector[0]))
        else:
            commands.set_value(self._editor, self._param.name, vector)


def _fraction(number: float, low: float, high: float) -> float:
    return min(max((number - low) / (high - low or 1), 0), 1)


def _draw_bar(width: float, *ends: float) -> None:
    """Draw a slider's ground, filled between two fractions of its width."""
    canvas = imgui.get_window_draw_list()
    x, y = imgui.get_cursor_screen_pos()
    bottom = y + imgui.get_frame_height()
    canvas.add_rect_filled((x, y), (x + width, bottom), colors.CONTROL)
    canvas.add_rect_filled((x + min(ends) * width, y), (x + max(ends) * width, bottom), colors.BAR)
