"""What happens to a frame before the effects and after them: size, cells, margins, upscale."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from vfx.core import limits, reshape
from vfx.core.errors import UsageError
from vfx.core.frame import Frame, Geometry
from vfx.job.options import Settings
from vfx.media.source import Source
from vfx.values.kinds import both_sides
from vfx.values.units import Stage


class Layout:
    def __init__(
        self, source: Source, settings: Settings, nearest: bool, alpha: bool, for_video: bool
    ) -> None:
        """`nearest` keeps pixel art crisp when scaling. `alpha` gives every frame that channel.

        `for_video` makes a side that `--size` leaves out even, as 4:2:0 needs.
        """
        self._settings, self._nearest, self._alpha = settings, nearest, alpha
        self._columns, self._rows = settings.cells
        self._cut = settings.cells != (1, 1)
        self.reshapes = bool(
            settings.size or any(settings.pad) or self._cut or settings.upscale > 1
        )
        self.crisp = nearest or settings.upscale > 1
        self.pixel_aspect = Fraction(1) if self.reshapes else source.pixel_aspect

        width, height = source.shown_size
        self._size = self._inner = max(round(width), 1), max(round(height), 1)
        if settings.size:
            # Cells must still divide the picture, and upscaled pixel art must keep its rows.
            is_even = for_video and not self._cut and settings.upscale == 1
            size = both_sides(settings.size, width, height, multiple=2 if is_even else 1)
            self._size = self._inner = size
            if all(settings.size) and settings.fit != "stretch":
                self._inner = reshape.fitted((width, height), self._size, settings.fit == "cover")
        if self._size[0] % self._columns or self._size[1] % self._rows:
            raise UsageError(
                "--cells: a picture of {}x{} does not divide into {}x{} whole cells.".format(
                    *self._size, *settings.cells
                )
            )
        top, right, bottom, left = settings.pad
        final = (
            self._size[0] + (left + right) * self._columns,
            self._size[1] + (top + bottom) * self._rows,
        )
        limits.check_size(final[0] * settings.upscale, final[1] * settings.upscale, "The output")
        limits.check_size(*self._inner, "The scaled picture")

        self.first = self.cells(source.first)
        grid, geometry = self.first[0].grids[0], self.first[0].geometry
        pixel = abs(grid.step[0 if grid.swap else 1])
        self.stage = Stage(
            width / self._columns, height / self._rows, geometry.aspect, geometry.box, pixel
        )

    def cells(self, frame: Frame) -> list[Frame]:
        """The pictures that the effects draw on."""
        if not self.reshapes:
            return [frame.with_alpha() if self._alpha else frame]
        frame = reshape.scaled(reshape.upright(frame), self._inner, self._nearest)
        frame = replace(frame, geometry=Geometry.of(self._inner[0] / self._inner[1]))
        frame = frame.with_alpha() if self._alpha else frame
        background = self._settings.fill
        frame = reshape.padded(frame, reshape.centered(self._inner, self._size), background)
        cells = [frame]
        if self._cut:
            frame = reshape.full_chroma(frame)
            width, height = self._size[0] // self._columns, self._size[1] // self._rows
            frame = replace(frame, geometry=Geometry.of(width / height))
            cells = [
                frame.with_planes(p[y : y + height, x : x + width] for p in frame.planes)
                for y in range(0, self._size[1], height)
                for x in range(0, self._size[0], width)
            ]
        return [reshape.padded(cell, self._settings.pad, background) for cell in cells]

    def joined(self, cells: Sequence[Frame]) -> Frame:
        """The frame to write."""
        frame = cells[0]
        if self._cut:
            rows = [cells[at : at + self._columns] for at in range(0, len(cells), self._columns)]
            frame = frame.with_planes(
                np.concatenate(
                    [np.concatenate([cell.planes[index] for cell in row], 1) for row in rows]
                )
                for index in range(len(frame.planes))
            )
        (width, height), factor = frame.size, self._settings.upscale
        return reshape.scaled(frame, (width * factor, height * factor), nearest=True)
