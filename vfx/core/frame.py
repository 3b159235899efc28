"""A picture in its own planes, with all that is needed to show it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, wraps
from math import ceil
from typing import Any, NamedTuple, ParamSpec, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from vfx.core.color import BT709, Array, ColorSpace

Pair = tuple[float, float]
Box = tuple[float, float, float, float]  # left, top, right, bottom


class Orientation(NamedTuple):
    """How stored pixels are shown: transposed first, then flipped."""

    swap: bool = False
    flip_x: bool = False
    flip_y: bool = False

    def show(self, stored: Array) -> Array:
        """Return stored pixels the way that they are shown. Any that must move are copied."""
        return self._flipped(self._transposed(stored))

    def store(self, shown: Array) -> Array:
        """Return shown pixels the way that they are stored. Any that must move are copied."""
        return self._transposed(self._flipped(shown))

    def with_y_up(self, y_up: bool) -> "Orientation":
        """Return the orientation that, if `y_up`, shows the bottom row first, as OpenGL does."""
        return self._replace(flip_y=self.flip_y != y_up)

    def _transposed(self, pixels: Array) -> Array:
        if not self.swap:
            return pixels
        import cv2  # which is several times as fast at this as NumPy

        return cv2.transpose(pixels)

    def _flipped(self, pixels: Array) -> Array:
        if not (self.flip_x or self.flip_y):
            return pixels
        import cv2

        both_ways = -1
        return cv2.flip(pixels, both_ways if self.flip_x and self.flip_y else int(self.flip_x))


UPRIGHT = Orientation()


class Grid(NamedTuple):
    """Where a plane's samples lie. Sample (i, j) is at origin + (i + ½, j + ½) · step.

    Both are in effect units but in the plane's axis order, so `swap` exchanges the result's.
    """

    width: int
    height: int
    origin: Pair
    step: Pair
    swap: bool


class Geometry(NamedTuple):
    """Where a frame lies among effect positions, in which the source is `aspect` by 1."""

    aspect: float
    box: Box
    orientation: Orientation = UPRIGHT

    @classmethod
    def of(cls, aspect: float, orientation: Orientation = UPRIGHT) -> "Geometry":
        return cls(aspect, (0.0, 0.0, aspect, 1.0), orientation)

    @classmethod
    def of_stored(cls, width: float, height: float, orientation: Orientation) -> "Geometry":
        """Return the geometry of a whole source, from its size before it is turned."""
        return cls.of(height / width if orientation.swap else width / height, orientation)

    def grid(self, width: int, height: int) -> Grid:
        """Return the grid of a plane of this stored size that covers the box."""
        left, top, right, bottom = self.box
        swap, flip_x, flip_y = self.orientation
        across = (right, left) if flip_x else (left, right)
        down = (bottom, top) if flip_y else (top, bottom)
        if swap:
            across, down = down, across
        step = (across[1] - across[0]) / width, (down[1] - down[0]) / height
        return Grid(width, height, (across[0], down[0]), step, swap)


@dataclass(frozen=True, eq=False)
class Frame:
    """One picture. Its planes are never written to, so frames may share them.

    RGB is one plane of four channels, whose last is meaningless without `alpha`.
    YUV is the planes Y, U, V and, with `alpha`, A. Alpha is straight. A matte is Y alone.
    """

    planes: tuple[Array, ...]
    color: ColorSpace
    geometry: Geometry
    alpha: bool = False
    interlaced: bool = False
    time: Fraction = Fraction(0)
    duration: Fraction = Fraction(0)
    decoded: Any = None  # the decoder's own object, which carries captions and the like

    @classmethod
    def of(cls, pixels: Array) -> "Frame":
        """Make a frame from an upright H×W×3 or H×W×4 sRGB array."""
        height, width, channels = pixels.shape
        color = ColorSpace(depth=8 * pixels.dtype.itemsize)
        if channels == 3:
            import cv2

            pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA)
        # A new view, since caches know an array by its identity and the caller may refill this one.
        return cls((pixels.view(),), color, Geometry.of(width / height), alpha=channels == 4)

    @classmethod
    def of_matte(cls, levels: Array, geometry: Geometry | None = None) -> "Frame":
        """Make a frame of one plane from an H×W array, which is upright if it has no geometry."""
        color = ColorSpace(BT709, depth=8 * levels.dtype.itemsize)
        return cls((levels,), color, geometry or Geometry.of(levels.shape[1] / len(levels)))

    def pixels(self) -> Array:
        """Return an RGB frame's stored pixels, with three channels or, if it has alpha, four."""
        if self.alpha:
            return np.ascontiguousarray(self.planes[0])
        import cv2

        return cv2.cvtColor(self.planes[0], cv2.COLOR_RGBA2RGB)

    @property
    def size(self) -> tuple[int, int]:
        """The width and height as stored, before any rotation."""
        return self.planes[0].shape[1], self.planes[0].shape[0]

    @property
    def is_matte(self) -> bool:
        return len(self.planes) == 1 and self.color.yuv

    @property
    def square_size(self) -> tuple[int, int]:
        """The stored size that would make its pixels square, with none made larger."""
        grid = self.grids[0]
        across, down = map(abs, grid.step)
        finest = min(across, down)
        return round(grid.width * across / finest), round(grid.height * down / finest)

    @property
    def opacity(self) -> Array:
        """The alpha samples, for a frame that has them."""
        return self.planes[3] if self.color.yuv else self.planes[0][..., 3]

    @cached_property
    def grids(self) -> tuple[Grid, ...]:
        """The grid of samples of each plane."""
        full = self.geometry.grid(*self.size)
        if len(self.planes) == 1:
            return (full,)
        sub_x, sub_y = self.color.subsampling
        site_x, site_y = self.color.chroma_site
        left, top = full.origin
        step_x, step_y = full.step
        origin = left + (site_x - sub_x / 2) * step_x, top + (site_y - sub_y / 2) * step_y
        height, width = self.planes[1].shape
        chroma = Grid(width, height, origin, (step_x * sub_x, step_y * sub_y), full.swap)
        return (full, chroma, chroma, full)[: len(self.planes)]

    @property
    def shrinks(self) -> tuple[tuple[int, int], ...]:
        """For each plane, the pixels across and down that one sample covers."""
        chroma = self.color.subsampling
        return ((1, 1), chroma, chroma, (1, 1))[: len(self.planes)]

    def with_planes(self, planes: Iterable[Array]) -> "Frame":
        return replace(self, planes=tuple(planes))

    def part(self, columns: range, rows: range) -> "Frame":
        """Return views of the samples that cover these pixels. The geometry stays the whole's."""
        planes = []
        for plane, (across, down) in zip(self.planes, self.shrinks, strict=True):
            own_rows = slice(rows.start // down, ceil(rows.stop / down))
            planes.append(plane[own_rows, columns.start // across : ceil(columns.stop / across)])
        return self.with_planes(planes)

    def with_alpha(self) -> "Frame":
        """Return the frame with an alpha channel, which is opaque if it had none."""
        if self.alpha:
            return self
        first = self.planes[0]
        if self.color.yuv:
            planes = (*self.planes, np.full_like(first, self.color.peak))
        else:
            planes = (first.copy(),)
            planes[0][..., 3] = self.color.peak
        return replace(self, planes=planes, alpha=True)

    def fields(self) -> list["Frame"]:
        """Return an interlaced frame's two fields, or else the frame alone."""
        return [self._field(0), self._field(1)] if self.interlaced else [self]

    def with_fields(self, fields: Sequence["Frame"]) -> "Frame":
        """Return the frame that these make up, in the form that `fields` gives."""
        if not self.interlaced:
            return fields[0]
        woven = []
        for even, odd in zip(fields[0].planes, fields[1].planes, strict=True):
            plane = np.empty((len(even) + len(odd), *even.shape[1:]), even.dtype)
            plane[0::2], plane[1::2] = even, odd
            woven.append(plane)
        return self.with_planes(woven)

    def _field(self, parity: int) -> "Frame":
        """Return the even rows (`parity` 0) or the odd ones as a frame, placed where they lie."""
        planes = tuple(plane[parity::2] for plane in self.planes)
        grid = self.grids[0]
        row_step = grid.step[1]
        first_edge = grid.origin[1] + (parity - 0.5) * row_step
        last_edge = first_edge + 2 * len(planes[0]) * row_step
        low, high = sorted((first_edge, last_edge))
        left, top, right, bottom = self.geometry.box
        box = (low, top, high, bottom) if grid.swap else (left, low, right, high)
        site_x, site_y = self.color.chroma_site
        field_offset = parity * (self.color.subsampling[1] - 1)
        site_y = (site_y + field_offset + 0.5) / 2
        color = replace(self.color, chroma_site=(site_x, site_y))
        geometry = self.geometry._replace(box=box)
        return replace(self, planes=planes, color=color, geometry=geometry, interlaced=False)


_P = ParamSpec("_P")
_T = TypeVar("_T")
_RESULTS_PER_FRAME = 4


def per_frame(work: Callable[_P, _T]) -> Callable[_P, _T]:
    """Cache a function's last few results for as long as its first argument, a frame, lives."""
    results: WeakKeyDictionary[Any, dict[Any, _T]] = WeakKeyDictionary()

    @wraps(work)
    def cached(*args: _P.args, **kwargs: _P.kwargs) -> _T:
        known = results.setdefault(args[0], {})
        key = (args[1:], *kwargs.items())
        if key in known:
            return known[key]
        result = work(*args, **kwargs)
        # A new dict, since another thread may be reading the old one.
        entries = [*known.items(), (key, result)]
        results[args[0]] = dict(entries[-_RESULTS_PER_FRAME:])
        return result

    return cached
