"""The demo's scene: a lighthouse at dusk."""

import cv2
import numpy as np

from vfx.core.color import Array
from vfx.demo.shapes import Drawing

_SUN_X, _SUN_Y = 0.782, 0.334
_TOWER_X = 1.36
_SKY = {
    0: "#141446",
    0.16: "#3a2570",
    0.32: "#a23c86",
    0.45: "#f4626a",
    0.58: "#ffb061",
    1: "#ffd9a0",
}
# Each cloud has its x, its y, and its width over its height.
_CLOUDS = (
    (0.38, 0.25, 26),
    (0.5, 0.275, 17),
    (1.12, 0.2, 22),
    (1.24, 0.225, 15),
    (1.0, 0.385, 20),
    (1.6, 0.33, 16),
    (0.2, 0.36, 14),
)
_BIRD_OUTLINE = (
    (0, 0.004),
    (-0.009, -0.004),
    (-0.02, -0.003),
    (-0.009, -0.008),
    (0, -0.001),
    (0.01, -0.009),
    (0.021, -0.006),
    (0.01, -0.005),
)
_PIXEL_ART_COLORS = 20


def scene() -> Array:
    canvas = Drawing(1280, 720)
    rng = np.random.default_rng(8)
    _paint_sky(canvas)
    _paint_mountains(canvas)
    _paint_lighthouse(canvas)
    _paint_shore(canvas, rng)
    _paint_foreground(canvas, rng)
    return canvas.pixels()


