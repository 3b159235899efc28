"""Encoder settings for a stretch that must pass for the source's own stream."""

from dataclasses import replace
from io import BytesIO

import av

from vfx.core.errors import Unsafe
from vfx.media.planes import pixel_format
from vfx.media.sink import Request
from vfx.media.splice.cuts import reordering
from vfx.media.video.encoding import encoder_named
from vfx.media.video.reading import VideoSource

_CONTAINERS = ("mp4", "mov", "matroska", "webm")
_PREDICTED = ("h264", "hevc", "vp9", "av1", "ffv1")
# A join must not show, so these are finer than `good`.
_SETTINGS = {
    "h264": {"preset": "superfast", "crf": "16"},
    "hevc": {"preset": "ultrafast", "crf": "16", "x265-params": "bframes=0:open-gop=0:info=0"},
    "vp9": {"crf": "14"},
    "av1": {"crf": "16"},
    "mjpeg": {"qmin": "1", "qmax": "2"},
}
_H264_PROFILES = {"Baseline": "baseline", "Constrained Baseline": "baseline", "Main": "main"}


def require_joinable(request: Request) -> VideoSource:
    source = request.source
    if not isinstance(source, VideoSource):
        raise Unsafe("the source is not a video")
    if request.format.muxer not in _CONTAINERS:
        raise Unsafe("only MP4, MOV, MKV and WebM are spliced")
    return source


def matched(request: Request) -> Request:
    source = require_joinable(request)
    codec, first, format = source.codec, source.first, request.format
    if not source.muxer.startswith(("mov", "matroska")):
        raise Unsafe("only MP4, MOV, MKV and WebM are spliced")
    if codec not in _PREDICTED and not av.Codec(codec, "r").intra_only:
        raise Unsafe(f"{codec} is not spliced")
    encoder = encoder_named(codec)
    if encoder is None or (request.codec and encoder != encoder_named(request.codec)):
        raise Unsafe("--codec is not the source's" if encoder else f"vfx cannot encode {codec}")
    with av.open(BytesIO(), "w", format.muxer) as container:
        if encoder not in container.supported_codecs:
            raise Unsafe(f"{format.name} cannot hold the source's {codec}")
    wanted = {"edit": "prores", "lossless": "ffv1"}.get(request.quality, codec)
    if wanted != codec and not request.codec:
        raise Unsafe(f"--quality {request.quality} writes another codec than the source's")
    if request.pix_fmt not in (None, source.pix_fmt):
        raise Unsafe("--pix-fmt is not the source's")
    if source.dynamic_hdr:
        raise Unsafe(f"new frames would lack the source's {source.dynamic_hdr[0]} metadata")
    if any(first.geometry.orientation) and not format.rotates:
        raise Unsafe(f"the picture is turned upright for {format.name}")
    if first.alpha and not format.alpha:
        raise Unsafe(f"{format.name} cannot hold the source's alpha")

    stored = pixel_format(first.color, True) if first.alpha and codec == "vp9" else source.pix_fmt
    formats = [each.name for each in av.Codec(encoder, "w").video_formats or ()]
    plain = not first.color.yuv or stored.replace("j", "") == pixel_format(first.color, first.alpha)
    if codec != "prores" and not (stored in formats and plain):
        raise Unsafe(f"{encoder} cannot write the source's {stored}")
    options = dict(_SETTINGS.get(codec, {}))
    if codec in ("h264", "hevc") and not source.header:
        raise Unsafe("its header holds no parameter sets")
    if source.header:
        try:
            free = source.header.free_id()
        except ValueError:
            raise Unsafe("its parameter sets cannot be read") from None
        if source.header.length < 4:
            raise Unsafe("its packets have size fields too short for new ones")
    if codec == "h264":
        # A decoder may drop the frames that it holds if told to reorder fewer.
        delay = reordering(source.index.order)
        options["x264-params"] = f"sps-id={free}:b-pyramid={'normal' if delay > 1 else 'none'}"
        options["bf"] = "3" if delay else "0"
        options |= (
            {"profile": _H264_PROFILES[source.profile]} if source.profile in _H264_PROFILES else {}
        )
    if codec == "dnxhd" and (source.profile or "").startswith("DNXHR"):
        options["profile"] = (source.profile or "").lower().replace(" ", "_")
    for name in ("crf", "preset"):
        if getattr(request, name) is not None or request.quality == "draft":
            options.pop(name, None)
    for name, value in request.encoder_option.items():
        options[name] = (
            f"{value}:{options[name]}" if name.endswith("-params") and name in options else value
        )
    return replace(
        request,
        codec=encoder,
        pix_fmt=None if codec == "prores" else stored,
        encoder_option=options,
    )
