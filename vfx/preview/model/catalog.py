"""The effects that can be added by name: built-in ones, plug-ins, and shaders in a folder."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from vfx.effects.registry import effect_classes
from vfx.effects.shader_names import SUFFIXES


class Entry(NamedTuple):
    name: str
    about: str


def catalog(folder: Path, warn: Callable[[str], object]) -> list[Entry]:
    """Return the effects by name, and then the shaders. `warn` is told of broken plug-ins."""
    entries = [
        Entry(name, (kind.__doc__ or "").strip().partition("\n")[0])
        for name, kind in sorted(effect_classes(warn).items())
    ]
    with suppress(OSError):
        names = sorted(path.name for path in folder.iterdir() if path.suffix.lower() in SUFFIXES)
        entries += [Entry(name, "Your shader.") for name in names if not name.startswith(".")]
    return entries


def matching(entries: Sequence[Entry], typed: str) -> list[Entry]:
    """Return the entries that fit, the best first: by their names, and then by what they do."""
    wanted = typed.strip().casefold()

    def fit(entry: Entry) -> tuple[bool, ...]:
        name = entry.name.casefold()
        is_described = f" {wanted}" in f" {entry.about.casefold()}"
        return name == wanted, name.startswith(wanted), wanted in name, is_described

    fitting = [entry for entry in entries if any(fit(entry))]
    return sorted(fitting, key=lambda entry: fit(entry)[:3], reverse=True)
