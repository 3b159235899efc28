"""The picture in the window: the playhead's frame after the effects, before them, or both."""

import ctypes
import sys
import time
from functools import partial

import cv2
import numpy as np

from vfx.core.color import Array
from vfx.core.errors import VfxError
from vfx.core.frame import Frame
from vfx.core.reshape import Size, centered, fitted
from vfx.preview.model.editor import Editor
from vfx.preview.model.frame_cache import FrameCache
from vfx.preview.model.monitor import Monitor
from vfx.preview.view import colors
from vfx.preview.view.geometry import Placement, Rect
from vfx.preview.view.layout import WindowLayout

_SLOW_FRAME = 0.023  # seconds, which leaves the controls their part of a thirtieth
_COMPILING_FRAME = 0.3  # seconds; a frame that takes this long has probably compiled a shader
_MOST_EXTRA_SHRINK = 6


class Viewport:
    """Draws the picture, at a lower resolution where that is needed to keep up."""

    def __init__(self, editor: Editor, monitor: Monitor, frames: FrameCache) -> None:
        self._editor = editor
        self._monitor = monitor
        self.frames = frames
        self.shows_before = False
        self.split: float | None = None  # the divider's place, from 0 to 1, if there is one
        self.exact = True  # whether the picture shown is the playhead's own frame
        self.replaying = False  # whether a stateful shader has yet to reach the playhead
        self._extra_shrink = 0  # by how much more than the window needs the picture is shrunk
        self._slow_frames = 0  # less the quick ones since
        self.preparing: list[str] = []  # the new effects that the next picture will have
        self._prepared: set[str] = set()
        self._failure = ""
        self._cached: tuple[object, Array] | None = None  # with all that the picture depends on

    @property
    def error(self) -> str:
        return self.frames.error or self._failure

    @property
    def waiting(self) -> bool:
        """Whether the playhead's frame is still to come from the decoder."""
        return not self.exact and not self.frames.error

    @property
    def unfinished(self) -> bool:
        """Whether drawing again would get further."""
        return self.replaying or bool(self.preparing)

    @property
    def is_before(self) -> bool:
        """Whether the whole picture is the source's. A colour or a person is picked from that."""
        pick = self._editor.pick
        is_picking = pick is not None and pick.kind in ("color", "person")
        return is_picking or (self.shows_before and self.split is None)

    def toggle_before(self) -> None:
        self.shows_before = not self.shows_before
        self.split = None

    def toggle_split(self) -> None:
        self.split = 0.5 if self.split is None else None
        self.shows_before = False

    def placement(self, area: Rect) -> Placement:
        """Return where the picture goes, in the middle of `area`."""
        size = fitted(self._monitor.shape, area.size)
        top, _, _, left = centered(size, area.size)
        rect = Rect(area.x + left, area.y + top, *size)
        return Placement(rect, self._editor.stage, *self._editor.layout.arrangement)

    def color_at(self, rect: Rect, x: float, y: float) -> tuple[float, ...]:
        """Return the source's colour under a pixel of the window, as RGBA from 0 to 1."""
        pixels = self._monitor.picture(rect.size, effects=False)
        blue, green, red, _ = pixels[int(y) - rect.y, int(x) - rect.x] / 255
        return float(red), float(green), float(blue), 1.0

    def draw(self, layout: WindowLayout, plain: bool = False) -> Array:
        """Return the window as BGRA, with no controls yet. A `plain` picture has no effects."""
        image = np.empty((layout.window.height, layout.window.width, 4), np.uint8)
        cv2.rectangle(image, layout.window, colors.bgra(colors.BACKGROUND), cv2.FILLED)
        for part in (layout.toolbar, layout.panel, layout.strip):
            cv2.rectangle(image, part, colors.bgra(colors.PANEL), cv2.FILLED)
        rect = self.placement(layout.picture).rect
        pixels = self._monitor.picture(rect.size, effects=False) if plain else self._picture(rect)
        rect.crop(image)[:] = pixels
        return image

    def _picture(self, rect: Rect) -> Array:
        editor = self._editor
        names = {effect.name for effect in editor.effects}
        self.preparing = sorted(names - self._prepared)
        self._prepared |= names
        if self.preparing and self._cached and self._cached[1].shape[1::-1] == rect.size:
            return self._cached[1]  # so that the window answers before a shader is compiled
        self.preparing = []
        timeout = 0.005 if editor.playing else 0.03
        source, self.exact = self.frames.seek(editor.frame, editor.playing, timeout)
        hurries = editor.playing or editor.dragging
        shrink = 1
        if not hurries:
            self._extra_shrink = self._slow_frames = 0
        else:
            source_pixels_per_pixel = 1 / editor.stage.pixel / rect.height
            shrink = max(round(source_pixels_per_pixel - 0.2), 1) + self._extra_shrink
        masks_of = editor.selected if editor.shows_masks else None
        key = source, editor.frame, editor.version, rect.size, self.is_before, self.split, masks_of
        # A picture that is finer than is needed will do, so a mere press costs nothing.
        if not self._cached or self._cached[0] not in ((key, 1), (key, shrink)) or self.replaying:
            began = time.perf_counter()
            self._cached = (
                (key, shrink),
                self._render(rect.size, shrink, None if self.exact else source),
            )
            seconds = time.perf_counter() - began
            self._adapt_resolution(hurries and seconds > _SLOW_FRAME)
            if seconds > _COMPILING_FRAME:
                _return_freed_memory()
            self.replaying = self._monitor.behind and not (self.is_before or self._failure)
        return self._cached[1]

    def _render(self, size: Size, shrink: int, stand_in: Frame | None) -> Array:
        render = partial(
            self._monitor.picture, size, shrink=shrink, patience=0.1, stand_in=stand_in
        )
        try:
            pixels = render(effects=not self.is_before)
            self._failure = ""
        except VfxError as error:
            pixels = render(effects=False)
            self._failure = str(error)
        if self.split is not None:
            divider_x = round(self.split * size[0])
            pixels[:, :divider_x] = render(effects=False)[:, :divider_x]
        return pixels

    def _adapt_resolution(self, was_slow: bool) -> None:
        self._slow_frames = max(self._slow_frames + (1 if was_slow else -1), 0)
        if self._slow_frames > 4 and self._extra_shrink < _MOST_EXTRA_SHRINK:
            self._extra_shrink += 1
            self._slow_frames = 0


def _return_freed_memory() -> None:
    """llvmpipe's compiler leaves some 100 MB in pieces too small for frames, which glibc keeps."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
