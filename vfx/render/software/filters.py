"""vfx's own filters in OpenCV, which runs them several times as fast as llvmpipe does."""

from collections.abc import Sequence

import cv2
import numpy as np

from vfx.core.color import Array
from vfx.core.frame import Frame, Grid, Pair
from vfx.core.reshape import Size, resized
from vfx.effects import filters
from vfx.effects.imaging import contours, keying
from vfx.effects.imaging.canvas import Canvas, convolved, laid_over, levels_of, matte_of, to_bytes
from vfx.effects.passes import EVERYWHERE
from vfx.render.fusion import Call
from vfx.render.gl.filters import Filters
from vfx.render.gl.shader_pass import holds_bytes
from vfx.render.images import Buffer, Drawn, Picture, Plane
from vfx.render.software import planes, rgba
from vfx.render.software.plane_pass import LARGE


class SoftwareFilters(Filters):
    def to_picture(
        self,
        call: Call,
        image: Picture | Buffer,
        picture: Picture,
        mask: Buffer | None,
        weight: Buffer | None = None,
    ) -> Drawn:
        """An opaque picture is filtered in its own planes."""
        frame, effect, shader = self.backend.frame_of(picture), call.effect, call.pass_.shader
        is_large = frame.size[0] * frame.size[1] >= LARGE
        results, amount = None, 1.0
        if frame.alpha or call.pass_.area != EVERYWHERE:
            pass
        elif isinstance(shader, filters.AddLight):
            if isinstance(image, Buffer) and is_large and holds_bytes(frame.color) and not mask:
                light = self.backend.array_of(image.plane)
                lit = planes.lit(frame, light, shader.gain * effect.mix)
                return Drawn(picture.with_arrays(lit), frozenset([effect.label]))
        elif isinstance(shader, filters.Mix):
            results, amount = self._in_planes(image, frame) if is_large else None, shader.amount
        elif image is picture:
            results = self._on_planes(call, frame, is_large)
        if results is None:
            return super().to_picture(call, image, picture, mask, weight)
        for share, where in ((amount, weight), (effect.mix, mask)):
            coverage = self.backend.array_of(where.plane) if where else None
            results = planes.faded(frame, results, share, coverage)
        return Drawn(picture.with_arrays(results), frozenset([effect.label]))

    def _in_planes(self, image: Picture | Buffer, frame: Frame) -> list[Array] | None:
        """An image as planes like the frame's, if it is an earlier picture or an RGBA buffer."""
        if isinstance(image, Buffer):
            is_color = image.plane.channels == 4 and image.plane.dtype == "f"
            return planes.enlarged(self.backend.array_of(image.plane), frame) if is_color else None
        other = self.backend.frame_of(image)
        is_alike = other.color == frame.color and other.grids == frame.grids and not other.alpha
        return list(other.planes) if is_alike else None

    def _on_planes(self, call: Call, frame: Frame, is_large: bool) -> list[Array] | None:
        """An opaque frame's planes under a filter, if that can be run on them."""
        how, edge = call.pass_.shader, call.effect.params.edge
        if isinstance(how, filters.SplitColors):
            is_smooth = call.effect.params.filter == "linear" and edge != "transparent"
            return planes.split_colors(frame, how.move, edge) if is_large and is_smooth else None
        match how:
            case filters.Mosaic() | filters.MotionBlur(exact=False):
                pass
            case filters.Gaussian(octaves=1) | filters.MotionBlur() if edge != "transparent":
                pass
            case _:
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

    def coverage(self, plane: Plane, shift: Pair, closed: bool) -> Plane:
        array, scale = self.backend.array_of(plane), {"B": 257, "H": 1, "f": 65535}[plane.dtype]
        array = cv2.addWeighted(array, scale, array, 0, 0, dtype=cv2.CV_16U)
        if any(shift):
            border = cv2.BORDER_CONSTANT if closed else cv2.BORDER_REPLICATE
            array = cv2.warpAffine(array, np.c_[np.eye(2), shift], plane.size, borderMode=border)
        return Plane.of(array)

    def alpha(self, picture: Picture) -> Plane:
        return Plane.of(self._canvas(picture).alpha())

    def matte(self, matte: Frame, frame: Frame) -> Plane:
        def stretched() -> Plane:
            levels = matte_of(matte) if matte.color.depth > 8 else levels_of(matte)
            return Plane.of(laid_over(frame, levels))

        return self.backend.cached(("matte", matte, frame.grids[0]), stretched)

    def edges(self, picture: Picture, threshold: float) -> Plane:
        return Plane.of(contours.edges(self._canvas(picture), threshold))

    def chroma_key(self, picture: Picture, key: filters.ChromaKey) -> Plane:
        return Plane.of(keying.subject_of(self._canvas(picture), key))

    def color_fill(self, picture: Picture, fill: filters.ColorFill) -> Plane:
        return Plane.of(keying.fill_of(self.backend.frame_of(picture), *fill))

    def dilated(self, plane: Plane, how: filters.Dilate) -> Plane:
        return Plane.of(contours.dilated(self._bytes(plane), how))

    def bounds(self, plane: Plane, level: float, grid: Grid | None = None) -> Plane:
        grid = grid or Grid(*plane.size, (0, 0), (1, 1), False)
        x, y, width, height = cv2.boundingRect(contours.above(self._bytes(plane), level * 255))
        ends = ((x, x + width), (y, y + height)) if width else ((0, grid.width), (0, grid.height))
        spans = [
            sorted(origin + end * step for end in pair)
            for pair, origin, step in zip(ends, grid.origin, grid.step, strict=True)
        ]
        (left, right), (top, bottom) = spans[::-1] if grid.swap else spans
        box = (left, top, right, bottom) if width else (right, top, left, bottom)
        return Plane.of(np.array([[box]], np.float32))

    def _canvas(self, picture: Picture) -> Canvas:
        return Canvas(self.backend.frame_of(picture))

    def _bytes(self, coverage: Plane) -> Array:
        scale = {"B": 1, "H": 1 / 257, "f": 255}[coverage.dtype]
        return to_bytes(self.backend.array_of(coverage), scale)
