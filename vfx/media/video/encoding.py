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
from vfx.media.planes import PixelLayout, Subsampling, layout_of, site_position
from vfx.media.sink import Request

os.environ.setdefault("SVT_LOG", "0")  # or the AV1 encoder prints its settings

_420 = (2, 2)
_422 = (2, 1)
_444 = (1, 1)
_VP9 = {"b": "0", "row-mt": "1", "deadline": "realtime"}
# docs/performance.md has the measurements behind these.
_SETTINGS: dict[str, dict[str, Mapping[str, str]]] = {
    "libx264": {
        "draft": {"preset": "ultrafast", "crf": "26"},
        "good": {"preset": "ultrafast", "crf": "18"},
    },
    "libx265": {
        "draft": {"preset": "ultrafast", "crf": "28"},
        "good": {"preset": "ultrafast", "crf": "18"},
    },
    "libvpx-vp9": {
        "draft": _VP9 | {"cpu-used": "8", "crf": "38"},
        "good": _VP9 | {"cpu-used": "6", "crf": "18"},
    },
    "libsvtav1": {
        "draft": {"preset": "12", "crf": "40"},
        "good": {"preset": "10", "crf": "20"},
    },
    "ffv1": {"good": {"level": "3"}},
}
_HARDWARE = ("_nvenc", "_videotoolbox", "_qsv", "_amf")
# Hardware encoders have no crf, and their own default bit rates are far too low.
_HARDWARE_BITS_A_PIXEL = {"draft": 0.08, "good": 0.3}
_PRORES_PROFILES = ("Proxy", "LT", "Standard", "HQ", "4444", "XQ")  # in the order of their numbers
_PRORES_HQ = _PRORES_PROFILES.index("HQ")
_PRORES_4444 = _PRORES_PROFILES.index("4444")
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
    """An encoder, with the frames that it takes and its options."""

    codec: str
    pix_fmt: str
    color: ColorSpace
    alpha: bool
    options: dict[str, str]
    needs_even_size: bool


def choose(format: Format, frame: Frame, request: Request) -> Encoding:
    """Return how to encode frames like this one."""
    if request.quality == "edit" and format.muxer != "mov" and not request.codec:
        raise UsageError("--quality edit writes ProRes. Name the output .mov.")
    codec = _encoder(request.codec or _default_codec(format, frame, request))
    wanted = _wanted_layout(codec, format, frame, request)
    options = _quality_options(codec, frame, request)
    if codec.name.startswith("prores"):
        profile = _prores_profile(frame, wanted.subsampling, request)
        options |= {"profile": str(profile), "vendor": "apl0"}
        wanted = wanted._replace(subsampling=_444 if profile >= _PRORES_4444 else _422)
    options = _with_users_options(options, request)

    pix_fmt = request.pix_fmt or _nearest_format(codec, wanted)
    layout = _checked_layout(codec, pix_fmt)
    color = _encoded_color(frame.color, layout, pix_fmt, codec.name)
    needs_even_size = _needs_whole_chroma_samples(codec) and layout.subsampling != _444
    return Encoding(codec.name, pix_fmt, color, layout.alpha, options, needs_even_size)


def _default_codec(format: Format, frame: Frame, request: Request) -> str:
    color = frame.color
    muxer = format.muxer
    is_deep = color.depth > 8 or color.hdr
    if request.quality == "lossless":
        return "ffv1"
    if muxer == "webm":  # PyAV's VP9 has only 8 bits
        return "libsvtav1" if is_deep and not frame.alpha else "libvpx-vp9"
    stays_prores = request.source.codec == "prores" and muxer in ("mov", "matroska")
    if stays_prores or request.quality == "edit" or (frame.alpha and muxer == "mov"):
        return "prores_aw"
    if frame.alpha and format.alpha:
        fits_vp9 = muxer == "matroska" and (color.depth, color.subsampling) == (8, _420)
        return "libvpx-vp9" if fits_vp9 else "ffv1"
    return "libx265" if is_deep and muxer != "avi" else "libx264"


def _needs_whole_chroma_samples(codec: av.Codec) -> bool:
    return codec.name.startswith(("libx26", "h264", "hevc", "libsvt"))


