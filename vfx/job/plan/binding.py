"""Joining a timeline to its source."""

from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from vfx.core import limits
from vfx.core.errors import Diagnostics, UsageError
from vfx.core.frame import Frame
from vfx.job.options import Settings
from vfx.job.plan.instance import SourceInfo
from vfx.job.plan.layout import Layout
from vfx.job.plan.plan import Plan
from vfx.job.plan.signals import Signals
from vfx.job.plan.timing import clock_of, moment
from vfx.media.output import Output
from vfx.media.sink import Soundtrack
from vfx.media.source import Source, damaged
from vfx.timeline import Timeline


def blank_source(settings: Settings) -> Source:
    if not settings.size or not all(settings.size):
        raise UsageError("With no input, give both sides of the picture, as in --size 256x512.")
    limits.check_size(*settings.size, "--size")
    color = np.rint(np.array([*(settings.background or (0, 0, 0)), 1]) * 255).astype(np.uint8)
    return Source(None, replace(Frame.of(np.tile(color, (*settings.size[::-1], 1))), alpha=False))


@dataclass(frozen=True)
class AudioInputs:
    """A job's sound: the soundtrack given in place of the source's, and all that effects follow."""

    soundtrack: Soundtrack | None
    signals: Signals

    @classmethod
    def of(
        cls, source: Source | None, settings: Settings, diagnostics: Diagnostics
    ) -> "AudioInputs":
        soundtrack, sound = None, None
        if settings.audio:
            from vfx.media.audio import extent

            origin, length, damage = extent(settings.audio)
            if damage:
                damaged(settings.audio, damage, settings.salvage, diagnostics)
            soundtrack, sound = Soundtrack(settings.audio, origin, length), (settings.audio, origin)
        elif source and source.path and source.has_sound:
            sound = source.path, source.origin
        return cls(soundtrack, Signals(sound, own_timecode=bool(settings.start_timecode)))


def bind(
    source: Source,
    timeline: Timeline,
    settings: Settings,
    heard: AudioInputs,
    diagnostics: Diagnostics,
    output: Output | None = None,
) -> tuple[Layout, Plan]:
    """Join a timeline to its source. Every mistake in it shows up here."""
    if timeline.path and not timeline:
        diagnostics.warn(f"{timeline.path} has no effects in it.")
    format = output.format if output else None
    clears = any(effect.clears for effect in timeline)
    margins = any(settings.pad) or (settings.fit == "contain" and all(settings.size or (0,)))
    holds_alpha = bool(format and format.alpha)
    # Margins on an opaque source are black in a video, where alpha would change its codec.
    cheap_alpha = holds_alpha and not (format and format.muxer)
    filled = settings.background is not None
    alpha = (
        (clears and (holds_alpha or filled))
        or (any(effect.may_clear for effect in timeline) and (cheap_alpha or filled))
        or (margins and cheap_alpha and not filled)
    )
    nearest = any(effect.checked["filter"] == "nearest" for effect in timeline)
    layout = Layout(source, settings, nearest, alpha)
    clock = clock_of(
        source,
        settings,
        not format or bool(format.muxer),
        heard.soundtrack and heard.soundtrack.length,
    )
    horizon = moment("--time", settings.time, clock, False) if settings.time else Fraction(0)
    loop = clock.duration if source.still else None
    return layout, Plan(
        timeline,
        SourceInfo(clock, layout.stage, lambda: source.samples, heard.signals, loop, horizon),
        diagnostics,
    )
