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
from vfx.job.plan.cast import track_of
from vfx.job.plan.outside import note_outside_files
from vfx.job.report import Meter, OnProgress
from vfx.job.run.precompile import precompile
from vfx.media import open_source
from vfx.render.renderer import FrameRenderer
from vfx.timeline import Timeline
from vfx.values.curves import Span
from vfx.values.people import BodyPoint
from vfx.values.text import items
from vfx.values.times import Clock

_TIMING = ("start", "duration", "end", "every", "count")
# With no input, values are tried on a stand-in.
_SIZE, _RATE, _LENGTH = (320, 180), Fraction(30), Fraction(60)


class Event(NamedTuple):
    start: str
    end: str
    frames: str
    effect: str
    values: str


@dataclass(frozen=True)
class Checked:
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
    settings = Settings.read(options)
    diagnostics = Diagnostics(settings.strict)
    if input:
        source = open_source(input, diagnostics, rate=settings.fps)
    else:
        source = blank_source(replace(settings, size=settings.size or _SIZE))
        if not (settings.duration or settings.audio):
            source.still, source.clock = False, Clock(settings.fps or _RATE, _LENGTH)
    audio = AudioInputs.of(source, settings, diagnostics, Meter(on_progress, None))
    if not (input or settings.audio):
        audio.signals.sound = _StandInSound()  # type: ignore[assignment]
    audio.signals.cast.is_stand_in = not input
    layout, plan = bind(source, timeline, settings, audio, Assets(), diagnostics)
    clock = plan.source.clock
    note_outside_files(plan, diagnostics)
    if input and clock.duration:
        last = clock.frame_time(clock.frame_at(clock.duration) - 1)
        for bound in plan.effects:
            if bound.spans and not any(span.frames() for span in bound.spans):
                why = plan.why_idle(bound, Fraction(0), last)
                diagnostics.warn(f"{bound.label} would change no frame: {why}")
    if any(effect.source_files for effect in timeline):
        with FrameRenderer() as renderer, closing(plan.source.assets):
            precompile(plan, layout.first[0], renderer, diagnostics)
    if not input:
        diagnostics.notes = [
            note for note in diagnostics.notes if "outlining" not in note
        ]  # the stand-in
        stand_in = not (settings.duration or settings.audio)
        if stand_in and any(_needs_source(bound.effect) for bound in plan.effects):
            rate = float(clock.need_rate())
            diagnostics.note(
                f"Times are shown for {_LENGTH} s at {rate:g} frames a second. Add --input for the real ones."
            )
    placed = [
        pair for bound in plan.effects for pair in zip(bound.spans, bound.variants, strict=True)
    ]
    placed.sort(key=lambda pair: float(pair[0].start))
    has_sound = bool(input or settings.audio)
    events = [_event(span, effect, bool(input), has_sound) for span, effect in placed]
    return Checked(events, diagnostics.notes, diagnostics.warnings)


def _needs_source(effect: Effect) -> bool:
    parsed = effect.parsed
    if type(parsed.start) is not tuple:
        return True
    specs = (*parsed.start, parsed.duration, parsed.end, parsed.every)
    endless = parsed.every and not parsed.count
    return bool(endless) or any(spec and (spec.unit != "s" or spec.from_end) for spec in specs)


def _event(span: Span, effect: Effect, has_frames: bool, has_sound: bool) -> Event:
    values = " ".join(
        f"{name}={brief(','.join(map(str, items(effect.given[name]))))}"
        for name in effect.params
        if name in effect.given and name not in _TIMING
    )
    if effect.parsed.start == "impacts":
        is_unknown = isinstance(track_of(effect), BodyPoint) and not has_frames
    else:
        is_unknown = not has_sound
    if isinstance(effect.parsed.start, str) and is_unknown:
        return Event(effect.parsed.start, "", "", effect.name, values)
    end = None if span.length is None else span.start + span.length
    ending = "end" if end is None or end == span.clock.duration else f"{float(end):.3f}"
    frames = ""
    if has_frames and span.clock.duration:
        covered = span.frames()
        frames = f"{covered[0]}-{covered[-1]}" if covered else "none"
    return Event(f"{float(span.start):.3f}", ending, frames, effect.name, values)