def _wanted_layout(codec: av.Codec, format: Format, frame: Frame, request: Request) -> PixelLayout:
    """Return the layout to encode in, if the encoder has it."""
    color = frame.color
    yuv = color.yuv or codec.name != "ffv1"
    subsampling = color.subsampling
    is_plain_still = request.source.still and not frame.alpha
    if format.muxer == "mp4" or (is_plain_still and request.quality in ("draft", "good")):
        subsampling = _420
    is_odd = frame.size[0] % subsampling[0] or frame.size[1] % subsampling[1]
    if is_odd and _needs_whole_chroma_samples(codec) and format.muxer != "mp4":
        subsampling = _444  # which keeps the size, where 4:2:0 would need one more row
    depth = min(color.depth, 10 if format.muxer == "mp4" or yuv != color.yuv else 16)
    if color.hdr:
        depth = max(depth, 10)
    return PixelLayout(yuv, depth, subsampling, frame.alpha and format.alpha)


def _quality_options(codec: av.Codec, frame: Frame, request: Request) -> dict[str, str]:
    if codec.name.endswith(_HARDWARE) and not codec.name.startswith("prores"):
        bits = _HARDWARE_BITS_A_PIXEL.get(request.quality, _HARDWARE_BITS_A_PIXEL["good"])
        pixels_a_second = frame.size[0] * frame.size[1] * request.rate
        return {"b": str(round(pixels_a_second * bits))}
    by_quality = _SETTINGS.get(codec.name, {"good": {}})
    return dict(by_quality.get(request.quality, by_quality["good"]))


def _prores_profile(frame: Frame, subsampling: Subsampling, request: Request) -> int:
    """Return the number of a ProRes source's own profile, or else of one that holds the frame."""
    if request.pix_fmt:
        return _PRORES_4444 if "444" in request.pix_fmt else _PRORES_HQ
    source = request.source
    profile = _PRORES_HQ
    if source.codec == "prores" and source.profile in _PRORES_PROFILES:
        profile = _PRORES_PROFILES.index(source.profile)
    if frame.alpha or (subsampling == _444 and not source.still):
        profile = max(profile, _PRORES_4444)
    return profile


def _with_users_options(defaults: Mapping[str, str], request: Request) -> dict[str, str]:
    options = dict(defaults)
    if request.preset is not None:
        options["preset"] = request.preset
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
    if name.lower().endswith(_HARDWARE):
        raise UsageError(
            f"--codec: the PyAV on this machine was built without {brief(name)}. Leave --codec out "
            "to encode on the CPU, or see the hardware encoders that `vfx doctor` lists."
        )
    raise UsageError(
        f"--codec: this build of PyAV has no video encoder {brief(name)}. "
        f"{nearest(name, [*_SETTINGS, 'prores_aw'])} `vfx doctor` lists what works here."
    )


def _nearest_format(codec: av.Codec, wanted: PixelLayout) -> str:
    """Return the encoder's pixel format that loses least, and of those the smallest."""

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

    formats = [format for format in codec.video_formats or () if format.components]
    return min(formats, key=cost).name if formats else "yuv420p"


def _checked_layout(codec: av.Codec, pix_fmt: str) -> PixelLayout:
    known = [format.name for format in codec.video_formats or ()]
    if known and pix_fmt not in known:
        raise UsageError(
            f"--pix-fmt: {codec.name} cannot write {brief(pix_fmt)}. {nearest(pix_fmt, known)}"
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
        color = replace(color, full_range=False)
    return replace(color, depth=layout.depth, subsampling=layout.subsampling)


def reductions(source: ColorSpace, target: ColorSpace, moving: bool) -> list[str]:
    """Describe each way in which the target holds less colour than the source."""
    names = {_444: "4:4:4", _422: "4:2:2", _420: "4:2:0"}
    lost = []
    if target.depth < source.depth:
        lost.append(f"{source.depth}-bit colour was reduced to {target.depth}-bit")
    coarser = any(a > b for a, b in zip(target.subsampling, source.subsampling, strict=True))
    if coarser and (moving or source.yuv):
        before = names.get(source.subsampling, "the source's") if source.yuv else "RGB"
        lost.append(f"{before} colour was reduced to {names.get(target.subsampling, 'less')}")
    return lost


def working_encoders(hardware: bool) -> list[str]:
    """Return those of the usual video encoders that really start on this machine."""
    if hardware:
        names = sorted(name for name in av.codecs_available if name.endswith(_HARDWARE))
    else:
        names = [*_SETTINGS, "prores_aw"]
    working = []
    for name in names:
        with suppress(av.FFmpegError, ValueError):
            context = av.CodecContext.create(name, "w")
            assert isinstance(context, av.VideoCodecContext)
            context.width = context.height = 256
            context.time_base = Fraction(1, 25)
            context.pix_fmt = _nearest_format(context.codec, PixelLayout(True, 8, _420, False))
            context.options = {"x265-params": "log-level=none"}
            context.open()
            working.append(name)
    return working
