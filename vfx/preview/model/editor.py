"""The editor's state and its commands. It knows nothing of windows or of drawing."""

import math
import os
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
from vfx.job.plan.instance import files_of
from vfx.job.plan.plan import Plan
from vfx.media.source import Source
from vfx.preview.model import edits
from vfx.preview.model.document import Document
from vfx.values.curves import Span
from vfx.values.units import Unit, Vector


class Selection(NamedTuple):
    """The selected effect at the playhead."""

    effect: Effect
    span: Span
    values: dict[str, Vector]  # in a timeline's units


class Editor:
    def __init__(self, source: Source, document: Document, settings: Settings) -> None:
        self.source, self.document, self.settings = source, document, settings
        self.assets = Assets()
        self._heard = AudioInputs.of(source, settings, Diagnostics())
        self.layout, self.plan = bind(
            source, document.timeline, settings, self._heard, Diagnostics()
        )
        self.effects = list(document.timeline)  # those that the plan was made from
        self.clock, self.stage = self.plan.facts.clock, self.plan.facts.stage
        self.count = max(math.ceil(self.clock.frame_at(self.clock.need_duration("The preview"))), 1)
        self.frame = 0
        self.selected: int | None = 0 if self.effects else None
        self.parameter = ""  # the one that a key is set for
        self.tool = "shockwave"
        self.looping = False
        self.precompile: Callable[[Plan, Frame], None] = lambda *_: (
            None
        )  # until there is a renderer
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
        """At least one, so that there is always a frame to go to."""
        frames = span.frames()
        first = min(frames.start, self.count - 1)
        return range(first, max(frames.stop, first + 1))

    def play_range(self) -> range:
        chosen = self.selection() if self.looping else None
        return self.frames_of(chosen.span) if chosen else range(self.count)

    def selection(self, index: int | None = None) -> Selection | None:
        index = self.selected if index is None else index
        if index is None or index >= len(self.effects) or not self.plan.lanes[index].spans:
            return None
        effect, lane = self.effects[index], self.plan.lanes[index]
        try:
            span, now = self.plan.inspect(lane, self.time, self.assets)
            given = dict(vars(now))
            lane.effect.derive(now)  # which fills in the values left to the effect
        except VfxError:
            return None
        values = {}
        for name, param in effect.params.items():
            value = vars(now)[name] if given[name] is None else given[name]
            if isinstance(param.kind, Unit) and isinstance(value, float | int | tuple):
                current = edits.written_units(param.kind, value, self.stage)
                values[name] = edits.handle_value(effect, name, current, self.stage)
        return Selection(effect, span, values)

    def select(self, index: int | None) -> None:
        if index != self.selected:
            self.selected, self.parameter = index, ""

    def add(self, x: float, y: float) -> None:
        """Add the tool's effect at a point, starting at this frame."""
        kind = BUILT_IN[self.tool]
        given: dict[str, Any] = {"start": edits.seconds(self.time)}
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
            self.tool = self.tool if "center" in BUILT_IN[self.tool].params else "shockwave"
            self.add(0.5, 0.5)
        else:
            self.document.checkpoint()
        effect = self.effects[self.selected or 0]
        name = Path(os.path.relpath(track, effect.origin.folder)).as_posix()
        self._put(lambda: effect.replace(center=name))

    def delete(self) -> None:
        if self.selected is not None and self._in_step():
            self.document.checkpoint()
            del self.document.timeline[self.selected]
            self.select(None)
            self._rebind()

    def set(self, chosen: Selection, name: str, value: Vector) -> None:
        """Give a value of `chosen`, the selection when a drag began, its new place."""
        old = chosen.values.get(name, value)
        self.parameter = name
        self._put(
            lambda: edits.changed(
                chosen.effect, name, old, value, chosen.span, self.time, self.stage
            )
        )

    def choose(self, chosen: Selection, **values: Any) -> None:
        """Set values that do not change over time."""
        self._put(lambda: chosen.effect.replace(**values))

    def delay(self, chosen: Selection, frames: int) -> None:
        self._put(
            lambda: edits.delayed(chosen.effect, frames, chosen.span) if frames else chosen.effect
        )

    def set_key(self) -> None:
        if not (chosen := self.selection()):
            self.message = "Select an effect to give it a key."
            return
        name = self.parameter if self.parameter in chosen.values else next(iter(chosen.values))
        name = "center" if not self.parameter and "center" in chosen.values else name
        _, now = self.plan.inspect(self.plan.lanes[self.selected or 0], self.time, self.assets)
        unit, exact = chosen.effect.params[name].kind, vars(now)[name]
        assert isinstance(unit, Unit)
        value = (
            chosen.values[name] if exact is None else edits.written_units(unit, exact, self.stage)
        )
        self.document.checkpoint()
        self._put(
            lambda: edits.keyed(chosen.effect, name, value, chosen.span, self.time, self.stage)
        )
        self.parameter = name
        self.message = f"{name} has a key here. Changing it on another frame adds one there."

    def undo(self) -> None:
        self._travelled(self.document.undo(), "Nothing to undo.")

    def redo(self) -> None:
        self._travelled(self.document.redo(), "Nothing to redo.")

    def save(self) -> None:
        try:
            self.message = self.document.save()
        except VfxError as error:
            self.message = str(error)
        self._rebind()

    def watched(self) -> frozenset[Path]:
        """The files whose changes matter, those of effects that have an error too."""
        named = (
            files_of(effect, tables)
            for effect in self.document.timeline
            for tables in (False, True)
        )
        paths = (self.document.path, *(path for found in named for _, path in found))
        return frozenset(path.resolve() for path in paths)

    def files_changed(self, paths: Iterable[Path]) -> None:
        """Take them in. Whatever is broken leaves its last good version showing."""
        for path in paths:
            self._errors.pop(path, None)
            try:
                if path == self.document.path.resolve():
                    self.message = self.document.reload() or self.message
                for used in {
                    p for lane in self.plan.lanes for p in lane.pictures if p.resolve() == path
                }:
                    self.assets.reload(used)
            except VfxError as error:
                self._errors[path] = str(error)
        self._rebind()

    def _in_step(self) -> bool:
        """Whether what is shown is the document, and not its last good version."""
        same = self.effects == list(self.document.timeline)
        self.message = self.message if same else "Mend the error in the file before editing here."
        return same

    def _put(self, make: Callable[[], Effect]) -> None:
        """Replace the selected effect, unless that would break the timeline."""
        if self.selected is None or not self._in_step():
            return
        timeline, before = self.document.timeline, self.effects[self.selected]
        try:
            timeline[self.selected] = make()
            self._bind()
        except VfxError as error:
            timeline[self.selected], self.message = before, str(error)

    def _travelled(self, moved: bool, otherwise: str) -> None:
        self.message = "" if moved else otherwise
        self._rebind()

    def _bind(self) -> None:
        timeline = self.document.timeline
        timeline[:] = [effect.current() for effect in timeline]
        layout, plan = bind(self.source, timeline, self.settings, self._heard, Diagnostics())
        for lane in plan.lanes:
            for path in lane.pictures:
                self.assets.open(path)
        self.precompile(plan, layout.first[0])
        self.layout, self.plan, self.effects = layout, plan, list(self.document.timeline)
        self.version += 1
        if self.selected is not None and self.selected >= len(self.effects):
            self.select(None)

    def _rebind(self) -> None:
        watched = self.watched()
        self._errors = {path: text for path, text in self._errors.items() if path in watched}
        try:
            self._bind()
        except VfxError as error:
            self._errors["plan"] = str(error)
