"""An effect bound to a source, and its instances."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Any

from vfx.effects.base import Effect
from vfx.effects.frame_info import Samples
from vfx.effects.named import people_of
from vfx.job.plan.assets import Assets
from vfx.job.plan.moments import Moments
from vfx.job.plan.people import track_of
from vfx.job.plan.signals import Signals
from vfx.values.curves import Span
from vfx.values.people import BodyPoint, Person
from vfx.values.times import Clock
from vfx.values.units import Stage

MASKS = ("mask", "protect", "matte")  # the parameters that `mask_clock` is for


@dataclass(frozen=True, eq=False, repr=False)
class SourceInfo:
    """What a timeline needs to know of its source."""

    clock: Clock
    stage: Stage
    samples: Samples
    signals: Signals
    assets: Assets
    is_transparent: Callable[[], bool]  # which may decode frames, so it is asked only once
    loop: Fraction | None = None  # the default for effects that move
    horizon: Fraction = Fraction(0)  # the latest time wanted, if the duration is not known
    is_still: bool = False
    has_focus: bool = False  # `--focus` moves the canvas over the source
    # If frames are drawn at another rate than the clock's: the first one's time, and that rate.
    resampling: tuple[Fraction, Fraction] | None = None

    def nearest_frame(self, time: Fraction) -> Fraction:
        """When the frame is drawn that is nearest a time."""
        if self.resampling is None:
            return self.clock.nearest_frame(time)
        first, rate = self.resampling
        return first + round((time - first) * rate) / rate

    @cached_property
    def transparent(self) -> bool:
        return self.is_transparent()


@dataclass(frozen=True, eq=False, repr=False)
class BoundEffect:
    """An effect of a timeline, with its instances on one source."""

    effect: Effect
    number: int  # its place in the timeline
    label: str
    spans: Sequence[Span]  # one for each instance
    variants: Sequence[Effect]  # for each span, the effect with what its cue sets
    chosen: Mapping[str, Any]  # the values that were chosen by looking at the source
    pictures: frozenset[Path]
    on_source_clock: frozenset[Path]  # the masks that start with the source

    @cached_property
    def _own_people(self) -> frozenset[Person | BodyPoint]:
        return frozenset(people_of(self.effect))

    def picked_at(self, named: Person | BodyPoint, index: int, moments: Moments) -> Fraction:
        """At which moment of the source an instance picks the one person that a name stands for."""
        if named == Person():
            return Fraction(0)  # everyone needs no picking
        person = named.person if isinstance(named, BodyPoint) else named
        followed = track_of(self.effect)
        starts_on_a_body = self.effect.parsed.start == "impacts" and isinstance(followed, BodyPoint)
        if starts_on_a_body:
            return Fraction(0)  # as the impacts themselves do
        # By a later instance, the person may have left the point.
        keeps_first = person.point is not None and named in self._own_people
        return Fraction(moments.moment(self.spans[0 if keeps_first else index].start).nearest)
