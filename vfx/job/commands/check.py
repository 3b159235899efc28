"""Checking a timeline without rendering it."""

from contextlib import closing
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple, Unpack

import numpy as np

from vfx.core.color import Array
from vfx.core.errors import Diagnostics, brief
from vfx.effects.base import Effect
from vfx.job.options import Options, Settings
from vfx.job.plan.assets import Assets
from vfx.job.plan.binding import AudioInputs, bind, blank_source
from vfx.job.plan.outside import note_outside_files
from vfx.job.plan.people import track_of
from vfx.job.plan.plan import Plan
from vfx.job.report import Meter, OnProgress
from vfx.job.run.trial import try_users_code
from vfx.job.sheets import played
from vfx.media import open_source
from vfx.media.source import Source
from vfx.render.renderer import FrameRenderer
from vfx.timeline import Timeline
from vfx.values.curves import Span
from vfx.values.people import BodyPoint
from vfx.values.text import items
from vfx.values.times import Clock

_TIMING = ("start", "duration", "end", "every", "count")
# With no input, values are tried on a stand-in.
_STAND_IN_SIZE = (320, 180)
_STAND_IN_RATE = Fraction(30)
_STAND_IN_SECONDS = Fraction(60)


class Event(NamedTuple):
    """One instance of an effect, as a row of the table that `vfx check` prints."""

    start: str
    end: str
    frames: str
    effect: str
    values: str


@dataclass(frozen=True)
class Checked:
    """What a check of a timeline found."""

    events: list[Event]
    notes: list[str]
    warnings: list[str]


class _StandInSound:
    """Stands in for the sound of an input that was not named."""

    def level(self, name: str, time: float) -> float:
        return 0.5

    def is_silent(self) -> bool:
        return False

    def beats(self, *_: object) -> Array:
        return np.zeros(1)

    onsets = beats


def check(
    timeline: Timeline,
    input: Path | None,
    on_progress: OnProgress | None = None,
    **options: Unpack[Options],
) -> Checked:
    """Raise for any mistake in a timeline, and otherwise list when each of its effects plays."""
    settings = Settings.read(options)
    diagnostics = Diagnostics(settings.strict)
    source = open_source(input, diagnostics, rate=settings.fps) if input else _stand_in(settings)
    source = played(source, settings, diagnostics)
    audio = AudioInputs.of(source, settings, diagnostics, Meter(on_progress, None))
    has_sound = bool(input or settings.audio)
    if not has_sound:
        audio.signals.sound = _StandInSound()  # type: ignore[assignment]
    audio.signals.source_people.is_stand_in = not input
    layout, plan = bind(source, timeline, settings, audio, Assets(), diagnostics)
    note_outside_files(plan, diagnostics)
    if input:
        _warn_of_idle_effects(plan, diagnostics)
    if plan.has_users_code:
        with FrameRenderer() as renderer, closing(plan.source.assets):
            try_users_code(plan, layout.first[0], renderer, diagnostics)
    if not input:
        _explain_stand_in(plan, settings, diagnostics)
    instances: list[tuple[Span, Effect]] = []
    for bound in plan.effects:
        instances += zip(bound.spans, bound.variants, strict=True)
    instances.sort(key=lambda instance: float(instance[0].start))
    events = [_event(span, effect, bool(input), has_sound) for span, effect in instances]
    return Checked(events, diagnostics.notes, diagnostics.warnings)


def _has_length(settings: Settings) -> bool:
    """Whether the options say how long a still picture lasts."""
    return bool(settings.duration or settings.audio)


def _stand_in(settings: Settings) -> Source:
    source = blank_source(replace(settings, size=settings.size or _STAND_IN_SIZE))
    if not _has_length(settings):
        source.still = False
        source.clock = Clock(settings.fps or _STAND_IN_RATE, _STAND_IN_SECONDS)
    return source


def _warn_of_idle_effects(plan: Plan, diagnostics: Diagnostics) -> None:
    clock = plan.source.clock
    if not clock.duration:
        return
    last_time = clock.frame_time(clock.frame_at(clock.duration) - 1)
    for bound in plan.effects:
        if bound.spans and not any(span.frames() for span in bound.spans):
            why = plan.why_idle(bound, Fraction(0), last_time)
            diagnostics.warn(f"{bound.label} would change no frame: {why}")


def _explain_stand_in(plan: Plan, settings: Settings, diagnostics: Diagnostics) -> None:
    """Drop the notes that are true only of the stand-in, and say if the times depend on it."""
    diagnostics.notes = [note for note in diagnostics.notes if note not in plan.analysis_notes]
    if not _has_length(settings) and any(_needs_source(bound.effect) for bound in plan.effects):
        rate = float(plan.source.clock.need_rate())
        diagnostics.note(
            f"Times are shown for {_STAND_IN_SECONDS} s at {rate:g} frames a second. "
            "Add --input for the real ones."
        )


def _needs_source(effect: Effect) -> bool:
    """Whether an effect's times depend on the source's length, frame rate or sound."""
    parsed = effect.parsed
    if type(parsed.start) is not tuple:  # not isinstance, since a File is a named tuple
        return True
    if parsed.every and not parsed.count:
        return True
    specs = (*parsed.start, parsed.duration, parsed.end, parsed.every, effect.common("after"))
    return any(spec and (spec.unit != "s" or spec.from_end) for spec in specs)


def _event(span: Span, effect: Effect, has_frames: bool, has_sound: bool) -> Event:
    values = _given_values(effect)
    if effect.parsed.start == "impacts":
        is_unknown = isinstance(track_of(effect), BodyPoint) and not has_frames
    else:
        is_unknown = not has_sound
    if isinstance(effect.parsed.start, str) and is_unknown:
        return Event(effect.parsed.start, "", "", effect.name, values)
    end = span.end
    end_text = "end" if end is None or end == span.clock.duration else f"{float(end):.3f}"
    frames = ""
    if has_frames and span.clock.duration:
        covered = span.frames()
        frames = f"{covered[0]}-{covered[-1]}" if covered else "none"
    return Event(f"{float(span.start):.3f}", end_text, frames, effect.name, values)


def _given_values(effect: Effect) -> str:
    """Return the parameters that the user set, but for timing, as `name=value` pairs."""
    pairs = []
    for name in effect.params:
        if name in effect.given and name not in _TIMING:
            value = ",".join(map(str, items(effect.given[name])))
            pairs.append(f"{name}={brief(value)}")
    return " ".join(pairs)
