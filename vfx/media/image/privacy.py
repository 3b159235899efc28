"""Taking the GPS position and serial numbers out of a picture's metadata."""

import re
from collections.abc import Iterable

from vfx.media import private_text
from vfx.media.image import exif, iptc
from vfx.media.image.contents import COMMENT, EXIF, IPTC, PHOTOSHOP, XMP, Block

POSITION, SERIALS, MAKER_NOTES = "GPS position", "serial numbers", "maker notes"

_TAGS = {
    exif.GPS_DIRECTORY: POSITION,
    33922: POSITION,  # GeoTIFF's tie points
    34264: POSITION,  # and its transformation
    0xA431: SERIALS,  # of the body
    0xA435: SERIALS,  # of the lens
    0xC62F: SERIALS,  # DNG's, of the camera
    0xFDE9: SERIALS,  # Camera Raw's
    # Each maker has its own form, often encrypted, so none can be shown to be free of either.
    0x927C: MAKER_NOTES,
    0xC634: MAKER_NOTES,  # DNG's copy
}
# The names of XMP properties, PNG text and EXR attributes.
_NAMES = {
    POSITION: re.compile(private_text.POSITION_NAME, re.IGNORECASE),
    SERIALS: re.compile(private_text.SERIAL_NAME, re.IGNORECASE),
    MAKER_NOTES: re.compile(r"maker_?note", re.IGNORECASE),
}
_TEXTS = {
    POSITION: re.compile(private_text.POSITION_TEXT, re.IGNORECASE),
    SERIALS: re.compile(private_text.SERIAL_TEXT, re.IGNORECASE),
}


class _Filter:
    """Takes private values out of blocks, and keeps the kinds that it found."""

    def __init__(self) -> None:
        self.found: set[str] = set()

    def is_private(self, name: str, text: str) -> bool:
        if name.startswith("xmlns"):
            return False
        kinds = {kind for kind, pattern in _NAMES.items() if pattern.search(name)}
        kinds = kinds or {kind for kind, pattern in _TEXTS.items() if pattern.search(text)}
        self.found |= kinds
        return bool(kinds)

    def has_private_text(self, value: object) -> bool:
        if isinstance(value, bytes):  # without its zeros, UTF-16 reads as ASCII
            value = value.replace(b"\0", b"").decode(errors="replace")
        if not isinstance(value, str):
            return False
        return self.is_private("", re.sub("^(ASCII|UNICODE)", "", value))

    def public_part(self, block: Block) -> Block | None:
        if block.name == EXIF:
            return self._public_exif(block)
        if block.name == XMP:
            from vfx.media.image import xmp

            text = xmp.as_text(block.data)
            if not any(each.search(text) for each in (*_NAMES.values(), *_TEXTS.values())):
                return block  # parsing it would cost more than drawing a sprite
            data = xmp.without(block.data, self.is_private)
            return block._replace(data=data, minor=xmp.is_minor(data))
        if block.name == IPTC:
            datasets = iptc.datasets(block.data)
            data = b"".join(each for each in datasets if not self.has_private_text(each[5:]))
            return block._replace(data=data, minor=iptc.is_minor(data)) if data else None
        if block.name in (COMMENT, PHOTOSHOP):
            return None if self.has_private_text(block.data) else block
        if block.name.startswith(("text ", "attribute ")):
            is_private = self.is_private(block.name, "") or self.has_private_text(block.data)
            return None if is_private else block
        return block

    def _public_exif(self, block: Block) -> Block | None:
        tags, endian = exif.parse(block.data)
        if tags.pop(exif.GPS_DIRECTORY, None):
            self.found.add(POSITION)
        for directory, tag in exif.entries(tags):
            if tag in _TAGS:
                self.found.add(_TAGS[tag])
                del directory[tag]
            elif self.has_private_text(directory[tag]):
                del directory[tag]
        if not tags:
            return None
        return block._replace(data=exif.dump(tags, endian), minor=exif.is_minor(tags))


def without_location(blocks: Iterable[Block]) -> tuple[list[Block], list[str]]:
    """Return the blocks without what gives away a place or a device, and the kinds taken out."""
    private = _Filter()
    kept = [part for part in map(private.public_part, blocks) if part]
    return kept, [kind for kind in _NAMES if kind in private.found]
