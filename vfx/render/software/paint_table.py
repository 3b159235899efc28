"""Laying a paint that depends only on its coverages, from tables that its own shader fills.

Such a paint keeps a share of the picture and adds a colour to that. The tables hold both for every
mix of its coverages.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np

from vfx.core.color import Array, ColorSpace
from vfx.core.frame import Frame
from vfx.core.reshape import Size, resized
from vfx.effects.passes import EVERYWHERE
from vfx.render.fusion import MASK, Step
from vfx.render.images import Buffer, Drawn, Picture, Plane
from vfx.render.packing import pack
from vfx.render.software.plane_pass import LARGE
from vfx.render.software.tables import (
    Draw,
    dither_pattern,
    drawn_exactly,
    in_bytes,
    paired,
    rounded,
)

if TYPE_CHECKING:
    from vfx.render.gl.backend import Backend


class Tables(NamedTuple):
    """For each index: the share of the picture that is kept, and each plane's gain and loss."""

    kept: Array
    gained: list[Array]
    lost: list[Array]


def laid_by_table(
    backend: "Backend",
    step: Step,
    picture: Picture,
    draw: Draw,
) -> Drawn | None:
    """The picture with a step on it, unless that cannot be looked up. `draw` runs its shader."""
    color, (shape, [row]) = picture.layout.color, pack(step, picture.layout.color, fold=True)
    planes, needed = _coverages_of(step, picture.layout), step.first.pass_.hints.only_where
    if not (planes and shape.channelwise and shape.lays_over):
        return None
    frame = backend.frame_of(picture)
    chroma_size = frame.grids[1][:2]
    coverages = {name: in_bytes(backend.array_of(planes[name]), chroma_size) for name in planes}
    whole = np.array([0, 0, *(side + 3 for side in frame.size)])
    box = _box_of([coverages[name] for name in needed], frame.size) if needed else whole
    if box is None:
        return Drawn(picture)
    tables = backend.cached(
        ("paint", shape, *row, color), partial(_tables, backend, step, color, draw)
    )

    results = [plane.copy() for plane in frame.planes]
    for numbers in ([0], [1, 2]):
        left, top, right, bottom = box // np.tile(frame.shrinks[numbers[0]], 2)
        area = np.s_[top:bottom, left:right]
        size = frame.grids[numbers[0]][:2]
        indexes = _indexes([resized(each, size)[area] for each in coverages.values()])
        kept = cv2.LUT(indexes, tables.kept)
        for number in numbers:
            part = cv2.multiply(frame.planes[number][area], kept, scale=1 / 255)
            part = cv2.add(part, cv2.LUT(indexes, tables.gained[number]))
            if tables.lost[number].any():
                part = cv2.subtract(part, cv2.LUT(indexes, tables.lost[number]))
            results[number][area] = part
    return Drawn(picture.with_arrays(results), frozenset([step.first.effect.label]))


def _coverages_of(step: Step, frame: Frame) -> Mapping[str, Plane]:
    """A step's inputs, if they and the frame suit a table, and else none."""
    is_8_bit_yuv = frame.color.yuv and frame.color.depth == 8 and len(frame.planes) == 3
    is_everywhere = step.first.pass_.area == EVERYWHERE and MASK not in step.inputs
    if not (is_8_bit_yuv and is_everywhere) or frame.size[0] * frame.size[1] < LARGE:
        return {}
    planes = {name: each.plane for name, each in step.inputs.items() if isinstance(each, Buffer)}
    # An index has 16 bits. The first two of three coverages get four each, too few for a gradient.
    types = "".join(plane.dtype * plane.channels for plane in planes.values())
    fits = types in ("B", "H", "BB", "BH", "BBB", "BBH") and len(planes) == len(step.inputs)
    return planes if fits else {}


def _box_of(coverages: Sequence[Array], size: Size) -> Array | None:
    """The left, top, right and bottom of where any coverage is above 0, in blocks of 4 pixels."""
    corners = []
    for coverage in coverages:
        left, top, width, height = cv2.boundingRect(coverage)
        if width:
            # Enlarging carries each of its pixels as far as its neighbours.
            ends = np.array([[left - 1, top - 1], [left + width + 1, top + height + 1]])
            corners += list(ends * size / coverage.shape[::-1])
    if not corners:
        return None
    starts, ends = np.min(corners, axis=0).clip(0) // 4, np.ceil(np.max(corners, axis=0) / 4)
    return np.asarray(4 * np.concatenate([starts, ends]), int)


def _indexes(coverages: Sequence[Array]) -> Array:
    """Each pixel's coverages as one number, whose low byte is the last of them."""
    *others, last = coverages
    if len(others) == 2:
        high, low = (
            np.asarray(cv2.add(each, dither_pattern(*last.shape)), np.uint8) for each in others
        )
        others = [high & 0xF0 | low >> 4]
    return paired(others[0], last) if others else last


def _tables(
    backend: "Backend",
    step: Step,
    color: ColorSpace,
    draw: Draw,
) -> Tables:
    """Draw the step for every index: on black, and below that on white."""
    count = len(step.inputs)
    high, low = np.mgrid[: 256 if count > 1 else 1, :256].astype(np.uint8)
    ramps = [[low], [high, low], [(high >> 4) * 17, (high & 15) * 17, low]][count - 1]
    backdrop = [np.full((2 * len(low), 256), zero, np.float32) for zero in color.zeros]
    backdrop[0][len(low) :] += color.spans[0]
    drawn = drawn_exactly(backend, step, draw, color, backdrop, [np.vstack([r, r]) for r in ramps])
    on_black, on_white = drawn[0].reshape(2, -1)
    kept = rounded(255 * (on_white - on_black) / color.spans[0])
    changes = [
        plane[: len(low)].ravel() - zero * kept / 255
        for plane, zero in zip(drawn, color.zeros, strict=True)
    ]
    return Tables(kept, [rounded(each) for each in changes], [rounded(-each) for each in changes])
