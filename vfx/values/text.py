"""The small pieces of syntax that every value shares."""

import math
import re
from collections.abc import Iterator
from numbers import Real
from typing import Any, cast

from vfx.core import limits
from vfx.core.errors import TimelineError, brief

NUMBER = r"[-+]?(?:\d{1,20}(?:\.\d{0,30})?|\.\d{1,30})(?:e\+?\d{1,2}|e-\d{1,3})?"
DECIMAL_COMMA = "Write decimals with a point, as in 0.05: a comma separates values."
_QUOTED = r"""(?<![^\s=,\[({])(?:"[^"]*"|'[^']*'|“[^”]*”)"""
_NAME = r"(?<![^\s,;])(?P<name>[^\W\d][\w-]{0,99})\s{0,99}=(?!=)"


def canonical(name: object) -> str:
    """Return a name as vfx spells it, whatever its letter case, dashes or nationality."""
    plain = re.sub(r"[-\s]+", "_", str(name).strip().casefold())
    return plain.replace("colour", "color").replace("centre", "center")


def tidy(text: str) -> str:
    """Return a value without outer spaces, capitals or a typographic minus sign."""
    return text.strip().replace("\N{MINUS SIGN}", "-").casefold()


def unquote(text: str) -> str:
    text = text.strip()
    return text[1:-1] if re.fullmatch(_QUOTED, text) else text


def _outside_brackets(pattern: str, text: str) -> Iterator[re.Match[str]]:
    depth = 0
    tokens = rf"(?P<quote>{_QUOTED})|(?P<open>[\[({{])|(?P<close>[\])}}])|{pattern}"
    for match in re.finditer(tokens, text):
        if match["open"]:
            depth += 1
            limits.check_count(depth, limits.NESTING, "levels of brackets")
        elif match["close"]:
            depth = max(depth - 1, 0)
        elif not depth and not match["quote"]:
            yield match


def split(text: str, separator: str = ",") -> list[str]:
    """Split where `separator` stands outside brackets and quotes."""
    parts = []
    start = 0
    for match in _outside_brackets(re.escape(separator), text):
        parts.append(text[start : match.start()].strip())
        start = match.end()
    return [*parts, text[start:].strip()]


def assignments(text: str) -> tuple[str, list[tuple[str, str]]]:
    """Return the text before the first `name=`, and each name with the value that follows it."""
    matches = list(_outside_brackets(_NAME, text))
    starts = [0, *(match.end() for match in matches)]
    ends = [*(match.start() for match in matches), len(text)]
    pieces = (text[start:end] for start, end in zip(starts, ends, strict=True))
    head, *values = (unquote(piece.strip().rstrip(",;")) for piece in pieces)
    return head, [(match["name"], value) for match, value in zip(matches, values, strict=True)]


def is_bracketed(text: str, brackets: str) -> bool:
    """Return whether the text begins and ends with this pair of brackets, such as "[]"."""
    return text.startswith(brackets[0]) and text.endswith(brackets[1])


def items(raw: Any) -> list[Any]:
    """Return the parts of `a,b`, `[a, b]` or a sequence. Anything else is one part."""
    if isinstance(raw, str):
        parts = split(raw)
        if len(parts) == 1 and (is_bracketed(parts[0], "[]") or is_bracketed(parts[0], "()")):
            parts = split(parts[0][1:-1])
        if len(parts) > 1 and not parts[-1]:
            parts.pop()
        return [unquote(part) for part in parts]
    is_array = getattr(raw, "ndim", 0) > 0
    if isinstance(raw, list | tuple | range) or is_array:
        limits.check_count(len(raw), limits.INSTANCES, "values in one list")
        return list(raw)
    return [raw]


def refuse_decimal_comma(raw: object) -> None:
    """Refuse `0,05`, which can only be a decimal, because nobody writes the number 5 as 05."""
    if isinstance(raw, str) and re.search(r"(?<![\d.:])\d+,0\d+(?![\d:.])", raw):
        raise TimelineError(f"{brief(raw)} has a decimal comma. {DECIMAL_COMMA}")


def plain(raw: Any) -> Any:
    """Return a NumPy number or array as Python's own, and anything else as it is."""
    if not hasattr(raw, "dtype") or not hasattr(raw, "tolist"):
        return raw
    if raw.ndim:
        return [plain(part) for part in items(raw)]
    # By its text, so that float32's 0.1 is a tenth, and not a little after a frame at 0.1 s.
    return float(str(raw)) if getattr(raw.dtype, "kind", "") == "f" else raw.tolist()


def number(raw: object, expected: str = "a number") -> float:
    raw = plain(raw)
    if isinstance(raw, str) and re.fullmatch(NUMBER, tidy(raw)):
        return float(tidy(raw))
    if isinstance(raw, Real) and not isinstance(raw, bool) and abs(cast(float, raw)) < 1e300:
        return float(raw)
    if isinstance(raw, float) and not math.isfinite(raw):
        raise TimelineError(f"{raw} is not a finite number.")
    raise not_a(raw, expected)


def not_a(raw: object, expected: str) -> TimelineError:
    """Return the error for a value that is not what was expected."""
    comma = isinstance(raw, str) and re.search(r"(?<![\d.])\d+,\d+(?![\d.])", raw)
    hint = f" {DECIMAL_COMMA}" if comma else ""
    return TimelineError(f"{brief(raw) or 'an empty value'} is not {expected}.{hint}")
