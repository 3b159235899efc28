"""Images that live in NumPy arrays, in textures, or in both."""

from collections.abc import Callable, Hashable, Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from vfx.core.color import Array
from vfx.core.frame import Frame, Geometry
from vfx.core.reshape import Size
from vfx.effects.active import Region

if TYPE_CHECKING:
    from vfx.render.gl.textures import Target


class Plane:
    """One grid of samples, which never changes. `Device` moves it to wherever it is needed."""

    __slots__ = ("array", "attachment", "channels", "dtype", "size", "target")

    def __init__(self, size: Size, channels: int, dtype: str) -> None:
        """`dtype` is NumPy's character for the type of a sample, such as B or f."""
        self.size, self.channels, self.dtype = size, channels, dtype
        self.array: Array | None = None
        self.target: Target | None = None
        self.attachment = 0  # which of the target's textures holds it

    @classmethod
    def of(cls, array: Array) -> "Plane":
        channels = array.shape[2] if array.ndim == 3 else 1
        plane = cls((array.shape[1], len(array)), channels, array.dtype.char)
        plane.array = array
        return plane

    @property
    def shape(self) -> tuple[int, ...]:
        width, height = self.size
        return (height, width) if self.channels == 1 else (height, width, self.channels)


class Picture:
    """A frame's planes in their own colour space: the source, or the result of some effects."""

    __slots__ = ("_conversions", "layout", "planes")

    def __init__(self, layout: Frame, planes: Iterable[Plane]) -> None:
        """`layout` gives the size, colour and geometry. Its own samples may be older ones."""
        self.layout, self.planes = layout, tuple(planes)
        self._conversions: dict[Hashable, Plane] = {}

    @classmethod
    def of(cls, frame: Frame) -> "Picture":
        return cls(frame, map(Plane.of, frame.planes))

    @classmethod
    def of_matte(cls, plane: Plane, geometry: Geometry) -> "Picture":
        stand_in = np.broadcast_to(np.zeros((), plane.dtype), plane.shape)
        return cls(Frame.of_matte(stand_in, geometry), [plane])

    def with_arrays(self, arrays: Iterable[Array]) -> "Picture":
        return Picture(self.layout, map(Plane.of, arrays))

    def conversion(self, key: Hashable, make: Callable[[], Plane]) -> Plane:
        """The picture in another form, such as RGBA, which is made only once."""
        if key not in self._conversions:
            self._conversions[key] = make()
        return self._conversions[key]


class Buffer(NamedTuple):
    """An effect's own image, of one to four channels, which are RGBA if there are four."""

    plane: Plane
    geometry: Geometry
    roll: tuple[int, int] = (0, 0)  # the column and row of the plane that are read as the first


class Mask(NamedTuple):
    """A region, with its attached mattes moved to where the picture now has them."""

    region: Region
    attached: tuple[Plane, ...] = ()


class Drawn(NamedTuple):
    """The picture after a draw, which is the very same one if nothing was touched."""

    picture: Picture
    shown: frozenset[str] = frozenset()  # the labels of the effects that covered a pixel
