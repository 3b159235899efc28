"""The sound's waveform, onsets and beats, which are found by a process of their own.

On a thread that work would take the interpreter from the window. The process is this module:
python -m vfx.preview.model.sound_marks FILE ORIGIN
"""

import os
import pickle
import subprocess
import sys
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING

import numpy as np

from vfx.core.color import Array
from vfx.effects.base import Effect
from vfx.preview.model.frame_times import FrameTimes

if TYPE_CHECKING:
    from vfx.analysis.sound import Sound


class SoundMarks:
    """Each array is empty until it has been found. Onsets and beats are frames."""

    def __init__(self, sound: "Sound | None", times: FrameTimes) -> None:
        self.peaks: Array = np.zeros(0)
        self.onsets: Array = np.zeros(0, int)
        self.beats: Array = np.zeros(0, int)
        self.progress = 0  # rises as results arrive
        self.finding = sound is not None
        self._sound = sound
        self._times = times
        self._process: subprocess.Popen[bytes] | None = None
        self._reader = Thread(target=self._read, name="vfx-sound-marks")

    def start(self) -> None:
        """Begin to find them, unless that has begun."""
        if self._sound and not self._process:
            file, origin = str(self._sound.path), str(self._sound.origin)
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, file, origin],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
            self._reader.start()

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._reader.join()

    def snapped(self, frame: float, reach: float) -> float:
        """Return the nearest beat within `reach` frames, or else onset, or else the frame."""
        for marks in (self.beats, self.onsets):
            distances = np.abs(marks - frame)
            if len(marks) and distances.min() <= reach:
                return float(marks[distances.argmin()])
        return frame

    def next_from(self, frame: int, direction: int) -> int | None:
        """Return the next beat after a frame, or before it. With no beats it is an onset."""
        marks = self.beats if len(self.beats) else self.onsets
        onward = marks[marks > frame] if direction > 0 else marks[marks < frame][::-1]
        return int(onward[0]) if len(onward) else None

    def _read(self) -> None:
        assert self._process and self._process.stdout
        results = self._process.stdout
        with self._process, suppress(EOFError, pickle.UnpicklingError):
            self.peaks = pickle.load(results)
            self.progress += 1
            self.onsets = self._times.nearest(pickle.load(results))
            self.beats = self._times.nearest(pickle.load(results))
        self.finding = False
        self.progress += 1


def _find(path: Path, origin: Fraction) -> None:
    from vfx.analysis.sound import Sound

    def send(result: Array) -> None:
        pickle.dump(result, sys.stdout.buffer)
        sys.stdout.flush()

    if hasattr(os, "nice"):
        os.nice(10)
    sound = Sound(path, origin)
    defaults = Effect().parsed
    send(sound.peaks())
    send(sound.onsets(defaults.band, defaults.sensitivity, float(defaults.min_gap.amount)))
    send(sound.beats())


if __name__ == "__main__":
    _find(Path(sys.argv[1]), Fraction(sys.argv[2]))
