"""OpenEXR files: their attributes, and their pixels by way of FFmpeg."""

import re
import struct
from collections.abc import Iterable, Iterator
from io import BytesIO
from math import ceil
from typing import BinaryIO

import numpy as np

from vfx.core.color import SRGB_CHROMATICITIES, Array
from vfx.media.image.contents import MORE_PICTURES, Block, Contents, printable, read_at, size_of

_MULTIPART = 0x10
_LONG_NAMES = 0x04
_ROWS_PER_CHUNK = 16  # in the zip16 compression that vfx writes
_HALF_MAX = np.finfo(np.float16).max
# These say how the pixels are stored, or show the old ones.
_LAYOUT = (
    *(b"compression", b"dataWindow", b"displayWindow", b"lineOrder", b"pixelAspectRatio"),
    *(b"screenWindowCenter", b"screenWindowWidth", b"tiles", b"type", b"version", b"chunkCount"),
    *(b"dwaCompressionLevel", b"preview", b"writer", b"framesPerSecond", b"gamma"),
)
_REC_709 = (*SRGB_CHROMATICITIES[2:], *SRGB_CHROMATICITIES[:2])  # EXR lists white last


def _attributes(file: BinaryIO) -> Iterator[tuple[bytes, bytes, bytes]]:
    """Yield each attribute's name, value and whole stored form."""
    position = 8
    while found := re.match(rb"([^\0]+)\0[^\0]+\0(....)", read_at(file, position, 520), re.DOTALL):
        stored = read_at(file, position, found.end() + int.from_bytes(found[2], "little"))
        yield found[1], stored[found.end() :], stored
        position += len(stored)


def _channels(file: BinaryIO) -> dict[bytes, int]:
    """Return the bits of each channel, by its name."""
    listed = next((value for name, value, _ in _attributes(file) if name == b"channels"), b"")
    channels = re.findall(rb"([^\0]+)\0(.).{15}", listed, re.DOTALL)
    return {name: 16 if kind == b"\1" else 32 for name, kind in channels}


def size(file: BinaryIO) -> tuple[int, int]:
    window = next((value for name, value, _ in _attributes(file) if name == b"displayWindow"), b"")
    left, top, right, bottom = struct.unpack("<4i", window)
    return right - left + 1, bottom - top + 1


def layout(file: BinaryIO) -> tuple[bool, int]:
    """Return whether a file has an alpha channel, and the bits of its colour."""
    channels = _channels(file)
    return b"A" in channels, channels.get(b"R", channels.get(b"Y", 16))


def scan(file: BinaryIO) -> Contents:
    contents = Contents("EXR", [range(size_of(file))])
    for name, value, stored in _attributes(file):
        if name != b"channels" and name not in _LAYOUT:
            is_usual = name == b"chromaticities" and _is_rec_709(value)
            block_name = f'attribute "{printable(name)}"'
            contents.blocks.append(Block(block_name, value, minor=is_usual, native=stored))
    for name in _channels(file):
        if name not in (b"R", b"G", b"B", b"A", b"Y"):
            contents.blocks.append(Block(f'channel "{printable(name)}"'))
    if int.from_bytes(read_at(file, 5, 1)) & _MULTIPART:
        contents.blocks.append(Block(MORE_PICTURES))
    return contents


def _is_rec_709(value: bytes) -> bool:
    return len(value) == 32 and np.allclose(struct.unpack("<8f", value), _REC_709, atol=0.002)


def encode(light: Array, mode: str, depth: int, blocks: Iterable[Block]) -> bytes:
    """Return a file of straight RGBA light, which this changes. `mode` is RGB, RGBA or RGB0."""
    import av

    from vfx.media.planes import rows_of

    height, width = light.shape[:2]
    if mode == "RGB0":
        light[..., 3] = 0
    elif mode == "RGBA":  # EXR's alpha is premultiplied
        light[..., :3] *= np.where(light[..., 3:] > 0, light[..., 3:], 1)
    frame = av.VideoFrame(width, height, "gbrpf32le" if mode == "RGB" else "gbrapf32le")
    for plane, channel in zip(frame.planes, (1, 2, 0, 3), strict=False):
        values = light[..., channel]
        if depth == 16:  # rounded here, because FFmpeg would round toward zero
            values = values.clip(-_HALF_MAX, _HALF_MAX).astype(np.float16)
        rows_of(plane, np.float32)[:, :width] = values
    encoder = av.CodecContext.create("exr", "w")
    assert isinstance(encoder, av.VideoCodecContext)
    encoder.width = width
    encoder.height = height
    encoder.pix_fmt = frame.format.name
    encoder.options = {"compression": "zip16", "format": "float" if depth == 32 else "half"}
    data = b"".join(bytes(packet) for packet in (*encoder.encode(frame), *encoder.encode(None)))
    return _with_attributes(data, height, b"".join(block.native for block in blocks))


def _with_attributes(data: bytes, height: int, attributes: bytes) -> bytes:
    """Add attributes to the header, and move the offsets of the pixels on by as much."""
    if not attributes:
        return data
    header_end = 8 + sum(len(stored) for _, _, stored in _attributes(BytesIO(data)))
    offsets = np.frombuffer(data, "<u8", ceil(height / _ROWS_PER_CHUNK), header_end + 1)
    moved = (offsets + len(attributes)).tobytes()
    header = bytearray(data[:header_end])
    header[5] |= _LONG_NAMES
    return b"".join([header, attributes, b"\0", moved, data[header_end + 1 + len(moved) :]])
