"""Reading video."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from pathlib import Path
from statistics import median_low
from typing import Any

import av
from av.container import InputContainer
from av.sidedata.sidedata import Type
from av.stream import Disposition
from av.video.stream import VideoStream

from vfx.core import limits
from vfx.core.color import MATRICES, ColorSpace
from vfx.core.errors import Diagnostics, MediaError
from vfx.core.frame import Frame, Geometry
from vfx.core.reshape import centered, fitted, full_chroma, padded, scaled
from vfx.media.convert import Converter, scaling
from vfx.media.planes import Filter, pixel_format, views
from vfx.media.source import Frames, Source, damaged
from vfx.media.splice.nal import Header
from vfx.media.video import tags
from vfx.media.video.demux import opened, packets, scan
from vfx.values.times import Clock, Timecode

_ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}


class VideoSource(Source):
    still = False
    path: Path

    def __init__(self, path: Path, diagnostics: Diagnostics, salvage: bool) -> None:
        self._diagnostics, self._salvage = diagnostics, salvage
        with opened(path) as container:
            stream = _picture_stream(container, path)
            limits.check_size(stream.width, stream.height, str(path))
            self.stream_index, self.muxer = stream.index, container.format.name
            self.codec, self.profile = stream.codec_context.codec.canonical_name, stream.profile
            self.tick: Fraction = stream.time_base or Fraction(1, 90_000)
            self.pixel_aspect = stream.sample_aspect_ratio or Fraction(1)
            self._site = tags.chroma_site(stream)
            self.has_sound = bool(container.streams.audio)
            self.field_order = stream.codec_context.field_order
            self.container_start = Fraction(container.start_time or 0, av.time_base)
            labels = (
                x.items()
                for x in (
                    stream.metadata,
                    container.metadata,
                    *(s.metadata for s in container.streams),
                )
            )
            timecodes = (v for items in labels for k, v in items if k.lower() == "timecode")
            timecode = Timecode.read(next(timecodes, ""))
            rates = stream.guessed_rate, stream.average_rate
            self.header = Header.read(self.codec, stream.codec_context.extradata)
            self.index = scan(container, stream, self.header)
        if self.index.damage:
            damaged(path, self.index.damage, salvage, diagnostics)
        self.path, self._start = path, 0
        with closing(self._decoded(None, None, threaded=False)) as frames:
            decoded = next(frames, None)
        if decoded is None:
            raise MediaError(f"{path} is cut off or damaged: not one frame of it can be read.")
        limits.check_size(decoded.width, decoded.height, str(path))
        data, self.pix_fmt = tags.side_data(decoded), decoded.format.name
        self.mastering, self.dynamic_hdr = tags.mastering_of(data), tags.dynamic_hdr_of(data)
        self.captions = Type.A53_CC in data or self.muxer == "mpegts"
        self.tagged = decoded.colorspace in MATRICES, bool(decoded.color_range)
        orientation = tags.orientation_of(data)
        aspect = float(decoded.width * self.pixel_aspect / decoded.height)
        self._geometry = Geometry.of(1 / aspect if orientation.swap else aspect, orientation)
        self._interlaced = decoded.interlaced_frame and decoded.height >= 8
        super().__init__(path, _Unpacker(self._site)(decoded, self._geometry, self._interlaced))
        self.clock = replace(self._clock(decoded, *rates), timecode=timecode)
        self.origin = self._start * self.tick

    def _clock(
        self, first: av.VideoFrame, guessed: Fraction | None, average: Fraction | None
    ) -> Clock:
        index = self.index
        if not index.times:  # a raw stream has only its frame rate
            rate = guessed or average or Fraction(25)
            self.tick = 1 / rate
            return Clock(rate, index.count / rate, range(index.count), self.tick)
        self._start = first.pts if index.stamped and first.pts is not None else index.times[0]
        ticks = array("q", (at - self._start for at in index.times if at >= self._start)) or array(
            "q", [0]
        )
        gaps = [later - earlier for earlier, later in pairwise(ticks)]
        usual = median_low(gaps) * self.tick if gaps else 1 / (average or guessed or Fraction(25))
        duration = (index.end - self._start) * self.tick
        if duration <= ticks[-1] * self.tick:
            duration = ticks[-1] * self.tick + usual
        nominal = (rate for rate in (guessed, average) if rate and abs(rate * usual - 1) < 0.07)
        return Clock(next(nominal, (1 / usual).limit_denominator(1001)), duration, ticks, self.tick)

    def frames(self, start: Fraction = Fraction(0)) -> Frames:
        ticks, tick = self.clock.ticks, self.tick
        wanted = ticks[max(bisect_right(ticks, start / tick) - 1, 0)]
        unpack, converter, previous = _Unpacker(self._site), Converter(), -1
        with closing(self._from(wanted + self._start)) as decoded_frames:
            for number, decoded in enumerate(decoded_frames):
                if self.index.stamped and decoded.pts is not None:
                    at = decoded.pts - self._start
                else:
                    at = ticks[min(number, len(ticks) - 1)]
                if at < wanted:
                    continue
                previous = at = max(at, previous + 1)
                following = bisect_left(ticks, at + 1)
                end = ticks[following] * tick if following < len(ticks) else self.clock.duration
                frame = self._conformed(
                    unpack(decoded, self._geometry, self._interlaced), converter
                )
                yield replace(frame, time=at * tick, duration=max((end or 0) - at * tick, tick))

    def _from(self, stamp: int) -> "Decoded":
        """Decoded frames that include the one at `stamp`."""
        keyframes = self.index.keyframes
        before = bisect_right(keyframes, stamp) - 1
        # A seek can land late, as in a transport stream, so each try begins further back.
        for back in (0, 1, 3) if self.index.stamped else ():
            if before - back <= 0:
                break
            with closing(self._decoded(keyframes[before - back], stamp)) as frames:
                first = next(frames, None)
                if (
                    first
                    and first.pts is not None
                    and keyframes[before - back - 1] < first.pts <= stamp
                ):
                    yield first
                    yield from frames
                    return
        yield from self._decoded(None, stamp)

    def _decoded(self, seek: int | None, wanted: int | None, threaded: bool = True) -> "Decoded":
        """From the keyframe at `seek`. Before `wanted`, only the frames that others lean on."""
        with opened(self.path, muxer=self.muxer) as container:
            stream = container.streams[self.stream_index]
            assert isinstance(stream, VideoStream)
            decoder = _decoder(stream, threaded)
            # dav1d reads this setting once, and would go on skipping to the end.
            began, skips = False, self.index.stamped and self.codec != "av1"
            try:
                if seek is not None:
                    container.seek(seek, stream=stream)
                for packet in _then_flush(packets(container, [stream])):
                    if wanted is not None and skips and packet is not None:
                        decoder.skip_frame = "NONREF" if (packet.pts or 0) < wanted else "DEFAULT"
                    try:
                        frames = decoder.decode(packet)
                    except av.FFmpegError:
                        frames = []
                        if began:  # a recording may open in mid-picture, and that is no fault
                            self._damaged_at(packet)
                    for frame in frames:
                        if frame.is_corrupt:
                            self._damaged_at(packet)
                        began = True
                        yield frame
            except av.FFmpegError as error:
                if seek is None or began:
                    damaged(
                        self.path, str(error.strerror).lower(), self._salvage, self._diagnostics
                    )

    def _damaged_at(self, packet: "av.Packet[Any] | None") -> None:
        stamp = None if packet is None else packet.dts
        where = (
            "its end"
            if stamp is None
            else f"{float(max(stamp - self._start, 0) * self.tick):.2f} s"
        )
        damaged(
            self.path, f"a frame near {where} cannot be decoded", self._salvage, self._diagnostics
        )

    def _conformed(self, frame: Frame, converter: Converter) -> Frame:
        """A frame made like the first, where the stream changes on the way."""
        size = self.first.size
        if frame.size != size:
            limits.check_size(*frame.size, str(self.path))
            self._diagnostics.note(
                "The picture changes size; all of it is scaled to {}x{}.".format(*size)
            )
            inner = fitted(frame.size, size)
            inner = size if abs(inner[0] * inner[1] / (size[0] * size[1]) - 1) < 0.05 else inner
            frame = scaled(frame, inner)
            frame = frame if inner == size else padded(full_chroma(frame), centered(inner, size))
            frame = replace(frame, geometry=self._geometry)
        if frame.alpha != self.first.alpha:
            frame = (
                frame.with_alpha()
                if self.first.alpha
                else replace(frame, planes=frame.planes[:3], alpha=False)
            )
        return converter.relaid(frame, self.first.color)


Decoded = Generator[av.VideoFrame, None, None]


def _then_flush(stream: Iterator["av.Packet[Any]"]) -> Iterator["av.Packet[Any] | None"]:
    yield from stream
    yield None


def _picture_stream(container: InputContainer, path: Path) -> VideoStream:
    streams = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
    if not streams:
        raise MediaError(
            f"{path} has no picture, only sound or data. Give vfx a video or a picture."
        )
    best = container.streams.best("video")
    stream = next((s for s in streams if s is best), streams[0])
    if stream.codec_context is None:
        raise MediaError(f"{path} holds video in a codec that vfx cannot decode. Convert it first.")
    return stream


def _decoder(stream: VideoStream, threaded: bool) -> av.VideoCodecContext:
    decoder = stream.codec_context
    has_alpha = any(k.lower() == "alpha_mode" and v == "1" for k, v in stream.metadata.items())
    if has_alpha and decoder.name in _ALPHA_DECODERS:
        plain, made = decoder, av.CodecContext.create(_ALPHA_DECODERS[decoder.name], "r")
        assert isinstance(made, av.VideoCodecContext)
        decoder = made
        for tag in ("color_primaries", "color_trc", "colorspace", "color_range"):
            setattr(decoder, tag, getattr(plain, tag))
    decoder.thread_type = "AUTO" if threaded else "SLICE"
    decoder.options = {"max_pixels": str(limits.PIXELS), "err_detect": "explode"}
    return decoder


class _Unpacker:
    """Decoded frames as vfx's, over the same memory wherever their layout allows."""

    def __init__(self, site: str) -> None:
        self._site = site
        self._known: dict[tuple[object, ...], tuple[ColorSpace, bool, Filter | None]] = {}

    def __call__(self, decoded: av.VideoFrame, geometry: Geometry, interlaced: bool) -> Frame:
        key = decoded.format.name, decoded.colorspace, decoded.color_range
        if key not in self._known:
            color, alpha = tags.color_of(decoded, self._site)
            ready = decoded.format.name.replace("j", "") == pixel_format(color, alpha)
            self._known[key] = color, alpha, None if ready else Filter(scaling(color, color, alpha))
        color, alpha, relay = self._known[key]
        decoded = relay(decoded) if relay else decoded
        return Frame(views(decoded, color), color, geometry, alpha, interlaced, decoded=decoded)
