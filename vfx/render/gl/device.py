"""One OpenGL context, with the few things that vfx asks of it: upload, draw and read."""

import ctypes
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

import moderngl
import numpy as np

from vfx.core.color import Array
from vfx.render.gl import calls as gl
from vfx.render.gl.programs import Numbers, Program, Programs
from vfx.render.gl.textures import Target, TextureFormat, TexturePool
from vfx.render.images import Plane

_WRAPS = {"mirror": 0x8370, "wrap": 0x2901, "clamp": 0x812F, "transparent": 0x812D}
_FLAG_ATTACHMENT = gl.COLOR_ATTACHMENT0 + 2


class Binding(NamedTuple):
    """A plane, and how a sampler reads it."""

    plane: Plane
    smooth: bool = False
    edge: str = "clamp"
    mipmaps: bool = False
    layers: moderngl.TextureArray | None = None  # which is read in place of the plane


class Device:
    """Every method must be called on the context's own thread."""

    def __init__(self, context: moderngl.Context) -> None:
        self.context = context
        self.name: str = context.info["GL_RENDERER"]
        self.calls = gl.Calls()
        self.programs = Programs(context)
        self.pool = TexturePool(context)
        self._samplers: dict[tuple[bool, str, bool], int] = {}
        context.enable(moderngl.PROGRAM_POINT_SIZE)
        self.calls.PixelStorei(gl.UNPACK_ALIGNMENT, 1)
        self.calls.PixelStorei(gl.PACK_ALIGNMENT, 1)

    @cached_property
    def corners(self) -> moderngl.Buffer:
        """The vertices of the tiles that llvmpipe is to draw."""
        return self.context.buffer(reserve=8, dynamic=True)

    def write(
        self, target: Target, array: Array, attachment: int = 0, top: int = 0, level: int = 0
    ) -> None:
        """Copy rows into a texture, from row `top` on. This waits for any draw that reads it."""
        pixel_bytes = array[0, 0].nbytes
        padded_rows = array.strides[0] > 0 and array.strides[0] % pixel_bytes == 0
        if not (padded_rows and array[0].flags.c_contiguous):
            array = np.ascontiguousarray(array)
        target.textures[attachment].use(0)
        size, (format, type) = (array.shape[1], len(array)), target.layout.format
        self.calls.PixelStorei(gl.UNPACK_ROW_LENGTH, array.strides[0] // pixel_bytes)
        address = array.__array_interface__["data"][0]
        self.calls.TexSubImage2D(gl.TEXTURE_2D, level, 0, top, *size, format, type, address)
        self.calls.PixelStorei(gl.UNPACK_ROW_LENGTH, 0)

    def read(self, target: Target, into: Array, attachment: int = 0, top: int = 0) -> None:
        """Fill a contiguous array with a texture's rows from `top` on, once they are drawn."""
        target.framebuffer.use()
        self.calls.ReadBuffer(gl.COLOR_ATTACHMENT0 + attachment)
        address = into.__array_interface__["data"][0]
        self.calls.ReadPixels(0, top, into.shape[1], len(into), *target.layout.format, address)

    def prepare(
        self,
        program: Program,
        uniforms: Mapping[str, Numbers],
        binding_of: Callable[[str], Binding],
        upload: Callable[[Iterable[Plane]], None],
    ) -> list[Binding]:
        """Give a program its inputs. The result must be kept until the draw has been issued."""
        bindings = [binding_of(name) for name in program.samplers]
        upload(binding.plane for binding in bindings if not binding.layers)
        for unit, (plane, smooth, edge, mipmaps, layers) in enumerate(bindings):
            if layers:
                layers.use(unit)
            else:
                assert plane.target
                plane.target.textures[plane.attachment].use(unit)
            self.calls.BindSampler(unit, self._sampler(smooth, edge, mipmaps))
        for name in program.uniforms:
            if name in uniforms:
                program.set(name, uniforms[name])
        return bindings

    def _sampler(self, smooth: bool, edge: str, mipmaps: bool) -> int:
        """The name of a sampler object. moderngl's own cannot mirror."""
        key = smooth, edge, mipmaps
        if key not in self._samplers:
            near = moderngl.LINEAR if smooth else moderngl.NEAREST
            far = moderngl.LINEAR_MIPMAP_LINEAR if smooth else moderngl.NEAREST_MIPMAP_LINEAR
            settings = {
                gl.MIN_FILTER: far if mipmaps else near,
                gl.MAG_FILTER: near,
                gl.WRAP_S: _WRAPS[edge],
                gl.WRAP_T: _WRAPS[edge],
            }
            sampler = ctypes.c_uint()
            self.calls.GenSamplers(1, ctypes.byref(sampler))
            for setting, value in settings.items():
                self.calls.SamplerParameteri(sampler, setting, value)
            self._samplers[key] = sampler.value
        return self._samplers[key]

    def flags_for(self, target: Target) -> Target:
        """A cleared texture in which a shader can mark each of a target's pixels."""
        flags = self.pool.take(TextureFormat(target.layout.size, 1, "B"))
        flags.clear()
        return flags

    @contextmanager
    def drawing_to(self, target: Target, flags: Target | None) -> Iterator[None]:
        """Bind a target, with `flags` as the shader's third output."""
        target.framebuffer.use()
        if flags is None:
            yield
            return
        second = gl.COLOR_ATTACHMENT0 + 1 if len(target.textures) > 1 else 0
        attach = self.calls.FramebufferTexture2D
        attach(gl.FRAMEBUFFER, _FLAG_ATTACHMENT, gl.TEXTURE_2D, flags.textures[0].glo, 0)
        self.calls.DrawBuffers(
            3, (ctypes.c_uint * 3)(gl.COLOR_ATTACHMENT0, second, _FLAG_ATTACHMENT)
        )
        try:
            yield
        finally:
            attach(gl.FRAMEBUFFER, _FLAG_ATTACHMENT, gl.TEXTURE_2D, 0, 0)
            target.framebuffer.use()  # which sets its own draw buffers again
