"""Values measured over the source's time, such as where a ball is."""

import os
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from vfx.core import files

COLUMNS = ("x", "y", "size", "confidence")
TABLES = (".csv", ".tsv", ".txt", ".edl")


class File(NamedTuple):
    """A file, as the user named it."""

    name: str
    table: bool = False  # a cue list, a track or a material, and not a picture


def table_named(raw: object) -> File | None:
    """Return the value as a file, if it is the name of a table."""
    name = os.fspath(raw) if isinstance(raw, str | os.PathLike) else ""
    return File(name, table=True) if name.lower().endswith(TABLES) and "\0" not in name else None


@dataclass(frozen=True, eq=False, repr=False)
class Track:
    """Columns of numbers, in a timeline's units, at rising times on the source's clock."""

    times: Sequence[float]
    columns: Mapping[str, Sequence[float]]
    path: Path | None = None

    def at(self, column: str, time: float) -> float:
        """Interpolate a column linearly. It holds before the first row and after the last."""
        values = self.columns[column]
        row = bisect_right(self.times, time) - 1
        if not 0 <= row < len(values) - 1:
            return values[max(row, 0)]
        fraction = (time - self.times[row]) / (self.times[row + 1] - self.times[row])
        return values[row] + (values[row + 1] - values[row]) * fraction

    def lost(self) -> list[tuple[float, float]]:
        """Return the first and last time of each stretch in which the target was not seen."""
        rows = zip(self.times, self.columns.get("confidence", ()), strict=False)
        stretches = []
        for is_seen, group in groupby(rows, key=lambda row: bool(row[1])):
            if not is_seen:
                times = [time for time, _ in group]
                stretches.append((times[0], times[-1]))
        return stretches

    def save(self, path: files.PathLike, overwrite: bool = False) -> None:
        files.check_output(Path(path), (), overwrite)
        lines = [",".join(["time", *self.columns])]
        for time, *values in zip(self.times, *self.columns.values(), strict=True):
            lines.append(",".join([f"{time:.6f}", *(f"{value:.5f}" for value in values)]))
        with files.replacing(Path(path), overwrite) as partial:
            partial.write_text("\n".join(lines) + "\n")

    def __repr__(self) -> str:
        return f"Track({self.path or hex(id(self))}, {len(self.times)} rows)"
