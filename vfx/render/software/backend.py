"""The backend for llvmpipe, where each fragment and each sample is dear and a transfer is not."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import moderngl
import numpy as np

from vfx.core.color import Array
from vfx.core.errors import Cancelled
from vfx.render.gl.backend import Backend, over_budget
from vfx.render.gl.device import Binding
from vfx.render.gl.programs import Numbers, Program
from vfx.render.gl.textures import Target
from vfx.render.images import Plane
from vfx.render.software.steps import SoftwareSteps

if TYPE_CHECKING:
    from vfx.render.software.filters import SoftwareFilters
    from vfx.render.software.masks import SoftwareMasks
    from vfx.render.software.shader_runner import SoftwareShaderRunner

_BAND = 128  # rows


class SoftwareBackend(Backend):
    frames_in_flight = 0
    pictures_at_once = 256  # the layers that OpenGL promises an array texture
    spare_bytes = 16_000_000

    @cached_property
    def steps(self) -> SoftwareSteps:
        return SoftwareSteps(self)

    @cached_property
    def filters(self) -> "SoftwareFilters":
        from vfx.render.software.filters import SoftwareFilters

        return SoftwareFilters(self)

    @cached_property
    def masks(self) -> "SoftwareMasks":
        from vfx.render.software.masks import SoftwareMasks

        return SoftwareMasks(self)

    @cached_property
    def shader_runner(self) -> "SoftwareShaderRunner":
        from vfx.render.software.shader_runner import SoftwareShaderRunner

        return SoftwareShaderRunner(self)

    def _copy_up(self, planes: Sequence[Plane]) -> None:
        for plane in planes:
            assert plane.target and plane.array is not None
            self.device.write(plane.target, plane.array)

    def _start_download(self, wanted: Sequence[Plane]) -> Callable[[], list[Array]]:
        arrays = [self.array_of(plane) for plane in wanted]
        return lambda: arrays

    def draw(
        self,
        program: Program,
        target: Target,
        uniforms: Mapping[str, Numbers],
        binding_of: Callable[[str], Binding],
        budget_label: str = "",
        quad: bool = False,
        slow: bool = False,
    ) -> None:
        """A heavy shader can take minutes here, so it is drawn in bands and can stop between them."""
        device, (width, height) = self.device, target.layout.size
        flags = device.flags_for(target) if budget_label else None
        bindings = device.prepare(program, uniforms, binding_of, self.upload)
        tops = list(range(0, height, _BAND)) if slow or flags else [0]
        if flags and height > 2:
            tops.insert(1, 2)  # a loop that never ends mostly does so on every pixel
        try:
            for top, bottom in zip(tops, [*tops[1:], height], strict=True):
                if self.stopping.is_set():
                    raise Cancelled("The job was cancelled.")
                target.framebuffer.scissor = 0, top, width, bottom - top
                with device.drawing_to(target, flags):
                    program.vertex_array.render(moderngl.TRIANGLE_STRIP, 4 if quad else 3)
                    device.calls.Finish()
                if flags:
                    marks = np.empty((bottom - top, width), np.uint8)
                    device.read(flags, marks, top=top)
                    if marks.any():
                        raise over_budget(budget_label)
        finally:
            target.framebuffer.scissor = 0, 0, width, height
        del bindings
