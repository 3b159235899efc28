"""Reading video."""

import math
from bisect import bisect_right
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import chain
from pathlib import Path

import av
from av.container import InputContainer
from av.sidedata.sidedata import Type
from av.video.stream import VideoStream

from vfx.core import files, limits
from vfx.core.color import MATRICES
from vfx.core.errors import Diagnostics, MediaError
from vfx.core.frame import Frame, Geometry, Orientation
from vfx.core.reshape import centered, fitted, full_chroma, padded, scaled
from vfx.media.convert import Converter
from vfx.media.source import Extras, Frames, Source, damaged
from vfx.media.video import location, tags
from vfx.media.video.decoding import Unpacker, decoder_for, picture_stream
from vfx.media.video.demux import Packet, is_quicktime, opened, packets
from vfx.media.video.index import DEFAULT_RATE, scan
from vfx.media.video.nal import DecoderConfig
from vfx.media.video.stream_header import NO_CROP, StreamHeader
from vfx.media.video.streams import timecode_of
from vfx.values.times import Clock

DecodedFrames = Generator[av.VideoFrame, None, None]

_BOTTOM_FIRST = (3, 5)  # of FFmpeg's field orders


class VideoSource(Source):
    """A video file. Its packets are indexed once, and each reading opens the file anew."""

    still = False
    path: Path

    def __init__(
        self, path: Path, diagnostics: Diagnostics, salvage: bool, muxer: str = ""
    ) -> None:
        """Giving its `muxer` saves decoding a frame, if only the pixels and their times matter."""
        self.path = path
        self._diagnostics = diagnostics
        self._salvage = salvage
        self._first_pts = 0
        self.stamp = files.stamp_of(path)
        with files.unchanged(path, self.stamp), opened(path, muxer=muxer) as container:
            stream = self._read_container(container)
            self.index = scan(container, stream, self.config)
        if self.index.damage:
            self._report_damage(self.index.damage)
        with closing(self._decode(threaded=False)) as frames:
            decoded = next(frames, None)
        self._describe(decoded)

    def _read_container(self, container: InputContainer) -> VideoStream:
        """Take in all that the container's header says, and return its picture's stream."""
        stream = picture_stream(container, self.path)
        limits.check_size(stream.width, stream.height, str(self.path))
        self.stream_index = stream.index
        self.muxer = container.format.name
        self.is_quicktime = is_quicktime(container)
        self.codec = stream.codec_context.codec.canonical_name
        self.profile = stream.profile
        self.tick: Fraction = stream.time_base or Fraction(1, 90_000)
        self.pixel_aspect = stream.sample_aspect_ratio or Fraction(1)
        self.has_sound = bool(container.streams.audio)
        self.bottom_field_first = stream.codec_context.field_order in _BOTTOM_FIRST
        self.container_start = Fraction(container.start_time or 0, av.time_base)
        self.config = DecoderConfig.read(self.codec, stream.codec_context.extradata)
        self.stream_header = StreamHeader.of(stream)
        self._timecode = timecode_of(container, stream)
        self._has_subtitles = bool(container.streams.subtitles)
        self._has_chapters = bool(container.chapters())
        self._guessed_rate = stream.guessed_rate
        self._average_rate = stream.average_rate
        return stream

    def _describe(self, decoded: av.VideoFrame | None) -> None:
        """Take in all that the first frame says."""
        if decoded is None:
            raise MediaError(f"{self.path} is cut off or damaged: not one frame of it can be read.")
        limits.check_size(decoded.width, decoded.height, str(self.path))
        side_data = tags.side_data(decoded)
        self._read_frame_tags(decoded, side_data)
        self._read_shape(decoded, tags.orientation_of(side_data))
        first = self._new_unpacker()(decoded)
        super().__init__(self.path, first, Extras(depth=first.color.depth))
        self.clock = replace(self._clock(decoded), timecode=self._timecode)
        self.origin = self._first_pts * self.tick
        self.has_captions = self.has_captions_between(Fraction(0), None)
        present = {
            "subtitles": self._has_subtitles,
            "chapters": self._has_chapters,
            tags.CAPTIONS: self.has_captions,
            "360° or 3D tags": bool(self.stream_header.projection("matroska")),
        }
        self.video_only = [name for name, is_present in present.items() if is_present]

    def _read_frame_tags(self, decoded: av.VideoFrame, side_data: tags.SideData) -> None:
        self.pix_fmt = decoded.format.name
        self.mastering = tags.mastering_of(side_data)
        self.dynamic_hdr = tags.dynamic_hdr_of(side_data)
        self.side_data_names = tags.side_data_names(side_data)
        has_exif_position = any(name.endswith("GPSLatitude") for name in decoded.metadata)
        camera_data = side_data.get(Type.SEI_UNREGISTERED, b"")
        self.has_position_in_frames = has_exif_position or location.is_in_camera_data(camera_data)
        self.has_matrix_tag = decoded.colorspace in MATRICES
        self.has_range_tag = bool(decoded.color_range)

    def _read_shape(self, decoded: av.VideoFrame, orientation: Orientation) -> None:
        self.stored_size = decoded.width, decoded.height
        crop = self.stream_header.crop
        self.crop = crop = crop if crop.applies_to(*self.stored_size) else NO_CROP
        width = decoded.width - crop.left - crop.right
        height = decoded.height - crop.top - crop.bottom
        if crop.top % 2:  # the first row that is shown belongs to the other field
            self.bottom_field_first = not self.bottom_field_first
        geometry = Geometry.of_stored(float(width * self.pixel_aspect), height, orientation)
        interlaced = decoded.interlaced_frame and height >= 8
        chroma_site = self.stream_header.chroma_site
        self.stored_color, _ = tags.color_of(decoded, chroma_site)
        self._new_unpacker = partial(Unpacker, chroma_site, geometry, interlaced, crop)

    @property
    def subsampling(self) -> tuple[int, int]:
        return self.stored_color.subsampling

    def has_captions_between(self, start: Fraction, end: Fraction | None) -> bool:
        if not self.index.captioned or not self.index.has_timestamps:
            return bool(self.index.captioned) or tags.CAPTIONS in self.side_data_names
        first = self._first_pts + math.ceil(start / self.tick)
        stop = math.inf if end is None else self._first_pts + math.ceil(end / self.tick)
        return any(first <= pts < stop for pts in self.index.captioned)

    def require_unchanged(self) -> None:
        """Fail if the file is no longer the one that was indexed."""
        files.require_unchanged(self.path, self.stamp)

    @contextmanager
    def opened(self, all_tags: bool = False) -> Iterator[InputContainer]:
        """Open the file again, and watch it for as long as it is open."""
        self.require_unchanged()
        with (
            files.unchanged(self.path, self.stamp),
            opened(self.path, muxer=self.muxer, all_tags=all_tags) as container,
        ):
            yield container

    def _clock(self, first: av.VideoFrame) -> Clock:
        index, guessed, average = self.index, self._guessed_rate, self._average_rate
        if not index.times:  # a raw stream has only its frame rate
            rate = guessed or average or DEFAULT_RATE
            self.tick = 1 / rate
            return Clock(rate, index.count / rate, range(index.count), self.tick)

        first_pts = first.pts if index.has_timestamps else None
        self._first_pts = index.times[0] if first_pts is None else first_pts
        return index.clock(self._first_pts, self.tick, guessed, average)

    def frames(self, start: Fraction = Fraction(0)) -> Frames:
        return self._frames_from(start, None)

    def frames_between(self, start: Fraction, end: Fraction | None) -> Frames:
        """Yield those frames, and where that is safe, decode no packet that comes after them."""
        reached = start
        if end is not None and self._has_a_packet_for_each_frame():
            last = self.index.last_packet_before(self._first_pts + end / self.tick)
            with closing(self._frames_from(start, last)) as frames:
                for frame in frames:
                    if start <= frame.time < end:
                        reached = frame.time + frame.duration
                        yield frame
        # A decoder that is stopped early hides an error in its last packets, and only gives fewer
        # frames. Reading on as usual reports it.
        if end is None or reached < end:
            yield from super().frames_between(reached, end)

    def _has_a_packet_for_each_frame(self) -> bool:
        """Return whether that is certain. Fields, and MPEG-4's packed frames, break the rule."""
        index = self.index
        has_distinct_times = index.has_timestamps and 0 < index.count == len(index.times)
        return has_distinct_times and self.config is not None and not self.first.interlaced

    def _frames_from(self, start: Fraction, last: int | None) -> Frames:
        """Yield the frames from `start` on. `last` is the pts of the last packet to decode."""
        ticks = self.clock.ticks
        wanted = ticks[max(bisect_right(ticks, start / self.tick) - 1, 0)]
        unpack = self._new_unpacker()
        converter = Converter()
        previous = -1
        with closing(self._decode_from(wanted + self._first_pts, last)) as decoded_frames:
            for number, decoded in enumerate(decoded_frames):
                if self.index.has_timestamps and decoded.pts is not None:
                    at = decoded.pts - self._first_pts
                else:
                    at = ticks[min(number, len(ticks) - 1)]
                if at < wanted:
                    continue
                at = max(at, previous + 1)
                previous = at
                frame = self._like_the_first(unpack(decoded), converter)
                yield replace(frame, time=at * self.tick, duration=self._duration_at(at))

    def _duration_at(self, at: int) -> Fraction:
        """Return how long the frame that starts at this tick is shown."""
        ticks = self.clock.ticks
        following = bisect_right(ticks, at)
        end = ticks[following] * self.tick if following < len(ticks) else self.clock.duration
        return max((end or 0) - at * self.tick, self.tick)

    def _decode_from(self, pts: int, last: int | None) -> DecodedFrames:
        """Yield decoded frames, beginning no later than the one at `pts`."""
        keyframes = self.index.keyframes
        nearest = bisect_right(keyframes, pts) - 1
        # A seek can land late, as in a transport stream, so each try begins further back.
        for number in (nearest, nearest - 1, nearest - 3):
            if number <= 0 or not self.index.has_timestamps:
                break
            with closing(self._decode(keyframes[number], pts, last)) as frames:
                first = next(frames, None)
                if first and first.pts is not None and keyframes[number - 1] < first.pts <= pts:
                    yield first
                    yield from frames
                    return
        yield from self._decode(None, pts, last)

    def _decode(
        self,
        seek: int | None = None,
        wanted: int | None = None,
        last: int | None = None,
        threaded: bool = True,
    ) -> DecodedFrames:
        """Decode from the keyframe at `seek`. Before `wanted`, only reference frames are decoded."""
        # dav1d reads the skip setting once, and would go on skipping to the end.
        if not self.index.has_timestamps or self.codec == "av1":
            wanted = None
        began = False
        with self.opened() as container:
            stream = container.streams[self.stream_index]
            assert isinstance(stream, VideoStream)
            decoder = decoder_for(stream, threaded)
            try:
                if seek is not None:
                    container.seek(seek, stream=stream)
                coded = _up_to(packets(container, [stream]), last)
                for frame in self._decoded(decoder, coded, wanted):
                    began = True
                    yield frame
            except av.FFmpegError as error:
                if seek is None or began:
                    self._report_damage(str(error.strerror).lower())

    def _decoded(
        self, decoder: av.VideoCodecContext, coded: Iterable[Packet], wanted: int | None = None
    ) -> DecodedFrames:
        began = False
        for packet in chain(coded, [None]):
            if wanted is not None and packet is not None:
                decoder.skip_frame = "NONREF" if (packet.pts or 0) < wanted else "DEFAULT"
            if packet is not None:
                self._skip_damaged_metadata(packet)
            try:
                frames = decoder.decode(packet)
            except av.FFmpegError:
                if began:  # a recording may open in mid-picture, and that is no fault
                    self._report_bad_frame(packet)
                continue
            for frame in frames:
                if frame.is_corrupt:
                    self._report_bad_frame(packet)
                began = True
                self.require_unchanged()  # here too, since few readers go on to the end
                yield frame

    def _skip_damaged_metadata(self, packet: Packet) -> None:
        if self.config and self.config.blank_damaged_sei(memoryview(packet)):
            self._diagnostics.warn(f"Damaged metadata in the frames of {self.path} was ignored.")

    def _report_damage(self, how: str) -> None:
        self.require_unchanged()
        damaged(self.path, how, self._salvage, self._diagnostics)

    def _report_bad_frame(self, packet: Packet | None) -> None:
        where = "its end"
        if packet is not None and packet.dts is not None:
            where = f"{float(max(packet.dts - self._first_pts, 0) * self.tick):.2f} s"
        self._report_damage(f"a frame near {where} cannot be decoded")

    def _like_the_first(self, frame: Frame, converter: Converter) -> Frame:
        """Give a frame the first one's size and layout, since a stream can change on the way."""
        if frame.size != self.first.size:
            frame = self._fitted_to_the_first(frame)
        if self.first.alpha:
            frame = frame.with_alpha()
        elif frame.alpha:
            frame = replace(frame, planes=frame.planes[:3], alpha=False)
        return converter.reformat(frame, self.first.color)

    def _fitted_to_the_first(self, frame: Frame) -> Frame:
        limits.check_size(*frame.size, str(self.path))
        width, height = size = self.first.size
        self._diagnostics.note(
            f"The picture changes size; all of it is scaled to {width}x{height}."
        )
        inner = fitted(frame.size, size)
        coverage = inner[0] * inner[1] / (width * height)
        if coverage > 0.95:  # a slight stretch shows less than thin bars would
            frame = scaled(frame, size)
        else:
            frame = padded(full_chroma(scaled(frame, inner)), centered(inner, size))
        return replace(frame, geometry=self.first.geometry)


def _up_to(coded: Iterable[Packet], last_pts: int | None) -> Iterator[Packet]:
    for packet in coded:
        yield packet
        if last_pts is not None and packet.pts == last_pts:
            return
