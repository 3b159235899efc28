"""What differs for a source that comes through a pipe, and whose end is not known."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from fractions import Fraction

from vfx.core import limits
from vfx.core.errors import Diagnostics, located
from vfx.core.frame import Box, Frame
from vfx.effects.active import ActiveEffect
from vfx.effects.builtin.dissolve import Dissolve
from vfx.effects.named import pictures_of
from vfx.effects.passes import ClipAt
from vfx.job.options import Settings
from vfx.job.plan.bound import MASKS, BoundEffect
from vfx.job.plan.plan import Plan
from vfx.job.plan.timing import SourceFrame, Timing, time_of_option
from vfx.media.sink import OutputRequest
from vfx.media.source import Source, needs_whole_clip
from vfx.media.video.streaming import StreamSource
from vfx.render.pass_runner import unwrapped
from vfx.values.times import Clock

_FIRST_HORIZON = Fraction(60)  # seconds


@dataclass(frozen=True, eq=False, repr=False)
class StreamTiming(Timing):
    """The frames of a stream. Unless there is `--to`, `count` is only the most there could be."""

    source: StreamSource

    @classmethod
    def moving(
        cls, source: Source, clock: Clock, settings: Settings, rate: Fraction | None
    ) -> "Timing":
        for name, spec in (("--from", settings.from_), ("--to", settings.to)):
            if spec:
                time_of_option(name, spec, clock)  # which refuses % and end
        longest = replace(clock, duration=Fraction(limits.SECONDS))
        return replace(super().moving(source, longest, settings, rate), clock=clock)

    def frames(
        self, prepare: Callable[[Frame], list[Frame]], pans: bool = False
    ) -> Generator[SourceFrame, None, None]:
        with closing(super().frames(prepare, pans)) as frames:
            for frame in frames:
                # As for a file, a sliver of time past the last whole frame is not one more.
                sliver = frame.duration / 4 if frame.time > self.start else 0
                end = self.source.end
                if self.rate and end is not None and frame.time + sliver >= end:
                    return
                yield frame


class StreamPlan:
    """A plan that is made again as the stream goes on, for effects that repeat without end.

    It also tells the source which frames and packets it must still keep.
    """

    def __init__(self, plan: Plan, timing: Timing, request: OutputRequest) -> None:
        assert isinstance(timing.source, StreamSource)
        self._plan = plan
        self._source = timing.source
        self._source.tracks_from = timing.start if request.with_tracks else None
        self._repeats = any(each.parsed.every for b in plan.effects for each in b.variants)
        self.stateful = plan.stateful
        for bound in plan.effects:
            with located(bound.label):
                _refuse_automatic_mask_clock(bound, plan)
                _refuse_endless_dissolve(bound)
        offsets = [dt for bound in plan.effects for dt in _source_offsets(bound, plan)]
        self._reach = Fraction(max(-min(offsets, default=0), 0))
        # With --fps, most of the frames between two that are drawn may be of no use.
        self._keeps_frames = (
            bool(offsets) or plan.stateful or plan.has_footage_effects or not timing.rate
        )
        self.advance(self.plan_at(timing.start).replay_from(timing.start))

    def advance(self, time: Fraction) -> None:
        """Let the source forget all that no frame from `time` on can ask for."""
        if self._keeps_frames:
            self._source.keep_from = self._plan.earliest_read(time - self._reach)

    def active(self, time: Fraction, box: Box | None = None) -> list[ActiveEffect]:
        return self.plan_at(time).active(time, box)

    def replay_from(self, time: Fraction) -> Fraction:
        return self.plan_at(time).replay_from(time)

    def plan_at(self, time: Fraction) -> Plan:
        """The plan, with every instance that starts up to a time."""
        plan = self._plan
        if self._repeats and time >= plan.source.horizon:
            source = replace(plan.source, horizon=max(time * 5 / 4, _FIRST_HORIZON))
            self._plan = Plan([bound.effect for bound in plan.effects], source, Diagnostics())
        return self._plan


def _refuse_automatic_mask_clock(bound: BoundEffect, plan: Plan) -> None:
    """`auto` compares a mask video's length with the source's, which matters for a later start."""
    if bound.effect.common("mask_clock") != "auto" or not any(span.start for span in bound.spans):
        return
    for name, path in pictures_of(bound.effect):
        if name in MASKS and not plan.source.assets.open(path).still:
            raise needs_whole_clip(
                f"mask_clock=auto, for {path.name},", "say mask_clock=source or mask_clock=effect"
            )


def _refuse_endless_dissolve(bound: BoundEffect) -> None:
    """With no `amount` it is gone on its last frame, which with no end is the clip's last."""
    is_timed = isinstance(bound.effect, Dissolve) and "amount" not in bound.effect.given
    if is_timed and any(span.length is None for span in bound.spans):
        raise needs_whole_clip("A dissolve with no end", "give it a duration")


def _source_offsets(bound: BoundEffect, plan: Plan) -> Iterator[float]:
    """Yield the seconds from its own frame at which an effect's passes read the source."""
    for span in bound.spans[:1]:
        for time in (span.start, span.start + Fraction(span.length or 0) / 2):
            with located(bound.label):
                params, info = plan.nearest(bound, time)
                passes = params.passes(info)
            for input in (unwrapped(input) for each in passes for input in each.inputs.values()):
                if isinstance(input, ClipAt) and input.clip is None and input.dt:
                    yield input.dt
