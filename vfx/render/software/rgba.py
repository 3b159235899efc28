"""Frames as the upright RGBA pixels that a dialect's shader expects, and its result as planes again.

Eight-bit frames become bytes. Deeper ones become floats, in which 1 is reference white.
"""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from vfx.core.color import Array, ColorSpace
from vfx.core.frame import Frame, Orientation
from vfx.core.reshape import Size, as_samples, resized
from vfx.render.gl.shader_runner import holds_bytes, range_of, tolerance_of


def _unit(color: ColorSpace) -> int:
    """The value of reference white in the pixels."""
    return 255 if holds_bytes(color) else 1


def to_codes(color: ColorSpace) -> Array:
    """The matrix from R, G, B and a 1 to a frame's samples."""
    return np.asarray(np.c_[color.from_rgb * np.array(color.spans)[:, None], color.zeros])


def is_plain(frame: Frame) -> bool:
    """Whether a shader can write its planes itself, in blocks of 4 by 2 pixels."""
    (width, height), color, turn = frame.size, frame.color, frame.geometry.orientation
    awkward = frame.alpha or turn.swap or width % 4 or height % 2
    return color.subsampling == (2, 2) and _unit(color) == 255 and not awkward


def shown(stored: Array, orientation: Orientation, y_up: bool) -> Array:
    """Stored pixels turned upright, with the bottom row first if `y_up`."""
    turned = cv2.transpose(stored) if orientation.swap else stored
    return _flipped(turned, orientation.flip_x, orientation.flip_y != y_up)


def stored(shown: Array, orientation: Orientation, y_up: bool) -> Array:
    """The inverse of `shown`."""
    flipped = _flipped(shown, orientation.flip_x, orientation.flip_y != y_up)
    return cv2.transpose(flipped) if orientation.swap else flipped


def _flipped(pixels: Array, across: bool, down: bool) -> Array:
    return cv2.flip(pixels, -1 if across and down else int(across)) if across or down else pixels


def pixels_of(frame: Frame) -> Array:
    """The frame as RGBA, in the orientation in which it is stored."""
    color, unit = frame.color, _unit(frame.color)
    if not color.yuv:
        pixels = frame.with_alpha().planes[0]
        if unit == 255:
            return pixels
        return np.asarray(pixels * (1 / np.array([*color.spans, color.peak], np.float32)))
    (width, height), (across, down) = frame.size, color.subsampling
    whole = frame.planes[1].shape[1] * across, len(frame.planes[1]) * down
    chroma = [resized(plane, whole)[:height, :width] for plane in frame.planes[1:3]]
    merged = cv2.merge([frame.planes[0], *chroma])
    matrix = color.to_rgb * unit / color.spans
    colors = cv2.transform(
        merged if unit == 255 else merged.astype(np.float32), np.c_[matrix, -matrix @ color.zeros]
    )
    pixels = cv2.cvtColor(colors, cv2.COLOR_RGB2RGBA)
    if unit == 1:
        pixels.clip(*range_of(color), out=pixels)
    if frame.alpha:
        pixels[..., 3] = frame.opacity if unit == 255 else frame.opacity * (1 / color.peak)
    return pixels


def as_floats(pixels: Array) -> Array:
    """The result of `pixels_of`, with white at 1 whatever the frame's depth."""
    return np.asarray(pixels * np.float32(1 / 255)) if pixels.dtype == np.uint8 else pixels


def with_every_plane_at(frame: Frame, size: Size) -> Frame:
    """An opaque frame at another size, with a chroma sample for each pixel."""
    planes = tuple(resized(plane, size) for plane in frame.planes)
    return replace(frame, planes=planes, color=replace(frame.color, subsampling=(1, 1)))


def bled(pixels: Array) -> Array:
    """RGBA pixels in which a transparent one has the colour of the visible ones beside it."""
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


def faded(before: Array, after: Array, weight: Array, alpha: bool) -> Array:
    """A cross-fade in which a transparent colour counts for nothing."""
    # OpenCV divides by the sum of the weights plus a little, which large ones drown.
    old, new = (1 - weight) * 1e6, weight * 1e6
    plain = cv2.blendLinear(before, after, old, new)
    if not alpha:
        return plain
    mixed = cv2.blendLinear(
        before, after, old * (before[..., 3] + np.float32(1e-5)), new * after[..., 3]
    )
    mixed[..., 3] = plain[..., 3]
    return mixed


