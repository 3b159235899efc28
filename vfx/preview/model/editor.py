"""The editor's state and its commands. It knows nothing of windows or of drawing."""

import math
from collections.abc import Callable, Iterable
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

from vfx.core.errors import Diagnostics, VfxError
from vfx.core.frame import Frame
from vfx.effects import BUILT_IN
from vfx.effects.base import Effect
from vfx.job.options import Settings
from vfx.job.plan.assets import Assets
from vfx.job.plan.binding import AudioInputs, bind
from vfx.job.plan.bound import files_of
from vfx.job.plan.plan import Plan
from vfx.job.report import Meter
from vfx.media.source import Source
from vfx.preview.model import edits
from vfx.preview.model.document import Document
from vfx.values.curves import Span
from vfx.values.paths import relative_path
from vfx.values.units import Unit, Vector

DEFAULT_TOOL = "shockwave"


class Selection(NamedTuple):
    """The selected effect at the playhead."""

    effect: Effect
    span: Span
    values: dict[str, Vector]  # in a timeline's units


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
        self.cast = self._audio.signals.cast
        self.layout, self.plan = bind(
            source, document.timeline, settings, self._audio, self.assets, Diagnostics()
        )
        self.effects = list(document.timeline)  # those that the plan was made from
        self.clock = self.plan.source.clock
        self.stage = self.plan.source.stage
        duration = self.clock.need_duration("The preview")
        self.count = max(math.ceil(self.clock.frame_at(duration)), 1)  # of frames
        self.frame = 0
        self.selected: int | None = 0 if self.effects else None
        self.parameter = ""  # the one that a key is set for
        self.tool = DEFAULT_TOOL  # the effect that a click adds
        self.looping = False
        self.precompile: Callable[[Plan, Frame], None] = _compile_nothing
        self.message = ""
        self._errors: dict[object, str] = {}
        self.version = 0  # rises whenever the picture may have changed

    @property
    def time(self) -> Fraction:
        return self.clock.frame_time(Fraction(self.frame))

    @property
    def error(self) -> str:
        return next(iter(self._errors.values()), "")

    def seek(self, frame: int) -> None:
        self.frame = min(max(frame, 0), self.count - 1)

    def frames_of(self, span: Span) -> range:
        """Return a span's frames. There is at least one, so that there is a frame to go to."""
        frames = span.frames()
        first = min(frames.start, self.count - 1)
        return range(first, max(frames.stop, first + 1))

    def play_range(self) -> range:
        selection = self.selection() if self.looping else None
        return self.frames_of(selection.span) if selection else range(self.count)

    def selection(self) -> Selection | None:
        index = self.selected
        if index is None or index >= len(self.effects) or not self.plan.effects[index].spans:
            return None
        effect = self.effects[index]
        bound = self.plan.effects[index]
        try:
            params, info = self.plan.nearest(bound, self.time)
            passes = params.passes(info)
        except VfxError:
            return None
        values = {}
        for name, param in effect.params.items():
            value = params.value_of(name)
            if value is None and passes:  # it was left to the effect to choose
                value = passes[-1].values.get(name)
            if isinstance(param.kind, Unit) and isinstance(value, float | int | tuple):
                current = edits.to_timeline_units(param.kind, value, self.stage)
                values[name] = edits.control_value(effect, name, current, self.stage)
        return Selection(effect, info.span, values)

    def select(self, index: int | None) -> None:
        if index != self.selected:
            self.selected = index
            self.parameter = ""

    def add(self, x: float, y: float) -> None:
        """Add the tool's effect at a point, starting at this frame."""
        kind = BUILT_IN[self.tool]
        given: dict[str, Any] = {"start": edits.to_seconds(self.time)}
        if "center" in kind.params:
            given["center"] = [round(x, 3), round(y, 3)]
        if "level" in kind.params:
            given["level"] = round(y, 3)
        if "map" in kind.params:
            given |= {"map": "lens", "size": 0.4}
        self.document.checkpoint()
        self.document.timeline.append(kind.written(given, self.document.new_origin()))
        self._rebind()
        self.select(len(self.effects) - 1)

    def follow(self, track: Path) -> None:
        """Put the selected effect on a track, or else add the tool's effect on it."""
        if self.selected is None or "center" not in self.effects[self.selected].params:
            if "center" not in BUILT_IN[self.tool].params:
                self.tool = DEFAULT_TOOL
            self.add(0.5, 0.5)
        else:
            self.document.checkpoint()
        effect = self.effects[self.selected or 0]
        name = relative_path(track, effect.origin.folder).as_posix()
        self._replace_selected(lambda: effect.replace(center=name))

    def delete(self) -> None:
        if self.selected is not None and self._check_editable():
            self.document.checkpoint()
            del self.document.timeline[self.selected]
            self.select(None)
            self._rebind()

    def set(self, selection: Selection, name: str, value: Vector) -> None:
        """Change a value that can vary over time. `selection` is from when the drag began."""
        effect, span, values = selection
        old = values.get(name, value)
        self.parameter = name
        self._replace_selected(
            lambda: edits.with_value(effect, name, old, value, span, self.time, self.stage)
        )

    def choose(self, selection: Selection, **values: Any) -> None:
        """Set values that do not change over time."""
        self._replace_selected(lambda: selection.effect.replace(**values))

    def delay(self, selection: Selection, frames: int) -> None:
        effect, span, _ = selection
        self._replace_selected(lambda: edits.with_delay(effect, frames, span) if frames else effect)

    def set_key(self) -> None:
        """Give the selected parameter, or else the centre, a key at this frame."""
        selection = self.selection()
        if not selection:
            self.message = "Select an effect to give it a key."
            return
        effect, span, values = selection
        name = self.parameter or "center"
        if name not in values:
            name = next(iter(values))
        params, _ = self.plan.nearest(self.plan.effects[self.selected or 0], self.time)
        unit = effect.params[name].kind
        assert isinstance(unit, Unit)
        # A slider may stand for a ramp's peak, but a key must hold the value at this frame.
        current = params.value_of(name)
        value = (
            values[name] if current is None else edits.to_timeline_units(unit, current, self.stage)
        )
        self.document.checkpoint()
        self._replace_selected(
            lambda: edits.with_key(effect, name, value, span, self.time, self.stage)
        )
        self.parameter = name
        self.message = f"{name} has a key here. Changing it on another frame adds one there."

    def undo(self) -> None:
        self.message = "" if self.document.undo() else "Nothing to undo."
        self._rebind()

    def redo(self) -> None:
        self.message = "" if self.document.redo() else "Nothing to redo."
        self._rebind()

    def save(self) -> None:
        try:
            self.message = self.document.save()
        except VfxError as error:
            self.message = str(error)
        self._rebind()

    def watched(self) -> frozenset[Path]:
        """Return the files whose changes matter, with those of effects that have an error."""
        paths = [self.document.path]
        for effect in self.document.timeline:
            paths += files_of(effect)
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
        self.cast.forget()
        self._rebind()

    def _check_editable(self) -> bool:
        """Return whether the document is what is shown, and not its last good version."""
        if self.effects == list(self.document.timeline):
            return True
        self.message = "Mend the error in the file before editing here."
        return False

    def _replace_selected(self, make: Callable[[], Effect]) -> None:
        """Replace the selected effect, unless that would break the timeline."""
        if self.selected is None or not self._check_editable():
            return
        timeline = self.document.timeline
        before = self.effects[self.selected]
        try:
            timeline[self.selected] = make()
            self._bind()
        except VfxError as error:
            timeline[self.selected] = before
            self.message = str(error)

    def _bind(self) -> None:
        """Make a new plan from the document. If that raises, the old plan stays."""
        timeline = self.document.timeline
        timeline[:] = [effect.reloaded() for effect in timeline]
        layout, plan = bind(
            self.source, timeline, self.settings, self._audio, self.assets, Diagnostics()
        )
        self.precompile(plan, layout.first[0])
        self.layout = layout
        self.plan = plan
        self.effects = list(timeline)
        self.version += 1
        if self.selected is not None and self.selected >= len(self.effects):
            self.select(None)

    def _rebind(self) -> None:
        """Make a new plan, and show any error in the window."""
        watched = self.watched()
        self._errors = {path: text for path, text in self._errors.items() if path in watched}
        try:
            self._bind()
        except VfxError as error:
            self._errors["plan"] = str(error)
