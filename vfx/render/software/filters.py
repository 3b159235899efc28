"""vfx's own filters in OpenCV, which runs them several times as fast as llvmpipe does."""

from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np

from vfx.core.color import Array
from vfx.core.frame import Frame, Grid, Pair
from vfx.core.reshape import Size, resized
from vfx.effects import filters
from vfx.effects.imaging import contours
from vfx.effects.imaging.canvas import convolved
from vfx.effects.passes import EVERYWHERE
from vfx.render.fusion import Call
from vfx.render.gl.filters import Filters
from vfx.render.gl.shader_pass import holds_bytes
from vfx.render.images import Buffer, Drawn, Picture, Plane
from vfx.render.software import planes, rgba
from vfx.render.software.coverages import SoftwareCoverages, as_bytes, as_words
from vfx.render.software.plane_pass import is_large, samples_of


class SoftwareFilters(Filters):
    @cached_property
    def coverages(self) -> SoftwareCoverages:
        return SoftwareCoverages(self.backend)

    def to_picture(
        self,
        call: Call,
        image: Picture | Buffer,
        picture: Picture,
        mask: Buffer | None,
        weight: Buffer | None = None,
    ) -> Drawn:
        """An opaque picture is filtered in its own planes."""
        is_simple = not picture.layout.alpha and call.pass_.area == EVERYWHERE
        arrays = self._filtered_planes(call, image, picture, mask, weight) if is_simple else None
        if arrays is None:
            return super().to_picture(call, image, picture, mask, weight)
        return Drawn(picture.with_arrays(arrays), frozenset([call.effect.label]))

    def _filtered_planes(
        self,
        call: Call,
        image: Picture | Buffer,
        picture: Picture,
        mask: Buffer | None,
        weight: Buffer | None,
    ) -> list[Array] | None:
        """An opaque picture's planes with a filter on them, or None if that takes a shader."""
        frame, how, mix = self.backend.frame_of(picture), call.pass_.shader, call.effect.mix
        if isinstance(how, filters.AddLight):
            if mask or not (is_large(frame.size) and holds_bytes(frame.color)):
                return None
            if not isinstance(image, Buffer):
                return None
            return planes.lit(frame, self.backend.array_of(image.plane), how.gain * mix)
        results, amount = None, 1.0
        if isinstance(how, filters.Mix) and is_large(frame.size):
            results, amount = self._in_planes(image, frame), how.amount
        elif image is picture:
            results = self._on_planes(call, frame)
        if results is None:
            return None
        weighted = planes.faded(frame, results, amount, self._levels(weight))
        return planes.faded(frame, weighted, mix, self._levels(mask))

    def _levels(self, coverage: Buffer | None) -> Array | None:
        """A coverage's samples as integers. They are floats if any has strayed outside 0 to 1."""
        if coverage is None:
            return None
        samples = samples_of(self.backend, coverage)
        return as_words(samples) if samples.dtype.kind == "f" else samples

    def _in_planes(self, image: Picture | Buffer, frame: Frame) -> list[Array] | None:
        """An image as planes like the frame's, if it is an earlier picture or an RGBA buffer."""
        if isinstance(image, Buffer):
            is_color = image.plane.channels == 4 and image.plane.dtype == "f"
            return planes.enlarged(self.backend.array_of(image.plane), frame) if is_color else None
        other = self.backend.frame_of(image)
        is_alike = other.color == frame.color and other.grids == frame.grids and not other.alpha
        return list(other.planes) if is_alike else None

    def _on_planes(self, call: Call, frame: Frame) -> list[Array] | None:
        """An opaque frame's planes under a filter, if that can be run on them."""
        how, edge = call.pass_.shader, call.effect.params.edge
        if isinstance(how, filters.SplitColors):
            is_smooth = call.effect.params.filter == "linear" and edge != "transparent"
            if not (is_smooth and is_large(frame.size)):
                return None
            return planes.split_colors(frame, how.move, edge)
        if not _works_on_planes(how, edge):
            return None
        return [
            resized(self.backend.array_of(self.on_plane(call, Plane.of(array), grid)), grid[:2])
            for array, grid in zip(frame.planes, frame.grids, strict=True)
        ]

    def resampled(
        self, plane: Plane, size: Size, to_source: Sequence[float], edge: str = "clamp"
    ) -> Plane:
        """Unlike the kernel it does not average when it shrinks, which nothing here asks of it."""
        matrix = np.reshape(to_source, (3, 2)).T.astype(float)
        return Plane.of(planes.transformed(self.backend.array_of(plane), matrix, size, edge))

    def mosaic(self, plane: Plane, start: Pair, block: Pair, nearest: bool) -> Plane:
        return Plane.of(planes.mosaic(self.backend.array_of(plane), start, block, nearest))

    def rgba(self, picture: Picture) -> Plane:
        return Plane.of(rgba.pixels_of(self.backend.frame_of(picture)))

    def premultiplied(self, picture: Picture, size: Size) -> Plane:
        frame = self.backend.frame_of(picture)
        if not frame.alpha:
            return Plane.of(rgba.pixels_of(rgba.with_every_plane_at(frame, size)))
        pixels = rgba.as_floats(rgba.pixels_of(frame))
        alpha = cv2.extractChannel(pixels, 3)
        weights = cv2.merge([alpha, alpha, alpha, np.ones_like(alpha)])
        return Plane.of(resized(cv2.multiply(pixels, weights), size))

    def resized(self, plane: Plane, size: Size) -> Plane:
        if plane.size == size:
            return plane
        return Plane.of(resized(self.backend.array_of(plane), size))

    def convolved(self, plane: Plane, sigma: Pair, edge: str) -> Plane:
        array = self.backend.array_of(plane)
        if edge == "transparent" and plane.channels == 4:
            array = rgba.as_floats(array)  # it will be divided by its alpha
        return Plane.of(convolved(array, sigma, edge))

    def mixed(self, first: Plane, second: Plane, amount: float) -> Plane:
        one, other = map(self.backend.array_of, (first, second))
        return Plane.of(cv2.addWeighted(one, 1 - amount, other, amount, 0))

    def bounds(self, plane: Plane, level: float, grid: Grid | None = None) -> Plane:
        grid = grid or Grid(*plane.size, (0, 0), (1, 1), False)
        above = contours.above(as_bytes(self.backend.array_of(plane)), level * 255)
        x, y, width, height = cv2.boundingRect(above)
        ends = ((x, x + width), (y, y + height)) if width else ((0, grid.width), (0, grid.height))
        spans = [
            sorted(origin + end * step for end in pair)
            for pair, origin, step in zip(ends, grid.origin, grid.step, strict=True)
        ]
        (left, right), (top, bottom) = spans[::-1] if grid.swap else spans
        box = (left, top, right, bottom) if width else (right, top, left, bottom)
        return Plane.of(np.array([[box]], np.float32))


def _works_on_planes(how: object, edge: str) -> bool:
    """Whether a filter treats every channel alike, and leaves an opaque picture opaque."""
    match how:
        case filters.Mosaic() | filters.MotionBlur(exact=False):
            return True
        case filters.Gaussian(octaves=1) | filters.MotionBlur():
            return edge != "transparent"
    return False
