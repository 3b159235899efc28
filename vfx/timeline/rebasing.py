"""Rewriting the names of files in a value, so that it means the same in another folder."""

import os
from pathlib import Path
from typing import Any

from vfx.effects.params import Param
from vfx.values import text
from vfx.values.curves import Animated
from vfx.values.paths import relative_path
from vfx.values.tracks import File


def rebased_name(name: str, old: Path, new: Path) -> str:
    """Return the name, from the folder `new`, of the file that is called `name` in `old`."""
    if os.path.isabs(name):
        return Path(name).as_posix()
    return relative_path(os.path.realpath(old / name), os.path.realpath(new)).as_posix()


def rebased_value(param: Param, raw: Any, old: Path, new: Path) -> Any:
    """Return a value that was written in the folder `old`, as it must be written in `new`."""
    if old.absolute() == new.absolute():
        return raw
    checked = param.read(raw)
    if isinstance(checked, Animated):
        checked = checked.track
    parts = checked if type(checked) is tuple else (checked,)
    if not any(isinstance(part, File) for part in parts):
        return raw
    spellings = text.items(raw) if len(parts) > 1 else [raw]
    rebased = [
        rebased_name(part.name, old, new) if isinstance(part, File) else spelling
        for part, spelling in zip(parts, spellings, strict=True)
    ]
    return rebased if len(rebased) > 1 else rebased[0]
