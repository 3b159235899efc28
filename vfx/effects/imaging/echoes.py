"""Cutting a subject out of a frame, and laying such cut-outs behind the subject of a later one."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from vfx.core.color import Array
from vfx.core.frame import Frame
from vfx.core.reshape import as_samples, resized
from vfx.effects.imaging.canvas import Canvas
from vfx.effects.imaging.mixing import Window, mixed
from vfx.values.units import Rgba

_DARKEST_TINT = 0.6  # of the colour's own brightness, so that a dark subject still glows


class Echo(NamedTuple):
    """The part of an earlier frame that the subject covered."""

    window: Window
    picture: Frame  # of that window
    coverage: Array  # of that window, from 0 to 255

    @classmethod
    def cut(cls, frame: Frame, coverage: Array) -> "Echo | None":
        """The echo of what a map of the frame's size covers, or None if that is nothing."""
        if frame.alpha:
            alpha = cv2.convertScaleAbs(frame.opacity, alpha=255 / frame.color.peak)
            coverage = cv2.multiply(coverage, alpha, scale=1 / 255)
        window = Window.around(coverage, frame)
        if window is None:
            return None
        # Copies, so that the whole frame and its decoder's buffer can go.
        planes = [plane.copy() for plane in window.crop(frame).planes]
        picture = Frame(tuple(planes), frame.color, frame.geometry, frame.alpha)
        return cls(window, picture, window.of(coverage).copy())


def with_echoes(
    frame: Frame, echoes: Sequence[tuple[Echo, float]], room: Array, tint: Rgba
) -> Frame:
    """A frame with some echoes on it, each at its opacity, or the same frame if none shows.

    `room` says how much of them may show on each pixel, from 0 to 255.
    """
    lefts, tops, rights, bottoms = zip(*(echo.window for echo, _ in echoes), strict=True)
    window = Window(min(lefts), min(tops), max(rights), max(bottoms))
    under = window.crop(frame)
    layer, opacity = _stacked(under, window, echoes)
    weight = cv2.multiply(opacity, window.of(room), scale=1 / 255**2, dtype=cv2.CV_32F)
    if not cv2.hasNonZero(weight):
        return frame
    if tint.a:
        layer = _tinted(layer, tint)
    if layer.alpha:  # which is in the weight already
        layer.opacity[...] = layer.color.peak
    return window.pasted(mixed(under, layer, weight), frame)


def _stacked(
    under: Frame, window: Window, echoes: Sequence[tuple[Echo, float]]
) -> tuple[Frame, Array]:
    """For each pixel of a window, the colour and the opacity of its strongest echo.

    Unlike a pile of see-through echoes, this keeps each outline clean, and needs only copying.
    """
    layer = under.with_planes(plane.copy() for plane in under.planes)
    strongest = np.zeros(window.size[::-1], np.uint8)
    for echo, opacity in echoes:
        place = echo.window.inside(window)
        levels = cv2.LUT(echo.coverage, np.rint(np.arange(256) * opacity).astype(np.uint8))
        so_far = place.of(strongest)
        cv2.max(so_far, levels, so_far)
        # Of two that are equally strong, the newer is in front.
        wins = {(1, 1): cv2.min(cv2.compare(levels, so_far, cv2.CMP_EQ), levels)}
        for target, plane, shrink in zip(
            place.crop(layer).planes, echo.picture.planes, layer.shrinks, strict=True
        ):
            if shrink not in wins:
                wins[shrink] = resized(wins[1, 1], (plane.shape[1], len(plane)))
            cv2.copyTo(plane, wins[shrink], target)
    return layer, strongest


def _tinted(layer: Frame, tint: Rgba) -> Frame:
    """A picture in shades of one colour, by as much as that colour's alpha."""
    color = layer.color
    brightness = Canvas(layer).ycc(layer.size)[0] / np.float32(255)
    shade = _DARKEST_TINT + (1 - _DARKEST_TINT) * brightness
    spans = color.native(tint[:3]) * color.spans
    if color.yuv:
        shades = (resized(shade, (plane.shape[1], len(plane))) for plane in layer.planes)
        planes = [
            each * np.float32(span) + np.float32(zero)
            for each, span, zero in zip(shades, spans, color.zeros, strict=False)
        ]
    else:
        planes = [cv2.transform(shade, np.c_[np.append(spans, 0), np.append(color.zeros, 0)])]
    tinted = layer.with_planes([*(as_samples(plane, layer) for plane in planes), *layer.planes[3:]])
    return layer.with_planes(
        cv2.addWeighted(old, 1 - tint.a, new, tint.a, 0)
        for old, new in zip(layer.planes, tinted.planes, strict=True)
    )
