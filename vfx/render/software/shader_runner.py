"""A dialect's shader on llvmpipe: several pixels to a fragment, and the conversions in OpenCV."""

from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np

from vfx.core.color import Array
from vfx.core.frame import Frame
from vfx.effects.dialects.assembly import is_light
from vfx.effects.passes import Sampled
from vfx.render.gl.device import Binding
from vfx.render.gl.shader_pass import Run, Viewport
from vfx.render.gl.shader_runner import ShaderRunner
from vfx.render.gl.textures import Target
from vfx.render.images import Buffer, Drawn, Picture, Plane
from vfx.render.software import rgba
from vfx.render.software.plane_pass import is_large

if TYPE_CHECKING:
    from vfx.effects.dialects.program import Program
    from vfx.render.gl.backend import Backend


class _Packing(NamedTuple):
    """How a pass's pixels are written. More of them to a fragment is faster on llvmpipe."""

    packed: bool  # as bytes in an integer
    run: int  # pixels across that one fragment shades
    planar: bool  # two such rows, straight to 4:2:0


def _packing(run: Run) -> _Packing:
    effect, each = run.call
    has_mipmaps = any(isinstance(x, Sampled) and x.mipmaps for x in each.inputs.values())
    is_worth_it = is_large(run.size) and is_light(run.shader.program)
    wide = run.writes_bytes and is_worth_it and not has_mipmaps
    is_whole = run.is_last and effect.mask is None and effect.mix == 1 and not run.rect
    return _Packing(
        run.writes_bytes,
        4 if wide else 1,
        wide and is_whole and rgba.allows_planar_output(run.frame),
    )


