"""Running one job, from its checks to its last frame."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from vfx.core.errors import Diagnostics, MediaError, UsageError
from vfx.core.frame import Frame
from vfx.effects.moment import ActiveEffect
from vfx.job.options import Settings
from vfx.job.plan.assets import Assets
from vfx.job.plan.binding import AudioInputs, bind
from vfx.job.plan.instance import files_of
from vfx.job.plan.layout import changes_alone
from vfx.job.plan.timing import Timing, moment, there_and_back
from vfx.job.report import Meter, Report
from vfx.job.run.pipeline import painters_for, queue_depth, read_ahead, side_by_side, write_behind
from vfx.job.run.precompile import precompile
from vfx.media.output import Output
from vfx.media.sink import Request, Sink
from vfx.media.source import Frames, Source
from vfx.render.renderer import FrameRenderer
from vfx.timeline import Timeline


class _Shot(NamedTuple):
    """One frame, ready to draw."""

    cells: list[Frame]
    lives: list[ActiveEffect]
    time: Fraction  # on the output's clock
    duration: Fraction


class Job:
    """Everything about one run, checked before its first frame is drawn."""

    def __init__(
        self,
        source: Source,
        output: Output,
        timeline: Timeline,
        settings: Settings,
        diagnostics: Diagnostics,
    ) -> None:
        self.source, self.output, self.settings, self.diagnostics = (
            source,
            output,
            settings,
            diagnostics,
        )
        self.moving = self._is_moving()
        self._check_options()
        self.heard = AudioInputs.of(source, settings, diagnostics)
        self.layout, self.plan = bind(source, timeline, settings, self.heard, diagnostics, output)
        self.timing = self._timing()
        maps = {path for lane in self.plan.lanes for path in lane.pictures}
        tables = (path for effect in timeline for _, path in files_of(effect, tables=True))
        output.check(
            [*source.files, *maps, *tables, *filter(None, (timeline.path, settings.audio))]
        )
        self.assets = Assets()
        for path in maps:
            self.assets.open(path)
        self.request = self._request()
        self.read = self.changed = self.copied = 0
        self.drawn: set[str] = set()  # the labels of the effects that have shown
        self.renderer = ""

    def _is_moving(self) -> bool:
        format, settings = self.output.format, self.settings
        if format.muxer or self.output.sequence:
            return True
        animates = format.animates or (format.name == "PNG" == self.source.codec)
        return (
            animates
            and not settings.time
            and bool(settings.duration or settings.audio or not self.source.still)
        )

    def _check_options(self) -> None:
        settings, format = self.settings, self.output.format
        if self.moving and settings.time:
            raise UsageError(
                "--time picks the moment for a still output. To cut, use --from and --to."
            )
        if not self.moving and (settings.from_ or settings.to or settings.ping_pong):
            raise UsageError(
                "The output is one picture. Pick its moment with --time, or animate it with --duration."
            )
        encoder = (
            settings.codec,
            settings.crf,
            settings.preset,
            settings.pix_fmt,
            settings.encoder_option or None,
        )
        if not format.muxer and (settings.quality == "edit" or any(x is not None for x in encoder)):
            raise UsageError(
                f"Encoder options and --quality edit are for video files, not {format.name}."
            )
        if settings.quality == "lossless" and not (format.exact or settings.codec):
            raise UsageError(
                f"--quality lossless is refused for {format.name}, which would not be bit-exact. "
                "Name the output .mkv for video, or .png for a picture."
            )
        if settings.layer and not format.alpha:
            raise UsageError(
                f"--layer needs transparency, which {format.name} lacks. Write a .mov, .mkv or .png."
            )

    def _timing(self) -> Timing:
        source, settings, clock = self.source, self.settings, self.plan.facts.clock
        if not self.moving:
            chosen = self.plan.still_time()
            if settings.time:
                chosen = moment("--time", settings.time, clock, not source.still)
            if not source.still:
                self.diagnostics.note(
                    f"The output is one picture: the frame at {float(chosen):g} s (--time)."
                )
            return Timing.single(source, clock, chosen)
        rate = clock.rate if source.still else settings.fps
        if not rate and self.output.format.muxer == "avi" and not clock.steady:
            rate = clock.rate
            self.diagnostics.warn(
                "AVI has one frame rate, so some frames were repeated or dropped."
            )
        return Timing.moving(source, clock, settings, rate)

    def _request(self) -> Request:
        settings, timing = self.settings, self.timing
        with_tracks = bool(self.output.format.muxer) and not (settings.ping_pong or settings.layer)
        if (self.source.has_sound or settings.audio) and not with_tracks and self.moving:
            say = (
                self.diagnostics.note
                if settings.layer or not self.output.format.muxer
                else self.diagnostics.warn
            )
            say("The sound is left out.")
        rate = timing.rate or timing.clock.need_rate()
        return Request(
            self.output.format,
            self.source,
            self.diagnostics,
            rate=rate,
            tick=1 / rate
            if timing.rate or self.output.format.muxer == "avi"
            else timing.clock.tick,
            start=timing.start,
            end=timing.end,
            pixel_aspect=self.layout.pixel_aspect,
            timecode=settings.start_timecode,
            length=timing.clock.duration,
            audio=self.heard.soundtrack,
            with_tracks=with_tracks,
            background=settings.background or (0, 0, 0),
            quality=settings.quality,
            keep_location=settings.keep_location,
            codec=settings.codec,
            crf=settings.crf,
            preset=settings.preset,
            pix_fmt=settings.pix_fmt,
            encoder_option=settings.encoder_option or {},
        )

    def _prepared(self, frame: Frame) -> list[Frame]:
        cells = self.layout.first if frame is self.source.first else self.layout.cells(frame)
        settings = self.settings
        if (
            self.source.still
            and self.output.format.muxer
            and len(cells) == 1
            and not self.layout.crisp
            and not settings.layer
        ):
            from vfx.media.video.writing import in_video_planes

            return [in_video_planes(cells[0], self.request)]
        return cells

    def _replay(self, painter: FrameRenderer, timing: Timing, meter: Meter) -> None:
        """Bring shaders that keep state up to the first frame that is written."""
        since = self.plan.replay_from(timing.start)
        if since < timing.start:
            lead = timing.before(since, self.source.still or bool(self.settings.fps))
            with closing(lead.frames(self._prepared)) as frames:
                for cells, at, _ in frames:
                    painter.draw(cells, self.plan.live(at, self.assets))
                    meter.beat()

    def _drawn(self, painter: FrameRenderer, shot: _Shot) -> tuple[Frame, _Shot, bool]:
        cells = painter.draw(shot.cells, shot.lives)
        changed = cells != shot.cells
        if self.settings.layer:
            cells = list(map(changes_alone, shot.cells, cells))
        return self.layout.joined(cells), shot, changed

    def _frames(self, painters: Sequence[FrameRenderer], timing: Timing, depth: int) -> Frames:
        with closing(read_ahead(timing.frames(self._prepared), depth)) as frames:
            shots = (
                _Shot(cells, self.plan.live(at, self.assets), at - timing.start, duration)
                for cells, at, duration in frames
            )
            with closing(side_by_side(shots, self._drawn, painters)) as results:
                for frame, shot, changed in results:
                    self.read += 1
                    self.changed += changed
                    for live in shot.lives:
                        if live.drawn:
                            self.drawn.add(live.source.label)
                        for note in live.now.notes:
                            self.diagnostics.warn(f"{live.source.label}: {note}")
                    yield replace(frame, time=shot.time, duration=shot.duration)

    def write(self, sink: Sink, timing: Timing, meter: Meter) -> None:
        """Draw these frames into a sink."""
        settings, first, before = self.settings, self.source.first, meter.frames
        size, effects = sum(p.nbytes for p in first.planes), [x.effect for x in self.plan.lanes]
        depth = queue_depth(size, timing.count)
        with ExitStack() as stack:
            another = partial(FrameRenderer, settings.device, settings.require_gpu)
            painters = [stack.enter_context(another())]
            # Ctrl-C could not stop a slow shader on another thread.
            if effects and not any(
                x.remembers or (x.slow and painters[0].software) for x in effects
            ):
                painters += (
                    stack.enter_context(another()) for _ in range(1, painters_for(timing.count))
                )
            self.renderer = painters[0].name
            stack.callback(self.assets.close)
            if any(effect.sources for effect in effects):
                cell = self._prepared(first)[0]
                precompile(self.plan, cell, painters[0], self.assets, self.diagnostics)
                self._replay(painters[0], timing, meter)
            frames = stack.enter_context(closing(self._frames(painters, timing, depth)))
            if settings.ping_pong:
                frames = stack.enter_context(closing(there_and_back(frames, sink.path.parent)))
            meter.advance(0)
            write_behind(frames, sink.write, depth, meter.advance)
        if meter.frames == before:
            raise MediaError(f"{self.source.path} has no frame that can be read there.")

    def warn_of_idle(self) -> None:
        for lane in self.plan.lanes:
            if lane.spans and lane.label not in self.drawn:
                why = self.plan.why_idle(lane, self.timing.start, self.timing.last)
                self.diagnostics.warn(f"{lane.label} changed no frame: {why}")

    def render_whole(self, meter: Meter) -> None:
        count = self.timing.count
        meter.total = count + max(count - 2, 0) * self.settings.ping_pong
        with self.output.open(self.request, self.moving) as sink:
            self.write(sink, self.timing, meter)
            self.warn_of_idle()

    def report(self, seconds: float) -> Report:
        return Report(
            self.output.path,
            self.read,
            self.changed,
            seconds,
            self.renderer,
            tuple(self.diagnostics.notes),
            tuple(self.diagnostics.warnings),
            self.copied,
        )
