"""Reading an array or a Pillow image as a source."""

import numpy as np
from PIL import Image, ImageOps

from vfx.core.color import Array
from vfx.core.reshape import upright
from vfx.media.convert import Converter
from vfx.media.image.contents import ICC, Block, Contents
from vfx.media.image.decoding import Decoded, rgba_of
from vfx.media.image.reading import PictureSource, described
from vfx.media.source import Source
from vfx.values.bitmaps import Bitmap, is_image

_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}  # by the number of channels


def open_bitmap(bitmap: Bitmap) -> Source:
    """Return the source that a lossless file of these pixels would be."""
    picture = bitmap.picture
    icc = b""
    if is_image(picture):
        icc = picture.info.get("icc_profile") or b""
        decoded = _decoded_image(picture, icc)
    else:
        decoded = _decoded_array(picture)
    contents = Contents("PNG", blocks=[Block(ICC, icc)] if icc else [])
    source = PictureSource(None, *described(decoded, contents), contents.blocks)
    source.digest = bitmap.digest
    return source


def array_of(image: Image.Image) -> Array:
    """Return an image as upright 8-bit sRGB, with alpha only if it has transparency."""
    frame = upright(Converter().as_srgb(open_bitmap(Bitmap(image)).first, depth=8))
    return frame.planes[0] if image.has_transparency_data else frame.pixels()


def image_of(pixels: Array) -> Image.Image:
    return Image.fromarray(pixels)


def _decoded_image(image: Image.Image, icc: bytes) -> Decoded:
    image = ImageOps.exif_transpose(image)
    if image.mode == "F":
        return _decoded_array(np.asarray(image))
    if image.mode.startswith("I"):  # in which Pillow holds 16-bit grey
        return _decoded_array(np.asarray(image).clip(0, 65535).astype(np.uint16))
    return Decoded(rgba_of(image, icc), image.mode, 8, image.has_transparency_data, image)


def _decoded_array(array: Array) -> Decoded:
    if array.dtype == bool:
        array = array * np.uint8(255)
    is_float = array.dtype.kind == "f"
    if is_float:
        array = np.nan_to_num(array.astype(np.float32), posinf=1, neginf=0)
    channels = np.atleast_3d(array)
    count = channels.shape[2]
    has_alpha = count in (2, 4)
    pixels = np.empty((*array.shape[:2], 4), array.dtype.name)
    pixels[..., :3] = channels[..., :3] if count > 2 else channels[..., :1]
    opaque = 1 if is_float else np.iinfo(pixels.dtype).max
    pixels[..., 3] = channels[..., -1] if has_alpha else opaque
    return Decoded(pixels, _MODES[count], 8 * pixels.itemsize, has_alpha)