class SoftwareShaderRunner(ShaderRunner):
    def __init__(self, backend: "Backend") -> None:
        super().__init__(backend)
        self._sparing: set[Program] = set()  # whose last frame left some of the picture as it was

    def to_picture(self, run: Run, mask: Buffer | None) -> Drawn:
        backend, effect = self.backend, run.call.effect
        frame = backend.frame_of(run.picture)
        window = run.box.within(run.whole)
        if mask:
            key = "window", mask.plane, run.shader.program.y_up
            window = window.within(backend.cached(key, partial(self._covered, run, mask)))
        if not all(window.size):
            return Drawn(run.picture)
        before = backend.array_of(self.stored_pixels(run.picture))
        if _packing(run).planar:
            drawn = self._planar(run, frame, before)
        else:
            orientation = frame.geometry.orientation.with_y_up(run.shader.program.y_up)
            after = orientation.store(self._pixels(run, window))
            part = rgba.stored_slices(window, run.size, orientation)
            if mask:
                levels = backend.array_of(mask.plane)[part]
                weight = levels * np.float32(effect.mix / np.iinfo(levels.dtype).max)
                after = rgba.faded(before[part], after, weight, frame.alpha)
            elif effect.mix < 1:
                after = rgba.faded(before[part], after, effect.mix, frame.alpha)
            drawn = rgba.frame_with_part(frame, before, after, part, visible_only=run.bleeds)
        if drawn is frame:
            return Drawn(run.picture)
        return Drawn(run.picture.with_arrays(drawn.planes), frozenset([effect.label]))

    def _covered(self, run: Run, mask: Buffer) -> Viewport:
        """The smallest window outside which a mask is 0."""
        covered = (self.backend.array_of(mask.plane) > 0).view(np.uint8)
        orientation = run.frame.geometry.orientation.with_y_up(run.shader.program.y_up)
        return Viewport(*cv2.boundingRect(orientation.show(covered)))

    def _planar(self, run: Run, frame: Frame, before: Array) -> Frame:
        """Marking what changed adds a sixth, so it is done only where enough may be spared.

        The last frame decides which way is tried first, and never what the result is.
        """
        program = run.shader.program
        was_marked = program in self._sparing
        *planes, changed = rgba.planes_of(frame, self._pixels(run, run.whole), program.y_up)
        if not rgba.is_partly_unchanged(before, planes[0], frame.color):
            self._sparing.discard(program)
            return frame.with_planes(planes)
        self._sparing.add(program)
        if was_marked:
            return rgba.patched(frame, planes, changed)
        return self._planar(run, frame, before)

    def shaded(self, run: Run, window: Viewport) -> Plane:
        """Only a buffer comes here. One of floats is not packed, and so can stay in its texture."""
        return (
            Plane.of(self._pixels(run, window)) if run.writes_bytes else super().shaded(run, window)
        )

    def _pixels(self, run: Run, window: Viewport) -> Array:
        """What the pass draws in a window: upright RGBA or, if planar, 16 bytes for each block."""
        device, packing, (width, height) = self.backend.device, _packing(run), run.size
        texel_rows = 2 if packing.planar else 1
        first, stop = window.x // packing.run, -(-(window.x + window.width) // packing.run)
        texels = Viewport(first, window.y, stop - first, window.height // texel_rows)
        size = -(-width // packing.run), height // texel_rows
        if packing.packed:
            target = self.backend.target(size, packing.run, "I")
            words = np.empty((texels.height, size[0], packing.run), np.uint32)
            pixels = words.view(np.uint8).reshape(texels.height, -1, 4)
        else:
            target = self.backend.target(size, 4, "f")
            words = pixels = np.empty((texels.height, width, 4), np.float32)
        rows, columns = window.slices
        if run.leaves_gaps:
            pixels[:] = 0
            if run.is_overlay and run.is_last:
                under = self.pixels(run.picture, run.shader.program.y_up)
                pixels[:] = self.backend.array_of(under)[rows]
            device.write(target, words, top=texels.y)
        self.draw(run, self.switches(run), target, window, texels)
        device.read(target, words, top=texels.y)
        return pixels.reshape(size[1], size[0], 16) if packing.planar else pixels[:, columns]

    def switches(self, run: Run) -> dict[str, object]:
        packing = _packing(run)
        switches = super().switches(run) | {
            "VFX_RUN": packing.run,
            "VFX_PACKED": int(packing.packed),
            "VFX_PLANAR": int(packing.planar),
        }
        if packing.run > 1 and not switches["VFX_BOXED"]:
            switches["VFX_SIZES"] = f"vec4{run.sizes}"
        if packing.planar:
            codes = (run.frame.color.rgb_to_samples() / 255).ravel().tolist()
            switches["VFX_TO_CODES"] = f"mat4({', '.join(map(str, [*codes, 0, 0, 0, 0]))})"
            switches["VFX_MARKS"] = str(run.shader.program in self._sparing).lower()
        return switches

    def binding(self, run: Run, name: str) -> Binding:
        if name != "vfx_before":
            return super().binding(run, name)
        pixels = self.backend.array_of(self.pixels(run.picture, run.shader.program.y_up))
        words = np.ascontiguousarray(pixels).view(np.uint32)
        return Binding(Plane.of(words.reshape(len(words), -1, 4)))

    def _rgba(self, picture: Picture) -> Plane:
        return self.backend.filters.rgba(picture)

    def _turned(self, plane: Plane, frame: Frame, y_up: bool, to_stored: bool) -> Plane:
        orientation = frame.geometry.orientation.with_y_up(y_up)
        pixels = self.backend.array_of(plane)
        turned = orientation.store(pixels) if to_stored else orientation.show(pixels)
        return plane if turned is pixels else Plane.of(turned)

    def _bled(self, plane: Plane) -> Plane:
        return Plane.of(rgba.bled(self.backend.array_of(plane)))

    def _softened(self, plane: Plane) -> Plane:
        return Plane.of(cv2.GaussianBlur(self.backend.array_of(plane), (3, 3), 0))

    def _copy_level(self, plane: Plane, target: Target, level: int) -> None:
        self.backend.device.write(target, self.backend.array_of(plane), level=level)
