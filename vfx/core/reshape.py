"""Turning, scaling, padding and flattening frames, in their own planes."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil

import numpy as np

from vfx.core.color import Array, Triple
from vfx.core.frame import UPRIGHT, Frame

Size = tuple[int, int]
Margins = tuple[int, int, int, int]  # top, right, bottom, left; a negative one crops
_LEAST_WEIGHT = np.float32(1e-4)  # keeps a colour where every pixel is transparent


def _size_of(plane: Array) -> Size:
    return plane.shape[1], plane.shape[0]


def _can_halve(old: Size, new: Size) -> bool:
    """Whether a picture can be halved exactly, and still be well above the wanted size."""
    if old[0] % 2 or old[1] % 2 or old[0] < 3 * new[0] or old[1] < 3 * new[1]:
        return False
    is_whole_multiple = old[0] % new[0] == 0 and old[1] % new[1] == 0
    return not is_whole_multiple  # OpenCV has its own fast path for those


def resized(image: Array, size: Size, sharp: bool = False) -> Array:
    """Resize an array. `sharp` enlarges it with a cubic filter and not a linear one."""
    if _size_of(image) == size:
        return image
    import cv2

    # Exact halving is ten times as fast as any other shrinking, so it goes first.
    while _can_halve(_size_of(image), size):
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    if size[0] * size[1] < image.shape[0] * image.shape[1]:
        return cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    return cv2.resize(image, size, interpolation=cv2.INTER_CUBIC if sharp else cv2.INTER_LINEAR)


def as_samples(values: Array, frame: Frame) -> Array:
    """Round and clip values to what the frame's planes hold."""
    dtype = frame.planes[0].dtype
    if dtype.kind != "f":
        values = np.rint(values).clip(0, frame.color.peak)
    return values.astype(dtype)


def upright(frame: Frame) -> Frame:
    """Return the frame with its pixels stored the way that they are shown."""
    orientation = frame.geometry.orientation
    if orientation == UPRIGHT:
        return frame
    sub_x, sub_y = frame.color.subsampling
    site_x, site_y = frame.color.chroma_site
    if orientation.swap:
        sub_x, sub_y = sub_y, sub_x
        site_x, site_y = site_y, site_x
    if orientation.flip_x:
        site_x = sub_x - site_x
    if orientation.flip_y:
        site_y = sub_y - site_y
    return replace(
        frame,
        planes=tuple(map(orientation.show, frame.planes)),
        color=replace(frame.color, subsampling=(sub_x, sub_y), chroma_site=(site_x, site_y)),
        geometry=frame.geometry._replace(orientation=UPRIGHT),
        interlaced=frame.interlaced and not orientation.swap,
    )


def full_chroma(frame: Frame) -> Frame:
    """Return the frame with a chroma sample for each pixel, so that it can be cut anywhere."""
    if frame.color.subsampling == (1, 1):
        return frame
    width, height = frame.size
    planes = (
        plane.repeat(down, axis=0).repeat(across, axis=1)[:height, :width]
        for plane, (across, down) in zip(frame.planes, frame.shrinks, strict=True)
    )
    color = frame.color.with_full_chroma()
    return replace(frame, planes=tuple(planes), color=color)


def _plane_sizes(frame: Frame, size: Size) -> list[Size]:
    """Return the size that each plane has in a frame of this layout and `size`."""
    width, height = size
    return [(ceil(width / across), ceil(height / down)) for across, down in frame.shrinks]


def scaled(frame: Frame, size: Size, nearest: bool = False, sharp: bool = True) -> Frame:
    """Return the same picture in `size` stored pixels."""
    if size == frame.size:
        return frame
    if frame.interlaced and size[1] % 4 == 0:
        half = size[0], size[1] // 2
        return frame.with_fields([scaled(field, half, nearest) for field in frame.fields()])
    if frame.interlaced:  # no whole fields fit, so keep one and not a blend of both
        frame = replace(frame.with_planes(plane[::2] for plane in frame.planes), interlaced=False)
    planes = []
    for index, plane_size in enumerate(_plane_sizes(frame, size)):
        plane = frame.planes[index]
        if nearest:
            plane = _scaled_nearest(plane, plane_size)
        elif frame.alpha and index < 3:
            plane = _scaled_by_alpha(frame, plane, plane_size)
        else:
            plane = resized(plane, plane_size, sharp and not frame.alpha)
            if 8 < frame.color.depth < 16:  # a cubic filter overshoots, and uint16 has room for it
                plane = plane.clip(0, int(frame.color.peak))
        planes.append(plane)
    return frame.with_planes(planes)


def _scaled_nearest(plane: Array, size: Size) -> Array:
    old_width, old_height = _size_of(plane)
    width, height = size
    columns = ((np.arange(width) + 0.5) * old_width / width).astype(int)
    rows = ((np.arange(height) + 0.5) * old_height / height).astype(int)
    return np.asarray(plane[rows][:, columns])


def _scaled_by_alpha(frame: Frame, plane: Array, size: Size) -> Array:
    """Scale a plane weighted by alpha, so that the colour of clear pixels does not bleed in."""
    weight = resized(frame.opacity.astype(np.float32), _size_of(plane)) + _LEAST_WEIGHT
    total = resized(weight, size)
    if plane.ndim == 2:
        return as_samples(resized(plane * weight, size) / total, frame)
    colors = resized(plane * weight[..., None], size) / total[..., None]
    colors[..., 3] = total - _LEAST_WEIGHT
    return as_samples(colors, frame)


