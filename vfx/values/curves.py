"""Values over time: constants, ramps, keys and callables."""

import math
from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

from vfx.core import limits
from vfx.core.errors import TimelineError, VfxError, brief, located, nearest
from vfx.values import text
from vfx.values.eases import EASES, Ease, read_ease
from vfx.values.expressions import Expression, looks_like_one
from vfx.values.people import BodyPoint, body_point_named
from vfx.values.times import Clock, TimeSpec, read_time
from vfx.values.tracks import File, Track, table_named
from vfx.values.units import Amount, Color, Length, Stage, Unit, Vector

Keys = list[dict[str, Any]]
Bounds = tuple[float, float]
UNBOUNDED = (-math.inf, math.inf)
_PIECES_A_SECOND = 4  # for integrating a curve whose knots are not known


def ramp(first: Any, last: Any, ease: str = "linear") -> str:
    """A value that goes from `first` to `last` over the effect's duration."""
    read_ease(ease)
    ends = (",".join(map(_as_text, text.items(end))) for end in (first, last))
    return "..".join(ends) + ("" if ease == "linear" else f"@{ease}")


def _as_text(part: Any) -> str:
    return part if isinstance(part, str) else repr(text.number(part)).removesuffix(".0")


def keys(*frames: tuple[Any, Any] | tuple[Any, Any, str]) -> Keys:
    """A value set at moments: each is `(t, value)` or `(t, value, ease)`."""
    for frame in frames:
        if not isinstance(frame, tuple | list) or len(frame) not in (2, 3):
            raise text.not_a(frame, "a key: write (t, value) or (t, value, ease)")
    return [dict(zip(("t", "value", "ease"), frame, strict=False)) for frame in frames]


class Key(NamedTuple):
    """A value at a time. Its ease shapes the way to the next key."""

    time: TimeSpec
    value: Amount
    ease: Ease = EASES["linear"]


class Span(NamedTuple):
    """One instance of an effect on the source's clock."""

    clock: Clock
    start: Fraction
    length: Fraction | None  # None: to an end that is not known
    cutoff: Fraction | None = None  # where the end of a series stops it, before its length is up

    @property
    def end(self) -> Fraction | None:
        """When it stops showing, or None if that is not known."""
        if self.cutoff is not None or self.length is None:
            return self.cutoff
        return self.start + self.length

    def frames(self) -> range:
        """Return the source's frames on which the instance is active."""
        source_end = self.clock.duration or self.start
        end = source_end if self.end is None else self.end

        def first_frame_from(time: Fraction) -> int:
            return math.ceil(self.clock.frame_at(min(max(time, Fraction(0)), source_end)))

        return range(first_frame_from(self.start), first_frame_from(end))

    def progress(self, t: float) -> float:
        """Return the fraction of the instance that has passed after `t` seconds."""
        length = self.clock.need_duration("progress") if self.length is None else self.length
        return t / float(length or 1)

    def frame(self, t: float) -> int:
        """Return the source's frame `t` seconds in, though `t` was rounded to a float."""
        return math.floor(self.clock.frame_at(self.start + Fraction(t) + Fraction(1, 10**6)))

    def offset(self, spec: TimeSpec) -> Fraction:
        """Convert a time that counts from the instance's start to seconds."""
        if spec.relative and self.length is None:
            self.clock.need_duration("a ramp or a percentage on an effect with no end")
        return self.clock.after(self.start, spec, self.length) - self.start


class Curve:
    """A value in effect units, as a function of the seconds since its instance began."""

    def __init__(self, value: Callable[[float], Vector], knots: Sequence[float] | None) -> None:
        """`knots` are the times between which it is smooth; None if they are not known."""
        self.value = value
        self._knots = knots if knots is None else [0.0, *(knot for knot in knots if knot > 0)]
        self._areas: dict[int, dict[int, float]] = {}  # for each axis, the area up to each knot

    def integral(self, t: float, axis: int = 0) -> float:
        """Return the area under the curve from 0 to `t`. The order of calls does not matter."""
        index = (
            int(t * _PIECES_A_SECOND) if self._knots is None else bisect_right(self._knots, t) - 1
        )
        areas = self._areas.setdefault(axis, {0: 0.0})
        for piece in range(len(areas), index + 1):
            area = self._area(self._knot(piece - 1), self._knot(piece), axis)
            areas[piece] = areas[piece - 1] + area
        if self._knots and index == len(self._knots) - 1:  # It is constant from the last knot on.
            return areas[index] + self.value(t)[axis] * (t - self._knots[index])
        return areas[index] + self._area(self._knot(index), t, axis)

    def _knot(self, index: int) -> float:
        return index / _PIECES_A_SECOND if self._knots is None else self._knots[index]

    def _area(self, start: float, end: float, axis: int, steps: int = 12) -> float:
        """Integrate by two-point Gauss quadrature, which never samples a jump at either end."""
        step = (end - start) / steps
        shifts = (-0.5 / math.sqrt(3), 0.5 / math.sqrt(3))
        nodes = (start + step * (index + 0.5 + shift) for index in range(steps) for shift in shifts)
        return step / 2 * sum(self.value(node)[axis] for node in nodes)


