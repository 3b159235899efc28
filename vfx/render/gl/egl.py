"""Starting Linux's graphics driver ahead of time. This module imports nothing heavy.

moderngl holds the GIL while a driver loads, and ctypes does not, so other modules can load meanwhile.
"""

import ctypes
import os
from contextlib import suppress
from ctypes import CFUNCTYPE, byref, c_int, c_uint, c_void_p
from typing import Any

LIBRARY = "libEGL.so.1"
_PLATFORM_DEVICE = 0x313F
_OPENGL_API = 0x30A2


def silence() -> None:
    """Keep Mesa from printing beside vfx's own messages."""
    os.environ.setdefault("EGL_LOG_LEVEL", "fatal")
    os.environ.setdefault("MESA_DEBUG", "silent")


def warm_up() -> None:
    """Make a context on the first device and drop it, after which the next is soon made.

    If that fails, so will making the real one, which says why.
    """
    with suppress(OSError):
        egl = ctypes.CDLL(LIBRARY)
        if display := _first_display(egl):
            egl.eglBindAPI(_OPENGL_API)
            egl.eglCreateContext.restype = c_void_p
            if context := egl.eglCreateContext(display, None, None, None):
                egl.eglDestroyContext(display, c_void_p(context))


def _first_display(egl: ctypes.CDLL) -> c_void_p | None:
    """The initialised display of the first device, if there is one."""
    query_devices = _extension(egl, "eglQueryDevicesEXT", c_uint, c_int, c_void_p, c_void_p)
    get_display = _extension(egl, "eglGetPlatformDisplayEXT", c_void_p, c_uint, c_void_p, c_void_p)
    device, count = c_void_p(), c_int()
    if not (query_devices and get_display and query_devices(1, byref(device), byref(count))):
        return None
    display = c_void_p(get_display(_PLATFORM_DEVICE, device, None) if count else None)
    return display if display and egl.eglInitialize(display, None, None) else None


def _extension(egl: ctypes.CDLL, name: str, *signature: Any) -> Any:
    """An extension's function, given its result and arguments. It is false if it is missing."""
    egl.eglGetProcAddress.restype = c_void_p
    return CFUNCTYPE(*signature)(egl.eglGetProcAddress(name.encode()) or 0)
