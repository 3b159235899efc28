"""Effects: their base classes, the built-in ones, and users' shaders."""

from vfx.effects.base import Effect
from vfx.effects.builtin.bloom import Bloom
from vfx.effects.builtin.blur import Blur
from vfx.effects.builtin.crack import Crack
from vfx.effects.builtin.distort import Distort
from vfx.effects.builtin.flash import Flash
from vfx.effects.builtin.impact import Impact
from vfx.effects.builtin.lava import Lava
from vfx.effects.builtin.outline import Outline
from vfx.effects.builtin.rain import Rain
from vfx.effects.builtin.shake import Shake
from vfx.effects.builtin.shockwave import Shockwave
from vfx.effects.builtin.water import Water
from vfx.effects.builtin.zoom import Zoom
from vfx.effects.shader import Shader

__all__ = [
    "Bloom",
    "Blur",
    "Crack",
    "Distort",
    "Flash",
    "Impact",
    "Lava",
    "Outline",
    "Rain",
    "Shader",
    "Shake",
    "Shockwave",
    "Water",
    "Zoom",
]

BUILT_IN: dict[str, type[Effect]] = {
    name.lower(): globals()[name] for name in __all__ if name != "Shader"
}
