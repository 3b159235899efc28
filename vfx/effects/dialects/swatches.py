"""The names of the textures that come from no file."""

from typing import NamedTuple

SOLID_COLORS = {
    "white": (255, 255, 255, 255),
    "black": (0, 0, 0, 255),
    "transparent": (0, 0, 0, 0),
    "flat": (128, 128, 255, 255),
}
SOUNDS = ("sound", "spectrum", "waveform")
NAMES = ("source", "noise", "grain", "clouds", *SOLID_COLORS, *SOUNDS)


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
