"""Making a user's shader safe to run, and the same on every driver."""

import re
from dataclasses import replace
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable

from vfx.core.errors import TimelineError
from vfx.effects.dialects.glsl330 import lower_to_330
from vfx.effects.dialects.listing import Listing
from vfx.effects.dialects.loops import bound_loops
from vfx.effects.dialects.preprocessor import expand_macros
from vfx.effects.dialects.program import Program
from vfx.effects.dialects.zeros import zero_variables
from vfx.effects.glsl import macros

_PREFIXED = re.compile(r"\b(?:vfx|VFX)_\w+")
_ALWAYS_RESERVED = re.compile(r"vfx_(spend|budget|u_\w+|i\d+|clear\d+_?)")


def rewrite(program: Program) -> Program:
    """The program with its macros expanded, its loops bounded and its variables zeroed."""
    prelude = _prelude_text(program.prelude)
    vertex = program.vertex and _rewrite_stage(program.vertex, prelude)
    passes = tuple(
        each._replace(program=each.program and rewrite(each.program)) for each in program.passes
    )
    fragment = _rewrite_stage(program.fragment, prelude)
    return replace(program, fragment=fragment, vertex=vertex, passes=passes)


def _rewrite_stage(listing: Listing, prelude: str) -> Listing:
    predefined = macros(prelude)
    constants = {"TAU", *predefined, *re.findall(r"(?m)^const \w+ (\w+)", prelude)}
    try:
        _refuse_reserved_names(listing)
        listing = expand_macros(listing, predefined)
        _refuse_reserved_names(listing)  # again, since a macro can paste one together
        listing = lower_to_330(listing, constants)
        return zero_variables(bound_loops(listing))
    except RecursionError:
        raise TimelineError(f"{listing.lines[-1].path}: its code nests too deeply.") from None


def _refuse_reserved_names(listing: Listing) -> None:
    """A shader that could reach vfx's own variables could refill its budget for loops."""
    for found in _PREFIXED.finditer(listing.code):
        name = found[0]
        if name.startswith("VFX_INCLUDED_"):  # the guards that a listing puts round its includes
            continue
        if _ALWAYS_RESERVED.fullmatch(name) or name in _names_in_use():
            row = listing.row_at(found.start())
            raise listing.error(row, f"vfx keeps the name {name} for itself. Choose another.")


@cache
def _prelude_text(name: str) -> str:
    """vfx's own dialect has no prelude of this kind."""
    prelude = files("vfx.shaders") / "dialects" / f"{name}.glsl"
    return prelude.read_text("utf-8") if prelude.is_file() else ""


@cache
def _names_in_use() -> frozenset[str]:
    return frozenset(_PREFIXED.findall(_all_glsl(files("vfx.shaders"))))


def _all_glsl(entry: Traversable) -> str:
    if entry.is_dir():
        return "\n".join(map(_all_glsl, entry.iterdir()))
    return entry.read_text("utf-8") if entry.name.endswith(".glsl") else ""
