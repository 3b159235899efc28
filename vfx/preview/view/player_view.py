"""A window that only plays the picture. The editor's window builds on it."""

from collections.abc import Callable
from functools import partial

from vfx.core.color import Array
from vfx.core.reshape import Size
from vfx.preview.model.editor import Editor
from vfx.preview.model.people_finder import PeopleFinder
from vfx.preview.model.playback import Playback
from vfx.preview.view.geometry import Rect
from vfx.preview.view.layout import WindowLayout
from vfx.preview.view.viewport import Viewport
from vfx.preview.window.client import Event

Actions = dict[str, Callable[[], object]]


class PlayerView:
    """The window's contents as an image, and what its events do. It opens no window itself."""

    def __init__(self, editor: Editor, viewport: Viewport, warn: Callable[[str], object]) -> None:
        self.editor = editor
        self.open = True
        self.dirty = True  # whether it needs drawing again
        self.discards = False  # whether the user was asked, and chose to drop the edits
        self.playback = Playback(editor, warn)
        self.people_finder = PeopleFinder(editor)
        self.viewport = viewport

    def close(self) -> None:
        self.playback.close()
        self.people_finder.close()

    def start_analysis(self) -> None:
        """Begin whatever is worked out beside the window, unless it has begun."""

    def tick(self) -> None:
        """Take in whatever has happened by itself."""
        self.dirty |= self.playback.tick()
        self.dirty |= self.viewport.waiting
        self.dirty |= self.people_finder.tick()

    def handle(self, event: Event) -> None:
        if action := self._actions().get(event.kind.lower()):
            action()
            self.dirty = True

    def draw(self, size: Size) -> Array:
        """Return the window's contents, as BGRA."""
        window = Rect(0, 0, *size)
        image = self.viewport.draw(WindowLayout(window, picture=window))
        self.dirty = self.viewport.unfinished
        return image

    def _actions(self) -> Actions:
        editor = self.editor
        frames_per_second = round(editor.clock.need_rate())
        return {
            "space": partial(setattr, editor, "playing", not editor.playing),
            "left": partial(editor.seek, editor.frame - 1),
            "right": partial(editor.seek, editor.frame + 1),
            "pageup": partial(editor.seek, editor.frame - frames_per_second),
            "pagedown": partial(editor.seek, editor.frame + frames_per_second),
            "home": partial(editor.seek, 0),
            "end": partial(editor.seek, editor.count),
            "b": self.viewport.toggle_before,
            "v": self.viewport.toggle_split,
            "q": self._quit,
            "escape": self._quit,
        }

    def _quit(self) -> None:
        self.open = False
