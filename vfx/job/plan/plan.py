"""A timeline bound to one source: from here on, every time and length is a plain number."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from copy import copy
from fractions import Fraction
from pathlib import Path

import numpy as np

from vfx.core import limits
from vfx.core.errors import Diagnostics, located
from vfx.core.files import require_file
from vfx.core.frame import Box
from vfx.effects.active import ActiveEffect
from vfx.effects.base import Effect, Warp
from vfx.effects.footage import FootageEffect, Retime
from vfx.effects.frame_info import FrameInfo
from vfx.effects.glsl_files import is_users
from vfx.effects.named import pictures_of
from vfx.job.plan.bound import MASKS, BoundEffect, SourceInfo
from vfx.job.plan.instance import Instance
from vfx.job.plan.retiming import Retiming
from vfx.job.plan.schedule import snapped, spans_of
from vfx.job.plan.signals import NEARLY_AN_HOUR
from vfx.job.plan.timetable import Place, Timetable
from vfx.values.curves import Animated
from vfx.values.expressions import SOUND


class Plan:
    """Which effects are active at any time, and with what values."""

    def __init__(
        self, effects: Sequence[Effect], source: SourceInfo, diagnostics: Diagnostics
    ) -> None:
        self.source = source
        self.analysis_notes: list[str] = []  # of what effects chose by looking at the source
        self._count = 0  # of instances
        self._reach = Fraction(0)  # the most that any effect on the footage has
        self._instances: dict[Place, Instance] = {}  # those that were active last
        self._trails: dict[Place, Instance] = {}  # likewise
        # Retimes are bound first, since the others' mattes, tracks and impacts go with the picture.
        self.retiming = Retiming([], source)
        numbered = list(enumerate(effects, 1))
        retimes = [
            self._checked(each, n, diagnostics) for n, each in numbered if isinstance(each, Retime)
        ]
        self.retiming = Retiming(retimes, source)
        others = [
            self._checked(each, n, diagnostics)
            for n, each in numbered
            if not isinstance(each, Retime)
        ]
        self.effects = sorted([*retimes, *others], key=lambda bound: bound.number)

        live = [bound for bound in self.effects if bound.spans]
        self._with_state = [bound for bound in live if bound.effect.stateful]
        self.stateful = bool(self._with_state)
        self.has_footage_effects = any(isinstance(bound.effect, FootageEffect) for bound in live)
        self.has_users_code = any(each.source_files or is_users(type(each)) for each in effects)
        self._timetable = Timetable(live)
        with located("the timeline"):
            busiest = self._timetable.most_at_once()
            limits.check_count(busiest, limits.LIVE_INSTANCES, "instances live at once")

    def _checked(self, effect: Effect, number: int, diagnostics: Diagnostics) -> BoundEffect:
        label = f"{effect.origin.label or f'effect {number}'} ({effect.name})"
        with located(label), effect.explaining_errors():
            bound = self._bound(effect, number, label, diagnostics)
            self._check(bound, diagnostics)
        self._count += len(bound.spans)
        return bound

    def _bound(
        self, effect: Effect, number: int, label: str, diagnostics: Diagnostics
    ) -> BoundEffect:
        source = self.source
        if effect.common("mute"):
            diagnostics.note(f"{label} is muted.")
            return BoundEffect(effect, number, label, [], [], {}, frozenset(), frozenset())
        with located("start"):
            cues = source.signals.cues(
                effect, source.clock, source.stage, diagnostics, label, self.retiming.when_shown
            )
        if isinstance(effect.parsed.start, str):
            cues = snapped(cues, source.nearest_frame, source.clock.duration)
        analysis = effect.parsed.analyze(source.samples)
        chosen = dict(analysis.values)
        if isinstance(effect, Warp) and "edge" not in effect.given and source.transparent:
            chosen["edge"] = "transparent"
        room = limits.INSTANCES - self._count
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
        self.analysis_notes += (f"{label}: {note}" for note in analysis.notes)
        diagnostics.extend((f"{label}: {note}" for note in (*analysis.notes, *clock_notes)), ())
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
        for index in {shortest, longest}:
            self._instances[bound, index] = self._instance(bound, index)
        for span, variant in zip(bound.spans, bound.variants, strict=True):
            if isinstance(variant, FootageEffect):
                self._reach = max(self._reach, variant.parsed.reach(span))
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

    def for_source(self, source: SourceInfo) -> "Plan":
        """The same effects, for a source with the same clock, such as one of another size."""
        plan = copy(self)
        plan.source = source
        plan._instances = {}
        return plan

    def active(self, time: Fraction | float, box: Box | None = None) -> list[ActiveEffect]:
        """The instances that show at `time`, in the order that they apply.

        `box` is where the canvas is on this frame, if `--focus` may have moved it.
        """
        known = self._instances
        places = (
            each
            for each in self._timetable.at(time)
            if not isinstance(each[0].effect, FootageEffect)
        )
        self._instances = {place: known.get(place) or self._instance(*place) for place in places}
        found: list[ActiveEffect] = []
        for instance in self._instances.values():
            if active := instance.at(float(time), tuple(found), box):
                found.append(active)
        return found

    def trails_at(self, time: Fraction) -> list[Instance]:
        """The instances of `trail` that are live at a time."""
        from vfx.effects.builtin.trail import Trail

        known = self._trails
        places = (each for each in self._timetable.at(time) if isinstance(each[0].effect, Trail))
        self._trails = {place: known.get(place) or self._instance(*place) for place in places}
        return list(self._trails.values())

    def _instance(self, bound: BoundEffect, index: int) -> Instance:
        # An effect on the footage is told the moment itself, and so must not look it up again.
        is_drawn = not isinstance(bound.effect, FootageEffect)
        return Instance(
            bound, index, self.source, self.retiming if is_drawn else self.retiming.unshifted
        )

    def earliest_read(self, time: Fraction) -> Fraction:
        """The earliest time of the source that its footage needs, at `time` or later."""
        return self.retiming.earliest(time) - self._reach

    def frames(self) -> list[range]:
        """The frames of a video on which each instance is active."""
        return self._timetable.frames(self.source.clock)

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
        return self._instance(bound, index).params_at(float(within), box=box)

    def still_time(self) -> Fraction:
        """The middle of the first effect that has an end of its own, or that plays out. Else 0."""
        for bound in self.effects:
            if bound.spans:
                span, effect = bound.spans[0], bound.variants[0].parsed
                if span.length and span.end is not None and (effect.duration or effect.end):
                    return (span.start + span.end) / 2
                if effect.plays_for and self.source.is_still:
                    return span.start + (span.length or Fraction(effect.plays_for)) / 2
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
        if all(s.start > last or (s.end is not None and s.end <= first) for s in bound.spans):
            return f"what is written ({written}) falls between two of its instances."
        rate = self.source.clock.rate
        if rate and all(s.length is not None and s.length * rate < 1 for s in bound.spans):
            return "it is so short that it falls between frames."
        if isinstance(bound.effect, FootageEffect) and self.source.is_still:
            return "the source is a still picture, in which nothing moves."
        if isinstance(bound.effect, Retime):
            return "it shows the frames that would show anyway. Give it a longer duration."
        if isinstance(bound.effect, FootageEffect):
            return "nothing moves then, or not where echoes may show."
        if bound.effect.source_files:
            return "with these values it leaves the picture as it is."
        return "it has no strength then, or lies outside the picture or its mask."


def _covers(length: Fraction | None, whole: Fraction | None, rate: Fraction | None) -> bool:
    """Whether a video is as long as the source, to two of the source's frames, or longer."""
    if length is None or whole is None:
        return False
    # A container may have rounded either length to the millisecond.
    return length >= whole - (2 / rate if rate else 0) - Fraction(1, 500)
