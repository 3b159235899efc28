"""vfx's own image filters, which a pass may name in place of a GLSL function.

Each reads the pass's input `image`, which is the picture unless the pass says otherwise. A
*coverage* is a buffer of one channel, from 0 to 1. Sizes in pixels count square pixels.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from vfx.effects.passes import Affine
from vfx.values.units import Rgba

SHORTEST_PATH = 2  # pixels, below which motion leaves no blur to see


class Gaussian(NamedTuple):
    """A Gaussian blur, in premultiplied alpha, whose cost does not grow with its width.

    With several octaves it is the mean of blurs that are each half as wide as the last. When it
    draws the picture, a coverage given as the input `weight` says how much of it shows where.
    """

    sigma: float  # in picture heights
    octaves: int = 1


class MotionBlur(NamedTuple):
    """An even average of the picture along each pixel's path, centred on the pixel."""

    path: Affine  # from one end of the path to the other
    # It is sharp across the path, and heeds `edge`. A blur that lasts a frame or two needs neither.
    exact: bool = False

    def length(self, box: tuple[float, float, float, float]) -> float:
        """The longest path within a box, which is at one of its corners."""
        return max(math.hypot(*self.path.offset(x, y)) for x in box[0::2] for y in box[1::2])


class Mosaic(NamedTuple):
    """Square blocks from the top left, each of its own mean colour, in premultiplied alpha."""

    size: float  # in picture heights
    nearest: bool = False  # each has the colour of its middle pixel instead


class SplitColors(NamedTuple):
    """Moves the picture's red by an offset, and its blue the other way."""

    move: Affine


class Mix(NamedTuple):
    """Mixes the picture's colour toward an image's, and keeps its alpha.

    A coverage given as the input `weight` says how much of `amount` applies where.
    """

    amount: float = 1.0


class AddLight(NamedTuple):
    """Adds an RGB buffer to the picture, scaled by how far each channel is from its brightest."""

    gain: float = 1.0


class Alpha(NamedTuple):
    """The picture's alpha, as a coverage."""


class Matte(NamedTuple):
    """A clip's alpha, or else its brightness, stretched over the source, as a coverage.

    It belongs to the picture, so earlier warps move it too.
    """


class Edges(NamedTuple):
    """A coverage of lines about three pixels wide, where brightness or colour changes fast."""

    threshold: float


class ChromaKey(NamedTuple):
    """A coverage of what is not a backdrop's colour. It is 1/2 at the distance `tolerance`."""

    ycc: tuple[float, ...]  # 8-bit luma, and two colour differences around 128
    tolerance: float


class ColorFill(NamedTuple):
    """A coverage of one flat colour, which is partial where that blends into its neighbours."""

    color: Rgba
    tolerance: float


class Dilate(NamedTuple):
    """A coverage of all that lies within `reach` pixels of where a coverage is above `level`."""

    level: float
    reach: float
    shape: str  # round, square or diamond
    smooth: bool
    inward: bool = False  # it measures from where the coverage is below the level
    closed: bool = False  # when measuring inward, the coverage is 0 beyond the picture
    keeps_input: bool = False  # the result is nowhere less than the input


class Coverage(NamedTuple):
    """A buffer of one channel as a coverage of 16 bits, with at most `scale` of the picture's size.

    A blur of it has no bands, and with no GPU a paint reads it far sooner than it does floats.
    """

    scale: float = 1.0
    offset: tuple[float, float] = (0.0, 0.0)  # moves it right and down, in picture heights
    closed: bool = False  # what moves in from beyond the picture is 0, and not its border


class Bounds(NamedTuple):
    """One pixel that holds the left, top, right and bottom of where a coverage is above `level`.

    If it is above it nowhere, that is the canvas with its left and right exchanged.
    """

    level: float


class Inspect(NamedTuple):
    """Reads a buffer of one pixel once the frame is drawn, and gives the user any warning."""

    warning: Callable[..., str | None]  # takes the pixel's four numbers


Filter = (
    Gaussian
    | MotionBlur
    | Mosaic
    | SplitColors
    | Mix
    | AddLight
    | Alpha
    | Matte
    | Edges
    | ChromaKey
    | ColorFill
    | Dilate
    | Coverage
    | Bounds
    | Inspect
)


def plan_blur(
    size: tuple[int, int], sigma: tuple[float, float]
) -> tuple[tuple[int, int], tuple[float, float]]:
    """The size at which to blur an image by `sigma` pixels each way, and the sigma at that size.

    Shrinking the image and enlarging it again do part of the blurring.
    """
    sides, remaining = [], []
    for side, spread in zip(size, sigma, strict=True):
        # Enlarging shows creases unless the blur is about two of the smaller pixels wide.
        shrink = 1 if spread < 2.4 else max(2 ** math.floor(math.log2(spread / 2)), 2)
        sides.append(math.ceil(side / shrink))
        ratio = side / sides[-1]
        done = (ratio**2 - 1) / 12 + ratio**2 / 6 if ratio > 1 else 0  # a box's and a tent's
        remaining.append(math.sqrt(max(spread**2 - done, 0)) / ratio)
    return (sides[0], sides[1]), (remaining[0], remaining[1])


def kernel_radius(sigma: float) -> int:
    """The pixels to each side that a Gaussian's kernel takes in."""
    return min(math.ceil(3 * sigma), 64)
