"""Reading pictures and animations."""

import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate
from pathlib import Path
from statistics import median_low
from typing import Any

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from vfx.core import limits
from vfx.core.color import Array, ColorSpace
from vfx.core.errors import Diagnostics, MediaError, UsageError
from vfx.core.frame import Frame, Geometry, Orientation
from vfx.media.image import deep
from vfx.media.source import Extras, Frames, NotThisKind, Source, damaged, timed
from vfx.values.times import Clock

# Pillow knows more, but some of those run other programs.
_FORMATS = ("JPEG", "PNG", "GIF", "BMP", "PPM", "WEBP", "TIFF", "AVIF", "QOI", "TGA")
ORIENTATIONS = {
    1: Orientation(),
    2: Orientation(flip_x=True),
    3: Orientation(flip_x=True, flip_y=True),
    4: Orientation(flip_y=True),
    5: Orientation(swap=True),
    6: Orientation(swap=True, flip_x=True),
    7: Orientation(swap=True, flip_x=True, flip_y=True),
    8: Orientation(swap=True, flip_y=True),
}
_FAULTS = (OSError, ValueError, SyntaxError, EOFError, RuntimeError, IndexError, struct.error)


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        with path.open("rb") as file:
            head = file.read(32)
            heif = (
                head[4:8] == b"ftyp"
                and b"avi" not in head
                and any(brand in head for brand in (b"hei", b"mif1"))
            )
            if heif:
                deep.register_heif()
            formats = (
                ("HEIF",) if heif else _FORMATS[: None if path.suffix.lower() == ".tga" else -1]
            )
            with warnings.catch_warnings(action="ignore"):
                image = Image.open(file, formats=formats)
            with image:
                limits.check_size(*image.size, str(path))
                yield image
    except UnidentifiedImageError:
        raise NotThisKind from None
    except Image.DecompressionBombError:
        raise UsageError(
            f"{path} is past the limit of {limits.PIXELS // 10**6} megapixels. Use a smaller picture."
        ) from None
    except PermissionError as error:
        raise MediaError(f"{path} cannot be read: {error.strerror}.") from error
    except _FAULTS as error:
        raise MediaError(f"{path} is cut off or damaged: {error}.") from error


def open_picture(path: Path, diagnostics: Diagnostics, salvage: bool, as_data: bool) -> Source:
    if deep.is_exr(path):
        pixels, mode, depth = deep.read_exr(path, as_data)
        alpha = mode == "RGBA" and bool(pixels[..., 3].min() < 1)
        return Source(path, replace(Frame.of(pixels), alpha=alpha), Extras("EXR", mode, depth))
    with _opened(path) as image, warnings.catch_warnings(action="ignore"):
        if image.format in ("GIF", "PNG", "WEBP", "AVIF") and getattr(image, "is_animated", False):
            return Animation(path, image, diagnostics, salvage)
        if getattr(image, "n_frames", 1) > 1:
            diagnostics.warn(
                f"{path} holds more pictures, such as pages or a gain map. Only the first is kept."
            )
        found = deep.read(path, image)
        if not found:
            _load(path, image, diagnostics, salvage)
        if image.format == "GIF":
            _check_trailer(path, diagnostics, salvage)
        pixels, depth = found or (_pixels(image), 8)
        orientation = ORIENTATIONS.get(
            image.getexif().get(ExifTags.Base.Orientation, 1), Orientation()
        )
        extras = _extras(path, image, depth)
        frame = _frame(pixels, extras.icc, image.has_transparency_data, orientation)
        transfer, primaries = (2, 2) if extras.icc else deep.signal_of(path, image)
        color = replace(frame.color, transfer=transfer, primaries=primaries)
        return Source(path, replace(frame, color=color), extras)


def _load(path: Path, image: Image.Image, diagnostics: Diagnostics, salvage: bool) -> None:
    try:
        image.load()
    except OSError as error:
        damaged(path, str(error), salvage, diagnostics)
        image.tile = []  # type: ignore[attr-defined]  # keep the rows that were decoded


def _check_trailer(path: Path, diagnostics: Diagnostics, salvage: bool) -> None:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - 1024, 0))
        if b"\0;" not in file.read().rstrip(b"\0\r\n ")[-2:]:
            damaged(path, "it has no end mark", salvage, diagnostics)


def _pixels(image: Image.Image) -> Array:
    """H×W×4."""
    if image.mode == "CMYK" and image.info.get("icc_profile"):
        from vfx.media.profiles import transform

        to_srgb = transform(image.info["icc_profile"], "CMYK", to_srgb=True)
        image = to_srgb.apply(image) if to_srgb else image
    if image.mode != "RGBA" and (image.mode != "RGB" or image.has_transparency_data):
        image = image.convert("RGBA")
    raw = image.tobytes("raw", "RGBX" if image.mode == "RGB" else "RGBA")
    return np.frombuffer(raw, np.uint8).reshape(image.height, image.width, 4)


