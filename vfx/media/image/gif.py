"""Writing GIFs."""

from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import GifImagePlugin, Image

from vfx.core.color import Array
from vfx.core.frame import Frame
from vfx.media.convert import Converter
from vfx.media.image import palettes
from vfx.media.image.writing import as_picture
from vfx.media.sink import Request, Sink
from vfx.media.spool import Spool

_SAMPLE = 60_000  # pixels that the palette is fitted to
_SHORTEST = 2  # hundredths of a second; players slow anything shorter to a tenth
_KEEP, _CLEAR = 1, 2


class GifSink(Sink):
    def __init__(self, path: Path, request: Request) -> None:
        super().__init__(path, request)
        self._converter = Converter()
        self._spool = Spool(path.parent)
        self._starts: list[int] = []
        self._end = 0
        self._colors: Array | None = np.zeros(0, "<u4")
        self._clear = False

    def write(self, frame: Frame) -> None:
        start, self._end = round(frame.time * 100), round((frame.time + frame.duration) * 100)
        if self._starts and start - self._starts[-1] < _SHORTEST:
            self.request.diagnostics.warn(
                "GIF plays at most 50 frames a second, so some were dropped."
            )
            return
        frame = as_picture(frame, self.request, self._converter)
        pixels = np.array(frame.planes[0])
        alpha = pixels[..., 3] if frame.alpha else np.uint8(255)
        if frame.alpha and ((alpha > 0) & (alpha < 255)).any():
            self.request.diagnostics.warn(
                "GIF has no partial transparency, so alpha was cut at half."
            )
        pixels[..., 3] = np.where(alpha >= 128, 255, 0)
        codes = palettes.codes_of(pixels)
        if frame.alpha:
            codes[codes >> 24 == 0] = 0
            self._clear = self._clear or not codes.all()
        if self._colors is not None:
            colors = np.union1d(self._colors, codes)
            self._colors = colors if len(colors) <= palettes.SIZE else None
        self._starts.append(start)
        self._spool.append(replace(frame, planes=(pixels,)))

    def _sample(self) -> Array:
        dice, count = np.random.default_rng(0), len(self._spool)
        chosen = np.unique(np.linspace(0, count - 1, 32).astype(int))
        picks = [
            dice.choice(self._spool[i].planes[0].reshape(-1, 4), _SAMPLE // len(chosen))
            for i in chosen
        ]
        pixels = np.concatenate(picks)
        return np.asarray(pixels[pixels[:, 3] >= pixels[:, 3].max(), :3])

    def finish(self) -> None:
        source = self.request.source.extras.palette
        if source is not None:  # a GIF has one transparent entry, and the rest are opaque
            source = np.array(source)
            source[:, 3] = np.where(
                np.arange(len(source)) == source[:, 3].argmin(), 255 * (source[:, 3] >= 128), 255
            )
        palette = None if self._colors is None else palettes.exact_palette(self._colors, source)
        fitted = None
        if palette is None:
            fitted = palettes.Fitted(self._sample())
            palette = fitted.palette
            self.request.diagnostics.note("The colours were fitted to one palette of 255.")
        hole = int(np.argmin(palette >> 24)) if (palette >> 24 == 0).any() else None
        ends = [*self._starts[1:], max(self._end, self._starts[-1] + _SHORTEST)]
        with self.path.open("wb") as file:
            shown = None
            for number, (start, end) in enumerate(zip(self._starts, ends, strict=True)):
                pixels = self._spool[number].planes[0]
                indexes = (
                    fitted.indexes(pixels)
                    if fitted
                    else palettes.indexes_of(palettes.codes_of(pixels), palette)
                )
                if shown is None:
                    self._header(file, indexes, palette, hole)
                self._frame(
                    file, indexes, None if self._clear else shown, min(end - start, 65535), hole
                )
                shown = indexes
            file.write(b";")

    def _header(self, file: BinaryIO, indexes: Array, palette: Array, hole: int | None) -> None:
        bits = max((len(palette) - 1).bit_length(), 1)
        table = palette.view(np.uint8).reshape(-1, 4)[:, :3].tobytes().ljust(3 << bits, b"\0")
        size = np.array(indexes.shape[::-1], "<u2").tobytes()
        file.write(
            b"GIF89a" + size + bytes([0xF0 | bits - 1, (hole or 0) * self._clear, 0]) + table
        )
        plays = self.request.source.plays
        if plays != 1 and len(self._starts) > 1:
            file.write(
                b"!\xff\x0bNETSCAPE2.0\x03\x01" + max(plays - 1, 0).to_bytes(2, "little") + b"\0"
            )

    def _frame(
        self, file: BinaryIO, indexes: Array, shown: Array | None, delay: int, hole: int | None
    ) -> None:
        """One frame: all of it, or just what differs from `shown`."""
        left = top = 0
        if shown is not None:
            changed = indexes != shown
            rows, columns = (np.flatnonzero(changed.any(axis)) for axis in (1, 0))
            (top, bottom), (left, right) = (
                each[[0, -1]] if len(each) else (0, 0) for each in (rows, columns)
            )
            if hole is not None:
                indexes = np.where(changed, indexes, np.uint8(hole))
            indexes = indexes[top : bottom + 1, left : right + 1]
        options = {"duration": 10 * delay, "disposal": _CLEAR if self._clear else _KEEP}
        if hole is not None and (self._clear or shown is not None):
            options["transparency"] = hole
        file.writelines(
            GifImagePlugin.getdata(Image.fromarray(indexes), (int(left), int(top)), **options)
        )

    def close(self) -> None:
        self._spool.close()
