"""A shader's text with its includes, and the file and line that each part of it came from."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from vfx.core import files, limits
from vfx.core.errors import TimelineError, UsageError, brief, located
from vfx.effects import glsl
from vfx.values.paths import relative_path

# Users' lines are numbered from here. Mesa's messages lose the file number of a #line.
_FIRST_LINE = 1_000_000
_INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')
# These are for an editor, or for another version of GLSL.
_DROPPED = re.compile(r"#\s*(version|extension|line|region|endregion)\b.*")
# What vfx puts before a user's names, which means nothing to them in a message.
_ADDED_PREFIX = re.compile(r"\b(s\d_)?(vfx_u_|v_(?=\w+'))|\bs\d_")
_PROJECT_FILES = ("project.godot", "*.yyp")


def project_of(path: Path) -> Path:
    """Return the Godot or GameMaker project that holds a file, or else the file's own folder."""
    folders = Path(os.path.abspath(path)).parents
    for folder in folders:
        if any(any(folder.glob(pattern)) for pattern in _PROJECT_FILES):
            return folder
    return folders[0]


def file_in_project(name: str, beside: Path, project: Path) -> Path:
    """Find a file that a shader names. A stranger's shader must not reach the user's others."""
    plain = name.replace("\\", "/").replace("\0", "")
    folder = project if plain.startswith("res://") else beside.parent
    path = folder / plain.removeprefix("res://")
    if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(project)):
        raise TimelineError(f"{brief(name)} is outside the shader's project. Move it inside.")
    return Path(os.path.abspath(path)) if beside.is_absolute() else relative_path(path)


def text_of(path: Path) -> str:
    return cleaned(files.read_text(path, limits.SHADER_BYTES, "replace"))


def cleaned(text: str) -> str:
    """Return a shader's text without the invisible characters that editors and web pages leave."""
    text = re.sub(r"\r\n?", "\n", text)
    text = re.sub("[\u200b\ufeff]", "", text)
    return re.sub("[\0\u00a0\u202f\u3000]", " ", text)


def find_words(pattern: str, code: str) -> re.Match[str] | None:
    """Return the first match of a pattern that neither begins nor ends inside a word."""
    return re.search(rf"\b(?:{pattern})(?!\w)", code)


@dataclass(frozen=True)
class Line:
    """One line of a user's file, as it was written."""

    path: Path
    number: int
    text: str

    def __str__(self) -> str:
        return f"{self.path}:{self.number}"


@dataclass(frozen=True)
class Listing:
    """A shader's code, with no comments, and with one row for each of `lines`."""

    code: str
    lines: tuple[Line, ...]
    files: frozenset[Path]

    @classmethod
    def of(cls, path: Path, text: str, first_line: int = 1) -> "Listing":
        """Make the listing of a file's text, with its includes put in."""
        builder = _ListingBuilder(path)
        builder.add_file(path, text, first_line, (path,))
        return cls("\n".join(builder.rows), tuple(builder.lines), frozenset(builder.file_numbers))

    def __add__(self, other: "Listing") -> "Listing":
        return Listing(
            f"{self.code}\n{other.code}", self.lines + other.lines, self.files | other.files
        )

    def has(self, pattern: str) -> bool:
        """Return whether the code matches a pattern in whole words."""
        return bool(find_words(pattern, self.code))

    def row_at(self, offset: int) -> int:
        return self.code.count("\n", 0, offset)

    def where(self, offset: int) -> str:
        return str(self.lines[self.row_at(offset)])

    def error(self, row: int, message: str) -> TimelineError:
        """Return an error that names a line and quotes it."""
        line = self.lines[row]
        return TimelineError(f"{line}: {message}\n  {brief(line.text.strip())}")

    def refuse(self, pattern: str, why: str) -> None:
        """Raise an error if the code has this pattern. `why` may quote what was found as {}."""
        if found := find_words(pattern, self.code):
            raise TimelineError(f"{self.where(found.start())}: {why.format(found[0])}")

    def edited(self, pattern: str, change: Callable[[re.Match[str]], str]) -> "Listing":
        """Return the listing with each match changed, and every line still at its number."""

        def padded(found: re.Match[str]) -> str:
            new = change(found)
            return new + "\n" * (found[0].count("\n") - new.count("\n"))

        return replace(self, code=re.sub(pattern, padded, self.code))

    def without(self, unwanted: list[glsl.Statement]) -> "Listing":
        return replace(self, code=glsl.without(self.code, unwanted))

    @property
    def numbered(self) -> str:
        """The code for a compiler, whose messages `explain` can then read."""
        return f"#line {_FIRST_LINE}\n{self.code}\n\n#line 1\n"

    def explain(self, log: str) -> str:
        """Return the first error in a compiler's log, at the user's own file and line."""
        row, message = _first_error(log)
        if row is not None and 0 <= row < len(self.lines):
            return str(self.error(row, message))
        if row is not None and "syntax error" in message:
            return f"{self.lines[-1]}: the code ends too soon. Check its brackets and semicolons."
        return f"{self.lines[-1].path}: {message}"


def _first_error(log: str) -> tuple[int | None, str]:
    """The row and the text of the first error in a log of Mesa's, NVIDIA's, AMD's or Apple's."""
    line = next((each for each in log.splitlines() if "error" in each.lower()), log)
    found = re.search(r"\b\d+[:(](\d+)\)?(?:\(\d+\))?\s*:\s*(.*)", line)
    message = found[2] if found else line
    message = re.sub(r"^(preprocessor )?error\b[^:]*:\s*", "", message)
    message = _ADDED_PREFIX.sub("", message).strip().removesuffix("; candidates are:")
    if "(sampler2D, vec3" in message:
        message += (
            ". It reads a cube map or a volume, which a channel is only in a whole Shadertoy."
        )
    row = int(found[1]) - _FIRST_LINE if found else None
    return row, message


class _ListingBuilder:
    def __init__(self, path: Path) -> None:
        self.rows: list[str] = []
        self.lines: list[Line] = []
        self.file_numbers = {path: 0}
        self._project = project_of(path)
        self._size = 0

    def add_file(self, path: Path, text: str, first_line: int, chain: tuple[Path, ...]) -> None:
        """`chain` is this file, with those that are including it."""
        self._size += len(text) + 100  # so that including an empty file counts too
        with located(str(path)):
            limits.check_count(self._size, 2 * limits.SHADER_BYTES, "characters with its includes")
            limits.check_count(len(chain), limits.NESTING, "levels of includes")
        pairs = zip(text.split("\n"), glsl.uncommented(text).split("\n"), strict=True)
        for number, (written, code) in enumerate(pairs, first_line):
            line = Line(path, number, written)
            if found := _INCLUDE.match(code):
                self._include(found[1], line, chain)
            else:
                self._add_row(_DROPPED.sub("", code), line)

    def _add_row(self, code: str, line: Line) -> None:
        self.rows.append(code)
        self.lines.append(line)

    def _include(self, name: str, line: Line, chain: tuple[Path, ...]) -> None:
        try:
            path = file_in_project(name, line.path, self._project)
            number = self.file_numbers.setdefault(path, len(self.file_numbers))
            text = text_of(path)
        except UsageError as error:  # It may be in a branch that is never compiled.
            message = " ".join(str(error).replace("res://", "").split())
            self._add_row(f"#error {message}", line)
            return
        if path not in chain:
            self._add_row(f"#ifndef VFX_INCLUDED_{number}", line)
            self._add_row(f"#define VFX_INCLUDED_{number}", line)
            self.add_file(path, text, 1, (*chain, path))
            self._add_row("#endif", line)
