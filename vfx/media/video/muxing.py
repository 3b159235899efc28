"""A video file being written: its picture's packets, with the other tracks kept in step."""

from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import av
from av.stream import Stream

from vfx.media.sink import Request
from vfx.media.video.reading import VideoSource
from vfx.media.video.tracks import Tracks

# The default timescale would round each track's delay to a millisecond.
_QUICKTIME = {"movflags": "+faststart", "movie_timescale": "90000"}
_OPTIONS = {"mp4": _QUICKTIME, "mov": _QUICKTIME, "mpegts": {"mpegts_copyts": "1"}}


class Muxer:
    def __init__(self, path: Path, request: Request) -> None:
        muxer, self._request = request.format.muxer, request
        options = dict(_OPTIONS.get(muxer, {}))
        self.container = av.open(f"file:{path}", "w", muxer, container_options=options)
        self._stack = ExitStack()
        self._stack.callback(self.container.close)

    def start(self, video: Stream) -> None:
        request = self._request
        own = request.source if isinstance(request.source, VideoSource) else None
        self._tracks = [
            self._stack.enter_context(Tracks(each, self.container, video, request))
            for each in (own, request.audio if request.with_tracks else None)
            if each
        ]
        self._tick = float(request.tick)
        self.container.start_encoding()

    def write(self, packet: "av.Packet[Any]") -> None:
        """Its times are in the request's ticks."""
        for tracks in self._tracks:
            tracks.copy_until((packet.dts or 0) * self._tick)
        self.container.mux_one(packet)

    def finish(self) -> None:
        for tracks in self._tracks:
            tracks.copy_until(None)
        self._stack.close()

    def close(self) -> None:
        with suppress(av.FFmpegError, OSError):
            self._stack.close()
