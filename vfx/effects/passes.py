"""Passes, which are all that an effect asks of the renderer."""

import math
from collections.abc import Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:
    from vfx.core.clip import Clip
    from vfx.core.color import Array
    from vfx.effects.dialects.program import Program
    from vfx.effects.filters import Filter

# As an input, the picture with every earlier effect on it. As a target, the effect's result.
PICTURE = "the picture"
# As an input, the picture before this effect drew on it. Its first drawing must be a filter's.
BEFORE = "the picture before"
# The pixels by which a warp that is interpolated may miss its formula.
TOLERANCE = 0.06


class Area(NamedTuple):
    """A box or an ellipse, by its centre and half its extent."""

    x: float
    y: float
    half_width: float
    half_height: float
    round: bool = False
    hole: float = 0.0  # the size of an untouched middle, as a fraction of the ellipse's


EVERYWHERE = Area(0, 0, 1e6, 1e6)


class Affine(NamedTuple):
    """A warp that reads the pixel at (x, y) from the offset (xx·x + xy·y + x0, yx·x + yy·y + y0)."""

    xx: float = 0.0
    yx: float = 0.0
    xy: float = 0.0
    yy: float = 0.0
    x0: float = 0.0
    y0: float = 0.0

    @classmethod
    def around(
        cls,
        center: tuple[float, float],
        scale: float = 1,
        angle: float = 0,
        shift: tuple[float, float] = (0, 0),
    ) -> "Affine":
        """Reads from `scale` times as far from a centre, turned by radians and then shifted."""
        along, across = scale * math.cos(angle) - 1, scale * math.sin(angle)
        x0 = shift[0] - along * center[0] + across * center[1]
        y0 = shift[1] - across * center[0] - along * center[1]
        return cls(along, across, -across, along, x0, y0)

    @classmethod
    def along(cls, degrees: float, length: float) -> "Affine":
        """The same offset everywhere, at an angle clockwise from the right."""
        angle = math.radians(degrees)
        return cls(x0=length * math.cos(angle), y0=length * math.sin(angle))

    def offset(self, x: float, y: float) -> tuple[float, float]:
        return self.xx * x + self.xy * y + self.x0, self.yx * x + self.yy * y + self.y0

    def toward(self, other: "Affine") -> "Affine":
        """The warp that turns this one's result into the other's."""
        determinant = (1 + self.xx) * (1 + self.yy) - self.xy * self.yx
        change = [theirs - ours for ours, theirs in zip(self, other, strict=True)]
        parts = []
        for x, y in zip(change[0::2], change[1::2], strict=True):
            parts += [(1 + self.yy) * x - self.xy * y, (1 + self.xx) * y - self.yx * x]
        return Affine(*(part / determinant for part in parts))


class Previous(NamedTuple):
    """A buffer as the frame before left it. On an instance's first frame it is transparent."""

    buffer: str


class Rolled(NamedTuple):
    """A buffer moved by whole pixels. What leaves it on one side comes in on the other."""

    buffer: str
    by: tuple[float, float]  # fractions of its size, along the axes on which it is stored


class ClipAt(NamedTuple):
    """A clip's frame `dt` seconds after the one being drawn. With no clip, it is the source's."""

    clip: "Clip | None" = None
    dt: float = 0.0

    @property
    def key(self) -> tuple[int, float]:
        """The same for two inputs that are the same frame."""
        return id(self.clip), self.dt


class Texture(NamedTuple):
    """An array that the shader samples by texture coordinates, such as a normal map."""

    data: "Array"
    repeat: bool = False


class Sampled(NamedTuple):
    """An input of a dialect's shader, with the settings of the sampler that reads it."""

    input: "Input"
    edge: str = "clamp"
    nearest: bool = False
    mipmaps: bool = False
    y_up: bool = False  # the picture's first row is its bottom one
    bleed: bool = False  # transparent pixels take the colour of the visible ones beside them


# A string names a buffer that an earlier pass of the same effect drew, or is PICTURE.
Input = str | Previous | Rolled | ClipAt | Texture | Sampled


class DialectShader(NamedTuple):
    """One run of a Godot, GameMaker, Shadertoy or ISF program, on upright RGBA pixels."""

    program: "Program"
    pass_index: int
    size: tuple[int, int]  # that the shader believes its target to have
    screen: tuple[int, int]  # that it believes the picture to have
    floats: bool  # its buffer holds floats even if the picture has eight bits
    # Whether it is laid over an opaque picture, and over a transparent one, or else replaces it.
    onto: tuple[bool, bool]
    blend: str  # the effect's `blend`, which overrides the program's own unless it is normal


class MapLookup(NamedTuple):
    """A warp whose offset at p is `gain` times its one Texture at `scale` * p + `shift`."""

    scale: tuple[float, float]
    shift: tuple[float, float]
    gain: tuple[float, float]


class Hints(NamedTuple):
    """Facts about a pass that save work where there is no GPU. None of them is needed."""

    # The distances across and down over which its `warp` or `field` may be interpolated.
    sample_spacing: tuple[float, float] = (0.0, 0.0)
    # Where it needs its whole shader. Elsewhere `e.interior` may be compiled as true.
    edge_area: Area | None = None
    # If it hides the whole picture, the size of the finest detail that it draws.
    finest_detail: float = 0.0
    # It changes nothing where all of these inputs are at most `only_above`.
    only_where: tuple[str, ...] = ()
    only_above: float = 0.0
    # Its result depends on a pixel's colour and on nothing else, and is dearer than a look-up.
    by_color_alone: bool = False
    # But it first adds each of these RGB colours, times the named coverage less 128/255.
    adds_colors: Mapping[str, tuple[float, float, float]] = MappingProxyType({})
    # The picture, where this pass shows in full, and those coverages are flat in blocks of this size.
    block: float = 0.0
    # A result by colour alone changes at most twice as fast as the colour, so it may be interpolated.
    is_gentle: bool = False
    # The change to each channel depends only on its one input, a coverage, and on one sample:
    # the channel's own, or the pixel's luma.
    by_sample: Literal["", "own", "luma"] = ""
    # It has no input. Its luma depends only on luma, and each chroma only on itself and on luma.
    by_luma_alone: bool = False
    # What it lays over a pixel depends only on its inputs there, and never jumps as they change.
    by_inputs_alone: bool = False
    # The same warp as a look-up in its map, for when it is too sharp to be interpolated.
    lookup: MapLookup | None = None


NOTHING: Mapping[str, Any] = MappingProxyType({})


class Pass(NamedTuple):
    """One run of a shader, from some inputs to a buffer or to the picture.

    `shader` is the name of a function in the effect's GLSL file, or one of vfx's own filters. The
    function reads an input as `e.NAME` at its own pixel, as `NAME(p)` anywhere, or, if that is a
    `Texture`, as the sampler `NAME`. It reads parameters and `values` as `e.NAME` too.

    A buffer covers the canvas. A function's has `scale` times its pixels each way. A pass
    that draws the picture is limited by `area`, and by the effect's `mix` and `mask`.
    """

    shader: "str | Filter | DialectShader"
    inputs: Mapping[str, Input] = NOTHING
    target: str = PICTURE
    scale: float = 1.0
    area: Area = EVERYWHERE
    values: Mapping[str, Any] = NOTHING
    hints: Hints = Hints()
    # For a buffer: `p` counts from the canvas's top left, so that it holds still under `--focus`.
    on_canvas: bool = False
