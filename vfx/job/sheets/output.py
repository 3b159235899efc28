"""Writing a sheet: frames in time as one picture, and the JSON that goes beside it."""

import json
import math
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from vfx.core import files, limits, reshape
from vfx.core.errors import UsageError
from vfx.core.frame import Frame
from vfx.job.options import Settings
from vfx.job.plan.layout import Layout
from vfx.job.plan.timing import Timing
from vfx.job.sheets.atlas import Table
from vfx.job.sheets.document import Placement, flipbook_document, updated_document
from vfx.job.sheets.joining import Joiner
from vfx.job.sheets.reading import SheetAnimation
from vfx.job.sheets.sheet import Sheet, check_area, grid_size
from vfx.media.convert import Converter
from vfx.media.image.writing import as_picture
from vfx.media.output import Output
from vfx.media.sink import OutputRequest, Sink
from vfx.media.source import Source


class SheetOutput:
    """The output of a job that reads a sheet or writes one."""

    def __init__(self, output: Output, source: Source, settings: Settings) -> None:
        self._output, self._source, self._settings = output, source, settings
        self._json: Path | None = None  # if any is to be written
        self._layout: Layout | None = None
        format = output.format
        is_one_picture = not (format.muxer or output.sequence)
        # With no --flipbook, a sheet's frames go back to their own cells.
        self._refills_cells = settings.animate and not (settings.flipbook or settings.time)
        self._refills_cells &= is_one_picture and not format.animates
        self.holds_frames = bool(settings.flipbook) or self._refills_cells
        if settings.flipbook and not is_one_picture:
            raise UsageError(
                "--flipbook writes one picture. Give the output a name such as out.png."
            )
        has_no_frames = settings.atlas or (source.still and not settings.duration)
        if settings.flipbook and settings.cuts_cells and has_no_frames:
            raise UsageError("--flipbook needs frames. Add --animate, to play the sheet's cells.")
        changes_frames = settings.from_ or settings.to or settings.duration or settings.ping_pong
        if self._refills_cells and changes_frames:
            raise UsageError(
                "--from, --to, --duration and --ping-pong change which frames there are, so they "
                "cannot go back into their own cells. Add --flipbook COLUMNS."
            )

    def prepare(self, inputs: Sequence[Path], layout: Layout, timing: Timing, moving: bool) -> None:
        """Settle what is written. Refuse too large a sheet, or JSON that would cost a file."""
        self._layout = layout
        settings, output = self._settings, self._output
        if moving and settings.repacks and settings.cuts_cells:
            raise UsageError(
                "--atlas with --pad packs one picture. To play its frames, add --animate."
            )
        if self._refills_cells:
            check_area([layout.joined(layout.first).size] * timing.count)
        if settings.flipbook and not self._source.is_stream:
            count = max(2 * timing.count - 2, 1) if settings.ping_pong else timing.count
            shown = reshape.rounded(self._source.shown_size)
            cell = layout.joined(layout.first).size if layout.reshapes else shown
            _check_flipbook(count, cell, settings)
        is_sheet = self._refills_cells or (settings.cuts_cells and not moving)
        is_changed = settings.repacks or settings.size or settings.upscale > 1
        if not (settings.flipbook or (settings.atlas and is_sheet and is_changed)):
            return
        if output.pipe:
            raise UsageError("A sheet's JSON cannot go beside a pipe. Write to a file.")
        self._json = output.path.with_suffix(".json")
        files.check_output(self._json, [*inputs, output.path], self._may_replace_json(self._json))

    def _may_replace_json(self, path: Path) -> bool:
        """A batch replaces its own pictures unasked, and so any JSON that has the same date."""
        if self._settings.overwrite or not self._output.staged:
            return self._settings.overwrite
        stamps = files.stamp_of(path), files.stamp_of(self._output.path)
        return bool(stamps[0] and stamps[1] and stamps[0][0] == stamps[1][0])

    @contextmanager
    def open(self, request: OutputRequest, moving: bool) -> Iterator[Sink]:
        """Yield a sink. Neither the picture nor its JSON takes its name unless both are whole."""
        output, path = self._output, self._json
        staging = files.replacing(path, self._may_replace_json(path)) if path else nullcontext()
        with staging as partial:
            if self.holds_frames:
                square = request._replace(pixel_aspect=Fraction(1))
                with output.open(square, moving=False) as sink:
                    collector = _Collector(sink.path, request, self._settings)
                    yield collector
                    picture, document = self._joined(collector)
                    sink.write(picture)
                    _write_json(partial, document)
            else:
                with output.open(request, moving) as sink:
                    yield sink
                    _write_json(partial, self._document_of_cut_sheet())
            if partial and output.staged:
                written = output.staged.stat().st_mtime_ns
                os.utime(partial, ns=(written, written))
        if path:
            request.diagnostics.note(f"Its frames are described in {path.name}.")

    def _document_of_cut_sheet(self) -> Table | None:
        layout, factor = self._layout, self._settings.upscale
        if not (layout and (cutter := layout.cutter) and cutter.atlas):
            return None
        width, height = cutter.written.size
        sheet = cutter.written.scaled((width * factor, height * factor))
        assert sheet
        placement = Placement.of(layout.first[0], cutter.atlas.sheet.cells[0].size, factor)
        placements = [placement] * len(sheet.cells)
        return updated_document(cutter.atlas, sheet, self._output.path, placements)

    def _joined(self, collector: "_Collector") -> tuple[Frame, Table | None]:
        source, settings, frames = self._source, self._settings, collector.frames
        diagnostics, path = collector.request.diagnostics, self._output.path
        durations = [frame.duration for frame in frames]
        if self._refills_cells:
            assert isinstance(source, SheetAnimation)
            under = collector.as_cell(source.picture)
            joiner = Joiner(source.sheet, under, settings, diagnostics)
            joiner.require_own_pixels(frames)
            picture, sheet = joiner.joined(frames)
        else:
            picture, sheet = _flipbook(frames, settings, self._output.format.alpha)
        picture = replace(picture, time=Fraction(0), interlaced=False)
        if not (isinstance(source, SheetAnimation) and source.atlas):
            return picture, flipbook_document(sheet, path, durations)
        if settings.ping_pong or len(frames) != len(source.shifts):
            diagnostics.warn(
                "The atlas's names, tags and pivots are left out, as its frames changed."
            )
            return picture, flipbook_document(sheet, path, durations)
        placements = [
            Placement.of(frame, source.first.size).after_shift(*shift)
            for frame, shift in zip(frames, source.shifts, strict=True)
        ]
        durations = [] if self._refills_cells else durations
        return picture, updated_document(source.atlas, sheet, path, placements, durations)


