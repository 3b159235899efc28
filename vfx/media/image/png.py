"""The chunks of PNG and APNG files."""

import re
import struct
import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from typing import BinaryIO

from vfx.core import limits
from vfx.media.image import iptc
from vfx.media.image.colors import COLOR_BLOCKS
from vfx.media.image.contents import (
    COMMENT,
    EXIF,
    EXIF_HEADER,
    ICC,
    IPTC,
    METRES_PER_INCH,
    PHOTOSHOP,
    PROFILE_BYTES,
    RESOLUTION,
    XMP,
    Block,
    Contents,
    Disposal,
    Subframe,
    dpi_of,
    join,
    printable,
    read_at,
    size_of,
)

SIGNATURE = b"\x89PNG\r\n\x1a\n"
_HEADER_END = 33  # of the signature and IHDR
_HAS_ALPHA = 4  # a bit of the colour type
_PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"acTL", b"fcTL", b"fdAT", b"IEND")
_LENGTHS = {b"cICP": 4, b"sRGB": 1, b"gAMA": 4, b"cHRM": 32, b"pHYs": 9}
_COPIED = (b"oFFs", b"sCAL", b"sTER")
# These describe the old pixels or the old file, and would be wrong for the new.
_OUTDATED = (b"sBIT", b"hIST", b"sPLT", b"tIME", b"iDOT")
_XMP_KEYWORD = b"XML:com.adobe.xmp"
_RAW_PROFILE = b"Raw profile type "  # ImageMagick's way to hold other formats' blocks as text
_RAW_NAMES = {b"exif": EXIF, b"app1": EXIF, b"xmp": XMP, b"iptc": IPTC, b"icc": ICC, b"icm": ICC}
# Text that only says which program wrote the file, and when.
_MINOR_TEXT = re.compile(rb"Software$|date:|png:|jpeg:")
_TEXT_BYTES = 1 << 20  # common readers refuse a file with compressed text that is longer


def chunk(kind: bytes, data: bytes) -> bytes:
    checksum = zlib.crc32(data, zlib.crc32(kind))
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", checksum)


