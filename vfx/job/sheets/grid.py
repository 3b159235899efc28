"""The grid that `--cells`, `--spacing` and `--margin` describe."""

from dataclasses import replace

import numpy as np

from vfx.core import limits
from vfx.core.color import Array
from vfx.core.errors import Diagnostics, UsageError, located
from vfx.core.frame import Frame
from vfx.core.reshape import Size, transparent
from vfx.job.options import CellSize, Settings
from vfx.job.sheets.sheet import Sheet

_SMALLEST_SPRITE = 8  # pixels a side, below which a cell is more likely a mistake
_SEVERED = 0.2  # the share of a grid's lines that cross sprites, above which it may be misplaced


def grid_of(picture: Frame, settings: Settings, diagnostics: Diagnostics) -> Sheet:
    """Return the cells of a picture, or say why the options cannot be what was meant."""
    cells, spacing, margin = settings.cells, settings.spacing or 0, settings.margin
    with located("--cells", UsageError):
        if isinstance(cells, CellSize):
            return _checked_by_size(picture, cells, spacing, margin, diagnostics)
        by_count = _by_count(picture.size, cells, spacing, margin)
        by_size = _by_size(picture.size, cells, spacing, margin)
        if by_size and _leftover(by_size, margin) != (0, 0):
            by_size = None
        if by_count and not (by_size and _is_misread(picture, by_count, by_size)):
            limits.check_count(cells[0] * cells[1], limits.CELLS, "cells")
            return by_count
        has_gaps = bool(spacing or margin)
        if has_gaps and settings.flipbook and divides(picture.size, settings) and not by_size:
            raise UsageError(
                "--spacing and --margin describe the sheet that is read too, and it has no such "
                "gaps. For room between the flipbook's frames, use --pad."
            )
        raise UsageError(_explain_misfit(picture.size, cells, by_count, by_size, has_gaps))


def divides(size: Size, settings: Settings) -> bool:
    """Whether `--cells` is a count of columns and rows that a picture of this size divides into."""
    cells = settings.cells
    return not isinstance(cells, CellSize) and not (size[0] % cells[0] or size[1] % cells[1])


def _grid(size: Size, counts: Size, cell: Size, spacing: int, margin: int) -> Sheet:
    columns, rows = counts
    # One more than the limit is enough to refuse it by, and millions would take a while.
    count = min(columns * rows, limits.CELLS + 1)
    return replace(Sheet.grid(count, columns, cell, spacing, margin), size=size)


def _by_count(size: Size, counts: Size, spacing: int, margin: int) -> Sheet | None:
    sides = []
    for length, count in zip(size, counts, strict=True):
        pitch, left_over = divmod(length - 2 * margin + spacing, count)
        if left_over or pitch <= spacing:
            return None
        sides.append(pitch - spacing)
    return _grid(size, counts, (sides[0], sides[1]), spacing, margin)


def _by_size(size: Size, cell: Size, spacing: int, margin: int) -> Sheet | None:
    counts = []
    for length, side in zip(size, cell, strict=True):
        count, left_over = divmod(length - 2 * margin + spacing, side + spacing)
        # Some sheets have their margin only at the top and the left.
        counts.append((length - margin + spacing) // (side + spacing) if left_over else count)
    return _grid(size, (counts[0], counts[1]), cell, spacing, margin) if min(counts) > 0 else None


def _leftover(sheet: Sheet, margin: int) -> Size:
    """The pixels beyond the margin, to the right of a grid and below it."""
    right, bottom = sheet.cells[: sheet.columns][-1].rect, sheet.cells[-1].rect
    across = sheet.size[0] - right.left - right.width - margin
    return max(across, 0), max(sheet.size[1] - bottom.top - bottom.height - margin, 0)


def _checked_by_size(
    picture: Frame, cells: CellSize, spacing: int, margin: int, diagnostics: Diagnostics
) -> Sheet:
    width, height = picture.size
    cell = cells.width or width - 2 * margin, cells.height or height - 2 * margin
    named = f"cells of {_written(cell)} px"
    sheet = _by_size(picture.size, cell, spacing, margin) if min(cell) > 0 else None
    if sheet is None:
        raise UsageError(f"a picture of {width}x{height} has no room for {named}.")
    limits.check_count(len(sheet.cells), limits.CELLS, "cells")
    across, down = _leftover(sheet, margin)
    if across or down:
        strips = (np.s_[:, width - margin - across :], np.s_[height - margin - down :])
        leaves = (
            f"{named} leave {across} px across and {down} px down in a picture of {width}x{height}"
        )
        if not all(_is_plain(picture, strip) for strip in strips):
            raise UsageError(
                f"{leaves}, and that is not empty. Check the size, --spacing and --margin."
            )
        diagnostics.note(f"--cells: {leaves}. If they have gaps, give --spacing and --margin.")
    return sheet


def _is_plain(picture: Frame, strip: slice | tuple[slice, slice]) -> bool:
    """Whether a strip of a picture is transparent, or all of one colour."""
    if picture.alpha and not picture.opacity[strip].any():
        return True
    return all((plane[strip] == plane[strip][:1, :1]).all() for plane in picture.planes)


def _is_misread(picture: Frame, by_count: Sheet, by_size: Sheet) -> bool:
    """Whether two numbers that were given as columns and rows must be a size in pixels."""
    counted, sized = by_count.cells[0].size, by_size.cells[0].size
    if counted == sized or min(sized) < _SMALLEST_SPRITE:
        return False
    if min(counted) < _SMALLEST_SPRITE:
        return True
    if not transparent(picture):
        return False
    solid = picture.opacity > 0
    severed = _severed(solid, by_count)
    return severed > _SEVERED and _severed(solid, by_size) < severed / 4


def _severed(solid: Array, sheet: Sheet) -> float:
    """How much of a grid's lines crosses sprites, where lines placed at random would give 1."""
    lefts = sorted({cell.rect.left for cell in sheet.cells})[1:]
    tops = sorted({cell.rect.top for cell in sheet.cells})[1:]
    crossings = [solid[:, x - 1] & solid[:, x] for x in lefts]
    crossings += [solid[y - 1] & solid[y] for y in tops]
    if not crossings or not solid.any():
        return 0.0
    return float(np.concatenate(crossings).mean() / solid.mean())


def _explain_misfit(
    size: Size, counts: Size, by_count: Sheet | None, by_size: Sheet | None, has_gaps: bool
) -> str:
    given, picture = _written(counts), f"a picture of {_written(size)}"
    if by_count:
        fault = (
            f"{given} means {counts[0]} columns and {counts[1]} rows, which would cut {picture} "
            f"into pieces of {_written(by_count.cells[0].size)} px."
        )
    else:
        gaps = ", with that spacing and margin" if has_gaps else ""
        fault = f"{picture} does not divide into {given} whole cells{gaps}."
    if by_size is None:
        return f"{fault} Give columns and rows, or a cell's size as in 24x24px."
    hint = f"For cells of {given} pixels, write --cells {given}px."
    if by_count:
        hint += f" For those pieces, write --cells {_written(by_count.cells[0].size)}px."
    return f"{fault} {hint}"


def _written(size: Size) -> str:
    return f"{size[0]}x{size[1]}"
