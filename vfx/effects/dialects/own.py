"""vfx's own dialect: the `warp` or `paint` function that a built-in effect has."""

import re

from vfx.core.errors import TimelineError, nearest
from vfx.effects.dialects.constants import width_of
from vfx.effects.dialects.declarations import inputs
from vfx.effects.dialects.listing import Listing
from vfx.effects.dialects.program import Program
from vfx.effects.frame_info import BUILTINS

ENTRY = r"\b(?:Warp\s+(warp)|vec4\s+(paint))\s*\(\s*(\w+)\s+(\w+)"
_SIGNATURES = {"warp": ("Warp", "vec2 p"), "paint": ("vec4", "vec2 p, vec4 under")}


def read(listing: Listing, entry: re.Match[str]) -> Program:
    kind = entry[1] or entry[2]
    if entry[4] != "e" or width_of(entry[3]):
        result, declared = _SIGNATURES[kind]
        raise TimelineError(
            f"{listing.where(entry.start())}: write it as {result} {kind}(Params e, {declared})."
        )
    listing.refuse(
        r"uniform\s+(mat\w+|[^;=:]*\[)", "only numbers, vectors and textures can be uniforms here."
    )
    code, uniforms, samplers = inputs(listing)

    def member(found: re.Match[str]) -> str:
        if found[1] in uniforms:
            return f"{uniforms[found[1]].type}(e.v_{found[1]})"
        if found[1] in samplers:
            return found[1]
        if found[1] not in BUILTINS:
            raise TimelineError(
                f"{code.where(found.start())}: {found[0]} is not known. Declare it as a uniform. "
                + nearest(found[1], [*uniforms, *BUILTINS])
            )
        return found[0]

    code = code.edited(r"(?<![\w.])e\.(\w+)", member)
    # The engine declares the textures, and hands over the numbers in `e`.
    code = code.edited(r"\buniform (sampler2D[^;]*;)?", lambda _: "")
    names = {entry[3]: f"User{kind.title()}", kind: f"own_{kind}"}
    names |= {name: f"v_{name}" for name in samplers}
    code = code.edited(rf"(?<![\w.])({'|'.join(names)})\b", lambda found: names[found[0]])
    return Program(f"vfx {kind}", kind, code, uniforms, samplers)


def glsl_of(program: Program) -> str:
    """The code in a built-in effect's form. A uniform can be read with or without `e.`."""
    kind = program.prelude
    result, declared = _SIGNATURES[kind]
    declared = re.sub(r"\b(p|under)\b", r"\1_", declared)  # a uniform may have either name
    passed = re.sub(r"vec\d ", "", declared)
    copies = "".join(f"{name} = {u.type}(e.v_{name}); " for name, u in program.uniforms.items())
    return (
        f"{program.fragment.numbered}{result} {kind}(User{kind.title()} e, {declared}) "
        f"{{ {copies}return own_{kind}(e, {passed}); }}\n"
    )
