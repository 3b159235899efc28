"""Pictures as indexes into a palette."""

import numpy as np
from PIL import Image

from vfx.core.color import Array

SIZE = 256
_BAYER = np.array([[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]])


def pack(pixels: Array) -> Array:
    """Return one integer for each RGBA pixel, with alpha in the top byte."""
    return np.ascontiguousarray(pixels).view("<u4")[..., 0]


def is_clear(colors: Array) -> Array:
    """Return which of some packed colours are wholly transparent."""
    return np.asarray(colors >> 24 == 0)


def exact_palette(used: Array, source: Array | None) -> Array | None:
    """Return a palette of packed colours with every one of `used`, or None if they are too many.

    It keeps the source's palette and its order, and adds new colours at the end.
    """
    kept = np.zeros(0, "<u4") if source is None else pack(source).copy()
    new = np.setdiff1d(used, kept)
    if is_clear(kept).any():  # one transparent entry serves for all that are missing
        new = new[~is_clear(new)]
    room = SIZE - len(kept)
    palette = np.concatenate([kept, new[:room]])
    overflow = new[room:]
    unused_entries = np.flatnonzero(~np.isin(kept, used) & ~is_clear(kept))
    if len(overflow) > len(unused_entries):
        return None
    palette[unused_entries[len(unused_entries) - len(overflow) :]] = overflow
    return palette


def indexes_of(colors: Array, palette: Array) -> Array:
    """Return each packed colour's first entry in an exact palette, or else its clearest entry."""
    order = np.argsort(palette, kind="stable")
    found = order[np.searchsorted(palette[order], colors).clip(max=len(palette) - 1)]
    clearest = np.argmin(palette >> 24)
    return np.where(palette[found] == colors, found, clearest).astype(np.uint8)


def indexed(indexes: Array, palette: Array) -> Image.Image:
    image = Image.fromarray(indexes).convert("P")
    entries = palette.view(np.uint8).reshape(-1, 4)
    image.putpalette(entries[:, :3].tobytes())
    if entries[:, 3].min() < 255:
        image.info["transparency"] = entries[:, 3].tobytes().rstrip(b"\xff")
    return image


class FittedPalette:
    """One palette and a fixed dither for a whole animation, so that still parts never flicker."""

    def __init__(self, sample: Array, count: int, dithers: bool) -> None:
        """Fit `count` colours to N×3 pixels from across the animation, and add a clear one."""
        import cv2

        # The cuts give small bright things a colour; k-means then evens out the gradients.
        strip = Image.fromarray(sample[None])
        labels = np.asarray(strip.quantize(count, Image.Quantize.MAXCOVERAGE, kmeans=0))
        labels = np.unique(labels, return_inverse=True)[1].astype(np.int32).reshape(-1, 1)
        stop = (cv2.TERM_CRITERIA_MAX_ITER, 8, 0)
        error, _, centers = cv2.kmeans(
            sample.astype(np.float32),
            int(labels.max()) + 1,
            labels,
            stop,
            1,
            cv2.KMEANS_USE_INITIAL_LABELS,
        )
        colors = np.rint(centers).astype(np.uint8)
        opaque = np.c_[colors, np.full(len(colors), 255, np.uint8)]
        self.palette = np.append(pack(opaque), np.uint32(0))
        self._palette_image = Image.new("P", (1, 1))
        self._palette_image.putpalette(colors.tobytes())
        typical_error = np.sqrt(error / len(sample))
        self._dither_strength = float(np.clip(2 * typical_error, 4, 14)) if dithers else 0

    def indexes(self, pixels: Array) -> Array:
        height, width = pixels.shape[:2]
        pattern = np.rint((_BAYER - 7.5) / 16 * self._dither_strength).astype(np.int16)
        noise = np.tile(pattern, (height // 4 + 1, width // 4 + 1))[:height, :width, None]
        image = Image.fromarray((pixels[..., :3] + noise).clip(0, 255).astype(np.uint8))
        found = np.asarray(image.quantize(palette=self._palette_image, dither=Image.Dither.NONE))
        return np.where(pixels[..., 3] > 0, found, len(self.palette) - 1).astype(np.uint8)
