"""Drawing with OpenGL alone, as on a GPU. The software backend overrides parts of this."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cached_property, partial
from threading import Event
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import moderngl
import numpy as np

from vfx.core import limits
from vfx.core.color import Array
from vfx.core.errors import TimelineError
from vfx.core.frame import Frame
from vfx.core.reshape import Size
from vfx.effects.glsl import shader_text
from vfx.render.gl.device import Binding, Device
from vfx.render.gl.pixel_buffers import PixelBuffers
from vfx.render.gl.programs import Numbers, Program
from vfx.render.gl.steps import Steps
from vfx.render.gl.textures import Target, TextureFormat
from vfx.render.glsl import VERSION, quad_shader
from vfx.render.images import Picture, Plane
from vfx.render.packing import Packer

if TYPE_CHECKING:
    from vfx.render.gl.filters import Filters
    from vfx.render.gl.masks import Masks
    from vfx.render.gl.shader_runner import ShaderRunner

_T = TypeVar("_T")
_IDLE_ENTRIES = 4  # in the cache, beside those that the last frame used
_TRIM_EVERY = 8  # frames
_SPARE_BYTES_IN_A_JOB, _SPARE_BYTES_AFTER_IT = 256_000_000, 4_000_000


class LoopBudgetError(TimelineError):
    """The loops of a user's shader ran past their budget."""


class Inspection(NamedTuple):
    """A plane of one pixel that is read with the frame, and what to do with its four numbers."""

    plane: Plane
    warning: Callable[..., str | None]


