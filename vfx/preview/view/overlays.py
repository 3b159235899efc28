"""The window's text: the status line, notices, the list of keys, and the question on quitting."""

from collections.abc import Sequence
from typing import NamedTuple

from imgui_bundle import imgui

from vfx.preview.model.document import Document
from vfx.preview.view import colors, widgets
from vfx.preview.view.geometry import Rect

HELP, QUIT = "keys", "quit"  # the names of the popups
_LONGEST_NOTICE = 600  # characters
_KEYS = {
    "Space": "play or pause",
    "Left, Right": "one frame",
    "Page Up, Down": "one second",
    "Home, End": "first or last frame",
    ", and .": "previous or next beat",
    "l": "loop the selected effect",
    "wheel, +, -, 0": "zoom the strip; show all",
    "n": "snap to beats and onsets",
    "b, v": "before; before and after",
    "m": "show the masks",
    "click the picture": "add the last effect again",
    "drag a box": "track what is in it",
    "a": "add an effect",
    "Tab": "select the next effect",
    "Up, Down": "select a parameter",
    "Enter": "type its value",
    "k": "key it at this frame",
    "[, ]": "move the effect a frame",
    "u": "mute the effect",
    "x, Delete": "delete the key, or the effect",
    "z, y": "undo, redo",
    "s": "save the timeline",
    "r": "render, or stop rendering",
    "q, Esc": "quit",
}


class Notice(NamedTuple):
    """An error, a hint or a message. A job's notice shows its progress as a bar."""

    text: str
    color: int
    progress: float = 0


def build_status(rect: Rect, facts: Sequence[str], help: str, document: Document) -> None:
    """Show `facts` and then `help`, with the document's name at the right."""
    with widgets.pane("status", rect, padding=(0, 0)):
        name = widgets.printable(document.path.name) + (" (unsaved)" if document.unsaved else "")
        left_text = "  ·  ".join(facts)
        help_x = max(imgui.calc_text_size(left_text).x + 30, 180)
        name_x = max(rect.right - imgui.calc_text_size(name).x - 10, help_x)
        widgets.write(left_text, 10, rect.y + 4)
        widgets.write(help, help_x, rect.y + 4, colors.DIM, right=name_x - 16)
        widgets.write(name, name_x, rect.y + 4, colors.ACCENT if document.unsaved else colors.DIM)


def build_notices(area: Rect, notices: Sequence[Notice]) -> None:
    """Stack the notices at the foot of `area`, with the last one lowest."""
    canvas = imgui.get_foreground_draw_list()
    canvas.push_clip_rect(area.corner, area.opposite)
    wrap_width = area.width - 20
    bottom: float = area.bottom
    for notice in reversed(notices):
        text = widgets.printable(notice.text[:_LONGEST_NOTICE])
        top = bottom - imgui.calc_text_size(text, wrap_width=wrap_width).y - 8
        canvas.add_rect_filled((area.x, top), (area.right, bottom), notice.color)
        done_x = area.x + notice.progress * area.width
        canvas.add_rect_filled((area.x, top), (done_x, bottom), colors.BAR)
        font, size = imgui.get_font(), imgui.get_font_size()
        canvas.add_text(
            font, size, (area.x + 10, top + 4), colors.TEXT, text, wrap_width=wrap_width
        )
        bottom = top
    canvas.pop_clip_rect()


def _begin_centered_popup(name: str) -> bool:
    imgui.set_next_window_pos(imgui.get_io().display_size / 2, pivot=(0.5, 0.5))
    imgui.push_style_var(imgui.StyleVar_.window_padding, (18, 14))
    is_open = imgui.begin_popup(name, imgui.WindowFlags_.no_move)
    imgui.pop_style_var()
    return is_open


def build_help() -> bool:
    """List the keys, if that popup is open. Return whether it is."""
    if not _begin_centered_popup(HELP):
        return False
    rows = list(_KEYS.items())
    half = (len(rows) + 1) // 2
    for column in (rows[:half], rows[half:]):
        for texts, color in zip(
            zip(*column, strict=True), (colors.ACCENT, colors.TEXT), strict=True
        ):
            imgui.begin_group()
            with widgets.colored(text=color):
                for text in texts:
                    imgui.text(text)
            imgui.end_group()
            imgui.same_line(0, 20)
    imgui.end_popup()
    return True


def build_quit_question(is_unsaved: bool) -> tuple[bool, str | None]:
    """Ask, if that popup is open. Return whether it is, and the key of any button pressed."""
    if not _begin_centered_popup(QUIT):
        return False, None
    imgui.text("There are unsaved edits." if is_unsaved else "A job is running.")
    imgui.spacing()
    answers = {"s": "Save and quit (s)"} if is_unsaved else {}
    answers |= {"q": "Quit anyway (q)", "escape": "Go back (Esc)"}
    pressed = None
    for key, label in answers.items():
        if imgui.button(label):
            pressed = key
        imgui.same_line()
    imgui.end_popup()
    return True, pressed
