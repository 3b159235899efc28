"""Which parts of the engine's GLSL a draw needs. The rest is compiled out."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from vfx.core import limits
from vfx.core.frame import Frame
from vfx.effects.function import may_be_nonzero
from vfx.render.fusion import Step, needs_of

_FEW_INSTANCES = 8


class Features(NamedTuple):
    """Each is a constant in the shader, under its name in capitals."""

    # What is written: planes a sample at a time, planes as packed integers, where each sample
    # comes from, or a buffer.
    output: Literal["planes", "packed", "offsets", "buffer"]
    run: int  # samples in a fragment
    tile: int  # fragments along the side of a tile
    list_width: int  # entries in a row of the tiles' lists of instances
    bits: int
    yuv: bool
    chroma: bool  # it draws the two chroma planes, and not luma and alpha
    alpha: bool
    see_through: bool  # a colour may be transparent, even if the picture cannot store that
    swap: bool  # the picture is stored transposed
    nearest: bool
    clear_edge: bool  # what lies outside the picture is transparent
    by_hand: bool  # the shader filters the picture itself
    exact_centers: bool  # a sample at a pixel's centre is that pixel, to the bit
    spreads: bool  # a warp splits colours
    brightens: bool  # a warp changes the light
    rolls_off: bool  # that light eases toward white
    spectrum: bool  # the split colours are smeared
    dither: bool
    budget: bool  # it says where a user's loops ran past their budget
    packs_others: bool = False  # it is given the planes that it does not draw as integers too
    reduced: bool = False  # it reads a shrunk RGBA copy of the picture
    stacked: bool = False  # it draws many pictures, which are the layers of array textures


def features_of(frame: Frame, steps: Sequence[Step]) -> Features:
    """The features for drawing luma, or RGBA, a sample at a time."""
    effects = [step.first.effect.params for step in steps]
    nearest = effects[0].filter == "nearest"
    clear_edge = effects[0].edge == "transparent"
    makes_alpha = any(effect.writes_alpha or effect.may_write_alpha for effect in effects)
    warps = [(step.function, call) for step in steps if step.function.warps for call in step.calls]
    if frame.is_matte:
        warps = []  # it is moved, but neither split nor brightened
    needs = [needs_of(call) for _, call in warps]
    paints = [step for step in steps if not step.function.warps]
    draws_gradients = any(step.first.effect.params.dithers for step in paints)
    is_sparse = all(len(step.calls) <= _FEW_INSTANCES for step in steps)
    return Features(
        output="planes",
        run=1,
        # A GPU runs a few instances on every pixel sooner than it is sent lists of them.
        tile=limits.SIDE if is_sparse else 64,
        list_width=16 if is_sparse else 4096,
        bits=8 * frame.planes[0].itemsize,
        yuv=frame.color.yuv,
        chroma=False,
        alpha=frame.alpha,
        see_through=frame.alpha or clear_edge or makes_alpha,
        swap=frame.geometry.orientation.swap,
        nearest=nearest,
        clear_edge=clear_edge,
        by_hand=frame.alpha or clear_edge or frame.color.depth > 12,
        exact_centers=False,
        spreads=any(may_be_nonzero(warp.spread, call.value) for warp, call in warps),
        brightens=any(may_be_nonzero(warp.light, call.value) for warp, call in warps),
        rolls_off=any(each.get("rolls_off") for each in needs),
        spectrum=any(each.get("spectrum") for each in needs),
        dither=draws_gradients and not (nearest or frame.is_matte),
        budget=any(step.function.has_budget for step in steps),
    )
