"""Splitting GLSL into tokens, and writing tokens back on the lines that they came from."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from vfx.effects.dialects.listing import Listing

_NUMBER = r"0[xX]\w+|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?\w*"
_OPERATOR = r"<<=?|>>=?|\+\+|--|&&|\|\||\^\^|##|[-+*/%<>=!&|^]="
_TOKEN = re.compile(rf"(\s*)({_NUMBER}|\w+|{_OPERATOR}|\S)")
_OPERATOR_CHARACTERS = frozenset("-+*/%<>=!&|^")


class Token(NamedTuple):
    """A name, a number or an operator."""

    text: str
    row: int  # its line in the listing, counted from 0
    spaced: bool = False  # whether white space comes before it
    final: bool = False  # whether it is barred from expanding as a macro


def tokenize(line: str, row: int) -> list[Token]:
    """The tokens of one line that has no comments."""
    return [Token(text, row, bool(space)) for space, text in _TOKEN.findall(line.rstrip())]


def with_tokens(listing: Listing, tokens: Iterable[Token]) -> Listing:
    """The listing with these tokens as its code."""
    parts: list[str] = []
    row = 0
    previous = " "
    for token in tokens:
        if token.row > row:
            parts.append("\n" * (token.row - row))
            row = token.row
        elif token.spaced or _would_join(previous[-1:], token.text[:1]):
            parts.append(" ")
        parts.append(token.text)
        previous = token.text or previous
    parts.append("\n" * (len(listing.lines) - 1 - row))
    return replace(listing, code="".join(parts))


def _would_join(left: str, right: str) -> bool:
    if left in _OPERATOR_CHARACTERS:
        return right in _OPERATOR_CHARACTERS
    return (left.isalnum() or left == "_") and (right.isalnum() or right == "_")
