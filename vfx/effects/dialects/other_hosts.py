"""Recognising the shaders of programs whose dialects vfx does not run, so as to say which."""

import re
from pathlib import Path

from vfx.core.errors import TimelineError
from vfx.effects.dialects.listing import Listing
from vfx.effects.glsl import macros

_RUNS = "vfx runs Godot, GameMaker, Shadertoy and ISF shaders."
_LIBRETRO = "a libretro (RetroArch) shader"
_MPV = "an mpv user shader"
_OBS = "an OBS shader"
_HOST_OF_SUFFIX = {
    **dict.fromkeys([".slang", ".slangp", ".glslp", ".cg", ".cgp"], _LIBRETRO),
    ".hook": _MPV,
    ".effect": _OBS,
}
# Words that settle it, even in a file that also has a mainImage.
_SURE_SIGNS = {
    _MPV: r"(?m)^//!(HOOK|BIND|TEXTURE)\b",
    _LIBRETRO: r"(?m)^\s*#\s*(pragma\s+stage\s|(el)?if\s+defined\s*\(\s*FRAGMENT\s*\))",
}
_OBS_WORDS = r"mainImage\s*\(\s*VertData|uniform\s+texture2d|sampler_state|textureSampler(?=\s*,)"
_HLSL = r"SV_(?:TARGET|Target|POSITION|Position)\d?|cbuffer|CGPROGRAM|HLSLPROGRAM|TEXCOORD\d"


def _refusal(path: Path, what: str) -> TimelineError:
    return TimelineError(f"{path} is {what}, which vfx does not run. {_RUNS}")


def refuse_by_suffix(path: Path) -> None:
    if host := _HOST_OF_SUFFIX.get(path.suffix.lower()):
        raise _refusal(path, host)


def refuse_by_words(path: Path, text: str, listing: Listing) -> None:
    """Refuse a shader that might else be taken for a Shadertoy."""
    for host, sign in _SURE_SIGNS.items():
        if re.search(sign, text):
            raise _refusal(path, host)
    # A shader that was ported to GLSL may define HLSL's names as macros.
    is_port = bool({"float4", "tex2D"} & macros(listing.code).keys())
    if listing.has("float4") and not is_port and listing.has(_OBS_WORDS):
        raise _refusal(path, _OBS)
    words = _HLSL if is_port else _HLSL + r"|float4\s+\w+|tex2D"
    listing.refuse(words, "{} is HLSL. vfx runs GLSL and Godot's shading language.")


def unknown_dialect(path: Path, listing: Listing) -> TimelineError:
    """Return the error for a shader that is in none of vfx's dialects."""
    if listing.has(r"vec4\s+transition|get(From|To)Color"):
        return _refusal(path, "a gl-transitions shader")
    if listing.has(r"pragma\s+parameter|MVPMatrix"):
        return _refusal(path, _LIBRETRO)
    return TimelineError(
        f"{path} is in no dialect that vfx knows. It has no shader_type (Godot), mainImage "
        "(Shadertoy), JSON header (ISF), or warp or paint function, and is no GameMaker .fsh."
    )
