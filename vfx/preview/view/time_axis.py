"""Which frames the strip shows, and where. Every frame is equally wide."""

import math
from typing import TypeVar

from vfx.core.color import Array

_Numbers = TypeVar("_Numbers", float, Array)
_FEWEST_FRAMES = 12
_SNAP_PIXELS = 8


class TimeAxis:
    """`visible` frames from `first` on, over `width` pixels from `left` on."""

    def __init__(self, count: int) -> None:
        self.count = count
        self.first = 0.0
        self.visible = float(count)
        self.left, self.width = 0, 1

    @property
    def right(self) -> int:
        return self.left + self.width

    @property
    def frame_width(self) -> float:
        return self.width / self.visible

    @property
    def snap_reach(self) -> float:
        """From how many frames away the mouse snaps."""
        return _SNAP_PIXELS / self.frame_width

    def x_of(self, frame: _Numbers) -> _Numbers:
        x: _Numbers = self.left + (frame - self.first) * self.frame_width
        return x

    def frame_at(self, x: _Numbers) -> _Numbers:
        frame: _Numbers = self.first + (x - self.left) / self.frame_width
        return frame

    def zoom(self, factor: float, about: float) -> None:
        """Magnify, while the frame `about` stays where it is."""
        visible = min(max(self.visible / factor, _FEWEST_FRAMES), self.count)
        first = about - (about - self.first) * visible / self.visible
        self.visible = visible
        self.scroll_to(first)

    def scroll_to(self, first: float) -> None:
        self.first = min(max(first, 0), self.count - self.visible)

    def reveal(self, frame: int) -> None:
        """Turn the page, if a frame is out of sight."""
        if frame < math.floor(self.first):
            self.scroll_to(frame - 0.5 * self.visible)
        elif frame >= self.first + self.visible:
            self.scroll_to(frame - 0.05 * self.visible)
