"""What effects follow: the sound, people, tracks and cue lists."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from vfx.core import limits
from vfx.core.color import Array
from vfx.core.errors import Diagnostics, TimelineError, UsageError, located
from vfx.core.files import stamp_of
from vfx.effects.base import Effect
from vfx.job.plan.people import SourcePeople, track_of
from vfx.job.plan.schedule import Cue, positive
from vfx.media.source import needs_whole_clip
from vfx.values import text
from vfx.values.people import BodyPoint
from vfx.values.times import Clock, Timecode, exact
from vfx.values.tracks import File, Track
from vfx.values.units import Stage

if TYPE_CHECKING:
    from vfx.analysis.sound import Sound
    from vfx.analysis.tables import Row

_T = TypeVar("_T")
# The parameters that a cue list's rows cannot set.
_NOT_IN_ROWS = ("material", "start", "after", "step", "mute", "band", "sensitivity", "min_gap")
# An editing program's timeline starts at 01:00:00:00, which is past this many seconds at any rate.
NEARLY_AN_HOUR = 3590


class Signals:
    """Gives effects their tracks and starts. A file is read once, and again only if it changes."""

    def __init__(
        self,
        sound: tuple[Path, Fraction] | None = None,
        own_timecode: bool = False,
        source_people: SourcePeople | None = None,
    ) -> None:
        """`sound` is a file, with the time on that file's clock at which the source begins.

        `own_timecode` is whether the user gave `--start-timecode`.
        """
        self._sound = sound
        self._own_timecode = own_timecode
        self.source_people = source_people or SourcePeople(None)
        self._found_impacts: WeakKeyDictionary[Track, list[float]] = WeakKeyDictionary()
        self._tables: dict[tuple[str, Path], tuple[object, Any]] = {}

    @cached_property
    def sound(self) -> "Sound":
        if self._sound is None and self.source_people.is_stream:
            raise needs_whole_clip(
                "following the sound (beats, onsets, loudness, bass, mid, treble)",
                "give the sound as --audio FILE",
            )
        if self._sound is None:
            raise TimelineError("it follows the sound, and there is none. Give --audio FILE.")
        from vfx.analysis.sound import Sound

        return Sound(*self._sound)

    def waveform(self, time: float, count: int) -> Array:
        """Return `count` stereo samples at 44.1 kHz from a time on, which are 0 with no sound."""
        return self.sound.waveform(time, count) if self._sound else np.zeros((count, 2))

    def _cached(self, kind: str, path: Path, read: Callable[[], _T]) -> _T:
        """Return what `read` makes of a file, calling it only if the file is new or has changed."""
        key = kind, path
        stamp = stamp_of(path)
        if key not in self._tables or self._tables[key][0] != stamp:
            self._tables[key] = stamp, read()
        table: _T = self._tables[key][1]
        return table

    def track(
        self,
        named: File | Track | BodyPoint,
        effect: Effect,
        clock: Clock,
        stage: Stage,
        since: Fraction = Fraction(0),
    ) -> Track:
        """Return the track that a value names. `since` is when a body point's person is picked."""
        if isinstance(named, Track):
            return named
        if isinstance(named, BodyPoint):
            return self.source_people.follower(named.person, since).track(named.part)
        from vfx.analysis.tables import read_track

        path = effect.origin.folder / named.name
        return self._cached(
            f"track {stage}", path, lambda: read_track(path, clock, stage.width, stage.height)
        )

    def cues(
        self,
        effect: Effect,
        clock: Clock,
        stage: Stage,
        diagnostics: Diagnostics,
        label: str,
        when_shown: Callable[[Fraction], Fraction],
    ) -> list[Cue]:
        """Return each of an effect's starts, before `every` repeats them.

        `when_shown` gives the time at which a moment of the picture shows, which slow motion delays.
        """
        start = effect.parsed.start
        if isinstance(start, File):
            cues = self._cue_list(
                effect.origin.folder / start.name, effect, clock, diagnostics, label
            )
        elif start == "impacts":
            cues = [
                (when_shown(time), effect) for time in self._impact_starts(effect, clock, stage)
            ]
            if not cues:
                why = "its track never stops or turns sharply, or nobody was found"
                diagnostics.warn(f"{label} has no impacts to start on: {why}.")
        elif isinstance(start, str):
            cues = [(time, effect) for time in self._sound_starts(effect, clock)]
            if not cues:
                why = "the sound is silent" if self.sound.is_silent() else "none could be heard"
                diagnostics.warn(f"{label} has no {start} to start on: {why}.")
        else:
            cues = [(clock.at(spec), effect) for spec in start]
        return [_delayed(cue, clock) for cue in cues]

    def _impact_starts(self, effect: Effect, clock: Clock, stage: Stage) -> list[Fraction]:
        named = track_of(effect)
        if named is None:
            raise TimelineError("impacts needs a track. Add track=ball.csv or track=person.feet.")
        if isinstance(named, BodyPoint):
            if self.source_people.is_stand_in:
                return [Fraction(0)]
            self.source_people.prepare([range(self.source_people.people.count)])
        track = self.track(named, effect, clock, stage)
        if not {"x", "y"} <= track.columns.keys():
            raise TimelineError(
                f"impacts needs the columns x and y in {track.path or 'its track'}."
            )
        from vfx.analysis.impacts import find_impacts

        if track not in self._found_impacts:  # the preview asks again after every edit
            self._found_impacts[track] = find_impacts(track, stage.aspect)
        end = clock.duration or math.inf
        return [exact(time) for time in self._found_impacts[track] if 0 <= time < end]

    def _sound_starts(self, effect: Effect, clock: Clock) -> list[Fraction]:
        parsed = effect.parsed
        if parsed.start == "beats":
            times = self.sound.beats()
        else:
            gap = positive("min_gap", parsed.min_gap, clock, Fraction(0))
            times = self.sound.onsets(parsed.band, parsed.sensitivity, float(gap))
        starts = (exact(round(time, 3)) for time in times.tolist())
        return [start for start in starts if clock.duration is None or start < clock.duration]

    def _cue_list(
        self, path: Path, effect: Effect, clock: Clock, diagnostics: Diagnostics, label: str
    ) -> list[Cue]:
        from vfx.analysis.tables import read_rows

        names, rows = self._cached("cues", path, lambda: read_rows(path))
        limits.check_count(len(rows), limits.INSTANCES, "instances")
        parameters = _parameters_by_column(names, effect)
        sets_center = (
            {"x", "y"} <= set(names)
            and "center" in effect.params
            and "center" not in effect.given
            and "center" not in parameters
        )
        used = {*parameters, "x", "y"} if sets_center else set(parameters)
        unused = [name for name in names if name not in used]
        if unused:
            diagnostics.note(
                f"{label}: these columns of {path.name} were not used: {', '.join(unused)}."
            )
        clock = self._marker_clock(rows, clock, diagnostics, path)
        cues = []
        for row in rows:
            values: dict[str, Any] = {
                parameter: row.cells[column]
                for column, parameter in parameters.items()
                if column in row.cells
            }
            if sets_center and ("x" in row.cells or "y" in row.cells):
                values["center"] = [row.cells.get("x", ""), row.cells.get("y", "")]
            try:
                time = clock.at(row.time)
                varied = effect.varied(values, path.parent) if values else effect
            except UsageError as error:
                raise TimelineError(f"{path}: line {row.line}: {error}") from None
            cues.append((time, varied))
        return cues

    def _marker_clock(
        self, rows: "list[Row]", clock: Clock, diagnostics: Diagnostics, path: Path
    ) -> Clock:
        """Return the clock on which a cue list's timecodes are read.

        An editing program's timeline usually starts at 01:00:00:00, whatever the clip's does.
        """
        labels = [row.time.timecode for row in rows if row.time.timecode]
        if not labels or self._own_timecode:
            return clock
        with located(str(path)):
            times = [clock.at(row.time) for row in rows]
        end = clock.duration or NEARLY_AN_HOUR
        if any(0 <= time < end for time in times):
            return clock
        earliest = min(labels)
        first = Timecode(earliest.hours, 0, 0, 0, earliest.drop)
        diagnostics.note(f"{path.name} is counted from {first}. --start-timecode changes that.")
        return replace(clock, timecode=first)


def _delayed(cue: Cue, clock: Clock) -> Cue:
    time, effect = cue
    if "delay" in effect.given:
        time = clock.after(time, effect.parsed.delay)
    return time, effect


def _parameters_by_column(columns: Sequence[str], effect: Effect) -> dict[str, str]:
    """Return the parameter that each column of a cue list sets. The effect's own values win."""
    taken = {*effect.given, *map(effect.common_name, _NOT_IN_ROWS)}
    if "duration" in taken:
        taken.add("end")
    free = {text.canonical(name): name for name in effect.params if name not in taken}
    return {column: free[column] for column in columns if column in free}
