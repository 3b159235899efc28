"""Textures that stand in for Shadertoy's own, which an export names and does not hold.

Each has its model's size and layout, with the top row first.
"""

import numpy as np

from vfx.core.color import Array
from vfx.effects.dialects.swatch_textures import clouds, grain

# The photographs of surfaces: each one's side, and its colours' means and standard deviations.
_SURFACES = {
    "abstract_1": (1024, (63, 70, 55), (52, 57, 52)),
    "abstract_2": (512, (123, 102, 78), (54, 49, 42)),
    "abstract_3": (1024, (130, 119, 106), (36, 35, 35)),
    "lichen": (1024, (80, 85, 80), (51, 51, 52)),
    "nyancat": (256, (218, 203, 213), (82, 84, 83)),
    "organic_1": (1024, (142, 122, 90), (51, 51, 48)),
    "organic_2": (1024, (105, 69, 51), (62, 51, 40)),
    "organic_3": (1024, (116, 113, 110), (29, 29, 30)),
    "organic_4": (1024, (148, 117, 104), (31, 32, 32)),
    "pebbles": (512, (94, 0, 0), (40, 0, 0)),
    "rock_tiles": (512, (153, 128, 115), (26, 28, 26)),
    "rusty_metal": (512, (121, 118, 123), (17, 17, 20)),
    "stars": (512, (85, 65, 49), (37, 35, 30)),
    "wood": (1024, (147, 80, 41), (23, 18, 15)),
}
_VOLUME_SIDE = 32  # as shaders/dialects/shadertoy.glsl has it
_GLYPH_SIDE = 64
_GREEK = "αβγδεθλμξπρστφψωΓΔΘΛΠΣΦΨΩ∞ƒ∘∫∂∇√"  # the font has these in place of codes 128 to 159


def pixels_of(name: str, seed: int) -> Array:
    """Return one of the site's textures as 8-bit RGBA."""
    rng = np.random.default_rng(seed)
    match name:
        case "rgba_noise":
            return grain(rng)[::-1]
        case "rgba_noise_small":
            return rng.integers(0, 256, (64, 64, 4), np.uint8)
        case "gray_noise" | "gray_noise_small":
            side = 64 if name.endswith("small") else 256
            return _red_only(rng.integers(0, 256, (side, side)))
        case "gray_volume" | "rgba_volume":
            return _volume(rng, gray=name == "gray_volume")
        case "blue_noise":
            return np.tile(np.dstack([_blue_noise(rng) for _ in range(4)]), (4, 4, 1))
        case "bayer":
            return _red_only(4 * _bayer(8))
        case "keyboard":
            return _red_only(np.zeros((3, 256)))
        case "font":
            return _font()
        case "sky":
            return _sky(rng)
    return _surface(name, rng)


def _opaque(colors: Array) -> Array:
    alpha = np.full(colors.shape[:2], 255)
    return np.asarray(np.rint(np.dstack([colors, alpha])).clip(0, 255), np.uint8)


def _red_only(levels: Array) -> Array:
    """The site loads its grey textures as one channel, so that green and blue are 0."""
    return _opaque(levels[..., None] * np.array([1, 0, 0]))


def _volume(rng: np.random.Generator, gray: bool) -> Array:
    """A cube of noise as its slices side by side, each followed by its first column again."""
    cube = rng.integers(0, 256, (_VOLUME_SIDE, _VOLUME_SIDE, _VOLUME_SIDE, 4), np.uint8)
    slices = np.hstack(list(np.concatenate([cube, cube[:, :, :1]], axis=2)))
    return _red_only(slices[..., 0]) if gray else slices


