"""Choosing a codec, a pixel format and settings for a video file."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction

import av

from vfx.core import color as colors
from vfx.core.color import ColorSpace
from vfx.core.errors import UsageError, brief, nearest
from vfx.core.frame import Frame
from vfx.media.formats import Format
from vfx.media.planes import layout_of, site_at
from vfx.media.sink import Request

os.environ.setdefault("SVT_LOG", "0")  # or the AV1 encoder prints its settings

_420, _422, _444 = (2, 2), (2, 1), (1, 1)
_VP9 = {"b": "0", "row-mt": "1"}
# For draft, and for the other qualities. docs/performance.md has the measurements behind `good`.
_SETTINGS: dict[str, tuple[Mapping[str, str], Mapping[str, str]]] = {
    "libx264": ({"preset": "ultrafast", "crf": "26"}, {"preset": "ultrafast", "crf": "18"}),
    "libx265": ({"preset": "ultrafast", "crf": "28"}, {"preset": "ultrafast", "crf": "18"}),
    "libvpx-vp9": (
        _VP9 | {"deadline": "realtime", "cpu-used": "8", "crf": "38"},
        _VP9 | {"deadline": "realtime", "cpu-used": "6", "crf": "18"},
    ),
    "libsvtav1": ({"preset": "12", "crf": "40"}, {"preset": "10", "crf": "20"}),
    "ffv1": ({"level": "3"}, {"level": "3"}),
}
_HARDWARE = ("_nvenc", "_videotoolbox", "_qsv", "_amf")
_BITS_A_PIXEL = (0.08, 0.3)  # for those, which have no crf and whose own defaults are far too low
_PRORES = ("Proxy", "LT", "Standard", "HQ", "4444", "XQ")  # in the order of their numbers
_ENCODERS = {
    "h264": "libx264",
    "hevc": "libx265",
    "h265": "libx265",
    "vp9": "libvpx-vp9",
    "av1": "libsvtav1",
    "prores": "prores_aw",
}


@dataclass(frozen=True)
class Encoding:
    codec: str
    pix_fmt: str
    color: ColorSpace  # of the frames to give it
    alpha: bool
    options: dict[str, str]
    even: bool  # its size must be even


def choose(format: Format, frame: Frame, request: Request) -> Encoding:
    source, quality = frame.color, request.quality
    if quality == "edit" and format.muxer != "mov" and not request.codec:
        raise UsageError("--quality edit writes ProRes. Name the output .mov.")
    codec = _encoder(request.codec or _default_codec(format, frame, request))
    rgb = not source.yuv and codec.name == "ffv1"
    shrink = source.subsampling if source.yuv else _444
    if format.muxer == "mp4" or (
        request.source.still and not frame.alpha and quality in ("draft", "good")
    ):
        shrink = _420
    depth = min(source.depth, 10 if format.muxer == "mp4" or (not source.yuv and not rgb) else 16)
    depth = max(depth, 10) if source.hdr else depth
    odd = any(side % across for side, across in zip(frame.size, shrink, strict=True))
    strict_size = codec.name.startswith(("libx26", "h264", "hevc", "libsvt"))
    if odd and strict_size and format.muxer != "mp4":
        shrink = _444  # which keeps the size, where 4:2:0 would need one more row

    options = dict(_SETTINGS.get(codec.name, ({}, {}))[quality != "draft"])
    if codec.name.endswith(_HARDWARE) and not codec.name.startswith("prores"):
        pixels = frame.size[0] * frame.size[1] * request.rate
        options["b"] = str(round(pixels * _BITS_A_PIXEL[quality != "draft"]))
    if codec.name.startswith("prores"):
        profile = request.source.profile if request.source.codec == "prores" else "HQ"
        deep = frame.alpha or (shrink == _444 and not request.source.still)
        if request.pix_fmt:
            deep, profile = "444" in request.pix_fmt, "HQ"
        number = max(_PRORES.index(profile) if profile in _PRORES else 3, 4 * deep)
        options |= {"profile": str(number), "vendor": "apl0"}
        shrink = _444 if number >= 4 else _422
    name = request.pix_fmt or _nearest_format(
        codec, rgb, depth, shrink, frame.alpha and format.alpha
    )
    if (
        name not in [known.name for known in codec.video_formats or [av.VideoFormat("yuv420p")]]
        and codec.video_formats
    ):
        known = [each.name for each in codec.video_formats]
        raise UsageError(
            f"--pix-fmt: {codec.name} cannot write {brief(name)}. {nearest(name, known)}"
        )
    try:
        yuv, depth, shrink, alpha = layout_of(av.VideoFormat(name))
    except ValueError:
        raise UsageError(f"--pix-fmt: {brief(name)} is not a pixel format.") from None

    given = {"crf": None if request.crf is None else f"{request.crf:g}", "preset": request.preset}
    options |= {key: value for key, value in given.items() if value is not None}
    if "b" in request.encoder_option and request.crf is None:
        options.pop("crf", None)
    color = _color(source, yuv, depth, shrink, name.startswith("yuvj"), codec.name)
    even = strict_size and shrink != _444
    return Encoding(codec.name, name, color, alpha, options | dict(request.encoder_option), even)


def _default_codec(format: Format, frame: Frame, request: Request) -> str:
    color, muxer = frame.color, format.muxer
    if request.quality == "lossless":
        return "ffv1"
    if muxer == "webm":  # PyAV's VP9 has only 8 bits
        return "libsvtav1" if (color.depth > 8 or color.hdr) and not frame.alpha else "libvpx-vp9"
    prores = request.source.codec == "prores" and muxer in ("mov", "matroska")
    if prores or request.quality == "edit" or (frame.alpha and muxer == "mov"):
        return "prores_aw"
    if frame.alpha and format.alpha:
        plain = muxer == "matroska" and (color.depth, color.subsampling) == (8, _420)
        return "libvpx-vp9" if plain else "ffv1"
    if color.depth > 8 or color.hdr:
        return "libx264" if muxer == "avi" else "libx265"
    return "libx264"


def encoder_named(name: str) -> str | None:
    """The video encoder that a codec's name, or an encoder's own, stands for."""
    try:
        codec = av.Codec(_ENCODERS.get(name.lower(), name.lower()), "w")
    except ValueError:
        return None
    return codec.name if codec.type == "video" else None


def _encoder(name: str) -> av.Codec:
    if known := encoder_named(name):
        return av.Codec(known, "w")
    if name.lower().endswith(_HARDWARE):
        raise UsageError(
            f"--codec: the PyAV on this machine was built without {brief(name)}. Leave --codec out to "
            "encode on the CPU, or see the hardware encoders that `vfx doctor` lists."
        )
    raise UsageError(
        f"--codec: this build of PyAV has no video encoder {brief(name)}. "
        f"{nearest(name, [*_SETTINGS, 'prores_aw'])} `vfx doctor` lists what works here."
    )


def _nearest_format(
    codec: av.Codec, rgb: bool, depth: int, shrink: tuple[int, int], alpha: bool
) -> str:
    """The encoder's format that loses least, and of those the smallest."""

    def cost(format: av.VideoFormat) -> tuple[float, ...]:
        yuv, _, has_shrink, has_alpha = layout_of(format)
        bits = max(component.bits for component in format.components)
        coarser = any(have > want for have, want in zip(has_shrink, shrink, strict=True))
        odd = format.is_big_endian or format.has_palette or "yuvj" in format.name
        extra = (
            bits
            + 8 / (has_shrink[0] * has_shrink[1])
            + 8 * has_alpha
            + 0.1 * (not format.is_planar)
        )
        return (
            alpha > has_alpha,
            len(format.components) < 3,
            rgb == yuv,
            max(depth - bits, 0),
            coarser,
            odd,
            extra,
        )

    formats = [format for format in codec.video_formats or () if format.components]
    return min(formats, key=cost).name if formats else "yuv420p"


