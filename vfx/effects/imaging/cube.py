"""Reading .cube look-up tables, as Adobe's specification and DaVinci Resolve have them."""

import math
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vfx.core.color import Array
from vfx.core.errors import TimelineError, brief, located, nearest
from vfx.core.files import read_text
from vfx.effects.imaging.cached import until_changed

_MOST_BYTES = 100_000_000
_LARGEST = {"LUT_1D_SIZE": 65_536, "LUT_3D_SIZE": 129}
_ROW = 4096  # entries in a row of the texture
# How many numbers follow each keyword. FFmpeg too passes over those that have None.
_KEYWORDS = {
    "TITLE": None,
    "LUT_IN_VIDEO_RANGE": None,
    "LUT_OUT_VIDEO_RANGE": None,
    "LUT_1D_SIZE": 1,
    "LUT_3D_SIZE": 1,
    "DOMAIN_MIN": 3,
    "DOMAIN_MAX": 3,
    "LUT_1D_INPUT_RANGE": 2,
    "LUT_3D_INPUT_RANGE": 2,
}
_Header = dict[str, tuple[float, ...]]


class Table(NamedTuple):
    """The nodes along each axis of a table, and the inputs at its first and last ones."""

    size: int  # 0 if the file has no such table
    low: tuple[float, ...]
    high: tuple[float, ...]


class Lut(NamedTuple):
    """A curve for each channel, a cube, or the one and then the other."""

    curve: Table
    cube: Table
    entries: Array  # the curve's and then the cube's, as RGBA floats in rows of 4096


@until_changed
def read_lut(path: Path) -> Lut:
    # A title or a comment may be in any encoding.
    lines = read_text(path, _MOST_BYTES, errors="replace").splitlines()
    header, first = _read_header(path, lines)
    curve, cube = _table(header, "1D"), _table(header, "3D")
    wanted = curve.size + cube.size**3
    if not wanted:
        raise TimelineError(
            f"{path}, line {first + 1}: no LUT_3D_SIZE or LUT_1D_SIZE has come before the table. "
            "Export the LUT again as a .cube file."
        )
    rows = _read_rows(path, lines, first)
    if len(rows) != wanted:
        raise TimelineError(
            f"{path}, line {len(lines)}: the table ends after {len(rows):,} rows, and its size "
            f"calls for {wanted:,}. Export or download the LUT again."
        )
    entries = np.zeros((math.ceil(wanted / _ROW) * _ROW, 4), np.float32)
    entries[:wanted, :3] = rows
    return Lut(curve, cube, entries.reshape(-1, _ROW, 4))


def _words(line: str) -> list[str]:
    return line.partition("#")[0].split()


def _read_header(path: Path, lines: Sequence[str]) -> tuple[_Header, int]:
    """The keywords' values, and the index of the first line of the table."""
    header: _Header = {}
    for index, line in enumerate(lines):
        words = _words(line)
        if not words:
            continue
        if words[0][0] in "+-.0123456789":
            return header, index
        with located(f"{path}, line {index + 1}"):
            _add_keyword(header, words[0].upper(), words[1:])
    raise TimelineError(
        f"{path}, line {max(len(lines), 1)}: the file ends with no table. Export the LUT again."
    )


def _add_keyword(header: _Header, keyword: str, words: Sequence[str]) -> None:
    if keyword not in _KEYWORDS:
        raise TimelineError(f"{brief(keyword)} is not a keyword. {nearest(keyword, _KEYWORDS)}")
    count = _KEYWORDS[keyword]
    if count is None:
        return
    values = _numbers(words, count)
    if header.setdefault(keyword, values) != values:
        raise TimelineError(f"{keyword} is given twice, with different values. Keep one.")
    largest = _LARGEST.get(keyword)
    if largest and not (values[0].is_integer() and 2 <= values[0] <= largest):
        raise TimelineError(f"{keyword} is {values[0]:g}. It must be whole, from 2 to {largest:,}.")
    # DOMAIN_MIN alone says nothing yet, since DOMAIN_MAX usually follows it.
    is_range = keyword.endswith(("_MAX", "_RANGE")) or {"DOMAIN_MIN", "DOMAIN_MAX"} <= header.keys()
    tables = _table(header, "1D"), _table(header, "3D")
    if is_range and any(np.greater_equal(each.low, each.high).any() for each in tables):
        raise TimelineError("the input range is empty. Its least value must be below its greatest.")


def _numbers(words: Sequence[str], count: int) -> tuple[float, ...]:
    if any("," in word for word in words):
        raise TimelineError("it has a comma. Write decimals with a point, and spaces between them.")
    if len(words) != count:
        raise TimelineError(f"it has {len(words)} values where {count} belong.")
    values = []
    for word in words:
        try:
            values.append(float(word))
        except ValueError:
            values.append(math.nan)
        if not abs(values[-1]) < 1e37:
            raise TimelineError(f"{brief(word)} is not a number.")
    return tuple(values)


def _table(header: _Header, dimensions: str) -> Table:
    [size] = header.get(f"LUT_{dimensions}_SIZE", (0,))
    if ends := header.get(f"LUT_{dimensions}_INPUT_RANGE"):
        return Table(int(size), ends[:1] * 3, ends[1:] * 3)
    # A cube that follows a curve gets the curve's results, and not the file's input.
    domain = {} if dimensions == "3D" and "LUT_1D_SIZE" in header else header
    return Table(
        int(size), domain.get("DOMAIN_MIN", (0.0,) * 3), domain.get("DOMAIN_MAX", (1.0,) * 3)
    )


def _read_rows(path: Path, lines: Sequence[str], first: int) -> Array:
    """NumPy reads a good table quickly. Only a bad one is read line by line, to find the fault."""
    with suppress(ValueError):
        rows = np.loadtxt(lines[first:], np.float32, ndmin=2)
        if rows.shape[1] == 3 and np.isfinite(rows).all():
            return rows
    checked = []
    for number, line in enumerate(lines[first:], first + 1):
        with located(f"{path}, line {number}"):
            words = _words(line)
            if words and words[0].upper() in _KEYWORDS:
                raise TimelineError(f"{words[0]} must come before the table. Move it up.")
            if words:
                checked.append(_numbers(words, 3))
    return np.array(checked, np.float32)
