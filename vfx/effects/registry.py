"""Effects by name: the built-in ones, and those that installed packages add."""

import sys
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout
from functools import cache
from typing import TYPE_CHECKING

from vfx.core.errors import TimelineError
from vfx.effects import BUILT_IN
from vfx.effects.base import Effect
from vfx.values import text

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

GROUP = "vfx.effects"


def effect_names() -> list[str]:
    """Return every effect's name, with the built-in ones first. No plug-in's code is run."""
    return [*BUILT_IN, *(name for name in _entry_points() if name not in BUILT_IN)]


def effect_class(name: str) -> type[Effect] | None:
    """Return the effect of this name, or None. A plug-in that cannot be loaded is an error."""
    if name in BUILT_IN:  # searching the installed packages would slow every start
        return BUILT_IN[name]
    return _load(name) if name in _entry_points() else None


def effect_classes(warn: Callable[[str], object] = lambda _: None) -> dict[str, type[Effect]]:
    """Return every effect that works, by name. `warn` is told of each plug-in that does not."""
    classes = dict(BUILT_IN)
    for name, entries in _entry_points().items():
        if name in BUILT_IN:
            package = _package_of(entries[0])
            warn(f"{package} adds an effect called {name}, but the built-in one has that name.")
            continue
        try:
            classes[name] = _load(name)
        except TimelineError as error:
            warn(str(error))
    return classes


def saved_name(effect: Effect) -> str:
    """Return the name by which a timeline file finds this effect again."""
    kind = type(effect)
    if effect.source_files or BUILT_IN.get(effect.name) is kind:
        return effect.name
    for name, installed in effect_classes().items():
        if installed is kind:
            return name
    raise TimelineError(
        f"{kind.__name__} is not installed, so a timeline cannot name it. "
        f"Put it in a package, with an entry point in the group {GROUP}."
    )


@cache
def _entry_points() -> Mapping[str, list["EntryPoint"]]:
    from importlib.metadata import entry_points

    found: dict[str, list[EntryPoint]] = {}
    for entry in sorted(entry_points(group=GROUP), key=lambda entry: entry.name):
        found.setdefault(text.canonical(entry.name), []).append(entry)
    return found


def _package_of(entry: "EntryPoint") -> str:
    return entry.dist.name if entry.dist else entry.module


def _load(name: str) -> type[Effect]:
    entry, *rivals = _entry_points()[name]
    if rivals:
        packages = " and ".join(sorted(map(_package_of, (entry, *rivals))))
        raise TimelineError(f"{packages} each add an effect called {name}. Keep one installed.")

    def broken(why: str) -> TimelineError:
        package = _package_of(entry)
        return TimelineError(
            f"The plug-in {name} cannot be loaded from {package}: {why}. "
            f"Repair, upgrade or uninstall {package}."
        )

    try:
        with redirect_stdout(sys.stderr):  # standard output may be a video, or the schema
            kind = entry.load()
    except (Exception, SystemExit) as error:
        raise broken(f"{type(error).__name__}: {str(error).rstrip('.')}") from error
    if not (isinstance(kind, type) and issubclass(kind, Effect)):
        raise broken(f"{entry.value} is not a subclass of vfx.Warp, vfx.Paint or vfx.Effect")
    if kind.__module__.startswith("vfx."):
        raise broken(f"{entry.value} is vfx's own class, and not a subclass of it")
    kind.name = name  # so that messages call it what its user does
    return kind
