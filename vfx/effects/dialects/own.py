"""vfx's own dialect: the `warp` or `paint` function that a built-in effect has."""

import re

from vfx.core.errors import TimelineError, nearest
from vfx.effects.dialects.constants import width_of
from vfx.effects.dialects.declarations import inputs
from vfx.effects.dialects.listing import Listing
from vfx.effects.dialects.program import Program
from vfx.effects.glsl import top_names

ENTRY = r"\b(?:Warp\s+(warp)|vec4\s+(paint))\s*\(\s*(\w+)\s+(\w+)"
_GIVEN = ("t", "progress", "aspect")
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
        if found[1] not in _GIVEN:
            raise TimelineError(
                f"{code.where(found.start())}: {found[0]} is not known. Declare it as a uniform. "
                + nearest(found[1], [*uniforms, *_GIVEN])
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
    """As a built-in's. Each uniform is a global too, so it can be read with or without `e.`."""
    kind = program.prelude
    result, declared = _SIGNATURES[kind]
    declared = re.sub(r"\b(p|under)\b", r"\1_", declared)  # a uniform may have either name
    passed = re.sub(r"vec\d ", "", declared)
    textures = "".join(f", sampler2D texture{number}" for number in range(len(program.samplers)))
    copies = "".join(f"{name} = {u.type}(e.v_{name}); " for name, u in program.uniforms.items())
    return (
        f"{program.fragment.numbered}{result} {kind}(User{kind.title()} e, {declared}{textures}) "
        f"{{ {copies}return own_{kind}(e, {passed}); }}\n"
    )


def names_of(program: Program) -> frozenset[str]:
    textures = (f"v_{name}" for name in program.samplers)
    return frozenset([program.prelude, *top_names(program.fragment.code), *textures])
