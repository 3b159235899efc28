"""The picture beneath an effect, for effects that study it before they draw."""

from dataclasses import dataclass

import cv2
import numpy as np

from vfx.core.color import BT709, Array, ColorSpace
from vfx.core.frame import Box, Frame, Grid, per_frame
from vfx.core.reshape import resized
from vfx.values.units import Rgba

# Luma and two colour differences, full range, whatever the frame's own encoding.
_YCC = ColorSpace(BT709)


def blurred(image: Array, sigma: float) -> Array:
    """A Gaussian blur whose cost does not grow with its width."""
    height, width = image.shape[:2]
    shrink = 2 ** int(np.log2(max(sigma / 2, 1)))
    small = resized(image, (max(width // shrink, 1), max(height // shrink, 1)))
    return resized(cv2.GaussianBlur(small, (0, 0), sigma / shrink), (width, height))


@per_frame
def matte_of(picture: Frame) -> Array:
    """An RGB picture's alpha if it has any, else its brightness, as 16 bits."""
    pixels = picture.planes[0]
    levels = picture.opacity if picture.alpha else cv2.cvtColor(pixels, cv2.COLOR_RGBA2GRAY)
    scaled = np.clip(levels * np.float32(65535 / picture.color.peak), 0, 65535)
    return np.asarray(np.rint(scaled), np.uint16)


def laid_over(frame: Frame, matte: Array) -> Array:
    """An upright matte stretched over the source picture, on the frame's own pixels."""
    grid = frame.grids[0]
    reach = (1, frame.geometry.aspect) if grid.swap else (frame.geometry.aspect, 1)
    x, y = (
        sorted(round((end - origin) / step) for end in (0, far))
        for far, origin, step in zip(reach, grid.origin, grid.step, strict=True)
    )
    stored = np.ascontiguousarray(frame.geometry.orientation.store(matte))
    inner = resized(stored, (max(x[1] - x[0], 1), max(y[1] - y[0], 1)))
    margins = ((y[0], grid.height - y[1]), (x[0], grid.width - x[1]))
    padded = np.pad(inner[max(-y[0], 0) :, max(-x[0], 0) :], np.maximum(margins, 0))
    return padded[: grid.height, : grid.width]


def bounds_of(grid: Grid, x: int, y: int, width: int, height: int) -> Box:
    """The box, in effect units, of a rectangle of pixels."""
    across = sorted(grid.origin[0] + at * grid.step[0] for at in (x, x + width))
    down = sorted(grid.origin[1] + at * grid.step[1] for at in (y, y + height))
    if grid.swap:
        across, down = down, across
    return across[0], down[0], across[1], down[1]


@dataclass(frozen=True)
class Canvas:
    """A frame as 8-bit arrays of square pixels. They may be turned or mirrored."""

    frame: Frame

    @property
    def size(self) -> tuple[int, int]:
        grid = self.frame.grids[0]
        across, down = map(abs, grid.step)
        finest = min(across, down)
        return round(grid.width * across / finest), round(grid.height * down / finest)

    def alpha(self) -> Array:
        if not self.frame.alpha:
            return np.full(self.size[::-1], 255, np.uint8)
        return resized(to_bytes(self.frame.opacity, 255 / self.frame.color.peak), self.size)

    def matte(self, picture: Frame) -> Array:
        return resized(to_bytes(laid_over(self.frame, matte_of(picture)), 1 / 257), self.size)

    def ycc(self, size: tuple[int, int]) -> list[Array]:
        """Luma, and two colour differences around 128."""
        color, planes = self.frame.color, self.frame.planes
        if not color.yuv:
            matrix = np.c_[_YCC.from_rgb * 255 / color.spans[0], np.zeros(3), _YCC.zeros]
            mixed = cv2.transform(resized(planes[0], size), matrix)
            return list(cv2.split(to_bytes(mixed, 1)))
        levels = zip(planes, color.zeros, color.spans, _YCC.zeros, strict=False)
        return [
            to_bytes(resized(plane, size), 255 / span, middle - zero * 255 / span)
            for plane, zero, span, middle in levels
        ]

    def ycc_of(self, color: Rgba) -> Array:
        """A colour as `ycc` would show it."""
        space = self.frame.color
        native = space.native(color[:3]) if space.yuv else _YCC.from_rgb @ space.rgb(color[:3])
        return np.asarray(native * 255 + _YCC.zeros)


def to_bytes(samples: Array, scale: float, shift: float = 0) -> Array:
    """`samples · scale + shift`, rounded and clipped to 8 bits."""
    if samples.dtype == np.uint8 and (scale, shift) == (1, 0):
        return np.ascontiguousarray(samples)
    if samples.dtype == np.uint8:
        return cv2.LUT(
            samples, np.rint(np.arange(256) * scale + shift).clip(0, 255).astype(np.uint8)
        )
    return cv2.addWeighted(samples, scale, samples, 0, shift, dtype=cv2.CV_8U)
