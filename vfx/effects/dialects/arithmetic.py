"""Working out an int or float expression as a GLSL compiler does, where 1 / 2 is 0."""

import math
import operator
import re
import struct
from collections.abc import Callable, Sequence
from typing import Any

# The binary operators, from the loosest to the tightest.
_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %")
PRECEDENCE = {symbol: level for level, group in enumerate(_LEVELS) for symbol in group.split()}
_LARGEST = 2**31 - 1


def _divide(left: float, right: float) -> float:
    both_whole = isinstance(left, int) and isinstance(right, int)
    return int(left / right) if both_whole else left / right


def _remainder(left: int, right: int) -> int:
    if left < 0 or right < 0:
        raise ValueError("GLSL leaves this undefined")
    return left % right


_BINARY: dict[str, Callable[[Any, Any], Any]] = {
    "||": lambda left, right: bool(left or right),
    "&&": lambda left, right: bool(left and right),
    "|": operator.or_,
    "^": operator.xor,
    "&": operator.and_,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
    "<<": lambda left, right: left << min(right, 32),
    ">>": operator.rshift,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _divide,
    "%": _remainder,
}
_UNARY: dict[str, Callable[[Any], Any]] = {
    "+": operator.pos,
    "-": operator.neg,
    "!": operator.not_,
    "~": operator.invert,
    "int": int,
    "float": float,
}


def value_of(words: Sequence[str | float]) -> float | None:
    """The value of these tokens, in which numbers stand for the constants. None if it has none."""
    remaining = list(reversed(words))
    try:
        value = _expression(remaining, 0)
    except (ArithmeticError, ValueError, TypeError, IndexError):
        return None
    return None if remaining else value


def _expression(remaining: list[str | float], lowest_level: int) -> float:
    value = _operand(remaining)
    while remaining and PRECEDENCE.get(str(remaining[-1]), -1) >= lowest_level:
        symbol = str(remaining.pop())
        right = _expression(remaining, PRECEDENCE[symbol] + 1)
        value = _in_32_bits(_BINARY[symbol](value, right))
    return value


def _operand(remaining: list[str | float]) -> float:
    word = remaining.pop()
    if not isinstance(word, str):
        return word
    if word in _UNARY:
        return _in_32_bits(_UNARY[word](_operand(remaining)))
    if word == "(":
        value = _expression(remaining, 0)
        if remaining.pop() != ")":
            raise ValueError("the bracket holds more than one expression")
        return value
    return _in_32_bits(_literal(word))


def _literal(word: str) -> float:
    if re.fullmatch(r"0[0-7]+", word):
        return int(word, 8)
    if re.fullmatch(r"\d+|0[xX]\w+", word):
        return int(word, 0)
    if word[:1].isidentifier():
        raise ValueError("it is a variable")
    return float(word.rstrip("fF"))


def _in_32_bits(value: float) -> float:
    if not math.isfinite(value) or abs(value) > _LARGEST:
        raise OverflowError
    if isinstance(value, int):
        return int(value)
    return float(struct.unpack("f", struct.pack("f", value))[0])
