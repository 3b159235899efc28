"""Cue lists and tracks, as spreadsheets and editing programs save them."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from vfx.analysis import markers
from vfx.analysis.markers import Line
from vfx.core import files, limits
from vfx.core.errors import TimelineError, brief, located
from vfx.values import text
from vfx.values.times import Clock, TimeSpec, read_time
from vfx.values.tracks import COLUMNS, Track

# The names that a column of times may have, the best first.
_MARKER_COLUMNS = ("record_in", "in")
_TIME_COLUMNS = (
    "time",
    *_MARKER_COLUMNS,
    "start",
    "timecode",
    "seconds",
    "timestamp",
    "t",
    "frame",
)
_POINT_COLUMNS = ("center", "scale", "tile", "scroll")  # a comma in these separates two numbers
_TEXT_COLUMNS = ("name", "marker_name", "label", "description", "comment", "note", "notes")
_UNITS = {"ms": "ms", "s": "", "sec": "", "secs": "", "seconds": "", "px": "px", "frames": "f"}
_DECIMAL_COMMA = re.compile(r"([-+]?[\d:]+),(\d+(?:e[-+]?\d+)?\s*[a-z%]*)", re.IGNORECASE)
_COMMENT = re.compile(r"#(?![A-Z/0]+[!?]|N/A|##)")  # and not a spreadsheet's error
_EMPTY_CELLS = {"", "na", "n/a", "nan", "null", "none", "-", "#n/a"}
_HEADING_LINES = 20  # the heading must be among this many lines


@dataclass(frozen=True)
class Row:
    """One cue or sample. `cells` has those of its other cells that are not empty."""

    line: int
    time: TimeSpec
    cells: dict[str, str]


class _Column(NamedTuple):
    name: str
    unit: str  # what its plain numbers are in


class _Heading(NamedTuple):
    line: int
    delimiter: str
    names: list[str]


def read_rows(path: Path) -> tuple[list[str], list[Row]]:
    """Return the names of the columns besides the time, and each row."""
    source = files.read_text(path, limits.TABLE_BYTES, errors="replace")
    with located(str(path)):
        limits.check_count(source.count("\n"), limits.ROWS, "lines")
        # str.splitlines would also split at characters that a marker's name may have.
        lines = [Line(*pair) for pair in enumerate(re.split(r"\r\n?|\n", source), 1)]
        names, rows = _parse(lines)
        if not rows:
            raise TimelineError(
                "it has no times. Write one on each line, or under a heading `time`."
            )
    return names, rows


def _parse(lines: list[Line]) -> tuple[list[str], list[Row]]:
    filled = [line for line in lines if line.text.strip(" \t,;\N{NO-BREAK SPACE}")]
    heading = _find_heading(filled)
    names = heading.names if heading else []
    times = markers.edl_times(filled) or markers.audacity_times(filled)
    # What looks like a shorter heading may be the first line of a marker named Start.
    if not times and (_time_column(names) == "in" or len(names) < markers.PREMIERE_COLUMNS):
        times = markers.premiere_times(filled)
    # Audition's heading has a Time Format, and durations that are not meant for an effect.
    if not times and (not names or "time_format" in names):
        times = markers.table_times(filled)
    if not times and heading:
        return _read_table(lines[heading.line - 1 :], heading.delimiter)
    return [], [_row(number, time, {}) for number, time in times or _plain_times(filled)]


def _row(line: int, time: str, cells: dict[str, str]) -> Row:
    try:
        return Row(line, read_time(time), cells)
    except TimelineError as error:
        raise TimelineError(f"line {line}: {error}") from None


def _column(heading: str) -> _Column:
    """Read one cell of a heading, such as `time (ms)` or `x_px`."""
    name = text.canonical(re.sub(r"[()\[\]]", " ", heading).strip(" #"))
    stem, _, unit = name.rpartition("_")
    if stem and unit in _UNITS:
        return _Column(stem, _UNITS[unit])
    return _Column(name, "f" if name == "frame" else "")


def _time_column(names: list[str]) -> str:
    """Return the name of the column of times, or an empty string if there is none."""
    return next((name for name in _TIME_COLUMNS if name in names), "")


def _find_heading(lines: list[Line]) -> _Heading | None:
    """Find the line and the delimiter that give the most columns, one of which is of times."""
    candidates = []
    for line in lines[:_HEADING_LINES]:
        for delimiter in ";\t,":
            cells = markers.split_cells(line.text, delimiter)
            names = [_column(cell).name for cell in cells]
            # A marker may itself be named Start.
            if _time_column(names) and not markers.has_time_cell(cells):
                candidates.append(_Heading(line.number, delimiter, names))
        if markers.is_marker_row(line.text):
            break
    return max(candidates, key=lambda heading: len(heading.names), default=None)


def _records(lines: list[Line], delimiter: str) -> list[tuple[int, list[str]]]:
    """Split consecutive lines into cells, and give each record its line's number."""
    tabs = lines[0].text.rstrip().count("\t")
    if delimiter == "\t" and all(line.count("\t") >= tabs for _, line in lines if line.strip()):
        # Each line is a whole row, so a quote in a name must not join it to the next.
        return [(number, markers.split_cells(line, delimiter)) for number, line in lines]
    texts = (line.text + "\n" for line in lines)
    reader = csv.reader(texts, delimiter=delimiter, skipinitialspace=True, strict=True)
    offset = lines[0].number - 1
    try:
        return [(offset + reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        line = offset + reader.line_num
        raise TimelineError(f"line {line}: {error}. Check its quotes.") from None


def _has_decimal_commas(records: list[tuple[int, list[str]]]) -> bool:
    """Say whether any comma within a number cannot be a thousands separator."""
    for _, cells in records:
        for cell in cells:
            match = _DECIMAL_COMMA.fullmatch(cell)
            if match and (len(match[2]) != 3 or match[1] == "0"):
                return True
    return False


def _read_table(lines: list[Line], delimiter: str) -> tuple[list[str], list[Row]]:
    """Read lines of which the first is the heading."""
    (_, heading), *records = _records(lines, delimiter)
    columns = [_column(cell) for cell in heading]
    names = [column.name for column in columns]
    time_name = _time_column(names)
    time_index = names.index(time_name)
    is_markers = time_name in _MARKER_COLUMNS
    repeated = [name for name in names if name and names.count(name) > 1]
    if repeated and not is_markers:
        raise TimelineError(f"it has two columns named {repeated[0]}. Keep one.")
    records = [
        (line, record)
        for line, record in records
        if any(record) and record != heading and not _is_comment(record, time_index)
    ]
    decimal_commas = delimiter == ";" or _has_decimal_commas(records)

    if is_markers:
        columns = [column if column.name == time_name else _Column("", "") for column in columns]

    rows = []
    for line, record in records:
        if any(record[len(heading) :]) and not is_markers:
            raise TimelineError(
                f"line {line} has more cells than the heading. {text.DECIMAL_COMMA}"
            )
        cells = _read_cells(line, columns, record, decimal_commas)
        time = cells.pop(time_name, "")
        rows.append(_row(line, time, cells))
    return [name for name, _ in columns if name and name != time_name], rows


def _is_comment(record: list[str], time_index: int) -> bool:
    """A name may begin with # too, as in `#1 hit`, but then a time follows in its own column."""
    time = "".join(record[time_index : time_index + 1])
    return bool(_COMMENT.match(record[0])) and not re.match(r"[-+.]?\d", time)


def _read_cells(
    line: int, columns: list[_Column], record: list[str], decimal_commas: bool
) -> dict[str, str]:
    """Return the cells that are not empty, with decimal points and their columns' units."""
    cells = {}
    for (name, unit), cell in zip(columns, record, strict=False):
        if not name:
            continue
        if _DECIMAL_COMMA.fullmatch(cell) and name not in (*_POINT_COLUMNS, *_TEXT_COLUMNS):
            if not decimal_commas:
                raise TimelineError(
                    f"line {line}: {cell} could be a decimal or a thousand. Use a point, or no comma."
                )
            cell = cell.replace(",", ".")
        if unit and re.fullmatch(text.NUMBER, cell):
            cell += unit
        if cell.casefold() not in _EMPTY_CELLS:
            cells[name] = cell
    return cells


def _plain_times(lines: list[Line]) -> list[Line]:
    """Read a list with one time on each line, or with all of them on one."""
    times = []
    for number, line in lines:
        if uncommented := _COMMENT.split(line)[0].strip(" \t,;"):
            times.append(Line(number, text.unquote(uncommented)))
    title = ""
    while len(times) > 1 and re.match(r"(?!end\b)[^\W\d]", times[0].text):
        title = times.pop(0).text
    if len(times) == 1 and not _DECIMAL_COMMA.fullmatch(times[0].text):
        number, line = times[0]
        parts = re.split(r"\s*,\s*|\s+(?=\d)", line)
        # With as many cells as the title, it is a table's one row under an unknown heading.
        if len(parts) == 1 or len(parts) != len(re.split(r"[,\t]", title)):
            return [Line(number, time) for time in parts]
    for number, line in times:
        has_cells = re.search(r"[,\t]", line)
        if has_cells and (len(times) == 1 or not _DECIMAL_COMMA.fullmatch(line)):
            raise TimelineError(
                f"line {number}: {brief(line)} is not one time. Give the columns a heading that "
                "has `time` in it, and write decimals with a point."
            )
    return [Line(number, line.replace(",", ".")) for number, line in times]


def read_track(path: Path, clock: Clock, width: float = 1, height: float = 1) -> Track:
    """Read a table's numeric columns. `width` and `height` are the source's, for cells in `px`.

    In a row that lacks x or y the target is lost: its confidence is 0, and its other values hold.
    """
    names, rows = read_rows(path)
    columns: dict[str, list[float]] = {name: [] for name in names if _holds_values(name, rows)}
    position_names = {"x", "y"} & columns.keys()
    times: list[float] = []
    is_seen: list[float] = []
    with located(str(path)):
        timed_rows = [(float(clock.at(row.time)), row) for row in rows]
        for time, row in sorted(timed_rows, key=lambda pair: pair[0]):
            seen = position_names <= row.cells.keys()
            if not seen and not times:
                continue
            times.append(time)
            is_seen.append(float(seen))
            for name, values in columns.items():
                if seen and name in row.cells:
                    values.append(_track_value(row, name, width if name == "x" else height))
                elif values and name != "confidence":
                    values.append(values[-1])
                else:
                    values.append(0.0)
        if not times:
            raise TimelineError("no row has both x and y. Give each point on one row.")
    columns.setdefault("confidence", is_seen)
    return Track(times, columns, path)


def _holds_values(name: str, rows: list[Row]) -> bool:
    """Whether a column belongs in a track. Notes do not, nor do more times, such as frames."""
    if name in _TEXT_COLUMNS:
        return False
    cells = (row.cells[name] for row in rows if name in row.cells)
    if name in COLUMNS:  # in which a damaged cell is to be reported, and not passed over
        return any(re.match(text.NUMBER, cell) for cell in cells)
    return any(re.fullmatch(rf"{text.NUMBER}(px)?", cell) for cell in cells)


def _track_value(row: Row, name: str, pixels_per_unit: float) -> float:
    cell = row.cells[name]
    try:
        value = text.number(cell.removesuffix("px"))
    except TimelineError as error:
        raise TimelineError(f"line {row.line}: {name}: {error}") from None
    if cell.endswith("px"):
        return value / pixels_per_unit
    if name in ("x", "y") and abs(value - 0.5) > 3:
        raise TimelineError(
            f"line {row.line}: {name} = {cell} is far outside the picture. "
            f"Points are fractions from 0 to 1. For pixels, name the column {name}_px."
        )
    return value
