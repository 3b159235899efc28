"""Textures that come from no file."""

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from numpy.random import Generator

    from vfx.core.color import Array

_SOLID_COLORS = {
    "white": (255, 255, 255, 255),
    "black": (0, 0, 0, 255),
    "transparent": (0, 0, 0, 0),
    "flat": (128, 128, 255, 255),
}
SOUNDS = ("sound", "spectrum", "waveform")
NAMES = ("source", "noise", "grain", "clouds", *_SOLID_COLORS, *SOUNDS)


class Gradient(NamedTuple):
    """One of Godot's gradient textures."""

    offsets: tuple[float, ...]
    colors: tuple[float, ...]
    stepped: bool = False
    fill: int = 0  # 0 along a line, 1 in circles, or 2 in squares
    ends: tuple[float, ...] = (0, 0, 1, 0)  # the x and y of its start, then of its end


class Swatch(NamedTuple):
    """A texture that vfx makes itself."""

    name: str
    gradient: Gradient | None = None
    columns: int = 0  # of a sound's texture, if the shader asks for a number


SOURCE = Swatch("source")


def pixels_of(swatch: Swatch, seed: int) -> "Array":
    """Return a swatch as 8-bit RGBA."""
    import numpy as np

    if swatch.gradient:
        return _gradient(swatch.gradient)
    if swatch.name in _SOLID_COLORS:
        return np.array([[_SOLID_COLORS[swatch.name]]], np.uint8)
    rng = np.random.default_rng(seed)
    if swatch.name == "grain":
        return grain(rng)
    grey = np.rint(clouds(rng) * 255).astype(np.uint8)
    return np.dstack([grey, grey, grey, np.full_like(grey, 255)])


def grain(rng: "Generator") -> "Array":
    """Return white noise as 8-bit RGBA."""
    import numpy as np

    pixels = rng.integers(0, 256, (256, 256, 4), np.uint8)
    # Shadertoy's noise functions find the next slice of a volume at this shift.
    pixels[..., 1::2] = np.roll(pixels[..., 0::2], (-17, 37), (0, 1))
    return pixels


def clouds(rng: "Generator") -> "Array":
    """Return levels from 0 to 1: white noise, filtered in the frequency domain so that it tiles."""
    import numpy as np

    frequencies = np.fft.fftfreq(512, 1 / 512)
    cycles = np.hypot(*np.meshgrid(frequencies, frequencies))
    falloff = cycles / (cycles**2 + 30) ** 1.5
    low_pass = np.exp(-((cycles / 120) ** 2))
    spectrum = np.fft.fft2(rng.normal(size=(512, 512))) * (falloff * low_pass)
    levels = np.fft.ifft2(spectrum).real
    return np.asarray((levels - levels.min()) / np.ptp(levels))


def _gradient(gradient: Gradient) -> "Array":
    import numpy as np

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
