"""Paths as they are written in a timeline or shown to the user."""

import os
from pathlib import Path

from vfx.core.files import PathLike


def relative_path(path: PathLike, folder: PathLike = os.curdir) -> Path:
    """The way to `path` from `folder`, or its full path if Windows has it on another drive."""
    try:
        return Path(os.path.relpath(path, folder))
    except ValueError:
        return Path(os.path.abspath(path))
