"""Filters on the planes of an opaque frame, in OpenCV, with no conversion to RGB."""

import math
from itertools import pairwise

import cv2
import numpy as np

from vfx.core.color import Array
from vfx.core.frame import Frame, Grid, Pair
from vfx.core.reshape import Size, as_samples, resized
from vfx.effects.imaging.canvas import BORDERS, to_bytes
from vfx.effects.imaging.mixing import PixelBox, copied, mixed
from vfx.effects.passes import Affine
from vfx.render.gl.motion_blur import in_samples


def transformed(image: Array, matrix: Array, size: Size, edge: str) -> Array:
    """An image of `size`. The 2x3 `matrix` takes a place in it to the place that it shows."""
    # OpenCV counts from a pixel's centre.
    shift = matrix[:, 2] + matrix[:, :2].sum(axis=1) / 2 - 0.5
    is_near = np.abs(shift).max() < min(image.shape[:2])
    if is_near and np.array_equal(matrix[:, :2], np.eye(2)):
        return _shifted(image, shift, size, edge)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, np.c_[matrix[:, :2], shift], size, None, flags, BORDERS[edge])


def _shifted(image: Array, shift: Array, size: Size, edge: str) -> Array:
    """A plain shift is a mix of neighbouring rows and columns, at a fifth of a warp's cost."""
    (left, across), (top, down) = (divmod(round(256 * part), 256) for part in shift)
    right, bottom = left + size[0] + (across > 0), top + size[1] + (down > 0)
    margins = [max(each, 0) for each in (-top, bottom - len(image), -left, right - image.shape[1])]
    framed = cv2.copyMakeBorder(image, *margins, BORDERS[edge]) if any(margins) else image  # type: ignore[call-overload]
    part = framed[max(top, 0) :, max(left, 0) :][: bottom - top, : right - left]
    if across:
        part = cv2.addWeighted(part[:, :-1], 1 - across / 256, part[:, 1:], across / 256, 0)
    if down:
        part = cv2.addWeighted(part[:-1], 1 - down / 256, part[1:], down / 256, 0)
    return part


def mosaic(image: Array, start: Pair, block: Pair, nearest: bool) -> Array:
    """The `Mosaic` filter. `start` is where the first block begins, and `block` its size."""
    columns, rows = (
        _block_edges(count, first, length)
        for count, first, length in zip(image.shape[1::-1], start, block, strict=True)
    )
    if nearest:
        middle_rows, middle_columns = ((ends[:-1] + ends[1:] - 1) // 2 for ends in (rows, columns))
        colors = image[middle_rows][:, middle_columns]
    elif np.ptp(np.diff(columns)) == np.ptp(np.diff(rows)) == 0:
        colors = resized(image, (len(columns) - 1, len(rows) - 1))
    else:
        colors = _block_means(image, columns, rows)
    return np.asarray(colors.repeat(np.diff(columns), axis=1).repeat(np.diff(rows), axis=0))


def _block_means(image: Array, columns: Array, rows: Array) -> Array:
    depth = cv2.CV_32S if image.dtype == np.uint8 else cv2.CV_64F
    bands = [cv2.reduce(image[a:b], 0, cv2.REDUCE_SUM, dtype=depth) for a, b in pairwise(rows)]
    sums = np.add.reduceat(np.concatenate(bands), columns[:-1], axis=1, dtype=float)
    means = (sums.T / np.outer(np.diff(columns), np.diff(rows))).T
    return np.asarray(means if image.dtype.kind == "f" else np.rint(means), image.dtype)


def _block_edges(count: int, start: float, length: float) -> Array:
    """The first sample of each block along one axis, and then the count of samples."""
    places = start + length * np.arange(math.ceil((count - start) / length) + 1)
    return np.array(sorted(set(np.ceil(places - 0.5).clip(0, count).astype(int).tolist())))


def split_colors(frame: Frame, move: Affine, edge: str) -> list[Array]:
    """The `SplitColors` filter. Red and blue are each luma plus a part of one chroma plane."""

    def moved(plane: Array, grid: Grid, side: int) -> Array:
        """A plane as it moves with red (1) or with blue (-1)."""
        matrix = np.eye(2, 3) - side * in_samples(move, grid, grid[:2])
        return transformed(plane, matrix, grid[:2], edge)

    color, grid = frame.color, frame.grids[0]
    if not color.yuv:
        red, green, blue, unused = cv2.split(frame.planes[0])
        return [cv2.merge([moved(red, grid, 1), green, moved(blue, grid, -1), unused])]

    def change(plane: Array, side: int) -> Array:
        return cv2.subtract(moved(plane, frame.grids[1], side), plane, dtype=cv2.CV_32F)

    # What red and blue gain from each plane is found on the chroma's grid, in luma's samples.
    luma, cb, cr = frame.planes
    coarse, scale = resized(luma, frame.grids[1][:2]), color.spans[0] / color.spans[1]
    red_gain, blue_gain = color.to_rgb[0, 2] * scale, color.to_rgb[2, 1] * scale
    by_cr, by_cb = change(cr, 1), change(cb, -1)
    more_red = cv2.scaleAdd(by_cr, red_gain, change(coarse, 1))
    more_blue = cv2.scaleAdd(by_cb, blue_gain, change(coarse, -1))

    # A change is stored around the middle of the samples' range, since one type is added fastest.
    middle, depth = color.zeros[1], cv2.CV_8U if color.depth == 8 else cv2.CV_16U

    def weighted(red: Array, red_weight: float, blue: Array, blue_weight: float) -> Array:
        return cv2.addWeighted(red, red_weight, blue, blue_weight, middle, dtype=depth)

    (to_red, to_green, to_blue), *to_chromas = color.from_rgb
    outer = to_red + to_blue
    sides = moved(luma, grid, 1), moved(luma, grid, -1)
    both_sides = cv2.addWeighted(sides[0], to_red / outer, sides[1], to_blue / outer, 0)
    bases = cv2.addWeighted(luma, to_green, both_sides, outer, 0), cb, cr
    changes = [resized(weighted(by_cr, to_red * red_gain, by_cb, to_blue * blue_gain), frame.size)]
    changes += [weighted(more_red, r / scale, more_blue, b / scale) for r, _, b in to_chromas]
    results = [
        cv2.addWeighted(base, 1, more, 1, -middle)
        for base, more in zip(bases, changes, strict=True)
    ]
    return results if color.depth == 8 else [each.clip(0, int(color.peak)) for each in results]


def enlarged(pixels: Array, frame: Frame) -> list[Array]:
    """Small RGBA floats as an opaque frame's planes."""
    rgb = cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB)
    codes = as_samples(cv2.transform(rgb, frame.color.rgb_to_samples()), frame)
    small = cv2.split(codes) if frame.color.yuv else [cv2.cvtColor(codes, cv2.COLOR_RGB2RGBA)]
    return [resized(plane, grid[:2]) for plane, grid in zip(small, frame.grids, strict=True)]


