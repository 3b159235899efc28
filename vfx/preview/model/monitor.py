"""The picture at the playhead, drawn by the same renderer as a job's and made fit for a screen."""

import math
import time
from dataclasses import replace

import cv2
import numpy as np

from vfx.core.color import Array
from vfx.core.errors import Diagnostics
from vfx.core.frame import Frame
from vfx.core.reshape import Size, scaled, upright
from vfx.job.plan.binding import scene_of
from vfx.job.run.precompile import precompile
from vfx.media.convert import Converter
from vfx.preview.model.editor import Editor
from vfx.render.renderer import FrameRenderer
from vfx.render.software import rgba


class Monitor:
    """Draws the picture at an editor's playhead."""

    def __init__(self, editor: Editor, renderer: FrameRenderer, diagnostics: Diagnostics) -> None:
        self._editor = editor
        self._renderer = renderer
        self._converter = Converter()
        self.behind = False  # a shader that keeps state has yet to replay up to the playhead
        self._version = editor.version  # of the timeline that the renderer's state comes from
        editor.precompile = lambda plan, frame: precompile(plan, frame, renderer, Diagnostics())
        precompile(editor.plan, editor.layout.first[0], renderer, diagnostics)

    def _with_effects(self, cells: list[Frame], patience: float) -> list[Frame]:
        """Draw the effects on the cells, unless replaying state takes over `patience` seconds."""
        editor, renderer = self._editor, self._renderer
        if editor.version != self._version and editor.plan.stateful:
            renderer.forget()
        self._version = editor.version
        scene = scene_of(editor.source, editor.layout, editor.plan)
        deadline = time.perf_counter() + patience
        caught_up = renderer.catch_up(scene, editor.time, lambda: time.perf_counter() > deadline)
        self.behind = not caught_up
        if self.behind:
            return cells
        return renderer.draw(scene, editor.time, cells).cells

    @property
    def shape(self) -> tuple[float, float]:
        """The whole picture's width and height, as shown."""
        left, top, right, bottom = self._editor.stage.box
        columns, rows = self._editor.settings.cells
        return (right - left) * columns, (bottom - top) * rows

    def picture(
        self,
        source: Frame,
        size: Size,
        effects: bool = True,
        shrink: int = 1,
        patience: float = math.inf,
    ) -> Array:
        """Return the picture as BGR of `size`. It has no effects while the monitor is `behind`.

        `shrink` divides the resolution at which the effects are drawn, for speed.
        """
        editor = self._editor
        cells = editor.layout.cells(source)
        if shrink > 1 and not (effects and editor.plan.stateful):
            cells = [scaled(cell, _shrunk(cell, shrink)) for cell in cells]
        if effects:
            cells = self._with_effects(cells, patience)
        frame = editor.layout.joined(cells)
        width, height = size[::-1] if frame.geometry.orientation.swap else size  # as stored
        # Halving is by far the fastest way down.
        while height >= 4 and frame.size[0] >= 2 * width and frame.size[1] >= 2 * height:
            frame = scaled(frame, _shrunk(frame, 2))
        is_magnified = width >= 3 * frame.size[0]
        interpolation = cv2.INTER_NEAREST_EXACT if is_magnified else cv2.INTER_LINEAR
        return cv2.resize(self._bgr(upright(frame)), size, interpolation=interpolation)

    def _bgr(self, frame: Frame) -> Array:
        color = frame.color
        if color.yuv and color.depth == 8 and not (color.hdr or color.wide or frame.alpha):
            # Five times as fast as the exact way.
            return cv2.cvtColor(rgba.pixels_of(frame), cv2.COLOR_RGBA2BGR)
        frame = self._converter.as_srgb(replace(frame, interlaced=False), 8)
        colors = cv2.cvtColor(frame.planes[0], cv2.COLOR_RGBA2BGR)
        if not frame.alpha:
            return colors
        opacity = frame.opacity / np.float32(255)
        return cv2.blendLinear(colors, _checkerboard(frame.size), opacity, 1 - opacity)


def _checkerboard(size: Size) -> Array:
    """Return the grey squares that show through a transparent picture."""
    width, height = size
    side = max(height // 32, 1)
    rows, columns = np.ogrid[:height, :width]
    is_light = (rows // side + columns // side) % 2
    greys = np.where(is_light, 96, 72).astype(np.uint8)
    return cv2.merge([greys] * 3)


def _shrunk(frame: Frame, by: int) -> Size:
    return max(frame.size[0] // by, 1), max(frame.size[1] // by, 1)
