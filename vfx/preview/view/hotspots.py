"""The places in the window that respond to the mouse."""

from collections.abc import Callable
from typing import NamedTuple

from vfx.preview.model.editor import Editor
from vfx.preview.view.drawing import Rect

Drag = Callable[[float, float], None]


class Hotspot(NamedTuple):
    """Somewhere to press. `press` may return what dragging from there does."""

    rect: Rect
    press: Callable[[float, float], Drag | None]


def button(rect: Rect, action: Callable[[], object]) -> Hotspot:
    """A hotspot that acts once on a press."""

    def press(x: float, y: float) -> None:
        action()

    return Hotspot(rect, press)


def draggable(rect: Rect, editor: Editor, drag: Drag, jumps: bool = False) -> Hotspot:
    """A hotspot whose whole drag is one step of undo. If it `jumps`, the press sets it too."""

    def press(x: float, y: float) -> Drag:
        editor.document.checkpoint()
        if jumps:
            drag(x, y)
        return drag

    return Hotspot(rect, press)
