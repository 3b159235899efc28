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
from vfx.media.planes import CHROMA_SITES, Filter, layout_of, site_position

SideData = dict[Type, bytes]

LIMITED_RANGE = 1
FULL_RANGE = 2
_EXIF = "31"  # FFmpeg's number for this kind of side data, which its filters have no name for


def usual_matrix(width: int, height: int) -> int:
    """Return what players assume of video with no tag: BT.709 for HD and BT.601 below it."""
    return colors.BT709 if width >= 1280 or height > 576 else colors.BT601


def color_of(frame: av.VideoFrame, site: str) -> tuple[ColorSpace, bool]:
    """Return a frame's colour space in the layout that vfx draws in, and whether it has alpha."""
    layout = layout_of(frame.format)
    transfer = frame.color_trc or colors.UNTAGGED
    primaries = frame.color_primaries or colors.UNTAGGED
    if not layout.yuv:
        return ColorSpace(colors.RGB, True, layout.depth, transfer, primaries), layout.alpha
    is_grey = len(frame.format.components) == 1
    full_range = (
        frame.color_range == FULL_RANGE
        or "yuvj" in frame.format.name
        or (is_grey and frame.color_range != LIMITED_RANGE)
    )
    matrix = frame.colorspace
    if matrix not in colors.MATRICES:
        is_hdr = transfer in (colors.PQ, colors.HLG)
        matrix = colors.BT2020 if is_hdr else usual_matrix(frame.width, frame.height)
    position = site_position(site, layout.subsampling)
    color = ColorSpace(
        matrix, full_range, layout.depth, transfer, primaries, layout.subsampling, position
    )
    return color, layout.alpha


def chroma_site(stream: Stream) -> str:
    """Return a stream's chroma site. PyAV hides it, but a Matroska header spells it out."""
    header = BytesIO()
    with suppress(av.FFmpegError, ValueError), av.open(header, "w", "matroska") as container:
        container.add_stream_from_template(stream, opaque=True)
        container.start_encoding()
    found = re.search(rb"\x55\xb7\x81(.)\x55\xb8\x81(.)", header.getvalue())
    place = ((found[1][0] - 1) / 2, (found[2][0] - 1) / 2) if found else None
    return next((name for name, known in CHROMA_SITES.items() if known == place), "left")


def side_data(frame: av.VideoFrame) -> SideData:
    """Return the kinds of a frame's side data that vfx uses."""
    kinds = (
        Type.DISPLAYMATRIX,
        Type.A53_CC,
        Type.MASTERING_DISPLAY_METADATA,
        Type.CONTENT_LIGHT_LEVEL,
        Type.DYNAMIC_HDR_PLUS,
        Type.DOVI_RPU_BUFFER,
    )
    # PyAV crashes on these two kinds, so they are removed before it looks.
    remove = Filter([("sidedata", f"mode=delete:type={kind}") for kind in ("ICC_PROFILE", _EXIF)])
    found = remove(frame).side_data
    return {kind: bytes(found[kind]) for kind in kinds if kind in found}


def orientation_of(data: SideData) -> Orientation:
    """Return the quarter turn and the flips that are nearest to a frame's display matrix."""
    if Type.DISPLAYMATRIX not in data:
        return Orientation()
    a, b, _, c, d = struct.unpack("5i", data[Type.DISPLAYMATRIX][:20])
    if abs(b) > abs(a):
        return Orientation(swap=True, flip_x=c < 0, flip_y=b < 0)
    return Orientation(swap=False, flip_x=a < 0, flip_y=d < 0)


def display_matrix(orientation: Orientation) -> list[int]:
    """Return an orientation as FFmpeg's fixed-point 3×3 matrix."""
    one = 1 << 16
    x = -one if orientation.flip_x else one
    y = -one if orientation.flip_y else one
    a, b, c, d = (0, y, x, 0) if orientation.swap else (x, 0, 0, y)
    return [a, b, 0, c, d, 0, 0, 0, 1 << 30]


def mastering_of(data: SideData) -> dict[str, str]:
    """Return HDR's static metadata as parameters for each encoder that can carry it."""
    x265 = []
    svt = []
    if raw := data.get(Type.MASTERING_DISPLAY_METADATA):
        fractions = struct.iter_unpack("2i", raw[:80])
        values = [numerator / (denominator or 1) for numerator, denominator in fractions]
        template = "G({2},{3})B({4},{5})R({0},{1})WP({6},{7})L({9},{8})"
        chromaticities = [round(value * 50_000) for value in values[:8]]
        luminances = [round(value * 10_000) for value in values[8:]]
        x265.append("master-display=" + template.format(*chromaticities, *luminances))
        svt.append("mastering-display=" + template.format(*(f"{value:.5f}" for value in values)))
    if raw := data.get(Type.CONTENT_LIGHT_LEVEL):
        brightest_pixel, brightest_frame = struct.unpack("2I", raw[:8])
        x265.append(f"max-cll={brightest_pixel},{brightest_frame}")
        svt.append(f"content-light={brightest_pixel},{brightest_frame}")
    return {"libx265": ":".join(x265), "libsvtav1": ":".join(svt)} if x265 else {}


def dynamic_hdr_of(data: SideData) -> list[str]:
    """Return the names of the kinds of HDR metadata that a frame has for itself alone."""
    names = {Type.DOVI_RPU_BUFFER: "Dolby Vision", Type.DYNAMIC_HDR_PLUS: "HDR10+"}
    return [name for kind, name in names.items() if kind in data]
