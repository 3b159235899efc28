"""Keeping to one person from frame to frame, and the tracks of their body points."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple, overload

import numpy as np

from vfx.analysis.people.people import People
from vfx.analysis.people.sightings import Sighting
from vfx.core.color import Array
from vfx.values.people import BODY_POINTS
from vfx.values.tracks import COLUMNS, Track

_REMEMBERED = 16  # people
_ALIKE = 0.33  # the distance between colours, from 0 to 1, within which someone is recognised
_PICK_REACH = 0.15  # how far from a person a point may be, and still pick them
_PATIENCE = 0.5  # seconds for which the largest person may be gone before another is taken
_JITTER = 0.012  # of a body's size: smaller moves are smoothed, and larger ones are not


@dataclass(eq=False)
class _Identity:
    """Someone who has been seen, and what is needed to know them again."""

    colors: Array
    position: Array
    velocity: Array  # for each frame
    arrived: int  # the frame since which they have been seen without a break
    last_seen: int

    def cost(self, sighting: Sighting, frame: int, rate: float) -> float:
        """How badly a sighting fits. It is infinite for what must be someone else."""
        gap = frame - self.last_seen
        expected = self.position + self.velocity * min(gap, rate / 2)
        moved = math.dist(expected, sighting.chest) / sighting.size
        unlike = float(np.linalg.norm(self.colors - sighting.colors)) / math.sqrt(2)
        carries_on = gap <= max(rate / 4, 1) and moved < 0.15 and unlike < 1.6 * _ALIKE
        if not (carries_on or unlike < _ALIKE):
            return math.inf
        return 2 * unlike + min(moved, 0.5) + 0.2 * min(gap / rate, 1)

    def update(self, sighting: Sighting, frame: int) -> None:
        if frame == self.last_seen + 1:
            step = sighting.chest - self.position
            is_cut = np.linalg.norm(step) > 0.15 * sighting.size
            self.velocity = 0 * step if is_cut else self.velocity + 0.25 * (step - self.velocity)
        else:
            self.arrived = frame
        self.colors += 0.05 * (sighting.colors - self.colors)
        self.position = sighting.chest.copy()
        self.last_seen = frame


class _Found(NamedTuple):
    place: int  # among the frame's sightings
    points: Array
    size: float


class Follower:
    """One person from frame `first` on: the one at `point`, or with no point the largest.

    If nobody is there on that frame, it is the first who comes. Everyone else is followed too,
    so that they are not mistaken for that person while the person is hidden.
    """

    def __init__(self, people: People, first: int, point: tuple[float, float] | None) -> None:
        self._people = people
        self._first = first
        self._point = point
        self._known: list[_Identity] = []
        self._chosen: _Identity | None = None
        self._found: list[_Found | None] = []
        self._tracks: dict[str, Track] = {}

    def sighting(self, frame: int) -> Sighting | None:
        frame = max(frame, self._first)
        found = self._on(frame)
        return self._people.on(frame)[found.place] if found else None

    def track(self, part: str) -> Track:
        """A body point's track, whose rows are worked out as they are read."""
        if part not in self._tracks:
            self._tracks[part] = self._lazy_track(part)
        return self._tracks[part]

    def _lazy_track(self, part: str) -> Track:
        people = self._people
        row = lru_cache(8)(partial(self._row, BODY_POINTS.index(part)))
        times = _Lazy(people.count, lambda frame: float(people.time_of(frame)))

        def column(place: int) -> _Lazy:
            return _Lazy(people.count, lambda frame: row(frame)[place])

        return Track(times, {name: column(place) for place, name in enumerate(COLUMNS)})

    def _row(self, part: int, frame: int) -> tuple[float, float, float, float]:
        """A point's x, y, size and confidence, as a track's file would have them."""
        frame = max(frame, self._first)
        found = self._on(frame)
        if found is None:
            # Between two frames a track is interpolated, which must not pull the point away.
            for neighbour in (frame - 1, frame + 1):
                if self._on(neighbour):
                    return *self._row(part, neighbour)[:3], 0.0
            return 0.5, 0.5, 0.0, 0.0
        reach = self._people.steadying_frames
        near = {step: self._on(frame + step) for step in range(-reach, reach + 1)}
        steps = np.array([step for step, each in near.items() if each])
        rows = np.array([(*each.points[part], each.size) for each in near.values() if each])
        # Neighbours on both sides count, so nothing lags; and only near ones, so a punch is sharp.
        distances = np.linalg.norm(rows[:, :2] - found.points[part, :2], axis=1)
        in_time, in_space = steps / (0.6 * reach + 0.1), distances / (_JITTER * found.size)
        weights = np.exp(-0.5 * (in_time**2 + in_space**2))
        x, y, visible, size = np.average(rows, axis=0, weights=weights).tolist()
        x /= self._people.aspect
        is_inside = 0 <= x <= 1 and 0 <= y <= 1
        confidence = max(visible if is_inside else 0, 0.01)
        return min(max(x, -2), 3), min(max(y, -2), 3), min(size, 10), confidence

    def _on(self, frame: int) -> _Found | None:
        if not self._first <= frame < self._people.count:
            return None
        while len(self._found) <= frame - self._first:
            self._found.append(self._step(self._first + len(self._found)))
        return self._found[frame - self._first]

    def _step(self, frame: int) -> _Found | None:
        sightings = self._people.on(frame)
        identities = self._identify(sightings, frame)
        if self._chosen not in identities:
            self._chosen = self._choose(sightings, identities, frame) or self._chosen
        if self._chosen is None or self._chosen not in identities:
            return None
        index = identities.index(self._chosen)
        return _Found(index, sightings[index].points.copy(), sightings[index].size)

    def _identify(self, sightings: Sequence[Sighting], frame: int) -> list[_Identity]:
        """Say who each sighting is, taking the best fits first."""
        fits = sorted(
            (known.cost(sighting, frame, self._people.rate), index, place)
            for index, sighting in enumerate(sightings)
            for place, known in enumerate(self._known)
        )
        matched: dict[int, _Identity] = {}
        for cost, index, place in fits:
            is_free = index not in matched and self._known[place] not in matched.values()
            if is_free and math.isfinite(cost):
                matched[index] = self._known[place]
        for index, sighting in enumerate(sightings):
            if index not in matched:
                colors = sighting.colors.astype(np.float32)
                matched[index] = _Identity(colors, sighting.chest, np.zeros(2), frame, frame)
                self._known.append(matched[index])
            matched[index].update(sighting, frame)
        self._known.sort(key=lambda known: (known is not self._chosen, -known.last_seen))
        del self._known[_REMEMBERED:]
        return [matched[index] for index in range(len(sightings))]

    def _choose(
        self, sightings: Sequence[Sighting], identities: list[_Identity], frame: int
    ) -> _Identity | None:
        """Who is to be followed, now that whoever was is not on the frame."""
        pairs = list(zip(sightings, identities, strict=True))
        if self._point is None:
            old = self._chosen
            if old and frame - old.last_seen <= _PATIENCE * self._people.rate:
                # They may be only hidden. Someone who has just appeared means a cut.
                pairs = [pair for pair in pairs if pair[1].arrived > old.last_seen]
            return max(pairs, key=lambda pair: pair[0].area)[1] if pairs else None
        if self._chosen or not pairs:
            return None
        distances = [self._distance(sighting, self._point) for sighting in sightings]
        return identities[np.argmin(distances)] if min(distances) <= _PICK_REACH else None

    def _distance(self, sighting: Sighting, point: tuple[float, float]) -> float:
        """How far a point is from a person's matte."""
        left, top, levels = sighting.patch()
        rows, columns = np.nonzero(levels > 127)
        lines = self._people.size[1]
        across, down = (columns + left) / lines - point[0], (rows + top) / lines - point[1]
        return float(np.hypot(across, down).min(initial=np.inf))


class _Lazy(Sequence[float]):
    """Numbers that are worked out when they are read."""

    def __init__(self, length: int, item: Callable[[int], float]) -> None:
        self._indices = range(length)
        self._item = item

    def __len__(self) -> int:
        return len(self._indices)

    @overload
    def __getitem__(self, index: int) -> float: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[float]: ...
    def __getitem__(self, index: int | slice) -> float | Sequence[float]:
        if isinstance(index, slice):
            return list(map(self._item, self._indices[index]))
        return self._item(self._indices[index])
