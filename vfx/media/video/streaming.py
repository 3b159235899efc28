"""Reading video from a pipe: once, in order, and with no knowledge of its length."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import chain
from pathlib import Path
from threading import Lock

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from vfx.core.errors import Diagnostics, TimelineError
from vfx.core.frame import Frame
from vfx.media.convert import Converter
from vfx.media.history import History
from vfx.media.pipes import InputPipe
from vfx.media.source import Frames
from vfx.media.video.decoding import decoder_for
from vfx.media.video.demux import Packet, opened_file, packets
from vfx.media.video.index import DEFAULT_RATE, HEADER_BYTES, Index, cut_short, is_incomplete
from vfx.media.video.reading import VideoSource
from vfx.values.times import Clock

_NO_DURATION = (
    "A pipe does not tell its length, so %, end and progress have no meaning there. "
    "Give times in seconds or frames and the effect a duration, or give vfx a file."
)
_INTERLEAVING = 2  # seconds by which sound may lag the picture in a stream


@dataclass(frozen=True)
class StreamClock(Clock):
    """Frames at a steady rate, with their times rounded to ticks as the container rounds them."""

    def frame_time(self, frame: Fraction) -> Fraction:
        index = max(int(frame), 0)
        return self._shown_at(index) + (frame - index) * self._shown_for(index)

    def frame_at(self, time: Fraction) -> Fraction:
        index = max(round(time * self.need_rate()), 0)
        if index and time < self._shown_at(index):
            index -= 1
        return index + (time - self._shown_at(index)) / self._shown_for(index)

    def _shown_at(self, index: int) -> Fraction:
        return math.floor(index / (self.need_rate() * self.tick) + Fraction(1, 2)) * self.tick

    def _shown_for(self, index: int) -> Fraction:
        return self._shown_at(index + 1) - self._shown_at(index)


class StreamSource(VideoSource):
    """A video in a pipe. Several readers may share it, from any threads.

    It keeps only the newest frames, unless `keep_from` is the time from which it must keep all.
    """

    is_stream = True

    def __init__(
        self, pipe: InputPipe, diagnostics: Diagnostics, salvage: bool, rate: Fraction | None
    ) -> None:
        self.path = pipe.label
        self.pipe = pipe
        self.end: Fraction | None = None  # once it has been reached
        self.other_packets: deque[Packet] = deque()  # of its other tracks, for the output to take
        self.tracks_from: Fraction | None = Fraction(0)  # None: nothing takes `other_packets`
        self.index = Index()
        self._diagnostics = diagnostics
        self._salvage = salvage
        self._first_pts = 0
        self._history = History()
        self._lock = Lock()
        self._head = pipe.peek(HEADER_BYTES)
        with ExitStack() as stack, pipe.checked():
            self._container = stack.enter_context(opened_file(pipe, pictures=True, rate=rate))
            stream = self._read_container(self._container)
            self._packets = self._demux(stream)
            decoded_frames = self._decoded(decoder_for(stream, threaded=True), self._packets)
            first = next(decoded_frames, None)
            self._describe(first)
            self._frames = self._with_durations(chain(filter(None, [first]), decoded_frames))
            self._stack = stack.pop_all()
        self._stack.callback(self._history.close)

    def _clock(self, first: av.VideoFrame) -> Clock:
        self._first_pts = first.pts or 0
        rate = self._guessed_rate or self._average_rate or DEFAULT_RATE
        if first.pts is None or self.tick > 1 / rate:  # a raw stream has only its frame rate
            self.tick = 1 / rate
            self.index.has_timestamps = False
        return StreamClock(rate, tick=self.tick, ask_for_duration=_NO_DURATION)

    @property
    def files(self) -> Sequence[Path]:
        return []

    def require_unchanged(self) -> None:
        self.pipe.check()

    @contextmanager
    def opened(self, all_tags: bool = False) -> Iterator[InputContainer]:
        """Yield the one container that there is, for its tags and streams, and not its packets."""
        yield self._container

    def interrupt(self) -> None:
        self.pipe.interrupt()

    def close(self) -> None:
        self._stack.close()

    def frames(self, start: Fraction = Fraction(0)) -> Frames:
        number = self._number_at(start)
        while (frame := self._frame(number)) is not None:
            yield frame
            number += 1

    def _number_at(self, time: Fraction) -> int:
        """Read on to the frame that shows at a time, and return its number."""
        history = self._history
        with self._lock:
            while history.number_at(time) == history.count - 1 and self._read_frame():
                pass
            return max(history.number_at(time), 0)

    def _frame(self, number: int) -> Frame | None:
        with self._lock:
            if number < self._history.first:
                raise TimelineError(
                    "An effect reads further back in the source than it did when it began, and a "
                    "pipe cannot be read again. Give vfx a file."
                )
            if number < self._history.count or self._read_frame():
                return self._history[number]
            return None

    def _read_frame(self) -> bool:
        """Add the next frame to the history, and return whether there was one."""
        with self.pipe.checked():
            frame = next(self._frames, None)
        if frame is None:
            return False
        history = self._history
        history.append(frame)
        needed = history.count - 2
        if self.keep_from is not None:
            needed = min(needed, history.number_at(self.keep_from))
        history.forget_before(needed)
        return True

    def _with_durations(self, decoded_frames: Iterator[av.VideoFrame]) -> Iterator[Frame]:
        """Yield each frame once the next has come, since only that tells how long it is shown."""
        unpack = self._new_unpacker()
        converter = Converter()
        waiting: Frame | None = None
        for number, decoded in enumerate(decoded_frames):
            time = self._time_of(decoded, number)
            if waiting:
                time = max(time, waiting.time + self.tick)
                yield replace(waiting, duration=time - waiting.time)
            waiting = replace(self._like_the_first(unpack(decoded), converter), time=time)
        assert waiting
        self.end = self.clock.frame_time(self.clock.frame_at(waiting.time) + 1)
        yield replace(waiting, duration=self.end - waiting.time)

    def _time_of(self, decoded: av.VideoFrame, number: int) -> Fraction:
        if decoded.pts is None or not self.index.has_timestamps:
            return self.clock.frame_time(Fraction(number))
        time = (decoded.pts - self._first_pts) * self.tick
        steady_time = self.clock.nearest_frame(time)
        # A time that was rounded the other way must not make `start=45f` miss its frame.
        return steady_time if abs(steady_time - time) <= self.tick else time

    def _demux(self, stream: VideoStream) -> Iterator[Packet]:
        """Yield the picture's packets, and put the others aside."""
        last = None
        try:
            for packet in packets(self._container, list(self._container.streams)):
                if is_incomplete(packet, self.muxer):
                    self._report_damage("a packet is incomplete")
                if packet.stream is stream:
                    last = packet
                    yield packet
                elif self._is_wanted(packet):
                    self.other_packets.append(packet)
        except av.FFmpegError as error:
            self._report_damage(str(error.strerror).lower())
        if last is not None and (how := cut_short(self.muxer, self._head, self.pipe.size, last)):
            self._report_damage(how)

    def _is_wanted(self, packet: Packet) -> bool:
        if self.tracks_from is None:
            return False
        if packet.pts is None or packet.stream.type != "audio":
            return True
        return packet.pts * packet.time_base > self.origin + self.tracks_from - _INTERLEAVING

    def read_tracks_until(self, end: Fraction) -> None:
        """After the last frame that is wanted, read on for the sound that belongs before `end`."""
        with self._lock, self.pipe.checked():
            for packet in self._packets:
                if (packet.pts or 0) * packet.time_base > end + _INTERLEAVING:
                    return
