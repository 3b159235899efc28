"""The whole window as an image, and what keys and the mouse do to it. It opens no window itself."""

import math
import time
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial

import numpy as np

from vfx.core.color import Array
from vfx.core.errors import VfxError
from vfx.core.reshape import Size, centered, fitted
from vfx.preview.model.editor import Editor
from vfx.preview.model.frame_cache import FrameCache
from vfx.preview.model.monitor import Monitor
from vfx.preview.model.tasks import Task
from vfx.preview.view import drawing, widgets
from vfx.preview.view.drawing import Rect
from vfx.preview.view.widgets import Drag, Placement, Spot

_BAR, _PANEL = 28, 300
KEYS = {
    "Space": "play or pause",
    "Left, Right": "one frame",
    "Page Up, Down": "one second",
    "Home, End": "first or last frame",
    "l": "loop the selected effect",
    "b, v": "before; before and after",
    "1 to 8": "what a click adds",
    "drag a box": "track what is in it",
    "Tab": "select the next effect",
    "Up, Down": "select a parameter",
    "k": "key it at this frame",
    "[, ]": "move the effect a frame",
    "x, Delete": "delete the effect",
    "z, y": "undo, redo",
    "s": "save the timeline",
    "r": "render, or stop rendering",
    "q, Esc": "quit",
}


