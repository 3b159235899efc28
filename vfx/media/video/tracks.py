"""Carrying the tracks beside a video's picture: sound, subtitles, data and attachments."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from io import BytesIO
from pathlib import Path

import av
from av.audio.stream import AudioStream
from av.container import InputContainer, OutputContainer
from av.stream import AttachmentStream, Stream

from vfx.media.sink import OutputRequest
from vfx.media.video.channels import guessed_layout, names_of, places_in, probe_audio
from vfx.media.video.demux import Packet, edited_end, opened, packets
from vfx.media.video.location import POSITION, public_cover
from vfx.media.video.metadata import copy_stream_tags, note_location_dropped
from vfx.media.video.retiming import Retiming
from vfx.media.video.streaming import StreamSource
from vfx.media.video.streams import codec_name, kind_of, track_name
from vfx.media.video.transcoding import (
    Transcoder,
    Undecodable,
    audio_codec_for,
    audio_transcoder,
    subtitle_transcoder,
)

_COVER_CODECS = {"mp4": ("mjpeg", "png", "bmp"), "matroska": ("mjpeg", "png")}
_AC3_SYNC_WORD = b"\x0b\x77"
_INTERLEAVING = 30  # seconds by which one track's packets may lag another's in a file


# This adds a stream to a container, and returns it with the transcoder that gives its packets.
_AddStream = Callable[[OutputContainer], tuple[Stream, Transcoder]]


def _cover_track(
    stream: Stream, picture: bytes, output: OutputContainer
) -> tuple[Stream, Transcoder]:
    new = output.add_stream_from_template(stream, opaque=True)

    def write(packet: Packet | None) -> Iterator[Packet]:
        if packet is not None:
            cover = Packet(picture)
            cover.stream = new
            yield cover

    return new, write


class Tracks:
    """Copies or converts chosen tracks of one input file, in step with the output's picture."""

    def __init__(
        self,
        source: InputContainer,
        output: OutputContainer,
        retiming: Retiming,
        request: OutputRequest,
        piped: StreamSource | None = None,
    ) -> None:
        """`piped` is the reader that hands over the input's packets, if that is a pipe."""
        self._input = source
        self._output = output
        self._retiming = retiming
        self._request = request
        self._muxer = request.format.muxer
        # This has the index of each input stream that has a track, and whether that has content.
        self.carried: dict[int, bool] = {}
        self._transcoders: dict[int, Transcoder] = {}  # by the input stream's index
        self._damaged: set[int] = set()
        self._last_dts: dict[int, int] = {}  # by the output stream's index
        self._piped = piped
        self._packets = self._take_from(piped) if piped else self._read()
        self._waiting: tuple[float, Packet] | None = None

    def add(self, stream: Stream) -> None:
        """Give the output a track for this stream, or warn that it cannot have one."""
        kind = kind_of(stream)
        if self._is_written_afresh(stream):
            return
        if kind in ("audio", "subtitle") and not stream.codec_context:
            self._request.diagnostics.warn(
                f"The {track_name(stream)} is left out, because vfx can neither decode nor copy it."
            )
            return
        if isinstance(stream, AttachmentStream):
            added = self._muxer == "matroska" and self._add_attachment(stream)
        elif kind == "cover":
            added = self._add_cover(stream)
        elif isinstance(stream, AudioStream):
            added = self._add_sound(stream)
        elif kind == "subtitle":
            added = self._add_subtitles(stream)
        else:  # of all data tracks, FFmpeg can write only GoPro's
            is_gopro = "GoPro MET" in stream.metadata.get("handler_name", "")
            added = is_gopro and self._request.format.is_quicktime and self._copy(stream)
        if not added:
            name = self._request.format.name
            self._request.diagnostics.warn(f"{name} cannot carry the {track_name(stream)}.")

    def _is_written_afresh(self, stream: Stream) -> bool:
        """Return whether it is a timecode or chapter track, which the muxer makes by itself."""
        if stream.type != "data":
            return False
        holds_chapters = codec_name(stream) == "bin_data" and bool(self._input.chapters())
        return "timecode" in stream.metadata or holds_chapters

    def _add_sound(self, stream: AudioStream) -> bool:
        if not (stream.rate and stream.layout.nb_channels):
            return False  # a broadcast may announce a track that never begins
        if self._can_copy_sound(stream) and self._copy(stream):
            return True
        request = self._request
        sound = probe_audio(stream)
        wanted = "pcm_s24le" if request.quality == "edit" else request.format.audio[0]
        codec = audio_codec_for(sound, wanted, request.format)
        add = partial(audio_transcoder, stream, codec=codec, sound=sound, retiming=self._retiming)
        if not self._connect(stream, add):
            return False
        message = f"The {track_name(stream)} was converted to {codec}."
        if codec.startswith(("pcm", "flac")):
            request.diagnostics.note(message)
        else:
            request.diagnostics.warn(message)
        return True

    def _can_copy_sound(self, stream: AudioStream) -> bool:
        codec = codec_name(stream)
        source_muxer = self._input.format.name
        if codec not in self._request.format.audio:
            return False
        if self._request.quality == "edit" and not codec.startswith("pcm"):
            return False
        if self._retiming.first_sample_at is not None:
            # Only an edit list can cut inside a packet, and it needs the packet's exact time.
            counts_samples = (1 / (stream.time_base or 1)) % stream.rate == 0
            if not (self._retiming.hides_preroll and counts_samples):
                return False
        if self._muxer == "avi" and source_muxer != "avi":
            # AVI has no timestamps, so its sound must begin exactly with the file.
            return not (stream.start_time or self._retiming.offset or codec == "aac")
        if self._muxer == "matroska" and codec.startswith(("pcm_s16", "pcm_s24")):
            # Matroska keeps only the number of PCM's channels, while FLAC keeps their layout.
            names = names_of(stream.layout)
            if 2 < len(names) <= 8:
                return bool(places_in(guessed_layout(stream.layout), names))
        if codec == "aac" and source_muxer in ("mpegts", "aac") and self._muxer != "mpegts":
            # Other containers describe AAC once, in their header.
            if self._request.pipe and self._muxer != "nut":
                return False  # which is sent before the first packet has told what it is
            return not probe_audio(stream).changes
        return True

    def _add_subtitles(self, stream: Stream) -> bool:
        codecs = self._request.format.subtitles
        if codec_name(stream) in codecs:
            return self._copy(stream)
        if not (stream.codec_context.codec.text_sub and codecs and self._muxer != "mpegts"):
            return False
        add = partial(subtitle_transcoder, stream, codec=codecs[0], retiming=self._retiming)
        if not self._connect(stream, add):
            return False
        self._request.diagnostics.note(f"Subtitles were converted to {codecs[0]}.")
        return True

    def _add_attachment(self, stream: AttachmentStream) -> bool:
        name = stream.name or f"attachment-{stream.index}"
        mime_type = stream.mimetype or "application/octet-stream"
        new = self._output.add_stream_from_template(stream)
        new.metadata.clear()
        copy_stream_tags(stream, new, self._request)
        new.metadata.update(filename=name, mimetype=mime_type)
        self.carried[stream.index] = True
        return True

    def _add_cover(self, stream: Stream) -> bool:
        codec = codec_name(stream)
        if codec not in _COVER_CODECS.get(self._muxer, ()):
            return False
        packet = self._first_packet(stream)
        if packet is None:
            return False
        picture = bytes(packet) if self._request.keep_location else public_cover(bytes(packet))
        if picture != bytes(packet):
            note_location_dropped(self._request)
        if self._muxer == "mp4":
            return self._connect(stream, partial(_cover_track, stream, picture))
        suffix, mime_type = ("png", "image/png") if codec == "png" else ("jpg", "image/jpeg")
        name = stream.metadata.get("filename", f"cover.{suffix}")
        self._output.add_attachment(name, mime_type, picture)
        self.carried[stream.index] = True
        return True

    def _first_packet(self, stream: Stream) -> Packet | None:
        if self._piped:
            waiting = self._piped.other_packets.copy()  # which another thread adds to
            return next((packet for packet in waiting if packet.stream is stream), None)
        with opened(Path(self._input.name)) as again:
            return next(packets(again, [again.streams[stream.index]]), None)

    def _connect(self, old: Stream, add: _AddStream) -> bool:
        """Add a track for a stream, and return whether the muxer accepts it."""
        # A stream cannot be removed again, and one with a bad header would cost the whole file.
        try:
            with av.open(BytesIO(), "w", self._muxer) as trial:
                copy_stream_tags(old, add(trial)[0], self._request)
                trial.start_encoding()
        except (av.FFmpegError, ValueError):
            return False
        new, self._transcoders[old.index] = add(self._output)
        copy_stream_tags(old, new, self._request)
        self.carried[old.index] = False
        return True

    def _copy(self, stream: Stream) -> bool:
        return self._connect(stream, partial(self._copier, stream))

    def _copier(self, stream: Stream, output: OutputContainer) -> tuple[Stream, Transcoder]:
        new = output.add_stream_from_template(stream, opaque=True)
        offset = round(self._retiming.offset / (stream.time_base or 1))
        # Up to here a packet needs only the offset, which saves a long file seconds of fractions.
        uncut_until = -math.inf if self._retiming.cuts else edited_end(stream) or math.inf

        # The MP4 muxer parses these packets, and would give up the whole file for a damaged one.
        checks_sync = codec_name(stream) in ("ac3", "eac3") and self._request.format.is_quicktime

        def move(packet: Packet) -> bool:
            pts, dts = packet.pts, packet.dts
            if pts is None or dts is None or pts + (packet.duration or 1) >= uncut_until:
                return self._retiming.move(packet)
            packet.pts = pts + offset
            packet.dts = dts + offset
            return True

        def copy(packet: Packet | None) -> Iterator[Packet]:
            if packet is not None and move(packet):
                if checks_sync and memoryview(packet)[:2] != _AC3_SYNC_WORD:
                    raise Undecodable
                packet.stream = new
                yield packet

        return new, copy

    def _read(self) -> Iterator[tuple[float, Packet] | None]:
        """Yield each packet of the chosen tracks, after its time on the output's clock."""
        streams = [self._input.streams[index] for index in self._transcoders]
        if not streams:
            return
        ticks = {stream.index: float(stream.time_base or 0) for stream in streams}
        offset = float(self._retiming.offset)
        end = math.inf if self._retiming.end is None else float(self._retiming.end)
        with suppress(av.FFmpegError):  # the source has already reported any damage
            for packet in packets(self._input, streams):
                tick = ticks[packet.stream_index]
                if (packet.pts or 0) * tick > end + _INTERLEAVING:
                    return
                yield (packet.dts or 0) * tick + offset, packet

    def _take_from(self, piped: StreamSource) -> Iterator[tuple[float, Packet] | None]:
        """Like `_read`, with None whenever the next packet has yet to come."""
        while True:
            while piped.other_packets:
                packet = piped.other_packets.popleft()
                if packet.stream_index in self._transcoders and not self._drops_position(packet):
                    yield (
                        float((packet.dts or 0) * packet.time_base + self._retiming.offset),
                        packet,
                    )
            yield None

    def _drops_position(self, packet: Packet) -> bool:
        """A pipe's track cannot be searched for GPS positions beforehand, so each packet is."""
        is_kept = self._request.keep_location or packet.stream.type in ("audio", "video")
        if is_kept or not POSITION.search(memoryview(packet)):
            return False
        note_location_dropped(self._request)
        return True

    def copy_until(self, time: float) -> None:
        """Write all that belongs before `time` on the output's clock."""
        while waiting := self._waiting or next(self._packets, None):
            due, packet = waiting
            if due > time:
                self._waiting = waiting
                return
            self._waiting = None
            self._write(packet.stream.index, packet)

    def finish(self) -> None:
        """Write all that is left."""
        if self._piped and self._transcoders and self._retiming.end is not None:
            self._piped.read_tracks_until(self._retiming.end)
        self.copy_until(math.inf)
        for index in self._transcoders:
            self._write(index, None)
            if index in self._damaged and not self.carried[index]:
                self._warn_of_damage(index)

    def _write(self, index: int, packet: Packet | None) -> None:
        """Write what comes of an input stream's packet, or of its end."""
        try:
            ready = list(self._transcoders[index](packet))
        except Undecodable:
            self._damaged.add(index)
            # A recording may open inside a packet of sound, and that is no fault.
            if self.carried[index] or self._input.streams[index].type != "audio":
                self._warn_of_damage(index)
            return
        if ready:
            self.carried[index] = True
        self._mux(ready)

    def _warn_of_damage(self, index: int) -> None:
        name = track_name(self._input.streams[index])
        self._request.diagnostics.warn(
            f"The {name} is damaged. What cannot be decoded is left blank."
        )

    def _mux(self, ready: Iterable[Packet]) -> None:
        for packet in ready:
            index = packet.stream.index
            # Muxers refuse a time that stands still, as rounded ones can.
            if packet.dts is not None and packet.stream.type == "audio":
                if packet.dts <= self._last_dts.get(index, -math.inf):
                    packet.pts = packet.dts = self._last_dts[index] + 1
                self._last_dts[index] = packet.dts
            self._output.mux_one(packet)
