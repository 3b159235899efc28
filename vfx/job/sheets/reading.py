"""Taking a source as a sheet: a picture of sprites, or with `--animate` a run of frames."""

import math
from bisect import bisect_left
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate, cycle, islice
from typing import NamedTuple

from vfx.core import limits
from vfx.core.errors import Diagnostics, UsageError
from vfx.core.frame import Frame
from vfx.core.reshape import rounded
from vfx.job.options import Settings
from vfx.job.plan.schedule import positive
from vfx.job.sheets.atlas import Atlas, read_atlas
from vfx.job.sheets.grid import grid_of
from vfx.job.sheets.sheet import Sheet, cuttable
from vfx.media.image.animation_reading import clock_of_delays
from vfx.media.image.reading import PictureSource
from vfx.media.source import Frames, Source, timed
from vfx.values.times import Clock, TimeSpec

_DEFAULT_RATE = Fraction(10)  # Aseprite's


class SourceSheet(NamedTuple):
    """A source's first picture, and where its sprites are."""

    picture: Frame
    sheet: Sheet
    atlas: Atlas | None


def read_sheet(source: Source, settings: Settings, diagnostics: Diagnostics) -> SourceSheet:
    picture = cuttable(source.first, rounded(source.shown_size))
    if settings.atlas is None:
        return SourceSheet(picture, grid_of(picture, settings, diagnostics), None)
    atlas = read_atlas(settings.atlas, source.path, picture.size)
    return SourceSheet(picture, atlas.sheet, atlas)


class SheetAnimation(PictureSource):
    """The cells of a sheet as frames in time. Sprites of different sizes meet at their pivots."""

    still = False

    def __init__(self, source: Source, settings: Settings, diagnostics: Diagnostics) -> None:
        if not source.still:
            raise UsageError(f"--animate reads a still sheet, and {source.path} moves already.")
        picture, sheet, self.atlas = read_sheet(source, settings, diagnostics)
        if self.atlas:
            self.sheet, self.shifts = _on_one_canvas(self.atlas)
        else:
            self.sheet = _without_spare_cells(sheet, picture, diagnostics)
            self.shifts = [(0, 0)] * len(self.sheet.cells)
        is_trimmed = any(cell.trimmed for cell in self.sheet.cells)
        self.picture = picture.with_alpha() if is_trimmed else picture
        delays = self._delays(settings, diagnostics)
        if settings.duration:
            delays = _repeated(delays, settings.duration)
        clock = _clock_of(delays)
        first = timed(self.sheet.cells[0].cut(self.picture), clock, 0)
        blocks = [*source.color_blocks, *source.blocks] if isinstance(source, PictureSource) else []
        super().__init__(source.path, first, source.extras._replace(original=None), blocks)
        self.clock = clock

    def _delays(self, settings: Settings, diagnostics: Diagnostics) -> list[Fraction]:
        """The seconds for which each cell shows."""
        milliseconds = self.atlas.durations() if self.atlas else None
        if milliseconds and not settings.fps:
            return [Fraction(each).limit_denominator(1000) / 1000 for each in milliseconds]
        if not settings.fps:
            diagnostics.note(f"The cells play at {_DEFAULT_RATE} a second (--fps).")
        return [1 / (settings.fps or _DEFAULT_RATE)] * len(self.sheet.cells)

    def frames(self, start: Fraction = Fraction(0)) -> Frames:
        cells, count = self.sheet.cells, len(self.clock.ticks)
        for number in range(min(int(self.clock.frame_at(start)), count - 1), count):
            yield timed(cells[number % len(cells)].cut(self.picture), self.clock, number)

    def is_transparent(self) -> bool:
        return self.picture.alpha


def _clock_of(delays: list[Fraction]) -> Clock:
    if len(set(delays)) > 1:
        return clock_of_delays(delays)
    count, delay = len(delays), delays[0]
    return Clock(1 / delay, count * delay, range(count), delay)


def _repeated(delays: list[Fraction], duration: TimeSpec) -> list[Fraction]:
    """The delays over and over, up to the frame that shows at the end of `--duration`."""
    seconds = positive("--duration", duration, _clock_of(delays), Fraction(0))
    if duration.unit == "f":  # past its last frame, the clock does not know the delays
        count = math.ceil(duration.amount)
    else:
        *starts, end = accumulate(delays, initial=Fraction(0))
        rounds, rest = divmod(seconds, end)
        count = rounds * len(delays) + bisect_left(starts, rest)
    limits.check_count(count, limits.INSTANCES, "frames in --duration")
    return list(islice(cycle(delays), count))


def _on_one_canvas(atlas: Atlas) -> tuple[Sheet, list[tuple[int, int]]]:
    """The sheet with every sprite grown to one size, and how far that moves each sprite."""
    cells = atlas.sheet.cells
    if len({cell.size for cell in cells}) == 1:
        return atlas.sheet, [(0, 0)] * len(cells)
    pivots = [
        (math.floor(x * cell.size[0] + 0.5), math.floor(y * cell.size[1] + 0.5))
        for cell, (x, y) in zip(cells, atlas.pivots(), strict=True)
    ]
    anchor_x, anchor_y = map(max, zip(*pivots, strict=True))
    shifts = [(anchor_x - x, anchor_y - y) for x, y in pivots]
    pairs = list(zip(cells, shifts, strict=True))
    width = max(x + cell.size[0] for cell, (x, _) in pairs)
    height = max(y + cell.size[1] for cell, (_, y) in pairs)
    limits.check_size(width, height, "A frame that holds each sprite at its pivot")
    grown = [
        cell._replace(size=(width, height), offset=(cell.offset[0] + x, cell.offset[1] + y))
        for cell, (x, y) in pairs
    ]
    return replace(atlas.sheet, cells=grown), shifts


def _without_spare_cells(grid: Sheet, picture: Frame, diagnostics: Diagnostics) -> Sheet:
    """The grid without the transparent cells that only fill up its last row."""
    count = len(grid.cells)
    least = count - grid.columns + 1 if grid.rows > 1 and picture.alpha else count
    while count > least and not grid.cells[count - 1].rect.of(picture.opacity).any():
        count -= 1
    if count < len(grid.cells):
        diagnostics.note(f"The cells after the first {count} are empty, so they are not frames.")
    return replace(grid, cells=grid.cells[:count])
