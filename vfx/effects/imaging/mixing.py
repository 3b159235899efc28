"""Mixing two frames of one layout, in their own planes."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from vfx.core.color import Array
from vfx.core.frame import Frame
from vfx.core.reshape import Size, as_samples, resized

_LEAST_ALPHA = np.float32(1e-6)  # keeps a colour where both frames are transparent


class PixelBox(NamedTuple):
    """A box of a frame's stored pixels, whose corner is also that of a chroma sample."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def around(cls, levels: Array, frame: Frame) -> "PixelBox | None":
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

    @classmethod
    def side_by_side(cls, levels: Array, frame: Frame) -> "list[PixelBox]":
        """Like `around`, but with a box for each run of columns that has anything in it."""
        is_used = np.pad(levels.any(axis=0), 1)
        edges = np.flatnonzero(is_used[1:] != is_used[:-1]).reshape(-1, 2)
        boxes: list[PixelBox] = []
        for first, stop in edges:
            run = np.zeros_like(levels)
            run[:, first:stop] = levels[:, first:stop]
            box = cls.around(run, frame)
            assert box
            if boxes and box.left < boxes[-1].right:  # by their margins
                box = cls.union([boxes.pop(), box])
            boxes.append(box)
        return boxes

    @classmethod
    def union(cls, boxes: "Iterable[PixelBox]") -> "PixelBox":
        lefts, tops, rights, bottoms = zip(*boxes, strict=True)
        return cls(min(lefts), min(tops), max(rights), max(bottoms))

    @property
    def size(self) -> Size:
        return self.right - self.left, self.bottom - self.top

    def shrunk(self, shrink: Size) -> "PixelBox":
        """The same box in a plane that has one sample for so many pixels across and down."""
        across, down = shrink
        right, bottom = math.ceil(self.right / across), math.ceil(self.bottom / down)
        return PixelBox(self.left // across, self.top // down, right, bottom)

    def inside(self, outer: "PixelBox") -> "PixelBox":
        """The same box, counted from another's corner."""
        left, top = self.left - outer.left, self.top - outer.top
        return PixelBox(left, top, left + self.size[0], top + self.size[1])

    def of(self, plane: Array, shrink: Size = (1, 1)) -> Array:
        """A view of its part of a plane."""
        left, top, right, bottom = self.shrunk(shrink)
        return plane[top:bottom, left:right]

    def of_map(self, values: Array, size: Size) -> Array:
        """Its part of a map that is stretched to a size. If it can, it enlarges only that part."""
        across, down = size[0] // values.shape[1], size[1] // len(values)
        if (across * values.shape[1], down * len(values)) != size:
            return self.of(resized(values, size))
        part = self.of(values, (across, down))
        enlarged = resized(part, (part.shape[1] * across, len(part) * down))
        corner = PixelBox(self.left // across * across, self.top // down * down, *size)
        return self.inside(corner).of(enlarged)

    def crop(self, frame: Frame) -> Frame:
        """Its part of a frame, as views. The geometry is still that of the whole."""
        return frame.part(range(self.left, self.right), range(self.top, self.bottom))

    def paste(self, part: Frame, frame: Frame) -> None:
        """Write a picture into this box of a frame whose planes nobody else has yet."""
        for target, plane in zip(self.crop(frame).planes, part.planes, strict=True):
            target[...] = plane


def copied(frame: Frame) -> Frame:
    """The same picture in planes of its own, which may be written to."""
    return frame.with_planes(plane.copy() for plane in frame.planes)


def mixed(under: Frame, over: Frame, weight: float | Array) -> Frame:
    """Fade from one frame to another, in premultiplied alpha.

    `weight` is from 0 to 1: one number, or a map of any size, in which a byte's 255 is 1. Where it
    is 0, the samples are exactly those of `under`.
    """
    if not under.alpha:
        return under.with_planes(_mixed_planes(under, over, weight))
    if isinstance(weight, np.ndarray):
        weight = _as_floats(resized(weight, under.size))
    from_under = under.opacity.astype(np.float32) * (1 - weight)
    from_over = over.opacity.astype(np.float32) * weight
    alpha = from_under + from_over
    planes = _mixed_planes(under, over, from_over / (alpha + _LEAST_ALPHA))
    result = under.with_planes(planes)
    result.opacity[...] = as_samples(alpha, under)
    return result


def _as_floats(weight: Array) -> Array:
    return weight * np.float32(1 / 255) if weight.dtype == np.uint8 else weight


def _mixed_planes(under: Frame, over: Frame, weight: float | Array) -> list[Array]:
    pairs = zip(under.planes, over.planes, strict=True)
    if not isinstance(weight, np.ndarray):
        return [cv2.addWeighted(old, 1 - weight, new, weight, 0) for old, new in pairs]
    weights = {shape: resized(weight, shape[::-1]) for shape in {p.shape[:2] for p in under.planes}}
    return [_mixed_plane(old, new, weights[old.shape[:2]], under) for old, new in pairs]


def _mixed_plane(old: Array, new: Array, weight: Array, frame: Frame) -> Array:
    if old.dtype == weight.dtype == np.uint8 and old.ndim == 2:
        # Whole numbers take half the time that OpenCV's blend in floats does.
        total = np.multiply(old, ~weight, dtype=np.uint16)
        total += np.multiply(new, weight, dtype=np.uint16)
        total += 127
        total //= 255
        return total.astype(np.uint8)
    weight = _as_floats(weight)
    if old.dtype == np.uint8:
        return cv2.blendLinear(old, new, 1 - weight, weight)
    # OpenCV divides by the sum of the weights plus a little, which is lost beside a large sum.
    weight = weight * np.float32(2**20)
    floats = old.astype(np.float32, copy=False), new.astype(np.float32, copy=False)
    blend = cv2.blendLinear(*floats, 2**20 - weight, weight)
    return blend if old.dtype == np.float32 else as_samples(blend, frame)


def laid_on(under: Frame, layer: Frame) -> Frame:
    """Lay a frame that has alpha over another that has."""
    solid = copied(layer)
    solid.opacity[...] = layer.color.peak
    return mixed(under, solid, layer.opacity / np.float32(layer.color.peak))
