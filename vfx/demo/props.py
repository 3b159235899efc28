"""The demo's smaller pictures: a sprite, a logo, a lamp, a game's display."""

import numpy as np

from vfx.core.color import Array
from vfx.demo.shapes import Drawing
from vfx.values.units import read_color

_PALETTE = {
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
_FEET = ("...ff...ff..", "..ff....ff..", "....ff.ff...", "...ff....ff.")


def hero(step: int) -> Array:
    """Draw one frame of the sprite's walk."""
    rows = [*_BODY.split(), _FEET[step]]
    colors = [[read_color(_PALETTE[letter]) for letter in row] for row in rows]
    return np.asarray(np.rint(np.array(colors) * 255), np.uint8)


def sprite_sheet() -> Array:
    return np.hstack([hero(step) for step in range(len(_FEET))])


def _star(canvas: Drawing, x: float, y: float, size: float) -> None:
    angles = np.arange(10) * np.pi / 5
    directions = np.column_stack([np.sin(angles), -np.cos(angles)])
    radii = np.tile([size, 0.52 * size], 5)
    corners = directions * radii[:, None] + np.array([x, y])
    gradient = canvas.gradient({y - size: "#ffe45e", y + size: "#ff8a3d"})
    canvas.paint(canvas.polygons([corners]), gradient)
    for side in (-1, 1):
        eye = canvas.disc(x + side * 0.16 * size, y - 0.03 * size, 0.1 * size, 0.55)
        cheek = canvas.disc(x + side * 0.3 * size, y + 0.16 * size, 0.05 * size, 1.5)
        canvas.paint(eye, "#3a1c32")
        canvas.paint(0.5 * cheek, "#ff5a6e")
    lower_half = canvas.inside(canvas.y - y - 0.16 * size)
    smile = canvas.disc(x, y + 0.14 * size, 0.13 * size) * lower_half
    canvas.paint(smile, "#3a1c32")


def logo() -> Array:
    canvas = Drawing(320, 320)
    _star(canvas, 0.5, 0.54, 0.5)
    return canvas.pixels()


def on_green_screen() -> Array:
    canvas = Drawing(960, 540)
    canvas.paint(1, "#35b04a")
    canvas.paint(0.8 * canvas.distance(0.8, 0.4) ** 2, "#1f8538")
    _star(canvas, 0.89, 0.53, 0.34)
    return canvas.pixels()


def lamp() -> Array:
    """Draw a lamp whose glass is magenta."""
    canvas = Drawing(240, 480)

    def section(*profile: tuple[float, float]) -> Array:
        """A shape that is symmetric about the lamp's axis, from pairs of y and half width."""
        heights, half_widths = zip(*profile, strict=True)
        half_width = np.interp(canvas.y, heights, half_widths)
        between_sides = canvas.inside(half_width - np.abs(canvas.x - 0.25))
        between_ends = canvas.inside(np.minimum(canvas.y - heights[0], heights[-1] - canvas.y))
        return np.asarray(between_sides * between_ends)

    canvas.paint(section((0.1, 0.075), (0.58, 0.172), (0.66, 0.165)), "#2b2440")
    canvas.paint(section((0.1, 0.067), (0.58, 0.164), (0.66, 0.157)), "#ff00ff")
    cap = section((0.02, 0.055), (0.12, 0.082))
    base = section((0.65, 0.172), (0.8, 0.085), (0.98, 0.185))
    metal = cap + base
    highlight = np.exp(-(((canvas.x - 0.215) / 0.04) ** 2))
    canvas.paint(metal, "#4a4868")
    canvas.paint(metal * highlight, "#d8dcf0")
    return canvas.pixels()


def with_hud(scene: Array) -> Array:
    canvas = Drawing(scene.shape[1], len(scene))
    canvas.paint(1, scene / np.float32(255))
    canvas.paint(canvas.box(0.04, 0.04, 0.56, 0.16), "#f4ecff")
    canvas.paint(canvas.box(0.045, 0.045, 0.555, 0.155), "#191233")
    _star(canvas, 0.105, 0.104, 0.045)
    for top, right, color in ((0.066, 0.44, "#ff4d6a"), (0.108, 0.35, "#4dc9ff")):
        canvas.paint(canvas.box(0.17, top, 0.535, top + 0.026), "#3a3060")
        canvas.paint(canvas.box(0.17, top, right, top + 0.026), color)
    return canvas.pixels()


def glass_blocks() -> Array:
    """Draw a height map of glass blocks."""
    wave = np.abs(np.sin(np.pi * (np.arange(256) + 0.5) / 64)) ** 0.6
    heights = np.rint(65535 * np.outer(wave, wave)).astype(np.uint16)
    return np.dstack([heights] * 3)
