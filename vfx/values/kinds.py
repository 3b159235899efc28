"""The kinds of parameter: what each accepts in Python, and how it is read."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    Generic,
    NamedTuple,
    SupportsFloat,
    SupportsIndex,
    TypeVar,
    Union,
)

from vfx.core import limits
from vfx.core.errors import TimelineError, brief, nearest
from vfx.values import text, units
from vfx.values.bitmaps import Bitmap
from vfx.values.curves import Animated, Keys, read_animated, track_named
from vfx.values.people import BodyPoint, Person, person_named
from vfx.values.times import TimeSpec, read_time
from vfx.values.tracks import File, Track, table_named

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from vfx.core.clip import Clip
    from vfx.values.bitmaps import InMemory


@dataclass(frozen=True)
class Kind:
    """A value that does not change over time."""

    name: str
    read: Callable[[Any], Any]
    words: tuple[str, ...] = ()  # all that it takes, if it is a choice


class Shape(NamedTuple):
    round: bool
    box: tuple[Animated, ...]  # left, top, width, height


def choice(words: Sequence[str]) -> Kind:
    def read(raw: Any) -> str:
        word = text.canonical(raw)
        if word not in words:
            raise TimelineError(f"{brief(raw)} is not known. {nearest(word, words)}")
        return word

    return Kind(", ".join(words), read, tuple(words))


def read_switch(raw: Any) -> bool:
    word = text.canonical(raw)
    if word not in ("true", "yes", "on", "1", "false", "no", "off", "0"):
        raise text.not_a(raw, "true or false")
    return word in ("true", "yes", "on", "1")


def read_integer(raw: Any) -> int:
    value = text.number(raw, "a whole number")
    if not value.is_integer():
        raise text.not_a(raw, "a whole number")
    return int(value)


def read_whole(raw: Any, low: int = 0, high: int = limits.SIDE) -> int:
    value = read_integer(text.tidy(raw).removesuffix("px") if isinstance(raw, str) else raw)
    if not low <= value <= high:
        raise TimelineError(f"{brief(raw)} is out of range. Use {low:,} to {high:,}.")
    return value


def read_sides(raw: Any) -> tuple[int, int]:
    """`WxH`; a side left out is 0."""
    parts = (
        re.split(r"[x\N{MULTIPLICATION SIGN}]", text.tidy(raw))
        if isinstance(raw, str)
        else text.items(raw)
    )
    if len(parts) != 2 or not any(parts):
        raise TimelineError(f"{brief(raw)} is not two numbers with an x between, as in 640x360.")
    across, down = (0 if part in ("", None) else read_whole(part, 1) for part in parts)
    return across, down


def both_sides(
    sides: tuple[int, int], width: float, height: float, multiple: int = 1
) -> tuple[int, int]:
    """Fill in a side that is 0 from a picture's shape, rounded to a multiple of `multiple`."""

    def rounded(side: float) -> int:
        return max(round(side / multiple), 1) * multiple

    across, down = sides
    return across or rounded(down * width / height), down or rounded(across * height / width)


def _read_material(raw: Any) -> File:
    if not str(raw).lower().endswith(".tres"):
        raise text.not_a(raw, "a material saved as a .tres file")
    return _read_file(raw)._replace(table=True)


def _read_starts(raw: Any) -> tuple[TimeSpec, ...] | File:
    if listed := table_named(raw):
        return listed
    if isinstance(raw, str) and raw.strip().isalpha() and text.tidy(raw) != "end":
        hint = nearest(text.tidy(raw), ("beats", "onsets", "impacts"))
        raise TimelineError(f"{brief(raw)} is not a time. {hint}")
    text.refuse_decimal_comma(raw)
    starts = tuple(read_time(item) for item in text.items(raw))
    if not starts:
        raise TimelineError("the list is empty. Give at least one time.")
    return starts


def _read_track(raw: Any) -> Track | File | BodyPoint:
    if track := track_named(raw):
        return track
    raise text.not_a(raw, "a track, such as ball.csv or person.feet")


def _read_fixed_number(raw: Any) -> float:
    return text.number(raw, "a number from 0 to 1")


def _read_file(raw: Any) -> File:
    if not isinstance(raw, str | os.PathLike) or not os.fspath(raw) or "\0" in os.fspath(raw):
        raise text.not_a(raw, "the name of a picture or a video")
    return File(os.fspath(raw))


def read_picture(raw: Any) -> File | Bitmap:
    return raw if isinstance(raw, Bitmap) else _read_file(raw)


def _read_matte(raw: Any) -> Person | File | Bitmap:
    return person_named(raw) or read_picture(raw)


def _read_mask(raw: Any) -> tuple[Shape | Person | File | Bitmap, ...]:
    parts = text.items(raw)
    # A comma is part of a file's name unless every piece could be a mask by itself.
    whole = re.compile(r"(?i)\)$|\.\w+$|^person$")
    if isinstance(raw, str) and not all(map(whole.search, parts)):
        parts = [raw]
    if not 0 < len(parts) <= 100:
        raise TimelineError("a mask has from 1 to 100 parts.")
    return tuple(person_named(part) or _read_shape(part) or read_picture(part) for part in parts)


