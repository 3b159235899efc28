"""Reading effects from `-e`, TOML and JSON."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from vfx.core import limits
from vfx.core.errors import TimelineError, brief, located, nearest
from vfx.effects.base import Effect
from vfx.effects.declared import Origin
from vfx.effects.registry import effect_class, effect_names
from vfx.effects.shader_names import SUFFIXES, is_shader
from vfx.timeline.shared import Shared
from vfx.values import text

FORMAT = 1


def is_json(path: Path) -> bool:
    return path.suffix.lower() == ".json"


def _unique_names(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    table = {}
    for name, value in pairs:
        if name in table:
            raise TimelineError(f"{brief(name)} is given twice. Keep one.")
        table[name] = value
    return table


def read_effect(name: object, given: Mapping[str, Any], origin: Origin) -> Effect:
    """Make a built-in effect by its name, or a shader by its file's."""
    plain = text.canonical(name)
    with located(origin.label):
        kind = None if is_shader(name) else effect_class(plain)
    if kind:
        return kind.written(given, origin)
    # A folder holds a Shadertoy's tabs.
    if (
        isinstance(name, str)
        and plain
        and (is_shader(name) or os.path.isdir(origin.folder / name.strip()))
    ):
        from vfx.effects.shader import read_shader

        return read_shader(name, given, origin)
    if re.search(r"\.\w", plain):
        hint = f"A shader's name ends in {', '.join(SUFFIXES)}."
    else:
        hint = nearest(plain, effect_names())
    with located(origin.label):
        raise TimelineError(f"{brief(name)} is not an effect. {hint}")


def read_inline(line: str, label: str) -> Effect:
    """Read an effect as `-e` gives it: its name, then `name=value` pairs."""
    with located(label):
        limits.check_count(len(line), limits.TIMELINE_BYTES, "characters")
        name, pairs = text.assignments(text.unquote(line))
        first, *stray = name.split(maxsplit=1) or [""]
        if not first:
            raise TimelineError('name the effect first, as in "shockwave start=1".')
        has_stray_words = stray and not is_shader(name)  # A shader's name may hold spaces.
        if has_stray_words and (is_shader(first) or effect_class(text.canonical(first))):
            raise TimelineError(f"{brief(stray[0])} has no value. Write each as name=value.")
        given = _unique_names(pairs)
    return read_effect(name, given, Origin(label))


def read_shared(raw: object, label: str, folder: Path = Path()) -> Shared:
    """Read the values for all effects: a table, or `name=value` pairs as `--all` gives them."""
    with located(label):
        if isinstance(raw, str):
            limits.check_count(len(raw), limits.TIMELINE_BYTES, "characters")
            stray, pairs = text.assignments(text.unquote(raw))
            if stray:
                raise TimelineError(f"{brief(stray)} has no value. Write each as name=value.")
            raw = _unique_names(pairs)
        if not isinstance(raw, Mapping):
            raise text.not_a(raw, "one table of parameters, under a line that says [all]")
        _unique_names((text.canonical(name), value) for name, value in raw.items())
    return Shared({name: value for name, value in raw.items() if value is not None}, label, folder)


def read_document(source: str, path: Path) -> tuple[list[Effect], Shared]:
    """Read the effects in the text of a timeline file, and its `[all]` table."""
    with located(str(path)):
        top = _top_level(_parse(source, path))
        tables = top.get("effect", [])
        if not isinstance(tables, list):
            tables = [tables]
        limits.check_count(len(tables), limits.EFFECTS, "effects")
    effects = []
    for index, table in enumerate(tables):
        label = f"{path}, effect {index + 1}"
        with located(label):
            if not isinstance(table, Mapping):
                raise text.not_a(table, "a table of parameters")
            types = [name for name in table if text.canonical(name) == "type"]
            if len(types) != 1:
                raise TimelineError('it needs one type, such as type = "shockwave".')
        given = {name: value for name, value in table.items() if name != types[0]}
        origin = Origin(label, path.parent.absolute(), index)
        effects.append(read_effect(table[types[0]], given, origin))
    return effects, read_shared(top.get("all", {}), f"{path}, [all]", path.parent.absolute())


def _parse(source: str, path: Path) -> Any:
    too_deep = f"it nests deeper than the limit of {limits.NESTING} levels."
    # These two are looked for in the text, because parsing them would itself take seconds.
    if re.search(rf"(?m)^[ \t\[]*(?:[\w\-\"' \t]+\.){{{limits.NESTING}}}", source):
        raise TimelineError(too_deep)
    limits.check_count(source.count("[[effect]]"), limits.EFFECTS, "effects")
    try:
        if is_json(path):
            return json.loads(source, object_pairs_hook=_unique_names)
        import tomllib

        return tomllib.loads(source)
    except RecursionError:
        raise TimelineError(too_deep) from None
    except ValueError as error:
        raise _syntax_error(source, "JSON" if is_json(path) else "TOML", str(error)) from None


def _syntax_error(source: str, language: str, problem: str) -> TimelineError:
    if "\r" in source and "\n" not in source:
        return TimelineError("its lines end in CR alone. Save it with LF or CRLF.")
    lines = source.splitlines()
    found = re.search(r"line (\d+)", problem)
    number = int(found[1]) if found else len(lines)
    line = lines[number - 1].strip() if 0 < number <= len(lines) else ""
    advice = _advice(line, language)
    if not advice and language == "JSON" and re.search(r",\s*[\]}]", source):
        advice = "JSON allows no comma before a closing bracket."
    message = f"it is not valid {language}: {problem}.\n  {brief(line)}\n{advice}"
    return TimelineError(message.strip())


def _advice(line: str, language: str) -> str:
    if line.startswith("```"):
        return "Remove the lines of backticks, which are Markdown's."
    if language == "JSON" and line.startswith(("//", "/*", "#")):
        return "JSON has no comments. Remove this one, or use TOML."
    if re.search(r"[=:]\s*-?\d+,\d+\s*,?$", line):
        return f"{text.DECIMAL_COMMA} A point or a list goes in brackets: [0.3, 0.6]."
    if re.search("[“”‘’]", line):  # noqa: RUF001
        return 'Use straight quotes: ".'
    if re.search("[\u00a0\u200b\u202f]", line):
        return "It has a no-break or hidden space. Type the line again."
    if "\\" in line:
        return "Write paths with / in place of \\."
    if re.search(r"=\s*[^\s\"'\[{]", line):
        return 'Anything but a plain number goes in quotes, as in start = "45f".'
    return ""


def _top_level(document: Any) -> dict[str, Any]:
    """Return the entries of a timeline file, by their usual spellings."""
    if not isinstance(document, Mapping):
        raise TimelineError('a timeline is an object with a list of effects: {"effect": [...]}.')
    top = _unique_names((text.canonical(name), value) for name, value in document.items())
    if top.keys() & {"renderpass", "shader", "shaders"}:
        raise TimelineError(
            "this is a Shadertoy export, not a timeline. Name it as an effect, with -e."
        )
    if top.get("format", FORMAT) not in (FORMAT, str(FORMAT)):
        raise TimelineError(
            f"it is in format {brief(top['format'])}, and this vfx reads format {FORMAT}. "
            "Upgrade vfx."
        )
    for name in top:
        if name not in ("$schema", "format", "all", "effect"):
            raise TimelineError(
                f"{brief(name)} is not known here. "
                "Put each effect under a line that says [[effect]]."
            )
    return top
