"""A stand-in for the sounddevice module, whose device is worked by the test."""

import time
from types import SimpleNamespace

import numpy as np

RATE = 48_000


class PortAudioError(Exception):
    pass


class Stream:
    """What it is given is heard `delay` later, though it admits to far less as its latency."""

    latency = 0.01
    delay = 0.2

    def __init__(self, rate, block, channels, latency, callback):
        self.block, self.channels, self._callback = block, channels, callback
        self.stopped = True
        self.closed = False
        self.samples = np.zeros((0, channels), np.float32)

    def start(self):
        self.stopped = False

    def close(self):
        self.closed = True

    def take_block(self):
        out = np.full((self.block, self.channels), np.nan, np.float32)
        now = time.perf_counter() + 1234  # a device's clock has a zero of its own
        times = SimpleNamespace(currentTime=now, outputBufferDacTime=now + self.delay)
        self._callback(out, self.block, times, None)
        self.samples = np.concatenate([self.samples, out])


class SoundDevice:
    PortAudioError = PortAudioError

    def __init__(self):
        self.exists = False
        self.streams = []

    def query_devices(self, kind):
        if not self.exists:
            raise PortAudioError("Error querying device -1")
        return {"default_samplerate": float(RATE), "max_output_channels": 32}

    def OutputStream(self, *arguments, **named):
        self.streams.append(Stream(*arguments, **named))
        return self.streams[-1]
