"""The chunks of WebP files."""

import struct
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

from vfx.media.image.contents import (
    EXIF,
    ICC,
    XMP,
    Block,
    Contents,
    Disposal,
    Extent,
    Subframe,
    printable,
    read_at,
    size_of,
)

# The flags of the VP8X chunk, and of a frame.
ANIMATED, HAS_ALPHA = 0x02, 0x10
METADATA_FLAGS = {b"ICCP": 0x20, b"EXIF": 0x08, b"XMP ": 0x04}
CLEARS, REPLACES = 0x01, 0x02
PIXEL_CHUNKS = (b"ALPH", b"VP8 ", b"VP8L")
_BLOCK_NAMES = {b"ICCP": ICC, b"EXIF": EXIF, b"XMP ": XMP}
_FRAME_HEADER_BYTES = 16


def chunk(kind: bytes, data: bytes) -> bytes:
    return kind + struct.pack("<I", len(data)) + data + bytes(len(data) % 2)


def uint24s(*numbers: int) -> bytes:
    return b"".join(min(number, 2**24 - 1).to_bytes(3, "little") for number in numbers)


def chunks(file: BinaryIO, end: int) -> Iterator[tuple[bytes, range]]:
    """Yield each chunk's kind, and where its data lies."""
    position = 12
    while position + 8 <= end:
        kind, length = struct.unpack("<4sI", read_at(file, position, 8))
        yield kind, range(position + 8, position + 8 + length)
        position += 8 + length + length % 2


def scan(file: BinaryIO) -> Contents:
    contents = Contents("WEBP")
    size = size_of(file)
    declared_end = 8 + int.from_bytes(read_at(file, 4, 4), "little")
    still: list[Extent] = []
    kind = b""
    for kind, span in chunks(file, min(declared_end, size)):
        if kind in (*PIXEL_CHUNKS, b"ANMF") and span.stop > size:
            contents.cut_off = "its pixels end early"
        elif kind in (b"VP8X", *PIXEL_CHUNKS):
            still += [range(span.start - 8, span.stop), bytes(len(span) % 2)]
            contents.lossless |= kind == b"VP8L"
            if kind == b"VP8X":
                width, height = _read_uint24s(read_at(file, span.start + 4, 6))
                contents.canvas = width + 1, height + 1
        elif kind == b"ANIM":
            contents.plays = int.from_bytes(read_at(file, span.start + 4, 2), "little")
        elif kind == b"ANMF":
            contents.subframes.append(_subframe(file, span))
            contents.lossless |= read_at(file, span.start + _FRAME_HEADER_BYTES, 4) == b"VP8L"
        elif kind.strip(b"\0") and kind != b"JUNK":
            name = _BLOCK_NAMES.get(kind, f"{printable(kind)} chunk")
            if span.stop > size:
                contents.damaged.append(name)
            else:
                contents.blocks.append(Block(name, read_at(file, span.start, len(span))))
    if kind == b"ANMF" and declared_end > size + 1:  # one byte short is only the padding
        contents.cut_off = "its last frames are missing"
    length = 4 + sum(map(len, still))
    contents.extents = [b"RIFF" + struct.pack("<I", length) + b"WEBP", *still]
    contents.add_appended(file, declared_end)
    return contents


def _read_uint24s(data: bytes) -> list[int]:
    return [int.from_bytes(data[start : start + 3], "little") for start in range(0, len(data), 3)]


def _subframe(file: BinaryIO, span: range) -> Subframe:
    header = read_at(file, span.start, _FRAME_HEADER_BYTES)
    half_left, half_top, _, _, milliseconds, flags = _read_uint24s(header)
    disposal = Disposal.CLEAR if flags & CLEARS else Disposal.KEEP
    blends = not flags & REPLACES
    data = span[_FRAME_HEADER_BYTES:]
    as_still = partial(_as_still, header[6:12])
    return Subframe(2 * half_left, 2 * half_top, milliseconds, blends, disposal, [data], as_still)


def _as_still(size: bytes, data: bytes) -> bytes:
    if data.startswith(b"ALPH"):  # only the extended form has this chunk
        data = chunk(b"VP8X", struct.pack("<I", HAS_ALPHA) + size) + data
    return chunk(b"RIFF", b"WEBP" + data + bytes(len(data) % 2))
