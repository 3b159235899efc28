"""Encoding pixels and metadata as a file, with each format's settings for each quality."""

import math
from collections.abc import Sequence
from io import BytesIO
from typing import Any

import numpy as np
from PIL import Image

from vfx.core.color import Array
from vfx.media.image.contents import COMMENT, EXIF, EXIF_HEADER, ICC, XMP, Block, dpi_of, find
from vfx.media.image.decoding import register_heif
from vfx.media.sink import OutputRequest

# An array is for what Pillow cannot write: 16 bits in 1, 3 or 4 channels, or a BMP's alpha.
Picture = Image.Image | Array
Options = dict[str, Any]  # Pillow's

_QUALITIES = {
    "good": {"JPEG": 95, "WEBP": 95, "AVIF": 90, "HEIF": 70},
    "small": {"JPEG": 75, "WEBP": 75, "AVIF": 55, "HEIF": 42},
    "draft": {"JPEG": 70, "WEBP": 70, "AVIF": 70, "HEIF": 70},
}
_PNG_LEVELS = {"draft": 1, "small": 9}
_LARGE_PNG = 50_000  # pixels, from which OpenCV's encoder is used
_SMALL_JPEG_TABLE = 1858  # the sum of the luma table at quality 75
_JPEG_444, _JPEG_420 = 0, 2
# For a lossless WebP, quality is effort: the default's takes five times as long.
_LOSSLESS_WEBP = {"lossless": True, "exact": True, "method": 1, "quality": 25}
_OPTION_NAMES = {EXIF: "exif", XMP: "xmp", ICC: "icc_profile"}


def as_image(pixels: Array, has_alpha: bool, format: str) -> Image.Image:
    """Return H×W×4 pixels of 8 bits as an image in a mode that the format takes."""
    mode = "RGBA" if has_alpha else "RGBX"
    height, width = pixels.shape[:2]
    image = Image.frombuffer(mode, (width, height), np.ascontiguousarray(pixels), "raw", mode, 0, 1)
    return image if has_alpha or format == "JPEG" else image.convert("RGB")


def encode(picture: Picture, request: OutputRequest, blocks: Sequence[Block]) -> bytes:
    """Return a file of a picture, with those of the blocks that the format can hold."""
    encoder = _ENCODERS[request.format.name]
    return encoder(picture, request, blocks)


def _saved(image: Picture, format: str, options: Options) -> bytes:
    assert isinstance(image, Image.Image)
    image.info.pop("icc_profile", None)  # a colour transform leaves its own there
    buffer = BytesIO()
    image.save(buffer, format, **options)
    return buffer.getvalue()


def _quality(request: OutputRequest) -> int:
    return _QUALITIES.get(request.quality, _QUALITIES["good"])[request.format.name]


def _metadata_options(blocks: Sequence[Block]) -> Options:
    return {option: data for name, option in _OPTION_NAMES.items() if (data := find(blocks, name))}


def _bgr(pixels: Array) -> Array:
    """Return pixels in OpenCV's order of channels."""
    channels = pixels.shape[2]
    return np.ascontiguousarray(pixels[..., [2, 1, 0, 3][:channels]] if channels > 1 else pixels)


def _stored_depth(request: OutputRequest) -> int:
    return min(max(request.source.extras.depth, 10), request.format.depth)


def _png_with_one_filter(image: Image.Image, level: int) -> bytes:
    """Pillow tries every filter on each row, which takes up to twice as long for a like size."""
    import cv2

    order = cv2.COLOR_RGBA2BGRA if image.mode == "RGBA" else cv2.COLOR_RGB2BGR
    settings = (
        cv2.IMWRITE_PNG_COMPRESSION,
        level,
        cv2.IMWRITE_PNG_FILTER,
        cv2.IMWRITE_PNG_FILTER_UP,
    )
    return cv2.imencode(".png", cv2.cvtColor(np.asarray(image), order), settings)[1].tobytes()


def _png(picture: Picture, request: OutputRequest, blocks: Sequence[Block]) -> bytes:
    from vfx.media.image import png

    level = _PNG_LEVELS.get(request.quality, 3)
    if isinstance(picture, Image.Image):
        is_large = picture.mode in ("RGB", "RGBA") and math.prod(picture.size) >= _LARGE_PNG
        if is_large and request.quality != "small":
            data = _png_with_one_filter(picture, level)
        else:
            data = _saved(picture, "PNG", {"compress_level": level})
    else:
        import cv2

        settings = [cv2.IMWRITE_PNG_COMPRESSION, level] if request.quality == "small" else []
        data = cv2.imencode(".png", _bgr(picture), settings)[1].tobytes()
    return png.with_blocks(data, blocks) if blocks else data


