"""What happens to a frame before the effects and after them: size, crop, cells, margins, upscale."""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING

from vfx.core import limits, reshape
from vfx.core.crop import cropped, geometry_of
from vfx.core.errors import Diagnostics
from vfx.core.frame import Frame, Geometry, Pair
from vfx.core.reshape import Size
from vfx.job.options import FocusPoint, Settings
from vfx.job.plan.people import SourcePeople
from vfx.media.source import Source
from vfx.values.kinds import both_sides
from vfx.values.times import Clock
from vfx.values.units import Point, Stage

if TYPE_CHECKING:
    from vfx.job.plan.focus import Camera
    from vfx.job.sheets.cutting import Cutter


class Layout:
    def __init__(
        self,
        source: Source,
        settings: Settings,
        nearest: bool | None,
        alpha: bool,
        for_video: bool,
        diagnostics: Diagnostics,
    ) -> None:
        """`nearest` scales without a filter. If it is None, only pixel art is, by whole numbers.

        `alpha` gives every frame that channel. `for_video` makes a side that `--size` leaves out
        even, as 4:2:0 needs.
        """
        self._source, self._settings, self._alpha = source, settings, alpha
        self.reshapes = bool(
            settings.size or any(settings.pad) or settings.cuts_cells or settings.upscale > 1
        )
        self.pixel_aspect = Fraction(1) if self.reshapes else source.pixel_aspect

        self._size, self._inner = _sizes(source, settings, multiple=1)
        keeps_art = nearest is None and _enlarges_pixel_art(source, self._inner)
        if keeps_art:
            diagnostics.note('It is enlarged as pixel art. --all "filter=linear" would smooth it.')
        # Cells must still divide the picture, and enlarged pixel art must keep its rows.
        if for_video and not (settings.cuts_cells or keeps_art or settings.upscale > 1):
            self._size, self._inner = _sizes(source, settings, multiple=2)
        self._nearest = bool(nearest) or keeps_art
        # Whether a still must stay in its own planes until the effects are on it.
        self.crisp = self._nearest or settings.upscale > 1 or settings.cuts_cells
        (top, right, bottom, left), factor = settings.pad, settings.upscale
        width, height = self._size[0] + left + right, self._size[1] + top + bottom
        limits.check_size(width * factor, height * factor, "The output")
        limits.check_size(*self._inner, "The scaled picture")

        self._corner = self._fixed_corner()
        self.camera: Camera | None = None  # if the crop follows something
        self.cutter: Cutter | None = None
        if settings.cuts_cells:
            from vfx.job.sheets import cutting

            is_stretched = self._inner == self._size
            self.cutter = cutting.Cutter(
                source, settings, self._fitted, is_stretched, self._nearest, diagnostics
            )
        self.first = self.cells(source.first)
        self.stages = self._stages()  # one for each cell
        self.stage = self.stages[0]

    def stage_at(self, time: Fraction) -> Stage:
        """The first cell's stage, where the crop is over the picture of this time."""
        if not self.camera:
            return self.stage
        crop = geometry_of(self._inner, self.camera.corner(time), self._size).box
        start = geometry_of(self._inner, self._corner, self._size).box
        across, down = crop[0] - start[0], crop[1] - start[1]
        left, top, right, bottom = self.stage.box
        return self.stage._replace(box=(left + across, top + down, right + across, bottom + down))

    @cached_property
    def arrangement(self) -> tuple[Pair, list[Pair]]:
        """The size of the joined picture, and the left and top of each cell, in effect units."""
        if not self.cutter:
            left, top, right, bottom = self.stage.box
            return (right - left, bottom - top), [(0, 0)]
        self.cutter.joined(self.first)
        sheet, pixel = self.cutter.written, self.stage.pixel
        corners = [(cell.rect.left * pixel, cell.rect.top * pixel) for cell in sheet.cells]
        return (sheet.size[0] * pixel, sheet.size[1] * pixel), corners

    def _stages(self) -> list[Stage]:
        width, height = self._source.shown_size
        sizes = [cell.size for cell in self.cutter.cells] if self.cutter else [self._size]
        stages = {}
        for size, frame in dict(zip(sizes, self.first, strict=True)).items():
            grid, geometry = frame.grids[0], frame.geometry
            pixel = abs(grid.step[0 if grid.swap else 1])
            own = width * size[0] / self._size[0], height * size[1] / self._size[1]
            stages[size] = Stage(*own, geometry.aspect, geometry.box, pixel)
        return [stages[size] for size in sizes]

    def _fixed_corner(self) -> Pair:
        """The left and top of the output in the scaled picture, while no camera moves it."""
        focus, inner, size = self._settings.focus, self._inner, self._size
        if not isinstance(focus, FocusPoint):
            top, _, _, left = reshape.centered(inner, size)
            return -left, -top
        stage = Stage.of(*self._source.shown_size)
        x, y = Point().to_effect_units(focus.amount, stage)
        middle = x / stage.aspect * inner[0], y * inner[1]
        left, top = (
            min(max(math.ceil(round(at - side / 2, 6)), 0), whole - side)  # up, as `centered` does
            for at, side, whole in zip(middle, size, inner, strict=True)
        )
        return left, top

    def follow(
        self, clock: Clock, source_people: SourcePeople, camera: "Camera | None" = None
    ) -> None:
        """Make the crop follow what `--focus` names. `camera` is one that has already planned it."""
        focus = self._settings.focus
        if focus is None or isinstance(focus, FocusPoint) or self._inner == self._size:
            return
        from vfx.job.plan.focus import Camera

        self.camera = camera or Camera(
            focus, self._source, clock, source_people, self._inner, self._size
        )

    def cells(self, frame: Frame) -> list[Frame]:
        """The pictures that the effects draw on. A crop is that of the frame's own time."""
        if not self.reshapes:
            return [frame.with_alpha() if self._alpha else frame]
        cells = self.cutter.cut(frame) if self.cutter else [self._fitted(frame)]
        return [reshape.padded(cell, self._settings.pad, self._settings.fill) for cell in cells]

    def _fitted(self, frame: Frame) -> Frame:
        """A frame at `--size`, with its bars or its crop."""
        inner, size = self._inner, self._size
        left, top = corner = self.camera.corner(frame.time) if self.camera else self._corner
        is_panned_still = self.camera and self._source.still
        is_first = frame.planes is self._source.first.planes
        frame = self._scaled_still if is_panned_still and is_first else reshape.upright(frame)
        is_cropped = inner[0] > size[0] or inner[1] > size[1]
        if self.camera or (is_cropped and inner[1] > frame.size[1] and not frame.interlaced):
            frame = cropped(frame, inner, corner, size, self._nearest)
            return frame.with_alpha() if self._alpha else frame
        frame = reshape.scaled(frame, inner, self._nearest)
        frame = replace(frame, geometry=Geometry.of(inner[0] / inner[1]))
        frame = frame.with_alpha() if self._alpha else frame
        right, bottom = left + size[0] - inner[0], top + size[1] - inner[1]
        margins = -int(top), int(right), int(bottom), -int(left)
        return reshape.padded(frame, margins, self._settings.fill)

    @cached_property
    def _scaled_still(self) -> Frame:
        return reshape.scaled(reshape.upright(self._source.first), self._inner, self._nearest)

    def joined(self, cells: Sequence[Frame]) -> Frame:
        """The frame to write."""
        frame = self.cutter.joined(cells) if self.cutter else cells[0]
        (width, height), factor = frame.size, self._settings.upscale
        limits.check_size(width * factor, height * factor, "The output")
        return reshape.scaled(frame, (width * factor, height * factor), nearest=True)


def _sizes(source: Source, settings: Settings, multiple: int) -> tuple[Size, Size]:
    """The size that `--size` asks for, and that of the source when it is fitted to that."""
    if not settings.size:
        size = reshape.rounded(source.shown_size)
        return size, size
    size = both_sides(settings.size, *source.shown_size, multiple)
    if all(settings.size) and settings.fit != "stretch":
        return size, reshape.fitted(source.shown_size, size, settings.fit == "cover")
    return size, size


def _enlarges_pixel_art(source: Source, size: Size) -> bool:
    width, height = source.shown_size
    is_multiple = size[0] % width == 0 and size[1] % height == 0 and size != (width, height)
    if not is_multiple:
        return False
    from vfx.job.plan.pixel_art import is_pixel_art

    return is_pixel_art(source.first)