def faded(frame: Frame, planes: list[Array], mix: float, mask: Array | None) -> list[Array]:
    """An opaque frame's planes, cross-faded toward new ones by `mix` times a mask."""
    new = frame.with_planes(planes)
    if mask is None:
        return planes if mix == 1 else list(mixed(frame, new, mix).planes)
    gain = mix / np.iinfo(mask.dtype).max
    if not (frame.color.yuv and frame.color.depth == 8):
        return list(mixed(frame, new, mask * np.float32(gain)).planes)
    weight = to_bytes(mask, 255 * gain)
    result = copied(frame)
    if box := PixelBox.around(weight, frame):
        part = mixed(box.crop(frame), box.crop(new), box.of_map(weight, frame.size))
        box.paste(part, result)
    return list(result.planes)


def lit(frame: Frame, light: Array, gain: float) -> list[Array]:
    """The `AddLight` filter on the planes of an opaque 8-bit frame."""
    color, small = frame.color, to_bytes(light, gain * (1 if light.dtype == np.uint8 else 255))
    if not color.yuv:
        pixels = frame.planes[0]
        return [cv2.add(pixels, _product(resized(small, frame.size), cv2.bitwise_not(pixels)))]

    # What is added to R, G and B is found at the light's own size.
    luma, blue, red = frame.planes
    size, small = (small.shape[1], len(small)), cv2.cvtColor(small, cv2.COLOR_RGBA2RGB)
    coarse = [resized(plane, size) for plane in frame.planes]
    to_room = (0, 0, 0, 255) - color.samples_to_rgb(255)
    room = cv2.transform(cv2.merge(coarse), to_room)
    to_change = np.c_[color.rgb_to_samples(255)[:, :3], (0, 128, 128)]
    more_luma, more_blue, more_red = cv2.split(cv2.transform(_product(small, room), to_change))
    # A pixel that is darker than its block has more room, and so takes more of the light.
    grey = cv2.transform(small, color.from_rgb[:1])
    on_black = resized(cv2.add(more_luma, _product(grey, coarse[0])), frame.size)
    gained = cv2.subtract(on_black, _product(resized(grey, frame.size), luma))
    # Rounding must not take luma past white, which broadcast checks would refuse.
    _, up_to_white = cv2.threshold(
        cv2.add(luma, gained), color.zeros[0] + color.spans[0], 0, cv2.THRESH_TRUNC
    )
    chroma_size = blue.shape[1], len(blue)
    return [
        cv2.max(luma, up_to_white),
        cv2.addWeighted(blue, 1, resized(more_blue, chroma_size), 1, -128),
        cv2.addWeighted(red, 1, resized(more_red, chroma_size), 1, -128),
    ]


def _product(first: Array, second: Array) -> Array:
    """Of two arrays of bytes, in which 255 stands for 1."""
    return cv2.multiply(first, second, scale=1 / 255)
