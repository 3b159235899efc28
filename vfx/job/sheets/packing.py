"""Laying sprites out anew, once they no longer fit their old places."""

import math
from collections.abc import Hashable, Sequence

from vfx.core.frame import Frame
from vfx.core.reshape import Size, bounding_box
from vfx.job.sheets.sheet import Cell, Rect, Sheet

_WASTE = 1.1  # about how much more room rows take than their boxes
_SPACING = 2  # pixels between packed sprites, which keep an engine's filter off the neighbours


def regrown(grid: Sheet, cell: Size) -> Sheet:
    """Return a grid with cells of another size, and the same gaps."""
    old = grid.cells[0].size
    wider, taller = cell[0] - old[0], cell[1] - old[1]
    cells = []
    for number, (rect, *_) in enumerate(grid.cells):
        row, column = divmod(number, grid.columns)
        cells.append(Cell(Rect(rect.left + column * wider, rect.top + row * taller, *cell), cell))
    size = grid.size[0] + grid.columns * wider, grid.size[1] + grid.rows * taller
    return Sheet(size, cells, grid.columns)


def repacked(atlas: Sheet, sprites: Sequence[Frame], spacing: int | None, margin: int) -> Sheet:
    """Return a layout for an atlas's new sprites, with none rotated.

    One that was a plain grid stays one. In any other, sprites that were trimmed are trimmed again,
    and those that look the same share their pixels.
    """
    cells, columns = atlas.cells, len({cell.rect.left for cell in atlas.cells})
    is_whole = not any(cell.trimmed or cell.rotated for cell in cells)
    is_grid = is_whole and len(set(cells)) == len(cells) and len({c.size for c in cells}) == 1
    if spacing is None:
        has_gaps = any(rect.left % rect.width or rect.top % rect.height for rect, *_ in cells)
        spacing = 0 if is_grid and not has_gaps else _SPACING
    if is_grid:
        return Sheet.grid(len(cells), columns, sprites[0].size, spacing, margin)
    parts = [
        _visible(sprite) if cell.trimmed else Rect(0, 0, *sprite.size)
        for cell, sprite in zip(cells, sprites, strict=True)
    ]
    looks = list(map(_look, parts, sprites))
    sizes = {look: (part.width, part.height) for look, part in zip(looks, parts, strict=True)}
    size, rects = _shelves(sizes, spacing, margin)
    packed = [
        Cell(rects[look], sprite.size, (part.left, part.top))
        for look, part, sprite in zip(looks, parts, sprites, strict=True)
    ]
    return Sheet(size, packed)


def _visible(sprite: Frame) -> Rect:
    """The box of all that is not transparent. It has one pixel at least."""
    if not sprite.alpha:
        return Rect(0, 0, *sprite.size)
    left, top, right, bottom = bounding_box(sprite.opacity)
    return Rect(left, top, right - left, bottom - top)


def _look(part: Rect, sprite: Frame) -> Hashable:
    return part.width, *(part.of(plane).tobytes() for plane in sprite.planes)


def _shelves(
    sizes: dict[Hashable, Size], spacing: int, margin: int
) -> tuple[Size, dict[Hashable, Rect]]:
    """Put boxes in the first row that has room, tallest first, on a sheet that is about square."""
    area = sum((width + spacing) * (height + spacing) for width, height in sizes.values())
    room = max(math.isqrt(round(area * _WASTE)), *(width for width, _ in sizes.values()))
    rects = {}
    tops: list[int] = []  # of each row
    lefts: list[int] = []  # of the room that it has left
    right = bottom = 0
    for look, (width, height) in sorted(sizes.items(), key=lambda item: -item[1][1]):
        row = next((row for row, left in enumerate(lefts) if left + width <= room), len(lefts))
        if row == len(lefts):
            tops.append(bottom + spacing if tops else 0)
            lefts.append(0)
        rects[look] = Rect(margin + lefts[row], margin + tops[row], width, height)
        right, bottom = max(right, lefts[row] + width), max(bottom, tops[row] + height)
        lefts[row] += width + spacing
    return (right + 2 * margin, bottom + 2 * margin), rects
