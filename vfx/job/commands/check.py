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
from vfx.media import open_source
from vfx.timeline import Timeline
from vfx.values.curves import Span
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


class _Unheard:
    """Stands in for the sound of an input that was not named."""

    def level(self, name: str, time: float) -> float:
        return 0.5

    def is_silent(self) -> bool:
        return False

    def beats(self, *_: object) -> Array:
        return np.zeros(1)

    onsets = beats


def check(timeline: Timeline, input: Path | None, **options: Unpack[Options]) -> Checked:
    settings = Settings.read(options)
    diagnostics = Diagnostics(settings.strict)
    if input:
        source = open_source(input, diagnostics, rate=settings.fps)
    else:
        source = blank_source(replace(settings, size=settings.size or _SIZE))
        if not (settings.duration or settings.audio):
            source.still, source.clock = False, Clock(settings.fps or _RATE, _LENGTH)
    heard = AudioInputs.of(source, settings, diagnostics)
    if not (input or settings.audio):
        heard.signals.sound = _Unheard()  # type: ignore[assignment]
    layout, plan = bind(source, timeline, settings, heard, diagnostics)
    clock, assets = plan.facts.clock, Assets()
    for lane in plan.lanes:
        for path in lane.pictures:
            assets.open(path)
        if (
            input
            and lane.spans
            and clock.duration
            and not any(span.frames() for span in lane.spans)
        ):
            last = clock.frame_time(clock.frame_at(clock.duration) - 1)
            diagnostics.warn(
                f"{lane.label} would change no frame: {plan.why_idle(lane, Fraction(0), last)}"
            )
    if any(effect.sources for effect in timeline):
        from vfx.job.run.precompile import precompile
        from vfx.render.renderer import FrameRenderer

        with FrameRenderer() as painter, closing(assets):
            precompile(plan, layout.first[0], painter, assets, diagnostics)
    if not input:
        diagnostics.notes = [
            note for note in diagnostics.notes if "outlining" not in note
        ]  # the stand-in
        stand_in = not (settings.duration or settings.audio)
        if stand_in and any(_needs_source(lane.effect) for lane in plan.lanes):
            rate = float(clock.need_rate())
            diagnostics.note(
                f"Times are shown for {_LENGTH} s at {rate:g} frames a second. Add --input for the real ones."
            )
    placed = [pair for lane in plan.lanes for pair in zip(lane.spans, lane.variants, strict=True)]
    placed.sort(key=lambda pair: float(pair[0].start))
    heard_at_all = bool(input or settings.audio)
    events = [_event(span, effect, bool(input), heard_at_all) for span, effect in placed]
    return Checked(events, diagnostics.notes, diagnostics.warnings)


def _needs_source(effect: Effect) -> bool:
    checked = effect.checked
    if type(checked["start"]) is not tuple:
        return True
    specs = (*checked["start"], checked["duration"], checked["end"], checked["every"])
    endless = checked["every"] and not checked["count"]
    return bool(endless) or any(spec and (spec.unit != "s" or spec.from_end) for spec in specs)


def _event(span: Span, effect: Effect, framed: bool, heard: bool) -> Event:
    unplaced = not heard and isinstance(effect.checked["start"], str)
    end = None if span.length is None else span.start + span.length
    frames = span.frames() if framed and span.clock.duration else None
    return Event(
        effect.checked["start"] if unplaced else f"{float(span.start):.3f}",
        ""
        if unplaced
        else "end"
        if end is None or end == span.clock.duration
        else f"{float(end):.3f}",
        "" if frames is None else f"{frames[0]}-{frames[-1]}" if frames else "none",
        effect.name,
        " ".join(
            f"{name}={brief(','.join(map(str, items(effect.given[name]))))}"
            for name in effect.params
            if name in effect.given and name not in _TIMING
        ),
    )
