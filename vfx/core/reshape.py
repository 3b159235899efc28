"""Turning, scaling, padding and flattening frames, in their own planes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vfx.core.color import Array, Triple
from vfx.core.frame import UPRIGHT, Frame

Size = tuple[int, int]
Margins = tuple[int, int, int, int]  # top, right, bottom, left; a negative one crops


def resized(image: Array, size: Size, sharp: bool = False) -> Array:
    if image.shape[1::-1] == size:
        return image
    import cv2

    # Exact halving is ten times as fast as any other shrinking, so it goes first.
    while all(
        old % 2 == 0 and old >= 3 * new for old, new in zip(image.shape[1::-1], size, strict=True)
    ):
        if not (image.shape[1] % size[0] or len(image) % size[1]):
            break
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    enlarging = cv2.INTER_CUBIC if sharp else cv2.INTER_LINEAR
    shrinks = size[0] * size[1] < image.shape[0] * image.shape[1]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if shrinks else enlarging)


def as_samples(values: Array, frame: Frame) -> Array:
    """Rounded and clipped to what the frame's planes hold."""
    dtype = frame.planes[0].dtype
    return (values if dtype.kind == "f" else np.rint(values).clip(0, frame.color.peak)).astype(
        dtype
    )


def upright(frame: Frame) -> Frame:
    """The frame with its pixels stored the way that they are shown."""
    orientation = frame.geometry.orientation
    if orientation == UPRIGHT:
        return frame
    color, order = frame.color, -1 if orientation.swap else 1
    (sub_x, sub_y), (x, y) = color.subsampling[::order], color.chroma_site[::order]
    site = sub_x - x if orientation.flip_x else x, sub_y - y if orientation.flip_y else y
    return replace(
        frame,
        planes=tuple(np.ascontiguousarray(orientation.show(plane)) for plane in frame.planes),
        color=replace(color, subsampling=(sub_x, sub_y), chroma_site=site),
        geometry=replace(frame.geometry, orientation=UPRIGHT),
        interlaced=frame.interlaced and not orientation.swap,
    )


def full_chroma(frame: Frame) -> Frame:
    """The frame with a chroma sample for each pixel, so that it can be cut anywhere."""
    if frame.color.subsampling == (1, 1):
        return frame
    width, height = frame.size
    planes = (
        plane.repeat(down, axis=0).repeat(across, axis=1)[:height, :width]
        for plane, (across, down) in zip(frame.planes, frame.shrinks, strict=True)
    )
    color = replace(frame.color, subsampling=(1, 1), chroma_site=(0.5, 0.5))
    return replace(frame, planes=tuple(planes), color=color)


