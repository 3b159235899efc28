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
_NAME = r"(?<![^\s,;])([^\W\d][\w-]{0,99})\s{0,99}=(?!=)"


def canonical(name: object) -> str:
    """A name as vfx spells it, whatever its letter case, dashes or nationality."""
    plain = re.sub(r"[-\s]+", "_", str(name).strip().casefold())
    return plain.replace("colour", "color").replace("centre", "center")


def tidy(text: str) -> str:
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
    cuts = [match.span() for match in _outside_brackets(re.escape(separator), text)]
    starts, ends = [0, *(end for _, end in cuts)], [*(start for start, _ in cuts), len(text)]
    return [text[start:end].strip() for start, end in zip(starts, ends, strict=True)]


def assignments(text: str) -> tuple[str, list[tuple[str, str]]]:
    """The text before the first `name=`, and each name with the value that runs to the next."""
    names = list(_outside_brackets(_NAME, text))
    ends = [*(name.start() for name in names), len(text)]
    head, *values = (
        unquote(text[start:end].strip().rstrip(",;"))
        for start, end in zip([0, *(name.end() for name in names)], ends, strict=True)
    )
    return head, [(name[4], value) for name, value in zip(names, values, strict=True)]


def items(raw: Any) -> list[Any]:
    """The parts of `a,b`, `[a, b]` or a sequence. Anything else is one part."""
    if isinstance(raw, str):
        parts = split(raw)
        if len(parts) == 1 and raw.strip()[:1] + raw.strip()[-1:] in ("[]", "()"):
            parts = split(raw.strip()[1:-1])
        if len(parts) > 1 and not parts[-1]:
            parts.pop()
        return [unquote(part) for part in parts]
    if isinstance(raw, list | tuple | range) or bool(getattr(raw, "ndim", False)):
        limits.check_count(len(raw), limits.INSTANCES, "values in one list")
        return list(raw)
    return [raw]


def refuse_decimal_comma(raw: object) -> None:
    """`0,05` can only be a decimal, because nobody writes the number 5 as 05."""
    if isinstance(raw, str) and re.search(r"(?<![\d.:])\d+,0\d+(?![\d:.])", raw):
        raise TimelineError(f"{brief(raw)} has a decimal comma. {DECIMAL_COMMA}")


def number(raw: object, expected: str = "a number") -> float:
    if isinstance(raw, str) and re.fullmatch(NUMBER, tidy(raw)):
        return float(tidy(raw))
    if isinstance(raw, Real) and not isinstance(raw, bool) and abs(cast(float, raw)) < 1e300:
        return float(raw)
    if isinstance(raw, float) and not math.isfinite(raw):
        raise TimelineError(f"{raw} is not a finite number.")
    raise not_a(raw, expected)


def not_a(raw: object, expected: str) -> TimelineError:
    comma = isinstance(raw, str) and re.search(r"(?<![\d.])\d+,\d+(?![\d.])", raw)
    hint = f" {DECIMAL_COMMA}" if comma else ""
    return TimelineError(f"{brief(raw) or 'an empty value'} is not {expected}.{hint}")
