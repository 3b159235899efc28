"""The built-in effects. Each declares its parameters here and its maths in shaders/."""

from vfx.effects.base import Effect
from vfx.effects.distort import Distort
from vfx.effects.flash import Flash
from vfx.effects.lava import Lava
from vfx.effects.outline import Outline
from vfx.effects.shader import Shader
from vfx.effects.shake import Shake
from vfx.effects.shockwave import Shockwave
from vfx.effects.water import Water
from vfx.effects.zoom import Zoom

__all__ = ["Distort", "Flash", "Lava", "Outline", "Shader", "Shake", "Shockwave", "Water", "Zoom"]

BUILT_IN: dict[str, type[Effect]] = {
    name.lower(): globals()[name] for name in __all__ if name != "Shader"
}
