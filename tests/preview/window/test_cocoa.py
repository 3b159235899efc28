"""The window's process, against stand-ins that follow the rules of OpenCV and AppKit on macOS."""

import ctypes
import io
import json
import struct
import sys
from threading import Event
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from vfx.preview.window import cocoa, server

IMAGE_SIZE = (200, 100)
HELD = cv2.EVENT_FLAG_LBUTTON


class CocoaWindow:
    """Runs one step of a script each time that the server polls for a key."""

    def __init__(self):
        self.size = IMAGE_SIZE
        self.minimised = False
        self.steps = iter(())
        self.ready = Event()
        self.finished = Event()
        self.on_mouse = None
        self._names = [None]  # An object's address is its index here, so nil is None.

    def mouse(self, event, x, y, flags=0):
        if 0 <= x < IMAGE_SIZE[0] and 0 <= y < IMAGE_SIZE[1]:
            self.on_mouse(event, x, y, flags, None)

    def wait_key(self, milliseconds):
        self.ready.wait()
        key = next(self.steps, "end")
        if key == "end":
            self.finished.set()
        return key if isinstance(key, int) else -1

    def receive(self, stream, latest):
        latest.append(np.zeros((*IMAGE_SIZE[::-1], 4), np.uint8))
        self.ready.set()
        self.finished.wait(20)

    def address_of(self, name):
        self._names.append(name)
        return len(self._names) - 1

    def send_message(self, receiver, selector, *arguments):
        match self._names[receiver or 0], self._names[selector]:
            case b"NSApplication", b"sharedApplication":
                return self.address_of("application")
            case b"NSString", b"stringWithUTF8String:":
                return self.address_of(ctypes.string_at(arguments[0]))
            case "application", b"valueForKeyPath:" if not self.minimised:
                return self.address_of(self._names[arguments[0]])
            case b"mainWindow.contentView.frame", b"getValue:size:":
                ctypes.memmove(arguments[0], (ctypes.c_double * 4)(0, 0, *self.size), arguments[1])
        return None


@pytest.fixture
def window(monkeypatch):
    window = CocoaWindow()
    runtime = SimpleNamespace(
        objc_getClass=window.address_of,
        sel_registerName=window.address_of,
        objc_msgSend=ctypes.CFUNCTYPE(*[ctypes.c_void_p] * 5)(window.send_message),
        objc_autoreleasePoolPush=lambda: 1,
        objc_autoreleasePoolPop=lambda pool: None,
    )
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(cocoa, "_runtime", lambda: runtime)
    monkeypatch.setattr(server, "_receive", window.receive)
    for name in ("namedWindow", "setWindowTitle", "resizeWindow", "imshow"):
        monkeypatch.setattr(cv2, name, lambda *arguments: None)
    monkeypatch.setattr(cv2, "setMouseCallback", lambda _, call: setattr(window, "on_mouse", call))
    monkeypatch.setattr(cv2, "waitKeyEx", window.wait_key)
    monkeypatch.setattr(cv2, "getWindowProperty", lambda *_: 0.0 if window.minimised else 1.0)
    monkeypatch.setattr(cv2, "getWindowImageRect", lambda _: (0, 0, *IMAGE_SIZE))
    yield window
    window.finished.set()


def events_from(window, steps, capsys):
    window.steps = steps
    server.serve(io.BytesIO(struct.pack("2I", *IMAGE_SIZE)), "vfx")
    lines = capsys.readouterr().out.splitlines()
    first, *events = ("{} {:g} {:g}".format(*json.loads(line)) for line in lines)
    assert first == "size 200 100"
    return [event for event in events if event != "shown 0 0"]


def test_minimising_the_window_does_not_close_it(window, capsys):
    def steps():
        window.minimised = True
        yield from [None] * 3
        window.minimised = False
        yield ord("s")

    assert events_from(window, steps(), capsys) == ["s 0 0"]


def test_a_drag_that_is_released_outside_the_image_ends(window, capsys):
    def steps():
        yield window.mouse(cv2.EVENT_LBUTTONDOWN, 10, 10, HELD)
        yield window.mouse(cv2.EVENT_MOUSEMOVE, 190, 10, HELD)
        yield window.mouse(cv2.EVENT_LBUTTONUP, 250, 10, HELD)
        yield window.mouse(cv2.EVENT_MOUSEMOVE, 50, 50)

    expected = ["press 10 10", "move 190 10", "release 0 0", "move 50 50"]
    assert events_from(window, steps(), capsys) == expected


def test_capitals_ctrl_and_the_wheel_are_passed_on(window, capsys):
    def steps():
        yield from (ord("A"), ord("é"), 26, 13, 0xF704)  # the last is F1
        yield window.on_mouse(cv2.EVENT_MOUSEWHEEL, 0, -20, 0, None)

    expected = ["A 0 0", "é 0 0", "ctrl+z 0 0", "enter 0 0", "wheel 0 -2"]
    assert events_from(window, steps(), capsys) == expected


def test_a_resized_window_reports_its_own_size(window, capsys):
    def steps():
        yield None
        window.size = (640, 480)
        yield from [None] * 3

    assert events_from(window, steps(), capsys) == ["size 640 480"]
