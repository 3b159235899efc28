"""Telling a shader's dialect, and reading each file once for as long as it stays the same."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from vfx.core import limits
from vfx.core.errors import TimelineError
from vfx.core.files import stamp_of
from vfx.effects.dialects import (
    gamemaker,
    godot,
    isf,
    other_hosts,
    own,
    shadertoy,
    shadertoy_export,
    shadertoy_folder,
)
from vfx.effects.dialects.listing import Listing, cleaned, text_of
from vfx.effects.dialects.program import Program
from vfx.effects.dialects.resources import Resource
from vfx.effects.dialects.rewriting import rewrite

_FRAGMENT_SUFFIXES = {".vsh": ".fsh", ".vs": ".fs"}
_CACHE_SIZE = 256
_cache: dict[object, tuple[Program, list[object]]] = {}


class ShaderSource(NamedTuple):
    """Where a shader comes from."""

    path: Path
    code: str | None = None  # in place of the file's text
    material: Path | None = None  # a Godot material, whose values become the defaults
    title: str = ""  # which of the shaders in a Shadertoy export


def load(source: ShaderSource) -> Program:
    """Return a shader ready to compile."""
    key = os.getcwd(), source
    program, stamps = _cache.get(key, (None, None))
    if program is None or stamps != _stamps(program, source):
        program = rewrite(_read(source))
        if source.material and program.prelude == "godot":
            program = Resource(source.material).applied(program)
        if len(_cache) >= _CACHE_SIZE:
            _cache.clear()
        _cache[key] = program, _stamps(program, source)
    return program


def _stamps(program: Program, source: ShaderSource) -> list[object]:
    tabs = shadertoy_folder.tabs_in(source.path) if os.path.isdir(source.path) else []
    return [*tabs, *(stamp_of(path) for path in sorted(program.files))]


def _read(source: ShaderSource) -> Program:
    path = source.path
    if source.code is not None:
        limits.check_count(len(source.code), limits.SHADER_BYTES, "characters in the code")
        return _read_text(path, cleaned(source.code))
    if os.path.isdir(path):
        return shadertoy_folder.read(path)
    if path.suffix.lower() == ".json":
        return shadertoy_export.read(path, source.title)
    return _read_file(path)


def _read_file(path: Path, in_material: bool = False) -> Program:
    suffix = path.suffix.lower()
    if suffix in _FRAGMENT_SUFFIXES:
        fragment_name = path.stem + _FRAGMENT_SUFFIXES[suffix]
        raise TimelineError(f"{path} is a vertex shader. Name {fragment_name}, which finds it.")
    if suffix == ".tres":
        return _read_resource(path, in_material)
    other_hosts.refuse_by_suffix(path)
    return _read_text(path, text_of(path))


def _read_text(path: Path, text: str) -> Program:
    suffix = path.suffix.lower()  # which code that was given as text does not have
    header = isf.HEADER.match(text)
    if header and (suffix in (".fs", "") or '"INPUTS"' in header[1]):
        return isf.read(path, text, header)
    listing = Listing.of(path, text)
    if listing.has("shader_type"):
        return godot.read(path, listing)
    other_hosts.refuse_by_words(path, text, listing)
    if shadertoy_folder.is_image_of_several(path):
        return shadertoy_folder.read(path.parent)
    if listing.has("mainImage") and not listing.has("gm_BaseTexture|v_vTexcoord"):
        return shadertoy.read(path, listing)
    if entry := re.search(own.ENTRY, listing.code):
        return own.read(listing, entry)
    is_gamemaker = listing.has("main" if suffix == ".fsh" else "gm_BaseTexture|v_vTexcoord")
    if is_gamemaker or re.search(gamemaker.MARKER, text):
        return gamemaker.read(path, text)
    raise other_hosts.unknown_dialect(path, listing)


def _read_resource(path: Path, in_material: bool) -> Program:
    resource = Resource(path)
    shader = resource.shader()
    if isinstance(shader, Listing):
        return resource.applied(godot.read(path, shader))
    if in_material:
        raise TimelineError(f"{path} is a material, where a shader should be.")
    return resource.applied(_read_file(shader, in_material=True))
