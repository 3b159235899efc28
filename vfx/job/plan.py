"""A timeline bound to one source: from here on, every time and length is a plain number."""

from bisect import bisect_right
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from vfx import limits
from vfx.effects.base import Effect, Samples
from vfx.effects.moment import Live, Moment, Region
from vfx.errors import Remarks, TimelineError, UsageError, located
from vfx.files import require_file, shipped
from vfx.frame import Frame
from vfx.job.schedule import positive, spans_of
from vfx.values.curves import Animated, Curve, Span
from vfx.values.kinds import File, Shape
from vfx.values.times import Clock
from vfx.values.units import Stage

# A file's picture at a time, for one instance.
Pictures = Callable[[Path, float, Hashable], Frame]


@dataclass(frozen=True)
class Facts:
    """What a timeline needs to know of its source."""

    clock: Clock
    stage: Stage
    samples: Samples
    loop: Fraction | None = None  # the default for effects that move
    horizon: Fraction = Fraction(0)  # the latest time wanted, if the duration is not known


@dataclass(frozen=True, eq=False)
class Lane:
    """One effect and its instances."""

    effect: Effect
    label: str
    spans: Sequence[Span]
    settled: Mapping[str, Any]

    def path(self, value: File | str) -> Path:
        if isinstance(value, File):
            return self.effect.origin.folder / value.name
        return shipped("normalmaps", f"{value}.png")

    def files(self) -> Iterator[tuple[str, Path]]:
        """Each file that it reads, with its parameter."""
        for name, value in self.effect.checked.items():
            for part in value if type(value) is tuple and name != "start" else (value,):
                if isinstance(part, File) or (part and self.effect.params[name].names_files):
                    yield name, self.path(part)


class _Instance:
    """One start of an effect, with its curves tied to its own span."""

    def __init__(self, lane: Lane, index: int, facts: Facts) -> None:
        self.lane, self.index, self.stage = lane, index, facts.stage
        self.span = span = lane.spans[index]
        effect, checked = lane.effect, lane.effect.checked
        self.fixed: dict[str, Any] = {**checked, **lane.settled}
        self.curves: dict[str, Curve] = {}
        self.changing: list[tuple[str, Animated]] = []
        for name, value in checked.items():
            if isinstance(value, Animated):
                with located(name):
                    self.curves[name] = value.bind(facts.stage, span)
                if value.constant:
                    self.fixed[name] = value.unit.finish(self.curves[name].value(0))
                else:
                    self.changing.append((name, value))
        self.pictures = [
            name for name, p in effect.params.items() if p.names_files and checked[name]
        ]
        self.shapes = {
            name: [
                (part.round, [side.bind(facts.stage, span) for side in part.box])
                for part in checked[name]
                if isinstance(part, Shape)
            ]
            for name in ("mask", "protect")
            if checked[name]
        }
        self.fade_in, self.fade_out = self._fade("fade_in"), self._fade("fade_out")
        if self.fade_out and span.length is None:
            span.clock.need_duration("fade_out on an effect with no end")
        loop = checked.get("loop")
        length = positive("loop", loop, span.clock, span.start) if loop else facts.loop
        self.fixed["loop"] = float(length or 0)

    def _fade(self, name: str) -> float:
        spec = self.lane.effect.checked[name]
        with located(name):
            length = float(self.span.offset(spec)) if spec else 0.0
            if length < 0:
                raise TimelineError("it cannot be negative.")
        return length

    def moment(self, time: float, pictures: Pictures) -> Moment:
        """Its parameters at a time, before the effect has derived anything from them."""
        now = Moment(time - float(self.span.start), self.stage, self.curves, self.index)
        values = vars(now)
        values.update(self.fixed)
        for name, value in self.changing:
            try:
                values[name] = value.unit.finish(self.curves[name].value(now.t))
            except UsageError as error:
                raise TimelineError(f"{self.lane.label}: {name}: {error}") from error.__cause__
        for name in self.pictures:
            values[name] = pictures(self.lane.path(values[name]), now.t, self._key)
        now.steady = not (self.changing or now.t < self.fade_in or self.fade_out)
        return now

    @property
    def _key(self) -> Hashable:
        return self.lane.label, self.index

    def at(self, time: float, pictures: Pictures) -> Live | None:
        now = self.moment(time, pictures)
        t = now.t
        mix = now.mix * (min(t / self.fade_in, 1) if self.fade_in else 1)
        if self.fade_out and self.span.length:
            mix *= min((float(self.span.length) - t) / self.fade_out, 1)
        if mix <= 0:
            return None

        def region(name: str, invert: bool = False, feather: float = 0) -> Region | None:
            if name not in self.shapes:
                return None
            shapes = tuple((is_round, _box(box, t)) for is_round, box in self.shapes[name])
            files = (self.lane.path(part) for part in self.fixed[name] if isinstance(part, File))
            return Region(shapes, tuple(pictures(f, t, self._key) for f in files), invert, feather)

        self.lane.effect.derive(now)
        mask = region("mask", now.mask_invert, now.mask_feather)
        return Live(self.lane.effect, now, mix, mask, region("protect"), source=self.lane)


