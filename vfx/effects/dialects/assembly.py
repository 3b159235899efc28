"""Assembles the GLSL 330 source of a dialect's shader: the user's code between its preludes."""

import re
from collections.abc import Mapping
from functools import lru_cache

from vfx.effects.dialects.declarations import has_variables
from vfx.effects.dialects.listing import Listing
from vfx.effects.dialects.program import Program
from vfx.effects.glsl import macros, shader_text, top_names

RENAMED = "vfx_u_"  # the prefix for a name of the user's that GLSL 330 would refuse
KEPT = "vfx_kept"  # the input that shows wherever a pass discards a pixel of its buffer
# Each is optional: a driver that lacks one fails only the shaders that use it.
_EXTENSIONS = (
    "shading_language_420pack gpu_shader5 shading_language_packing derivative_control "
    "texture_query_lod texture_query_levels arrays_of_arrays"
)
# Desktop GLSL keeps these words for itself, and the other dialects do not.
_RESERVED = (
    "active asm buffer cast centroid class coherent common double enum extern external filter fixed "
    "goto half inline input interface long namespace noinline noise[1-4] noperspective output "
    "packed partition patch precise public readonly resource restrict sample shared short sizeof "
    "static subroutine superp template this typedef union unsigned using volatile writeonly "
    r"(?:flat|smooth|layout|uint|switch|case|default)(?=\s*[=,;)])"
)
_USER_CODE = "// The user's code goes here.\n"
# In a prelude, the lines after this marker see the renaming of reserved words.
_DECLARATIONS = "VFX_DECLARED\n"
# A macro, a variable or a function that is defined on one line.
_DEFINITION = (
    r"(?m)^(?:(?P<macro>#define)|(?:const |uniform |varying )?\w+) (?P<name>\w+).*(?<![{\\])$"
)
_LIGHT_CHARACTERS = 6000  # not counting white space


def source_of(program: Program, vertex: bool, switches: Mapping[str, object], budget: str) -> str:
    """Return the source of a program's vertex stage, or else of its fragment stage.

    `switches` are the macros that the core prelude asks for. `budget` is the code that counts the
    turns of loops.
    """
    header = ["#version 330"]
    header += [f"#extension GL_ARB_{name} : enable" for name in _EXTENSIONS.split()]
    header.append(budget if program.has_budget else "")
    macro_values = {
        "VFX_VERTEX": int(vertex),
        "VFX_VARIED": int(program.vertex is not None),
        "VFX_HAS_BUDGET": int(program.has_budget),
        **program.macros,
        **switches,
    }
    defines = "\n".join(f"#define {name} {value}" for name, value in macro_values.items())
    core = shader_text("dialects/core")
    listing = program.vertex if vertex else program.fragment
    if listing is None:
        return "\n".join([*header, defines, core])

    before_code, _, after_code = shader_text(f"dialects/{program.prelude}").partition(_USER_CODE)
    prelude = _without_redefined(core + before_code, listing)
    prelude, marker, declarations = prelude.partition(_DECLARATIONS)
    code = listing.numbered
    for name in program.uniforms:
        # Apple's compiler lets a uniform share a function's name, such as mix, and ISF files do.
        if listing.has(rf"{name}(?=\s*\()"):
            as_variable = rf"(?<![\w.]){name}\b(?!\s*\()"
            defines = re.sub(as_variable, RENAMED + name, defines)
            code = re.sub(as_variable, RENAMED + name, code)
    renames = [f"#define {word} {RENAMED}{word}" for word in _reserved_words(program, listing)]
    return "\n".join(
        [*header, defines, prelude, *renames, marker + declarations, code + after_code]
    )


def _without_redefined(prelude: str, listing: Listing) -> str:
    """Return a prelude without its definitions of the names that the user's code also defines."""
    user_names = top_names(listing.code) - {"main"}
    user_macros = macros(listing.code)

    def keep_or_drop(definition: re.Match[str]) -> str:
        name = definition["name"]
        # The user's macro comes later, so it can hide a variable or a function without a clash.
        is_only_hidden = name in user_macros and not definition["macro"]
        return "" if name in user_names and not is_only_hidden else definition[0]

    return re.sub(_DEFINITION, keep_or_drop, prelude)


def _reserved_words(program: Program, listing: Listing) -> list[str]:
    """Return the words reserved by desktop GLSL that the shader uses as names."""
    inputs = [f"{name};" for name in (*program.uniforms, *program.samplers)]
    code = " ".join([listing.code, *inputs])
    any_reserved = "|".join(_RESERVED.split())
    used = re.findall(rf"\b(?:{any_reserved})\b", code)
    return sorted(set(used) - macros(listing.code).keys())


@lru_cache(maxsize=64)
def is_light(program: Program) -> bool:
    """Whether one fragment can run a program for several pixels, halving its time on llvmpipe."""
    listing = program.fragment
    if program.vertex or program.has_budget:
        return False
    if listing.has(r"discard|dFd[xy]\w*|fwidth\w*|textureQueryLod") or has_variables(listing):
        return False
    loop_count = len(re.findall(r"\b(for|while)\b", listing.code))
    character_count = len("".join(listing.code.split()))
    return loop_count <= 1 and character_count <= _LIGHT_CHARACTERS
