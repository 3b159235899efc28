"""Running one pass of a Godot, GameMaker, Shadertoy or ISF shader, on upright RGBA pixels."""

from functools import partial
from typing import TYPE_CHECKING

import moderngl
import numpy as np

from vfx.core.errors import TimelineError
from vfx.core.frame import Frame, Geometry, Orientation
from vfx.effects.dialects.assembly import KEPT, RENAMED, is_light, source_of
from vfx.effects.passes import Sampled, Texture
from vfx.render.gl import calls as gl
from vfx.render.gl.device import Binding
from vfx.render.gl.filters import IDENTITY, rgba_matrix
from vfx.render.gl.programs import Program
from vfx.render.gl.shader_pass import (
    Run,
    Viewport,
    holds_bytes,
    range_of,
    shown_size,
    tolerance_of,
)
from vfx.render.gl.textures import Target, TextureFormat
from vfx.render.glsl import budget_code
from vfx.render.images import Buffer, Drawn, Picture, Plane
from vfx.values.units import Rgba

if TYPE_CHECKING:
    from vfx.render.gl.backend import Backend

_NOTHING = Texture(np.zeros((1, 1, 4), np.uint8))
_LARGEST_FLOAT = 3e38


class ShaderRunner:
    def __init__(self, backend: "Backend") -> None:
        self.backend = backend

    def active_names(self, run: Run) -> set[str]:
        """Compile a pass, and name the uniforms and samplers that it really reads."""
        described = run.shader.program
        try:
            program = self.program(run, self.switches(run))
        except moderngl.Error as error:
            in_vertex = "vertex_shader" in str(error)
            listing = described.vertex if described.vertex and in_vertex else described.fragment
            raise TimelineError(f"{run.call.effect.label}: {listing.explain(str(error))}") from None
        return {_written_name(name) for name in (*program.uniforms, *program.samplers)}

    def to_buffer(self, run: Run) -> Buffer:
        geometry = run.frame.geometry
        orientation = Orientation(flip_y=run.shader.program.y_up)
        return Buffer(
            self.shaded(run, run.whole), Geometry(geometry.aspect, geometry.box, orientation)
        )

    def to_picture(self, run: Run, mask: Buffer | None) -> Drawn:
        """The picture with new samples wherever the shader has changed a pixel, and nowhere else."""
        kernel, frame = self.backend.kernel, run.frame
        window = run.shapes_window.within(run.box).within(run.whole)
        if not all(window.size):
            return Drawn(run.picture)
        shaded = self.shaded(run, window)
        after = self._turned(shaded, frame, run.shader.program.y_up, to_stored=True)
        (width, height), block = frame.size, frame.color.subsampling
        blocks = kernel(
            "dialect.changed_blocks",
            TextureFormat((-(-width // block[0]), -(-height // block[1])), 1, "B"),
            {"image": after, "before": self.stored_pixels(run.picture)},
            block=block,
            tolerance=tolerance_of(frame.color),
            visible_only=run.bleeds,
        )
        changed = kernel(
            "dialect.changed_pixels",
            TextureFormat(frame.size, 1, "B"),
            {"image": blocks},
            block=block,
            fills_specks=frame.color.yuv,
        )
        inputs = {
            "image": Buffer(after, frame.geometry),
            "changed": Buffer(changed, frame.geometry),
        }
        composite = self.backend.filters.composite
        return composite("replace_changed", run.snapped_call, inputs, run.picture, mask)

    def shaded(self, run: Run, window: Viewport) -> Plane:
        """What the pass draws in a window, as upright RGBA. Outside that is the picture."""
        layout = TextureFormat(run.size, 4, "B" if run.writes_bytes else "f")
        gaps_show_picture = run.leaves_gaps and run.is_overlay and run.is_last
        gaps_are_clear = run.leaves_gaps and not gaps_show_picture
        if KEPT in run.call.pass_.inputs:
            target, gaps_are_clear = self._copy(self.binding(run, KEPT).plane, layout), False
        elif gaps_show_picture or window != run.whole:
            target = self._copy(self.pixels(run.picture, run.shader.program.y_up), layout)
        else:
            target = self.backend.device.pool.take(layout)
        if gaps_are_clear:
            target.framebuffer.use()
            target.framebuffer.clear(viewport=window)
        self.draw(run, self.switches(run), target, window, window)
        return target.plane()

    def _copy(self, plane: Plane, layout: TextureFormat) -> Target:
        inputs = {"image": plane}
        copy = self.backend.kernel(
            "convert.resampled", layout, inputs, to_source=IDENTITY, clear_outside=False
        )
        assert copy.target
        return copy.target

    def switches(self, run: Run) -> dict[str, object]:
        """The macros that shaders/dialects/core.glsl asks for."""
        program, frame = run.shader.program, run.frame
        blend = program.blend
        if blend == "opaque" and run.transparent and not run.is_overlay:
            blend = "mix"  # or a filter that passes a sprite through would fill it in
        ignores_alpha = blend == "opaque" and not run.transparent
        if run.shader.blend != "normal":
            blend = run.shader.blend
        floor, ceiling = range_of(frame.color)
        return {
            "VFX_PASS": run.shader.pass_index,
            "VFX_RUN": 1,
            "VFX_PACKED": 0,
            "VFX_PLANAR": 0,
            "VFX_BOXED": int(run.rect is not None and run.is_last),
            "VFX_SCALED": int(shown_size(frame) != run.shader.screen),
            "VFX_FLOOR": float(floor),
            "VFX_CEILING": float(ceiling),
            "VFX_BLEND": f"vfx_{blend}",
            "VFX_IGNORES_ALPHA": str(ignores_alpha).lower(),
            "VFX_RAW": str(run.shader.floats).lower(),
            "VFX_LAST": str(run.is_last).lower(),
            "VFX_ONTO": str(run.is_overlay).lower(),
            "VFX_ALPHA": str(frame.alpha).lower(),
        }

    def program(self, run: Run, switches: dict[str, object]) -> Program:
        described = run.shader.program

        def sources() -> tuple[str, str]:
            stage = partial(source_of, described, switches=switches, budget=budget_code())
            return stage(vertex=True), stage(vertex=False)

        return self.backend.device.programs.get((described, *switches.values()), sources)

    def draw(
        self,
        run: Run,
        switches: dict[str, object],
        target: Target,
        window: Viewport,
        texels: Viewport,
    ) -> None:
        """Draw a window of the pass. `texels` is the same in the target, whose own may be wider."""
        program, frame, box = self.program(run, switches), run.frame, run.box
        scale = box.width / window.width, box.height / window.height
        shift = (
            (2 * (box.x - window.x) + box.width) / window.width - 1,
            (2 * (box.y - window.y) + box.height) / window.height - 1,
        )
        values = {
            **run.call.pass_.values,
            "vfx_size": run.sizes[:2],
            "vfx_scale": run.sizes[2:],
            "vfx_frame": (*shown_size(frame), *run.shader.screen),
            "vfx_part": (*run.rect.size, *run.shader.size) if run.rect else (),
            "vfx_origin": (box.x, box.y),
            "vfx_to_window": (*scale, *shift),
        }
        uniforms = {}
        for name in program.uniforms:
            value = values.get(_written_name(name), ())
            if isinstance(value, Rgba):
                value = (*frame.color.rgb(value[:3]).tolist(), value.a)
            uniforms[name] = [min(max(part, -_LARGEST_FLOAT), _LARGEST_FLOAT) for part in value]
        label = run.call.effect.label if run.shader.program.has_budget else ""
        binding_of, slow = partial(self.binding, run), not is_light(run.shader.program)
        target.framebuffer.viewport = texels
        try:
            self.backend.draw(program, target, uniforms, binding_of, label, quad=True, slow=slow)
        finally:
            target.framebuffer.viewport = 0, 0, *target.layout.size

    def binding(self, run: Run, name: str) -> Binding:
        if name == "vfx_under":
            return Binding(self.pixels(run.picture, run.shader.program.y_up))
        name = _written_name(name)
        sampled = run.call.pass_.inputs.get(name, Sampled(_NOTHING))
        assert isinstance(sampled, Sampled)
        source = run.resolve(sampled.input)
        if isinstance(source, Picture):
            plane = self.pixels(source, sampled.y_up, sampled.bleed and run.transparent)
            if run.rect and not _is_screen(run, name):
                plane = self._part(source, plane, run, sampled.y_up)
            if sampled.mipmaps:
                plane = source.conversion(plane, partial(self._with_mipmaps, plane))
        elif isinstance(source, Texture):
            plane = self.backend.plane_of(source.data)
            if sampled.mipmaps:
                plane = self.backend.cached(plane, partial(self._with_mipmaps, plane))
        else:
            plane = source.plane
            if sampled.mipmaps:
                plane = self.backend.cached(("halved", plane), partial(self._halved, plane))
        return Binding(plane, not sampled.nearest, sampled.edge, sampled.mipmaps)

    def _part(self, picture: Picture, plane: Plane, run: Run, y_up: bool) -> Plane:
        """What is in the shader's rect. Past the frame's sides, its last pixels repeat."""
        assert run.rect
        x, y, width, height = run.rect
        if y_up != run.shader.program.y_up:
            y = plane.size[1] - y - height
        crop = partial(self.backend.filters.resampled, plane, (width, height), (1, 0, 0, 1, x, y))
        return picture.conversion((plane, x, y, width, height), crop)

    def pixels(self, picture: Picture, y_up: bool, bleed: bool = False) -> Plane:
        """The picture as upright RGBA."""

        def make() -> Plane:
            if bleed:
                return self._bled(self.pixels(picture, y_up))
            return self._turned(self.stored_pixels(picture), picture.layout, y_up, to_stored=False)

        return picture.conversion(("upright", y_up, bleed), make)

    def stored_pixels(self, picture: Picture) -> Plane:
        """The picture as RGBA, in the orientation in which it is stored."""
        return picture.conversion("stored", partial(self._rgba, picture))

    def _rgba(self, picture: Picture) -> Plane:
        frame = picture.layout
        return self.backend.filters.converted(
            picture,
            rgba_matrix(frame),
            dtype="B" if holds_bytes(frame.color) else "f",
            centered=True,
            limits=range_of(frame.color),
        )

    def _turned(self, plane: Plane, frame: Frame, y_up: bool, to_stored: bool) -> Plane:
        """From the stored orientation to the shader's, or back."""
        swap, flip_x, flip_y = frame.geometry.orientation
        flip_y = flip_y != y_up
        if not (swap or flip_x or flip_y):
            return plane
        width, height = shown_size(frame)
        flips = np.diag([-1.0 if flip_x else 1.0, -1.0 if flip_y else 1.0, 1.0])
        flips[:2, 2] = width * flip_x, height * flip_y
        to_stored_pixels = flips[[1, 0, 2]] if swap else flips
        matrix = np.linalg.inv(to_stored_pixels) if to_stored else to_stored_pixels
        size = frame.size if to_stored else (width, height)
        return self.backend.filters.resampled(plane, size, matrix[:2].T.ravel().tolist())

    def _bled(self, plane: Plane) -> Plane:
        layout = TextureFormat(plane.size, 4, plane.dtype)
        return self.backend.kernel("dialect.bled", layout, {"image": plane})

    def _halved(self, plane: Plane) -> Plane:
        """A buffer with plain mipmaps, whose levels a Shadertoy takes for exact means."""
        target = self._copy(plane, TextureFormat(plane.size, 4, plane.dtype, mipmaps=True))
        target.textures[0].build_mipmaps()
        return target.plane()

    def _with_mipmaps(self, plane: Plane) -> Plane:
        """Each level is a little blurred, as Godot's screen is. Plain halving shows its blocks."""
        target = self.backend.device.pool.take(
            TextureFormat(plane.size, 4, plane.dtype, mipmaps=True)
        )
        level = 0
        self._copy_level(plane, target, level)
        while max(plane.size) > 1:
            half = max(plane.size[0] // 2, 1), max(plane.size[1] // 2, 1)
            plane = self._softened(self.backend.filters.resized(plane, half))
            level += 1
            self._copy_level(plane, target, level)
        return target.plane()

    def _softened(self, plane: Plane) -> Plane:
        layout = TextureFormat(plane.size, 4, plane.dtype)
        return self.backend.kernel("edges.smoothed", layout, {"image": plane})

    def _copy_level(self, plane: Plane, target: Target, level: int) -> None:
        self.backend.upload([plane])
        assert plane.target
        calls = self.backend.device.calls
        plane.target.framebuffer.use()
        calls.ReadBuffer(gl.COLOR_ATTACHMENT0 + plane.attachment)
        target.textures[0].use(0)
        calls.CopyTexSubImage2D(gl.TEXTURE_2D, level, 0, 0, 0, 0, *plane.size)


def _written_name(name: str) -> str:
    """A uniform's name as the program has it. A cube map's or a volume's sampler is in a struct."""
    return name.removeprefix(RENAMED).removesuffix(".vfx_image")


def _is_screen(run: Run, name: str) -> bool:
    sampler = run.shader.program.samplers.get(name)
    return sampler is not None and sampler.screen
