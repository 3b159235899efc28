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
    r"(?m)(^[ \t]*#[^\n]*)|(?:\b(?:global|instance)\s+)?\buniform\s+(?:(?:low|medium|high)p\s+)?"
    r'(\w+)\b\s*(\[[^\]]*\])?\s*(?=\w)((?:"[^"\n]*"|[^;"])*);'
)
_DECLARATOR = re.compile(r'(?s)(\w+)\s*(\[[^\]]*\])?\s*(?::((?:"[^"]*"|[^="])*))?(?:=(.*))?')
_FLAT = {"white": "white", "black": "black", "transparent": "transparent", "normal": "flat"}


def has_variables(listing: Listing) -> bool:
    """Whether it has a global that one pixel's work could leave changed for the next."""
    fixed = r"(const|uniform|varying|in|out|precision)\b|struct\b[^}]*\}\s*;|;|[^=]*\)\s*;"
    return any(not (s.function or re.match(fixed, s.text)) for s in statements(listing.code))


def picks_levels(listing: Listing) -> bool:
    """Whether it asks for a blurred level of a texture. Making those takes time."""
    for call in re.finditer(r"\btexture(?:2D)?(Lod|Grad)?(?:EXT)?\s*\(([^;]{0,400})", listing.code):
        depth, commas, level = 0, 0, ""
        for character in call[2]:
            depth += (character == "(") - (character == ")")
            if depth < 0:
                break
            commas += character == "," and not depth
            level += character * (commas > 1)
        if not re.fullmatch(r"(,\s*(-[\d.]+|[0.]+)f?\s*)?", level):
            return True
    return False


def inputs(listing: Listing) -> tuple[Listing, dict[str, Uniform], dict[str, Sampler]]:
    """The code with plain declarations, and what they declare."""
    names = macros(listing.code) | dict(
        re.findall(r"\bconst\s+(?:\w+\s+){1,2}(\w+)\s*=([^;]*);", listing.code)
    )
    uniforms: dict[str, Uniform] = {}
    samplers: dict[str, Sampler] = {}

    def declare(found: re.Match[str]) -> str:
        if found[1]:
            return found[1]
        type, plain = found[2], []
        for part in [found[4]] if ":" in found[4] else text.split(found[4]):
            if not (parts := _DECLARATOR.fullmatch(part.strip())):
                return found[0]  # for the compiler to complain of
            name, size, hints = parts[1], parts[2] or found[3] or "", parts[3] or ""
            help = _comment(listing, listing.row_at(found.start()))
            with located(f"{listing.where(found.start())}: {name}"):
                limits.check_count(len(uniforms) + len(samplers), limits.UNIFORMS, "uniforms")
                if "sampler" in type:
                    samplers[name] = _sampler(type, hints, help)
                elif width_of(type):
                    uniforms[name] = _uniform(type, size, hints, parts[4], names)
                    uniforms[name] = replace(uniforms[name], help=help)
                    size = f"[{uniforms[name].length}]" if size == "[]" else size
            plain.append(name + size)
        return f"uniform {type} {', '.join(plain)};"

    return listing.edited(_UNIFORM, declare), uniforms, samplers


def _comment(listing: Listing, row: int) -> str:
    """The remark after a declaration, or the documentation comment above it."""
    beside = re.search(r";\s*//+(.*)", listing.lines[row].text)
    found = beside or re.match(r"\s*/\*\*(.*)\*/\s*$", listing.lines[row - 1].text)
    return found[1].strip() if found else ""


def _uniform(
    type: str, size: str, hints: str, default: str | None, names: Mapping[str, str]
) -> Uniform:
    width, values = width_of(type), evaluate(default, names) if default else None
    length = int(evaluate(size[1:-1], names)[0]) if size[1:-1].strip() else 0
    length = length or (len(values or ()) // width if size else 0)
    limits.check_count(length, limits.UNIFORMS * 4, "items in it")
    if values is not None and not length and len(values) not in (1, width):
        raise TimelineError(f"its default has {len(values)} numbers, and a {type} has {width}.")
    uniform = Uniform(
        type, length, values, color=bool(re.search(r"\b(source|hint)_color\b", hints))
    )
    if found := re.search(r"\bhint_range\s*(\((?:[^()]|\([^()]*\))*\))", hints):
        ends = evaluate("array" + found[1], names)
        return replace(uniform, range=(ends[0], ends[1]) if len(ends) > 1 else (0, sum(ends)))
    labels, number = {}, -1
    for label, value in re.findall(r'"([^":]*)(?::\s*(-?\d+))?"', hints):
        number = labels[label] = int(value) if value else number + 1
    return replace(uniform, labels=labels)


def _sampler(type: str, hints: str, help: str) -> Sampler:
    flat = re.search(rf"\bhint_(?:default_)?({'|'.join(_FLAT)})(?:_albedo)?\b", hints)
    screen = "hint_screen_texture" in hints
    return Sampler(
        SOURCE if screen else Swatch(_FLAT[flat[1]]) if flat else None,
        edge="wrap" if "repeat_enable" in hints else "clamp",
        nearest="filter_nearest" in hints,
        mipmaps="_mipmap" in hints,
        screen=screen,
        type=type,
        help=help,
    )
