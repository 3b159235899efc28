"""The picture in the window: the playhead's frame after the effects, before them, or both."""

import time
from collections.abc import Iterator
from functools import partial

from vfx.core.color import Array
from vfx.core.errors import VfxError
from vfx.core.frame import Frame
from vfx.core.reshape import Size, centered, fitted
from vfx.preview.model.editor import Editor
from vfx.preview.model.frame_cache import FrameCache
from vfx.preview.model.monitor import Monitor
from vfx.preview.view import drawing
from vfx.preview.view.drawing import Rect
from vfx.preview.view.hotspots import Hotspot

_SLOW_FRAME = 1 / 25  # seconds
_MOST_EXTRA_SHRINK = 4


class Viewport:
    """Draws the picture, at a lower resolution where that is needed to keep up."""

    def __init__(self, editor: Editor, monitor: Monitor, frames: FrameCache) -> None:
        self._editor = editor
        self._monitor = monitor
        self._frames = frames
        self.shows_before = False
        self.split: float | None = None  # the divider's place, from 0 to 1, if there is one
        self.exact = True  # whether the picture shown is the playhead's own frame
        self.replaying = False  # whether a stateful shader has yet to reach the playhead
        self.extra_shrink = 1  # by how much more than the window needs the picture is shrunk
        self._slow_frames = 0  # in a row
        self._failure = ""
        self._cached: tuple[object, Array] | None = None  # with all that the picture depends on

    @property
    def error(self) -> str:
        return self._frames.error or self._failure

    @property
    def waiting(self) -> bool:
        """Whether the playhead's frame is still to come from the decoder."""
        return not self.exact and not self._frames.error

    def toggle_before(self) -> None:
        self.shows_before = not self.shows_before

    def toggle_split(self) -> None:
        self.split = 0.5 if self.split is None else None

    def draw(self, image: Array, area: Rect, playing: bool, dragging: bool) -> Rect:
        """Draw the picture in the middle of `area`, and return where it went."""
        editor = self._editor
        size = fitted(self._monitor.shape, area.size)
        top, _, _, left = centered(size, area.size)
        rect = Rect(area.x + left, area.y + top, *size)
        source, self.exact = self._frames.seek(editor.frame, playing, 0.005 if playing else 0.03)
        shrink = 1
        if playing or dragging:
            source_pixels_per_pixel = 1 / editor.stage.pixel / rect.height
            shrink = max(round(source_pixels_per_pixel - 0.2), 1) * self.extra_shrink
        key = source, editor.frame, editor.version, size, shrink, self.shows_before, self.split
        if not self._cached or self._cached[0] != key or self.replaying:
            began = time.perf_counter()
            self._cached = key, self._render(source, size, shrink)
            self._adapt_resolution(playing and time.perf_counter() - began > _SLOW_FRAME)
            self.replaying = self._monitor.behind and not (self.shows_before or self._failure)
        rect.crop(image)[:] = self._cached[1]
        return rect

    def draw_labels(self, image: Array, picture: Rect) -> Iterator[Hotspot]:
        """Draw the divider, and the labels on a picture that is not the plain result."""
        if self.split is None:
            if self.shows_before:
                _draw_label(image, picture, "before")
            elif self._monitor.behind:
                _draw_label(image, picture, "replaying")
            return
        divider_x = picture.x + round(self.split * picture.width)
        drawing.fill(image, Rect(divider_x - 1, picture.y, 2, picture.height), drawing.TEXT)
        _draw_label(image, picture, "before")
        _draw_label(image, picture, "after", right=True)

        def drag(x: float, y: float) -> None:
            self.split = min(max((x - picture.x) / picture.width, 0.02), 0.98)

        yield Hotspot(Rect(divider_x - 6, picture.y, 13, picture.height), lambda x, y: drag)

    def _render(self, source: Frame, size: Size, shrink: int) -> Array:
        render = partial(self._monitor.picture, source, size, shrink=shrink, patience=0.1)
        try:
            pixels = render(effects=not self.shows_before or self.split is not None)
            self._failure = ""
        except VfxError as error:
            pixels = render(effects=False)
            self._failure = str(error)
        if self.split is not None:
            divider_x = round(self.split * size[0])
            pixels[:, :divider_x] = render(effects=False)[:, :divider_x]
        return pixels

    def _adapt_resolution(self, was_slow: bool) -> None:
        self._slow_frames = self._slow_frames + 1 if was_slow else 0
        if self._slow_frames > 4 and self.extra_shrink < _MOST_EXTRA_SHRINK:
            self.extra_shrink += 1
            self._slow_frames = 0


def _draw_label(image: Array, picture: Rect, text: str, right: bool = False) -> None:
    width = drawing.width_of(text) + 12
    box = Rect(picture.right - width if right else picture.x, picture.y, width, 22)
    drawing.fill(image, box, drawing.BACKGROUND)
    drawing.write(image, text, box._replace(x=box.x + 6))
