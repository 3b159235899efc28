"""The renderer's front door."""

import weakref
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any, Self, TypeVar

import moderngl
import numpy as np

from vfx.core.color import Array
from vfx.core.errors import RenderError, TimelineError, located
from vfx.core.frame import Frame
from vfx.core.reshape import resized, scaled
from vfx.effects.base import Paint, Warp
from vfx.effects.moment import ActiveEffect, Area
from vfx.effects.shader import Foreign, Shader
from vfx.render.gl import context
from vfx.render.passes import Step, plan_passes
from vfx.render.software import remap
from vfx.render.software.plane_pass import Sheet

if TYPE_CHECKING:
    from vfx.render.foreign import Memory

_T = TypeVar("_T")
_KEPT_MASKS = 12


class FrameRenderer:
    """Draws live effects on frames, with a GPU if there is one."""

    def __init__(self, device: int | None = None, require_gpu: bool = False) -> None:
        self._gl = context.borrow(device)
        self.software = self._gl.software
        self.name = self._gl.name + (", the CPU" if self.software else ", a GPU")
        self._remapper = remap.Remapper(self._gl)
        self._masks: OrderedDict[Hashable, Any] = OrderedDict()
        self._memories: dict[Hashable, dict[Hashable, Memory]] = {}
        self._close = weakref.finalize(self, context.give_back, self._gl)
        self._close.atexit = False
        if require_gpu and self.software:
            self.close()
            raise RenderError(
                f"There is no GPU, only {self._gl.name}. Install its driver, or drop --require-gpu."
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._close()

    def draw(self, cells: Sequence[Frame], lives: Sequence[ActiveEffect]) -> list[Frame]:
        """Each picture with the effects on it; the very same one if they touch nothing.

        A shader that keeps state keeps it for each, from one call to the next.
        """
        if not self._close.alive:
            raise RenderError("This renderer is closed. Make a new one.")
        kept = (live.identity for live in lives if live.effect.remembers)
        self._memories = {key: self._memories.get(key, {}) for key in kept}
        drawn = list(cells)
        if lives:
            with self._gl.current():
                for (cell, _), steps in product(enumerate(cells), plan_passes(lives)):
                    drawn[cell] = drawn[cell].by_field(partial(self._shielded, steps, cell))
        return drawn

    def forget(self) -> None:
        self._memories = {}

    def compile(self, frame: Frame, live: ActiveEffect) -> set[str] | None:
        """Build a user's shader. For a foreign one, name the uniforms that it really reads."""
        assert isinstance(live.effect, Shader)
        program = live.effect.program
        with self._gl.current():
            try:
                if isinstance(live.effect, Foreign):
                    from vfx.render.foreign import Run

                    return Run(self._gl, frame, live).active()
                self._pass([Step([live])], 0, Frame.of(np.zeros((4, 4, 4), np.uint8)))
            except moderngl.Error as error:
                in_vertex = program.vertex and "vertex_shader" in str(error)
                listing = program.vertex if in_vertex and program.vertex else program.fragment
                raise TimelineError(listing.explain(str(error))) from None
        return None

    def _shielded(self, steps: Sequence[Step], cell: int, frame: Frame) -> Frame:
        region = steps[0].lives[0].protect
        if region is None:
            return self._pass(steps, cell, frame)
        from vfx.render.software import masks

        shield = self._kept(
            ("shield", region, frame.grids),
            lambda: masks.Shield(masks.coverage(region, frame, crisp=True), frame),
        )
        return shield.around(frame, partial(self._pass, steps, cell))

    def _pass(self, planned: Sequence[Step], cell: int, frame: Frame) -> Frame:
        steps = [step for step in (self._ready(step, frame) for step in planned) if step.lives]
        if steps and isinstance(steps[0].lives[0].effect, Foreign):
            return self._foreign(steps[0], cell, frame)
        return self._draw(steps, frame)

    def _foreign(self, step: Step, cell: int, frame: Frame) -> Frame:
        from vfx.render.foreign import Memory, Run

        live, weight = step.lives[0], None
        if step.layers:
            weight = step.layers["mask"] * np.float32(live.mix / 65535)
        elif live.mix < 1:
            weight = np.full(frame.size[::-1], live.mix, np.float32)
        memories, place = self._memories.get(live.identity, {}), (cell, frame.grids[0])
        before = memories[place].at(live.now.t) if place in memories else {}
        buffers = dict(before)
        with located(live.source.label):
            drawn = Run(self._gl, frame, live, weight).draw(buffers)
        assert isinstance(live.effect, Foreign)
        kept = (each.target for each in live.effect.program.passes if each.persistent)
        memories[place] = Memory(live.now.t, before, {name: buffers[name] for name in kept})
        live.drawn = live.drawn or drawn is not frame
        return drawn

    def _ready(self, step: Step, frame: Frame) -> Step:
        """The step with its layers and areas, and without the instances that touch nothing."""
        first, layers = step.lives[0], {}
        if isinstance(first.effect, Paint) and type(first.effect).prepare is not Paint.prepare:
            from vfx.effects.imaging.canvas import Canvas

            prepared = first.effect.prepare(first.now, Canvas(frame))
            layers = {name: resized(layer, frame.size) for name, layer in prepared.items()}
        if region := first.mask:
            from vfx.render.software import masks

            crisp = first.effect.checked["filter"] == "nearest"
            make = partial(masks.coverage, region, frame, crisp)
            layers["mask"] = self._kept((region, frame.grids[0], crisp), make)
        placed = [(live, area) for live in step.lives if (area := live.effect.area(live.now))]
        return Step([live for live, _ in placed], [area for _, area in placed], layers)

    def _draw(self, steps: Sequence[Step], frame: Frame) -> Frame:
        if not steps:
            return frame
        warps = [step for step in steps if isinstance(step.lives[0].effect, Warp)]
        share = remap.share_of(self._gl, frame, warps)
        if share.steps:
            moved = self._remapper.draw(frame, share.steps, share.apart)
            moved = self._tiles(warps, frame, moved, share.rough) if share.rough else moved
            return self._draw(steps[len(warps) :], moved)
        if smaller := self._reduced(steps[0], frame):
            return self._draw(
                steps[1:], scaled(self._tiles(steps[:1], smaller), frame.size, sharp=False)
            )
        return self._tiles(steps, frame)

    def _reduced(self, step: Step, frame: Frame) -> Frame | None:
        """A smaller blank frame, if the step hides this one behind a picture with no fine detail."""
        live, (width, height) = step.lives[0], frame.size
        if not isinstance(live.effect, Paint) or step.layers or live.mix < 1 or frame.alpha:
            return None
        shrink = int(live.effect.backdrop(live.now) / max(map(abs, frame.grids[0].step)) + 0.01)
        if shrink < 2 or not self.software or live.effect.checked["filter"] == "nearest":
            return None
        width, height = -(-width // (4 * shrink)) * 4, -(-height // (4 * shrink)) * 4
        sizes = zip(frame.planes, frame.shrinks, strict=True)
        return frame.with_planes(
            np.zeros((height // y, width // x, *p.shape[2:]), p.dtype) for p, (x, y) in sizes
        )

    def _tiles(
        self,
        steps: Sequence[Step],
        frame: Frame,
        onto: Frame | None = None,
        within: Sequence[Area] = (),
    ) -> Frame:
        """The shader's drawing of `frame`: on it, or else on `onto` and only `within` some areas."""
        onto = onto or frame
        groups = [[0, 3][: 1 + frame.alpha], [1, 2]] if frame.color.yuv else [[0]]
        pending = [
            (group, Sheet(self._gl, frame, steps, group).draw(onto, within)) for group in groups
        ]
        drawn: dict[int, Array] = {}
        for group, collect in pending:
            drawn.update(zip(group, collect(), strict=True) if collect else ())
        return (
            onto.with_planes(drawn.get(i, p) for i, p in enumerate(onto.planes)) if drawn else onto
        )

    def _kept(self, key: Hashable, make: Callable[[], _T]) -> _T:
        if key not in self._masks:
            self._masks[key] = make()
            if len(self._masks) > _KEPT_MASKS:
                self._masks.popitem(last=False)
        self._masks.move_to_end(key)
        kept: _T = self._masks[key]
        return kept
