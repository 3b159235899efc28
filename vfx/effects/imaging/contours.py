"""The geometry of outlines: what lies near a subject, and where a picture's edges are."""

import math
from functools import lru_cache

import cv2
import numpy as np

from vfx.core.color import Array
from vfx.core.frame import Frame, per_frame
from vfx.core.reshape import Size, resized
from vfx.effects.filters import ChromaKey, Dilate
from vfx.effects.imaging.canvas import FrameArrays, matte_of, to_bytes
from vfx.effects.imaging.keying import subject_of
from vfx.values.units import Stage

_METRICS = {"round": cv2.DIST_L2, "square": cv2.DIST_C, "diamond": cv2.DIST_L1}
# Edges are found at no more than this many lines, so that any footage gives like strokes.
_EDGE_LINES = 540
# How much of a step in 4:2:0 colour would lie across two pixels, once enlarged and smoothed.
COARSE_COLOR_GAIN = 5 / 8
_THIN = 5  # pixels of reach
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
_SMALL = 200_000  # pixels in a picture
_NORMS = {"round": 2, "square": np.inf, "diamond": 1}


def is_soft(matte: Array) -> bool:
    """Whether most of the subject's border is partly covered."""
    if not cv2.hasNonZero(cv2.inRange(matte, np.array(5), np.array(249))):
        return False
    present = (matte > 4).astype(np.uint8)
    border = matte[present > cv2.erode(present, np.ones((3, 3), np.uint8))]
    return bool(border.size and (border < 250).mean() > 0.5)


@per_frame
def matte_is_soft(picture: Frame, stage: Stage) -> bool:
    """Whether a matte has a soft border once it is stretched over the source."""
    size = max(round(stage.aspect / stage.pixel), 1), max(round(1 / stage.pixel), 1)
    return is_soft(to_bytes(resized(matte_of(picture), size), 1 / 257))


@per_frame
def key_is_soft(frame: Frame, key: ChromaKey) -> bool:
    return is_soft(subject_of(FrameArrays(frame), key))


def measuring_scale(size: Size, reach: float) -> float:
    """A smooth line is measured finer than a small picture's pixels, or coarser than a large one's."""
    if size[0] * size[1] <= 600_000:
        return 3
    return 0.5 if reach >= 2 else 1


def is_thin(size: Size, how: Dilate) -> bool:
    """Whether a smooth line is so narrow that taking the most of nearby pixels draws it best.

    That keeps the edge's place within a pixel, which measuring a large picture would round.
    """
    return how.smooth and how.reach <= _THIN and size[0] * size[1] > _SMALL


def dilated(subject: Array, how: Dilate) -> Array:
    """The filter's result, for a coverage of eight bits."""
    level = how.level * 255
    if not how.inward:
        near = _near(subject, level, how)
        return cv2.max(near, subject) if how.keeps_input else near
    framed = np.pad(subject, 4) if how.closed else np.pad(subject, 4, mode="edge")
    return _near(255 - framed, 254.9 - level, how)[4:-4, 4:-4]


def _near(subject: Array, level: float, how: Dilate) -> Array:
    """How much of each pixel is within reach of where `subject` is above `level`."""
    covered, whole_size = np.zeros_like(subject), (subject.shape[1], len(subject))
    x, y, width, height = cv2.boundingRect(above(subject, level))
    if not width:
        return covered
    # The margin keeps the blur below clear of the border, and even sides are halved exactly.
    margin = math.ceil(how.reach) + 6
    rows, columns = (
        slice(max(start - margin, 0) // 2 * 2, (start + length + margin + 1) // 2 * 2)
        for start, length in ((y, height), (x, width))
    )
    part = subject[rows, columns]
    if not how.smooth:
        distance = _distance(part, level, how.shape)
        covered[rows, columns] = 255 - above(distance, how.reach + 1e-3)
        return covered

    if is_thin(whole_size, how):
        covered[rows, columns] = _sharpened(_widened(part, how), level)
        return covered

    scale = measuring_scale(whole_size, how.reach)
    size = part.shape[1], part.shape[0]
    scaled = max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)
    distance = _distance(resized(part, scaled), level, how.shape, exact=how.reach * scale > 8)
    # Only the few pixels around the line's edge matter, and bytes are far quicker to work on.
    edge, codes_a_pixel = how.reach + 0.5 + 0.5 / scale, 24 if scale < 1 else 64
    within = to_bytes(distance, -codes_a_pixel / scale, 128 + codes_a_pixel * edge)
    within = resized(cv2.blur(within, (3, 3)), size)
    covered[rows, columns] = to_bytes(within, 255 / codes_a_pixel, -128 * 255 / codes_a_pixel)
    return covered


def _widened(subject: Array, how: Dilate) -> Array:
    """The most of the pixels within reach. A fraction of a pixel mixes two whole reaches."""

    def within(reach: int) -> Array:
        offsets = np.mgrid[-reach : reach + 1, -reach : reach + 1]
        brush = np.linalg.norm(offsets, _NORMS[how.shape], axis=0) <= reach + 0.3
        return cv2.dilate(subject, brush.view(np.uint8))

    whole, fraction = int(how.reach), how.reach % 1
    if not fraction:
        return within(whole)
    return cv2.addWeighted(within(whole), 1 - fraction, within(whole + 1), fraction, 0)


