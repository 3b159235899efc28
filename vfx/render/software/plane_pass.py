"""Drawing one pass on the planes that share a grid: luma and alpha, or both chromas, or RGBA."""

import math
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import moderngl
import numpy as np

from vfx.core.color import Array
from vfx.core.frame import Frame, Grid
from vfx.core.reshape import resized
from vfx.effects.base import Paint
from vfx.effects.moment import Area
from vfx.render.features import LARGE, features_of
from vfx.render.gl.context import Gl
from vfx.render.glsl import fragment_shader
from vfx.render.passes import Step, StepShape
from vfx.render.tiles import Tiling

Binding = tuple[moderngl.Texture, bool, str]  # with whether it is filtered, and its edge
_INLAND = 1 << 8  # above the bits of a pass's steps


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


def _words(plane: Array, run: int) -> Array:
    """Its samples as the integers that one fragment reads or writes."""
    whole = _widened(plane, run) if plane.shape[1] % run else np.ascontiguousarray(plane)
    return whole.view(np.uint32).reshape(len(whole), whole.shape[1] // run, -1)


class Sheet:
    """One pass, laid out in tiles over some of a frame's planes."""

    def __init__(
        self,
        gl: Gl,
        frame: Frame,
        steps: Sequence[Step],
        planes: Sequence[int],
        offsets_only: bool = False,
    ) -> None:
        self.gl, self.frame, self.planes = gl, frame, planes
        self.steps = {f"s{number}": step for number, step in enumerate(steps)}
        self.features = features = features_of(frame, steps, planes[0] == 1, offsets_only)
        self.edge = steps[0].lives[0].effect.checked["edge"]
        self.shapes: dict[str, StepShape] = {}
        self.rows: dict[str, Array] = {}
        self._lists: dict[str, Array] = {}
        self._own: dict[str, Callable[[], moderngl.Texture]] = {}
        for tag, step in self.steps.items():
            self.shapes[tag], self.rows[tag] = step.pack(frame, features.run)

    def touched(self, tiling: Tiling, culled: bool = True) -> Array:
        """Each tile's steps, as bits. `culled` leaves out what a step's layers hide."""
        wanted = np.zeros(tiling.shape[0] * tiling.shape[1], np.uint16)
        large = math.prod(self.frame.size) > 8 * LARGE  # enough to repay one more program
        for number, (tag, step) in enumerate(self.steps.items()):
            tiles, instances = tiling.touched(step.areas)
            if step.layers and culled:
                keep = self._uncovered(step, tiling)[tiles]
                tiles, instances = tiles[keep], instances[keep]
            wanted[tiles] |= 1 << number
            for index in np.flatnonzero(np.bincount(instances)).tolist() if culled else ():
                step.lives[index].drawn = True
            effect, now = step.lives[0].effect, step.lives[0].now
            if not number and large and isinstance(effect, Paint) and (rim := effect.rim(now)):
                wanted[tiles] |= _INLAND
                wanted[tiling.touched([rim])[0]] &= _INLAND - 1
            if self.shapes[tag].many:
                self._lists[tag] = tiling.lists(tiles, instances)
        return wanted

    def _uncovered(self, step: Step, tiling: Tiling) -> Array:
        """The tiles in which the step's mask, and one of its other layers, is above 0."""
        covered = partial(tiling.covered, shrink=self.frame.shrinks[self.planes[0]])
        keep = np.ones(tiling.shape[0] * tiling.shape[1], bool)
        own = [layer for name, layer in step.layers.items() if name != "mask"]
        if own and not step.lives[0].effect.clears:
            keep = np.logical_or.reduce([covered(layer) for layer in own])
        return keep & covered(step.layers["mask"]) if "mask" in step.layers else keep

    def draw(self, onto: Frame, within: Sequence[Area]) -> Callable[[], list[Array]] | None:
        """Start drawing, unless there is nothing to draw. The result collects the new planes."""
        side, run = self.features.tile, self.features.run
        tiling = Tiling(self.frame.grids[self.planes[0]], run, side)
        wanted = self.touched(tiling)
        if within:
            wanted *= np.bincount(tiling.touched(within)[0], minlength=len(wanted)) > 0
        busy = np.flatnonzero(wanted.reshape(tiling.shape).any(axis=1))
        if not len(busy):
            return None
        band = slice(int(busy[0]) * side, (busy[-1] + 1) * side)
        results = [_widened(onto.planes[index], run) for index in self.planes]
        words = [_words(plane[band], run) for plane in results]
        rows, fragments, channels = words[0].shape
        viewport = (0, band.start, fragments, rows)

        def filled(role: str, plane: Array) -> moderngl.Texture:
            texture = self.gl.blank(role, tiling.extent, channels, np.uint32)
            texture.write(_words(plane[band], run), viewport)
            return texture

        target = self.gl.target(
            [filled(f"drawn{i}", p) for i, p in zip(self.planes, results, strict=True)]
        )
        self._own = {
            f"own{number}": cache(partial(filled, f"own{index}", self.frame.planes[index]))
            for number, index in enumerate(self.planes)
        }
        self._run(target, tiling, wanted)
        self._own = {}
        if self.gl.software:  # or the next upload would wait for this draw, holding the GIL
            self.gl.finish()

        def collect() -> list[Array]:
            self.gl.finish()
            for index, part in enumerate(words):
                target.read_into(part, viewport, channels, index, dtype="u4")
            return [plane[:, : tiling.grid.width] for plane in results]

        return collect

    def offsets(self, grid: Grid) -> Array:
        """At each point of a grid: x and y along the frame's rows, then any spread and light."""
        features = self.features
        tiling = Tiling(grid, features.run, features.tile)
        counts = [4, 1] if features.brightens else [4] if features.spreads else [2]
        textures = [
            self.gl.blank(f"offsets{index}", tiling.extent, count, np.float32)
            for index, count in enumerate(counts)
        ]
        target = self.gl.target(textures)
        target.clear()
        self._run(target, tiling, self.touched(tiling, culled=False))
        self.gl.finish()
        parts = [np.empty((grid.height, grid.width, count), np.float32) for count in counts]
        for index, part in enumerate(parts):
            target.read_into(part, (0, 0, *grid[:2]), part.shape[2], index, dtype="f4")
        return np.concatenate(parts, axis=2) if len(parts) > 1 else parts[0]

    def _run(self, target: moderngl.Framebuffer, tiling: Tiling, wanted: Array) -> None:
        """Draw each tile with a program that holds only its own steps.

        llvmpipe runs both sides of every branch, so skipping a step inside one program would
        save nothing.
        """
        target.use()
        (width, height), key = tiling.extent, (self.features, self.frame.color)
        for bits in np.flatnonzero(np.bincount(wanted)[1:]) + 1:
            steps = {t: s for bit, (t, s) in enumerate(self.shapes.items()) if bits >> bit & 1}
            if bits & _INLAND:
                steps["s0"] = steps["s0"].inland()
            shader = self.gl.program((key, *steps.items()), partial(fragment_shader, *key, steps))
            self._feed(shader.program, tiling)
            tiles = np.flatnonzero(wanted == bits)
            rows, columns = np.divmod(tiles, tiling.shape[1])
            band = wanted.reshape(tiling.shape)[rows[0] : rows[-1] + 1]
            # A point costs llvmpipe about as much to set up as a light shader does to fill it.
            spare = not any(shape.many for shape in steps.values()) and len(tiles) > band.size / 2
            if len(tiles) == band.size or (spare and len(tiles) == np.count_nonzero(band)):
                target.scissor = 0, int(rows[0]) * tiling.side, width, len(band) * tiling.side
                mode, corners = (
                    moderngl.TRIANGLES,
                    np.array([[0, 0], [2 * width, 0], [0, 2 * height]]),
                )
            else:
                mode, corners = moderngl.POINTS, (np.stack([columns, rows], 1) + 0.5) * tiling.side
            self.gl.corners.orphan(corners.size * 4)
            self.gl.corners.write(corners.astype(np.float32))
            shader.render(mode, len(corners))
            target.scissor = 0, 0, width, height

    def _feed(self, program: moderngl.Program, tiling: Tiling) -> None:
        """Set the uniforms that survived compiling, so that nothing unused is uploaded."""
        grids = self.frame.grids
        pixel = min(map(abs, grids[0].step))
        values: dict[str, Any] = {
            "target": (*tiling.extent, tiling.side),
            "grid": (*tiling.grid.step, *tiling.grid.origin),
            "to_full": _to_uv(grids[0]),
            "to_chroma": _to_uv(grids[min(1, len(grids) - 1)]),
            "pixel": (pixel, 1 / pixel),
            "tiles_across": tiling.shape[1],
        }
        bindings: list[Binding] = []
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
                uniform.value = len(bindings)
                bindings.append(self._step_texture(tag, part) if part else self._plane(name))
        for unit, (texture, smooth, edge) in enumerate(bindings):
            self.gl.bind(texture, unit, smooth, edge)

    def _plane(self, name: str) -> Binding:
        if name in self._own:
            return self._own[name](), False, "clamp"
        # A driver may keep a sampler whose reads have no effect, for a plane that is not there.
        if name.startswith("own") or int(name[-1]) >= len(self.frame.planes):
            dtype = np.uint32 if name.startswith("own") else np.uint8
            return self.gl.blank(name + "spare", (1, 1), 1, dtype), False, "clamp"
        smooth = not (self.features.by_hand or self.features.nearest)
        return self.gl.upload(name, self.frame.planes[int(name[-1])]), smooth, self.edge

    def _step_texture(self, tag: str, part: str) -> Binding:
        step, upload, role = self.steps[tag], self.gl.upload, f"{tag}{part}{self.planes[0]}"
        if part == "rows":
            return upload(role, self.rows[tag].reshape(len(step.lives), -1, 4)), False, "clamp"
        if part == "lists":
            return upload(role, self._lists[tag]), False, "clamp"
        if part in step.textures:
            data, repeat = step.textures[part]
            return upload(tag + part, data), True, "wrap" if repeat else "clamp"
        layer = resized(step.layers[part], self.frame.grids[self.planes[0]][:2])
        bits = dict(self.shapes[tag].layers)[part]
        if bits > 8 * layer.itemsize:  # too few samples to fill an integer
            shares = layer / np.float32(np.iinfo(layer.dtype).max)
            layer = shares if bits == 32 else np.rint(shares * 65535).astype(np.uint16)
        return upload(role, _words(layer, self.features.run)), False, "clamp"
