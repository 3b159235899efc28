"""The grips on the picture for the selected effect's centre, size and level."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2

from vfx.core.color import Array
from vfx.preview.model.editor import Editor, Selection
from vfx.preview.view import drawing
from vfx.preview.view.drawing import Rect
from vfx.preview.view.hotspots import Drag, Hotspot, draggable
from vfx.values import units


class Placement(NamedTuple):
    """Where the picture is in the window."""

    rect: Rect
    editor: Editor

    @property
    def scale(self) -> float:
        """The number of window pixels in a length of 1."""
        _, top, _, bottom = self.editor.stage.box
        _, rows = self.editor.settings.cells
        return self.rect.height / rows / (bottom - top)

    def point(self, x: float, y: float) -> tuple[float, float]:
        """Convert a window pixel's centre to a timeline's point, within its own cell."""
        left, top, right, bottom = self.editor.stage.box
        across = (x + 0.5 - self.rect.x) / self.scale
        down = (y + 0.5 - self.rect.y) / self.scale
        if self.editor.settings.cells != (1, 1):
            across %= right - left
            down %= bottom - top
        return (left + across) / self.editor.stage.aspect, top + down

    def pixel(self, x: float, y: float) -> tuple[int, int]:
        """Convert a timeline's point to a window pixel."""
        left, top, _, _ = self.editor.stage.box
        across = (x * self.editor.stage.aspect - left) * self.scale
        down = (y - top) * self.scale
        return self.rect.x + int(across), self.rect.y + int(down)


class Handles:
    """One drawing of the grips."""

    def __init__(self, image: Array, placement: Placement, selection: Selection) -> None:
        self._picture = placement.rect.crop(image)
        self._placement = placement
        self._rect = placement.rect
        self._editor = placement.editor
        self._selection = selection

    def draw(self) -> Iterator[Hotspot]:
        params = self._selection.effect.params
        # A user's uniform with one of these names may mean anything, so the unit decides.
        values = {
            name: value
            for name, value in self._selection.values.items()
            if isinstance(params[name].kind, units.Point | units.Length)
        }
        if "level" in values:
            yield from self._draw_level(values["level"][0])
        if "center" in values:
            x, y = self._placement.pixel(*values["center"])
            if "size" in values:
                yield from self._draw_size(x, y, values["size"][0])
            yield from self._draw_grip(x, y, self._move_center)

    def _move_center(self, x: float, y: float) -> None:
        self._editor.set(self._selection, "center", self._placement.point(x, y))

    def _move_level(self, x: float, y: float) -> None:
        self._editor.set(self._selection, "level", self._placement.point(x, y)[1:])

    def _draw_level(self, level: float) -> Iterator[Hotspot]:
        rect = self._rect
        _, y = self._placement.pixel(0, level)
        drawing.fill(self._picture, Rect(0, y - rect.y, rect.width, 1), drawing.ACCENT)
        yield draggable(Rect(rect.x, y - 5, rect.width, 11), self._editor, self._move_level)
        yield from self._draw_grip(rect.x + rect.width // 2, y, self._move_level)

    def _draw_size(self, x: int, y: int, size: float) -> Iterator[Hotspot]:
        scale = self._placement.scale
        if "map" in self._selection.effect.params:
            scale /= 2  # A map's size is its height, and not its radius.
        radius = min(int(size * scale), 20_000)

        def resize(to_x: float, to_y: float) -> None:
            distance = max(math.hypot(to_x - x, to_y - y), 2)
            self._editor.set(self._selection, "size", (distance / scale,))

        self._draw_circle(x, y, radius, drawing.ACCENT, 1)
        # The grip goes at the right of the circle, or as near to that as is on the picture.
        for sixteenths in sorted(range(-8, 8), key=abs):
            angle = math.tau * sixteenths / 16
            grip_x = x + int(radius * math.cos(angle))
            grip_y = y + int(radius * math.sin(angle))
            if self._rect.contains(grip_x, grip_y):
                yield from self._draw_grip(grip_x, grip_y, resize)
                return

    def _draw_grip(self, x: int, y: int, drag: Drag) -> Iterator[Hotspot]:
        if self._rect.contains(x, y):
            self._draw_circle(x, y, 7, drawing.BACKGROUND, cv2.FILLED)
            self._draw_circle(x, y, 5, drawing.ACCENT, cv2.FILLED)
            yield draggable(Rect(x - 9, y - 9, 19, 19), self._editor, drag)

    def _draw_circle(self, x: int, y: int, radius: int, color: drawing.Bgr, thickness: int) -> None:
        center = x - self._rect.x, y - self._rect.y
        cv2.circle(self._picture, center, radius, color, thickness, cv2.LINE_AA)
