"""Encoder settings for newly encoded frames that must pass for the source's own stream."""

from io import BytesIO

import av

from vfx.core.errors import UnsafeSplice
from vfx.core.frame import UPRIGHT
from vfx.media.planes import pixel_format, without_range
from vfx.media.sink import OutputRequest
from vfx.media.splice.cuts import reorder_depth
from vfx.media.video.encoding import encoder_named
from vfx.media.video.reading import VideoSource

_CONTAINERS = ("mp4", "mov", "matroska", "webm")
_INTER_CODECS = ("h264", "hevc", "vp9", "av1", "ffv1")
# A join must not show, so these are finer than `good`.
_SETTINGS = {
    "h264": {"preset": "superfast", "crf": "16"},
    "hevc": {"preset": "ultrafast", "crf": "16", "x265-params": "bframes=0:open-gop=0:info=0"},
    "vp9": {"crf": "14"},
    "av1": {"crf": "16"},
    "mjpeg": {"qmin": "1", "qmax": "2"},
}
_H264_PROFILES = {"Baseline": "baseline", "Constrained Baseline": "baseline", "Main": "main"}


def require_joinable(request: OutputRequest) -> VideoSource:
    """Return the request's source, if its output can be made of pieces at all."""
    source = request.source
    if not isinstance(source, VideoSource):
        raise UnsafeSplice("the source is not a video")
    if source.is_stream or request.pipe:
        raise UnsafeSplice("a pipe cannot be spliced")
    if request.format.muxer not in _CONTAINERS:
        raise UnsafeSplice("only MP4, MOV, MKV and WebM are spliced")
    return source


def matched(request: OutputRequest) -> OutputRequest:
    """Return the request for pieces that can stand between the source's own packets."""
    source = require_joinable(request)
    encoder = _matching_encoder(source, request)
    _require_same_picture(source, request)
    pix_fmt = _matching_pix_fmt(source, encoder)
    options = _SETTINGS.get(source.codec, {}) | _bitstream_options(source)
    if request.crf is not None or request.quality == "draft":
        options.pop("crf", None)
    if request.preset is not None or request.quality == "draft":
        options.pop("preset", None)
    for name, value in request.encoder_option.items():
        if name.endswith("-params") and name in options:
            value = f"{value}:{options[name]}"
        options[name] = value
    return request._replace(
        codec=encoder, pix_fmt=pix_fmt, encoder_option=options, keeps_margins=True
    )


def _matching_encoder(source: VideoSource, request: OutputRequest) -> str:
    codec = source.codec
    if not source.muxer.startswith(("mov", "matroska")):
        raise UnsafeSplice("only MP4, MOV, MKV and WebM are spliced")
    if codec not in _INTER_CODECS and not av.Codec(codec, "r").intra_only:
        raise UnsafeSplice(f"{codec} is not spliced")
    encoder = encoder_named(codec)
    if encoder is None:
        raise UnsafeSplice(f"vfx cannot encode {codec}")
    if request.codec and encoder != encoder_named(request.codec):
        raise UnsafeSplice("--codec is not the source's")
    with av.open(BytesIO(), "w", request.format.muxer) as container:
        if encoder not in container.supported_codecs:
            raise UnsafeSplice(f"{request.format.name} cannot hold the source's {codec}")
    if request.quality == "small":
        raise UnsafeSplice("--quality small encodes every frame again")
    wanted = {"edit": "prores", "lossless": "ffv1"}.get(request.quality, codec)
    if wanted != codec and not request.codec:
        raise UnsafeSplice(f"--quality {request.quality} writes another codec than the source's")
    return encoder


def _require_same_picture(source: VideoSource, request: OutputRequest) -> None:
    """Refuse a job whose new frames would be shown differently from the copied ones."""
    format = request.format
    if request.pix_fmt not in (None, source.pix_fmt):
        raise UnsafeSplice("--pix-fmt is not the source's")
    if source.dynamic_hdr:
        raise UnsafeSplice(f"new frames would lack the source's {source.dynamic_hdr[0]} metadata")
    if source.first.geometry.orientation != UPRIGHT and not format.rotates:
        raise UnsafeSplice(f"the picture is turned upright for {format.name}")
    if source.first.interlaced and source.first.color != source.stored_color:
        raise UnsafeSplice("its container crops its fields through the middle of colour samples")
    if source.has_position_in_frames and not request.keep_location:
        raise UnsafeSplice("its frames themselves hold a GPS position (--keep-location)")
    if source.first.alpha and not format.alpha:
        raise UnsafeSplice(f"{format.name} cannot hold the source's alpha")


def _matching_pix_fmt(source: VideoSource, encoder: str) -> str | None:
    if source.codec == "prores":  # whose profile decides
        return None
    first = source.first
    drawn_in = pixel_format(source.stored_color, first.alpha)
    stored = drawn_in if first.alpha and source.codec == "vp9" else source.pix_fmt
    writable = [each.name for each in av.Codec(encoder, "w").video_formats or ()]
    if stored not in writable or (first.color.yuv and without_range(stored) != drawn_in):
        raise UnsafeSplice(f"{encoder} cannot write the source's {stored}")
    return stored


def _bitstream_options(source: VideoSource) -> dict[str, str]:
    """Return the options with which a decoder of the source can also decode the new frames."""
    profile = source.profile or ""
    if source.codec == "dnxhd" and profile.startswith("DNXHR"):
        return {"profile": profile.lower().replace(" ", "_")}
    if source.codec not in ("h264", "hevc"):
        return {}
    if not source.config:
        raise UnsafeSplice("its header holds no parameter sets")
    try:
        free_id = source.config.free_id()
    except ValueError:
        raise UnsafeSplice("its parameter sets cannot be read") from None
    if source.config.size_length < 4:
        raise UnsafeSplice("its packets have size fields too short for new ones")
    if source.codec == "hevc":
        return {}
    # A decoder may drop the frames that it holds if told to reorder fewer.
    depth = reorder_depth(source.index.packet_pts)
    pyramid = "normal" if depth > 1 else "none"
    options = {"x264-params": f"sps-id={free_id}:b-pyramid={pyramid}", "bf": "3" if depth else "0"}
    if profile in _H264_PROFILES:
        options["profile"] = _H264_PROFILES[profile]
    return options
