"""vfx's own filters in OpenCV, which runs them several times as fast as llvmpipe does."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from vfx.core.color import Array
from vfx.core.frame import Frame, Grid, Pair
from vfx.core.reshape import Size, as_samples, resized
from vfx.effects import filters
from vfx.effects.imaging import contours, keying
from vfx.effects.imaging.canvas import Canvas, convolved, laid_over, levels_of, matte_of, to_bytes
from vfx.effects.passes import EVERYWHERE
from vfx.render.fusion import Call
from vfx.render.gl.filters import Filters, in_pixels
from vfx.render.gl.shader_runner import holds_bytes
from vfx.render.images import Buffer, Drawn, Picture, Plane
from vfx.render.software import rgba
from vfx.render.software.plane_pass import LARGE


class SoftwareFilters(Filters):
    def to_picture(
        self, call: Call, image: Picture | Buffer, picture: Picture, mask: Buffer | None
    ) -> Drawn:
        """An opaque picture is blurred, or has light added, in its own planes."""
        frame, effect, shader = self.backend.frame_of(picture), call.effect, call.pass_.shader
        is_plain = not frame.alpha and call.pass_.area == EVERYWHERE
        planes = None
        if is_plain and image is picture and (blur := self._plane_blur(call)):
            planes = [
                resized(self.backend.array_of(blur(Plane.of(array), grid)), grid[:2])
                for array, grid in zip(frame.planes, frame.grids, strict=True)
            ]
            weight = self.backend.array_of(mask.plane) if mask else None
            planes = _faded(frame, planes, effect.mix, weight)
        elif is_plain and isinstance(shader, filters.AddLight) and isinstance(image, Buffer):
            is_large = frame.size[0] * frame.size[1] >= LARGE
            if is_large and holds_bytes(frame.color) and mask is None:
                light = self.backend.array_of(image.plane)
                planes = _lit(frame, light, shader.gain * effect.mix)
        if planes is None:
            return super().to_picture(call, image, picture, mask)
        return Drawn(picture.with_arrays(planes), frozenset([effect.label]))

    def _plane_blur(self, call: Call) -> Callable[[Plane, Grid], Plane] | None:
        """What a filter does to each plane, if it is a blur that can treat them one by one."""
        how, edge = call.pass_.shader, call.effect.params.edge
        if isinstance(how, filters.MotionBlur):
            return lambda plane, grid: self.smeared(plane, grid, how)
        if isinstance(how, filters.Gaussian) and how.octaves == 1 and edge != "transparent":
            sigma = how.sigma
            return lambda plane, grid: self.blurred(plane, in_pixels(sigma, grid), edge)
        return None

    def resampled(
        self, plane: Plane, size: Size, to_source: Sequence[float], clear_outside: bool = False
    ) -> Plane:
        """Unlike the kernel it does not average when it shrinks, which nothing here asks of it."""
        matrix = np.reshape(to_source, (3, 2)).T.astype(float)
        matrix[:, 2] += matrix[:, :2].sum(axis=1) / 2 - 0.5  # OpenCV counts from a pixel's centre
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        border = cv2.BORDER_CONSTANT if clear_outside else cv2.BORDER_REPLICATE
        return Plane.of(
            cv2.warpAffine(self.backend.array_of(plane), matrix, size, None, flags, border)
        )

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


def _faded(frame: Frame, planes: list[Array], mix: float, mask: Array | None) -> list[Array]:
    """An opaque frame's planes, cross-faded toward new ones by `mix` times a mask."""
    if mask is None and mix == 1:
        return planes
    results = []
    for old, new in zip(frame.planes, planes, strict=True):
        if mask is None:
            results.append(cv2.addWeighted(old, 1 - mix, new, mix, 0))
            continue
        weight = resized(mask, (old.shape[1], len(old))) * np.float32(
            mix / np.iinfo(mask.dtype).max
        )
        if old.dtype == np.uint8:
            results.append(rgba.faded(old, new, weight, alpha=False))
        else:
            weight = weight if old.ndim == 2 else weight[..., None]
            results.append(as_samples(old + (new.astype(np.float32) - old) * weight, frame))
    return results


def _lit(frame: Frame, light: Array, gain: float) -> list[Array]:
    """The `AddLight` filter on the planes of an opaque 8-bit frame."""
    color, small = frame.color, to_bytes(light, gain * (1 if light.dtype == np.uint8 else 255))
    if not color.yuv:
        pixels = frame.planes[0]
        return [cv2.add(pixels, _product(resized(small, frame.size), cv2.bitwise_not(pixels)))]

    # What is added to R, G and B is found at the light's own size.
    luma, blue, red = frame.planes
    size, small = (small.shape[1], len(small)), cv2.cvtColor(small, cv2.COLOR_RGBA2RGB)
    coarse = [resized(plane, size) for plane in frame.planes]
    to_rgb = color.to_rgb * 255 / color.spans
    room = cv2.transform(cv2.merge(coarse), np.c_[-to_rgb, 255 + to_rgb @ color.zeros])
    to_change = np.c_[rgba.to_codes(color)[:, :3] / 255, (0, 128, 128)]
    more_luma, more_blue, more_red = cv2.split(cv2.transform(_product(small, room), to_change))
    # A pixel that is darker than its block has more room, and so takes more of the light.
    grey = cv2.transform(small, color.from_rgb[:1])
    on_black = resized(cv2.add(more_luma, _product(grey, coarse[0])), frame.size)
    gained = cv2.subtract(on_black, _product(resized(grey, frame.size), luma))
    # Rounding must not take luma past white, which broadcast checks would refuse.
    _, up_to_white = cv2.threshold(
        cv2.add(luma, gained), color.zeros[0] + color.spans[0], 0, cv2.THRESH_TRUNC
    )
    chroma_size = blue.shape[1], len(blue)
    return [
        cv2.max(luma, up_to_white),
        cv2.addWeighted(blue, 1, resized(more_blue, chroma_size), 1, -128),
        cv2.addWeighted(red, 1, resized(more_red, chroma_size), 1, -128),
    ]


def _product(first: Array, second: Array) -> Array:
    """Of two arrays of bytes, in which 255 stands for 1."""
    return cv2.multiply(first, second, scale=1 / 255)
