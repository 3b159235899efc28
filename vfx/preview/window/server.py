"""The OpenCV window, as a program of its own: python -m vfx.preview.window.server TITLE [on-top]

It is apart for three reasons. OpenCV hangs once PyAV is loaded, aborts if there is no display, and
keeps only the last key pressed since it was polled, so it must never wait for a slow frame.
The window's width and height come in on stdin, and then BGRA pictures, each after its own.
Events go out as lines of JSON: `[kind, x, y]`.
"""

import ctypes
import json
import os
import struct
import sys
import time
from collections import deque
from contextlib import suppress
from threading import Thread
from typing import Any, BinaryIO

import cv2
import numpy as np

from vfx.preview.window import cocoa, keys, x11

_NAME = f"vfx {os.urandom(4).hex()}"  # its first title, by which X11 finds it
_WINDOWS_NOTCH = 120  # what one notch of the wheel counts as there
_COCOA_NOTCH = 10
_SECONDS_TO_IDLE = 1  # after a picture; until then the window is polled as often as it can be


def _send(kind: str, x: float = 0, y: float = 0) -> None:
    print(json.dumps([kind, x, y]), flush=True)


class _Mouse:
    """Sends the mouse's events, with a release for every press of the left button."""

    def __init__(self) -> None:
        self._pressed_at: tuple[int, int] | None = None  # while the button is held

    def on_event(self, event: int, x: int, y: int, flags: int, _: object) -> None:
        # Cocoa drops a release outside the image, so the next event has to stand for it.
        if event in (cv2.EVENT_LBUTTONDOWN, cv2.EVENT_LBUTTONDBLCLK):
            if self._pressed_at == (x, y):  # Qt reports a double click's second press twice
                return
            self._release()
            self._pressed_at = x, y
            _send("shift+press" if flags & cv2.EVENT_FLAG_SHIFTKEY else "press", x, y)
        elif event == cv2.EVENT_LBUTTONUP:
            self._release()
        elif event == cv2.EVENT_RBUTTONDOWN:
            _send("right-click", x, y)
        elif event == cv2.EVENT_MOUSEMOVE:
            if not flags & cv2.EVENT_FLAG_LBUTTON:
                self._release()
            _send("move", x, y)
        elif event in (cv2.EVENT_MOUSEWHEEL, cv2.EVENT_MOUSEHWHEEL):
            if sys.platform == "darwin":  # where x and y are how far it turned
                _send("wheel", x / _COCOA_NOTCH, y / _COCOA_NOTCH)
            elif event == cv2.EVENT_MOUSEWHEEL:
                _send("wheel", 0, (flags >> 16) / _WINDOWS_NOTCH)

    def _release(self) -> None:
        if self._pressed_at:
            self._pressed_at = None
            _send("release")


def _read_size(stream: BinaryIO) -> tuple[int, int] | None:
    header = stream.read(8)
    return struct.unpack("2I", header) if header else None


def _receive(stream: BinaryIO, latest: deque[Any]) -> None:
    with suppress(ValueError):
        while size := _read_size(stream):
            width, height = size
            pixels = np.frombuffer(stream.read(4 * width * height), np.uint8)
            latest.append(pixels.reshape(height, width, 4))


def _open_window(title: str, width: int, height: int, on_top: bool) -> x11.Input | None:
    """Open the window. Under X11, return where its keys and its wheel are to be read."""
    # The copy in OpenCV's wheel does not fit the system's libX11, which then takes events meant
    # for Qt. On a busy machine one window in seven is never painted.
    with suppress(OSError):
        ctypes.CDLL("libX11-xcb.so.1", ctypes.RTLD_GLOBAL)
    os.environ["QT_XCB_NO_XI2"] = "1"  # or Qt would see the wheel, though that is grabbed
    cv2.namedWindow(_NAME, cv2.WINDOW_NORMAL | cv2.WINDOW_FREERATIO | cv2.WINDOW_GUI_NORMAL)
    cv2.resizeWindow(_NAME, width, height)
    if on_top:
        cv2.setWindowProperty(_NAME, cv2.WND_PROP_TOPMOST, 1)
    cv2.setMouseCallback(_NAME, _Mouse().on_event)
    x11_input = None
    if sys.platform == "linux":
        with suppress(OSError):
            x11_input = x11.Input(_NAME)
    cv2.setWindowTitle(_NAME, title)
    return x11_input


def _is_open() -> bool:
    # Cocoa's window has no close button, and counts as invisible while it is minimised.
    return sys.platform == "darwin" or cv2.getWindowProperty(_NAME, cv2.WND_PROP_VISIBLE) >= 1


def _window_size() -> tuple[int, int] | None:
    if sys.platform == "darwin":  # where OpenCV gives the image's size, and not the window's
        return cocoa.content_size()
    _, _, width, height = cv2.getWindowImageRect(_NAME)
    return width, height


def _send_input(x11_input: x11.Input | None, wait: int) -> None:
    """Let the window work for `wait` milliseconds, and send the keys that were pressed."""
    code = cv2.waitKeyEx(wait)
    if x11_input is None:
        if name := keys.name_of_code(code):
            _send(name)
        return
    for event in x11_input.events():
        if isinstance(event, x11.Wheel):
            _send("wheel", *event)
        elif name := keys.name_of_x11_key(*event):
            _send(name)


def serve(stream: BinaryIO, title: str, *flags: str) -> None:
    sent_size = _read_size(stream)
    if sent_size is None:
        return
    latest: deque[Any] = deque(maxlen=1)
    receiver = Thread(target=_receive, args=(stream, latest), daemon=True)
    receiver.start()
    x11_input = _open_window(title, *sent_size, on_top="on-top" in flags)
    _send("size", *sent_size)
    shown_at = 0.0
    while receiver.is_alive() and _is_open():
        has_new_picture = bool(latest)
        if has_new_picture:
            cv2.imshow(_NAME, latest.pop())
            shown_at = time.monotonic()
        is_idle = shown_at and time.monotonic() - shown_at > _SECONDS_TO_IDLE
        _send_input(x11_input, 10 if is_idle else 1)
        if has_new_picture:
            _send("shown")
        current_size = _window_size() if shown_at else None
        if current_size and current_size != sent_size:
            sent_size = current_size
            _send("size", *sent_size)


if __name__ == "__main__":
    # Python would abort on its way out if the receiver still held sys.stdin's own buffer.
    serve(open(sys.stdin.fileno(), "rb", closefd=False), *sys.argv[1:])  # noqa: SIM115