class Scope(NamedTuple):
    """What an instance provides for a value that follows an expression or a track."""

    name: str  # of the parameter
    lookup: Callable[[str, float], float]  # a name in an expression, at a time
    track: Track | None = None
    salt: str = ""
    require: Callable[[str], object] = lambda name: None  # raises if a name cannot be looked up


@dataclass(frozen=True)
class Animated:
    """A checked value that still needs its source and its instance.

    It has exactly one of keys, a function, expressions and a track. A constant has one key.
    """

    unit: Unit
    bounds: Bounds
    keys: tuple[Key, ...] = ()
    function: Callable[[float], Any] | None = None
    expressions: tuple[Expression, ...] = ()  # one for each axis or channel
    track: File | Track | BodyPoint | None = None

    @property
    def constant(self) -> bool:
        return len(self.keys) == 1

    @property
    def names(self) -> set[str]:
        return {name for expression in self.expressions for name in expression.names}

    def bind(self, stage: Stage, span: Span, scope: Scope | None = None) -> Curve:
        if not self.keys:
            scope = scope or Scope("it", lambda name, t: 0.0)
            function = self.function or self._function_of_time(stage, scope)
            return Curve(partial(self._call, function, stage, float(span.start), scope.name), None)
        values = [self.unit.to_effect_units(key.value, stage) for key in self.keys]
        if self.constant:
            return Curve(lambda t: values[0], ())
        times = [float(span.offset(key.time)) for key in self.keys]
        if any(later < earlier for earlier, later in pairwise(times)):
            raise TimelineError("its keys are not in order of time. Put the earliest first.")

        def value(t: float) -> Vector:
            index = bisect_right(times, t) - 1
            if not 0 <= index < len(times) - 1:
                return values[max(index, 0)]
            progress = (t - times[index]) / (times[index + 1] - times[index])
            eased = self.keys[index].ease(progress)
            ends = zip(values[index], values[index + 1], strict=True)
            return self._clamp(tuple(first + (last - first) * eased for first, last in ends))

        return Curve(value, times)

    def _function_of_time(self, stage: Stage, scope: Scope) -> Callable[[float], Any]:
        """Join the track's columns, or the expressions, into one function like a user's own."""
        axes: list[Callable[[float], float]]
        if scope.track and self.track:
            columns = self.unit.columns or [_column_for(scope.name, scope.track)]
            names = [f"track.{column}" for column in columns]
            axes = [partial(scope.lookup, name) for name in names]
        else:
            names = sorted(self.names - {"t", "px"})
            pairs = zip(self.expressions, self.unit.pixels(stage), strict=False)
            axes = [
                expression.bind(scope.lookup, pixel, f"{scope.salt} {axis}")
                for axis, (expression, pixel) in enumerate(pairs)
            ]
        for name in names:
            scope.require(name)  # so that a missing sound or column shows before any rendering
        if len(axes) == 1:
            return axes[0]
        if self.track:
            return lambda t: self.unit.tracked([axis(t) for axis in axes])
        return lambda t: [axis(t) for axis in axes]

    def _call(
        self, function: Callable[[float], Any], stage: Stage, start: float, name: str, t: float
    ) -> Vector:
        try:
            result = function(t)
            if not self.function and isinstance(self.unit, Color):
                result = [min(max(channel, 0), 1) for channel in result]
            return self._clamp(self.unit.to_effect_units(self.unit.read(result), stage))
        except Exception as error:
            what = error if isinstance(error, VfxError) else f"its function raised {error!r}."
            raise TimelineError(f"{name}: at {start + t:.3f} s (t = {t:.4g}), {what}") from error

    def _clamp(self, vector: Vector) -> Vector:
        low, high = self.bounds
        return tuple(min(max(part, low), high) for part in vector)


