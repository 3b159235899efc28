"""The boxes of HEIC and AVIF files."""

import struct
from collections.abc import Iterator
from io import BytesIO
from typing import BinaryIO

from vfx.media.image.contents import (
    EXIF,
    ICC,
    MORE_PICTURES,
    XMP,
    Block,
    Contents,
    join,
    printable,
    read_at,
    size_of,
)

_STRUCTURE = (b"ftyp", b"meta", b"moov", b"mdat")
_PADDING = (b"free", b"skip")
_PICTURE_ITEMS = (b"hvc1", b"av01", b"jpeg", b"grid", b"iden", b"iovl")
# Properties that the decoder applies, or that only say how the picture is coded.
_CODING = (
    *(b"ispe", b"pixi", b"hvcC", b"av1C", b"irot", b"imir", b"clap", b"pasp", b"rloc"),
    *(b"a1op", b"a1lx", b"lsel", b"colr", b"auxC", *_PADDING),
)
_BOX_NAMES = {b"mpvd": "appended video", b"clli": "HDR light levels", b"mdcv": "HDR mastering data"}
_ALPHA_TYPES = (b"auxid:1", b"auxiliary:alpha")


def _boxes(file: BinaryIO, span: range) -> Iterator[tuple[bytes, range]]:
    """Yield the kind of each box in a part of the file, and where its data lies."""
    position = span.start
    while position + 8 <= span.stop:
        length, kind = struct.unpack(">I4s", read_at(file, position, 8))
        start = position + 8
        if length == 1:
            length = int.from_bytes(file.read(8))
            start += 8
        end = position + length if length else span.stop
        if end < start or printable(kind).encode() != kind.strip() or not kind.strip():
            return
        yield kind, range(start, end)
        position = end


def scan(file: BinaryIO, format: str) -> Contents:
    contents = Contents(format)
    size = size_of(file)
    end = 0
    picture_end = 0
    hidden: list[int] = []
    for kind, span in _boxes(file, range(size)):
        if kind in _STRUCTURE:
            picture_end = span.stop
        elif span.stop > size:
            break
        elif kind not in _PADDING:
            contents.blocks.append(Block(_name_of(kind)))
        if kind == b"ftyp" and end:  # a whole other file follows
            picture_end = end
            break
        if kind == b"meta":
            hidden = _scan_meta(contents, file, dict(_boxes(file, span[4:])))
        end = span.stop
    contents.add_appended(file, min(end, size))
    # Offsets must stay as they are, so metadata is hidden from the decoder under an unknown type.
    position = 0
    for type_position in hidden:
        contents.extents += [range(position, type_position), b"skip"]
        position = type_position + 4
    contents.extents.append(range(position, min(picture_end, size)))
    return contents


def _name_of(kind: bytes) -> str:
    return _BOX_NAMES.get(kind, f"{printable(kind)} box")


def _scan_meta(contents: Contents, file: BinaryIO, boxes: dict[bytes, range]) -> list[int]:
    """Record the items and properties, and return where the metadata items' types are stored."""
    properties = dict(_boxes(file, boxes.get(b"iprp", range(0)))).get(b"ipco", range(0))
    for kind, span in _boxes(file, properties):
        _add_property(contents, kind, join(file, [span]))
    if b"iinf" not in boxes or b"iloc" not in boxes:
        return []
    items = _item_extents(join(file, [boxes[b"iloc"]]), boxes.get(b"idat", range(0)).start)
    count_bytes = 4 if read_at(file, boxes[b"iinf"].start, 1)[0] else 2
    hidden = []
    for _, span in _boxes(file, boxes[b"iinf"][4 + count_bytes :]):
        entry = join(file, [span])
        id_end = 8 if entry[0] > 2 else 6
        kind = entry[id_end + 2 : id_end + 6]
        if kind in _PICTURE_ITEMS:
            continue
        data = join(file, items.get(int.from_bytes(entry[4:id_end]), []))
        if kind == b"Exif":  # it begins with the offset of its header
            contents.blocks.append(Block(EXIF, data[4 + int.from_bytes(data[:4]) :] or data[4:]))
        elif kind == b"mime" and b"application/rdf+xml" in entry:
            contents.blocks.append(Block(XMP, data))
        else:
            name = MORE_PICTURES if kind == b"tmap" else f"{printable(kind)} item"
            contents.blocks.append(Block(name))
        if kind in (b"Exif", b"mime"):
            hidden.append(span.start + id_end + 2)
    return hidden


def _add_property(contents: Contents, kind: bytes, data: bytes) -> None:
    if kind == b"colr" and data.startswith((b"prof", b"rICC")):
        contents.blocks.append(Block(ICC, data[4:]))
    elif kind == b"colr" and data.startswith(b"nclx") and len(data) >= 8:
        primaries, transfer = data[5], data[7]
        contents.blocks.append(Block("nclx", bytes([primaries, transfer]), minor=True))
    elif kind == b"pixi":
        contents.blocks.append(Block("depth", data[5:6], minor=True))
    elif kind == b"auxC" and not any(alpha in data for alpha in _ALPHA_TYPES):
        contents.blocks.append(Block(MORE_PICTURES))
    elif kind not in _CODING:
        contents.blocks.append(Block(_name_of(kind)))


def _item_extents(iloc: bytes, idat_start: int) -> dict[int, list[range]]:
    """Return where each item's data lies in the file."""
    stream = BytesIO(iloc)

    def number(length: int) -> int:
        data = stream.read(length)
        if len(data) < length:
            raise ValueError("its table of items ends early")
        return int.from_bytes(data)

    version = number(4) >> 24
    offset_bytes, length_bytes = divmod(number(1), 16)
    base_bytes, index_bytes = divmod(number(1), 16)
    id_bytes = 4 if version > 1 else 2
    extents: dict[int, list[range]] = {}
    for _ in range(number(id_bytes)):
        item = number(id_bytes)
        is_in_idat = version > 0 and number(2) & 0x0F == 1
        number(2)  # which file holds it
        base = number(base_bytes) + (idat_start if is_in_idat else 0)
        extents[item] = []
        for _ in range(number(2)):
            number(index_bytes if version else 0)
            start = base + number(offset_bytes)
            extents[item].append(range(start, start + number(length_bytes)))
    return extents
