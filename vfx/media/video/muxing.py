"""A video file being written: its picture's packets, with the other tracks kept in step."""

from contextlib import ExitStack, suppress
from pathlib import Path

import av
from av.stream import Stream

from vfx.media.audio import main_sound
from vfx.media.sink import Request, Soundtrack
from vfx.media.video import metadata
from vfx.media.video.demux import Packet, opened
from vfx.media.video.reading import VideoSource
from vfx.media.video.retiming import Retiming
from vfx.media.video.tracks import Tracks

# The default timescale would round each track's delay to a millisecond.
_QUICKTIME = {"movflags": "+faststart", "movie_timescale": "90000"}
_OPTIONS = {"mp4": _QUICKTIME, "mov": _QUICKTIME, "mpegts": {"mpegts_copyts": "1"}}


class Muxer:
    """Writes one video file. Add the picture's stream to `container`, and then call `start`."""

    def __init__(self, path: Path, request: Request) -> None:
        self._request = request
        self._tick = float(request.tick)
        self._inputs: list[Tracks] = []
        muxer = request.format.muxer
        options = dict(_OPTIONS.get(muxer, {}))
        self.container = av.open(f"file:{path}", "w", muxer, container_options=options)
        self._stack = ExitStack()
        self._stack.callback(self.container.close)

    def start(self, video: Stream) -> None:
        """Add all that goes with the picture, and write the file's header."""
        request = self._request
        if isinstance(request.source, VideoSource):
            self._add_source(request.source, video)
        if request.audio and request.with_tracks:
            self._add_soundtrack(request.audio)
        self.container.start_encoding()

    def _add_source(self, source: VideoSource, video: Stream) -> None:
        request = self._request
        container = self._stack.enter_context(opened(source.path, muxer=source.muxer))
        picture = container.streams[source.stream_index]
        metadata.copy_stream_tags(picture, video)
        if request.with_tracks:
            retiming = Retiming.of(source, request)
            tracks = Tracks(container, self.container, retiming, request)
            self._inputs.append(tracks)
            for stream in container.streams:
                is_replaced = request.audio and stream.type == "audio"
                if stream is not picture and not is_replaced:
                    tracks.add(stream)
            metadata.copy_chapters(container, self.container, retiming, request)
        metadata.copy_file_tags(container, self.container, request)
        metadata.write_timecode(video, request)

    def _add_soundtrack(self, soundtrack: Soundtrack) -> None:
        container = self._stack.enter_context(opened(soundtrack.path))
        retiming = Retiming.of(soundtrack, self._request)
        tracks = Tracks(container, self.container, retiming, self._request)
        tracks.add(main_sound(container))
        self._inputs.append(tracks)

    def write(self, packet: Packet) -> None:
        """Write a packet of the picture, whose times are in the request's ticks."""
        for tracks in self._inputs:
            tracks.copy_until((packet.dts or 0) * self._tick)
        self.container.mux_one(packet)

    def finish(self) -> None:
        for tracks in self._inputs:
            tracks.finish()
        self._stack.close()

    def close(self) -> None:
        with suppress(av.FFmpegError, OSError):
            self._stack.close()
