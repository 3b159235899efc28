"""Running one draw on many tiny pictures at once, such as a sheet's cells or a batch's sprites.

Each picture is a layer of an array texture, so it is read just as it would be alone, edges and
all. The results lie one below another in a single target.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import moderngl
import numpy as np

from vfx.effects.function import Function
from vfx.render.features import features_of
from vfx.render.fusion import Step
from vfx.render.gl.steps import TAGS
from vfx.render.images import Buffer, Picture, Plane

if TYPE_CHECKING:
    from vfx.render.gl.backend import Backend

MOST_ROWS = 8192  # of a target, which is well within llvmpipe's limit


def can_stack(steps_of_each: Sequence[Sequence[Step]], pictures: Sequence[Picture]) -> bool:
    """Whether one draw gives these pictures what a draw for each would."""
    first, steps = pictures[0].layout, steps_of_each[0]
    if len(first.planes) > 1 or first.color.yuv:
        return False
    if any(step.function.has_budget or _reads_fragments(step.function) for step in steps):
        return False
    if any(len(step.calls) > 1 for step in steps):  # whose lists of instances go by tile
        return False
    return len(set(map(_layout_of, steps_of_each, pictures))) == 1


@lru_cache(maxsize=64)
def _reads_fragments(function: Function) -> bool:
    """Whether a user's code would see where in the target its picture lies."""
    return bool(re.search(r"gl_FragCoord|dFd|fwidth", function.code))


def _layout_of(steps: Sequence[Step], picture: Picture) -> tuple[object, ...]:
    frame = picture.layout
    buffers = (
        (each.plane.size, each.plane.channels, each.plane.dtype, each.geometry, each.roll)
        for each in _buffers(steps).values()
    )
    return frame.size, frame.color, frame.alpha, frame.geometry, *buffers


def _buffers(steps: Sequence[Step]) -> dict[str, Buffer]:
    """The steps' buffers, by the names of their samplers."""
    return {
        f"{tag}in_{name}": each
        for tag, step in zip(TAGS, steps, strict=False)
        for name, each in step.inputs.items()
        if isinstance(each, Buffer)
    }


def draw_stack(
    backend: "Backend", steps_of_each: Sequence[Sequence[Step]], pictures: Sequence[Picture]
) -> list[Picture]:
    """The pictures with their steps on them. These differ only in their buffers' samples."""
    steps, first = steps_of_each[0], pictures[0]
    frame, plane = first.layout, first.planes[0]
    planes_of_each = [
        [picture.planes[0], *(buffer.plane for buffer in _buffers(own_steps).values())]
        for picture, own_steps in zip(pictures, steps_of_each, strict=True)
    ]
    samplers = ["plane0", *_buffers(steps)]
    width, height = plane.size
    target = backend.target((width, height * len(pictures)), plane.channels, plane.dtype)
    features = features_of(frame, steps)._replace(stacked=True)
    arrays = {
        name: _array_texture(backend, planes)
        for name, planes in zip(samplers, zip(*planes_of_each, strict=True), strict=True)
    }
    try:
        backend.steps.run(steps, first, features, frame.grids[0], target, arrays=arrays)
        results = backend.array_of(target.plane()).reshape(len(pictures), *plane.shape)
    finally:
        for texture in arrays.values():
            texture.release()
    return [
        picture.with_arrays([result]) for picture, result in zip(pictures, results, strict=True)
    ]


def _array_texture(backend: "Backend", planes: Sequence[Plane]) -> moderngl.TextureArray:
    if len(set(planes)) == 1:  # OpenGL reads the last layer in place of any later one
        planes = planes[:1]
    return backend.device.pool.array_of(np.array(list(map(backend.array_of, planes))))
