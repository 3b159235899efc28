"""The picture at the playhead, drawn by the same renderer as a job's and made fit for a screen."""

import math
import time
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from vfx.core.clip import Clip, Seconds
from vfx.core.color import Array
from vfx.core.errors import Diagnostics
from vfx.core.frame import Frame
from vfx.core.reshape import Size, scaled, upright
from vfx.job.plan.binding import scene_of
from vfx.job.plan.footage import Footage
from vfx.job.run.precompile import precompile
from vfx.media.convert import Converter
from vfx.preview.model.editor import Editor
from vfx.preview.model.mask_overlay import WithMasks
from vfx.render.renderer import FrameRenderer, Scene
from vfx.render.software import rgba


class _ShrunkClip(NamedTuple):
    clip: Clip
    shrink: int

    def frame(self, time: Seconds) -> Frame:
        frame = self.clip.frame(time)
        return scaled(frame, _shrunk(frame, self.shrink))


class Monitor:
    """Draws the picture at an editor's playhead."""

    def __init__(
        self, editor: Editor, frames: Clip, renderer: FrameRenderer, diagnostics: Diagnostics
    ) -> None:
        """`frames` is the source, for effects that show it at other times than the playhead's."""
        self._editor = editor
        self._frames = frames
        self._renderer = renderer
        self._converter = Converter()
        self.behind = False  # a shader that keeps state has yet to replay up to the playhead
        self._plan = editor.plan  # that the renderer's state comes from
        self._scenes: dict[int, tuple[Scene, Footage]] = {}  # of that plan, by how they are shrunk
        editor.precompile = lambda plan, frame: precompile(plan, frame, renderer, Diagnostics())
        precompile(editor.plan, editor.layout.first[0], renderer, diagnostics)

    @property
    def shape(self) -> tuple[float, float]:
        """The whole picture's width and height, as shown."""
        size, _ = self._editor.layout.arrangement
        return size

    def _cells(self, frame: Frame, shrink: int) -> list[Frame]:
        editor = self._editor
        if editor.source.still:  # --focus pans over it by the frame's time
            frame = replace(frame, time=editor.moment)
        cells = zip(editor.layout.cells(frame), editor.layout.first, strict=True)
        return [scaled(cell, _shrunk(full, shrink)) if shrink > 1 else cell for cell, full in cells]

    def _scene(self, shrink: int) -> tuple[Scene, Footage]:
        """Return what is needed to draw the editor's plan. Both keep work from frame to frame."""
        editor = self._editor
        if editor.plan is not self._plan:
            self._plan = editor.plan
            self._scenes.clear()
            if editor.plan.stateful:
                self._renderer.forget()
        if shrink not in self._scenes:
            scene = scene_of(editor.source, editor.layout, editor.plan)
            frames = _ShrunkClip(self._frames, 1 if editor.layout.reshapes else shrink)
            self._scenes[shrink] = (
                scene._replace(cells=partial(self._cells, shrink=shrink)),
                Footage(editor.plan, lambda key: frames),
            )
        return self._scenes[shrink]

    def _with_effects(self, stand_in: Frame | None, shrink: int, patience: float) -> list[Frame]:
        """Return the cells with their effects, unless replaying state takes over `patience` seconds."""
        editor, renderer = self._editor, self._renderer
        scene, footage = self._scene(1 if editor.plan.stateful else shrink)
        if editor.shows_masks and (selection := editor.selection()):
            scene = scene._replace(schedule=WithMasks(editor.plan, selection))
        deadline = time.perf_counter() + patience
        caught_up = renderer.catch_up(scene, editor.time, lambda: time.perf_counter() > deadline)
        self.behind = not caught_up
        source = footage if editor.plan.has_footage_effects else self._frames
        cells = scene.cells(stand_in or source.frame(editor.time))
        return cells if self.behind else renderer.draw(scene, editor.time, cells).cells

    def picture(
        self,
        size: Size,
        effects: bool = True,
        shrink: int = 1,
        patience: float = math.inf,
        stand_in: Frame | None = None,
    ) -> Array:
        """Return the picture as BGRA of `size`. It has no effects while the monitor is `behind`.

        `shrink` divides the resolution at which the effects are drawn, for speed. A `stand_in`
        is drawn on in place of a frame that is still being decoded.
        """
        editor = self._editor
        if effects:
            cells = self._with_effects(stand_in, shrink, patience)
        else:
            cells = self._cells(stand_in or self._frames.frame(editor.time), shrink)
        frame = editor.layout.joined(cells)
        width, height = size[::-1] if frame.geometry.orientation.swap else size  # as stored
        # Halving is by far the fastest way down.
        while height >= 4 and frame.size[0] >= 2 * width and frame.size[1] >= 2 * height:
            frame = scaled(frame, _shrunk(frame, 2))
        is_magnified = width >= 3 * frame.size[0]
        interpolation = cv2.INTER_NEAREST_EXACT if is_magnified else cv2.INTER_LINEAR
        return cv2.resize(self._bgra(upright(frame)), size, interpolation=interpolation)

    def _bgra(self, frame: Frame) -> Array:
        color = frame.color
        if color.yuv and color.depth == 8 and not (color.hdr or color.wide or frame.alpha):
            # Five times as fast as the exact way.
            return cv2.cvtColor(rgba.pixels_of(frame), cv2.COLOR_RGBA2BGRA)
        frame = self._converter.as_srgb(replace(frame, interlaced=False), 8)
        colors = cv2.cvtColor(frame.planes[0], cv2.COLOR_RGBA2BGR)
        if frame.alpha:
            opacity = frame.opacity / np.float32(255)
            colors = cv2.blendLinear(colors, _checkerboard(frame.size), opacity, 1 - opacity)
        return cv2.cvtColor(colors, cv2.COLOR_BGR2BGRA)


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
