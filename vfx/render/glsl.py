"""Writing the one fragment shader that runs the steps of a draw."""

import re
from collections.abc import Iterable, Mapping
from functools import cache

from vfx.core import limits
from vfx.core.color import BT709, HLG, PQ, ColorSpace
from vfx.effects.function import MEMBER
from vfx.effects.glsl import shader_text, top_names, uncommented
from vfx.render.features import Features
from vfx.render.fusion import MASK
from vfx.render.packing import AMOUNT, AREA, AREA_SHAPE, InputShape, Member, StepShape

VERSION = "#version 330"


def quad_shader() -> str:
    """The vertex shader that covers a whole target with three vertices."""
    return f"{VERSION}\n{shader_text('engine/quad')}"


def budget_code() -> str:
    """The GLSL that counts the turns of a user's loops."""
    return f"#define VFX_BUDGET {limits.LOOP_TURNS}\n{shader_text('engine/budget')}"


def fragment_shader(features: Features, color: ColorSpace, steps: Mapping[str, StepShape]) -> str:
    """`steps` are in order, warps first, each under the tag that its uniforms begin with."""
    outputs = "packed" if features.output in ("packed", "offsets") else "unpacked"
    called = {name for step in steps.values() for name in step.function.called}
    helpers = [part for part in ("noise", "light") if called & _names_in(part)]
    parts = "common", *helpers, "source", "target", outputs
    return "\n".join(
        [
            VERSION,
            *_constants(features, color),
            budget_code() if features.budget else "",
            *(shader_text(f"engine/{part}") for part in parts),
            *(line for tag, step in steps.items() for line in _declarations(step, tag, features)),
            "void main() {",
            "vec2 p[RUN]; Shift shift[RUN]; vec4 color[RUN];",
            "EACH(p[i] = position(float(i)); shift[i] = Shift(vec2(0.0), vec2(0.0), 0.0))",
            *_body(features, steps),
            "vfx_exhausted = vec4(float(vfx_budget < 0));" if features.budget else "",
            "}",
        ]
    )


@cache
def _names_in(part: str) -> set[str]:
    return top_names(uncommented(shader_text(f"engine/{part}")))


def _body(features: Features, steps: Mapping[str, StepShape]) -> list[str]:
    blocks = {tag: _block(step, tag, features) for tag, step in steps.items()}
    warps = [line for tag, step in steps.items() if step.function.warps for line in blocks[tag]]
    if features.output == "offsets":
        return [*warps, "store_shift(shift[0]);"]
    if features.output == "buffer":
        [block] = blocks.values()
        return [*block, "first = color[0];"]
    lines = [*warps, "load_words();", "EACH(color[i] = own_color(i))"]
    if warps and any(step.measures for step in steps.values()):
        lines.append("EACH(color[i] = with_shift(color[i], shift[i]))")
    elif warps:
        lines.append("EACH(color[i] = shifted(p[i], shift[i], color[i]))")
    is_changed = bool(warps)
    for tag, step in steps.items():
        if not step.function.warps:
            if is_changed:
                lines.append("EACH(color[i] = clipped(color[i]))")
            lines += blocks[tag]
            is_changed = True
    return [*lines, "EACH(store(i, color[i]))"]


def _literal(value: float | bool | str) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value).upper()


def _floats(kind: str, values: Iterable[float]) -> str:
    return f"{kind}({', '.join(repr(float(value)) for value in values)})"