def _read_shape(raw: Any) -> Shape | None:
    match = re.fullmatch(r"(?s)(\w+)\s*\((.*)\)", raw.strip()) if isinstance(raw, str) else None
    if not match:
        return None
    name = choice(("rect", "ellipse", "person")).read(match[1])
    parts = text.split(match[2])
    if len(parts) != 4:
        raise text.not_a(raw, f"{name}(left,top,width,height)")
    axes = (units.Across(), units.Length()) * 2
    lows = (-1e6, -1e6, 0, 0)
    box = (
        read_animated(part, axis, (low, 1e6))
        for part, axis, low in zip(parts, axes, lows, strict=True)
    )
    return Shape(name == "ellipse", tuple(box))


_Written = TypeVar("_Written", contravariant=True)
_Value = TypeVar("_Value", covariant=True)


class Field(Generic[_Written, _Value]):
    """Tells a type checker how a parameter may be written, and what an effect reads it as."""

    if TYPE_CHECKING:

        def __get__(self, effect: object, owner: type | None = None) -> _Value: ...
        def __set__(self, effect: object, written: _Written | _Value | None) -> None: ...


_Path = str | os.PathLike[str]
_Picture = Union[_Path, "InMemory"]
_Time = SupportsFloat | str  # which NumPy's numbers and arrays are too
_One = SupportsFloat | str
_Number = _One | _Path | Track | Keys | Callable[[float], _One]
_Vector = Union[Sequence[_One], "NDArray[Any]"]
_Many = _Vector | _Path | Track | Keys | Callable[[float], _One | _Vector]
_Xy = tuple[float, float]
_TIME = Kind("time", read_time)
_INTEGER = Kind("whole number", read_integer)
_PICTURE = Kind("picture or video", read_picture)

# Kinds that hold one value for a whole instance.
Time = Annotated[Field[_Time, TimeSpec], _TIME]
Starts = Annotated[
    Field[_Time | Sequence[_Time] | _Path, tuple[TimeSpec, ...] | File | str],
    Kind("time, list, cue file", _read_starts),
]
FixedNumber = Annotated[Field[SupportsFloat, float], Kind("fixed number", _read_fixed_number)]
Switch = Annotated[bool, Kind("true, false", read_switch)]
Integer = Annotated[Field[SupportsIndex, int], _INTEGER]
Picture = Annotated[Field[_Picture, "Clip"], _PICTURE]

# Kinds that take ramps, keys, expressions and tracks.
Number = Annotated[Field[_Number, float], units.Unit()]
Angle = Annotated[Field[_Number, float], units.Angle()]
Pixels = Annotated[Field[_Number, float], units.Pixels()]
Length = Annotated[Field[_Number, float], units.Length()]
Pair = Annotated[Field[_One | _Many, _Xy], units.Pair()]
Lengths = Annotated[Field[_One | _Many, _Xy], units.Lengths()]
Point = Annotated[Field[_Many, _Xy], units.Point()]
Color = Annotated[Field[_Many, units.Rgba], units.Color()]
ColorOrWord = Annotated[Field[_Many, units.Rgba | str], units.Color()]

# Kinds whose default is None. With `Kind | None` a type checker would not know how to write one.
OptionalTime = Annotated[Field[_Time, TimeSpec | None], _TIME]
OptionalInteger = Annotated[Field[SupportsIndex, int | None], _INTEGER]
OptionalTrack = Annotated[
    Field[_Path | Track, Track | File | BodyPoint | None],
    Kind("track file, body point", _read_track),
]
OptionalPicture = Annotated[Field[_Picture, "Clip | None"], _PICTURE]
OptionalMatte = Annotated[
    Field[_Picture, "Clip | None"], Kind("picture, video, person", _read_matte)
]
OptionalMask = Annotated[
    Field[_Picture | Sequence[_Picture], tuple[Shape | Person | File | Bitmap, ...] | None],
    Kind("mask", _read_mask),
]
OptionalResolution = Annotated[
    Field[str | tuple[int, int], tuple[int, int] | None], Kind("WxH", read_sides)
]
OptionalMaterial = Annotated[Field[_Path, File | None], Kind(".tres file", _read_material)]
OptionalNumber = Annotated[Field[_Number, float | None], units.Unit()]
OptionalAngle = Annotated[Field[_Number, float | None], units.Angle()]
OptionalLength = Annotated[Field[_Number, float | None], units.Length()]
OptionalPair = Annotated[Field[_One | _Many, _Xy | None], units.Pair()]
OptionalLengths = Annotated[Field[_One | _Many, _Xy | None], units.Lengths()]
OptionalColor = Annotated[Field[_Many, units.Rgba | None], units.Color()]
