"""An instance of an effect on one frame: what a plan hands to the renderer."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from vfx.effects.base import Effect
from vfx.effects.frame_info import FrameInfo
from vfx.effects.passes import Pass

if TYPE_CHECKING:
    from vfx.core.frame import Box, Frame


class Region(NamedTuple):
    """A mask at one time: the union of its shapes, pictures and attached mattes."""

    shapes: "tuple[tuple[bool, Box], ...]"  # whether each is round, and its left, top and size
    pictures: "tuple[Frame, ...]"
    invert: bool = False
    feather: float = 0.0
    attached: "tuple[Frame, ...]" = ()  # mattes of the source, which earlier warps move


class ActiveEffect(NamedTuple):
    params: Effect  # with each parameter at its value for this frame
    info: FrameInfo
    passes: Sequence[Pass]
    label: str  # names the effect to the user
    identity: Hashable  # the same on every frame of one instance
    mix: float = 1.0  # with any fade applied
    mask: Region | None = None
    protect: Region | None = None
    steady: bool = False  # its passes are expected to be the same on the next frame