def _blue_noise(rng: np.random.Generator, side: int = 256) -> Array:
    """White noise, in turn rid of its low frequencies and given an even histogram again."""
    frequencies = np.hypot(np.fft.fftfreq(side)[:, None], np.fft.rfftfreq(side))
    high_pass = 1 - np.exp(-((frequencies / 0.25) ** 2))
    levels = rng.random((side, side))
    for _ in range(3):
        filtered = np.fft.irfft2(np.fft.rfft2(levels) * high_pass)
        levels.flat[filtered.argsort(axis=None)] = np.arange(side * side) / (side * side)
    return np.asarray(levels * 256, np.uint8)


def _bayer(side: int) -> Array:
    if side == 1:
        return np.zeros((1, 1))
    quarter = 4 * _bayer(side // 2)
    return np.block([[quarter, quarter + 2], [quarter + 3, quarter + 1]])


def _surface(name: str, rng: np.random.Generator) -> Array:
    """A rough surface that tiles, with the colours and the contrast of the site's photograph."""
    side, means, deviations = _SURFACES[name]
    across, down = np.fft.rfftfreq(side, 1 / side), np.fft.fftfreq(side, 1 / side)[:, None]
    cycles = np.hypot(across * (8 if name == "wood" else 1), down)  # wood has a grain
    falloff = cycles / (cycles**2 + 40) ** (1.4 if name == "pebbles" else 1.15)
    relief = np.fft.irfft2(np.fft.rfft2(rng.normal(size=(side, side))) * falloff)
    return _opaque(means + (relief / relief.std())[..., None] * deviations)


def _sky(rng: np.random.Generator) -> Array:
    """A panorama of a cloudy sky over bare ground, from the zenith down."""
    relief = clouds(rng)[::2, :, None]
    elevation = np.linspace(1, -1, len(relief))[:, None, None]
    zenith, horizon, ground = np.array([(175, 182, 195), (225, 222, 215), (110, 95, 75)])
    clear = horizon + (zenith - horizon) * np.sqrt(np.abs(elevation))
    sky = clear + (255 - clear) * np.clip(4 * (relief - 0.5), 0, 1)
    skyline = 0.3 * (relief[len(relief) // 2] - 0.4)
    is_sky = np.clip((elevation - skyline) * 40, 0, 1)
    return _opaque(is_sky * sky + (1 - is_sky) * ground * (0.2 + relief))


def _font() -> Array:
    """A 16 by 16 table of characters: coverage, the slopes of their distance field, and that."""
    characters = [chr(code) if chr(code).isprintable() else " " for code in range(256)]
    characters[128:160] = _GREEK
    cells = np.array([_glyph(character) for character in characters])
    rows = [np.hstack(list(row)) for row in np.split(cells, 16)]
    return np.asarray(np.rint(np.vstack(rows).clip(0, 1) * 255), np.uint8)


def _glyph(character: str) -> Array:
    import cv2

    font, size, weight = cv2.FontFace("sans"), 42, 520
    ink = np.zeros((_GLYPH_SIDE, _GLYPH_SIDE), np.uint8)
    width = cv2.getTextSize((0, 0), character, (0, 0), font, size, weight)[2]
    cv2.putText(ink, character, ((_GLYPH_SIDE - width) // 2, 48), (255,), font, size, weight)
    # The site's font is monospaced, and shaders set its characters half a cell apart.
    squeeze = max(width / (0.44 * _GLYPH_SIDE), 1)
    matrix = np.array([[1 / squeeze, 0, _GLYPH_SIDE / 2 * (1 - 1 / squeeze)], [0, 1, 0]])
    coverage = cv2.warpAffine(ink, matrix, (_GLYPH_SIDE, _GLYPH_SIDE)) / 255

    def distance_to(pixels: Array) -> Array:
        found = cv2.distanceTransform((~pixels).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        return np.asarray(np.clip(found - 0.5, 0, _GLYPH_SIDE))

    distance = cv2.GaussianBlur(
        distance_to(coverage > 0.5) - distance_to(coverage <= 0.5), (3, 3), 0
    )
    down, across = np.gradient(distance)
    return np.dstack([coverage, 0.5 + across / 2, 0.5 + down / 2, 0.5 + distance / _GLYPH_SIDE])