def _sharpened(soft: Array, level: float) -> Array:
    """How much of each pixel is above `level`, going by the slope across it."""
    rise = cv2.morphologyEx(soft, cv2.MORPH_GRADIENT, _CROSS)
    return np.asarray(cv2.LUT(cv2.merge([soft, rise]).view(np.uint16)[..., 0], _shares(level)))


@lru_cache(maxsize=8)
def _shares(level: float) -> Array:
    """For each rise over two pixels and then each value, how much of a pixel is above `level`."""
    rise, value = np.mgrid[:256, :256]
    # A gentle slope has half of its rise within the pixel, and a step from 0 to 255 has all of it.
    slope = np.maximum(rise * (0.5 + rise / 510), 1e-3)
    share = 0.5 + (value - level - 0.01) / slope
    return np.asarray(np.rint(255 * share.clip(0, 1)), np.uint8).ravel()


def above(values: Array, level: float) -> Array:
    """255 where a value is above the level, and 0 elsewhere."""
    if values.dtype == np.uint8:  # NumPy would turn them all into floats first
        return cv2.threshold(values, level, 255, cv2.THRESH_BINARY)[1]
    return np.asarray((values > level).view(np.uint8) * np.uint8(255))


def _distance(subject: Array, level: float, shape: str, exact: bool = True) -> Array:
    """From each pixel to the subject. Not `exact` is four times as fast, and off by up to 2%."""
    precision = cv2.DIST_MASK_3
    if shape == "round":
        precision = cv2.DIST_MASK_PRECISE if exact else cv2.DIST_MASK_5
    return cv2.distanceTransform(cv2.bitwise_not(above(subject, level)), _METRICS[shape], precision)


def edge_size(size: Size) -> Size:
    """The size at which a picture's edges are found."""
    shrink = math.ceil(min(size) / _EDGE_LINES)
    return size[0] // shrink, size[1] // shrink


def has_coarse_color(frame: Frame) -> bool:
    """Whether a frame's colour has half the resolution at which its edges are found."""
    return frame.color.subsampling == (2, 2) and edge_size(frame.square_size) == frame.square_size


def edge_level(threshold: float) -> float:
    """The height of a crest, in 8-bit codes, that is half inked."""
    return 4 + 34 * threshold


def _without_specks(image: Array) -> Array:
    """The median of five pixels across, and then of five down. It is like a 5x5 median, and quicker."""
    framed = cv2.copyMakeBorder(image, 2, 2, 2, 2, cv2.BORDER_REPLICATE)
    return _median_of_five(_median_of_five(framed, axis=1), axis=0)


def _median_of_five(image: Array, axis: int) -> Array:
    """The median of each five neighbours along an axis, which becomes four pixels shorter."""

    def part(whole: Array, start: int, stop: int | None) -> Array:
        return whole[:, start:stop] if axis else whole[start:stop]

    pairs = part(image, 0, -2), part(image, 1, -1)
    lows, highs = cv2.min(*pairs), cv2.max(*pairs)
    # Of four pixels, neither the lowest nor the highest can be the median of five.
    one = cv2.max(part(lows, 0, -2), part(lows, 2, None))
    other = cv2.min(part(highs, 0, -2), part(highs, 2, None))
    fifth = part(image, 4, None)
    return cv2.max(cv2.min(one, other), cv2.min(cv2.max(one, other), fifth))


def _steepness(channel: Array) -> Array:
    """The range among each pixel and its four neighbours, once they are smoothed."""
    return cv2.morphologyEx(cv2.GaussianBlur(channel, (3, 3), 0), cv2.MORPH_GRADIENT, _CROSS)


def _steepness_of_coarse_color(canvas: FrameArrays) -> Array:
    """About the `_steepness` that 4:2:0 colour would have if it were enlarged first."""
    coarse_size = canvas.frame.grids[1][:2]
    blue, red = (
        cv2.morphologyEx(canvas.channel(number, coarse_size), cv2.MORPH_GRADIENT, _CROSS)
        for number in (1, 2)
    )
    return resized(to_bytes(cv2.max(blue, red), COARSE_COLOR_GAIN), canvas.size)


def edges(canvas: FrameArrays, threshold: float) -> Array:
    """Ink where brightness or colour changes fast: about three pixels wide, with soft sides."""
    size = edge_size(canvas.size)
    if has_coarse_color(canvas.frame):
        luma, color = canvas.channel(0, size), _steepness_of_coarse_color(canvas)
    else:
        luma, *colors = canvas.ycc(size)
        color = cv2.max(*(_steepness(cv2.medianBlur(channel, 3)) for channel in colors))
    steepness = cv2.max(_steepness(_without_specks(luma)), cv2.add(color, color))
    # Only the crest of a slope is inked, which keeps lines thin and busy texture clear.
    crest = cv2.morphologyEx(steepness, cv2.MORPH_TOPHAT, np.ones((3, 3), np.uint8))
    crest = cv2.add(crest, cv2.morphologyEx(steepness, cv2.MORPH_TOPHAT, np.ones((5, 5), np.uint8)))
    return to_bytes(crest, 255 / edge_level(threshold), -255 / 2)
