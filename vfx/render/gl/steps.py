"""Drawing warps and paints a sample at a time, on every sample of the picture."""

from array import array
from collections.abc import Hashable, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import moderngl
import numpy as np

from vfx.core.color import Array, ColorSpace
from vfx.core.frame import Box, Frame, Geometry, Grid
from vfx.core.reshape import Size
from vfx.effects.passes import NOTHING, Area, Texture
from vfx.render.features import Features, features_of
from vfx.render.fusion import MOST_STEPS, Step
from vfx.render.gl.device import Binding
from vfx.render.gl.programs import Numbers
from vfx.render.gl.textures import Target
from vfx.render.glsl import fragment_shader, quad_shader
from vfx.render.images import Buffer, Drawn, Picture, Plane
from vfx.render.tiles import Tiling

if TYPE_CHECKING:
    from vfx.render.gl.backend import Backend

TAGS = tuple(f"s{number}" for number in range(MOST_STEPS))  # that begin a step's names


class Steps:
    def __init__(self, backend: "Backend") -> None:
        self.backend = backend

    def draw(self, steps: Sequence[Step], picture: Picture) -> Drawn:
        """The picture with one draw's warps and paints on it."""
        frame = picture.layout
        shown = labels_within(steps, frame)
        if not shown:
            return Drawn(picture)
        features = features_of(frame, steps)
        planes = list(picture.planes)
        for indexes in plane_groups(frame):
            first = planes[indexes[0]]
            target = self.backend.target(first.size, first.channels, first.dtype, len(indexes))
            variant = features._replace(chroma=True) if indexes[0] == 1 else features
            self.run(steps, picture, variant, frame.grids[indexes[0]], target)
            for attachment, index in enumerate(indexes):
                planes[index] = target.plane(attachment)
        return Drawn(Picture(frame, planes), shown)

    def draw_each(
        self, steps_of_each: Sequence[Sequence[Step]], pictures: Sequence[Picture]
    ) -> list[Drawn]:
        """Run one draw on several pictures, whose steps each have their own inputs."""
        return list(map(self.draw, steps_of_each, pictures))

    def draw_buffer(self, step: Step, picture: Picture, size: Size) -> Plane:
        """A function's result at each pixel. One that reads no image is kept while it holds still."""
        frame, step = picture.layout, step.at_full_mix()  # since `mix` is only for the picture
        if step.first.reads_images:
            return self._new_buffer(step, picture, size)
        key = self.key_of(step, frame.color), size, frame.grids
        # The step is held, so that the ids of its textures are not given to others.
        plane, _ = self.backend.cached(key, lambda: (self._new_buffer(step, picture, size), step))
        return plane

    def key_of(self, step: Step, color: ColorSpace) -> Hashable:
        """A key that is equal for steps of one instance that draw alike from the same buffers.

        It has the ids of the step's textures, so those must be held for as long as it is used.
        """
        shape, [row] = self.backend.packer.pack(step, color, fold=False)
        numbers = array("f", row).tobytes()  # as the shader gets them
        textures = (each for each in step.inputs.values() if isinstance(each, Texture))
        identities = tuple((id(each.data), each.repeat) for each in textures)
        return shape, numbers, identities, color, step.first.effect.params.filter

    def _new_buffer(self, step: Step, picture: Picture, size: Size) -> Plane:
        frame, function = picture.layout, step.function
        reduced = None
        is_smaller = size[0] < frame.size[0] or size[1] < frame.size[1]
        if is_smaller and (function.takes_under or function.gathers):
            reduced = Buffer(self.backend.filters.premultiplied(picture, size), frame.geometry)
        features = features_of(frame, [step])._replace(
            output="buffer", see_through=True, reduced=reduced is not None
        )
        target = self.backend.target(size, function.channels, "f")
        grid = frame.geometry.grid(*size)
        if box := self._needed_box(step, size):
            target.clear()
            target.framebuffer.viewport = box
        try:
            self.run([step], picture, features, grid, target, reduced)
        finally:
            target.framebuffer.viewport = 0, 0, *size
        return target.plane()

    def _needed_box(self, step: Step, size: Size) -> tuple[int, int, int, int] | None:
        """The left, top, width and height outside which a buffer is 0, if that is worth finding."""
        return None

    def run(
        self,
        steps: Sequence[Step],
        picture: Picture,
        features: Features,
        grid: Grid,
        target: Target,
        reduced: Buffer | None = None,
        arrays: Mapping[str, moderngl.TextureArray] = NOTHING,
    ) -> None:
        """Draw the samples of a grid. A stack has `arrays` for its samplers, by their names."""
        color = picture.layout.color
        packed = [self.backend.packer.pack(step, color, fold=False) for step in steps]
        shapes = tuple(each.shape for each in packed)

        def sources() -> tuple[str, str]:
            tagged = dict(zip(TAGS, shapes, strict=False))
            return quad_shader(), fragment_shader(features, color, tagged)

        program = self.backend.device.programs.get((features, color, shapes), sources)
        tiling = Tiling(grid, 1, features.tile)
        inputs = DrawInputs(self.backend, picture, steps, features, tiling)
        for tag, step, (shape, rows) in zip(TAGS, steps, packed, strict=False):
            inputs.add(tag, step, shape.many, rows)
            if shape.many:
                touched = tiling.touched([call.pass_.area for call in step.calls])
                inputs.add_lists(tag, tiling.lists(*touched, features.list_width))
        if reduced:
            inputs.uniforms["to_reduced"] = mapping(reduced.geometry, reduced.plane.size)
            inputs.bindings["reduced"] = Binding(reduced.plane, True, inputs.edge)
        if arrays:
            inputs.stack(arrays)
        with_budget = (step.first.effect.label for step in steps if step.function.has_budget)
        label = " or ".join(dict.fromkeys(with_budget))
        self.backend.draw(program, target, inputs.uniforms, inputs.binding_of, label)


