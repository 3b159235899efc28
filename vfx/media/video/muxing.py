"""A video file being written: its picture's packets, with the other tracks kept in step."""

from contextlib import ExitStack, suppress
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Stream

from vfx.core.errors import MediaError
from vfx.core.files import changed_while_read, require_unchanged, stamp_of
from vfx.media.audio import main_sound
from vfx.media.pipes import CHUNK_BYTES
from vfx.media.sink import OutputRequest, Soundtrack
from vfx.media.source import NotThisKind
from vfx.media.video import metadata
from vfx.media.video.demux import Packet, opened
from vfx.media.video.location import is_telemetry
from vfx.media.video.losses import report_losses
from vfx.media.video.reading import VideoSource
from vfx.media.video.retiming import Retiming
from vfx.media.video.streaming import StreamSource
from vfx.media.video.streams import kind_of, track_name
from vfx.media.video.tracks import Tracks

_QUICKTIME = {
    "movflags": "+faststart",
    "movie_timescale": "90000",  # the default would round each track's delay to a millisecond
    "strict": "unofficial",  # or the boxes for 360° and 3D pictures are left out
}
_OPTIONS = {"mp4": _QUICKTIME, "mov": _QUICKTIME, "mpegts": {"mpegts_copyts": "1"}}
_IN_FRAGMENTS = {"movflags": "+delay_moov+default_base_moof+frag_keyframe"}
PIECE_TAG = "comment"  # holds `source_version` in a piece, since every container has this tag


def source_version(source: VideoSource) -> str:
    """Return a text by which pieces show that they were made from one and the same file."""
    nanoseconds, size = source.stamp or (0, 0)
    # Machines that share a folder may see its times to different precision.
    return f"{size} bytes at {nanoseconds // 10**9}"


class Muxer:
    """Writes one video file. Add the picture's stream to `container`, and then call `start`."""

    def __init__(self, path: Path, request: OutputRequest) -> None:
        self._path = path
        self._request = request
        self._tick = float(request.tick)
        self._inputs: list[Tracks] = []
        self._source_tracks: Tracks | None = None
        self._soundtrack_stamp = stamp_of(request.audio.path) if request.audio else None
        muxer = request.format.muxer
        options = dict(_OPTIONS.get(muxer, {}))
        if request.pipe and "movflags" in options:
            options |= _IN_FRAGMENTS
        self.container = av.open(
            request.pipe or f"file:{path}",
            "w",
            muxer,
            container_options=options,
            buffer_size=CHUNK_BYTES,
        )
        self._stack = ExitStack()
        self._stack.callback(self.container.close)

    def start(self, video: Stream) -> None:
        """Add all that goes with the picture, and write the file's header."""
        request = self._request
        if isinstance(request.source, VideoSource) and request.is_piece:
            self.container.metadata[PIECE_TAG] = source_version(request.source)
        elif isinstance(request.source, VideoSource):
            self._add_source(request.source, video)
        if request.audio and request.with_tracks:
            self._add_soundtrack(request.audio)
        self.container.start_encoding()

    def _add_source(self, source: VideoSource, video: Stream) -> None:
        request = self._request
        container = self._stack.enter_context(source.opened())
        metadata.copy_stream_tags(container.streams[source.stream_index], video, request)
        streams = self._wanted_streams(container, source)
        if request.with_tracks:
            retiming = Retiming.of(source, request)
            piped = source if isinstance(source, StreamSource) else None
            self._source_tracks = Tracks(container, self.container, retiming, request, piped)
            self._inputs.append(self._source_tracks)
            for stream in streams:
                self._source_tracks.add(stream)
            chapters = retiming.chapters(container.chapters())
            for chapter in chapters:
                chapter["metadata"] = metadata.lasting_tags(chapter["metadata"], request)
            self.container.set_chapters(chapters)
        else:
            left_out = [track_name(s) for s in streams if kind_of(s) not in ("audio", "data")]
            if container.chapters():
                left_out.append("chapters")
            if left_out:
                request.diagnostics.note(f"These are left out too: {', '.join(left_out)}.")
        metadata.copy_file_tags(container, self.container, request)
        metadata.write_timecode(video, request)

    def _wanted_streams(self, container: InputContainer, source: VideoSource) -> list[Stream]:
        """Return the source's streams, but for its picture and those dropped on purpose."""
        request = self._request
        wanted = []
        for stream in container.streams:
            logs_position = is_telemetry(stream) or stream.index in source.index.position_logs
            is_replaced = request.audio and stream.type == "audio"
            if logs_position and not request.keep_location:
                request.diagnostics.note(
                    f"The {track_name(stream)} was dropped, because it can hold GPS positions. "
                    "--keep-location keeps it where the format can."
                )
            elif stream.index != source.stream_index and not is_replaced:
                wanted.append(stream)
        return wanted

    def _add_soundtrack(self, soundtrack: Soundtrack) -> None:
        try:
            container = self._stack.enter_context(opened(soundtrack.path))
        except NotThisKind:  # it could be read when the job began
            raise changed_while_read(soundtrack.path) from None
        retiming = Retiming.of(soundtrack, self._request)
        tracks = Tracks(container, self.container, retiming, self._request)
        tracks.add(main_sound(container))
        self._inputs.append(tracks)

    def write(self, packet: Packet) -> None:
        """Write a packet of the picture, whose times are in the request's ticks."""
        for tracks in self._inputs:
            tracks.copy_until((packet.dts or 0) * self._tick)
        self.container.mux_one(packet)
        if self._request.pipe:
            self._request.pipe.check()

    def finish(self) -> None:
        """Complete the file, and warn of all that it lacks of its source."""
        request = self._request
        for tracks in self._inputs:
            tracks.finish()
        self._stack.close()
        if request.audio:
            require_unchanged(request.audio.path, self._soundtrack_stamp)
        if request.pipe:
            request.pipe.check()
        if isinstance(request.source, VideoSource) and not request.is_piece:
            carried = {request.source.stream_index: True}
            if self._source_tracks:
                carried |= self._source_tracks.carried
            report_losses(self._path, request.source, request, carried)

    def close(self) -> None:
        with suppress(av.FFmpegError, OSError, MediaError):
            self._stack.close()
