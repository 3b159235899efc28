"""Taking the keys and the wheel from X11 itself.

OpenCV's Qt window drops capitals, Ctrl and any key that follows another too soon, and its wheel
zooms the image with no way to turn that off.
"""

import ctypes
import locale
from collections.abc import Iterator
from ctypes import POINTER, byref, c_char_p, c_int, c_long, c_uint, c_ulong, c_void_p
from typing import NamedTuple

_KEY_PRESS, _BUTTON_PRESS = 2, 4
_KEY_PRESS_MASK, _BUTTON_PRESS_MASK = 1, 4
_SHIFT, _CONTROL, _ANY_MODIFIER = 1, 4, 1 << 15
_GRAB_MODE_ASYNC = 1
# The buttons that a wheel presses, and how far each turns it to the left and up.
_WHEEL = {4: (0, 1), 5: (0, -1), 6: (1, 0), 7: (-1, 0)}
# Another program's window may go while it is being looked at, and Xlib would then exit.
_IGNORE_ERROR = ctypes.CFUNCTYPE(c_int, c_void_p, c_void_p)(lambda display, error: 0)


class Key(NamedTuple):
    symbol: int
    text: str  # what it types
    ctrl: bool
    shift: bool


class Wheel(NamedTuple):
    left: int
    up: int


class _Event(ctypes.Structure):
    """XKeyEvent and XButtonEvent, which are laid out alike, with room for any other event."""

    _fields_ = (
        ("type", c_int),
        ("serial", c_ulong),
        ("send_event", c_int),
        ("display", c_void_p),
        ("window_root_subwindow_time", c_ulong * 4),
        ("positions", c_int * 4),
        ("state", c_uint),
        ("code", c_uint),
        ("padding", c_long * 24),
    )


class Input:
    """The keys and the wheel of one window, on a connection of their own."""

    def __init__(self, title: str) -> None:
        """Raises OSError unless X11 has a window with this title."""
        self._xlib = xlib = ctypes.CDLL("libX11.so.6")
        xlib.XOpenDisplay.restype = c_void_p
        xlib.XDefaultRootWindow.restype = c_ulong
        self._display = display = c_void_p(xlib.XOpenDisplay(None))
        if not display:
            raise OSError("There is no X11 display.")
        xlib.XSetErrorHandler(_IGNORE_ERROR)
        window = self._find(title.encode())
        xlib.XSelectInput(display, window, c_long(_KEY_PRESS_MASK))
        modes, none = (_GRAB_MODE_ASYNC, _GRAB_MODE_ASYNC), c_ulong(0)
        for button in _WHEEL:  # a grab keeps these from Qt
            xlib.XGrabButton(
                display,
                button,
                _ANY_MODIFIER,
                window,
                False,
                _BUTTON_PRESS_MASK,
                *modes,
                none,
                none,
            )
        xlib.XSync(display, False)

    def events(self) -> Iterator[Key | Wheel]:
        """Yield what has happened since the last call."""
        event = _Event()
        while self._xlib.XPending(self._display):
            self._xlib.XNextEvent(self._display, byref(event))
            if event.type == _KEY_PRESS:
                yield self._key_of(event)
            elif event.type == _BUTTON_PRESS and event.code in _WHEEL:
                yield Wheel(*_WHEEL[event.code])

    def _key_of(self, event: _Event) -> Key:
        typed, symbol = ctypes.create_string_buffer(16), c_ulong()
        self._xlib.XLookupString(byref(event), typed, len(typed) - 1, byref(symbol), None)
        text = typed.value.decode(locale.getencoding(), "ignore")
        return Key(symbol.value, text, bool(event.state & _CONTROL), bool(event.state & _SHIFT))

    def _find(self, title: bytes) -> c_ulong:
        """Search level by level, since a window manager puts each window in a frame."""
        windows = [c_ulong(self._xlib.XDefaultRootWindow(self._display))]
        while windows:
            for window in windows:
                if self._title_of(window) == title:
                    return window
            windows = [child for window in windows for child in self._children_of(window)]
        raise OSError("The window is not X11's.")

    def _title_of(self, window: c_ulong) -> bytes | None:
        name = c_char_p()
        self._xlib.XFetchName(self._display, window, byref(name))
        title = name.value
        self._xlib.XFree(name)
        return title

    def _children_of(self, window: c_ulong) -> list[c_ulong]:
        unused, found, count = c_ulong(), POINTER(c_ulong)(), c_uint()
        self._xlib.XQueryTree(
            self._display, window, byref(unused), byref(unused), byref(found), byref(count)
        )
        children = [c_ulong(found[index]) for index in range(count.value)]
        self._xlib.XFree(found)
        return children