def _frame(pixels: Array, icc: bytes | None, alpha: bool, orientation: Orientation) -> Frame:
    color = ColorSpace(depth=8 * pixels.itemsize)
    if icc:
        from vfx.media.profiles import Profile

        color = replace(color, from_srgb=Profile.of(icc))
    aspect = pixels.shape[1] / len(pixels)
    geometry = Geometry.of(1 / aspect if orientation.swap else aspect, orientation)
    return Frame((pixels,), color, geometry, alpha and bool(pixels[..., 3].min() < color.peak))


def _extras(path: Path, image: Image.Image, depth: int) -> Extras:
    info, format = image.info, "JPEG" if image.format == "MPO" else image.format or ""
    options: dict[str, Any] = {}
    palette = None
    if image.mode == "P":
        strip = image.crop((0, 0, len(image.getpalette() or ()) // 3, 1))
        strip.frombytes(bytes(range(strip.width)))
        palette = np.asarray(strip.convert("RGBA"))[0]
    if format == "JPEG":
        from PIL.JpegImagePlugin import get_sampling

        tables = getattr(image, "quantization", None)
        options = {
            "qtables": tables,
            "subsampling": max(get_sampling(image), 0),
            "progressive": "progressive" in info,
        }
    elif format == "PNG":
        options = {"pnginfo": _png_chunks(image)}
    elif format == "WEBP":
        options = {"lossless": b"VP8L" in deep.head_of(path)}
    exif = image.getexif()
    if format == "TIFF":  # its own structure is among its tags
        exif = deep.descriptive(exif)
    shared = {name: info[name] for name in ("dpi", "xmp") if info.get(name)}
    original = image.copy() if image.mode in ("P", "CMYK") else None
    return Extras(
        format,
        image.mode,
        depth,
        info.get("icc_profile"),
        exif.tobytes() if exif else None,
        palette,
        original,
        options,
        shared,
    )


def _png_chunks(image: Image.Image) -> Any:
    from PIL.PngImagePlugin import PngInfo

    chunks, info = PngInfo(), image.info
    for name, value in info.items():
        if isinstance(name, str) and isinstance(value, str) and not name.startswith("Raw profile"):
            chunks.add_text(name, value)
    for name, chunk in (("gamma", b"gAMA"), ("chromaticity", b"cHRM")):
        if name in info:
            chunks.add(chunk, np.rint(np.multiply(info[name], 100_000)).astype(">u4").tobytes())
    if "srgb" in info:
        chunks.add(b"sRGB", bytes([info["srgb"]]))
    return chunks


class Animation(Source):
    """A GIF, APNG or WebP, whose every frame has a delay of its own."""

    still = False
    path: Path

    def __init__(
        self, path: Path, image: Image.Image, diagnostics: Diagnostics, salvage: bool
    ) -> None:
        extras = _extras(path, image, 8)
        self._skip = int(bool(image.info.get("default_image")))  # an APNG's poster is no frame
        loop = image.info.get("loop")
        # A GIF counts its repeats, and the others their plays.
        self.plays = 1 if loop is None else loop + (image.format == "GIF" and loop > 0)
        delays, self._alpha = [], False
        try:
            for number in range(self._skip, getattr(image, "n_frames", 1)):
                image.seek(number)
                image.load()
                self._alpha = self._alpha or (
                    image.has_transparency_data and _pixels(image)[..., 3].min() < 255
                )
                delay = image.info.get("duration") or 0
                hurried = delay <= (10 if image.format == "GIF" else 0)  # players slow these down
                delays.append(Fraction(100 if hurried else delay).limit_denominator(1000) / 1000)
        except _FAULTS as error:
            damaged(path, str(error), salvage and bool(delays), diagnostics)
        if image.format == "GIF":
            _check_trailer(path, diagnostics, salvage)
        self._icc, self.path, self.codec = extras.icc, path, extras.format
        tick = Fraction(1, int(np.lcm.reduce([delay.denominator for delay in set(delays)])))
        tick = max(tick, Fraction(1, 90_000))
        *ticks, end = accumulate((max(round(delay / tick), 1) for delay in delays), initial=0)
        clock = self.clock = Clock(1 / median_low(delays), end * tick, ticks, tick)
        frames = self.frames()
        super().__init__(path, next(frames), replace(extras, original=None))
        frames.close()
        self.clock = clock

    def frames(self, start: Fraction = Fraction(0)) -> Frames:
        with _opened(self.path) as image:
            for number in range(
                min(int(self.clock.frame_at(start)), len(self.clock.ticks) - 1),
                len(self.clock.ticks),
            ):
                image.seek(number + self._skip)
                frame = _frame(_pixels(image), self._icc, False, Orientation())
                yield timed(replace(frame, alpha=bool(self._alpha)), self.clock, number)
