"""The little that BMP, TGA, QOI and PPM files hold beside their pixels."""

import re
import struct
from collections.abc import Sequence
from typing import BinaryIO

from vfx.media.image.contents import (
    COMMENT,
    ICC,
    METRES_PER_INCH,
    Block,
    Contents,
    dpi_of,
    read_at,
    size_of,
)

_BMP_RESOLUTION = slice(38, 46)
_TGA_FOOTER_BYTES = 26
_TGA_EXTENSION_BYTES = 495
_TGA_PREMULTIPLIED = 4
_QOI_END_MARK = bytes(7) + b"\1"


def scan(file: BinaryIO, format: str) -> Contents:
    contents = Contents(format, [range(size_of(file))])
    {"BMP": _scan_bmp, "TGA": _scan_tga, "QOI": _scan_qoi, "PPM": _scan_ppm}[format](contents, file)
    return contents


def _scan_bmp(contents: Contents, file: BinaryIO) -> None:
    header = read_at(file, 0, 138)
    declared_size, _, pixels_start, header_bytes = struct.unpack_from("<4I", header, 2)
    if header_bytes < 40:
        return
    width, height, _, bits, _, pixel_bytes, across, down = struct.unpack_from("<2i2H4I", header, 18)
    contents.add_resolution(across * METRES_PER_INCH, down * METRES_PER_INCH)
    row_bytes = (width * bits + 31) // 32 * 4
    end = max(declared_size, pixels_start + (pixel_bytes or row_bytes * abs(height)))
    if header_bytes >= 124 and header[70:74] == b"DEBM":  # "embedded", backwards
        offset, length = struct.unpack_from("<2I", header, 126)
        contents.blocks.append(Block(ICC, read_at(file, 14 + offset, length)))
        end = max(end, 14 + offset + length)
    contents.add_appended(file, end)


def bmp_with_blocks(bmp: bytes, blocks: Sequence[Block]) -> bytes:
    """Put the print resolution in a BMP's header."""
    dpi = dpi_of(blocks)
    if not dpi:
        return bmp
    stored = struct.pack("<2I", *(round(dots / METRES_PER_INCH) for dots in dpi))
    return bmp[: _BMP_RESOLUTION.start] + stored + bmp[_BMP_RESOLUTION.stop :]


def _scan_tga(contents: Contents, file: BinaryIO) -> None:
    if label := read_at(file, 18, read_at(file, 0, 1)[0]).strip(b"\0"):
        contents.blocks.append(Block(COMMENT, label))
    footer = read_at(file, max(size_of(file) - _TGA_FOOTER_BYTES, 0), _TGA_FOOTER_BYTES)
    if not footer.endswith(b"TRUEVISION-XFILE.\0"):
        return
    extension_start, developer_start = struct.unpack_from("<2I", footer)
    if developer_start:
        contents.blocks.append(Block("developer area"))
    extension = read_at(file, extension_start, _TGA_EXTENSION_BYTES) if extension_start else b""
    if len(extension) == _TGA_EXTENSION_BYTES:
        contents.premultiplied = extension[-1] == _TGA_PREMULTIPLIED
        if extension[2:367].strip(b"\0 "):
            contents.blocks.append(Block("author's name and comments"))


def _scan_qoi(contents: Contents, file: BinaryIO) -> None:
    data = read_at(file, 0, size_of(file))
    end = data.find(_QOI_END_MARK, 14)
    if end >= 0:
        contents.add_appended(file, end + len(_QOI_END_MARK))


def _scan_ppm(contents: Contents, file: BinaryIO) -> None:
    header = re.match(rb"P\w(?:\s|#.*|\d){0,999}", read_at(file, 0, 4096))
    for text in re.findall(rb"^#\s*(.+)", header[0].split(b"255\n")[0] if header else b"", re.M):
        contents.blocks.append(Block(COMMENT, text))
