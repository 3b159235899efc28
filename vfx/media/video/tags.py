"""What a decoded frame says about its colour and the way it is shown."""

import re
import struct
from contextlib import suppress
from io import BytesIO

import av
from av.sidedata.sidedata import Type
from av.stream import Stream

from vfx.core import color as colors
from vfx.core.color import ColorSpace
from vfx.core.frame import Orientation
from vfx.media.planes import SITES, Filter, layout_of, site_at

_MPEG, _JPEG = 1, 2


def usual_matrix(width: int, height: int) -> int:
    """What players assume of video with no tag: BT.709 for HD and BT.601 below it."""
    return colors.BT709 if width >= 1280 or height > 576 else colors.BT601


def color_of(frame: av.VideoFrame, site: str) -> tuple[ColorSpace, bool]:
    """Its colour space once it is in a layout that vfx draws in, and whether it has alpha."""
    yuv, depth, shrink, alpha = layout_of(frame.format)
    curve = {"transfer": frame.color_trc or 2, "primaries": frame.color_primaries or 2}
    if not yuv:
        return ColorSpace(colors.RGB, True, depth, curve["transfer"], curve["primaries"]), alpha
    grey = len(frame.format.components) == 1
    full = (
        frame.color_range == _JPEG
        or "yuvj" in frame.format.name
        or (grey and frame.color_range != _MPEG)
    )
    matrix = frame.colorspace
    if matrix not in colors.MATRICES:
        hdr = frame.color_trc in (colors.PQ, colors.HLG)
        matrix = colors.BT2020 if hdr else usual_matrix(frame.width, frame.height)
    return ColorSpace(
        matrix, full, depth, curve["transfer"], curve["primaries"], shrink, site_at(site, shrink)
    ), alpha


def chroma_site(stream: Stream) -> str:
    """PyAV hides this tag, but a Matroska header made for the stream spells it out."""
    header = BytesIO()
    with suppress(av.FFmpegError, ValueError), av.open(header, "w", "matroska") as container:
        container.add_stream_from_template(stream, opaque=True)
        container.start_encoding()
    found = re.search(rb"\x55\xb7\x81(.)\x55\xb8\x81(.)", header.getvalue())
    shares = ((found[1][0] - 1) / 2, (found[2][0] - 1) / 2) if found else None
    return next((name for name, place in SITES.items() if place == shares), "left")


def side_data(frame: av.VideoFrame) -> dict[Type, bytes]:
    # Only these kinds are let through, because PyAV crashes on some that it does not know.
    kinds = (
        Type.DISPLAYMATRIX,
        Type.A53_CC,
        Type.MASTERING_DISPLAY_METADATA,
        Type.CONTENT_LIGHT_LEVEL,
        Type.DYNAMIC_HDR_PLUS,
        Type.DOVI_RPU_BUFFER,
    )
    safe = Filter([("sidedata", f"mode=delete:type={kind}") for kind in ("ICC_PROFILE", "31")])(
        frame
    )
    return {kind: bytes(safe.side_data[kind]) for kind in kinds if kind in safe.side_data}


def orientation_of(data: dict[Type, bytes]) -> Orientation:
    if Type.DISPLAYMATRIX not in data:
        return Orientation()
    a, b, _, c, d = struct.unpack("5i", data[Type.DISPLAYMATRIX][:20])
    return Orientation(True, c < 0, b < 0) if abs(b) > abs(a) else Orientation(False, a < 0, d < 0)


def display_matrix(orientation: Orientation) -> list[int]:
    x, y = (-65536 if flip else 65536 for flip in orientation[1:])
    a, b, c, d = (0, y, x, 0) if orientation.swap else (x, 0, 0, y)
    return [a, b, 0, c, d, 0, 0, 0, 1 << 30]


def mastering_of(data: dict[Type, bytes]) -> dict[str, str]:
    """HDR's static metadata, for each encoder that can carry it and as that one takes it."""
    x265, svt = [], []
    if raw := data.get(Type.MASTERING_DISPLAY_METADATA):
        numbers = struct.unpack("20i", raw[:80])
        values = [a / (b or 1) for a, b in zip(numbers[::2], numbers[1::2], strict=True)]
        layout = "G({2},{3})B({4},{5})R({0},{1})WP({6},{7})L({9},{8})"
        counts = (round(v * (50_000 if at < 8 else 10_000)) for at, v in enumerate(values))
        x265.append("master-display=" + layout.format(*counts))
        svt.append("mastering-display=" + layout.format(*(f"{v:.5f}" for v in values)))
    if raw := data.get(Type.CONTENT_LIGHT_LEVEL):
        levels = "{},{}".format(*struct.unpack("2I", raw[:8]))
        x265.append(f"max-cll={levels}")
        svt.append(f"content-light={levels}")
    return {"libx265": ":".join(x265), "libsvtav1": ":".join(svt)} if x265 else {}


def dynamic_hdr_of(data: dict[Type, bytes]) -> list[str]:
    names = {Type.DOVI_RPU_BUFFER: "Dolby Vision", Type.DYNAMIC_HDR_PLUS: "HDR10+"}
    return [name for kind, name in names.items() if kind in data]
