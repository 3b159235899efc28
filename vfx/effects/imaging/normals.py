"""Normal maps: their colours as vectors, and heights as their colours."""

import numpy as np

from vfx.core.color import Array
from vfx.core.frame import Frame, per_frame


def _signed(samples: Array) -> Array:
    """Return samples from -0.5 to 0.5. No integer is the middle, so both beside it count as 0."""
    if samples.dtype.kind == "f":
        return samples - np.float32(0.5)
    below = np.iinfo(samples.dtype).max // 2
    codes = np.arange(2 * below + 2)
    table = (codes - below - (codes > below)) / (2 * below)
    return np.asarray(table.astype(np.float32)[samples])


@per_frame
def vectors_of(picture: Frame) -> tuple[Array, float]:
    """Return a map's offsets for a strength of 1, and the sharpest bend from one texel to the next."""
    vectors = _signed(picture.planes[0][..., :2]) * np.array([-1, 1], np.float32)
    if picture.alpha:
        vectors *= picture.planes[0][..., 3:] / np.float32(picture.color.peak)
    bends = (np.abs(np.diff(vectors, 2, axis)).max(initial=0) for axis in (0, 1))
    return vectors, float(max(bends))


def encode(right: Array, up: Array) -> Array:
    """Return a 16-bit, green-up map from the x and y of its normals, each from -1 to 1."""
    outward = np.sqrt(np.maximum(1 - right**2 - up**2, 0))
    normals = np.clip(np.dstack([right, up, outward]), -1, 1)
    steps = np.rint(normals * 32767)
    return np.asarray(32767 + steps + (steps >= 0), np.uint16)


def slopes(height: Array, wrap: bool = False) -> tuple[Array, Array]:
    """Return how much a surface falls for each pixel to the right, and for each pixel upward."""
    padded = np.pad(height, 1, mode="wrap") if wrap else np.pad(height, 1, mode="edge")
    left, right = padded[1:-1, :-2], padded[1:-1, 2:]
    above, below = padded[:-2, 1:-1], padded[2:, 1:-1]
    return (left - right) / 2, (below - above) / 2


def tiling_noise(size: int, across: float, down: float, seed: int) -> Array:
    """Return smooth tiling noise with about this many bumps across and down."""
    cycles = np.fft.fftfreq(size, 1 / size)
    frequency = np.hypot(cycles[None] / across, cycles[:, None] / down)
    white = np.random.default_rng(seed).normal(size=(size, size))
    band_passed = np.fft.fft2(white) * frequency * np.exp(-(frequency**2))
    noise = np.fft.ifft2(band_passed).real
    return np.asarray(noise / noise.std())
