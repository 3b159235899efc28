"""Textures with their framebuffers, which are used again and again so that none is made twice."""

from collections import defaultdict
from typing import NamedTuple

import moderngl
import numpy as np

from vfx.core.color import Array
from vfx.core.errors import RenderError
from vfx.core.reshape import Size
from vfx.render.images import Plane

# By NumPy's character for a type: moderngl's name for it, and OpenGL's.
_TYPES = {
    "B": ("f1", 0x1401),
    "H": ("nu2", 0x1403),
    "i": ("i4", 0x1404),
    "I": ("u4", 0x1405),
    "f": ("f4", 0x1406),
}
# By the number of channels: OpenGL's format for normalised or float samples, and for integers.
_FORMATS = {1: (0x1903, 0x8D94), 2: (0x8227, 0x8228), 3: (0x1907, 0x8D98), 4: (0x1908, 0x8D99)}


class TextureFormat(NamedTuple):
    size: Size
    channels: int
    dtype: str
    textures: int = 1
    mipmaps: bool = False

    @property
    def format(self) -> tuple[int, int]:
        """OpenGL's format and type for moving its pixels."""
        return _FORMATS[self.channels][self.dtype in "iI"], _TYPES[self.dtype][1]

    @property
    def bytes(self) -> int:
        """In one of its textures."""
        return self.size[0] * self.size[1] * self.channels * np.dtype(self.dtype).itemsize


_Objects = tuple[list[moderngl.Texture], moderngl.Framebuffer]


class Target:
    """Textures of one size that are drawn together. They go back to their pool when it is dropped."""

    __slots__ = ("_free", "framebuffer", "layout", "textures")

    def __init__(self, layout: TextureFormat, objects: _Objects, free: list[_Objects]) -> None:
        self.layout, self._free = layout, free
        self.textures, self.framebuffer = objects

    def __del__(self) -> None:
        self._free.append((self.textures, self.framebuffer))

    def clear(self) -> None:
        self.framebuffer.use()  # or moderngl would clear only within another target's scissor
        self.framebuffer.clear()

    def plane(self, attachment: int = 0) -> Plane:
        plane = Plane(*self.layout[:3])
        plane.target, plane.attachment = self, attachment
        return plane


class TexturePool:
    def __init__(self, context: moderngl.Context) -> None:
        self._context = context
        self._free: defaultdict[TextureFormat, list[_Objects]] = defaultdict(list)
        self._recent: set[TextureFormat] = set()  # those asked for since the last trim

    def take(self, layout: TextureFormat) -> Target:
        """A target with whatever it last held."""
        self._recent.add(layout)
        free = self._free[layout]
        return Target(layout, free.pop() if free else self._made(layout), free)

    def array_of(self, layers: Array) -> moderngl.TextureArray:
        """A new array texture of some images, which the caller must release."""
        count, height, width = layers.shape[:3]
        channels, dtype = layers[0, 0, 0].size, _TYPES[layers.dtype.char][0]
        return self._context.texture_array((width, height, count), channels, layers, dtype=dtype)

    def _made(self, layout: TextureFormat) -> _Objects:
        context, dtype = self._context, _TYPES[layout.dtype][0]
        textures = [
            context.texture(layout.size, layout.channels, dtype=dtype)
            for _ in range(layout.textures)
        ]
        if layout.mipmaps:
            textures[0].build_mipmaps()  # the only way that moderngl makes room for them
        if context.error == "GL_OUT_OF_MEMORY":
            name = context.info["GL_RENDERER"]
            raise RenderError(f"{name} has too little memory for this picture. Try --size.")
        return textures, context.framebuffer(textures)

    def trim(self, spare_bytes: int, keep_recent: bool) -> None:
        """Release idle textures, unless they take no more than `spare_bytes` in all."""
        idle = {
            layout: free
            for layout, free in self._free.items()
            if free and not (keep_recent and layout in self._recent)
        }
        self._recent = set()
        # Each counts as at least a page, so that very many small ones are released too.
        sizes = (max(each.bytes, 65536) * each.textures * len(free) for each, free in idle.items())
        if sum(sizes) <= spare_bytes:
            return
        for free in idle.values():
            while free:
                textures, framebuffer = free.pop()
                framebuffer.release()
                for texture in textures:
                    texture.release()
