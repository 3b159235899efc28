"""EXIF data, as a dict of tags in which a directory is another dict."""

import math
import struct
import warnings
from collections.abc import Iterator
from typing import Any

from PIL import ExifTags, Image

from vfx.core.frame import Orientation
from vfx.media.image.contents import EXIF_HEADER

Tags = dict[int, Any]

ORIENTATION = 0x0112
EXIF_DIRECTORY, GPS_DIRECTORY, _INTEROP_DIRECTORY = 0x8769, 0x8825, 0xA005
X_RESOLUTION, Y_RESOLUTION, RESOLUTION_UNIT = 282, 283, 296
RESOLUTION_TAGS = (X_RESOLUTION, Y_RESOLUTION, RESOLUTION_UNIT)
_INCH, _CENTIMETRE = 2, 3
_INCHES_PER_UNIT = {_INCH: 1, _CENTIMETRE: 1 / 2.54}
ORIENTATIONS = {
    1: Orientation(),
    2: Orientation(flip_x=True),
    3: Orientation(flip_x=True, flip_y=True),
    4: Orientation(flip_y=True),
    5: Orientation(swap=True),
    6: Orientation(swap=True, flip_x=True),
    7: Orientation(swap=True, flip_x=True, flip_y=True),
    8: Orientation(swap=True, flip_y=True),
}
# These say how a TIFF's pixels are stored, so they must not pass from one file to another.
LAYOUT_TAGS = frozenset(
    (
        *(254, 255, 256, 257, 258, 259, 262, 263, 266, 273, 277, 278, 279, 280, 281, 284, 292, 293),
        *(297, 317, 320, 322, 323, 324, 325, 330, 332, 338, 339, 340, 341, 347, 512, 513, 514),
        *(529, 530, 532, 32995, 32996, 32997, 32998),
    )
)
# Versions, sizes, resolution and colour model, which programs write unasked.
_AUTOMATIC_TAGS = frozenset(
    (
        *(ORIENTATION, X_RESOLUTION, Y_RESOLUTION, RESOLUTION_UNIT, 305, 306, 318, 319, 531),
        *(0x9000, 0x9101, 0xA000, 0xA001, 0xA002, 0xA003, 0xA406),
    )
)
_TYPE_BYTES = {1: 1, 2: 1, 3: 2, 4: 4, 5: 8, 6: 1, 7: 1, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8, 16: 8}
# What Pillow raises for damaged tags.
FAULTS = (
    *(OSError, ValueError, TypeError, SyntaxError, LookupError, AttributeError),
    *(ArithmeticError, struct.error),
)


def endian_of(tiff: bytes) -> str:
    """Return a TIFF structure's byte order, as `struct` writes it."""
    return "<" if tiff.startswith(b"II") else ">"


def is_big_tiff(tiff: bytes) -> bool:
    """Return whether its offsets have 64 bits, which its version number, 43, says."""
    return 43 in tiff[2:4]


def without_stray_tags(tiff: bytes) -> bytes:
    """Disable each tag of the first directory whose value would lie past the end of the data.

    Pillow stops at such a tag, and so misses the orientation or the pixels' place. If there is none,
    the result is the same object.
    """
    endian = endian_of(tiff)
    is_big = is_big_tiff(tiff)
    offset_code, count_code = ("Q", "Q") if is_big else ("I", "H")
    (start,) = struct.unpack_from(endian + offset_code, tiff, 8 if is_big else 4)
    (count,) = struct.unpack_from(endian + count_code, tiff, start)
    entry = struct.Struct(f"{endian}2H2{offset_code}")
    first = start + struct.calcsize(count_code)
    end = min(first + count * entry.size, len(tiff) - entry.size + 1)
    for position in range(first, end, entry.size):
        tag, kind, values, offset = entry.unpack_from(tiff, position)
        length = values * _TYPE_BYTES.get(kind, 0)
        is_elsewhere = length > struct.calcsize(offset_code)
        if is_elsewhere and offset + length > len(tiff) and tag not in LAYOUT_TAGS:
            tiff = tiff[: position + 2] + bytes(2) + tiff[position + 4 :]  # readers skip type 0
    return tiff


