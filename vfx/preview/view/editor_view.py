"""The whole window as an image, and what keys and the mouse do to it. It opens no window itself."""

import math
import time
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np

from vfx.core.color import Array
from vfx.core.reshape import Size
from vfx.preview.model.editor import Editor
from vfx.preview.model.frame_cache import FrameCache
from vfx.preview.model.monitor import Monitor
from vfx.preview.model.people_finder import PeopleFinder
from vfx.preview.model.tasks import Task
from vfx.preview.view import drawing, overlays
from vfx.preview.view.drawing import Rect
from vfx.preview.view.handles import Handles, Placement
from vfx.preview.view.hotspots import Drag, Hotspot
from vfx.preview.view.overlays import Notice
from vfx.preview.view.panel import adjustable, draw_panel
from vfx.preview.view.strip import Strip, strip_height
from vfx.preview.view.toolbar import draw_toolbar, tool_names
from vfx.preview.view.viewport import Viewport

_BAR_HEIGHT = 28  # of the toolbar and of the status line
_PANEL_WIDTH = 300
_LONGEST_CLICK = 8  # pixels that the mouse may move before a click becomes a box
_Actions = dict[str, Callable[[], object]]


class _Playback(NamedTuple):
    """When playing began, by the system's clock and by the source's."""

    wall_time: float
    source_time: Fraction


