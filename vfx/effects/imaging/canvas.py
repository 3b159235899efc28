"""A frame as plain arrays, for finding things in it with OpenCV."""

import math
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from vfx.core.color import BT709, Array, ColorSpace
from vfx.core.frame import Frame, Pair, per_frame
from vfx.core.reshape import resized
from vfx.effects.filters import kernel_radius, plan_blur
from vfx.values.units import Rgba

# Luma and two colour differences, full range, whatever the frame's own encoding.
YCC = ColorSpace(BT709)


BORDERS = {
    "mirror": cv2.BORDER_REFLECT,
    "clamp": cv2.BORDER_REPLICATE,
    "wrap": cv2.BORDER_WRAP,
    "transparent": cv2.BORDER_CONSTANT,
}


def convolved(image: Array, sigma: Pair, edge: str = "mirror") -> Array:
    """Blur with a Gaussian of `sigma` pixels across and down. The cost grows with its width."""
    across, down = map(kernel_radius, sigma)
    if edge == "wrap":  # which OpenCV's filters lack
        framed = cv2.copyMakeBorder(image, down, down, across, across, cv2.BORDER_WRAP)
        height, width = image.shape[:2]
        return convolved(framed, sigma)[down : down + height, across : across + width]
    is_round = abs(sigma[0] - sigma[1]) < 0.02
    if image.dtype == np.uint8 and is_round and 0.499 <= sigma[0] < 2.5:
        return _binomial(image, sigma[0] ** 2, BORDERS[edge])
    size = 2 * across + 1, 2 * down + 1
    # OpenCV would replace a sigma of 0 with one of its own choice.
    sigma_x = max(sigma[0], 1e-3)
    sigma_y = max(sigma[1], 1e-3)
    if image.dtype == np.uint16:  # GaussianBlur is bit-exact for these, and half as fast
        kernels = cv2.getGaussianKernel(size[0], sigma_x), cv2.getGaussianKernel(size[1], sigma_y)
        return cv2.sepFilter2D(image, -1, *kernels, borderType=BORDERS[edge])
    return cv2.GaussianBlur(image, size, sigma_x, sigmaY=sigma_y, borderType=BORDERS[edge])


def _binomial(image: Array, variance: float, border: int) -> Array:
    """Blur bytes with repeated binomial filters, for which OpenCV has far faster code."""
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
    """Blur with a Gaussian at a reduced size, so that the cost does not grow with its width."""
    size = image.shape[1], len(image)
    small, remaining = plan_blur(size, (sigma, sigma))
    return resized(convolved(resized(image, small), remaining), size)


@per_frame
def levels_of(picture: Frame) -> Array:
    """Return an RGB picture's alpha if it has any, else its brightness, at its own depth."""
    if picture.is_matte:
        return picture.planes[0].view()
    if picture.alpha:
        return picture.opacity.copy()
    return cv2.cvtColor(picture.planes[0], cv2.COLOR_RGBA2GRAY)


@per_frame
def matte_of(picture: Frame) -> Array:
    """Return an RGB picture's alpha if it has any, else its brightness, as 16 bits."""
    levels = levels_of(picture)
    scaled = np.clip(levels * np.float32(65535 / picture.color.peak), 0, 65535)
    return np.asarray(np.rint(scaled), np.uint16)


def laid_over(frame: Frame, matte: Array) -> Array:
    """Stretch an upright matte over the source picture, and return it on the frame's own pixels.

    The frame may have margins, where the result is 0, or be a crop of the source.
    """
    grid = frame.grids[0]
    aspect = frame.geometry.aspect
    extent_x, extent_y = (1, aspect) if grid.swap else (aspect, 1)
    left, right = _pixel_range(extent_x, grid.origin[0], grid.step[0])
    top, bottom = _pixel_range(extent_y, grid.origin[1], grid.step[1])
    stored = np.ascontiguousarray(frame.geometry.orientation.store(matte))
    stretched = resized(stored, (max(right - left, 1), max(bottom - top, 1)))
    if (left, top, right, bottom) == (0, 0, grid.width, grid.height):
        return stretched
    cropped = stretched[max(-top, 0) :, max(-left, 0) :]
    margins = (top, grid.height - bottom), (left, grid.width - right)
    return np.pad(cropped, np.maximum(margins, 0))[: grid.height, : grid.width]


def _pixel_range(extent: float, origin: float, step: float) -> list[int]:
    """Return the pixels at which the positions 0 and `extent` lie on one axis, the lesser first."""
    return sorted([round(-origin / step), round((extent - origin) / step)])


class FrameArrays(NamedTuple):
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
        """Return planes of `size`: luma, and two colour differences around 128."""
        color, planes = self.frame.color, self.frame.planes
        if not color.yuv:
            matrix = np.insert(YCC.rgb_to_samples(color.spans[0]), 3, 0, axis=1)  # alpha adds 0
            converted = cv2.transform(resized(planes[0], size), matrix)
            return list(cv2.split(to_bytes(converted, 1)))
        return [self.channel(number, size) for number in range(3)]

    def channel(self, number: int, size: tuple[int, int]) -> Array:
        """Return one of the planes of `ycc`."""
        color = self.frame.color
        if not color.yuv:
            return self.ycc(size)[number]
        scale = 255 / color.spans[number]
        shift = YCC.zeros[number] - color.zeros[number] * scale
        plane = self.frame.planes[number]
        # The range is changed at whichever size has fewer samples.
        smaller = plane if plane.size < size[0] * size[1] else resized(plane, size)
        return resized(to_bytes(smaller, scale, shift), size)

    def ycc_of(self, color: Rgba) -> Array:
        """Return the luma and colour differences that `ycc` gives for pixels of one colour."""
        space = self.frame.color
        native = space.native(color[:3]) if space.yuv else YCC.from_rgb @ space.rgb(color[:3])
        return np.asarray(native * 255 + YCC.zeros)


def to_bytes(samples: Array, scale: float, shift: float = 0) -> Array:
    """Return `samples · scale + shift`, rounded and clipped to 8 bits."""
    if samples.dtype == np.uint8 and (scale, shift) == (1, 0):
        return np.ascontiguousarray(samples)
    if samples.dtype == np.uint8:
        return cv2.LUT(samples, _ramp(scale, shift))
    return cv2.addWeighted(samples, scale, samples, 0, shift, dtype=cv2.CV_8U)


@lru_cache(maxsize=16)
def _ramp(scale: float, shift: float) -> Array:
    return np.asarray(np.rint(np.arange(256) * scale + shift).clip(0, 255), np.uint8)


@per_frame
def brightness_of(picture: Frame) -> Array:
    """Return an RGB picture's brightness, whatever its alpha, as floats from 0 to 1."""
    grey = cv2.cvtColor(picture.planes[0], cv2.COLOR_RGBA2GRAY)
    return np.asarray(grey / np.float32(picture.color.peak), np.float32).clip(0, 1)
