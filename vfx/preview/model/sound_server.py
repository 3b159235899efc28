"""The sound device, as a program of its own: python -m vfx.preview.model.sound_server

It is apart because compiling a shader holds up the preview's interpreter for far longer than a
device can wait. A byte on stdin starts it, and interleaved floats follow. Events go out as JSON:
first `["format", [rate, channels]]`, then `["began", time]` for each block, or `["failed", why]`.
"""

import json
import sys
import time
from contextlib import closing, suppress
from queue import Empty, Queue, SimpleQueue
from threading import Thread
from typing import IO, Any

_BLOCK = 1024  # samples
_BLOCKS_AHEAD = 200
_BLOCKS_TO_START = 16
_LATENCY = 0.08  # seconds
_SAMPLE_BYTES = 4
_NO_LIBRARY = "PortAudio is missing (on Debian or Ubuntu: sudo apt-get install libportaudio2)"


class _Player:
    """Gives a device its blocks, and works out from each when the first one was heard."""

    def __init__(self, sounddevice: Any, rate: int, channels: int) -> None:
        self.beginnings: SimpleQueue[float | None] = SimpleQueue()  # None ends them
        self._rate = rate
        self._blocks: Queue[bytes] = Queue(_BLOCKS_AHEAD)
        self._block_bytes = _BLOCK * channels * _SAMPLE_BYTES
        self._played = 0  # samples
        self.stream = sounddevice.RawOutputStream(
            rate, _BLOCK, channels=channels, latency=_LATENCY, callback=self._on_need
        )

    def receive(self, samples: IO[bytes], count: int = sys.maxsize) -> None:
        """Queue this many blocks, or all that there are."""
        for _ in range(count):
            block = samples.read(self._block_bytes)
            if len(block) < self._block_bytes:
                self.beginnings.put(None)
                return
            self._blocks.put(block)

    def _on_need(self, out: Any, count: int, times: Any, status: Any) -> None:
        now = time.perf_counter()  # which is the same in every process
        try:
            out[:] = self._blocks.get_nowait()
        except Empty:
            out[:] = bytes(self._block_bytes)
            return
        delay = times.outputBufferDacTime - times.currentTime
        if not 0 < delay < 5:  # some drivers give no times
            delay = self.stream.latency
        self.beginnings.put(now + delay - self._played / self._rate)
        self._played += count


def serve(samples: IO[bytes], events: IO[str]) -> None:
    def send(kind: str, value: object) -> None:
        print(json.dumps([kind, value]), file=events, flush=True)

    try:
        import sounddevice
    except OSError:
        send("failed", _NO_LIBRARY)
        return
    try:
        device = sounddevice.query_devices(kind="output")
        rate, channels = int(device["default_samplerate"]), min(device["max_output_channels"], 2)
        send("format", [rate, channels])
        if not samples.read(1):  # The device is left alone until this says that there is sound.
            return
        player = _Player(sounddevice, rate, channels)
        with closing(player.stream), suppress(BrokenPipeError):
            player.receive(samples, _BLOCKS_TO_START)
            Thread(target=player.receive, args=(samples,), daemon=True).start()
            player.stream.start()
            for began in iter(player.beginnings.get, None):
                send("began", began)
    except sounddevice.PortAudioError:
        send("failed", "There is no sound device")


if __name__ == "__main__":
    # Python would abort on its way out if the receiver still held sys.stdin's own buffer.
    serve(open(sys.stdin.fileno(), "rb", closefd=False), sys.stdout)  # noqa: SIM115
