"""Running one job, from its checks to its last frame."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING

from vfx.core.errors import Diagnostics, MediaError, UsageError
from vfx.core.frame import Frame
from vfx.effects.named import files_of
from vfx.job.options import Settings
from vfx.job.plan.assets import Assets
from vfx.job.plan.binding import AudioInputs, bind, scene_of
from vfx.job.plan.outside import note_outside_files
from vfx.job.plan.people_counts import PeopleCounts, find_people
from vfx.job.plan.timing import SourceFrame, Timing, ping_pong, time_of_option
from vfx.job.report import Meter, Report
from vfx.job.run.pipeline import queue_depth, write_behind
from vfx.job.run.sources import as_layers, source_frames
from vfx.job.sheets import played, sheet_output
from vfx.media.formats import Y4M
from vfx.media.output import Output
from vfx.media.sink import OutputRequest, Sink
from vfx.media.source import Frames, Source
from vfx.render.executor import Rendered
from vfx.render.renderer import FrameRenderer
from vfx.timeline import Timeline
from vfx.values.times import Clock

if TYPE_CHECKING:
    from vfx.job.plan.streaming import StreamPlan


class Job:
    """Everything about one run, checked before its first frame is drawn."""

    def __init__(
        self,
        source: Source,
        output: Output,
        timeline: Timeline,
        settings: Settings,
        diagnostics: Diagnostics,
        meter: Meter | None = None,
    ) -> None:
        source = played(source, settings, diagnostics)
        self.source, self.output, self.settings, self.diagnostics = (
            source,
            output,
            settings,
            diagnostics,
        )
        self._sheet = sheet_output(output, source, settings)
        self.moving = self._is_moving()
        self._check_options()
        self.audio = AudioInputs.of(source, settings, diagnostics, meter)
        self.layout, self.plan = bind(
            source, timeline, settings, self.audio, Assets(), diagnostics, output.format
        )
        self.timing = self._timing()
        named = {path for bound in self.plan.effects for path in files_of(bound.effect)}
        named.update(path for bound in self.plan.effects for path in bound.pictures)
        self._other_inputs = [*named, *settings.files.values(), *filter(None, [timeline.path])]
        inputs = [*source.files, *self._other_inputs]
        output.check(inputs)
        if self._sheet:
            self._sheet.prepare(inputs, self.layout, self.timing, self.moving)
        note_outside_files(self.plan, diagnostics)
        self.request = self._request()
        self._stream_plan = self._plan_stream() if source.is_stream else None
        self.read = self.changed = self.copied = 0
        self.drawn: set[str] = set()  # the labels of the effects that have shown
        self.people_counts = PeopleCounts()
        self.renderer = ""

    def copy_for(self, source: Source, output: Output, diagnostics: Diagnostics) -> "Job":
        """The same job for a picture that needs no plan of its own, and that is already drawn."""
        output.check([*source.files, *self._other_inputs])
        diagnostics.extend(self.diagnostics.notes, self.diagnostics.warnings)
        job = copy(self)
        job.source, job.output, job.diagnostics, job.drawn = source, output, diagnostics, set()
        job.request = self.request._replace(source=source, diagnostics=diagnostics)
        return job

    def _is_moving(self) -> bool:
        format, settings = self.output.format, self.settings
        if format.muxer or self.output.sequence or (self._sheet and self._sheet.holds_frames):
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
        has_length = settings.duration or settings.audio or not self.source.still
        if self.output.pipe and format.muxer and not has_length:
            raise UsageError(
                f"The input is one picture, and this pipe gets {format.name} video. "
                "Give --format png for a picture, or --duration to animate it."
            )
        if settings.layer and not format.alpha:
            raise UsageError(
                f"--layer needs transparency, which {format.name} lacks. Write a .mov, .mkv or .png."
            )

    def _timing(self) -> Timing:
        source, settings, clock = self.source, self.settings, self.plan.source.clock
        kind: type[Timing] = Timing
        if source.is_stream:
            from vfx.job.plan.streaming import StreamTiming

            kind = StreamTiming
        if not self.moving:
            chosen = self.plan.still_time()
            if settings.time:
                chosen = time_of_option("--time", settings.time, clock, within=not source.still)
            if not source.still or (settings.duration and not settings.time):
                note = f"The output is one picture: the frame at {float(chosen):g} s (--time)."
                if source.still:
                    note += " For an animation, name it .apng, .gif, .webp or .mp4."
                self.diagnostics.note(note)
            return kind.single(source, clock, chosen)
        rate = clock.rate if source.still else settings.fps
        if not rate and self.output.format.muxer == "avi" and not clock.steady:
            rate = clock.rate
            self.diagnostics.warn(
                "AVI has one frame rate, so some frames were repeated or dropped."
            )
        return kind.moving(source, clock, settings, rate)

    def _plan_stream(self) -> "StreamPlan":
        from vfx.job.plan.streaming import StreamPlan

        return StreamPlan(self.plan, self.timing, self.request)

    def _request(self) -> OutputRequest:
        settings, timing = self.settings, self.timing
        format = self.output.format
        with_tracks = bool(format.audio) and not (settings.ping_pong or settings.layer)
        if (self.source.has_sound or settings.audio) and not with_tracks and self.moving:
            is_expected = settings.layer or not format.muxer
            say = self.diagnostics.note if is_expected else self.diagnostics.warn
            advice = " Y4M holds none, but NUT and MKV do." if format is Y4M else ""
            say(f"The sound is left out.{advice}")
        rate = timing.rate or timing.clock.need_rate()
        return OutputRequest(
            format,
            self.source,
            self.diagnostics,
            rate=rate,
            tick=1 / rate if timing.rate or format.constant_rate else timing.clock.tick,
            start=timing.start,
            end=timing.end,
            pixel_aspect=self.layout.pixel_aspect,
            timecode=settings.start_timecode,
            length=timing.clock.duration,
            audio=self.audio.soundtrack,
            with_tracks=with_tracks,
            pipe=self.output.pipe,
            background=settings.fill,
            quality=settings.quality,
            keep_location=settings.keep_location,
            codec=settings.codec,
            crf=settings.crf,
            preset=settings.preset,
            pix_fmt=settings.pix_fmt,
            encoder_option=settings.encoder_option or {},
        )

    def _prepared(self, frame: Frame) -> list[Frame]:
        is_ready = frame is self.source.first and not self.layout.camera
        cells = self.layout.first if is_ready else self.layout.cells(frame)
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

    def _frames(self, renderer: FrameRenderer, timing: Timing, depth: int, meter: Meter) -> Frames:
        """The finished frames, with their times on the output's clock."""
        is_resampled = timing.rate and (self.source.still or self.settings.fps)
        steps = Clock(timing.rate) if is_resampled else None
        scene = scene_of(self.source, self.layout, self.plan, steps)._replace(cells=self._prepared)
        if self._stream_plan:
            scene = scene._replace(schedule=self._stream_plan)
        plan_at = self._stream_plan.plan_at if self._stream_plan else lambda _: self.plan
        pans, as_layer = self.layout.camera is not None, self.settings.layer
        sources = source_frames(plan_at, timing, self._prepared, depth, pans, as_layer)
        with closing(sources):
            tagged = ((source.cells, source.time, source) for source in sources)
            stages, check = self.layout.stages, meter.check_cancelled
            if len(set(stages)) > 1:
                from vfx.job.sheets.drawing import stream_by_size

                results = stream_by_size(renderer, self.plan, stages, scene, tagged, check)
            else:
                results = renderer.stream(scene, tagged, timing.count, check)
            for rendered, source in results:
                if self._stream_plan:
                    self._stream_plan.advance(source.time)
                yield self._finished(source, rendered, timing)

    def _finished(self, source: SourceFrame, rendered: Rendered, timing: Timing) -> Frame:
        """Count a frame that has been drawn, and return it as it is to be written."""
        self.read += 1
        self.changed += bool(source.shown) or rendered.cells != source.cells
        self.drawn |= source.shown | rendered.shown
        self.diagnostics.extend((), rendered.warnings)
        cells = as_layers(source, rendered.cells) if self.settings.layer else rendered.cells
        time = source.time - timing.start
        return replace(self.layout.joined(cells), time=time, duration=source.duration)

    @contextmanager
    def open_renderer(self) -> Iterator[FrameRenderer]:
        """Yield a renderer, once any code of the user's own has been tried on it."""
        settings, plan = self.settings, self.plan
        with (
            FrameRenderer(settings.device, settings.require_gpu, settings.layer) as renderer,
            closing(plan.source.assets),
        ):
            self.renderer = renderer.name
            if plan.has_users_code:
                from vfx.job.run.trial import try_users_code

                first = self._prepared(self.source.first)[0]
                try_users_code(plan, first, renderer, self.diagnostics)
            yield renderer

    def write_drawn(self, source: SourceFrame, rendered: Rendered) -> None:
        """Write an output of one picture, which has been drawn already."""
        with self.output.open(self.request, moving=False) as sink:
            sink.write(self._finished(source, rendered, self.timing))
            self.warn_of_idle()

    def write(self, sink: Sink, timing: Timing, meter: Meter) -> None:
        """Draw these frames into a sink."""
        settings, first, before = self.settings, self.source.first, meter.frames
        self.people_counts.add(find_people(self.plan, timing))
        if self.layout.camera:
            self.layout.camera.prepare(timing.start, timing.last, self.diagnostics)
        depth = queue_depth(sum(plane.nbytes for plane in first.planes), timing.count)
        with ExitStack() as stack:
            renderer = stack.enter_context(self.open_renderer())
            frames = stack.enter_context(closing(self._frames(renderer, timing, depth, meter)))
            if settings.ping_pong:
                frames = stack.enter_context(closing(ping_pong(frames, sink.path.parent)))
            meter.advance(0)
            write_behind(frames, sink.write, depth, meter.advance, sink.interrupt)
        if meter.frames == before:
            raise MediaError(f"{self.source.path} has no frame that can be read there.")

    def warn_of_idle(self) -> None:
        self.people_counts.report(self.diagnostics)
        for bound in self.plan.effects:
            if bound.spans and bound.label not in self.drawn:
                why = self.plan.why_idle(bound, self.timing.start, self.timing.last)
                if self.people_counts.found_nobody(bound.label):
                    why = "nobody was found."
                self.diagnostics.warn(f"{bound.label} changed no frame: {why}")

    def render_whole(self, meter: Meter) -> None:
        is_endless = self.source.is_stream and self.timing.end is None
        meter.total = 0 if is_endless else self.timing.count
        if self.settings.ping_pong and not is_endless:
            meter.total += max(self.timing.count - 2, 0)
        with (self._sheet or self.output).open(self.request, self.moving) as sink:
            self.write(sink, self.timing, meter)
            if self.source.is_stream:  # whose length is known only now
                self.timing = replace(self.timing, count=self.read)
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
