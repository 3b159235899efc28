"""Converts frames to the RGBA pixels that a dialect's shader expects, and its result back.

Eight-bit frames become bytes. Deeper ones become floats, in which 1 is reference white.
"""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil

import cv2
import numpy as np

from vfx.core.color import Array, ColorSpace
from vfx.core.frame import Frame, Orientation
from vfx.core.reshape import Size, as_samples, resized
from vfx.effects.imaging.mixing import copied, mixed
from vfx.render.gl.shader_pass import Viewport, holds_bytes, range_of, tolerance_of

_Slices = tuple[slice, slice]  # rows and columns


def _white(color: ColorSpace) -> int:
    """Return the value of reference white in a frame's RGBA pixels."""
    return 255 if holds_bytes(color) else 1


def allows_planar_output(frame: Frame) -> bool:
    """Whether a shader can write a frame's planes itself, in blocks of 4 by 2 pixels."""
    width, height = frame.size
    is_8_bit_420 = frame.color.subsampling == (2, 2) and holds_bytes(frame.color)
    has_whole_blocks = width % 4 == 0 and height % 2 == 0
    return (
        is_8_bit_420 and has_whole_blocks and not (frame.alpha or frame.geometry.orientation.swap)
    )


def stored_slices(window: Viewport, size: Size, orientation: Orientation) -> _Slices:
    """Return the stored rows and columns of a window of upright pixels, which are `size` in all."""
    if orientation.flip_x:
        window = window._replace(x=size[0] - window.x - window.width)
    if orientation.flip_y:
        window = window._replace(y=size[1] - window.y - window.height)
    rows, columns = window.slices
    return (columns, rows) if orientation.swap else (rows, columns)


def pixels_of(frame: Frame) -> Array:
    """Return a frame as RGBA, in the orientation in which it is stored."""
    color = frame.color
    is_bytes = holds_bytes(color)
    if not color.yuv:
        pixels = frame.with_alpha().planes[0]
        return pixels if is_bytes else np.asarray(pixels * (1 / _channel_spans(color)))

    width, height = frame.size
    across, down = color.subsampling
    chroma_height, chroma_width = frame.planes[1].shape
    enlarged_size = chroma_width * across, chroma_height * down
    chroma = [resized(plane, enlarged_size)[:height, :width] for plane in frame.planes[1:3]]
    yuv = cv2.merge([frame.planes[0], *chroma])
    if not is_bytes:
        yuv = yuv.astype(np.float32)
    rgb = cv2.transform(yuv, color.samples_to_rgb(_white(color)))
    pixels = cv2.cvtColor(rgb, cv2.COLOR_RGB2RGBA)
    if not is_bytes:
        pixels.clip(*range_of(color), out=pixels)
    if frame.alpha:
        pixels[..., 3] = frame.opacity if is_bytes else frame.opacity * (1 / color.peak)
    return pixels


def _channel_spans(color: ColorSpace) -> Array:
    """Return an RGB frame's samples for opaque white."""
    return np.array([*color.spans, color.peak], np.float32)


def as_floats(pixels: Array) -> Array:
    """Return RGBA pixels with white at 1, whatever their depth."""
    return np.asarray(pixels * np.float32(1 / 255)) if pixels.dtype == np.uint8 else pixels


def with_every_plane_at(frame: Frame, size: Size) -> Frame:
    """Return an opaque frame at another size, with a chroma sample for each pixel."""
    planes = tuple(resized(plane, size) for plane in frame.planes)
    return replace(frame, planes=planes, color=frame.color.with_full_chroma())


def bled(pixels: Array) -> Array:
    """Return RGBA pixels in which each transparent one has the colour of its visible neighbours."""
    alpha = cv2.extractChannel(pixels, 3)
    beside = (alpha == 0) & (cv2.dilate(alpha, np.ones((3, 3), np.uint8)) > 0)
    rows, columns = np.nonzero(beside)
    down, across = np.mgrid[-1:2, -1:2].reshape(2, 1, 9)
    near_rows = np.clip(rows[:, None] + down, 0, len(pixels) - 1)
    near_columns = np.clip(columns[:, None] + across, 0, pixels.shape[1] - 1)
    near = pixels[near_rows, near_columns].astype(np.float32)
    colors = (near[..., :3] * near[..., 3:]).sum(axis=1) / near[..., 3:].sum(axis=1)
    result = pixels.copy()
    result[rows, columns, :3] = np.rint(colors) if pixels.dtype == np.uint8 else colors
    return result


def faded(before: Array, after: Array, weight: float | Array, alpha: bool) -> Array:
    """Cross-fade two RGBA pictures. Without `alpha`, their fourth channels mean nothing."""
    under = replace(Frame.of(before), alpha=alpha)
    return mixed(under, under.with_planes([after]), weight).planes[0]


def frame_with(frame: Frame, before: Array, after: Array, visible_only: bool) -> Frame:
    """Return a frame changed where `after` differs from `before`. Every other sample stays exact.

    With `visible_only`, a pixel that is transparent in both counts as the same.
    """
    if holds_bytes(frame.color):
        changed = cv2.compare(_as_words(before), _as_words(after), cv2.CMP_NE)
    else:
        tolerance = tolerance_of(frame.color)
        same = cv2.inRange(cv2.absdiff(before, after), (0,) * 4, (tolerance,) * 4)
        changed = 255 - same
    if visible_only:
        changed[(before[..., 3] == 0) & (after[..., 3] == 0)] = 0
    return patched(frame, _as_planes(after, frame), changed)


