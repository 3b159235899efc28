"""What effects follow: the sound, people, tracks and cue lists."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakKeyDictionary

from vfx.core import limits
from vfx.core.errors import Diagnostics, TimelineError, UsageError, located
from vfx.core.files import stamp_of
from vfx.effects.base import Effect
from vfx.job.plan.cast import Cast, track_of
from vfx.job.plan.schedule import Cue, positive
from vfx.values import text
from vfx.values.people import BodyPoint
from vfx.values.times import Clock, Timecode, exact
from vfx.values.tracks import File, Track
from vfx.values.units import Stage

if TYPE_CHECKING:
    from vfx.analysis.sound import Sound
    from vfx.analysis.tables import Row

_T = TypeVar("_T")
_NOT_IN_ROWS = ("material", "start", "band", "sensitivity", "min_gap")


class Signals:
    """Reads each thing once, and again only if its file changes."""

    def __init__(
        self,
        sound: tuple[Path, Fraction] | None = None,
        own_timecode: bool = False,
        cast: Cast | None = None,
    ) -> None:
        """`sound` is a file, and where 0 is on its clock. `own_timecode` was given by the user."""
        self._sound, self._own_timecode = sound, own_timecode
        self.cast = cast or Cast(None)
        self._found_impacts: WeakKeyDictionary[Track, list[float]] = WeakKeyDictionary()
        self._tables: dict[tuple[str, Path], tuple[object, Any]] = {}

    @cached_property
    def sound(self) -> "Sound":
        if self._sound is None:
            raise TimelineError("it follows the sound, and there is none. Give --audio FILE.")
        from vfx.analysis.sound import Sound

        return Sound(*self._sound)

    def _read(self, kind: str, path: Path, read: Callable[[], _T]) -> _T:
        stamp = stamp_of(path)
        if self._tables.get((kind, path), (False,))[0] != stamp:
            self._tables[kind, path] = stamp, read()
        table: _T = self._tables[kind, path][1]
        return table

    def track(
        self,
        named: File | Track | BodyPoint,
        effect: Effect,
        clock: Clock,
        stage: Stage,
        since: Fraction = Fraction(0),
    ) -> Track:
        """`since` is when a body point's person is picked."""
        if isinstance(named, Track):
            return named
        if isinstance(named, BodyPoint):
            return self.cast.follower(named.person, since).track(named.part)
        from vfx.analysis.tables import read_track

        path = effect.origin.folder / named.name
        return self._read(
            f"track {stage}", path, lambda: read_track(path, clock, stage.width, stage.height)
        )

    def cues(
        self, effect: Effect, clock: Clock, stage: Stage, diagnostics: Diagnostics, label: str
    ) -> list[Cue]:
        """Each of an effect's starts, before `every` repeats them."""
        start = effect.parsed.start
        if isinstance(start, File):
            cues = self._listed(
                effect.origin.folder / start.name, effect, clock, diagnostics, label
            )
        elif start == "impacts":
            cues = [(time, effect) for time in self._impacts(effect, clock, stage)]
            if not cues:
                why = "its track never stops or turns sharply, or nobody was found"
                diagnostics.warn(f"{label} has no impacts to start on: {why}.")
        elif isinstance(start, str):
            cues = [(time, effect) for time in self._heard(effect, clock)]
            if not cues:
                why = "the sound is silent" if self.sound.is_silent() else "none could be heard"
                diagnostics.warn(f"{label} has no {start} to start on: {why}.")
        else:
            cues = [(clock.at(spec), effect) for spec in start]
        return [
            (clock.after(time, each.parsed.delay) if "delay" in each.given else time, each)
            for time, each in cues
        ]

    def _impacts(self, effect: Effect, clock: Clock, stage: Stage) -> list[Fraction]:
        named = track_of(effect)
        if named is None:
            raise TimelineError("impacts needs a track. Add track=ball.csv or track=person.feet.")
        if isinstance(named, BodyPoint):
            if self.cast.is_stand_in:
                return [Fraction(0)]
            self.cast.prepare([range(self.cast.people.count)])
        track = self.track(named, effect, clock, stage)
        if not {"x", "y"} <= track.columns.keys():
            raise TimelineError(
                f"impacts needs the columns x and y in {track.path or 'its track'}."
            )
        from vfx.analysis.impacts import find_impacts

        if track not in self._found_impacts:  # the preview asks again after every edit
            self._found_impacts[track] = find_impacts(track, stage.aspect)
        starts = {clock.nearest_frame(exact(time)) for time in self._found_impacts[track]}
        return [s for s in sorted(starts) if s >= 0 and (not clock.duration or s < clock.duration)]

    def _heard(self, effect: Effect, clock: Clock) -> list[Fraction]:
        parsed = effect.parsed
        if parsed.start == "beats":
            times = self.sound.beats()
        else:
            gap = positive("min_gap", parsed.min_gap, clock, Fraction(0))
            times = self.sound.onsets(parsed.band, parsed.sensitivity, float(gap))
        starts = (exact(round(time, 3)) for time in times.tolist())
        return [start for start in starts if clock.duration is None or start < clock.duration]

    def _listed(
        self, path: Path, effect: Effect, clock: Clock, diagnostics: Diagnostics, label: str
    ) -> list[Cue]:
        from vfx.analysis.tables import read_rows

        names, rows = self._read("cues", path, lambda: read_rows(path))
        limits.check_count(len(rows), limits.INSTANCES, "instances")
        taken = {*effect.given, *_NOT_IN_ROWS}
        taken |= {"duration", "end"} if taken & {"duration", "end"} else set()
        spelled = {text.canonical(name): name for name in effect.params if name not in taken}
        used = [name for name in names if name in spelled]
        placed = (
            {"x", "y"} <= set(names)
            and "center" in effect.params
            and "center" not in {*taken, *used}
        )
        if unused := [name for name in names if name not in (*used, *("x", "y") * placed)]:
            diagnostics.note(
                f"{label}: these columns of {path.name} were not used: {', '.join(unused)}."
            )
        clock = self._marker_clock(rows, clock, diagnostics, path)
        cues = []
        for row in rows:
            values: dict[str, Any] = {
                spelled[name]: row.cells[name] for name in used if name in row.cells
            }
            try:
                if placed and {"x", "y"} & row.cells.keys():
                    values["center"] = [row.cells.get("x", ""), row.cells.get("y", "")]
                cues.append(
                    (clock.at(row.time), effect.varied(values, path.parent) if values else effect)
                )
            except UsageError as error:
                raise TimelineError(f"{path}: line {row.line}: {error}") from None
        return cues

    def _marker_clock(
        self, rows: "list[Row]", clock: Clock, diagnostics: Diagnostics, path: Path
    ) -> Clock:
        """An editing program's timeline usually starts at 01:00:00:00, whatever the clip's does."""
        labels = [row.time.timecode for row in rows if row.time.timecode]
        if not labels or self._own_timecode:
            return clock
        with located(str(path)):
            times = [clock.at(row.time) for row in rows]
        if any(0 <= time < (clock.duration or 3590) for time in times):
            return clock
        first = Timecode(min(labels).hours, 0, 0, 0, min(labels).drop)
        diagnostics.note(f"{path.name} is counted from {first}. --start-timecode changes that.")
        return replace(clock, timecode=first)