class _Collector(Sink):
    """Keeps the frames that are to be a sheet's cells."""

    def __init__(self, path: Path, request: OutputRequest, settings: Settings) -> None:
        super().__init__(path, request)
        self.frames: list[Frame] = []
        self._settings = settings
        self._converter = Converter()

    def as_cell(self, frame: Frame) -> Frame:
        """Return a frame upright, in planes that can be cut anywhere."""
        frame = self.request.shown(frame)
        if frame.color.yuv and self.request.format.name != "EXR":
            square = self.request._replace(pixel_aspect=Fraction(1))
            frame = as_picture(frame, square, self._converter)
        return replace(reshape.full_chroma(frame), decoded=None)

    def write(self, frame: Frame) -> None:
        self.frames.append(self.as_cell(frame))
        if self._settings.flipbook:  # the length of a pipe was not known before
            _check_flipbook(len(self.frames), self.frames[0].size, self._settings)


def _write_json(path: Path | None, document: Table | None) -> None:
    if path:
        path.write_text(json.dumps(document, indent=1) + "\n")


def _flipbook(frames: list[Frame], settings: Settings, holds_alpha: bool) -> tuple[Frame, Sheet]:
    columns, spacing = settings.flipbook or 1, settings.spacing or 0
    sheet = Sheet.grid(len(frames), columns, frames[0].size, spacing, settings.margin)
    has_gaps = spacing or settings.margin or len(frames) % columns
    is_filled = settings.background and settings.background.a
    if has_gaps and holds_alpha and not is_filled:
        frames = [frame.with_alpha() for frame in frames]
    return sheet.pasted(frames, sheet.blank(frames[0], settings.fill)), sheet


def _check_flipbook(count: int, cell: reshape.Size, settings: Settings) -> None:
    columns, spacing = settings.flipbook or 1, settings.spacing or 0
    width, height = grid_size((columns, math.ceil(count / columns)), cell, spacing, settings.margin)
    if count > limits.CELLS or max(width, height) > limits.SIDE or width * height > limits.PIXELS:
        raise UsageError(
            f"--flipbook: {count:,} frames of {cell[0]}x{cell[1]} in {columns} columns make a sheet "
            f"of {width}x{height}. The limits are {limits.SIDE:,} pixels a side, "
            f"{limits.PIXELS // 10**6} megapixels and {limits.CELLS:,} frames. Use other columns, "
            "a smaller --size, a lower --fps, or --from and --to."
        )
