"""One pass of a dialect's shader on one picture: its sizes, and which of its pixels are drawn."""

import math
from collections.abc import Callable
from typing import NamedTuple

from vfx.core.color import ColorSpace
from vfx.core.frame import Frame
from vfx.core.reshape import Size
from vfx.effects.passes import EVERYWHERE, PICTURE, Area, DialectShader, Input, Sampled, Texture
from vfx.effects.rectangle import whole_pixels
from vfx.render.fusion import Call
from vfx.render.images import Buffer, Picture


class Viewport(NamedTuple):
    """A box of pixels, with its rows counted as the shader counts them."""

    x: int
    y: int
    width: int
    height: int

    @property
    def size(self) -> Size:
        return self.width, self.height

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.y, self.y + self.height), slice(self.x, self.x + self.width)

    def within(self, other: "Viewport") -> "Viewport":
        """The part that is in both, which may have no size."""
        x, y = max(self.x, other.x), max(self.y, other.y)
        right = min(self.x + self.width, other.x + other.width)
        end = min(self.y + self.height, other.y + other.height)
        return Viewport(x, y, max(right - x, 0), max(end - y, 0))


def holds_bytes(color: ColorSpace) -> bool:
    """Whether a shader gets such a picture as bytes. Any other is floats, with white at 1."""
    return color.depth == 8 and not color.hdr


def range_of(color: ColorSpace) -> tuple[float, float]:
    """The darkest and the brightest that a channel can be."""
    return (-1e30, 1e30) if color.depth == 32 else (0, 1 / color.white)


def tolerance_of(color: ColorSpace) -> float:
    """The largest change in a channel that leaves its samples as they were."""
    return 0 if color.depth == 32 else 0.4 / color.peak


def shown_size(frame: Frame) -> Size:
    return frame.size[::-1] if frame.geometry.orientation.swap else frame.size


def true_size(shader: DialectShader, frame: Frame) -> Size:
    """The pixels of a pass's target. One that believes it fills the screen has the picture's."""
    return shown_size(frame) if shader.size == shader.screen else shader.size


class Run(NamedTuple):
    """One pass of a shader on one picture."""

    call: Call
    shader: DialectShader
    picture: Picture
    resolve: Callable[[Input], Picture | Buffer | Texture]
    transparent: bool  # whether any of the picture is

    @property
    def frame(self) -> Frame:
        return self.picture.layout

    @property
    def size(self) -> Size:
        """The pixels of its target."""
        return shown_size(self.frame) if self.is_last else true_size(self.shader, self.frame)

    @property
    def is_last(self) -> bool:
        return self.call.pass_.target == PICTURE

    @property
    def is_overlay(self) -> bool:
        return self.shader.onto[self.transparent]

    @property
    def writes_bytes(self) -> bool:
        return holds_bytes(self.frame.color) and not self.shader.floats

    @property
    def bleeds(self) -> bool:
        """Whether it sees colours in transparent pixels that the picture does not have."""
        inputs = self.call.pass_.inputs.values()
        return self.transparent and any(isinstance(x, Sampled) and x.bleed for x in inputs)

    @property
    def leaves_gaps(self) -> bool:
        """Whether some of its target's pixels may not be drawn."""
        program = self.shader.program
        return program.vertex is not None or program.discards

    @property
    def whole(self) -> Viewport:
        return Viewport(0, 0, *self.size)

    @property
    def rect(self) -> Viewport | None:
        """The frame's pixels that it is placed on, if it has a rect. Some may lie outside."""
        area = self.call.pass_.area
        if area == EVERYWHERE:
            return None
        left, top = area.x - area.half_width, area.y - area.half_height
        sides = self._in_pixels(left, top, 2 * area.half_width, 2 * area.half_height)
        # Its size is rounded by itself, so that it does not change as the box moves.
        x, y, width, height = map(whole_pixels, sides)
        return self._window(x, y, max(width, 1), max(height, 1))

    @property
    def snapped_call(self) -> Call:
        """Its call, with an area that is exactly the pixels of its rect."""
        if self.rect is None:
            return self.call
        x, y, width, height = self._window(*self.rect)  # which counts the rows from the top again
        left, top, right, bottom = self.frame.geometry.box
        columns, rows = shown_size(self.frame)
        across, down = (right - left) / columns, (bottom - top) / rows
        center = left + (x + width / 2) * across, top + (y + height / 2) * down
        area = Area(*center, width / 2 * across, height / 2 * down)
        return self.call._replace(pass_=self.call.pass_._replace(area=area))

    @property
    def box(self) -> Viewport:
        """The pixels of its target that it takes for the whole."""
        return self.rect if self.rect and self.is_last else self.whole

    @property
    def sizes(self) -> tuple[float, float, float, float]:
        """The size that it believes its box to have, and that over the true size."""
        (width, height), (across, down) = self.box.size, self.shader.size
        return across, down, across / width, down / height

    @property
    def shapes_window(self) -> Viewport:
        """The pixels that its mask may cover, as far as the mask's shapes alone can tell."""
        mask = self.call.effect.mask
        if mask is None or mask.invert or mask.pictures or mask.attached:
            return self.whole
        lefts, tops, widths, heights = zip(*(box for _, box in mask.shapes), strict=True)
        left, top = min(lefts) - mask.feather, min(tops) - mask.feather
        right = max(map(sum, zip(lefts, widths, strict=True))) + mask.feather
        bottom = max(map(sum, zip(tops, heights, strict=True))) + mask.feather
        x, y, width, height = self._in_pixels(left, top, right - left, bottom - top)
        margin = 4  # pixels, for the shapes' smoothed edges and the chroma that they reach
        sides = (math.ceil(side) + 2 * margin for side in (width, height))
        return self._window(math.floor(x) - margin, math.floor(y) - margin, *sides)

    def _in_pixels(self, x: float, y: float, width: float, height: float) -> tuple[float, ...]:
        """A box in picture heights as one in the frame's upright pixels."""
        left, top, right, bottom = self.frame.geometry.box
        columns, rows = shown_size(self.frame)
        across, down = columns / (right - left), rows / (bottom - top)
        return (x - left) * across, (y - top) * down, width * across, height * down

    def _window(self, left: int, top: int, width: int, height: int) -> Viewport:
        from_bottom = shown_size(self.frame)[1] - top - height
        return Viewport(left, from_bottom if self.shader.program.y_up else top, width, height)