class Backend:
    """The drawing for one renderer on one context. It must be used on that context's thread."""

    frames_in_flight = 3  # that are started before the oldest is finished
    pictures_at_once = 1  # of a frame's cells, which go through each draw together
    spare_bytes = _SPARE_BYTES_IN_A_JOB

    def __init__(self, device: Device, stopping: Event) -> None:
        """Once `stopping` is set, work that would take long may raise `Cancelled`."""
        self.device, self.stopping = device, stopping
        self.inspections: list[Inspection] = []  # of this frame's loop budgets
        self.packer = Packer()
        self._pixel_buffers = PixelBuffers(device.calls)
        self._cache: OrderedDict[Hashable, Any] = OrderedDict()
        self._used: set[Hashable] = set()  # the cache's keys that this frame has asked for
        self._pictures: dict[Frame, Picture] = {}
        self._frames = 0

    @cached_property
    def steps(self) -> Steps:
        return Steps(self)

    @cached_property
    def filters(self) -> "Filters":
        from vfx.render.gl.filters import Filters

        return Filters(self)

    @cached_property
    def masks(self) -> "Masks":
        from vfx.render.gl.masks import Masks

        return Masks(self)

    @cached_property
    def shader_runner(self) -> "ShaderRunner":
        from vfx.render.gl.shader_runner import ShaderRunner

        return ShaderRunner(self)

    def cached(self, key: Hashable, make: Callable[[], _T]) -> _T:
        """Something that is made once for as long as frames keep asking for it."""
        if key not in self._cache:
            self._cache[key] = make()
        self._cache.move_to_end(key)
        self._used.add(key)
        kept: _T = self._cache[key]
        return kept

    def plane_of(self, array: Array) -> Plane:
        """The plane for an array, which is uploaded only once. It holds the array, and so its id."""
        return self.cached(id(array), partial(Plane.of, array))

    def begin_frame(self, inputs: Iterable[Frame]) -> None:
        """Let go of the last frame's inputs, but for those that this one has too."""
        self._pictures = {
            frame: self._pictures[frame] for frame in inputs if frame in self._pictures
        }
        self.inspections, self.packer = [], Packer()

    def picture_of(self, frame: Frame) -> Picture:
        """The picture for one of the frame's inputs. One that holds still is uploaded only once."""
        if frame not in self._pictures:
            self._pictures[frame] = Picture.of(frame)
        return self._pictures[frame]

    def target(self, size: Size, channels: int, dtype: str, textures: int = 1) -> Target:
        return self.device.pool.take(TextureFormat(size, channels, dtype, textures))

    def upload(self, planes: Iterable[Plane]) -> None:
        """Give a texture to each of these planes that has none."""
        missing = list(dict.fromkeys(plane for plane in planes if plane.target is None))
        for plane in missing:
            plane.target = self.target(plane.size, plane.channels, plane.dtype)
        if missing:
            self._copy_up(missing)

    def _copy_up(self, planes: Sequence[Plane]) -> None:
        self._pixel_buffers.upload(planes)

    def array_of(self, plane: Plane) -> Array:
        """A plane's samples now. If it is only in a texture, this waits for the drawing."""
        if plane.array is None:
            assert plane.target
            plane.array = np.empty(plane.shape, plane.dtype)
            self.device.read(plane.target, plane.array, plane.attachment)
        return plane.array

    def frame_of(self, picture: Picture) -> Frame:
        arrays, layout = [self.array_of(plane) for plane in picture.planes], picture.layout
        unchanged = all(new is old for new, old in zip(arrays, layout.planes, strict=True))
        return layout if unchanged else layout.with_planes(arrays)

    def end_frame(self, wanted: Sequence[Plane]) -> Callable[[], list[Array]]:
        """Start to fetch these planes. The result gives their samples, and must be called once."""
        while len(self._cache) > len(self._used) + _IDLE_ENTRIES:
            self._cache.popitem(last=False)
        self._used.clear()
        self._frames += 1
        if self._frames % _TRIM_EVERY == 0:
            self.device.pool.trim(self.spare_bytes, keep_recent=True)
        return self._start_download(wanted)

    def _start_download(self, wanted: Sequence[Plane]) -> Callable[[], list[Array]]:
        known = [plane.array for plane in wanted]
        transfer = self._pixel_buffers.start_download([p for p in wanted if p.array is None])

        def finish() -> list[Array]:
            fetched = iter(self._pixel_buffers.finish_download(transfer))
            return [next(fetched) if array is None else array for array in known]

        return finish

    def close(self) -> None:
        self._cache.clear()
        self.begin_frame([])
        for part in ("steps", "filters", "masks", "shader_runner"):
            vars(self).pop(part, None)  # each refers back to this, and may hold pictures
        self._pixel_buffers.release()
        self.device.pool.trim(_SPARE_BYTES_AFTER_IT, keep_recent=False)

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
        """Run a program on every pixel of a target.

        `budget_label` names the effect if its loops have a budget. `quad` is for a vertex shader
        that takes four corners. `slow` is for a program that might take a CPU many seconds.
        """
        flags = self.device.flags_for(target) if budget_label else None
        bindings = self.device.prepare(program, uniforms, binding_of, self.upload)
        with self.device.drawing_to(target, flags):
            program.vertex_array.render(moderngl.TRIANGLE_STRIP, 4 if quad else 3)
        del bindings
        if flags:
            box = self.filters.bounds(flags.plane(), 0.5)
            self.inspections.append(Inspection(box, partial(_refuse_if_any, budget_label)))

    def kernel(
        self,
        name: str,
        layout: TextureFormat,
        inputs: Mapping[str, Plane | Binding],
        **uniforms: Numbers,
    ) -> Plane:
        """Run `FILE.FUNCTION` of shaders/kernels/ for each pixel of a new plane."""

        def sources() -> tuple[str, str]:
            file, function = name.split(".")
            parts = shader_text("kernels/common"), shader_text(f"kernels/{file}")
            main = f"void main() {{ result = {function}(ivec2(gl_FragCoord.xy)); }}"
            return quad_shader(), "\n".join([VERSION, *parts, main])

        def binding_of(sampler: str) -> Binding:
            given = inputs[sampler]
            return given if isinstance(given, Binding) else Binding(given)

        target = self.device.pool.take(layout)
        self.draw(self.device.programs.get(name, sources), target, uniforms, binding_of)
        return target.plane()


def over_budget(label: str) -> LoopBudgetError:
    return LoopBudgetError(
        f"{label}: one of its loops does not seem to end. They ran past the limit of "
        f"{limits.LOOP_TURNS:,} turns for one pixel. Check their bounds and steps."
    )


def _refuse_if_any(label: str, left: float, top: float, right: float, bottom: float) -> None:
    if left < right:
        raise over_budget(label)
