"""One start of an effect, and its values at any time."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

from vfx.core.errors import TimelineError, UsageError, located
from vfx.core.files import shipped
from vfx.core.frame import Frame
from vfx.effects.base import Effect, Samples
from vfx.effects.moment import ActiveEffect, Moment, Region
from vfx.job.plan.schedule import positive
from vfx.job.plan.signals import Signals
from vfx.values.curves import Animated, Curve, Scope, Span
from vfx.values.expressions import SOUND
from vfx.values.kinds import Shape
from vfx.values.times import Clock
from vfx.values.tracks import File, Track
from vfx.values.units import Stage

# A file's picture at a time, for one instance.
Pictures = Callable[[Path, float, Hashable], Frame]


@dataclass(frozen=True)
class SourceInfo:
    """What a timeline needs to know of its source."""

    clock: Clock
    stage: Stage
    samples: Samples
    signals: Signals
    loop: Fraction | None = None  # the default for effects that move
    horizon: Fraction = Fraction(0)  # the latest time wanted, if the duration is not known


def path_of(effect: Effect, value: File | str) -> Path:
    if isinstance(value, File):
        return effect.origin.folder / value.name
    return shipped("normalmaps", f"{value}.png")


def files_of(effect: Effect, tables: bool = False) -> Iterator[tuple[str, Path]]:
    """The pictures that it reads, or else its other files, each with its parameter."""
    yield from (("type", path) for path in effect.sources if tables)
    for name, value in effect.checked.items():
        if isinstance(value, Animated):
            value = value.track
        for part in value if type(value) is tuple and name != "start" else (value,):
            built_in = isinstance(part, str) and effect.params[name].names_files
            if (part.table == tables) if isinstance(part, File) else built_in and not tables:
                yield name, path_of(effect, part)


@dataclass(frozen=True, eq=False)
class BoundEffect:
    """One effect and its instances."""

    effect: Effect
    label: str
    spans: Sequence[Span]
    variants: Sequence[Effect]  # for each span, the effect with what its cue sets
    settled: Mapping[str, Any]
    pictures: frozenset[Path]


class Instance:
    def __init__(self, lane: BoundEffect, index: int, facts: SourceInfo) -> None:
        self.lane, self.index, self.stage, self._signals = lane, index, facts.stage, facts.signals
        self.span, self.effect = span, effect = lane.spans[index], lane.variants[index]
        self._start, checked = float(span.start), effect.checked
        self.fixed: dict[str, Any] = {**checked, **lane.settled}
        self.curves: dict[str, Curve] = {}
        self.changing: list[tuple[str, Animated]] = []
        for name, value in checked.items():
            if isinstance(value, Animated):
                self.curves[name] = self._bound(name, value)
                if value.constant:
                    self.fixed[name] = value.unit.finish(self.curves[name].value(0))
                else:
                    self.changing.append((name, value))
        self.pictures = [
            name
            for name, p in effect.params.items()
            if p.names_files and isinstance(checked[name], File | str)
        ]
        self.shapes = {
            name: [
                (
                    part.round,
                    [self._bound(name, side, f"{at} {n}") for n, side in enumerate(part.box)],
                )
                for at, part in enumerate(checked[name])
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

    def _bound(self, name: str, value: Animated, part: str = "") -> Curve:
        if value.keys:
            with located(name):
                return value.bind(self.stage, self.span)
        center = self.effect.checked.get("center")
        named = value.track or self.effect.checked["track"] or getattr(center, "track", None)
        track = (
            self._signals.track(named, self.effect, self.span.clock, self.stage) if named else None
        )

        def lookup(known: str, t: float) -> float:
            return self._lookup(known, t, track)

        scope = Scope(
            name, lookup, track, f"{self.effect.checked['seed']} {self.index} {name} {part}"
        )
        with located(name):
            return value.bind(self.stage, self.span, scope)

    def _lookup(self, name: str, t: float, track: Track | None) -> float:
        """What a name in an expression stands for."""
        time, span = self._start + t, self.span
        if name in SOUND:
            return self._signals.sound.level(name, time)
        if name.startswith("track."):
            column = name.removeprefix("track.")
            if track is None:
                raise TimelineError(f"{name} needs a track. Add track=FILE.")
            if column not in track.columns:
                raise TimelineError(f"{track.path or 'its track'} has no column {column}.")
            return track.at(column, time if self.effect.checked["follow"] else self._start)
        if name == "progress":
            return span.progress(t)
        if name == "frame":
            return float(span.frame(t))
        return self.index if name == "index" else time

    def _fade(self, name: str) -> float:
        spec = self.effect.checked[name]
        with located(name):
            length = float(self.span.offset(spec)) if spec else 0.0
            if length < 0:
                raise TimelineError("it cannot be negative.")
        return length

    def moment(self, time: float, pictures: Pictures) -> Moment:
        """Its parameters at a time, before the effect has derived anything from them."""
        now = Moment(time - self._start, self.span, self.stage, self.curves, self.index)
        values = vars(now)
        values.update(self.fixed)
        for name, value in self.changing:
            values[name] = value.unit.finish(self.curves[name].value(now.t))
        for name in self.pictures:
            values[name] = self._picture(pictures, values[name], now.t)
        now.steady = not (self.changing or now.t < self.fade_in or self.fade_out)
        return now

    def _picture(self, pictures: Pictures, value: File | str, t: float) -> Frame:
        return pictures(path_of(self.effect, value), t, (self.lane.label, self.index))

    def at(self, time: float, pictures: Pictures) -> ActiveEffect | None:
        try:
            return self._live(self.moment(time, pictures), pictures)
        except UsageError as error:
            raise TimelineError(f"{self.lane.label}: {error}") from error.__cause__

    def _live(self, now: Moment, pictures: Pictures) -> ActiveEffect | None:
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
            parts = (part for part in self.fixed[name] if isinstance(part, File))
            return Region(
                shapes, tuple(self._picture(pictures, p, t) for p in parts), invert, feather
            )

        self.effect.derive(now)
        mask = region("mask", now.mask_invert, now.mask_feather)
        return ActiveEffect(self.effect, now, mix, mask, region("protect"), source=self.lane)


def _box(sides: Sequence[Curve], t: float) -> tuple[float, float, float, float]:
    left, top, width, height = (side.value(t)[0] for side in sides)
    return left, top, width, height
