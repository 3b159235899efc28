"""Effects to text, changing as little of the user's own file as possible."""

import json
import os
from collections.abc import Mapping, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import AoT, Array

from vfx.core.errors import TimelineError
from vfx.effects.base import Effect
from vfx.timeline.reading import FORMAT, is_json
from vfx.values import text
from vfx.values.curves import Animated
from vfx.values.tracks import File, Track


def _plain(value: Any) -> Any:
    """A Python value as one that a file can hold."""
    if isinstance(value, Mapping):
        return {name: _plain(part) for name, part in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(part) for part in value]
    if isinstance(value, os.PathLike):
        return Path(value).as_posix()
    if isinstance(value, Fraction):
        return float(value)
    return value.tolist() if hasattr(value, "tolist") else value


def _values(effect: Effect, folder: Path) -> dict[str, Any]:
    """Its parameters as they are to be saved in `folder`."""
    values: dict[str, Any] = {}
    for name, raw in effect.given.items():
        if callable(raw):
            raise TimelineError(
                f"{effect.name}: {name} is a Python function, which cannot be saved. "
                "Use vfx.ramp or vfx.keys."
            )
        if isinstance(raw, Track):
            if raw.path is None:
                raise TimelineError(
                    f"{effect.name}: {name} is a track with no file. Give vfx.track an output."
                )
            values[name] = _moved(os.path.relpath(raw.path), Path(), folder)
            continue
        values[name] = _plain(raw)
        checked = effect.checked[name]
        checked = checked.track if isinstance(checked, Animated) else checked
        parts = checked if type(checked) is tuple else (checked,)
        if effect.origin.folder.absolute() != folder and any(isinstance(p, File) for p in parts):
            spellings = text.items(values[name]) if len(parts) > 1 else [values[name]]
            moved = [
                _moved(part.name, effect.origin.folder, folder)
                if isinstance(part, File)
                else spelling
                for part, spelling in zip(parts, spellings, strict=True)
            ]
            values[name] = moved if len(moved) > 1 else moved[0]
    return values


def _moved(name: str, old: Path, new: Path) -> str:
    if os.path.isabs(name) or old.absolute().drive != new.drive:
        return (old.absolute() / name).as_posix()
    return Path(os.path.relpath(os.path.realpath(old / name), os.path.realpath(new))).as_posix()


def _toml_value(value: Any) -> Any:
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update(value)
        return table
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(map(_toml_value, value))
        return array.multiline(len(value) > 2 and isinstance(value[0], dict))
    return value


def _update(table: Any, effect: Effect, folder: Path, toml: bool) -> Any:
    """Make `table` say `effect`, and leave alone each entry that already does."""
    moves = bool(effect.sources) and effect.origin.folder.absolute() != folder
    kind = _moved(effect.name, effect.origin.folder, folder) if moves else effect.name
    values = {"type": kind, **_values(effect, folder)}
    spelled = {}
    for spelling in list(table):
        name = "type" if text.canonical(spelling) == "type" else effect.known(spelling)
        spelled[name] = spelling
        if name not in values:
            del table[spelling]
    for name, value in values.items():
        if name not in spelled or ((name != "type" or moves) and table[spelled[name]] != value):
            table[spelled.get(name, name)] = _toml_value(value) if toml else value
    return table


def write_document(
    effects: Sequence[Effect], path: Path, source: str | None, loaded: Sequence[Effect]
) -> str:
    """The text for `path`. `source` is the text, in its language, that `loaded` came from."""
    toml, folder = not is_json(path), path.parent.absolute()
    document: Any
    if source is None:
        document = tomlkit.parse(f"format = {FORMAT}\n") if toml else {"format": FORMAT}
    else:
        document = tomlkit.parse(source) if toml else json.loads(source)
    key = next((name for name in document if text.canonical(name) == "effect"), "effect")
    old = document.get(key, [])
    old = list(old) if isinstance(old, list) else [old]
    free = {(e.origin, e.name): table for e, table in zip(loaded, old, strict=False)}
    inline = isinstance(document.get(key), Array)
    fresh = dict if not toml else tomlkit.inline_table if inline else tomlkit.table
    tables = [
        _update(free.pop((e.origin, e.name), None) or fresh(), e, folder, toml) for e in effects
    ]
    if [id(table) for table in tables] != [id(table) for table in old]:
        if not toml or inline:
            document[key] = tables
        else:
            document = _rearranged(document, key, old, tables)
    if not toml:
        unchanged = source is not None and document == json.loads(source)
        return (
            str(source) if unchanged else json.dumps(document, indent=2, ensure_ascii=False) + "\n"
        )
    written: str = document.as_string()
    return (
        written.replace("\r\n", "\n").replace("\n", "\r\n") if "\r\n" in (source or "") else written
    )


def _rearranged(document: Any, key: str, old: list[Any], tables: list[Any]) -> Any:
    """The document with these tables. A comment just above a table travels with it."""

    def split_comment(block: str) -> tuple[str, str]:
        lines = block.splitlines(keepends=True)
        cut = len(lines)
        while cut and lines[cut - 1].lstrip().startswith("#"):
            cut -= 1
        return "".join(lines[:cut]), "".join(lines[cut:])

    def block_of(table: Any) -> str:
        single = tomlkit.document()
        single[key] = AoT([table], parsed=True)
        return single.as_string()

    document.pop(key, None)
    head, above, blocks = document.as_string(), "", {}
    if "\n\n" in head.replace("\r", ""):  # else the comment is the file's own heading
        head, above = split_comment(head)
    for table in old:
        body, below = (block_of(table), "") if table is old[-1] else split_comment(block_of(table))
        blocks[id(table)], above = above + body, below
    parts = [head, *(blocks.get(id(table)) or block_of(table) for table in tables)]
    return tomlkit.parse("\n\n".join(part.strip() for part in parts if part.strip()) + "\n")
