"""The window's text: the status line, the notices over the picture, and the list of keys."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from vfx.core.color import Array
from vfx.core.reshape import centered
from vfx.preview.model.document import Document
from vfx.preview.view import drawing
from vfx.preview.view.drawing import LINE_HEIGHT, Rect

_NOTICE_LINE_HEIGHT = 24
_MOST_NOTICE_LINES = 4
_KEYS = {
    "Space": "play or pause",
    "Left, Right": "one frame",
    "Page Up, Down": "one second",
    "Home, End": "first or last frame",
    "l": "loop the selected effect",
    "b, v": "before; before and after",
    "1 to 8": "what a click adds",
    "drag a box": "track what is in it",
    "Tab": "select the next effect",
    "Up, Down": "select a parameter",
    "k": "key it at this frame",
    "[, ]": "move the effect a frame",
    "x, Delete": "delete the effect",
    "z, y": "undo, redo",
    "s": "save the timeline",
    "r": "render, or stop rendering",
    "q, Esc": "quit",
}


class Notice(NamedTuple):
    """An error, a question or a message. A job's notice shows its progress as a bar."""

    text: str
    color: drawing.Bgr
    progress: float = 0


def draw_status(image: Array, rect: Rect, facts: Sequence[str], document: Document) -> None:
    """Draw `facts` at the left, and the document's name at the right if there is room."""
    left_text = "  ·  ".join(facts)
    drawing.write(image, left_text, rect)
    used_width = drawing.width_of(left_text) + 16
    rest = rect._replace(x=rect.x + used_width, width=rect.width - used_width)
    name = f"{document.path.name} (unsaved)" if document.unsaved else document.path.name
    for text in (f"{name}  ·  ? for keys", "? for keys"):
        if drawing.width_of(text) <= rest.width:
            drawing.write(image, text, rest, drawing.DIM, right=True)
            return


def draw_notices(image: Array, area: Rect, notices: Sequence[Notice]) -> None:
    """Stack the notices at the foot of `area`, with the last one lowest."""
    y = area.bottom
    for notice in reversed(notices):
        for line in reversed(drawing.wrap(notice.text, area.width - 20)[:_MOST_NOTICE_LINES]):
            y -= _NOTICE_LINE_HEIGHT
            if y < area.y:
                return
            row = Rect(area.x, y, area.width, _NOTICE_LINE_HEIGHT)
            drawing.fill(image, row, notice.color)
            drawing.fill(image, row._replace(width=int(row.width * notice.progress)), drawing.BAR)
            drawing.write(image, line, row._replace(x=row.x + 10, width=row.width - 20))


def draw_help(image: Array, window: Rect) -> None:
    """Dim the window, and list the keys in the middle of it."""
    rows = min(len(_KEYS), (window.height - 20) // LINE_HEIGHT)
    columns = math.ceil(len(_KEYS) / rows)
    column_width = min(330, (window.width - 20) // columns)
    keys_width = column_width * 3 // 8
    meaning_width = column_width * 5 // 8 - 6
    size = column_width * columns + 20, rows * LINE_HEIGHT + 20
    top, _, _, left = centered(size, window.size)
    image //= 3
    drawing.fill(image, Rect(left, top, *size), drawing.PANEL)
    for number, (keys, meaning) in enumerate(_KEYS.items()):
        column, row = divmod(number, rows)
        x = left + 14 + column * column_width
        y = top + 10 + row * LINE_HEIGHT
        drawing.write(image, keys, Rect(x, y, keys_width, LINE_HEIGHT), drawing.ACCENT)
        drawing.write(image, meaning, Rect(x + keys_width, y, meaning_width, LINE_HEIGHT))
