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
from vfx.values.times import Clock, TimeSpec, read_time
from vfx.values.tracks import File, Track, table_named
from vfx.values.units import Amount, Color, Stage, Unit, Vector

Keys = list[dict[str, Any]]
Bounds = tuple[float, float]
UNBOUNDED = (-math.inf, math.inf)


def ramp(first: Any, last: Any, ease: str = "linear") -> str:
    """A value that goes from `first` to `last` over the effect's duration."""
    read_ease(ease)
    ends = (",".join(map(_spell, text.items(end))) for end in (first, last))
    return "..".join(ends) + ("" if ease == "linear" else f"@{ease}")


def _spell(part: Any) -> str:
    return part if isinstance(part, str) else repr(text.number(part)).removesuffix(".0")


def keys(*frames: tuple[Any, Any] | tuple[Any, Any, str]) -> Keys:
    """A value set at moments: each is `(t, value)` or `(t, value, ease)`."""
    for frame in frames:
        if not isinstance(frame, tuple | list) or len(frame) not in (2, 3):
            raise text.not_a(frame, "a key: write (t, value) or (t, value, ease)")
    return [dict(zip(("t", "value", "ease"), frame, strict=False)) for frame in frames]


class Key(NamedTuple):
    time: TimeSpec
    value: Amount
    ease: Ease = EASES["linear"]


class Span(NamedTuple):
    """One instance of an effect on the source's clock."""

    clock: Clock
    start: Fraction
    length: Fraction | None  # None: to an end that is not known

    def frames(self) -> range:
        end = self.clock.duration or self.start
        times = (self.start, end if self.length is None else self.start + self.length)
        return range(
            *(math.ceil(self.clock.frame_at(min(max(t, Fraction(0)), end))) for t in times)
        )

    def progress(self, t: float) -> float:
        """How far through it is, `t` seconds in."""
        length = self.clock.need_duration("progress") if self.length is None else self.length
        return t / float(length or 1)

    def frame(self, t: float) -> int:
        """The source's frame that shows `t` seconds in, though `t` was rounded to a float."""
        return math.floor(self.clock.frame_at(self.start + Fraction(t) + Fraction(1, 10**6)))

    def offset(self, spec: TimeSpec) -> Fraction:
        """A time that counts from the instance's start, in seconds."""
        if spec.relative and self.length is None:
            self.clock.need_duration("a ramp or a percentage on an effect with no end")
        return self.clock.after(self.start, spec, self.length) - self.start


class Curve:
    """A value in effect units, as a function of the seconds since its instance began."""

    def __init__(self, value: Callable[[float], Vector], knots: Sequence[float] | None) -> None:
        """`knots` are the times between which it is smooth; None if they are not known."""
        self.value = value
        self._knots = knots if knots is None else [0.0, *(knot for knot in knots if knot > 0)]
        self._sums: dict[int, dict[int, float]] = {}

    def integral(self, t: float, axis: int = 0) -> float:
        """The area under the curve from 0 to `t`, the same in whatever order it is asked."""
        index = int(t * 4) if self._knots is None else bisect_right(self._knots, t) - 1
        sums = self._sums.setdefault(axis, {0: 0.0})
        for piece in range(len(sums), index + 1):
            area = self._area(self._knot(piece - 1), self._knot(piece), axis)
            sums[piece] = sums[piece - 1] + area
        if self._knots and index == len(self._knots) - 1:
            return sums[index] + self.value(t)[axis] * (t - self._knots[index])
        return sums[index] + self._area(self._knot(index), t, axis)

    def _knot(self, index: int) -> float:
        return index / 4 if self._knots is None else self._knots[index]

    def _area(self, start: float, end: float, axis: int, steps: int = 12) -> float:
        """Two-point Gauss quadrature, which never samples a jump at either end."""
        step, side = (end - start) / steps, 0.5 / math.sqrt(3)
        nodes = (start + step * (i + 0.5 + shift) for i in range(steps) for shift in (-side, side))
        return step / 2 * sum(self.value(node)[axis] for node in nodes)


class Scope(NamedTuple):
    """What an instance gives to a value that is worked out and not keyed."""

    name: str  # of the parameter
    lookup: Callable[[str, float], float]  # a name in an expression, at a time
    track: Track | None = None
    salt: str = ""


