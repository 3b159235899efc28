"""The editor's whole window: its layout, and what the keys do."""

import time
from collections.abc import Callable, Sequence
from functools import partial

from imgui_bundle import imgui

from vfx.core.color import Array
from vfx.core.reshape import Size
from vfx.preview.model import commands, time_edits
from vfx.preview.model.editor import Editor
from vfx.preview.model.tasks import Task
from vfx.preview.view import colors, overlays, style, toolbar, widgets
from vfx.preview.view.add_list import AddList
from vfx.preview.view.geometry import Placement
from vfx.preview.view.gui import Gui
from vfx.preview.view.layout import WINDOW_SIZE, WindowLayout
from vfx.preview.view.overlays import Notice
from vfx.preview.view.panel import Panel
from vfx.preview.view.picture_pane import PicturePane, hint_for
from vfx.preview.view.player_view import Actions, PlayerView
from vfx.preview.view.strip import Strip, clock_text
from vfx.preview.view.toolbar import Button
from vfx.preview.view.viewport import Viewport
from vfx.preview.window.client import Event

_KEY_ZOOM = 2
_PROGRESS_SECONDS = 0.2
_SAME_KEYS = {
    "ctrl+s": "s",
    "ctrl+z": "z",
    "ctrl+y": "y",
    "ctrl+shift+z": "y",
    "delete": "x",
    "backspace": "x",
    "=": "+",
}


