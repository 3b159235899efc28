"""Carrying the tracks beside a video's picture: sound, subtitles, data and attachments."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import av
from av.audio.stream import AudioStream
from av.container import InputContainer, OutputContainer
from av.stream import Disposition, Stream

from vfx.media.sink import Request
from vfx.media.video.demux import Packet, edited_end, opened, packets
from vfx.media.video.metadata import copy_stream_tags, warn_of_loss
from vfx.media.video.recode import Recoder, audio_recoder, subtitle_recoder
from vfx.media.video.retiming import Retiming

_INTERLEAVING = 30  # seconds by which one track's packets may lag another's in a file


def _codec_name(stream: Stream) -> str:
    context = stream.codec_context
    return context.codec.canonical_name if context else stream.name or "unknown"


def _track_name(stream: Stream) -> str:
    details = [_codec_name(stream)]
    if stream.language and stream.language != "und":
        details.append(stream.language)
    return f"{stream.type} track {stream.index} ({', '.join(details)})"


class Tracks:
    """Copies or converts chosen tracks of one input file, in step with the output's picture."""

    def __init__(
        self, source: InputContainer, output: OutputContainer, retiming: Retiming, request: Request
    ) -> None:
        self._input = source
        self._output = output
        self._retiming = retiming
        self._request = request
        self._muxer = request.format.muxer
        self._recoders: dict[int, Recoder] = {}  # by the input stream's index
        self._last_dts: dict[int, int] = {}  # by the output stream's index
        self._packets = self._read()
        self._waiting: tuple[float, Packet] | None = None

    def add(self, stream: Stream) -> None:
        """Give the output a track for this stream, or warn that it cannot have one."""
        if stream.type == "attachment":
            self._add_attachment(stream)
        elif stream.disposition & Disposition.attached_pic:
            self._add_cover(stream)
        elif stream.codec_context and isinstance(stream, AudioStream):
            self._add_sound(stream)
        elif stream.codec_context and stream.type == "subtitle":
            self._add_subtitles(stream)
        elif (
            "GoPro MET" in stream.metadata.get("handler_name", "") and self._request.format.rotates
        ):
            self._copy(stream)
        elif not self._is_written_afresh(stream):
            self._lose(stream)

    def _lose(self, stream: Stream) -> None:
        warn_of_loss(self._request, f"the {_track_name(stream)}")

    def _is_written_afresh(self, stream: Stream) -> bool:
        """Return whether it is a timecode or chapter track, which the muxer makes by itself."""
        if stream.type != "data":
            return False
        holds_chapters = _codec_name(stream) == "bin_data" and bool(self._input.chapters())
        return "timecode" in stream.metadata or holds_chapters

    def _add_sound(self, stream: AudioStream) -> None:
        request = self._request
        codec = _codec_name(stream)
        needs_pcm = request.quality == "edit" and not codec.startswith("pcm")
        # AVI has no timestamps, so its sound must begin exactly with the file.
        moves_into_avi = self._muxer == "avi" and self._input.format.name != "avi"
        starts_off_zero = stream.start_time or self._retiming.offset or codec == "aac"
        if codec in request.format.audio and not (
            needs_pcm or (moves_into_avi and starts_off_zero)
        ):
            self._copy(stream)
            return
        target = "pcm_s24le" if needs_pcm else request.format.audio[0]
        self._connect(stream, *audio_recoder(stream, self._output, target, self._retiming))
        message = f"The {_track_name(stream)} was converted to {target}."
        if target.startswith(("pcm", "flac")):
            request.diagnostics.note(message)
        else:
            request.diagnostics.warn(message)

    def _add_subtitles(self, stream: Stream) -> None:
        codecs = self._request.format.subtitles
        if _codec_name(stream) in codecs:
            self._copy(stream)
        elif stream.codec_context.codec.text_sub and codecs and self._muxer != "mpegts":
            self._connect(
                stream, *subtitle_recoder(stream, self._output, codecs[0], self._retiming)
            )
            self._request.diagnostics.note(f"Subtitles were converted to {codecs[0]}.")
        else:
            self._lose(stream)

    def _add_attachment(self, stream: Stream) -> None:
        if self._muxer == "matroska":
            self._output.add_stream_from_template(stream)
        else:
            warn_of_loss(self._request, f"the attachment {stream.metadata.get('filename', '')}")

    def _add_cover(self, stream: Stream) -> None:
        codec = _codec_name(stream)
        if self._muxer == "matroska" and codec in ("mjpeg", "png"):
            with opened(Path(self._input.name)) as again:
                picture = next(packets(again, [again.streams[stream.index]]))
            suffix, mime_type = ("png", "image/png") if codec == "png" else ("jpg", "image/jpeg")
            name = stream.metadata.get("filename", f"cover.{suffix}")
            self._output.add_attachment(name, mime_type, bytes(picture))
        elif self._muxer == "mp4" and codec in ("mjpeg", "png", "bmp"):
            self._copy(stream, timed=False)
        else:
            warn_of_loss(self._request, "the cover art")

    def _connect(self, old: Stream, new: Stream, recoder: Recoder) -> None:
        copy_stream_tags(old, new)
        self._recoders[old.index] = recoder

    def _copy(self, stream: Stream, timed: bool = True) -> None:
        new = self._output.add_stream_from_template(stream, opaque=True)
        offset = round(self._retiming.offset / (stream.time_base or 1))
        # Up to here a packet needs only the offset, which saves a long file seconds of fractions.
        uncut_until = -math.inf if self._retiming.cuts else edited_end(stream) or math.inf

        def move(packet: Packet) -> bool:
            pts, dts = packet.pts, packet.dts
            if pts is None or dts is None or pts + (packet.duration or 1) >= uncut_until:
                return self._retiming.move(packet)
            packet.pts = pts + offset
            packet.dts = dts + offset
            return True

        def copy(packet: Packet | None) -> Iterator[Packet]:
            if packet is not None and (not timed or move(packet)):
                packet.stream = new
                yield packet

        self._connect(stream, new, copy)

    def _read(self) -> Iterator[tuple[float, Packet]]:
        """Yield each packet of the chosen tracks, after its time on the output's clock."""
        streams = [self._input.streams[index] for index in self._recoders]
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

    def copy_until(self, time: float) -> None:
        """Write all that belongs before `time` on the output's clock."""
        while waiting := self._waiting or next(self._packets, None):
            due, packet = waiting
            if due > time:
                self._waiting = waiting
                return
            self._waiting = None
            self._mux(self._recoders[packet.stream.index](packet))

    def finish(self) -> None:
        """Write all that is left."""
        self.copy_until(math.inf)
        for recoder in self._recoders.values():
            self._mux(recoder(None))

    def _mux(self, ready: Iterable[Packet]) -> None:
        for packet in ready:
            index = packet.stream.index
            # Muxers refuse a time that stands still, as rounded ones can.
            if packet.dts is not None and packet.stream.type == "audio":
                if packet.dts <= self._last_dts.get(index, -math.inf):
                    packet.pts = packet.dts = self._last_dts[index] + 1
                self._last_dts[index] = packet.dts
            self._output.mux_one(packet)
