"""A three-way merge of a timeline that was changed both in the preview and on disk."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import partial

from vfx.core.errors import VfxError
from vfx.effects.base import Effect
from vfx.effects.declared import Origin


def merge(
    base: Sequence[Effect], ours: Sequence[Effect], theirs: Sequence[Effect]
) -> tuple[list[Effect], bool]:
    """Return both sides' changes to `base`, and whether any conflicted. If so, theirs wins."""
    ancestors, deleted_by_them = _match(base, theirs)
    unmerged = {effect.origin: effect for effect in ours}
    merged: list[tuple[Origin | None, Effect]] = []  # each with its origin on our side, if any
    any_conflict = False
    for index, their_effect in enumerate(theirs):
        ancestor = ancestors.get(index)
        if ancestor is None:
            merged.append((None, their_effect))
        elif ancestor.origin in unmerged:
            effect, conflict = _merge_values(ancestor, unmerged.pop(ancestor.origin), their_effect)
            merged.append((ancestor.origin, effect))
            any_conflict |= conflict
        elif their_effect != ancestor:  # We deleted it, but they have changed it since.
            merged.append((None, their_effect))
    deleted = {effect.origin: effect for effect in deleted_by_them}
    merged += [(origin, e) for origin, e in unmerged.items() if deleted.get(origin) != e]
    result, conflict = _merge_order(base, ours, merged)
    return result, any_conflict or conflict


def _merge_order(
    base: Sequence[Effect], ours: Sequence[Effect], merged: Sequence[tuple[Origin | None, Effect]]
) -> tuple[list[Effect], bool]:
    """Put effects that are in their order into ours, unless both sides have changed the order."""
    by_origin = {origin: effect for origin, effect in merged if origin}
    their_order = list(by_origin)
    our_order = [effect.origin for effect in ours if effect.origin in by_origin]
    old_order = [effect.origin for effect in base if effect.origin in by_origin]
    old_order += [origin for origin in their_order if origin not in old_order]
    if their_order != old_order:
        return [effect for _, effect in merged], our_order not in (old_order, their_order)
    reordered = (by_origin[origin] for origin in our_order)
    return [next(reordered) if origin else effect for origin, effect in merged], False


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