class EditorView(PlayerView):
    """The picture, with the controls around it."""

    def __init__(
        self,
        editor: Editor,
        viewport: Viewport,
        start_render: Callable[[], Task],
        start_track: Callable[[Sequence[float]], Task],
    ) -> None:
        super().__init__(editor, viewport, warn=partial(setattr, editor, "message"))
        self.task: Task | None = None
        self.strip = Strip(editor)
        self._start_render = start_render
        self._start_track = start_track
        self._panel = Panel(editor)
        self._picture_pane = PicturePane(editor, self.viewport, self._track)
        self._add_list = AddList(editor)
        self._popup_to_open = ""
        self._shows_help = self._asks_to_quit = False
        self._pressed_key: str | None = None  # that a button stands for
        self._progress: object = None  # of background work, as it was last drawn
        self._gui = Gui(self._build, editor.settings.device)
        self._resize(WINDOW_SIZE)

    def close(self) -> None:
        super().close()
        if self.task:
            self.task.cancel()
        self.editor.marks.close()
        self._gui.close()

    def start_analysis(self) -> None:
        self.editor.marks.start()

    def tick(self) -> None:
        super().tick()
        editor = self.editor
        if self.task and not self.task.running:
            editor.message = self.task.finish()
            self.task = None
            self.dirty = True
        # Drawing takes time from a job, so its progress is shown only now and then.
        is_busy = self.task or self.people_finder.task
        progress = editor.marks.progress, is_busy and time.monotonic() // _PROGRESS_SECONDS
        self.dirty |= progress != self._progress
        self._progress = progress

    @property
    def placement(self) -> Placement:
        return self.viewport.placement(self._layout.picture)

    # Events

    def handle(self, event: Event) -> None:
        editor, gui = self.editor, self._gui
        self.dirty = True
        kind, x, y = event
        if kind == "move":
            gui.move(x, y)
            return
        if kind == "wheel":
            gui.wheel(x, y)
        elif kind in ("press", "shift+press"):
            editor.message = ""
            self._picture_pane.ignores_press = self._panel.is_typing
            gui.move(x, y)
            editor.begin_drag()
            gui.button(widgets.LEFT, True, shift=kind == "shift+press")
        elif kind == "release":
            gui.button(widgets.LEFT, False)
            editor.end_drag()
        elif kind == "right-click":
            gui.move(x, y)
            gui.button(widgets.RIGHT, True)
            gui.button(widgets.RIGHT, False)
        elif not editor.dragging:
            self._key(kind)
        if pressed := self._pressed_key:
            self._pressed_key = None
            self._key(pressed)
        if self._popup_to_open or gui.has_popup or self._add_list.is_open or self._panel.is_typing:
            gui.settle()

    def _key(self, name: str) -> None:
        editor = self.editor
        if self._add_list.is_open or self._panel.is_typing:
            self._type(name)
            return
        editor.message = ""
        name = _SAME_KEYS.get(name, name.lower())
        if self._gui.has_popup:
            self._gui.close_popups()
            if self._asks_to_quit:
                self._answer(name)
            is_used_up = (
                self._asks_to_quit or name == "escape" or (self._shows_help and name == "?")
            )
            self._shows_help = self._asks_to_quit = False
            if is_used_up:
                return
        if name == "escape" and editor.pick:
            editor.pick = None
        elif action := self._actions().get(name):
            action()

    def _type(self, name: str) -> None:
        if name == "escape":
            self._panel.stop_typing()
            self._gui.close_popups()
            self._gui.update()
        elif name == "enter":
            (self._add_list if self._add_list.is_open else self._panel).enter()
        elif name in ("up", "down") and self._add_list.is_open:
            self._add_list.choose_next(1 if name == "down" else -1)
        else:
            self._gui.key(name)

    def _actions(self) -> Actions:
        editor, panel, strip = self.editor, self._panel, self.strip
        return super()._actions() | {
            ",": partial(self._go_to_mark, -1),
            ".": partial(self._go_to_mark, 1),
            "l": partial(setattr, editor, "looping", not editor.looping),
            "n": partial(setattr, editor, "snapping", not editor.snapping),
            "m": partial(setattr, editor, "shows_masks", not editor.shows_masks),
            "+": partial(strip.zoom, _KEY_ZOOM),
            "-": partial(strip.zoom, 1 / _KEY_ZOOM),
            "0": partial(strip.zoom, 1 / editor.count),
            "a": self._add_list.open,
            "tab": partial(self._select_next_effect, 1),
            "shift+tab": partial(self._select_next_effect, -1),
            "up": partial(panel.select_next, -1),
            "down": partial(panel.select_next, 1),
            "enter": self._start_typing,
            "k": partial(commands.set_key, editor),
            "[": partial(editor.edit, partial(time_edits.move, frames=-1)),
            "]": partial(editor.edit, partial(time_edits.move, frames=1)),
            "u": partial(commands.toggle_mute, editor),
            "x": partial(commands.delete, editor),
            "z": editor.undo,
            "y": editor.redo,
            "s": editor.save,
            "r": self._toggle_render,
            "?": partial(setattr, self, "_popup_to_open", overlays.HELP),
        }

    def _quit(self) -> None:
        is_busy = self.task is not None and self.task.running
        if self.editor.document.unsaved or is_busy:
            self._popup_to_open = overlays.QUIT
        else:
            self.open = False

    def _answer(self, key: str) -> None:
        """Take the answer to the question on quitting."""
        if key == "q":
            self.discards = True
            self.open = False
        elif key == "s":
            self.editor.save()
            self.open = self.editor.document.unsaved

    def _go_to_mark(self, direction: int) -> None:
        editor = self.editor
        frame = editor.marks.next_from(editor.frame, direction)
        if frame is None:
            editor.message = "There is no beat that way."
        else:
            editor.seek(frame)

    def _select_next_effect(self, step: int) -> None:
        editor = self.editor
        if editor.effects:
            index = 0 if editor.selected is None else editor.selected + step
            editor.select(index % len(editor.effects))

    def _start_typing(self) -> None:
        if self._layout.has_controls:
            self._panel.start_typing()

    def _toggle_render(self) -> None:
        if self.task and self.task.running:
            self.task.cancel()
        else:
            self.editor.playing = False
            self.task = self._start_render()

    def _track(self, box: Sequence[float]) -> None:
        if self.editor.source.still or self.task:
            self.editor.message = "A box is tracked in a video, while nothing else is running."
        else:
            self.task = self._start_track(box)

    # Drawing

    def draw(self, size: Size) -> Array:
        self._resize(size)
        self._gui.update()
        notices = self._notices()
        layout = self._layout
        image = self.viewport.draw(layout)
        self.dirty = self.viewport.unfinished
        if self._notices() != notices:  # drawing the picture has changed them
            self._gui.update()
        self.strip.draw(image, layout)
        self._gui.draw(image)
        return image

    def _resize(self, size: Size) -> None:
        self._gui.resize(size)
        self._layout = WindowLayout.of(size, self.editor.has_sound)
        if not self._layout.has_controls:
            self._panel.stop_typing()

    def _build(self) -> None:
        """Declare the widgets. The panel is first, so that a click elsewhere enters what was typed."""
        layout, editor = self._layout, self.editor
        if layout.has_controls:
            self._panel.build(layout.panel)
            self._pressed_key = (
                toolbar.build_toolbar(layout.toolbar, self._buttons()) or self._pressed_key
            )
            self.strip.build(layout)
            overlays.build_status(layout.status, self._status(), self._panel.help, editor.document)
        self._picture_pane.build(layout.picture, self.placement)
        self._add_list.build(layout.picture)
        if self._popup_to_open:
            imgui.open_popup(self._popup_to_open)
            self._popup_to_open = ""
        self._shows_help = overlays.build_help()
        self._asks_to_quit, answer = overlays.build_quit_question(editor.document.unsaved)
        self._pressed_key = answer or self._pressed_key
        overlays.build_notices(layout.picture, self._notices())

    def _buttons(self) -> list[list[Button]]:
        editor, viewport, document = self.editor, self.viewport, self.editor.document
        icon, label = (style.PAUSE, "Pause") if editor.playing else (style.PLAY, "Play")
        is_busy = self.task is not None
        return [
            [
                Button("space", icon, label, "Play or pause"),
                Button("l", style.LOOP, "Loop", "Loop the selected effect", editor.looping),
            ],
            [Button("a", style.ADD, "Add effect", "Add an effect by its name")],
            [
                Button("z", style.UNDO, "Undo", "Undo", enabled=document.can_undo),
                Button("y", style.REDO, "Redo", "Redo", enabled=document.can_redo),
            ],
            [
                Button("s", style.SAVE, "Save", "Save the timeline"),
                Button(
                    "r", style.RENDER, "Stop" if is_busy else "Render", "Render, or stop", is_busy
                ),
            ],
            [
                Button("b", style.BEFORE, "Before", "Show the source", viewport.shows_before),
                Button("v", style.SPLIT, "Split", "Before and after", viewport.split is not None),
                Button("n", style.SNAP, "Snap", "Snap to beats and onsets", editor.snapping),
            ],
            [Button("?", style.HELP, "Keys", "List the keys")],
        ]

    def _status(self) -> list[str]:
        editor, placement = self.editor, self.placement
        facts = [clock_text(float(editor.time), 3), f"frame {editor.frame}"]
        if placement.rect.contains(*widgets.mouse()):
            facts.append("{:.3f},{:.3f}".format(*placement.point(*widgets.mouse())))
            if not editor.pick:
                facts.append(f"a click adds {editor.tool}")
        return facts

    def _notices(self) -> list[Notice]:
        editor = self.editor
        notices = []
        if error := editor.error or self.viewport.error:
            notices.append(Notice(error, colors.ERROR))
        if self.viewport.preparing:
            notices.append(
                Notice(f"Preparing {', '.join(self.viewport.preparing)}…", colors.CONTROL)
            )
        if self.viewport.waiting and not (editor.playing or editor.dragging):
            notices.append(Notice("Seeking…", colors.CONTROL))
        if editor.message:
            notices.append(Notice(editor.message, colors.CONTROL))
        for task, hint in ((self.people_finder.task, ""), (self.task, " r stops it.")):
            if task:
                notices.append(Notice(task.status + hint, colors.CONTROL, task.share_done))
        if editor.pick:
            notices.append(Notice(hint_for(editor.pick), colors.BAR))
        return notices