def as_pixel_art(pixels: Array) -> Array:
    """Return the scene above its shore, small and in few colours."""
    small = cv2.resize(pixels[:480], (192, 72), interpolation=cv2.INTER_AREA)
    points = small.reshape(-1, 3).astype(np.float32)
    # Starting from bands of brightness, and not at random, gives the same colours every time.
    brightness_ranks = np.argsort(np.argsort(points.sum(axis=1), kind="stable"))
    first_labels = (brightness_ranks * _PIXEL_ART_COLORS // len(points)).astype(np.int32)[:, None]
    criteria = (cv2.TERM_CRITERIA_MAX_ITER, 20, 0)
    _, labels, colors = cv2.kmeans(
        points, _PIXEL_ART_COLORS, first_labels, criteria, 1, cv2.KMEANS_USE_INITIAL_LABELS
    )
    palette = colors.astype(np.uint8)
    return np.asarray(palette[labels[:, 0].astype(int)].reshape(small.shape))


def _skyline(x: Array, seed: int, roughness: float) -> Array:
    """Fractal noise along x, from about -1 to 1."""
    rng = np.random.default_rng(seed)
    total = np.zeros_like(x)
    for octave in range(7):
        knots = np.arange(-1, 3, 0.34 / 2**octave)
        jitter = rng.uniform(0, 0.2 / 2**octave, len(knots))
        heights = rng.uniform(-1, 1, len(knots))
        total += roughness**octave * np.interp(x, knots + jitter, heights)
    return total


def _paint_sky(canvas: Drawing) -> None:
    canvas.paint(1, canvas.gradient(_SKY))
    _paint_stars(canvas)
    glow = np.exp(-canvas.distance(_SUN_X, _SUN_Y) * 4.2)
    canvas.paint(0.6 * glow, "#ffb070")
    sun_colors = canvas.gradient({0.17: "#fff6c8", 0.36: "#ffd37a", 0.5: "#ff9660"})
    canvas.paint(canvas.disc(_SUN_X, _SUN_Y, 0.168), sun_colors)
    cloud_colors = canvas.gradient({0.18: "#b657a0", 0.4: "#ffa58a"})
    for x, y, stretch in _CLOUDS:
        canvas.paint(0.55 * canvas.disc(x, y, 0.0085, stretch), cloud_colors)
    places = ((0.99, 0.15, 1), (1.04, 0.125, 0.8), (1.075, 0.16, 0.65))
    birds = (np.array(_BIRD_OUTLINE) * size + (x, y) for x, y, size in places)
    canvas.paint(canvas.polygons(birds), "#1c1140")


def _paint_stars(canvas: Drawing, count: int = 260) -> None:
    rng = np.random.default_rng(2)
    height, width = canvas.alpha.shape[:2]
    brightness = rng.random(count) ** 3 * 7
    rows = rng.integers(0, height // 3, count)
    columns = rng.integers(0, width, count)
    stars = np.zeros((height, width), np.float32)
    stars[rows, columns] = brightness
    darkness = np.clip(1 - canvas.y * 3.2, 0, 1)
    canvas.paint(cv2.GaussianBlur(stars, (0, 0), 0.8) * darkness, "#fff6e8")


def _paint_mountains(canvas: Drawing) -> None:
    valley = np.exp(-(((canvas.x - _SUN_X) / 0.33) ** 2))  # for the sun to set in
    ridges = [
        (0.44, 0.085, 4, "#8d3f8c", "#f07c7c"),
        (0.52, 0.06, 9, "#5c2b7c", "#c85a82"),
        (0.6, 0.035, 6, "#38206a", "#84397a"),
    ]
    for base, rise, seed, crest_color, mist_color in ridges:
        peaks = _skyline(canvas.x, seed, 0.5) * (1 - 0.6 * valley)
        ridge = base + rise * (peaks + 0.9 * valley)
        colors = canvas.gradient({base - 0.1: crest_color, base + 0.17: mist_color})
        canvas.paint(canvas.inside(canvas.y - ridge), colors)


def _paint_lighthouse(canvas: Drawing) -> None:
    x = _TOWER_X
    across = canvas.x - x
    from_beam_axis = np.abs(canvas.y - 0.3 - across * 0.03)
    beam_half_width = 0.006 + 0.075 * np.abs(across)
    beam = np.clip(1 - from_beam_axis / beam_half_width, 0, 1)
    canvas.paint(0.6 * beam**0.7 * np.exp(-np.abs(across) * 3.2), "#fff3c4")

    outline = [(x - 0.019, 0.325), (x + 0.019, 0.325), (x + 0.033, 0.6), (x - 0.033, 0.6)]
    tower = canvas.polygons([outline])
    stripes = canvas.inside(np.sin((canvas.y + 0.2 * across) * 68) / 68)
    shadow = np.clip((across + 0.012) / 0.04, 0, 1)
    canvas.paint(tower, "#f7dccb")
    canvas.paint(tower * stripes, "#cf3450")
    canvas.paint(tower * 0.6 * shadow, "#2a1650")

    lantern = canvas.box(x - 0.013, 0.285, x + 0.013, 0.318)
    gallery = canvas.box(x - 0.027, 0.316, x + 0.027, 0.327)
    roof = [(x - 0.021, 0.286), (x, 0.258), (x + 0.021, 0.286)]
    house = [
        (x + 0.03, 0.6),
        (x + 0.03, 0.525),
        (x + 0.075, 0.495),
        (x + 0.125, 0.53),
        (x + 0.115, 0.53),
        (x + 0.115, 0.6),
    ]
    canvas.paint(lantern, "#fff7d0")
    canvas.paint(canvas.polygons([roof, house]) + gallery, "#24143f")
    for left in (0.052, 0.084):
        window = canvas.box(x + left, 0.535, x + left + 0.013, 0.552)
        canvas.paint(window, "#ffd26e")
    canvas.paint(0.8 * np.exp(-canvas.distance(x, 0.3) * 38), "#fffbe0")


def _pine(x: float, ground: float, height: float) -> Array:
    """The outline of a tree. It is laid out with its tip at 0 and a height of 1."""
    right_side = [(0.0, 0.0)]
    for tier in np.linspace(0.12, 0.9, 7):
        right_side += [(0.24 * tier + 0.02, tier), (0.1 * tier, tier - 0.015)]
    right_side += [(0.018, 0.89), (0.018, 1.2)]  # the trunk
    left_side = [(-across, down) for across, down in reversed(right_side)]
    return np.asarray(np.array(right_side + left_side) * height + (x, ground - height))


def _paint_shore(canvas: Drawing, rng: np.random.Generator) -> None:
    x = canvas.x
    headland = 0.1 * np.exp(-(((x - 1.45) / 0.27) ** 4))
    hill = 0.07 * np.exp(-((x / 0.42) ** 2))
    shore = 0.672 - headland - hill + 0.008 * _skyline(x * 1.5, 3, 0.7)
    trees = []
    for tree_x in (*rng.uniform(0, 0.56, 30), *rng.uniform(1.55, 1.78, 9), 1.16, 1.2, 1.235):
        ground = float(np.interp(tree_x, x[0], shore[0])) + 0.006
        tallest = 0.07 + 0.26 * abs(tree_x - 0.95) ** 3  # They are taller toward the sides.
        trees.append(_pine(tree_x, ground, rng.uniform(0.5, 1) * tallest))
    land = canvas.polygons(trees) + canvas.inside(canvas.y - shore)
    canvas.paint(land, canvas.gradient({0.35: "#1d1245", 0.7: "#1a103c"}))


def _paint_foreground(canvas: Drawing, rng: np.random.Generator) -> None:
    for base, seed, color in ((0.76, 1, "#2b1a57"), (0.84, 5, "#1f1346"), (0.93, 7, "#130c30")):
        hills = base + 0.035 * cv2.GaussianBlur(_skyline(canvas.x, seed, 0.4), (0, 0), 14)
        colors = canvas.gradient({base - 0.05: color, base + 0.2: "#0e0926"})
        canvas.paint(canvas.inside(canvas.y - hills), colors)
    fireflies = rng.uniform((0.05, 0.74), (1.72, 0.97), (14, 2))
    for x, y in fireflies:
        canvas.paint(1.4 * np.exp(-canvas.distance(x, y) * 260), "#ffd98a")
