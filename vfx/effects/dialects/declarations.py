"""What a shader declares: its uniforms, with Godot's hints, and its functions and globals."""

import re
from collections.abc import Mapping
from dataclasses import replace

from vfx.core import limits
from vfx.core.errors import TimelineError, located
from vfx.effects.dialects.constants import evaluate, width_of
from vfx.effects.dialects.listing import Listing
from vfx.effects.dialects.program import Sampler, Uniform
from vfx.effects.dialects.swatches import SOURCE, Swatch
from vfx.effects.glsl import macros, statements
from vfx.values import text

_UNIFORM = (
    r"(?m)(?P<directive>^[ \t]*#[^\n]*)|"
    r"(?:\b(?:global|instance)\s+)?\buniform\s+(?:(?:low|medium|high)p\s+)?"
    r'(?P<type>\w+)\b\s*(?P<size>\[[^\]]*\])?\s*(?=\w)(?P<declarators>(?:"[^"\n]*"|[^;"])*);'
)
_DECLARATOR = re.compile(
    r"(?s)(?P<name>\w+)\s*(?P<size>\[[^\]]*\])?\s*"
    r'(?::(?P<hints>(?:"[^"]*"|[^="])*))?(?:=(?P<default>.*))?'
)
_CONSTANT = r"\bconst\s+(?:\w+\s+){1,2}(\w+)\s*=([^;]*);"
# A top-level statement with a storage qualifier, a struct, an empty statement or a prototype.
_NO_VARIABLE = r"(const|uniform|varying|in|out|precision)\b|struct\b[^}]*\}\s*;|;|[^=]*\)\s*;"
_TEXTURE_CALL = r"\btexture(?:2D)?(?:Lod|Grad)?(?:EXT)?\s*\((?P<rest>[^;]{0,400})"
_SHARPEST_LEVEL = r"(,\s*(-[\d.]+|[0.]+)f?\s*)?"
_SWATCH_OF_HINT = {
    "white": "white",
    "black": "black",
    "transparent": "transparent",
    "normal": "flat",
}


def has_variables(listing: Listing) -> bool:
    """Return whether it has a global that one pixel's work could leave changed for the next."""
    declarations = (each for each in statements(listing.code) if not each.function)
    return any(not re.match(_NO_VARIABLE, each.text) for each in declarations)


def picks_levels(listing: Listing) -> bool:
    """Return whether it asks for a blurred level of a texture. Making those takes time."""
    calls = re.finditer(_TEXTURE_CALL, listing.code)
    return any(not re.fullmatch(_SHARPEST_LEVEL, _after_two_arguments(c["rest"])) for c in calls)


def _after_two_arguments(code: str) -> str:
    """The text from a call's second comma to its end. `code` begins inside the call's bracket."""
    depth = 0
    commas = []
    end = len(code)
    for offset, character in enumerate(code):
        if character == "(":
            depth += 1
        elif character == "," and depth == 0:
            commas.append(offset)
        elif character == ")":
            if depth == 0:
                end = offset
                break
            depth -= 1
    return code[commas[1] : end] if len(commas) > 1 else ""


def read_inputs(listing: Listing) -> tuple[Listing, dict[str, Uniform], dict[str, Sampler]]:
    """Return the code with its uniforms declared as plain GLSL, and those uniforms and samplers."""
    constants = macros(listing.code) | dict(re.findall(_CONSTANT, listing.code))
    uniforms: dict[str, Uniform] = {}
    samplers: dict[str, Sampler] = {}

    def declare(found: re.Match[str]) -> str:
        if found["directive"]:
            return found[0]
        type = found["type"]
        written = found["declarators"]
        plain = []
        # Godot's hints have commas between them, and it takes only one name in a declaration.
        for part in [written] if ":" in written else text.split(written):
            declarator = _DECLARATOR.fullmatch(part.strip())
            if not declarator:
                return found[0]  # for the compiler to complain of
            name = declarator["name"]
            size = declarator["size"] or found["size"] or ""
            hints = declarator["hints"] or ""
            help = _comment(listing, listing.row_at(found.start()))
            with located(f"{listing.where(found.start())}: {name}"):
                limits.check_count(len(uniforms) + len(samplers), limits.UNIFORMS, "uniforms")
                if "sampler" in type:
                    samplers[name] = _sampler(type, hints, help)
                elif width_of(type):
                    if measure := re.search(r"\bhint_(point|length)\b", hints):
                        uniform = _measured(
                            type + size, measure[1], declarator["default"], constants
                        )
                    else:
                        uniform = _uniform(type, size, declarator["default"], constants)
                    uniforms[name] = _with_hints(replace(uniform, help=help), hints, constants)
                    if size == "[]":
                        size = f"[{uniform.length}]"
            plain.append(name + size)
        return f"uniform {type} {', '.join(plain)};"

    return listing.edited(_UNIFORM, declare), uniforms, samplers


