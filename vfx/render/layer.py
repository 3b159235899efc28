"""A result as a layer: only what the effects add, on transparency, to be laid over the source."""

from collections.abc import Mapping

import cv2
import numpy as np

from vfx.core.color import Array
from vfx.core.frame import Frame
from vfx.core.reshape import as_samples, full_chroma, resized
from vfx.render.fusion import Opacity
from vfx.render.gl.shader_pass import range_of
from vfx.render.software.rgba import as_floats, pixels_of

_YUV_ROUNDING = 2.5  # codes by which a channel may be off, after two conversions to RGB


def empty_layer(frame: Frame) -> Frame:
    return _with_alpha(frame, np.zeros(frame.size[::-1], np.float32))


def layer_of(before: Frame, after: Frame, mattes: Mapping[Opacity, Array]) -> Frame:
    """The layer that gives `after` when it is laid over `before`.

    `mattes` say, in 16 bits, how much of each pixel the effects of each kind have covered.
    """
    covered = {kind: matte * np.float32(1 / 65535) for kind, matte in mattes.items()}
    alpha = _least_alpha(before, after)
    if "soft" in covered:
        alpha = np.maximum(alpha, covered["soft"])
    if "solid" in covered:
        alpha = np.maximum(alpha, covered["solid"] * _changed(before, after))
    if "moved" in covered:
        alpha = np.maximum(alpha, _in_whole_blocks(covered["moved"], before))
    if before.alpha:  # where the source is transparent, the result is all the effects' own
        alpha[(before.opacity == 0) & (after.opacity > 0)] = 1

    planes = list(after.planes)
    for index, (old, new) in enumerate(zip(before.planes[:3], after.planes, strict=False)):
        weight = resized(alpha, (old.shape[1], len(old)))
        weight = np.where(weight > 0, weight, 1).reshape(*weight.shape, *[1] * (old.ndim - 2))
        planes[index] = as_samples(old + (new.astype(np.float32) - old) / weight, after)
    if after.alpha:
        alpha *= after.opacity / np.float32(after.color.peak)
    return _with_alpha(after.with_planes(planes), alpha)


def _with_alpha(frame: Frame, alpha: Array) -> Frame:
    frame, levels = frame.with_alpha(), as_samples(alpha * frame.color.peak, frame)
    if frame.color.yuv:
        return frame.with_planes([*frame.planes[:3], levels])
    pixels = frame.planes[0] * (levels > 0)[..., None]
    pixels[..., 3] = levels
    return frame.with_planes([pixels])


def _least_alpha(before: Frame, after: Frame) -> Array:
    """The least alpha at which a colour that the format can show makes each pixel's change."""
    old, new = (as_floats(pixels_of(frame)) for frame in (before, after))
    color = before.color
    brightest = cv2.max(new, 1.0) if color.depth == 32 else np.float32(range_of(color)[1])
    slack = np.float32(_YUV_ROUNDING / color.spans[0] if color.yuv else 1e-6)
    room = np.where(new > old, brightest - old, old)
    needed = cv2.split(np.clip((cv2.absdiff(new, old) - slack) / (np.abs(room) + slack), 0, 1))
    least = cv2.max(cv2.max(needed[0], needed[1]), needed[2])
    return np.asarray(least)


def _changed(before: Frame, after: Frame) -> Array:
    """Whether any sample of each pixel differs."""
    pairs = zip(after.planes, before.planes, strict=True)
    differences = full_chroma(after.with_planes(new != old for new, old in pairs)).planes
    if after.color.yuv:
        return np.asarray(np.logical_or.reduce(differences))
    return np.asarray(differences[0][..., : 4 if after.alpha else 3].any(axis=2))


def _in_whole_blocks(covered: Array, frame: Frame) -> Array:
    """A coverage grown to all the pixels of each chroma sample that it could have reached."""
    across, down = frame.color.subsampling
    if (across, down) == (1, 1):
        return covered
    block = np.ones((down + 2, across + 2), np.uint8)
    blocks = cv2.dilate(covered, block, anchor=(1, 1))[::down, ::across]
    return blocks.repeat(down, axis=0).repeat(across, axis=1)[: len(covered), : covered.shape[1]]
