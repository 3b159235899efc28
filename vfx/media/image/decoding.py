"""Decoding one still picture. Pillow reads 8 bits; it would cut deeper ones down."""

import re
import struct
import warnings
from collections.abc import Callable
from io import BytesIO
from typing import NamedTuple

import numpy as np
from PIL import Image

from vfx.core import limits
from vfx.core.color import Array, to_signal
from vfx.media.image.contents import ICC, Contents, find

# What the scanners and decoders raise for a damaged file.
FAULTS = (
    *(OSError, ValueError, TypeError, SyntaxError, EOFError, RuntimeError),
    *(LookupError, ArithmeticError, struct.error),
)
_HALF_MAX = float(np.finfo(np.float16).max)
_STRIP_PIXELS = 100_000


class Decoded(NamedTuple):
    """A picture's pixels, and how its file stored them."""

    pixels: Array  # RGBA of 8 bits, 16 bits or floats, with straight alpha
    mode: str  # Pillow's
    depth: int  # the file's own
    has_alpha: bool  # whether the fourth channel means anything
    image: Image.Image | None = None  # for what else Pillow knows of it


def register_heif() -> None:
    from pillow_heif import register_heif_opener

    register_heif_opener()


def open_image(data: bytes, format: str, name: str) -> Image.Image:
    """Read a picture's header, and refuse it if it is too large."""
    if format == "HEIF":
        register_heif()
    with warnings.catch_warnings(action="ignore"):
        image = Image.open(BytesIO(data), formats=(format,))
    limits.check_size(*image.size, name)
    return image


def decode(
    data: bytes, contents: Contents, name: str, on_damage: Callable[[str], None] | None = None
) -> Decoded:
    """Decode a file of one picture. If `on_damage` returns, the rows that were read are kept."""
    if contents.format == "TIFF" and (decoded := _decode_deep_tiff(data, name)):
        return decoded
    image = open_image(data, contents.format, name)
    depth = depth_of(image, data, contents)
    try:
        with warnings.catch_warnings(action="ignore"):
            if depth > 8:
                return _decode_deep(data, image, depth)
            image.load()
    except OSError as error:
        if on_damage is None:
            raise
        on_damage(str(error))
        image.tile = []  # type: ignore[attr-defined]  # keep the rows that were decoded
    pixels = rgba_of(image, find(contents.blocks, ICC))
    if contents.premultiplied and image.has_transparency_data:
        pixels = _unpremultiplied(pixels)
    mode = "RGBA" if image.mode == "RGBa" else image.mode
    return Decoded(pixels, mode, 8, image.has_transparency_data, image)


def depth_of(image: Image.Image, head: bytes, contents: Contents) -> int:
    """Return the bits of each sample, from the start of a file that is not a TIFF."""
    if image.format == "PNG":
        return max(head[24], 8)
    if image.format == "AVIF":
        return max(find(contents.blocks, "depth"), default=8)
    if image.format == "PPM":
        return 32 if image.mode == "F" else max(_ppm_peak(head).bit_length(), 8)
    return int(image.info.get("bit_depth", 8))


def _ppm_peak(head: bytes) -> int:
    fields = re.sub(rb"#.*", b"", head[:4096]).split(maxsplit=4)
    return 1 if fields[0] in (b"P1", b"P4") else int(fields[3])


