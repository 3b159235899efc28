"""Playing a stretch of sound round and round, and telling how much of it has been heard."""

import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing
from fractions import Fraction
from threading import Event, Lock, Thread
from typing import Any, NamedTuple

import numpy as np

from vfx.analysis.sound import Sound
from vfx.core.color import Array
from vfx.core.errors import VfxError
from vfx.media.audio import channels

_BLOCK = 1024  # samples
_BLOCKS_AHEAD = 48
_LATENCY = 0.1  # seconds; a slow frame may keep the interpreter from the device for a while
_NO_LIBRARY = (
    "PortAudio is missing, so it plays without sound. "
    "On Debian or Ubuntu: sudo apt-get install libportaudio2"
)
_NO_DEVICE = "There is no sound device, so it plays without sound."
_device_lock = Lock()  # PortAudio is for one thread at a time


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
    """Plays on a thread of its own until it is stopped. If it cannot, `failure` says why."""

    def __init__(self, sound: Sound, loop: Loop) -> None:
        self.failure = ""
        self._sound = sound
        self._loop = loop
        self._blocks: deque[Array] = deque()
        self._played = 0  # samples
        self._beginnings: deque[float] = deque(maxlen=9)  # by each of the latest blocks
        self._stopped = Event()
        self._thread = Thread(target=self._run, name="vfx-speaker", daemon=True)
        self._thread.start()

    @property
    def began(self) -> float | None:
        """When the first sample was heard, by `time.perf_counter`. None until the device says.

        It follows the device's own clock, so it creeps, and it moves on after a gap.
        """
        # A callback may wait for the interpreter, and a driver's first times may be guesses.
        beginnings = sorted(self._beginnings.copy())
        return beginnings[len(beginnings) // 2] if beginnings else None

    def stop(self, wait: float = 0) -> None:
        self._stopped.set()
        self._thread.join(wait)

    def _run(self) -> None:
        try:
            import sounddevice
        except OSError:
            self.failure = _NO_LIBRARY
            return
        try:
            with _device_lock:
                if not self._stopped.is_set():
                    self._play(sounddevice)
        except sounddevice.PortAudioError:
            self.failure = _NO_DEVICE
        except VfxError as error:
            self.failure = f"{error} It plays without sound."

    def _play(self, sounddevice: Any) -> None:
        device = sounddevice.query_devices(kind="output")
        self._rate = int(device["default_samplerate"])
        count = min(device["max_output_channels"], 2)
        stream = sounddevice.OutputStream(
            self._rate, _BLOCK, channels=count, latency=_LATENCY, callback=self._on_need
        )
        with closing(stream):
            self._latency = stream.latency
            for block in _in_blocks(self._looped(count)):
                self._blocks.append(block)
                is_full = len(self._blocks) >= _BLOCKS_AHEAD
                if is_full and stream.stopped:
                    stream.start()
                if self._stopped.wait(8 * _BLOCK / self._rate if is_full else 0):
                    return

    def _on_need(self, out: Array, count: int, times: Any, status: Any) -> None:
        now = time.perf_counter()
        if self._stopped.is_set() or not self._blocks:
            out[:] = 0
            return
        out[:] = self._blocks.popleft()
        delay = times.outputBufferDacTime - times.currentTime
        if not 0 < delay < 5:  # some drivers give no times
            delay = self._latency
        self._beginnings.append(now + delay - self._played / self._rate)
        self._played += count

    def _looped(self, count: int) -> Iterator[Array]:
        start, first, end = self._loop
        yield from self._stretch(start, end, count)
        while True:
            yield from self._stretch(first, end, count)

    def _stretch(self, start: Fraction, end: Fraction, count: int) -> Iterator[Array]:
        """Yield exactly this stretch as rows of `count` channels, silent after the sound's end."""
        left = max(round((end - start) * self._rate), 1)
        for block in channels(self._sound.path, self._sound.origin + start, self._rate):
            mixed = block if len(block) == count else np.tile(block.mean(axis=0), (count, 1))
            yield mixed.T[:left]
            left -= mixed.shape[1]
            if left <= 0:
                return
        for done in range(0, left, _BLOCK):
            yield np.zeros((min(left - done, _BLOCK), count), np.float32)


def _in_blocks(pieces: Iterable[Array]) -> Iterator[Array]:
    pending: Array | None = None
    for piece in pieces:
        pending = piece if pending is None else np.concatenate([pending, piece])
        while len(pending) >= _BLOCK:
            yield pending[:_BLOCK]
            pending = pending[_BLOCK:]