def _plane_sizes(frame: Frame, size: Size) -> list[Size]:
    return [(-(-size[0] // across), -(-size[1] // down)) for across, down in frame.shrinks]


def scaled(frame: Frame, size: Size, nearest: bool = False, sharp: bool = True) -> Frame:
    """The same picture in `size` stored pixels."""
    if size == frame.size:
        return frame
    if frame.interlaced and size[1] % 4 == 0:
        return frame.by_field(lambda field: scaled(field, (size[0], size[1] // 2), nearest))
    if frame.interlaced:  # no whole fields fit, so keep one and not a blend of both
        frame = replace(frame.with_planes(plane[::2] for plane in frame.planes), interlaced=False)
    planes = []
    for index, (plane, wanted) in enumerate(
        zip(frame.planes, _plane_sizes(frame, size), strict=True)
    ):
        if nearest:
            columns, rows = (
                ((np.arange(new) + 0.5) * old / new).astype(int)
                for new, old in zip(wanted, plane.shape[1::-1], strict=True)
            )
            planes.append(plane[rows][:, columns])
        elif frame.alpha and index < 3:
            planes.append(_scaled_by_alpha(frame, plane, wanted))
        else:
            result = resized(plane, wanted, sharp and not frame.alpha)
            planes.append(
                result.clip(0, int(frame.color.peak)) if 8 < frame.color.depth < 16 else result
            )
    return frame.with_planes(planes)


def _scaled_by_alpha(frame: Frame, plane: Array, size: Size) -> Array:
    """Weighted by alpha, so that the colour of transparent pixels does not bleed in."""
    weight = resized(frame.opacity.astype(np.float32), (plane.shape[1], len(plane))) + np.float32(
        1e-4
    )
    total = resized(weight, size)
    if plane.ndim == 2:
        return as_samples(resized(plane * weight, size) / total, frame)
    colors = resized(plane * weight[..., None], size) / total[..., None]
    colors[..., 3] = total - 1e-4
    return as_samples(colors, frame)


def _flat(frame: Frame, color: Triple, alpha: float) -> Sequence[Array]:
    """One colour's value in each of the frame's planes."""
    samples = np.append(frame.color.samples(color), alpha * frame.color.peak)
    return list(samples[: len(frame.planes)]) if frame.color.yuv else [samples]


def padded(frame: Frame, margins: Margins, color: Triple = (0, 0, 0)) -> Frame:
    """An upright frame with margins, which are transparent if it has alpha."""
    if not any(margins):
        return frame
    top, right, bottom, left = margins
    if left % frame.color.subsampling[0] or top % frame.color.subsampling[1]:
        frame = full_chroma(frame)
    width, height = frame.size
    sizes = _plane_sizes(frame, (width + left + right, height + top + bottom))
    fills = _flat(frame, (0, 0, 0), 0) if frame.alpha else _flat(frame, color, 1)
    planes = []
    for plane, size, fill, (across, down) in zip(
        frame.planes, sizes, fills, frame.shrinks, strict=True
    ):
        result = np.full((*size[::-1], *plane.shape[2:]), as_samples(fill, frame))
        window = result[max(top, 0) // down :, max(left, 0) // across :]
        kept = plane[max(-top, 0) // down :, max(-left, 0) // across :]
        kept = kept[: len(window), : window.shape[1]]
        window[: len(kept), : kept.shape[1]] = kept
        planes.append(result)
    (x0, y0, x1, y1), (across_step, down_step) = frame.geometry.box, frame.grids[0].step
    box = (
        x0 - left * across_step,
        y0 - top * down_step,
        x1 + right * across_step,
        y1 + bottom * down_step,
    )
    return replace(frame, planes=tuple(planes), geometry=replace(frame.geometry, box=box))


def evened(frame: Frame) -> Frame:
    """The frame with its last row or column repeated, where that makes its size even."""
    width, height = frame.size
    if not (width % 2 or height % 2):
        return frame
    sizes = _plane_sizes(frame, (width + width % 2, height + height % 2))
    return frame.with_planes(
        np.pad(plane, [(0, h - len(plane)), (0, w - plane.shape[1]), (0, 0)][: plane.ndim], "edge")
        for plane, (w, h) in zip(frame.planes, sizes, strict=True)
    )


def centered(inner: Size, outer: Size) -> Margins:
    across, down = outer[0] - inner[0], outer[1] - inner[1]
    return down // 2, across - across // 2, down - down // 2, across // 2


def fitted(shown: tuple[float, float], size: Size, cover: bool = False) -> Size:
    """The size with the shape of `shown` that just fits inside `size`, or just covers it."""
    scale = (max if cover else min)(size[0] / shown[0], size[1] / shown[1])
    return max(round(shown[0] * scale), 1), max(round(shown[1] * scale), 1)


def transparent(frame: Frame) -> bool:
    return bool(frame.alpha and frame.opacity.min() < frame.color.peak)


def flattened(frame: Frame, background: Triple) -> Frame:
    """The frame laid over a colour."""
    planes = frame.planes[:3]
    if transparent(frame):
        import cv2

        share = frame.opacity * np.float32(1 / frame.color.peak)
        mixed = []
        for plane, fill in zip(planes, _flat(frame, background, 1), strict=False):
            weight = resized(share, (plane.shape[1], len(plane)))
            wide = plane if plane.dtype == np.uint8 else plane.astype(np.float32)
            back = np.full_like(wide, as_samples(fill, frame))
            blend = cv2.blendLinear(wide, back, weight, 1 - weight)
            mixed.append(blend if plane.dtype == np.uint8 else as_samples(blend, frame))
        planes = tuple(mixed)
    return replace(frame, planes=planes, alpha=False)
