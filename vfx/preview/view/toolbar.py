"""The row of buttons at the top. Each shows its key, and does what that key does."""

from collections.abc import Sequence
from typing import NamedTuple

from imgui_bundle import imgui

from vfx.preview.view import colors, style, widgets
from vfx.preview.view.geometry import Rect

_PADDING = 8


class Button(NamedTuple):
    key: str
    icon: str
    label: str
    hint: str
    on: bool = False
    enabled: bool = True


def build_toolbar(rect: Rect, groups: Sequence[Sequence[Button]]) -> str | None:
    """Return the key of the button that was pressed. A narrow window has no room for the labels."""
    buttons = [button for group in groups for button in group]
    has_labels = sum(_width_of(button, True) + _PADDING for button in buttons) < rect.width
    pressed = None
    with widgets.pane("toolbar", rect):
        for group in groups:
            for button in group:
                if _button(button, has_labels):
                    pressed = button.key
                imgui.same_line(0, 2 * _PADDING if button is group[-1] else 3)
    return pressed


def _texts_of(button: Button, has_label: bool) -> tuple[str, str]:
    key = "Space" if button.key == "space" else button.key
    return f"{button.icon}  {button.label}" if has_label else button.icon, key


def _width_of(button: Button, has_label: bool) -> float:
    # Play and Pause take the same room, so that the other buttons stay where they are.
    sized = button._replace(icon=style.PAUSE, label="Pause") if button.key == "space" else button
    return sum(imgui.calc_text_size(text).x for text in _texts_of(sized, has_label)) + 3 * _PADDING


def _button(button: Button, has_label: bool) -> bool:
    x, y = imgui.get_cursor_screen_pos()
    width = _width_of(button, has_label)
    text, key = _texts_of(button, has_label)
    imgui.begin_disabled(not button.enabled)
    is_pressed = widgets.button(f"###button {button.key}", button.hint, button.on, width)
    imgui.end_disabled()
    widgets.write(text, x + _PADDING, y + 3, colors.TEXT if button.enabled else colors.DIM)
    key_x = x + width - _PADDING - imgui.calc_text_size(key).x
    widgets.write(key, key_x, y + 3, colors.ACCENT if button.enabled else colors.DIM)
    return is_pressed
