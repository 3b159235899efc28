"""One start of an effect, and its values at any time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from functools import cached_property, partial
from typing import Any, NamedTuple

from vfx.core.clip import Clip
from vfx.core.errors import TimelineError, UsageError, located
from vfx.core.frame import Box
from vfx.effects.active import ActiveEffect, Region
from vfx.effects.base import Effect, Warp
from vfx.effects.frame_info import FrameInfo
from vfx.effects.named import is_picture, path_of
from vfx.job.plan.bound import MASKS, BoundEffect, SourceInfo
from vfx.job.plan.moments import AttachedClip, Moment, Moments
from vfx.job.plan.moving import moved_by
from vfx.job.plan.people import PersonMatte, track_of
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
    clips: list[Clip]  # that start with the effect
    source_clips: list[Clip]  # that start with the source
    people: list[PersonMatte]


class Instance:
    def __init__(
        self, bound: BoundEffect, index: int, source: SourceInfo, moments: Moments
    ) -> None:
        """`moments` says which of the source's shows at each time, for mattes and tracks."""
        self._moments = moments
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
                self._constants[name] = AttachedClip(self._mattes[-1], moments)
            elif isinstance(value, Animated):
                self._curves[name] = self._curve(name, value)
                if value.constant:
                    self._constants[name] = value.unit.finish(self._curves[name].value(0))
                else:
                    self._changing.append((name, value))
            elif isinstance(value, Bitmap) or is_picture(effect.params[name], value):
                clip = self._clip(name, value)
                is_attached = self._starts_with_source(name, value)
                self._constants[name] = AttachedClip(clip, moments) if is_attached else clip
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
        start = Fraction(0) if self._starts_with_source(name, value) else self.span.start
        return self._source.assets.clip(path_of(self._effect, value), start)

    def _starts_with_source(self, name: str, value: File | Bitmap | str) -> bool:
        if name not in MASKS or isinstance(value, Bitmap):
            return False
        return path_of(self._effect, value) in self.bound.on_source_clock

    def _picked_at(self, named: Person | BodyPoint) -> Fraction:
        return self.bound.picked_at(named, self.index, self._moments)

    def _person(self, name: str, person: Person) -> PersonMatte:
        source_people = self._source.signals.source_people
        _ = source_people.people  # so that a source that can have none is refused now
        # A wave would pull a protected person's blurred rim away as a ghost.
        return PersonMatte(
            source_people, person, self._picked_at(person), with_rim=name == "protect"
        )

    def _bound_mask(
        self, name: str, parts: Sequence[Shape | Person | File | Bitmap] | None
    ) -> _Mask | None:
        if not parts:
            return None
        mask = _Mask([], [], [], [])
        for place, part in enumerate(parts):
            if isinstance(part, Shape):
                sides = [self._curve(name, side, f"{place} {n}") for n, side in enumerate(part.box)]
                mask.shapes.append((part.round, sides))
            elif isinstance(part, Person):
                mask.people.append(self._person(name, part))
            elif self._starts_with_source(name, part):
                mask.source_clips.append(self._clip(name, part))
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
        since = self._picked_at(named)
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
        return float(self._moments.moment(time if self._effect.follow else self._start).time)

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
            stage = stage._replace(box=box)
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
        with self.named_in_errors():
            if self._lacks_its_person(time):
                return None
            return self._active(*self.params_at(time, earlier, box))

    @contextmanager
    def named_in_errors(self) -> Iterator[None]:
        """A block in which a value that cannot be worked out is blamed on this effect."""
        try:
            yield
        except UsageError as error:
            raise TimelineError(f"{self.bound.label}: {error}") from error.__cause__

    def _lacks_its_person(self, time: float) -> bool:
        """Whether it is drawn on or around somebody, and they are not there."""
        when = self._track_time(time)
        if any(track.at("confidence", when) < _SEEN for track in self._bodies.values()):
            return True
        mask, shown = self._mask, self._moments.moment(time).nearest
        has_more = mask and (
            mask.shapes or mask.clips or mask.source_clips or self._effect.mask_invert
        )
        if mask and not has_more and not any(p.shows_anyone(shown) for p in mask.people):
            return True
        # An effect that keeps only what it draws must still clear the picture.
        has_no_subject = self._mattes and not any(p.shows_anyone(shown) for p in self._mattes)
        return bool(has_no_subject) and not self._effect.writes_alpha

    def mix_of(self, params: Effect, info: FrameInfo) -> float:
        """Its `mix` on a frame, with any fade applied."""
        mix = params.mix
        if self._fade_in:
            mix *= min(info.t / self._fade_in, 1)
        if self._fade_out and self.span.length:
            mix *= min((float(self.span.length) - info.t) / self._fade_out, 1)
        return mix

    def mask_at(self, params: Effect, info: FrameInfo, moment: Moment) -> Region | None:
        """Its `mask` on a frame whose picture is of `moment`."""
        region = self._mask and self._region(self._mask, info, moment)
        return region and region._replace(invert=params.mask_invert, feather=params.mask_feather)

    def protect_at(self, info: FrameInfo, moment: Moment) -> Region | None:
        return self._protect and self._region(self._protect, info, moment)

    def _region(self, mask: _Mask, info: FrameInfo, moment: Moment) -> Region:
        shapes = tuple((is_round, _box(sides, info.t)) for is_round, sides in mask.shapes)
        pictures = [clip.frame(info.time) for clip in mask.clips]
        pictures += [self._moments.picture(clip, moment) for clip in mask.source_clips]
        attached = tuple(self._moments.picture(person, moment) for person in mask.people)
        return Region(shapes, tuple(pictures), attached=attached)

    @cached_property
    def has_moving_mask(self) -> bool:
        """Whether it has a `mask` that may differ from frame to frame."""
        for part in self._effect.mask or ():
            if isinstance(part, Shape) and not all(side.constant for side in part.box):
                return True
            if isinstance(part, Person):
                return True
            if (
                isinstance(part, File)
                and not self._source.assets.open(path_of(self._effect, part)).still
            ):
                return True
        return False

    @property
    def mask_begins(self) -> Fraction:
        """The first moment for which its `mask` is known, since one person is not followed back."""
        people = self._mask.people if self._mask else []
        return max((each.since for each in people), default=Fraction(0))

    def _active(self, params: Effect, info: FrameInfo) -> ActiveEffect | None:
        mix = self.mix_of(params, info)
        passes = params.passes(info) if mix > 0 else []
        if not passes:
            return None
        moment = self._moments.moment(info.time)
        return ActiveEffect(
            params,
            info,
            passes,
            self.bound.label,
            identity=(self.bound.number, self.index),
            mix=mix,
            mask=self.mask_at(params, info, moment),
            protect=self.protect_at(info, moment),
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


def _box(sides: Sequence[Curve], t: float) -> Box:
    left, top, width, height = (side.value(t)[0] for side in sides)
    return left, top, width, height
