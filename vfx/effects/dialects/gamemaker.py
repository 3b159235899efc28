"""GameMaker's GLSL ES: a .fsh with its .vsh, or GameMaker 1's .shader, which holds both."""

import re
from pathlib import Path

from vfx.effects.dialects.declarations import inputs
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
_STOCK = (
    r"voidmain\(\)\{vec4(\w+)=vec4\(in_Position(\.x,in_Position\.y,in_Position\.z|\.xyz)?,1\.0?\);"
    r"gl_Position=gm_Matrices\[MATRIX_WORLD_VIEW_PROJECTION\]\*\1;"
    r"(v_vColour=in_Colour;|v_vTexcoord=in_TextureCoord;){2}\}"
)


def read(path: Path, text: str) -> Program:
    partner = path.with_suffix(".vsh")
    if marker := re.search(MARKER, text):
        fragment = Listing.of(path, blank(text[: marker.end()]) + text[marker.end() :])
        vertex = Listing.of(path, text[: marker.start()])
    else:
        fragment = Listing.of(path, text)
        vertex = Listing.of(partner, text_of(partner) if partner.exists() else "")
    fragment, uniforms, samplers = inputs(fragment)
    vertex, more_uniforms, more_samplers = inputs(vertex)
    body = re.sub(r"\b(attribute|varying|precision)\b[^;]*;|\s", "", vertex.code)
    stock = not body or re.fullmatch(_STOCK, body)
    if not body:
        fragment.refuse(
            rf"varying\s+(?:\w+p\s+)?\w+\s+(?!(?:{'|'.join(_STOCK_VARYINGS)})\b)(\w+)(?=\s*;[\s\S]*\b\1\b)",
            f"this varying needs a vertex shader. Put {partner.name} beside this file.",
        )
    if stock:
        declared = re.findall(r"\bvarying\s+(?:\w+p\s+)?(\w+)\s+(\w+)", fragment.code)
        values = _STOCK_VARYINGS
    else:
        declared = re.findall(r"\battribute\s+(?:\w+p\s+)?(\w+)\s+(\w+)", vertex.code)
        values = _ATTRIBUTES
    given = (
        f"{name} = {type}({values.get(name.rstrip('0'), 'vec4(0.0)')});" for type, name in declared
    )
    return Program(
        "GameMaker",
        "gamemaker",
        fragment,
        more_uniforms | uniforms,
        more_samplers | samplers | {"gm_BaseTexture": Sampler(SOURCE, fixed=True)},
        None if stock else vertex,
        macros={"VFX_GIVEN": " ".join(given)},
        others=frozenset() if marker else frozenset([partner]),
    )