class DrawInputs:
    """The uniforms and textures of one draw, under the names that its generated shader uses."""

    def __init__(
        self,
        backend: "Backend",
        picture: Picture,
        steps: Sequence[Step],
        features: Features,
        tiling: Tiling,
    ) -> None:
        self._backend, self._picture, self._tiling = backend, picture, tiling
        edge = steps[0].first.effect.params.edge
        self.edge = "clamp" if edge == "transparent" else edge  # the shader sees to that itself
        self._smooth = not (features.by_hand or features.nearest)
        self.uniforms = dict(_placement(picture.layout.grids[:2], tiling))
        self.bindings: dict[str, Binding] = {}

    def add(self, tag: str, step: Step, many: bool, rows: list[list[float]]) -> None:
        if many:
            table = np.zeros((_power_of_two(len(rows)), len(rows[0]) or 4), np.float32)
            table[: len(rows), : len(rows[0])] = rows
            self.bindings[f"{tag}rows"] = Binding(Plane.of(table.reshape(len(table), -1, 4)))
        else:
            self.uniforms[f"{tag}rows"] = rows[0]
        for name, source in step.inputs.items():
            if isinstance(source, Texture):
                plane = self._backend.plane_of(source.data)
                edge = "wrap" if source.repeat else "clamp"
                self.bindings[f"{tag}_{name}"] = Binding(plane, True, edge)
                continue
            # Filtering a buffer at its own pixels would let in a trace of their neighbours.
            is_aligned = source.plane.size == self._tiling.grid[:2]
            smooth = name in step.function.called or not is_aligned
            edge = "wrap" if any(source.roll) else "clamp"
            self.bindings[f"{tag}in_{name}"] = Binding(source.plane, smooth, edge)
            *linear, left, top = mapping(source.geometry, source.plane.size)
            (column, row), (width, height) = source.roll, source.plane.size
            self.uniforms[f"{tag}to_{name}"] = (*linear, left + column / width, top + row / height)

    def add_lists(self, tag: str, lists: Array) -> None:
        """Add each tile's list of instances, padded so that the pool has a texture of its size."""
        padded = np.zeros((_power_of_two(len(lists)), *lists.shape[1:]), lists.dtype)
        padded[: len(lists)] = lists
        self.bindings[f"{tag}lists"] = Binding(Plane.of(padded))

    def stack(self, arrays: Mapping[str, moderngl.TextureArray]) -> None:
        """Have some samplers read array textures."""
        self.uniforms["stack_rows"] = self._tiling.grid.height
        for name, layers in arrays.items():
            self.bindings[name] = self.binding_of(name)._replace(layers=layers)

    def binding_of(self, name: str) -> Binding:
        if name in self.bindings:
            return self.bindings[name]
        # A driver may keep a sampler whose reads have no effect, for a plane that is not there.
        planes = self._picture.planes
        index = int(name[-1]) if name.startswith("plane") else 0
        return Binding(planes[index if index < len(planes) else 0], self._smooth, self.edge)


def labels_within(steps: Sequence[Step], frame: Frame) -> frozenset[str]:
    """The labels of the steps' effects whose areas reach into a frame."""
    calls = (call for step in steps for call in step.calls)
    box = frame.geometry.box
    return frozenset(call.effect.label for call in calls if _overlaps(call.pass_.area, box))


def plane_groups(frame: Frame) -> list[list[int]]:
    """The planes that share a grid, and so are drawn together."""
    if len(frame.planes) == 1:
        return [[0]]
    return [[0, 3] if frame.alpha else [0], [1, 2]]


@lru_cache(maxsize=64)
def mapping(geometry: Geometry, size: Size) -> tuple[float, ...]:
    """The 3x2 matrix, by columns, from a position to the texture coordinates of an image."""
    grid = geometry.grid(*size)
    across, down, left, top = _to_uv(grid)
    return (0, down, across, 0, left, top) if grid.swap else (across, 0, 0, down, left, top)


def _to_uv(grid: Grid) -> tuple[float, float, float, float]:
    """The scale and shift from a position, in the grid's axis order, to texture coordinates."""
    across, down = 1 / (grid.step[0] * grid.width), 1 / (grid.step[1] * grid.height)
    return across, down, -grid.origin[0] * across, -grid.origin[1] * down


@lru_cache(maxsize=64)
def _placement(grids: tuple[Grid, ...], tiling: Tiling) -> Mapping[str, Numbers]:
    """The uniforms that say where the picture's samples, and those being drawn, lie."""
    full, chroma = grids[0], grids[-1]
    pixel = min(map(abs, full.step))
    to_center = full.origin[0] - chroma.origin[0], full.origin[1] - chroma.origin[1]
    return {
        "target": (*tiling.extent, tiling.side),
        "grid": (*tiling.grid.step, *tiling.grid.origin),
        "to_full": _to_uv(full),
        "to_chroma": _to_uv(chroma),
        "to_block_center": to_center[::-1] if full.swap else to_center,
        "pixel": (pixel, 1 / pixel),
        "tiles_across": tiling.shape[1],
    }


def _overlaps(area: Area, box: Box) -> bool:
    left, top, right, bottom = box
    across = left - area.half_width < area.x < right + area.half_width
    return across and top - area.half_height < area.y < bottom + area.half_height


def _power_of_two(count: int) -> int:
    """The least that is at least `count`."""
    return 1 << (count - 1).bit_length()
