"""Writing APNG and animated WebP, a frame at a time.

Pillow's own writers hold every frame in memory, so here it encodes each changed rectangle as a
still, and these classes put the stills in the animation's chunks.
"""

import struct
from fractions import Fraction
from io import BytesIO
from pathlib import Path

import numpy as np

from vfx.core.frame import Frame
from vfx.core.reshape import bounding_box
from vfx.media.convert import Converter
from vfx.media.image import encoding, metadata, png, webp
from vfx.media.image.contents import Block
from vfx.media.image.writing import as_picture, encode, source_blocks, stored_blocks
from vfx.media.sink import OutputRequest, Sink

_UINT16_MAX = 65535


class _AnimationSink(Sink):
    """Encodes the rectangle that changed in each frame as a still picture."""

    def __init__(self, path: Path, request: OutputRequest) -> None:
        super().__init__(path, request)
        self._converter = Converter()
        self._file = path.open("wb")
        self._previous: Frame | None = None
        self._count = 0

    def write(self, frame: Frame) -> None:
        request = self.request
        frame = as_picture(frame, request, self._converter)
        pixels = frame.planes[0]
        left = top = 0
        blocks: list[Block] = []
        if self._previous:
            left, top, right, bottom = bounding_box(pixels != self._previous.planes[0])
            left -= left % 2  # WebP's offsets are even
            top -= top % 2
            pixels = pixels[top:bottom, left:right]
        else:
            blocks = stored_blocks(source_blocks(request, frame), frame, request, b"RGB")
        picture: encoding.Picture = pixels[..., : 4 if frame.alpha else 3]
        if pixels.dtype == np.uint8:
            picture = encoding.as_image(pixels, frame.alpha, request.format.name)
        self._add(encode(picture, request, blocks), frame.with_planes([pixels]), left, top)
        self._previous = frame
        self._count += 1

    def _add(self, still: bytes, part: Frame, left: int, top: int) -> None:
        """Write a frame from the still file of its changed `part`. The first has the metadata."""
        raise NotImplementedError

    def _complete(self) -> None:
        """Write what follows the last frame, and what was not known at the first."""
        raise NotImplementedError

    def finish(self) -> None:
        self._complete()
        self._file.close()
        metadata.report_losses(source_blocks(self.request), self.path, self.request)

    def close(self) -> None:
        self._file.close()


class ApngSink(_AnimationSink):
    """Writes an animated PNG."""

    _sequence_number = 0

    def _write_numbered(self, kind: bytes, data: bytes) -> None:
        self._file.write(png.chunk(kind, struct.pack(">I", self._sequence_number) + data))
        self._sequence_number += 1

    def _add(self, still: bytes, part: Frame, left: int, top: int) -> None:
        chunks = list(png.split(still))
        if not self._count:
            self._file.write(png.SIGNATURE)
            for kind, data in chunks:
                if kind not in (b"IDAT", b"IEND"):
                    self._file.write(png.chunk(kind, data))
            self._control_position = self._file.tell()
            self._file.write(png.chunk(b"acTL", bytes(8)))
        # Both terms of the delay have 16 bits.
        largest_denominator = max(int(_UINT16_MAX / max(part.duration, Fraction(1))), 1)
        delay = part.duration.limit_denominator(largest_denominator)
        numerator = min(delay.numerator, _UINT16_MAX)
        control = struct.pack(">4I2H2x", *part.size, left, top, numerator, delay.denominator)
        self._write_numbered(b"fcTL", control)
        data = b"".join(data for kind, data in chunks if kind == b"IDAT")
        if self._count:
            self._write_numbered(b"fdAT", data)
        else:
            self._file.write(png.chunk(b"IDAT", data))

    def _complete(self) -> None:
        self._file.write(png.chunk(b"IEND", b""))
        self._file.seek(self._control_position)
        control = struct.pack(">2I", self._count, self.request.source.plays)
        self._file.write(png.chunk(b"acTL", control))


class WebpSink(_AnimationSink):
    """Writes an animated WebP."""

    def _add(self, still: bytes, part: Frame, left: int, top: int) -> None:
        chunks = {
            kind: webp.chunk(kind, still[span.start : span.stop])
            for kind, span in webp.chunks(BytesIO(still), len(still))
        }
        width, height = part.size
        size = webp.uint24s(width - 1, height - 1)
        if not self._count:
            flags = sum(flag for kind, flag in webp.METADATA_FLAGS.items() if kind in chunks)
            flags |= webp.ANIMATED
            if part.alpha:
                flags |= webp.HAS_ALPHA
            plays = min(self.request.source.plays, _UINT16_MAX)
            self._file.write(b"RIFF\0\0\0\0WEBP")
            self._file.write(webp.chunk(b"VP8X", struct.pack("<I", flags) + size))
            self._file.write(chunks.get(b"ICCP", b""))
            self._file.write(webp.chunk(b"ANIM", struct.pack("<IH", 0, plays)))
            self._last_chunks = chunks.get(b"EXIF", b"") + chunks.get(b"XMP ", b"")
        delay = round((part.time + part.duration) * 1000) - round(part.time * 1000)
        header = webp.uint24s(left // 2, top // 2) + size + webp.uint24s(delay)
        pixels = b"".join(chunks.get(kind, b"") for kind in webp.PIXEL_CHUNKS)
        self._file.write(webp.chunk(b"ANMF", header + bytes([webp.REPLACES]) + pixels))

    def _complete(self) -> None:
        self._file.write(self._last_chunks)
        size = self._file.tell() - 8
        self._file.seek(4)
        self._file.write(struct.pack("<I", size))
