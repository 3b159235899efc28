"""Effects: their base classes, the built-in ones, and users' shaders.

Each built-in one is in the module of its own name, which is imported when it is first used.
"""

from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from vfx.effects.base import Effect
    from vfx.effects.builtin.bloom import Bloom
    from vfx.effects.builtin.blur import Blur
    from vfx.effects.builtin.crack import Crack
    from vfx.effects.builtin.crt import Crt
    from vfx.effects.builtin.dissolve import Dissolve
    from vfx.effects.builtin.distort import Distort
    from vfx.effects.builtin.flash import Flash
    from vfx.effects.builtin.freeze import Freeze
    from vfx.effects.builtin.glitch import Glitch
    from vfx.effects.builtin.grade import Grade
    from vfx.effects.builtin.grain import Grain
    from vfx.effects.builtin.impact import Impact
    from vfx.effects.builtin.lava import Lava
    from vfx.effects.builtin.outline import Outline
    from vfx.effects.builtin.palette import Palette
    from vfx.effects.builtin.pixelate import Pixelate
    from vfx.effects.builtin.rain import Rain
    from vfx.effects.builtin.rgbsplit import RgbSplit
    from vfx.effects.builtin.shake import Shake
    from vfx.effects.builtin.shockwave import Shockwave
    from vfx.effects.builtin.slowmo import Slowmo
    from vfx.effects.builtin.trail import Trail
    from vfx.effects.builtin.vignette import Vignette
    from vfx.effects.builtin.water import Water
    from vfx.effects.builtin.zoom import Zoom
    from vfx.effects.shader import Shader

__all__ = [
    "Bloom",
    "Blur",
    "Crack",
    "Crt",
    "Dissolve",
    "Distort",
    "Flash",
    "Freeze",
    "Glitch",
    "Grade",
    "Grain",
    "Impact",
    "Lava",
    "Outline",
    "Palette",
    "Pixelate",
    "Rain",
    "RgbSplit",
    "Shader",
    "Shake",
    "Shockwave",
    "Slowmo",
    "Trail",
    "Vignette",
    "Water",
    "Zoom",
]

_CLASS_NAMES = {name.lower(): name for name in __all__ if name != "Shader"}


class _BuiltIn(Mapping[str, "type[Effect]"]):
    """The built-in effects' classes, by the names that timelines give them."""

    def __getitem__(self, name: str) -> "type[Effect]":
        class_name = _CLASS_NAMES[name]
        kind: type[Effect] = getattr(import_module(f"vfx.effects.builtin.{name}"), class_name)
        return kind

    def __contains__(self, name: object) -> bool:
        return name in _CLASS_NAMES

    def __iter__(self) -> Iterator[str]:
        return iter(_CLASS_NAMES)

    def __len__(self) -> int:
        return len(_CLASS_NAMES)


BUILT_IN = _BuiltIn()

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name == "Shader":
            return import_module("vfx.effects.shader").Shader
        if name in __all__:
            return BUILT_IN[name.lower()]
        raise AttributeError(f"module 'vfx.effects' has no attribute {name!r}")


# The order and the headings of `vfx effects` and of the gallery. One that is in none comes last.
_PURPOSES = {
    "Hits": ("shockwave", "impact", "flash", "shake", "zoom", "crack"),
    "Time": ("freeze", "slowmo", "trail"),
    "Subjects": ("outline", "dissolve"),
    "Water, glass and heat": ("water", "rain", "distort", "lava"),
    "Lens and film": ("grade", "bloom", "blur", "vignette", "grain"),
    "Old screens": ("crt", "glitch", "rgbsplit", "pixelate", "palette"),
}


def by_purpose() -> dict[str, list[str]]:
    """The names of the built-in effects, under what each is for."""
    groups = {title: [n for n in names if n in BUILT_IN] for title, names in _PURPOSES.items()}
    placed = {name for names in groups.values() for name in names}
    groups["Others"] = [name for name in BUILT_IN if name not in placed]
    return {title: names for title, names in groups.items() if names}
