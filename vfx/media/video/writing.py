"""Writing video."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.video.frame import PictureType
from av.video.stream import VideoStream

from vfx.core.errors import MediaError, UsageError, nearest
from vfx.core.frame import UPRIGHT, Frame
from vfx.core.reshape import evened, upright
from vfx.media.convert import Converter, is_bright
from vfx.media.filters import Filter
from vfx.media.formats import Y4M, Format
from vfx.media.planes import Packer, site_name
from vfx.media.sink import OutputRequest, Sink
from vfx.media.video import stream_header, tags
from vfx.media.video.cropping import uncropped
from vfx.media.video.demux import Packet
from vfx.media.video.encoding import Encoding, choose, lacks_color_tags, reductions
from vfx.media.video.muxing import Muxer
from vfx.media.video.qualities import PARAMS_OPTIONS
from vfx.media.video.reading import VideoSource
from vfx.media.video.retiming import first_frame_at
from vfx.media.video.stream_header import NO_CROP, Crop

_CROPPING_MUXERS = ("mp4", "mov", "matroska")
_FIELD_ENCODERS = ("libx264", "prores_aw", "prores_ks", "mpeg2video")
# These are FFmpeg's numbers for field orders.
_TOP_FIRST = 2
_BOTTOM_FIRST = 3
_PRORES_COLOR_TAGS = slice(22, 25)  # of a packet: its primaries, transfer function and matrix


def in_video_planes(frame: Frame, request: OutputRequest) -> Frame:
    """Return a still as its video will hold it, so that it is not converted for every frame."""
    converter = Converter()
    if frame.color.from_srgb:
        frame = converter.as_srgb(frame, frame.color.depth)
    is_odd = frame.size[0] % 2 or frame.size[1] % 2
    if frame.alpha or frame.color.depth == 32 or frame.color.hdr or is_odd:
        return frame
    if request.quality == "lossless":  # for which the sink must see any conversion, to refuse it
        return frame
    return converter.reformat(frame, choose(request.format, frame, request).color)


class VideoSink(Sink):
    """Encodes frames into a video file. The first frame decides how."""

    def __init__(self, path: Path, request: OutputRequest) -> None:
        super().__init__(path, request)
        self._video = request.source if isinstance(request.source, VideoSource) else None
        self._muxer: Muxer | None = None
        self._encoding: Encoding | None = None
        self._converter = Converter()
        video = self._video
        has_side_data = video and (video.side_data_names or video.index.captioned)
        may_get_some = video and video.is_stream and video.codec != "rawvideo"
        self._pack = Packer(keep_side_data=bool(has_side_data or may_get_some))
        self._crop = video.crop if video and request.keeps_margins else NO_CROP
        self._mark_fields: Filter | None = None
        self._makes_pixels_square = False
        self._first_frame_at = first_frame_at(request)
        self._durations: dict[int, int] = {}  # of the frames inside the encoder, by their pts
        self._last_pts = -(2**62)
        self._frame_count = 0

    @contextmanager
    def _encoder_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError:
            raise  # the disk's fault, not the encoder's
        except (av.FFmpegError, ValueError) as error:
            codec = self._encoding.codec if self._encoding else "the encoder"
            reason = getattr(error, "strerror", None) or error
            raise MediaError(
                f"{codec} could not write this {self.request.format.name}: {reason}. "
                "Check the encoder options and the picture's size, or try another format."
            ) from error

    def write(self, frame: Frame) -> None:
        with self._encoder_errors():
            if self._video and any(self._crop):
                frame = uncropped(frame, self._crop, self._video.stored_color)
            encoding = self._encoding or self._open(frame)
            converted = self._converted(frame, encoding)
            self._send(replace(converted, decoded=frame.decoded), encoding)

    def _send(self, frame: Frame, encoding: Encoding) -> None:
        """Write a frame that has been converted."""
        packed = self._pack(frame)
        if self._mark_fields:
            packed = self._mark_fields(packed)
        context = self._stream.codec_context
        packed.colorspace = context.colorspace
        packed.color_range = context.color_range
        packed.color_trc = encoding.color.transfer
        packed.color_primaries = encoding.color.primaries
        packed.pict_type = PictureType.NONE  # or the source's frame types would be forced

        tick = self.request.tick
        pts = max(round((frame.time + self._first_frame_at) / tick), self._last_pts + 1)
        packed.time_base = tick
        packed.pts = self._last_pts = pts
        packed.duration = self._durations[pts] = max(round(frame.duration / tick), 1)
        self._frame_count += 1
        self._encode(packed)

    def _encode(self, frame: av.VideoFrame | None) -> None:
        assert self._muxer
        for packet in self._stream.encode(frame):
            if frame is None and self._frame_count <= 2:  # x265 gives so short a clip no dts
                packet.dts = packet.pts
            packet.duration = self._durations.pop(packet.pts or 0, packet.duration)
            if self._stream.codec_context.name == "prores_aw":
                self._correct_prores_tags(packet)
            self._muxer.write(packet)

    def _correct_prores_tags(self, packet: Packet) -> None:
        """Write the colour tags into a frame, since the encoder puts 0 for those it does not know."""
        context = self._stream.codec_context
        color_tags = context.color_primaries, context.color_trc, context.colorspace
        memoryview(packet)[_PRORES_COLOR_TAGS] = bytes(color_tags)

    def _oriented(self, frame: Frame) -> Frame:
        """Turn the frame upright, unless the format has a tag for its rotation."""
        return frame if self.request.format.rotates else upright(frame)

    def _converted(self, frame: Frame, encoding: Encoding) -> Frame:
        """Return the frame in the shape and the colour space that the encoder takes."""
        if self._makes_pixels_square:
            frame = self.request.squared(frame)
        frame = self._oriented(frame)
        loses_hdr = frame.color.hdr and not encoding.color.hdr
        if frame.color.from_srgb or frame.color.depth == 32 or loses_hdr:
            frame = self._converter.as_srgb(frame, min(frame.color.depth, 16))
        frame = frame.with_alpha() if encoding.alpha else self.request.opaque(frame)
        if encoding.needs_even_size:
            frame = evened(frame)
        if _needs_two_more_rows(frame, encoding):
            frame = _with_two_more_rows(frame)
        return self._converter.reformat(frame, encoding.color)

    def _open(self, first: Frame) -> Encoding:
        request = self.request
        oriented = self._oriented(first)
        self._encoding = encoding = choose(request.format, oriented, request)
        # PyAV cannot set Matroska's own pixel shape, so there only the codec can carry it.
        has_aspect_tag = (
            request.format.is_quicktime
            or request.format is Y4M
            or encoding.codec.startswith("libx26")
        )
        self._makes_pixels_square = request.pixel_aspect != 1 and not has_aspect_tag
        converted = self._converted(first, encoding)
        crop = self._crop
        if converted.size[1] >= oriented.size[1] + 2 and request.format.muxer in _CROPPING_MUXERS:
            crop = Crop(bottom=converted.size[1] - oriented.size[1])
        self._report_reductions(oriented, converted, encoding, hides_padding=crop != self._crop)
        self._start(first, converted, encoding, crop)
        return encoding

    def _start(self, first: Frame, converted: Frame, encoding: Encoding, crop: Crop) -> None:
        """Open the encoder, and write the file's header."""
        request = self.request
        self._muxer = Muxer(self.path, request)
        try:
            stream = self._muxer.container.add_stream(
                encoding.codec, request.rate, time_base=request.tick
            )
        except ValueError:
            raise UsageError(
                f"{request.format.name} cannot hold {encoding.codec}. "
                "Choose another extension or --codec."
            ) from None
        assert isinstance(stream, VideoStream)
        self._stream = stream
        stream_header.describe(stream, converted.size, crop, self._header_elements(first, encoding))
        self._describe_shape(converted, self._pixel_aspect(first))
        self._describe_color(converted)
        self._start_encoder(converted, encoding)
        self._muxer.start(stream)

    def _header_elements(self, first: Frame, encoding: Encoding) -> stream_header.Elements:
        """Return what the source's container says of its picture that is true of the output's."""
        if not self._video:
            return {}
        header = self._video.stream_header
        elements = header.mastering() if encoding.color.hdr else {}
        # Bars or a crop would put every part of a 360° or 3D picture in the wrong place.
        if first.geometry.box == (0, 0, first.geometry.aspect, 1):
            elements |= header.projection(self.request.format.muxer)
        return elements

    def _report_reductions(
        self, before: Frame, after: Frame, encoding: Encoding, hides_padding: bool
    ) -> None:
        """Warn of all that the picture loses on its way into the encoder."""
        request = self.request
        lost = reductions(request.source, after.color)
        if is_bright(before) and not after.color.hdr:
            lost.append("highlights above white were tone-mapped")
        if self._makes_pixels_square:
            lost.append("pixels were made square, since this format has no tag for their shape")
        elif after.size != before.size and not hides_padding:
            needs = "interlaced 4:2:0" if after.interlaced else "4:2:0"
            lost.append("the size grew to {}x{}, which {} needs".format(*after.size, needs))
        if request.quality == "lossless" and not (request.codec or request.pix_fmt):
            converts = before.color.from_srgb or before.color.yuv != after.color.yuv
            if lost or converts or (before.alpha and not after.alpha):
                why = lost[0] if lost else "its colours would have to be converted"
                raise UsageError(f"--quality lossless is refused: {why}.")
        if lacks_color_tags(request.format, encoding.codec) and _is_misread(after, request.format):
            name = request.format.name
            lost.append(f"the colour tags cannot be carried in {name}, so players will guess wrong")
        for loss in lost:
            request.diagnostics.warn(f"{loss[0].upper()}{loss[1:]}.")

    def _pixel_aspect(self, first: Frame) -> Fraction:
        """Return the shape that the source's pixels have once they are converted."""
        aspect = Fraction(1) if self._makes_pixels_square else self.request.pixel_aspect
        is_transposed = first.geometry.orientation.swap and not self.request.format.rotates
        return 1 / aspect if is_transposed else aspect

    def _is_bottom_field_first(self) -> bool:
        return self._video is not None and self._video.bottom_field_first

    def _describe_shape(self, frame: Frame, pixel_aspect: Fraction) -> None:
        context = self._stream.codec_context
        context.width, context.height = frame.size
        context.sample_aspect_ratio = pixel_aspect
        if frame.geometry.orientation != UPRIGHT:
            self._stream.set_display_matrix(tags.display_matrix(frame.geometry.orientation))
        if frame.interlaced:
            bottom_first = self._is_bottom_field_first()
            self._mark_fields = Filter([("setfield", "bff" if bottom_first else "tff")])
            context.field_order = _BOTTOM_FIRST if bottom_first else _TOP_FIRST

    def _describe_color(self, frame: Frame) -> None:
        """Tag the stream. A source with no tags stays so, unless players would now guess wrong."""
        context = self._stream.codec_context
        color = frame.color
        has_matrix_tag = has_range_tag = True
        if self._video and self._video.first.color.yuv:
            has_matrix_tag = self._video.has_matrix_tag
            has_range_tag = self._video.has_range_tag
        if has_matrix_tag or color.matrix != tags.usual_matrix(*frame.size):
            context.colorspace = color.matrix
        if has_range_tag or color.full_range:
            context.color_range = tags.FULL_RANGE if color.full_range else tags.LIMITED_RANGE
        context.color_trc = color.transfer
        context.color_primaries = color.primaries

    def _start_encoder(self, frame: Frame, encoding: Encoding) -> None:
        request = self.request
        context = self._stream.codec_context
        _check_option_names(context, encoding)
        context.pix_fmt = encoding.pix_fmt
        context.thread_type = "AUTO"
        if context.codec.canonical_name == "hevc" and request.format.is_quicktime:
            context.codec_tag = "hvc1"  # Apple's players refuse the default
        context.options = self._encoder_options(frame, encoding)
        try:
            context.open()
        except av.FFmpegError as error:
            if not (request.codec or request.preset or request.encoder_option or request.crf):
                raise
            raise UsageError(
                f"{encoding.codec} refused to start with {encoding.options}: {error.strerror}. "
                "Check --preset, --crf and --encoder-option; "
                "a hardware encoder also needs its device."
            ) from error

    def _encoder_options(self, frame: Frame, encoding: Encoding) -> dict[str, str]:
        """Return the chosen options, with those that the picture and the container call for."""
        options = dict(encoding.options)
        if frame.color.yuv and frame.color.subsampling == (2, 2):
            options.setdefault("chroma_sample_location", site_name(frame.color))
        if self.request.format.muxer == "avi":
            options.setdefault("bf", "0")  # AVI has no timestamps by which to reorder frames
        if frame.interlaced and encoding.codec in _FIELD_ENCODERS:
            options["flags"] = "+ildct+ilme" + options.get("flags", "")
        if encoding.codec == "libx265":
            options.setdefault("a53cc", "1")  # x264 carries captions by default
        if name := PARAMS_OPTIONS.get(encoding.codec):
            quiet = "log-level=none" if encoding.codec == "libx265" else ""
            mastering = self._video.mastering.get(encoding.codec) if self._video else ""
            options[name] = ":".join(filter(None, (quiet, mastering, options.get(name))))
        return options

    def finish(self) -> None:
        with self._encoder_errors():
            self._flush()

    def _flush(self) -> None:
        self._encode(None)
        assert self._muxer
        self._muxer.finish()

    def close(self) -> None:
        if self._muxer:
            self._muxer.close()


