"""The demo's scene: a lighthouse at dusk."""

import cv2
import numpy as np

from vfx.core.color import Array
from vfx.demo.shapes import Easel

_SUN = 0.782, 0.334
_TOWER = 1.36


def _wander(x: Array, seed: int, roughness: float, sharp: bool = True) -> Array:
    """A skyline, from about -1 to 1."""
    dice, total = np.random.default_rng(seed), np.zeros_like(x)
    for octave in range(7):
        knots = np.arange(-1, 3, 0.34 / 2**octave)
        height = np.interp(
            x, knots + dice.uniform(0, 0.2 / 2**octave, len(knots)), dice.uniform(-1, 1, len(knots))
        )
        total += roughness**octave * height
    return total if sharp else cv2.GaussianBlur(total, (0, 0), 14)


def _sky(easel: Easel) -> None:
    stops = {
        0: "#141446",
        0.16: "#3a2570",
        0.32: "#a23c86",
        0.45: "#f4626a",
        0.58: "#ffb061",
        1: "#ffd9a0",
    }
    easel.paint(1, easel.gradient(stops))
    dice, stars = np.random.default_rng(2), np.zeros(easel.alpha.shape[:2], np.float32)
    stars[dice.integers(0, easel.height // 3, 260), dice.integers(0, stars.shape[1], 260)] = (
        dice.random(260) ** 3 * 7
    )
    easel.paint(cv2.GaussianBlur(stars, (0, 0), 0.8) * np.clip(1 - easel.y * 3.2, 0, 1), "#fff6e8")
    easel.paint(0.6 * np.exp(-easel.distance(*_SUN) * 4.2), "#ffb070")
    easel.paint(
        easel.disc(*_SUN, 0.168), easel.gradient({0.17: "#fff6c8", 0.36: "#ffd37a", 0.5: "#ff9660"})
    )
    clouds = [
        (0.38, 0.25, 26),
        (0.5, 0.275, 17),
        (1.12, 0.2, 22),
        (1.24, 0.225, 15),
        (1.0, 0.385, 20),
        (1.6, 0.33, 16),
        (0.2, 0.36, 14),
    ]
    for x, y, stretch in clouds:
        easel.paint(
            0.55 * easel.disc(x, y, 0.0085, stretch),
            easel.gradient({0.18: "#b657a0", 0.4: "#ffa58a"}),
        )
    birds = [(0.99, 0.15, 1), (1.04, 0.125, 0.8), (1.075, 0.16, 0.65)]
    wing = np.array(
        [
            (0, 0.004),
            (-0.009, -0.004),
            (-0.02, -0.003),
            (-0.009, -0.008),
            (0, -0.001),
            (0.01, -0.009),
            (0.021, -0.006),
            (0.01, -0.005),
        ]
    )
    easel.paint(easel.polygons(wing * size + (x, y) for x, y, size in birds), "#1c1140")


def _pine(x: float, ground: float, height: float) -> Array:
    tiers = np.linspace(0.12, 0.9, 7)
    side = [point for t in tiers for point in ((0.24 * t + 0.02, t), (0.1 * t, t - 0.015))]
    right = np.array([(0, 0), *side, (0.018, 0.89), (0.018, 1.2)])
    return np.asarray(np.vstack([right, right[::-1] * (-1, 1)]) * height + (x, ground - height))


def _lighthouse(easel: Easel) -> None:
    x = _TOWER
    beam = np.clip(
        1 - np.abs(easel.y - 0.3 + (x - easel.x) * 0.03) / (0.006 + 0.075 * np.abs(easel.x - x)),
        0,
        1,
    )
    easel.paint(0.6 * beam**0.7 * np.exp(-np.abs(easel.x - x) * 3.2), "#fff3c4")
    tower = easel.polygons(
        [[(x - 0.019, 0.325), (x + 0.019, 0.325), (x + 0.033, 0.6), (x - 0.033, 0.6)]]
    )
    easel.paint(tower, "#f7dccb")
    easel.paint(tower * easel.inside(np.sin((easel.y + 0.2 * (easel.x - x)) * 68) / 68), "#cf3450")
    easel.paint(tower * 0.6 * np.clip((easel.x - x + 0.012) / 0.04, 0, 1), "#2a1650")
    easel.paint(easel.box(x - 0.013, 0.285, x + 0.013, 0.318), "#fff7d0")
    roof = [(x - 0.021, 0.286), (x, 0.258), (x + 0.021, 0.286)]
    house = [
        (x + 0.03, 0.6),
        (x + 0.03, 0.525),
        (x + 0.075, 0.495),
        (x + 0.125, 0.53),
        (x + 0.115, 0.53),
        (x + 0.115, 0.6),
    ]
    easel.paint(
        easel.polygons([roof, house]) + easel.box(x - 0.027, 0.316, x + 0.027, 0.327), "#24143f"
    )
    for left in (0.052, 0.084):
        easel.paint(easel.box(x + left, 0.535, x + left + 0.013, 0.552), "#ffd26e")
    easel.paint(0.8 * np.exp(-easel.distance(x, 0.3) * 38), "#fffbe0")


def scene() -> Array:
    easel = Easel(1280, 720)
    x, y = easel.x, easel.y
    _sky(easel)
    valley = np.exp(-(((x - _SUN[0]) / 0.33) ** 2))
    ridges = [
        (0.44, 0.085, 4, "#8d3f8c", "#f07c7c"),
        (0.52, 0.06, 9, "#5c2b7c", "#c85a82"),
        (0.6, 0.035, 6, "#38206a", "#84397a"),
    ]
    for base, rise, seed, crest, mist in ridges:
        line = base + rise * (_wander(x, seed, 0.5) * (1 - 0.6 * valley) + 0.9 * valley)
        easel.paint(easel.inside(y - line), easel.gradient({base - 0.1: crest, base + 0.17: mist}))
    _lighthouse(easel)

    shore = 0.672 - 0.1 * np.exp(-(((x - 1.45) / 0.27) ** 4)) - 0.07 * np.exp(-((x / 0.42) ** 2))
    shore = shore + 0.008 * _wander(x * 1.5, 3, 0.7)
    dice = np.random.default_rng(8)
    places = [*dice.uniform(0, 0.56, 30), *dice.uniform(1.55, 1.78, 9), 1.16, 1.2, 1.235]
    trees = (
        _pine(
            at,
            float(np.interp(at, x[0], shore[0])) + 0.006,
            dice.uniform(0.5, 1) * (0.07 + 0.26 * abs(at - 0.95) ** 3),
        )
        for at in places
    )
    easel.paint(
        easel.polygons(trees) + easel.inside(y - shore),
        easel.gradient({0.35: "#1d1245", 0.7: "#1a103c"}),
    )
    for base, seed, color in ((0.76, 1, "#2b1a57"), (0.84, 5, "#1f1346"), (0.93, 7, "#130c30")):
        line = base + 0.035 * _wander(x, seed, 0.4, sharp=False)
        easel.paint(
            easel.inside(y - line), easel.gradient({base - 0.05: color, base + 0.2: "#0e0926"})
        )
    for fly_x, fly_y in dice.uniform((0.05, 0.74), (1.72, 0.97), (14, 2)):
        easel.paint(1.4 * np.exp(-easel.distance(fly_x, fly_y) * 260), "#ffd98a")
    return easel.pixels()


def as_pixel_art(pixels: Array) -> Array:
    """The scene above its shore, small and in few colours."""
    small = cv2.resize(pixels[:480], (192, 72), interpolation=cv2.INTER_AREA)
    points = small.reshape(-1, 3).astype(np.float32)
    ranks = np.argsort(np.argsort(points.sum(axis=1), kind="stable"))
    start = (ranks * 20 // len(points)).astype(np.int32)[:, None]
    stop = (cv2.TERM_CRITERIA_MAX_ITER, 20, 0)
    _, labels, colors = cv2.kmeans(points, 20, start, stop, 1, cv2.KMEANS_USE_INITIAL_LABELS)
    return np.asarray(colors.astype(np.uint8)[labels[:, 0].astype(int)].reshape(small.shape))
