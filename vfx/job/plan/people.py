"""The people that a timeline's effects name, joined to those who are in the source."""

from collections import OrderedDict
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from vfx.core.clip import Seconds
from vfx.core.errors import TimelineError
from vfx.core.frame import Frame
from vfx.effects.base import Effect
from vfx.media.source import Source, needs_whole_clip
from vfx.values.curves import Animated
from vfx.values.people import BodyPoint, Person
from vfx.values.tracks import File, Track
from vfx.values.units import Point, Stage

if TYPE_CHECKING:
    from vfx.analysis.people.following import Follower
    from vfx.analysis.people.models import OnStage
    from vfx.analysis.people.people import People
    from vfx.analysis.people.sightings import Sighting

_FOLLOWERS = 64
_PROTECTED_RIM = 1 / 400  # of the picture's height


def track_of(effect: Effect) -> File | Track | BodyPoint | None:
    """What an effect follows: its `track`, or else the track that is its `center`."""
    center = effect.parsed_values.get("center")
    return effect.parsed.track or (center.track if isinstance(center, Animated) else None)


class SourcePeople:
    """A source's people, by time. Nothing is imported or analysed until an effect names one."""

    def __init__(self, source: Source | None, on_stage: "OnStage" = lambda *_: None) -> None:
        self._source = source
        self._on_stage = on_stage
        self._followers: OrderedDict[tuple[Person, int], Follower] = OrderedDict()
        self.is_stream = bool(source and source.is_stream)
        self.is_stand_in = False  # for checking a timeline with no input
        self.slack: Fraction = Fraction(0)  # a frame that is this late still counts as showing

    @cached_property
    def people(self) -> "People":
        if self._source is None:
            raise TimelineError(
                "person needs the frames before and after each one, which a Renderer does not "
                "have. Use vfx.apply, or give it a file from vfx.matte."
            )
        if self._source.is_stream:
            raise needs_whole_clip("person")
        from vfx.analysis.people.people import People

        return People(self._source, self._on_stage)

    def frame_at(self, time: Seconds) -> int:
        return self.people.frame_at(Fraction(time) + self.slack)

    def frames_between(self, first: Fraction, last: Fraction, end: Fraction | None = None) -> range:
        """The frames that show from `first` to `last`, but for those that come at `end` or later."""
        start, stop = self.frame_at(first), self.frame_at(last) + 1
        if end is not None and end <= last:
            at_end = self.frame_at(end)
            stop = at_end + 1 if self.people.time_of(at_end) < end else at_end
        return range(start, max(stop, start + 1))

    def prepare(self, stretches: Sequence[range]) -> None:
        """Analyse these frames now, on every core."""
        if stretches:
            self.people.prepare(stretches)

    def follower(self, person: Person, since: Fraction) -> "Follower":
        """Keeps to the person who is at their point, or else is the largest, at `since`."""
        from vfx.analysis.people.following import Follower

        key = person, self.people.frame_at(since)
        if key not in self._followers:
            point = None
            if person.point:
                x, y = Point().to_effect_units(
                    person.point, Stage.of(*self.people.source.shown_size)
                )
                point = x, y
            self._followers[key] = Follower(self.people, key[1], point)
            if len(self._followers) > _FOLLOWERS:
                self._followers.popitem(last=False)
        self._followers.move_to_end(key)
        return self._followers[key]

    def sightings(self, named: Person | BodyPoint, since: Fraction, frame: int) -> "list[Sighting]":
        """Those on a frame whom a name stands for."""
        if named == Person():
            return list(self.people.on(frame))
        person = named.person if isinstance(named, BodyPoint) else named
        sighting = self.follower(person, since).sighting(frame)
        return [sighting] if sighting else []

    def forget(self) -> None:
        """Drop what was worked out from frames that had not been analysed yet."""
        self._followers.clear()


class PersonMatte(NamedTuple):
    """A clip of a person's matte, on the source's clock."""

    source_people: SourcePeople
    person: Person
    since: Fraction  # when the person is picked
    with_rim: bool = False  # it takes in the pixels in which they are blurred into the background

    def shows_anyone(self, time: Seconds) -> bool:
        return bool(self._sightings(time))

    def frame(self, time: Seconds) -> Frame:
        return self.source_people.people.matte(
            self._sightings(time), _PROTECTED_RIM if self.with_rim else 0
        )

    def _sightings(self, time: Seconds) -> "list[Sighting]":
        return self.source_people.sightings(
            self.person, self.since, self.source_people.frame_at(time)
        )
