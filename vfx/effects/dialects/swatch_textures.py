"""The plain colours, the noise and the gradients that any dialect's sampler can show."""

import numpy as np

from vfx.core.color import Array
from vfx.effects.dialects.swatches import SOLID_COLORS, Gradient, Swatch


def pixels_of(swatch: Swatch, seed: int) -> Array:
    """Return a swatch as 8-bit RGBA."""
    if swatch.gradient:
        return _gradient(swatch.gradient)
    if swatch.name in SOLID_COLORS:
        return np.array([[SOLID_COLORS[swatch.name]]], np.uint8)
    rng = np.random.default_rng(seed)
    if swatch.name == "grain":
        return grain(rng)
    grey = np.rint(clouds(rng) * 255).astype(np.uint8)
    return np.dstack([grey, grey, grey, np.full_like(grey, 255)])


def grain(rng: np.random.Generator) -> Array:
    """Return white noise as 8-bit RGBA."""
    pixels = rng.integers(0, 256, (256, 256, 4), np.uint8)
    # Shadertoy's noise functions find the next slice of a volume at this shift.
    pixels[..., 1::2] = np.roll(pixels[..., 0::2], (-17, 37), (0, 1))
    return pixels


def clouds(rng: np.random.Generator) -> Array:
    """Return levels from 0 to 1: white noise, filtered in the frequency domain so that it tiles."""
    frequencies = np.fft.fftfreq(512, 1 / 512)
    cycles = np.hypot(*np.meshgrid(frequencies, frequencies))
    falloff = cycles / (cycles**2 + 30) ** 1.5
    low_pass = np.exp(-((cycles / 120) ** 2))
    spectrum = np.fft.fft2(rng.normal(size=(512, 512))) * (falloff * low_pass)
    levels = np.fft.ifft2(spectrum).real
    return np.asarray((levels - levels.min()) / np.ptp(levels))


def _gradient(gradient: Gradient) -> Array:
    axis = np.linspace(0, 1, 256)
    from_start = np.dstack(np.meshgrid(axis, axis)) - gradient.ends[:2]
    direction = np.subtract(gradient.ends[2:], gradient.ends[:2]) + 1e-9
    if gradient.fill:
        norm = 2 if gradient.fill == 1 else np.inf
        position = np.linalg.norm(from_start, norm, axis=2) / np.linalg.norm(direction, norm)
    else:
        position = from_start @ direction / (direction @ direction)
    order = np.argsort(gradient.offsets, kind="stable")
    offsets = np.take(gradient.offsets, order)
    colors = np.reshape(gradient.colors, (-1, 4))[order]
    if gradient.stepped:
        pixels = colors[np.maximum(np.searchsorted(offsets, position, "right") - 1, 0)]
    else:
        pixels = np.dstack([np.interp(position, offsets, channel) for channel in colors.T])
    return np.asarray(np.rint(pixels.clip(0, 1) * 255), np.uint8)
