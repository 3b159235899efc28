"""Working out the constant expressions of shaders and materials, such as `vec2(PI / 2.0)`."""

import ast
import operator
import re
import warnings
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from vfx.core.color import Array
from vfx.core.errors import TimelineError, brief
from vfx.values.expressions import FUNCTIONS

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Mod: operator.mod,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_KNOWN = {"true": 1, "false": 0, "PI": np.pi, "TAU": 2 * np.pi, "E": np.e}
_LISTS = r"array|Vector[234]i?|Color|Plane|Quat(ernion)?|Rect2i?|Projection|(Packed|Pool)\w+Array"
_MOST = 100_000  # numbers in one value


def width_of(type: str) -> int:
    """The numbers in a GLSL type; 0 for a sampler or a struct."""
    if found := re.fullmatch(r"[iub]?vec([234])|mat([234])(?:x([234]))?", type):
        return int(found[1] or int(found[2]) * int(found[3] or found[2]))
    return int(type in ("float", "int", "uint", "bool"))


@lru_cache(maxsize=256)
def _parsed(source: str) -> ast.expr:
    plain = re.sub(r"\b(0x[\da-f]+)u?|(?<![a-z_])([\d.])[fu]\b", r"\1\2", source, flags=re.I)
    plain = re.sub(r"\b\w+\s*\[\w*\]\s*\(|\{", "array(", plain).replace("}", ")")
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(" ".join(plain.split()), mode="eval").body


def evaluate(source: str, names: Mapping[str, str] = {}) -> tuple[float, ...]:
    """Its numbers in order. `names` holds the source of each constant that it may use."""
    known = {name: np.array([value], float) for name, value in _KNOWN.items() if name not in names}

    def value(node: ast.expr) -> Array:
        match node:
            case ast.Constant(value=int() | float() as number):
                return np.array([number], float)
            case ast.Name(id=name):
                if name not in known:
                    known[name] = value(_parsed(names[name]))
                return known[name]
            case ast.UnaryOp():
                return np.asarray(_OPERATORS[type(node.op)](value(node.operand)))
            case ast.BinOp():
                return np.asarray(_OPERATORS[type(node.op)](value(node.left), value(node.right)))
            case ast.List():
                return _call("array", [value(each) for each in node.elts])
            case ast.Call(func=ast.Name(id=name)):
                return _call(name, [value(each) for each in node.args])
        raise ValueError

    try:
        with np.errstate(all="raise", under="ignore"):
            numbers = value(_parsed(source))
        if np.isfinite(numbers).all():
            return tuple(numbers.tolist())
    except (
        ArithmeticError,
        ValueError,
        KeyError,
        TypeError,
        SyntaxError,
        RecursionError,
        MemoryError,
    ):
        pass
    raise TimelineError(f"{brief(source.strip())} cannot be worked out. Write it in plain numbers.")


def _call(name: str, arguments: list[Array]) -> Array:
    numbers, width = np.concatenate([np.zeros(0), *arguments]), width_of(name)
    if len(numbers) > _MOST:
        raise ValueError
    if re.fullmatch(_LISTS, name):
        return numbers
    if name == "normalize":
        return np.asarray(numbers / np.linalg.norm(numbers))
    if not width:
        return np.asarray(np.vectorize(FUNCTIONS[name][0], otypes=[float])(*arguments))
    if len(numbers) == 1 and name.startswith("mat"):
        return np.asarray(numbers * np.eye(int(name[3]), int(name[-1])).ravel())
    numbers = np.broadcast_to(numbers[:width], width)
    return np.trunc(numbers) if name[0] in "iu" else numbers
