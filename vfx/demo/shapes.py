"""Painting flat shapes with smooth edges."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from vfx.core.color import Array
from vfx.values.units import read_color

_FRACTION_BITS = 4  # OpenCV takes coordinates in fixed point.


def rgb(color: str) -> Array:
    return np.array(read_color(color)[:3], np.float32)


class Drawing:
    """A picture to paint on. Positions are in units of its height.

    A shape is an array of coverage, from 0 to 1 for each pixel.
    """

    def __init__(self, width: int, height: int) -> None:
        self.colors = np.zeros((height, width, 3), np.float32)  # premultiplied
        self.alpha = np.zeros((height, width, 1), np.float32)
        self.height = height
        self.x = (np.arange(width, dtype=np.float32)[None] + 0.5) / height
        self.y = (np.arange(height, dtype=np.float32)[:, None] + 0.5) / height

    def paint(self, shape: Array | float, color: Array | str) -> None:
        clipped = np.clip(np.float32(shape), 0, 1)
        coverage = np.broadcast_to(clipped, self.alpha.shape[:2])[..., None]
        if isinstance(color, str):
            color = rgb(color)
        self.colors += coverage * (color - self.colors)
        self.alpha += coverage * (1 - self.alpha)

    def gradient(self, stops: dict[float, str]) -> Array:
        """Return a vertical gradient through these colours, each at its own height."""
        channels = np.array([rgb(color) for color in stops.values()]).T
        ramps = [np.interp(self.y, list(stops), channel) for channel in channels]
        return np.stack(ramps, -1).astype(np.float32)

    def inside(self, distance: Array) -> Array:
        """Return the shape in which a signed distance is positive."""
        return np.asarray(np.clip(0.5 + distance * self.height, 0, 1))

    def distance(self, x: float, y: float, stretch: float = 1) -> Array:
        return np.asarray(np.hypot((self.x - x) / stretch, self.y - y))

    def disc(self, x: float, y: float, radius: float, stretch: float = 1) -> Array:
        return self.inside(radius - self.distance(x, y, stretch))

    def polygons(self, shapes: Iterable[Sequence[tuple[float, float]] | Array]) -> Array:
        coverage = np.zeros(self.alpha.shape[:2], np.uint8)
        for shape in shapes:
            in_pixels = np.array(shape) * self.height - 0.5
            points = np.rint(in_pixels * 2**_FRACTION_BITS).astype(np.int32)
            cv2.fillPoly(coverage, [points], 255, cv2.LINE_AA, shift=_FRACTION_BITS)
        return np.asarray(coverage / np.float32(255))

    def box(self, left: float, top: float, right: float, bottom: float) -> Array:
        return self.polygons([[(left, top), (right, top), (right, bottom), (left, bottom)]])

    def pixels(self) -> Array:
        """Return the picture as 8-bit RGB, with alpha if any of it is transparent."""
        straight = np.dstack([self.colors / np.maximum(self.alpha, 1e-6), self.alpha])
        pixels = np.rint(straight.clip(0, 1) * 255).astype(np.uint8)
        return np.asarray(pixels[..., :3] if pixels[..., 3].min() == 255 else pixels)
