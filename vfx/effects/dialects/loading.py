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
_PARTNERS = {".vsh": ".fsh", ".vs": ".fs"}
_KEPT = 256
_loaded: dict[object, tuple[Program, list[object]]] = {}


def load(path: Path, material: Path | None = None) -> Program:
    key = os.getcwd(), path, material
    program, stamps = _loaded.get(key, (None, None))
    if program is None or stamps != _stamps(program):
        program = rewrite(_read(path))
        if material and program.prelude == "godot":
            program = Resource(material).applied(program)
        if len(_loaded) >= _KEPT:
            _loaded.clear()
        _loaded[key] = program, _stamps(program)
    return program


def _stamps(program: Program) -> list[object]:
    return [stamp_of(path) for path in sorted(program.files)]


def _read(path: Path, in_material: bool = False) -> Program:
    suffix = path.suffix.lower()
    if suffix in _PARTNERS:
        raise TimelineError(
            f"{path} is a vertex shader. Name {path.stem}{_PARTNERS[suffix]}, which finds it."
        )
    if suffix == ".tres":
        resource = Resource(path)
        shader = resource.shader()
        if isinstance(shader, Listing):
            return resource.applied(godot.read(path, shader))
        if in_material:
            raise TimelineError(f"{path} is a material, where a shader should be.")
        return resource.applied(_read(shader, in_material=True))

    text = text_of(path)
    if (header := isf.HEADER.match(text)) and (suffix == ".fs" or '"INPUTS"' in header[1]):
        return isf.read(path, text, header)
    listing = Listing.of(path, text)
    if listing.has("shader_type"):
        return godot.read(path, listing)
    types = "" if {"float4", "tex2D"} & macros(listing.code).keys() else r"|float4\s+\w+|tex2D"
    listing.refuse(_HLSL + types, "{} is HLSL. vfx runs GLSL and Godot's shading language.")
    if listing.has("mainImage") and not listing.has("gm_BaseTexture|v_vTexcoord"):
        return shadertoy.read(path, listing)
    if entry := re.search(own.ENTRY, listing.code):
        return own.read(listing, entry)
    if re.search(gamemaker.MARKER, text) or listing.has(
        "main" if suffix == ".fsh" else "gm_BaseTexture"
    ):
        return gamemaker.read(path, text)
    raise TimelineError(
        f"{path} is in no dialect that vfx knows. It has no shader_type (Godot), mainImage "
        "(Shadertoy), JSON header (ISF), or warp or paint function, and is no GameMaker .fsh."
    )
