"""The filters that find or grow a coverage, as passes of OpenGL: mattes, keys, edges and lines."""

import math
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from vfx.core.frame import Frame, Pair
from vfx.core.reshape import Size
from vfx.effects import filters
from vfx.render.gl.textures import TextureFormat
from vfx.render.images import Picture, Plane

if TYPE_CHECKING:
    from vfx.render.gl.backend import Backend

_METRICS = ("round", "square", "diamond")  # in the order of shaders/kernels/distance.glsl


class Coverages:
    def __init__(self, backend: "Backend") -> None:
        self.backend, self.kernel = backend, backend.kernel

    def shifted(self, plane: Plane, shift: Pair, closed: bool) -> Plane:
        """The `Coverage` filter. `shift` is in the plane's own pixels."""
        return self.kernel(
            "convert.resampled",
            TextureFormat(plane.size, 1, "H"),
            {"image": plane},
            to_source=(1, 0, 0, 1, -shift[0], -shift[1]),
            clear_outside=closed,
        )

    def alpha(self, picture: Picture) -> Plane:
        matrix = np.zeros((4, 5))
        matrix[:, 3] = 1
        return self.backend.filters.converted(picture, matrix, channels=1, dtype="B")

    def matte(self, matte: Frame, frame: Frame) -> Plane:
        """An upright picture's matte, stretched over the source, on the frame's own pixels."""
        from vfx.effects.imaging.canvas import levels_of

        levels = self.backend.plane_of(levels_of(matte))
        grid = frame.grids[0]
        per_unit = np.array([levels.size[0] / frame.geometry.aspect, levels.size[1]])
        to_position = np.array([[grid.step[0], 0], [0, grid.step[1]], grid.origin])
        to_source = (to_position[:, ::-1] if grid.swap else to_position) * per_unit
        resampled, matrix = self.backend.filters.resampled, to_source.ravel().tolist()
        stretch = partial(resampled, levels, frame.size, matrix, "transparent")
        return self.backend.cached(("matte", matte, grid), stretch)

    def edges(self, picture: Picture, threshold: float) -> Plane:
        from vfx.effects.imaging.contours import edge_level, edge_size, has_coarse_color

        size = edge_size(picture.layout.square_size)
        plane, layout = self._ycc(picture, size), TextureFormat(size, 1, "B")
        for name in ("median", "smoothed"):
            plane = self.kernel(f"edges.{name}", TextureFormat(size, 4, "B"), {"image": plane})
        if has_coarse_color(picture.layout):
            color = self.backend.filters.resized(self._steepness_of_coarse_color(picture), size)
            inputs = {"image": plane, "color": color}
            plane = self.kernel("edges.steepness_with_color", layout, inputs)
        else:
            plane = self.kernel("edges.steepness", layout, {"image": plane})
        lows = self.kernel("edges.lowest", TextureFormat(size, 2, "B"), {"image": plane})
        inputs = {"image": plane, "lows": lows}
        return self.kernel("edges.crests", layout, inputs, level=edge_level(threshold))

    def _steepness_of_coarse_color(self, picture: Picture) -> Plane:
        from vfx.effects.imaging.contours import COARSE_COLOR_GAIN

        blue, red = picture.planes[1:3]
        return self.kernel(
            "edges.coarse_color",
            TextureFormat(blue.size, 1, "B"),
            {"image": blue, "red": red},
            gain=COARSE_COLOR_GAIN * np.iinfo(blue.dtype).max / picture.layout.color.spans[1],
        )

    def chroma_key(self, picture: Picture, key: filters.ChromaKey) -> Plane:
        from vfx.effects.imaging.keying import key_size

        size = key_size(picture.layout)
        return self._keyed("keys.subject", picture, size, key.ycc, key.tolerance)

    def color_fill(self, picture: Picture, fill: filters.ColorFill) -> Plane:
        from vfx.effects.imaging.canvas import FrameArrays

        key = FrameArrays(picture.layout).ycc_of(fill.color).tolist()
        return self._keyed("keys.fill", picture, picture.layout.size, key, fill.tolerance)

    def _keyed(
        self, kernel: str, picture: Picture, size: Size, key: Sequence[float], tolerance: float
    ) -> Plane:
        from vfx.effects.imaging.keying import WEIGHTS, reach_of

        return self.kernel(
            kernel,
            TextureFormat(size, 1, "B"),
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
            TextureFormat(plane.size, 1, "f"),
            {"image": plane},
            level=level,
            limit=limit,
            below=below,
            closed=closed,
        )
        return self.kernel(
            "distance.down_columns",
            TextureFormat(plane.size, 4, "f"),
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
        measured = self.backend.filters.resized(plane, scaled)
        distance = self.nearest(measured, how.level, limit, how.shape, how.inward, how.closed)
        layout = TextureFormat(plane.size, 1, "B")
        if not how.smooth:
            return self.kernel("distance.within", layout, {"image": distance}, reach=how.reach)
        distance = self.kernel(
            "distance.smoothed", TextureFormat(scaled, 1, "f"), {"image": distance}
        )
        return self.kernel(
            "distance.covered",
            layout,
            {"image": self.backend.filters.resized(distance, plane.size), "subject": plane},
            reach=how.reach,
            scale=scale,
            keeps_input=how.keeps_input,
        )

    def _widened(self, plane: Plane, how: filters.Dilate) -> Plane:
        """A thin, smooth dilation, as the most of the pixels within reach."""
        layout = TextureFormat(plane.size, 1, "B")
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

    def _ycc(self, picture: Picture, size: Size) -> Plane:
        """Luma, two colour differences around 128, and alpha, in eight bits."""
        from vfx.effects.imaging.canvas import YCC

        matrix = np.eye(4, 5)
        matrix[:3, 4] = np.array(YCC.zeros) / 255
        if not picture.layout.color.yuv:
            matrix[:3, :3] = YCC.from_rgb
        whole = self.backend.filters.converted(picture, matrix, dtype="B", centered=True)
        return self.backend.filters.resized(whole, size)
