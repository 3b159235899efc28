"""Working out the constant expressions of shaders and materials, such as `vec2(PI / 2.0)`."""

import ast
import math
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
_BUILT_IN = {"true": 1, "false": 0, "PI": np.pi, "TAU": 2 * np.pi, "E": np.e}
_LIST_TYPES = (
    r"array|Vector[234]i?|Color|Plane|Quat(ernion)?|Rect2i?|Projection|(Packed|Pool)\w+Array"
)
_MOST_NUMBERS = 100_000  # in one value
_FAILURES = (
    ArithmeticError,
    ValueError,
    KeyError,
    TypeError,
    SyntaxError,
    RecursionError,
    MemoryError,
)


def width_of(type: str) -> int:
    """Return how many numbers a GLSL type holds, or 0 for a sampler or a struct."""
    if re.fullmatch(r"[iub]?vec[234]", type):
        return int(type[-1])
    if re.fullmatch(r"mat[234](x[234])?", type):
        return math.prod(_matrix_shape(type))
    return 1 if type in ("float", "int", "uint", "bool") else 0


def _matrix_shape(type: str) -> tuple[int, int]:
    """The columns and rows of a type such as mat3 or mat2x4."""
    return int(type[3]), int(type[-1])


@lru_cache(maxsize=256)
def _parsed(source: str) -> ast.expr:
    """Parse GLSL as Python, once its numbers' suffixes are gone and its arrays are calls."""
    plain = re.sub(r"\b(0x[\da-f]+)u?|(?<![a-z_])([\d.])[fu]\b", r"\1\2", source, flags=re.I)
    plain = re.sub(r"\b\w+\s*\[\w*\]\s*\(|\{", "array(", plain).replace("}", ")")
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(" ".join(plain.split()), mode="eval").body


def evaluate(source: str, names: Mapping[str, str] = {}) -> tuple[float, ...]:
    """Return an expression's numbers. `names` holds the source of the constants that it may use."""
    known = {
        name: np.array([value], float) for name, value in _BUILT_IN.items() if name not in names
    }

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
    except _FAILURES:
        pass
    raise TimelineError(f"{brief(source.strip())} cannot be worked out. Write it in plain numbers.")


def _call(name: str, arguments: list[Array]) -> Array:
    numbers = np.concatenate([np.zeros(0), *arguments])
    width = width_of(name)
    if len(numbers) > _MOST_NUMBERS:
        raise ValueError
    if re.fullmatch(_LIST_TYPES, name):
        return numbers
    if name == "normalize":
        return np.asarray(numbers / np.linalg.norm(numbers))
    if not width:
        function, _ = FUNCTIONS[name]
        return np.asarray(np.vectorize(function, otypes=[float])(*arguments))
    if len(numbers) == 1 and name.startswith("mat"):
        return np.asarray(numbers * np.eye(*_matrix_shape(name)).ravel())
    numbers = np.broadcast_to(numbers[:width], width)
    return np.trunc(numbers) if name.startswith(("i", "u")) else numbers
