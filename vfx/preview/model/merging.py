"""A three-way merge of a timeline that was changed both in the preview and on disk."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import partial

from vfx.core.errors import VfxError
from vfx.effects.base import Effect


def merge(
    base: Sequence[Effect], ours: Sequence[Effect], theirs: Sequence[Effect]
) -> tuple[list[Effect], bool]:
    """Return both sides' changes to `base`, and whether any conflicted. If so, theirs wins."""
    ancestors, deleted_by_them = _match(base, theirs)
    unmerged = {effect.origin: effect for effect in ours}
    result = []
    any_conflict = False
    for index, their_effect in enumerate(theirs):
        ancestor = ancestors.get(index)
        if ancestor is None:
            result.append(their_effect)
        elif ancestor.origin in unmerged:
            effect, conflict = _merge_values(ancestor, unmerged.pop(ancestor.origin), their_effect)
            result.append(effect)
            any_conflict |= conflict
        elif their_effect != ancestor:  # We deleted it, but they have changed it since.
            result.append(their_effect)
    deleted = {effect.origin: effect for effect in deleted_by_them}
    result += [effect for origin, effect in unmerged.items() if deleted.get(origin) != effect]
    return result, any_conflict


def _match(
    base: Sequence[Effect], theirs: Sequence[Effect]
) -> tuple[dict[int, Effect], list[Effect]]:
    """Return the effect of `base` that each index of `theirs` came from, and those left over."""
    ancestors: dict[int, Effect] = {}
    unmatched: list[Effect] = []
    matcher = SequenceMatcher(None, list(base), list(theirs), autojunk=False)
    for tag, base_start, base_end, their_start, _ in matcher.get_opcodes():
        if tag == "equal":
            ancestors.update(enumerate(base[base_start:base_end], their_start))
        else:
            unmatched += base[base_start:base_end]
    for index, effect in enumerate(theirs):
        candidates = [old for old in unmatched if old.name == effect.name]
        if candidates and index not in ancestors:
            ancestors[index] = max(candidates, key=partial(_count_equal_values, effect))
            unmatched = [old for old in unmatched if old is not ancestors[index]]
    return ancestors, unmatched


def _count_equal_values(effect: Effect, other: Effect) -> int:
    return sum(other.given.get(name) == value for name, value in effect.given.items())


def _merge_values(base: Effect, ours: Effect, theirs: Effect) -> tuple[Effect, bool]:
    changes = {}
    conflict = False
    for name in {*ours.given, *base.given}:
        our_value = ours.given.get(name)
        base_value = base.given.get(name)
        if our_value == base_value:
            continue
        if theirs.given.get(name) in (base_value, our_value):
            changes[name] = our_value
        else:
            conflict = True
    try:
        return theirs.replace(**changes), conflict
    except VfxError:  # Each side is right alone, as an end and a duration are.
        return theirs, True
