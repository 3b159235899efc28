"""Looking up a paint that depends only on one sample, and on one coverage or on luma."""

from functools import partial
from typing import TYPE_CHECKING

import cv2
import numpy as np

from vfx.core.color import Array, ColorSpace
from vfx.core.frame import Frame, Geometry
from vfx.core.reshape import Size, resized
from vfx.render.fusion import Step
from vfx.render.images import Buffer, Picture
from vfx.render.software.plane_pass import rolled
from vfx.render.software.table_choice import Draw
from vfx.render.software.tables import drawn_exactly, every_pair, in_bytes, paired, rounded

if TYPE_CHECKING:
    from vfx.render.gl.backend import Backend

_GREY = 128  # in either chroma


def by_sample(backend: "Backend", step: Step, picture: Picture, draw: Draw) -> Picture:
    """An opaque 8-bit YUV picture with a step on it. `draw` runs the step's shader."""
    frame, [buffer] = backend.frame_of(picture), step.inputs.values()
    assert isinstance(buffer, Buffer)
    key = "samples", backend.steps.key_of(step, frame.color)
    tables = backend.cached(key, partial(_tables, backend, step, frame.color, draw))
    planes, coarse_luma = list(frame.planes), None
    if step.first.pass_.hints.by_sample == "luma":
        coarse_luma = resized(planes[0], frame.grids[1][:2])
    for number, table in enumerate(tables):
        if table is None:
            continue
        coverage = _coverage(backend, buffer, frame.grids[number][:2])
        if number > 0 and coarse_luma is not None:
            on_grey = cv2.LUT(paired(coverage, coarse_luma), table)
            planes[number] = cv2.addWeighted(planes[number], 1, on_grey, 1, -_GREY)
        else:
            planes[number] = cv2.LUT(paired(coverage, planes[number]), table)
    return picture.with_arrays(planes)


def by_luma(backend: "Backend", step: Step, picture: Picture, draw: Draw) -> Picture:
    """Like `by_sample`, for a step with no input, in which luma stands for the coverage."""
    frame = backend.frame_of(picture)
    color = frame.color.with_full_chroma()

    def tables() -> list[Array]:
        lumas, chromas = every_pair()
        every = Frame((lumas, chromas, chromas), color, Geometry.of(1))
        luma, blue, red = backend.frame_of(draw([step], Picture.of(every)).picture).planes
        return [luma[:, 0].copy(), blue.ravel(), red.ravel()]

    for_luma, *for_chromas = backend.cached(("lumas", backend.steps.key_of(step, color)), tables)
    luma, *chromas = frame.planes
    coarse_luma = resized(luma, frame.grids[1][:2])
    pairs = (paired(coarse_luma, chroma) for chroma in chromas)
    return picture.with_arrays([cv2.LUT(luma, for_luma), *map(cv2.LUT, pairs, for_chromas)])


def _coverage(backend: "Backend", buffer: Buffer, size: Size) -> Array:
    """A buffer as a byte for each sample of a plane. Its dither keeps bands out of the result too."""

    def on_grid() -> Array:
        return resized(in_bytes(backend.array_of(buffer.plane), size), size)

    return rolled(backend.cached((buffer.plane, size), on_grid), buffer)


def _tables(backend: "Backend", step: Step, color: ColorSpace, draw: Draw) -> list[Array | None]:
    """For each plane, the result at every coverage and sample, or None if that is the sample."""
    coverage, samples = every_pair()
    is_on_grey = step.first.pass_.hints.by_sample == "luma"
    chroma = np.full_like(samples, _GREY) if is_on_grey else samples
    drawn = drawn_exactly(backend, step, draw, color, [samples, chroma, chroma], [coverage])
    tables = [rounded(plane.ravel()) for plane in drawn]
    return [None if np.array_equal(table, samples.ravel()) else table for table in tables]
