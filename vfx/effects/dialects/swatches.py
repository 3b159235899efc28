"""Textures that come from no file."""

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from vfx.core.color import Array

_FLAT = {
    "white": (255, 255, 255, 255),
    "black": (0, 0, 0, 255),
    "transparent": (0, 0, 0, 0),
    "flat": (128, 128, 255, 255),
}
NAMES = ("source", "noise", "grain", "clouds", *_FLAT)


class Gradient(NamedTuple):
    """One of Godot's gradient textures."""

    offsets: tuple[float, ...]
    colors: tuple[float, ...]
    stepped: bool = False
    fill: int = 0  # along a line, in circles, or in squares
    ends: tuple[float, ...] = (0, 0, 1, 0)


class Swatch(NamedTuple):
    name: str
    gradient: Gradient | None = None


SOURCE = Swatch("source")


def pixels_of(swatch: Swatch, seed: int) -> "Array":
    """8-bit RGBA."""
    import numpy as np

    if swatch.gradient:
        return _gradient(swatch.gradient)
    if swatch.name in _FLAT:
        return np.array([[_FLAT[swatch.name]]], np.uint8)
    dice = np.random.default_rng(seed)
    if swatch.name == "grain":
        pixels = dice.integers(0, 256, (256, 256, 4), np.uint8)
        # Shadertoy's noise functions find the next slice of a volume at this shift.
        pixels[..., 1::2] = np.roll(pixels[..., 0::2], (-17, 37), (0, 1))
        return pixels
    cycles = np.hypot(*np.meshgrid(*[np.fft.fftfreq(512, 1 / 512)] * 2))
    weights = (cycles / (cycles**2 + 30) ** 1.5) * np.exp(-((cycles / 120) ** 2))
    clouds = np.fft.ifft2(np.fft.fft2(dice.normal(size=(512, 512))) * weights).real
    grey = np.rint((clouds - clouds.min()) / np.ptp(clouds) * 255).astype(np.uint8)
    return np.dstack([grey, grey, grey, np.full_like(grey, 255)])


def _gradient(gradient: Gradient) -> "Array":
    import numpy as np

    away = np.dstack(np.meshgrid(*[np.linspace(0, 1, 256)] * 2)) - gradient.ends[:2]
    reach = np.subtract(gradient.ends[2:], gradient.ends[:2]) + 1e-9
    if gradient.fill:
        order = 2 if gradient.fill == 1 else np.inf
        along = np.linalg.norm(away, order, axis=2) / np.linalg.norm(reach, order)
    else:
        along = away @ reach / (reach @ reach)
    stops = np.argsort(gradient.offsets, kind="stable")
    offsets, colors = np.take(gradient.offsets, stops), np.reshape(gradient.colors, (-1, 4))[stops]
    if gradient.stepped:
        shades = colors[np.maximum(np.searchsorted(offsets, along, "right") - 1, 0)]
    else:
        shades = np.dstack([np.interp(along, offsets, channel) for channel in colors.T])
    return np.asarray(np.rint(shades.clip(0, 1) * 255), np.uint8)
