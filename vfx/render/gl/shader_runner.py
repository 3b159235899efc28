"""Running one pass of a Godot, GameMaker, Shadertoy or ISF shader, on upright RGBA pixels."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from vfx.core.color import ColorSpace
from vfx.core.frame import Frame, Geometry, Orientation
from vfx.core.reshape import Size
from vfx.effects.dialects.assembly import RENAMED, is_light, source_of
from vfx.effects.passes import PICTURE, DialectShader, Input, Sampled, Texture
from vfx.render.fusion import Call
from vfx.render.gl import calls as gl
from vfx.render.gl.device import Binding
from vfx.render.gl.filters import IDENTITY, rgba_matrix
from vfx.render.gl.programs import Program
from vfx.render.gl.textures import Layout, Target
from vfx.render.glsl import budget_code
from vfx.render.images import Buffer, Drawn, Picture, Plane
from vfx.values.units import Rgba

if TYPE_CHECKING:
    from vfx.render.gl.backend import Backend

_NOTHING = Texture(np.zeros((1, 1, 4), np.uint8))
_LARGEST_FLOAT = 3e38


def holds_bytes(color: ColorSpace) -> bool:
    """Whether a shader gets such a picture as bytes. Any other is floats, with white at 1."""
    return color.depth == 8 and not color.hdr


def range_of(color: ColorSpace) -> tuple[float, float]:
    """The darkest and the brightest that a channel can be."""
    return (-1e30, 1e30) if color.depth == 32 else (0, 1 / color.white)


def tolerance_of(color: ColorSpace) -> float:
    """The largest change in a channel that leaves its samples as they were."""
    return 0 if color.depth == 32 else 0.4 / color.peak


def shown_size(frame: Frame) -> Size:
    return frame.size[::-1] if frame.geometry.orientation.swap else frame.size


def true_size(shader: DialectShader, frame: Frame) -> Size:
    """The pixels of a pass's target. One that believes it fills the screen has the picture's."""
    return shown_size(frame) if shader.size == shader.screen else shader.size


class Run(NamedTuple):
    """One pass of a shader on one picture."""

    call: Call
    shader: DialectShader
    picture: Picture
    resolve: Callable[[Input], Picture | Buffer | Texture]
    transparent: bool  # whether any of the picture is

    @property
    def frame(self) -> Frame:
        return self.picture.layout

    @property
    def size(self) -> Size:
        return true_size(self.shader, self.frame)

    @property
    def is_last(self) -> bool:
        return self.call.pass_.target == PICTURE

    @property
    def is_overlay(self) -> bool:
        return self.shader.onto[self.transparent]

    @property
    def writes_bytes(self) -> bool:
        return holds_bytes(self.frame.color) and not self.shader.floats

    @property
    def bleeds(self) -> bool:
        """Whether it sees colours in transparent pixels that the picture does not have."""
        inputs = self.call.pass_.inputs.values()
        return self.transparent and any(isinstance(x, Sampled) and x.bleed for x in inputs)

    @property
    def leaves_gaps(self) -> bool:
        """Whether some of its target's pixels may not be drawn."""
        program = self.shader.program
        return program.vertex is not None or program.discards

    @property
    def sizes(self) -> tuple[float, float, float, float]:
        """The size that it believes its target to have, and that over the true size."""
        (width, height), (across, down) = self.size, self.shader.size
        return across, down, across / width, down / height


