"""Writing still pictures."""

import re
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image

from vfx.core.color import Array
from vfx.core.errors import MediaError, UsageError
from vfx.core.frame import Frame
from vfx.core.reshape import transparent
from vfx.media.convert import Converter, is_bright
from vfx.media.image import deep, palettes
from vfx.media.image.reading import ORIENTATIONS
from vfx.media.sink import Request, Sink

_QUALITY = {"JPEG": 95, "WEBP": 95, "AVIF": 90, "HEIF": 70}
_DRAFT = 70


def as_picture(frame: Frame, request: Request, converter: Converter) -> Frame:
    """RGB that the format can hold, with what that loses reported."""
    format = request.format
    color = frame.color
    lost = []
    frame = (
        request.squared(frame) if format.rotates and request.source.still else request.shown(frame)
    )
    depth = 16 if color.depth > 8 and format.depth > 8 else 8
    if is_bright(frame):
        lost.append("HDR was tone-mapped to standard range")
    elif format.depth < min(color.depth, request.source.extras.depth if not color.yuv else 16):
        lost.append(f"Deep colour was reduced to {format.depth}-bit")
    if request.quality == "lossless" and (lost or color.yuv):
        why = lost[0] if lost else "YUV would be rounded to RGB"
        raise UsageError(f"--quality lossless is refused: {why}. Write a .mkv, .png or .exr.")
    for loss in lost:
        request.diagnostics.warn(f"{loss}.")
    keeps = color.from_srgb and format.profile and color.depth < 32
    frame = converter.as_rgb(frame, depth) if keeps else converter.as_srgb(frame, depth)
    return frame if format.alpha else request.opaque(frame)


def metadata(frame: Frame, request: Request, space: bytes = b"RGB ") -> dict[str, Any]:
    """Pillow's options for all that the source held beside its pixels."""
    extras, format = request.source.extras, request.format
    options: dict[str, Any] = dict(extras.options if extras.format == format.name else {})
    if not format.profile:
        if extras.exif:
            request.diagnostics.warn(f"{format.name} cannot carry the EXIF data.")
        return options
    options |= extras.shared
    if "xmp" in options and not format.rotates:  # its orientation has been applied
        options["xmp"] = re.sub(rb'(tiff:Orientation(?:="|>))\d', rb"\g<1>1", bytes(options["xmp"]))
    if extras.icc and extras.icc[16:20] == space:
        options["icc_profile"] = extras.icc
    exif = Image.Exif()
    exif.load(extras.exif or b"")
    tag = next(tag for tag, way in ORIENTATIONS.items() if way == frame.geometry.orientation)
    if tag > 1 or ExifTags.Base.Orientation in exif:
        exif[ExifTags.Base.Orientation] = tag
    if exif:
        options["exif"] = exif.tobytes()
    return options


def encode_picture(frame: Frame, request: Request, converter: Converter) -> bytes | memoryview:
    format, extras = request.format.name, request.source.extras
    if format == "EXR":
        frame = request.shown(frame)
        mode = "RGBA" if frame.alpha else extras.mode if extras.format == "EXR" else "RGB"
        return deep.encode_exr(converter.as_linear(frame), mode, 32 if extras.depth == 32 else 16)
    frame = as_picture(frame, request, converter)
    pixels = frame.planes[0]
    alpha = frame.alpha or (request.format.alpha and extras.mode.endswith("A"))
    grey = (
        extras.mode in ("1", "L", "LA", "I;16", "I;16B")
        and not frame.color.from_srgb
        and format != "WEBP"
    )
    grey = grey and bool((pixels[..., :1] == pixels[..., 1:3]).all())
    cmyk = extras.mode == "CMYK" and format in ("JPEG", "TIFF") and not alpha
    options = metadata(frame, request, b"CMYK" if cmyk else b"GRAY" if grey else b"RGB ")
    _set_quality(options, request)
    try:
        if pixels.dtype == np.uint16 or (alpha and format == "BMP"):
            channels = pixels[..., : 4 if alpha else 1 if grey else 3]
            depth = min(max(extras.depth, 10), request.format.depth)
            return deep.encode(channels, format, depth, options)
        image = _indexed(frame, request) or _image(pixels, alpha, format)
        if grey or cmyk:
            image = _as_cmyk(image, request) if cmyk else image.convert("LA" if alpha else "L")
        if format == "HEIF":
            deep.register_heif()
        buffer = BytesIO()
        image.save(buffer, format, **options)
    except (OSError, ValueError, RuntimeError) as error:
        raise MediaError(f"The picture could not be encoded as {format}: {error}.") from error
    return buffer.getbuffer()


