"""The OpenCV window, as a program of its own: python -m vfx.preview.window.server TITLE WxH [on-top]

It is apart for three reasons. OpenCV hangs once PyAV is loaded, aborts if there is no display, and
keeps only the last key pressed since it was polled, so it must never wait for a slow frame.
Pictures come in on stdin, each after its width and height. Events go out as lines of `kind x y`.
"""

import ctypes
import struct
import sys
from collections import deque
from contextlib import suppress
from threading import Thread

import cv2
import numpy as np

from vfx.core.color import Array

_NAME = "vfx"
# Each key's code under X11, Windows and macOS.
_CODES = {
    "left": (0xFF51, 0x250000, 0xF702),
    "up": (0xFF52, 0x260000, 0xF700),
    "right": (0xFF53, 0x270000, 0xF703),
    "down": (0xFF54, 0x280000, 0xF701),
    "pageup": (0xFF55, 0x210000, 0xF72C),
    "pagedown": (0xFF56, 0x220000, 0xF72D),
    "home": (0xFF50, 0x240000, 0xF729),
    "end": (0xFF57, 0x230000, 0xF72B),
    "delete": (0xFFFF, 0x2E0000, 0xF728),
    "backspace": (0xFF08, 8, 127),
    "tab": (0xFF09, 9),
    "escape": (0xFF1B, 27),
    "space": (32,),
}
_KEYS = {code: chr(code).lower() for code in range(33, 127)}
_KEYS |= {code: name for name, codes in _CODES.items() for code in codes}
_MOUSE = {
    cv2.EVENT_LBUTTONDOWN: "press",
    cv2.EVENT_LBUTTONDBLCLK: "press",
    cv2.EVENT_MOUSEMOVE: "move",
    cv2.EVENT_LBUTTONUP: "release",
}


def _say(kind: str, x: int = 0, y: int = 0) -> None:
    print(kind, x, y, flush=True)


def _on_mouse(event: int, x: int, y: int, *_: object) -> None:
    if event in _MOUSE:
        _say(_MOUSE[event], x, y)


def _receive(latest: deque[Array]) -> None:
    with open(sys.stdin.fileno(), "rb", closefd=False) as pictures, suppress(ValueError):
        while header := pictures.read(8):
            width, height = struct.unpack("2I", header)
            pixels = np.frombuffer(pictures.read(3 * width * height), np.uint8)
            latest.append(pixels.reshape(height, width, 3))


def main(title: str, size: str, *flags: str) -> None:
    latest: deque[Array] = deque(maxlen=1)
    receiver = Thread(target=_receive, args=(latest,), daemon=True)
    receiver.start()
    # The copy in OpenCV's wheel does not fit the system's libX11, which then takes events meant
    # for Qt. On a busy machine one window in seven is never painted.
    with suppress(OSError):
        ctypes.CDLL("libX11-xcb.so.1", ctypes.RTLD_GLOBAL)
    cv2.namedWindow(_NAME, cv2.WINDOW_NORMAL | cv2.WINDOW_FREERATIO | cv2.WINDOW_GUI_NORMAL)
    cv2.setWindowTitle(_NAME, title)
    known = width, height = tuple(map(int, size.split("x")))
    cv2.resizeWindow(_NAME, width, height)
    if flags:
        cv2.setWindowProperty(_NAME, cv2.WND_PROP_TOPMOST, 1)
    cv2.setMouseCallback(_NAME, _on_mouse)
    _say("size", *known)
    has_picture = False
    while receiver.is_alive() and cv2.getWindowProperty(_NAME, cv2.WND_PROP_VISIBLE) >= 1:
        if fresh := bool(latest):
            cv2.imshow(_NAME, latest.pop())
            has_picture = True
        if key := _KEYS.get(cv2.waitKeyEx(1 if fresh else 4)):
            _say(key)
        if fresh:
            _say("shown")
        if has_picture and (now := tuple(cv2.getWindowImageRect(_NAME)[2:])) != known:
            _say("size", *(known := now))


if __name__ == "__main__":
    main(*sys.argv[1:])
