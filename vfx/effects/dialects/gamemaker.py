"""GameMaker's GLSL ES: a .fsh with its .vsh, or GameMaker 1's .shader, which holds both."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from vfx.effects.dialects.declarations import read_inputs
from vfx.effects.dialects.listing import Listing, text_of
from vfx.effects.dialects.program import Program, Sampler
from vfx.effects.dialects.swatches import SOURCE
from vfx.effects.glsl import blank

MARKER = r"//#+_==_YOYO_SHADER_MARKER_==_#+@~"
_ATTRIBUTES = {
    "in_Position": "vec4(vfx_corner() * vfx_size, 0.0, 1.0)",
    "in_TextureCoord": "vec4(vfx_corner(), 0.0, 1.0)",
    "in_Colour": "vec4(1.0)",
    "in_Color": "vec4(1.0)",
    "in_Normal": "vec4(0.0, 0.0, 1.0, 0.0)",
}
_STOCK_VARYINGS = {"v_vTexcoord": "vec4(vfx_uv(), 0.0, 1.0)", "v_vColour": "vec4(1.0)"}
# The vertex shader that GameMaker writes for a new file, less its declarations and spaces.
_STOCK_VERTEX_SHADER = (
    r"voidmain\(\)\{vec4(\w+)=vec4\(in_Position(\.x,in_Position\.y,in_Position\.z|\.xyz)?,1\.0?\);"
    r"gl_Position=gm_Matrices\[MATRIX_WORLD_VIEW_PROJECTION\]\*\1;"
    r"(v_vColour=in_Colour;|v_vTexcoord=in_TextureCoord;){2}\}"
)


def read(path: Path, text: str) -> Program:
    vertex_path = path.with_suffix(".vsh")
    if marker := re.search(MARKER, text):
        fragment = Listing.of(path, blank(text[: marker.end()]) + text[marker.end() :])
        vertex = Listing.of(path, text[: marker.start()])
    else:
        fragment = Listing.of(path, text)
        vertex = Listing.of(
            vertex_path, text_of(vertex_path) if os.path.exists(vertex_path) else ""
        )
    fragment, uniforms, samplers = read_inputs(fragment)
    vertex, vertex_uniforms, vertex_samplers = read_inputs(vertex)
    vertex_body = re.sub(r"\b(attribute|varying|precision)\b[^;]*;|\s", "", vertex.code)
    if not vertex_body:
        _refuse_custom_varyings(fragment, vertex_path)
    # The stock vertex shader is not run, since the fragment shader can work out what it gives.
    is_stock = not vertex_body or re.fullmatch(_STOCK_VERTEX_SHADER, vertex_body)
    if is_stock:
        assignments = _assignments(fragment, "varying", _STOCK_VARYINGS)
    else:
        assignments = _assignments(vertex, "attribute", _ATTRIBUTES)
    return Program(
        "GameMaker",
        "gamemaker",
        fragment,
        vertex_uniforms | uniforms,
        vertex_samplers | samplers | {"gm_BaseTexture": Sampler(SOURCE, fixed=True)},
        None if is_stock else vertex,
        macros={"VFX_GIVEN": assignments},
        other_files=frozenset() if marker else frozenset([vertex_path]),
    )


def _refuse_custom_varyings(fragment: Listing, vertex_path: Path) -> None:
    not_stock = rf"(?!(?:{'|'.join(_STOCK_VARYINGS)})\b)"
    used_later = r"(?=\s*;[\s\S]*\b\1\b)"
    fragment.refuse(
        rf"varying\s+(?:\w+p\s+)?\w+\s+{not_stock}(\w+){used_later}",
        f"this varying needs a vertex shader. Put {vertex_path.name} beside this file.",
    )


def _assignments(listing: Listing, qualifier: str, values: Mapping[str, str]) -> str:
    """The statements that give each variable with this qualifier its value, or else zero."""
    statements = []
    for type, name in re.findall(rf"\b{qualifier}\s+(?:\w+p\s+)?(\w+)\s+(\w+)", listing.code):
        value = values.get(name.rstrip("0"), "vec4(0.0)")  # in_Colour0 is in_Colour.
        statements.append(f"{name} = {type}({value});")
    return " ".join(statements)
