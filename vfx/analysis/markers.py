"""The times in editing programs' lists of markers.

Each reader returns the text of every marker's time, or nothing if the lines are not of its kind.
Headings are translated and a marker may have any name, so they go by the shape of the rows.
"""

import csv
import re
from itertools import groupby
from typing import NamedTuple

from vfx.core.errors import TimelineError

_TIMECODE = r"\d\d[:;]\d\d[:;]\d\d[:;]\d{2,3}"
_EDL_EVENT = re.compile(rf"\d+\s.*?(?:{_TIMECODE}\s+){{2}}({_TIMECODE})\s+{_TIMECODE}\s*$")
_AUDACITY_LABEL = re.compile(r"(-?\d+(?:[.,]\d+)?)\t-?\d+(?:[.,]\d+)?(?:\t|\s*$)")
# Premiere Pro does not quote its names, so a row is read from its end: in, out, duration and type.
PREMIERE_COLUMNS = 6
_NEXT_TIMECODE = rf'[\t,;] ?"?({_TIMECODE})"?'
_PREMIERE_ROW_END = re.compile(rf"{_NEXT_TIMECODE * 3}[\t,;][^\t,;:]*[\t,; ]*$")
_TIME_CELL = re.compile(rf"{_TIMECODE}|(?:\d+:)?\d+:\d\d\.\d+")
_DELIMITERS = "\t,;"


class Line(NamedTuple):
    """A line of a file, or a part of one, with the line's number."""

    number: int
    text: str


def edl_times(lines: list[Line]) -> list[Line]:
    """Read an edit decision list, in which an event's third timecode is its place on the timeline."""
    drop_frame = any(re.match(r"FCM:\s*DROP", line.text) for line in lines)
    times = []
    for number, line in lines:
        if event := _EDL_EVENT.match(line[:200]):
            timecode = event[1]
            if drop_frame:
                timecode = f"{timecode[:8]};{timecode[9:]}"
            times.append(Line(number, timecode))
    return times


def audacity_times(lines: list[Line]) -> list[Line]:
    """Read Audacity's labels, which each have a start, an end and a name."""
    times = []
    for number, line in lines:
        if line.startswith("\\"):  # the frequencies of the label above
            continue
        label = _AUDACITY_LABEL.match(line)
        if not label:
            return []
        times.append(Line(number, label[1].replace(",", ".")))
    return times


def has_time_cell(cells: list[str]) -> bool:
    """Say whether any cell is a timecode or a clock's time, as no cell of a heading is."""
    return any(_TIME_CELL.fullmatch(cell) for cell in cells)


def is_marker_row(line: str) -> bool:
    """Say whether a line has two timecodes in neighbouring cells, as a title does not."""
    return bool(re.search(_NEXT_TIMECODE * 2, line))


def split_cells(line: str, delimiter: str) -> list[str]:
    """Split one line. Between tabs, a quote that is left open is part of a name."""
    if delimiter == "\t":
        return [cell.strip().strip('"').strip() for cell in line.split("\t")]
    reader = csv.reader([line[:20_000]], delimiter=delimiter, skipinitialspace=True)
    return [cell.strip() for cell in next(reader)]


def premiere_times(lines: list[Line]) -> list[Line]:
    """Read Premiere Pro's six columns. A line that ends no row is a part of a description."""
    times: list[Line] = []
    has_heading = False
    for number, line in lines:
        if row := _PREMIERE_ROW_END.search(line):
            if not has_heading:
                return []
            times.append(Line(number, row[1]))
        elif not has_heading:
            has_heading = any(
                len(split_cells(line.rstrip("\t,; "), delimiter)) == PREMIERE_COLUMNS
                for delimiter in _DELIMITERS
            )
        elif len(re.findall(_TIMECODE, line)) > 1 and len(line.split("\t")) > 3:
            raise TimelineError(f"line {number}: this marker lacks a timecode. Export it again.")
    return times


def table_times(lines: list[Line]) -> list[Line]:
    """Read any other table of markers, such as Resolve's, Audition's or Avid's."""
    for delimiter in _DELIMITERS:
        # Lines with fewer cells are titles, the rest of a note, or a plain list's.
        records = [record for record in _records(lines, delimiter) if len(record[1]) > 2]
        rows = [(number, cells) for number, cells in records if has_time_cell(cells)]
        if not rows:
            continue
        _, first_cells = records[0]
        if not any(character.isalpha() for character in "".join(first_cells)):
            continue  # a plain list of times on one line
        if {"x", "y"} <= {cell.casefold() for cell in first_cells}:
            return []  # a table of values, which would be lost
        column = _start_column([cells for _, cells in rows])
        if column is None:
            continue
        # A whole row whose time is damaged is kept, so that it is reported.
        first_number, first_row = rows[0]
        return [
            Line(number, "".join(cells[column : column + 1]))
            for number, cells in records
            if has_time_cell(cells) or (number > first_number and len(cells) == len(first_row))
        ]
    return []


def _records(lines: list[Line], delimiter: str) -> list[tuple[int, list[str]]]:
    """Split lines into cells. With commas or semicolons, a quoted note may span several lines."""
    if delimiter == "\t":
        return [(number, split_cells(line, delimiter)) for number, line in lines]
    texts = (line.text for line in lines)
    reader = csv.reader(texts, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        return [(lines[reader.line_num - 1].number, list(map(str.strip, row))) for row in reader]
    except csv.Error:  # quotes that are left open are part of a name
        return [(number, split_cells(line, delimiter)) for number, line in lines]


def _start_column(rows: list[list[str]]) -> int | None:
    """Find the column that places each marker on the timeline, if it is beyond doubt."""

    def holds_times(column: int) -> bool:
        count = sum(has_time_cell(cells[column : column + 1]) for cells in rows)
        return 2 * count >= len(rows)

    def rises(column: int) -> bool:
        times = ["".join(cells[column : column + 1]).zfill(20) for cells in rows]
        return times == sorted(times) and times[0] != times[-1]

    columns = range(max(map(len, rows)))
    runs = [list(run) for is_time, run in groupby(columns, holds_times) if is_time]
    # Four together are the source's in and out and then the timeline's. Of fewer, the start is first.
    starts = [run[2] for run in runs if len(run) >= 4] + [run[0] for run in runs if len(run) >= 2]
    if not starts:
        return runs[0][0] if len(runs) == 1 else None
    # Markers are exported in order, so this gives away columns that have been rearranged.
    if not rises(starts[0]) and any(rises(column) for run in runs for column in run):
        return None
    return starts[0]
