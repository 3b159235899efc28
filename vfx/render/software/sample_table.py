"""Looking up a paint that depends only on one sample and on one coverage."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import cv2
import numpy as np

from vfx.core.color import Array, ColorSpace
from vfx.core.frame import Frame, Geometry
from vfx.core.reshape import Size, resized
from vfx.render.fusion import Step
from vfx.render.images import Buffer, Drawn, Picture, Plane
from vfx.render.packing import pack

if TYPE_CHECKING:
    from vfx.render.gl.backend import Backend

_Draw = Callable[[Sequence[Step], Picture], Drawn]
_GREY = 128  # in either chroma
_SAMPLES = np.tile(np.arange(256, dtype=np.uint8), 256)  # the low byte of each index


def looked_up(backend: "Backend", step: Step, picture: Picture, draw: _Draw) -> Picture:
    """An opaque 8-bit YUV picture with a step on it. `draw` runs the step's shader."""
    frame, [buffer] = backend.frame_of(picture), step.inputs.values()
    assert isinstance(buffer, Buffer)
    shape, [row] = pack(step, frame.color, fold=False)
    key = "samples", shape, *row, frame.color, step.first.effect.params.filter
    tables = backend.cached(key, partial(_tables, backend, step, frame.color, draw))
    planes, coarse_luma = list(frame.planes), None
    if step.first.pass_.hints.by_sample == "luma":
        coarse_luma = resized(planes[0], frame.grids[1][:2])
    for number, table in enumerate(tables):
        if table is not None:
            size = frame.grids[number][:2]
            coverage = backend.cached(
                (buffer.plane, size), partial(_in_bytes, backend.array_of(buffer.plane), size)
            )
            if any(buffer.roll):
                column, line = np.multiply(buffer.roll, size) // buffer.plane.size
                coverage = np.roll(coverage, (-line, -column), (0, 1))
            if number and coarse_luma is not None:
                on_grey = _entries(table, coverage, coarse_luma)
                planes[number] = cv2.addWeighted(planes[number], 1, on_grey, 1, -_GREY)
            else:
                planes[number] = _entries(table, coverage, planes[number])
    return picture.with_arrays(planes)


def _entries(table: Array, coverage: Array, samples: Array) -> Array:
    return cv2.LUT(cv2.merge([samples, coverage]).view("<u2")[..., 0], table)


def _in_bytes(coverage: Array, size: Size) -> Array:
    """A coverage in eight bits. It is dithered, which keeps bands out of the result too."""
    if coverage.dtype == np.uint8:
        return resized(coverage, size)
    # Steps of an irrational size leave no pattern that can be seen.
    across, down = (
        (np.arange(side) * step % 1 * 256).astype(np.uint8)
        for side, step in zip(size, (0.754878, 0.569840), strict=True)
    )
    noise = across + down[:, None]
    return cv2.addWeighted(
        resized(coverage, size), 1 / 257, noise, 1 / 256, -0.498, dtype=cv2.CV_8U
    )


def _tables(backend: "Backend", step: Step, color: ColorSpace, draw: _Draw) -> list[Array | None]:
    """For each plane, the result at every coverage and sample, or None if that is the sample.

    They are drawn in 16 bits, so that the shader's own dither does not get into them.
    """
    coverage, samples = np.mgrid[:256, :256].astype(np.uint16)
    deep = replace(color, depth=16, subsampling=(1, 1), chroma_site=(0.5, 0.5))
    scales = list(zip(color.zeros, color.spans, deep.zeros, deep.spans, strict=True))
    planes = [
        ((samples - z) / s * span + zero).round().clip(0, 65535) for z, s, zero, span in scales
    ]
    if step.first.pass_.hints.by_sample == "luma":
        planes[1:] = [np.full((256, 256), zero) for zero in deep.zeros[1:]]
    ramps = Frame(tuple(plane.astype(np.uint16) for plane in planes), deep, Geometry.of(1))
    inputs = dict.fromkeys(step.inputs, Buffer(Plane.of(coverage * 257), ramps.geometry))
    drawn = backend.frame_of(draw([step._replace(inputs=inputs)], Picture.of(ramps)).picture)
    tables = [
        ((plane.ravel() - zero) / span * s + z).round().clip(0, 255).astype(np.uint8)
        for plane, (z, s, zero, span) in zip(drawn.planes, scales, strict=True)
    ]
    return [None if np.array_equal(table, _SAMPLES) else table for table in tables]
