"""The preview's side of the window: pictures go to server.py's process, and events come back.

This module imports next to nothing, so that the two processes can load side by side.
"""

import json
import os
import struct
import subprocess
import sys
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread
from typing import TYPE_CHECKING, NamedTuple

from vfx.core.errors import VfxError

if TYPE_CHECKING:
    from vfx.core.color import Array

_PIPE_BYTES = 1 << 20  # the most that Linux allows; at its default a picture takes 50 turns


class Event(NamedTuple):
    """`move`, `press`, `shift+press`, `release`, `right-click`, `wheel`, or the name of a key."""

    kind: str
    x: float = 0  # in pixels or, for the wheel, in notches to the left
    y: float = 0  # or up


def _no_display() -> VfxError:
    return VfxError(
        "There is no display for the preview's window, or OpenCV is the headless kind. "
        "`vfx preview FILE --sheet sheet.png` writes a contact sheet instead."
    )


class Window:
    """A window in a process of its own. Nothing shows until it is opened."""

    def __init__(self, title: str, on_top: bool = False) -> None:
        self.on_top = on_top
        self.size = (0, 0)
        self.closed = False
        self.pending = False  # whether a picture has been sent that is not on the screen yet
        self.has_shown = False  # any picture at all
        self._opened = False
        self._events: SimpleQueue[Event] = SimpleQueue()
        flags = ["on-top"] if on_top else []
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "vfx.preview.window.server", title, *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._widen_pipe()
        self._listener = Thread(target=self._listen, name="vfx-window")
        self._listener.start()

    def open(self, size: tuple[int, int]) -> None:
        if sys.platform == "linux" and not os.environ.get("DISPLAY"):
            raise _no_display()
        self.size = size
        self._send(size)

    def show(self, image: "Array") -> None:
        """Show a contiguous BGRA image."""
        self.pending = True
        self._send((image.shape[1], len(image)), image.data)

    def events(self, wait: float) -> list[Event]:
        """Return what the user has done, waiting up to `wait` seconds."""
        found: list[Event] = []
        with suppress(Empty):
            while True:
                event = self._events.get(timeout=wait)
                wait = 0
                if event.kind == "closed" and not self._opened:
                    raise _no_display()
                if event.kind == "size":
                    self.size = max(int(event.x), 16), max(int(event.y), 16)
                    self._opened = True
                elif event.kind == "shown":
                    self.pending = False
                    self.has_shown = True
                elif event.kind == "closed":
                    self.closed = True
                elif event.kind == "move" and found and found[-1].kind == "move":
                    found[-1] = event
                else:
                    found.append(event)
        return found

    def close(self) -> None:
        self._process.kill()
        self._listener.join()
        with suppress(OSError), self._process:  # which closes its pipes and reaps it
            pass

    def _widen_pipe(self) -> None:
        if sys.platform == "linux" and self._process.stdin:
            import fcntl

            with suppress(OSError):
                fcntl.fcntl(self._process.stdin, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)

    def _listen(self) -> None:
        for line in self._process.stdout or ():
            self._events.put(Event(*json.loads(line)))
        self._events.put(Event("closed"))

    def _send(self, size: tuple[int, int], pixels: bytes | memoryview = b"") -> None:
        assert self._process.stdin
        with suppress(OSError):  # it has been closed, and the events will say so
            self._process.stdin.write(struct.pack("2I", *size))
            self._process.stdin.write(pixels)
            self._process.stdin.flush()
