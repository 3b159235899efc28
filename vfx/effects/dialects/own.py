"""vfx's own dialect: the `warp` or `paint` function that a built-in effect has."""

import re

from vfx.core.errors import TimelineError, nearest
from vfx.effects.dialects.constants import width_of
from vfx.effects.dialects.declarations import inputs
from vfx.effects.dialects.listing import Listing
from vfx.effects.dialects.program import Program
from vfx.effects.frame_info import BUILTINS

# The head of the entry function, as far as the type and the name of its first argument.
ENTRY = r"\b(?:Warp\s+(?P<warp>warp)|vec4\s+(?P<paint>paint))\s*\(\s*(?P<type>\w+)\s+(?P<name>\w+)"
# Each entry function's result, and its arguments after `e`, by type and name.
_SIGNATURES = {
    "warp": ("Warp", [("vec2", "p")]),
    "paint": ("vec4", [("vec2", "p"), ("vec4", "under")]),
}


def read(listing: Listing, entry: re.Match[str]) -> Program:
    """Read a shader of this dialect. `entry` is the match of `ENTRY` in its code."""
    kind = entry["warp"] or entry["paint"]
    if entry["name"] != "e" or width_of(entry["type"]):
        result, arguments = _SIGNATURES[kind]
        declared = ", ".join(f"{type} {name}" for type, name in arguments)
        raise TimelineError(
            f"{listing.where(entry.start())}: write it as {result} {kind}(Params e, {declared})."
        )
    listing.refuse(
        r"uniform\s+(mat\w+|[^;=:]*\[)", "only numbers, vectors and textures can be uniforms here."
    )
    code, uniforms, samplers = inputs(listing)

    def rewrite_member(member: re.Match[str]) -> str:
        name = member[1]
        if name in uniforms:
            return f"{uniforms[name].type}(e.v_{name})"
        if name in samplers:
            return name
        if name not in BUILTINS:
            raise TimelineError(
                f"{code.where(member.start())}: {member[0]} is not known. Declare it as a uniform. "
                + nearest(name, [*uniforms, *BUILTINS])
            )
        return member[0]

    code = code.edited(r"(?<![\w.])e\.(\w+)", rewrite_member)
    # The engine declares the textures, and hands over the numbers in `e`.
    code = code.edited(r"\buniform (sampler2D[^;]*;)?", lambda _: "")
    renames = {entry["type"]: f"User{kind.title()}", kind: f"own_{kind}"}
    renames |= {name: f"v_{name}" for name in samplers}
    any_renamed = "|".join(renames)
    code = code.edited(rf"(?<![\w.])({any_renamed})\b", lambda found: renames[found[0]])
    return Program(f"vfx {kind}", kind, code, uniforms, samplers)


def glsl_of(program: Program) -> str:
    """Return a program's code with an entry function like a built-in effect's.

    That function copies each uniform to a global, so that it can be read with or without `e.`.
    """
    kind = program.prelude
    result, arguments = _SIGNATURES[kind]
    # The arguments end in an underscore, since a uniform may have the name of either.
    declared = ", ".join(f"{type} {name}_" for type, name in arguments)
    passed = ", ".join(f"{name}_" for _, name in arguments)
    copies = "".join(
        f"{name} = {uniform.type}(e.v_{name}); " for name, uniform in program.uniforms.items()
    )
    signature = f"{result} {kind}(User{kind.title()} e, {declared})"
    body = f"{copies}return own_{kind}(e, {passed});"
    return f"{program.fragment.numbered}{signature} {{ {body} }}\n"
