"""Choosing the cheapest way to draw warps and paints on llvmpipe."""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from vfx.core.frame import Frame
from vfx.core.reshape import Size, bounding_box, scaled
from vfx.effects.base import Blending, Effect
from vfx.effects.passes import EVERYWHERE, Area
from vfx.render.fusion import Step
from vfx.render.gl.steps import Steps, plane_groups
from vfx.render.images import Buffer, Drawn, Picture, Plane
from vfx.render.software.plane_pass import LARGE, PlanePass
from vfx.render.software.remap import Remapper, divide
from vfx.values.curves import Animated

if TYPE_CHECKING:
    from vfx.render.gl.backend import Backend

_TINY = 64 * 64  # pixels, up to which finding the tiles takes longer than drawing them all


class SoftwareSteps(Steps):
    def __init__(self, backend: "Backend") -> None:
        super().__init__(backend)
        self._remapper = Remapper(backend)

    def draw(self, steps: Sequence[Step], picture: Picture) -> Drawn:
        if not steps:
            return Drawn(picture)
        # llvmpipe's own cap on loops is for a fragment, so under a budget each sample needs its own.
        has_budget = any(step.function.has_budget for step in steps)
        if has_budget or math.prod(picture.layout.size) <= _TINY:
            return super().draw(steps, picture)
        for place, step in enumerate(steps):
            if look_up := _look_up_for(step, picture.layout):
                before = self.draw(steps[:place], picture)
                looked_up = look_up(self.backend, step, before.picture, self._tiled)
                after = self.draw(steps[place + 1 :], looked_up)
                return Drawn(after.picture, before.shown | {step.first.effect.label} | after.shown)
        warps = [step for step in steps if step.function.warps]
        division = divide(picture.layout, warps)
        if division.smooth:
            first = self._remapper.draw(picture, division)
            if division.rough:
                rough = self._tiled(warps, picture, first.picture, division.rough)
                first = Drawn(rough.picture, first.shown | rough.shown)
            rest = steps[len(warps) :]
        elif smaller := _smaller_blank(steps[0], picture.layout):
            small = self._tiled(steps[:1], Picture.of(smaller))
            frame = scaled(self.backend.frame_of(small.picture), picture.layout.size, sharp=False)
            first, rest = Drawn(picture.with_arrays(frame.planes), small.shown), steps[1:]
        elif laid := self._laid_by_table(steps[0], picture):
            first, rest = laid, steps[1:]
        else:
            return self._tiled(steps, picture)
        last = self.draw(rest, first.picture)
        return Drawn(last.picture, first.shown | last.shown)

    def _laid_by_table(self, step: Step, picture: Picture) -> Drawn | None:
        if not (step.first.pass_.hints.by_inputs_alone and picture.layout.color.yuv):
            return None
        from vfx.render.software.paint_table import laid_by_table

        return laid_by_table(self.backend, step, picture, self.draw)

    def _new_buffer(self, step: Step, picture: Picture, size: Size) -> Plane:
        return self._as_coverage(super()._new_buffer(step, picture, size))

    def _as_coverage(self, plane: Plane) -> Plane:
        """One channel from 0 to 1 becomes integers, which a pass reads many at a time."""
        if plane.channels > 1:
            return plane
        values = self.backend.array_of(plane)
        if not 0 <= values.min() <= values.max() <= 1:
            return plane
        words = (values * 65535 + 0.5).astype(np.uint16)
        as_bytes = words.astype(np.uint8)  # a multiple of 1/255 has the same byte twice
        return Plane.of(as_bytes if np.array_equal(as_bytes, words >> 8) else words)

    def _needed_box(self, step: Step, size: Size) -> tuple[int, int, int, int] | None:
        sources = [step.inputs[name] for name in step.first.pass_.hints.only_where]
        if len(sources) != 1 or not isinstance(sources[0], Buffer):
            return None
        plane = sources[0].plane
        array = self.backend.array_of(plane)
        left, top, right, bottom = bounding_box(array)
        used = range(left, right), range(top, bottom)
        spans = []
        for pixels, side, source_side in zip(used, size, plane.size, strict=True):
            # Interpolation carries each of the source's pixels as far as its neighbours.
            ratio = side / source_side
            first = max(math.floor((pixels.start - 1) * ratio), 0)
            spans.append((first, min(math.ceil((pixels.stop + 1) * ratio), side) - first))
        (left, width), (top, height) = spans
        return left, top, width, height

    def _tiled(
        self,
        steps: Sequence[Step],
        picture: Picture,
        onto: Picture | None = None,
        within: Sequence[Area] = (),
    ) -> Drawn:
        """The shader's drawing of `picture`: on it, or else on `onto` and only `within` some areas."""
        onto = onto or picture
        planes, shown = list(onto.planes), set[str]()
        for indexes in plane_groups(picture.layout):
            plane_pass = PlanePass(self.backend, picture, steps, indexes)
            for index, array in zip(indexes, plane_pass.draw(onto, within), strict=False):
                planes[index] = Plane.of(array)
            shown |= plane_pass.shown
        if planes == list(onto.planes):
            return Drawn(onto)
        return Drawn(Picture(picture.layout, planes), frozenset(shown))


def _look_up_for(step: Step, frame: Frame) -> Callable[..., Picture] | None:
    """How a step is drawn from a table, if it is. That never depends on the frames before."""
    effect, each = step.first
    is_8_bit_yuv = frame.color.yuv and frame.color.depth == 8 and len(frame.planes) == 3
    if not is_8_bit_yuv or math.prod(frame.size) < LARGE or each.area != EVERYWHERE:
        return None
    if each.hints.by_color_alone and _holds_still(effect.params):
        from vfx.render.software.color_table import tabulated

        return tabulated
    if each.hints.by_sample and len(step.inputs) == 1 and _blend_of(effect.params) == "normal":
        from vfx.render.software.sample_table import looked_up

        return looked_up
    return None


def _holds_still(effect: Effect) -> bool:
    values = (value for name, value in effect.parsed_values.items() if name != "mix")
    return all(value.constant for value in values if isinstance(value, Animated))


def _blend_of(effect: Effect) -> str:
    return effect.common("blend") if isinstance(effect, Blending) else "normal"


def _smaller_blank(step: Step, frame: Frame) -> Frame | None:
    """A smaller blank frame, if the step hides this one behind a picture with no fine detail."""
    effect, each = step.first
    shrink = int(each.hints.finest_detail / max(map(abs, frame.grids[0].step)) + 0.01)
    hides_all = each.area == EVERYWHERE and effect.mix == 1 and not (step.inputs or frame.alpha)
    is_plain = _blend_of(effect.params) == "normal"
    if (
        shrink < 2
        or not (hides_all and is_plain)
        or step.measures
        or effect.params.filter == "nearest"
    ):
        return None
    width, height = (-(-side // (4 * shrink)) * 4 for side in frame.size)
    return frame.with_planes(
        np.zeros((height // down, width // across, *plane.shape[2:]), plane.dtype)
        for plane, (across, down) in zip(frame.planes, frame.shrinks, strict=True)
    )
