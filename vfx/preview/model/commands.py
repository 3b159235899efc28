"""What can be done to an editor's effects: adding, keying, reordering, muting and deleting."""

from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from pathlib import Path

from vfx.core.errors import VfxError
from vfx.effects.base import Effect
from vfx.effects.grips import LineGrip, PointGrip
from vfx.preview.model import edits, typed_text
from vfx.preview.model.editor import DEFAULT_TOOL, Editor, Pick
from vfx.preview.model.edits import Changes
from vfx.preview.model.selection import Selection
from vfx.timeline.reading import read_effect
from vfx.values.paths import relative_path
from vfx.values.units import Vector

_Xy = tuple[float, float]
_TAP_SECONDS = 0.12  # how far from a beat an effect that is added while playing snaps to it


def add(
    editor: Editor, name: str, values: Sequence[tuple[str, str]] = (), point: _Xy | None = None
) -> None:
    """Add an effect that starts at the playhead, and go to where it shows. This may raise.

    Until the playhead is moved again, further effects start on the same frame.
    """
    start = editor.frame
    if editor.playing:
        start = round(editor.snapped(start, _TAP_SECONDS * float(editor.clock.need_rate())))
    elif editor.last_start is not None:
        start = editor.last_start
    seconds = edits.to_seconds(editor.clock.frame_time(Fraction(start)))
    effect = read_effect(name, {"start": seconds}, editor.document.new_origin())
    editor.commit([*editor.effects, effect.replace(**typed_text.tidied(effect, values))])
    editor.select(len(editor.effects) - 1)
    editor.tool = name
    if point:
        editor.edit_or_raise(partial(_placed, point), joins=True)
    selection = editor.selection()
    if selection and not editor.playing:
        span = selection.span
        editor.seek_into(span)
        editor.last_start = start
        editor.message = (
            f"Added {name} at {float(span.start):g} s. The playhead is partway into it."
        )


def add_at(editor: Editor, point: _Xy) -> None:
    """Add the tool's effect at a point."""
    try:
        add(editor, editor.tool, point=point)
    except VfxError as error:
        editor.message = str(error)


def _placed(point: _Xy, selection: Selection) -> Changes:
    """Put an effect's first point at this one, or else its line, if it has only one."""
    x, y = (round(part, 3) for part in point)
    points = [grip.name for grip in selection.grips if isinstance(grip, PointGrip)]
    lines = [grip.name for grip in selection.grips if isinstance(grip, LineGrip)]
    if points:
        return {points[0]: [x, y]}
    return {lines[0]: y} if len(lines) == 1 else {}


def follow(editor: Editor, track: Path) -> None:
    """Put the selected effect on a track, or else add one on it."""

    def has_center() -> bool:
        selection = editor.selection()
        return selection is not None and "center" in selection.effect.params

    def on_track(selection: Selection) -> Changes:
        return {"center": relative_path(track, selection.effect.origin.folder).as_posix()}

    is_new = not has_center()
    if is_new:
        tool = read_effect(editor.tool, {}, editor.document.new_origin())
        add(editor, editor.tool if "center" in tool.params else DEFAULT_TOOL)
    editor.edit_or_raise(on_track, joins=is_new)


def set_value(editor: Editor, name: str, value: Vector) -> None:
    """Change a value that can vary over time."""
    editor.select_parameter(name)
    editor.edit(lambda selection: edits.set_value(selection, name, value))


def choose(editor: Editor, name: str, value: object) -> None:
    """Replace a value."""
    editor.select_parameter(name)
    editor.edit(lambda _: {name: value})


def set_key(editor: Editor) -> None:
    """Give the selected parameter, or else the first with a value, a key at this frame."""
    selection = editor.selection()
    if not selection:
        editor.message = "Select an effect to give it a key."
        return
    name = editor.parameter or next(iter(selection.values), "start")
    if name not in selection.values:
        editor.message = f"{name} has no value that a key could hold."
        return
    editor.message = f"{name} has a key here. Changing it on another frame adds one there."
    editor.edit(lambda held: edits.set_key(held, name, selection.values[name]))
    times = (editor.selection() or selection).key_times(name)
    nearest = min(range(len(times)), key=lambda key: abs(times[key] - editor.time), default=None)
    editor.select_parameter(name, nearest)


def set_ease(editor: Editor, ease: str) -> None:
    """Give the selected key an ease."""
    if (key := editor.key) is not None:
        editor.edit(lambda selection: edits.set_ease(selection, editor.parameter, key, ease))


def delete(editor: Editor) -> None:
    """Delete the selected key, or else the selected effect."""
    if (key := editor.key) is not None:
        editor.edit(lambda selection: edits.delete_key(selection, editor.parameter, key))
        editor.key = None
    else:
        delete_effect(editor)


def delete_effect(editor: Editor) -> None:
    remaining = [effect for index, effect in enumerate(editor.effects) if index != editor.selected]
    if _commit(editor, remaining):
        editor.select(None)


def reorder(editor: Editor, place: int) -> None:
    """Move the selected effect to another place in the list."""
    if editor.selected is not None and 0 <= place < len(editor.effects):
        effects = list(editor.effects)
        effects.insert(place, effects.pop(editor.selected))
        if _commit(editor, effects):
            editor.selected = place


def toggle_mute(editor: Editor) -> None:
    def toggled(selection: Selection) -> Changes:
        name = selection.effect.common_name("mute")
        if not selection.effect.common("mute"):
            return {name: True}
        return {name: None if name in selection.written.given else False}  # against [all]

    editor.edit(toggled)


def begin_pick(editor: Editor, pick: Pick) -> None:
    """Let the mouse give a value on the picture, on a frame for which that value holds."""
    selection = editor.selection()
    if not selection:
        return
    editor.pick = pick
    editor.select_parameter(pick.parameter)
    editor.playing = False
    if pick.kind == "person" and selection.bound.spans:  # who is picked when the effect starts
        editor.seek(editor.frames_of(selection.bound.spans[0])[0])
    elif pick.kind != "color" and not editor.is_within(selection.span):
        editor.seek_into(selection.span)


def _commit(editor: Editor, effects: Sequence[Effect]) -> bool:
    try:
        editor.commit(effects)
    except VfxError as error:
        editor.message = str(error)
        return False
    return True
