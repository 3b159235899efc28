"""Joining a timeline to its source."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from vfx.core import limits
from vfx.core.clip import Clip
from vfx.core.errors import Diagnostics, UsageError
from vfx.core.frame import Frame
from vfx.effects import BUILT_IN
from vfx.effects.base import Effect
from vfx.effects.footage import FootageEffect
from vfx.effects.named import people_of
from vfx.job.options import Settings
from vfx.job.plan.assets import Assets
from vfx.job.plan.bound import SourceInfo
from vfx.job.plan.layout import Layout
from vfx.job.plan.people import SourcePeople
from vfx.job.plan.plan import Plan
from vfx.job.plan.signals import Signals
from vfx.job.plan.soundtrack import soundtrack_of
from vfx.job.plan.timing import clock_of, first_frame_of, time_of_option
from vfx.job.report import Meter
from vfx.media.formats import Format
from vfx.media.sink import Soundtrack
from vfx.media.source import Source
from vfx.render.renderer import Scene
from vfx.timeline import Timeline
from vfx.values.times import Clock

if TYPE_CHECKING:
    from vfx.job.plan.focus import Camera


def blank_source(settings: Settings) -> Source:
    """A picture of `--size`, filled with `--background`."""
    if not settings.size or not all(settings.size):
        raise UsageError("With no input, give both sides of the picture, as in --size 256x512.")
    width, height = settings.size
    limits.check_size(width, height, "--size")
    color = np.rint(np.array(settings.background or (0, 0, 0, 1)) * 255).astype(np.uint8)
    frame = Frame.of(np.tile(color, (height, width, 1)))
    return Source(None, replace(frame, alpha=bool(color[3] < 255)))


class AudioInputs(NamedTuple):
    """A job's sound: the soundtrack given in place of the source's, and all that effects follow."""

    soundtrack: Soundtrack | None
    signals: Signals

    @classmethod
    def of(
        cls,
        source: Source | None,
        settings: Settings,
        diagnostics: Diagnostics,
        meter: Meter | None = None,
    ) -> "AudioInputs":
        """`meter` follows any analysis of the source's people."""
        soundtrack = soundtrack_of(settings, source, diagnostics)
        sound = None
        if soundtrack:
            sound = soundtrack.path, soundtrack.origin
        elif source and source.path and source.has_sound and not source.is_stream:
            sound = source.path, source.origin
        source_people = SourcePeople(source, (meter or Meter(None, None)).report)
        return cls(soundtrack, Signals(sound, bool(settings.start_timecode), source_people))


def bind(
    source: Source,
    timeline: Timeline,
    settings: Settings,
    audio: AudioInputs,
    assets: Assets,
    diagnostics: Diagnostics,
    format: Format | None = None,
    camera: "Camera | None" = None,
) -> tuple[Layout, Plan]:
    """Join a timeline to its source, for an output of `format`. Every mistake in it shows here.

    `camera` is that of an earlier layout of the same source, which need not be planned again.
    Whatever this reads from a still's pixels must be in `plan_key` too, in job/run/alike.py.
    """
    if timeline.path and not timeline:
        diagnostics.warn(f"{timeline.path} has no effects in it.")
    timeline = timeline.resolved(settings.all)
    unmuted = [effect for effect in timeline if not effect.common("mute")]
    if settings.reads_sheet and any(any(people_of(effect)) for effect in unmuted):
        raise UsageError(
            "person cannot be used with --cells or --atlas. A sprite's matte is its alpha."
        )
    on_footage = (effect for effect in unmuted if isinstance(effect, FootageEffect))
    if settings.cuts_cells and (
        masked := next((e for e in on_footage if e.mask or e.protect), None)
    ):
        raise UsageError(
            f"{masked.name} works on the whole sheet, so it takes no mask or protect for each cell. "
            "If the cells are frames in time, add --animate."
        )
    if settings.layer and any(isinstance(effect, BUILT_IN["dissolve"]) for effect in unmuted):
        diagnostics.warn("A layer cannot make holes in what is under it, so dissolve's are lost.")
    nearest = _wants_nearest(unmuted)
    alpha = _needs_alpha(unmuted, settings, format)
    for_video = bool(format.muxer) if format else not source.still
    layout = Layout(source, settings, nearest, alpha, for_video, diagnostics)
    is_video = format is None or bool(format.muxer)
    clock = clock_of(source, settings, is_video, audio.soundtrack and audio.soundtrack.length)
    layout.follow(clock, audio.signals.source_people, camera)
    resampling = None
    if settings.fps and not source.still:
        resampling = clock.frame_time(Fraction(first_frame_of(clock, settings))), settings.fps
    info = SourceInfo(
        clock,
        layout.stage,
        lambda: source.samples,
        audio.signals,
        assets,
        is_transparent=source.is_transparent,
        loop=clock.duration if source.still or settings.animate else None,
        horizon=time_of_option("--time", settings.time, clock) if settings.time else Fraction(0),
        is_still=source.still,
        resampling=resampling,
        has_focus=settings.focus is not None,
    )
    return layout, Plan(timeline, info, diagnostics)


def _wants_nearest(effects: Sequence[Effect]) -> bool | None:
    """Whether the effects' `filter` asks for scaling without one, or None if none has a say."""
    if any(effect.parsed.filter == "nearest" for effect in effects):
        return True
    return False if any("filter" in effect.given for effect in effects) else None


def _needs_alpha(effects: Sequence[Effect], settings: Settings, format: Format | None) -> bool:
    """Whether frames get an alpha channel even if the source has none."""
    holds_alpha = bool(format and format.alpha)
    # In a video alpha would change the codec, so there it must have been asked for.
    alpha_is_free = holds_alpha and not (format and format.muxer)
    is_clear = settings.background is not None and settings.background.a == 0
    is_filled = settings.background is not None and not is_clear
    if (holds_alpha or is_filled) and any(effect.writes_alpha for effect in effects):
        return True
    wants_alpha = alpha_is_free or (holds_alpha and is_clear)
    if (wants_alpha or is_filled) and any(effect.may_write_alpha for effect in effects):
        return True
    has_margins = any(settings.pad) or (settings.fit == "contain" and all(settings.size or (0,)))
    return has_margins and wants_alpha and not is_filled


def scene_of(source: Source, layout: Layout, plan: Plan, clock: Clock | None = None) -> Scene:
    """What the renderer needs. `clock` has the frames that are drawn, if not the source's own."""
    readers: Callable[[Hashable], Clip] = partial(plan.source.assets.reader, source)
    if plan.has_footage_effects:
        from vfx.job.plan.footage import footage_readers

        readers = footage_readers(plan, readers)
    return Scene(plan, clock or plan.source.clock, readers, layout.cells)
