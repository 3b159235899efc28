"""Looking up a paint that depends only on colour, in a table that its own shader fills."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import cv2
import numpy as np

from vfx.core.color import Array, Triple
from vfx.core.frame import Frame, Geometry, per_frame
from vfx.core.reshape import resized
from vfx.effects.base import Effect
from vfx.effects.passes import Texture
from vfx.render.fusion import MASK, Call, Step
from vfx.render.images import Buffer, Picture
from vfx.render.software.blocks import block_side, in_blocks, one_pixel_each
from vfx.render.software.planes import faded
from vfx.render.software.table_choice import Draw
from vfx.render.software.tables import paired
from vfx.values.curves import Animated

if TYPE_CHECKING:
    from vfx.render.gl.backend import Backend

_PIXELS_AT_ONCE = 32_768
_COARSE_STEP = 5  # which divides 255, so that both ends are drawn
_MIDDLE = 128
_BAND = 64  # rows of the picture, so that their indexes stay in the processor's cache


def by_color(backend: "Backend", step: Step, picture: Picture, draw: Draw) -> Picture:
    """An opaque 8-bit YUV picture with a step on it. `draw` runs the step's shader."""
    frame, whole = backend.frame_of(picture), _without_buffers(step.at_full_mix())

    def painted(colors: Frame) -> Frame:
        return backend.frame_of(draw([whole], Picture.of(colors)).picture)

    # The table holds the step's textures, so that their ids are not given to others.
    key = "colors", backend.steps.key_of(whole, frame.color)
    hints = step.first.pass_.hints
    added = hints.adds_colors
    is_kept = _holds_still(step.first.effect.params)
    # Beside the colours that a dither adds, an error of two codes does not show.
    new_table = partial(
        ColorTable,
        painted,
        chroma_step=4 if added else 1,
        is_kept=is_kept,
        is_gentle=hints.is_gentle,
    )
    table = backend.cached(key, new_table) if is_kept else new_table()
    mask = step.inputs.get(MASK)
    weight = backend.array_of(mask.plane) if isinstance(mask, Buffer) else None
    side = block_side(step, frame)
    shown = one_pixel_each(frame, side)
    for name, rgb in added.items():
        coverage = step.inputs[name]
        assert isinstance(coverage, Buffer)
        shown = _with_color(shown, backend.array_of(coverage.plane)[::side, ::side], rgb)
    if not is_kept and table.cost_of(shown) > shown.planes[0].size:
        return draw([step], picture).picture  # which is then less work than the table is
    planes = in_blocks(table.applied(shown), frame, side)
    return picture.with_arrays(faded(frame, planes, step.first.effect.mix, weight))


def _holds_still(effect: Effect) -> bool:
    values = (value for name, value in effect.parsed_values.items() if name != "mix")
    return all(value.constant for value in values if isinstance(value, Animated))


def _without_buffers(step: Step) -> Step:
    """A step as it is where it has no mask, and adds no colour first."""
    effect, each = step.first
    middles = dict.fromkeys(each.hints.adds_colors, _MIDDLE / 255)
    plain = each._replace(values={**each.values, **middles})
    textures = {name: one for name, one in step.inputs.items() if isinstance(one, Texture)}
    return step._replace(calls=[Call(effect, plain)], inputs=textures)


def _with_color(frame: Frame, amount: Array, rgb: Triple) -> Frame:
    """A frame with a colour added, as many 255ths of it as `amount` is above its middle."""
    gains = frame.color.from_rgb @ rgb * frame.color.spans / 255
    planes = list(frame.planes)
    for number, gain in enumerate(gains.tolist()):
        if abs(gain) * _MIDDLE >= 0.5:
            on_grid = resized(amount, frame.grids[number][:2])
            planes[number] = cv2.addWeighted(planes[number], 1, on_grid, gain, -_MIDDLE * gain)
    return frame.with_planes(planes)


def _pairs_of(frame: Frame) -> Array:
    """Each pair of chroma samples as one number."""
    _, blue, red = frame.planes
    return paired(red, blue)


@per_frame
def _chromas_present(frame: Frame) -> Array:
    """For each of the 256 by 256 pairs of chromas, 1 if a frame has it and else 0."""
    counts = cv2.calcHist([_pairs_of(frame)], [0], None, [65536], [0, 65536])
    return np.asarray(counts.reshape(256, 256) > 0, np.uint8)


