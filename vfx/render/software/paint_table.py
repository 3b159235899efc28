"""Laying a paint that depends only on its coverages, from tables that its own shader fills.

Such a paint keeps a share of the picture and adds a colour to that. The tables hold both for every
mix of its coverages.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np

from vfx.core.color import Array, ColorSpace
from vfx.core.reshape import Size, resized
from vfx.render.fusion import Step
from vfx.render.images import Buffer, Picture
from vfx.render.software.plane_pass import samples_of
from vfx.render.software.table_choice import Draw
from vfx.render.software.tables import (
    dither_pattern,
    drawn_exactly,
    every_pair,
    in_bytes,
    paired,
    rounded,
)

if TYPE_CHECKING:
    from vfx.render.gl.backend import Backend

_BLOCK = 4  # pixels, which hold whole chroma samples under any subsampling


class Tables(NamedTuple):
    """For each index: the share of the picture that is kept, and each plane's gain and loss."""

    kept: Array
    gained: list[Array]
    lost: list[Array]
    # With one coverage, each plane's result for every pair of an index and a sample.
    results: Sequence[Array] = ()

    def applied(self, indexes: Array, samples: Mapping[int, Array]) -> Iterator[Array]:
        """Yield the result for some planes' samples, which are given by the planes' numbers."""
        if self.results:
            for number, part in samples.items():
                yield cv2.LUT(paired(indexes, part), self.results[number])
            return
        kept = cv2.LUT(indexes, self.kept)
        for number, part in samples.items():
            part = cv2.multiply(part, kept, scale=1 / 255)
            part = cv2.add(part, cv2.LUT(indexes, self.gained[number]))
            if self.lost[number].any():
                part = cv2.subtract(part, cv2.LUT(indexes, self.lost[number]))
            yield part


def by_inputs(backend: "Backend", step: Step, picture: Picture, draw: Draw) -> Picture:
    """An opaque 8-bit YUV picture with a step on it. `draw` runs the step's shader."""
    frame = backend.frame_of(picture)
    coverages = {
        name: in_bytes(samples_of(backend, each), frame.grids[1][:2])
        for name, each in step.inputs.items()
        if isinstance(each, Buffer)
    }
    needed = [coverages[name] for name in step.first.pass_.hints.only_where]
    whole = 0, 0, frame.size[0] + _BLOCK - 1, frame.size[1] + _BLOCK - 1
    box = _box_of(needed, frame.size) if needed else whole
    if box is None:
        return picture
    key = "inputs", backend.steps.key_of(step, frame.color)
    tables = backend.cached(key, partial(_tables, backend, step, frame.color, draw))

    left, top, right, bottom = box
    results = [plane.copy() for plane in frame.planes]
    for numbers in ([0], [1, 2]):
        across, down = frame.shrinks[numbers[0]]
        area = np.s_[top // down : bottom // down, left // across : right // across]
        size = frame.grids[numbers[0]][:2]
        indexes = _indexes([resized(each, size)[area] for each in coverages.values()])
        parts = tables.applied(indexes, {n: frame.planes[n][area] for n in numbers})
        for number, part in zip(numbers, parts, strict=True):
            results[number][area] = part
    return picture.with_arrays(results)


def _box_of(coverages: Sequence[Array], size: Size) -> tuple[int, int, int, int] | None:
    """The left, top, right and bottom of where any coverage is above 0, in whole blocks."""
    columns: list[float] = []
    rows: list[float] = []
    for coverage in coverages:
        left, top, width, height = cv2.boundingRect(coverage)
        if width:
            # Enlarging carries each of its pixels as far as its neighbours.
            across, down = size[0] / coverage.shape[1], size[1] / len(coverage)
            columns += (left - 1) * across, (left + width + 1) * across
            rows += (top - 1) * down, (top + height + 1) * down
    if not rows:
        return None
    left, top = (max(math.floor(min(each) / _BLOCK), 0) * _BLOCK for each in (columns, rows))
    right, bottom = (math.ceil(max(each) / _BLOCK) * _BLOCK for each in (columns, rows))
    return left, top, right, bottom


def _indexes(coverages: Sequence[Array]) -> Array:
    """Each pixel's coverages as one number, whose low byte is the last of them."""
    *others, last = coverages
    if len(others) == 2:
        high, low = (
            np.asarray(cv2.add(each, dither_pattern(*last.shape)), np.uint8) for each in others
        )
        others = [(high & 0xF0) | (low >> 4)]
    return paired(others[0], last) if others else last


def _tables(backend: "Backend", step: Step, color: ColorSpace, draw: Draw) -> Tables:
    """Draw the step for every index: on black, and below that on white."""
    count = len(step.inputs)
    high, low = np.mgrid[: 256 if count > 1 else 1, :256].astype(np.uint8)
    ramps = [high, low] if count > 1 else [low]
    if count == 3:  # the high byte holds two coverages, of four bits each
        ramps = [(high >> 4) * 17, (high & 15) * 17, low]
    backdrop = [np.full((2 * len(low), 256), zero, np.float32) for zero in color.zeros]
    backdrop[0][len(low) :] += color.spans[0]
    drawn = drawn_exactly(backend, step, draw, color, backdrop, [np.vstack([r, r]) for r in ramps])
    on_black, on_white = drawn[0].reshape(2, -1)
    kept = rounded(255 * (on_white - on_black) / color.spans[0])
    changes = [
        plane[: len(low)].ravel() - zero * kept / 255
        for plane, zero in zip(drawn, color.zeros, strict=True)
    ]
    tables = Tables(kept, [rounded(each) for each in changes], [rounded(-each) for each in changes])
    if count > 1:
        return tables
    indexes, samples = every_pair()
    results = tables.applied(indexes, dict.fromkeys(range(3), samples))
    return tables._replace(results=[each.ravel() for each in results])
