"""People and their body points, as a timeline names them: `person`, `person(0.3,0.6).feet`."""

import re
from dataclasses import dataclass

from vfx.core.errors import TimelineError, brief, located, nearest
from vfx.values import text
from vfx.values.units import Amount, Point

BODY_POINTS = (
    "head",
    "chest",
    "hips",
    "left_hand",
    "right_hand",
    "left_foot",
    "right_foot",
    "feet",
)
_PERSON = re.compile(r"(?s)person\s*(?:\((?P<point>.*)\))?(?:\.(?P<part>[\w-]+))?")


@dataclass(frozen=True)
class Person:
    """The person at a point when an effect starts. With no point, everyone in the shot."""

    point: Amount | None = None


@dataclass(frozen=True)
class BodyPoint:
    """A place on one person. If that has no point, it is the largest person in the shot."""

    person: Person
    part: str

    def __str__(self) -> str:
        return f"person.{self.part}"


def person_named(raw: object) -> Person | None:
    """Return a matte's value as a person, if it is one. `person.png` is a file."""
    match = _match(raw)
    if not match:
        return None
    if match["part"] is None:
        return _person(match)
    if text.canonical(match["part"]) in BODY_POINTS:
        raise TimelineError(
            f"{brief(raw)} is a point, and a matte is wanted here. Write person, or give the "
            "point to center or track."
        )
    return None


def body_point_named(raw: object) -> BodyPoint | None:
    """Return a track's value as a body point, if it is one."""
    match = _match(raw)
    if not match:
        return None
    part = text.canonical(match["part"] or "")
    if part not in BODY_POINTS:
        known = [f"person.{each}" for each in BODY_POINTS]
        hint = nearest(f"person.{part}", known) if part else f"Choose from: {', '.join(known)}."
        raise TimelineError(f"{brief(raw)} is not a body point. {hint}")
    return BodyPoint(_person(match), part)


def _match(raw: object) -> re.Match[str] | None:
    return _PERSON.fullmatch(text.tidy(raw)) if isinstance(raw, str) else None


def _person(match: re.Match[str]) -> Person:
    if match["point"] is None:
        return Person()
    with located("person(x,y)"):
        return Person(Point().read(match["point"]))