class ColorTable:
    """What a paint makes of 8-bit YUV colours.

    A row holds all 256 lumas of one pair of chromas. Footage has few of the 65,536 pairs, so each
    row is drawn when it is first needed.
    """

    def __init__(
        self, painted: Callable[[Frame], Frame], chroma_step: int, is_kept: bool, is_gentle: bool
    ) -> None:
        """Chromas are rounded to multiples of `chroma_step`, and those that meet share a row.

        A table that `is_kept` for later frames also draws the rows beside those that it needs.
        One for a single frame draws only some lumas, if the paint `is_gentle`.
        """
        self._painted, self._is_kept = painted, is_kept
        self._luma_step = _COARSE_STEP if is_gentle and not is_kept else 1
        self._drawn_lumas = np.arange(0, 256, self._luma_step, dtype=np.uint8)
        codes = np.minimum((np.arange(256) + chroma_step // 2) // chroma_step * chroma_step, 255)
        self._rounded = (256 * codes[:, None] + codes).ravel()  # for each pair
        self._starts = np.full(65536, -1, np.int32)  # of each pair's row
        self._lumas = np.empty(0, np.uint8)
        self._chromas = np.empty(0, np.uint16)  # both bytes, in the order that they lie in memory

    def cost_of(self, frame: Frame) -> int:
        """How many pixels an empty table must draw for a frame."""
        return int(np.count_nonzero(_chromas_present(frame))) * len(self._drawn_lumas)

    def applied(self, frame: Frame) -> list[Array]:
        """The frame's planes, with each pixel taking the chroma of its block."""
        luma, pairs = frame.planes[0], _pairs_of(frame)
        starts = self._starts.take(pairs, mode="wrap")
        if starts.min() < 0:
            self._fill(frame)
            starts = self._starts.take(pairs, mode="wrap")
        chromas = self._chromas.take(starts + resized(luma, starts.shape[::-1]), mode="wrap")

        across, down = frame.color.subsampling
        new_luma = np.empty(luma.shape, np.uint8)
        for top in range(0, len(luma), _BAND):
            part = luma[top : top + _BAND]
            rows = starts[top // down : (top + _BAND) // down]
            wide = cv2.resize(rows, None, fx=across, fy=down, interpolation=cv2.INTER_NEAREST)
            indexes: Array = wide[: len(part), : part.shape[1]] + part
            self._lumas.take(indexes, out=new_luma[top : top + _BAND], mode="wrap")
        return [new_luma, *cv2.split(chromas.view(np.uint8).reshape(*chromas.shape, 2))]

    def _fill(self, frame: Frame) -> None:
        """Draw the rows that a frame lacks."""
        marks = _chromas_present(frame) * (self._starts < 0).reshape(256, 256)
        if self._is_kept:
            marks = cv2.dilate(marks, np.ones((5, 5), np.uint8))
        is_wanted = marks.ravel() > 0
        pairs = np.flatnonzero(np.bincount(self._rounded[is_wanted & (self._starts < 0)]))
        new_starts = np.full(65536, -1, np.int32)
        new_starts[pairs] = len(self._lumas) + 256 * np.arange(len(pairs))
        self._starts = np.maximum(self._starts, new_starts[self._rounded])

        color = frame.color.with_full_chroma()
        count = _PIXELS_AT_ONCE // len(self._drawn_lumas)
        ramps = np.tile(self._drawn_lumas, (count, 1))
        lumas, chromas = [self._lumas], [self._chromas]
        for first in range(0, len(pairs), count):
            some = pairs[first : first + count]
            # Every batch has one size, so that one texture serves them all.
            both_bytes = np.resize(some, count).astype(np.uint16).view(np.uint8).reshape(-1, 2)
            blue, red = (both_bytes[:, [byte]].repeat(ramps.shape[1], axis=1) for byte in (0, 1))
            drawn = self._painted(Frame((ramps, blue, red), color, Geometry.of(1)))
            luma, *both = (self._whole_rows(plane[: len(some)]) for plane in drawn.planes)
            lumas.append(luma.ravel())
            chromas.append(cv2.merge(both).view(np.uint16).ravel())
        self._lumas, self._chromas = np.concatenate(lumas), np.concatenate(chromas)

    def _whole_rows(self, drawn: Array) -> Array:
        """Rows of all 256 lumas, from those that were drawn."""
        step = self._luma_step
        wide = resized(drawn, (drawn.shape[1] * step, len(drawn)))
        return wide[:, step // 2 :][:, :256]
