"""Changing one value of an effect, in the form in which the user wrote it."""

import math
from fractions import Fraction
from typing import Any

from vfx.core.errors import TimelineError
from vfx.effects.base import Effect
from vfx.values import text, units
from vfx.values.curves import Animated, Span, key_tables
from vfx.values.times import TimeSpec, read_time
from vfx.values.units import Stage, Vector


def written_units(unit: units.Unit, value: Any, stage: Stage) -> Vector:
    """A value as an effect gets it, in the units that a timeline uses."""
    vector = tuple(value) if isinstance(value, tuple) else (value,)
    return (vector[0] / stage.aspect, vector[1]) if isinstance(unit, units.Point) else vector


def _spelled(unit: units.Unit, vector: Vector) -> Any:
    if isinstance(unit, units.Color) and 0 <= min(vector) <= max(vector) <= 1:
        return "#" + bytes(round(255 * part) for part in vector[: 3 + (vector[3] < 1)]).hex()
    parts = [round(part, 4) for part in vector]
    return parts if len(parts) > 1 else parts[0]


def seconds(time: Fraction) -> float:
    """Rounded down to a millisecond, so that what starts there shows on that frame."""
    return math.floor(time * 1000) / 1000


def _stops(effect: Effect, name: str, stage: Stage) -> list[Vector]:
    """A ramp's values; none for any other form."""
    value, raw = effect.checked[name], effect.raw(name)
    if not isinstance(value, Animated) or value.constant or key_tables(raw) or not value.keys:
        return []
    settled = (value.unit.finish(value.unit.settle(key.value, stage)) for key in value.keys)
    return [written_units(value.unit, each, stage) for each in settled]


def _require_plain(effect: Effect, name: str) -> None:
    if effect.checked[name] is not None and not getattr(effect.checked[name], "keys", True):
        raise TimelineError(f"{name} follows an expression or a track. Change it in the file.")


def handle_value(effect: Effect, name: str, current: Vector, stage: Stage) -> Vector:
    """What a slider stands for: the value now or, where a ramp has run out, its peak."""
    stops = _stops(effect, name, stage)
    if not stops or isinstance(effect.params[name].kind, units.Point | units.Color):
        return current
    peak = max(stops, key=lambda stop: math.hypot(*stop))
    return peak if math.hypot(*current) < 0.1 * math.hypot(*peak) else current


def changed(
    effect: Effect, name: str, old: Vector, new: Vector, span: Span, time: Fraction, stage: Stage
) -> Effect:
    """A keyed value gets a key at `time`. A ramp keeps its shape, and a constant is replaced."""
    unit = effect.params[name].kind
    assert isinstance(unit, units.Unit)
    if key_tables(effect.raw(name)):
        return keyed(effect, name, new, span, time, stage)
    _require_plain(effect, name)
    stops = _stops(effect, name, stage)
    if not stops or isinstance(unit, units.Color):
        return effect.replace(**{name: _spelled(unit, new)})
    low, high = effect.params[name].bounds

    def follow(part: float, was: float, now: float) -> float:
        shifts = isinstance(unit, units.Point) or not was
        return min(max(part + now - was if shifts else part * now / was, low), high)

    moved = (_spelled(unit, tuple(map(follow, stop, old, new))) for stop in stops)
    _, at, ease = effect.raw(name).partition("@")
    ramp = "..".join(",".join(f"{part:g}" for part in text.items(stop)) for stop in moved)
    return effect.replace(**{name: ramp + at + ease})


def keyed(
    effect: Effect, name: str, value: Vector, span: Span, time: Fraction, stage: Stage
) -> Effect:
    """With a key at `time`, in place of any that is on that frame."""
    unit, raw = effect.params[name].kind, effect.raw(name)
    assert isinstance(unit, units.Unit)
    _require_plain(effect, name)
    tables = [{text.canonical(part): v for part, v in table.items()} for table in key_tables(raw)]
    stops = _stops(effect, name, stage)
    for number, stop in enumerate(stops):
        share = f"{100 * number / (len(stops) - 1):g}%"
        ease = raw.partition("@")[2].strip() if number + 1 < len(stops) else ""
        tables.append(
            {"t": share, "value": _spelled(unit, stop)} | ({"ease": ease} if ease else {})
        )
    t = max(time - span.start, Fraction(0))
    half_frame = 1 / span.clock.need_rate() / 2
    offsets = [span.offset(read_time(table["t"])) for table in tables]
    near = next((i for i, at in enumerate(offsets) if abs(at - t) < half_frame), None)
    if near is None:
        tables.insert(
            sum(at < t for at in offsets), {"t": seconds(t), "value": _spelled(unit, value)}
        )
    else:
        tables[near]["value"] = _spelled(unit, value)
    return effect.replace(**{name: tables})


def delayed(effect: Effect, frames: int, span: Span) -> Effect:
    """Moved in time by whole frames. Times that were written in frames stay so."""
    clock = span.clock

    def later(spec: TimeSpec) -> float | str:
        frame = round(clock.frame_at(clock.at(spec))) + frames
        return f"{frame}f" if spec.unit == "f" else seconds(clock.frame_time(Fraction(frame)))

    if type(effect.checked["start"]) is not tuple:  # beats, onsets or a cue list
        delay = clock.after(Fraction(0), effect.checked["delay"]) + frames / clock.need_rate()
        return effect.replace(delay=round(float(delay), 3))
    starts = [later(spec) for spec in effect.checked["start"]]
    end = effect.checked["end"]
    return effect.replace(start=starts if len(starts) > 1 else starts[0], end=end and later(end))
