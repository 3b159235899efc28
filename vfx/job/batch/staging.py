"""The hidden folders in which workers leave finished files, one beside each folder of outputs."""

import os
import shutil
from contextlib import ExitStack, suppress
from pathlib import Path

from filelock import FileLock

from vfx.core import files

_PATTERN = ".vfx-batch-*.part"
_LOCK = "lock"
_LOCK_LOCATION = "lock-location"


class Staging:
    """Makes a batch's staging folders, and removes those that killed batches left.

    A live batch holds a lock in its first folder. Its other folders only say where that is, since
    a lock in each would use up the files that a process may have open.
    """

    def __init__(self) -> None:
        self._name = _PATTERN.replace("*", os.urandom(6).hex())
        self._folders: dict[Path, Path] = {}
        self._locked: Path | None = None
        self._cleanup = ExitStack()

    def folder_for(self, output: Path) -> Path:
        parent = output.parent
        if parent not in self._folders:
            with files.writing(output):
                self._folders[parent] = self._create(parent.absolute())
        return self._folders[parent]

    def close(self) -> None:
        self._cleanup.close()

    def _create(self, parent: Path) -> Path:
        parent.mkdir(parents=True, exist_ok=True)
        for other in parent.glob(_PATTERN):
            if other.name != self._name:
                _remove_if_abandoned(other)
        folder = parent / self._name
        self._cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
        folder.mkdir(exist_ok=True)  # two paths may lead to one folder
        if self._locked:
            (folder / _LOCK_LOCATION).write_bytes(os.fsencode(self._locked.parent))
        else:
            self._cleanup.enter_context(FileLock(folder / _LOCK))
            self._locked = folder
        return folder


def _remove_if_abandoned(folder: Path) -> None:
    locked = folder
    with suppress(OSError):
        locked = Path(os.fsdecode((folder / _LOCK_LOCATION).read_bytes()), folder.name)
    with suppress(OSError):  # among them filelock's Timeout, while the batch is alive
        if os.path.isdir(locked):
            with FileLock(locked / _LOCK, timeout=0):
                pass
        shutil.rmtree(folder, ignore_errors=True)