def _constants(features: Features, color: ColorSpace) -> list[str]:
    spans, zeros = (*color.spans, color.peak), (*color.zeros, 0)
    texel_peak = 1 if features.bits == 32 else 2**features.bits - 1
    switches = features._asdict()
    del switches["output"], switches["stacked"]
    values = {name.upper(): _literal(value) for name, value in switches.items()} | {
        "OFFSETS_ONLY": str(int(features.output == "offsets")),
        "IS_STACKED": str(int(features.stacked)),
        "HAS_BUDGET": str(int(features.budget)),
        "PEAK": str(int(color.peak)),
        "TEXEL_PEAK": repr(float(texel_peak)),
        "BRIGHTEST": repr(1e30 if color.depth == 32 else 1 / color.white),
        "WHITE_SIGNAL": repr(color.white),
        "IS_PQ": _literal(color.transfer == PQ),
        "IS_HLG": _literal(color.transfer == HLG),
        "SPAN": _floats("vec4", spans),
        "ZERO": _floats("vec4", zeros),
        "BIAS": _floats("vec4", (-zero / span for zero, span in zip(zeros, spans, strict=True))),
        "TEXEL_SCALE": _floats("vec4", (texel_peak / span for span in spans)),
        "LUMA": _floats("vec3", (color if color.yuv else ColorSpace(BT709)).from_rgb[0]),
        "TO_RGB": _floats("mat3", color.to_rgb.T.ravel()),
        "FROM_RGB": _floats("mat3", color.from_rgb.T.ravel()),
    }
    each = " ".join(f"{{ const int i = {i}; work; }}" for i in range(features.run))
    return [
        *(f"#define {name} {value}" for name, value in values.items()),
        f"#define EACH(work) {each}",
    ]


def _type(member: Member) -> str:
    return f"{member.type}[{member.length}]" if member.length else member.type


