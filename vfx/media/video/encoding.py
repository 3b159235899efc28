"""Choosing a codec, a pixel format and settings for a video file."""

import math
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import av

from vfx.core import color as colors
from vfx.core.color import ColorSpace
from vfx.core.errors import UsageError, brief, nearest
from vfx.core.frame import Frame
from vfx.media.formats import Y4M, Format
from vfx.media.planes import PixelLayout, Subsampling, layout_of, site_position
from vfx.media.sink import OutputRequest
from vfx.media.source import Source
from vfx.media.video.qualities import ENCODERS, HARDWARE, PARAMS_OPTIONS, quality_options
from vfx.media.video.tags import usual_matrix

os.environ.setdefault("SVT_LOG", "0")  # or the AV1 encoder prints its settings

_420 = (2, 2)
_422 = (2, 1)
_444 = (1, 1)
# At draft, small and good, these codecs keep to the layouts that ordinary players decode.
_DELIVERY_CODECS = ("h264", "hevc", "vp8", "vp9", "av1", "mpeg2video")
_DELIVERY_QUALITIES = ("draft", "small", "good")
_SMALLEST_DEEP_SIDE = 16  # pixels, below which the 10-bit encoders refuse to start
_PRORES_PROFILES = ("Proxy", "LT", "Standard", "HQ", "4444", "XQ")  # in the order of their numbers
_PRORES_STANDARD = _PRORES_PROFILES.index("Standard")
_PRORES_HQ = _PRORES_PROFILES.index("HQ")
_PRORES_4444 = _PRORES_PROFILES.index("4444")
# ProRes has tags for only three matrices, and one for all of television's gamma curves.
_PRORES_MATRICES = {4: colors.BT601, 5: colors.BT601, 7: colors.BT709, 10: colors.BT2020}
_PRORES_TRANSFERS = dict.fromkeys((6, 14, 15), colors.BT709)
_Y4M_PIXELS = (
    *(f"yuv{ratio}p" for ratio in (411, 420, 422, 444)),
    *(f"yuv{ratio}p{depth}le" for ratio in (420, 422, 444) for depth in (10, 12, 14, 16)),
    *("yuva444p", "gray", "gray10le", "gray12le", "gray16le"),
)
_RAW_PIXELS = (
    *_Y4M_PIXELS,
    *("yuv410p", "yuv440p", "yuva420p", "yuva422p", "yuva444p10le", "yuva444p16le"),
    *("rgb24", "bgr24", "rgba", "bgra", "rgb48le", "rgba64le"),
)
_ENCODERS = {
    "h264": "libx264",
    "hevc": "libx265",
    "h265": "libx265",
    "vp9": "libvpx-vp9",
    "av1": "libsvtav1",
    "prores": "prores_aw",
}


class Encoding(NamedTuple):
    """An encoder, with the frames that it takes and its options."""

    codec: str
    pix_fmt: str
    color: ColorSpace
    alpha: bool
    options: dict[str, str]
    needs_even_size: bool


def choose(format: Format, frame: Frame, request: OutputRequest) -> Encoding:
    """Return how to encode frames like this one."""
    if request.quality == "edit" and format.muxer != "mov" and not request.codec:
        raise UsageError("--quality edit writes ProRes. Name the output .mov.")
    has_encoder_options = request.codec or request.preset or request.crf is not None
    if format is Y4M and (has_encoder_options or request.encoder_option):
        raise UsageError(
            "Y4M holds bare pixels, so it takes no encoder options. Choose a format such as mkv."
        )
    codec = _encoder(request.codec or _default_codec(format, frame, request))
    if codec.name == "prores_aw" and frame.size[0] % 2:
        codec = _encoder("prores_ks")  # which is slower, but takes an odd width
    wanted = _wanted_layout(codec, format, frame, request)
    options = quality_options(codec.name, request.quality, frame.size, request.rate)
    if codec.name.startswith("prores"):
        profile = _prores_profile(frame, wanted.subsampling, request)
        options |= {"profile": str(profile), "vendor": "apl0"}
        wanted = wanted._replace(subsampling=_444 if profile >= _PRORES_4444 else _422)
    options = _with_users_options(options, request)

    formats = _pixel_formats(codec, format)
    pix_fmt = request.pix_fmt or _nearest_format(formats, wanted)
    layout = _checked_layout(pix_fmt, formats, format.name if format is Y4M else codec.name)
    color = frame.color
    if color.hdr and wanted.depth == 8 and not request.pix_fmt:
        color = ColorSpace()  # it is tone-mapped, since HDR needs 10 bits
    color = _encoded_color(color, layout, pix_fmt, codec.name)
    if lacks_color_tags(format, codec.name) and color.yuv and request.quality != "lossless":
        # The colours must be what players will assume, but a pipeline expects its own samples back.
        matrix = color.matrix if format.raw and frame.color.yuv else usual_matrix(*frame.size)
        color = replace(color, matrix=matrix, full_range=color.full_range and format is Y4M)
    needs_even_size = _needs_whole_chroma_samples(codec) and layout.subsampling != _444
    return Encoding(codec.name, pix_fmt, color, layout.alpha, options, needs_even_size)


