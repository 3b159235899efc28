"""A timeline bound to one source: from here on, every time and length is a plain number."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np

from vfx.core import limits
from vfx.core.errors import Diagnostics, located
from vfx.core.files import require_file
from vfx.core.frame import Box
from vfx.effects.active import ActiveEffect
from vfx.effects.base import Effect, Warp
from vfx.effects.frame_info import FrameInfo
from vfx.job.plan.bound import MASKS, BoundEffect, SourceInfo, pictures_of
from vfx.job.plan.instance import Instance
from vfx.job.plan.schedule import snapped, spans_of
from vfx.values.curves import Animated
from vfx.values.expressions import SOUND
from vfx.values.units import Stage

# An editing program's timeline starts at an hour, so a time near that may be a timecode.
NEARLY_AN_HOUR = 3590


class Plan:
    """Which effects are active at any time, and with what values."""

    def __init__(
        self, effects: Sequence[Effect], source: SourceInfo, diagnostics: Diagnostics
    ) -> None:
        self.source = source
        self.effects: list[BoundEffect] = []
        self._places: list[tuple[BoundEffect, int]] = []  # each instance's effect and index
        self._instances: dict[int, Instance] = {}  # those that were active last, by their place
        for number, effect in enumerate(effects, 1):
            label = f"{effect.origin.label or f'effect {number}'} ({effect.name})"
            with located(label), effect.explaining_errors():
                bound = self._bound(effect, number, label, diagnostics)
                self._check(bound, diagnostics)
            self.effects.append(bound)
            self._places += [(bound, index) for index in range(len(bound.spans))]
        self._with_state = [each for each in self.effects if each.spans and each.effect.stateful]
        self.stateful = bool(self._with_state)

        spans = [bound.spans[index] for bound, index in self._places]
        self._starts = np.array([float(span.start) for span in spans])
        ends = (np.inf if span.end is None else float(span.end) for span in spans)
        self._ends = np.fromiter(ends, float)
        ended_by_each_start = np.searchsorted(np.sort(self._ends), np.sort(self._starts), "right")
        busiest = (np.arange(1, len(spans) + 1) - ended_by_each_start).max(initial=0)
        with located("the timeline"):
            limits.check_count(busiest, limits.LIVE_INSTANCES, "instances live at once")

    def _bound(
        self, effect: Effect, number: int, label: str, diagnostics: Diagnostics
    ) -> BoundEffect:
        source = self.source
        if effect.common("mute"):
            diagnostics.note(f"{label} is muted.")
            return BoundEffect(effect, number, label, [], [], {}, frozenset(), frozenset())
        with located("start"):
            cues = source.signals.cues(effect, source.clock, source.stage, diagnostics, label)
        if isinstance(effect.parsed.start, str):
            cues = snapped(cues, source.nearest_frame, source.clock.duration)
        analysis = effect.parsed.analyze(source.samples)
        chosen = dict(analysis.values)
        if isinstance(effect, Warp) and "edge" not in effect.given and source.transparent:
            chosen["edge"] = "transparent"
        room = limits.INSTANCES - len(self._places)
        placed = spans_of(effect, cues, source.clock, source.horizon, room)
        if cues and not placed:
            diagnostics.warn(f"{label} has no starts left: after and end leave out all of them.")
        variants = [variant for _, variant in placed]

        # A cue list's row may name a file of its own. Most rows set at most a place.
        with_files = {
            id(v): v for v in variants if v.given.keys() - effect.given.keys() - {"center"}
        }
        pictures = {found for each in (effect, *with_files.values()) for found in pictures_of(each)}
        for name, path in pictures:
            with located(name):
                effect.params[name].check_name(path)
                require_file(path)
            source.assets.open(path)
        masks = sorted({path for name, path in pictures if name in MASKS})
        on_source_clock, clock_notes = self._mask_clocks(masks, effect.common("mask_clock"))
        for note in (*analysis.notes, *clock_notes):
            diagnostics.note(f"{label}: {note}")
        spans, paths = [span for span, _ in placed], frozenset(path for _, path in pictures)
        return BoundEffect(effect, number, label, spans, variants, chosen, paths, on_source_clock)

    def _mask_clocks(self, masks: Iterable[Path], wanted: str) -> tuple[frozenset[Path], list[str]]:
        """The videos among some masks that start with the source, and a note on each choice."""
        clock, with_source, notes = self.source.clock, set(), []
        for path in masks:
            video = self.source.assets.open(path)
            if video.still or wanted == "effect":
                continue
            if wanted == "source" or _covers(video.clock.duration, clock.duration, clock.rate):
                with_source.add(path)
            if wanted == "auto" and path in with_source:
                notes.append(f"{path.name} starts with the source (mask_clock=source).")
            elif wanted == "auto":
                notes.append(f"{path.name} starts with the effect (mask_clock=effect).")
        return frozenset(with_source), notes

    def _check(self, bound: BoundEffect, diagnostics: Diagnostics) -> None:
        """Find, before rendering, whatever an instance would need and not have."""
        if not bound.spans:
            return
        # Keys in mixed units keep their order in between if they do at both extremes.
        lengths = [float(span.length or np.inf) for span in bound.spans]
        shortest, longest = lengths.index(min(lengths)), lengths.index(max(lengths))
        first_place = len(self._places)
        for index in {shortest, longest}:
            self._instances[first_place + index] = Instance(bound, index, self.source)
        span = bound.spans[longest]
        for name in bound.effect.given:
            value = bound.effect.parsed_values[name]
            if not isinstance(value, Animated):
                continue
            if value.names & set(SOUND) and self.source.signals.sound.is_silent():
                diagnostics.warn(f"{bound.label}: {name} follows the sound, which is silent.")
            last_key = span.offset(value.keys[-1].time) if len(value.keys) > 1 else 0
            if span.length and last_key > span.length:
                diagnostics.warn(
                    f"{bound.label}: {name} has a key at {float(last_key):g} s, which is never "
                    f"reached: the effect lasts {float(span.length):g} s, and keys count from its "
                    "start."
                )

    def on_stage(self, stage: Stage) -> "Plan":
        """The same effects, for a picture of another size."""
        plan = copy(self)
        plan.source = replace(self.source, stage=stage)
        plan._instances = {}
        return plan

    def active(self, time: Fraction | float, box: Box | None = None) -> list[ActiveEffect]:
        """The instances that show at `time`, in the order that they apply.

        `box` is where the canvas is on this frame, if `--focus` may have moved it.
        """
        seconds = float(time)  # equal fractions round to equal floats, so edges stay exact
        places = np.flatnonzero((self._starts <= seconds) & (seconds < self._ends)).tolist()
        known = self._instances
        self._instances = {
            place: known.get(place) or Instance(*self._places[place], self.source)
            for place in places
        }
        found: list[ActiveEffect] = []
        for instance in self._instances.values():
            if active := instance.at(seconds, tuple(found), box):
                found.append(active)
        return found

    def frames(self) -> list[range]:
        """The frames of a video on which each instance is active, by the same test as `active`."""
        clock = self.source.clock
        times = np.array(clock.ticks, float) * clock.tick.numerator / clock.tick.denominator
        firsts, stops = np.searchsorted(times, [self._starts, self._ends]).tolist()
        return list(map(range, firsts, stops))

    def replay_from(self, time: Fraction) -> Fraction:
        """From when every frame must be drawn, for shaders that keep state to be right at `time`."""
        spans = [span for bound in self._with_state for span in bound.spans]
        for span in sorted(spans, key=lambda span: span.start, reverse=True):
            if span.start < time and (span.end is None or time < span.end):
                time = span.start
        return max(time, Fraction(0))

    def nearest(
        self, bound: BoundEffect, time: Fraction, box: Box | None = None
    ) -> tuple[Effect, FrameInfo]:
        """The parameters of an effect's instance that is nearest a time, at that time."""
        index = max(bisect_right(bound.spans, time, key=lambda span: span.start) - 1, 0)
        span = bound.spans[index]
        end = time if span.end is None else span.end
        within = min(max(time, span.start), end)
        return Instance(bound, index, self.source).params_at(float(within), box=box)

    def still_time(self) -> Fraction:
        """The middle of the first effect that has an end of its own, else 0."""
        for bound in self.effects:
            if bound.spans:
                span, effect = bound.spans[0], bound.variants[0].parsed
                if span.length and span.end is not None and (effect.duration or effect.end):
                    return (span.start + span.end) / 2
        return Fraction(0)

    def why_idle(self, bound: BoundEffect, first: Fraction, last: Fraction) -> str:
        """Why an effect that has instances shows on none of the frames from `first` to `last`."""
        written = f"{float(first):g} s" + (f" to {float(last):g} s" if last > first else "")
        start = bound.spans[0].start
        if start > last:
            reason = f"it starts at {float(start):g} s, after what is written ({written})."
            if start > NEARLY_AN_HOUR:
                reason += " If that is a timecode, check --start-timecode."
            return reason
        if all(span.end is not None and span.end <= first for span in bound.spans):
            return f"it ends before what is written ({written})."
        rate = self.source.clock.rate
        if rate and all(s.length is not None and s.length * rate < 1 for s in bound.spans):
            return "it is so short that it falls between frames."
        if bound.effect.source_files:
            return "with these values it leaves the picture as it is."
        return "it has no strength then, or lies outside the picture or its mask."


def _covers(length: Fraction | None, whole: Fraction | None, rate: Fraction | None) -> bool:
    """Whether a video is as long as the source, to two of the source's frames, or longer."""
    if length is None or whole is None:
        return False
    # A container may have rounded either length to the millisecond.
    return length >= whole - (2 / rate if rate else 0) - Fraction(1, 500)
