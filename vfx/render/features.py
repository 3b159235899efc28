"""Which parts of the engine a pass needs. The rest is compiled out."""

from collections.abc import Sequence
from typing import NamedTuple

from vfx.core.frame import Frame
from vfx.effects.base import Paint, Warp
from vfx.render.passes import Step

LARGE = 200_000  # pixels, from which a faster way is worth the time that it takes to load
# Past this side, float32 positions no longer land on a sample's centre exactly enough.
_EXACT_SIDE = 4096


class Features(NamedTuple):
    """Each is a constant in the shader, under its name in capitals."""

    run: int  # samples in a fragment
    tile: int  # fragments along a tile's side
    bits: int
    yuv: bool
    chroma: bool
    alpha: bool
    see_through: bool
    swap: bool
    nearest: bool
    clear_edge: bool
    by_hand: bool
    exact_centers: bool
    spreads: bool
    brightens: bool
    dither: bool
    offsets_only: bool  # write where each sample comes from, not its colour


def features_of(
    frame: Frame, steps: Sequence[Step], chroma: bool = False, offsets_only: bool = False
) -> Features:
    effects = [step.lives[0].effect for step in steps]
    settings, (width, height) = effects[0].checked, frame.size
    warps = [(x.effect, x.now) for s in steps for x in s.lives if isinstance(x.effect, Warp)]
    bits, nearest = 8 * frame.planes[0].itemsize, settings["filter"] == "nearest"
    clear_edge = settings["edge"] == "transparent"
    by_hand = frame.alpha or clear_edge or frame.color.depth > 12

    # A fragment holds 128 bits of a plane or a layer. Paints are broad and cheap, so they gain
    # from using them all; a warp's narrow area would be covered more loosely.
    layers = [8 * layer.itemsize for step in steps for layer in step.layers.values()]
    run = 128 // max([bits * (1 if frame.color.yuv else 4), *layers])
    crowded = len(warps) > 8  # then each fragment must first look its instances up
    if warps or width * height < LARGE:
        run = min(run, 8 if crowded else 4)
    small_tiles = run > 4 or (chroma and frame.color.subsampling[1] > 1)
    return Features(
        run=1 if offsets_only else run,
        tile=4 if small_tiles and not offsets_only else 8,
        bits=bits,
        yuv=frame.color.yuv,
        chroma=chroma,
        alpha=frame.alpha,
        see_through=frame.alpha or any(effect.clears or effect.may_clear for effect in effects),
        swap=frame.geometry.orientation.swap,
        nearest=nearest,
        clear_edge=clear_edge,
        by_hand=by_hand,
        exact_centers=bits == 8 and not by_hand and max(width, height) <= _EXACT_SIDE,
        spreads=any(effect.spreads(now) for effect, now in warps),
        brightens=any(effect.brightens(now) for effect, now in warps),
        dither=not nearest and any(isinstance(e, Paint) and e.shades for e in effects),
        offsets_only=offsets_only,
    )
