"""Values measured over the source's time, such as where a ball is."""

import os
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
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
    name = os.fspath(raw) if isinstance(raw, str | os.PathLike) else ""
    return File(name, table=True) if name.lower().endswith(TABLES) and "\0" not in name else None


@dataclass(frozen=True, eq=False, repr=False)
class Track:
    """Columns of numbers, in a timeline's units, at rising times on the source's clock."""

    times: Sequence[float]
    columns: Mapping[str, Sequence[float]]
    path: Path | None = None

    def at(self, column: str, time: float) -> float:
        """Straight between rows, and held before the first and after the last."""
        values, row = self.columns[column], bisect_right(self.times, time) - 1
        if not 0 <= row < len(values) - 1:
            return values[max(row, 0)]
        share = (time - self.times[row]) / (self.times[row + 1] - self.times[row])
        return values[row] + (values[row + 1] - values[row]) * share

    def lost(self) -> list[tuple[float, float]]:
        """The first and last time of each stretch in which the target was not seen."""
        stretches: list[tuple[float, float]] = []
        missing = False
        for time, confidence in zip(self.times, self.columns.get("confidence", ()), strict=False):
            if not confidence:
                stretches.append((stretches.pop()[0] if missing else time, time))
            missing = not confidence
        return stretches

    def save(self, path: files.PathLike, overwrite: bool = False) -> None:
        files.check_output(Path(path), (), overwrite)
        rows = zip(self.times, *self.columns.values(), strict=True)
        lines = [",".join([f"{time:.6f}", *(f"{v:.5f}" for v in rest)]) for time, *rest in rows]
        with files.replacing(Path(path), overwrite) as partial:
            partial.write_text("\n".join([",".join(["time", *self.columns]), *lines, ""]))

    def __repr__(self) -> str:
        return f"Track({self.path or hex(id(self))}, {len(self.times)} rows)"
