"""Which paints are looked up in a table that their own shader fills, and in which kind of table.

The choice never depends on the frames before, so a seek gives the same pixels as playing on does.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from vfx.core.frame import Frame
from vfx.effects.passes import EVERYWHERE
from vfx.render.fusion import MASK, Step
from vfx.render.images import Buffer, Drawn, Picture
from vfx.render.software.blocks import block_side, by_block
from vfx.render.software.plane_pass import is_large

if TYPE_CHECKING:
    from vfx.render.gl.backend import Backend

# Runs some steps' shader on a picture.
Draw = Callable[[Sequence[Step], Picture], Drawn]
# Gives a picture with a step on it, or the same one if that changes nothing.
LookUp = Callable[["Backend", Step, Picture, Draw], Picture]

# The types of the coverages that fit in an index of 16 bits, by NumPy's characters. The first two
# of three get only four bits each, which are too few for a gradient.
_ONE_COVERAGE = ("B", "H")
_FEW_COVERAGES = (*_ONE_COVERAGE, "BB", "BH", "BBB", "BBH")


def look_up_for(step: Step, frame: Frame) -> LookUp | None:
    """How a step is drawn without running its shader on every pixel, if it can be."""
    effect, each = step.first
    is_opaque_8_bit_yuv = frame.color.yuv and frame.color.depth == 8 and len(frame.planes) == 3
    if step.measures or not (is_large(frame.size) and each.area == EVERYWHERE):
        return None
    if not is_opaque_8_bit_yuv:
        return by_block if each.hints.by_color_alone and block_side(step, frame) > 1 else None
    if each.hints.by_color_alone:
        from vfx.render.software.color_table import by_color

        return by_color
    if MASK in step.inputs or step.first.blend != "normal":
        return None
    if each.hints.by_luma_alone and not step.inputs:
        from vfx.render.software.sample_table import by_luma

        return by_luma
    if each.hints.by_sample and _input_types(step) in _ONE_COVERAGE:
        from vfx.render.software.sample_table import by_sample

        return by_sample
    lays_over = effect.params.channelwise and effect.params.lays_over
    if each.hints.by_inputs_alone and lays_over and _input_types(step) in _FEW_COVERAGES:
        from vfx.render.software.paint_table import by_inputs

        return by_inputs
    return None


def _input_types(step: Step) -> str:
    """NumPy's character for the type of each of a step's inputs, or ? if that is no coverage."""
    return "".join(
        each.plane.dtype if isinstance(each, Buffer) and each.plane.channels == 1 else "?"
        for each in step.inputs.values()
    )