def frame_with_part(
    frame: Frame, before: Array, after: Array, part: _Slices, visible_only: bool
) -> Frame:
    """Return the same as `frame_with`, where `after` has only a part of the pixels."""
    if after.shape == before.shape:
        return frame_with(frame, before, after, visible_only)
    across, down = frame.color.subsampling
    rows, columns = part
    top, left = rows.start - rows.start % down, columns.start - columns.start % across
    bottom, right = ceil(rows.stop / down) * down, ceil(columns.stop / across) * across
    # The part with the rest of its chroma samples' pixels, and where it lies in that.
    around = np.s_[top:bottom, left:right]
    inner = np.s_[rows.start - top : rows.stop - top, columns.start - left : columns.stop - left]
    piece = frame.part(range(left, right), range(top, bottom))
    extended = before[around].copy()
    extended[inner] = after
    drawn = frame_with(piece, before[around], extended, visible_only)
    if drawn is piece:
        return frame
    result = copied(frame)
    targets = result.part(range(left, right), range(top, bottom)).planes
    for target, new, shrink in zip(targets, drawn.planes, frame.shrinks, strict=True):
        where = inner if shrink == (1, 1) else ...
        target[where] = new[where]
    return result


def _as_planes(pixels: Array, frame: Frame) -> list[Array]:
    """Convert RGBA pixels to planes like the frame's. Deep samples are left as floats."""
    color = frame.color
    if not color.yuv:
        return [pixels if holds_bytes(color) else pixels * _channel_spans(color)]
    white = _white(color)
    matrix = color.rgb_to_samples(white)
    rgb = cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB)
    yuv = cv2.transform(rgb, matrix)
    if color.subsampling == (1, 1):
        planes = list(cv2.split(yuv))
    else:
        _, blue, red = cv2.split(cv2.transform(_at_chroma_size(rgb, frame), matrix))
        planes = [cv2.extractChannel(yuv, 0), blue, red]
    if frame.alpha:
        planes.append(pixels[..., 3] * (color.peak / white))
    return planes


def planes_of(frame: Frame, blocks: Array, y_up: bool) -> list[Array]:
    """Unpack what core.glsl writes under VFX_PLANAR: luma, both chromas, and where they changed."""
    upper_luma, lower_luma, chroma, marks = cv2.split(blocks.view(np.int32))
    blue, red = cv2.split(chroma.view(np.uint16).reshape(*chroma.shape, 2))
    luma = np.stack([upper_luma, lower_luma], axis=1).reshape(2 * len(upper_luma), -1)
    store = frame.geometry.orientation.with_y_up(y_up).store
    return [store(plane.view(np.uint8)) for plane in (luma, blue, red, marks.astype(np.uint16))]


def is_partly_unchanged(before: Array, luma: Array, color: ColorSpace) -> bool:
    """Whether a tenth of the picture may be as it was, judging by the luma of some of it."""
    *weights, black = color.rgb_to_samples(255)[0].astype(np.float32)
    old_luma = before[::16, ::16, :3] @ np.array(weights) + black
    is_same = np.abs(old_luma - luma[::16, ::16]) < 0.55
    return bool(is_same.mean() > 0.1)


def patched(frame: Frame, planes: Sequence[Array], changed: Array) -> Frame:
    """Return a frame with the samples of `planes` wherever `changed` is not 0."""
    if not cv2.countNonZero(changed):
        return frame
    masks = _yuv_masks(changed, frame) if frame.color.yuv else [changed]
    results = []
    for old, new, mask in zip(frame.planes, planes, masks, strict=False):
        samples = new if new.dtype == old.dtype else as_samples(new, frame)
        results.append(cv2.copyTo(samples, mask, old.copy()))
    return frame.with_planes(results)


def _yuv_masks(changed: Array, frame: Frame) -> list[Array]:
    """Return a mask for each of Y, U, V and alpha, in whole chroma samples."""
    chroma = changed if changed.shape == frame.planes[1].shape else _at_chroma_size(changed, frame)
    # A speck that is the same only by chance would clash with its neighbours' new chroma.
    chroma = cv2.morphologyEx(chroma, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    width, height = frame.size
    across, down = frame.color.subsampling
    enlarged = cv2.resize(chroma, None, fx=across, fy=down, interpolation=cv2.INTER_NEAREST)
    full_size = enlarged[:height, :width]
    return [full_size, chroma, chroma, full_size]


def _as_words(pixels: Array) -> Array:
    """View each pixel's four bytes as one integer."""
    return pixels.view(np.int32)[..., 0]


def _at_chroma_size(image: Array, frame: Frame) -> Array:
    """Return the mean of an image over each chroma sample's pixels."""
    height, width = frame.planes[1].shape
    across, down = frame.color.subsampling
    missing_rows = height * down - image.shape[0]
    missing_columns = width * across - image.shape[1]
    if missing_rows or missing_columns:
        image = cv2.copyMakeBorder(image, 0, missing_rows, 0, missing_columns, cv2.BORDER_REPLICATE)
    return resized(image, (width, height))