def split(png: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Yield the kind and data of each chunk of an intact file."""
    position = len(SIGNATURE)
    while position < len(png):
        length, kind = struct.unpack_from(">I4s", png, position)
        yield kind, png[position + 8 : position + 8 + length]
        position += 12 + length


def layout(file: BinaryIO) -> tuple[bool, int]:
    """Return whether a file has alpha, and its depth."""
    depth, color_type = read_at(file, 24, 2)
    position = _HEADER_END
    kind = b""
    while kind not in (b"tRNS", b"IDAT"):
        length, kind = struct.unpack(">I4s", read_at(file, position, 8))
        position += 12 + length
    return bool(color_type & _HAS_ALPHA) or kind == b"tRNS", max(depth, 8)


def scan(file: BinaryIO) -> Contents:
    contents = Contents("PNG", [SIGNATURE])
    size = size_of(file)
    position = len(SIGNATURE)
    pixel_chunks = []
    while len(header := read_at(file, position, 8)) == 8 and header[4:].isalpha():
        length, kind = struct.unpack(">I4s", header)
        end = position + 12 + length
        if kind == b"IEND":
            position += 12
            break
        if kind in _PIXEL_CHUNKS:
            pixel_chunks.append((kind, range(position + 8, end - 4)))
        else:
            stored = read_at(file, position, end - position)
            if stored != chunk(kind, stored[8:-4]):
                contents.damaged.append(_name_of(kind))
                end = _next_chunk(file, position, end)
            else:
                _add_block(contents, kind, stored, read_at(file, 24, 2))
        if kind in (b"IHDR", b"PLTE", b"tRNS", b"IDAT"):
            contents.extents.append(range(position, end))
        position = end
    if position <= size or (pixel_chunks and pixel_chunks[-1][1].stop <= size):
        contents.extents.append(chunk(b"IEND", b""))
    contents.add_appended(file, position)
    if any(kind == b"acTL" for kind, _ in pixel_chunks):
        _add_subframes(contents, file, pixel_chunks)
    return contents


def _name_of(kind: bytes) -> str:
    return f"{printable(kind)} chunk"


def _next_chunk(file: BinaryIO, start: int, end: int) -> int:
    """Return where the chunk after a damaged one starts, even if it is the length that is wrong."""
    if read_at(file, end + 4, 4).isalpha() and end + 12 <= size_of(file):
        length = int.from_bytes(read_at(file, end, 4))
        if end + 12 + length <= size_of(file):
            return end
    rest = read_at(file, start + 12, PROFILE_BYTES)
    found = re.search(b"|".join((*_PIXEL_CHUNKS, *_LENGTHS, b"iCCP", b"eXIf")), rest)
    return start + 8 + found.start() if found else size_of(file)


def _add_block(contents: Contents, kind: bytes, stored: bytes, layout: bytes) -> None:
    """Record an ancillary chunk. `layout` is the depth and colour type from IHDR."""
    data = stored[8:-4]
    blocks = contents.blocks
    try:
        if len(data) != _LENGTHS.get(kind, len(data)):
            raise ValueError("wrong length")
        if kind.decode() in COLOR_BLOCKS:
            blocks.append(Block(kind.decode(), data))
        elif kind == b"iCCP":
            compressed = data.partition(b"\0")[2][1:]
            blocks.append(Block(ICC, _inflate(compressed, PROFILE_BYTES)))
        elif kind == b"eXIf":
            blocks.append(Block(EXIF, data))
        elif kind in (b"tEXt", b"zTXt", b"iTXt"):
            blocks.extend(_text_blocks(kind, stored))
        elif kind == b"pHYs":
            across, down, is_metric = struct.unpack(">2IB", data)
            if is_metric:
                contents.add_resolution(across * METRES_PER_INCH, down * METRES_PER_INCH)
            else:
                blocks.append(Block("pixel aspect ratio", minor=across == down, native=stored))
        elif kind == b"bKGD":
            blocks.append(Block("bKGD", layout, minor=True, native=stored))
        elif kind not in _OUTDATED:
            blocks.append(Block(_name_of(kind), native=stored if kind in _COPIED else b""))
    except (ValueError, zlib.error):
        contents.damaged.append(_name_of(kind))


def _inflate(compressed: bytes, limit: int) -> bytes:
    inflater = zlib.decompressobj()
    data = inflater.decompress(compressed, limit)
    if not inflater.eof:
        raise ValueError("cut off, or past the limit")
    return data


def _text_blocks(kind: bytes, stored: bytes) -> list[Block]:
    keyword, _, text = stored[8:-4].partition(b"\0")
    is_raw = keyword.startswith(_RAW_PROFILE)
    limit = PROFILE_BYTES if is_raw or keyword == _XMP_KEYWORD else _TEXT_BYTES
    if kind == b"iTXt":
        is_compressed = text.startswith(b"\1")
        _language, _translation, text = text[2:].split(b"\0", 2)
        if is_compressed:
            text = _inflate(text, limit)
    elif kind == b"zTXt":
        text = _inflate(text[1:], limit)
    if keyword == _XMP_KEYWORD:
        return [Block(XMP, text)]
    if is_raw:
        return _raw_profile_blocks(keyword.removeprefix(_RAW_PROFILE).lower(), text)
    if kind != b"iTXt":
        text = text.decode("latin-1").encode()
    name = COMMENT if keyword.lower() == b"comment" else f'text "{printable(keyword)}"'
    return [Block(name, text, minor=bool(_MINOR_TEXT.match(keyword)), native=stored)]


def _raw_profile_blocks(kind: bytes, text: bytes) -> list[Block]:
    _name, _length, digits = text.split(maxsplit=2)
    data = bytes.fromhex(b"".join(digits.split()).decode())
    if data.startswith(b"8BIM"):
        return iptc.photoshop_blocks(data)
    return [Block(_RAW_NAMES.get(kind, f"{printable(kind)} profile"), data)]


def _add_subframes(contents: Contents, file: BinaryIO, chunks: list[tuple[bytes, range]]) -> None:
    header = b""
    tables = b"".join(
        chunk(kind, join(file, [span])) for kind, span in chunks if kind in (b"PLTE", b"tRNS")
    )
    count = 0
    size = size_of(file)
    for kind, span in chunks:
        if span.stop > size:
            break
        if kind == b"IHDR":
            header = join(file, [span])
            contents.canvas = struct.unpack_from(">2I", header)
        elif kind == b"acTL":
            count, contents.plays = struct.unpack(">2I", join(file, [span]))
        elif kind == b"fcTL":
            control = struct.unpack(">5I2H2B", join(file, [span]))
            _, width, height, left, top, delay, per_second, disposal, blends = control
            limits.check_size(width, height, "A frame of the animation")
            frame_header = chunk(b"IHDR", struct.pack(">2I", width, height) + header[8:])
            milliseconds = 1000 * delay / (per_second or 100)
            as_still = partial(_as_still, frame_header, tables)
            contents.subframes.append(
                Subframe(left, top, milliseconds, bool(blends), Disposal(disposal), [], as_still)
            )
        elif kind in (b"IDAT", b"fdAT") and contents.subframes:
            contents.subframes[-1].extents.append(span[4:] if kind == b"fdAT" else span)
        elif kind == b"IDAT":
            contents.blocks.append(Block("poster picture"))
    contents.subframes = [subframe for subframe in contents.subframes if subframe.extents]
    if len(contents.subframes) < count:
        contents.cut_off = f"it has {len(contents.subframes)} of its {count} frames"


def _as_still(header: bytes, tables: bytes, data: bytes) -> bytes:
    return SIGNATURE + header + tables + chunk(b"IDAT", data) + chunk(b"IEND", b"")


def with_blocks(png: bytes, blocks: Iterable[Block]) -> bytes:
    """Add metadata to a PNG that has none."""
    early = []
    late = []  # these must follow the palette
    for block in blocks:
        if block.name != "bKGD":
            early.append(block.native or _stored(block))
        elif block.data == png[24:26]:  # its numbers depend on the depth and colour type
            late.append(block.native)
    pixels_start = _HEADER_END
    while png[pixels_start + 4 : pixels_start + 8] != b"IDAT":
        pixels_start += 12 + int.from_bytes(png[pixels_start : pixels_start + 4])
    view = memoryview(png)
    tables = view[_HEADER_END:pixels_start]
    return b"".join([view[:_HEADER_END], *early, tables, *late, view[pixels_start:]])


def _stored(block: Block) -> bytes:
    """Return a block's chunk, or no bytes if PNG has none for it."""
    if block.name in COLOR_BLOCKS and block.name != ICC:
        return chunk(block.name.encode(), block.data)
    if block.name == ICC:
        return chunk(b"iCCP", b"ICC Profile\0\0" + zlib.compress(block.data))
    if block.name == EXIF:
        return chunk(b"eXIf", block.data.removeprefix(EXIF_HEADER))
    if block.name == XMP:
        return _text_chunk(_XMP_KEYWORD, block.data)
    if block.name == COMMENT:
        return _text_chunk(b"Comment", block.data.decode(errors="replace").encode())
    if block.name in (IPTC, PHOTOSHOP) and not block.minor:
        kind = b"iptc" if block.name == IPTC else b"8bim"
        text = b"\n%s\n%8d\n%s\n" % (kind, len(block.data), block.data.hex("\n", -36).encode())
        return _text_chunk(_RAW_PROFILE + kind, text)
    if block.name == RESOLUTION:
        across, down = (round(dpi / METRES_PER_INCH) for dpi in dpi_of([block]))
        return chunk(b"pHYs", struct.pack(">2IB", across, down, 1))
    return b""


def _text_chunk(keyword: bytes, text: bytes) -> bytes:
    if text.isascii() and keyword != _XMP_KEYWORD:
        return chunk(b"tEXt", keyword + b"\0" + text)
    return chunk(b"iTXt", keyword + bytes(5) + text)  # not compressed, and in no named language
