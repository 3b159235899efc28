"""Everything in a video file but its picture: sound, subtitles, chapters, tags, attachments."""

import math
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from fractions import Fraction
from typing import Any, Self

import av
from av.audio.stream import AudioStream
from av.container import OutputContainer
from av.stream import Disposition, Stream

from vfx.core.errors import VfxError
from vfx.media.audio import main_sound
from vfx.media.sink import Request, Soundtrack
from vfx.media.source import Source
from vfx.media.video.demux import edited_end, opened, packets
from vfx.media.video.reading import VideoSource
from vfx.media.video.recode import Recoder, audio_recoder, subtitle_recoder
from vfx.values.times import Clock

# These describe the old file's encoding, and would be false of the new one.
_STALE = re.compile(
    r"encoder|duration|bps|number_of_|_statistics|alpha_mode|rotate$|timecode$|vendor_id"
    r"|major_brand|minor_version|compatible_brands",
    re.IGNORECASE,
)
_MP4_TAGS = {
    *("title", "artist", "album_artist", "composer", "album", "date", "comment", "genre"),
    *("copyright", "grouping", "lyrics", "description", "synopsis", "show", "episode_id"),
    *("network", "keywords", "track", "disc", "compilation", "creation_time", "location"),
}
_PREROLL = Fraction(1, 10)  # of sound before a cut, which its decoder needs to settle


def _fresh(metadata: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in metadata.items() if not _STALE.match(name)}


def first_frame_at(source: Source, request: Request) -> Fraction:
    """Where the first frame goes on the output's clock.

    Only a cut, or a move to another kind of container, closes a gap before the first packet.
    """
    muxer, shift = request.format.muxer, Fraction(0)
    if isinstance(source, VideoSource) and not (request.start or request.audio):
        same = muxer in source.muxer.split(",")
        shift = max(source.origin - (0 if same else max(source.container_start, shift)), shift)
    if muxer == "mpegts":  # which cannot say the negative times that decoding starts at
        shift = max(shift, Fraction(7, 5))
    return round(shift / request.tick) * request.tick