def _set_quality(options: dict[str, Any], request: Request) -> None:
    format, draft = request.format.name, request.quality == "draft"
    if draft:
        options.pop("qtables", None)
    if format in _QUALITY and "qtables" not in options:
        options["quality"] = _DRAFT if draft else _QUALITY[format]
    if format == "JPEG":
        options.setdefault("subsampling", 0)
    elif format == "WEBP":
        # For a lossless one, quality is effort: the default's takes five times as long.
        exact = {"lossless": True, "exact": True, "method": 1, "quality": 25}
        options |= exact if is_lossless(request) else {"lossless": False}
    elif format == "TIFF":
        options["compression"] = "raw" if "exif" in options else "tiff_adobe_deflate"
    elif format == "PNG":
        options["compress_level"] = 1 if draft else 3
    elif format == "HEIF":
        options["enc_params"] = {"preset": "superfast"}
    elif format == "AVIF":
        options["speed"] = 8


def is_lossless(request: Request) -> bool:
    """For WebP: a source that had no loss, and is not a photograph's or a camera's, gets none."""
    extras = request.source.extras
    drawn = extras.options.get("lossless") or extras.format in ("PNG", "GIF", "TGA", "BMP")
    return request.quality == "lossless" or bool(drawn and request.quality != "draft")


def _image(pixels: Array, alpha: bool, format: str) -> Image.Image:
    mode = "RGBA" if alpha else "RGBX"
    image = Image.frombuffer(
        mode, pixels.shape[1::-1], np.ascontiguousarray(pixels), "raw", mode, 0, 1
    )
    return image if alpha or format == "JPEG" else image.convert("RGB")


def _indexed(frame: Frame, request: Request) -> Image.Image | None:
    """The picture in its source's palette, if it had one that still serves."""
    extras, format = request.source.extras, request.format.name
    if extras.palette is None or not (
        format == "PNG" or (format in ("BMP", "TGA", "TIFF") and not transparent(frame))
    ):
        return None
    codes = palettes.pack(frame.planes[0]) | np.uint32(0 if frame.alpha else 0xFF000000)
    palette = palettes.exact_palette(np.unique(codes), extras.palette)
    if palette is None:
        request.diagnostics.note(
            "There are now too many colours for a palette, so all are kept as RGB."
        )
        return None
    indexes = palettes.indexes_of(codes, palette)
    if extras.original is not None and extras.original.size == frame.size:
        before = np.asarray(extras.original)  # two entries may share a colour, to be swapped later
        indexes = np.where(palette[before.clip(max=len(palette) - 1)] == codes, before, indexes)
    image = palettes.indexed(indexes, palette)
    if format != "PNG":
        image.info.pop("transparency", None)
    return image


def _as_cmyk(image: Image.Image, request: Request) -> Image.Image:
    """Back to CMYK, with the source's own inks wherever the colour has not changed."""
    from vfx.media.profiles import transform

    source = request.source
    separate = transform(source.extras.icc, "CMYK", to_srgb=False) if source.extras.icc else None
    rgb = image.convert("RGB")
    inks = separate.apply(rgb) if separate else rgb.convert("CMYK")
    if source.extras.original.size == image.size:
        same = (np.asarray(rgb) == source.first.planes[0][..., :3]).all(axis=2)
        inks.paste(source.extras.original, mask=Image.fromarray(same))
    return inks


class PictureSink(Sink):
    def __init__(self, path: Path, request: Request) -> None:
        super().__init__(path, request)
        self._converter = Converter()

    def write(self, frame: Frame) -> None:
        self.path.write_bytes(encode_picture(frame, self.request, self._converter))
