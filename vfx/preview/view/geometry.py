"""Rectangles in the window, and where the picture lies among them."""

from collections.abc import Sequence
from typing import NamedTuple

from vfx.core.color import Array
from vfx.values.units import Stage

Xy = tuple[float, float]


class Rect(NamedTuple):
    """A rectangle in the window's pixels."""

    x: int
    y: int
    width: int
    height: int

    @property
    def right(self) -> int:
        return self.x + self.width

    @property
    def bottom(self) -> int:
        return self.y + self.height

    @property
    def corner(self) -> tuple[int, int]:
        return self.x, self.y

    @property
    def opposite(self) -> tuple[int, int]:
        return self.right, self.bottom

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    def contains(self, x: float, y: float) -> bool:
        return 0 <= x - self.x < self.width and 0 <= y - self.y < self.height

    def crop(self, image: Array) -> Array:
        """A view of the image's pixels inside this rectangle."""
        return image[max(self.y, 0) : max(self.bottom, 0), max(self.x, 0) : max(self.right, 0)]


class Placement(NamedTuple):
    """Where the picture is in the window."""

    rect: Rect
    stage: Stage
    size: Xy  # of the whole picture, in effect units
    corners: Sequence[Xy]  # of its cells, likewise

    @property
    def scale(self) -> float:
        """The number of window pixels in a length of 1."""
        return self.rect.height / self.size[1]

    def point(self, x: float, y: float) -> Xy:
        """Convert a window pixel's centre to a timeline's point, within its own cell."""
        across = (x + 0.5 - self.rect.x) / self.scale
        down = (y + 0.5 - self.rect.y) / self.scale
        passed = [corner for corner in self.corners if corner[0] <= across and corner[1] <= down]
        cell_left, cell_top = passed[-1] if passed else self.corners[0]
        left, top, _, _ = self.stage.box
        return (left + across - cell_left) / self.stage.aspect, top + down - cell_top

    def pixel(self, x: float, y: float) -> Xy:
        """Convert a timeline's point to a place in the window, within the first cell."""
        left, top, _, _ = self.stage.box
        cell_left, cell_top = self.corners[0]
        across, down = cell_left + x * self.stage.aspect - left, cell_top + y - top
        return self.rect.x + across * self.scale, self.rect.y + down * self.scale
