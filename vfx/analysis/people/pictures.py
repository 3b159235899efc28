"""A source's frame in the form that people are found in.

Here and in the rest of this package, positions and lengths are in heights of the picture as it is
shown, from its top left.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from vfx.core.color import Array
from vfx.core.frame import Frame
from vfx.core.reshape import Size, resized, scaled
from vfx.effects.imaging.canvas import YCC, FrameArrays
from vfx.media.convert import Converter, is_bright

# The most pixels on the shorter side. 4:2:0 video of 1080 lines has no more than this.
_COLOR_LINES = 540
_LUMA_LINES = 1080
_GREY = 128


class Crop(NamedTuple):
    """A square of the picture, which may be turned and may reach beyond it."""

    x: float
    y: float
    side: float
    angle: float = 0.0  # in radians, clockwise

    @classmethod
    def around(cls, hips: Array, top: Array) -> "Crop":
        """The crop that the pose model expects, from a circle that holds the body."""
        across, down = map(float, top - hips)
        side = 2.5 * math.hypot(across, down)
        return cls(float(hips[0]), float(hips[1]), side, math.atan2(across, -down))

    @property
    def matrix(self) -> Array:
        """The 3×3 transform from fractions of the crop to positions in the picture."""
        cos, sin = self.side * math.cos(self.angle), self.side * math.sin(self.angle)
        left, top = self.x - (cos - sin) / 2, self.y - (sin + cos) / 2
        return np.array([[cos, -sin, left], [sin, cos, top], [0, 0, 1]])

    def placed(self, fractions: Array) -> Array:
        """Convert rows of x and y from fractions of the crop to positions in the picture."""
        return np.asarray(fractions @ self.matrix[:2, :2].T + self.matrix[:2, 2])

    def grid(self, pixels: int) -> Array:
        """The 3×3 transform from the pixels of a square image of the crop to positions."""
        return np.asarray(self.matrix @ pixel_grid(0, 0, 1 / pixels, 1 / pixels))


def pixel_grid(left: float, top: float, width: float, height: float) -> Array:
    """The 3×3 transform from column and row to position, for pixels of this width and height."""
    return np.array([[width, 0, left + width / 2], [0, height, top + height / 2], [0, 0, 1]])


def resampled(image: Array, old: Array, new: Array, size: Size, fill: float | None = None) -> Array:
    """Move an image from one grid to another. Beyond its border is `fill`, or else its edge."""
    matrix = (np.linalg.inv(old) @ new)[:2]
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    border = cv2.BORDER_REPLICATE if fill is None else cv2.BORDER_CONSTANT
    return cv2.warpAffine(image, matrix, size, None, flags, border, (fill or 0,) * 4)


class UprightFrame(NamedTuple):
    """An upright frame: its colours at a reduced size, and its brightness in full detail."""

    rgb: Array
    luma: Array
    aspect: float

    @classmethod
    def of(cls, frame: Frame, converter: Converter) -> "UprightFrame":
        if is_bright(frame) or frame.color.depth == 32:
            frame = converter.as_srgb(scaled(frame, within(frame.square_size, _COLOR_LINES)), 8)
        canvas = FrameArrays(frame)
        small = within(canvas.size, _COLOR_LINES)
        rgb = cv2.transform(cv2.merge(canvas.ycc(small)), YCC.samples_to_rgb(255))
        luma = canvas.channel(0, within(canvas.size, _LUMA_LINES))
        if frame.alpha:  # what is stored in transparent pixels does not show
            rgb, luma = _over_grey(rgb, canvas.alpha()), _over_grey(luma, canvas.alpha())
        show = frame.geometry.orientation.show
        return cls(
            np.ascontiguousarray(show(rgb)), np.ascontiguousarray(show(luma)), frame.geometry.aspect
        )

    def grid(self, image: Array) -> Array:
        """The transform from pixels to positions, for an image that covers the whole picture."""
        return pixel_grid(0, 0, self.aspect / image.shape[1], 1 / len(image))

    def cropped(self, crop: Crop, pixels: int) -> Array:
        """The crop as a square RGB image, which is black beyond the picture."""
        shrink = crop.side * len(self.rgb) / pixels
        # Sampling at twice the size and halving that keeps fine detail from shimmering.
        sampled = 2 * pixels if shrink > 1.5 else pixels
        size = sampled, sampled
        image = resampled(self.rgb, self.grid(self.rgb), crop.grid(sampled), size, fill=0)
        return resized(image, (pixels, pixels))


def within(size: Size, lines: int) -> Size:
    """A size, shrunk if need be to so many pixels on its shorter side."""
    shrink = max(min(size) / lines, max(size) / (4 * lines), 1)
    return max(round(size[0] / shrink), 1), max(round(size[1] / shrink), 1)


def _over_grey(image: Array, alpha: Array) -> Array:
    opacity = resized(alpha, (image.shape[1], len(image))) / np.float32(255)
    return cv2.blendLinear(image, np.full_like(image, _GREY), opacity, 1 - opacity)
