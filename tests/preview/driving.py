"""A user who works the preview by the names of its widgets, with or without a real window."""

import os
import subprocess
import time
from contextlib import contextmanager

import numpy as np
from imgui_bundle import imgui
from kit import until

from vfx.preview.app import WINDOW_SIZE, run_loop
from vfx.preview.view.geometry import Rect
from vfx.preview.window.client import Event

SCREEN_SIZE = (1400, 800)
_WIDGETS = ("button", "invisible_button", "drag_float", "color_button", "checkbox", "selectable")
_XDOTOOL_KEYS = {"enter": "Return", "backspace": "BackSpace", "space": "space"}


class Screen:
    """A virtual screen, whose pixels are in a file."""

    def __init__(self, display, file):
        self.display = display
        self._file = file

    def xdotool(self, *arguments):
        command = ["xdotool", *map(str, arguments)]
        environment = os.environ | {"DISPLAY": self.display}
        return subprocess.run(
            command, capture_output=True, text=True, env=environment
        ).stdout.strip()

    def focus(self):
        window = until(lambda: self.xdotool("search", "--onlyvisible", "--name", "^vfx")).split()[
            -1
        ]
        self.xdotool("windowmove", "--sync", window, 0, 0, "windowfocus", "--sync", window)

    def shot(self):
        """The screen as RGB."""
        width, height = SCREEN_SIZE
        pixels = np.fromfile(self._file, np.uint8)[-4 * width * height :]
        return pixels.reshape(height, width, 4)[..., 2::-1]


def record_widgets(monkeypatch):
    """Return a table of where each widget was last drawn, by a name such as `force/slider 0`."""
    places, path = {}, []

    def recorded(declare, is_whole=True):
        def record(label, *arguments, **named):
            x, y = imgui.get_cursor_screen_pos()
            result = declare(label, *arguments, **named)
            size = imgui.get_item_rect_size() if is_whole else (20, 20)
            name = label.rpartition("###")[2].lstrip("#")
            places["/".join([*path, name])] = Rect(*map(int, (x, y, *size)))
            return result

        return record

    def followed(call, note):
        return lambda *arguments: (note(*arguments), call(*arguments))[1]

    for name in _WIDGETS:
        monkeypatch.setattr(imgui, name, recorded(getattr(imgui, name)))
    for name in ("begin_combo", "color_picker4"):
        monkeypatch.setattr(imgui, name, recorded(getattr(imgui, name), is_whole=False))
    monkeypatch.setattr(
        imgui, "push_id", followed(imgui.push_id, lambda part: path.append(str(part)))
    )
    monkeypatch.setattr(imgui, "pop_id", followed(imgui.pop_id, path.pop))
    monkeypatch.setattr(imgui, "new_frame", followed(imgui.new_frame, places.clear))
    return places


class User:
    """Gives events straight to a view. A place is a widget's name, or a pixel of the window."""

    def __init__(self, view, places, size=WINDOW_SIZE):
        self.view, self.editor, self.places, self.size = view, view.editor, places, size
        self.settle()

    def send(self, *events):
        for event in events:
            self.view.handle(event)

    def settle(self):
        self.view.tick()
        self._image = self.view.draw(self.size)
        if self.view.dirty:
            self.settle()

    def shot(self):
        """The window as RGB."""
        return self._image[..., 2::-1]

    def picture(self):
        return self.view.placement.rect.crop(self.shot())

    def pixel_of(self, place):
        if isinstance(place, str):
            rect = self.places[place]
            place = rect.x + rect.width // 2, rect.y + rect.height // 2
        return round(place[0]), round(place[1])

    def on_picture(self, x, y):
        return self.view.placement.pixel(x, y)

    def on_strip(self, row, frame):
        return self.view.strip.axis.x_of(frame), self.pixel_of(row)[1]

    def keys(self, *names):
        self.send(*map(Event, names))
        self.settle()

    def type(self, text):
        self.keys(*("space" if letter == " " else letter for letter in text))

    def drag(self, start, *path, shift=False):
        first, *others = map(self.pixel_of, (start, *path))
        self.send(Event("move", *first), Event("shift+press" if shift else "press", *first))
        self.send(*(Event("move", *each) for each in others), Event("release"))
        self.settle()

    def click(self, place):
        self.drag(place)

    def right_click(self, place):
        self.send(Event("move", *self.pixel_of(place)), Event("right-click", *self.pixel_of(place)))
        self.settle()

    def wheel(self, place, notches):
        self.send(Event("move", *self.pixel_of(place)))
        self.send(*[Event("wheel", 0, np.sign(notches))] * abs(notches))
        self.settle()

    def wait_until(self, condition):
        until(lambda: self.settle() or condition())
        self.settle()


class _NoChanges:
    def changed(self, paths):
        return set()


class WindowUser(User):
    """Presses real keys and buttons, and looks at the real screen."""

    def __init__(self, view, places, window, screen):
        self._window, self._screen = window, screen
        self._loop = run_loop(view, window, _NoChanges())
        self._handled = []
        self._cursor = None
        handle = view.handle
        view.handle = lambda event: (handle(event), self._handled.append(event))
        super().__init__(view, places)

    def send(self, *events):
        for event in events:
            if event.kind == "move" and self._cursor is None:  # it may be there already
                self._screen.xdotool("mousemove", 1, 1)
            if event.kind == "move" and event[1:] == self._cursor:
                continue
            self._handled.clear()
            self._screen.xdotool(*_command_for(event))
            self._run_until(lambda event=event: event in self._handled)
            if event.kind == "move":
                self._cursor = event[1:]

    def settle(self):
        view = self.view
        next(self._loop, None)
        if view.open and not (self.editor.playing or view.task or view.people_finder.task):
            self._run_until(lambda: not (view.dirty or view.viewport.waiting))

    def shot(self):
        """The window as it is on the screen, once that shows what was last drawn."""
        width, height = self.size
        drawn = self.view.draw(self.size)[..., 2::-1]
        self.view.dirty = True

        def look():
            next(self._loop)
            self._image = self._screen.shot()[:height, :width]
            return np.array_equal(self._image, drawn)

        until(look, 20)
        return self._image

    def _run_until(self, condition):
        deadline = time.monotonic() + 20
        while not condition():
            assert time.monotonic() < deadline, "the window never got there"
            next(self._loop, None)


def _command_for(event):
    match event.kind:
        case "move":
            return "mousemove", event.x, event.y
        case "press":
            return "mousedown", 1
        case "shift+press":
            return "keydown", "shift", "mousedown", 1, "keyup", "shift"
        case "release":
            return "mouseup", 1
        case "right-click":
            return "click", "--delay", 0, 3
        case "wheel":
            return "click", "--delay", 0, 4 if event.y > 0 else 5
        case name if len(name) == 1:
            return "type", "--delay", 0, "--", name
        case name:
            return (
                "key",
                "--delay",
                0,
                _XDOTOOL_KEYS.get(name, name if "+" in name else name.title()),
            )


@contextmanager
def using(preview, monkeypatch, size=WINDOW_SIZE):
    """Yield a user of a preview with no window."""
    with preview.open_view() as view:
        yield User(view, record_widgets(monkeypatch), size)
