"""Godot 3 and 4: `shader_type canvas_item`."""

import os
import re
from dataclasses import replace
from pathlib import Path

from vfx.effects.dialects.declarations import read_inputs
from vfx.effects.dialects.listing import Listing, find_words, project_of, text_of
from vfx.effects.dialects.program import Program, Sampler, Uniform
from vfx.effects.dialects.swatches import SOURCE, Swatch
from vfx.effects.glsl import macros, reached, statements

_ONLY_4 = (
    r"source_color|hint_screen_texture|hint_default_\w+|hint_enum|filter_(linear|nearest)\w*"
    r"|repeat_(en|dis)able|group_uniforms|(MODEL|CANVAS|SCREEN)_MATRIX"
)
_ONLY_3 = (
    r"hint_(color|albedo|white|black\w*)|SCREEN_TEXTURE|(WORLD|EXTRA|PROJECTION)_MATRIX"
    r"|MODULATE|NORMALMAP"
)
_HEADERS = r"\b(shader_type|render_mode|group_uniforms)\b[^;]*;"
_COLOR_WITH_ALPHA = r"\bCOLOR\b(?!\s*\.[rgbxyz]+\b)"
_VARYING = (
    r"\bvarying\s+(?:(?P<interpolation>flat|smooth)\s+)?"
    r"(?P<declaration>(?:\w+p\s+)?(?P<type>\w+)\s*(?:\[\w*\]\s*)?\b(?P<name>\w+))"
)
_COLOR_USE = r"\bCOLOR\b(?:\s*\.(?P<swizzle>\w+))?(?:\s*=(?!=)(?P<assigned>[^;]*))?"
_ENTRY_POINTS = frozenset(["vertex", "fragment", "light"])


def read(path: Path, listing: Listing) -> Program:
    _refuse_what_needs_a_scene(listing)
    version = _version(path, listing)
    modes = re.findall(r"\w+", " ".join(re.findall(r"\brender_mode\b([^;]*)", listing.code)))
    blend_modes = [mode.removeprefix("blend_") for mode in modes if mode.startswith("blend_")]
    listing = _scope_cases(listing.edited(_HEADERS, lambda _: ""))
    listing, uniforms, samplers = read_inputs(listing)
    uniforms = {name: _with_godot_default(each) for name, each in uniforms.items()}
    vertex, vertex_code = _stage(listing, "vertex")
    fragment, fragment_code = _stage(listing, "fragment")

    if version == 3:  # There the shader does not say whether a texture repeats, and noise must.
        samplers = {name: replace(each, edge="wrap") for name, each in samplers.items()}
    if "SCREEN_TEXTURE" in fragment_code and "SCREEN_TEXTURE" not in samplers:
        samplers["SCREEN_TEXTURE"] = Sampler(
            SOURCE, mipmaps=True, screen=True, y_up=version == 3, fixed=True
        )
    reads_screen = any(
        sampler.screen and find_words(name, fragment_code) for name, sampler in samplers.items()
    )
    # Godot 4 hands fragment() the texture in COLOR. Godot 3 does so only if COLOR goes unused.
    color_is_textured = version == 4 or not find_words("COLOR", fragment_code)
    is_sprite = listing.has("TEXTURE") or (
        color_is_textured and not reads_screen and _keeps_color(fragment_code)
    )
    ignores_alpha = not re.search(_COLOR_WITH_ALPHA, fragment_code)
    built_in_textures = {
        "TEXTURE": "source" if is_sprite else "white",
        "NORMAL_TEXTURE": "flat",
        "SPECULAR_SHININESS_TEXTURE": "white",
    }
    for name, swatch in built_in_textures.items():
        samplers.setdefault(name, Sampler(Swatch(swatch), mipmaps=True, fixed=True))

    notes = []
    if listing.has(r"void\s+light"):
        notes.append("light() is not run, since a picture has no lights.")
    return Program(
        f"Godot {version}",
        "godot",
        _declare_varyings(fragment, "in", vertex_code),
        uniforms,
        samplers,
        _declare_varyings(vertex, "out", vertex_code) if vertex_code else None,
        macros={
            "VFX_GODOT": version,
            "VFX_TEXTURED": int(color_is_textured and is_sprite),
            "VFX_COLORS_ONLY": int(reads_screen and not is_sprite and ignores_alpha),
            "VFX_CENTERED": int(is_sprite),
            "VFX_WORLD": int("world_vertex_coords" in modes),
            "VFX_PLACED": int("skip_vertex_transform" in modes),
            "VFX_CALL_FRAGMENT": "fragment();" if fragment_code else "",
        },
        y_up=version == 3,
        blend=blend_modes[0] if blend_modes else "mix",
        notes=tuple(notes),
    )


