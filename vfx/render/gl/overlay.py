"""Drawing a user interface's triangles over a picture, off screen."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import moderngl
import numpy as np

from vfx.core.color import Array
from vfx.core.files import shipped
from vfx.render.gl.context import GlThread


class Batch(NamedTuple):
    """A run of a mesh's triangles."""

    first: int  # index
    length: int  # in indexes
    texture: int
    clip: tuple[int, int, int, int]  # left, top, width and height


class Mesh(NamedTuple):
    """Triangles. A vertex is x, y, u and v as floats, and then RGBA as bytes."""

    vertices: bytes
    indexes: bytes  # of 32 bits each
    batches: Sequence[Batch]


class Overlay:
    """Has a context of its own, since it blends and clips, which the effects' context must not."""

    def __init__(self, device: int | None) -> None:
        self._thread = GlThread(device)
        self._gl = self._thread.device.context
        self._textures: dict[int, moderngl.Texture] = {}
        self._canvas: moderngl.Texture | None = None
        self._ready = self._thread.submit(self._prepare)

    def draw(self, image: Array, meshes: Sequence[Mesh], textures: Mapping[int, Array]) -> None:
        """Draw on a BGRA image. `textures` are those that have changed, each as one 8-bit plane."""
        self._ready.result()
        self._thread.submit(self._draw, image, meshes, textures).result()

    def close(self) -> None:
        self._thread.close()

    def _prepare(self) -> None:
        gl = self._gl
        code = shipped("shaders", "engine/overlay.glsl").read_text()
        self._program = gl.program(f"#version 330\n#define VERTEX\n{code}", f"#version 330\n{code}")
        self._vertices = gl.buffer(reserve=4, dynamic=True)
        self._indexes = gl.buffer(reserve=4, dynamic=True)
        layout = self._vertices, "2f 2f 4f1", "corner", "corner_uv", "corner_color"
        self._triangles = gl.vertex_array(self._program, [layout], self._indexes)
        gl.enable(moderngl.BLEND)

    def _draw(self, image: Array, meshes: Sequence[Mesh], textures: Mapping[int, Array]) -> None:
        for number, plane in textures.items():
            if number in self._textures:
                self._textures[number].release()
            self._textures[number] = self._gl.texture(plane.shape[::-1], 1, plane)
        self._canvas_for(image).write(image)
        for mesh in meshes:
            for buffer, data in ((self._vertices, mesh.vertices), (self._indexes, mesh.indexes)):
                buffer.orphan(len(data))
                buffer.write(data)
            for batch in mesh.batches:
                self._target.scissor = batch.clip
                self._textures[batch.texture].use()
                self._triangles.render(first=batch.first, vertices=batch.length)
        # Unlike moderngl's, this call lets other threads run while it waits.
        self._thread.device.calls.Finish()
        self._target.read_into(image, components=4)

    def _canvas_for(self, image: Array) -> moderngl.Texture:
        size = image.shape[1], len(image)
        if self._canvas and self._canvas.size == size:
            return self._canvas
        if self._canvas:
            self._target.release()
            self._canvas.release()
        self._canvas = self._gl.texture(size, 4)
        self._target: moderngl.Framebuffer = self._gl.framebuffer([self._canvas])
        self._target.use()
        self._program["size"].write(np.array(size, np.float32))  # type: ignore[union-attr]
        return self._canvas
