"""Cutting a part out of a scaled frame, to a fraction of a pixel."""

import math
from dataclasses import replace

import numpy as np

from vfx.core.color import Array
from vfx.core.frame import Frame, Geometry, Pair
from vfx.core.reshape import Size, as_samples, scaled

_LOBES = 3  # of the Lanczos filter
_APRON = 8  # pixels of the source around the part, which the filters read
_BLOCK = 4  # pixels, on whose multiples any frame's planes can be cut
_LENGTHS_TRIED = 16


def geometry_of(whole: Size, corner: Pair, size: Size) -> Geometry:
    """Return where a part of `size`, with its top left at `corner`, lies in a whole picture."""
    (left, top), (width, height), lines = corner, size, whole[1]
    box = left / lines, top / lines, (left + width) / lines, (top + height) / lines
    return Geometry(whole[0] / lines, box)


def cropped(frame: Frame, whole: Size, corner: Pair, size: Size, nearest: bool) -> Frame:
    """Return a part of an upright frame, as it is when the frame is scaled to `whole`."""
    left, top = corner
    if nearest or frame.alpha:  # neither bears being filtered
        left, top = round(left), round(top)
    if frame.interlaced:  # rows must stay in their fields
        top = top // _BLOCK * _BLOCK
    geometry = geometry_of(whole, (left, top), size)
    is_enlarged = whole[0] > frame.size[0] and whole[1] > frame.size[1]
    if is_enlarged and not (nearest or frame.alpha or frame.interlaced):
        columns, width, left = _needed(frame.size[0], whole[0], left, size[0])
        rows, height, top = _needed(frame.size[1], whole[1], top, size[1])
        frame, whole = frame.part(columns, rows), (width, height)
    frame = scaled(frame, whole, nearest)
    planes = []
    for plane, (across, down) in zip(frame.planes, frame.shrinks, strict=True):
        part = _shifted(plane, left / across, math.ceil(size[0] / across), axis=1)
        part = _shifted(part, top / down, math.ceil(size[1] / down), axis=0)
        # The filter overshoots, and uint16 has room for that.
        planes.append(as_samples(part, frame) if 8 < frame.color.depth < 16 else part)
    return replace(frame, planes=tuple(map(np.ascontiguousarray, planes)), geometry=geometry)


def _needed(old: int, new: int, start: float, length: int) -> tuple[range, int, float]:
    """Along one axis, the source's pixels that a part needs, so that only they are scaled.

    Return them, their length when scaled, and where the part starts in that.
    """
    scale = new / old
    least = math.ceil((length / scale + 2 * _APRON) / _BLOCK + 1) * _BLOCK
    counts = range(least, min(least + _LENGTHS_TRIED * _BLOCK, old), _BLOCK)
    if not counts or old % _BLOCK:
        return range(old), new, start

    def scaled_count(count: int) -> int:
        return round(count * scale / _BLOCK) * _BLOCK

    # Whole pixels seldom scale to whole pixels, so take the count that comes nearest.
    count = min(counts, key=lambda count: abs(scaled_count(count) - count * scale))
    first = min(max(int(start / scale - _APRON) // _BLOCK * _BLOCK, 0), old - count)
    new_count = scaled_count(count)
    middle = ((start + length / 2) / scale - first) * new_count / count
    return range(first, first + count), new_count, middle - length / 2


def _shifted(plane: Array, start: float, length: int, axis: int) -> Array:
    """Return `length` samples along an axis from `start`, which may lie between two."""
    first, fraction = divmod(start, 1)
    if not fraction:
        return _span(plane, int(first), length, axis)
    import cv2

    distances = np.arange(1 - _LOBES, _LOBES + 1) - fraction
    weights = np.sinc(distances) * np.sinc(distances / _LOBES)
    kernel = np.expand_dims(weights / weights.sum(), 1 - axis)
    samples = _span(plane, int(first) + 1 - _LOBES, length + 2 * _LOBES - 1, axis)
    return _span(cv2.filter2D(samples, -1, kernel, anchor=(0, 0)), 0, length, axis)


def _span(plane: Array, first: int, length: int, axis: int) -> Array:
    """Return whole samples along an axis. Beyond the plane, its edge is repeated."""
    if first < 0 or first + length > plane.shape[axis]:
        return plane.take(range(first, first + length), axis, mode="clip")
    return plane[:, first : first + length] if axis else plane[first : first + length]
