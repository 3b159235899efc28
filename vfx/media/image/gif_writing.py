"""Writing GIFs."""

import struct
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import GifImagePlugin, Image

from vfx.core.color import Array
from vfx.core.frame import Frame
from vfx.core.reshape import bounding_box
from vfx.media.convert import Converter
from vfx.media.image import gif, metadata, palettes
from vfx.media.image.writing import as_picture, source_blocks
from vfx.media.sink import OutputRequest, Sink
from vfx.media.spool import Spool

_SAMPLE_PIXELS = 60_000  # that the palette is fitted to
_SAMPLE_FRAMES = 32
_SHORTEST_DELAY = 2  # hundredths of a second; players slow anything shorter to a tenth
_LONGEST_DELAY = 65535
_DISPOSE_KEEP = 1
_DISPOSE_CLEAR = 2
_SMALL_COLORS = 127
_SLIGHT_CHANGE = 10  # of 255, in any channel


def _without_slight_changes(
    indexes: Array, previous: Array, pixels: Array, palette: Array
) -> Array:
    """Keep each pixel that already shows nearly its colour, since noise does not compress."""
    import cv2

    shown = palette[previous].view(np.uint8).reshape(pixels.shape)
    is_near = cv2.inRange(cv2.absdiff(shown, pixels), (0,) * 4, (_SLIGHT_CHANGE,) * 4)
    return np.where(is_near, previous, indexes)


class GifSink(Sink):
    """Writes a GIF with one palette. Frames wait on disk until all their colours are known."""

    def __init__(self, path: Path, request: OutputRequest) -> None:
        super().__init__(path, request)
        self._converter = Converter()
        self._spool = Spool(path.parent)
        self._starts: list[int] = []  # in hundredths of a second
        self._end = 0
        self._colors: Array | None = np.zeros(0, "<u4")  # None once they are too many
        self._has_transparency = False

    def write(self, frame: Frame) -> None:
        diagnostics = self.request.diagnostics
        start = round(frame.time * 100)
        self._end = round((frame.time + frame.duration) * 100)
        if self._starts and start - self._starts[-1] < _SHORTEST_DELAY:
            diagnostics.warn("GIF plays at most 50 frames a second, so some were dropped.")
            return
        frame = as_picture(frame, self.request, self._converter)
        pixels = np.array(frame.planes[0])
        alpha = pixels[..., 3] if frame.alpha else np.uint8(255)
        if frame.alpha and ((alpha > 0) & (alpha < 255)).any():
            diagnostics.warn("GIF has no partial transparency, so alpha was cut at half.")
        pixels[..., 3] = np.where(alpha >= 128, 255, 0)
        packed = palettes.pack(pixels)
        if frame.alpha:
            clear = palettes.is_clear(packed)
            packed[clear] = 0
            self._has_transparency |= bool(clear.any())
        if self._colors is not None:
            colors = np.union1d(self._colors, packed)
            self._colors = colors if len(colors) <= palettes.SIZE else None
        self._starts.append(start)
        self._spool.append(replace(frame, planes=(pixels,)))

    def _sample(self) -> Array:
        """Return opaque RGB pixels from across the animation."""
        random = np.random.default_rng(0)
        numbers = np.unique(np.linspace(0, len(self._spool) - 1, _SAMPLE_FRAMES).astype(int))
        picks = []
        for number in numbers:
            frame_pixels = self._spool[number].planes[0].reshape(-1, 4)
            picks.append(random.choice(frame_pixels, _SAMPLE_PIXELS // len(numbers)))
        pixels = np.concatenate(picks)
        return np.asarray(pixels[pixels[:, 3] >= pixels[:, 3].max(), :3])

    def _source_palette(self) -> Array | None:
        """Return the source's palette as a GIF holds it: opaque, but for at most one entry."""
        source = self.request.source.extras.palette
        if source is None:
            return None
        palette = np.array(source)
        palette[:, 3] = 255
        clearest = source[:, 3].argmin()
        if source[clearest, 3] < 128:
            palette[clearest, 3] = 0
        return palette

    def finish(self) -> None:
        is_small = self.request.quality == "small"
        palette = None
        fitted = None
        if self._colors is not None:
            palette = palettes.exact_palette(self._colors, self._source_palette())
        if palette is None:
            count = _SMALL_COLORS if is_small else palettes.SIZE - 1
            fitted = palettes.FittedPalette(self._sample(), count, dithers=not is_small)
            palette = fitted.palette
            self.request.diagnostics.note(f"The colours were fitted to one palette of {count}.")
        blocks = source_blocks(self.request)
        clear_entries = np.flatnonzero(palettes.is_clear(palette))
        clear_index = int(clear_entries[0]) if len(clear_entries) else None
        ends = [*self._starts[1:], max(self._end, self._starts[-1] + _SHORTEST_DELAY)]
        with self.path.open("wb") as file:
            previous = None
            for number, (start, end) in enumerate(zip(self._starts, ends, strict=True)):
                pixels = self._spool[number].planes[0]
                if fitted:
                    indexes = fitted.indexes(pixels)
                else:
                    indexes = palettes.indexes_of(palettes.pack(pixels), palette)
                if fitted and is_small and previous is not None:
                    indexes = _without_slight_changes(indexes, previous, pixels, palette)
                if number == 0:
                    self._write_header(file, indexes, palette, clear_index)
                    file.write(gif.extensions(blocks))
                delay = min(end - start, _LONGEST_DELAY)
                self._write_frame(file, indexes, previous, delay, clear_index)
                if not self._has_transparency:  # else each frame is cleared, and drawn whole
                    previous = indexes
            file.write(b";")
        metadata.report_losses(blocks, self.path, self.request)

    def _write_header(
        self, file: BinaryIO, indexes: Array, palette: Array, clear_index: int | None
    ) -> None:
        height, width = indexes.shape
        bits = max((len(palette) - 1).bit_length(), 1)
        flags = 0xF0 | (bits - 1)  # a global table of 2**bits colours of 8 bits
        background = (clear_index or 0) if self._has_transparency else 0
        table = palette.view(np.uint8).reshape(-1, 4)[:, :3].tobytes()
        file.write(b"GIF89a" + struct.pack("<2H3B", width, height, flags, background, 0))
        file.write(table.ljust(3 * 2**bits, b"\0"))
        plays = self.request.source.plays
        if plays != 1 and len(self._starts) > 1:
            repeats = min(max(plays - 1, 0), 65535)
            file.write(b"!\xff\x0bNETSCAPE2.0\x03\x01" + struct.pack("<H", repeats) + b"\0")

    def _write_frame(
        self,
        file: BinaryIO,
        indexes: Array,
        previous: Array | None,
        delay: int,
        clear_index: int | None,
    ) -> None:
        """Write a whole frame or, given the `previous` one, just what differs from that."""
        left = top = 0
        if previous is not None:
            changed = indexes != previous
            left, top, right, bottom = bounding_box(changed)
            if clear_index is not None:
                indexes = np.where(changed, indexes, np.uint8(clear_index))
            indexes = indexes[top:bottom, left:right]
        disposal = _DISPOSE_CLEAR if self._has_transparency else _DISPOSE_KEEP
        options = {"duration": 10 * delay, "disposal": disposal}
        if clear_index is not None and (self._has_transparency or previous is not None):
            options["transparency"] = clear_index
        file.writelines(GifImagePlugin.getdata(Image.fromarray(indexes), (left, top), **options))

    def close(self) -> None:
        self._spool.close()
