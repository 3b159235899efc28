"""The tags of TIFF files."""

import warnings
import zlib
from collections.abc import Sequence
from contextlib import suppress
from io import BytesIO
from typing import BinaryIO, NamedTuple

import numpy as np
from PIL import ExifTags, Image, TiffTags
from PIL.TiffImagePlugin import ImageFileDirectory_v2

from vfx.core.color import Array
from vfx.core.frame import UPRIGHT, Orientation
from vfx.media.image import exif, iptc
from vfx.media.image.contents import (
    EXIF,
    ICC,
    IPTC,
    MORE_PICTURES,
    PHOTOSHOP,
    XMP,
    Block,
    Contents,
    dpi_of,
    find,
    read_at,
    size_of,
)

WIDTH, HEIGHT, BITS_PER_SAMPLE, SAMPLES_PER_PIXEL, EXTRA_SAMPLES = 256, 257, 258, 277, 338
PHOTOMETRIC, PLANAR_CONFIGURATION = 262, 284
ASSOCIATED_ALPHA, STRAIGHT_ALPHA = 1, 2
_COMPRESSION, _ROWS_PER_STRIP, _SUB_DIRECTORIES = 259, 278, 330
_STRIP_OFFSETS, _STRIP_BYTES, _TILE_OFFSETS, _TILE_BYTES = 273, 279, 324, 325
_DEFLATE, _GREY, _RGB = 8, 1, 2
_BLOCK_TAGS = {700: XMP, 33723: IPTC, 34377: PHOTOSHOP, 34675: ICC}
PLAIN_TAGS = frozenset((*exif.RESOLUTION_TAGS, 34675))  # those that libtiff is sure to write
_DNG_TAGS = range(0xC612, 0xCE00)
_CAMERA_SERIAL_NUMBER = 0xC62F
_TAG_NAMES = {37724: "Photoshop layers"}


class _MeasuredFile(BytesIO):
    """Keeps how far it has been read, since a TIFF has no end but that of its furthest part."""

    furthest = 0

    def read(self, size: int | None = -1, /) -> bytes:
        data = super().read(size)
        self.furthest = max(self.furthest, self.tell())
        return data


def first_directory(file: BinaryIO) -> ImageFileDirectory_v2:
    header = read_at(file, 0, 16)
    directory = ImageFileDirectory_v2(header if exif.is_big_tiff(header) else header[:8])
    file.seek(directory.next)
    directory.load(file)
    return directory


def scan(file: BinaryIO) -> Contents:
    stored = read_at(file, 0, size_of(file))
    data = exif.without_stray_tags(stored)
    contents = Contents("TIFF", [data])
    measured = _MeasuredFile(data)
    with warnings.catch_warnings(record=True, action="always") as complaints:
        directory = first_directory(measured)
        tags = Image.Exif()
        tags.bigtiff = exif.is_big_tiff(data)
        tags.endian = exif.endian_of(data)
        tags.load_from_fp(measured, directory.offset)
        is_intact = exif.read_directories(tags)
    if not is_intact or data is not stored or exif.skipped_tags(complaints):
        contents.damaged.append("some tags")
    _add_blocks(contents, dict(tags), tags.endian)
    if directory.next or _SUB_DIRECTORIES in directory:
        contents.blocks.append(Block(MORE_PICTURES))
    elif not contents.damaged:  # or what a damaged tag held would count as appended
        contents.add_appended(file, max(measured.furthest, _pixels_end(directory) or len(data)))
    return contents


def _pixels_end(directory: ImageFileDirectory_v2) -> int:
    offsets = directory.get(_STRIP_OFFSETS) or directory.get(_TILE_OFFSETS, ())
    lengths = directory.get(_STRIP_BYTES) or directory.get(_TILE_BYTES, ())
    return max(map(sum, zip(offsets, lengths, strict=False)), default=0)


class Storage(NamedTuple):
    """How a TIFF's first picture is stored."""

    size: tuple[int, int]
    depth: int
    channels: int
    has_alpha: bool
    premultiplied: bool
    planar: bool
    orientation: Orientation
    end: int  # of its pixels in the file


