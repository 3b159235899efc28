"""The segments of JPEG files."""

import re
import struct
from collections.abc import Sequence
from contextlib import suppress
from typing import BinaryIO

from vfx.media.image import exif, iptc
from vfx.media.image.contents import (
    COMMENT,
    EXIF,
    EXIF_HEADER,
    ICC,
    MORE_PICTURES,
    XMP,
    Block,
    Contents,
    find,
    printable,
    read_at,
    size_of,
)

END_MARK = b"\xff\xd9"
SEGMENT_BYTES = 65533
_SCAN, _END, _COMMENT = 0xDA, 0xD9, 0xFE
_APP0, _APP1, _APP2, _APP13, _APP15 = 0xE0, 0xE1, 0xE2, 0xED, 0xEF
_FRAME_HEADERS = (0xC0, 0xC1, 0xC2, 0xC9, 0xCA)
_XMP_HEADER = b"http://ns.adobe.com/xap/1.0/\0"
_ICC_HEADER = b"ICC_PROFILE\0"
_PHOTOSHOP_HEADER = b"Photoshop 3.0\0"
_MINOR_HEADERS = (b"JFXX\0", b"Ducky", b"AVI1")  # a thumbnail, and encoders' settings
_ENCODER_COMMENT = re.compile(rb"Lavc\d|CREATOR: gd-jpeg|Created with GIMP|\s*$")
_MP_ENTRIES = 0xB002
_MP_THUMBNAIL = 0x01

_PADDED_MARKER = re.compile(rb"\0*\xff+(?=[\xc0-\xfe])")
_ANY_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd8-\xfe]")  # but for the restart marks in a scan
# An embedded thumbnail, which has segments of its own, or else a segment of the picture's.
_SURE_SEGMENT = re.compile(
    rb"(\xff\xd8\xff.*?\xff\xd9)|\xff[\xdb\xc0-\xc2\xc4]\0|\xff[\xe0-\xef]..(?:Exif|http|ICC_|Adob)",
    re.DOTALL,
)


def scan(file: BinaryIO) -> Contents:
    data = read_at(file, 0, size_of(file))
    contents = Contents("JPEG", [data[:2]], lacks_end_mark=True)
    segments = []
    position = 2
    while found := _ANY_MARKER.search(data, position):
        start = found.start()
        marker = data[start + 1]
        if marker == _END:
            position = start + 2
            contents.extents.append(END_MARK)
            contents.lacks_end_mark = False
            break
        position = start + 2 + max(int.from_bytes(data[start + 2 : start + 4]), 2)
        payload = data[start + 4 : position]
        is_metadata = _APP0 <= marker <= _APP15 or marker == _COMMENT
        if is_metadata and not _PADDED_MARKER.match(data, position):
            contents.damaged.append(_name_of(marker, payload))
            position = _next_segment(data, start + 4)
            continue
        segments.append((marker, start, payload))
        if marker == _SCAN:
            position = _end_of_scan(data, position)
        # The decoder needs these two to know the colour model.
        if not is_metadata or (marker != _COMMENT and payload.startswith((b"JFIF\0", b"Adobe"))):
            contents.extents.append(range(start, position))
    _add_blocks(contents, segments)
    if not contents.lacks_end_mark:
        contents.add_appended(file, max(position, _add_mp_pictures(contents, segments, len(data))))
    elif not _has_every_scan(segments):
        contents.cut_off = "its last scans are missing"
    return contents


def _end_of_scan(data: bytes, start: int) -> int:
    if found := _ANY_MARKER.search(data, start):
        return found.start()
    if not data.endswith(bytes(4)):
        return len(data)
    # Zeros that pad a cut-off file would decode as pixels. One after 0xFF belongs to the scan.
    unpadded = data.rstrip(b"\0")
    return len(unpadded) + 1 if unpadded.endswith(b"\xff") else len(unpadded)


def _next_segment(data: bytes, start: int) -> int:
    """Return where the segment after one with a wrong length starts."""
    for found in _SURE_SEGMENT.finditer(data, start):
        if not found[1]:
            return found.start()
    return len(data)


def _has_every_scan(segments: list[tuple[int, int, bytes]]) -> bool:
    """Whether the scans bring every coefficient of every component to its last bit."""
    expected = 0
    complete = 0
    for marker, _, payload in segments:
        if marker in _FRAME_HEADERS and len(payload) > 5:
            expected = 64 * payload[5]
        elif marker == _SCAN and len(payload) > 3:
            first, last, precision = payload[-3:]
            if precision & 0x0F == 0:
                complete += payload[0] * (last - first + 1)
    return complete >= expected


