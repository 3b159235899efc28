"""What a picture's file holds, with its pixels told apart from its metadata.

Each format's module has a `scan` that lists a file's contents without decoding it. Decoders are
given only the pixels' part, so that no fault in the metadata can stop them. Scanning the output too
shows what was lost.
"""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import Enum
from typing import BinaryIO, NamedTuple

# The names of the blocks that several formats hold, as a warning gives them.
EXIF = "EXIF data"
XMP = "XMP data"
IPTC = "IPTC data"
ICC = "ICC profile"
PHOTOSHOP = "Photoshop resources"
COMMENT = "comment"
RESOLUTION = "print resolution"
MORE_PICTURES = "further pictures (pages, a gain map or a depth map)"

EXIF_HEADER = b"Exif\0\0"
PROFILE_BYTES = 16_000_000  # the most that a JPEG holds
METRES_PER_INCH = 0.0254
_PADDING = b"\0\xff\x1a \t\r\n"
_USUAL_DPI = (0, 1, 72, 96)  # what programs write when nobody chose one

Extent = bytes | range  # literal bytes, or a part of the file


class Block(NamedTuple):
    """One item of metadata."""

    name: str
    data: bytes = b""
    minor: bool = False  # it is carried where it can be, but its loss is not worth a warning
    native: bytes = b""  # its whole stored form, if a file of the same format can take that


class Disposal(Enum):
    """What becomes of an animation frame's rectangle before the next frame is drawn."""

    KEEP = 0
    CLEAR = 1
    RESTORE = 2


class Subframe(NamedTuple):
    """One stored frame of an animation: a rectangle that is drawn on the canvas."""

    left: int
    top: int
    milliseconds: float
    blends: bool  # with the canvas, or else replaces that part of it
    disposal: Disposal
    extents: list[Extent]
    as_still: Callable[[bytes], bytes]  # makes a file of the extents' bytes


@dataclass(eq=False, repr=False)
class Contents:
    """The result of scanning one file."""

    format: str
    extents: list[Extent] = field(default_factory=list)  # a file of only its still picture
    blocks: list[Block] = field(default_factory=list)
    damaged: list[str] = field(default_factory=list)  # the names of blocks that cannot be read
    cut_off: str = ""  # how it is known that pixels are missing
    lacks_end_mark: bool = False  # in a format where pixels may then be missing
    lossless: bool = False  # in a format that may be either
    premultiplied: bool = False  # in a way that the decoder does not know of
    subframes: list[Subframe] = field(default_factory=list)
    canvas: tuple[int, int] = (0, 0)
    plays: int = 1  # 0 is for ever

    def add_resolution(self, across: float, down: float) -> None:
        """Record a print resolution, in dots per inch."""
        usual = round(across) == round(down) and round(across) in _USUAL_DPI
        if 0 < across < 65536 and 0 < down < 65536:
            self.blocks.append(Block(RESOLUTION, f"{across} {down}".encode(), minor=usual))

    def add_appended(self, file: BinaryIO, start: int) -> None:
        """Record what follows the picture's end, unless that is only padding."""
        file.seek(start)
        while data := file.read(1 << 20):
            if data.strip(_PADDING):
                is_video = b"ftyp" in data[:4096]
                self.blocks.append(Block("appended video" if is_video else "appended data"))
                return


def find(blocks: Iterable[Block], name: str) -> bytes:
    """Return the data of the first block of a name, or no bytes."""
    return next((block.data for block in blocks if block.name == name), b"")


def dpi_of(blocks: Iterable[Block]) -> tuple[float, ...]:
    """Return the print resolution across and down, or an empty tuple."""
    return tuple(map(float, find(blocks, RESOLUTION).split()))


def printable(name: bytes) -> str:
    """Return a name from a file in a form that is safe to show in a terminal."""
    return "".join(chr(byte) if 32 <= byte < 127 else "?" for byte in name[:40]).strip()


def size_of(file: BinaryIO) -> int:
    return file.seek(0, os.SEEK_END)


def read_at(file: BinaryIO, start: int, length: int) -> bytes:
    """Read a part of a file. A length from a damaged header reserves no more than the file has."""
    if length > 1 << 20:
        length = max(min(length, size_of(file) - start), 0)
    file.seek(start)
    return file.read(length)


def join(file: BinaryIO, extents: Iterable[Extent]) -> bytes:
    return b"".join(
        read_at(file, extent.start, len(extent)) if isinstance(extent, range) else extent
        for extent in extents
    )