def load(data: bytes) -> tuple[Image.Exif, bool]:
    """Read every tag, and return them with whether all were intact."""
    while data.startswith(EXIF_HEADER):  # some writers double it
        data = data.removeprefix(EXIF_HEADER)
    usable = without_stray_tags(data)
    tags = Image.Exif()
    with warnings.catch_warnings(record=True, action="always") as complaints:
        tags.load(usable)
        is_intact = read_directories(tags)
    return tags, is_intact and usable is data and not skipped_tags(complaints)


def skipped_tags(complaints: list[warnings.WarningMessage]) -> bool:
    """Whether Pillow's warnings say that it skipped tags, and not only that one was too long."""
    return any("too many entries" not in str(each.message) for each in complaints)


def read_directories(tags: Image.Exif) -> bool:
    """Put each directory in place of its offset, and return whether all could be read."""
    is_intact = True
    tags.update(dict(tags))  # Pillow decodes a tag when it is first used
    for pointer in (EXIF_DIRECTORY, GPS_DIRECTORY):
        if pointer not in tags:
            continue
        try:
            directory = dict(tags.get_ifd(pointer))
            if _INTEROP_DIRECTORY in directory:
                directory[_INTEROP_DIRECTORY] = dict(tags.get_ifd(_INTEROP_DIRECTORY))
            tags[pointer] = directory
        except FAULTS:
            is_intact = False
            del tags[pointer]
    return is_intact


def parse(data: bytes) -> tuple[Tags, str]:
    """Return the tags and byte order of data that `dump` made."""
    tags = Image.Exif()
    tags.load(data)
    read_directories(tags)
    return dict(tags), tags.endian or ">"


def dump(tags: Tags, endian: str | None) -> bytes:
    """Return the stored form of some tags, or no bytes if there are none."""
    if not tags:
        return b""
    stored = Image.Exif()
    stored.endian = endian  # comments and maker notes are in the source's byte order
    stored.update(tags)
    return stored.tobytes()


def entries(tags: Tags) -> Iterator[tuple[Tags, int]]:
    """Yield each tag that is not a directory, with the dict from which it may be deleted."""
    for tag, value in list(tags.items()):
        if isinstance(value, dict):
            yield from entries(value)
        else:
            yield tags, tag


def repaired(tags: Tags, endian: str | None) -> tuple[bytes, bool]:
    """Return the stored form of the tags that can be written, and whether that is all of them."""
    try:
        return dump(tags, endian), True
    except FAULTS:
        return dump(_writable(tags, []), endian), False


def _writable(directory: Tags, parents: list[int]) -> Tags:
    """Return a directory without the tags whose values are not of the type that they must have."""
    kept = {}
    for tag, value in directory.items():
        if isinstance(value, dict):
            kept[tag] = _writable(value, [tag, *parents])
            continue
        alone = {tag: value}
        for parent in parents:
            alone = {parent: alone}
        try:
            dump(alone, None)
        except FAULTS:
            continue
        kept[tag] = value
    return kept


def shrink(tags: Tags, endian: str, limit: int) -> list[int]:
    """Delete the largest tags until the rest fit in `limit` bytes, and return their numbers."""

    def length(entry: tuple[Tags, int]) -> int:
        value = entry[0][entry[1]]
        return len(value) if isinstance(value, bytes | str | tuple) else 0

    deleted = []
    for directory, tag in sorted(entries(tags), key=length, reverse=True):
        if len(dump(tags, endian)) <= limit:
            break
        del directory[tag]
        deleted.append(tag)
    return deleted


def name_of(tag: int) -> str:
    return ExifTags.TAGS.get(tag, str(tag))


def dpi_of(tags: Tags) -> tuple[float, float]:
    """Return the print resolution across and down, which is 0 if the tags give none."""
    scale = _INCHES_PER_UNIT.get(tags.get(RESOLUTION_UNIT, _INCH), math.inf)
    return float(tags.get(X_RESOLUTION, 0)) / scale, float(tags.get(Y_RESOLUTION, 0)) / scale


def set_dpi(tags: Tags, dpi: tuple[float, ...]) -> None:
    tags[X_RESOLUTION], tags[Y_RESOLUTION] = dpi
    tags[RESOLUTION_UNIT] = _INCH


def is_minor(tags: Tags) -> bool:
    """Whether they say nothing of the camera, the scene or the author."""
    return all(tag in _AUTOMATIC_TAGS for _, tag in entries(tags))
