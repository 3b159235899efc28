"""Changing an effect's values and keys, in the form in which the user wrote them.

Each edit returns the parameters that it changes. None puts one back to its default.
"""

import math
from fractions import Fraction
from typing import Any

from vfx.core.errors import TimelineError
from vfx.preview.model.selection import Selection
from vfx.values import text, units
from vfx.values.curves import key_tables
from vfx.values.times import read_time
from vfx.values.units import Vector

Changes = dict[str, Any]


def to_seconds(time: Fraction) -> float:
    """Round a time down to a millisecond, so that what starts there shows on that frame."""
    return math.floor(time * 1000) / 1000


def set_value(selection: Selection, name: str, new: Vector) -> Changes:
    """A keyed value gets a key at the playhead. A ramp keeps its shape. A constant is replaced."""
    if selection.is_keyed(name):
        return set_key(selection, name, new)
    _require_editable(selection, name)
    unit = selection.unit(name)
    stops = selection.ramp_stops(name)
    if not stops or isinstance(unit, units.Color):
        return {name: _spelling(unit, new)}
    old = selection.control_value(name) or new
    low, high = selection.effect.params[name].bounds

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
    _, at_sign, ease = selection.effect.raw(name).partition("@")
    return {name: "..".join(written_stops) + at_sign + ease}


def set_key(selection: Selection, name: str, value: Vector) -> Changes:
    """Put a key at the playhead, in place of any that is on that frame."""
    _require_editable(selection, name)
    span = selection.span
    keys = keys_of(selection, name)
    spelling = _spelling(selection.unit(name), value)
    offset = max(selection.time - span.start, Fraction(0))
    half_frame = 1 / span.clock.need_rate() / 2
    key_offsets = [span.offset(read_time(key["t"])) for key in keys]
    for key, key_offset in zip(keys, key_offsets, strict=True):
        if abs(key_offset - offset) < half_frame:
            key["value"] = spelling
            break
    else:
        earlier_count = sum(key_offset < offset for key_offset in key_offsets)
        keys.insert(earlier_count, {"t": to_seconds(offset), "value": spelling})
    return {name: keys}


def move_key(selection: Selection, name: str, index: int, frame: int) -> Changes:
    """Move a key to a frame, or as near to it as the keys on either side allow."""
    span, clock = selection.span, selection.span.clock
    frames = [math.ceil(clock.frame_at(time)) for time in selection.key_times(name)]
    first_frame = math.ceil(clock.frame_at(span.start))
    earliest = frames[index - 1] + 1 if index else first_frame
    latest = frames[index + 1] - 1 if index + 1 < len(frames) else frame
    frame = max(min(frame, latest), earliest)
    if frame == frames[index] or frame in frames:
        return {}
    keys = keys_of(selection, name)
    offset = clock.frame_time(Fraction(frame)) - span.start
    old = read_time(keys[index]["t"])
    if old.unit == "%" and span.length:
        keys[index]["t"] = f"{math.floor(10_000 * offset / span.length) / 100:g}%"
    elif old.unit == "f":
        keys[index]["t"] = f"{frame - first_frame}f"
    else:
        keys[index]["t"] = to_seconds(offset)
    return {name: keys}


def delete_key(selection: Selection, name: str, index: int) -> Changes:
    """The last key to go leaves its value as a constant."""
    keys = keys_of(selection, name)
    deleted = keys.pop(index)
    return {name: keys or deleted["value"]}


def set_ease(selection: Selection, name: str, index: int, ease: str) -> Changes:
    keys = keys_of(selection, name)
    keys[index]["ease"] = ease
    if ease == "linear":
        del keys[index]["ease"]
    return {name: keys}


def keys_of(selection: Selection, name: str) -> list[dict[str, Any]]:
    """Return a value's keys as new tables. A ramp's stops become keys, and a constant has none."""
    raw = selection.effect.raw(name)
    keys = [
        {text.canonical(field): entry for field, entry in table.items()}
        for table in key_tables(raw)
    ]
    stops = selection.ramp_stops(name)
    for index, stop in enumerate(stops):
        percent = 100 * index / (len(stops) - 1)
        key = {"t": f"{percent:g}%", "value": _spelling(selection.unit(name), stop)}
        ease = raw.partition("@")[2].strip()
        if ease and index + 1 < len(stops):
            key["ease"] = ease
        keys.append(key)
    return keys


def _spelling(unit: units.Unit, vector: Vector) -> Any:
    """Return a value as it is best written in a file."""
    if isinstance(unit, units.Color) and 0 <= min(vector) <= max(vector) <= 1:
        channels = vector if vector[3] < 1 else vector[:3]
        return "#" + bytes(round(255 * channel) for channel in channels).hex()
    components = [round(component, 4) for component in vector]
    return components if len(components) > 1 else components[0]


def _require_editable(selection: Selection, name: str) -> None:
    if selection.is_driven(name):
        raise TimelineError(f"{name} follows an expression or a track. Type a value to change it.")
