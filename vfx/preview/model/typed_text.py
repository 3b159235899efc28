"""Values as the text that `-e` takes, for showing them and for reading what the user types."""

import tomllib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from vfx.core.errors import VfxError
from vfx.effects.base import Effect
from vfx.preview.model.edits import Changes
from vfx.values import text


def as_text(raw: Any, nested: bool = False) -> str:
    """Return a value as it would follow `name=`."""
    if isinstance(raw, Mapping):
        fields = (f"{name}={as_text(value, nested=True)}" for name, value in raw.items())
        return "{" + ", ".join(fields) + "}"
    if isinstance(raw, list | tuple):
        parts = [as_text(part, nested=True) for part in raw]
        if any(isinstance(part, Mapping) for part in raw):
            return "[" + ", ".join(parts) + "]"
        return f"[{', '.join(parts)}]" if nested or _reads_as_decimal(raw) else ",".join(parts)
    if isinstance(raw, bool):
        return str(raw).lower()
    written = "" if raw is None else str(raw)
    _, pairs = text.assignments(written)
    would_be_split = pairs or (nested and len(text.split(written)) > 1)
    return f'"{written}"' if would_be_split else written


def _reads_as_decimal(parts: Any) -> bool:
    """Whether `-e` would refuse these numbers without brackets, as it does `1,5` for a pair."""
    return len(parts) == 2 and all(isinstance(part, int) and part for part in parts)


def read_values(effect: Effect, name: str, typed: str) -> Changes:
    """Return the changes that `name=typed` makes. It may go on with more `name=value` pairs."""
    _, pairs = text.assignments(f"{name}={typed}")
    return tidied(effect, pairs)


def tidied(effect: Effect, pairs: Sequence[tuple[str, str]]) -> Changes:
    """Return typed values as a file would best hold them. An empty one is the default."""
    changes: Changes = {effect.known(spelling): value or None for spelling, value in pairs}
    effect.replace(**changes)  # so that any error is about the text as it was typed
    for name, value in changes.items():
        with suppress(tomllib.TOMLDecodeError, VfxError):
            literal = tomllib.loads(f"value = {value}")["value"]
            if isinstance(literal, int | float | list) and "#" not in str(value):
                effect.params[name].read(literal)  # a file may be called 5
                changes[name] = literal
    return changes