def layout(file: BinaryIO) -> Storage:
    with warnings.catch_warnings(action="ignore"):
        tags = first_directory(file)
        channels = tags.get(SAMPLES_PER_PIXEL, 1)
        is_rgba = channels == 4 and tags.get(PHOTOMETRIC) == _RGB
        # Some writers do not say what a fourth channel is.
        extra = tags.get(EXTRA_SAMPLES, (STRAIGHT_ALPHA if is_rgba else 0,))[0]
        return Storage(
            size=(tags[WIDTH], tags[HEIGHT]),
            depth=max(tags.get(BITS_PER_SAMPLE, (1,))),
            channels=channels,
            has_alpha=extra in (ASSOCIATED_ALPHA, STRAIGHT_ALPHA),
            premultiplied=extra == ASSOCIATED_ALPHA,
            planar=channels > 1 and tags.get(PLANAR_CONFIGURATION) == 2,
            orientation=exif.ORIENTATIONS.get(tags.get(exif.ORIENTATION, 1), UPRIGHT),
            end=_pixels_end(tags),
        )


def _add_blocks(contents: Contents, tags: exif.Tags, endian: str) -> None:
    """Record the tags that are metadata. Those that EXIF also has become EXIF data."""
    with suppress(*exif.FAULTS):
        contents.add_resolution(*exif.dpi_of(tags))
    take_blocks(contents, tags, endian)
    descriptive = {}
    for tag, value in tags.items():
        # The decoder applies the orientation.
        if tag in exif.LAYOUT_TAGS or tag in (exif.ORIENTATION, *exif.RESOLUTION_TAGS):
            continue
        if tag in ExifTags.TAGS and tag not in _TAG_NAMES and not _is_for_raw_files(tag):
            descriptive[tag] = value
        else:
            name = TiffTags.lookup(tag).name
            label = f"tag {tag}" if name == "unknown" else f"{name} tag"
            contents.blocks.append(Block(_TAG_NAMES.get(tag, label)))
    data, is_whole = exif.repaired(descriptive, endian)
    if data:
        contents.blocks.append(Block(EXIF, data))
    if not is_whole:
        contents.damaged.append("some tags")


def _is_for_raw_files(tag: int) -> bool:
    """Whether a tag would make the output claim to be a DNG."""
    return tag in _DNG_TAGS and tag != _CAMERA_SERIAL_NUMBER


def take_blocks(contents: Contents, tags: exif.Tags, endian: str | None) -> None:
    """Move the tags that hold other kinds of metadata to blocks of their own."""
    for tag, name in _BLOCK_TAGS.items():
        if tag not in tags:
            continue
        value = tags.pop(tag)
        try:
            if isinstance(value, str):
                value = value.encode("latin-1")
            elif not isinstance(value, bytes):  # Photoshop declares its IPTC data as 32-bit numbers
                value = np.array(value, f"{endian}u4").tobytes()
            if name == PHOTOSHOP:
                contents.blocks.extend(iptc.photoshop_blocks(value))
            else:
                contents.blocks.append(Block(name, value))
        except exif.FAULTS:
            contents.damaged.append(name)


def tags_of(blocks: Sequence[Block]) -> exif.Tags:
    """Return the tags that store some metadata in a TIFF."""
    tags, _ = exif.parse(find(blocks, EXIF))
    tags.update({tag: data for tag, name in _BLOCK_TAGS.items() if (data := find(blocks, name))})
    if dpi := dpi_of(blocks):
        exif.set_dpi(tags, dpi)
    return tags


def encode_16_bit(pixels: Array, metadata: exif.Tags) -> bytes:
    """Return a file of 1, 3 or 4 channels. Pillow cannot write 16-bit colour."""
    height, width, channels = pixels.shape
    strip = zlib.compress(pixels.astype("<u2").tobytes(), 1)
    tags = ImageFileDirectory_v2(prefix=b"II")
    tags.update(metadata)
    tags[WIDTH] = width
    tags[HEIGHT] = height
    tags[BITS_PER_SAMPLE] = (16,) * channels
    tags[SAMPLES_PER_PIXEL] = channels
    tags[PHOTOMETRIC] = _RGB if channels > 1 else _GREY
    tags[_COMPRESSION] = _DEFLATE
    tags[_ROWS_PER_STRIP] = height
    tags[_STRIP_OFFSETS] = 0  # Pillow counts it from the end of the tags
    tags[_STRIP_BYTES] = len(strip)
    if channels == 4:
        tags[EXTRA_SAMPLES] = STRAIGHT_ALPHA
    buffer = BytesIO()
    tags.save(buffer)
    return buffer.getvalue() + strip
