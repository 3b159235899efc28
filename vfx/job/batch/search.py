"""Finds a batch's inputs among the files, folders and globs that the user named."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from vfx.core.errors import Diagnostics, UsageError
from vfx.job.batch import journal
from vfx.job.batch.paths import RealPaths, is_inside
from vfx.media.formats import FORMATS

_INPUT_SUFFIXES = {
    *FORMATS,
    *(".mts", ".m2ts", ".mpg", ".mpeg", ".mxf", ".flv", ".wmv", ".ogv", ".3gp"),
    *(".qoi", ".ppm"),
}
_NAMES_LISTED = 10


class _Match(NamedTuple):
    path: Path
    base: Path  # the folder from which it was searched for


def find_inputs(named: Sequence[Path], out_dir: Path, diagnostics: Diagnostics) -> dict[Path, str]:
    """Return each input, with its path from the deepest folder that holds everything named."""
    search = _Search(out_dir, diagnostics)
    matches = [match for path in named for match in search.expand(path)]
    search.report_unknown_files()
    matches = _without_earlier_outputs(matches, out_dir, diagnostics)
    paths = {os.path.abspath(match.path): match.path for match in matches}
    try:
        root = os.path.commonpath(list(map(os.path.abspath, {match.base for match in matches})))
    except ValueError:  # on Windows, two drives have no folder in common
        return {path: _drive_as_folder(absolute) for absolute, path in paths.items()}
    return {path: absolute[len(root) :].lstrip(os.sep) for absolute, path in paths.items()}


def _drive_as_folder(absolute: str) -> str:
    drive, rest = os.path.splitdrive(absolute)
    return os.path.join(re.sub(r"\W+", "_", drive).strip("_"), rest.lstrip(os.sep))


class _Search:
    """Searches folders and globs, and reports whatever it passes over, hidden files aside."""

    def __init__(self, out_dir: Path, diagnostics: Diagnostics) -> None:
        self._out_dir = os.path.realpath(out_dir)
        self._diagnostics = diagnostics
        self._unknown: dict[Path, None] = {}  # an ordered set

    def expand(self, path: Path) -> list[_Match]:
        if os.path.isdir(path):
            base = path
            candidates = [path]
        elif os.path.lexists(path) or not glob.has_magic(str(path)):
            return [_Match(path, path.parent)]
        else:
            base = next(folder for folder in path.parents if not glob.has_magic(str(folder)))
            candidates = self._glob(path, base)
        avoids_out_dir = is_inside(self._out_dir, os.path.realpath(base))
        found = []
        unknown = []
        for file in self._files(candidates, avoids_out_dir):
            if file.suffix.lower() in _INPUT_SUFFIXES:
                found.append(_Match(file, base))
            else:
                unknown.append(file)
        self._unknown |= dict.fromkeys(unknown)
        if not found:
            raise UsageError(self._explain_nothing_found(path, unknown))
        return found

    def report_unknown_files(self) -> None:
        by_suffix: dict[str, list[Path]] = {}
        for path in self._unknown:
            by_suffix.setdefault(path.suffix.lower(), []).append(path)
        for suffix, paths in by_suffix.items():
            kind = f"The extension {suffix}" if suffix else "A name with no extension"
            self._diagnostics.note(
                f"{kind} is not known as a video's or a picture's. Passed over: {_listing(paths)}."
            )

    def _explain_nothing_found(self, path: Path, unknown: list[Path]) -> str:
        sentences = [f"{path} holds no video or picture. Check the path."]
        if unknown:
            sentences.append(f"Name a file by itself to try it anyway: {_listing(unknown)}.")
        return " ".join([*sentences, *self._diagnostics.warnings])

    def _glob(self, pattern: Path, base: Path) -> list[Path]:
        # glob hides the folders that it cannot read, so each that it would open is tried here.
        for folder_pattern in pattern.parents:
            for folder in glob.glob(os.path.join(folder_pattern, ""), recursive=True):
                try:
                    os.scandir(folder).close()
                except OSError as error:
                    self._warn_unreadable(error)
            if folder_pattern == base:
                break
        return list(map(Path, sorted(glob.glob(str(pattern), recursive=True))))

    def _files(self, candidates: list[Path], avoids_out_dir: bool) -> Iterator[Path]:
        def is_avoided(path: str | Path) -> bool:
            return avoids_out_dir and is_inside(os.path.realpath(path), self._out_dir, or_same=True)

        for candidate in candidates:
            if is_avoided(candidate):
                continue
            if not os.path.isdir(candidate):
                yield candidate
                continue
            for parent, folders, names in os.walk(candidate, onerror=self._warn_unreadable):
                folders[:] = [
                    name for name in _visible(folders) if not is_avoided(Path(parent, name))
                ]
                for link in filter(os.path.islink, (Path(parent, name) for name in folders)):
                    self._diagnostics.warn(
                        f"{link} is a link to a folder, and was passed over. Name it to include it."
                    )
                yield from (Path(parent, name) for name in _visible(names))

    def _warn_unreadable(self, error: OSError) -> None:
        self._diagnostics.warn(
            f"{Path(error.filename)} cannot be read ({error.strerror}), and was passed over."
        )


def _listing(paths: Sequence[Path]) -> str:
    """Name the first few of some paths, and count the rest."""
    names = ", ".join(map(str, paths[:_NAMES_LISTED]))
    if len(paths) > _NAMES_LISTED:
        return f"{names} and {len(paths) - _NAMES_LISTED:,} more"
    return names


def _visible(names: list[str]) -> list[str]:
    return sorted(name for name in names if not name.startswith("."))


def _without_earlier_outputs(
    matches: list[_Match], out_dir: Path, diagnostics: Diagnostics
) -> list[_Match]:
    """Leave out what earlier batches wrote, unless the user clearly means to work on it."""
    real = RealPaths()
    real_out_dir = os.path.realpath(out_dir)
    real_paths = [real.of(match.path) for match in matches]
    all_inputs = set(real_paths)

    @cache
    def journals_over(folder: str) -> list[tuple[str, dict[str, str | None]]]:
        parent = os.path.dirname(folder)
        above = [] if parent == folder else journals_over(parent)
        if inputs_by_output := journal.read_outputs(folder):
            return [(folder, inputs_by_output), *above]
        return above

    def is_earlier_output(real_path: str, base: Path) -> bool:
        for folder, inputs_by_output in journals_over(os.path.dirname(real_path)):
            if real_path in inputs_by_output and (
                folder == real_out_dir
                or is_inside(folder, real.of_folder(base))
                or inputs_by_output[real_path] in all_inputs
            ):
                return True
        return False

    kept = []
    left_out = []
    for match, real_path in zip(matches, real_paths, strict=True):
        if is_earlier_output(real_path, match.base):
            left_out.append(match.path)
        else:
            kept.append(match)
    if not kept:  # nothing else was named, so this batch is a second stage
        return matches
    if left_out:
        diagnostics.note(f"An earlier batch's outputs were passed over: {_listing(left_out)}.")
    return kept
