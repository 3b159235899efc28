"""Reads the CSV that lists a batch's inputs, outputs and timelines."""

import csv
import io
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from vfx.core import files, limits
from vfx.core.errors import Diagnostics, UsageError, brief, located
from vfx.job.batch.items import Item, default_output
from vfx.job.batch.paths import RealPaths, is_inside
from vfx.values import text

SUFFIXES = (".csv", ".tsv")

_COLUMNS = ("input", "output", "timeline")
_HEADING = re.compile(r'(?im)^(?:.*[,;\t])?[ "\xa0]*input[ "\xa0]*(?:[,;\t].*)?$')


def read_manifest(
    path: Path, out_dir: Path | None, suffix: str | None, diagnostics: Diagnostics
) -> list[Item]:
    """Paths count from the CSV's folder, and outputs from `out_dir` if there is one."""
    source = re.sub(r"\r\n?", "\n", files.read_text(path, limits.TABLE_BYTES))
    real = RealPaths()
    items = []
    with located(str(path), UsageError):
        limits.check_count(source.count("\n"), limits.ROWS, "lines")
        for line, row in _rows(source):
            with located(f"line {line}", UsageError):
                item = _item(row, path.parent, out_dir, suffix)
                if out_dir and not is_inside(real.of(item.output), real.of_folder(out_dir)):
                    raise UsageError(
                        f"its output, {real.of(item.output)}, is outside --out-dir {out_dir}. "
                        "Give a path within that folder."
                    )
            items.append(item)
        if not items:
            raise UsageError("it lists no files.")

    read = (file for item in items for file in (item.input, item.timeline) if file)
    for names in _outside(read, path.parent, real):
        diagnostics.note(f"{path} reads from outside its own folder: {names}.")
    if out_dir is None:
        for names in _outside((item.output for item in items), path.parent, real):
            diagnostics.note(f"{path} writes outside its own folder: {names}.")
    return items


def _rows(source: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield each row's line number and its cells by name. Lines above the heading are a title."""
    heading = _HEADING.search(source)
    if not heading:
        raise UsageError("it needs a heading such as: input,output,timeline")
    title_lines = source.count("\n", 0, heading.start())
    delimiter = max(",;\t", key=heading[0].count)
    body = io.StringIO(source[heading.start() :])
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        names = [text.canonical(cell) for cell in next(reader)]
        for name in _COLUMNS:
            if names.count(name) > 1:
                raise UsageError(f"it has two columns named {name}. Keep one.")
        for record in reader:
            line = title_lines + reader.line_num
            cells = [cell.strip() for cell in record]
            if not any(cells) or list(map(text.canonical, cells)) == names:
                continue
            if any(cells[len(names) :]):
                raise UsageError(
                    f"line {line}: it has more cells than the heading. "
                    "Put a name with a comma in quotes."
                )
            yield line, dict(zip(names, cells, strict=False))
    except csv.Error as error:
        line = title_lines + reader.line_num
        raise UsageError(f"line {line}: {error}. Check its quotes.") from None


def _item(row: dict[str, str], folder: Path, out_dir: Path | None, suffix: str | None) -> Item:
    input, output, timeline = (row.get(name, "").replace("\\", "/") for name in _COLUMNS)
    if not Path(input).name or "\0" in input + output + timeline:
        raise UsageError(f"{brief(input) or 'an empty cell'} is not an input.")
    try:
        os.fsencode(input + output + timeline)
    except UnicodeEncodeError:
        raise UsageError("this system's locale cannot spell its paths. Use a UTF-8 one.") from None
    if output and out_dir:
        # Without normpath, the folders on a detour such as ../a/../out would be created.
        target = out_dir / os.path.normpath(output)
    elif output:
        target = folder / output
    elif out_dir is None:
        raise UsageError("it has no output. Give it one, or add --out-dir.")
    elif Path(input).anchor or ".." in Path(input).parts:
        target = default_output(out_dir, Path(input).name, suffix)
    else:
        target = default_output(out_dir, input, suffix)
    return Item(folder / input, target, folder / timeline if timeline else None)


def _outside(paths: Iterable[Path], folder: Path, real: RealPaths) -> Iterator[str]:
    """Name those of the paths that lead out of `folder`, in one text for each folder they are in."""
    names_by_folder: dict[str, list[str]] = {}
    for path in dict.fromkeys(map(real.of, paths)):
        if not is_inside(path, real.of_folder(folder)):
            parent, name = os.path.split(path)
            names_by_folder.setdefault(parent, []).append(name)
    for parent, (first, *others) in names_by_folder.items():
        beside = f", and beside it {', '.join(others)}" if others else ""
        yield os.path.join(parent, first) + beside
