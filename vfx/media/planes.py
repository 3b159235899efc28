"""Conversion between PyAV's frames and vfx's without changing a sample."""

import re
from typing import Any, NamedTuple

import av
import numpy as np

from vfx.core.color import Array, ColorSpace
from vfx.core.frame import Frame
from vfx.media.filters import Filter

Subsampling = tuple[int, int]  # the pixels across and down that one chroma sample covers

_SUBSAMPLING_NAMES = {
    (1, 1): "444",
    (2, 1): "422",
    (2, 2): "420",
    (4, 1): "411",
    (4, 4): "410",
    (1, 2): "440",
}
# Where a chroma sample lies between the first and the last pixel that it covers, from 0 to 1.
CHROMA_SITES = {"left": (0, 0.5), "center": (0.5, 0.5), "topleft": (0, 0), "top": (0.5, 0)}


class PixelLayout(NamedTuple):
    """How a frame's samples are arranged."""

    yuv: bool
    depth: int
    subsampling: Subsampling
    alpha: bool


def pixel_format(color: ColorSpace, alpha: bool) -> str:
    """Return FFmpeg's name for the layout of a frame in this colour space."""
    if not color.yuv:
        if color.depth > 8:
            return "rgba64le"
        return "rgba" if alpha else "rgb0"
    channels = "yuva" if alpha else "yuv"
    depth = f"{color.depth}le" if color.depth > 8 else ""
    return f"{channels}{_SUBSAMPLING_NAMES[color.subsampling]}p{depth}"


def without_range(name: str) -> str:
    """Return a pixel format's name without the "j" that only marks it as full range."""
    return name.replace("yuvj", "yuv")


def layout_of(format: av.VideoFormat) -> PixelLayout:
    """Return the layout nearest to an FFmpeg pixel format that vfx can draw in."""
    depth = max(component.bits for component in format.components)
    alpha = format.has_palette or any(component.is_alpha for component in format.components)
    if format.is_rgb or format.has_palette or format.name.startswith(("xyz", "ya", "mono")):
        return PixelLayout(False, 16 if depth > 8 else 8, (1, 1), alpha)
    if len(format.components) == 1:
        subsampling = (2, 2)  # grey gets the smallest usual chroma planes
    else:
        subsampling = 64 // format.chroma_width(64), 64 // format.chroma_height(64)
    if not re.match(r"yuv[ja]?4\d\dp", format.name):
        depth = next(bits for bits in (8, 10, 16) if bits >= min(depth, 16))
    return PixelLayout(True, depth, subsampling, alpha)


def site_position(name: str, subsampling: Subsampling) -> tuple[float, float]:
    """Return where the first chroma sample lies, in luma pixels, for a named chroma site."""
    across, down = CHROMA_SITES[name]
    return 0.5 + across * (subsampling[0] - 1), 0.5 + down * (subsampling[1] - 1)


def site_name(color: ColorSpace) -> str:
    """Return the name of the standard chroma site that is nearest to a colour space's own."""

    def distance(name: str) -> float:
        x, y = site_position(name, color.subsampling)
        return abs(x - color.chroma_site[0]) + abs(y - color.chroma_site[1])

    return min(CHROMA_SITES, key=distance)


def rows_of(plane: Any, dtype: Any) -> Array:
    """Return a PyAV plane's memory as rows of samples, with any padding at their ends."""
    rows = np.frombuffer(plane, dtype).reshape(plane.height, -1)
    return rows[::-1] if plane.line_size < 0 else rows


def views(frame: av.VideoFrame, color: ColorSpace) -> tuple[Array, ...]:
    """Return a PyAV frame's planes as arrays over its own memory."""
    dtype = np.uint16 if color.depth > 8 else np.uint8
    if color.yuv:
        return tuple(rows_of(plane, dtype)[:, : plane.width] for plane in frame.planes)
    rows = rows_of(frame.planes[0], dtype)
    return (rows[:, : frame.width * 4].reshape(frame.height, frame.width, 4),)


class Packer:
    """Makes PyAV frames from vfx's, which must all have one size and layout.

    With `keep_side_data`, a changed frame keeps the captions and the like of its decoded frame.
    """

    def __init__(self, keep_side_data: bool = False) -> None:
        self._keep_side_data = keep_side_data
        self._new_reference = Filter([("null", "")])
        self._reformat: Filter | None = None

    def __call__(self, frame: Frame) -> av.VideoFrame:
        name = pixel_format(frame.color, frame.alpha)
        decoded = frame.decoded
        same_layout = (
            decoded is not None
            and (decoded.width, decoded.height) == frame.size
            and without_range(decoded.format.name) == name
        )
        if same_layout and all(map(_same_memory, views(decoded, frame.color), frame.planes)):
            return self._new_reference(decoded)
        if decoded is not None and self._keep_side_data:
            # PyAV cannot attach side data, but a filter's result inherits it.
            self._reformat = self._reformat or Filter(
                [("scale", "{}:{}:flags=neighbor".format(*frame.size)), ("format", name)]
            )
            packed = (self._new_reference if same_layout else self._reformat)(decoded)
            packed.make_writable()  # copies, since the decoder may still predict from it
        else:
            packed = av.VideoFrame(*frame.size, name)
        targets = views(packed, frame.color)
        for target, plane in zip(targets, frame.planes, strict=True):
            target[...] = plane
        if name == "rgba64le" and not frame.alpha:
            targets[0][..., 3] = 65535
        return packed


def _same_memory(a: Array, b: Array) -> bool:
    return a.__array_interface__ == b.__array_interface__