def frame_with(frame: Frame, before: Array, after: Array, visible_only: bool) -> Frame:
    """The frame, changed where `after` differs from `before`. Every other sample stays exact.

    With `visible_only`, a pixel that is transparent in both counts as the same.
    """
    color, unit = frame.color, _unit(frame.color)
    if unit == 255:
        changed = cv2.compare(_words(before), _words(after), cv2.CMP_NE)
    else:
        slack = tolerance_of(color)
        changed = 255 - cv2.inRange(cv2.absdiff(before, after), (0,) * 4, (slack,) * 4)
    if visible_only:
        changed[(before[..., 3] == 0) & (after[..., 3] == 0)] = 0
    if not color.yuv:
        planes = [
            after if unit == 255 else after * np.array([*color.spans, color.peak], np.float32)
        ]
    else:
        matrix = to_codes(color) / (unit, unit, unit, 1)
        colors = cv2.cvtColor(after, cv2.COLOR_RGBA2RGB)
        if color.subsampling == (1, 1):
            planes = list(cv2.split(cv2.transform(colors, matrix)))
        else:
            small = cv2.transform(_shrunk(colors, frame), matrix)
            planes = [cv2.extractChannel(cv2.transform(colors, matrix), 0), *cv2.split(small)[1:]]
        if frame.alpha:
            planes.append(after[..., 3] * (color.peak / unit))
    return patched(frame, planes, changed)


def planes_of(frame: Frame, blocks: Array, y_up: bool) -> list[Array]:
    """What core.glsl writes under VFX_PLANAR: luma, both chromas, and where those have changed."""
    upper, lower, colors, marks = cv2.split(blocks.view(np.int32))
    blue, red = cv2.split(colors.view(np.uint16).reshape(*colors.shape, 2))
    luma = np.stack([upper, lower], axis=1).reshape(2 * len(upper), -1)
    return [
        stored(plane.view(np.uint8), frame.geometry.orientation, y_up)
        for plane in (luma, blue, red, marks.astype(np.uint16))
    ]


def spares_some(before: Array, luma: Array, color: ColorSpace) -> bool:
    """Whether a tenth of the picture may be as it was, judging by the luma of some of it."""
    *weights, zero = to_codes(color)[0].astype(np.float32)
    old = before[::16, ::16, :3] @ (np.array(weights) / 255) + zero
    return bool((np.abs(old - luma[::16, ::16]) < 0.55).mean() > 0.1)


def patched(frame: Frame, planes: Sequence[Array], changed: Array) -> Frame:
    """The frame with new samples wherever a pixel has changed."""
    if not cv2.countNonZero(changed):
        return frame
    wheres = [changed]
    if frame.color.yuv:
        small = changed if changed.shape == frame.planes[1].shape else _shrunk(changed, frame)
        # A speck that is the same only by chance would clash with its neighbours' new chroma.
        small = cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
        (width, height), (across, down) = frame.size, frame.color.subsampling
        whole = cv2.resize(small, None, fx=across, fy=down, interpolation=cv2.INTER_NEAREST)
        wheres = [whole[:height, :width], small, small, whole[:height, :width]]
    results = []
    for old, new, where in zip(frame.planes, planes, wheres, strict=False):
        new = new if new.dtype == old.dtype else as_samples(new, frame)
        results.append(cv2.copyTo(new, where, old.copy()))
    return frame.with_planes(results)


def _words(pixels: Array) -> Array:
    return pixels.view(np.int32)[..., 0]


def _shrunk(image: Array, frame: Frame) -> Array:
    """The mean over each chroma sample's pixels."""
    (height, width), (across, down) = frame.planes[1].shape, frame.color.subsampling
    below, beside = height * down - len(image), width * across - image.shape[1]
    if below or beside:
        image = cv2.copyMakeBorder(image, 0, below, 0, beside, cv2.BORDER_REPLICATE)
    return resized(image, (width, height))
