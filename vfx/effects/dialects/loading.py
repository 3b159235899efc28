"""Telling a shader's dialect, and reading each file once for as long as it stays the same."""

import os
import re
from pathlib import Path

from vfx.core.errors import TimelineError
from vfx.core.files import stamp_of
from vfx.effects.dialects import gamemaker, godot, isf, own, shadertoy
from vfx.effects.dialects.listing import Listing, text_of
from vfx.effects.dialects.program import Program
from vfx.effects.dialects.resources import Resource
from vfx.effects.dialects.rewriting import rewrite
from vfx.effects.glsl import macros

_HLSL = r"SV_(?:TARGET|Target|POSITION|Position)\d?|cbuffer|CGPROGRAM|HLSLPROGRAM|TEXCOORD\d"
_FRAGMENT_SUFFIXES = {".vsh": ".fsh", ".vs": ".fs"}
_CACHE_SIZE = 256
_cache: dict[object, tuple[Program, list[object]]] = {}


def load(path: Path, material: Path | None = None) -> Program:
    """Return a shader ready to compile, with the values of a Godot material as its defaults."""
    key = os.getcwd(), path, material
    program, stamps = _cache.get(key, (None, None))
    if program is None or stamps != _stamps(program):
        program = rewrite(_read(path))
        if material and program.prelude == "godot":
            program = Resource(material).applied(program)
        if len(_cache) >= _CACHE_SIZE:
            _cache.clear()
        _cache[key] = program, _stamps(program)
    return program


def _stamps(program: Program) -> list[object]:
    return [stamp_of(path) for path in sorted(program.files)]


def _read(path: Path, in_material: bool = False) -> Program:
    suffix = path.suffix.lower()
    if suffix in _FRAGMENT_SUFFIXES:
        fragment_name = path.stem + _FRAGMENT_SUFFIXES[suffix]
        raise TimelineError(f"{path} is a vertex shader. Name {fragment_name}, which finds it.")
    if suffix == ".tres":
        return _read_resource(path, in_material)

    text = text_of(path)
    header = isf.HEADER.match(text)
    if header and (suffix == ".fs" or '"INPUTS"' in header[1]):
        return isf.read(path, text, header)
    listing = Listing.of(path, text)
    if listing.has("shader_type"):
        return godot.read(path, listing)
    _refuse_hlsl(listing)
    if listing.has("mainImage") and not listing.has("gm_BaseTexture|v_vTexcoord"):
        return shadertoy.read(path, listing)
    if entry := re.search(own.ENTRY, listing.code):
        return own.read(listing, entry)
    is_gamemaker = listing.has("main" if suffix == ".fsh" else "gm_BaseTexture")
    if is_gamemaker or re.search(gamemaker.MARKER, text):
        return gamemaker.read(path, text)
    raise TimelineError(
        f"{path} is in no dialect that vfx knows. It has no shader_type (Godot), mainImage "
        "(Shadertoy), JSON header (ISF), or warp or paint function, and is no GameMaker .fsh."
    )


def _read_resource(path: Path, in_material: bool) -> Program:
    resource = Resource(path)
    shader = resource.shader()
    if isinstance(shader, Listing):
        return resource.applied(godot.read(path, shader))
    if in_material:
        raise TimelineError(f"{path} is a material, where a shader should be.")
    return resource.applied(_read(shader, in_material=True))


def _refuse_hlsl(listing: Listing) -> None:
    words = _HLSL
    # A shader that was ported to GLSL may define HLSL's names as macros.
    if not {"float4", "tex2D"} & macros(listing.code).keys():
        words += r"|float4\s+\w+|tex2D"
    listing.refuse(words, "{} is HLSL. vfx runs GLSL and Godot's shading language.")
