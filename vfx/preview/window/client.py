"""The preview's side of the window: pictures go to server.py's process, and events come back."""

import os
import struct
import subprocess
import sys
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread

from vfx.core.color import Array
from vfx.core.errors import VfxError

Event = tuple[str, int, int]


def _no_display() -> VfxError:
    return VfxError(
        "There is no display for the preview's window, or OpenCV is the headless kind. "
        "`vfx preview FILE --sheet sheet.png` writes a contact sheet instead."
    )


class Window:
    """A window in a process of its own."""

    def __init__(self, title: str, size: tuple[int, int], on_top: bool = False) -> None:
        if sys.platform == "linux" and not os.environ.get("DISPLAY"):
            raise _no_display()
        self.size = size
        self.closed = False
        self.pending = False  # whether a picture has been sent that is not on the screen yet
        self._opened = False
        self._events: SimpleQueue[Event] = SimpleQueue()
        arguments = [title, "{}x{}".format(*size)]
        if on_top:
            arguments.append("on-top")
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "vfx.preview.window.server", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._listener = Thread(target=self._listen, name="vfx-window")
        self._listener.start()

    def _listen(self) -> None:
        for line in self._process.stdout or ():
            kind, x, y = line.decode().split()
            self._events.put((kind, int(x), int(y)))
        self._events.put(("closed", 0, 0))

    def show(self, image: Array) -> None:
        assert self._process.stdin
        self.pending = True
        with suppress(OSError):  # it has been closed, and the events will say so
            self._process.stdin.write(struct.pack("2I", image.shape[1], len(image)))
            self._process.stdin.write(image.data)
            self._process.stdin.flush()

    def events(self, wait: float) -> list[Event]:
        """Return what the user has done, waiting up to `wait` seconds. A key's name is its kind."""
        found: list[Event] = []
        with suppress(Empty):
            while True:
                event = self._events.get(timeout=wait)
                kind, x, y = event
                wait = 0
                if kind == "closed" and not self._opened:
                    raise _no_display()
                if kind == "size":
                    self.size = max(x, 16), max(y, 16)
                    self._opened = True
                elif kind == "shown":
                    self.pending = False
                elif kind == "closed":
                    self.closed = True
                elif kind == "move" and found and found[-1][0] == "move":
                    found[-1] = event
                else:
                    found.append(event)
        return found

    def close(self) -> None:
        self._process.kill()
        self._listener.join()
        with suppress(OSError), self._process:  # which closes its pipes and reaps it
            pass
