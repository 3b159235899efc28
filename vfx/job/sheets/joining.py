"""Putting a sheet together again, from its sprites with the effects on them."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from vfx.core.color import Array
from vfx.core.errors import Diagnostics, UsageError
from vfx.core.frame import Frame
from vfx.job.options import Settings
from vfx.job.sheets.packing import regrown, repacked
from vfx.job.sheets.sheet import Cell, Rect, Sheet, extruded

_DEEPEST_EXTRUSION = 8


class Joiner:
    """Puts sprites back where they were in a sheet or, if they have grown, lays them out anew."""

    def __init__(
        self, sheet: Sheet, picture: Frame, settings: Settings, diagnostics: Diagnostics
    ) -> None:
        """`picture` is the sheet as it was, in the planes that the sprites have."""
        self._sheet, self._picture = sheet, picture
        self._settings, self._diagnostics = settings, diagnostics

    def repacks(self, first: Frame) -> bool:
        """Whether sprites get new places, given what the first of them has become."""
        return self._settings.repacks or first.size != self._sheet.cells[0].size

    def joined(self, sprites: Sequence[Frame]) -> tuple[Frame, Sheet]:
        """Return the picture and its layout, given a sprite for each cell."""
        sheet, settings, first = self._sheet, self._settings, sprites[0]
        if not self.repacks(first):
            self._warn_of_trimming(sprites)
            under = sheet.blank(first, settings.fill) if settings.layer else self._picture
            under = under.with_alpha() if first.alpha else under
            return sheet.pasted(sprites, under, self._extrusion), sheet
        if sheet.columns:
            sheet = regrown(sheet, first.size)
        else:
            sheet = repacked(sheet, sprites, settings.spacing, settings.margin)
        return sheet.pasted(sprites, sheet.blank(first, settings.fill)), sheet

    def require_own_pixels(self, sprites: Sequence[Frame]) -> None:
        """Refuse frames that would go back to one place in the sheet, and are no longer alike."""
        if self.repacks(sprites[0]):
            return
        firsts: dict[Rect, tuple[int, Array]] = {}
        for number, (cell, sprite) in enumerate(zip(self._sheet.cells, sprites, strict=True)):
            pixels = cell.stored(sprite.planes[0])
            first, earlier = firsts.setdefault(cell.rect, (number, pixels))
            if not np.array_equal(earlier, pixels):
                raise UsageError(
                    f"Frames {first} and {number} share their pixels in the atlas, and the effects "
                    "make them differ. Add --pad, even --pad 0, to pack it again."
                )

    def _warn_of_trimming(self, sprites: Sequence[Frame]) -> None:
        if any(map(_spills, self._sheet.cells, sprites)):
            self._diagnostics.warn(
                "The effects reach past some trimmed frames, and are cut off there. "
                "Add --pad, even --pad 0, to pack the atlas again with room for them."
            )

    @cached_property
    def _extrusion(self) -> int:
        """How many times the sheet repeats each sprite's edges, against an engine's filter."""
        depth = 0
        while depth < _DEEPEST_EXTRUSION and self._is_extruded(depth + 1):
            depth += 1
        return depth

    def _is_extruded(self, depth: int) -> bool:
        pixels = self._picture.planes[0]
        rects = {cell.rect for cell in self._sheet.cells}
        is_taken = np.zeros(pixels.shape[:2], bool)
        rims = []
        for rect in rects:
            outer = rect.grown(depth)
            if not outer.fits(self._sheet.size) or outer.of(is_taken).any():
                return False
            block = outer.of(pixels)
            if not np.array_equal(block, extruded(rect.of(pixels), depth)):
                return False
            outer.of(is_taken)[:] = True
            rims += [block[0], block[-1], block[:, 0], block[:, -1]]
        # Sprites with room around them, on a plain ground, only look extruded.
        rim = np.concatenate(rims)
        is_clear = self._picture.alpha and rim.ndim == 2 and not rim[:, 3].any()
        return not (is_clear or (rim == rim[0]).all())


def _spills(cell: Cell, sprite: Frame) -> bool:
    """Whether any of a sprite shows outside the part that its sheet holds."""
    if not (cell.trimmed and sprite.alpha):
        return False
    return bool(np.count_nonzero(sprite.opacity) > np.count_nonzero(cell.kept.of(sprite.opacity)))
