"""Writing video to a format that has a frame rate, and no time for each frame."""

import math
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from vfx.core.frame import Frame
from vfx.media.sink import OutputRequest
from vfx.media.video.writing import VideoSink


class ConstantRateSink(VideoSink):
    """Puts each frame in the place nearest its time, so that the picture keeps to its sound."""

    def __init__(self, path: Path, request: OutputRequest) -> None:
        super().__init__(path, request)
        self._places_filled = 0
        self._last: Frame | None = None

    def write(self, frame: Frame) -> None:
        place = math.floor(frame.time * self.request.rate + Fraction(1, 2))
        self._repeat_until(place)
        self._last = frame
        if place < self._places_filled:
            self._warn()
        else:
            self._fill_next_place(frame)

    def finish(self) -> None:
        if self._last:
            end = (self._last.time + self._last.duration) * self.request.rate
            self._repeat_until(math.floor(end + Fraction(1, 4)))
        super().finish()

    def _repeat_until(self, place: int) -> None:
        while self._last and self._places_filled < place:
            self._warn()
            self._fill_next_place(self._last)

    def _fill_next_place(self, frame: Frame) -> None:
        step = 1 / self.request.rate
        super().write(replace(frame, time=self._places_filled * step, duration=step))
        self._places_filled += 1

    def _warn(self) -> None:
        self.request.diagnostics.warn(
            f"{self.request.format.name} has one frame rate, so some frames were repeated or dropped."
        )
