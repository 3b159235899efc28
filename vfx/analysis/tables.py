"""Cue lists and tracks, as spreadsheets and editing programs save them."""

import csv
import io
import re
from dataclasses import dataclass
from pathlib import Path

from vfx.core import files, limits
from vfx.core.errors import TimelineError, brief, located
from vfx.values import text
from vfx.values.times import Clock, TimeSpec, read_time
from vfx.values.tracks import Track

# The names that a column of times may have, the best first. The first two are marker exports'.
_MARKERS = ("record_in", "in")
_TIMES = ("time", *_MARKERS, "start", "timecode", "seconds", "timestamp", "t", "frame")
_UNITS = {"ms": "ms", "s": "", "sec": "", "secs": "", "seconds": "", "px": "px", "frames": "f"}
_TIMECODE = r"\d\d[:;]\d\d[:;]\d\d[:;]\d{2,3}"
_DECIMAL = re.compile(r"([-+]?[\d:]+),(\d+(?:e[-+]?\d+)?\s*[a-z%]*)", re.IGNORECASE)
_COMMENT = re.compile(r"#(?![A-Z/0]+[!?]|N/A|##)")  # and not a spreadsheet's error
_EMPTY = {"", "na", "n/a", "nan", "null", "none", "-", "#n/a"}


@dataclass(frozen=True)
class Row:
    line: int
    time: TimeSpec
    cells: dict[str, str]  # those that are not empty


def read_rows(path: Path) -> tuple[list[str], list[Row]]:
    """The names of the columns besides the time, and each row."""
    source = files.read_text(path, limits.TABLE_BYTES, errors="replace")
    with located(str(path)):
        limits.check_count(source.count("\n"), limits.ROWS, "lines")
        lines = _edit_list(source) or _labels(source)
        names, rows = (
            ([], [(n, time, {}) for n, time in lines])
            if lines
            else _columns(source) or _plain(source)
        )
        found = []
        for line, time, cells in rows:
            try:
                found.append(Row(line, read_time(time), cells))
            except TimelineError as error:
                raise TimelineError(f"line {line}: {error}") from None
        if not found:
            raise TimelineError(
                "it has no times. Write one on each line, or under a heading `time`."
            )
    return names, found


_Rows = tuple[list[str], list[tuple[int, str, dict[str, str]]]]


def _numbered(source: str) -> list[tuple[int, str]]:
    lines = enumerate(source.splitlines(), 1)
    return [(number, line) for number, line in lines if line.strip(" \t,;\N{NO-BREAK SPACE}")]


def _edit_list(source: str) -> list[tuple[int, str]]:
    """Resolve's markers: an event's third timecode is its place on the timeline."""
    event = re.compile(rf"\d+\s.*?(?:{_TIMECODE}\s+){{2}}({_TIMECODE})\s+{_TIMECODE}\s*$")
    drops = re.search(r"(?m)^FCM:\s*DROP", source)
    found = ((number, event.match(line[:200])) for number, line in _numbered(source))
    return [(n, f"{m[1][:8]};{m[1][9:]}" if drops else m[1]) for n, m in found if m]


def _labels(source: str) -> list[tuple[int, str]]:
    """Audacity's: a start, an end and a name. A line of frequencies may follow each."""
    lines = [(n, line) for n, line in _numbered(source) if not line.startswith("\\")]
    if not all(
        re.match(r"-?\d+(?:[.,]\d+)?\t-?\d+(?:[.,]\d+)?(?:\t|\s*$)", line) for _, line in lines
    ):
        return []
    return [(number, line.split("\t")[0].replace(",", ".")) for number, line in lines]


def _heading(cell: str) -> tuple[str, str]:
    """A column's name, and the unit that `time (ms)` or `x_px` gives its cells."""
    name = text.canonical(re.sub(r"[()\[\]]", " ", cell).strip(" #"))
    stem, _, unit = name.rpartition("_")
    return (stem, _UNITS[unit]) if stem and unit in _UNITS else (name, "f" * (name == "frame"))


