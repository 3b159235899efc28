"""Finding the GLSL of an effect's class: in shaders/, or beside a user's own Python file."""

import re
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from vfx.core.errors import TimelineError
from vfx.core.files import Stamp, shipped, stamp_of
from vfx.effects.declared import Declared
from vfx.effects.glsl import shader_text

if TYPE_CHECKING:
    from vfx.effects.dialects.listing import Listing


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
    return _read(path, stamp_of(path))[1]


def explain(kind: type[Declared], log: str) -> str:
    """Return the first error in a compiler's log, at its line of the effect's own file."""
    from vfx.effects.dialects.listing import Listing

    path = glsl_file(kind)
    listing = _read(path, stamp_of(path))[0] if path else Listing.of(kind._defined_in, "")
    return listing.explain(log)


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
def _read(path: Path, stamp: Stamp | None) -> tuple["Listing", str]:
    """Return a file's listing and its code. With the stamp in the key, an edit is noticed."""
    from vfx.effects.dialects.listing import Listing, text_of

    listing = Listing.of(path, text_of(path))
    return listing, listing.numbered
