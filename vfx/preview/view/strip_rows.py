"""The strip's rows: each effect's name and spans, and the selected effect's keys."""

import math
from functools import partial
from pathlib import PurePath
from typing import Literal, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from imgui_bundle import imgui

from vfx.core.color import Array
from vfx.job.plan.bound import BoundEffect
from vfx.preview.model import commands, edits, time_edits
from vfx.preview.model.editor import Editor
from vfx.preview.model.selection import Selection
from vfx.preview.view import colors, controls, style, widgets
from vfx.preview.view.geometry import Rect
from vfx.preview.view.layout import ROW_HEIGHT
from vfx.preview.view.time_axis import TimeAxis
from vfx.values.curves import Span

_END_REACH = 5  # pixels on each side of a span's end within which that is taken
_KEY_REACH = 7
_LEAST_BAR = 3  # pixels
_MOST_KEYS = 200  # that are drawn in a row; more would be slow, and would show nothing more
_EYE_WIDTH = 26
_KEY_MENU = "key menu"


class _Grab(NamedTuple):
    """The part of a span that the mouse is on."""

    part: Literal["start", "end", "whole"]
    span: Span
    first: int  # frame
    stop: int


class Rows:
    """A drag on a span moves its effect, on its end trims it, and on a name reorders it."""

    def __init__(self, editor: Editor, axis: TimeAxis) -> None:
        self._editor = editor
        self._axis = axis
        self._grab: _Grab | None = None
        self._grabbed_key: int | None = None
        self._extents: WeakKeyDictionary[BoundEffect, Array] = WeakKeyDictionary()
        self._revealed: tuple[object, ...] = ()  # the selection that was last scrolled to
        self._is_reordering = False

    def scrub(self) -> None:
        """Move the playhead to the mouse, while the last widget is held."""
        if imgui.is_item_active():
            self._editor.seek(self._snapped(self._axis.frame_at(widgets.mouse()[0])))

    def _snapped(self, frame: float) -> int:
        return round(self._editor.snapped(frame, self._axis.snap_reach))

    def playhead(self, top: float, bottom: float) -> None:
        x = round(self._axis.x_of(float(self._editor.frame)))
        if self._axis.left <= x <= self._axis.right:
            imgui.get_window_draw_list().add_rect_filled((x - 1, top), (x + 1, bottom), colors.TEXT)

    def build(self, rect: Rect) -> None:
        editor, axis = self._editor, self._axis
        imgui.set_cursor_screen_pos(rect.corner)
        # Over the spans the wheel zooms, and over the names it scrolls.
        flags = imgui.WindowFlags_.no_scroll_with_mouse if widgets.mouse()[0] >= axis.left else 0
        imgui.begin_child("rows", rect.size, window_flags=flags)
        self._canvas = imgui.get_window_draw_list()
        top = y = imgui.get_cursor_screen_pos().y
        row_tops = []
        for index in range(len(editor.bound)):
            row_tops.append(y)
            if rect.y - ROW_HEIGHT < y < rect.bottom or index == editor.selected:
                imgui.push_id(index)
                self._name(index, rect.x, y)
                self._spans(index, y)
                imgui.pop_id()
            y += ROW_HEIGHT
            if index == editor.selected and (selection := editor.selection()):
                for name in filter(selection.is_keyed, selection.effect.given):
                    self._keys(selection, name, rect.x, y)
                    y += ROW_HEIGHT
                self._reveal(row_tops[-1] - top, y - top, rect.height)
        widgets.area("below", axis.left, y - 1, axis.width, rect.bottom - y)
        self.scrub()
        self._reorder(row_tops)
        self._key_menu()
        self.playhead(rect.y, rect.bottom)
        imgui.end_child()

    def _reveal(self, top: float, bottom: float, height: float) -> None:
        """Scroll to the selected effect's rows, if they are newly selected or have changed."""
        state = self._editor.selected, top, bottom
        if state != self._revealed and not self._editor.dragging:
            self._revealed = state
            imgui.set_scroll_y(min(max(imgui.get_scroll_y(), bottom - height), top))

    # Names

    def _name(self, index: int, x: float, y: float) -> None:
        editor = self._editor
        effect = editor.bound[index].effect
        is_muted = effect.common("mute")
        if widgets.area("eye", x + 4, y, _EYE_WIDTH - 4, ROW_HEIGHT):
            editor.select(index)
            commands.toggle_mute(editor)
        eye_color = colors.TEXT if imgui.is_item_hovered() else colors.DIM
        widgets.write(style.MUTED if is_muted else style.SHOWN, x + 8, y + 2, eye_color)
        right = self._axis.left - 8
        widgets.area("name", x + _EYE_WIDTH, y, right - x - _EYE_WIDTH, ROW_HEIGHT)
        if imgui.is_item_activated():
            editor.select(index)
            editor.key = None
        selection = editor.selection() if widgets.was_click() else None
        if selection and not (editor.playing or editor.is_within(selection.span)):
            editor.seek_into(selection.span)
        self._is_reordering |= widgets.is_dragged()
        color = (
            colors.ACCENT if index == editor.selected else colors.DIM if is_muted else colors.TEXT
        )
        widgets.write(PurePath(effect.name).stem, x + _EYE_WIDTH + 2, y + 2, color, right)

    def _reorder(self, row_tops: list[float]) -> None:
        """Move the effect whose name is being dragged to the row under the mouse."""
        self._is_reordering &= imgui.is_mouse_down(widgets.LEFT)
        if self._is_reordering:
            _, y = widgets.mouse()
            under = [index for index, top in enumerate(row_tops) if top <= y]
            # While the mouse stays still, rows that have just changed places must not change back.
            if imgui.get_io().mouse_delta.y:
                commands.reorder(self._editor, max(under, default=0))

    # Spans

    def _frames_of(self, bound: BoundEffect) -> Array:
        """Return two rows: each span's first frame, and the frame after its last."""
        if bound not in self._extents:
            starts = [float(span.start) for span in bound.spans]
            ends = [math.inf if (end := span.end) is None else float(end) for span in bound.spans]
            self._extents[bound] = self._editor.times.first_from([starts, ends])
        return self._extents[bound]

    def _spans(self, index: int, y: float) -> None:
        editor, axis = self._editor, self._axis
        widgets.area("spans", axis.left - _END_REACH, y, axis.width + 2 * _END_REACH, ROW_HEIGHT)
        is_hovered = imgui.is_item_hovered() and not imgui.is_item_active()
        grab = self._grab_at(editor.bound[index]) if imgui.is_item_hovered() else None
        if imgui.is_item_activated():
            self._grab = grab
            if grab:
                editor.select(index)
                editor.key = None
        if not self._grab:
            self.scrub()
        elif widgets.is_dragged():
            self._drag(self._grab)
        elif widgets.was_click():
            frame = round(axis.frame_at(widgets.mouse()[0]))
            editor.seek(max(min(frame, self._grab.stop - 1), self._grab.first))
        self._draw_bars(index, y)
        if is_hovered and grab and grab.part != "whole":
            x = axis.x_of(float(grab.first if grab.part == "start" else grab.stop))
            self._canvas.add_rect_filled((x - 2, y + 1), (x + 2, y + ROW_HEIGHT - 1), colors.TEXT)

    def _draw_bars(self, index: int, y: float) -> None:
        editor, axis = self._editor, self._axis
        bound = editor.bound[index]
        lefts, rights = np.rint(axis.x_of(self._frames_of(bound)))
        rights = np.maximum(rights - 1, lefts + _LEAST_BAR)
        is_visible = (rights > axis.left) & (lefts < axis.right)
        lefts, rights = lefts[is_visible], np.maximum.accumulate(rights[is_visible])
        if not len(lefts):
            return
        # Bars that touch are drawn as one, so there are never more than the strip has room for.
        gaps = np.flatnonzero(lefts[1:] > rights[:-1])
        bars = np.column_stack([lefts[np.append(0, gaps + 1)], rights[np.append(gaps, -1)]])
        color = colors.ACCENT if index == editor.selected else colors.BAR
        if bound.effect.common("mute"):
            color = colors.HOVERED
        for left, right in bars.clip(axis.left, axis.right).tolist():
            self._canvas.add_rect_filled((left, y + 3), (right, y + ROW_HEIGHT - 3), color)
        if len(bars) < len(lefts) < axis.width / (3 * _LEAST_BAR):
            for left in lefts[1:].tolist():
                corners = (left - 1, y + 3), (left, y + ROW_HEIGHT - 3)
                self._canvas.add_rect_filled(*corners, colors.PANEL)

    def _grab_at(self, bound: BoundEffect) -> _Grab | None:
        x, _ = widgets.mouse()
        frames = self._frames_of(bound)
        lefts, rights = self._axis.x_of(frames)
        outside_by = np.maximum(np.maximum(lefts - x, x - rights), 0)
        if not len(outside_by) or outside_by.min() > _END_REACH:
            return None
        place = len(outside_by) - 1 - int(outside_by[::-1].argmin())  # the later one is on top
        left, right = lefts[place], max(rights[place], lefts[place] + _LEAST_BAR)
        inset = min(_END_REACH, (right - left) / 4 - 1)  # a short span is mostly for moving
        grab = _Grab("whole", bound.spans[place], *frames[:, place].tolist())
        if x < left + inset:
            return grab._replace(part="start")
        return grab._replace(part="end") if x > right - inset else grab

    def _drag(self, grab: _Grab) -> None:
        editor, axis = self._editor, self._axis
        moved = imgui.get_mouse_drag_delta(widgets.LEFT).x / axis.frame_width
        edge = grab.stop if grab.part == "end" else grab.first
        frame = self._snapped(edge + moved)
        if grab.part == "end":
            frame = min(max(frame, grab.first + 1), editor.count)
            editor.edit(partial(time_edits.move_end, span=grab.span, frame=frame))
        elif grab.part == "start":
            frames = max(min(frame, grab.stop - 1), 0) - grab.first
            editor.edit(partial(time_edits.move_start, span=grab.span, frames=frames))
        else:
            frames = max(min(frame, editor.count - 1), 0) - grab.first
            editor.edit(partial(time_edits.move, frames=frames))

    # Keys

    def _keys(self, selection: Selection, name: str, left: float, y: float) -> None:
        editor, axis = self._editor, self._axis
        color = colors.ACCENT if name == editor.parameter else colors.DIM
        widgets.write(name, left + _EYE_WIDTH + 12, y + 2, color, axis.left - 8)
        frames = editor.times.first_from([float(time) for time in selection.key_times(name)])
        xs = axis.x_of(frames)
        width = axis.width + 2 * _KEY_REACH
        widgets.area(f"keys of {name}", axis.left - _KEY_REACH, y, width, ROW_HEIGHT)
        distances = np.abs(xs - widgets.mouse()[0])
        is_on_key = imgui.is_item_hovered() and distances.min() <= _KEY_REACH
        hovered = int(distances.argmin()) if is_on_key else None
        self._use_key(name, hovered, frames)
        middle = y + ROW_HEIGHT / 2
        first, last = np.clip(xs[[0, -1]], axis.left, axis.right)
        self._canvas.add_rect_filled((first, middle - 1), (last, middle + 1), colors.HOVERED)
        visible = np.flatnonzero((xs >= axis.left) & (xs <= axis.right))
        for key in visible[:: len(visible) // _MOST_KEYS + 1].tolist():
            is_selected = (name, key) == (editor.parameter, editor.key)
            color = colors.ACCENT if is_selected else colors.TEXT
            widgets.diamond(xs[key], middle, color, 7 if is_selected or key == hovered else 5.5)

    def _use_key(self, name: str, hovered: int | None, frames: Array) -> None:
        editor, axis = self._editor, self._axis
        if hovered is not None and imgui.is_mouse_clicked(widgets.RIGHT):
            editor.select_parameter(name, hovered)
            imgui.open_popup(_KEY_MENU)
        if imgui.is_item_activated():
            self._grabbed_key = hovered
            editor.select_parameter(name, hovered)
        key = self._grabbed_key
        if key is None:
            self.scrub()
        elif widgets.is_dragged():
            frame = min(self._snapped(axis.frame_at(widgets.mouse()[0])), editor.count - 1)
            editor.edit(partial(edits.move_key, name=name, index=key, frame=frame))
        elif widgets.was_click():
            editor.seek(int(frames[key]))

    def _key_menu(self) -> None:
        imgui.set_next_window_size_constraints((150, 0), (300, 360))
        if imgui.begin_popup(_KEY_MENU):
            if imgui.selectable("Delete the key", False)[0]:
                commands.delete(self._editor)
            imgui.separator_text("ease to the next")
            controls.ease_list(self._editor)
            imgui.end_popup()
