"""One start of an effect, and its values at any time."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

from vfx.core.clip import Clip
from vfx.core.errors import TimelineError, UsageError, located
from vfx.core.frame import Box
from vfx.effects.active import ActiveEffect, Region
from vfx.effects.base import Effect, Warp
from vfx.effects.frame_info import FrameInfo
from vfx.job.plan.bound import MASKS, BoundEffect, SourceInfo, is_picture, path_of
from vfx.job.plan.cast import PersonMatte, track_of
from vfx.job.plan.moving import moved_by
from vfx.job.plan.schedule import positive
from vfx.values.bitmaps import Bitmap
from vfx.values.curves import Animated, Curve, Scope
from vfx.values.expressions import SOUND
from vfx.values.kinds import Shape
from vfx.values.people import BodyPoint, Person
from vfx.values.times import TimeSpec
from vfx.values.tracks import File, Track
from vfx.values.units import Point

_MIDDLE = "0.5,0.5"
_PROBES = (0.37, 0.91)  # two times at which a motion of any plain rate is in different places
_SEEN = 1e-3  # a body point's confidence is 0 with nobody there, but for the rounding of times


class _Mask(NamedTuple):
    shapes: list[tuple[bool, list[Curve]]]  # whether each is round, and its left, top and size
    clips: list[Clip]
    people: list[PersonMatte]


class Instance:
    def __init__(self, bound: BoundEffect, index: int, source: SourceInfo) -> None:
        self.bound, self.index, self._source = bound, index, source
        self.span = span = bound.spans[index]
        self._effect = effect = bound.variants[index].parsed
        self._start = float(span.start)
        self._constants: dict[str, Any] = {**effect.parsed_values, **bound.chosen}
        self._curves: dict[str, Curve] = {}
        self._changing: list[tuple[str, Animated]] = []
        self._bodies: dict[str, Track] = {}  # the body point that each parameter follows
        self._mattes: list[PersonMatte] = []
        for name, value in effect.parsed_values.items():
            if isinstance(value, Person):
                self._mattes.append(self._person(name, value))
                self._constants[name] = self._mattes[-1]
            elif isinstance(value, Animated):
                self._curves[name] = self._curve(name, value)
                if value.constant:
                    self._constants[name] = value.unit.finish(self._curves[name].value(0))
                else:
                    self._changing.append((name, value))
            elif isinstance(value, Bitmap) or is_picture(effect.params[name], value):
                self._constants[name] = self._clip(name, value)
        self._mask = self._bound_mask("mask", effect.mask)
        self._protect = self._bound_mask("protect", effect.protect)
        self._fade_in = self._fade("fade_in", effect.fade_in)
        self._fade_out = self._fade("fade_out", effect.fade_out)
        if self._fade_out and span.length is None:
            span.clock.need_duration("fade_out on an effect with no end")
        loop = effect.parsed_values.get("loop")
        length = positive("loop", loop, span.clock, span.start) if loop else source.loop
        self._loop = float(length or 0)
        self._moves: bool | None = None  # by itself, though its parameters hold still

    def _clip(self, name: str, value: File | Bitmap | str) -> Clip:
        if isinstance(value, Bitmap):
            return self._source.assets.still(value)
        path = path_of(self._effect, value)
        with_source = name in MASKS and path in self.bound.on_source_clock
        return self._source.assets.clip(path, Fraction(0) if with_source else self.span.start)

    def _person(self, name: str, person: Person) -> PersonMatte:
        since = self.bound.picked_at(person, self.index)
        # A wave would pull a protected person's blurred rim away as a ghost.
        return PersonMatte(self._source.signals.cast, person, since, with_rim=name == "protect")

    def _bound_mask(
        self, name: str, parts: Sequence[Shape | Person | File | Bitmap] | None
    ) -> _Mask | None:
        if not parts:
            return None
        mask = _Mask([], [], [])
        for place, part in enumerate(parts):
            if isinstance(part, Shape):
                sides = [self._curve(name, side, f"{place} {n}") for n, side in enumerate(part.box)]
                mask.shapes.append((part.round, sides))
            elif isinstance(part, Person):
                mask.people.append(self._person(name, part))
            else:
                mask.clips.append(self._clip(name, part))
        return mask

    def _curve(self, name: str, value: Animated, part: str = "") -> Curve:
        effect, stage = self._effect, self._source.stage
        if value.keys:
            with located(name):
                return value.bind(stage, self.span)
        track = self._track(name, value)
        lookup, require = partial(self._lookup, track), partial(self._require, track)
        scope = Scope(name, lookup, track, f"{effect.seed} {self.index} {name} {part}", require)
        with located(name):
            return value.bind(stage, self.span, scope)

    def _track(self, name: str, value: Animated) -> Track | None:
        """The track that a parameter's value may read."""
        effect, source = self._effect, self._source
        named = value.track or track_of(effect)
        if not isinstance(named, BodyPoint):
            return named and source.signals.track(named, effect, self.span.clock, source.stage)
        since = self.bound.picked_at(named, self.index)
        track = source.signals.track(named, effect, self.span.clock, source.stage, since)
        if value.track or value.names & {"track.x", "track.y", "track.size"}:
            self._bodies[name] = track
        return track

    def _require(self, track: Track | None, name: str) -> None:
        """Raise if a name cannot be looked up. A track's rows are not read, as that may be slow."""
        if not name.startswith("track."):
            self._lookup(track, name, 0)
        elif track is None:
            raise TimelineError(f"{name} needs a track. Add track=FILE.")
        elif (column := name.removeprefix("track.")) not in track.columns:
            raise TimelineError(f"{track.path or 'its track'} has no column {column}.")

    def _track_time(self, time: float) -> float:
        return time if self._effect.follow else self._start

    def _lookup(self, track: Track | None, name: str, t: float) -> float:
        """What a name in an expression stands for."""
        time = self._start + t
        if name in SOUND:
            return self._source.signals.sound.level(name, time)
        if track and name.startswith("track."):
            return track.at(name.removeprefix("track."), self._track_time(time))
        if name == "progress":
            return self.span.progress(t)
        if name == "frame":
            return float(self.span.frame(t))
        return self.index if name == "index" else time

    def _fade(self, name: str, spec: TimeSpec | None) -> float:
        if spec is None:
            return 0.0
        with located(name):
            length = float(self.span.offset(spec))
            if length < 0:
                raise TimelineError("it cannot be negative.")
        return length

    def params_at(
        self, time: float, earlier: Sequence[ActiveEffect] = (), box: Box | None = None
    ) -> tuple[Effect, FrameInfo]:
        """The effect with each parameter at its value for a time on the source's clock.

        A centre that is on a body is where the `earlier` effects have moved that. `box` is where
        the canvas is, if `--focus` may have moved it.
        """
        t, values = time - self._start, dict(self._constants)
        for name, value in self._changing:
            values[name] = value.unit.finish(self._curves[name].value(t))
        stage = self._source.stage
        is_panned = box is not None and box != stage.box
        if box is not None and is_panned:
            stage = replace(stage, box=box)
        if self._source.has_focus and _is_centered(self._effect):
            left, top, right, bottom = stage.box
            values["center"] = (left + right) / 2, (top + bottom) / 2
        if "center" in self._bodies:
            values["center"] = moved_by(earlier, values["center"])
        info = FrameInfo(
            t=t,
            time=time,
            span=self.span,
            stage=stage,
            samples=self._source.samples,
            steady=not (is_panned or self._changing or t < self._fade_in or self._fade_out),
            loop=self._loop,
            seed=values["seed"] * 1_000_003 + self.index,
            curves=self._curves,
            transparent=self._source.transparent,
            params_at=partial(self.params_at, earlier=earlier, box=box),
            waveform=self._source.signals.waveform,
        )
        return self._effect.with_values(values), info

    def at(
        self, time: float, earlier: Sequence[ActiveEffect] = (), box: Box | None = None
    ) -> ActiveEffect | None:
        """What it draws at a time, after the `earlier` effects, or None if that is nothing."""
        try:
            if self._lacks_its_person(time):
                return None
            return self._active(*self.params_at(time, earlier, box))
        except UsageError as error:
            raise TimelineError(f"{self.bound.label}: {error}") from error.__cause__

    def _lacks_its_person(self, time: float) -> bool:
        """Whether it is drawn on or around somebody, and they are not there."""
        when = self._track_time(time)
        if any(track.at("confidence", when) < _SEEN for track in self._bodies.values()):
            return True
        mask = self._mask
        is_only_on_people = mask and not (mask.shapes or mask.clips or self._effect.mask_invert)
        if mask and is_only_on_people and not any(p.shows_anyone(time) for p in mask.people):
            return True
        # An effect that keeps only what it draws must still clear the picture.
        has_no_subject = self._mattes and not any(p.shows_anyone(time) for p in self._mattes)
        return bool(has_no_subject) and not self._effect.writes_alpha

    def _active(self, params: Effect, info: FrameInfo) -> ActiveEffect | None:
        mix = params.mix
        if self._fade_in:
            mix *= min(info.t / self._fade_in, 1)
        if self._fade_out and self.span.length:
            mix *= min((float(self.span.length) - info.t) / self._fade_out, 1)
        passes = params.passes(info) if mix > 0 else []
        if not passes:
            return None
        mask = self._mask and _region(self._mask, info, params.mask_invert, params.mask_feather)
        return ActiveEffect(
            params,
            info,
            passes,
            self.bound.label,
            identity=(self.bound.number, self.index),
            mix=mix,
            mask=mask,
            protect=self._protect and _region(self._protect, info),
            steady=isinstance(params, Warp) and info.steady and not self._is_moving(params, info),
        )

    def _is_moving(self, params: Effect, info: FrameInfo) -> bool:
        """Whether it changes with time alone. A wrong answer costs only speed."""
        if self._moves is None:
            first, second = (params.passes(info._replace(t=t)) for t in _PROBES)
            self._moves = [each.values for each in first] != [each.values for each in second]
        return self._moves


def _is_centered(effect: Effect) -> bool:
    """Whether it has a centre, which is left at the middle of the picture."""
    center = effect.params.get("center")
    if center is None or not isinstance(center.kind, Point) or center.default != _MIDDLE:
        return False
    return not effect.given.keys() & {"center", "track"}


def _region(mask: _Mask, info: FrameInfo, invert: bool = False, feather: float = 0) -> Region:
    shapes = tuple((is_round, _box(sides, info.t)) for is_round, sides in mask.shapes)
    pictures = tuple(clip.frame(info.time) for clip in mask.clips)
    attached = tuple(person.frame(info.time) for person in mask.people)
    return Region(shapes, pictures, invert, feather, attached)


def _box(sides: Sequence[Curve], t: float) -> Box:
    left, top, width, height = (side.value(t)[0] for side in sides)
    return left, top, width, height
