"""Working on one pixel for each block, where a picture is flat in blocks, as after a mosaic."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from vfx.core.color import Array
from vfx.core.frame import Frame
from vfx.render.fusion import Step
from vfx.render.images import Buffer, Picture, Plane

if TYPE_CHECKING:
    from vfx.render.gl.backend import Backend
    from vfx.render.software.table_choice import Draw


def block_side(step: Step, frame: Frame) -> int:
    """The side of the flat blocks that make up every plane of the frame, or else 1."""
    (effect, each), grid = step.first, frame.grids[0]
    across, down = (round(each.hints.block / abs(length), 3) for length in grid.step)
    shows_in_full = effect.mix == 1 and not (effect.mask or effect.protect)
    if across != down or across % 1 or across < 2 or not shows_in_full:
        return 1
    side = int(across)
    # On a flipped axis the blocks are counted from the far end.
    axes = zip(frame.size, grid.step, strict=True)
    starts_whole = all(length > 0 or count % side == 0 for count, length in axes)
    return side if starts_whole and not any(side % each for each in frame.color.subsampling) else 1


def one_pixel_each(frame: Frame, side: int) -> Frame:
    """A frame with one pixel for each block."""
    if side == 1:
        return frame
    planes = tuple(
        np.ascontiguousarray(plane[:: side // down, :: side // across])
        for plane, (across, down) in zip(frame.planes, frame.shrinks, strict=True)
    )
    return replace(frame, planes=planes, color=frame.color.with_full_chroma())


def in_blocks(planes: Sequence[Array], frame: Frame, side: int) -> list[Array]:
    """The planes of `one_pixel_each`, enlarged to the frame's again."""
    if side == 1:
        return list(planes)
    return [
        small.repeat(side // across, 1).repeat(side // down, 0)[: len(whole), : whole.shape[1]]
        for small, whole, (across, down) in zip(planes, frame.planes, frame.shrinks, strict=True)
    ]


def by_block(backend: "Backend", step: Step, picture: Picture, draw: "Draw") -> Picture:
    """A picture with a step on it that depends only on colour. `draw` runs the step's shader."""
    frame = backend.frame_of(picture)
    side, inputs = block_side(step, frame), dict(step.inputs)
    for name, each in step.inputs.items():
        if isinstance(each, Buffer):
            inputs[name] = each._replace(
                plane=Plane.of(backend.array_of(each.plane)[::side, ::side])
            )
    drawn = draw([step._replace(inputs=inputs)], Picture.of(one_pixel_each(frame, side)))
    return picture.with_arrays(in_blocks(backend.frame_of(drawn.picture).planes, frame, side))
