"""Compares a batch's many paths."""

import os
from pathlib import Path


class RealPaths:
    """Resolves links as `os.path.realpath` does, but only once for each folder."""

    def __init__(self) -> None:
        self._folders: dict[str, str] = {}

    def of_folder(self, folder: str | Path) -> str:
        folder = os.fspath(folder)
        if folder not in self._folders:
            self._folders[folder] = os.path.realpath(folder)
        return self._folders[folder]

    def of(self, path: Path) -> str:
        folder, name = os.path.split(path)
        if name == os.pardir or os.path.islink(path):
            return os.path.realpath(path)
        return os.path.join(self.of_folder(folder), name)


def is_inside(path: str, folder: str, or_same: bool = False) -> bool:
    """Compare two real paths. Unlike `commonpath`, this does not raise across Windows's drives."""
    path = os.path.normcase(path)
    folder = os.path.normcase(folder)
    if path == folder:
        return or_same
    return path.startswith(os.path.join(folder, ""))
