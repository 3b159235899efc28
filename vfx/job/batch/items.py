"""What a batch is to do: each input, with its output and its timeline."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from vfx.core.errors import UsageError
from vfx.job.batch.paths import RealPaths


class Item(NamedTuple):
    input: Path
    output: Path
    timeline: Path | None = None


def default_output(out_dir: Path, name: str, suffix: str | None) -> Path:
    """Return where an input goes when no output is named for it."""
    output = out_dir / name
    return output.with_suffix(suffix) if suffix else output


def check_outputs(items: Sequence[Item], also_read: Iterable[Path]) -> None:
    """Refuse an output that would replace a file that the batch reads, or another output."""
    real = RealPaths()

    def identity(path: Path) -> str:
        # The usual file systems of Windows and macOS ignore letter case.
        return real.of(path) if sys.platform == "linux" else real.of(path).casefold()

    inputs = {identity(item.input) for item in items}
    other_reads = set(map(identity, also_read))
    items_by_output: dict[str, Item] = {}
    for item in items:
        output = identity(item.output)
        if output in inputs:
            raise UsageError(f"{item.output} is an input of this batch. Write to another folder.")
        if output in other_reads:
            raise UsageError(
                f"{item.output} is read by this batch, so it cannot be the output of {item.input}. "
                "Write to another name or folder."
            )
        if output in items_by_output:
            raise UsageError(
                f"{items_by_output[output].input} and {item.input} would both be written to "
                f"{item.output}. Rename one, or list their outputs in a CSV."
            )
        items_by_output[output] = item
