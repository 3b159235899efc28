"""Writing the one fragment shader that runs a pass's steps."""

import re
from collections.abc import Iterable

from vfx.core.color import ColorSpace
from vfx.effects.base import shader_text
from vfx.render.features import Features
from vfx.render.passes import Member, StepShape
from vfx.render.tiles import LIST_WIDTH
from vfx.values.units import Rgba


def _literal(value: float | bool | str) -> str:
    return value.upper() if isinstance(value, str) else str(value).lower()


def _floats(kind: str, values: Iterable[float]) -> str:
    return f"{kind}({', '.join(repr(float(value)) for value in values)})"


def _constants(features: Features, color: ColorSpace) -> list[str]:
    spans, zeros = (*color.spans, color.peak), (*color.zeros, 0)
    texel = 1 if features.bits == 32 else 2**features.bits - 1
    values = {name.upper(): _literal(value) for name, value in features._asdict().items()} | {
        "PEAK": str(int(color.peak)),
        "LIST_WIDTH": str(LIST_WIDTH),
        "SPAN": _floats("vec4", spans),
        "ZERO": _floats("vec4", zeros),
        "BIAS": _floats("vec4", (-zero / span for zero, span in zip(zeros, spans, strict=True))),
        "TEXEL_SCALE": _floats("vec4", (texel / span for span in spans)),
        "TO_RGB": _floats("mat3", color.to_rgb.T.ravel()),
        "FROM_RGB": _floats("mat3", color.from_rgb.T.ravel()),
    }
    each = " ".join(f"{{ const int i = {i}; work; }}" for i in range(features.run))
    return [
        *(f"#define {name} {value}" for name, value in values.items()),
        f"#define EACH(work) {each}",
    ]


def _type(member: Member) -> str:
    single = {bool: "bool", str: "int"}.get(member.kind, "float")
    name = "vec4" if member.kind is Rgba else single if member.width == 1 else f"vec{member.width}"
    return f"{name}[{member.length}]" if member.length else name


