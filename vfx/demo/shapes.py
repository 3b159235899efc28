"""Painting flat shapes with smooth edges."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from vfx.core.color import Array
from vfx.values.units import read_color

_FINE = 16  # OpenCV takes coordinates in sixteenths of a pixel


def rgb(color: str) -> Array:
    return np.array(read_color(color)[:3], np.float32)


class Easel:
    """Positions are in units of its height."""

    def __init__(self, width: int, height: int) -> None:
        self.colors = np.zeros((height, width, 3), np.float32)  # premultiplied
        self.alpha = np.zeros((height, width, 1), np.float32)
        self.height = height
        self.x = (np.arange(width, dtype=np.float32)[None] + 0.5) / height
        self.y = (np.arange(height, dtype=np.float32)[:, None] + 0.5) / height

    def paint(self, cover: Array | float, color: Array | str) -> None:
        share = np.broadcast_to(np.clip(np.float32(cover), 0, 1), self.alpha.shape[:2])[..., None]
        self.colors += share * ((rgb(color) if isinstance(color, str) else color) - self.colors)
        self.alpha += share * (1 - self.alpha)

    def gradient(self, stops: dict[float, str]) -> Array:
        """Colours from top to bottom."""
        channels = np.array([rgb(color) for color in stops.values()]).T
        return np.stack([np.interp(self.y, list(stops), c) for c in channels], -1).astype(
            np.float32
        )

    def inside(self, distance: Array) -> Array:
        return np.asarray(np.clip(0.5 + distance * self.height, 0, 1))

    def distance(self, x: float, y: float, stretch: float = 1) -> Array:
        return np.asarray(np.hypot((self.x - x) / stretch, self.y - y))

    def disc(self, x: float, y: float, radius: float, stretch: float = 1) -> Array:
        return self.inside(radius - self.distance(x, y, stretch))

    def polygons(self, shapes: Iterable[Sequence[tuple[float, float]] | Array]) -> Array:
        cover = np.zeros(self.alpha.shape[:2], np.uint8)
        for shape in shapes:
            points = np.rint((np.array(shape) * self.height - 0.5) * _FINE).astype(np.int32)
            cv2.fillPoly(cover, [points], 255, cv2.LINE_AA, shift=4)
        return np.asarray(cover / np.float32(255))

    def box(self, left: float, top: float, right: float, bottom: float) -> Array:
        return self.polygons([[(left, top), (right, top), (right, bottom), (left, bottom)]])

    def pixels(self) -> Array:
        straight = np.dstack([self.colors / np.maximum(self.alpha, 1e-6), self.alpha])
        pixels = np.rint(straight.clip(0, 1) * 255).astype(np.uint8)
        return np.asarray(pixels[..., :3] if pixels[..., 3].min() == 255 else pixels)
