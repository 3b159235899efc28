"""The record of what a batch has written, which lets another run take up where it stopped.

A file is recorded before it takes its name, so no kill can leave an output that the next run would
not know for its own.
"""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from vfx.core import files
from vfx.core.errors import UsageError
from vfx.job.batch.items import Item
from vfx.job.batch.paths import RealPaths

NAME = ".vfx-batch.jsonl"


class _Entry(NamedTuple):
    """One line of the record. Its paths count from the record's folder, so a project can move."""

    output: str
    stamp: tuple[int, ...]  # the output's, as it was written
    input: str | None
    fingerprint: str | None  # of everything that shaped the output


def _parse(data: bytes) -> Iterator[_Entry]:
    for line in data.splitlines():
        with suppress(ValueError, KeyError, TypeError):  # a kill may have cut the line
            fields = json.loads(line)
            stamp = tuple(fields["stamp"])
            yield _Entry(fields["output"], stamp, fields.get("input"), fields.get("fingerprint"))


def read_outputs(folder: str) -> dict[str, str | None]:
    """Return the absolute path of each output in a folder's record, with that of its input."""

    def absolute(name: str) -> str:
        return os.path.normpath(os.path.join(folder, name))

    try:
        data = Path(folder, NAME).read_bytes()
    except OSError:
        return {}
    return {absolute(each.output): each.input and absolute(each.input) for each in _parse(data)}


class ResumeJournal:
    """Knows which input each output was made from, and lets only that one replace it."""

    def __init__(self, folder: Path, overwrite: bool) -> None:
        self._folder = os.path.abspath(folder)
        self._overwrite = overwrite
        self._real = RealPaths()
        self._relative_folders: dict[str, str] = {}
        with files.writing(folder / NAME):
            folder.mkdir(parents=True, exist_ok=True)
            self._file = (folder / NAME).open("a+b", buffering=0)
            self._file.seek(0)
            data = self._file.read()
            if data and not data.endswith(b"\n"):
                self._file.write(b"\n")
        self._entries = {(entry.output, entry.stamp): entry for entry in _parse(data)}

    def is_up_to_date(self, item: Item, fingerprint: str) -> bool:
        """Raise if the output exists, and this input may not replace it."""
        entry = self._own_entry(item)
        return entry is not None and entry.fingerprint == fingerprint

    def commit(self, item: Item, staged: Path, fingerprint: str) -> None:
        """Record a finished file, and give it its name."""
        # This asks again, since something may have taken the name meanwhile.
        may_replace = self._own_entry(item) is not None or self._overwrite
        stamp = files.stamp_of(staged) or ()
        entry = _Entry(self._output_name(item), stamp, self._input_name(item), fingerprint)
        with files.writing(item.output):
            self._file.write(json.dumps(entry._asdict()).encode() + b"\n")
            files.put_in_place(staged, item.output, may_replace)

    def close(self) -> None:
        self._file.close()

    def _own_entry(self, item: Item) -> _Entry | None:
        """Return the entry of the existing output if this input made it."""
        stamp = files.stamp_of(item.output)
        if stamp is None:
            return None
        entry = self._entries.get((self._output_name(item), stamp))
        if entry and entry.input == self._input_name(item):
            return entry
        if self._overwrite:
            return None
        if entry is None:
            problem = "is not as a batch wrote it"
        elif entry.input is None:
            problem = "the record does not say which input made it"
        else:
            other = os.path.join(self._real.of_folder(self._folder), entry.input)
            problem = f"was made from another input, {os.path.normpath(other)}"
        raise UsageError(f"{item.output} exists, and {problem}. Move it, or add --overwrite.")

    def _output_name(self, item: Item) -> str:
        return os.path.abspath(item.output).removeprefix(self._folder + os.sep)

    def _input_name(self, item: Item) -> str:
        folder, name = os.path.split(self._real.of(item.input))
        if folder not in self._relative_folders:
            try:
                relative = os.path.relpath(folder, self._real.of_folder(self._folder))
            except ValueError:  # on Windows, no relative path leads to another drive
                relative = folder
            self._relative_folders[folder] = relative
        return os.path.join(self._relative_folders[folder], name)
