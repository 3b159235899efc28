"""One draw on the planes that share a grid, in packed samples and only on the tiles it touches."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import TYPE_CHECKING

import moderngl
import numpy as np

from vfx.core.color import Array
from vfx.core.frame import Frame, Grid
from vfx.core.reshape import Size, resized
from vfx.effects import glsl
from vfx.effects.function import MEMBER, Function
from vfx.effects.glsl import shader_text
from vfx.effects.passes import Area
from vfx.render.features import Features, features_of
from vfx.render.fusion import MASK, MOST_STEPS, Step
from vfx.render.gl.device import Binding
from vfx.render.gl.steps import TAGS, DrawInputs
from vfx.render.gl.textures import Target
from vfx.render.glsl import VERSION, fragment_shader
from vfx.render.images import Buffer, Picture, Plane
from vfx.render.packing import InputShape, StepShape
from vfx.render.tiles import Tiling

if TYPE_CHECKING:
    from vfx.render.gl.backend import Backend

LARGE = 200_000  # pixels, from which a faster way is worth the time that it takes to load
# Past this side, float32 positions no longer land on a sample's centre exactly enough.
_EXACT_SIDE = 4096
_INTERIOR = (
    1 << MOST_STEPS
)  # a tile's bit for lying outside the edge area, above the bits of the steps
_NO_WORDS = np.zeros((1, 1), np.uint32)


def is_large(size: Size) -> bool:
    """Whether a picture has enough pixels for the short cuts that are slow to set up."""
    return size[0] * size[1] >= LARGE


class PlanePass:
    def __init__(
        self,
        backend: "Backend",
        picture: Picture,
        steps: Sequence[Step],
        planes: Sequence[int],
        offsets_only: bool = False,
    ) -> None:
        """With `offsets_only` it finds where each sample comes from, and not its colour."""
        self.backend, self.picture, self.frame = backend, picture, picture.layout
        self.steps, self._planes = steps, planes
        self.shown: set[str] = set()  # the labels of the effects that touch a tile
        self._grid = self.frame.grids[planes[0]]
        # For each step, the inputs that are read like the picture's own planes.
        self._coverages = [self._coverages_of(step) for step in steps]
        self.features = self._features(offsets_only)
        self.shapes: list[StepShape] = []
        self.rows: list[list[list[float]]] = []
        for step, coverages in zip(steps, self._coverages, strict=True):
            shape, rows = backend.packer.pack(step, self.frame.color, fold=True)
            self.shapes.append(self._tuned(shape, step, coverages))
            self.rows.append(rows)
        self._lists: dict[int, Array] = {}

    def _coverages_of(self, step: Step) -> dict[str, Array]:
        """The inputs of one channel that a step reads only at its own pixel, on this grid."""
        found = {}
        for name, source in step.inputs.items():
            if not isinstance(source, Buffer) or source.geometry != self.frame.geometry:
                continue
            plane, function = source.plane, step.function
            per_pixel = name == MASK or (name in function.members and name not in function.called)
            if per_pixel and plane.channels == 1 and plane.dtype in "BH":
                found[name] = resized(samples_of(self.backend, source), self._grid[:2])
        return found

    def _features(self, offsets_only: bool) -> Features:
        frame, chroma = self.frame, self._planes[0] == 1
        plain = features_of(frame, self.steps)
        # A fragment holds 128 bits of a plane or a coverage. Paints are broad and cheap, so they
        # gain from using them all. A warp's narrow area would be covered more loosely.
        widths = [8 * array.itemsize for each in self._coverages for array in each.values()]
        run = 128 // max([plain.bits * (1 if plain.yuv else 4), *widths])
        warps = sum(len(step.calls) for step in self.steps if step.function.warps)
        if warps or not is_large(frame.size):
            # With many warps, each fragment must first look its instances up.
            run = min(run, 8 if warps > 8 else 4)
        small_tiles = run > 4 or (chroma and frame.color.subsampling[1] > 1)
        return plain._replace(
            output="offsets" if offsets_only else "packed",
            run=1 if offsets_only else run,
            tile=4 if small_tiles and not offsets_only else 8,
            list_width=4096,
            chroma=chroma,
            packs_others=is_large(frame.size) and plain.yuv and len(frame.planes) == 3,
            exact_centers=plain.bits == 8 and not plain.by_hand and max(frame.size) <= _EXACT_SIDE,
        )

    def _tuned(self, shape: StepShape, step: Step, coverages: dict[str, Array]) -> StepShape:
        """A step's shape, with its `field` interpolated and its coverages given as integers."""
        run, stride = self.features.run, 1
        if shape.function.takes_field and not _read_by_field(shape.function) & step.inputs.keys():
            spacing = step.first.pass_.hints.sample_spacing[self._grid.swap]
            samples = spacing / abs(self.frame.grids[0].step[0])
            stride = next((each for each in (8, 4, 2) if each <= min(samples, run)), 1)
        inputs = tuple(
            each._replace(packed_bits=max(8 * coverages[each.name].itemsize, 32 // run))
            if each.name in coverages
            else each
            for each in shape.inputs
        )
        return shape._replace(inputs=inputs, stride=stride)

    def touched(self, tiling: Tiling, culled: bool = True) -> Array:
        """Each tile's steps, as bits. `culled` leaves out what a step's coverages hide."""
        wanted = np.zeros(tiling.total, np.uint16)
        for number, step in enumerate(self.steps):
            tiles, instances = tiling.touched([call.pass_.area for call in step.calls])
            if culled and self._coverages[number]:
                keep = self._tiles_covered(step, self._coverages[number], tiling)[tiles]
                tiles, instances = tiles[keep], instances[keep]
            wanted[tiles] |= 1 << number
            if culled:
                touching = np.flatnonzero(np.bincount(instances)).tolist()
                self.shown.update(step.calls[index].effect.label for index in touching)
            edge_area = step.first.pass_.hints.edge_area
            if number == 0 and edge_area and is_large(self.frame.size):
                wanted[tiles] |= _INTERIOR
                wanted[tiling.touched([edge_area])[0]] &= ~np.uint16(_INTERIOR)
            if self.shapes[number].many:
                self._lists[number] = tiling.lists(tiles, instances, self.features.list_width)
        return wanted

    def _tiles_covered(self, step: Step, coverages: dict[str, Array], tiling: Tiling) -> Array:
        """The tiles in which the step's mask, and one of the inputs that it needs, is above 0."""
        keep = np.ones(tiling.total, bool)
        needed, level = step.first.pass_.hints.only_where, step.first.pass_.hints.only_above
        if needed and all(name in coverages for name in needed):
            keep = np.logical_or.reduce([tiling.covered(coverages[name], level) for name in needed])
        return keep & tiling.covered(coverages[MASK]) if MASK in coverages else keep

    def draw(self, onto: Picture, within: Sequence[Area]) -> list[Array]:
        """New planes, which are `onto`'s in each tile that is not drawn, or [] if no tile is."""
        backend, side, run = self.backend, self.features.tile, self.features.run
        tiling = Tiling(self._grid, run, side)
        wanted = self.touched(tiling)
        if within:
            wanted *= np.bincount(tiling.touched(within)[0], minlength=len(wanted)) > 0
        busy = np.flatnonzero(wanted.reshape(tiling.shape).any(axis=1))
        if not len(busy):
            return []
        top = int(busy[0]) * side
        band = slice(top, (busy[-1] + 1) * side)
        results = [_widened(backend.array_of(onto.planes[index]), run) for index in self._planes]
        words = [_words(plane[band], run) for plane in results]
        channels = words[0].shape[2]
        target = backend.target(tiling.extent, channels, "I", len(words))
        for attachment, part in enumerate(words):
            backend.device.write(target, part, attachment, top)

        def packed_plane(index: int) -> Plane:
            packed = backend.target(tiling.extent, channels, "I")
            source = resized(backend.array_of(self.picture.planes[index]), self._grid[:2])
            backend.device.write(packed, _words(source[band], run), top=top)
            return packed.plane()

        self._run(target, tiling, wanted, packed_plane)
        for attachment, part in enumerate(words):
            backend.device.read(target, part, attachment, top)
        return [plane[:, : self._grid.width] for plane in results]

    def offsets(self, grid: Grid) -> Array:
        """At each point of a grid: x and y along the frame's rows, then any spread and light."""
        features = self.features
        tiling = Tiling(grid, features.run, features.tile)
        channels = 4 if features.spreads or features.brightens else 2
        target = self.backend.target(tiling.extent, channels, "f", 2 if features.brightens else 1)
        target.clear()
        self._run(target, tiling, self.touched(tiling, culled=False), None)
        offsets = np.empty((grid.height, grid.width, channels), np.float32)
        self.backend.device.read(target, offsets)
        if not features.brightens:
            return offsets
        light = np.empty_like(offsets)
        self.backend.device.read(target, light, attachment=1)
        return np.concatenate([offsets, light[..., :1]], axis=2)

    def _run(
        self,
        target: Target,
        tiling: Tiling,
        wanted: Array,
        packed_plane: Callable[[int], Plane] | None,
    ) -> None:
        """Draw each tile with a program that holds only its own steps.

        llvmpipe runs both sides of every branch, so skipping a step inside one program would
        save nothing.
        """
        device, (width, height) = self.backend.device, tiling.extent
        inputs = DrawInputs(self.backend, self.picture, self.steps, self.features, tiling)
        for number, step in enumerate(self.steps):
            inputs.add(TAGS[number], step, self.shapes[number].many, self.rows[number])
            if number in self._lists:
                inputs.add_lists(TAGS[number], self._lists[number])
            for each in self.shapes[number].inputs:
                if each.packed_bits:
                    words = _coverage_words(self._coverages[number][each.name], each, self.features)
                    inputs.bindings[f"{TAGS[number]}in_{each.name}"] = Binding(Plane.of(words))

        others = [index for index in range(3) if index not in self._planes]
        indexes = dict(zip(("own0", "own1"), self._planes, strict=False))
        if self.features.packs_others:
            indexes |= zip(("other0", "other1"), others, strict=False)

        def binding_of(name: str) -> Binding:
            if name in ("own0", "own1", "other0", "other1") and name not in inputs.bindings:
                # A driver may keep a sampler whose reads have no effect.
                plane = Plane.of(_NO_WORDS)
                if packed_plane and name in indexes:
                    plane = packed_plane(indexes[name])
                inputs.bindings[name] = Binding(plane)
            return inputs.binding_of(name)

        combinations = np.flatnonzero(np.bincount(wanted))  # which is quicker than np.unique
        for bits in combinations[combinations > 0].tolist():
            shapes = {TAGS[n]: shape for n, shape in enumerate(self.shapes) if bits >> n & 1}
            if bits & _INTERIOR:
                shapes[TAGS[0]] = shapes[TAGS[0]].in_interior()
            sources = partial(_sources, self.features, self.frame, shapes)
            key = self.features, self.frame.color, *shapes.items()
            program = device.programs.get(key, sources, device.corners)
            device.prepare(program, inputs.uniforms, binding_of, self.backend.upload)
            has_lists = any(shape.many for shape in shapes.values())
            mode, corners, rows = _geometry(wanted, bits, tiling, has_lists)
            device.corners.orphan(corners.size * 4)
            device.corners.write(corners.astype(np.float32))
            target.framebuffer.use()
            target.framebuffer.scissor = 0, rows.start, width, len(rows)
            program.vertex_array.render(mode, len(corners))
            target.framebuffer.scissor = 0, 0, width, height
        device.calls.Finish()


def samples_of(backend: "Backend", buffer: Buffer) -> Array:
    """A buffer's samples in the order in which they are read."""
    return rolled(backend.array_of(buffer.plane), buffer)


def rolled(samples: Array, buffer: Buffer) -> Array:
    """A buffer's samples, at any size, moved round by its roll."""
    if not any(buffer.roll):
        return samples
    column, row = np.multiply(buffer.roll, samples.shape[1::-1]) // buffer.plane.size
    return np.roll(samples, (-row, -column), (0, 1))


@lru_cache(maxsize=64)
def _read_by_field(function: Function) -> frozenset[str]:
    """The members of `e` that a paint's `field` reads."""
    used = glsl.reached(function.code, {"field"})
    code = "".join(each.text for each in glsl.statements(function.code) if each.function in used)
    return frozenset(re.findall(rf"\.{MEMBER}(\w+)", code))


def _sources(features: Features, frame: Frame, shapes: dict[str, StepShape]) -> tuple[str, str]:
    vertex = f"{VERSION}\n{shader_text('engine/tile')}"
    return vertex, fragment_shader(features, frame.color, shapes)


def _geometry(
    wanted: Array, bits: int, tiling: Tiling, has_lists: bool
) -> tuple[int, Array, range]:
    """How to draw the tiles that have these bits: the primitive, its corners and the rows."""
    tiles = np.flatnonzero(wanted == bits)
    rows, columns = np.divmod(tiles, tiling.shape[1])
    band = wanted.reshape(tiling.shape)[rows[0] : rows[-1] + 1]
    drawn_rows = range(int(rows[0]) * tiling.side, (int(rows[-1]) + 1) * tiling.side)
    # A point costs llvmpipe about as much to set up as a light shader does to fill it.
    has_band_to_itself = len(tiles) == np.count_nonzero(band)
    is_dense = has_band_to_itself and len(tiles) > band.size / 2 and not has_lists
    if len(tiles) == band.size or is_dense:
        width, height = tiling.extent
        return moderngl.TRIANGLES, np.array([[0, 0], [2 * width, 0], [0, 2 * height]]), drawn_rows
    return moderngl.POINTS, (np.stack([columns, rows], 1) + 0.5) * tiling.side, drawn_rows


def _widened(plane: Array, run: int) -> Array:
    """A copy whose rows hold a whole number of fragments."""
    height, width = plane.shape[:2]
    wide = np.empty((height, -(-width // run) * run, *plane.shape[2:]), plane.dtype)
    wide[:, :width] = plane
    wide[:, width:] = 0
    return wide


def _words(plane: Array, run: int) -> Array:
    """A plane's samples as the integers that one fragment reads or writes."""
    whole = _widened(plane, run) if plane.shape[1] % run else np.ascontiguousarray(plane)
    return whole.view(np.uint32).reshape(len(whole), whole.shape[1] // run, -1)


def _coverage_words(coverage: Array, shape: InputShape, features: Features) -> Array:
    """A coverage as the integers that one fragment reads."""
    if shape.packed_bits > 8 * coverage.itemsize:  # too few samples to fill an integer
        fractions = coverage / np.float32(np.iinfo(coverage.dtype).max)
        is_float = shape.packed_bits == 32
        coverage = fractions if is_float else np.rint(fractions * 65535).astype(np.uint16)
    return _words(coverage, features.run)
