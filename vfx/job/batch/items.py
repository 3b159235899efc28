"""What a batch is to do: each input, its output and its timeline."""

import csv
import glob
import io
import os
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from vfx.core import files, limits
from vfx.core.errors import UsageError, brief, located
from vfx.media.formats import FORMATS, format_of
from vfx.values import text

_INPUT_ONLY_SUFFIXES = {
    *(".mts", ".m2ts", ".mpg", ".mpeg", ".mxf", ".flv", ".wmv", ".ogv", ".3gp"),
    *(".qoi", ".ppm"),
}
_COLUMNS = ("input", "output", "timeline")


class Item(NamedTuple):
    input: Path
    output: Path
    timeline: Path | None = None


def list_items(inputs: Sequence[Path], out_dir: Path | None, format: str | None) -> list[Item]:
    suffix = "." + format.strip().lstrip(".").lower() if format else None
    if suffix:
        with located("--format", UsageError):
            format_of(Path("it" + suffix))
    if not inputs:
        raise UsageError("Name some files, folders or globs, or a CSV.")
    if any(path.suffix.lower() in (".csv", ".tsv") for path in inputs):
        if len(inputs) > 1:
            raise UsageError("A CSV lists the whole batch. Name it alone.")
        items = _read_csv(inputs[0], out_dir, suffix)
    elif out_dir is None:
        raise UsageError("Say where the results go, with --out-dir.")
    else:
        found = [_find_files(path, out_dir) for path in inputs]
        root = os.path.commonpath([os.path.abspath(base) for base, _ in found])
        paths = {os.path.abspath(path): path for _, some in found for path in some}
        items = [
            Item(path, _with_suffix(out_dir / whole[len(root) :].lstrip(os.sep), suffix))
            for whole, path in paths.items()
        ]
    _check_clashes(items)
    return items


def _with_suffix(path: Path, suffix: str | None) -> Path:
    return path.with_suffix(suffix) if suffix else path


def _find_files(path: Path, out_dir: Path) -> tuple[Path, list[Path]]:
    """Return the folder that a file, folder or glob starts from, and the files that it names."""
    if path.is_dir():
        base = path
        matches = [path]
    elif os.path.lexists(path) or not glob.has_magic(str(path)):
        return path.parent, [path]
    else:
        base = next(folder for folder in path.parents if not glob.has_magic(str(folder)))
        matches = list(map(Path, sorted(glob.glob(str(path), recursive=True))))
    # Results inside the inputs' folder must not become the next run's inputs.
    results = Path(os.path.realpath(out_dir))
    skipped = None if Path(os.path.realpath(base)).is_relative_to(results) else results
    found = [
        file
        for match in matches
        for file in (_walk(match) if match.is_dir() else [match])
        if file.suffix.lower() in FORMATS or file.suffix.lower() in _INPUT_ONLY_SUFFIXES
    ]
    if skipped and skipped.is_relative_to(os.path.realpath(base)):
        found = [file for file in found if not file.resolve().is_relative_to(skipped)]
    if not found:
        raise UsageError(f"{path} holds no video or picture. Check the path.")
    return base, found


def _walk(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith("."))


def _read_csv(path: Path, out_dir: Path | None, suffix: str | None) -> list[Item]:
    """Paths count from the CSV's folder, and outputs from `out_dir` if there is one."""
    source = files.read_text(path, limits.TABLE_BYTES)
    heading = re.search(
        r'(?im)^(?:.*[,;\t])?[ "]*input[ "]*(?:[,;\t].*)?\r?$', source.replace("\r", "\n")
    )
    with located(str(path), UsageError):
        limits.check_count(source.count("\n"), limits.ROWS, "lines")
        if not heading:
            raise UsageError("it needs a heading such as: input,output,timeline")
        delimiter = max(",;\t", key=heading[0].count)
        body = io.StringIO(source[heading.start() :], newline="")
        reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True, strict=True)
        title_lines = source.count("\n", 0, heading.start())
        items = []
        try:
            names = [text.canonical(cell) for cell in next(reader)]
            if twice := [name for name in _COLUMNS if names.count(name) > 1]:
                raise UsageError(f"it has two columns named {twice[0]}. Keep one.")
            for row in reader:
                cells = [cell.strip() for cell in row]
                if any(cells) and list(map(text.canonical, cells)) != names:
                    with located(f"line {title_lines + reader.line_num}", UsageError):
                        items.append(_item_from_row(names, cells, path.parent, out_dir, suffix))
        except csv.Error as error:
            raise UsageError(
                f"line {title_lines + reader.line_num}: {error}. Check its quotes."
            ) from None
        if not items:
            raise UsageError("it lists no files.")
    return items


def _item_from_row(
    names: list[str], cells: list[str], folder: Path, out_dir: Path | None, suffix: str | None
) -> Item:
    if any(cells[len(names) :]):
        raise UsageError("it has more cells than the heading. Put a name with a comma in quotes.")
    row = {name: cell.replace("\\", "/") for name, cell in zip(names, cells, strict=False)}
    input, output, timeline = (row.get(name, "") for name in _COLUMNS)
    if not Path(input).name or "\0" in input + output + timeline:
        raise UsageError(f"{brief(input) or 'an empty cell'} is not an input.")
    if output:
        target = (out_dir or folder) / output
    elif out_dir:
        inside = not (os.path.isabs(input) or ".." in Path(input).parts)
        target = _with_suffix(out_dir / (input if inside else Path(input).name), suffix)
    else:
        raise UsageError("it has no output. Give it one, or add --out-dir.")
    return Item(folder / input, target, folder / timeline if timeline else None)


def _check_clashes(items: Sequence[Item]) -> None:
    folders: dict[Path, str] = {}

    def identity(path: Path) -> str:
        if path.parent not in folders:
            folders[path.parent] = os.path.realpath(path.parent)
        real = (
            os.path.realpath(path)
            if path.is_symlink()
            else os.path.join(folders[path.parent], path.name)
        )
        return real if sys.platform == "linux" else real.casefold()

    inputs = {identity(item.input) for item in items}
    outputs: dict[str, Item] = {}
    for item in items:
        if (name := identity(item.output)) in inputs:
            raise UsageError(f"{item.output} is an input of this batch. Write to another folder.")
        if (other := outputs.setdefault(name, item)) is not item:
            raise UsageError(
                f"{other.input} and {item.input} would both be written to {item.output}. "
                "Rename one, or list their outputs in a CSV."
            )
