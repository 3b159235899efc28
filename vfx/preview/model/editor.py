"""The editor's state and its commands. It knows nothing of windows or of drawing."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from vfx.core.errors import Diagnostics, TimelineError, VfxError
from vfx.core.frame import Frame
from vfx.effects.base import Effect
from vfx.effects.glsl_files import glsl_file, is_users
from vfx.effects.named import files_of
from vfx.job.options import Settings
from vfx.job.plan.assets import Assets
from vfx.job.plan.binding import AudioInputs, bind
from vfx.job.plan.bound import BoundEffect
from vfx.job.plan.plan import Plan
from vfx.job.report import Meter
from vfx.media.source import Source
from vfx.preview.model.document import Document
from vfx.preview.model.edits import Changes
from vfx.preview.model.frame_times import FrameTimes
from vfx.preview.model.selection import Selection
from vfx.preview.model.sound_marks import SoundMarks
from vfx.timeline import Timeline
from vfx.values.curves import Span
from vfx.values.units import Stage

if TYPE_CHECKING:
    from vfx.analysis.sound import Sound
    from vfx.job.plan.focus import Camera

DEFAULT_TOOL = "shockwave"
_MOST_SECONDS_IN = Fraction(1, 4)
Edit = Callable[[Selection], Changes]


class Pick(NamedTuple):
    """What the next click or drag on the picture gives to a parameter."""

    kind: Literal["rect", "ellipse", "person", "color"]
    parameter: str


def _compile_nothing(plan: Plan, frame: Frame) -> None:
    """Stand in for the compiling of shaders until there is a renderer."""


class Editor:
    """A document over a source, with a playhead and a selection."""

    def __init__(
        self, source: Source, document: Document, settings: Settings, meter: Meter | None = None
    ) -> None:
        """`meter` follows any analysis of people that the editor waits for."""
        self.source = source
        self.document = document
        self.settings = settings
        self.assets = Assets()
        self._audio = AudioInputs.of(source, settings, Diagnostics(), meter)
        self.source_people = self._audio.signals.source_people
        self.has_sound = bool(self._audio.soundtrack or source.has_sound)
        self.precompile: Callable[[Plan, Frame], None] = _compile_nothing
        self.version = 0  # rises whenever the picture may have changed
        self.selected: int | None = 0 if document.timeline else None
        self.parameter = ""  # the selected one
        self.key: int | None = None  # the selected one, among that parameter's
        self.pick: Pick | None = None
        self._camera: Camera | None = None  # kept, so that an edit does not plan a pan again
        self._bind()
        self.clock = self.plan.source.clock
        duration = self.clock.need_duration("The preview")
        self.count = max(math.ceil(self.clock.frame_at(duration)), 1)  # of frames
        self.times = FrameTimes(self.clock, self.count)
        self.frame = 0
        self.playing = False
        self.looping = False
        self.snapping = True
        self.shows_masks = False
        self.tool = DEFAULT_TOOL  # the effect that a click adds
        self.last_start: int | None = None  # of the effect just added, until the playhead moves
        self.message = ""
        self._errors: dict[object, str] = {}
        self._selection: tuple[object, Selection] | None = None  # with all that it depends on
        self.dragging = False
        self._drag_has_changed = False
        self._held: Selection | None = None  # from before this drag's first change

    @property
    def sound(self) -> "Sound | None":
        return self._audio.signals.sound if self.has_sound else None

    @cached_property
    def marks(self) -> SoundMarks:
        return SoundMarks(self.sound, self.times)

    @property
    def time(self) -> Fraction:
        return self.clock.frame_time(Fraction(self.frame))

    @property
    def moment(self) -> Fraction:
        """The source's time that shows at the playhead, which `freeze` and `slowmo` change."""
        return Fraction(self.plan.retiming.moment(self.time).time)

    @property
    def stage(self) -> Stage:
        """The canvas at the playhead, which `--focus` may move."""
        return self.layout.stage_at(self.moment) if self._camera else self.layout.stage

    @property
    def error(self) -> str:
        return next(iter(self._errors.values()), "")

    def seek(self, frame: int) -> None:
        """Go to a frame, and stop playing."""
        self.frame = min(max(frame, 0), self.count - 1)
        self.playing = False
        self.last_start = None

    def snapped(self, frame: float, reach: float) -> float:
        return self.marks.snapped(frame, reach) if self.snapping else frame

    def frames_of(self, span: Span) -> range:
        """Return a span's frames. There is at least one, so that there is a frame to go to."""
        frames = span.frames()
        first = min(frames.start, self.count - 1)
        return range(first, max(frames.stop, first + 1))

    def is_within(self, span: Span) -> bool:
        return self.frame in self.frames_of(span)

    def seek_into(self, span: Span) -> None:
        """Go partway into a span. On its first frame a wave has no size, and a flash hides all."""
        shown = span.start + min(Fraction(span.length or 0) / 2, _MOST_SECONDS_IN)
        frames = self.frames_of(span)
        self.seek(max(min(int(self.clock.frame_at(shown)), frames[-1]), frames[0]))

    def play_range(self) -> range:
        selection = self.selection() if self.looping else None
        return self.frames_of(selection.span) if selection else range(self.count)

    # The selection

    def selection(self) -> Selection | None:
        index = self.selected
        if index is None:
            return None
        depends_on = index, self.frame, self.version
        if not self._selection or self._selection[0] != depends_on:
            selection = Selection.at(
                self.time, self.stage, self.effects[index], self.bound[index], self.plan
            )
            self._selection = depends_on, selection
        return self._selection[1]

    def held(self) -> Selection | None:
        """The selection as it was when this drag began, or else as it is."""
        return replace(self._held, time=self.time) if self._held else self.selection()

    def select(self, index: int | None) -> None:
        if index != self.selected:
            self.selected = index
            self.select_parameter("")
            self.pick = self._held = None

    def select_parameter(self, name: str, key: int | None = None) -> None:
        self.parameter = name
        self.key = key

    # Changes

    def begin_drag(self) -> None:
        """Until `end_drag`, all changes are one step of undo, and each edit replaces the last."""
        self.dragging = True
        self._drag_has_changed = False

    def end_drag(self) -> None:
        self.dragging = False
        self._held = None

    def edit(self, edit: Edit) -> None:
        """Change the selected effect. If that would break the timeline, a message says why."""
        try:
            self.edit_or_raise(edit)
        except VfxError as error:
            self.message = self.plain_text(error)

    def edit_or_raise(self, edit: Edit, joins: bool = False) -> None:
        selection = self.held()
        if selection is None or self.selected is None:
            return
        if self.dragging:
            self._held = selection
        effects = list(self.effects)
        effects[self.selected] = selection.written.replace(**edit(selection))
        self.commit(effects, joins)

    def commit(self, effects: Sequence[Effect], joins: bool = False) -> None:
        """Make these the timeline's effects, or raise and leave it as it was.

        A change that `joins` the one before is undone with it.
        """
        timeline = self.document.timeline
        before = list(timeline)
        if before != self.effects:
            raise TimelineError("Mend the error in the file before editing here.")
        if effects == before:
            return
        timeline[:] = effects
        try:
            self._bind()
        except VfxError:
            timeline[:] = before
            raise
        if not (joins or (self.dragging and self._drag_has_changed)):
            self.document.checkpoint(before)
        self._drag_has_changed = True

    def plain_text(self, error: VfxError) -> str:
        """Return an error's text without the selected effect's label, which the window shows."""
        label = self.bound[self.selected].label if self.selected is not None else ""
        return str(error).removeprefix(f"{label}: ")

    def undo(self) -> None:
        self.message = "" if self.document.undo() else "Nothing to undo."
        self._rebind()

    def redo(self) -> None:
        self.message = "" if self.document.redo() else "Nothing to redo."
        self._rebind()

    # Files

    def save(self) -> None:
        try:
            self.message = self.document.save()
        except VfxError as error:
            self.message = str(error)
        self._rebind()

    def watched(self) -> frozenset[Path]:
        """Return the files whose changes matter, with those of effects that have an error."""
        paths = [self.document.path]
        effects = self.document.timeline
        with suppress(VfxError):
            effects = effects.resolved(self.settings.all)
        for effect in effects:
            paths += files_of(effect)
            if is_users(type(effect)) and (shader := glsl_file(type(effect))):
                paths.append(shader)
        return frozenset(path.resolve() for path in paths)

    def files_changed(self, paths: Iterable[Path]) -> None:
        """Reload these files. Whatever is broken leaves its last good version showing."""
        pictures = {picture for bound in self.plan.effects for picture in bound.pictures}
        for path in paths:
            self._errors.pop(path, None)
            try:
                if path == self.document.path.resolve():
                    self.message = self.document.reload() or self.message
                for picture in pictures:
                    if picture.resolve() == path:
                        self.assets.reload(picture)
            except VfxError as error:
                self._errors[path] = str(error)
        self._rebind()

    def people_changed(self) -> None:
        """Show the people of frames that have just been analysed."""
        self.source_people.forget()
        self._camera = None
        self._rebind()

    def _bind(self) -> None:
        """Make a new plan from the document. If that raises, the old plan stays."""
        timeline = self.document.timeline
        timeline[:] = [effect.reloaded() for effect in timeline]
        layout, plan = bind(
            self.source,
            timeline,
            self.settings,
            self._audio,
            self.assets,
            Diagnostics(),
            camera=self._camera,
        )
        self.precompile(plan, layout.first[0])
        self.layout = layout
        self._camera = layout.camera
        self.plan = plan
        self.effects = Timeline(timeline)  # those that the plan was made from
        self.bound = [_as_if_unmuted(bound, plan) for bound in plan.effects]
        self.version += 1
        if self.selected is not None and self.selected >= len(self.effects):
            self.select(None)

    def _rebind(self) -> None:
        """Make a new plan after a change that was not an edit, and show any error in the window."""
        watched = self.watched()
        self._errors = {path: text for path, text in self._errors.items() if path in watched}
        before = list(self.effects)
        try:
            self._bind()
        except VfxError as error:
            self._errors["plan"] = str(error)
        if self.effects != before:
            self.key = self.pick = self._held = None
            if self.selected is None or self.parameter not in self.effects[self.selected].params:
                self.parameter = ""


def _as_if_unmuted(bound: BoundEffect, plan: Plan) -> BoundEffect:
    """Return an effect with the spans that it has unless it is muted, so that it can be edited."""
    effect = bound.effect
    if effect.common("mute"):
        with suppress(VfxError):
            unmuted = effect.replace(**{effect.common_name("mute"): False})
            (alone,) = Plan([unmuted], plan.source, Diagnostics()).effects
            return replace(alone, effect=effect, label=bound.label)
    return bound
