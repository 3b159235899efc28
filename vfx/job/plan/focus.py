"""Where the crop of `--fit cover` is at each time, when `--focus` follows something."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

import numpy as np

from vfx.analysis.camera import LOOKAHEAD, Pan, Subject, plan_pan
from vfx.core.errors import Diagnostics, UsageError, located
from vfx.core.frame import Pair
from vfx.core.reshape import Size
from vfx.job.plan.people import SourcePeople
from vfx.job.plan.people_counts import nobody_in
from vfx.media.source import Source
from vfx.values.people import BODY_POINTS, BodyPoint, Person
from vfx.values.times import Clock
from vfx.values.tracks import Track

if TYPE_CHECKING:
    from vfx.analysis.people.sightings import Sighting

# A long clip is planned in takes, so that a job never has to analyse much before its first frame.
_TAKE_SECONDS = 120
_HANDOVER_SECONDS = 3  # over which one take's camera gives way to the next one's
_PLANNED_AT_ONCE = 2  # seconds, for a time that was not prepared
_PARTS_OF_A_PIXEL = 64

# In widths of the view.
_ROOM = 0.05  # around a subject
_MOST_REACH = 0.38  # from its middle. A larger subject is cut, so that the camera can still rest.
_POINT_SIZE = 0.25  # of whatever is at a point that has no size
_GROUP = 0.95  # the widest group of people that is framed as one

_HEAD, _CHEST, _HIPS = map(BODY_POINTS.index, ("head", "chest", "hips"))
_CROWN = 0.1  # of a body's size, above the middle of the head

_Place = tuple[float, float, float]  # a subject's aim, low and high on one frame
_UNSEEN = (math.nan,) * 3


class Camera:
    """A crop of `size` that pans over a source scaled to `whole`. Any thread may ask where it is."""

    def __init__(
        self,
        subject: Path | Track | Person | BodyPoint,
        source: Source,
        clock: Clock,
        source_people: SourcePeople,
        whole: Size,
        size: Size,
    ) -> None:
        self._clock, self._source_people, self._is_still = clock, source_people, source.still
        self._rate = float(clock.need_rate())
        self._take_frames = math.ceil(_TAKE_SECONDS * self._rate)
        self._handover_frames = math.ceil(_HANDOVER_SECONDS * self._rate)
        self._lookahead_frames = math.ceil(LOOKAHEAD * self._rate)
        self._axis = 0 if whole[0] > size[0] else 1
        self._view = size[self._axis]
        self._length = whole[self._axis] / self._view  # of the picture, in views
        self._height = whole[1] / self._view
        self._places: dict[int, list[_Place]] = {}  # for each take, from its first frame
        self._pans: dict[int, Pan] = {}  # for each take, as far as it is planned
        self._lock = Lock()
        with located("--focus", UsageError):
            self._subject = (
                subject
                if isinstance(subject, Person | BodyPoint)
                else _track(subject, source, clock)
            )

    def corner(self, time: Fraction) -> Pair:
        """The crop's left and top, in pixels, over the picture of this time."""
        frame, fraction = divmod(max(self._clock.frame_at(time), Fraction(0)), 1)
        with self._lock:
            position, _ = self._position(frame)
            if fraction:
                following, is_cut = self._position(frame + 1)
                position += 0 if is_cut else (following - position) * float(fraction)
        pixels = round(position * self._view * _PARTS_OF_A_PIXEL) / _PARTS_OF_A_PIXEL
        return (0, pixels) if self._axis else (pixels, 0)

    def prepare(self, first: Fraction, last: Fraction, diagnostics: Diagnostics) -> None:
        """Plan these times now, so that people are analysed on every core and before drawing."""
        if isinstance(self._subject, Track):
            return
        start, stop = int(self._clock.frame_at(first)), int(self._clock.frame_at(last)) + 2
        takes = range(self._takes_of(start)[0], self._takes_of(stop - 1)[-1] + 1)
        if not self._is_still:
            since = self._picked_at(self._subject, takes[0])
            self._source_people.prepare(
                [range(self._source_people.frame_at(since), stop + self._lookahead_frames)]
            )
        with self._lock:
            for take in takes:
                self._plan(take, stop - take * self._take_frames)
        takes_and_frames = (divmod(frame, self._take_frames) for frame in range(start, stop - 1))
        unseen = [math.isnan(self._places[take][frame][0]) for take, frame in takes_and_frames]
        if any(unseen):
            say = diagnostics.warn if all(unseen) else diagnostics.note
            say(f"--focus: {nobody_in(sum(unseen), len(unseen))}")

    def _takes_of(self, frame: int) -> range:
        take, within = divmod(frame, self._take_frames)
        is_handover = take > 0 and within < self._handover_frames
        return range(take - 1 if is_handover else take, take + 1)

    def _position(self, frame: int) -> tuple[float, bool]:
        """Where the view begins on a frame, and whether the camera has just cut to there."""
        positions = []
        for take in self._takes_of(frame):
            within = frame - take * self._take_frames
            if take not in self._pans or within >= len(self._pans[take].positions):
                self._forget_before(take - 1)
                # A track is cheap to read, while each frame of a person may have to be analysed.
                more = within if isinstance(self._subject, Track) else 0
                self._plan(take, within + more + math.ceil(_PLANNED_AT_ONCE * self._rate))
            positions.append(float(self._pans[take].positions[within]))
        progress = min(within / self._handover_frames, 1)
        eased = 0.5 - 0.5 * math.cos(math.pi * progress)
        is_cut = bool(self._pans[take].cuts[within])
        return positions[0] + (positions[-1] - positions[0]) * eased, is_cut

    def _forget_before(self, take: int) -> None:
        """Keep memory flat through a pipe that never ends."""
        for old in [each for each in self._pans if each < take]:
            del self._pans[old], self._places[old]

    def _plan(self, take: int, count: int) -> None:
        """Plan a take's first `count` frames. Planning more of it later does not change them."""
        count = min(count, self._take_frames + self._handover_frames)
        if take in self._pans and len(self._pans[take].positions) >= count:
            return
        places, first = self._places.setdefault(take, []), take * self._take_frames
        unknown = range(first + len(places), first + count + self._lookahead_frames)
        places += map(self._finder(take), unknown)
        pan = plan_pan(Subject(*np.array(places).T), self._length - 1, self._rate, 1 / self._view)
        self._pans[take] = Pan(pan.positions[:count], pan.cuts[:count])

    def _picked_at(self, named: Person | BodyPoint, take: int) -> Fraction:
        """When the person is picked: the largest in each take, or the one at a point only once."""
        person = named.person if isinstance(named, BodyPoint) else named
        return self._clock.frame_time(Fraction(0 if person.point else take * self._take_frames))

    def _finder(self, take: int) -> Callable[[int], _Place]:
        """What gives the subject's place on each frame of a take."""
        subject = self._subject
        if isinstance(subject, Track):
            return partial(self._place_on_track, subject)
        if self._is_still:
            place = self._place_of_person(subject, Fraction(0), 0)
            return lambda _: place
        return partial(self._place_of_person, subject, self._picked_at(subject, take))

    def _place_on_track(self, track: Track, frame: int) -> _Place:
        time = float(self._clock.frame_time(Fraction(frame)))
        aim = track.at("xy"[self._axis], time) * self._length
        size = track.at("size", time) * self._height if "size" in track.columns else _POINT_SIZE
        return _place(aim, aim - size / 2, aim + size / 2)

    def _place_of_person(self, named: Person | BodyPoint, since: Fraction, frame: int) -> _Place:
        people = self._source_people.people
        person = named.person if isinstance(named, BodyPoint) else named
        sighting = self._source_people.follower(person, since).sighting(frame)
        if sighting is None:
            return _UNSEEN
        points = (sighting.points[:, self._axis] * self._height).tolist()
        if isinstance(named, BodyPoint):
            aim = points[BODY_POINTS.index(named.part)]
            return _place(aim, aim - _POINT_SIZE / 2, aim + _POINT_SIZE / 2)
        low, high = self._extent([sighting])
        if self._axis:  # where a body does not fit, it is the legs that go
            low = max(low, points[_HEAD] - _CROWN * sighting.size * self._height)
            high = min(high, low + 2 * (_MOST_REACH - _ROOM))
            return _place((low + high) / 2, low, high)
        aim, low, high = _place((points[_HEAD] + points[_CHEST] + points[_HIPS]) / 3, low, high)
        everyone = people.on(frame)
        if person.point is None and len(everyone) > 1:
            left, right = self._extent(everyone)
            if right - left <= _GROUP:
                aim = (left + right) / 2
        return aim, low, high

    def _extent(self, sightings: Sequence["Sighting"]) -> Pair:
        """Where some people's mattes begin and end."""
        ends = []
        for sighting in sightings:
            start = sighting.corner[self._axis]
            ends += [start, start + sighting.patch().levels.shape[1 - self._axis]]
        pixel = self._height / self._source_people.people.size[1]
        return min(ends) * pixel, max(ends) * pixel


def _place(aim: float, low: float, high: float) -> _Place:
    return aim, max(low - _ROOM, aim - _MOST_REACH), min(high + _ROOM, aim + _MOST_REACH)


def _track(subject: Path | Track, source: Source, clock: Clock) -> Track:
    from vfx.analysis.tables import read_track

    track = (
        subject if isinstance(subject, Track) else read_track(subject, clock, *source.shown_size)
    )
    if not (len(track.times) and {"x", "y"} <= track.columns.keys()):
        raise UsageError(f"{track.path or 'the track'} needs rows with the columns time, x and y.")
    return track