def _jpeg(picture: Picture, request: OutputRequest, blocks: Sequence[Block]) -> bytes:
    from vfx.media.image import jpeg

    extras = request.source.extras
    options = {"subsampling": _JPEG_444, **(extras.options if extras.format == "JPEG" else {})}
    tables = options.pop("qtables", None)
    if request.quality == "small":
        options |= {"subsampling": _JPEG_420, "optimize": True}
        if tables and sum(next(iter(tables.values()))) < _SMALL_JPEG_TABLE:
            tables = None
    if tables and request.quality != "draft":
        options["qtables"] = tables
    else:
        options["quality"] = _quality(request)
    if dpi := dpi_of(blocks):
        options["dpi"] = dpi
    return jpeg.with_blocks(_saved(picture, "JPEG", options), blocks)


def _webp(picture: Picture, request: OutputRequest, blocks: Sequence[Block]) -> bytes:
    extras = request.source.extras
    is_artwork = extras.options.get("lossless") or extras.format in ("PNG", "GIF", "TGA", "BMP")
    options = _metadata_options(blocks)
    if request.quality == "lossless" or (is_artwork and request.quality == "good"):
        return _saved(picture, "WEBP", options | _LOSSLESS_WEBP)
    lossy = _saved(picture, "WEBP", options | {"quality": _quality(request)})
    if is_artwork and request.quality == "small":  # flat colour is smaller when it is exact
        return min(_saved(picture, "WEBP", options | _LOSSLESS_WEBP), lossy, key=len)
    return lossy


def _tiff(picture: Picture, request: OutputRequest, blocks: Sequence[Block]) -> bytes:
    from vfx.media.image import tiff

    tags = tiff.tags_of(blocks)
    if not isinstance(picture, Image.Image):
        return tiff.encode_16_bit(picture, tags)
    # Pillow compresses through libtiff, which cannot write EXIF's directories.
    compression = "tiff_adobe_deflate" if tags.keys() <= tiff.PLAIN_TAGS else "raw"
    return _saved(picture, "TIFF", {"tiffinfo": tags, "compression": compression})


def _avif(picture: Picture, request: OutputRequest, blocks: Sequence[Block]) -> bytes:
    if isinstance(picture, Image.Image):
        options = {"quality": _quality(request), "speed": 8, **_metadata_options(blocks)}
        return _saved(picture, "AVIF", options)
    import cv2

    kinds = {
        EXIF: cv2.IMAGE_METADATA_EXIF,
        XMP: cv2.IMAGE_METADATA_XMP,
        ICC: cv2.IMAGE_METADATA_ICCP,
    }
    stored = {
        kind: np.frombuffer(data.removeprefix(EXIF_HEADER), np.uint8)
        for name, kind in kinds.items()
        if (data := find(blocks, name))
    }
    depth = _stored_depth(request)
    samples = np.rint(_bgr(picture) * np.float32((2**depth - 1) / 65535)).astype(np.uint16)
    settings = [cv2.IMWRITE_AVIF_DEPTH, depth, cv2.IMWRITE_AVIF_QUALITY, _quality(request)]
    is_done, data_array = cv2.imencodeWithMetadata(
        ".avif", samples, list(stored), list(stored.values()), settings
    )
    if not is_done:
        raise ValueError("the encoder refused it")
    return data_array.tobytes()


def _heif(picture: Picture, request: OutputRequest, blocks: Sequence[Block]) -> bytes:
    options = _metadata_options(blocks)
    options |= {"quality": _quality(request), "enc_params": {"preset": "superfast"}}
    if isinstance(picture, Image.Image):
        register_heif()
        return _saved(picture, "HEIF", options)
    from pillow_heif import from_bytes

    height, width, channels = picture.shape
    mode = {1: "I;16", 3: "RGB;16", 4: "RGBA;16"}[channels]
    buffer = BytesIO()
    heif = from_bytes(mode, (width, height), picture.tobytes())
    heif.save(buffer, bit_depth=_stored_depth(request), **options)
    return buffer.getvalue()


def _bmp(picture: Picture, request: OutputRequest, blocks: Sequence[Block]) -> bytes:
    from vfx.media.image.bitmaps import bmp_with_blocks

    if isinstance(picture, Image.Image):
        return bmp_with_blocks(_saved(picture, "BMP", {}), blocks)
    import cv2  # Pillow writes alpha in a form that readers ignore

    return bmp_with_blocks(cv2.imencode(".bmp", _bgr(picture))[1].tobytes(), blocks)


def _tga(picture: Picture, request: OutputRequest, blocks: Sequence[Block]) -> bytes:
    comment = find(blocks, COMMENT)
    return _saved(picture, "TGA", {"id_section": comment if len(comment) < 256 else b""})


_ENCODERS = {
    "PNG": _png,
    "JPEG": _jpeg,
    "WEBP": _webp,
    "TIFF": _tiff,
    "AVIF": _avif,
    "HEIF": _heif,
    "BMP": _bmp,
    "TGA": _tga,
}
