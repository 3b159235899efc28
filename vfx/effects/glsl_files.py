"""Finding the GLSL of an effect's class: in shaders/, or beside a user's own Python file."""

import re
from functools import lru_cache
from pathlib import Path

from vfx.core import limits
from vfx.core.errors import TimelineError
from vfx.core.files import Stamp, read_text, shipped, stamp_of
from vfx.effects.declared import Declared
from vfx.effects.glsl import shader_text


def is_users(kind: type) -> bool:
    """Return whether a class was written outside vfx."""
    return not kind.__module__.startswith("vfx.")


def glsl_of(kind: type[Declared]) -> str:
    """Return a class's own GLSL or, if it has none, that of the nearest base class that has."""
    if not is_users(kind):
        return shader_text(kind.name)
    path = glsl_file(kind)
    if path is None:
        raise TimelineError(f"its shader is missing. Write it in {_possible_files(kind)[0]}.")
    return _read(path, stamp_of(path))


def glsl_file(kind: type[Declared]) -> Path | None:
    bases = (base for base in kind.__mro__[:-1] if issubclass(base, Declared))
    paths = (path for base in bases for path in _possible_files(base))
    return next((path for path in paths if path.is_file()), None)


def _possible_files(kind: type[Declared]) -> list[Path]:
    """For `HeatHaze` in effects.py: heathaze.glsl, heat_haze.glsl, HeatHaze.glsl, effects.glsl."""
    if not is_users(kind):
        return [shipped("shaders", f"{kind.name}.glsl")]
    name, source = kind.__name__, kind._defined_in
    with_underscores = re.sub(r"(?<=[a-z\d])(?=[A-Z])", "_", name)
    stems = name.lower(), with_underscores.lower(), name, source.stem
    return [source.with_name(f"{stem}.glsl") for stem in stems]


@lru_cache(maxsize=64)
def _read(path: Path, stamp: Stamp | None) -> str:
    """The stamp is in the cache's key, so that a file is read again once it has been edited."""
    return read_text(path, limits.SHADER_BYTES, errors="replace")
