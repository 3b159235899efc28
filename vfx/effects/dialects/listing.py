"""A shader's text with its includes, and the file and line that each part of it came from."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from vfx.core import files, limits
from vfx.core.errors import TimelineError, UsageError, brief, located
from vfx.effects import glsl

# Users' lines are numbered from here. Mesa's messages lose the file number of a #line.
_FIRST = 1_000_000
_INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')
# These are for an editor, or for another version of GLSL.
_DROPPED = re.compile(r"#\s*(version|extension|line|region|endregion)\b.*")
_PROJECTS = ("project.godot", "*.yyp")


def project_of(path: Path) -> Path:
    """The Godot or GameMaker project that holds a file, or else its own folder."""
    folders = Path(os.path.abspath(path)).parents
    return next((f for f in folders if any(any(f.glob(p)) for p in _PROJECTS)), folders[0])


def within(name: str, beside: Path, project: Path) -> Path:
    """A file that a shader names. A shader from a stranger must not reach the user's others."""
    plain = name.replace("\\", "/").replace("\0", "")
    path = project / plain[6:] if plain.startswith("res://") else beside.parent / plain
    if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(project)):
        raise TimelineError(f"{brief(name)} is outside the shader's project. Move it inside.")
    return Path(os.path.abspath(path) if beside.is_absolute() else os.path.relpath(path))


def text_of(path: Path) -> str:
    """With the marks gone that editors and web pages leave in code."""
    text = re.sub(r"\r\n?", "\n", files.read_text(path, limits.SHADER_BYTES, "replace"))
    return re.sub("[\0\u00a0\u202f\u3000]", " ", re.sub("[\u200b\ufeff]", "", text))


@dataclass(frozen=True)
class Line:
    path: Path
    number: int
    text: str

    def __str__(self) -> str:
        return f"{self.path}:{self.number}"


@dataclass(frozen=True)
class Listing:
    """`code` has no comments, and one line for each of `lines`."""

    code: str
    lines: tuple[Line, ...]
    files: frozenset[Path]

    @classmethod
    def of(cls, path: Path, text: str, first_line: int = 1) -> "Listing":
        project, seen, size = project_of(path), {path: 0}, 0
        code: list[str] = []
        lines: list[Line] = []

        def add(path: Path, text: str, first_line: int, chain: tuple[Path, ...]) -> None:
            nonlocal size
            size += len(text) + 100
            with located(str(path)):
                limits.check_count(size, 2 * limits.SHADER_BYTES, "characters with its includes")
                limits.check_count(len(chain), limits.NESTING, "levels of includes")
            pairs = zip(text.split("\n"), glsl.uncommented(text).split("\n"), strict=True)
            for number, (written, plain) in enumerate(pairs, first_line):
                line = Line(path, number, written)
                if found := _INCLUDE.match(plain):
                    include(found[1], line, chain)
                else:
                    put(line, _DROPPED.sub("", plain))

        def put(line: Line, *texts: str) -> None:
            code.extend(texts)
            lines.extend([line] * len(texts))

        def include(name: str, line: Line, chain: tuple[Path, ...]) -> None:
            try:
                other = within(name, line.path, project)
                guard = f"VFX_INCLUDED_{seen.setdefault(other, len(seen))}"
                text = text_of(other)
            except UsageError as error:  # it may be in a branch that is never compiled
                put(line, f"#error {' '.join(str(error).replace('res://', '').split())}")
                return
            if other not in chain:
                put(line, f"#ifndef {guard}", f"#define {guard}")
                add(other, text, 1, (*chain, other))
                put(line, "#endif")

        add(path, text, first_line, (path,))
        return cls("\n".join(code), tuple(lines), frozenset(seen))

    def __add__(self, other: "Listing") -> "Listing":
        return Listing(
            f"{self.code}\n{other.code}", self.lines + other.lines, self.files | other.files
        )

    def has(self, pattern: str) -> bool:
        return bool(re.search(rf"\b(?:{pattern})(?!\w)", self.code))

    def row_at(self, offset: int) -> int:
        return self.code.count("\n", 0, offset)

    def where(self, offset: int) -> str:
        return str(self.lines[self.row_at(offset)])

    def error(self, row: int, message: str) -> TimelineError:
        """An error that names a line and quotes it."""
        line = self.lines[row]
        return TimelineError(f"{line}: {message}\n  {brief(line.text.strip())}")

    def refuse(self, pattern: str, why: str) -> None:
        """`why` may quote what was found as {}."""
        if found := re.search(rf"\b(?:{pattern})(?!\w)", self.code):
            raise TimelineError(f"{self.where(found.start())}: {why.format(found[0])}")

    def edited(self, pattern: str, change: Callable[[re.Match[str]], str]) -> "Listing":
        """With each match changed, and every line still at its number."""

        def padded(found: re.Match[str]) -> str:
            new = change(found)
            return new + "\n" * (found[0].count("\n") - new.count("\n"))

        return replace(self, code=re.sub(pattern, padded, self.code))

    def without(self, unwanted: list[glsl.Statement]) -> "Listing":
        return replace(self, code=glsl.without(self.code, unwanted))

    @property
    def numbered(self) -> str:
        """The code for a compiler, whose messages `explain` can then read."""
        return f"#line {_FIRST}\n{self.code}\n\n#line 1\n"

    def explain(self, log: str) -> str:
        """The first error in a log of Mesa's, NVIDIA's, AMD's or Apple's, at the user's line."""
        errors = [line for line in log.splitlines() if "error" in line.lower()] or [log]
        found = re.search(r"\b\d+[:(](\d+)\)?(?:\(\d+\))?\s*:\s*(.*)", errors[0])
        said = re.sub(
            r"^(preprocessor )?error\b[^:]*:\s*(#error )?", "", found[2] if found else errors[0]
        )
        said = re.sub(r"\b(s\d_)?(vfx_u_|v_(?=\w+'))|\bs\d_", "", said).strip()
        said = said.removesuffix("; candidates are:")
        if "(sampler2D, vec3" in said:
            said += ". It reads a cube map or a volume, and vfx has only flat textures."
        row = int(found[1]) - _FIRST if found else -1
        if found and not 0 <= row < len(self.lines) and "syntax error" in said:
            return f"{self.lines[-1]}: the code ends too soon. Check its brackets and semicolons."
        if not 0 <= row < len(self.lines):
            return f"{self.lines[-1].path}: {said}"
        return str(self.error(row, said))
