"""A frame as plain arrays, for finding things in it with OpenCV."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from vfx.core.color import BT709, Array, ColorSpace
from vfx.core.frame import Frame, Pair, per_frame
from vfx.core.reshape import resized
from vfx.effects.filters import kernel_radius, plan_blur
from vfx.values.units import Rgba

# Luma and two colour differences, full range, whatever the frame's own encoding.
YCC = ColorSpace(BT709)


_BORDERS = {
    "mirror": cv2.BORDER_REFLECT,
    "clamp": cv2.BORDER_REPLICATE,
    "transparent": cv2.BORDER_CONSTANT,
}


def convolved(image: Array, sigma: Pair, edge: str = "mirror") -> Array:
    """A Gaussian blur of so many pixels each way, whose cost grows with its width."""
    across, down = map(kernel_radius, sigma)
    if edge == "wrap":  # which OpenCV's filters lack
        framed = cv2.copyMakeBorder(image, down, down, across, across, cv2.BORDER_WRAP)
        return convolved(framed, sigma)[down : down + len(image), across : across + image.shape[1]]
    if image.dtype == np.uint8 and 1.2 <= sigma[0] < 2.5 and abs(sigma[0] - sigma[1]) < 0.02:
        return _binomial(image, sigma[0] ** 2, _BORDERS[edge])
    size, (x, y) = (2 * across + 1, 2 * down + 1), (max(each, 1e-3) for each in sigma)
    return cv2.GaussianBlur(image, size, x, sigmaY=y, borderType=_BORDERS[edge])


def _binomial(image: Array, variance: float, border: int) -> Array:
    """A Gaussian blur of bytes as repeated binomial filters, for which OpenCV has far faster code."""
    if variance >= 3:  # the last step is the slowest, and here would change sigma by 4% at most
        variance = round(variance * 2) / 2
    for side, added in ((5, 1), (3, 0.5)):
        while variance >= added:
            image = cv2.GaussianBlur(image, (side, side), 0, borderType=border)
            variance -= added
    if variance < 0.01:
        return image
    # The Gaussian whose three weights have exactly the variance that is left.
    sigma = math.sqrt(-0.5 / math.log(variance / 2 / (1 - variance)))
    return cv2.GaussianBlur(image, (3, 3), sigma, borderType=border)


def blurred(image: Array, sigma: float) -> Array:
    """A Gaussian blur whose cost does not grow with its width."""
    size = image.shape[1], len(image)
    small, remaining = plan_blur(size, (sigma, sigma))
    return resized(convolved(resized(image, small), remaining), size)


@per_frame
def levels_of(picture: Frame) -> Array:
    """An RGB picture's alpha if it has any, else its brightness, at the picture's own depth."""
    if picture.is_matte:
        return picture.planes[0].view()
    if picture.alpha:
        return picture.opacity.copy()
    return cv2.cvtColor(picture.planes[0], cv2.COLOR_RGBA2GRAY)


@per_frame
def matte_of(picture: Frame) -> Array:
    """An RGB picture's alpha if it has any, else its brightness, as 16 bits."""
    levels = levels_of(picture)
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
    if (x, y) == ([0, grid.width], [0, grid.height]):
        return inner
    margins = ((y[0], grid.height - y[1]), (x[0], grid.width - x[1]))
    padded = np.pad(inner[max(-y[0], 0) :, max(-x[0], 0) :], np.maximum(margins, 0))
    return padded[: grid.height, : grid.width]


@dataclass(frozen=True)
class Canvas:
    """A frame as 8-bit arrays of square pixels. They may be turned or mirrored."""

    frame: Frame

    @property
    def size(self) -> tuple[int, int]:
        return self.frame.square_size

    def alpha(self) -> Array:
        if not self.frame.alpha:
            return np.full(self.size[::-1], 255, np.uint8)
        return resized(to_bytes(self.frame.opacity, 255 / self.frame.color.peak), self.size)

    def ycc(self, size: tuple[int, int]) -> list[Array]:
        """Luma, and two colour differences around 128."""
        color, planes = self.frame.color, self.frame.planes
        if not color.yuv:
            matrix = np.c_[YCC.from_rgb * 255 / color.spans[0], np.zeros(3), YCC.zeros]
            mixed = cv2.transform(resized(planes[0], size), matrix)
            return list(cv2.split(to_bytes(mixed, 1)))
        levels = zip(planes, color.zeros, color.spans, YCC.zeros, strict=False)
        return [
            to_bytes(resized(plane, size), 255 / span, middle - zero * 255 / span)
            for plane, zero, span, middle in levels
        ]

    def ycc_of(self, color: Rgba) -> Array:
        """A colour as `ycc` would show it."""
        space = self.frame.color
        native = space.native(color[:3]) if space.yuv else YCC.from_rgb @ space.rgb(color[:3])
        return np.asarray(native * 255 + YCC.zeros)


def to_bytes(samples: Array, scale: float, shift: float = 0) -> Array:
    """`samples · scale + shift`, rounded and clipped to 8 bits."""
    if samples.dtype == np.uint8 and (scale, shift) == (1, 0):
        return np.ascontiguousarray(samples)
    if samples.dtype == np.uint8:
        return cv2.LUT(
            samples, np.rint(np.arange(256) * scale + shift).clip(0, 255).astype(np.uint8)
        )
    return cv2.addWeighted(samples, scale, samples, 0, shift, dtype=cv2.CV_8U)