def _name_of(marker: int, payload: bytes) -> str:
    if marker == _COMMENT:
        return COMMENT
    if payload.startswith(b"http://ns.adobe.com/xmp/extension/"):
        return "extended XMP data"
    label = re.match(rb"[ -~]{3,}", payload)
    name = f"APP{marker - _APP0} segment"
    return f'{name} "{printable(label[0])}"' if label else name


def _add_blocks(contents: Contents, segments: list[tuple[int, int, bytes]]) -> None:
    blocks = contents.blocks
    icc_parts = []
    exif_data = b""
    photoshop = b""
    for marker, _, payload in segments:
        if marker == _COMMENT:
            text = payload.rstrip(b"\0")
            blocks.append(Block(COMMENT, text, minor=bool(_ENCODER_COMMENT.match(text))))
        elif not _APP0 <= marker <= _APP15:
            continue
        elif payload.startswith(b"JFIF\0") and len(payload) >= 12:
            unit, across, down = struct.unpack_from(">B2H", payload, 7)
            scale = {1: 1, 2: 2.54}.get(unit, 0)
            contents.add_resolution(across * scale, down * scale)
        elif payload.startswith(EXIF_HEADER):
            exif_data += payload.removeprefix(EXIF_HEADER)
        elif payload.startswith(_XMP_HEADER):
            blocks.append(Block(XMP, payload.removeprefix(_XMP_HEADER)))
        elif payload.startswith(_ICC_HEADER):
            icc_parts.append(payload.removeprefix(_ICC_HEADER))
        elif payload.startswith(_PHOTOSHOP_HEADER):
            photoshop += payload.removeprefix(_PHOTOSHOP_HEADER)
        elif payload.strip(b"\0") and not payload.startswith((b"Adobe", b"MPF\0", *_MINOR_HEADERS)):
            blocks.append(Block(_name_of(marker, payload)))
    if exif_data:
        blocks.append(Block(EXIF, exif_data))
    if icc_parts:  # each begins with its number and their count
        blocks.append(Block(ICC, b"".join(part[2:] for part in sorted(icc_parts))))
    try:
        blocks.extend(iptc.photoshop_blocks(photoshop))
    except ValueError:
        contents.damaged.append(_name_of(_APP13, _PHOTOSHOP_HEADER))


def _add_mp_pictures(contents: Contents, segments: list[tuple[int, int, bytes]], size: int) -> int:
    """Record the pictures that a multi-picture index lists, and return where they end."""
    end = 0
    for marker, start, payload in segments:
        if marker != _APP2 or not payload.startswith(b"MPF\0"):
            continue
        with suppress(*exif.FAULTS):  # they are then named as appended data
            index, _ = exif.load(payload[4:])
            entries = struct.iter_unpack(f"{index.endian}3I4x", index[_MP_ENTRIES])
            for attributes, length, offset in entries:
                position = start + 8 + offset
                if offset and position < size:
                    is_thumbnail = (attributes >> 16) & 0xFF == _MP_THUMBNAIL
                    contents.blocks.append(Block(MORE_PICTURES, minor=is_thumbnail))
                    end = max(end, position + length)
    return end


def with_blocks(jpeg: bytes, blocks: Sequence[Block]) -> bytes:
    """Add metadata to a JPEG that has none. What is too large for a segment is left out."""
    segments = []
    if data := find(blocks, EXIF):
        segments.append((_APP1, data))
    if data := find(blocks, XMP):
        packet = re.sub(rb"\s+(?=<\?xpacket end)", b"\n", data) if len(data) > 60_000 else data
        segments.append((_APP1, _XMP_HEADER + packet))
    icc_parts = _parts(find(blocks, ICC), SEGMENT_BYTES - len(_ICC_HEADER) - 2)
    for number, part in enumerate(icc_parts, 1):
        segments.append((_APP2, _ICC_HEADER + bytes([number, len(icc_parts)]) + part))
    for part in _parts(iptc.photoshop_data(blocks), SEGMENT_BYTES - len(_PHOTOSHOP_HEADER)):
        segments.append((_APP13, _PHOTOSHOP_HEADER + part))
    segments.extend((_COMMENT, block.data) for block in blocks if block.name == COMMENT)
    stored = [
        struct.pack(">2BH", 0xFF, marker, len(payload) + 2) + payload
        for marker, payload in segments
        if len(payload) <= SEGMENT_BYTES
    ]
    start = 2
    if jpeg[3] == _APP0:  # the JFIF segment must stay first
        start += 2 + int.from_bytes(jpeg[4:6])
    return b"".join([jpeg[:start], *stored, memoryview(jpeg)[start:]])


def _parts(data: bytes, length: int) -> list[bytes]:
    return [data[start : start + length] for start in range(0, len(data), length)]
