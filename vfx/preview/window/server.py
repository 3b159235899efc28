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
from vfx.preview.window import cocoa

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


def _send(kind: str, x: int = 0, y: int = 0) -> None:
    print(kind, x, y, flush=True)


class _Mouse:
    """Sends the left button's events, with a release for every press."""

    def __init__(self) -> None:
        self._held = False

    def on_event(self, event: int, x: int, y: int, flags: int, _: object) -> None:
        # Cocoa drops a release outside the image, so the next event has to stand for it.
        if event in (cv2.EVENT_LBUTTONDOWN, cv2.EVENT_LBUTTONDBLCLK):
            self._release()
            self._held = True
            _send("press", x, y)
        elif event == cv2.EVENT_LBUTTONUP:
            self._release()
        elif event == cv2.EVENT_MOUSEMOVE:
            if not flags & cv2.EVENT_FLAG_LBUTTON:
                self._release()
            _send("move", x, y)

    def _release(self) -> None:
        if self._held:
            self._held = False
            _send("release")


def _receive(latest: deque[Array]) -> None:
    with open(sys.stdin.fileno(), "rb", closefd=False) as pictures, suppress(ValueError):
        while header := pictures.read(8):
            width, height = struct.unpack("2I", header)
            pixels = np.frombuffer(pictures.read(3 * width * height), np.uint8)
            latest.append(pixels.reshape(height, width, 3))


def _open_window(title: str, width: int, height: int, on_top: bool) -> None:
    # The copy in OpenCV's wheel does not fit the system's libX11, which then takes events meant
    # for Qt. On a busy machine one window in seven is never painted.
    with suppress(OSError):
        ctypes.CDLL("libX11-xcb.so.1", ctypes.RTLD_GLOBAL)
    cv2.namedWindow(_NAME, cv2.WINDOW_NORMAL | cv2.WINDOW_FREERATIO | cv2.WINDOW_GUI_NORMAL)
    cv2.setWindowTitle(_NAME, title)
    cv2.resizeWindow(_NAME, width, height)
    if on_top:
        cv2.setWindowProperty(_NAME, cv2.WND_PROP_TOPMOST, 1)
    cv2.setMouseCallback(_NAME, _Mouse().on_event)


def _is_open() -> bool:
    # Cocoa's window has no close button, and counts as invisible while it is minimised.
    return sys.platform == "darwin" or cv2.getWindowProperty(_NAME, cv2.WND_PROP_VISIBLE) >= 1


def _window_size() -> tuple[int, int] | None:
    if sys.platform == "darwin":  # where OpenCV gives the image's size, and not the window's
        return cocoa.content_size()
    _, _, width, height = cv2.getWindowImageRect(_NAME)
    return width, height


def main(title: str, size: str, *flags: str) -> None:
    latest: deque[Array] = deque(maxlen=1)
    receiver = Thread(target=_receive, args=(latest,), daemon=True)
    receiver.start()
    width, height = map(int, size.split("x"))
    _open_window(title, width, height, on_top="on-top" in flags)
    sent_size = width, height
    _send("size", *sent_size)
    has_picture = False
    while receiver.is_alive() and _is_open():
        has_new_picture = bool(latest)
        if has_new_picture:
            cv2.imshow(_NAME, latest.pop())
            has_picture = True
        if key := _KEYS.get(cv2.waitKeyEx(1 if has_new_picture else 4)):
            _send(key)
        if has_new_picture:
            _send("shown")
        current_size = _window_size() if has_picture else None
        if current_size and current_size != sent_size:
            sent_size = current_size
            _send("size", *sent_size)


if __name__ == "__main__":
    main(*sys.argv[1:])
