"""vfx's own filters as passes of OpenGL. docs/architecture.md lists their software short cuts."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from vfx.core.color import Array
from vfx.core.frame import Frame, Grid, Pair
from vfx.core.reshape import Size
from vfx.effects import filters
from vfx.render.fusion import Call, composite_step
from vfx.render.gl.coverages import Coverages
from vfx.render.gl.device import Binding
from vfx.render.gl.motion_blur import smeared
from vfx.render.gl.textures import TextureFormat
from vfx.render.images import Buffer, Drawn, Picture, Plane

if TYPE_CHECKING:
    from vfx.render.gl.backend import Backend

IDENTITY = (1, 0, 0, 1, 0, 0)


class Filters:
    def __init__(self, backend: "Backend") -> None:
        self.backend, self.kernel = backend, backend.kernel

    @cached_property
    def coverages(self) -> Coverages:
        return Coverages(self.backend)

    def to_buffer(self, call: Call, image: Picture | Buffer, frame: Frame) -> Buffer:
        """Run a pass whose shader is a filter, for the picture that `frame` describes."""
        return Buffer(self._plane(call, image, frame), frame.geometry)

    def _plane(self, call: Call, image: Picture | Buffer, frame: Frame) -> Plane:
        match call.pass_.shader, image:
            case filters.Gaussian() as how, _:
                return self.gaussian(image, how, call.effect.params.edge)
            case filters.Alpha(), Picture():
                return self.coverages.alpha(image)
            case filters.Edges(threshold), Picture():
                return self.coverages.edges(image, threshold)
            case filters.ChromaKey() as key, Picture():
                return self.coverages.chroma_key(image, key)
            case filters.ColorFill() as fill, Picture():
                return self.coverages.color_fill(image, fill)
            case filters.Dilate() as how, Buffer(plane):
                return self.coverages.dilated(self.resized(plane, frame.square_size), how)
            case filters.Coverage() as how, Buffer():
                return self._coverage(image, how, frame)
            case filters.Bounds(level), Buffer(plane, geometry):
                return self.bounds(plane, level, geometry.grid(*plane.size))
        raise call.misused("does not take that input, or cannot draw a buffer")

    def _coverage(self, image: Buffer, how: filters.Coverage, frame: Frame) -> Plane:
        width, height = (
            min(own, math.ceil(side * how.scale))
            for own, side in zip(image.plane.size, frame.size, strict=True)
        )
        grid = image.geometry.grid(width, height)
        x, y = how.offset[::-1] if grid.swap else how.offset
        shift = x / grid.step[0], y / grid.step[1]
        return self.coverages.shifted(self.resized(image.plane, (width, height)), shift, how.closed)

    def to_picture(
        self,
        call: Call,
        image: Picture | Buffer,
        picture: Picture,
        mask: Buffer | None,
        weight: Buffer | None = None,
    ) -> Drawn:
        """Run a pass whose shader is a filter and whose target is the picture."""
        match call.pass_.shader, image:
            case filters.Gaussian(), _:
                result = self.to_buffer(call, image, picture.layout)
                if weight is None:
                    return self.composite("replace", call, {"image": result}, picture, mask)
                inputs = {"image": result, "weight": weight}
                return self.composite("replace_partly", call, inputs, picture, mask)
            case filters.MotionBlur() | filters.Mosaic(), Picture():
                frame = image.layout
                plane = self.on_plane(call, self.premultiplied(image, frame.size), frame.grids[0])
                inputs = {"image": Buffer(plane, frame.geometry)}
                return self.composite("replace", call, inputs, picture, mask)
            case filters.SplitColors(), Picture() if image is picture:
                return self.composite("split_colors", call, {}, picture, mask)
            case filters.Mix(), _:
                if isinstance(image, Picture):
                    image = Buffer(self.rgba(image), image.layout.geometry)
                if weight is None:
                    return self.composite("mixed", call, {"image": image}, picture, mask)
                inputs = {"image": image, "weight": weight}
                return self.composite("mixed_partly", call, inputs, picture, mask)
            case filters.AddLight(), Buffer():
                return self.composite("add_light", call, {"image": image}, picture, mask)
        raise call.misused("does not take that input, or cannot draw the picture")

    def on_plane(self, call: Call, plane: Plane, grid: Grid) -> Plane:
        """Run a filter that treats every channel alike. The result may have a smaller size."""
        edge = call.effect.params.edge
        match call.pass_.shader:
            case filters.Gaussian(sigma):
                return self.blurred(plane, in_pixels(sigma, grid), edge)
            case filters.MotionBlur() as how:
                return smeared(self, plane, grid, how, edge)
            case filters.Mosaic(size, nearest):
                return self.mosaic(plane, *_blocks(size, grid), nearest)
        raise call.misused("does not treat every channel alike")

    def composite(
        self,
        function: str,
        call: Call,
        inputs: dict[str, Buffer],
        picture: Picture,
        mask: Buffer | None,
    ) -> Drawn:
        """Put buffers on the picture with a paint of shaders/engine/composite.glsl."""
        return self.backend.steps.draw([composite_step(function, call, inputs, mask)], picture)

    # Conversions

    def converted(
        self,
        picture: Picture,
        matrix: Array,
        channels: int = 4,
        dtype: str = "f",
        centered: bool = False,
        limits: Pair = (-1e30, 1e30),
        premultiply: bool = False,
    ) -> Plane:
        """The picture as one plane. `matrix` takes its native values, alpha and 1 to the result.

        `centered` takes chroma to lie in the middle of its pixels, wherever it really does.
        """
        frame, planes = picture.layout, picture.planes
        color = frame.color
        texel_peak = 1 if color.depth == 32 else np.iinfo(planes[0].dtype).max
        spans, zeros = np.array([*color.spans, color.peak]), np.array([*color.zeros, 0])
        scale = matrix[:, :4] * (texel_peak / spans)
        shift = matrix[:, 4] - matrix[:, :4] @ (zeros / spans)
        if not frame.alpha:
            shift, scale[:, 3] = shift + matrix[:, 3], 0
        sub = np.array(color.subsampling)
        site_shift = np.zeros(2) if centered else 0.5 - np.array(color.chroma_site) / sub
        chroma = planes[1:3] if color.yuv else planes * 2
        return self.kernel(
            "convert.from_planes",
            TextureFormat(frame.size, channels, dtype),
            {
                "image": planes[0],
                "blue": Binding(chroma[0], smooth=True),
                "red": Binding(chroma[1], smooth=True),
                "alpha": planes[-1],
            },
            is_yuv=color.yuv,
            to_chroma=(*(1 / sub).tolist(), *site_shift.tolist()),
            scale=scale.T.ravel().tolist(),
            shift=shift.tolist(),
            limits=limits,
            premultiply=premultiply,
        )

    def rgba(self, picture: Picture) -> Plane:
        """Floats with straight alpha, in which 1 is reference white."""
        return self.converted(picture, rgba_matrix(picture.layout))

    def premultiplied(self, picture: Picture, size: Size) -> Plane:
        """RGBA of `size`, in premultiplied alpha."""
        whole = self.converted(picture, rgba_matrix(picture.layout), premultiply=True)
        return self.resized(whole, size)

    def resampled(
        self, plane: Plane, size: Size, to_source: Sequence[float], edge: str = "clamp"
    ) -> Plane:
        """A plane of `size`. `to_source` is the 3x2 matrix from its pixels to those of `plane`."""
        return self.kernel(
            "convert.resampled",
            TextureFormat(size, plane.channels, plane.dtype),
            {"image": Binding(plane, edge="clamp" if edge == "transparent" else edge)},
            to_source=tuple(to_source),
            clear_outside=edge == "transparent",
        )

    def mosaic(self, plane: Plane, start: Pair, block: Pair, nearest: bool) -> Plane:
        """`start` is where the first block begins, and `block` its size, in samples."""
        columns = math.ceil((plane.size[0] - start[0]) / block[0])
        rows = math.ceil((plane.size[1] - start[1]) / block[1])
        means = plane
        for direction, size in (((1, 0), (columns, plane.size[1])), ((0, 1), (columns, rows))):
            means = self.kernel(
                "blocks.mean",
                TextureFormat(size, plane.channels, "f"),
                {"image": means},
                direction=direction,
                nearest=nearest,
                start=start,
                block=block,
            )
        layout = TextureFormat(plane.size, plane.channels, "f")
        return self.kernel("blocks.enlarged", layout, {"image": means}, start=start, block=block)

    # The steps of a blur

    def resized(self, plane: Plane, size: Size) -> Plane:
        """The mean over each new pixel when shrinking, and a linear ramp when enlarging."""
        if plane.size == size:
            return plane
        across, down = plane.size[0] / size[0], plane.size[1] / size[1]
        return self.resampled(plane, size, (across, 0, 0, down, 0, 0))

    def convolved(self, plane: Plane, sigma: Pair, edge: str) -> Plane:
        """A blur at the plane's own size, whose cost grows with its width."""
        layout = TextureFormat(plane.size, plane.channels, "f")
        for direction, spread in zip(((1, 0), (0, 1)), sigma, strict=True):
            inputs = {"image": Binding(plane, edge=edge)}
            radius = filters.kernel_radius(spread)
            plane = self.kernel(
                "blur.along", layout, inputs, direction=direction, sigma=spread, radius=radius
            )
        return plane

    def mixed(self, first: Plane, second: Plane, amount: float) -> Plane:
        layout = TextureFormat(first.size, first.channels, "f")
        return self.kernel("blur.mixed", layout, {"image": first, "other": second}, amount=amount)

    def blurred(self, plane: Plane, sigma: Pair, edge: str = "mirror") -> Plane:
        """A blur of so many pixels each way, at a size that is just enough to hold it."""
        size, remaining = filters.plan_blur(plane.size, sigma)
        return self.convolved(self.resized(plane, size), remaining, edge)

    def gaussian(self, image: Picture | Buffer, how: filters.Gaussian, edge: str) -> Plane:
        """The `Gaussian` filter. Each octave is blurred further from the next narrower one."""
        if isinstance(image, Picture):
            plane, geometry = self.premultiplied(image, image.layout.size), image.layout.geometry
        else:
            plane, geometry, _ = image
        octaves, reached = [], 0.0
        for octave in reversed(range(how.octaves)):
            sigma = how.sigma / 2**octave
            more = math.sqrt(sigma**2 - reached**2)
            plane = self.blurred(plane, in_pixels(more, geometry.grid(*plane.size)), edge)
            octaves.append(plane)
            reached = sigma
        total = octaves.pop()
        for count, finer in enumerate(reversed(octaves), 1):
            total = self.mixed(finer, self.resized(total, finer.size), count / (count + 1))
        return total

    # Measuring

    def bounds(self, plane: Plane, level: float, grid: Grid | None = None) -> Plane:
        """The `Bounds` filter. With no grid the box is in the plane's own pixels."""
        grid = grid or Grid(*plane.size, (0, 0), (1, 1), False)
        rows = self.kernel(
            "bounds.of_row",
            TextureFormat((1, plane.size[1]), 2, "f"),
            {"image": plane},
            level=level,
        )
        return self.kernel(
            "bounds.of_all",
            TextureFormat((1, 1), 4, "f"),
            {"image": rows},
            size=plane.size,
            grid=(*grid.step, *grid.origin),
            swap=grid.swap,
        )


def rgba_matrix(frame: Frame) -> Array:
    """The matrix from a frame's native values, alpha and 1 to RGBA."""
    matrix = np.eye(4, 5)
    matrix[:3, :3] = frame.color.to_rgb
    return matrix


def in_pixels(length: float, grid: Grid) -> Pair:
    """A length in picture heights as a number of samples along each of a grid's axes."""
    return length / abs(grid.step[0]), length / abs(grid.step[1])


def _blocks(size: float, grid: Grid) -> tuple[Pair, Pair]:
    """Where a mosaic's first block begins, and a block's size, along each of a grid's axes."""
    block = in_pixels(size, grid)
    starts = []
    for count, length, step in zip(grid[:2], block, grid.step, strict=True):
        # On a flipped axis the blocks are counted from the far end.
        overhang = -count % length if step < 0 else 0
        starts.append(0.01 - overhang)  # so that no block's edge falls on a sample's centre
    return (starts[0], starts[1]), block
