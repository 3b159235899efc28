"""Rewriting what only GLSL 4.20 allows, since macOS has neither that nor its 420pack extension."""

import re
from collections.abc import Set

from vfx.effects.dialects.listing import Listing
from vfx.effects.dialects.syntax import Syntax, Type, Variable

# The constructors and built-in functions that every compiler works out for a constant.
_FOLDED = re.compile(
    r"float|u?int|bool|[iub]?vec[234]|mat[234](x[234])?|true|false|radians|degrees|a?(sin|cos|tan)"
    r"|pow|exp2?|log2?|(inverse)?sqrt|abs|sign|floor|trunc|round(Even)?|ceil|fract|mod|min|max"
    r"|clamp|mix|(smooth)?step|length|distance|dot|cross|normalize|faceforward|reflect|refract"
    r"|(less|greater)Than(Equal)?|equal|notEqual|any|all|not|gl_Max\w+|__\w+__"
)
_VECTOR_OF = {"float": "vec", "int": "ivec", "uint": "uvec", "bool": "bvec"}


def lower_to_330(listing: Listing, constants: Set[str]) -> Listing:
    """The code as plain GLSL 330. `constants` names those that its prelude defines."""
    syntax = Syntax(listing)
    _replace_braces(syntax)
    _drop_false_consts(syntax, constants)
    _replace_scalar_swizzles(syntax)
    _convert_returned_ints(syntax)
    return syntax.edited()


def _replace_braces(syntax: Syntax) -> None:
    """`float a[2] = {x, y}` becomes `float a[2] = float[](x, y)`."""
    for variable in syntax.variables:
        if variable.initialiser:
            _construct(syntax, variable.initialiser.start, variable.type)
    for position, variable in syntax.variable_at.items():
        if syntax.words[position + 1] == "=":  # Godot takes braces in an assignment too
            _construct(syntax, position + 2, variable.type)


def _construct(syntax: Syntax, brace: int, type: Type) -> None:
    if syntax.words[brace] != "{":
        return
    items = syntax.split(syntax.inside(brace), ",")
    if len(items) > 1 and not items[-1]:
        syntax.replace(items.pop().start - 1, "")
    syntax.replace(brace, type.name + "[]" * len(type.sizes) + "(")
    syntax.replace(syntax.partner[brace], ")")
    if type.sizes:
        item_types = [type.element] * len(items)
    elif type.name.startswith("mat") and not type.members:
        item_types = [Type(f"vec{type.name[-1]}")] * len(items)
    else:
        item_types = [member.type for member in type.members[: len(items)]]
    for item, item_type in zip(items, item_types, strict=False):
        _construct(syntax, item.start, item_type)


def _drop_false_consts(syntax: Syntax, constants: Set[str]) -> None:
    """`const float t = TIME` becomes `float t = TIME`."""
    functions = {function.name for function in syntax.functions}
    dropped: set[int] = set()

    def is_const(variable: Variable) -> bool:
        qualifier = variable.qualifiers.get("const")
        return qualifier is not None and qualifier not in dropped and variable.place != "parameter"

    def is_constant(position: int) -> bool:
        word = syntax.words[position]
        if not word.isidentifier() or syntax.words[position - 1] == ".":
            return True
        if variable := syntax.variable_at.get(position):
            gives_length = syntax.words[position + 1 : position + 4] == [".", "length", "("]
            return variable.place == "struct" or gives_length or is_const(variable)
        return word not in functions and (word in constants or bool(_FOLDED.fullmatch(word)))

    for variable in syntax.variables:
        if is_const(variable) and not all(map(is_constant, variable.initialiser or ())):
            dropped.add(variable.qualifiers["const"])
    for position in dropped:
        syntax.replace(position, "")


def _replace_scalar_swizzles(syntax: Syntax) -> None:
    """`grey.xxx` becomes `vec3(grey)`."""
    for position, variable in syntax.variable_at.items():
        vector = _VECTOR_OF.get(variable.type.name)
        if not vector or variable.type.sizes or syntax.words[position + 1] != ".":
            continue
        swizzle = syntax.words[position + 2]
        if re.fullmatch(r"x{1,4}|r{1,4}|s{1,4}", swizzle):
            syntax.replace(position + 1, "")
            syntax.replace(position + 2, "")
            if len(swizzle) > 1:
                syntax.replace(position, f"{vector}{len(swizzle)}({variable.name})")


def _convert_returned_ints(syntax: Syntax) -> None:
    """`return 0;` becomes `return float(0);` in a function that gives a float."""
    for function in syntax.functions:
        if function.result != Type("float") or syntax.enclosing[function.position] >= 0:
            continue
        for position in function.body:
            if syntax.words[position] == "return":
                end = position + 1
                while _keeps_int(syntax, end):
                    end += 1
                if end > position + 1 and syntax.words[end] == ";":
                    syntax.insert_before(position + 1, " float(")
                    syntax.insert_before(end, ")")


def _keeps_int(syntax: Syntax, position: int) -> bool:
    if variable := syntax.variable_at.get(position):
        return variable.type == Type("int")
    return bool(re.fullmatch(r"\d+|[-+*/%()]", syntax.words[position]))
