"""Telling pixel art from other pictures."""

import numpy as np

from vfx.core.frame import Frame

_FEW_COLORS = 64
_MOST_COLORS = 240  # a photograph that was reduced to a palette fills all of its 256
_MOST_OPACITIES = 8
_FLAT = 1 / 3  # of the visible pixels, which are the same as their neighbour
_QUICK_LOOK = 10_000  # pixels, which are enough to see that a photograph has many colours


def is_pixel_art(picture: Frame) -> bool:
    """Whether it has few colours, or a palette's worth of them in flat areas with hard edges."""
    if picture.color.yuv:
        return False
    pixels = picture.with_alpha().planes[0]
    if pixels.dtype.kind == "f":
        return False
    # As one number each, and with every transparent pixel the same.
    whole = np.ascontiguousarray(pixels).view(f"u{4 * pixels.itemsize}")[..., 0]
    whole = np.where(pixels[..., 3] > 0, whole, 0)
    if len(np.unique(whole.ravel()[:: whole.size // _QUICK_LOOK + 1])) > _MOST_COLORS:
        return False
    colors = np.unique(whole).view(pixels.dtype).reshape(-1, 4)
    if not _FEW_COLORS < len(colors) <= _MOST_COLORS:
        return len(colors) <= _FEW_COLORS
    # A grey photograph, and a smooth shape in one colour, may have as few.
    is_grey = bool((colors[:, :1] == colors[:, 1:3]).all())
    is_soft = len(np.unique(colors[:, 3])) > _MOST_OPACITIES
    repeats = (whole[:, 1:] == whole[:, :-1]) & (whole[:, 1:] != 0)
    is_flat = np.count_nonzero(repeats) >= _FLAT * np.count_nonzero(whole)
    return bool(is_flat) and not (is_grey or is_soft)
