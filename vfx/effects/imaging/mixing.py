"""Mixing two frames of one layout, in their own planes."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from vfx.core.color import Array
from vfx.core.frame import Frame
from vfx.core.reshape import as_samples, resized

_LEAST_ALPHA = np.float32(1e-6)  # keeps a colour where both frames are transparent


class Window(NamedTuple):
    """A box of a frame's stored pixels, whose corner is also that of a chroma sample."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def around(cls, levels: Array, frame: Frame) -> "Window | None":
        """The box of all that is not 0 in an 8-bit map of any size, which covers the frame."""
        x, y, width, height = cv2.boundingRect(levels)
        if not width:
            return None
        spans = []
        for first, count, coarse, side, block in zip(
            (x, y), (width, height), levels.shape[::-1], frame.size, frame.color.subsampling,
            strict=True,
        ):  # fmt: skip
            margin = int(coarse < side)  # into which a smaller map spreads as it is enlarged
            start = max(first - margin, 0) * side // coarse // block * block
            stop = math.ceil((first + count + margin) * side / coarse / block) * block
            spans.append((start, min(stop, side)))
        (left, right), (top, bottom) = spans
        return cls(left, top, right, bottom)

    @property
    def size(self) -> tuple[int, int]:
        return self.right - self.left, self.bottom - self.top

    def of(self, plane: Array, shrink: tuple[int, int] = (1, 1)) -> Array:
        """A view of its part of a plane that has one sample for so many pixels across and down."""
        across, down = shrink
        rows = slice(self.top // down, math.ceil(self.bottom / down))
        return plane[rows, self.left // across : math.ceil(self.right / across)]

    def inside(self, outer: "Window") -> "Window":
        """The same box, counted from another's corner."""
        left, top = self.left - outer.left, self.top - outer.top
        return Window(left, top, left + self.size[0], top + self.size[1])

    def crop(self, frame: Frame) -> Frame:
        """Its part of a frame, as views. The geometry is still that of the whole."""
        return frame.with_planes(map(self.of, frame.planes, frame.shrinks))

    def pasted(self, part: Frame, frame: Frame) -> Frame:
        """A copy of a frame, with a new picture in this box."""
        if self.size == frame.size:
            return frame.with_planes(part.planes)
        result = frame.with_planes(plane.copy() for plane in frame.planes)
        for target, plane in zip(self.crop(result).planes, part.planes, strict=True):
            target[...] = plane
        return result


def mixed(under: Frame, over: Frame, weight: float | Array) -> Frame:
    """Fade from one frame to another, in premultiplied alpha.

    `weight` is from 0 to 1: one number, or a map of floats of any size. Where it is 0, the
    samples are exactly those of `under`.
    """
    if not under.alpha:
        return under.with_planes(_mixed_planes(under, over, weight))
    if isinstance(weight, np.ndarray):
        weight = resized(weight, under.size)
    from_under = under.opacity.astype(np.float32) * (1 - weight)
    from_over = over.opacity.astype(np.float32) * weight
    alpha = from_under + from_over
    planes = _mixed_planes(under, over, from_over / (alpha + _LEAST_ALPHA))
    result = under.with_planes(planes)
    result.opacity[...] = as_samples(alpha, under)
    return result


def _mixed_planes(under: Frame, over: Frame, weight: float | Array) -> list[Array]:
    pairs = zip(under.planes, over.planes, strict=True)
    if not isinstance(weight, np.ndarray):
        return [cv2.addWeighted(old, 1 - weight, new, weight, 0) for old, new in pairs]
    planes = []
    weights: dict[tuple[int, int], tuple[Array, Array]] = {}  # for each size of plane
    for old, new in pairs:
        size = old.shape[1], len(old)
        if size not in weights:
            share = resized(weight, size)
            weights[size] = 1 - share, share
        if old.dtype == np.uint8:
            planes.append(cv2.blendLinear(old, new, *weights[size]))
        else:
            share = weights[size][1] if old.ndim == 2 else weights[size][1][..., None]
            planes.append(as_samples(old + (new.astype(np.float32) - old) * share, under))
    return planes


def laid_on(under: Frame, layer: Frame) -> Frame:
    """Lay a frame that has alpha over another that has."""
    solid = layer.with_planes(plane.copy() for plane in layer.planes)
    solid.opacity[...] = layer.color.peak
    return mixed(under, solid, layer.opacity / np.float32(layer.color.peak))