def lacks_color_tags(format: Format, codec: str) -> bool:
    """Return whether neither the container nor the codec can say what the colours are."""
    return (format.raw or format.muxer == "avi") and codec in ("ffv1", "rawvideo")


def _default_codec(format: Format, frame: Frame, request: OutputRequest) -> str:
    color = frame.color
    muxer = format.muxer
    is_deep = (color.depth > 8 or color.hdr) and min(frame.size) >= _SMALLEST_DEEP_SIDE
    if format.raw:
        return "rawvideo"
    if request.quality == "lossless":
        return "ffv1"
    if muxer == "webm":  # PyAV's VP9 has only 8 bits
        return "libsvtav1" if is_deep and not frame.alpha else "libvpx-vp9"
    if request.quality == "edit" or (frame.alpha and muxer == "mov"):
        return "prores_aw"
    is_prores = request.source.codec == "prores"
    if is_prores and muxer in ("mov", "matroska") and request.quality != "small":
        return "prores_aw"
    if frame.alpha and format.alpha:
        return "libvpx-vp9" if muxer == "matroska" and not color.hdr else "ffv1"
    return "libx265" if is_deep and muxer != "avi" else "libx264"


def _needs_whole_chroma_samples(codec: av.Codec) -> bool:
    return codec.name.startswith(("libx26", "h264", "hevc", "libsvt"))


def _wanted_layout(
    codec: av.Codec, format: Format, frame: Frame, request: OutputRequest
) -> PixelLayout:
    """Return the layout to encode in, if the encoder has it."""
    color = frame.color
    # x265 lists formats with alpha, but PyAV's build of it refuses them.
    alpha = frame.alpha and format.alpha and codec.name != "libx265"
    if codec.canonical_name in _DELIVERY_CODECS and request.quality in _DELIVERY_QUALITIES:
        # Few players decode H.264 of 10 bits, so it has them only for HDR and when asked for.
        if codec.canonical_name == "h264":
            is_deep = color.hdr and request.codec is not None
        else:
            is_deep = color.hdr or color.depth > 8
        return PixelLayout(True, 10 if is_deep else 8, _420, alpha)

    holds_rgb = codec.name in ("ffv1", "rawvideo") and format is not Y4M
    yuv = color.yuv or not holds_rgb
    subsampling = color.subsampling
    if subsampling == _444 and request.quality != "lossless":
        subsampling = request.source.subsampling  # cropping and padding may have spread it out
    if format.muxer == "mp4":
        subsampling = _420
    is_odd = frame.size[0] % subsampling[0] or frame.size[1] % subsampling[1]
    if is_odd and _needs_whole_chroma_samples(codec) and format.muxer != "mp4":
        subsampling = _444  # which keeps the size, where 4:2:0 would need one more row
    depth = min(color.depth, 10 if format.muxer == "mp4" or yuv != color.yuv else 16)
    if color.hdr:
        depth = max(depth, 10)
    return PixelLayout(yuv, depth, subsampling, alpha)


def _prores_profile(frame: Frame, subsampling: Subsampling, request: OutputRequest) -> int:
    """Return the number of a ProRes source's own profile, or else of one that holds the frame."""
    if request.pix_fmt:
        return _PRORES_4444 if "444" in request.pix_fmt else _PRORES_HQ
    source = request.source
    profile = _PRORES_HQ
    if source.codec == "prores" and source.profile in _PRORES_PROFILES:
        profile = _PRORES_PROFILES.index(source.profile)
    # At an odd width, 4:2:2 would lose the last column's colour.
    needs_4444 = frame.alpha or frame.size[0] % 2
    if request.quality == "small":
        return _PRORES_4444 if needs_4444 else min(profile, _PRORES_STANDARD)
    if needs_4444 or (subsampling == _444 and not source.still):
        profile = max(profile, _PRORES_4444)
    return profile


def _with_users_options(defaults: Mapping[str, str], request: OutputRequest) -> dict[str, str]:
    options = dict(defaults)
    if request.preset is not None:
        options["preset"] = request.preset
        for name in PARAMS_OPTIONS.values():  # whose tuning is for vfx's own preset
            options.pop(name, None)
    if request.crf is not None:
        options["crf"] = f"{request.crf:g}"
    elif "b" in request.encoder_option:
        options.pop("crf", None)
    return options | dict(request.encoder_option)


def encoder_named(name: str) -> str | None:
    """Return the video encoder that a codec's name, or an encoder's own, stands for."""
    try:
        codec = av.Codec(_ENCODERS.get(name.lower(), name.lower()), "w")
    except ValueError:
        return None
    return codec.name if codec.type == "video" else None