def _load(shape: StepShape) -> tuple[str, int]:
    """The expression that builds `e` from ROW(0), ROW(1)..., and how many rows it reads."""
    used, values = 0, []
    for member in shape.members:
        if member.constant is not None:
            values.append(f"{_type(member)}({_literal(member.constant)})")
            continue
        items = []
        for _ in range(member.length or 1):
            parts = (f"ROW({at // 4})[{at % 4}]" for at in range(used, used + member.width))
            alpha = ", 1.0" * (member.kind is Rgba and member.width == 3)
            items.append(f"{_type(member._replace(length=0))}({', '.join(parts)}{alpha})")
            used += member.width
        values.append(f"{_type(member)}({', '.join(items)})" if member.length else items[0])
    return f"Params({', '.join(values)})", -(-used // 4)


def _declare(shape: StepShape, tag: str) -> list[str]:
    """A step's uniforms, and its effect's own code under names that no other step has."""
    members = " ".join(f"{_type(member)} {member.name};" for member in shape.members)
    renamed = {name: f"{tag}_{name}" for name in (shape.name, *shape.names)}
    renamed.setdefault("source", "native_at" if shape.channelwise else "rgb_at")
    rows = _load(shape)[1]
    if shape.many:
        data = f"uniform sampler2D {tag}_rows; uniform isampler2D {tag}_lists;"
    else:
        data = f"uniform vec4 {tag}_rows[{max(rows, 1)}];"
    return [
        data,
        *(f"uniform sampler2D {tag}_{name};" for name in shape.textures),
        *(f"uniform usampler2D {tag}_{name};" for name, _ in shape.layers),
        f"struct {tag}_{shape.name} {{ {members} }};",
        re.sub(r"(?<![\w.])\w+", lambda word: renamed.get(word[0], word[0]), shape.glsl),
    ]


def _call(shape: StepShape, tag: str, run: int) -> list[str]:
    """The block of main() that applies a step to the fragment's samples."""
    load = _load(shape)[0].replace("Params", f"{tag}_{shape.name}", 1)
    row = f"texelFetch({tag}_rows, ivec2(k, instance), 0)" if shape.many else f"{tag}_rows[k]"
    textures = "".join(f", {tag}_{name}" for name in shape.textures)
    shares = {name: f"share({name}_, i, {bits})" for name, bits in shape.layers}
    amount = f"e.amount_ * {shares.pop('mask', 1.0)}"
    layers = "".join(f"e.{name} = {share}; " for name, share in shares.items())
    body = [f"{tag}_{shape.name} e = {load};"]
    if shape.warps:
        body += [f"EACH(shift[i] = added(shift[i], {tag}_warp(e, p[i]{textures}), {amount}))"]
    else:
        field = ""
        if "field" in shape.names and "own_paint" not in shape.names:
            field = f", {tag}_field(e, p[i]{textures})"
            if (stride := shape.stride) > 1:
                node, share = f"i / {stride}", f"(float(i % {stride}) + 0.5) / {stride}.0"
                field = f", mix(nodes[{node}], nodes[{node} + 1], {share})"
                places = (f"position({at - 0.5})" for at in range(0, run + 1, stride))
                nodes = ", ".join(f"{tag}_field(e, {place}{textures})" for place in places)
                body += [f"vec4 nodes[] = vec4[]({nodes});"]
        there, back = ("", "") if shape.channelwise else ("to_rgb", "from_rgb")
        painted = f"{back}({tag}_paint(e, p[i], {there}(color[i]){field}{textures}))"
        body += [f"EACH({layers}color[i] = blend(color[i], {painted}, {amount}))"]
    if shape.many:
        body = [
            f"ivec2 range = listed({tag}_lists, tile_index());",
            "int entry = range.x;",
            f"do {{ int instance = listed({tag}_lists, entry).x;",
            *body,
            "} while (++entry < range.y);",
        ]
    coverage = [f"uvec4 {name}_ = own_words({tag}_{name});" for name, _ in shape.layers]
    return [f"#define ROW(k) {row}", "{", *coverage, *body, "}", "#undef ROW"]


def fragment_shader(features: Features, color: ColorSpace, steps: dict[str, StepShape]) -> str:
    """`steps` are in order, warps first, each under the tag that its uniforms begin with."""
    words = sorted(
        {
            word
            for step in steps.values()
            for word in re.findall(r"\be\.\w+ == ([A-Z_]+)\b", step.glsl)
        }
        | {
            m.constant.upper()
            for s in steps.values()
            for m in s.members
            if isinstance(m.constant, str)
        }
    )
    warps = [
        line for tag, step in steps.items() if step.warps for line in _call(step, tag, features.run)
    ]
    paints = [
        line
        for tag, step in steps.items()
        if not step.warps
        for line in _call(step, tag, features.run)
    ]
    if features.offsets_only:
        outputs = "layout(location = 0) out vec4 offsets; layout(location = 1) out float light;"
        finish = [
            "offsets = vec4(stored(shift[0].offset), stored(shift[0].spread));",
            "light = shift[0].light;",
        ]
    else:
        outputs = "layout(location = 0) out uvec4 first; layout(location = 1) out uvec4 second;"
        finish = [
            "uvec4 words0 = own_words(own0);",
            "uvec4 words1 = own_words(own1);",
            "vec4 color[RUN];",
            "EACH(color[i] = own_color(i, words0, words1))",
            "EACH(color[i] = shifted(p[i], shift[i], color[i]))" if warps else "",
            *paints,
            "first = second = uvec4(0u);",
            "EACH(store(i, color[i], first, second))",
        ]
    return "\n".join(
        [
            "#version 330",
            *_constants(features, color),
            *(f"const int {word} = {number};" for number, word in enumerate(words)),
            *(shader_text(f"engine/{part}") for part in ("common", "source", "samples")),
            *(line for tag, step in steps.items() for line in _declare(step, tag)),
            "uniform usampler2D own0, own1;",
            outputs,
            "void main() {",
            "vec2 p[RUN]; Shift shift[RUN];",
            "EACH(p[i] = position(float(i)); shift[i] = Shift(vec2(0.0), vec2(0.0), 0.0))",
            *warps,
            *finish,
            "}",
        ]
    )
