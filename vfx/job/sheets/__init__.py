"""Sprite sheets: their cells, their JSON, and frames read from them and written to them."""

from typing import TYPE_CHECKING

from vfx.core.errors import Diagnostics
from vfx.job.options import Settings
from vfx.media.output import Output
from vfx.media.source import Source

if TYPE_CHECKING:
    from vfx.job.sheets.output import SheetOutput


def played(source: Source, settings: Settings, diagnostics: Diagnostics) -> Source:
    """Return the source that effects run on, which under `--animate` is its cells in time."""
    if not settings.animate:
        return source
    from vfx.job.sheets.reading import SheetAnimation

    return SheetAnimation(source, settings, diagnostics)


def sheet_output(output: Output, source: Source, settings: Settings) -> "SheetOutput | None":
    """Return what writes a job's output, if that may be a sheet of frames or have JSON."""
    if not (settings.flipbook or settings.animate or settings.atlas):
        return None
    from vfx.job.sheets.output import SheetOutput

    return SheetOutput(output, source, settings)