def _encoder(name: str) -> av.Codec:
    if known := encoder_named(name):
        return av.Codec(known, "w")
    if name.lower().endswith(HARDWARE):
        raise UsageError(
            f"--codec: the PyAV on this machine was built without {brief(name)}. Leave --codec out "
            "to encode on the CPU, or see the hardware encoders that `vfx doctor` lists."
        )
    raise UsageError(
        f"--codec: this build of PyAV has no video encoder {brief(name)}. "
        f"{nearest(name, ENCODERS)} `vfx doctor` lists what works here."
    )


def _pixel_formats(codec: av.Codec, format: Format) -> Sequence[av.VideoFormat]:
    """Return those that can be written. For bare pixels, the container decides."""
    if not format.raw or codec.name != "rawvideo":
        return codec.video_formats or ()
    return list(map(av.VideoFormat, _Y4M_PIXELS if format is Y4M else _RAW_PIXELS))


def _nearest_format(formats: Sequence[av.VideoFormat], wanted: PixelLayout) -> str:
    """Return the pixel format that loses least, and of those the smallest."""

    def cost(format: av.VideoFormat) -> tuple[float, ...]:
        layout = layout_of(format)
        across, down = layout.subsampling
        bits = max(component.bits for component in format.components)
        loses_alpha = wanted.alpha and not layout.alpha
        is_grey = len(format.components) < 3
        changes_model = layout.yuv != wanted.yuv
        lost_bits = max(wanted.depth - bits, 0)
        loses_chroma = across > wanted.subsampling[0] or down > wanted.subsampling[1]
        is_unusual = format.is_big_endian or format.has_palette or "yuvj" in format.name
        size = bits + 8 / (across * down) + (8 if layout.alpha else 0)
        is_packed = not format.is_planar
        losses = loses_alpha, is_grey, changes_model, lost_bits, loses_chroma
        return (*losses, is_unusual, size, is_packed)

    formats = [format for format in formats if format.components]
    return min(formats, key=cost).name if formats else "yuv420p"


def _checked_layout(pix_fmt: str, formats: Sequence[av.VideoFormat], writer: str) -> PixelLayout:
    known = [format.name for format in formats]
    if known and pix_fmt not in known:
        raise UsageError(
            f"--pix-fmt: {writer} cannot write {brief(pix_fmt)}. {nearest(pix_fmt, known)}"
        )
    try:
        return layout_of(av.VideoFormat(pix_fmt))
    except ValueError:
        raise UsageError(f"--pix-fmt: {brief(pix_fmt)} is not a pixel format.") from None


def _encoded_color(color: ColorSpace, layout: PixelLayout, pix_fmt: str, codec: str) -> ColorSpace:
    """Return the colour space that frames in `color` have once they are in the encoder's layout."""
    if not layout.yuv:
        return ColorSpace(depth=layout.depth, transfer=color.transfer, primaries=color.primaries)
    if not color.yuv or layout.subsampling != color.subsampling:
        color = replace(color, chroma_site=site_position("left", layout.subsampling))
    if not color.yuv:
        matrix = colors.BT2020 if color.primaries == colors.BT2020 else colors.BT709
        color = replace(color, matrix=matrix, full_range=False, from_srgb=None)
        if not (color.wide or color.hdr):
            color = replace(color, transfer=colors.BT709, primaries=colors.BT709)
    if pix_fmt.startswith("yuvj") or codec == "mjpeg":
        color = replace(color, full_range=True)
    elif codec.startswith("prores"):
        matrix = _PRORES_MATRICES.get(color.matrix, color.matrix)
        transfer = _PRORES_TRANSFERS.get(color.transfer, color.transfer)
        color = replace(color, full_range=False, matrix=matrix, transfer=transfer)
    return replace(color, depth=layout.depth, subsampling=layout.subsampling)


def reductions(source: Source, target: ColorSpace) -> list[str]:
    """Describe each way in which the target holds less colour than the source's file."""
    names = {_444: "4:4:4", _422: "4:2:2", _420: "4:2:0"}
    color = source.first.color
    lost = []
    if target.depth < color.depth:
        lost.append(f"{color.depth}-bit colour was reduced to {target.depth}-bit")
    # The products are compared, since turning a picture upright exchanges the two directions.
    is_coarser = math.prod(target.subsampling) > math.prod(source.subsampling)
    if is_coarser and not source.still:
        before = names.get(source.subsampling, "the source's") if color.yuv else "RGB"
        lost.append(f"{before} colour was reduced to {names.get(target.subsampling, 'less')}")
    return lost


def working_encoders(hardware: bool) -> list[str]:
    """Return those of the usual video encoders that really start on this machine."""
    if hardware:
        names = sorted(name for name in av.codecs_available if name.endswith(HARDWARE))
    else:
        names = list(ENCODERS)
    working = []
    for name in names:
        with suppress(av.FFmpegError, ValueError):
            context = av.CodecContext.create(name, "w")
            assert isinstance(context, av.VideoCodecContext)
            context.width = context.height = 256
            context.time_base = Fraction(1, 25)
            formats = context.codec.video_formats or ()
            context.pix_fmt = _nearest_format(formats, PixelLayout(True, 8, _420, False))
            context.options = {"x265-params": "log-level=none"}
            context.open()
            working.append(name)
    return working
