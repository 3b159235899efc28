"""A picture's metadata on its way from source to output: checked, filtered, and accounted for."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from io import BytesIO
from pathlib import Path

from vfx.core.errors import Diagnostics
from vfx.media.image import exif, scanning
from vfx.media.image.colors import COLOR_BLOCKS, space_of
from vfx.media.image.contents import (
    COMMENT,
    EXIF,
    ICC,
    IPTC,
    PHOTOSHOP,
    PROFILE_BYTES,
    RESOLUTION,
    XMP,
    Block,
    Contents,
    find,
)
from vfx.media.sink import OutputRequest

_SINGLE = (EXIF, XMP, IPTC, ICC, RESOLUTION)  # a second one of these is a copy
_MAY_BE_PRIVATE = (EXIF, XMP, IPTC, PHOTOSHOP, COMMENT, "text ", "attribute ")
_MOST_NAMES = 8  # in one warning


def usable_blocks(contents: Contents, path: Path, diagnostics: Diagnostics) -> list[Block]:
    """Return the blocks of a source that can be used, and warn of the rest."""
    blocks: list[Block] = []
    for block in contents.blocks:  # checking EXIF data may add the blocks that are inside it
        if block.name in _SINGLE and find(blocks, block.name):
            continue
        try:
            blocks.append(_checked(block, contents))
        except exif.FAULTS:
            contents.damaged.append(block.name)
    if contents.damaged:
        diagnostics.warn(
            f"{path} has damaged or oversized metadata, which was left out: "
            f"{_listed(contents.damaged)}."
        )
    return blocks


def _checked(block: Block, contents: Contents) -> Block:
    """Return a block in a form that can be written again. Raises one of `exif.FAULTS` if damaged."""
    if block.name == EXIF:
        return _checked_exif(block, contents)
    if block.name == XMP:
        from vfx.media.image import xmp

        xmp.check(block.data)
        data = xmp.without_pointers(block.data)
        return Block(XMP, data, minor=xmp.is_minor(data))
    if block.name == IPTC:
        from vfx.media.image import iptc

        return Block(IPTC, block.data, minor=iptc.is_minor(block.data))
    if block.name == ICC:
        from vfx.media import profiles

        if len(block.data) > PROFILE_BYTES or not profiles.is_usable(block.data):
            raise ValueError("not a usable profile")
        if space_of(block.data) == b"GRAY" and not profiles.rgb_from_grey(block.data):
            raise ValueError("a grey profile with no curve")
    return block


def _checked_exif(block: Block, contents: Contents) -> Block:
    from vfx.media.image import tiff

    loaded, is_intact = exif.load(block.data)
    tags = {tag: value for tag, value in loaded.items() if tag not in exif.LAYOUT_TAGS}
    tiff.take_blocks(contents, tags, loaded.endian)
    with suppress(*exif.FAULTS):
        contents.add_resolution(*exif.dpi_of(tags))
    data, is_whole = exif.repaired(tags, loaded.endian)
    if not (is_intact and is_whole):
        contents.damaged.append("some EXIF tags")
    return Block(EXIF, data, minor=exif.is_minor(tags))


def orientation_of(blocks: Sequence[Block]) -> int:
    """Return the EXIF number of the orientation that some metadata gives."""
    if data := find(blocks, EXIF):
        tags, _ = exif.parse(data)
        if exif.ORIENTATION in tags:
            return tags[exif.ORIENTATION] if tags[exif.ORIENTATION] in exif.ORIENTATIONS else 1
    if packet := find(blocks, XMP):
        from vfx.media.image import xmp

        return xmp.orientation(packet)
    return 1


def to_carry(blocks: Sequence[Block], request: OutputRequest) -> list[Block]:
    """Return the blocks that an output should hold. A note names the private ones taken out."""
    if request.source.extras.format != request.format.name:
        blocks = [block._replace(native=b"") for block in blocks]
    if request.keep_location or not any(block.name.startswith(_MAY_BE_PRIVATE) for block in blocks):
        return list(blocks)
    from vfx.media.image.privacy import without_location

    public, dropped = without_location(blocks)
    if dropped:
        hint = " --keep-location keeps such data." if request.format.profile else ""
        request.diagnostics.note(f"Dropped for privacy: {', '.join(dropped)}.{hint}")
    return public


def report_losses(
    blocks: Iterable[Block], written: Path | bytes | None, request: OutputRequest
) -> None:
    """Warn of each block that the written picture lacks. A video, given as None, holds none."""
    wanted = [block.name for block in blocks if not (block.minor or block.name in COLOR_BLOCKS)]
    if not wanted:
        return
    held = {RESOLUTION}  # which means nothing for a video
    if written is not None:
        with written.open("rb") if isinstance(written, Path) else BytesIO(written) as file:
            held = {block.name for block in scanning.scan(file, request.format.name).blocks}
        if EXIF in held:  # the writer puts it there, in a format with no other place for it
            held.add(RESOLUTION)
    if lost := [name for name in wanted if name not in held]:
        request.diagnostics.warn(
            f"The {request.format.name} output lacks the source's {_listed(lost)}."
        )


def _listed(names: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(names))
    if len(distinct) > _MOST_NAMES:
        distinct[_MOST_NAMES - 1 :] = [f"{len(distinct) - _MOST_NAMES + 1} more"]
    *others, last = distinct
    return f"{', '.join(others)} and {last}" if others else last
