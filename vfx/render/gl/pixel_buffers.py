"""Moving pixels to and from a GPU without waiting for it, through a ring of pixel buffers.

A buffer is used again only after the fence of the frame that last used it has passed.
"""

import ctypes
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from vfx.core.color import Array
from vfx.core.errors import RenderError
from vfx.render.gl import calls as gl
from vfx.render.images import Plane

_USAGE = {gl.PIXEL_UNPACK_BUFFER: gl.STREAM_DRAW, gl.PIXEL_PACK_BUFFER: gl.STREAM_READ}
_A_SECOND = 10**9  # in nanoseconds


class _Buffer(NamedTuple):
    name: int
    binding: int  # which says whether it carries pixels up or down
    size: int


class Transfer(NamedTuple):
    """The planes of one frame on their way down."""

    planes: Sequence[Plane]
    offsets: Sequence[int]
    buffers: Sequence[_Buffer]  # all that the frame used; the last holds the planes
    fence: int


def _offsets(planes: Sequence[Plane]) -> list[int]:
    """Where each plane begins in one buffer, and then where they end."""
    sizes = (plane.target.layout.bytes for plane in planes if plane.target)
    return list(accumulate((-(-size // 64) * 64 for size in sizes), initial=0))


class PixelBuffers:
    def __init__(self, calls: gl.Calls) -> None:
        self._calls = calls
        self._free: defaultdict[tuple[int, int], list[_Buffer]] = defaultdict(list)
        self._in_use: list[_Buffer] = []  # by the frame being drawn
        self._all: list[_Buffer] = []

    def _bind(self, binding: int, size: int) -> None:
        """Bind a buffer of at least `size` bytes that the GPU has finished with."""
        size = size if size > 2**20 else max(1 << (size - 1).bit_length(), 2**16)
        if free := self._free[binding, size]:
            buffer = free.pop()
            self._calls.BindBuffer(binding, buffer.name)
        else:
            name = ctypes.c_uint()
            self._calls.GenBuffers(1, ctypes.byref(name))
            buffer = _Buffer(name.value, binding, size)
            self._all.append(buffer)
            self._calls.BindBuffer(binding, buffer.name)
            self._calls.BufferData(binding, size, None, _USAGE[binding])
        self._in_use.append(buffer)

    def _mapped(self, binding: int, size: int, access: int) -> Array:
        address = self._calls.MapBufferRange(binding, 0, size, access)
        if not address:
            self._calls.BindBuffer(binding, 0)
            raise RenderError("The GPU has too little memory for this picture. Try --size.")
        return np.frombuffer(memoryview((ctypes.c_ubyte * size).from_address(address)), np.uint8)

    def upload(self, planes: Sequence[Plane]) -> None:
        """Copy each plane's array into its texture."""
        calls, offsets, binding = self._calls, _offsets(planes), gl.PIXEL_UNPACK_BUFFER
        self._bind(binding, offsets[-1])
        memory = self._mapped(binding, offsets[-1], gl.MAP_WRITE | gl.MAP_UNSYNCHRONIZED)
        for plane, offset in zip(planes, offsets, strict=False):
            assert plane.array is not None
            np.ndarray(plane.array.shape, plane.dtype, memory, offset)[...] = plane.array
        calls.UnmapBuffer(binding)
        for plane, offset in zip(planes, offsets, strict=False):
            assert plane.target
            plane.target.textures[0].use(0)
            format, type = plane.target.layout.format
            calls.TexSubImage2D(gl.TEXTURE_2D, 0, 0, 0, *plane.size, format, type, offset)
        calls.BindBuffer(binding, 0)

    def start_download(self, planes: Sequence[Plane]) -> Transfer:
        """Ask for these planes, which ends a frame. Their textures are free again at once."""
        calls, offsets = self._calls, _offsets(planes)
        if planes:
            self._bind(gl.PIXEL_PACK_BUFFER, offsets[-1])
        for plane, offset in zip(planes, offsets, strict=False):
            assert plane.target
            # NVIDIA's driver takes 400 ms if the framebuffer is bound only for reading.
            plane.target.framebuffer.use()
            calls.ReadBuffer(gl.COLOR_ATTACHMENT0 + plane.attachment)
            calls.ReadPixels(0, 0, *plane.size, *plane.target.layout.format, offset)
        calls.BindBuffer(gl.PIXEL_PACK_BUFFER, 0)
        fence = calls.FenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0)
        calls.Flush()
        buffers, self._in_use = self._in_use, []
        empty = [Plane(plane.size, plane.channels, plane.dtype) for plane in planes]
        return Transfer(empty, offsets, buffers, fence)

    def finish_download(self, transfer: Transfer) -> list[Array]:
        """The planes' samples. This waits only if the GPU has not yet drawn that frame."""
        calls, arrays = self._calls, []
        while calls.ClientWaitSync(transfer.fence, 0, _A_SECOND) == gl.TIMEOUT_EXPIRED:
            pass
        calls.DeleteSync(transfer.fence)
        if transfer.planes:
            calls.BindBuffer(gl.PIXEL_PACK_BUFFER, transfer.buffers[-1].name)
            memory = self._mapped(gl.PIXEL_PACK_BUFFER, transfer.offsets[-1], gl.MAP_READ).copy()
            calls.UnmapBuffer(gl.PIXEL_PACK_BUFFER)
            calls.BindBuffer(gl.PIXEL_PACK_BUFFER, 0)
            for plane, offset in zip(transfer.planes, transfer.offsets, strict=False):
                arrays.append(np.ndarray(plane.shape, plane.dtype, memory, offset))
        for buffer in transfer.buffers:
            self._free[buffer.binding, buffer.size].append(buffer)
        return arrays

    def release(self) -> None:
        """Delete every buffer. No transfer may be finished after this."""
        names = [buffer.name for buffer in self._all]
        if names:
            self._calls.DeleteBuffers(len(names), (ctypes.c_uint * len(names))(*names))
        self._all, self._in_use = [], []
        self._free.clear()