class EditorView:
    """An editor's window. A `bare` one only plays the picture."""

    def __init__(
        self,
        editor: Editor,
        monitor: Monitor,
        frames: FrameCache,
        start_render: Callable[[], Task],
        start_track: Callable[[Sequence[float]], Task],
        bare: bool = False,
    ) -> None:
        self.editor = editor
        self.bare = bare
        self.open = True
        self.dirty = True  # whether it needs drawing again
        self.discards = False  # whether the user was asked, and chose to drop the edits
        self.task: Task | None = None
        self.people_finder = PeopleFinder(editor)
        self._viewport = Viewport(editor, monitor, frames)
        self._start_render = start_render
        self._start_track = start_track
        self._shows_help = False
        self._asks_to_quit = False
        self._playback: _Playback | None = None
        self._placement: Placement | None = None
        self._hotspots: list[Hotspot] = []
        self._drag: Drag | None = None
        self._box: tuple[float, float, float, float] | None = None  # being dragged on the picture
        self._cursor = (-1.0, -1.0)
        if bare:
            self._toggle_play()

    @property
    def playing(self) -> bool:
        return self._playback is not None

    @property
    def exact(self) -> bool:
        """Whether the picture shown is the playhead's own frame."""
        return self._viewport.exact

    def tick(self) -> None:
        """Move the playhead to where the clock says, whatever frames that skips."""
        editor = self.editor
        if self.task:
            self.dirty = True
            if not self.task.running:
                editor.message = self.task.finish()
                self.task = None
        if self._playback:
            frames = editor.play_range()
            elapsed = Fraction(time.perf_counter() - self._playback.wall_time)
            frame = math.floor(editor.clock.frame_at(self._playback.source_time + elapsed))
            if frame not in frames:
                frame = frames[0]
                self._play_from(editor.clock.frame_time(Fraction(frame)))
            self.dirty |= frame != editor.frame
            editor.seek(frame)
        self.dirty |= self._viewport.waiting
        self.dirty |= self.people_finder.tick()

    # The keyboard

    def key(self, name: str) -> None:
        self.dirty = True
        self.editor.message = ""
        was_asked = self._asks_to_quit
        showed_help = self._shows_help
        self._asks_to_quit = False
        self._shows_help = name == "?" and not showed_help and not self.bare
        if name == "escape" and (was_asked or showed_help):
            return
        if name in ("q", "escape"):
            self._quit(confirmed=was_asked)
            return
        actions = self._viewing_keys()
        if not self.bare:
            actions |= self._editing_keys()
        if name in actions:
            actions[name]()
        if was_asked and name == "s":
            self.open = self.editor.document.unsaved

    def _viewing_keys(self) -> _Actions:
        frames_per_second = round(self.editor.clock.need_rate())
        return {
            "space": self._toggle_play,
            "left": partial(self._step, -1),
            "right": partial(self._step, 1),
            "pageup": partial(self._step, -frames_per_second),
            "pagedown": partial(self._step, frames_per_second),
            "home": partial(self._step, -self.editor.count),
            "end": partial(self._step, self.editor.count),
            "b": self._viewport.toggle_before,
            "v": self._viewport.toggle_split,
        }

    def _editing_keys(self) -> _Actions:
        editor = self.editor
        actions: _Actions = {
            "l": self._toggle_looping,
            "tab": self._select_next_effect,
            "up": partial(self._select_next_parameter, -1),
            "down": partial(self._select_next_parameter, 1),
            "k": editor.set_key,
            "[": partial(self._nudge, -1),
            "]": partial(self._nudge, 1),
            "x": editor.delete,
            "delete": editor.delete,
            "backspace": editor.delete,
            "z": editor.undo,
            "y": editor.redo,
            "s": editor.save,
            "r": self._toggle_render,
        }
        for number, tool in enumerate(tool_names(), 1):
            actions[str(number)] = partial(setattr, editor, "tool", tool)
        return actions

    def _quit(self, confirmed: bool) -> None:
        is_busy = self.task is not None and self.task.running
        if not confirmed and not self.bare and (self.editor.document.unsaved or is_busy):
            self._asks_to_quit = True
        else:
            self.discards = confirmed
            self.open = False

    def _play_from(self, source_time: Fraction) -> None:
        self._playback = _Playback(time.perf_counter(), source_time)

    def _pause(self) -> None:
        self._playback = None

    def _toggle_play(self) -> None:
        if self.playing:
            self._pause()
        else:
            self._play_from(self.editor.time)
        self._viewport.extra_shrink = 1

    def _toggle_looping(self) -> None:
        self.editor.looping = not self.editor.looping

    def _step(self, frames: int) -> None:
        self._pause()
        self.editor.seek(self.editor.frame + frames)

    def _select_next_effect(self) -> None:
        editor = self.editor
        if editor.effects:
            index = 0 if editor.selected is None else editor.selected + 1
            editor.select(index % len(editor.effects))

    def _select_next_parameter(self, step: int) -> None:
        editor = self.editor
        if selection := editor.selection():
            names = [param.name for param in adjustable(selection)]
            index = names.index(editor.parameter) + step if editor.parameter in names else 0
            editor.parameter = names[index % len(names)]
            editor.message = selection.effect.params[editor.parameter].help

    def _nudge(self, frames: int) -> None:
        if selection := self.editor.selection():
            self.editor.document.checkpoint()
            self.editor.delay(selection, frames)

    def _toggle_render(self) -> None:
        if self.task and self.task.running:
            self.task.cancel()
        else:
            self._pause()
            self.task = self._start_render()

    # The mouse

    def press(self, x: float, y: float) -> None:
        self.dirty = True
        self.editor.message = ""
        if self._shows_help or self._asks_to_quit:
            self._shows_help = self._asks_to_quit = False
            return
        frame_before = self.editor.frame
        under_cursor = [hotspot for hotspot in self._hotspots if hotspot.rect.contains(x, y)]
        self._drag = under_cursor[-1].press(x, y) if under_cursor else None
        if self.editor.frame != frame_before:
            self._pause()

    def move(self, x: float, y: float) -> None:
        self._cursor = x, y
        self.dirty = not self.bare
        if self._drag:
            self._drag(x, y)

    def release(self) -> None:
        """End a drag. On the picture, a click adds an effect and a dragged box is tracked."""
        box = self._box
        self._box = self._drag = None
        self.dirty = True
        if not box or not self._placement:
            return
        start_x, start_y, end_x, end_y = box
        if max(abs(end_x - start_x), abs(end_y - start_y)) < _LONGEST_CLICK:
            self.editor.add(*self._placement.point(start_x, start_y))
        elif self.editor.source.still or self.task:
            self.editor.message = "A box is tracked in a video, while nothing else is running."
        else:
            x1, y1 = self._placement.point(start_x, start_y)
            x2, y2 = self._placement.point(end_x, end_y)
            self.task = self._start_track((min(x1, x2), min(y1, y2), abs(x2 - x1), abs(y2 - y1)))

    def _begin_box(self, x: float, y: float) -> Drag:
        def drag(to_x: float, to_y: float) -> None:
            self._box = x, y, to_x, to_y

        self._pause()
        drag(x, y)
        return drag

    # Drawing

    def draw(self, size: Size) -> Array:
        """Return the window's contents, as BGR."""
        window = Rect(0, 0, *size)
        image = np.empty((window.height, window.width, 3), np.uint8)
        drawing.fill(image, window, drawing.BACKGROUND)
        self._hotspots = []
        if self.bare or window.width < 320 or window.height < 220:
            self._draw_picture(image, window)
        else:
            self._draw_editor(image, window)
        self.dirty = self._viewport.replaying
        return image

    def _draw_picture(self, image: Array, area: Rect) -> Rect:
        return self._viewport.draw(image, area, self.playing, dragging=self._drag is not None)

    def _draw_editor(self, image: Array, window: Rect) -> None:
        editor = self.editor
        status = Rect(8, window.height - _BAR_HEIGHT, window.width - 16, _BAR_HEIGHT)
        height = strip_height(len(editor.effects), window.height)
        strip = Rect(0, status.y - height, window.width, height)
        panel_width = _PANEL_WIDTH if window.width >= 640 else 0
        panel = Rect(window.width - panel_width, 0, panel_width, strip.y - 2)
        toolbar = Rect(0, 0, panel.x, _BAR_HEIGHT)
        picture_area = Rect(0, toolbar.bottom, panel.x, panel.bottom - toolbar.bottom)

        picture = self._draw_picture(image, picture_area)
        self._placement = Placement(picture, editor)
        self._hotspots.append(Hotspot(picture, self._begin_box))
        if self._box:
            x1, y1, x2, y2 = map(round, self._box)
            top = picture_area.y
            drawing.outline(picture_area.crop(image), (x1, y1 - top), (x2, y2 - top))
        self._hotspots += self._viewport.draw_labels(image, picture)
        selection = editor.selection()
        if selection and not self.playing and editor.frame in editor.frames_of(selection.span):
            self._hotspots += Handles(image, self._placement, selection).draw()
        self._hotspots += draw_toolbar(image, toolbar, editor)
        self._hotspots += Strip(image, strip, editor).draw()
        if panel_width:
            self._hotspots += draw_panel(image, panel, editor, selection)
        overlays.draw_status(image, status, self._status(self._placement), editor.document)
        overlays.draw_notices(image, picture_area, self._notices())
        if self._shows_help:
            overlays.draw_help(image, window)

    def _status(self, placement: Placement) -> list[str]:
        editor = self.editor
        minutes, seconds = divmod(float(editor.time), 60)
        facts = [f"{int(minutes)}:{seconds:06.3f}", f"frame {editor.frame}"]
        if placement.rect.contains(*self._cursor):
            x, y = placement.point(*self._cursor)
            facts.append(f"{x:.3f},{y:.3f}")
        if editor.looping:
            facts.append("looping")
        if not self.exact and not self.playing:
            facts.append("seeking")
        return facts

    def _notices(self) -> list[Notice]:
        notices = []
        if error := self.editor.error or self._viewport.error:
            notices.append(Notice(error, drawing.ERROR))
        if self.editor.message:
            notices.append(Notice(self.editor.message, drawing.CONTROL))
        for task, hint in ((self.people_finder.task, ""), (self.task, " r stops it.")):
            if task:
                notices.append(Notice(task.status + hint, drawing.CONTROL, task.share_done))
        if self._asks_to_quit:
            if self.editor.document.unsaved:
                reason = "There are unsaved edits. s saves and quits"
            else:
                reason = "A job is running"
            question = f"{reason}; q quits anyway; any other key goes back."
            notices.append(Notice(question, drawing.BAR))
        return notices