def _needs_two_more_rows(frame: Frame, encoding: Encoding) -> bool:
    """Return whether a field of the frame would have half a row of chroma, which x264 refuses."""
    is_420 = encoding.color.subsampling == (2, 2)
    return frame.interlaced and encoding.codec == "libx264" and is_420 and frame.size[1] % 4 != 0


def _with_two_more_rows(frame: Frame) -> Frame:
    """Repeat the last row of each field."""
    planes = []
    for plane, (_, down) in zip(frame.planes, frame.shrinks, strict=True):
        planes.append(np.concatenate([plane, plane[-2:][: 2 // down]]))
    return frame.with_planes(planes)


def _is_misread(frame: Frame, format: Format) -> bool:
    """Return whether players would guess a frame's colour space wrong, where it has no tags."""
    color = frame.color
    loses_range = color.full_range and format is not Y4M  # whose only tag is for that
    has_odd_matrix = not tags.same_matrix(color.matrix, tags.usual_matrix(*frame.size))
    return color.yuv and (loses_range or color.hdr or has_odd_matrix)


def _check_option_names(context: av.VideoCodecContext, encoding: Encoding) -> None:
    supported = context.supported_options
    private = [option.name for option in supported.private]
    generic = [option.name for option in supported.generic]
    for name in encoding.options:
        if name not in private and name not in generic:
            hint = nearest(name, private or generic[:20])
            raise UsageError(f"{encoding.codec} has no option {name}. {hint}")
