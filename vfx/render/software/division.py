"""Dividing a draw's warps between OpenCV, which is quicker, and the shader, which is exact."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from vfx.core.frame import Frame
from vfx.effects.passes import EVERYWHERE, Area
from vfx.render.features import features_of
from vfx.render.fusion import Step
from vfx.render.images import Buffer
from vfx.render.software.offset_grid import TILE
from vfx.render.software.plane_pass import is_large

_LARGEST_KEPT = 9_000_000  # pixels; above this, an offset for each takes too much memory


class Division(NamedTuple):
    """How a draw's warps are divided between OpenCV and the shader."""

    smooth: Sequence[Step] = ()  # for OpenCV
    spacing: int = 0  # the pixels between the nodes at which their offsets are found
    rough: Sequence[Area] = ()  # where the shader must draw all the warps over that
    is_affine: bool = False  # the smooth warps' offsets are a linear function of position
    is_lookup: bool = False  # there is one warp, whose offsets OpenCV reads from its texture


def divide(frame: Frame, warps: Sequence[Step]) -> Division:
    """Choose which of a draw's warps OpenCV resamples, and how it finds their offsets."""
    grid = frame.grids[0]
    if not (warps and is_large(frame.size)):
        return Division()
    features = features_of(frame, warps)
    if features.see_through or features.nearest or features.spectrum or warps[0].measures:
        return Division()
    pixel_width, pixel_height = map(abs, grid.step[::-1] if grid.swap else grid.step)
    smooth, rough, finest = [], [], math.inf
    for step in warps:
        crowding = max(len(step.calls) / 4, 1) ** 0.25  # the misses of overlapping instances add up
        has_edges = step.first.needs_area_test or any(
            isinstance(each, Buffer) for each in step.inputs.values()
        )
        calls = []
        for call in step.calls:
            across, down = (0, 0) if has_edges else call.pass_.hints.sample_spacing
            spacing = min(across / pixel_width, down / pixel_height) / crowding
            if spacing >= 2:
                calls.append(call)
                finest = min(finest, spacing)
            else:
                rough.append(call.pass_.area)
        if calls:
            smooth.append(step._replace(calls=calls))
    if rough and worth_keeping(frame, warps) and not (features.spreads and features.yuv):
        return Division(warps, 1)
    if EVERYWHERE in rough:
        return Division(warps, is_lookup=True) if _is_lookup(warps) else Division()
    if finest == math.inf:
        return Division(smooth, TILE, rough, is_affine=True)
    return Division(smooth, 4 if finest >= 4 else 2, rough)


def _is_lookup(warps: Sequence[Step]) -> bool:
    is_alone = len(warps) == len(warps[0].calls) == len(warps[0].inputs) == 1  # with no mask
    return is_alone and warps[0].first.pass_.hints.lookup is not None


def worth_keeping(frame: Frame, warps: Sequence[Step]) -> bool:
    """Whether the next frame is likely to have the same maps, and those are not too large."""
    is_steady = all(call.effect.steady for step in warps for call in step.calls)
    return is_steady and frame.size[0] * frame.size[1] <= _LARGEST_KEPT
