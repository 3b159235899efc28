"""Values for all of a timeline's effects: its `[all]` table, or the option `--all`."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from vfx.core.errors import TimelineError, brief, located, nearest
from vfx.effects import BUILT_IN
from vfx.effects.base import Effect
from vfx.effects.params import Param
from vfx.timeline.rebasing import rebased_value
from vfx.values import text

# These decide which of the other parameters make sense, so an effect is given them first.
_STARTS = ("start", "every")


class Shared(NamedTuple):
    """Values that go to each effect that has the parameter and does not set it."""

    values: Mapping[str, Any] = {}  # as they were written
    label: str = ""
    folder: Path = Path()  # that its paths are relative to

    def param(self, spelling: str, effects: Sequence[Effect]) -> Param:
        """Return a declaration of one of its names. One that no effect at all has is an error."""
        known: dict[str, Param] = {}
        owners: list[Effect | type[Effect]] = [Effect, *effects, *BUILT_IN.values()]
        for owner in owners:
            known = {text.canonical(name): param for name, param in owner.params.items()} | known
            if text.canonical(spelling) in known:
                return known[text.canonical(spelling)]
        hint = nearest(text.canonical(spelling), known)
        raise TimelineError(f"{self.label}: no effect has the parameter {brief(spelling)}. {hint}")

    def lacked_by(self, effect: Effect) -> Iterator[tuple[str, Any]]:
        """Yield the names and values that an effect does not set, with files as it finds them."""
        if not self.values:
            return
        declared = {text.canonical(name): name for name in effect.params}
        for spelling, raw in self.values.items():
            name = declared.get(effect.common_name(text.canonical(spelling)))
            if name is None or name in effect.given:
                continue
            with located(f"{self.label}: {name}, for {effect.name}"):
                param = effect.params[name]
                value = param.snapshot(raw)
                param.read(value)
            yield name, rebased_value(param, value, self.folder, effect.origin.folder)


def filled_in(effects: Sequence[Effect], tables: Sequence[Shared]) -> list[Effect]:
    """Return the effects, each with the values that it lacked. A later table overrides an earlier."""
    for table in tables:
        for spelling in table.values:
            table.param(spelling, effects)
    return [_filled(effect, tables) for effect in effects]


def _filled(effect: Effect, tables: Sequence[Shared]) -> Effect:
    lacking = {name: raw for table in tables for name, raw in table.lacked_by(effect)}
    if starts := {name: lacking.pop(name) for name in _STARTS if name in lacking}:
        effect = effect.replace(**starts)
    wanted = {name: raw for name, raw in lacking.items() if _suits(name, effect, lacking)}
    return effect.replace(**wanted) if wanted else effect


def _suits(name: str, effect: Effect, others: Mapping[str, Any]) -> bool:
    """Whether a parameter makes sense beside those that an effect sets itself."""
    if name in ("band", "sensitivity", "min_gap"):
        return bool(effect.parsed.start == "onsets")
    if name == "count":
        return effect.parsed.every is not None
    if effect.is_series:
        return True
    if name == "end":
        return "duration" not in effect.given and "duration" not in others
    if name == "duration":
        return "end" not in effect.given
    return name != effect.common_name("after")
