"""Godot 3 and 4: `shader_type canvas_item`."""

import re
from dataclasses import replace
from pathlib import Path

from vfx.effects.dialects.declarations import inputs
from vfx.effects.dialects.listing import Listing, project_of, text_of
from vfx.effects.dialects.program import Program, Sampler, Uniform
from vfx.effects.dialects.swatches import SOURCE, Swatch
from vfx.effects.glsl import Statement, macros, reached, statements

_ONLY_4 = (
    r"source_color|hint_screen_texture|hint_default_\w+|hint_enum|filter_(linear|nearest)\w*"
    r"|repeat_(en|dis)able|group_uniforms|(MODEL|CANVAS|SCREEN)_MATRIX"
)
_ONLY_3 = (
    r"hint_(color|albedo|white|black\w*)|SCREEN_TEXTURE|(WORLD|EXTRA|PROJECTION)_MATRIX"
    r"|MODULATE|NORMALMAP"
)
_HEADERS = r"\b(shader_type|render_mode|group_uniforms)\b[^;]*;"
_ALPHA = r"\bCOLOR\b(?!\s*\.[rgbxyz]+\b)"
_VARYING = r"\bvarying\s+(?:(flat|smooth)\s+)?((?:\w+p\s+)?(\w+)\s*(?:\[\w*\]\s*)?\b(\w+))"


def read(path: Path, listing: Listing) -> Program:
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
    version = _version(path, listing)
    modes = re.findall(r"\w+", " ".join(re.findall(r"\brender_mode\b([^;]*)", listing.code)))
    code, uniforms, samplers = inputs(_cases_scoped(listing.edited(_HEADERS, lambda _: "")))
    uniforms = {name: _with_godot_default(each) for name, each in uniforms.items()}
    functions = [each for each in statements(code.code) if each.function]
    in_vertex, in_fragment = (_reached(code, functions, name) for name in ("vertex", "fragment"))
    moving, coloring = ("".join(each.text for each in part) for part in (in_vertex, in_fragment))

    if version == 3:  # whether a texture repeats is not in the shader, and noise must
        samplers = {name: replace(each, edge="wrap") for name, each in samplers.items()}
    if "SCREEN_TEXTURE" in coloring and "SCREEN_TEXTURE" not in samplers:
        samplers["SCREEN_TEXTURE"] = Sampler(
            SOURCE, mipmaps=True, screen=True, y_up=version == 3, fixed=True
        )
    on_screen = any(
        s.screen and re.search(rf"\b{name}\b", coloring) for name, s in samplers.items()
    )
    # Godot 4 hands fragment() the texture in COLOR. Godot 3 does so only if COLOR goes unused.
    textured = version == 4 or not re.search(r"\bCOLOR\b", coloring)
    sprite = code.has("TEXTURE") or (textured and not on_screen and _keeps_color(coloring))
    flat = {"TEXTURE": "source" if sprite else "white", "NORMAL_TEXTURE": "flat"}
    for name, swatch in (flat | {"SPECULAR_SHININESS_TEXTURE": "white"}).items():
        samplers.setdefault(name, Sampler(Swatch(swatch), mipmaps=True, fixed=True))

    def stage(kept: list[Statement], direction: str) -> Listing:
        def varying(found: re.Match[str]) -> str:
            if not re.search(rf"\b{found[4]}\b", moving):
                return found[2]  # fragment() sets it, for light()
            flat = found[1] == "flat" or found[3][0] in "iu"
            return f"{'flat ' * flat}{direction} {found[2]}"

        unused = [each for each in functions if each not in kept]
        return code.without(unused).edited(_VARYING, varying)

    return Program(
        f"Godot {version}",
        "godot",
        stage(in_fragment, "in"),
        uniforms,
        samplers,
        stage(in_vertex, "out") if moving else None,
        macros={
            "VFX_GODOT": version,
            "VFX_TEXTURED": int(textured and sprite),
            "VFX_COLORS_ONLY": int(on_screen and not sprite and not re.search(_ALPHA, coloring)),
            "VFX_CENTERED": int(sprite),
            "VFX_WORLD": int("world_vertex_coords" in modes),
            "VFX_PLACED": int("skip_vertex_transform" in modes),
            "VFX_CALL_FRAGMENT": "fragment();" if coloring else "",
        },
        y_up=version == 3,
        blend=next((mode[6:] for mode in modes if mode.startswith("blend_")), "mix"),
        notes=("light() is not run, since a picture has no lights.",) * code.has(r"void\s+light"),
    )


def _with_godot_default(uniform: Uniform) -> Uniform:
    """Godot makes a colour with no default opaque black. Every other type is all zeros."""
    if uniform.default is None and uniform.color and uniform.type == "vec4" and not uniform.length:
        return replace(uniform, default=(0.0, 0.0, 0.0, 1.0))
    return uniform


def _version(path: Path, listing: Listing) -> int:
    """By its own words, else by its project, else by its extension."""
    if listing.has(_ONLY_4) or macros(listing.code):
        return 4
    if listing.has(_ONLY_3):
        return 3
    settings = project_of(path) / "project.godot"
    if settings.is_file() and (found := re.search(r"config_version=(\d+)", text_of(settings))):
        return 4 if int(found[1]) > 4 else 3
    return 3 if path.suffix.lower() == ".shader" else 4


def _cases_scoped(listing: Listing) -> Listing:
    """Each case of a switch is a block of its own in Godot, so two may declare one name."""
    opened: list[bool] = []  # for each level of braces, whether a case is open in it

    def scoped(found: re.Match[str]) -> str:
        if found[0] == "{":
            opened.append(False)
            return "{"
        before = "} " if opened and opened.pop() else ""
        if found[0] == "}":
            return before + "}"
        opened.append(True)
        return f"{before}{found[0]} {{"

    return listing.edited(r"[{}]|\b(case\s[^:;]*|default\s*):", scoped)


def _reached(code: Listing, functions: list[Statement], entry: str) -> list[Statement]:
    """An entry point and all that it calls. Another stage's functions would not compile with it."""
    names = reached(code.code, {entry}, barred=frozenset(["vertex", "fragment", "light"]))
    return [each for each in functions if each.function in names]


def _keeps_color(fragment: str) -> bool:
    """Whether any of the colour that enters fragment() can show in its result."""
    written = ""
    for found in re.finditer(r"\bCOLOR\b(?:\s*\.(\w+))?(\s*=(?!=)([^;]*))?", fragment):
        channels = (found[1] or "rgba").translate(str.maketrans("xyzw", "rgba"))
        if (not found[2] or "COLOR" in found[3]) and set("rgba") - set(written):
            return True
        # An assignment inside a branch leaves the other pixels as they were.
        before = fragment[fragment.rfind("void fragment", 0, found.start()) + 1 : found.start()]
        always = before.count("{") - before.count("}") <= 1 and before.rstrip()[-1:] in ";{}"
        written += channels if always or re.search(r"\belse\s*\{?[^{}]*$", before) else ""
    return bool(set("rgba") - set(written))