def _column_for(parameter: str, track: Track) -> str:
    """The track's column with the parameter's name or, failing that, the one called value."""
    name = text.canonical(parameter)
    return "value" if name not in track.columns and "value" in track.columns else name


def track_named(raw: Any) -> Track | File | BodyPoint | None:
    """Return a value as a track, if it is one or names one."""
    return raw if isinstance(raw, Track) else table_named(raw) or body_point_named(raw)


def read_animated(raw: Any, unit: Unit, bounds: Bounds = UNBOUNDED) -> Animated:
    """Check a value in any of the forms that can change over time."""
    if callable(raw):
        return Animated(unit, bounds, function=raw)
    if track := track_named(raw):
        return Animated(unit, bounds, track=track)
    read_amount = partial(_read_amount, unit, bounds)
    if tables := key_tables(raw):
        limits.check_count(len(tables), limits.KEYS, "keys in one value")
        found = [_read_key(table, number, read_amount) for number, table in enumerate(tables, 1)]
        return Animated(unit, bounds, tuple(found))
    if isinstance(raw, str) and ".." in raw:
        return Animated(unit, bounds, tuple(_read_ramp(raw, read_amount)))
    try:
        return Animated(unit, bounds, (Key(TimeSpec(), read_amount(raw)),))
    except TimelineError:
        parts = text.items(raw)
        is_color_name = isinstance(unit, Color) and len(parts) == 1
        has_expression = any(isinstance(part, str) and looks_like_one(part) for part in parts)
        if is_color_name or not has_expression:
            raise
    if len(parts) not in unit.counts:
        raise text.not_a(raw, unit.expected)
    return Animated(unit, bounds, expressions=tuple(Expression(str(part)) for part in parts))


def _read_amount(unit: Unit, bounds: Bounds, raw: Any) -> Amount:
    amount = unit.read(raw)
    low, high = bounds
    if any(value < low or (value > high and not pixels) for value, pixels in amount):
        message = f"{brief(raw)} is out of range. Use {describe(bounds)}."
        if isinstance(unit, Length) and amount[0].number > high:
            message += f" Lengths are fractions of the height. For pixels, write {brief(raw)}px."
        raise TimelineError(message)
    return amount


def describe(bounds: Bounds) -> str:
    low, high = bounds
    if bounds == UNBOUNDED:
        return ""
    if low == -math.inf:
        return f"{high:.10g} or less"
    return f"{low:.10g} or more" if high == math.inf else f"{low:.10g} to {high:.10g}"


def key_tables(raw: Any) -> list[Any]:
    """Return the keys of a keyed value, or an empty list for a value in any other form."""
    if isinstance(raw, str) and "{" in raw:
        tables = []
        for item in text.items(raw):
            head, pairs = text.assignments(item[1:-1])
            is_table = text.is_bracketed(item, "{}") and not head
            tables.append(dict(pairs) if is_table else item)
        return tables
    if isinstance(raw, list | tuple) and any(isinstance(item, Mapping) for item in raw):
        return list(raw)
    return []


def _read_key(table: Any, number: int, read_amount: Callable[[Any], Amount]) -> Key:
    with located(f"key {number}"):
        if not isinstance(table, Mapping):
            raise text.not_a(table, "a key such as {t = 0, value = 1}")
        fields = {text.canonical(name): value for name, value in table.items()}
        known = ("t", "value", "ease")
        for name in fields:
            if name not in known:
                raise TimelineError(f"{brief(name)} is not part of a key. {nearest(name, known)}")
        if not {"t", "value"} <= fields.keys():
            raise TimelineError("a key needs both t and value.")
        ease = read_ease(fields.get("ease", "linear"))
        return Key(read_time(fields["t"]), read_amount(fields["value"]), ease)


def _read_ramp(raw: str, read_amount: Callable[[Any], Amount]) -> list[Key]:
    if "..." in raw:
        raise TimelineError(f"{brief(raw)} has three dots. A ramp has two, as in 0..0.5.")
    stops, at_sign, ease_name = raw.partition("@")
    ease = read_ease(ease_name if at_sign else "linear")
    values = text.split(stops, "..")
    if len(values) < 2:
        raise text.not_a(raw, "a ramp such as 0..1@out-cubic")
    limits.check_count(len(values), limits.KEYS, "stops in one ramp")
    return [
        Key(TimeSpec(Fraction(100 * index, len(values) - 1), "%"), read_amount(value), ease)
        for index, value in enumerate(values)
    ]
