"""Drawing on each sprite of a sheet as on a picture of its own."""

from collections.abc import Callable, Hashable, Sequence

from vfx.core import limits, reshape
from vfx.core.errors import Diagnostics, UsageError
from vfx.core.frame import Frame
from vfx.core.reshape import Size
from vfx.job.options import Settings
from vfx.job.sheets.grid import divides, grid_of
from vfx.job.sheets.joining import Joiner
from vfx.job.sheets.reading import read_sheet
from vfx.job.sheets.sheet import Cell, Sheet, check_area, cuttable
from vfx.media.source import Source


class Cutter:
    """Cuts a sheet into its sprites, and joins them again. Those that are alike are cut once."""

    def __init__(
        self,
        source: Source,
        settings: Settings,
        fitted: Callable[[Frame], Frame],
        is_stretched: bool,
        nearest: bool,
        diagnostics: Diagnostics,
    ) -> None:
        """`fitted` gives a frame its `--size`: if `is_stretched`, with no bars and no crop."""
        self._fitted = fitted
        self._picture = picture = reshape.full_chroma(fitted(source.first))
        self._unscaled: Sheet | None = None  # if each sprite is to be scaled by itself
        self.atlas = None
        if _counts_cells_after_scaling(picture.size, source, settings, is_stretched):
            self.sheet = grid_of(picture, settings, diagnostics)
        else:
            _, own, self.atlas = read_sheet(source, settings, diagnostics)
            self.sheet = _scaled(own, picture.size, is_stretched)
            if own.size != picture.size and not nearest:
                self._unscaled = own
        # For each cell, the number of the first that is like it. Most sheets have empty cells.
        contents = [_content(cell, picture) if source.still else cell for cell in self.sheet.cells]
        firsts: dict[Hashable, int] = {}
        self._first_alike = [
            firsts.setdefault(content, number) for number, content in enumerate(contents)
        ]
        self._distinct = list(firsts.values())
        self.cells = [self.sheet.cells[number] for number in self._distinct]
        self._check_size(settings)
        self._joiner = Joiner(self.sheet, picture, settings, diagnostics)
        self.written = self.sheet  # the layout of the picture that was last joined

    def _check_size(self, settings: Settings) -> None:
        sheet, (top, right, bottom, left), factor = self.sheet, settings.pad, settings.upscale
        columns, rows = (sheet.columns, sheet.rows) if sheet.columns else (1, 1)
        width, height = (
            sheet.size[0] + (left + right) * columns,
            sheet.size[1] + (top + bottom) * rows,
        )
        limits.check_size(width * factor, height * factor, "The output")
        check_area(
            (cell.size[0] + left + right, cell.size[1] + top + bottom) for cell in self.cells
        )

    def cut(self, frame: Frame) -> list[Frame]:
        if self._unscaled is None:
            picture = reshape.full_chroma(self._fitted(frame))
            return [cell.cut(picture) for cell in self.cells]
        # A filter that ran over the whole sheet would mix each sprite with its neighbours.
        picture = cuttable(frame, self._unscaled.size)
        sprites = []
        for number, new in zip(self._distinct, self.cells, strict=True):
            old = self._unscaled.cells[number]
            part = old._replace(size=old.kept[2:], offset=(0, 0)).cut(picture)
            part = reshape.scaled(part, new.kept[2:])
            sprites.append(new.untrimmed(part.with_alpha() if self._picture.alpha else part))
        return sprites

    def joined(self, sprites: Sequence[Frame]) -> Frame:
        by_number = dict(zip(self._distinct, sprites, strict=True))
        picture, self.written = self._joiner.joined(
            [by_number[first] for first in self._first_alike]
        )
        return picture


def _content(cell: Cell, picture: Frame) -> Hashable:
    pixels = (cell.rect.of(plane).tobytes() for plane in picture.planes)
    return cell.kept, cell.size, cell.rotated, *pixels


def _counts_cells_after_scaling(
    size: Size, source: Source, settings: Settings, is_stretched: bool
) -> bool:
    """Whether columns and rows can be those of the picture at `--size`, and not the source's."""
    if settings.atlas or settings.spacing or settings.margin or not divides(size, settings):
        return False
    return not (is_stretched and divides(reshape.rounded(source.shown_size), settings))


def _scaled(sheet: Sheet, size: Size, is_stretched: bool) -> Sheet:
    if is_stretched and (scaled := sheet.scaled(size)):
        return scaled
    width, height = sheet.size
    raise UsageError(
        f"--size: at {size[0]}x{size[1]}, the sheet would not have whole cells. "
        f"Use a multiple of its {width}x{height}, such as {2 * width}x{2 * height}."
    )
