"""Making a normal map from a height map, or from a sprite's shape."""

from pathlib import Path
from typing import SupportsFloat

import cv2
import numpy as np

from vfx.core.color import Array
from vfx.core.errors import Diagnostics, UsageError, located
from vfx.core.files import PathLike
from vfx.effects.imaging.canvas import blurred, matte_of
from vfx.effects.imaging.normals import encode, slopes
from vfx.job.commands.inputs import Input, open_whole
from vfx.job.commands.stills import write_picture
from vfx.job.options import Settings
from vfx.media.convert import Converter
from vfx.media.output import Output
from vfx.values import text


def normalmap(
    input: Input,
    output: PathLike,
    *,
    strength: SupportsFloat = 1,
    blur: SupportsFloat = 1,
    tile: bool = False,
    flip_y: bool = False,
    overwrite: bool = False,
) -> None:
    """Write a 16-bit normal map, green up unless `flip_y`.

    Brightness is height. A picture with transparency is instead puffed up from its edges, and
    keeps its alpha. `strength` 1 tilts its steep parts by 45 degrees. `blur` is in pixels.
    """
    with located("strength and blur", UsageError):
        strength = text.number(strength)
        blur = text.number(blur)
        if not 0 <= blur <= 1000:
            raise UsageError("blur runs from 0 to 1000 pixels.")
    target = Output.at(Path(output), overwrite)
    if target.format.muxer or target.format.depth != 16 or target.sequence:
        raise UsageError(f"{output}: a normal map needs 16 exact bits. Name it .png or .tif.")
    source = open_whole(input, target, Settings(), Diagnostics(), as_data=True)
    picture = Converter().as_data(source.first)
    matte = matte_of(picture)
    height = _inflated(matte) if picture.alpha else matte / np.float32(65535)
    if blur:
        margin = min(int(4 * blur) + 1, 2048)
        around = np.pad(height, margin, mode="wrap" if tile else "edge")
        height = blurred(around, blur)[margin:-margin, margin:-margin]
    right, up = slopes(height, wrap=tile)
    steepness = np.hypot(right, up)
    sloping = steepness[steepness > 1e-6]
    gain = strength / np.percentile(sloping, 95) if sloping.size else 0
    length = np.sqrt(1 + (gain * steepness) ** 2)
    gain_y = -gain if flip_y else gain
    pixels = encode(gain * right / length, gain_y * up / length)
    if picture.alpha:
        pixels = np.dstack([pixels, matte])
    write_picture(target.path, pixels, overwrite)


def _inflated(alpha: Array) -> Array:
    """Return a height map that rises smoothly from the edges of the opaque pixels."""
    inside = np.pad(alpha > 32767, 1).view(np.uint8)
    distance = cv2.distanceTransform(inside, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)[1:-1, 1:-1]
    deepest = max(float(distance.max()), 1)
    return blurred(np.sin(distance * np.float32(np.pi / 2 / deepest)), deepest / 8)
