"""Arithmetic that users write, such as `0.05 * bass`. It can do nothing but arithmetic."""

import ast
import math
import operator
import re
import warnings
import zlib
from collections.abc import Callable
from threading import Lock
from typing import Any

from vfx.core.errors import TimelineError, brief, nearest
from vfx.values import text

SOUND = ("loudness", "bass", "mid", "treble", "beat")
TRACK = ("track.x", "track.y", "track.size", "track.confidence")
NAMES = ("t", "time", "progress", "frame", "index", *SOUND, *TRACK)
_CONSTANTS = {"pi": math.pi, "tau": math.tau, "e": math.e}
_LONGEST = 1000  # characters
_DEEPEST = 40  # levels of nesting


def _clamp(x: float, low: float = 0, high: float = 1) -> float:
    return min(max(x, low), high)


def _smoothstep(a: float, b: float, x: float) -> float:
    fraction = float(x >= a) if a == b else _clamp((x - a) / (b - a))
    return fraction * fraction * (3 - 2 * fraction)


def _hash_to_unit(*keys: float) -> float:
    """Return a random number from 0 to 1 that is the same on every machine."""
    from hashlib import blake2b

    digest = blake2b(repr([float(key) for key in keys]).encode(), digest_size=6).digest()
    return int.from_bytes(digest) / 2**48


def _random(salt: float, t: float, low: float = 0, high: float = 1, key: float = 0) -> float:
    return low + (high - low) * _hash_to_unit(salt, key)


def _wiggle(salt: float, t: float, frequency: float = 1, amount: float = 1) -> float:
    knot, fraction = divmod(t * frequency, 1)
    before, after = (2 * _hash_to_unit(salt, knot + step) - 1 for step in (0, 1))
    return amount * (before + (after - before) * _smoothstep(0, 1, fraction))


_UNARY = "sin cos tan asin acos atan sinh cosh tanh exp sqrt log2 log10 floor ceil degrees radians"
# Each function comes with the numbers of arguments that it takes.
FUNCTIONS: dict[str, tuple[Callable[..., float], range | tuple[int, ...]]] = {
    **{name: (getattr(math, name), (1,)) for name in _UNARY.split()},
    **{name: (getattr(math, name), (2,)) for name in ("atan2", "hypot", "pow")},
    "log": (math.log, (1, 2)),
    "abs": (abs, (1,)),
    "round": (round, (1,)),
    "sign": (lambda x: (x > 0) - (x < 0), (1,)),
    "fract": (lambda x: x % 1, (1,)),
    "mod": (operator.mod, (2,)),
    "min": (min, range(2, 100)),
    "max": (max, range(2, 100)),
    "step": (lambda edge, x: x >= edge, (2,)),
    "clamp": (_clamp, (1, 3)),
    "lerp": (lambda a, b, fraction: a + (b - a) * fraction, (3,)),
    "smoothstep": (_smoothstep, (3,)),
    "random": (_random, (0, 2, 3)),
    "wiggle": (_wiggle, (0, 1, 2)),
}
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: lambda a, b: float(a) * b,  # Floats overflow at once, where integers would grow.
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: math.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Not: operator.not_,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}
_STRUCTURE = (ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.And, ast.Or)


def looks_like_one(raw: str) -> bool:
    """Return whether text that is no plain value should be judged as an expression."""
    bare = re.sub(rf"^{text.NUMBER}\s*[a-z%]*$|^#.*", "", text.tidy(raw))
    return bool(re.search(r"[a-z_(]|[\d)]\s*[-+*/%^<>]", bare))


class Expression:
    """A parsed expression that holds only what is allowed."""

    def __init__(self, written: str) -> None:
        self.written = written.strip()
        self.names: set[str] = set()
        self._random_calls = 0
        if len(written) > _LONGEST:
            raise TimelineError(f"an expression is at most {_LONGEST:,} characters long.")
        plain = re.sub(r"(?<=[\d.])\s*px\b", "*px", " ".join(text.tidy(written).split()))
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(plain, mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise text.not_a(written, "a number or an expression such as 0.05*bass") from None
        self._tree = self._checked(tree, 0)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Expression) and other.written == self.written

    def __hash__(self) -> int:
        return hash(self.written)

    def _checked(self, node: Any, depth: int) -> Any:
        """Return the node ready to evaluate, or raise if it is of a kind that is not allowed."""
        if depth > _DEEPEST:
            raise TimelineError(f"{brief(self.written)} nests deeper than {_DEEPEST} levels.")
        if isinstance(node, ast.Constant) and type(node.value) in (int, float):
            return ast.Constant(text.number(node.value))
        is_dotted_name = isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name)
        if isinstance(node, ast.Name) or is_dotted_name:
            return self._name(ast.unparse(node))
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and not node.keywords:
            return self._call(node.func.id, [self._checked(arg, depth + 1) for arg in node.args])
        if type(node) not in _OPERATORS and not isinstance(node, _STRUCTURE):
            hint = " Write a power as a**b." if isinstance(node, ast.BitXor) else ""
            raise TimelineError(
                f"{brief(self.written)} may hold only numbers, arithmetic and vfx's own names.{hint}"
            )
        for name, child in ast.iter_fields(node):
            if isinstance(child, list):
                setattr(node, name, [self._checked(each, depth + 1) for each in child])
            else:
                setattr(node, name, self._checked(child, depth + 1))
        return node

    def _name(self, name: str) -> ast.expr:
        if name in _CONSTANTS:
            return ast.Constant(_CONSTANTS[name])
        if name not in (*NAMES, "px"):
            raise TimelineError(
                f"{brief(name)} is not a number or a known name. {nearest(name, NAMES)}"
            )
        self.names.add(name)
        return ast.Name(name)

    def _call(self, name: str, arguments: list[Any]) -> ast.Call:
        if name not in FUNCTIONS:
            raise TimelineError(f"{brief(name)} is not a function. {nearest(name, FUNCTIONS)}")
        counts = FUNCTIONS[name][1]
        if len(arguments) not in counts:
            takes = "2 or more" if isinstance(counts, range) else " or ".join(map(str, counts))
            raise TimelineError(f"{name}() takes {takes} numbers, and has {len(arguments)}.")
        if name in ("random", "wiggle"):  # Each call gets random numbers of its own.
            self._random_calls += 1
            salt = ast.BinOp(ast.Name("salt"), ast.Add(), ast.Constant(float(self._random_calls)))
            arguments = [salt, ast.Name("t"), *arguments]
        return ast.Call(ast.Name(name), arguments, [])

    def bind(
        self, lookup: Callable[[str, float], float], pixel: float, salt: str
    ) -> Callable[[float], float]:
        """Return it as a function of `t`. `salt` sets its random numbers apart from any other's."""
        from simpleeval import SimpleEval

        variables = {"px": pixel, "salt": zlib.crc32(salt.encode()) * 1000.0, "t": 0.0}

        def value_of_name(node: ast.Name) -> float:
            return variables[node.id] if node.id in variables else lookup(node.id, variables["t"])

        functions = {name: function for name, (function, _) in FUNCTIONS.items()}
        evaluator = SimpleEval(_OPERATORS, functions, value_of_name)
        lock = Lock()  # Several threads may draw frames at once.

        def value(t: float) -> float:
            try:
                with lock:
                    variables["t"] = t
                    result = float(evaluator.eval(self.written, self._tree))
            except (ArithmeticError, ValueError):
                result = math.nan
            if not math.isfinite(result):
                raise TimelineError(f"{brief(self.written)} is not a finite number.")
            return result

        return value
