"""How an effect declares a parameter. Checks, uniforms, help and docs all come from here."""

import math
import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

from vfx.core.errors import TimelineError, brief, nearest
from vfx.values import text
from vfx.values.bitmaps import Bitmap, is_in_memory
from vfx.values.curves import UNBOUNDED, Bounds, describe, read_animated
from vfx.values.kinds import Integer, Kind, Number, OptionalMatte, Picture, Switch, choice
from vfx.values.units import Unit

_PYTHON_TYPES = {float: Number, int: Integer, bool: Switch}


@dataclass(eq=False)
class Param:
    """One parameter's declaration. On an effect, it reads as the parameter's value."""

    default: Any
    help: str
    bounds: Bounds = UNBOUNDED
    off: float | None = None
    words: tuple[str, ...] = ()
    name: str = ""
    hinted: bool = False  # its bounds are what a slider should span
    kind: Kind | Unit = field(default_factory=Unit)

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, effect: Any, owner: type) -> Any:
        return self if effect is None else effect.value_of(self.name)

    def snapshot(self, raw: Any) -> Any:
        """Return a caller's value in plain Python, with a copy of each picture that it holds."""
        if type(raw) in (list, tuple):
            return type(raw)(map(self.snapshot, raw))
        if is_in_memory(raw) and not isinstance(self.kind, Unit):
            return Bitmap(raw)
        return text.plain(raw)

    def read(self, raw: Any) -> Any:
        """Check a value as the user wrote it."""
        if isinstance(raw, str) and text.canonical(raw) in self.words:
            return text.canonical(raw)
        if isinstance(self.kind, Unit):
            return read_animated(raw, self.kind, self.bounds)
        value = self.kind.read(raw)
        if self.bounds != UNBOUNDED and not self.bounds[0] <= value <= self.bounds[1]:
            raise TimelineError(f"{brief(raw)} is out of range. Use {describe(self.bounds)}.")
        return value

    @cached_property
    def names_files(self) -> bool:
        """Whether its value is a picture; its words then name built-in ones."""
        return self.kind in (kind_of(Picture), kind_of(OptionalMatte))

    def check_name(self, path: Path) -> None:
        """A missing file with no extension was probably meant for a word, a shape or a person."""
        if path.suffix or os.path.exists(path):
            return
        known = self.words
        if self.kind is kind_of(OptionalMatte):
            known += ("person",)
        elif not self.names_files:
            known += ("person", "rect(left,top,width,height)", "ellipse(left,top,width,height)")
        if known:
            raise TimelineError(f"{brief(path.name)} is not known. {nearest(path.name, known)}")

    @cached_property
    def read_default(self) -> Any:
        return None if self.default is None else self.read(self.default)

    def row(self) -> tuple[str, str, str, str]:
        """Its line in a table: name, unit and range, default, help."""
        unit = ", ".join(filter(None, (self.kind.name, *self.words, describe(self.bounds))))
        default = "" if self.default is None else str(self.default)
        if isinstance(self.default, bool):
            default = default.lower()
        return self.name, unit, default, self.help


def param(
    default: Any,
    help: str,
    *,
    low: float = -math.inf,
    high: float = math.inf,
    off: float | None = None,
    words: tuple[str, ...] = (),
) -> Any:
    """Declare a parameter; its annotation gives its kind.

    A default of None leaves the choice to the effect. At the value `off`, the shader is built
    with a constant in its place, so the feature costs nothing. `words` are taken beside values.
    """
    return Param(default, help, (low, high), off, words)


def kind_of(annotation: Any) -> Kind | Unit:
    if get_origin(annotation) is Literal:
        return choice(get_args(annotation))
    if get_origin(annotation) is Annotated:
        kind: Kind | Unit = get_args(annotation)[1]
        return kind
    if annotation in _PYTHON_TYPES:
        return kind_of(_PYTHON_TYPES[annotation])
    if type(None) in get_args(annotation):  # X | None
        return kind_of(get_args(annotation)[0])
    raise TypeError(
        f"{getattr(annotation, '__name__', annotation)} is not a kind of parameter. "
        "Use one such as vfx.Number, vfx.Length, vfx.Point, vfx.Color or a Literal."
    )
