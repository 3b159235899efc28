"""Looking up a paint that depends only on colour, in a table that its own shader fills."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import cv2
import numpy as np

from vfx.core.color import Array, Triple
from vfx.core.frame import Frame, Geometry
from vfx.core.reshape import resized
from vfx.effects.passes import Texture
from vfx.render.fusion import MASK, Call, Step
from vfx.render.images import Buffer, Picture
from vfx.render.software.planes import faded
from vfx.render.software.table_choice import Draw

if TYPE_CHECKING:
    from vfx.render.gl.backend import Backend

_ROWS_AT_ONCE = 64
_MIDDLE = 128
_BAND = 64  # rows of the picture, so that their indexes stay in the processor's cache


def by_color(backend: "Backend", step: Step, picture: Picture, draw: Draw) -> Picture:
    """An opaque 8-bit YUV picture with a step on it. `draw` runs the step's shader."""
    frame, whole = backend.frame_of(picture), _without_buffers(step.at_full_mix())

    def painted(colors: Frame) -> Frame:
        return backend.frame_of(draw([whole], Picture.of(colors)).picture)

    # The table holds the step's textures, so that their ids are not given to others.
    key = "colors", backend.steps.key_of(whole, frame.color)
    added = step.first.pass_.hints.adds_colors
    # Beside the colours that a dither adds, an error of two codes does not show.
    table = backend.cached(key, lambda: ColorTable(painted, chroma_step=4 if added else 1))
    mask = step.inputs.get(MASK)
    weight = backend.array_of(mask.plane) if isinstance(mask, Buffer) else None
    side = _block_side(step, frame)
    shown = _block_by_block(frame, side)
    for name, rgb in added.items():
        coverage = step.inputs[name]
        assert isinstance(coverage, Buffer)
        shown = _with_color(shown, backend.array_of(coverage.plane)[::side, ::side], rgb)
    planes = table.applied(shown)
    if side > 1:
        planes = [
            plane.repeat(side // across, axis=1).repeat(side // down, axis=0)
            for plane, (across, down) in zip(planes, frame.shrinks, strict=True)
        ]
    return picture.with_arrays(faded(frame, planes, step.first.effect.mix, weight))


def _block_side(step: Step, frame: Frame) -> int:
    """The side of the flat blocks that make up every plane of the frame, or else 1."""
    effect, each = step.first
    across, down = (round(each.hints.block / abs(length), 3) for length in frame.grids[0].step)
    if across != down or across % 1 or across < 2 or effect.mix < 1 or effect.mask:
        return 1
    side = int(across)
    is_whole = not any(length % side for length in frame.size)
    return side if is_whole and not any(side % each for each in frame.color.subsampling) else 1


def _block_by_block(frame: Frame, side: int) -> Frame:
    """A frame with one pixel for each block."""
    if side == 1:
        return frame
    planes = tuple(
        np.ascontiguousarray(plane[:: side // down, :: side // across])
        for plane, (across, down) in zip(frame.planes, frame.shrinks, strict=True)
    )
    return replace(frame, planes=planes, color=replace(frame.color, subsampling=(1, 1)))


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


class ColorTable:
    """What a paint makes of 8-bit YUV colours.

    A row holds all 256 lumas of one pair of chromas. Footage has few of the 65,536 pairs, so each
    row is drawn when it is first needed.
    """

    def __init__(self, painted: Callable[[Frame], Frame], chroma_step: int) -> None:
        """Chromas are rounded to multiples of `chroma_step`, and those that meet share a row."""
        self._painted = painted
        codes = np.minimum((np.arange(256) + chroma_step // 2) // chroma_step * chroma_step, 255)
        self._rounded = (256 * codes[:, None] + codes).ravel()  # for each pair
        self._starts = np.full(65536, -1, np.int32)  # of each pair's row
        self._lumas = np.empty(0, np.uint8)
        self._chromas = np.empty(0, np.uint16)  # both bytes, in the order that they lie in memory

    def applied(self, frame: Frame) -> list[Array]:
        """The frame's planes, with each pixel taking the chroma of its block."""
        luma, blue, red = frame.planes
        pairs = cv2.merge([blue, red]).view(np.uint16)[..., 0]
        starts = self._starts.take(pairs, mode="wrap")
        if starts.min() < 0:
            self._fill(np.flatnonzero(np.bincount(pairs[starts < 0])), frame)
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

    def _fill(self, missing: Array, frame: Frame) -> None:
        """Draw the rows of these pairs, and of those beside them, which later frames will need."""
        marks = np.zeros((256, 256), np.uint8)
        marks.flat[missing] = 1
        is_wanted = cv2.dilate(marks, np.ones((5, 5), np.uint8)).ravel() > 0
        pairs = np.flatnonzero(np.bincount(self._rounded[is_wanted & (self._starts < 0)]))
        new_starts = np.full(65536, -1, np.int32)
        new_starts[pairs] = len(self._lumas) + 256 * np.arange(len(pairs))
        self._starts = np.maximum(self._starts, new_starts[self._rounded])

        color = replace(frame.color, subsampling=(1, 1), chroma_site=(0.5, 0.5))
        ramps = np.tile(np.arange(256, dtype=np.uint8), (_ROWS_AT_ONCE, 1))
        lumas, chromas = [self._lumas], [self._chromas]
        for first in range(0, len(pairs), _ROWS_AT_ONCE):
            some = pairs[first : first + _ROWS_AT_ONCE]
            # Every batch has one size, so that one texture serves them all.
            both_bytes = (
                np.resize(some, _ROWS_AT_ONCE).astype(np.uint16).view(np.uint8).reshape(-1, 2)
            )
            blue, red = (both_bytes[:, [byte]].repeat(256, axis=1) for byte in (0, 1))
            planes = ramps, blue, red
            luma, *both = self._painted(Frame(planes, color, Geometry.of(1))).planes
            lumas.append(luma[: len(some)].ravel())
            chromas.append(cv2.merge(both)[: len(some)].view(np.uint16).ravel())
        self._lumas, self._chromas = np.concatenate(lumas), np.concatenate(chromas)
