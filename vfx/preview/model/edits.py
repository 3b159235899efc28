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


def to_timeline_units(unit: units.Unit, value: Any, stage: Stage) -> Vector:
    """Convert a value from the units that an effect gets to those that a timeline uses."""
    vector = tuple(value) if isinstance(value, tuple) else (value,)
    if isinstance(unit, units.Point):
        return vector[0] / stage.aspect, vector[1]
    return vector


def to_seconds(time: Fraction) -> float:
    """Round a time down to a millisecond, so that what starts there shows on that frame."""
    return math.floor(time * 1000) / 1000


def control_value(effect: Effect, name: str, current: Vector, stage: Stage) -> Vector:
    """Return what a slider stands for: the value now or, where a ramp has run out, its peak."""
    stops = _ramp_stops(effect, name, stage)
    if not stops or isinstance(effect.params[name].kind, units.Point | units.Color):
        return current
    peak = max(stops, key=lambda stop: math.hypot(*stop))
    has_run_out = math.hypot(*current) < 0.1 * math.hypot(*peak)
    return peak if has_run_out else current


def with_value(
    effect: Effect, name: str, old: Vector, new: Vector, span: Span, time: Fraction, stage: Stage
) -> Effect:
    """Return the effect with one value changed from `old` to `new`.

    A keyed value gets a key at `time`. A ramp keeps its shape, and a constant is replaced.
    """
    unit = _unit_of(effect, name)
    if key_tables(effect.raw(name)):
        return with_key(effect, name, new, span, time, stage)
    _require_editable(effect, name)
    stops = _ramp_stops(effect, name, stage)
    if not stops or isinstance(unit, units.Color):
        return effect.replace(**{name: _spelling(unit, new)})
    low, high = effect.params[name].bounds

    def adjust(component: float, before: float, after: float) -> float:
        if isinstance(unit, units.Point) or before == 0:
            adjusted = component + after - before
        else:
            adjusted = component * after / before
        return min(max(adjusted, low), high)

    written_stops = []
    for stop in stops:
        spelling = _spelling(unit, tuple(map(adjust, stop, old, new)))
        written_stops.append(",".join(f"{component:g}" for component in text.items(spelling)))
    _, at_sign, ease = effect.raw(name).partition("@")
    return effect.replace(**{name: "..".join(written_stops) + at_sign + ease})


def with_key(
    effect: Effect, name: str, value: Vector, span: Span, time: Fraction, stage: Stage
) -> Effect:
    """Return the effect with a key at `time`, in place of any that is on that frame."""
    _require_editable(effect, name)
    keys = _as_keys(effect, name, stage)
    spelling = _spelling(_unit_of(effect, name), value)
    offset = max(time - span.start, Fraction(0))
    half_frame = 1 / span.clock.need_rate() / 2
    key_offsets = [span.offset(read_time(key["t"])) for key in keys]
    for key, key_offset in zip(keys, key_offsets, strict=True):
        if abs(key_offset - offset) < half_frame:
            key["value"] = spelling
            break
    else:
        earlier_count = sum(key_offset < offset for key_offset in key_offsets)
        keys.insert(earlier_count, {"t": to_seconds(offset), "value": spelling})
    return effect.replace(**{name: keys})


def with_delay(effect: Effect, frames: int, span: Span) -> Effect:
    """Return the effect moved by whole frames. Times that were written in frames stay so."""
    clock = span.clock

    def later(spec: TimeSpec) -> float | str:
        frame = round(clock.frame_at(clock.at(spec))) + frames
        return f"{frame}f" if spec.unit == "f" else to_seconds(clock.frame_time(Fraction(frame)))

    if (
        type(effect.parsed_values["start"]) is not tuple
    ):  # It starts on beats, onsets or a cue list.
        delay = clock.after(Fraction(0), effect.parsed_values["delay"]) + frames / clock.need_rate()
        return effect.replace(delay=round(float(delay), 3))
    starts = [later(spec) for spec in effect.parsed_values["start"]]
    end = effect.parsed_values["end"]
    return effect.replace(start=starts if len(starts) > 1 else starts[0], end=end and later(end))


def _unit_of(effect: Effect, name: str) -> units.Unit:
    unit = effect.params[name].kind
    assert isinstance(unit, units.Unit)
    return unit


def _spelling(unit: units.Unit, vector: Vector) -> Any:
    """Return a value as it is best written in a file."""
    if isinstance(unit, units.Color) and 0 <= min(vector) <= max(vector) <= 1:
        channels = vector if vector[3] < 1 else vector[:3]
        return "#" + bytes(round(255 * channel) for channel in channels).hex()
    components = [round(component, 4) for component in vector]
    return components if len(components) > 1 else components[0]


def _ramp_stops(effect: Effect, name: str, stage: Stage) -> list[Vector]:
    """Return the values of a ramp, or an empty list for a value in any other form."""
    value = effect.parsed_values[name]
    if not isinstance(value, Animated) or value.constant or key_tables(effect.raw(name)):
        return []
    unit = value.unit
    stops = (unit.finish(unit.to_effect_units(key.value, stage)) for key in value.keys)
    return [to_timeline_units(unit, stop, stage) for stop in stops]


def _as_keys(effect: Effect, name: str, stage: Stage) -> list[dict[str, Any]]:
    """Return a value's keys as new tables. A ramp's stops become keys, and a constant has none."""
    raw = effect.raw(name)
    keys = [
        {text.canonical(field): entry for field, entry in table.items()}
        for table in key_tables(raw)
    ]
    stops = _ramp_stops(effect, name, stage)
    for index, stop in enumerate(stops):
        percent = 100 * index / (len(stops) - 1)
        key = {"t": f"{percent:g}%", "value": _spelling(_unit_of(effect, name), stop)}
        ease = raw.partition("@")[2].strip()
        if ease and index + 1 < len(stops):
            key["ease"] = ease
        keys.append(key)
    return keys


def _require_editable(effect: Effect, name: str) -> None:
    value = effect.parsed_values[name]
    if isinstance(value, Animated) and not value.keys:
        raise TimelineError(f"{name} follows an expression or a track. Change it in the file.")
