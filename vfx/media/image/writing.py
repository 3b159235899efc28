"""Writing still pictures."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from vfx.core.color import ColorSpace
from vfx.core.errors import MediaError, UsageError
from vfx.core.frame import Frame
from vfx.core.reshape import transparent
from vfx.media.convert import Converter, is_bright
from vfx.media.image import encoding, exif, metadata, palettes
from vfx.media.image.colors import space_of
from vfx.media.image.contents import EXIF, ICC, RESOLUTION, XMP, Block, dpi_of, find
from vfx.media.image.reading import PictureSource
from vfx.media.sink import OutputRequest, Sink

_GREY_MODES = ("1", "L", "LA", "I;16", "I;16B")
_JPEG_EXIF_BYTES = 65533


def as_picture(frame: Frame, request: OutputRequest, converter: Converter) -> Frame:
    """Return a frame as RGB that the format can hold, and report what that loses."""
    format = request.format
    color = frame.color
    keeps_rotation = format.rotates and request.source.still
    frame = request.squared(frame) if keeps_rotation else request.shown(frame)
    depth = 16 if color.depth > 8 and format.depth > 8 else 8
    keeps_colors = _is_png_to_png(request) or bool(color.from_srgb and format.profile)
    keeps_colors = keeps_colors and color.depth < 32
    source_depth = color.depth if color.yuv else min(color.depth, request.source.extras.depth)
    loss = ""
    if is_bright(frame) and not keeps_colors:
        loss = "HDR was tone-mapped to standard range"
    elif format.depth < source_depth:
        loss = f"Deep colour was reduced to {format.depth}-bit"
    if request.quality == "lossless" and (loss or color.yuv):
        why = loss or "YUV would be rounded to RGB"
        raise _lossless_refusal(why, color)
    if loss:
        request.diagnostics.warn(f"{loss}.")
    if keeps_colors:
        frame = converter.as_rgb(frame, depth)
    else:
        frame = converter.as_srgb(_without_profile(frame), depth)
    return frame if format.alpha else request.opaque(frame)


def _lossless_refusal(why: str, color: ColorSpace) -> UsageError:
    if color.depth == 32:
        exact_formats = ".exr"
    elif color.yuv:
        exact_formats = ".mkv"
    else:
        exact_formats = ".png or a .mkv"
    return UsageError(f"--quality lossless is refused: {why}. Write a {exact_formats}.")


def _is_png_to_png(request: OutputRequest) -> bool:
    return request.format.name == request.source.extras.format == "PNG"


def _without_profile(frame: Frame) -> Frame:
    """Convert a frame that has a profile to sRGB, at its full depth where the profile allows."""
    if frame.color.from_srgb is None:
        return frame
    from vfx.media.profiles import CurveProfile

    profile = frame.color.from_srgb
    if not isinstance(profile, CurveProfile) or frame.color.depth == 32:
        return frame
    pixels = profile.to_srgb(frame.planes[0])
    return replace(frame, planes=(pixels,), color=ColorSpace(depth=frame.color.depth))


def source_blocks(request: OutputRequest, frame: Frame | None = None) -> list[Block]:
    """Return the metadata to write: that of one frame's picture, or else of the whole source."""
    source = request.source
    if not isinstance(source, PictureSource):
        return []
    if frame is None:
        return metadata.to_carry([*source.blocks, *source.later_blocks()], request)
    return metadata.to_carry(source.blocks_at(request.start + frame.time), request)


def stored_blocks(
    blocks: Sequence[Block], frame: Frame, request: OutputRequest, space: bytes
) -> list[Block]:
    """Return metadata that is true of a frame from `as_picture`, in the colour model `space`."""
    orientation = next(
        number for number, each in exif.ORIENTATIONS.items() if each == frame.geometry.orientation
    )
    stored = _color_blocks(request, space)
    for block in blocks:
        if block.name == XMP and orientation == 1:
            from vfx.media.image import xmp

            stored.append(block._replace(data=xmp.upright(block.data)))
        elif block.name != EXIF:
            stored.append(block)
    if data := _exif_data(blocks, orientation, request):
        stored.append(Block(EXIF, data))
    return stored


def _color_blocks(request: OutputRequest, space: bytes) -> list[Block]:
    source = request.source
    if not (isinstance(source, PictureSource) and request.format.profile):
        return []
    own_profile = find(source.color_blocks, ICC)
    profiles = [source.extras.icc or b""]
    chunks = []
    if _is_png_to_png(request):
        chunks = [block for block in source.color_blocks if block.name != ICC]
        if not own_profile:
            return chunks
    if _is_png_to_png(request) or not find(source.color_blocks, "cICP"):
        profiles.insert(0, own_profile)
    fitting = [Block(ICC, profile) for profile in profiles if space_of(profile) == space]
    return chunks + fitting[:1]


def _exif_data(blocks: Sequence[Block], orientation: int, request: OutputRequest) -> bytes:
    data = find(blocks, EXIF)
    format = request.format.name
    has_resolution = any(block.name == RESOLUTION and not block.minor for block in blocks)
    needs_resolution = has_resolution and format in ("WEBP", "AVIF", "HEIF")
    if not request.format.profile or not (data or orientation > 1 or needs_resolution):
        return b""
    tags, endian = exif.parse(data)
    if orientation > 1 or exif.ORIENTATION in tags:
        tags[exif.ORIENTATION] = orientation
    if needs_resolution:
        exif.set_dpi(tags, dpi_of(blocks))
    if format == "JPEG" and len(data) > _JPEG_EXIF_BYTES - 100:
        for tag in exif.shrink(tags, endian, _JPEG_EXIF_BYTES):
            request.diagnostics.warn(f"The EXIF tag {exif.name_of(tag)} is too large for a JPEG.")
    return exif.dump(tags, endian)


