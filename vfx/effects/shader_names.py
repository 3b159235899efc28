"""Telling a shader file's name from an effect's."""

SUFFIXES = (".gdshader", ".shader", ".tres", ".fsh", ".glsl", ".frag", ".fs", ".json")
# These are read only so that the refusal can say why.
_REFUSED = (
    ".vsh",
    ".vs",
    ".hlsl",
    ".fx",
    ".effect",
    ".hook",
    ".slang",
    ".slangp",
    ".glslp",
    ".cg",
    ".cgp",
)


def is_shader(name: object) -> bool:
    return (
        isinstance(name, str)
        and name.strip().lower().endswith((*SUFFIXES, *_REFUSED, "/", "\\"))
        and "\0" not in name
    )
