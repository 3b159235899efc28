"""Between PyAV's frames and vfx's, without touching a sample."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any

import av
import av.filter
import numpy as np

from vfx.core.color import Array, ColorSpace
from vfx.core.frame import Frame

_CHROMAS = {
    "444": (1, 1),
    "422": (2, 1),
    "420": (2, 2),
    "411": (4, 1),
    "410": (4, 4),
    "440": (1, 2),
}
SITES = {"left": (0, 0.5), "center": (0.5, 0.5), "topleft": (0, 0), "top": (0.5, 0)}
Chain = Sequence[tuple[str, str]]


def pixel_format(color: ColorSpace, alpha: bool) -> str:
    """FFmpeg's name for the layout of such a frame."""
    if not color.yuv:
        return "rgba64le" if color.depth > 8 else "rgba" if alpha else "rgb0"
    chroma = next(name for name, shrink in _CHROMAS.items() if shrink == color.subsampling)
    return f"yuv{'a' * alpha}{chroma}p{f'{color.depth}le' * (color.depth > 8)}"


def layout_of(format: av.VideoFormat) -> tuple[bool, int, tuple[int, int], bool]:
    """The nearest layout that vfx draws in: YUV or not, depth, subsampling, alpha."""
    depth = max(component.bits for component in format.components)
    alpha = format.has_palette or any(component.is_alpha for component in format.components)
    if format.is_rgb or format.has_palette or format.name.startswith(("xyz", "ya", "mono")):
        return False, 16 if depth > 8 else 8, (1, 1), alpha
    shrink = 64 // format.chroma_width(64), 64 // format.chroma_height(64)
    shrink = (2, 2) if len(format.components) == 1 else shrink
    if re.match(r"yuv[ja]?4\d\dp", format.name):
        return True, depth, shrink, alpha
    return True, next(bits for bits in (8, 10, 16, depth) if bits >= min(depth, 16)), shrink, alpha


def site_at(name: str, shrink: tuple[int, int]) -> tuple[float, float]:
    x, y = (0.5 + share * (count - 1) for share, count in zip(SITES[name], shrink, strict=True))
    return x, y


def site_name(color: ColorSpace) -> str:
    def distance(name: str) -> float:
        return float(np.abs(np.subtract(site_at(name, color.subsampling), color.chroma_site)).sum())

    return min(SITES, key=distance)


def rows_of(plane: Any, dtype: Any) -> Array:
    """A PyAV plane's memory as rows of samples, with any padding at their ends."""
    rows = np.frombuffer(plane, dtype).reshape(plane.height, -1)
    return rows[::-1] if plane.line_size < 0 else rows


def views(frame: av.VideoFrame, color: ColorSpace) -> tuple[Array, ...]:
    """Its planes as arrays over its own memory."""
    dtype = np.dtype(np.uint16 if color.depth > 8 else np.uint8)
    arrays = []
    for plane in frame.planes:
        rows = rows_of(plane, dtype)
        packed = rows[:, : plane.width * 4].reshape(plane.height, -1, 4) if not color.yuv else None
        arrays.append(rows[:, : plane.width] if packed is None else packed)
    return tuple(arrays)


class Filter:
    """A chain of FFmpeg filters that gives a frame for each frame."""

    def __init__(self, chain: Chain) -> None:
        self._chain = chain
        self._graph: av.filter.Graph | None = None
        self._takes: tuple[object, ...] = ()

    def __call__(self, frame: av.VideoFrame) -> av.VideoFrame:
        takes = frame.width, frame.height, frame.format.name, frame.colorspace, frame.color_range
        if self._graph is None or takes != self._takes:
            self._graph, self._takes = av.filter.Graph(), takes
            graph = self._graph
            graph.threads = 1
            entry = "video_size={}x{}:pix_fmt={}:colorspace={}:range={}:time_base=1/1".format(
                *takes
            )
            steps = (("buffer", entry), *self._chain, ("buffersink", ""))
            graph.link_nodes(*(graph.add(name, options or None) for name, options in steps))
            graph.configure()
        self._graph.push(frame)
        result = self._graph.pull()
        assert isinstance(result, av.VideoFrame)
        return result


class AudioFilter:
    """A chain of FFmpeg filters for sound. None marks its end."""

    def __init__(self, chain: Chain, tick: Fraction | None) -> None:
        self._chain, self._tick = chain, tick
        self._graph = av.filter.Graph()

    def __call__(self, frame: av.AudioFrame | None) -> Iterator[av.AudioFrame]:
        graph = self._graph
        if frame is not None and not graph.configured:
            entry = graph.add_abuffer(
                sample_rate=frame.rate,
                format=frame.format,
                layout=frame.layout,
                time_base=self._tick,
            )
            steps = (
                graph.add(name, options or None)
                for name, options in (*self._chain, ("abuffersink", ""))
            )
            graph.link_nodes(entry, *steps).configure()
        if not graph.configured:
            return
        with suppress(BlockingIOError, EOFError):
            graph.push(frame)
            while isinstance(result := graph.pull(), av.AudioFrame):
                yield result


class Packer:
    """Makes PyAV frames. With `captions`, a changed frame keeps its decoded one's side data."""

    def __init__(self, captions: bool = False) -> None:
        self._captions = captions
        self._share = Filter([("null", "")])

    def __call__(self, frame: Frame) -> av.VideoFrame:
        name, decoded = pixel_format(frame.color, frame.alpha), frame.decoded
        layout = decoded and (decoded.width, decoded.height, decoded.format.name.replace("j", ""))
        alike = layout == (*frame.size, name)
        if alike and all(map(_same_memory, views(decoded, frame.color), frame.planes)):
            return self._share(decoded)
        if alike and self._captions:
            packed = self._share(decoded)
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
