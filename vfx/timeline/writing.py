"""Writing effects as TOML or JSON, changing as little of the user's own file as possible."""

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
from vfx.effects.params import Param
from vfx.effects.registry import saved_name
from vfx.effects.shader import CODE
from vfx.timeline.reading import FORMAT, is_json
from vfx.timeline.rebasing import rebased_name, rebased_value
from vfx.timeline.shared import Shared
from vfx.values import text
from vfx.values.bitmaps import Bitmap
from vfx.values.paths import relative_path
from vfx.values.tracks import Track


def _plain(value: Any) -> Any:
    """Convert a Python value to one that a file can hold."""
    if isinstance(value, Mapping):
        return {name: _plain(part) for name, part in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(part) for part in value]
    if isinstance(value, os.PathLike):
        return Path(value).as_posix()
    if isinstance(value, Fraction):
        return float(value)
    if isinstance(value, Bitmap):
        raise TimelineError(
            "An array or an image cannot be saved in a timeline. "
            "Save it as a picture, and name the file."
        )
    return text.plain(value)


def _saved_value(owner: str, param: Param, raw: Any, old: Path, new: Path) -> Any:
    """Return a value that was written in the folder `old`, as it is to be saved in `new`."""
    if callable(raw):
        raise TimelineError(
            f"{owner}: {param.name} is a Python function, which cannot be saved. "
            "Use vfx.ramp or vfx.keys."
        )
    if isinstance(raw, Track):
        if raw.path is None:
            raise TimelineError(
                f"{owner}: {param.name} is a track with no file. Give vfx.track an output."
            )
        return rebased_name(str(relative_path(raw.path)), Path(), new)
    return rebased_value(param, _plain(raw), old, new)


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


def _update(table: Any, effect: Effect, folder: Path, toml: bool) -> None:
    """Make `table` say `effect`, and leave alone each entry that already does."""
    if effect.name == CODE:
        raise TimelineError(
            "A shader that was given as code cannot be saved. Put the code in a file."
        )
    values = {
        name: _saved_value(effect.name, effect.params[name], raw, effect.origin.folder, folder)
        for name, raw in effect.given.items()
    }
    spellings = {}
    for spelling in list(table):
        name = "type" if text.canonical(spelling) == "type" else effect.known(spelling)
        spellings[name] = spelling
        if name != "type" and name not in values:
            del table[spelling]
    is_shader_elsewhere = bool(effect.source_files) and effect.origin.folder.absolute() != folder
    if is_shader_elsewhere:
        values = {"type": rebased_name(effect.name, effect.origin.folder, folder), **values}
    elif "type" not in spellings:
        values = {"type": saved_name(effect), **values}
    for name, value in values.items():
        if name not in spellings or table[spellings[name]] != value:
            table[spellings.get(name, name)] = _toml_value(value) if toml else value


def write_document(
    effects: Sequence[Effect],
    shared: Shared,
    path: Path,
    source: str | None,
    loaded: Sequence[Effect],
) -> str:
    """Return the text for `path`. `source` is the text, in its language, of `loaded`."""
    folder = path.parent.absolute()
    if is_json(path):
        document = {"format": FORMAT} if source is None else json.loads(source)
        _update_shared(document, shared, effects, folder)
        document = _with_effects(document, effects, loaded, folder)
        if source is not None and document == json.loads(source):
            return source
        return json.dumps(document, indent=2, ensure_ascii=False) + "\n"
    document = tomlkit.parse(f"format = {FORMAT}\n" if source is None else source)
    _update_shared(document, shared, effects, folder)
    written: str = _with_effects(document, effects, loaded, folder).as_string()
    if source and "\r\n" in source:
        return written.replace("\r\n", "\n").replace("\n", "\r\n")
    return written


def _update_shared(document: Any, shared: Shared, effects: Sequence[Effect], folder: Path) -> None:
    """Make the document's `[all]` table say `shared`, and leave alone each entry that does."""
    key = next((name for name in document if text.canonical(name) == "all"), "all")
    table = document.get(key, {})
    if not (table or shared.values):
        return
    for name in table.keys() - shared.values.keys():
        del table[name]
    toml = isinstance(document, tomlkit.TOMLDocument)
    for name, raw in shared.values.items():
        value = _saved_value("[all]", shared.param(name, effects), raw, shared.folder, folder)
        if table.get(name) != value:
            table[name] = _toml_value(value) if toml else value
    if key not in document:
        document[key] = table


def _with_effects(
    document: Any, effects: Sequence[Effect], loaded: Sequence[Effect], folder: Path
) -> Any:
    """Return the document with these effects, each in the table that it was loaded from."""
    toml = isinstance(document, tomlkit.TOMLDocument)
    key = next((name for name in document if text.canonical(name) == "effect"), "effect")
    entry = document.get(key, [])
    is_inline = isinstance(entry, Array)
    old_tables = list(entry) if isinstance(entry, list) else [entry]
    unused = {
        (effect.origin, effect.name): table
        for effect, table in zip(loaded, old_tables, strict=False)
    }
    tables = []
    for effect in effects:
        table = unused.pop((effect.origin, effect.name), None) or _new_table(toml, is_inline)
        _update(table, effect, folder, toml)
        tables.append(table)
    if list(map(id, tables)) == list(map(id, old_tables)):
        return document
    if toml and not is_inline:
        return _rearranged(document, key, old_tables, tables)
    document[key] = tables
    return document


def _new_table(toml: bool, is_inline: bool) -> Any:
    if not toml:
        return {}
    return tomlkit.inline_table() if is_inline else tomlkit.table()


def _rearranged(document: Any, key: str, old_tables: list[Any], tables: list[Any]) -> Any:
    """Return the document with these tables. A comment just above a table travels with it."""

    def text_of(table: Any) -> str:
        alone = tomlkit.document()
        alone[key] = AoT([table], parsed=True)
        return alone.as_string()

    document.pop(key, None)
    head = document.as_string()
    comment = ""  # tomlkit counts the comment above a table as the end of what comes before it
    if "\n\n" in head.replace("\r", ""):  # Otherwise the comment is the file's own heading.
        head, comment = _split_last_comment(head)
    blocks = {}
    for table in old_tables:
        body = text_of(table)
        next_comment = ""
        if table is not old_tables[-1]:
            body, next_comment = _split_last_comment(body)
        blocks[id(table)] = comment + body
        comment = next_comment
    parts = [head, *(blocks.get(id(table)) or text_of(table) for table in tables)]
    return tomlkit.parse("\n\n".join(part.strip() for part in parts if part.strip()) + "\n")


def _split_last_comment(block: str) -> tuple[str, str]:
    """Split TOML before the comment lines that it ends with."""
    lines = block.splitlines(keepends=True)
    cut = len(lines)
    while cut and lines[cut - 1].lstrip().startswith("#"):
        cut -= 1
    return "".join(lines[:cut]), "".join(lines[cut:])
