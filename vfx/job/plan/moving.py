"""Where a point of the source is, once warps have moved the picture."""

from collections.abc import Sequence

import numpy as np

from vfx.effects.active import ActiveEffect
from vfx.effects.base import Warp
from vfx.render.fusion import plan_draws


def moved_by(effects: Sequence[ActiveEffect], point: tuple[float, float]) -> tuple[float, float]:
    """Where a point on a person shows after these effects. Only affine warps move it."""
    position = np.array(point)
    for draw in plan_draws(effects):
        calls = (call for step in draw.steps for call in step)
        warps = [call.effect for call in calls if call.function and call.function.warps]
        if not warps:
            continue
        # A draw's warps add their offsets, and the pixel at p shows what was at p + offset(p).
        xx, yx, xy, yy, x0, y0 = np.sum([_offset(warp) for warp in warps], axis=0)
        matrix = np.array([[1 + xx, xy], [yx, 1 + yy]])
        if abs(np.linalg.det(matrix)) > 1e-9:
            position = np.linalg.solve(matrix, position - (x0, y0))
    return float(position[0]), float(position[1])


def _offset(warp: ActiveEffect) -> list[float]:
    spares_people = warp.mask or (warp.protect and warp.protect.attached)
    affine = None
    if isinstance(warp.params, Warp) and not spares_people:
        affine = warp.params.affine(warp.info)
    return [warp.mix * term for term in affine] if affine else [0.0] * 6