@dataclass(frozen=True)
class Animated:
    """A checked value that still needs its source and its instance. It has one of four forms."""

    unit: Unit
    bounds: Bounds
    keys: tuple[Key, ...] = ()
    function: Callable[[float], Any] | None = None
    expressions: tuple[Expression, ...] = ()  # one for each axis or channel
    track: File | Track | None = None

    @property
    def constant(self) -> bool:
        return len(self.keys) == 1

    @property
    def names(self) -> set[str]:
        return {name for expression in self.expressions for name in expression.names}

    def bind(self, stage: Stage, span: Span, scope: Scope | None = None) -> Curve:
        if not self.keys:
            scope = scope or Scope("it", lambda name, t: 0.0)
            function = self.function or self._worked_out(stage, scope)
            return Curve(partial(self._call, function, stage, float(span.start), scope.name), None)
        values = [self.unit.settle(key.value, stage) for key in self.keys]
        if self.constant:
            return Curve(lambda t: values[0], ())
        times = [float(span.offset(key.time)) for key in self.keys]
        if any(later < earlier for earlier, later in pairwise(times)):
            raise TimelineError("its keys are not in order of time. Put the earliest first.")

        def value(t: float) -> Vector:
            index = bisect_right(times, t) - 1
            if not 0 <= index < len(times) - 1:
                return values[max(index, 0)]
            share = self.keys[index].ease((t - times[index]) / (times[index + 1] - times[index]))
            ends = zip(values[index], values[index + 1], strict=True)
            return self._clamp(tuple(a + (b - a) * share for a, b in ends))

        return Curve(value, times)

    def _worked_out(self, stage: Stage, scope: Scope) -> Callable[[float], Any]:
        expressions = self.expressions
        if scope.track and self.track:
            own = text.canonical(scope.name)
            column = next((c for c in (own, "value") if c in scope.track.columns), own)
            names = [f"track.{column}" for column in self.unit.columns or (column,)]
            parts: list[Callable[[float], float]] = [partial(scope.lookup, name) for name in names]
        else:
            names = sorted(self.names - {"t", "px"})
            salts = (f"{scope.salt} {axis}" for axis in range(len(expressions)))
            pixels = self.unit.pixels(stage)
            parts = [
                e.bind(scope.lookup, px, salt)
                for e, px, salt in zip(expressions, pixels, salts, strict=False)
            ]
        for name in names:
            scope.lookup(name, 0)  # so that a missing sound or column shows before any rendering
        arrange = self.unit.tracked if self.track else list
        return lambda t: arrange([part(t) for part in parts]) if len(parts) > 1 else parts[0](t)

    def _call(
        self, function: Callable[[float], Any], stage: Stage, start: float, name: str, t: float
    ) -> Vector:
        try:
            result = function(t)
            if not self.function and isinstance(self.unit, Color):
                result = [min(max(channel, 0), 1) for channel in result]
            return self._clamp(self.unit.settle(self.unit.read(result), stage))
        except Exception as error:
            what = error if isinstance(error, VfxError) else f"its function raised {error!r}."
            raise TimelineError(f"{name}: at {start + t:.3f} s (t = {t:.4g}), {what}") from error

    def _clamp(self, vector: Vector) -> Vector:
        low, high = self.bounds
        return tuple(min(max(part, low), high) for part in vector)


def read_animated(raw: Any, unit: Unit, bounds: Bounds = UNBOUNDED) -> Animated:
    if callable(raw):
        return Animated(unit, bounds, function=raw)
    if track := raw if isinstance(raw, Track) else table_named(raw):
        return Animated(unit, bounds, track=track)

    def amount(written: Any) -> Amount:
        parts = unit.read(written)
        low, high = bounds
        if any(value < low or (value > high and not pixels) for value, pixels in parts):
            raise TimelineError(f"{brief(written)} is out of range. Use {describe(bounds)}.")
        return parts

    if tables := key_tables(raw):
        limits.check_count(len(tables), limits.KEYS, "keys in one value")
        found = [_read_key(table, number, amount) for number, table in enumerate(tables, 1)]
    elif isinstance(raw, str) and ".." in raw:
        found = _read_ramp(raw, amount)
    else:
        try:
            found = [Key(TimeSpec(), amount(raw))]
        except TimelineError:
            parts = text.items(raw)
            named = isinstance(unit, Color) and len(parts) == 1
            if named or not any(isinstance(part, str) and looks_like_one(part) for part in parts):
                raise
            if len(parts) not in unit.counts:
                raise text.not_a(raw, unit.expected) from None
            return Animated(
                unit, bounds, expressions=tuple(Expression(str(part)) for part in parts)
            )
    return Animated(unit, bounds, tuple(found))


def describe(bounds: Bounds) -> str:
    low, high = bounds
    if bounds == UNBOUNDED:
        return ""
    return f"{low:g} or more" if high == math.inf else f"{low:g} to {high:g}"


def key_tables(raw: Any) -> list[Any]:
    """The keys of a keyed value; none for any other."""
    if isinstance(raw, str) and "{" in raw:
        tables = []
        for item in text.items(raw):
            head, pairs = text.assignments(item[1:-1])
            tables.append(dict(pairs) if item[:1] + item[-1:] == "{}" and not head else item)
        return tables
    if isinstance(raw, list | tuple) and any(isinstance(item, Mapping) for item in raw):
        return list(raw)
    return []


def _read_key(table: Any, number: int, amount: Callable[[Any], Amount]) -> Key:
    with located(f"key {number}"):
        if not isinstance(table, Mapping):
            raise text.not_a(table, "a key such as {t = 0, value = 1}")
        fields = {text.canonical(name): value for name, value in table.items()}
        known = ("t", "value", "ease")
        for name in fields.keys() - known:
            raise TimelineError(f"{brief(name)} is not part of a key. {nearest(name, known)}")
        if not {"t", "value"} <= fields.keys():
            raise TimelineError("a key needs both t and value.")
        ease = read_ease(fields.get("ease", "linear"))
        return Key(read_time(fields["t"]), amount(fields["value"]), ease)


def _read_ramp(raw: str, amount: Callable[[Any], Amount]) -> list[Key]:
    if "..." in raw:
        raise TimelineError(f"{brief(raw)} has three dots. A ramp has two, as in 0..0.5.")
    stops, at, name = raw.partition("@")
    ease = read_ease(name if at else "linear")
    values = text.split(stops, "..")
    if len(values) < 2:
        raise text.not_a(raw, "a ramp such as 0..1@out-cubic")
    limits.check_count(len(values), limits.KEYS, "stops in one ramp")
    return [
        Key(TimeSpec(Fraction(100 * index, len(values) - 1), "%"), amount(value), ease)
        for index, value in enumerate(values)
    ]
