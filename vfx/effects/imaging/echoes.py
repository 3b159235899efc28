"""Cutting a subject out of a frame, and laying such cut-outs behind the subject of a later one."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from vfx.core.color import Array
from vfx.core.frame import Frame
from vfx.core.reshape import resized, scaled
from vfx.effects.imaging.canvas import YCC, to_bytes
from vfx.effects.imaging.mixing import PixelBox, copied, mixed
from vfx.values.units import Rgba

_LEAST_LINES = 500
_TAKEOVER_GAIN = 6
_DARKEST_TINT = 0.75  # of the colour's own brightness, so that a dark subject still glows


class Echo(NamedTuple):
    """A part of an earlier frame, and how much of each of its pixels is to show."""

    box: PixelBox
    picture: Frame  # of that box
    coverage: Array  # of that box, from 0 to 255

    @classmethod
    def cut(cls, frame: Frame, coverage: Array) -> "Echo | None":
        """The echo of what a map of any size covers, or None if that is nothing."""
        box = PixelBox.around(coverage, frame)
        if box is None:
            return None
        picture, levels = box.crop(frame), box.of_map(coverage, frame.size)
        if frame.alpha:
            levels = cv2.multiply(
                levels, to_bytes(picture.opacity, 255 / frame.color.peak), scale=1 / 255
            )
            picture = copied(picture)
            picture.opacity[...] = frame.color.peak  # which is in the coverage now
        return cls(box, picture, levels)

    def detached(self, tint: Rgba) -> "Echo":
        """A tinted copy that keeps neither the whole frame alive, nor its decoder's buffer."""
        picture = replace(copied(tinted(self.picture, tint)), decoded=None)
        return Echo(self.box, picture, self.coverage.copy())

    def faded(self, opacity: float) -> "Echo":
        table = np.rint(np.arange(256) * opacity).astype(np.uint8)
        return self._replace(coverage=cv2.LUT(self.coverage, table))


def reduced(frame: Frame) -> Frame:
    """A frame at the size that echoes are made at. They are faint, so a large one is halved."""
    across, down = frame.color.subsampling
    while not frame.alpha and min(frame.size) >= 2 * _LEAST_LINES:
        width, height = frame.size
        if width % (2 * across) or height % (2 * down):
            break
        halves = (resized(plane, (plane.shape[1] // 2, len(plane) // 2)) for plane in frame.planes)
        frame = replace(frame, planes=tuple(halves), decoded=None)
    return frame


def with_echoes(frame: Frame, small: Frame, echoes: Sequence[Echo], subject: Array | None) -> Frame:
    """A frame with some echoes on it, the oldest first, or the same frame if none shows.

    They were cut from frames like `small`, which is this one reduced. They lie behind what
    `subject` covers, which is a map of that size from 0 to 255.
    """
    union = PixelBox.union(echo.box for echo in echoes)
    layered, covered = copied(union.crop(small)), np.zeros(union.size[::-1], np.uint8)
    for echo in echoes:
        place = echo.box.inside(union)
        place.paste(mixed(place.crop(layered), echo.picture, echo.coverage), layered)
        cv2.max(place.of(covered), echo.coverage, place.of(covered))
    scale = frame.size[0] // small.size[0]
    # A reduced picture is softer, so it takes the frame's place only as far as echoes show on it.
    weight = to_bytes(covered, 255 if scale == 1 else _TAKEOVER_GAIN)
    if subject is not None:
        weight = cv2.min(weight, cv2.bitwise_not(union.of(subject)))
    if not cv2.hasNonZero(weight):
        return frame
    box, result = PixelBox(*(scale * side for side in union)), copied(frame)
    layered = scaled(replace(layered, interlaced=False), box.size, sharp=False)
    box.paste(mixed(box.crop(frame), layered, weight), result)
    return result


def tinted(layer: Frame, tint: Rgba) -> Frame:
    """A picture in shades of one colour, by as much as that colour's alpha."""
    if not tint.a:
        return layer
    color = layer.color
    # Each channel's shade is an offset, and a gain on the picture's own brightness.
    full = color.native(tint[:3]) * color.spans
    gains = full * (1 - _DARKEST_TINT) / color.spans[0] * tint.a
    offsets = (full * _DARKEST_TINT + color.zeros) * tint.a - gains * color.zeros[0]
    if color.yuv:
        luma = layer.planes[0]
        planes = [
            cv2.addWeighted(plane, 1 - tint.a, resized(luma, plane.shape[::-1]), gain, offset)
            for plane, gain, offset in zip(layer.planes, gains, offsets, strict=False)
        ]
        planes += layer.planes[3:]
    else:
        matrix = np.eye(4, 5)
        matrix[:3, :3] = np.eye(3) * (1 - tint.a) + np.outer(gains, YCC.from_rgb[0])
        matrix[:3, 4] = offsets
        planes = [cv2.transform(layer.planes[0], matrix)]
    if 8 < color.depth < 16:  # whose samples have room for more than they may hold
        planes = [plane.clip(0, int(color.peak)) for plane in planes]
    return layer.with_planes(planes)
