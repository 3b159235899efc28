"""Filling a table from a paint's own shader, and making the indexes that it is read by."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

import cv2
import numpy as np

from vfx.core.color import Array, ColorSpace
from vfx.core.frame import Frame, Geometry
from vfx.core.reshape import Size, resized
from vfx.render.fusion import Step
from vfx.render.images import Buffer, Picture, Plane
from vfx.render.software.table_choice import Draw

if TYPE_CHECKING:
    from vfx.render.gl.backend import Backend

_BAYER = np.array([[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]], np.uint8)


@lru_cache(maxsize=8)
def dither_pattern(height: int, width: int) -> Array:
    """Thresholds from 0 to 15, in an ordered pattern."""
    return np.tile(_BAYER, (height // 4 + 1, width // 4 + 1))[:height, :width]


def in_bytes(coverage: Array, least_size: Size) -> Array:
    """A coverage in eight bits. It is enlarged before it is dithered, so that the grain is fine."""
    if coverage.dtype == np.uint8:
        return coverage
    if coverage.shape[1] < least_size[0]:
        coverage = resized(coverage, least_size)
    dither = dither_pattern(*coverage.shape)
    return cv2.addWeighted(coverage, 1 / 257, dither, 1 / 16, -15 / 32, dtype=cv2.CV_8U)


def paired(high: Array, low: Array) -> Array:
    """Two arrays of bytes as one of 16-bit indexes."""
    return np.asarray(cv2.merge([low, high]).view("<u2")[..., 0])


def every_pair() -> tuple[Array, Array]:
    """Two 256x256 arrays of bytes, which `paired` makes into each index in turn."""
    high, low = np.mgrid[:256, :256].astype(np.uint8)
    return high, low


def rounded(values: Array) -> Array:
    """Floats as the nearest bytes."""
    return np.asarray(np.rint(values).clip(0, 255), np.uint8)


def drawn_exactly(
    backend: "Backend",
    step: Step,
    draw: Draw,
    color: ColorSpace,
    samples: Sequence[Array],
    coverages: Sequence[Array],
) -> list[Array]:
    """A step's unrounded result on some 8-bit Y, U and V, with these bytes as its inputs.

    It is drawn in 16 bits, so that the shader's own dither does not get into a table.
    """
    deep = replace(color.with_full_chroma(), depth=16)
    gains = np.divide(deep.spans, color.spans)
    shifts = deep.zeros - gains * color.zeros
    planes = (
        np.rint(plane * gain + shift).clip(0, 65535).astype(np.uint16)
        for plane, gain, shift in zip(samples, gains, shifts, strict=True)
    )
    frame = Frame(tuple(planes), deep, Geometry.of(1))
    buffers = (Buffer(Plane.of(coverage), frame.geometry) for coverage in coverages)
    whole = step._replace(inputs=dict(zip(step.inputs, buffers, strict=True)))
    drawn = backend.frame_of(draw([whole], Picture.of(frame)).picture)
    return [
        (plane - shift) / gain
        for plane, gain, shift in zip(drawn.planes, gains, shifts, strict=True)
    ]
