"""A timeline that is being edited while its file may be edited too."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from pathlib import Path

from vfx.core import files
from vfx.core.errors import VfxError
from vfx.effects.base import Effect, Origin
from vfx.timeline import Timeline


def merged(
    base: Sequence[Effect], ours: Sequence[Effect], theirs: Sequence[Effect]
) -> tuple[list[Effect], bool]:
    """Both sides' changes to `base`, and whether any clashed. In a clash, theirs stands."""
    was: dict[int, Effect] = {}  # for each of theirs
    blocks = SequenceMatcher(None, list(base), list(theirs), autojunk=False).get_opcodes()
    free = [effect for tag, a, b, _, _ in blocks if tag != "equal" for effect in base[a:b]]
    for tag, a, b, c, d in blocks:
        was.update(zip(range(c, d), base[a:b], strict=True) if tag == "equal" else ())
    for index, effect in enumerate(theirs):
        alike = [old for old in free if old.name == effect.name and index not in was]
        if alike:
            was[index] = max(
                alike, key=lambda old: sum(old.given.get(n) == v for n, v in effect.given.items())
            )
            free = [old for old in free if old is not was[index]]

    mine = {effect.origin: effect for effect in ours}
    result, clash = [], False
    for index, effect in enumerate(theirs):
        old = was.get(index)
        if old is None or (old.origin not in mine and effect != old):
            result.append(effect)
        elif old.origin in mine:
            own = mine.pop(old.origin).given
            names = [n for n in {*own, *old.given} if own.get(n) != old.given.get(n)]
            safe = [n for n in names if effect.given.get(n) in (old.given.get(n), own.get(n))]
            try:
                result.append(effect.replace(**{name: own.get(name) for name in safe}))
            except VfxError:  # each is right alone, such as an end and a duration
                result.append(effect)
                clash = True
            clash |= safe != names
    untouched = {old.origin: old for old in free}
    return result + [e for origin, e in mine.items() if untouched.get(origin) != e], clash


class Document:
    def __init__(self, path: Path, extra: Sequence[Effect] = ()) -> None:
        """`extra` are added to the file's effects. The file need not exist."""
        self.path = path
        self._text = files.read_text(path) if path.exists() else None
        self.timeline = Timeline() if self._text is None else Timeline.load(path)
        self._on_disk = list(self.timeline)
        self.timeline += extra
        self._safe = list(self.timeline)  # what the user can get back without saving
        self._undo: list[list[Effect]] = []
        self._redo: list[list[Effect]] = []
        self._added = 0

    @property
    def unsaved(self) -> bool:
        return list(self.timeline) != self._safe

    def new_origin(self) -> Origin:
        self._added += 1
        return Origin(f"new effect {self._added}", self.path.parent.absolute())

    def checkpoint(self) -> None:
        """Begin a change that one undo takes back."""
        self._undo.append(list(self.timeline))
        self._redo.clear()

    def undo(self) -> bool:
        return self._travel(self._undo, self._redo)

    def redo(self) -> bool:
        return self._travel(self._redo, self._undo)

    def _travel(self, source: list[list[Effect]], target: list[list[Effect]]) -> bool:
        while source and source[-1] == list(self.timeline):
            source.pop()
        if not source:
            return False
        target.append(list(self.timeline))
        self.timeline[:] = source.pop()
        return True

    def reload(self) -> str:
        """Take in what has changed on disk, and say so. Raises if the file is broken."""
        text = files.read_text(self.path) if self.path.exists() else self._text
        if text == self._text:
            return ""
        theirs, unsaved = Timeline.load(self.path), self.unsaved
        effects, clash = merged(self._on_disk, self.timeline, theirs)
        said = f"Reloaded {self.path.name}."
        if clash:
            said = (
                f"{self.path.name} changed a value that you had. Yours is in {self.rescue().name}."
            )
        self._text, self._on_disk = text, list(theirs)
        self._safe = list(theirs if unsaved else effects)
        self.timeline = theirs
        self.timeline[:] = effects
        self._undo.clear()  # or an undo would take back the other side's edit
        self._redo.clear()
        return said

    def save(self) -> str:
        try:
            said = self.reload()
        except VfxError:
            return f"{self.path.name} has an error on disk, so it was left. Yours is in {self.rescue().name}."
        self.timeline.save(self.path)
        self._text = files.read_text(self.path)
        self._on_disk, self._safe = list(self.timeline), list(self.timeline)
        return f"{said} Saved {self.path.name}.".strip()

    def rescue(self) -> Path:
        """Write the edits to a new file beside the timeline's."""
        path = files.free_name(self.path.with_stem(f"{self.path.stem}-unsaved"))
        Timeline(self.timeline).save(path)
        self._safe = list(self.timeline)
        return path
