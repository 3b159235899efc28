"""What a decoded frame says about its colour and the way it is shown."""

import struct
from contextlib import suppress

import av
from av.sidedata.sidedata import Type

from vfx.core import color as colors
from vfx.core.color import ColorSpace
from vfx.core.frame import Orientation
from vfx.media.filters import Filter
from vfx.media.planes import layout_of, site_position

SideData = dict[Type, bytes]

LIMITED_RANGE = 1
FULL_RANGE = 2
CAPTIONS = "closed captions"
_PAL_AND_NTSC = {5, 6}  # as matrices
_RESERVED = (0, 3)  # as a transfer function or as primaries
# PyAV has no names for these kinds of side data.
_VIEW_ID = Type(29)
_EXIF = Type(31)
_SIDE_DATA_NAMES = {
    Type.A53_CC: CAPTIONS,
    Type.AFD: "active format description",
    Type.AMBIENT_VIEWING_ENVIRONMENT: "HDR viewing environment",
    Type.CONTENT_LIGHT_LEVEL: "HDR light levels",
    Type.DOVI_METADATA: "Dolby Vision metadata",
    Type.DOVI_RPU_BUFFER: "Dolby Vision metadata",
    Type.DYNAMIC_HDR_PLUS: "HDR10+ metadata",
    Type.DYNAMIC_HDR_VIVID: "HDR Vivid metadata",
    Type.ICC_PROFILE: "ICC profile",
    Type.MASTERING_DISPLAY_METADATA: "HDR mastering data",
    Type.SPHERICAL: "360° projection",
    Type.STEREO3D: "stereo 3D layout",
    _VIEW_ID: "second view of the 3D picture",
    _EXIF: "EXIF data of each frame",
}
# These tell how the old frames were coded, or are carried in another way.
_CODING_DETAILS = {
    Type.DISPLAYMATRIX,
    Type.FILM_GRAIN_PARAMS,
    Type.GOP_TIMECODE,
    Type.PANSCAN,
    Type.S12M_TIMECODE,
    Type.SEI_UNREGISTERED,
}


def usual_matrix(width: int, height: int) -> int:
    """Return what players assume of video with no tag: BT.709 for HD and BT.601 below it."""
    return colors.BT709 if width >= 1280 or height > 576 else colors.BT601


def same_matrix(first: int, second: int) -> bool:
    """Return whether two tags name one matrix, as PAL's and NTSC's do."""
    return first == second or {first, second} == _PAL_AND_NTSC


def color_of(frame: av.VideoFrame, site: str) -> tuple[ColorSpace, bool]:
    """Return a frame's colour space in the layout that vfx draws in, and whether it has alpha."""
    layout = layout_of(frame.format)
    transfer = colors.UNTAGGED if frame.color_trc in _RESERVED else frame.color_trc
    primaries = colors.UNTAGGED if frame.color_primaries in _RESERVED else frame.color_primaries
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


def side_data(frame: av.VideoFrame) -> SideData:
    """Return a frame's side data. Entries of one kind are joined."""
    data: SideData = {}
    # PyAV crashes on these two kinds, so filters look for them and remove them first.
    for kind in (Type.ICC_PROFILE, _EXIF):
        with suppress(BlockingIOError):  # the filter lets no frame through
            Filter([("sidedata", f"mode=select:type={kind.value}")])(frame)
            data[kind] = b""
            frame = Filter([("sidedata", f"mode=delete:type={kind.value}")])(frame)
    for entry in frame.side_data[:]:
        data[entry.type] = data.get(entry.type, b"") + bytes(entry)
    return data


def side_data_names(data: SideData) -> set[str]:
    """Return the names of all the side data that a viewer could miss."""
    kinds = set(data) - _CODING_DETAILS
    if data.get(Type.STEREO3D, b"").startswith(bytes(4)):  # which says that it is not 3D
        kinds.remove(Type.STEREO3D)
    return {_SIDE_DATA_NAMES.get(kind, f"side data {kind.name}") for kind in kinds}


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
        chromaticities = values[:8]
        darkest, brightest = values[8:]
        # Encoders refuse to start with values that no display could have.
        if all(0 <= value <= 1 for value in chromaticities) and 0 <= darkest <= brightest <= 10_000:
            template = "G({2},{3})B({4},{5})R({0},{1})WP({6},{7})L({9},{8})"
            counts = [round(value * 50_000) for value in chromaticities]
            counts += [round(darkest * 10_000), round(brightest * 10_000)]
            x265.append("master-display=" + template.format(*counts))
            svt.append("mastering-display=" + template.format(*(f"{v:.5f}" for v in values)))
    if raw := data.get(Type.CONTENT_LIGHT_LEVEL):
        brightest_pixel, brightest_frame = struct.unpack("2I", raw[:8])
        x265.append(f"max-cll={brightest_pixel},{brightest_frame}")
        svt.append(f"content-light={brightest_pixel},{brightest_frame}")
    return {"libx265": ":".join(x265), "libsvtav1": ":".join(svt)} if x265 else {}


def dynamic_hdr_of(data: SideData) -> list[str]:
    """Return the names of the kinds of HDR metadata that a frame has for itself alone."""
    names = {Type.DOVI_RPU_BUFFER: "Dolby Vision", Type.DYNAMIC_HDR_PLUS: "HDR10+"}
    return [name for kind, name in names.items() if kind in data]
