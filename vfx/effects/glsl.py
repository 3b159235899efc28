"""Reading the top level of GLSL source: its statements, and the names that they define."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from vfx.core.files import shipped
from vfx.values import text

_COMMENT = r'(?s)("[^"\n]*")|//[^\n]*|/\*.*?(?:\*/|\Z)'
_DIRECTIVE = r"(?m)^[ \t]*#(?:\\\n|[^\n])*"


class Statement(NamedTuple):
    """A declaration or a function, outside any function."""

    start: int
    end: int
    text: str
    function: str = ""  # its name, if it defines one


@cache
def shader_text(name: str) -> str:
    """One of the GLSL files that come with vfx, by its path in shaders/ with no extension."""
    return shipped("shaders", f"{name}.glsl").read_text(encoding="utf-8")


def blank(code: str) -> str:
    """Spaces in place of the code, with its line breaks kept."""
    return "\n".join(" " * len(line) for line in code.split("\n"))


def uncommented(code: str) -> str:
    return re.sub(_COMMENT, lambda found: found[1] or blank(found[0]), code)


def statements(code: str) -> Iterator[Statement]:
    """The top-level statements of code that has no comments. Directives are passed over."""
    code = re.sub(_DIRECTIVE, lambda found: blank(found[0]), code)
    start = depth = 0
    function = ""
    for mark in re.finditer(r"[{};]", code):
        if mark[0] == "{":
            if depth == 0:
                head = code[start : mark.start()]
                signature = re.fullmatch(r"[\w\s\[\]]*?\b(\w+)\s*\([^=]*\)\s*", head)
                function = signature[1] if signature else ""
            depth += 1
        elif mark[0] == "}":
            depth = max(depth - 1, 0)
        if depth == 0 and (mark[0] == ";" or function):
            body = code[start : mark.end()].lstrip()
            yield Statement(mark.end() - len(body), mark.end(), body, function)
            start, function = mark.end(), ""


def macros(code: str) -> dict[str, str]:
    """Each macro's name, with the rest of its line."""
    return dict(re.findall(r"(?m)^[ \t]*#[ \t]*define[ \t]+(\w+)(.*)", code))


def top_names(code: str) -> set[str]:
    """Every macro, function, struct and global that the code defines."""
    names = set(macros(code))
    for statement in statements(code):
        if statement.function:
            names.add(statement.function)
        elif not statement.text.startswith("precision"):
            for declarator in text.split(statement.text.rstrip(";")):
                without_sizes = re.sub(r"\[.*?\]", " ", declarator)
                before_value = re.split(r"[=({:]", without_sizes)[0]
                names.update(re.findall(r"\w+", before_value)[-1:])
    return names


def reached(code: str, entries: set[str], barred: frozenset[str] = frozenset()) -> set[str]:
    """The names of these functions, and of all that they call, but for the `barred` ones."""
    bodies = macros(code)
    for each in statements(code):
        if each.function:
            bodies[each.function] = bodies.get(each.function, "") + each.text
    names, waiting = set(), list(entries)
    while waiting:
        name = waiting.pop()
        if name in bodies and name not in names:
            names.add(name)
            waiting += set(re.findall(r"(?<![\w.])\w+", bodies[name])) - barred
    return names


def without(code: str, unwanted: list[Statement]) -> str:
    """The code with these statements blanked, and every line still at its number."""
    parts, kept_from = [], 0
    for statement in sorted(unwanted):
        parts += [code[kept_from : statement.start], blank(code[statement.start : statement.end])]
        kept_from = statement.end
    return "".join([*parts, code[kept_from:]])