def _box(sides: Sequence[Curve], t: float) -> tuple[float, float, float, float]:
    left, top, width, height = (side.value(t)[0] for side in sides)
    return left, top, width, height


class Plan:
    """Which effects are live at any time, and with what values."""

    def __init__(self, effects: Sequence[Effect], facts: Facts, remarks: Remarks) -> None:
        self.facts = facts
        self.lanes: list[Lane] = []
        self._places: list[tuple[Lane, int]] = []
        self._instances: dict[int, _Instance] = {}
        for number, effect in enumerate(effects, 1):
            label = f"{effect.origin.label or f'effect {number}'} ({effect.name})"
            with located(label):
                self._add(effect, label, remarks)
        spans = [lane.spans[index] for lane, index in self._places]
        self._starts = np.array([float(span.start) for span in spans])
        ends = (np.inf if s.length is None else float(s.start + s.length) for s in spans)
        self._ends = np.fromiter(ends, float)
        over = np.searchsorted(np.sort(self._ends), np.sort(self._starts), "right")
        busiest = (np.arange(1, len(spans) + 1) - over).max(initial=0)
        with located("the timeline"):
            limits.check_count(busiest, limits.LIVE_INSTANCES, "instances live at once")

    def _add(self, effect: Effect, label: str, remarks: Remarks) -> None:
        facts = self.facts
        with located("start"):
            cues = [(facts.clock.at(spec), effect) for spec in effect.checked["start"]]
        room = limits.INSTANCES - len(self._places)
        spans = [span for span, _ in spans_of(cues, facts.clock, facts.horizon, room)]
        settled = dict(effect.settle(facts.samples, lambda text: remarks.note(f"{label}: {text}")))
        chosen = {name: settled.pop(name) for name in effect.params if name in settled}
        lane = Lane(effect.replace(**chosen) if chosen else effect, label, spans, settled)
        for name, path in lane.files():
            with located(name):
                effect.params[name].check_name(path)
                require_file(path)
        # Keys in mixed units keep their order in between if they do at both extremes.
        by_length = sorted(range(len(spans)), key=lambda i: float(spans[i].length or np.inf))
        for index in {by_length[0], by_length[-1]}:
            _Instance(lane, index, facts)
        longest = spans[by_length[-1]]
        for name in effect.given:
            value = effect.checked[name]
            if isinstance(value, Animated) and len(value.keys) > 1 and longest.length:
                last = longest.offset(value.keys[-1].time)
                if last > longest.length:
                    remarks.warn(
                        f"{label}: {name} has a key at {float(last):g} s, which is never reached: "
                        f"the effect lasts {float(longest.length):g} s, and keys count from its start."
                    )
        self.lanes.append(lane)
        self._places += [(lane, index) for index in range(len(spans))]

    def live(self, time: Fraction | float, pictures: Pictures) -> list[Live]:
        """The instances that show at `time`, in the order that they apply."""
        moment = float(time)  # equal fractions round to equal floats, so edges stay exact
        known = self._instances
        self._instances = instances = {
            place: known.get(place) or _Instance(*self._places[place], self.facts)
            for place in np.flatnonzero((self._starts <= moment) & (moment < self._ends)).tolist()
        }
        return [live for instance in instances.values() if (live := instance.at(moment, pictures))]

    def inspect(self, lane: Lane, time: Fraction, pictures: Pictures) -> tuple[Span, Moment]:
        """The instance of an effect that is nearest a time, and its parameters at that time."""
        index = max(bisect_right(lane.spans, time, key=lambda span: span.start) - 1, 0)
        span = lane.spans[index]
        last = time if span.length is None else span.start + span.length
        moment = float(min(max(time, span.start), last))
        return span, _Instance(lane, index, self.facts).moment(moment, pictures)

    def still_time(self) -> Fraction:
        """The middle of the first effect that has an end of its own, else 0."""
        for lane in self.lanes:
            span = lane.spans[0]
            if span.length and (lane.effect.checked["duration"] or lane.effect.checked["end"]):
                return span.start + span.length / 2
        return Fraction(0)

    def why_idle(self, lane: Lane, first: Fraction, last: Fraction) -> str:
        """Why an effect shows on none of the frames from `first` to `last`."""
        written = f"{float(first):g} s" + (f" to {float(last):g} s" if last > first else "")
        if lane.spans[0].start > last:
            timecode = any(spec.timecode for spec in lane.effect.checked["start"])
            hint = " Check --start-timecode." if timecode else ""
            return f"it starts at {float(lane.spans[0].start):g} s, after what is written ({written}).{hint}"
        if all(s.length is not None and s.start + s.length <= first for s in lane.spans):
            return f"it ends before what is written ({written})."
        rate = self.facts.clock.rate
        if rate and all(s.length is not None and s.length * rate < 1 for s in lane.spans):
            return "it is so short that it falls between frames."
        return "it has no strength then, or lies outside the picture or its mask."