def _columns(source: str) -> _Rows | None:
    best: tuple[int, str, int] | None = None
    for delimiter in ";\t,":
        for number, words in _numbered(source[:20_000])[:20]:
            names = [
                _heading(cell)[0]
                for cell in next(csv.reader([words], delimiter=delimiter, skipinitialspace=True))
            ]
            if set(names) & set(_TIMES) and (not best or len(names) > best[0]):
                best = len(names), delimiter, number
    if not best:
        return None
    _, delimiter, first = best
    body = io.StringIO("\n".join(source.splitlines()[first - 1 :]))
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        (_, head), *records = [
            (first - 1 + reader.line_num, [c.strip() for c in r]) for r in reader
        ]
    except csv.Error as error:
        raise TimelineError(
            f"line {first - 1 + reader.line_num}: {error}. Check its quotes."
        ) from None
    headings = [_heading(cell) for cell in head]
    names = [name for name, _ in headings]
    when = next(name for name in _TIMES if name in names)
    if when not in _MARKERS and (twice := [n for n in names if n and names.count(n) > 1]):
        raise TimelineError(f"it has two columns named {twice[0]}. Keep one.")
    records = [(n, r) for n, r in records if any(r) and r != head and not _COMMENT.match(r[0])]
    decimals = (_DECIMAL.fullmatch(cell) for _, record in records for cell in record)
    commas = delimiter == ";" or any(m and (len(m[2]) != 3 or m[1] == "0") for m in decimals)

    rows = []
    for line, record in records:
        if when not in _MARKERS and any(record[len(head) :]):
            raise TimelineError(
                f"line {line} has more cells than the heading. {text.DECIMAL_COMMA}"
            )
        cells = {}
        for (name, unit), cell in zip(headings, record, strict=False):
            if _DECIMAL.fullmatch(cell) and name not in ("center", "scale", "tile", "scroll"):
                if not commas:
                    raise TimelineError(
                        f"line {line}: {cell} could be a decimal or a thousand. Use a point, or no comma."
                    )
                cell = cell.replace(",", ".")
            if name and cell.casefold() not in _EMPTY:
                cells[name] = cell + unit * bool(re.fullmatch(text.NUMBER, cell))
        time = cells.pop(when, "")
        rows.append((line, time, {} if when in _MARKERS else cells))
    return [] if when in _MARKERS else [name for name in names if name and name != when], rows


def _plain(source: str) -> _Rows:
    lines = [(n, _COMMENT.split(line)[0].strip(" \t,;")) for n, line in _numbered(source)]
    lines = [(number, text.unquote(line)) for number, line in lines if line]
    while lines and re.match(r"(?!end\b)[^\W\d]", lines[0][1]) and len(lines) > 1:
        lines.pop(0)  # a title
    if len(lines) == 1 and not _DECIMAL.fullmatch(lines[0][1]):
        return [], [(lines[0][0], time, {}) for time in re.split(r"\s*,\s*|\s+(?=\d)", lines[0][1])]
    for number, line in lines:
        if "," in line and (len(lines) == 1 or not _DECIMAL.fullmatch(line)):
            raise TimelineError(
                f"line {number}: {brief(line)} is not one time. Give the columns a heading that "
                "has `time` in it, and write decimals with a point."
            )
    return [], [(number, line.replace(",", "."), {}) for number, line in lines]


def read_track(path: Path, clock: Clock, width: float = 1, height: float = 1) -> Track:
    """`width` and `height` are the source's, for cells in `px`. A row with a gap is a lost one."""
    names, rows = read_rows(path)
    numeric = [
        n for n in names if any(re.match(text.NUMBER, row.cells.get(n, "")) for row in rows[:1000])
    ]
    times: list[float] = []
    columns: dict[str, list[float]] = {name: [] for name in numeric}
    needed = [name for name in numeric if name in ("x", "y")]
    with located(str(path)):
        placed = sorted(
            ((float(clock.at(row.time)), row) for row in rows), key=lambda pair: pair[0]
        )
    for time, row in placed:
        whole = all(name in row.cells for name in needed)
        if not whole and not times:
            continue
        times.append(time)
        for name, values in columns.items():
            cell = row.cells.get(name)
            if cell is None or not whole:
                values.append(0.0 if name == "confidence" or not values else values[-1])
                continue
            try:
                value = text.number(cell.removesuffix("px"))
            except TimelineError as error:
                raise TimelineError(f"{path}: line {row.line}: {name}: {error}") from None
            if cell.endswith("px"):
                value /= width if name == "x" else height
            elif name in ("x", "y") and abs(value - 0.5) > 3:
                raise TimelineError(
                    f"{path}: line {row.line}: {name} = {cell} is far outside the picture. "
                    f"Points are fractions from 0 to 1. For pixels, name the column {name}_px."
                )
            values.append(value)
    columns.setdefault("confidence", [1.0] * len(times))
    return Track(times, columns, path)
