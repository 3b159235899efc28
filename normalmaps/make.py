"""Draws the built-in maps: python normalmaps/make.py

Each function gives the x and y of the normals, right and up. Round maps are neutral outside the
circle that fits their square, and the others tile.
"""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from vfx.core.color import Array
from vfx.effects.imaging.normals import encode, slopes, tiling_noise

Normals = tuple[Array, Array]


def _smooth(low: float, high: float, x: Array) -> Array:
    share = np.clip((x - low) / (high - low), 0, 1)
    return np.asarray(share * share * (3 - 2 * share))


def _disc(size: int) -> tuple[Array, Array, Array]:
    """Right, up and the radius, which reaches 1 just inside the border."""
    line = (np.arange(size) + 0.5 - size / 2) / (size / 2 - 1.5)
    x, y = np.meshgrid(line, -line)
    return x, y, np.hypot(x, y)


def _radial(size: int, tilt: Callable[[Array], Array]) -> Normals:
    x, y, r = _disc(size)
    outward = np.where(r < 1, tilt(np.minimum(r, 1)), 0) / r
    return x * outward, y * outward


def _tiling(height: Array) -> Normals:
    right, up = slopes(height, wrap=True)
    steepest = np.hypot(right, up).max()
    return right / steepest, up / steepest


def lens() -> Normals:
    """Even magnification, and a narrow rim like the edge of thick glass."""
    return _radial(256, lambda r: 1.12 * r * (1 - _smooth(0.84, 1, r)))


def pinch() -> Normals:
    return _radial(192, lambda r: -3.45 * r * (1 - r * r) ** 2)


def ripple() -> Normals:
    return _radial(
        384, lambda r: np.sin(14 * np.pi * r) * _smooth(0, 0.12, r) * (1 - _smooth(0.3, 1, r))
    )


def ring() -> Normals:
    return _radial(192, lambda r: _smooth(0.5, 0.78, r) * (1 - _smooth(0.78, 1, r)))


def crack() -> Normals:
    """Shards between spokes and rough rings, each tilted its own way, with bevelled edges."""
    size, dice = 768, np.random.default_rng(11)
    r = _disc(size)[2]
    spokes = 19
    angles = (np.arange(spokes) + dice.uniform(-0.38, 0.38, spokes)) * 2 * np.pi / spokes
    radii = np.array([0.012, 0.035, 0.07, 0.12, 0.19, 0.29, 0.42, 0.6, 1.1])
    reach = radii[:, None] * dice.uniform(0.84, 1.16, (len(radii), spokes))
    heading = angles + dice.normal(0, 0.028, reach.shape)
    nodes = np.dstack([np.cos(heading), np.sin(heading)]) * reach[..., None]
    points = np.rint((nodes + 1) * size / 2 * 16).astype(int)
    lines = np.zeros((size, size), np.uint8)
    for level, spoke in np.ndindex(reach.shape):
        ends = [points[level - 1, spoke]] if level else [np.array([size * 8, size * 8])]
        if dice.random() < 1.05 - level / 8:
            ends.append(points[level, spoke - 1])
        for end in ends:
            cv2.line(lines, tuple(points[level, spoke]), tuple(end), 255, 1, cv2.LINE_4, shift=4)
    count, shards = cv2.connectedComponents(255 - lines, connectivity=4)
    tilts = dice.normal(0, 0.27, (count, 2)).clip(-0.55, 0.55)
    tilts[0] = 0.85, -0.85  # the cracks themselves catch light from far off
    tilted = cv2.GaussianBlur(tilts[shards], (0, 0), 0.45)
    fade = 1 - _smooth(0.55, 1, r)
    return tuple(np.round(tilted[..., i] * fade * 128) / 128 for i in range(2))  # type: ignore[return-value]


def rain() -> Normals:
    """Drops that each show the scene small and upside down, and trails of beads above the large."""
    size, dice = 768, np.random.default_rng(5)
    right, up = np.zeros((2, size, size))
    taken = np.zeros((size, size), bool)

    def drop(x: float, y: float, radius: float, stretch: float) -> bool:
        reach = np.arange(-int(radius * stretch * 1.5) - 3, int(radius * stretch * 1.5) + 4)
        window = np.ix_((int(y) + reach) % size, (int(x) + reach) % size)
        dx, dy = np.meshgrid((reach - x % 1) / radius, (reach - y % 1) / (radius * stretch))
        r = np.hypot(dx * (1 - 0.22 * np.clip(dy, -1, 1) * (stretch - 1) * 2), dy)
        body = (1 - _smooth(1 - 1.6 / radius, 1, r)) * (0.55 + 0.45 * np.minimum(r, 1) ** 2)
        if (taken[window] & (r < 1.15)).any():
            return False
        taken[window] |= r < 1.15
        power = min(radius / 17, 1) ** 0.6
        right[window] += dx * body * power
        up[window] -= dy * body * power
        return True

    for _ in range(26):
        x, y, radius = *dice.uniform(0, size, 2), dice.uniform(11, 19)
        if drop(x, y, radius, dice.uniform(1.2, 1.5)):
            for bead in range(dice.integers(4, 9)):
                drop(
                    x + dice.normal(0, 1.6),
                    y - 2 * radius - 14 * bead,
                    dice.uniform(2.5, 5.5 - bead / 4),
                    1.25,
                )
    for _ in range(230):
        drop(*dice.uniform(0, size, 2), 2.5 + 8 * dice.random() ** 3, dice.uniform(1, 1.2))  # type: ignore[call-arg]
    return right, up


def water() -> Normals:
    return _tiling(tiling_noise(192, 3.5, 6, 1) + 0.22 * tiling_noise(192, 8, 12, 2))


def glass() -> Normals:
    """Hammered glass: a shallow dent around each of a scatter of points."""
    size, cells = 256, 12
    jitter = np.random.default_rng(3).uniform(0.1, 0.9, (cells * cells, 2))
    centers = (np.argwhere(np.ones((cells, cells))) + jitter) / cells
    line = (np.arange(size) + 0.5) / size
    dx, dy = (((line[:, None] - centers[:, axis] + 0.5) % 1 - 0.5) * cells for axis in range(2))
    return _tiling(-np.log(np.exp(-9 * dy**2) @ np.exp(-9 * dx**2).T))


def heat() -> Normals:
    return _tiling(tiling_noise(192, 9, 7, 4))


if __name__ == "__main__":
    for draw in (lens, pinch, ripple, ring, crack, rain, water, glass, heat):
        path = Path(__file__).with_name(f"{draw.__name__}.png")
        cv2.imwrite(str(path), encode(*draw())[..., ::-1], [cv2.IMWRITE_PNG_COMPRESSION, 9])
