"""vfx's own filters as passes of OpenGL. docs/architecture.md lists their software short cuts."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from vfx.core.color import Array
from vfx.core.frame import Frame, Grid, Pair
from vfx.core.reshape import Size
from vfx.effects import filters
from vfx.render.fusion import Call, composite_step
from vfx.render.gl.device import Binding
from vfx.render.gl.motion_blur import smeared
from vfx.render.gl.textures import Layout
from vfx.render.images import Buffer, Drawn, Picture, Plane

if TYPE_CHECKING:
    from vfx.render.gl.backend import Backend

_METRICS = ("round", "square", "diamond")
IDENTITY = (1, 0, 0, 1, 0, 0)


class Filters:
    def __init__(self, backend: "Backend") -> None:
        self.backend, self.kernel = backend, backend.kernel

    def to_buffer(self, call: Call, image: Picture | Buffer, frame: Frame) -> Buffer:
        """Run a pass whose shader is a filter, for the picture that `frame` describes."""
        return Buffer(self._plane(call, image, frame), frame.geometry)

    def _plane(self, call: Call, image: Picture | Buffer, frame: Frame) -> Plane:
        match call.pass_.shader, image:
            case filters.Gaussian() as how, _:
                return self.gaussian(image, how, call.effect.params.edge)
            case filters.Alpha(), Picture():
                return self.alpha(image)
            case filters.Edges(threshold), Picture():
                return self.edges(image, threshold)
            case filters.ChromaKey() as key, Picture():
                return self.chroma_key(image, key)
            case filters.ColorFill() as fill, Picture():
                return self.color_fill(image, fill)
            case filters.Dilate() as how, Buffer(plane):
                return self.dilated(self.resized(plane, frame.square_size), how)
            case filters.Coverage(scale, offset, closed), Buffer(plane, geometry):
                width, height = (math.ceil(side * scale) for side in frame.size)
                plane = self.resized(plane, (min(plane.size[0], width), min(plane.size[1], height)))
                grid = geometry.grid(*plane.size)
                x, y = offset[::-1] if grid.swap else offset
                return self.coverage(plane, (x / grid.step[0], y / grid.step[1]), closed)
            case filters.Bounds(level), Buffer(plane, geometry):
                return self.bounds(plane, level, geometry.grid(*plane.size))
        raise call.misused("does not take that input, or cannot draw a buffer")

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
            Layout(frame.size, channels, dtype),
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
        whole = self.converted(picture, rgba_matrix(picture.layout), premultiply=True)
        return self.resized(whole, size)

    def _ycc(self, picture: Picture, size: Size) -> Plane:
        """Luma, two colour differences around 128, and alpha, in eight bits."""
        from vfx.effects.imaging.canvas import YCC

        matrix = np.eye(4, 5)
        matrix[:3, 4] = np.array(YCC.zeros) / 255
        if not picture.layout.color.yuv:
            matrix[:3, :3] = YCC.from_rgb
        return self.resized(self.converted(picture, matrix, dtype="B", centered=True), size)

    def resampled(
        self, plane: Plane, size: Size, to_source: Sequence[float], edge: str = "clamp"
    ) -> Plane:
        """A plane of `size`. `to_source` is the 3x2 matrix from its pixels to those of `plane`."""
        return self.kernel(
            "convert.resampled",
            Layout(size, plane.channels, plane.dtype),
            {"image": Binding(plane, edge="clamp" if edge == "transparent" else edge)},
            to_source=tuple(to_source),
            clear_outside=edge == "transparent",
        )

    def mosaic(self, plane: Plane, start: Pair, block: Pair, nearest: bool) -> Plane:
        """`start` is where the first block begins, and `block` its size, in samples."""
        means = plane
        for axis, direction in enumerate(((1, 0), (0, 1))):
            size = list(means.size)
            size[axis] = math.ceil((size[axis] - start[axis]) / block[axis])
            layout = Layout((size[0], size[1]), plane.channels, "f")
            means = self.kernel(
                "blocks.mean",
                layout,
                {"image": means},
                direction=direction,
                nearest=nearest,
                start=start,
                block=block,
            )
        layout = Layout(plane.size, plane.channels, "f")
        return self.kernel("blocks.enlarged", layout, {"image": means}, start=start, block=block)

    # The steps of a blur

    def resized(self, plane: Plane, size: Size) -> Plane:
        """The mean over each new pixel when shrinking, and a linear ramp when enlarging."""
        if plane.size == size:
            return plane
        across, down = plane.size[0] / size[0], plane.size[1] / size[1]
        return self.resampled(plane, size, (across, 0, 0, down, 0, 0))

    def convolved(self, plane: Plane, sigma: Pair, edge: str) -> Plane:
        layout = Layout(plane.size, plane.channels, "f")
        for direction, spread in zip(((1, 0), (0, 1)), sigma, strict=True):
            inputs = {"image": Binding(plane, edge=edge)}
            radius = filters.kernel_radius(spread)
            plane = self.kernel(
                "blur.along", layout, inputs, direction=direction, sigma=spread, radius=radius
            )
        return plane

    def mixed(self, first: Plane, second: Plane, amount: float) -> Plane:
        layout = Layout(first.size, first.channels, "f")
        return self.kernel("blur.mixed", layout, {"image": first, "other": second}, amount=amount)

    def blurred(self, plane: Plane, sigma: Pair, edge: str = "mirror") -> Plane:
        """A blur of so many pixels each way, at a size that is just enough to hold it."""
        size, remaining = filters.plan_blur(plane.size, sigma)
        return self.convolved(self.resized(plane, size), remaining, edge)

    def gaussian(self, image: Picture | Buffer, how: filters.Gaussian, edge: str) -> Plane:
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

    # Coverages

    def coverage(self, plane: Plane, shift: Pair, closed: bool) -> Plane:
        return self.kernel(
            "convert.resampled",
            Layout(plane.size, 1, "H"),
            {"image": plane},
            to_source=(1, 0, 0, 1, -shift[0], -shift[1]),
            clear_outside=closed,
        )

    def alpha(self, picture: Picture) -> Plane:
        return self.converted(picture, np.tile(np.eye(4, 5)[3], (4, 1)), channels=1, dtype="B")

    def matte(self, matte: Frame, frame: Frame) -> Plane:
        """An upright picture's matte, stretched over the source, on the frame's own pixels."""
        from vfx.effects.imaging.canvas import levels_of

        levels = self.backend.plane_of(levels_of(matte))
        grid = frame.grids[0]
        per_unit = np.array([levels.size[0] / frame.geometry.aspect, levels.size[1]])
        to_position = np.array([[grid.step[0], 0], [0, grid.step[1]], grid.origin])
        to_source = (to_position[:, ::-1] if grid.swap else to_position) * per_unit
        return self.backend.cached(
            ("matte", matte, grid),
            lambda: self.resampled(levels, frame.size, to_source.ravel().tolist(), "transparent"),
        )

    def edges(self, picture: Picture, threshold: float) -> Plane:
        from vfx.effects.imaging.contours import edge_level, edge_size

        plane = self._ycc(picture, edge_size(picture.layout.square_size))
        for name, channels in (("median", 4), ("smoothed", 4), ("steepness", 1)):
            plane = self.kernel(
                f"edges.{name}", Layout(plane.size, channels, "B"), {"image": plane}
            )
        lows = self.kernel("edges.lowest", Layout(plane.size, 2, "B"), {"image": plane})
        inputs = {"image": plane, "lows": lows}
        layout = Layout(plane.size, 1, "B")
        return self.kernel("edges.crests", layout, inputs, level=edge_level(threshold))

    def chroma_key(self, picture: Picture, key: filters.ChromaKey) -> Plane:
        from vfx.effects.imaging.keying import key_size

        size = key_size(picture.layout)
        return self._keyed("keys.subject", picture, size, key.ycc, key.tolerance)

    def color_fill(self, picture: Picture, fill: filters.ColorFill) -> Plane:
        from vfx.effects.imaging.canvas import Canvas

        key = Canvas(picture.layout).ycc_of(fill.color).tolist()
        return self._keyed("keys.fill", picture, picture.layout.size, key, fill.tolerance)

    def _keyed(
        self, kernel: str, picture: Picture, size: Size, key: Sequence[float], tolerance: float
    ) -> Plane:
        from vfx.effects.imaging.keying import WEIGHTS, reach_of

        return self.kernel(
            kernel,
            Layout(size, 1, "B"),
            {"image": self._ycc(picture, size)},
            key=tuple(map(float, key)),
            weights=WEIGHTS,
            reach=reach_of(tolerance),
        )

    def nearest(
        self,
        plane: Plane,
        level: float,
        limit: float,
        shape: str = "round",
        below: bool = False,
        closed: bool = False,
    ) -> Plane:
        """For each pixel, the distance and then the offset to the nearest one above `level`.

        `below` looks for one that is not above it, and `closed` counts all outside as such. No
        distance is more than `limit`.
        """
        rows = self.kernel(
            "distance.along_rows",
            Layout(plane.size, 1, "f"),
            {"image": plane},
            level=level,
            limit=limit,
            below=below,
            closed=closed,
        )
        return self.kernel(
            "distance.down_columns",
            Layout(plane.size, 4, "f"),
            {"image": rows},
            limit=limit,
            metric=_METRICS.index(shape),
            closed=closed,
        )

    def dilated(self, plane: Plane, how: filters.Dilate) -> Plane:
        from vfx.effects.imaging.contours import is_thin, measuring_scale

        if is_thin(plane.size, how):
            return self._widened(plane, how)
        scale = measuring_scale(plane.size, how.reach) if how.smooth else 1
        scaled = max(round(plane.size[0] * scale), 1), max(round(plane.size[1] * scale), 1)
        limit = math.ceil((how.reach + 2) * scale) + 2
        distance = self.nearest(
            self.resized(plane, scaled), how.level, limit, how.shape, how.inward, how.closed
        )
        layout = Layout(plane.size, 1, "B")
        if not how.smooth:
            return self.kernel("distance.within", layout, {"image": distance}, reach=how.reach)
        distance = self.kernel("distance.smoothed", Layout(scaled, 1, "f"), {"image": distance})
        return self.kernel(
            "distance.covered",
            layout,
            {"image": self.resized(distance, plane.size), "subject": plane},
            reach=how.reach,
            scale=scale,
            keeps_input=how.keeps_input,
        )

    def _widened(self, plane: Plane, how: filters.Dilate) -> Plane:
        layout = Layout(plane.size, 1, "B")
        soft = self.kernel(
            "distance.widened",
            layout,
            {"image": plane},
            reach=how.reach,
            metric=_METRICS.index(how.shape),
            below=how.inward,
            closed=how.closed,
        )
        return self.kernel(
            "distance.sharpened",
            layout,
            {"image": soft, "subject": plane},
            level=1 - how.level if how.inward else how.level,
            keeps_input=how.keeps_input,
        )

    def bounds(self, plane: Plane, level: float, grid: Grid | None = None) -> Plane:
        """The `Bounds` filter. With no grid the box is in the plane's own pixels."""
        grid = grid or Grid(*plane.size, (0, 0), (1, 1), False)
        rows = self.kernel(
            "bounds.of_row", Layout((1, plane.size[1]), 2, "f"), {"image": plane}, level=level
        )
        return self.kernel(
            "bounds.of_all",
            Layout((1, 1), 4, "f"),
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
    # On a flipped axis the blocks are counted from the far end. No edge falls on a sample's centre.
    across, down = (
        (-(-count % length) if step < 0 else 0) + 0.01
        for count, length, step in zip(grid[:2], block, grid.step, strict=True)
    )
    return (across, down), block
