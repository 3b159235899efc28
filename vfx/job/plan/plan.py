"""A timeline bound to one source: from here on, every time and length is a plain number."""

from bisect import bisect_right
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from vfx.core import limits
from vfx.core.errors import Diagnostics, located
from vfx.core.files import require_file
from vfx.effects.base import Effect
from vfx.effects.moment import ActiveEffect, Moment
from vfx.job.plan.instance import BoundEffect, Instance, Pictures, SourceInfo, files_of
from vfx.job.plan.schedule import spans_of
from vfx.values.curves import Animated, Span
from vfx.values.expressions import SOUND


class Plan:
    """Which effects are live at any time, and with what values."""

    def __init__(
        self, effects: Sequence[Effect], facts: SourceInfo, diagnostics: Diagnostics
    ) -> None:
        self.facts = facts
        self.lanes: list[BoundEffect] = []
        self._places: list[tuple[BoundEffect, int]] = []
        self._instances: dict[int, Instance] = {}
        for number, effect in enumerate(effects, 1):
            label = f"{effect.origin.label or f'effect {number}'} ({effect.name})"
            with located(label):
                lane = self._lane(effect, label, diagnostics)
                self._try_out(lane, diagnostics)
            self.lanes.append(lane)
            self._places += [(lane, index) for index in range(len(lane.spans))]
        spans = [lane.spans[index] for lane, index in self._places]
        self._starts = np.array([float(span.start) for span in spans])
        ends = (np.inf if s.length is None else float(s.start + s.length) for s in spans)
        self._ends = np.fromiter(ends, float)
        over = np.searchsorted(np.sort(self._ends), np.sort(self._starts), "right")
        busiest = (np.arange(1, len(spans) + 1) - over).max(initial=0)
        with located("the timeline"):
            limits.check_count(busiest, limits.LIVE_INSTANCES, "instances live at once")

    def _lane(self, effect: Effect, label: str, diagnostics: Diagnostics) -> BoundEffect:
        facts = self.facts
        with located("start"):
            cues = facts.signals.cues(effect, facts.clock, diagnostics, label)
        settled = dict(
            effect.settle(facts.samples, lambda text: diagnostics.note(f"{label}: {text}"))
        )
        placed = spans_of(cues, facts.clock, facts.horizon, limits.INSTANCES - len(self._places))
        pictures = set()
        filed = {
            id(each): each
            for _, each in placed
            if each.given.keys() - effect.given.keys() - {"center"}
        }
        for name, path in {found for each in (effect, *filed.values()) for found in files_of(each)}:
            with located(name):
                effect.params[name].check_name(path)
                require_file(path)
            pictures.add(path)
        spans, variants = [span for span, _ in placed], [each for _, each in placed]
        return BoundEffect(effect, label, spans, variants, settled, frozenset(pictures))

    def _try_out(self, lane: BoundEffect, diagnostics: Diagnostics) -> None:
        """Find, before rendering, whatever an instance would need and not have."""
        spans = lane.spans
        if not spans:
            return
        # Keys in mixed units keep their order in between if they do at both extremes.
        lengths = [float(span.length or np.inf) for span in spans]
        for index in {int(np.argmin(lengths)), int(np.argmax(lengths))}:
            Instance(lane, index, self.facts)
        longest = spans[int(np.argmax(lengths))]
        for name in lane.effect.given:
            value = lane.effect.checked[name]
            if not isinstance(value, Animated):
                continue
            if value.names & set(SOUND) and self.facts.signals.sound.is_silent():
                diagnostics.warn(f"{lane.label}: {name} follows the sound, which is silent.")
            last = longest.offset(value.keys[-1].time) if len(value.keys) > 1 else 0
            if longest.length and last > longest.length:
                diagnostics.warn(
                    f"{lane.label}: {name} has a key at {float(last):g} s, which is never reached: "
                    f"the effect lasts {float(longest.length):g} s, and keys count from its start."
                )

    def live(self, time: Fraction | float, pictures: Pictures) -> list[ActiveEffect]:
        """The instances that show at `time`, in the order that they apply."""
        moment = float(time)  # equal fractions round to equal floats, so edges stay exact
        known = self._instances
        self._instances = instances = {
            place: known.get(place) or Instance(*self._places[place], self.facts)
            for place in np.flatnonzero((self._starts <= moment) & (moment < self._ends)).tolist()
        }
        return [live for instance in instances.values() if (live := instance.at(moment, pictures))]

    def frames(self) -> list[range]:
        """The frames of a video on which each instance is live, by the same test as `live`."""
        clock = self.facts.clock
        times = np.array(clock.ticks, float) * clock.tick.numerator / clock.tick.denominator
        firsts, stops = np.searchsorted(times, [self._starts, self._ends]).tolist()
        return list(map(range, firsts, stops))

    def replay_from(self, time: Fraction) -> Fraction:
        """From when every frame must be drawn, for shaders that keep state to be right at `time`."""
        spans = [s for lane in self.lanes if lane.effect.remembers for s in lane.spans]
        for span in sorted(spans, key=lambda span: span.start, reverse=True):
            if span.start < time and (span.length is None or time < span.start + span.length):
                time = span.start
        return max(time, Fraction(0))

    def inspect(self, lane: BoundEffect, time: Fraction, pictures: Pictures) -> tuple[Span, Moment]:
        """The instance of an effect that is nearest a time, and its parameters at that time."""
        index = max(bisect_right(lane.spans, time, key=lambda span: span.start) - 1, 0)
        span = lane.spans[index]
        last = time if span.length is None else span.start + span.length
        moment = float(min(max(time, span.start), last))
        return span, Instance(lane, index, self.facts).moment(moment, pictures)

    def still_time(self) -> Fraction:
        """The middle of the first effect that has an end of its own, else 0."""
        for lane in self.lanes:
            for span, effect in zip(lane.spans[:1], lane.variants, strict=False):
                if span.length and (effect.checked["duration"] or effect.checked["end"]):
                    return span.start + span.length / 2
        return Fraction(0)

    def why_idle(self, lane: BoundEffect, first: Fraction, last: Fraction) -> str:
        """Why an effect that has instances shows on none of the frames from `first` to `last`."""
        written = f"{float(first):g} s" + (f" to {float(last):g} s" if last > first else "")
        start = lane.spans[0].start
        if start > last:
            hint = " If that is a timecode, check --start-timecode." * (start > 3590)
            return f"it starts at {float(start):g} s, after what is written ({written}).{hint}"
        if all(s.length is not None and s.start + s.length <= first for s in lane.spans):
            return f"it ends before what is written ({written})."
        rate = self.facts.clock.rate
        if rate and all(s.length is not None and s.length * rate < 1 for s in lane.spans):
            return "it is so short that it falls between frames."
        if lane.effect.sources:
            return "with these values it leaves the picture as it is."
        return "it has no strength then, or lies outside the picture or its mask."
