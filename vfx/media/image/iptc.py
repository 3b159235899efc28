"""IPTC records, and the Photoshop resources that hold them in JPEG files."""

import re
import struct
from collections.abc import Sequence

from vfx.media.image.contents import IPTC, PHOTOSHOP, Block, find

_IPTC_RESOURCE = 1028
# Thumbnails, the IPTC checksum, and second copies of the profile, EXIF and XMP would be outdated.
_OUTDATED_RESOURCES = (1033, 1036, 1039, 1058, 1059, 1060, 1061)
_PATH_RESOURCES = range(2000, 3000)  # the rest are the state of Photoshop's windows and dialogs
# The character set, versions and dates, which phones and editors add by themselves.
_AUTOMATIC_DATASETS = re.compile(rb"\x1c(\x01[\x00\x5a]|\x02[\x00\x37\x3c\x3e\x3f])")


def photoshop_blocks(data: bytes) -> list[Block]:
    """Split Photoshop's resources into IPTC and the rest. Raises ValueError if they are damaged."""
    blocks = []
    others = b""
    has_paths = False
    position = 0
    while data[position : position + 4].strip(b"\0"):
        number = int.from_bytes(data[position + 4 : position + 6])
        name_bytes = 1 + int.from_bytes(data[position + 6 : position + 7])
        start = position + 10 + name_bytes + name_bytes % 2
        end = start + int.from_bytes(data[start - 4 : start])
        if end > len(data):
            raise ValueError("a resource ends early")
        padding = bytes((end - start) % 2)
        if number == _IPTC_RESOURCE:
            blocks.append(Block(IPTC, data[start:end]))
        elif number not in _OUTDATED_RESOURCES:
            others += data[position:end] + padding
            has_paths |= number in _PATH_RESOURCES
        position = end + len(padding)
    if others:
        blocks.append(Block(PHOTOSHOP, others, minor=not has_paths))
    return blocks


def photoshop_data(blocks: Sequence[Block]) -> bytes:
    """Return the IPTC and Photoshop blocks as one run of resources."""
    resources = find(blocks, PHOTOSHOP)
    if records := find(blocks, IPTC):
        header = b"8BIM" + struct.pack(">2HI", _IPTC_RESOURCE, 0, len(records))
        resources += header + records + bytes(len(records) % 2)
    return resources


def datasets(records: bytes) -> list[bytes]:
    """Return each dataset with its header. Raises ValueError if they are damaged."""
    found = []
    position = 0
    while records[position : position + 1] == b"\x1c":
        start = position + 5
        length = int.from_bytes(records[position + 3 : start])
        if length & 0x8000:  # the length of a longer length
            start += length & 0x7FFF
            length = int.from_bytes(records[position + 5 : start])
        found.append(records[position : start + length])
        position = start + length
    if position > len(records) or records[position:].strip(b"\0"):
        raise ValueError("a dataset is damaged")
    return found


def is_minor(records: bytes) -> bool:
    """Whether they hold nothing that a person wrote."""
    return all(_AUTOMATIC_DATASETS.match(dataset) for dataset in datasets(records))