class Tracks:
    """Carries a video's other tracks, or a soundtrack, to the output in step with its picture."""

    def __init__(
        self,
        source: VideoSource | Soundtrack,
        output: OutputContainer,
        video: Stream,
        request: Request,
    ) -> None:
        self._source, self._output, self._video, self._request = source, output, video, request
        self._muxer = request.format.muxer
        self._stack = ExitStack()
        self._routes: dict[int, Recoder] = {}
        self._written: dict[int, int] = {}
        self._waiting: av.Packet[Any] | None = None
        self._move = first_frame_at(request.source, request) - source.origin - request.start

    def __enter__(self) -> Self:
        source, request = self._source, self._request
        with ExitStack() as stack:
            if isinstance(source, Soundtrack):
                self._input = stack.enter_context(opened(source.path))
                self._route(main_sound(self._input))
            else:
                self._input = stack.enter_context(opened(source.path, muxer=source.muxer))
                own = self._input.streams[source.stream_index]
                self._label(self._video, own)
                for stream in self._input.streams if request.with_tracks else ():
                    if stream is not own and not (request.audio and stream.type == "audio"):
                        self._route(stream)
                if request.with_tracks:
                    self._chapters()
                self._tags(source.clock)
            self._packets, self._lead = self._read(), float(self._move)
            self._ticks = [float(stream.time_base or 0) for stream in self._input.streams]
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def _lose(self, what: str) -> None:
        self._request.diagnostics.warn(f"{self._request.format.name} cannot carry {what}.")

    def _label(self, new: Stream, old: Stream) -> None:
        new.metadata.update(_fresh(old.metadata))
        new.disposition = old.disposition

    def _route(self, stream: Stream) -> None:
        format, context = self._request.format, stream.codec_context
        codec = context.codec.canonical_name if context else stream.name or "unknown"
        language = f", {stream.language}" if stream.language not in (None, "und") else ""
        name = f"{stream.type} track {stream.index} ({codec}{language})"
        if stream.type == "attachment" or stream.disposition & Disposition.attached_pic:
            self._attach(stream, codec)
        elif context and isinstance(stream, AudioStream):
            pcm = self._request.quality == "edit" and not codec.startswith("pcm")
            # AVI has no timestamps, so its sound must begin exactly with the file.
            adrift = (
                self._muxer == "avi"
                and self._input.format.name != "avi"
                and (stream.start_time or self._move or codec == "aac")
            )
            if codec in format.audio and not (pcm or adrift):
                self._copy(stream)
            else:
                target = "pcm_s24le" if pcm else format.audio[0]
                self._add(
                    stream, *audio_recoder(stream, self._output, target, self._move, self._window)
                )
                say = (
                    self._request.diagnostics.note
                    if target.startswith(("pcm", "flac"))
                    else self._request.diagnostics.warn
                )
                say(f"The {name} was converted to {target}.")
        elif context and stream.type == "subtitle" and codec in format.subtitles:
            self._copy(stream)
        elif (
            context
            and stream.type == "subtitle"
            and context.codec.text_sub
            and format.subtitles
            and self._muxer != "mpegts"
        ):
            self._add(
                stream, *subtitle_recoder(stream, self._output, format.subtitles[0], self._moved)
            )
            self._request.diagnostics.note(f"Subtitles were converted to {format.subtitles[0]}.")
        elif "GoPro MET" in stream.metadata.get("handler_name", "") and format.rotates:
            self._copy(stream)
        elif not (
            stream.type == "data"
            and ("timecode" in stream.metadata or (codec == "bin_data" and self._input.chapters()))
        ):
            self._lose(f"the {name}")  # timecode and chapter tracks are written afresh

    def _add(self, old: Stream, new: Stream, recoder: Recoder) -> None:
        self._label(new, old)
        self._routes[old.index] = recoder

    def _copy(self, stream: Stream, timed: bool = True) -> None:
        new = self._output.add_stream_from_template(stream, opaque=True)
        shift = round(self._move / (stream.time_base or 1))
        # Up to here a packet needs only that shift, which saves a long file seconds of fractions.
        plain = -math.inf if self._window != (None, None) else edited_end(stream) or math.inf

        def copy(packet: "av.Packet[Any] | None") -> Iterator["av.Packet[Any]"]:
            if packet is None:
                return
            pts, dts = packet.pts, packet.dts
            if (
                timed
                and pts is not None
                and dts is not None
                and pts + (packet.duration or 1) < plain
            ):
                packet.pts, packet.dts = pts + shift, dts + shift
            elif timed and not self._moved(packet):
                return
            packet.stream = new
            yield packet

        self._add(stream, new, copy)

    def _attach(self, stream: Stream, codec: str) -> None:
        cover = stream.type != "attachment"
        if self._muxer == "matroska" and not cover:
            self._output.add_stream_from_template(stream)
        elif self._muxer == "matroska" and codec in ("mjpeg", "png"):
            with opened(self._source.path) as again:
                picture = next(packets(again, [again.streams[stream.index]]))
            kind = codec.removeprefix("m")
            name = stream.metadata.get("filename", f"cover.{kind.replace('jpeg', 'jpg')}")
            self._output.add_attachment(name, f"image/{kind}", bytes(picture))
        elif self._muxer == "mp4" and cover and codec in ("mjpeg", "png", "bmp"):
            self._copy(stream, timed=False)
        else:
            self._lose(
                "the cover art"
                if cover
                else f"the attachment {stream.metadata.get('filename', '')}"
            )

    @property
    def _window(self) -> tuple[Fraction | None, Fraction | None]:
        """The part to keep, on the input file's clock."""
        start, end, origin = self._request.start, self._request.end, self._source.origin
        if isinstance(self._source, Soundtrack):  # which stops when the picture does
            end = end or self._request.length
        return origin + start if start else None, None if end is None else origin + end

    def _moved(self, packet: "av.Packet[Any]") -> bool:
        """Put a packet on the output's clock, and say whether it belongs there."""
        if packet.pts is None:
            return self._window == (None, None)
        tick, (first, last) = packet.time_base, self._window
        start, end = packet.pts * tick, (packet.pts + (packet.duration or 0)) * tick
        sound = packet.stream.type == "audio"
        if sound and (edit := edited_end(packet.stream)):
            last = min(edit * tick, last or edit * tick)
        # Only an edit list can hide the sound that comes before a cut.
        lead = _PREROLL if sound and self._request.format.rotates else 0
        if (first is not None and end <= first - lead) or (last is not None and start >= last):
            return False
        if sound and not lead and first is not None and start < first:
            return False
        if not sound and (first is not None or last is not None):
            start, end = max(start, first or start), min(end, last or end)
            packet.pts = packet.dts = round(start / tick)
            packet.duration = round((end - start) / tick)
        elif last is not None and end > last:
            packet.duration = max(round((last - start) / tick), 1)
        packet.pts += round(self._move / tick)
        packet.dts = packet.pts if packet.dts is None else packet.dts + round(self._move / tick)
        return True

    def _chapters(self) -> None:
        (first, last), kept = self._window, []
        for chapter in self._input.chapters():
            tick = chapter["time_base"] or Fraction(1, 1000)
            start, end = chapter["start"] * tick, chapter["end"] * tick
            start, end = max(start, first or start), min(end, last or end)
            if end > start or self._window == (None, None):
                chapter["start"], chapter["end"] = (
                    max(round((at + self._move) / tick), 0) for at in (start, end)
                )
                kept.append(chapter)
        if kept and self._muxer in ("avi", "mpegts"):
            self._lose("the chapters")
        elif kept:
            self._output.set_chapters(kept)

    def _tags(self, clock: Clock) -> None:
        tags = _fresh(self._input.metadata)
        unusual = sorted(
            name
            for name in tags
            if name.lower() not in _MP4_TAGS and not name.startswith("location-")
        )
        covered = any(s.disposition & Disposition.attached_pic for s in self._output.streams)
        if self._request.format.rotates and unusual and not covered:
            self._output.container_options["movflags"] += "+use_metadata_tags"
        elif (self._request.format.rotates and unusual) or (self._muxer == "mpegts" and tags):
            self._lose(f"the tags {', '.join(unusual if covered else tags)}")
        self._output.metadata.update(tags)
        timecode = self._request.timecode or clock.timecode
        if timecode and self._muxer in ("avi", "mpegts"):
            self._lose("the timecode")
        elif timecode and clock.rate:
            try:
                first = timecode.plus(int(clock.frame_at(self._request.start)), clock.rate)
                rate = self._request.rate
                frames = first.frames * round(rate) // round(clock.rate)
                label = first._replace(
                    frames=frames,
                    drop=first.drop and rate.denominator == 1001 and round(rate) % 30 == 0,
                )
                self._video.metadata["timecode"] = str(label)
            except VfxError:
                self._lose(f"the timecode {timecode}, which does not fit the frame rate")

    def _read(self) -> Iterator["av.Packet[Any]"]:
        streams = [self._input.streams[index] for index in self._routes]
        last = self._window[1]
        with suppress(av.FFmpegError):  # the source has already reported any damage
            for packet in packets(self._input, streams) if streams else ():
                if last is not None and (packet.pts or 0) * packet.time_base > last + 30:
                    return
                yield packet

    def copy_until(self, time: float | None) -> None:
        """Write all that belongs before `time` on the output's clock, or all that is left."""
        while packet := self._waiting or next(self._packets, None):
            if self._waiting is None:
                self._waiting = packet
                self._due = (packet.dts or 0) * self._ticks[packet.stream_index] + self._lead
            if time is not None and self._due > time:
                return
            self._waiting = None
            self._mux(self._routes[packet.stream.index](packet))
        for recoder in self._routes.values() if time is None else ():
            self._mux(recoder(None))

    def _mux(self, ready: Iterable["av.Packet[Any]"]) -> None:
        for packet in ready:
            index = packet.stream.index
            # Muxers refuse a time that stands still, as rounded ones can.
            if packet.dts is not None and packet.stream.type == "audio":
                if packet.dts <= self._written.get(index, -math.inf):
                    packet.pts = packet.dts = self._written[index] + 1
                self._written[index] = packet.dts
            self._output.mux_one(packet)