class ShaderRunner:
    def __init__(self, backend: "Backend") -> None:
        self.backend = backend

    def active_names(self, run: Run) -> set[str]:
        """Compile a pass, and name the uniforms and samplers that it really reads."""
        program = self.program(run, self.switches(run))
        return {name.removeprefix(RENAMED) for name in (*program.uniforms, *program.samplers)}

    def to_buffer(self, run: Run) -> Buffer:
        geometry = run.frame.geometry
        orientation = Orientation(flip_y=run.shader.program.y_up)
        return Buffer(self.shaded(run), Geometry(geometry.aspect, geometry.box, orientation))

    def to_picture(self, run: Run, mask: Buffer | None) -> Drawn:
        """The picture with new samples wherever the shader has changed a pixel, and nowhere else."""
        kernel, frame = self.backend.kernel, run.frame
        after = self._turned(self.shaded(run), frame, run.shader.program.y_up, to_stored=True)
        (width, height), block = frame.size, frame.color.subsampling
        blocks = kernel(
            "dialect.changed_blocks",
            Layout((-(-width // block[0]), -(-height // block[1])), 1, "B"),
            {"image": after, "before": self.stored_pixels(run.picture)},
            block=block,
            tolerance=tolerance_of(frame.color),
            visible_only=run.bleeds,
        )
        changed = kernel(
            "dialect.changed_pixels",
            Layout(frame.size, 1, "B"),
            {"image": blocks},
            block=block,
            fills_specks=frame.color.yuv,
        )
        inputs = {
            "image": Buffer(after, frame.geometry),
            "changed": Buffer(changed, frame.geometry),
        }
        composite = self.backend.filters.composite
        return composite("replace_changed", run.call, inputs, run.picture, mask)

    def shaded(self, run: Run) -> Plane:
        """What the pass draws, as upright RGBA."""
        layout = Layout(run.size, 4, "B" if run.writes_bytes else "f")
        if run.leaves_gaps and run.is_overlay and run.is_last:
            under = self.pixels(run.picture, run.shader.program.y_up)
            target = self.backend.filters.resampled(under, run.size, IDENTITY).target
            assert target
        else:
            target = self.backend.device.pool.take(layout)
            if run.leaves_gaps:
                target.clear()
        self.draw(run, self.switches(run), target)
        return target.plane()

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

    def draw(self, run: Run, switches: dict[str, object], target: Target) -> None:
        program, frame = self.program(run, switches), run.frame
        values = {
            **run.call.pass_.values,
            "vfx_size": run.sizes[:2],
            "vfx_scale": run.sizes[2:],
            "vfx_frame": (*shown_size(frame), *run.shader.screen),
        }
        uniforms = {}
        for name in program.uniforms:
            value = values.get(name.removeprefix(RENAMED), ())
            if isinstance(value, Rgba):
                value = (*frame.color.rgb(value[:3]).tolist(), value.a)
            uniforms[name] = [min(max(part, -_LARGEST_FLOAT), _LARGEST_FLOAT) for part in value]
        label = run.call.effect.label if run.shader.program.has_budget else ""
        binding_of, slow = partial(self.binding, run), not is_light(run.shader.program)
        self.backend.draw(program, target, uniforms, binding_of, label, quad=True, slow=slow)

    def binding(self, run: Run, name: str) -> Binding:
        if name == "vfx_under":
            return Binding(self.pixels(run.picture, run.shader.program.y_up))
        sampled = run.call.pass_.inputs.get(name.removeprefix(RENAMED), Sampled(_NOTHING))
        assert isinstance(sampled, Sampled)
        source = run.resolve(sampled.input)
        if isinstance(source, Picture):
            plane = self.pixels(source, sampled.y_up, sampled.bleed and run.transparent)
            if sampled.mipmaps:
                plane = source.conversion(plane, partial(self._with_mipmaps, plane))
        elif isinstance(source, Texture):
            plane = self.backend.plane_of(source.data)
            if sampled.mipmaps:
                plane = self.backend.cached(plane, partial(self._with_mipmaps, plane))
        else:
            plane = source.plane
        return Binding(plane, not sampled.nearest, sampled.edge, sampled.mipmaps)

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
        layout = Layout(plane.size, 4, plane.dtype)
        return self.backend.kernel("dialect.bled", layout, {"image": plane})

    def _with_mipmaps(self, plane: Plane) -> Plane:
        """Each level is a little blurred, as Godot's screen is. Plain halving shows its blocks."""
        target = self.backend.device.pool.take(Layout(plane.size, 4, plane.dtype, mipmaps=True))
        level = 0
        self._copy_level(plane, target, level)
        while max(plane.size) > 1:
            half = max(plane.size[0] // 2, 1), max(plane.size[1] // 2, 1)
            plane = self._softened(self.backend.filters.resized(plane, half))
            level += 1
            self._copy_level(plane, target, level)
        return target.plane()

    def _softened(self, plane: Plane) -> Plane:
        layout = Layout(plane.size, 4, plane.dtype)
        return self.backend.kernel("edges.smoothed", layout, {"image": plane})

    def _copy_level(self, plane: Plane, target: Target, level: int) -> None:
        self.backend.upload([plane])
        assert plane.target
        calls = self.backend.device.calls
        plane.target.framebuffer.use()
        calls.ReadBuffer(gl.COLOR_ATTACHMENT0 + plane.attachment)
        target.textures[0].use(0)
        calls.CopyTexSubImage2D(gl.TEXTURE_2D, level, 0, 0, 0, 0, *plane.size)
