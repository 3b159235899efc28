"""A foreign shader between its preludes, as GLSL 330."""

import re
from collections.abc import Mapping
from functools import lru_cache

from vfx.effects.dialects.declarations import has_variables
from vfx.effects.dialects.listing import Listing
from vfx.effects.dialects.program import Program
from vfx.effects.glsl import macros, shader_text, top_names

RENAMED = "vfx_u_"
# Each is optional: a driver that lacks one fails only the shaders that lean on it.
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
_DEFINITION = r"(?m)^(?:(#define)|(?:const |uniform |varying )?\w+) (\w+).*(?<![{\\])$"


def source_of(program: Program, vertex: bool, switches: Mapping[str, object], budget: str) -> str:
    """One stage. `switches` are the macros that the core prelude asks for.

    `budget` is the code that counts the turns of loops.
    """
    listing = program.vertex if vertex else program.fragment
    stage = {
        "VFX_VERTEX": int(vertex),
        "VFX_VARIED": int(program.vertex is not None),
        "VFX_HAS_BUDGET": int(program.has_budget),
    }
    defined = "\n".join(
        f"#define {n} {v}" for n, v in {**stage, **program.macros, **switches}.items()
    )
    start = [
        "#version 330",
        *(f"#extension GL_ARB_{name} : enable" for name in _EXTENSIONS.split()),
        budget if program.has_budget else "",
    ]
    head, _, tail = shader_text(f"dialects/{program.prelude}").partition(_USER_CODE)
    if listing is None:
        return "\n".join([*start, defined, shader_text("dialects/core")])

    # Whatever the shader defines for itself, the preludes leave to it.
    own, own_macros = top_names(listing.code) - {"main"}, macros(listing.code)

    def yielded(found: re.Match[str]) -> str:
        return "" if found[2] in own and (found[1] or found[2] not in own_macros) else found[0]

    head = re.sub(_DEFINITION, yielded, shader_text("dialects/core") + head)
    head, late, declared = head.partition("VFX_DECLARED\n")
    code = listing.numbered
    # Apple's compiler lets a uniform share a function's name, such as mix, and ISF files do.
    for name in filter(lambda name: listing.has(rf"{name}(?=\s*\()"), program.uniforms):
        defined, code = (
            re.sub(rf"(?<![\w.]){name}\b(?!\s*\()", RENAMED + name, each)
            for each in (defined, code)
        )
    renames = (f"#define {word} {RENAMED}{word}" for word in _clashes(program, listing))
    return "\n".join([*start, defined, head, *renames, late + declared, code + tail])


def _clashes(program: Program, listing: Listing) -> list[str]:
    code = " ".join(
        [listing.code, *(f"{name};" for name in (*program.uniforms, *program.samplers))]
    )
    found = re.findall(rf"\b(?:{'|'.join(_RESERVED.split())})\b", code)
    return sorted(set(found) - macros(listing.code).keys())


@lru_cache(maxsize=64)
def is_light(program: Program) -> bool:
    """Whether one fragment can run it for several pixels, which on llvmpipe halves its time."""
    code = program.fragment
    return not (
        program.vertex
        or program.has_budget
        or code.has(r"discard|dFd[xy]\w*|fwidth\w*|textureQueryLod")
        or has_variables(code)
        or len(re.findall(r"\b(for|while)\b", code.code)) > 1
        or len("".join(code.code.split())) > 6000
    )
