"""The picture at the playhead, drawn by the same renderer as a job's and made fit for a screen."""

import math
import time
from dataclasses import replace
from fractions import Fraction
from functools import partial

import cv2
import numpy as np

from vfx.core.color import Array
from vfx.core.errors import Diagnostics
from vfx.core.frame import Frame
from vfx.core.reshape import Size, scaled, upright
from vfx.job.plan.plan import Plan
from vfx.job.run.precompile import precompile
from vfx.media.convert import Converter
from vfx.media.source import SourceClip
from vfx.preview.model.editor import Editor
from vfx.render.renderer import FrameRenderer
from vfx.render.software import rgba


class Monitor:
    def __init__(self, editor: Editor, painter: FrameRenderer, diagnostics: Diagnostics) -> None:
        self._editor, self._painter, self._converter = editor, painter, Converter()
        self.behind = False  # a shader that keeps state has yet to replay up to the playhead
        self._replayed = (-1, -1)  # the editor's version, and the last frame that the painter drew
        self._clip = SourceClip(editor.source)
        editor.precompile = partial(self._precompile, Diagnostics())
        self._precompile(diagnostics, editor.plan, editor.layout.first[0])

    def _precompile(self, diagnostics: Diagnostics, plan: Plan, frame: Frame) -> None:
        precompile(plan, frame, self._painter, self._editor.assets, diagnostics)

    def close(self) -> None:
        self._clip.close()

    def _catch_up(self, patience: float) -> None:
        """Replay the frames before the playhead's, for at most about `patience` seconds."""
        editor, clock, (version, last) = self._editor, self._editor.clock, self._replayed
        first = math.ceil(clock.frame_at(editor.plan.replay_from(editor.time)))
        if version != editor.version or not first <= last <= editor.frame:
            self._painter.forget()
            last = first - 1
        deadline = time.perf_counter() + patience
        while last + 1 < editor.frame and time.perf_counter() < deadline:
            last += 1
            at = clock.frame_time(Fraction(last))
            lives = editor.plan.live(at, editor.assets)
            self._painter.draw(editor.layout.cells(self._clip.frame(at)), lives)
        self.behind = last + 1 < editor.frame
        self._replayed = editor.version, last if self.behind else editor.frame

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
        """BGR of `size`. `shrink` draws at that fraction of the source's resolution, for speed.

        It has no effects on it while the monitor is `behind`.
        """
        editor = self._editor
        cells = editor.layout.cells(source)
        self.behind = self.behind and not effects
        if effects and any(effect.remembers for effect in editor.effects):
            self._catch_up(patience)
        elif shrink > 1:
            cells = [scaled(cell, _shrunk(cell, shrink)) for cell in cells]
        if effects and not self.behind:
            cells = self._painter.draw(cells, editor.plan.live(editor.time, editor.assets))
        frame = editor.layout.joined(cells)
        stored = size[::-1] if frame.geometry.orientation.swap else size
        while frame.size[0] >= 2 * stored[0] and frame.size[1] >= 2 * stored[1] >= 8:
            frame = scaled(frame, _shrunk(frame, 2))  # halving is by far the fastest way down
        crisp = stored[0] >= 3 * frame.size[0]
        return cv2.resize(
            self._bgr(upright(frame)),
            size,
            interpolation=cv2.INTER_NEAREST_EXACT if crisp else cv2.INTER_LINEAR,
        )

    def _bgr(self, frame: Frame) -> Array:
        color = frame.color
        if color.yuv and color.depth == 8 and not (color.hdr or color.wide or frame.alpha):
            # Five times as fast as the exact way.
            return cv2.cvtColor(rgba.pixels_of(frame), cv2.COLOR_RGBA2BGR)
        frame = self._converter.as_srgb(replace(frame, interlaced=False), 8)
        colors = cv2.cvtColor(frame.planes[0], cv2.COLOR_RGBA2BGR)
        if not frame.alpha:
            return colors
        rows, columns = np.ogrid[: len(colors), : colors.shape[1]]
        square = max(len(colors) // 32, 1)
        checks = np.where((rows // square + columns // square) % 2, 96, 72).astype(np.uint8)
        share = frame.opacity / np.float32(255)
        return cv2.blendLinear(colors, cv2.merge([checks] * 3), share, 1 - share)


def _shrunk(frame: Frame, by: int) -> Size:
    return max(frame.size[0] // by, 1), max(frame.size[1] // by, 1)