def _constructor(shape: StepShape, tag: str) -> tuple[str, int]:
    """The expression that builds `e` from ROW(0), ROW(1)..., and how many rows it reads."""
    used, values = 0, []
    for member in shape.members:
        if not member.width:
            constant = member.words.index(str(member.constant)) if member.words else member.constant
            values.append(f"{member.type}({_literal(constant)})")
            continue
        items = []
        for _ in range(member.length or 1):
            numbers = [f"ROW({at // 4})[{at % 4}]" for at in range(used, used + member.width)]
            if member.type == "vec4" and member.width == 3:  # an opaque colour
                numbers.append("1.0")
            items.append(f"{member.type}({', '.join(numbers)})")
            used += member.width
        values.append(f"{_type(member)}({', '.join(items)})" if member.length else items[0])
    return f"{tag}_{shape.function.struct}({', '.join(values)})", -(-used // 4)


def _declarations(shape: StepShape, tag: str, features: Features) -> list[str]:
    """A step's uniforms, and its effect's own code under names that no other step has."""
    function = shape.function
    if shape.many:
        lines = [f"uniform sampler2D {tag}rows; uniform isampler2D {tag}lists;"]
    else:
        lines = [f"uniform vec4 {tag}rows[{max(_constructor(shape, tag)[1], 1)}];"]
    own_names = {function.struct, *function.defined}
    for each in shape.inputs:
        lines += _input_declarations(each, tag, each.name in function.called)
        if not each.channels or each.name in function.called:
            own_names.add(each.name)
    for member in shape.members:
        for number, word in enumerate(member.words):
            if word.upper() not in function.defined:
                # A macro, and not a constant, so that two choices may share a word.
                lines.append(f"#define {tag}_{word.upper()} {number}")
                own_names.add(word.upper())

    renamed = {name: f"{tag}_{name}" for name in own_names}
    renamed["discard"] = "vfx_kept = 0.0"  # a real one would show what the target last held
    renamed.setdefault("source", _source_function(shape, features))
    if shape.channelwise:
        renamed = {"luma": "native_luma", "neutral": "native_neutral"} | renamed
    members = " ".join(f"{_type(member)} {MEMBER}{member.name};" for member in shape.members)
    return [
        *lines,
        f"struct {tag}_{function.struct} {{ {members} }};",
        re.sub(r"(?<![\w.])\w+", lambda word: renamed.get(word[0], word[0]), function.code),
    ]


def _source_function(shape: StepShape, features: Features) -> str:
    if features.reduced:
        return "reduced_at"
    return "native_at" if shape.channelwise else "rgb_at"


def _input_declarations(each: InputShape, tag: str, is_called: bool) -> list[str]:
    if not each.channels:
        return [f"uniform sampler2D {tag}_{each.name};"]
    texture, mapping = f"{tag}in_{each.name}", f"{tag}to_{each.name}"
    if each.packed_bits:
        return [f"uniform usampler2D {texture};"]
    lines = [f"uniform VFX_IMAGE {texture}; uniform mat3x2 {mapping};"]
    if is_called:
        sample = f"VFX_SAMPLE({texture}, {mapping} * vec3(p, 1.0))"
        lines.append(f"vec4 {tag}_{each.name}(vec2 p) {{ return {sample}; }}")
    return lines


def _own_pixel(each: InputShape, tag: str) -> str:
    """The statement that sets `e.NAME` to an input's value at sample i."""
    if each.packed_bits:
        value = f"coverage_in(words_{each.name}, i, {each.packed_bits})"
    else:
        uv = f"{tag}to_{each.name} * vec3(block_center(p[i]), 1.0)"
        value = f"VFX_SAMPLE({tag}in_{each.name}, {uv})"
        value += ".r" if each.channels == 1 else ""
    return f"e.{MEMBER}{each.name} = {value};"


def _block(shape: StepShape, tag: str, features: Features) -> list[str]:
    """The block of main() that applies a step to the fragment's samples."""
    function, names = shape.function, {member.name for member in shape.members}
    amount = f"e.{MEMBER}{AMOUNT} * vfx_kept"
    if MASK in names:
        amount += f" * e.{MEMBER}{MASK}"
    if AREA in names:
        amount += f" * inside(e.{MEMBER}{AREA}, e.{MEMBER}{AREA_SHAPE}, p[i])"
    load = " ".join(_own_pixel(each, tag) for each in shape.inputs if each.per_pixel)
    body = [f"{tag}_{function.struct} e = {_constructor(shape, tag)[0]};"]

    if function.warps:
        work = f"shift[i] = added(shift[i], {tag}_{function.name}(e, p[i]), {amount})"
    else:
        field = ""
        if function.takes_field:
            nodes, field = _field(tag, shape.stride, features.run)
            body += nodes
        work = _paint(shape, tag, features, field, amount)
    body.append(f"EACH(vfx_kept = 1.0; {load} {work})")

    if shape.many:
        body = [
            f"ivec2 range = listed({tag}lists, tile_index());",
            "EACH_ENTRY(range) {",
            f"int instance = listed({tag}lists, entry).x;",
            *body,
            "} END_ENTRIES(range)",
        ]
    row = f"texelFetch({tag}rows, ivec2(k, instance), 0)" if shape.many else f"{tag}rows[k]"
    words = [
        f"uvec4 words_{each.name} = own_words({tag}in_{each.name});"
        for each in shape.inputs
        if each.packed_bits
    ]
    return [f"#define ROW(k) {row}", "{", *words, *body, "}", "#undef ROW"]


def _paint(shape: StepShape, tag: str, features: Features, field: str, amount: str) -> str:
    """The statement that applies a paint to sample i, or draws that sample of a buffer."""
    function = shape.function

    def result(under: str) -> str:
        arguments = ["e", "p[i]", under if function.takes_under else "", field]
        return f"as_color({tag}_{function.name}({', '.join(filter(None, arguments))}))"

    if features.output == "buffer":
        return f"color[i] = {result(f'{_source_function(shape, features)}(p[i])')}"
    on_both = ", ".join(result(f"vec4(vec3({level}), color[i].a)") for level in ("0.0", "1.0"))
    under, mode = "to_rgb(color[i])", shape.blend.upper()
    if shape.measures:
        native = f"with_opacity(color[i], {on_both})"
    elif shape.channelwise:
        native = result("color[i]")
    elif shape.blend == "normal":
        native = f"from_rgb({result(under)})"
    elif shape.lays_over:
        native = f"from_rgb(laid_in_mode({mode}, {under}, {on_both}))"
    else:
        native = f"from_rgb(result_in_mode({mode}, {under}, {result(under)}))"
    apply = "replaced" if shape.replaces else "applied"
    return f"color[i] = {apply}(color[i], {native}, {amount})"


def _field(tag: str, stride: int, run: int) -> tuple[list[str], str]:
    """The lines that evaluate `field` at every `stride` samples, and its value at sample i."""
    if stride == 1:
        return [], f"{tag}_field(e, p[i])"
    places = (f"position({at - 0.5})" for at in range(0, run + 1, stride))
    nodes = ", ".join(f"{tag}_field(e, {place})" for place in places)
    node, fraction = f"i / {stride}", f"(float(i % {stride}) + 0.5) / {stride}.0"
    between = f"mix(nodes[{node}], nodes[{node} + 1], {fraction})"
    return [f"vec4 nodes[] = vec4[]({nodes});"], between
