"""Reading a picture's file as a source."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL import Image, UnidentifiedImageError

from vfx.core import files, limits
from vfx.core.color import Array
from vfx.core.errors import Diagnostics, MediaError, UsageError
from vfx.core.frame import UPRIGHT, Frame, Geometry
from vfx.media.image import colors, decoding, exif, metadata, scanning
from vfx.media.image.contents import MORE_PICTURES, Block, Contents, find, join
from vfx.media.image.decoding import Decoded
from vfx.media.source import Extras, NotThisKind, Source, damaged


class PictureSource(Source):
    """A still picture with its file's metadata, and the base of animations and sequences."""

    def __init__(
        self, path: Path | None, first: Frame, extras: Extras, blocks: Sequence[Block]
    ) -> None:
        super().__init__(path, first, extras)
        self.color_blocks = [block for block in blocks if block.name in colors.COLOR_BLOCKS]
        self.blocks = [block for block in blocks if block.name not in colors.COLOR_BLOCKS]

    def blocks_at(self, time: Fraction) -> list[Block]:
        """Return the metadata, but for colour, of the picture that shows at a time."""
        return self.blocks

    def later_blocks(self) -> list[Block]:
        """Return the kinds of metadata that only pictures after the first were found to hold."""
        return []


@contextmanager
def opened(path: Path, stamp: files.Stamp | None) -> Iterator[BinaryIO]:
    """Open a picture's file, and turn whatever goes wrong in reading it into vfx's own errors."""
    with files.unchanged(path, stamp), files.reading(path), path.open("rb") as file:
        try:
            yield file
        except Image.DecompressionBombError:
            raise UsageError(
                f"{path} is past the limit of {limits.PIXELS // 10**6} megapixels. "
                "Use a smaller picture."
            ) from None
        except UnidentifiedImageError:
            raise NotThisKind from None
        except decoding.FAULTS as error:
            raise MediaError(f"{path} is cut off or damaged: {error}.") from error


def open_picture(
    path: Path, diagnostics: Diagnostics, salvage: bool, as_data: bool
) -> PictureSource:
    """Open a still picture or an animation. Raises NotThisKind for any other file."""
    stamp = files.stamp_of(path)
    on_damage = partial(damaged, path, salvage=salvage, diagnostics=diagnostics)
    with opened(path, stamp) as file:
        format = scanning.identify(file, path.suffix)
        if format is None:
            raise NotThisKind
        contents = scanning.scan(file, format)
        data = b"" if contents.subframes else join(file, contents.extents)
        if format == "JPEG" and contents.lacks_end_mark:
            data = _with_end_mark(data, contents, str(path))
        if contents.cut_off:
            on_damage(contents.cut_off)
        contents.blocks = metadata.usable_blocks(contents, path, diagnostics)
        if contents.subframes or format == "AVIF":
            from vfx.media.image.animation_reading import open_animation

            if source := open_animation(path, stamp, file, contents, diagnostics, on_damage):
                return source
        if format == "EXR":
            decoded = decoding.decode_exr(data, str(path), as_data)
        else:
            decoded = decoding.decode(data, contents, str(path), on_damage)
        if format == "HEIF" and getattr(decoded.image, "n_frames", 1) > 1:
            contents.blocks.append(Block(MORE_PICTURES))
        return PictureSource(path, *described(decoded, contents), contents.blocks)


def _with_end_mark(data: bytes, contents: Contents, name: str) -> bytes:
    """Close a JPEG that has no end mark, and record in `contents` whether it is cut off.

    The decoder fills a cut-off picture in silently. Only a whole one looks the same whatever
    follows its data.
    """
    from vfx.media.image.jpeg import END_MARK

    data = data.removesuffix(b"\xff")
    noise = bytes(range(37, 250, 7))
    restart_marks = (bytes([0xFF, 0xD0 + number]) for number in range(8))
    filler = noise + noise.join(restart_marks) + noise
    closed, filled = (
        decoding.open_image(data + ending + END_MARK, "JPEG", name).tobytes()
        for ending in (b"", filler)
    )
    if closed != filled:
        contents.cut_off = "its pixels end early"
    return data + END_MARK


def described(decoded: Decoded, contents: Contents) -> tuple[Frame, Extras]:
    """Return decoded pixels as a frame with its colour and orientation, and their extras."""
    pixels = decoded.pixels
    if find(contents.blocks, "cICP").endswith(b"\0"):
        pixels = _at_full_range(pixels)
        contents.blocks = [_full_range_block(block) for block in contents.blocks]
    color, icc = colors.describe(contents.blocks, 8 * pixels.itemsize)
    orientation = exif.ORIENTATIONS.get(_orientation(decoded, contents), UPRIGHT)
    height, width = pixels.shape[:2]
    geometry = Geometry.of_stored(width, height, orientation)
    is_transparent = decoded.has_alpha and bool(pixels[..., 3].min() < color.peak)
    image = decoded.image
    extras = Extras(
        contents.format,
        decoded.mode,
        decoded.depth,
        icc,
        palette=_palette(image) if image and image.mode == "P" else None,
        original=image if decoded.mode in ("P", "CMYK") else None,
        options=_encoder_options(image, contents),
    )
    return Frame((pixels,), color, geometry, is_transparent), extras


def _at_full_range(pixels: Array) -> Array:
    peak = np.iinfo(pixels.dtype).max
    step = (peak + 1) / 256
    stretched = np.rint((pixels[..., :3] - 16 * step) * (peak / (219 * step))).clip(0, peak)
    return np.dstack([stretched.astype(pixels.dtype), pixels[..., 3]])


def _full_range_block(block: Block) -> Block:
    return block._replace(data=block.data[:3] + b"\1") if block.name == "cICP" else block


def _orientation(decoded: Decoded, contents: Contents) -> int:
    if contents.format in ("TIFF", "HEIF"):  # their decoders apply it
        return 1
    if contents.format == "AVIF" and decoded.image:  # Pillow gives its own boxes as an EXIF tag
        return int(decoded.image.getexif().get(exif.ORIENTATION, 1))
    return metadata.orientation_of(contents.blocks)


def _palette(image: Image.Image) -> Array:
    """Return an indexed image's palette as RGBA rows."""
    strip = image.crop((0, 0, len(image.getpalette() or ()) // 3, 1))
    strip.frombytes(bytes(range(strip.width)))
    return np.asarray(strip.convert("RGBA")).reshape(-1, 4)


def _encoder_options(image: Image.Image | None, contents: Contents) -> dict[str, Any]:
    """Return the options with which Pillow would encode a picture as its source was."""
    if contents.format == "JPEG" and image:
        from PIL.JpegImagePlugin import get_sampling

        return {
            "qtables": getattr(image, "quantization", None),
            "subsampling": max(get_sampling(image), 0),
            "progressive": "progressive" in image.info,
        }
    return {"lossless": True} if contents.lossless else {}