def rgba_of(image: Image.Image, icc: bytes = b"") -> Array:
    """Return an image's pixels as H×W×4. CMYK is converted through `icc`."""
    if image.mode == "CMYK" and icc:
        from vfx.media.profiles import transform

        to_srgb = transform(icc, "CMYK", to_srgb=True)
        image = to_srgb.apply(image) if to_srgb else image
    if image.mode != "RGBA" and (image.mode != "RGB" or image.has_transparency_data):
        image = image.convert("RGBA")
    raw_mode = "RGBX" if image.mode == "RGB" else "RGBA"
    pixels = np.empty((image.height, image.width, 4), np.uint8)
    # `tobytes` holds its result twice over, so it is given a few rows at a time.
    rows = max(_STRIP_PIXELS // image.width, 1)
    for top in range(0, image.height, rows):
        box = 0, top, image.width, min(top + rows, image.height)
        strip = image if rows >= image.height else image.crop(box)
        raw = np.frombuffer(strip.tobytes("raw", raw_mode), np.uint8)
        pixels[top : top + rows] = raw.reshape(strip.height, strip.width, 4)
    return pixels


def _decode_deep(data: bytes, image: Image.Image, depth: int) -> Decoded:
    premultiplied = False
    if image.format == "HEIF":
        from pillow_heif import open_heif

        heif = open_heif(BytesIO(data), convert_hdr_to_8bit=False, bgr_mode=True)
        samples = np.asarray(heif) >> (16 - depth)
        premultiplied = heif.premultiplied_alpha
    else:
        image.load()  # for its check that the file is whole
        samples = _opencv_samples(data, depth)
    peak = _ppm_peak(data) if image.format == "PPM" and depth < 32 else 2**depth - 1
    if peak < 65535:
        samples = np.rint(samples * np.float32(65535 / peak)).clip(0, 65535).astype(np.uint16)
    pixels = _rgba_from_bgr(samples)
    if samples.ndim == 2 and "transparency" in image.info:  # OpenCV ignores a grey's clear value
        pixels[samples == image.info["transparency"], 3] = 0
    if premultiplied:
        pixels = _unpremultiplied(pixels)
    mode = "I;16" if samples.ndim == 2 else image.mode.upper()
    return Decoded(pixels, mode, depth, image.has_transparency_data, image)


def _opencv_samples(data: bytes, depth: int) -> Array:
    import cv2

    samples = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if samples is None or samples.dtype not in (np.uint16, np.float32):
        raise ValueError(f"its {depth}-bit samples cannot be read")
    return samples


def _rgba_from_bgr(samples: Array) -> Array:
    import cv2

    channels = samples.shape[2] if samples.ndim == 3 else 1
    conversions = {1: cv2.COLOR_GRAY2RGBA, 3: cv2.COLOR_BGR2RGBA, 4: cv2.COLOR_BGRA2RGBA}
    if samples.dtype.kind == "f":
        samples = _finite(samples)
    return cv2.cvtColor(samples, conversions[channels])


def _finite(floats: Array) -> Array:
    """Replace NaN and the infinities, in place."""
    return np.nan_to_num(floats, copy=False, posinf=_HALF_MAX, neginf=-_HALF_MAX)


def _unpremultiplied(pixels: Array) -> Array:
    """Return RGBA pixels with straight alpha. Those that are wholly clear keep their colour."""
    is_float = pixels.dtype.kind == "f"
    peak = 1 if is_float else np.iinfo(pixels.dtype).max
    alpha = pixels[..., 3:]
    colors = pixels[..., :3] * (np.float32(peak) / np.where(alpha > 0, alpha, peak))
    if not is_float:
        colors = np.rint(colors).clip(0, peak)
    return np.dstack([colors.astype(pixels.dtype), alpha])


def _decode_deep_tiff(data: bytes, name: str) -> Decoded | None:
    """Decode a TIFF that is deep or in a layout that Pillow lacks. Any other gives None."""
    from vfx.media.image import tiff

    layout = tiff.layout(BytesIO(data))
    is_grey_with_alpha = layout.channels == 2 and layout.has_alpha
    if layout.depth <= 8 and not (is_grey_with_alpha and layout.premultiplied):
        return None
    limits.check_size(*layout.size, name)
    if layout.end > len(data):
        raise ValueError("its pixels end early")
    if is_grey_with_alpha or (layout.planar and layout.depth == 16):  # OpenCV misreads these
        pixels = layout.orientation.show(_ffmpeg_pixels(data, "tiff"))
    else:
        pixels = _rgba_from_bgr(_opencv_samples(data, layout.depth))
    if layout.premultiplied:
        pixels = _unpremultiplied(pixels)
    mode = "L" if layout.channels < 3 else "RGB"
    if layout.has_alpha:
        mode += "A"
    return Decoded(pixels, mode, layout.depth, layout.has_alpha)


def decode_exr(data: bytes, name: str, as_data: bool) -> Decoded:
    """Decode light to gamma-encoded floats or, `as_data`, leave its numbers as they are.

    An alpha that is 0 throughout hides nothing in an EXR, and gives the mode RGB0.
    """
    from vfx.media.image import exr

    limits.check_size(*exr.size(BytesIO(data)), name)
    has_alpha, depth = exr.layout(BytesIO(data))
    pixels = _finite(_ffmpeg_pixels(data, "exr").astype(np.float32))
    if not as_data:
        if has_alpha:
            pixels = _unpremultiplied(pixels)
        pixels[..., :3] = to_signal(pixels[..., :3])
    if has_alpha and not pixels[..., 3].any():
        return Decoded(pixels, "RGB0", depth, has_alpha=False)
    return Decoded(pixels, "RGBA" if has_alpha else "RGB", depth, has_alpha)


def _ffmpeg_pixels(data: bytes, codec: str) -> Array:
    """Return a picture as H×W×4 in its own type of sample, which FFmpeg's scaler would change."""
    import av

    from vfx.media.planes import rows_of

    decoder = av.CodecContext.create(codec, "r")
    assert isinstance(decoder, av.VideoCodecContext)
    decoder.options = {"max_pixels": str(limits.PIXELS)}
    try:
        frame, *_ = decoder.decode(av.Packet(data)) or decoder.decode(None)
    except (av.FFmpegError, ValueError) as error:
        raise ValueError(f"it is cut short, or a kind of {codec.upper()} that vfx lacks") from error
    format = frame.format
    kind = "f" if re.search(r"f(16|32)", format.name) else "u"
    dtype = np.dtype(
        f"{'>' if format.is_big_endian else '<'}{kind}{format.components[0].bits // 8}"
    )
    count = len(format.components)
    if len(frame.planes) == count:
        channels = [rows_of(frame.planes[each.plane], dtype) for each in format.components]
    else:
        channels = [rows_of(frame.planes[0], dtype)[:, first::count] for first in range(count)]
    channels = [channel[:, : frame.width] for channel in channels]
    if count in (1, 3):
        channels.append(np.full_like(channels[0], 1 if kind == "f" else np.iinfo(dtype).max))
    if count < 3:
        channels = [channels[0], channels[0], *channels]
    return np.dstack(channels).astype(dtype.newbyteorder("="), copy=False)
