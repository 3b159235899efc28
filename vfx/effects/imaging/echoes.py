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
from vfx.effects.imaging.mixing import Window, copied, mixed
from vfx.values.units import Rgba

_LEAST_LINES = 500
_DARKEST_TINT = 0.6  # of the colour's own brightness, so that a dark subject still glows


class Echo(NamedTuple):
    """A part of an earlier frame, and how much of each of its pixels is to show."""

    window: Window
    picture: Frame  # of that window
    coverage: Array  # of that window, from 0 to 255

    @classmethod
    def cut(cls, frame: Frame, coverage: Array) -> "Echo | None":
        """The echo of what a map of any size covers, or None if that is nothing."""
        window = Window.around(coverage, frame)
        if window is None:
            return None
        picture, levels = window.crop(frame), window.of_map(coverage, frame.size)
        if frame.alpha:
            levels = cv2.multiply(
                levels, to_bytes(picture.opacity, 255 / frame.color.peak), scale=1 / 255
            )
        return cls(window, picture, levels)

    def detached(self) -> "Echo":
        """A copy that keeps neither the whole frame alive, nor its decoder's buffer."""
        picture = replace(copied(self.picture), decoded=None)
        return Echo(self.window, picture, self.coverage.copy())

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


def with_echoes(frame: Frame, echoes: Sequence[Echo], scale: int, room: Array, tint: Rgba) -> Frame:
    """A frame with some echoes on it, the oldest first, or the same frame if none shows.

    They were cut from frames that are `scale` times as small. `room` is a map of any size, which
    says how much of them may show, from 0 to 255.
    """
    union = Window.union(echo.window for echo in echoes)
    window = Window(*(scale * side for side in union))
    under = window.crop(frame)
    layer, opacity = _stacked(scaled(replace(under, interlaced=False), union.size), union, echoes)
    opacity, room = resized(opacity, window.size), window.of_map(room, frame.size)
    weight = cv2.multiply(opacity, room, scale=1 / 255)
    if not cv2.hasNonZero(weight):
        return frame
    if tint.a:
        layer = _tinted(layer, tint)
    if layer.alpha:  # which is in the weight already
        layer.opacity[...] = layer.color.peak
    layer = scaled(layer, window.size, sharp=False)
    result = copied(frame)
    window.paste(mixed(under, layer, weight), result)
    return result


def _stacked(under: Frame, window: Window, echoes: Sequence[Echo]) -> tuple[Frame, Array]:
    """For each pixel of a window, the colour and the opacity of its strongest echo.

    Unlike a pile of see-through echoes, this keeps each outline clean, and needs only copying.
    """
    layer = copied(under)
    strongest = np.zeros(window.size[::-1], np.uint8)
    for echo in reversed(echoes):  # so that of two that are equally strong, the newer is in front
        place = echo.window.inside(window)
        so_far = place.of(strongest)
        wins = {(1, 1): cv2.subtract(echo.coverage, so_far)}
        cv2.max(so_far, echo.coverage, so_far)
        targets = place.crop(layer).planes
        for target, plane, shrink in zip(targets, echo.picture.planes, layer.shrinks, strict=True):
            if shrink not in wins:
                wins[shrink] = resized(wins[1, 1], (plane.shape[1], len(plane)))
            cv2.copyTo(plane, wins[shrink], target)
    return layer, strongest


def _tinted(layer: Frame, tint: Rgba) -> Frame:
    """A picture in shades of one colour, by as much as that colour's alpha."""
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
