"""The selected effect as the controls see it: one instance of it, at the playhead."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from vfx.core.errors import VfxError
from vfx.effects.base import Effect
from vfx.effects.grips import Grip
from vfx.job.plan.bound import BoundEffect
from vfx.job.plan.plan import Plan
from vfx.values import units
from vfx.values.curves import Animated, Span, key_tables
from vfx.values.units import Stage, Vector


@dataclass(frozen=True)
class Selection:
    """Its values are in a timeline's units. It has none if the effect has no instance."""

    written: Effect  # as the timeline has it, without the values of [all]
    bound: BoundEffect
    instance: int
    span: Span
    time: Fraction
    stage: Stage
    values: dict[str, Vector] = field(default_factory=dict)  # at this time
    grips: Sequence[Grip] = ()

    @classmethod
    def at(
        cls, time: Fraction, stage: Stage, written: Effect, bound: BoundEffect, plan: Plan
    ) -> "Selection":
        clock = plan.source.clock
        if not bound.spans:
            return cls(written, bound, 0, Span(clock, Fraction(0), clock.duration), time, stage)
        instance = max(bisect_right(bound.spans, time, key=lambda span: span.start) - 1, 0)
        values = {}
        grips: Sequence[Grip] = ()
        with suppress(VfxError):  # which the picture shows
            params, info = plan.nearest(bound, time, stage.box)
            grips = params.grips()
            passes = params.passes(info)
            for name, param in params.params.items():
                value = params.value_of(name)
                if value is None and passes:  # it was left to the effect to choose
                    value = passes[-1].values.get(name)
                if isinstance(param.kind, units.Unit) and isinstance(value, float | int | tuple):
                    values[name] = to_timeline_units(param.kind, value, stage)
        return cls(written, bound, instance, bound.spans[instance], time, stage, values, grips)

    @property
    def effect(self) -> Effect:
        return self.bound.effect

    def unit(self, name: str) -> units.Unit:
        unit = self.effect.params[name].kind
        assert isinstance(unit, units.Unit)
        return unit

    def control_value(self, name: str) -> Vector | None:
        """Return what a slider stands for: the value now or, where a ramp has run out, its peak."""
        current = self.values.get(name)
        stops = self.ramp_stops(name)
        if not (current and stops) or isinstance(self.unit(name), units.Point | units.Color):
            return current
        peak = max(stops, key=lambda stop: math.hypot(*stop))
        has_run_out = math.hypot(*current) < 0.1 * math.hypot(*peak)
        return peak if has_run_out else current

    def ramp_stops(self, name: str) -> list[Vector]:
        """Return the values of a ramp, or an empty list for a value in any other form."""
        value = self.effect.parsed_values[name]
        if not isinstance(value, Animated) or value.constant or self.is_keyed(name):
            return []
        unit = value.unit
        stops = (unit.finish(unit.to_effect_units(key.value, self.stage)) for key in value.keys)
        return [to_timeline_units(unit, stop, self.stage) for stop in stops]

    def is_keyed(self, name: str) -> bool:
        is_animated = isinstance(self.effect.parsed_values[name], Animated)
        return is_animated and bool(key_tables(self.effect.raw(name)))

    def is_driven(self, name: str) -> bool:
        """Whether a value follows an expression or a track."""
        value = self.effect.parsed_values[name]
        return isinstance(value, Animated) and not value.keys

    def key_times(self, name: str) -> list[Fraction]:
        """Return when a keyed value's keys are, on the source's clock."""
        keys = self.effect.parsed_values[name].keys if self.is_keyed(name) else ()
        return [self.span.start + self.span.offset(key.time) for key in keys]


def to_timeline_units(unit: units.Unit, value: Any, stage: Stage) -> Vector:
    """Convert a value from the units that an effect gets to those that a timeline uses."""
    vector = tuple(value) if isinstance(value, tuple) else (value,)
    if isinstance(unit, units.Point):
        return vector[0] / stage.aspect, vector[1]
    return vector
