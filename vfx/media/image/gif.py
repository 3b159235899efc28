"""The blocks of GIF files."""

import struct
from collections.abc import Iterable
from functools import partial
from typing import BinaryIO

from vfx.core import limits
from vfx.media.image.contents import (
    COMMENT,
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

_EXTENSION, _IMAGE, _END_MARK = b"!", b",", b";"
_CONTROL, _COMMENT, _APPLICATION = b"\xf9", b"\xfe", b"\xff"
_LOOP_APPLICATIONS = (b"NETSCAPE2.0", b"ANIMEXTS1.0")
_XMP_APPLICATION = b"XMP DataXMP"
# XMP is stored as plain text. A reader that takes it for sub-blocks slides down this to their end.
_XMP_RAMP = b"\1" + bytes(range(255, -1, -1)) + b"\0"
_DISPOSALS = {2: Disposal.CLEAR, 3: Disposal.RESTORE, 4: Disposal.RESTORE}
_NO_CONTROL = bytes(4)
_ONE_PIXEL = b"\2\2\x44\1\0"  # the LZW codes of a single index 0


def scan(file: BinaryIO) -> Contents:
    contents = Contents("GIF")
    screen = read_at(file, 0, 13)
    width, height, flags = struct.unpack_from("<2HB", screen, 6)
    contents.canvas = width, height
    global_table = screen[10:] + file.read(_table_bytes(flags))
    control = _NO_CONTROL
    size = size_of(file)
    file.seek(10 + len(global_table))
    while (introducer := file.read(1)) != _END_MARK:
        if not introducer:
            contents.lacks_end_mark = True
            break
        if introducer == _EXTENSION:
            label = file.read(1)
            start = file.tell()
            parts = _sub_blocks(file)
            if label == _CONTROL:
                control = b"".join(parts).ljust(4, b"\0")[:4]
            elif file.tell() == size and contents.subframes:
                contents.damaged.append("last extension")
            elif parts:
                _add_extension(contents, label, parts, read_at(file, start, file.tell() - start))
        elif introducer == _IMAGE:
            _add_subframe(contents, file, global_table, control)
            control = _NO_CONTROL
        # Some encoders leave stray bytes between blocks, which players skip.
    if contents.lacks_end_mark and control != _NO_CONTROL:
        contents.cut_off = "its last frame is missing"
    if not contents.subframes:
        raise ValueError("it has no frame")
    contents.add_appended(file, file.tell())
    return contents


def _table_bytes(flags: int) -> int:
    return 3 * 2 ** ((flags & 7) + 1) if flags & 0x80 else 0


def _sub_blocks(file: BinaryIO) -> list[bytes]:
    parts = []
    while length := int.from_bytes(file.read(1)):
        parts.append(file.read(length))
    return parts


def _add_extension(contents: Contents, label: bytes, parts: list[bytes], stored: bytes) -> None:
    application = parts[0] if label == _APPLICATION else b""
    data = b"".join(parts[1:])
    if label == _COMMENT:
        contents.blocks.append(Block(COMMENT, b"".join(parts)))
    elif application in _LOOP_APPLICATIONS:
        if data.startswith(b"\1"):
            repeats = int.from_bytes(data[1:3], "little")
            contents.plays = repeats + 1 if repeats else 0
    elif application == _XMP_APPLICATION:
        packet = stored[1 + len(application) :].partition(_XMP_RAMP[:3])[0]
        contents.blocks.append(Block(XMP, packet))
    elif application == b"ICCRGBG1012":
        contents.blocks.append(Block(ICC, data))
    elif application != b"ImageMagick":  # which only restates the usual gamma
        name = f'"{printable(application)}"' if application else f"0x{label.hex()}"
        contents.blocks.append(Block(f"{name} extension"))


def _add_subframe(contents: Contents, file: BinaryIO, global_table: bytes, control: bytes) -> None:
    descriptor = file.read(9)
    if len(descriptor) < 9:
        contents.cut_off = "its last frame is missing"
        return
    left, top, width, height, flags = struct.unpack("<4HB", descriptor)
    limits.check_size(width, height, "A frame of the GIF")
    start = file.tell()
    file.read(_table_bytes(flags) + 1)  # its own palette, and the size of its codes
    _sub_blocks(file)
    if not all(contents.canvas):
        contents.canvas = left + width, top + height
    control_flags, delay = struct.unpack_from("<BH", control)
    disposal = _DISPOSALS.get((control_flags >> 2) & 7, Disposal.KEEP)
    milliseconds = 10 * delay if delay > 1 else 0  # players slow the shortest delays down
    extents: list[Extent] = [range(start, file.tell())]
    if not (width and height):  # it is only a delay, for which one clear pixel stands in
        control = b"\1\0\0\0"
        descriptor = struct.pack("<4HB", 0, 0, 1, 1, 0)
        extents = [_ONE_PIXEL]
        disposal = Disposal.KEEP
    as_still = partial(_as_still, global_table, control, descriptor)
    contents.subframes.append(Subframe(left, top, milliseconds, True, disposal, extents, as_still))


def _as_still(global_table: bytes, control: bytes, descriptor: bytes, data: bytes) -> bytes:
    screen = b"GIF89a" + descriptor[4:8] + global_table
    at_origin = _IMAGE + bytes(4) + descriptor[4:]
    return screen + _extension(_CONTROL, control) + at_origin + data


def _extension(label: bytes, data: bytes) -> bytes:
    parts = (data[start : start + 255] for start in range(0, len(data), 255))
    return _EXTENSION + label + b"".join(bytes([len(part)]) + part for part in parts) + b"\0"


def extensions(blocks: Iterable[Block]) -> bytes:
    """Return the stored form of those blocks that a GIF can hold."""
    stored = b""
    for block in blocks:
        if block.name == COMMENT and block.data:
            stored += _extension(_COMMENT, block.data)
        elif block.name == XMP and b"\0" not in block.data.rstrip(b"\0"):
            header = _extension(_APPLICATION, _XMP_APPLICATION)[:-1]
            stored += header + block.data.rstrip(b"\0") + _XMP_RAMP
    return stored
