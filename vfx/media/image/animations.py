"""Writing APNG and animated WebP, a frame at a time.

Pillow's own writers hold every frame in memory, so here it encodes each changed rectangle as a
still, and these classes put the stills in the animation's chunks.
"""

import struct
import zlib
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np

from vfx.core.color import Array
from vfx.core.errors import Diagnostics
from vfx.core.frame import Frame
from vfx.media.convert import Converter
from vfx.media.image.writing import as_picture, encode_picture
from vfx.media.sink import Request, Sink
from vfx.media.source import Source


def changed_box(changed: Array) -> tuple[int, int, int, int]:
    """Return the left, top, right and bottom of a mask's true pixels, or else its first pixel."""
    rows = np.flatnonzero(changed.any(axis=1))
    columns = np.flatnonzero(changed.any(axis=0))
    if not len(rows):
        return 0, 0, 1, 1
    return int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1


class _AnimationSink(Sink):
    """Encodes the rectangle that changed in each frame as a still picture."""

    def __init__(self, path: Path, request: Request) -> None:
        super().__init__(path, request)
        self._converter = Converter()
        self._file = path.open("wb")
        self._previous: Frame | None = None
        self._count = 0
        source = request.source
        plain = replace(source.extras, mode="", palette=None, original=None)
        self._still_request = replace(
            request,
            source=Source(None, source.first, plain),
            diagnostics=Diagnostics(),
            pixel_aspect=Fraction(1),
        )

    def write(self, frame: Frame) -> None:
        frame = as_picture(frame, self.request, self._converter)
        pixels = frame.planes[0]
        left = top = 0
        if self._previous:
            changed = (pixels != self._previous.planes[0]).any(axis=2)
            left, top, right, bottom = changed_box(changed)
            left -= left % 2  # WebP's offsets are even
            top -= top % 2
            pixels = pixels[top:bottom, left:right]
        part = frame.with_planes([pixels])
        self._add(
            bytes(encode_picture(part, self._still_request, self._converter)), part, left, top
        )
        self._previous = frame
        self._count += 1

    def _add(self, still: bytes, part: Frame, left: int, top: int) -> None:
        raise NotImplementedError

    def close(self) -> None:
        self._file.close()


class ApngSink(_AnimationSink):
    _sequence = 0

    def _chunk(self, name: bytes, data: bytes) -> None:
        self._file.write(
            struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))
        )

    def _numbered(self, name: bytes, data: bytes) -> None:
        self._chunk(name, struct.pack(">I", self._sequence) + data)
        self._sequence += 1

    def _add(self, still: bytes, part: Frame, left: int, top: int) -> None:
        chunks, at = [], 8
        while at < len(still):
            length, name = struct.unpack_from(">I4s", still, at)
            chunks.append((name, still[at + 8 : at + 8 + length]))
            at += 12 + length
        if not self._count:
            self._file.write(still[:8])
            for name, data in chunks:
                if name not in (b"IDAT", b"IEND"):
                    self._chunk(name, data)
            self._control = self._file.tell()
            self._chunk(b"acTL", bytes(8))
        delay = part.duration.limit_denominator(
            min(65535, int(65535 / max(part.duration, Fraction(1)))) or 1
        )
        self._numbered(
            b"fcTL",
            struct.pack(
                ">4I2H2B",
                *part.size,
                left,
                top,
                min(delay.numerator, 65535),
                delay.denominator,
                0,
                0,
            ),
        )
        data = b"".join(data for name, data in chunks if name == b"IDAT")
        if self._count:
            self._numbered(b"fdAT", data)
        else:
            self._chunk(b"IDAT", data)

    def finish(self) -> None:
        self._chunk(b"IEND", b"")
        self._file.seek(self._control)
        self._chunk(b"acTL", struct.pack(">2I", self._count, self.request.source.plays))
        self._file.close()


def _riff(name: bytes, data: bytes) -> bytes:
    return name + struct.pack("<I", len(data)) + data + bytes(len(data) % 2)


def _riff_chunks(still: bytes) -> Iterator[tuple[bytes, bytes]]:
    at = 12
    while at < len(still):
        name, length = struct.unpack_from("<4sI", still, at)
        yield name, _riff(name, still[at + 8 : at + 8 + length])
        at += 8 + length + length % 2


def _uint24s(*numbers: int) -> bytes:
    return b"".join(min(number, 2**24 - 1).to_bytes(3, "little") for number in numbers)


class WebpSink(_AnimationSink):
    _FLAGS = ((b"ICCP", 0x20), (b"EXIF", 0x08), (b"XMP ", 0x04))
    _ANIMATED, _ALPHA, _REPLACE = 0x02, 0x10, 0x02

    def _add(self, still: bytes, part: Frame, left: int, top: int) -> None:
        chunks = dict(_riff_chunks(still))
        width, height = part.size
        if not self._count:
            flags = self._ANIMATED | sum(bit for name, bit in self._FLAGS if name in chunks)
            if part.alpha:
                flags |= self._ALPHA
            self._file.write(
                b"RIFF\0\0\0\0WEBP"
                + _riff(b"VP8X", struct.pack("<I", flags) + _uint24s(width - 1, height - 1))
            )
            self._file.write(chunks.get(b"ICCP", b""))
            self._file.write(
                _riff(b"ANIM", struct.pack("<IH", 0, min(self.request.source.plays, 65535)))
            )
            self._tail = chunks.get(b"EXIF", b"") + chunks.get(b"XMP ", b"")
        delay = round((part.time + part.duration) * 1000) - round(part.time * 1000)
        place = _uint24s(left // 2, top // 2, width - 1, height - 1, delay) + bytes([self._REPLACE])
        self._file.write(
            _riff(
                b"ANMF",
                place + b"".join(chunks.get(name, b"") for name in (b"ALPH", b"VP8 ", b"VP8L")),
            )
        )

    def finish(self) -> None:
        self._file.write(self._tail)
        size = self._file.tell() - 8
        self._file.seek(4)
        self._file.write(struct.pack("<I", size))
        self._file.close()
