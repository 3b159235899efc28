"""vfx's own dialect: the `warp` or `paint` function that a built-in effect has."""

import re

from vfx.core.errors import TimelineError, nearest
from vfx.effects.dialects.constants import width_of
from vfx.effects.dialects.declarations import read_inputs
from vfx.effects.dialects.listing import Listing
from vfx.effects.dialects.program import Program
from vfx.effects.frame_info import BUILTINS
from vfx.effects.glsl import top_names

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
    code, uniforms, samplers = read_inputs(listing)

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
    """Return a program's code with an entry function like a built-in effect's."""
    arguments = "p_" if program.prelude == "warp" else "p_, under_"
    call = f"return own_{program.prelude}(e, {arguments});"
    return program.fragment.numbered + _entry(program, call)


def placed_glsl_of(program: Program) -> str:
    """Return the same for a shader that takes its `rect` for the whole picture.

    The box is in `e.placing`, as its left, its top and its height.
    """
    in_box = "(p_ - vfx_u_box.xy) / vfx_u_box.z"
    if program.prelude == "warp":
        call = f"Warp w_ = own_warp(e, {in_box}); w_.offset *= vfx_u_box.z; return w_;"
    else:
        call = f"return own_paint(e, {in_box}, under_);"
    head, code = "vec3 vfx_u_box;\n", program.fragment
    if program.mentions("source") and "source" not in top_names(code.code):
        head += "vec4 own_source(vec2 p) { return source(vfx_u_box.xy + p * vfx_u_box.z); }\n"
        code = code.edited(r"(?<![\w.])source(?=\s*\()", lambda _: "own_source")
    return head + code.numbered + _entry(program, f"vfx_u_box = e.placing; {call}")


def _entry(program: Program, statements: str) -> str:
    """The entry function. It copies each uniform to a global, to be read with or without `e.`."""
    kind = program.prelude
    result, arguments = _SIGNATURES[kind]
    # The arguments end in an underscore, since a uniform may have the name of either.
    declared = ", ".join(f"{type} {name}_" for type, name in arguments)
    copies = "".join(
        f"{name} = {uniform.type}(e.v_{name}); " for name, uniform in program.uniforms.items()
    )
    return f"{result} {kind}(User{kind.title()} e, {declared}) {{ {copies}{statements} }}\n"