def _refuse_what_needs_a_scene(listing: Listing) -> None:
    listing.refuse(
        r"shader_type\s+(?!canvas_item\b)\w+",
        "this is a {}. Only canvas_item shaders work on a flat picture.",
    )
    listing.refuse("light_only", "{} draws only by a scene's lights, and a picture has none.")
    listing.refuse(
        r"texture_sdf\w*|sdf_to_screen_uv|screen_uv_to_sdf",
        "{} needs a scene's occluders, and a picture has none.",
    )
    listing.refuse(
        r"(?<=render_mode)[^;]*?\bblend_(?!(?:mix|add|sub|mul|premul_alpha|disabled)\b)\w+",
        "this is not one of Godot's blend modes.",
    )


def _with_godot_default(uniform: Uniform) -> Uniform:
    """Godot makes a colour with no default opaque black. Every other type is all zeros."""
    if uniform.default is None and uniform.color and uniform.type == "vec4" and not uniform.length:
        return replace(uniform, default=(0.0, 0.0, 0.0, 1.0))
    return uniform


def _version(path: Path, listing: Listing) -> int:
    """Tell Godot 3 from 4 by the shader's words, else by its project, else by its extension."""
    if listing.has(_ONLY_4) or macros(listing.code):
        return 4
    if listing.has(_ONLY_3):
        return 3
    settings = project_of(path) / "project.godot"
    if os.path.isfile(settings) and (
        found := re.search(r"config_version=(\d+)", text_of(settings))
    ):
        return 4 if int(found[1]) > 4 else 3
    return 3 if path.suffix.lower() == ".shader" else 4


def _scope_cases(listing: Listing) -> Listing:
    """Put each case of a switch in braces. In Godot it has its own scope, and in GLSL not."""
    in_case: list[bool] = []  # for each level of braces, whether a case is open in it

    def scoped(found: re.Match[str]) -> str:
        if found[0] == "{":
            in_case.append(False)
            return "{"
        case_end = "} " if in_case and in_case.pop() else ""
        if found[0] == "}":
            return case_end + "}"
        in_case.append(True)
        return f"{case_end}{found[0]} {{"

    return listing.edited(r"[{}]|\b(case\s[^:;]*|default\s*):", scoped)


def _stage(listing: Listing, entry: str) -> tuple[Listing, str]:
    """The listing with only the functions that one entry point runs, and the text of those.

    Another stage's functions would not compile with it.
    """
    names = reached(listing.code, {entry}, barred=_ENTRY_POINTS)
    functions = [each for each in statements(listing.code) if each.function]
    unused = [each for each in functions if each.function not in names]
    used_code = "".join(each.text for each in functions if each.function in names)
    return listing.without(unused), used_code


def _declare_varyings(listing: Listing, direction: str, vertex_code: str) -> Listing:
    def declare(found: re.Match[str]) -> str:
        if not find_words(found["name"], vertex_code):
            return found["declaration"]  # fragment() sets it for light(), so it is a global
        is_integer = found["type"].startswith(("i", "u"))
        if is_integer or found["interpolation"] == "flat":
            return f"flat {direction} {found['declaration']}"
        return f"{direction} {found['declaration']}"

    return listing.edited(_VARYING, declare)


def _keeps_color(code: str) -> bool:
    """Whether any of the colour that enters fragment() can show in its result."""
    unwritten = set("rgba")
    for found in re.finditer(_COLOR_USE, code):
        is_read = found["assigned"] is None or "COLOR" in found["assigned"]
        if is_read and unwritten:
            return True
        if _reaches_every_pixel(code, found.start()):
            swizzle = found["swizzle"] or "rgba"
            unwritten -= set(swizzle.translate(str.maketrans("xyzw", "rgba")))
    return bool(unwritten)


def _reaches_every_pixel(code: str, offset: int) -> bool:
    """Whether the statement here is in no branch, or in an `else` that completes one."""
    before = code[code.rfind("void fragment", 0, offset) + 1 : offset]
    depth = before.count("{") - before.count("}")
    is_unconditional = depth <= 1 and before.rstrip().endswith((";", "{", "}"))
    return is_unconditional or bool(re.search(r"\belse\s*\{?[^{}]*$", before))
