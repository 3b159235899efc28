"""Choosing the cheapest way to draw warps and paints on llvmpipe."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from vfx.core.frame import Frame
from vfx.core.reshape import Size, bounding_box, scaled
from vfx.effects.passes import EVERYWHERE, Area
from vfx.render.fusion import Step
from vfx.render.gl.steps import Steps, labels_within, plane_groups
from vfx.render.images import Buffer, Drawn, Picture, Plane
from vfx.render.software.division import Division, divide
from vfx.render.software.plane_pass import PlanePass
from vfx.render.software.table_choice import look_up_for

if TYPE_CHECKING:
    from vfx.render.software.remap import Remapper

_TINY = 64 * 64  # pixels, up to which finding the tiles takes longer than drawing them all
_FEWEST_STACKED = 4


class SoftwareSteps(Steps):
    @cached_property
    def _remapper(self) -> "Remapper":
        from vfx.render.software.remap import Remapper  # with OpenCV

        return Remapper(self.backend)

    def draw(self, steps: Sequence[Step], picture: Picture) -> Drawn:
        if not steps:
            return Drawn(picture)
        # llvmpipe's own cap on loops is for a fragment, so under a budget each sample needs its own.
        has_budget = any(step.function.has_budget for step in steps)
        if has_budget or math.prod(picture.layout.size) <= _TINY:
            return super().draw(steps, picture)
        first, rest = self._first_part(steps, picture)
        last = self.draw(rest, first.picture)
        return Drawn(last.picture, first.shown | last.shown)

    def draw_each(
        self, steps_of_each: Sequence[Sequence[Step]], pictures: Sequence[Picture]
    ) -> list[Drawn]:
        """Tiny pictures are drawn in stacks, since setting up a draw takes longer than the drawing."""
        frame = pictures[0].layout
        if len(pictures) < _FEWEST_STACKED or math.prod(frame.size) > _TINY:
            return super().draw_each(steps_of_each, pictures)
        from vfx.render.software import stack

        shown = labels_within(steps_of_each[0], frame)
        if not (shown and stack.can_stack(steps_of_each, pictures)):
            return super().draw_each(steps_of_each, pictures)
        count, results = stack.MOST_ROWS // frame.size[1], []
        for start in range(0, len(pictures), count):
            part = slice(start, start + count)
            results += stack.draw_stack(self.backend, steps_of_each[part], pictures[part])
        return [Drawn(result, shown) for result in results]

    def _first_part(self, steps: Sequence[Step], picture: Picture) -> tuple[Drawn, Sequence[Step]]:
        """Draw as many of the first steps as suit one way of drawing. Return the others too."""
        frame = picture.layout
        for place, step in enumerate(steps):
            if look_up := look_up_for(step, frame):
                if place > 0:
                    return self.draw(steps[:place], picture), steps[place:]
                result = look_up(self.backend, step, picture, self._tiled)
                shown = [] if result is picture else [step.first.effect.label]
                return Drawn(result, frozenset(shown)), steps[1:]
        warps = [step for step in steps if step.function.warps]
        division = divide(frame, warps)
        if division.smooth:
            return self._remapped(warps, picture, division), steps[len(warps) :]
        if smaller := _smaller_blank(steps[0], frame):
            small = self._tiled(steps[:1], Picture.of(smaller))
            enlarged = scaled(self.backend.frame_of(small.picture), frame.size, sharp=False)
            return Drawn(picture.with_arrays(enlarged.planes), small.shown), steps[1:]
        return self._tiled(steps, picture), []

    def _remapped(self, warps: Sequence[Step], picture: Picture, division: Division) -> Drawn:
        smooth = self._remapper.draw(picture, division)
        if not division.rough:
            return smooth
        rough = self._tiled(warps, picture, smooth.picture, division.rough)
        return Drawn(rough.picture, smooth.shown | rough.shown)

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


def _smaller_blank(step: Step, frame: Frame) -> Frame | None:
    """A smaller blank frame, if the step hides this one behind a picture with no fine detail."""
    effect, each = step.first
    shrink = int(each.hints.finest_detail / max(map(abs, frame.grids[0].step)) + 0.01)
    hides_all = each.area == EVERYWHERE and effect.mix == 1 and not (step.inputs or frame.alpha)
    is_plain = step.first.blend == "normal" and effect.params.filter == "linear"
    if shrink < 2 or step.measures or not (hides_all and is_plain):
        return None
    width, height = (-(-side // (4 * shrink)) * 4 for side in frame.size)
    return frame.with_planes(
        np.zeros((height // down, width // across, *plane.shape[2:]), plane.dtype)
        for plane, (across, down) in zip(frame.planes, frame.shrinks, strict=True)
    )
