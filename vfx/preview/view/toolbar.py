"""The row of effects that a click on the picture can add."""

from collections.abc import Iterator
from functools import partial

from vfx.core.color import Array
from vfx.effects import BUILT_IN
from vfx.preview.model.editor import DEFAULT_TOOL, Editor
from vfx.preview.view import drawing
from vfx.preview.view.drawing import Rect
from vfx.preview.view.hotspots import Hotspot, button

_LABEL = "A click adds"


def tool_names() -> list[str]:
    return sorted(BUILT_IN, key=lambda name: name != DEFAULT_TOOL)


def draw_toolbar(image: Array, rect: Rect, editor: Editor) -> Iterator[Hotspot]:
    """Draw a button for each tool or, if those do not fit, one that steps through them."""
    names = tool_names()
    all_fit = sum(drawing.width_of(name) + 16 for name in (*names, _LABEL)) < rect.width
    drawing.write(image, _LABEL, rect._replace(x=rect.x + 8), drawing.DIM)
    x = rect.x + drawing.width_of(_LABEL) + 16
    for name in names if all_fit else [editor.tool]:
        box = Rect(x, rect.y + 3, drawing.width_of(name) + 14, rect.height - 6)
        is_selected = name == editor.tool
        drawing.fill(image, box, drawing.ACCENT if is_selected else drawing.PANEL)
        text_color = drawing.BACKGROUND if is_selected else drawing.TEXT
        drawing.write(image, name, box._replace(x=x + 7), text_color)
        tool = name if all_fit else names[(names.index(name) + 1) % len(names)]
        yield button(box, partial(setattr, editor, "tool", tool))
        x = box.right + 2
