"""A timeline that is being edited while its file may be edited too."""

import os
from collections.abc import Sequence
from pathlib import Path

from vfx.core import files
from vfx.core.errors import VfxError
from vfx.effects.base import Effect
from vfx.effects.declared import Origin
from vfx.preview.model.merging import merge
from vfx.timeline import Timeline
from vfx.timeline.reading import read_effect


class Document:
    """A timeline with its file and its undo history."""

    def __init__(self, path: Path, extra: Sequence[Effect] = ()) -> None:
        """`extra` are added to the file's effects. The file need not exist."""
        self.path = path
        self._text = files.read_text(path) if os.path.exists(path) else None
        self.timeline = Timeline() if self._text is None else Timeline.load(path)
        self._on_disk = list(self.timeline)
        self.timeline += extra
        self._recoverable = list(self.timeline)  # what the user can get back without saving
        self._undo: list[list[Effect]] = []
        self._redo: list[list[Effect]] = []
        self._added_count = 0

    @property
    def unsaved(self) -> bool:
        return list(self.timeline) != self._recoverable

    def new_origin(self) -> Origin:
        self._added_count += 1
        return Origin(f"new effect {self._added_count}", self.path.parent.absolute())

    @property
    def can_undo(self) -> bool:
        return bool(self._undo)

    @property
    def can_redo(self) -> bool:
        return bool(self._redo)

    def checkpoint(self, effects: Sequence[Effect]) -> None:
        """Remember the effects as they were before a change, for one undo to bring back."""
        self._undo.append(list(effects))
        self._redo.clear()

    def undo(self) -> bool:
        return self._restore(self._undo, self._redo)

    def redo(self) -> bool:
        return self._restore(self._redo, self._undo)

    def _restore(self, history: list[list[Effect]], opposite: list[list[Effect]]) -> bool:
        """Go to the latest different state in `history`, and return whether there was one."""
        while history and history[-1] == list(self.timeline):
            history.pop()
        if not history:
            return False
        opposite.append(list(self.timeline))
        self.timeline[:] = history.pop()
        return True

    def reload(self) -> str:
        """Merge in what has changed on disk, and return a message. Raises if the file is broken."""
        text = files.read_text(self.path) if os.path.exists(self.path) else self._text
        if text == self._text:
            return ""
        theirs = Timeline.load(self.path)
        was_unsaved = self.unsaved
        effects, conflict = merge(self._on_disk, self.timeline, theirs)
        # One that only we have kept must not be taken for the effect that now has its place.
        loaded = {id(effect) for effect in self.timeline if effect.origin.table is not None}
        effects = [self._as_new(each) if id(each) in loaded else each for each in effects]
        message = f"Reloaded {self.path.name}."
        if conflict:
            message = f"{self.path.name} changed a value that you had. {self._rescue_message()}"
        self._text = text
        self._on_disk = list(theirs)
        self._recoverable = list(theirs if was_unsaved else effects)
        self.timeline = theirs
        self.timeline[:] = effects
        self._undo.clear()  # or an undo would take back the other side's edit
        self._redo.clear()
        return message

    def save(self) -> str:
        """Write the file, and return a message."""
        try:
            message = self.reload()
        except VfxError:
            problem = f"{self.path.name} has an error on disk, so it was left."
            return f"{problem} {self._rescue_message()}"
        self.timeline.save(self.path)
        self._text = files.read_text(self.path)
        self._on_disk = list(self.timeline)
        self._recoverable = list(self.timeline)
        return f"{message} Saved {self.path.name}.".strip()

    def rescue(self) -> Path:
        """Write the edits to a new file beside the timeline's, or else in the home folder."""
        beside = self.path.with_stem(f"{self.path.stem}-unsaved")
        try:
            return self._save_copy(beside)
        except VfxError:  # The footage may be on a locked card, or one that was taken out.
            return self._save_copy(Path.home() / f"{beside.stem}.toml")

    def _as_new(self, effect: Effect) -> Effect:
        origin = self.new_origin()._replace(folder=effect.origin.folder)
        return read_effect(effect.name, effect.given, origin)

    def _save_copy(self, wanted: Path) -> Path:
        path = files.free_name(wanted)
        Timeline(self.timeline).save(path)
        self._recoverable = list(self.timeline)
        return path

    def _rescue_message(self) -> str:
        path = self.rescue()
        return f"Yours is in {path.name if path.parent == self.path.parent else path}."
