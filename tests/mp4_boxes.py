"""Editing the boxes of an MP4 or a MOV whose header is at its end, as FFmpeg writes it."""

import struct
from pathlib import Path

SAMPLE_ENTRY = (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", b"avc1")


def box(kind, *contents):
    body = b"".join(contents)
    return struct.pack(">I4s", 8 + len(body), kind) + body


def append_box(name, parents, new):
    """Add a box at the end of the first one that has this path."""
    data = bytearray(Path(name).read_bytes())
    at = data.rindex(b"moov")
    for kind in parents:
        at = data.index(kind, at)
        (size,) = struct.unpack_from(">I", data, at - 4)
        struct.pack_into(">I", data, at - 4, size + len(new))
    end = at - 4 + size
    Path(name).write_bytes(data[:end] + new + data[end:])
    return name


def set_clean_aperture(name, width, height, shift_x=0, shift_y=0):
    numbers = struct.pack(">8i", width, 1, height, 1, shift_x, 1, shift_y, 1)
    return append_box(name, SAMPLE_ENTRY, box(b"clap", numbers))


def replace_bytes(name, old, new):
    """Replace the last occurrence of some bytes."""
    before, found, after = Path(name).read_bytes().rpartition(old)
    assert found
    Path(name).write_bytes(before + new + after)
    return name
