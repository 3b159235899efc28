"""Choosing a file's picture stream and its decoder, and turning decoded frames into vfx's."""

from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from vfx.core import limits
from vfx.core.color import ColorSpace
from vfx.core.errors import MediaError
from vfx.core.frame import Frame, Geometry
from vfx.media.convert import scaling
from vfx.media.filters import Filter
from vfx.media.planes import pixel_format, views, without_range
from vfx.media.video import tags
from vfx.media.video.cropping import cropped
from vfx.media.video.stream_header import Crop

# FFmpeg's own decoders for these codecs ignore the alpha channel.
_ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}


def picture_stream(container: InputContainer, path: Path) -> VideoStream:
    """Return a file's main video stream, which is never its cover art."""
    streams = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
    if not streams:
        raise MediaError(
            f"{path} has no picture, only sound or data. Give vfx a video or a picture."
        )
    best = container.streams.best("video")
    stream = next((each for each in streams if each is best), streams[0])
    if stream.codec_context is None:
        raise MediaError(f"{path} holds video in a codec that vfx cannot decode. Convert it first.")
    return stream


def decoder_for(stream: VideoStream, threaded: bool) -> av.VideoCodecContext:
    """Return a decoder that keeps the stream's alpha, and that reports damage."""
    decoder = stream.codec_context
    has_alpha = any(
        name.lower() == "alpha_mode" and value == "1" for name, value in stream.metadata.items()
    )
    if has_alpha and decoder.name in _ALPHA_DECODERS:
        with_alpha = av.CodecContext.create(_ALPHA_DECODERS[decoder.name], "r")
        assert isinstance(with_alpha, av.VideoCodecContext)
        for tag in ("color_primaries", "color_trc", "colorspace", "color_range"):
            setattr(with_alpha, tag, getattr(decoder, tag))
        decoder = with_alpha
    decoder.thread_type = "AUTO" if threaded else "SLICE"
    decoder.options = {"max_pixels": str(limits.PIXELS), "err_detect": "explode"}
    return decoder


class Unpacker:
    """Turns decoded frames into vfx's, over the same memory wherever their layout allows."""

    def __init__(self, chroma_site: str, geometry: Geometry, interlaced: bool, crop: Crop) -> None:
        self._crop = crop
        self._chroma_site = chroma_site
        self._geometry = geometry
        self._interlaced = interlaced
        self._layouts: dict[tuple[object, ...], tuple[ColorSpace, bool, Filter | None]] = {}

    def __call__(self, decoded: av.VideoFrame) -> Frame:
        key = decoded.format.name, decoded.colorspace, decoded.color_range
        if key not in self._layouts:
            color, alpha = tags.color_of(decoded, self._chroma_site)
            usable = without_range(decoded.format.name) == pixel_format(color, alpha)
            convert = None if usable else Filter(scaling(color, color, alpha))
            self._layouts[key] = color, alpha, convert
        color, alpha, convert = self._layouts[key]
        if convert:
            decoded = convert(decoded)
        planes = views(decoded, color)
        frame = Frame(planes, color, self._geometry, alpha, self._interlaced, decoded=decoded)
        return cropped(frame, self._crop) if self._crop.applies_to(*frame.size) else frame
