"""Asking macOS for the size of the window, which OpenCV does not pass on."""

import ctypes
from functools import cache
from typing import Any

_Pointer = ctypes.c_void_p


@cache
def _runtime() -> Any:
    objc = ctypes.CDLL("/usr/lib/libobjc.A.dylib")
    for function in (objc.objc_getClass, objc.sel_registerName, objc.objc_autoreleasePoolPush):
        function.restype = _Pointer
    return objc


def _send(receiver: int | None, selector: bytes, *arguments: Any) -> int | None:
    """Send a message whose arguments and result are all the size of a pointer."""
    objc = _runtime()
    # Arm needs the exact prototype, since it passes variable arguments in another way.
    prototype = ctypes.CFUNCTYPE(_Pointer, *[_Pointer] * (2 + len(arguments)))
    send = ctypes.cast(objc.objc_msgSend, prototype)
    result: int | None = send(receiver, objc.sel_registerName(selector), *arguments)
    return result


def content_size() -> tuple[int, int] | None:
    """The size of the window's contents in points, or None while it is not the active window."""
    objc = _runtime()
    rect = (ctypes.c_double * 4)()
    pool = objc.objc_autoreleasePoolPush()
    application = _send(objc.objc_getClass(b"NSApplication"), b"sharedApplication")
    key_path = b"mainWindow.contentView.frame"
    key = _send(objc.objc_getClass(b"NSString"), b"stringWithUTF8String:", key_path)
    # This way the rectangle comes in a box, since Intel and Arm return structs differently.
    boxed = _send(application, b"valueForKeyPath:", key)
    _send(boxed, b"getValue:size:", rect, ctypes.sizeof(rect))
    objc.objc_autoreleasePoolPop(_Pointer(pool))
    _, _, width, height = rect
    return (round(width), round(height)) if width and height else None
