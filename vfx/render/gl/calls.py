"""The OpenGL functions that vfx calls directly: moderngl lacks some, and holds the GIL in others."""

import ctypes
import sys
from ctypes import c_int, c_ssize_t, c_uint, c_uint64, c_void_p
from typing import Any

from vfx.core.errors import RenderError

TEXTURE_2D = 0x0DE1
MAG_FILTER, MIN_FILTER, WRAP_S, WRAP_T = 0x2800, 0x2801, 0x2802, 0x2803
FRAMEBUFFER, COLOR_ATTACHMENT0 = 0x8D40, 0x8CE0
PIXEL_PACK_BUFFER, PIXEL_UNPACK_BUFFER = 0x88EB, 0x88EC
STREAM_DRAW, STREAM_READ = 0x88E0, 0x88E1
UNPACK_ROW_LENGTH, UNPACK_ALIGNMENT, PACK_ALIGNMENT = 0x0CF2, 0x0CF5, 0x0D05
MAP_READ, MAP_WRITE, MAP_UNSYNCHRONIZED = 0x01, 0x02, 0x20
SYNC_GPU_COMMANDS_COMPLETE, TIMEOUT_EXPIRED = 0x9117, 0x911B

_LIBRARIES = {"win32": "opengl32", "darwin": "/System/Library/Frameworks/OpenGL.framework/OpenGL"}
# Each function's result and arguments.
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "BindBuffer": (None, c_uint, c_uint),
    "BindSampler": (None, c_uint, c_uint),
    "BufferData": (None, c_uint, c_ssize_t, c_void_p, c_uint),
    "ClientWaitSync": (c_uint, c_void_p, c_uint, c_uint64),
    "CopyTexSubImage2D": (None, c_uint, *[c_int] * 7),
    "DeleteBuffers": (None, c_int, c_void_p),
    "DeleteSync": (None, c_void_p),
    "DrawBuffers": (None, c_int, c_void_p),
    "FenceSync": (c_void_p, c_uint, c_uint),
    "Finish": (None,),
    "Flush": (None,),
    "FramebufferTexture2D": (None, *[c_uint] * 4, c_int),
    "GenBuffers": (None, c_int, c_void_p),
    "GenSamplers": (None, c_int, c_void_p),
    "MapBufferRange": (c_void_p, c_uint, c_ssize_t, c_ssize_t, c_uint),
    "PixelStorei": (None, c_uint, c_int),
    "ReadBuffer": (None, c_uint),
    "ReadPixels": (None, *[c_int] * 4, c_uint, c_uint, c_void_p),
    "SamplerParameteri": (None, c_uint, c_uint, c_int),
    "TexSubImage2D": (None, c_uint, *[c_int] * 5, c_uint, c_uint, c_void_p),
    "UnmapBuffer": (ctypes.c_ubyte, c_uint),
}
# These may wait or copy, so other threads run meanwhile. Any other is quicker than a switch.
_RELEASE_THE_GIL = ("ClientWaitSync", "Finish", "MapBufferRange", "ReadPixels", "TexSubImage2D")


class Calls:
    """`calls.Finish()` is glFinish. It must be made and used where its context is current."""

    def __init__(self) -> None:
        self._library = ctypes.CDLL(_LIBRARIES.get(sys.platform, "libGL.so.1"))

    def __getattr__(self, name: str) -> Any:
        prototype = ctypes.CFUNCTYPE if name in _RELEASE_THE_GIL else ctypes.PYFUNCTYPE
        function = prototype(*_SIGNATURES[name])(self._address(f"gl{name}"))
        setattr(self, name, function)
        return function

    def _address(self, name: str) -> int:
        address = None
        if exported := getattr(self._library, name, None):
            address = ctypes.cast(exported, c_void_p).value
        elif lookup := getattr(self._library, "wglGetProcAddress", None):
            lookup.restype = c_void_p  # Windows exports only OpenGL 1.1
            address = lookup(name.encode())
        if not address:
            raise RenderError(f"The graphics driver has no {name}. Update it.")
        return int(address)
