"""Writing video."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
from av.video.frame import PictureType
from av.video.stream import VideoStream

from vfx.core.errors import MediaError, UsageError, nearest
from vfx.core.frame import UPRIGHT, Frame
from vfx.core.reshape import evened, upright
from vfx.media.convert import Converter, is_bright
from vfx.media.planes import Filter, Packer, site_name
from vfx.media.sink import Request, Sink
from vfx.media.video import tags
from vfx.media.video.encoding import Encoding, choose, reductions
from vfx.media.video.muxing import Muxer
from vfx.media.video.reading import VideoSource
from vfx.media.video.tracks import first_frame_at

_PARAMS = {"libx265": "x265-params", "libsvtav1": "svtav1-params"}
_BOTTOM_FIRST = (3, 5)  # of FFmpeg's field orders


def in_video_planes(frame: Frame, request: Request) -> Frame:
    """A still as its video will hold it, so that it is converted once and not for every frame."""
    converter = Converter()
    if frame.color.from_srgb:
        frame = converter.as_srgb(frame, frame.color.depth)
    if frame.alpha or frame.color.depth == 32 or frame.size[0] % 2 or frame.size[1] % 2:
        return frame
    return converter.relaid(frame, choose(request.format, frame, request).color)


class VideoSink(Sink):
    def __init__(self, path: Path, request: Request) -> None:
        super().__init__(path, request)
        self._video = request.source if isinstance(request.source, VideoSource) else None
        self._muxer: Muxer | None = None
        self._converter, self._pack = (
            Converter(),
            Packer(bool(self._video and self._video.captions)),
        )
        self._encoding: Encoding | None = None
        self._durations: dict[int, int] = {}
        self._last, self._count = -(2**62), 0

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
            if self._encoding is None:
                self._open(frame)
            assert self._encoding
            packed = self._pack(self._fitted(frame, self._encoding))
            if self._mark:
                packed = self._mark(packed)
            color, context, tick = (
                self._encoding.color,
                self._stream.codec_context,
                self.request.tick,
            )
            packed.colorspace, packed.color_range = context.colorspace, context.color_range
            packed.color_trc, packed.color_primaries = color.transfer, color.primaries
            packed.pict_type, packed.time_base = PictureType.NONE, tick
            self._last = packed.pts = max(round((frame.time + self._shift) / tick), self._last + 1)
            self._durations[packed.pts] = packed.duration = max(round(frame.duration / tick), 1)
            self._encode(packed)

    def _encode(self, frame: av.VideoFrame | None) -> None:
        assert self._muxer
        self._count += frame is not None
        for packet in self._stream.encode(frame):
            if frame is None and self._count <= 2:  # x265 leaves so short a clip's times unset
                packet.dts = packet.pts
            packet.duration = self._durations.pop(packet.pts or 0, packet.duration)
            self._muxer.write(packet)

    def _geometry(self, frame: Frame) -> Frame:
        return frame if self.request.format.rotates else upright(frame)

    def _fitted(self, frame: Frame, encoding: Encoding) -> Frame:
        frame = self._geometry(self.request.squared(frame) if self._squares else frame)
        if frame.color.from_srgb or frame.color.depth == 32:
            frame = self._converter.as_srgb(frame, min(frame.color.depth, 16))
        frame = frame.with_alpha() if encoding.alpha else self.request.opaque(frame)
        return self._converter.relaid(evened(frame) if encoding.even else frame, encoding.color)

    def _open(self, first: Frame) -> None:
        request, muxer = self.request, self.request.format.muxer
        turned = self._geometry(first)
        self._encoding = encoding = choose(request.format, turned, request)
        # PyAV cannot set Matroska's own pixel shape, so there only the codec can carry it.
        self._squares = (
            request.pixel_aspect != 1
            and muxer not in ("mp4", "mov")
            and not encoding.codec.startswith("libx26")
        )
        frame = self._fitted(first, encoding)
        self._check_losses(turned, frame, encoding)

        self._muxer = Muxer(self.path, request)
        try:
            stream = self._muxer.container.add_stream(
                encoding.codec, request.rate, time_base=request.tick
            )
        except ValueError:
            raise UsageError(
                f"{request.format.name} cannot hold {encoding.codec}. Choose another extension or --codec."
            ) from None
        assert isinstance(stream, VideoStream)
        self._stream = stream
        self._configure(
            frame,
            encoding,
            swapped=turned.size != first.size
            or (first.geometry.orientation.swap and turned is not first),
        )

        self._shift = first_frame_at(request.source, request)
        self._muxer.start(stream)

    def _check_losses(self, before: Frame, after: Frame, encoding: Encoding) -> None:
        lost = reductions(before.color, after.color, not self.request.source.still)
        if is_bright(before) and not after.color.hdr:
            lost.append("highlights above white were tone-mapped")
        if self._squares:
            lost.append("pixels were made square, since this format has no tag for their shape")
        elif after.size != before.size:
            lost.append("an odd size grew to {}x{}, which 4:2:0 needs".format(*after.size))
        if self.request.quality == "lossless" and not (self.request.codec or self.request.pix_fmt):
            changed = before.color.from_srgb or before.color.yuv != after.color.yuv
            if lost or changed or (before.alpha and not after.alpha):
                why = lost[0] if lost else "its colours would have to be converted"
                raise UsageError(f"--quality lossless is refused: {why}.")
        if self._video and self._video.mastering and encoding.codec not in self._video.mastering:
            lost.append(f"the HDR mastering data cannot be carried in {encoding.codec}")
        color = after.color
        guessable = not (color.full_range or color.hdr) and color.matrix == tags.usual_matrix(
            *after.size
        )
        if (
            self.request.format.muxer == "avi"
            and encoding.codec == "ffv1"
            and color.yuv
            and not guessable
        ):
            lost.append("the colour tags cannot be carried in AVI, so players will guess wrong")
        for name in self._video.dynamic_hdr if self._video else ():
            lost.append(f"{name} metadata cannot be carried; the picture stays HDR")
        for loss in lost:
            self.request.diagnostics.warn(f"{loss[0].upper()}{loss[1:]}.")

    def _configure(self, frame: Frame, encoding: Encoding, swapped: bool) -> None:
        request, context, color = self.request, self._stream.codec_context, encoding.color
        context.width, context.height = frame.size
        context.pix_fmt, context.thread_type = encoding.pix_fmt, "AUTO"
        shape = Fraction(1) if self._squares else request.pixel_aspect
        context.sample_aspect_ratio = 1 / shape if swapped else shape
        if frame.geometry.orientation != UPRIGHT:
            self._stream.set_display_matrix(tags.display_matrix(frame.geometry.orientation))
        # A source with no tags stays so, unless players would now guess differently.
        has_matrix, has_range = (
            self._video.tagged if self._video and self._video.first.color.yuv else (True, True)
        )
        if has_matrix or color.matrix != tags.usual_matrix(*frame.size):
            context.colorspace = color.matrix
        if has_range or color.full_range:
            context.color_range = 2 if color.full_range else 1
        context.color_trc, context.color_primaries = color.transfer, color.primaries

        options = dict(encoding.options)
        known = context.supported_options
        names = [option.name for option in (*known.private, *known.generic)]
        for name in options.keys() - names:
            raise UsageError(
                f"{encoding.codec} has no option {name}. {nearest(name, names[: len(known.private) or 20])}"
            )
        if color.yuv and color.subsampling == (2, 2):
            options.setdefault("chroma_sample_location", site_name(color))
        if request.format.muxer == "avi":
            options.setdefault("bf", "0")  # AVI has no timestamps by which to reorder frames
        self._mark = None
        if frame.interlaced:
            bottom = self._video is not None and self._video.field_order in _BOTTOM_FIRST
            self._mark = Filter([("setfield", "bff" if bottom else "tff")])
            context.field_order = 3 if bottom else 2
            if encoding.codec in ("libx264", "prores_aw", "prores_ks", "mpeg2video"):
                options["flags"] = "+ildct+ilme" + options.get("flags", "")
        if name := _PARAMS.get(encoding.codec, ""):
            quiet = "log-level=none" if encoding.codec == "libx265" else ""
            mastering = self._video.mastering.get(encoding.codec) if self._video else ""
            options[name] = ":".join(filter(None, (quiet, mastering, options.get(name))))
        if context.codec.canonical_name == "hevc" and request.format.muxer in ("mp4", "mov"):
            context.codec_tag = "hvc1"  # Apple's players refuse the default
        context.options = options
        try:
            context.open()
        except av.FFmpegError as error:
            if not (request.codec or request.preset or request.encoder_option or request.crf):
                raise
            raise UsageError(
                f"{encoding.codec} refused to start with {encoding.options}: {error.strerror}. "
                "Check --preset, --crf and --encoder-option; a hardware encoder also needs its device."
            ) from error

    def finish(self) -> None:
        with self._encoder_errors():
            self._encode(None)
            assert self._muxer
            self._muxer.finish()

    def close(self) -> None:
        if self._muxer:
            self._muxer.close()
