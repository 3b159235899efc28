"""The record of what a batch has written, which lets another run take up where it stopped.

A worker leaves its file in a hidden staging folder. The file is recorded before it takes its name,
so no kill can leave an output that the next run would not know for its own.
"""

import json
import os
import shutil
from contextlib import ExitStack, suppress
from pathlib import Path

from filelock import FileLock

from vfx.core import files
from vfx.core.errors import UsageError

NAME = ".vfx-batch.jsonl"
_STAGING = ".vfx-batch-*.part"


class ResumeJournal:
    def __init__(self, folder: Path, overwrite: bool) -> None:
        self._folder = os.path.abspath(folder)
        self._overwrite = overwrite
        self._fingerprints: dict[tuple[str, object], str] = {}
        self._staging_folders: dict[Path, Path] = {}
        self._stack = ExitStack()
        with files.writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
            self._file = self._stack.enter_context((folder / NAME).open("a+b", buffering=0))
            self._file.seek(0)
            text = self._file.read()
            if text and not text.endswith(b"\n"):  # a kill has cut the last line
                self._file.write(b"\n")
        for line in text.splitlines():
            with suppress(ValueError, KeyError, TypeError):
                entry = json.loads(line)
                self._fingerprints[entry["output"], tuple(entry["stamp"])] = entry["recipe"]

    def _name(self, output: Path) -> str:
        return os.path.abspath(output).removeprefix(self._folder + os.sep)

    def fingerprint_of(self, output: Path) -> str | None:
        """Return the fingerprint of what `output` was made from, or None if that is unknown.

        An existing file that is not in the record is an error, unless it may be overwritten.
        """
        stamp = files.stamp_of(output)
        fingerprint = self._fingerprints.get((self._name(output), stamp))
        if stamp and fingerprint is None and not self._overwrite:
            raise UsageError(
                f"{output} exists, and is not as a batch wrote it. Move it, or add --overwrite."
            )
        return fingerprint

    def staging_folder(self, output: Path) -> Path:
        """Return a hidden folder beside the output, and remove those that killed runs left."""
        parent = output.parent
        if parent not in self._staging_folders:
            with files.writing(output):
                parent.mkdir(parents=True, exist_ok=True)
                for old in parent.glob(_STAGING):
                    with suppress(OSError), FileLock(old / "lock", timeout=0):
                        shutil.rmtree(old, ignore_errors=True)
                folder = parent.absolute() / _STAGING.replace("*", os.urandom(6).hex())
                folder.mkdir()
                self._stack.callback(shutil.rmtree, folder, ignore_errors=True)
                self._stack.enter_context(FileLock(folder / "lock"))
            self._staging_folders[parent] = folder
        return self._staging_folders[parent]

    def commit(self, staged: Path, output: Path, fingerprint: str) -> None:
        self.fingerprint_of(output)  # something may have taken the name meanwhile
        entry = {
            "output": self._name(output),
            "stamp": files.stamp_of(staged),
            "recipe": fingerprint,
        }
        with files.writing(output):
            self._file.write(json.dumps(entry).encode() + b"\n")
            files.put_in_place(staged, output)

    def close(self) -> None:
        self._stack.close()
