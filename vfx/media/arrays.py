"""Reading an array or a Pillow image as a source."""

from typing import TYPE_CHECKING

import numpy as np

from vfx.core.color import Array
from vfx.media.image.contents import ICC, Block, Contents
from vfx.media.image.decoding import Decoded, rgba_of
from vfx.media.image.reading import described
from vfx.media.source import Source
from vfx.values.bitmaps import Bitmap, is_image

if TYPE_CHECKING:
    from PIL.Image import Image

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
    source = Source(None, *described(decoded, contents))
    source.digest = bitmap.digest
    return source


def _decoded_image(image: "Image", icc: bytes) -> Decoded:
    from PIL import ImageOps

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