def encode_picture(
    frame: Frame, request: OutputRequest, converter: Converter, blocks: Sequence[Block]
) -> bytes:
    """Return a file of one frame, as near to the source's own mode as it still fits."""
    format = request.format.name
    extras = request.source.extras
    if format == "EXR":
        return _encode_exr(request.shown(frame), request, converter, blocks)
    frame = as_picture(frame, request, converter)
    has_alpha = frame.alpha or (request.format.alpha and extras.mode.endswith("A"))
    is_grey = _stays_grey(frame, request)
    is_cmyk = extras.mode == "CMYK" and format in ("JPEG", "TIFF") and not has_alpha
    space = b"CMYK" if is_cmyk else b"GRAY" if is_grey else b"RGB"
    pixels = frame.planes[0]
    if has_alpha and not frame.alpha:
        pixels = frame.with_alpha().planes[0]
    if pixels.dtype == np.uint16 or (has_alpha and format == "BMP"):
        channels = 4 if has_alpha else 1 if is_grey else 3
        stored = stored_blocks(blocks, frame, request, b"GRAY" if channels == 1 else b"RGB")
        return encode(pixels[..., :channels], request, stored)
    image = _indexed(frame, request) or encoding.as_image(pixels, has_alpha, format)
    if is_cmyk:
        image = _as_cmyk(image, request)
    elif is_grey:
        image = image.convert("LA" if has_alpha else "L")
    return encode(image, request, stored_blocks(blocks, frame, request, space))


def encode(picture: encoding.Picture, request: OutputRequest, blocks: Sequence[Block]) -> bytes:
    """Return a file of a picture. If its encoder refuses the metadata, only colour is kept."""
    try:
        return encoding.encode(picture, request, blocks)
    except (*exif.FAULTS, RuntimeError) as error:
        color_blocks = [block for block in blocks if block.name == ICC]
        if len(color_blocks) < len(blocks):
            return encode(picture, request, color_blocks)
        raise MediaError(
            f"The picture could not be encoded as {request.format.name}: {error}."
        ) from error


def _encode_exr(
    frame: Frame, request: OutputRequest, converter: Converter, blocks: Sequence[Block]
) -> bytes:
    from vfx.media.image import exr

    if request.quality == "lossless" and frame.color.depth < 32:
        raise _lossless_refusal("EXR would round the samples to linear light", frame.color)
    extras = request.source.extras
    mode = extras.mode if extras.format == "EXR" else "RGB"
    if frame.alpha:
        mode = "RGBA"
    light = converter.as_linear(_without_profile(frame))
    return exr.encode(light, mode, 32 if extras.depth == 32 else 16, blocks)


def _stays_grey(frame: Frame, request: OutputRequest) -> bool:
    """Whether a grey source is still grey, and the output can say what its greys mean."""
    source = request.source
    if source.extras.mode not in _GREY_MODES or request.format.name == "WEBP":
        return False
    if frame.color.from_srgb and isinstance(source, PictureSource):
        profile = find(source.color_blocks, ICC)
        has_grey_chunks = _is_png_to_png(request) and not profile
        if not has_grey_chunks and space_of(profile) != b"GRAY":
            return False
    pixels = frame.planes[0]
    return bool((pixels[..., :1] == pixels[..., 1:3]).all())


def _indexed(frame: Frame, request: OutputRequest) -> Image.Image | None:
    """Return the picture in its source's palette, if it had one that still serves."""
    extras = request.source.extras
    format = request.format.name
    if extras.palette is None or format not in ("PNG", "BMP", "TGA", "TIFF"):
        return None
    if format != "PNG" and transparent(frame):
        return None
    packed = palettes.pack(frame.planes[0])
    if not frame.alpha:
        packed = packed | np.uint32(0xFF000000)
    palette = palettes.exact_palette(np.unique(packed), extras.palette)
    if palette is None:
        request.diagnostics.note(
            "There are now too many colours for a palette, so all are kept as RGB."
        )
        return None
    indexes = palettes.indexes_of(packed, palette)
    if extras.original is not None and extras.original.size == frame.size:
        # Two entries may share a colour, so that a game can swap one. Each pixel keeps its own.
        before = np.asarray(extras.original)
        is_unchanged = palette[before.clip(max=len(palette) - 1)] == packed
        indexes = np.where(is_unchanged, before, indexes)
    image = palettes.indexed(indexes, palette)
    if format != "PNG":
        image.info.pop("transparency", None)
    return image


def _as_cmyk(image: Image.Image, request: OutputRequest) -> Image.Image:
    """Convert back to CMYK, with the source's own inks wherever the colour has not changed."""
    from vfx.media.profiles import transform

    source = request.source
    separate = transform(source.extras.icc, "CMYK", to_srgb=False) if source.extras.icc else None
    rgb = image.convert("RGB")
    cmyk = separate.apply(rgb) if separate else rgb.convert("CMYK")
    original = source.extras.original
    if original is not None and original.size == image.size:
        is_unchanged = (np.asarray(rgb) == source.first.planes[0][..., :3]).all(axis=2)
        cmyk.paste(original, mask=Image.fromarray(is_unchanged))
    return cmyk


class PictureSink(Sink):
    """Writes one still picture."""

    def __init__(self, path: Path, request: OutputRequest) -> None:
        super().__init__(path, request)
        self._converter = Converter()

    def write(self, frame: Frame) -> None:
        blocks = source_blocks(self.request, frame)
        data = encode_picture(frame, self.request, self._converter, blocks)
        metadata.report_losses(blocks, data, self.request)
        self.path.write_bytes(data)