def _comment(listing: Listing, row: int) -> str:
    """The comment after a declaration, or else the documentation comment above it."""
    beside = re.search(r";\s*//+(.*)", listing.lines[row].text)
    found = beside or re.match(r"\s*/\*\*(.*)\*/\s*$", listing.lines[row - 1].text)
    return found[1].strip() if found else ""


def _uniform(type: str, size: str, default: str | None, constants: Mapping[str, str]) -> Uniform:
    width = width_of(type)
    values = evaluate(default, constants) if default else None
    length = 0
    if written_length := size[1:-1].strip():
        length = int(evaluate(written_length, constants)[0])
    if size and not length and values:
        length = len(values) // width
    limits.check_count(length, limits.UNIFORMS * 4, "items in it")
    if values is not None and not length and len(values) not in (1, width):
        raise TimelineError(f"its default has {len(values)} numbers, and a {type} has {width}.")
    return Uniform(type, length, values)


def _measured(
    type: str, measure: str, default: str | None, constants: Mapping[str, str]
) -> Uniform:
    """A uniform with hint_point or hint_length, whose default may be in px."""
    allowed = ("vec2",) if measure == "point" else ("float", "vec2")
    if type not in allowed:
        raise TimelineError(f"hint_{measure} is for a {' or a '.join(allowed)}.")
    bare, pixel_count = re.subn(r"(?<=[\d.])\s*px\b", "", default or "")
    if pixel_count and pixel_count != len(re.findall(r"(?<![\w.])[\d.]+", bare)):
        raise TimelineError("in its default, write px after every number or after none.")
    uniform = _uniform(type, "", bare, constants)
    return replace(uniform, measure=measure, in_pixels=bool(pixel_count))


def _with_hints(uniform: Uniform, hints: str, constants: Mapping[str, str]) -> Uniform:
    """The uniform with the colour, range or labels that Godot's hints give it."""
    uniform = replace(uniform, color=bool(re.search(r"\b(source|hint)_color\b", hints)))
    if found := re.search(r"\bhint_range\s*(\((?:[^()]|\([^()]*\))*\))", hints):
        ends = evaluate("array" + found[1], constants)
        low, high, *_ = ends if len(ends) > 1 else (0, *ends, 0)  # One number is the maximum.
        return replace(uniform, range=(low, high))
    labels = {}
    number = -1
    for label, value in re.findall(r'"([^":]*)(?::\s*(-?\d+))?"', hints):
        number = int(value) if value else number + 1
        labels[label] = number
    return replace(uniform, labels=labels)


def _sampler(type: str, hints: str, help: str) -> Sampler:
    color_hint = re.search(
        rf"\bhint_(?:default_)?({'|'.join(_SWATCH_OF_HINT)})(?:_albedo)?\b", hints
    )
    screen = "hint_screen_texture" in hints
    default = None
    if screen:
        default = SOURCE
    elif color_hint:
        default = Swatch(_SWATCH_OF_HINT[color_hint[1]])
    return Sampler(
        default,
        edge="wrap" if "repeat_enable" in hints else "clamp",
        nearest="filter_nearest" in hints,
        mipmaps="_mipmap" in hints,
        screen=screen,
        type=type,
        help=help,
    )
