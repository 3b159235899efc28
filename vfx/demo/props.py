"""The demo's smaller pictures: a sprite, a logo, a lamp, a game's display."""

import numpy as np

from vfx.core.color import Array
from vfx.demo.shapes import Easel
from vfx.values.units import read_color

_INKS = {
    ".": "clear",
    "h": "#5b3fd0",
    "H": "#8a6cff",
    "s": "#ffd2a6",
    "e": "#2a1a40",
    "b": "#f1f1ff",
    "g": "#ffc93c",
    "f": "#7a4326",
}
_BODY = """
.......HH...
......HHh...
.....HHhh...
....HHhhhh..
...gggggggg.
.HHHHHhhhhhh
...ssesses..
...sssssss..
...bbbbbbb..
..HhbbbbbhH.
.sHhhbbbhhHs
..Hhhhbhhhh.
..Hhhhhhhhh.
"""
_STEPS = ("...ff...ff..", "..ff....ff..", "....ff.ff...", "...ff....ff.")


def hero(step: int) -> Array:
    rows = [*_BODY.split(), _STEPS[step]]
    return np.array(
        [[np.multiply(read_color(_INKS[ink]), 255).round() for ink in row] for row in rows],
        np.uint8,
    )


def sheet() -> Array:
    return np.hstack([hero(step) for step in range(len(_STEPS))])


def _star(easel: Easel, x: float, y: float, size: float) -> None:
    angles = np.arange(10) * np.pi / 5
    points = np.c_[np.sin(angles), -np.cos(angles)] * np.tile([size, 0.52 * size], 5)[:, None]
    shades = easel.gradient({y - size: "#ffe45e", y + size: "#ff8a3d"})
    easel.paint(easel.polygons([points + np.array([x, y])]), shades)
    for side in (-1, 1):
        easel.paint(
            easel.disc(x + side * 0.16 * size, y - 0.03 * size, 0.1 * size, 0.55), "#3a1c32"
        )
        easel.paint(
            0.5 * easel.disc(x + side * 0.3 * size, y + 0.16 * size, 0.05 * size, 1.5), "#ff5a6e"
        )
    smile = easel.disc(x, y + 0.14 * size, 0.13 * size) * easel.inside(easel.y - y - 0.16 * size)
    easel.paint(smile, "#3a1c32")


def logo() -> Array:
    easel = Easel(320, 320)
    _star(easel, 0.5, 0.54, 0.5)
    return easel.pixels()


def on_green_screen() -> Array:
    easel = Easel(960, 540)
    easel.paint(1, "#35b04a")
    easel.paint(0.8 * easel.distance(0.8, 0.4) ** 2, "#1f8538")
    _star(easel, 0.89, 0.53, 0.34)
    return easel.pixels()


def lamp() -> Array:
    """A lamp whose glass is magenta."""
    easel = Easel(240, 480)

    def section(*widths: tuple[float, float]) -> Array:
        half = np.interp(easel.y, [y for y, _ in widths], [half for _, half in widths])
        ends = easel.inside(np.minimum(easel.y - widths[0][0], widths[-1][0] - easel.y))
        return np.asarray(easel.inside(half - np.abs(easel.x - 0.25)) * ends)

    easel.paint(section((0.1, 0.075), (0.58, 0.172), (0.66, 0.165)), "#2b2440")
    easel.paint(section((0.1, 0.067), (0.58, 0.164), (0.66, 0.157)), "#ff00ff")
    metal = section((0.02, 0.055), (0.12, 0.082)) + section(
        (0.65, 0.172), (0.8, 0.085), (0.98, 0.185)
    )
    easel.paint(metal, "#4a4868")
    easel.paint(metal * np.exp(-(((easel.x - 0.215) / 0.04) ** 2)), "#d8dcf0")
    return easel.pixels()


def with_hud(scene: Array) -> Array:
    easel = Easel(scene.shape[1], len(scene))
    easel.paint(1, scene / np.float32(255))
    easel.paint(easel.box(0.04, 0.04, 0.56, 0.16), "#f4ecff")
    easel.paint(easel.box(0.045, 0.045, 0.555, 0.155), "#191233")
    _star(easel, 0.105, 0.104, 0.045)
    for top, full, color in ((0.066, 0.44, "#ff4d6a"), (0.108, 0.35, "#4dc9ff")):
        easel.paint(easel.box(0.17, top, 0.535, top + 0.026), "#3a3060")
        easel.paint(easel.box(0.17, top, full, top + 0.026), color)
    return easel.pixels()


def tiles() -> Array:
    """A height map of glass blocks."""
    wave = np.abs(np.sin(np.pi * (np.arange(256) + 0.5) / 64)) ** 0.6
    return np.repeat(np.rint(65535 * np.outer(wave, wave)).astype(np.uint16)[..., None], 3, axis=2)
