"""Reading a file once, however many frames ask for it."""

from collections.abc import Callable
from functools import lru_cache, wraps
from pathlib import Path
from typing import TypeVar

from vfx.core.files import stamp_of

_T = TypeVar("_T")


def until_changed(read: Callable[[Path], _T]) -> Callable[[Path], _T]:
    """Keep what a reader gave for each of its last few files, until that file changes."""

    @lru_cache(maxsize=32)
    def kept(path: Path, whole_path: Path, stamp: object) -> _T:
        return read(path)

    return wraps(read)(lambda path: kept(path, path.absolute(), stamp_of(path)))
