"""A sound device that is worked by the test, and its server on a thread in place of a process."""

import socket
import time
from contextlib import suppress
from threading import Thread
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
from kit import until

from vfx.preview.model import sound_server

RATE = 48_000


class PortAudioError(Exception):
    pass


class Stream:
    """What it is given is heard `delay` later, though it admits to far less as its latency."""

    latency = 0.01
    delay = 0.2

    def __init__(self, rate, block, channels, latency, callback):
        self.block, self.channels, self._callback = block, channels, callback
        self.player = callback.__self__
        self.stopped = True
        self.closed = False
        self.samples = np.zeros((0, channels), np.float32)

    def start(self):
        self.stopped = False

    def close(self):
        self.closed = True

    def take_block(self):
        until(lambda: not self.player._blocks.empty())  # a real device never outruns the decoder
        out = bytearray()
        now = time.perf_counter() + 1234  # a device's clock has a zero of its own
        times = SimpleNamespace(currentTime=now, outputBufferDacTime=now + self.delay)
        self._callback(out, self.block, times, None)
        self.samples = np.concatenate(
            [self.samples, np.frombuffer(out, np.float32).reshape(-1, self.channels)]
        )


class SoundDevice:
    PortAudioError = PortAudioError

    def __init__(self):
        self.exists = False
        self.streams = []

    def query_devices(self, kind):
        if not self.exists:
            raise PortAudioError("Error querying device -1")
        return {"default_samplerate": float(RATE), "max_output_channels": 32}

    def RawOutputStream(self, *arguments, **named):
        self.streams.append(Stream(*arguments, **named))
        return self.streams[-1]


class ServerThread:
    """Stands for the `Popen` of the sound's server."""

    def __init__(self, command, **pipes):
        self._ours, theirs = socket.socketpair()
        self.stdin, self.stdout = self._ours.makefile("wb"), self._ours.makefile("rb")
        Thread(target=self._serve, args=[theirs], daemon=True).start()

    def _serve(self, theirs):
        with suppress(OSError), theirs, theirs.makefile("w") as events:
            sound_server.serve(_Reader(theirs), events)

    def kill(self):
        self._ours.shutdown(socket.SHUT_RDWR)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        with self._ours, self.stdout, self.stdin:
            pass


class _Reader(NamedTuple):
    connection: socket.socket

    def read(self, count):
        with suppress(OSError):
            return self.connection.recv(count, socket.MSG_WAITALL)
        return b""
