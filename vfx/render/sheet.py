"""Drawing one pass on the planes that share a grid: luma and alpha, or both chromas, or RGBA."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import moderngl
import numpy as np

from vfx.color import Array
from vfx.effects.base import Paint, Warp
from vfx.frame import Frame, Grid
from vfx.render.gl import Gl
from vfx.render.glsl import Features, fragment_shader
from vfx.render.passes import Step, StepShape
from vfx.render.tiles import Tiling

# Past this side, float32 positions no longer land on a sample's centre exactly enough.
_EXACT_SIDE = 4096


def _features(frame: Frame, steps: Sequence[Step], chroma: bool) -> Features:
    plane, settings = frame.planes[0], steps[0].lives[0].effect.checked
    effects = [step.lives[0].effect for step in steps]
    warps = [(x.effect, x.now) for s in steps for x in s.lives if isinstance(x.effect, Warp)]
    bits, nearest = 8 * plane.itemsize, settings["filter"] == "nearest"
    clear_edge = settings["edge"] == "transparent"
    by_hand = frame.alpha or clear_edge or frame.color.depth > 12
    return Features(
        run=4 if frame.color.yuv else 32 // bits,
        tile=4 if chroma and frame.color.subsampling[1] > 1 else 8,
        bits=bits,
        yuv=frame.color.yuv,
        chroma=chroma,
        alpha=frame.alpha,
        see_through=frame.alpha or any(effect.clears for effect in effects),
        swap=frame.geometry.orientation.swap,
        nearest=nearest,
        clear_edge=clear_edge,
        by_hand=by_hand,
        exact_centers=bits == 8 and not by_hand and max(frame.size) <= _EXACT_SIDE,
        spreads=any(effect.spreads(now) for effect, now in warps),
        brightens=any(effect.brightens(now) for effect, now in warps),
        dither=not nearest and any(isinstance(e, Paint) and e.shades for e in effects),
    )


def _to_uv(grid: Grid) -> tuple[float, ...]:
    scale = 1 / (grid.step[0] * grid.width), 1 / (grid.step[1] * grid.height)
    return (*scale, -grid.origin[0] * scale[0], -grid.origin[1] * scale[1])


def _widened(plane: Array, run: int) -> Array:
    """A copy whose rows hold a whole number of fragments."""
    height, width = plane.shape[:2]
    wide = np.empty((height, -(-width // run) * run, *plane.shape[2:]), plane.dtype)
    wide[:, :width] = plane
    wide[:, width:] = 0
    return wide


class Sheet:
    """One pass, laid out in tiles over some of a frame's planes."""

    def __init__(self, gl: Gl, frame: Frame, steps: Sequence[Step], planes: Sequence[int]) -> None:
        self.gl, self.frame, self.steps, self.planes = gl, frame, steps, planes
        self.features = _features(frame, steps, chroma=planes[0] == 1)
        self.shapes: dict[str, StepShape] = {}
        self.rows: dict[str, Array] = {}
        along_row = self.features.run * abs(frame.grids[0].step[0])
        for number, step in enumerate(steps):
            smooth = self.features.run > 1 and step.grain(self.features.swap)[0] >= along_row
            self.shapes[f"s{number}"], rows = step.pack(frame.color, smooth)
            self.rows[f"s{number}"] = np.array(rows, np.float32)
        self.lay_out(frame.grids[planes[0]])

    def lay_out(self, grid: Grid) -> None:
        """Find each tile's steps, as bits, and the instances of each step that has many."""
        self.tiling = tiling = Tiling(grid, self.features.run, self.features.tile)
        rows, columns = tiling.shape
        self.wanted = np.zeros(rows * columns, np.uint8)
        self.lists: dict[str, Array] = {}
        for number, (tag, step) in enumerate(zip(self.shapes, self.steps, strict=True)):
            tiles, instances = tiling.touched(step.areas)
            if not self.features.offsets_only:
                keep = self._uncovered(step)[tiles]
                tiles, instances = tiles[keep], instances[keep]
            self.wanted[tiles] |= 1 << number
            for index in np.flatnonzero(np.bincount(instances)):
                step.lives[index].drawn = True
            if self.shapes[tag].many:
                self.lists[tag] = tiling.lists(tiles, instances)

    def _uncovered(self, step: Step) -> Array:
        """The tiles in which the step's mask, and one of its other layers, is above 0."""
        covered = partial(self.tiling.covered, shrink=self.frame.shrinks[self.planes[0]])
        keep = np.ones(len(self.wanted), bool)
        own = [layer for name, layer in step.layers.items() if name != "mask"]
        if own and not step.lives[0].effect.clears:
            keep = np.any([covered(layer) for layer in own], axis=0)
        return keep & covered(step.layers["mask"]) if "mask" in step.layers else keep

    def draw(self) -> Callable[[], list[Array]]:
        """Start drawing. The result collects the new planes."""
        sources = [self.frame.planes[index] for index in self.planes]
        busy = np.flatnonzero(self.wanted.reshape(self.tiling.shape).any(axis=1))
        if not len(busy):
            return lambda: sources
        side, run = self.tiling.side, self.tiling.run
        band = slice(busy[0] * side, (busy[-1] + 1) * side)
        results = [_widened(plane, run) for plane in sources]
        fragments = results[0].shape[1] // run
        words = [
            rows[band].view(np.uint32).reshape(len(rows[band]), fragments, -1) for rows in results
        ]
        viewport = (0, int(band.start), fragments, len(words[0]))
        channels = words[0].shape[2]

        def filled(role: str, index: int) -> moderngl.Texture:
            texture = self.gl.blank(f"{role}{self.planes[index]}", self.extent, channels, np.uint32)
            texture.write(words[index], viewport)
            return texture

        target = self.gl.target([filled("drawn", index) for index in range(len(words))])
        self.run(target, {f"own{i}": partial(filled, "own", i) for i in range(len(words))})

        def collect() -> list[Array]:
            self.gl.finish()
            for index, rows in enumerate(words):
                target.read_into(rows, viewport, channels, index, dtype="u4")
            return [plane[:, : sources[0].shape[1]] for plane in results]

        return collect

    @property
    def extent(self) -> tuple[int, int]:
        """The target's size in fragments: whole tiles, since a point is clipped by its centre."""
        rows, columns = self.tiling.shape
        return columns * self.tiling.side, rows * self.tiling.side

    def run(
        self, target: moderngl.Framebuffer, own: dict[str, Callable[[], moderngl.Texture]]
    ) -> None:
        """Draw each tile with a program that holds only its own steps.

        llvmpipe runs both sides of every branch, so skipping a step inside one program would
        save nothing.
        """
        target.use()
        (width, height), side = self.extent, self.tiling.side
        made: dict[str, moderngl.Texture] = {}
        for wanted in np.flatnonzero(np.bincount(self.wanted)[1:]) + 1:
            steps = {t: s for bit, (t, s) in enumerate(self.shapes.items()) if wanted >> bit & 1}
            key = self.features, self.frame.color
            shader = self.gl.program((key, *steps.items()), partial(fragment_shader, *key, steps))
            self._feed(shader.program, own, made)
            tiles = np.flatnonzero(self.wanted == wanted)
            if len(tiles) == len(self.wanted):
                mode, corners = (
                    moderngl.TRIANGLES,
                    np.array([[0, 0], [2 * width, 0], [0, 2 * height]]),
                )
            else:
                rows, columns = np.divmod(tiles, self.tiling.shape[1])
                mode, corners = moderngl.POINTS, (np.stack([columns, rows], 1) + 0.5) * side
            self.gl.corners.orphan(corners.size * 4)
            self.gl.corners.write(corners.astype(np.float32))
            shader.render(mode, len(corners))

    def _feed(
        self,
        program: moderngl.Program,
        own: dict[str, Callable[[], moderngl.Texture]],
        made: dict[str, moderngl.Texture],
    ) -> None:
        """Set the uniforms that survived compiling, so that nothing unused is uploaded."""
        grid, grids = self.tiling.grid, self.frame.grids
        pixel, sampled = self.steps[0].lives[0].now.stage.pixel, grids[self.planes[0]]
        values: dict[str, Any] = {
            "target": (*self.extent, self.tiling.side),
            "grid": (*grid.step, *grid.origin),
            "per_sample": (1 / sampled.step[0], 1 / sampled.step[1]),
            "to_full": _to_uv(grids[0]),
            "to_chroma": _to_uv(grids[min(1, len(grids) - 1)]),
            "pixel": (pixel, 1 / pixel),
            "tiles_across": self.tiling.shape[1],
        }
        units, samplers = 0, []
        for name in program:
            uniform = program[name]
            if not isinstance(uniform, moderngl.Uniform):
                continue
            tag, _, part = name.partition("_")
            if name in values:
                uniform.value = values[name]
            elif part == "rows" and not self.shapes[tag].many:
                uniform.write(self.rows[tag][0, : 4 * uniform.array_length])
            else:
                if name in own and name not in made:
                    made[name] = own[name]()
                samplers.append(
                    (made[name], False, "clamp") if name in own else self._texture(name)
                )
                uniform.value, units = units, units + 1
        for unit, (texture, smooth, edge) in enumerate(samplers):
            self.gl.bind(texture, unit, smooth, edge)

    def _texture(self, name: str) -> tuple[moderngl.Texture, bool, str]:
        """What a sampler reads, whether it is filtered, and its edge."""
        upload, features = self.gl.upload, self.features
        tag, _, part = name.partition("_")
        if not part:
            index = int(name[-1]) if name.startswith("plane") else 0
            plane = self.frame.planes[index if index < len(self.frame.planes) else 0]
            edge = self.steps[0].lives[0].effect.checked["edge"]
            return upload(name, plane), not (features.by_hand or features.nearest), edge
        step, role = self.steps[int(tag[1:])], f"{name}{self.planes[0]}"
        if part == "rows":
            return upload(role, self.rows[tag].reshape(len(step.lives), -1, 4)), False, "clamp"
        if part == "lists":
            return upload(role, self.lists[tag]), False, "clamp"
        if part in step.textures:
            data, repeat = step.textures[part]
            return upload(name, data), True, "wrap" if repeat else "clamp"
        layer = step.layers[part]
        if features.run == 4 and not features.chroma:
            whole = _widened(layer, 4) if layer.shape[1] % 4 else layer
            layer = whole.reshape(len(layer), -1, 4)
        return upload(role, layer), True, "clamp"