def _fill_values(frame: Frame, color: Triple, alpha: float) -> Sequence[Array]:
    """Return one colour's value in each of the frame's planes."""
    samples = np.append(frame.color.samples(color), alpha * frame.color.peak)
    return list(samples[: len(frame.planes)]) if frame.color.yuv else [samples]


def blank(like: Frame, size: Size, color: Triple = (0, 0, 0)) -> Frame:
    """Return a frame in the planes of another. It is transparent if that has alpha, else `color`."""
    planes = [
        np.zeros((height, width, *plane.shape[2:]), plane.dtype)
        for plane, (width, height) in zip(like.planes, _plane_sizes(like, size), strict=True)
    ]
    if like.color.yuv or not like.alpha:  # else zeros are right, and a sheet has thousands of cells
        fills = _fill_values(like, (0, 0, 0), 0) if like.alpha else _fill_values(like, color, 1)
        for plane, fill in zip(planes, fills, strict=True):
            plane[:] = as_samples(fill, like)
    return like.with_planes(planes)


def padded(frame: Frame, margins: Margins, color: Triple = (0, 0, 0)) -> Frame:
    """Add margins to an upright frame. They are transparent if it has alpha, and else `color`."""
    if not any(margins):
        return frame
    top, right, bottom, left = margins
    if left % frame.color.subsampling[0] or top % frame.color.subsampling[1]:
        frame = full_chroma(frame)
    width, height = frame.size
    planes = blank(frame, (width + left + right, height + top + bottom), color).planes
    for plane, result, (across, down) in zip(frame.planes, planes, frame.shrinks, strict=True):
        window = result[max(top, 0) // down :, max(left, 0) // across :]
        kept = plane[max(-top, 0) // down :, max(-left, 0) // across :]
        kept = kept[: len(window), : window.shape[1]]
        window[: len(kept), : kept.shape[1]] = kept
    x0, y0, x1, y1 = frame.geometry.box
    step_x, step_y = frame.grids[0].step
    box = (x0 - left * step_x, y0 - top * step_y, x1 + right * step_x, y1 + bottom * step_y)
    return replace(frame, planes=planes, geometry=frame.geometry._replace(box=box))


def evened(frame: Frame) -> Frame:
    """Repeat the frame's last row or column, where that makes its size even."""
    width, height = frame.size
    if width % 2 == 0 and height % 2 == 0:
        return frame
    sizes = _plane_sizes(frame, (width + width % 2, height + height % 2))
    planes = []
    for plane, (plane_width, plane_height) in zip(frame.planes, sizes, strict=True):
        padding = [(0, plane_height - plane.shape[0]), (0, plane_width - plane.shape[1])]
        if plane.ndim == 3:
            padding.append((0, 0))
        planes.append(np.pad(plane, padding, "edge"))
    return frame.with_planes(planes)


def centered(inner: Size, outer: Size) -> Margins:
    """Return the margins that put a picture of size `inner` in the middle of `outer`."""
    across = outer[0] - inner[0]
    down = outer[1] - inner[1]
    return down // 2, across - across // 2, down - down // 2, across // 2


def rounded(shown: tuple[float, float]) -> Size:
    """Return a size in whole pixels."""
    return max(round(shown[0]), 1), max(round(shown[1]), 1)


def fitted(shown: tuple[float, float], size: Size, cover: bool = False) -> Size:
    """Return the size with the shape of `shown` that just fits inside `size`, or just covers it."""
    scales = size[0] / shown[0], size[1] / shown[1]
    scale = max(scales) if cover else min(scales)
    return rounded((shown[0] * scale, shown[1] * scale))


def bounding_box(mask: Array) -> tuple[int, int, int, int]:
    """Return the left, top, right and bottom of all that is not 0, or else of the first pixel.

    The mask may have several channels.
    """
    rows = np.flatnonzero(mask.reshape(len(mask), -1).any(axis=1))
    columns, *_ = np.nonzero(mask.any(axis=0))
    if not len(rows):
        return 0, 0, 1, 1
    return int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1


def transparent(frame: Frame) -> bool:
    """Whether any pixel of the frame is less than opaque."""
    return bool(frame.alpha and frame.opacity.min() < frame.color.peak)


def flattened(frame: Frame, background: Triple) -> Frame:
    """Lay the frame over a colour, and drop its alpha."""
    color_planes = frame.planes[:3]
    if not transparent(frame):
        return replace(frame, planes=color_planes, alpha=False)
    import cv2

    opacity = frame.opacity * np.float32(1 / frame.color.peak)
    planes = []
    for plane, fill in zip(color_planes, _fill_values(frame, background, 1), strict=False):
        weight = resized(opacity, _size_of(plane))
        is_8_bit = plane.dtype == np.uint8  # OpenCV blends only those and floats
        front = plane if is_8_bit else plane.astype(np.float32)
        back = np.full_like(front, as_samples(fill, frame))
        blend = cv2.blendLinear(front, back, weight, 1 - weight)
        planes.append(blend if is_8_bit else as_samples(blend, frame))
    return replace(frame, planes=tuple(planes), alpha=False)