def _color(
    source: ColorSpace, yuv: bool, depth: int, shrink: tuple[int, int], full: bool, codec: str
) -> ColorSpace:
    if not yuv:
        return ColorSpace(depth=depth, transfer=source.transfer, primaries=source.primaries)
    if not source.yuv:
        wide = source.wide or source.hdr
        matrix = colors.BT2020 if source.primaries == colors.BT2020 else colors.BT709
        curve = (source.transfer, source.primaries) if wide else (colors.BT709, colors.BT709)
        source = ColorSpace(matrix, False, depth, *curve, shrink, site_at("left", shrink))
    site = source.chroma_site if shrink == source.subsampling else site_at("left", shrink)
    full = full or codec == "mjpeg" or (source.full_range and not codec.startswith("prores"))
    return replace(source, full_range=full, depth=depth, subsampling=shrink, chroma_site=site)


def reductions(source: ColorSpace, target: ColorSpace, moving: bool) -> list[str]:
    """What the output holds less of."""
    names = {_444: "4:4:4", _422: "4:2:2", _420: "4:2:0"}
    lost = []
    if target.depth < source.depth:
        lost.append(f"{source.depth}-bit colour was reduced to {target.depth}-bit")
    coarser = any(a > b for a, b in zip(target.subsampling, source.subsampling, strict=True))
    if coarser and (moving or source.yuv):
        was = names.get(source.subsampling, "the source's") if source.yuv else "RGB"
        lost.append(f"{was} colour was reduced to {names.get(target.subsampling, 'less')}")
    return lost


def working_encoders(hardware: bool) -> list[str]:
    """Those of the usual video encoders that really start on this machine."""
    names = sorted(name for name in av.codecs_available if name.endswith(_HARDWARE))
    working = []
    for name in names if hardware else (*_SETTINGS, "prores_aw"):
        with suppress(av.FFmpegError, ValueError):
            context = av.CodecContext.create(name, "w")
            assert isinstance(context, av.VideoCodecContext)
            context.width, context.height, context.time_base = 256, 256, Fraction(1, 25)
            context.pix_fmt = _nearest_format(context.codec, False, 8, _420, False)
            context.options = {"x265-params": "log-level=none"}
            context.open()
            working.append(name)
    return working
