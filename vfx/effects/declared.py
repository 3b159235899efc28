"""An unchangeable set of parameters, as the user wrote them and as they were parsed."""

from collections.abc import Mapping
from functools import cached_property
from inspect import currentframe, get_annotations
from pathlib import Path
from types import MappingProxyType
from typing import Any, ClassVar, NamedTuple, Self, dataclass_transform

from vfx.core.errors import TimelineError, brief, located, nearest
from vfx.effects.params import Param, kind_of
from vfx.values import text
from vfx.values.curves import Animated
from vfx.values.people import BodyPoint, Person
from vfx.values.tracks import File


class Origin(NamedTuple):
    """Where an effect was written."""

    label: str = ""
    folder: Path = Path()  # that its paths are relative to
    table: int | None = None  # its place in its file


def _globals_around(kind: type) -> dict[str, Any]:
    """Return the globals of the code that is defining a class, which need not be in sys.modules."""
    frame = currentframe()
    while frame and frame.f_globals.get("__name__") != kind.__module__:
        frame = frame.f_back
    return frame.f_globals if frame else {}


# If it were declared frozen, mypy would read an inherited parameter as it may be written.
@dataclass_transform(kw_only_default=True, eq_default=False)
class Declared:
    """The parameters that a subclass declares with `param`, each readable as an attribute.

    On the object that a user makes, an attribute is the value as it was written. `parsed` and
    `with_values` give copies on which it has its declared type.
    """

    params: ClassVar[Mapping[str, Param]] = {}
    name: ClassVar[str] = ""
    given: Mapping[str, Any]
    parsed_values: Mapping[str, Any]
    origin: Origin
    _values: Mapping[str, Any] | None = None
    _defined_in: ClassVar[Path]  # its Python file

    def __init_subclass__(cls) -> None:
        cls._check_names()
        cls.name = cls.__name__.lower()
        scope = _globals_around(cls)
        # A notebook has no file, and stands for one in the working folder.
        cls._defined_in = Path(scope.get("__file__") or cls.name).absolute()
        cls._read_annotations(scope)
        cls.params = {
            name: getattr(cls, name)
            for owner in cls.__mro__
            for name, value in vars(owner).items()
            if isinstance(value, Param)
        }

    @classmethod
    def _read_annotations(cls, scope: dict[str, Any]) -> None:
        """Give each parameter that this class declares its kind."""
        annotations = get_annotations(cls)
        for name, declared in vars(cls).items():
            if not isinstance(declared, Param):
                continue
            annotation = annotations.get(name, float)
            try:
                if isinstance(annotation, str):  # under `from __future__ import annotations`
                    annotation = eval(annotation, scope)
                declared.kind = kind_of(annotation)
            except (NameError, AttributeError, TypeError) as error:
                raise TypeError(f"{cls.__name__}.{name}: {error}") from None

    @classmethod
    def _check_names(cls) -> None:
        taken = {"given", "parsed_values", "origin"}
        for base in cls.__mro__[1:]:
            taken.update(name for name, kept in vars(base).items() if not isinstance(kept, Param))
        for name, value in vars(cls).items():
            if isinstance(value, Param) and name in taken:
                raise TypeError(
                    f"{cls.__name__}.{name}: every effect already has a {name}. "
                    "Give the parameter another name."
                )

    def __init__(self, **given: Any) -> None:
        with located(self.name):
            self._fill(given, Origin())

    def _fill(self, written: Mapping[str, Any], origin: Origin) -> None:
        given: dict[str, Any] = {}
        parsed = {name: declared.read_default for name, declared in self.params.items()}
        for spelling, raw in written.items():
            name = self.known(spelling)
            if name in given:
                raise TimelineError(f"{name} is given twice. Keep one.")
            if raw is not None:
                with located(name):
                    given[name] = self.params[name].snapshot(raw)
                    parsed[name] = self.params[name].read(given[name])
        self._refuse_conflicts(given, parsed)
        parsed |= self._implied(given, parsed)
        vars(self).update(given=MappingProxyType(given), parsed_values=parsed, origin=origin)

    def _refuse_conflicts(self, given: Mapping[str, Any], parsed: Mapping[str, Any]) -> None:
        """Raise if some of the parameters make no sense together."""

    def _implied(self, given: Mapping[str, Any], parsed: Mapping[str, Any]) -> dict[str, Any]:
        """The parsed values that follow from other parameters."""
        return {}

    def known(self, spelling: str) -> str:
        """The declared name of the parameter that a user wrote as `spelling`."""
        if spelling in self.params:
            return spelling
        name = text.canonical(spelling)
        for declared in self.params:
            if text.canonical(declared) == name:
                return declared
        raise TimelineError(f"it has no parameter {brief(spelling)}. {nearest(name, self.params)}")

    def raw(self, name: str) -> Any:
        """A parameter as it was written, or else its default."""
        return self.given.get(name, self.params[name].default)

    def value_of(self, name: str) -> Any:
        """A parameter by its name, for code that works on any effect."""
        return self.raw(name) if self._values is None else self._values[name]

    @cached_property
    def parsed(self) -> Self:
        """A copy on which the parameters that cannot change over time have their declared types."""
        return self.with_values(self.parsed_values)

    @cached_property
    def named_parts(self) -> list[tuple[str, str | File | Person | BodyPoint]]:
        """The words, files and people in its parsed values, each with its parameter's name."""
        found = []
        for name, value in self.parsed_values.items():
            if isinstance(value, Animated):
                value = value.track
            for part in value if type(value) is tuple and name != "start" else (value,):
                if isinstance(part, str | File | Person | BodyPoint):
                    found.append((name, part))
        return found

    def with_values(self, values: Mapping[str, Any]) -> Self:
        """A copy whose parameters read as `values`, which has an entry for each."""
        return self._copy(_values=values)

    @classmethod
    def written(cls, given: Mapping[str, Any], origin: Origin) -> Self:
        effect = cls.__new__(cls)
        with located(f"{origin.label} ({cls.name})" if origin.label else cls.name):
            effect._fill(given, origin)
        return effect

    def replace(self, **changes: Any) -> Self:
        """A copy with some parameters changed. None puts one back to its default."""
        renamed = {self.known(name): value for name, value in changes.items()}
        return self._made({**self.given, **renamed})

    def _made(self, given: Mapping[str, Any]) -> Self:
        return self.written(given, self.origin)

    def rooted(self) -> Self:
        """The same effect, whose files are found from any working folder."""
        return self._copy(origin=self.origin._replace(folder=self.origin.folder.absolute()))

    def _copy(self, **state: Any) -> Self:
        effect = object.__new__(type(self))
        vars(effect).update(vars(self), **state)
        for cached in ("parsed", "named_parts"):
            vars(effect).pop(cached, None)
        return effect

    def varied(self, values: Mapping[str, Any], folder: Path) -> Self:
        """A copy with the values of a cue list's row, whose files are in `folder`.

        Unlike `replace` it parses only `values`, since a list may have thousands of rows.
        """
        parsed, given = dict(self.parsed_values), {**self.given, **values}
        for name in self._implied(self.given, parsed):  # which the row may no longer imply
            parsed[name] = self.params[name].read_default
        with_absolute_paths = dict(given)
        for name, raw in values.items():
            with located(name):
                value = self.params[name].read(raw)
            if isinstance(value, File):
                value = value._replace(name=str(folder.absolute() / value.name))
                with_absolute_paths[name] = value.name
            parsed[name] = value
        parsed |= self._implied(with_absolute_paths, parsed)
        return self._copy(given=given, parsed_values=parsed)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"An effect cannot be changed. Use effect.replace({name}=...).")

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and repr(other) == repr(self)

    def __hash__(self) -> int:
        return hash(repr(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return self.written, (dict(self.given), self.origin)

    def _arguments(self) -> list[str]:
        return [f"{name}={self.given[name]!r}" for name in self.params if name in self.given]

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(self._arguments())})"
