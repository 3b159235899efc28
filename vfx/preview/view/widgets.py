"""The few things that the window's parts share, on top of Dear ImGui's widgets."""

from collections.abc import Iterator
from contextlib import contextmanager

from imgui_bundle import imgui

from vfx.preview.view import colors
from vfx.preview.view.geometry import Rect, Xy

LEFT, RIGHT = imgui.MouseButton_.left, imgui.MouseButton_.right
_Flags = imgui.WindowFlags_
# The backgrounds are filled in by OpenCV, which is many times quicker than llvmpipe.
_PANE = (
    _Flags.no_decoration
    | _Flags.no_background
    | _Flags.no_move
    | _Flags.no_scroll_with_mouse
    | _Flags.no_bring_to_front_on_focus
    | _Flags.no_focus_on_appearing
)


@contextmanager
def pane(name: str, rect: Rect, padding: Xy = (8, 6)) -> Iterator[imgui.ImDrawList]:
    """A fixed part of the window."""
    imgui.set_next_window_pos(rect.corner)
    imgui.set_next_window_size(rect.size)
    imgui.push_style_var(imgui.StyleVar_.window_padding, padding)
    imgui.begin(name, flags=_PANE)
    imgui.pop_style_var()
    yield imgui.get_window_draw_list()
    imgui.end()


@contextmanager
def colored(**parts: int) -> Iterator[None]:
    """Give widgets other colours, by the names of `imgui.Col_`."""
    for part, color in parts.items():
        imgui.push_style_color(imgui.Col_[part], color)
    yield
    imgui.pop_style_color(len(parts))


def printable(text: str) -> str:
    """Return a user's text so that Dear ImGui can take it. A file's name need not be Unicode."""
    return text.encode(errors="replace").decode()


def button(label: str, hint: str = "", on: bool = False, width: float = 0) -> bool:
    """A button, which is lit if it is `on`. Whatever follows `###` in its label is its identity."""
    with colored(**({"button": colors.BAR, "button_hovered": colors.BAR} if on else {})):
        is_pressed = imgui.button(label, (width, 0))
    if hint and imgui.is_item_hovered(imgui.HoveredFlags_.allow_when_disabled):
        imgui.set_tooltip(hint)
    return is_pressed


def area(name: str, x: float, y: float, width: float, height: float) -> bool:
    """A place that answers the mouse. Where two overlap, the one that is declared first does."""
    imgui.set_cursor_screen_pos((x, y))
    return imgui.invisible_button(name, (max(width, 1), max(height, 1)))


def is_dragged() -> bool:
    """Whether the last widget is held, and the mouse has moved since it was pressed."""
    return imgui.is_item_active() and imgui.is_mouse_dragging(LEFT)


def mouse() -> Xy:
    x, y = imgui.get_mouse_pos()
    return x, y


def pressed_at() -> Xy:
    """Where the left button last went down."""
    x, y = imgui.get_mouse_pos() - imgui.get_mouse_drag_delta(LEFT, 0)
    return x, y


def was_click() -> bool:
    """Whether the last widget was just let go of, with no drag."""
    return imgui.is_item_deactivated() and not any(imgui.get_mouse_drag_delta(LEFT))


def write(text: str, x: float, y: float, color: int = colors.TEXT, right: float = 1e5) -> None:
    """Draw a line of text that takes no room, cut off at `right`."""
    font, size = imgui.get_font(), imgui.get_font_size()
    clip = imgui.ImVec4(x, y, right, y + 2 * size)
    canvas = imgui.get_window_draw_list()
    canvas.add_text(font, size, (x, y), color, printable(text[:300]), cpu_fine_clip_rect=clip)


def wrapped(text: str, color: int) -> None:
    with colored(text=color):
        imgui.text_wrapped(printable(text))


def diamond(x: float, y: float, color: int, radius: float = 5) -> None:
    imgui.get_window_draw_list().add_ngon_filled((x, y), radius, color, 4)
