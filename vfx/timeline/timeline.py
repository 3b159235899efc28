"""The list of effects that a job applies."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

from vfx.core import files, limits
from vfx.core.errors import TimelineError, UsageError, brief, located
from vfx.effects.base import Effect
from vfx.timeline.reading import is_json, read_document, read_inline, read_shared
from vfx.timeline.shared import Shared, filled_in

Effects = Effect | str | Iterable[Effect | str]
_Values = Mapping[str, Any] | str


class Timeline(list[Effect]):
    """Effects in the order that they apply. A string is read as `-e` reads it.

    `all` has values for each effect that does not set them, as a file's `[all]` table does.
    """

    path: Path | None = None
    shared = Shared()
    _text: str | None = None  # of its file, when that was loaded
    _loaded: tuple[Effect, ...] = ()  # the effects in that text

    def __init__(self, effects: Effects = (), *, all: _Values | None = None) -> None:
        super().__init__()
        if isinstance(effects, Timeline):
            vars(self).update(vars(effects))
        if all is not None:
            self.shared = read_shared(all, "all")
        if isinstance(effects, str) or not isinstance(effects, Iterable):
            effects = [effects]
        for number, effect in enumerate(effects, 1):
            with located("the timeline"):
                limits.check_count(number, limits.EFFECTS, "effects")
            if not isinstance(effect, str | Effect):
                raise TimelineError(
                    f"{brief(effect)} is not an effect. Pass ones such as vfx.Shockwave(start=1)."
                )
            self.append(
                read_inline(effect, f"effect {number}") if isinstance(effect, str) else effect
            )

    @classmethod
    def load(cls, path: files.PathLike) -> Self:
        """Read a TOML file, or a JSON one if its name ends in .json."""
        source = files.read_text(Path(path))
        effects, shared = read_document(source, Path(path))
        timeline = cls(effects)
        timeline.shared = shared
        timeline.path = Path(path)
        timeline._text = source
        timeline._loaded = tuple(timeline)
        return timeline

    def resolved(self, all: _Values | None = None) -> Self:
        """A copy in which each effect has the shared values as its own.

        `all` is the option `--all`, which comes before the timeline's own table.
        """
        timeline = type(self)(self)
        timeline[:] = filled_in(self, [self.shared, read_shared(all or {}, "--all")])
        timeline.shared = Shared()
        return timeline

    def __add__(self, effects: Effects) -> Self:  # type: ignore[override]
        """A longer timeline, which keeps this one's shared values."""
        timeline = type(self)(self)
        timeline += Timeline(effects).resolved()
        return timeline

    def save(self, path: files.PathLike | None = None) -> None:
        """Write to `path`, or back to its own file, keeping comments and spellings."""
        from vfx.timeline.writing import write_document

        target = self.path if path is None else Path(path)
        if target is None:
            raise UsageError("This timeline has no file yet. Give save() a path.")
        if target.suffix.lower() not in (".toml", ".json") and target != self.path:
            raise UsageError(f"{target} must end in .toml or .json.")
        files.check_output(target, (), overwrite=True)
        same_language = self.path is not None and is_json(self.path) == is_json(target)
        source = self._text if same_language else None
        written = write_document(self, self.shared, target, source, self._loaded)
        with files.replacing(target) as partial:
            partial.write_bytes(written.encode())
        if self.path is None:
            self.path = target