class EditorView:
    def __init__(
        self,
        editor: Editor,
        monitor: Monitor,
        shelf: FrameCache,
        render: Callable[[], Task],
        track: Callable[[Sequence[float]], Task],
        bare: bool = False,
    ) -> None:
        self.editor, self._monitor, self._shelf, self._start_render = editor, monitor, shelf, render
        self._start_track = track
        self._box: tuple[float, float, float, float] | None = None  # being dragged on the picture
        self._place: Placement | None = None
        self.bare, self.open = bare, True
        self.task: Task | None = None
        self.discards = False  # the user has been asked, and has chosen to drop the edits
        self._late = 0  # frames in a row that took too long to draw
        self.before = self.helping = self.quitting = False
        self.split: float | None = None
        self.exact = True  # the picture shown is the playhead's own frame
        self.dirty = True
        self._played: tuple[float, Fraction] | None = None  # when play began, and from where
        self._slowness = 1  # by how much more than the window needs the picture is shrunk
        self._spots: list[Spot] = []
        self._drag: Drag | None = None
        self._cursor = (-1.0, -1.0)
        self._picture: tuple[object, Array] | None = None
        self._failure = ""
        if bare:
            self._toggle_play()

    @property
    def playing(self) -> bool:
        return self._played is not None

    def _toggle_play(self) -> None:
        self._played = None if self.playing else (time.perf_counter(), self.editor.time)
        self._slowness = 1

    def _step(self, frames: int) -> None:
        self._played = None
        self.editor.seek(self.editor.frame + frames)

    def key(self, name: str) -> None:
        editor, self.dirty = self.editor, True
        quitting, helping = self.quitting, self.helping
        self.quitting = self.helping = False
        editor.message = ""
        if name in ("q", "escape") and not (helping and name == "escape"):
            busy = self.task is not None and self.task.running
            self.quitting = not quitting and not self.bare and (editor.document.unsaved or busy)
            self.discards = quitting and name == "q"
            self.open = self.quitting or (quitting and not self.discards)
            return
        second = round(editor.clock.need_rate())
        actions: dict[str, Callable[[], object]] = {
            "space": self._toggle_play,
            "left": partial(self._step, -1),
            "right": partial(self._step, 1),
            "pageup": partial(self._step, -second),
            "pagedown": partial(self._step, second),
            "home": partial(self._step, -editor.count),
            "end": partial(self._step, editor.count),
            "b": partial(setattr, self, "before", not self.before),
            "v": partial(setattr, self, "split", 0.5 if self.split is None else None),
        }
        actions |= (
            {}
            if self.bare
            else {
                "?": partial(setattr, self, "helping", not helping),
                "l": partial(setattr, editor, "looping", not editor.looping),
                "tab": self._next_effect,
                "up": partial(self._next_parameter, -1),
                "down": partial(self._next_parameter, 1),
                "k": editor.set_key,
                "[": partial(self._nudge, -1),
                "]": partial(self._nudge, 1),
                **dict.fromkeys(("x", "delete", "backspace"), editor.delete),
                "z": editor.undo,
                "y": editor.redo,
                "s": editor.save,
                "r": self._toggle_render,
                **{
                    str(n): partial(setattr, editor, "tool", tool)
                    for n, tool in enumerate(widgets.tool_names(), 1)
                },
            }
        )
        actions.get(name, lambda: None)()
        if quitting and name == "s":
            self.open = editor.document.unsaved

    def _next_effect(self) -> None:
        editor = self.editor
        if editor.effects:
            editor.select(
                0 if editor.selected is None else (editor.selected + 1) % len(editor.effects)
            )

    def _next_parameter(self, step: int) -> None:
        if chosen := self.editor.selection():
            names = [param.name for param in widgets.adjustable(chosen)]
            at = names.index(self.editor.parameter) + step if self.editor.parameter in names else 0
            self.editor.parameter = names[at % len(names)]
            self.editor.message = chosen.effect.params[self.editor.parameter].help

    def _nudge(self, frames: int) -> None:
        if chosen := self.editor.selection():
            self.editor.document.checkpoint()
            self.editor.delay(chosen, frames)

    def _toggle_render(self) -> None:
        if self.task and self.task.running:
            self.task.cancel()
        else:
            self._played, self.task = None, self._start_render()

    def press(self, x: float, y: float) -> None:
        self.dirty, self.editor.message, frame = True, "", self.editor.frame
        if self.helping or self.quitting:
            self.helping = self.quitting = False
            return
        spot = next((spot for spot in reversed(self._spots) if spot.rect.holds(x, y)), None)
        self._drag = spot.press(x, y) if spot else None
        self._played = self._played if self.editor.frame == frame else None

    def move(self, x: float, y: float) -> None:
        self._cursor, self.dirty = (x, y), not self.bare
        if self._drag:
            self._drag(x, y)

    def release(self) -> None:
        """On the picture, a click adds an effect and a dragged box is tracked."""
        box, place = self._box, self._place
        self._drag, self._box, self.dirty = None, None, True
        if not (box and place):
            return
        if max(abs(box[2] - box[0]), abs(box[3] - box[1])) < 8:
            self.editor.add(*place.point(*box[:2]))
        elif self.editor.source.still or self.task:
            self.editor.message = "A box is tracked in a video, while nothing else is running."
        else:
            (left, right), (top, bottom) = map(
                sorted, zip(place.point(*box[:2]), place.point(*box[2:]), strict=True)
            )
            self.task = self._start_track((left, top, right - left, bottom - top))

    def _begin_box(self, x: float, y: float) -> Drag:
        self._box, self._played = (x, y, x, y), None
        return lambda to_x, to_y: setattr(self, "_box", (x, y, to_x, to_y))

    def tick(self) -> None:
        """Move the playhead to where the clock says, whatever frames that skips."""
        editor = self.editor
        if self.task:
            self.dirty = True
            if not self.task.running:
                editor.message, self.task = self.task.finish(), None
        if self._played:
            frames, (began, start) = editor.play_range(), self._played
            now = start + Fraction(time.perf_counter() - began)
            frame = math.floor(editor.clock.frame_at(now))
            if frame not in frames:
                frame = frames[0]
                self._played = time.perf_counter(), editor.clock.frame_time(Fraction(frame))
            self.dirty |= frame != editor.frame
            editor.seek(frame)
        self.dirty |= not self.exact and not self._shelf.error

    def draw(self, size: Size) -> Array:
        """The window's contents, as BGR."""
        editor, (width, height) = self.editor, size
        image, whole = np.empty((height, width, 3), np.uint8), Rect(0, 0, width, height)
        drawing.fill(image, whole, drawing.BACK)
        self.dirty, self._spots = False, []
        if self.bare or width < 320 or height < 220:
            self._draw_picture(image, whole)
            return image
        lanes = min(max(len(editor.effects), 3), widgets.LANES, (height - 160) // 60)
        strip = Rect(0, height - _BAR - widgets.RULER - lanes * widgets.LANE - 4, width, 0)
        strip = strip._replace(height=height - _BAR - strip.y)
        side = _PANEL if width >= 640 else 0
        stage = Rect(0, _BAR, width - side, strip.y - _BAR - 2)
        place = Placement(self._draw_picture(image, stage), editor)
        self._spots.append(Spot(place.rect, self._begin_box))
        self._place = place
        if self._box:
            drawing.outline(
                stage.of(image), [round(at) - _BAR * (n % 2) for n, at in enumerate(self._box)]
            )
        chosen = editor.selection()
        if self.split is not None:
            self._spots.append(self._divider(image, place.rect))
        elif self.before or self._monitor.behind:
            self._tag(image, place.rect, "before" if self.before else "replaying")
        if chosen and not self.playing and editor.frame in editor.frames_of(chosen.span):
            self._spots += widgets.handles(image, place, chosen)
        self._spots += widgets.tools(image, Rect(0, 0, stage.width, _BAR), editor)
        self._spots += widgets.strip(image, strip, editor)
        if side:
            self._spots += widgets.panel(
                image, Rect(stage.width, 0, side, strip.y - 2), editor, chosen
            )
        self._status(image, Rect(8, height - _BAR, width - 16, _BAR), place)
        self._banner(image, stage)
        if self.helping:
            self._help(image, whole)
        return image

    def _draw_picture(self, image: Array, stage: Rect) -> Rect:
        editor, size = self.editor, fitted(self._monitor.shape, stage[2:])
        top, _, _, left = centered(size, stage[2:])
        rect = Rect(stage.x + left, stage.y + top, *size)
        source, self.exact = self._shelf.get(
            editor.frame, self.playing, 0.005 if self.playing else 0.03
        )
        hurried = self.playing or self._drag is not None
        shrink = (
            max(round(1 / editor.stage.pixel / size[1] - 0.2), 1) * self._slowness if hurried else 1
        )
        key = source, editor.frame, editor.version, size, shrink, self.before, self.split
        if not self._picture or self._picture[0] != key:
            began = time.perf_counter()
            show = partial(self._monitor.picture, source, size, shrink=shrink, patience=0.1)
            try:
                pixels, self._failure = show(effects=not self.before or self.split is not None), ""
            except VfxError as error:
                pixels, self._failure = show(effects=False), str(error)
            if self.split is not None:
                cut = round(self.split * size[0])
                pixels[:, :cut] = show(effects=False)[:, :cut]
            self._pace(time.perf_counter() - began)
            behind = self._monitor.behind and not (self.before or self._failure)
            self._picture, self.dirty = (None if behind else key, pixels), behind
        rect.of(image)[:] = self._picture[1]
        return rect

    def _pace(self, seconds: float) -> None:
        self._late = self._late + 1 if self.playing and seconds > 1 / 25 else 0
        if self._late > 4 and self._slowness < 4:
            self._slowness, self._late = self._slowness + 1, 0

    def _tag(self, image: Array, picture: Rect, text: str, right: bool = False) -> None:
        width = drawing.width_of(text) + 12
        box = Rect(picture.x + (picture.width - width) * right, picture.y, width, 22)
        drawing.fill(image, box, drawing.BACK)
        drawing.write(image, text, box._replace(x=box.x + 6))

    def _divider(self, image: Array, picture: Rect) -> Spot:
        x = picture.x + round((self.split or 0) * picture.width)
        drawing.fill(image, Rect(x - 1, picture.y, 2, picture.height), drawing.TEXT)
        self._tag(image, picture, "before")
        self._tag(image, picture, "after", right=True)

        def drag(x: float, y: float) -> None:
            self.split = min(max((x - picture.x) / picture.width, 0.02), 0.98)

        return Spot(Rect(x - 6, picture.y, 13, picture.height), lambda x, y: drag)

    def _status(self, image: Array, rect: Rect, place: Placement) -> None:
        editor = self.editor
        minutes, seconds = divmod(float(editor.time), 60)
        parts = [f"{int(minutes)}:{seconds:06.3f}", f"frame {editor.frame}"]
        if place.rect.holds(*self._cursor):
            parts.append("{:.3f},{:.3f}".format(*place.point(*self._cursor)))
        parts += ["looping"] * editor.looping + ["seeking"] * (not self.exact and not self.playing)
        left = "  ·  ".join(parts)
        drawing.write(image, left, rect)
        rest = rect._replace(
            x=rect.x + drawing.width_of(left) + 16, width=rect.width - drawing.width_of(left) - 16
        )
        name = editor.document.path.name + " (unsaved)" * editor.document.unsaved
        choices = (
            text
            for text in (f"{name}  ·  ? for keys", "? for keys")
            if drawing.width_of(text) <= rest.width
        )
        drawing.write(image, next(choices, ""), rest, drawing.DIM, right=True)

    def _banner(self, image: Array, stage: Rect) -> None:
        """Errors, questions, progress and messages, across the foot of the picture."""
        error = self.editor.error or self._shelf.error or self._failure
        notices = [(error, drawing.ALARM), (self.editor.message, drawing.TRACK)]
        if self.task:
            now = self.task.progress
            notices.append(
                (f"{self.task.doing} frame {now.frames} of {now.total}. r stops it.", drawing.TRACK)
            )
        if self.quitting:
            what = (
                "There are unsaved edits. s saves and quits"
                if self.editor.document.unsaved
                else "A job is running"
            )
            notices.append((f"{what}; q quits anyway; any other key goes back.", drawing.BAR))
        y = stage.y + stage.height
        for text, color in reversed([notice for notice in notices if notice[0]]):
            for line in reversed(drawing.wrapped(text, stage.width - 20)[:4]):
                y -= 24
                if y < stage.y:
                    return
                drawing.fill(image, Rect(stage.x, y, stage.width, 24), color)
                if self.task and text.startswith(self.task.doing):
                    drawing.fill(
                        image,
                        Rect(stage.x, y, stage.width * now.frames // now.total, 24),
                        drawing.BAR,
                    )
                drawing.write(image, line, Rect(stage.x + 10, y, stage.width - 20, 24))

    def _help(self, image: Array, whole: Rect) -> None:
        rows = min(len(KEYS), (whole.height - 20) // drawing.LINE)
        columns = -(-len(KEYS) // rows)
        wide = min(330, (whole.width - 20) // columns)
        size = wide * columns + 20, rows * drawing.LINE + 20
        top, _, _, left = centered(size, whole[2:])
        image //= 3
        drawing.fill(image, Rect(left, top, *size), drawing.PANEL)
        for number, (keys, meaning) in enumerate(KEYS.items()):
            x, y = left + 14 + number // rows * wide, top + 10 + number % rows * drawing.LINE
            drawing.write(image, keys, Rect(x, y, wide * 3 // 8, drawing.LINE), drawing.ACCENT)
            drawing.write(
                image, meaning, Rect(x + wide * 3 // 8, y, wide * 5 // 8 - 6, drawing.LINE)
            )
