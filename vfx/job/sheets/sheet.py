"""Where the sprites of a sheet lie, and cutting them out of it and pasting them into it."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from vfx.core import limits, reshape
from vfx.core.color import Array, Triple
from vfx.core.errors import UsageError
from vfx.core.frame import Frame, Geometry
from vfx.core.reshape import Size


class Rect(NamedTuple):
    """Whole pixels of a picture."""

    left: int
    top: int
    width: int
    height: int

    def of(self, plane: Array) -> Array:
        return plane[self.top : self.top + self.height, self.left : self.left + self.width]

    def grown(self, by: int) -> "Rect":
        return Rect(self.left - by, self.top - by, self.width + 2 * by, self.height + 2 * by)

    def fits(self, size: Size) -> bool:
        """Whether all of it lies in a picture of this size."""
        right, bottom = self.left + self.width, self.top + self.height
        return min(self) >= 0 and right <= size[0] and bottom <= size[1]


class Cell(NamedTuple):
    """One sprite of a sheet."""

    rect: Rect  # in the sheet
    size: Size  # of the whole sprite, upright and with what was trimmed off
    offset: tuple[int, int] = (0, 0)  # of the part that the sheet holds, in the whole sprite
    rotated: bool = False  # that part is stored a quarter turn clockwise

    @property
    def kept(self) -> Rect:
        """The part of the whole sprite that the sheet holds."""
        _, _, width, height = self.rect
        return Rect(*self.offset, *((height, width) if self.rotated else (width, height)))

    @property
    def trimmed(self) -> bool:
        return self.kept != (0, 0, *self.size)

    def cut(self, sheet: Frame) -> Frame:
        """Return the whole sprite, from a sheet that has a chroma sample for each pixel."""
        planes = map(self.rect.of, sheet.planes)
        if self.rotated:
            planes = map(np.rot90, planes)
        return self.untrimmed(sheet.with_planes(map(np.ascontiguousarray, planes)))

    def untrimmed(self, part: Frame) -> Frame:
        """Return the whole sprite, given the part that the sheet holds."""
        left, top, width, height = self.kept
        margins = top, self.size[0] - left - width, self.size[1] - top - height, left
        sprite = reshape.padded(part, margins)
        return replace(sprite, geometry=Geometry.of(self.size[0] / self.size[1]))

    def stored(self, plane: Array) -> Array:
        """Return a plane of the whole sprite as the sheet holds it."""
        kept = self.kept.of(plane)
        return np.rot90(kept, -1) if self.rotated else kept


@dataclass(frozen=True)
class Sheet:
    """The layout of a sprite sheet. Frames that look the same may share their pixels."""

    size: Size
    cells: Sequence[Cell]
    columns: int = 0  # if the cells are a grid, which is filled by rows

    @classmethod
    def grid(cls, count: int, columns: int, cell: Size, spacing: int, margin: int) -> "Sheet":
        across, down = cell[0] + spacing, cell[1] + spacing
        size = grid_size((columns, math.ceil(count / columns)), cell, spacing, margin)
        places = (divmod(number, columns) for number in range(count))
        cells = [
            Cell(Rect(margin + column * across, margin + row * down, *cell), cell)
            for row, column in places
        ]
        return cls(size, cells, columns)

    @property
    def rows(self) -> int:
        return math.ceil(len(self.cells) / self.columns)

    def scaled(self, size: Size) -> "Sheet | None":
        """The same layout in a sheet of another size, or None if that would split pixels."""
        if size == self.size:
            return self
        across, down = Fraction(size[0], self.size[0]), Fraction(size[1], self.size[1])
        if across != down and not self.columns:
            return None
        cells = []
        for cell in self.cells:
            numbers = *cell.rect, *cell.size, *cell.offset
            exact = [old * factor for old, factor in zip(numbers, (across, down) * 4, strict=True)]
            if any(number.denominator > 1 for number in exact):
                return None
            *rect, width, height, left, top = map(int, exact)
            cells.append(Cell(Rect(*rect), (width, height), (left, top), cell.rotated))
        return replace(self, size=size, cells=cells)

    def blank(self, like: Frame, color: Triple) -> Frame:
        """Return an empty sheet in the planes of a frame: transparent if it can be, or `color`."""
        limits.check_size(*self.size, "The sheet")
        return reshape.blank(like, self.size, color)

    def pasted(self, sprites: Iterable[Frame], under: Frame, extrusion: int = 0) -> Frame:
        """Return `under` with a sprite in each cell, whose edges are repeated `extrusion` times."""
        planes = [plane.copy() for plane in under.planes]
        for cell, sprite in zip(self.cells, sprites, strict=True):
            for plane, own in zip(planes, sprite.planes, strict=True):
                cell.rect.grown(extrusion).of(plane)[:] = extruded(cell.stored(own), extrusion)
        return replace(
            under, planes=tuple(planes), geometry=Geometry.of(self.size[0] / self.size[1])
        )


def grid_size(counts: Size, cell: Size, spacing: int, margin: int) -> Size:
    """Return the size of a sheet with so many columns and rows."""
    width, height = (
        count * (side + spacing) - spacing + 2 * margin
        for count, side in zip(counts, cell, strict=True)
    )
    return width, height


def check_area(sizes: Iterable[Size]) -> None:
    """Refuse sprites that are too much to hold at once, as trimmed ones can be from a small sheet."""
    if sum(width * height for width, height in sizes) > limits.PIXELS:
        raise UsageError(
            f"Untrimmed, the sprites come to more than {limits.PIXELS // 10**6} megapixels, which "
            "is the limit. Split the sheet, or add --animate and write pictures such as %04d.png."
        )


def extruded(plane: Array, by: int) -> Array:
    """Return a plane with its edges repeated outward."""
    if not by:
        return plane
    return np.pad(plane, [(by, by), (by, by), (0, 0)][: plane.ndim], "edge")


def cuttable(frame: Frame, size: Size) -> Frame:
    """Return a frame upright in `size` pixels, with a chroma sample for each."""
    return reshape.full_chroma(reshape.scaled(reshape.upright(frame), size))
