"""Playing a stretch of sound round and round, and telling how much of it has been heard."""

import json
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain, repeat
from threading import Event, Thread
from typing import NamedTuple

import numpy as np

from vfx.analysis.sound import Sound
from vfx.core.color import Array
from vfx.core.errors import VfxError
from vfx.media.audio import channels

_READINGS = 9  # of the device's clock, whose median is taken


class Loop(NamedTuple):
    """Playing from `start` to `end`, and then from `first` to `end` for ever."""

    start: Fraction
    first: Fraction
    end: Fraction

    def time_after(self, seconds: float) -> Fraction:
        time = self.start + Fraction(seconds)
        if time < self.end:
            return time
        return self.first + (time - self.end) % (self.end - self.first)


class Speaker:
    """Plays one loop, through sound_server.py. It is made ahead, since that takes time to start."""

    def __init__(self) -> None:
        self.failure = ""  # why there is no sound, if there is none
        self._format: tuple[int, int] | None = None  # the device's rate and channels
        self._has_answered = Event()
        self._beginnings: deque[float] = deque(maxlen=_READINGS)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "vfx.preview.model.sound_server"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._threads: list[Thread] = []
        self._start(self._listen)

    @property
    def began(self) -> float | None:
        """When the first sample was heard, by `time.perf_counter`. None until the device says.

        It follows the device's own clock, so it creeps, and it moves on after a gap.
        """
        beginnings = sorted(self._beginnings.copy())
        return beginnings[len(beginnings) // 2] if beginnings else None

    def play(self, sound: Sound, loop: Loop) -> None:
        self._start(lambda: self._feed(sound, loop))

    def close(self) -> None:
        self._process.kill()
        for thread in self._threads:
            thread.join()
        with suppress(OSError), self._process:  # which closes its pipes and reaps it
            pass

    def _start(self, work: Callable[[], None]) -> None:
        self._threads.append(Thread(target=work, name="vfx-speaker", daemon=True))
        self._threads[-1].start()

    def _listen(self) -> None:
        failure = "The sound device has stopped"
        for line in self._process.stdout or ():
            kind, value = json.loads(line)
            if kind == "began":
                self._beginnings.append(value)
            elif kind == "format":
                self._format = tuple(value)
                self._has_answered.set()
            else:
                failure = value
        self.failure = f"{failure}, so it plays without sound."
        self._has_answered.set()

    def _feed(self, sound: Sound, loop: Loop) -> None:
        self._has_answered.wait()
        pipe = self._process.stdin
        if not (self._format and pipe):
            return
        try:
            pipe.write(b"!")
            for start in chain([loop.start], repeat(loop.first)):
                for block in _stretch(sound, start, loop.end, *self._format):
                    pipe.write(block.astype(np.float32).tobytes())
        except OSError:  # it has been closed
            pass
        except VfxError as error:
            self.failure = f"{error} It plays without sound."


def _stretch(
    sound: Sound, start: Fraction, end: Fraction, rate: int, count: int
) -> Iterator[Array]:
    """Yield exactly this stretch as rows of `count` channels, silent after the sound's end."""
    left = max(round((end - start) * rate), 1)
    for block in channels(sound.path, sound.origin + start, rate):
        mixed = block if len(block) == count else np.tile(block.mean(axis=0), (count, 1))
        yield mixed.T[:left]
        left -= mixed.shape[1]
        if left <= 0:
            return
    for done in range(0, left, rate):
        yield np.zeros((min(left - done, rate), count), np.float32)
