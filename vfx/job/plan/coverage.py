"""Masks on the source's own frames, for the effects that work beneath the renderer."""

import cv2
import numpy as np

from vfx.core.color import Array
from vfx.core.frame import Frame
from vfx.effects.active import Region
from vfx.effects.imaging.canvas import blurred, laid_over, levels_of, to_bytes
from vfx.render.gl.masks import MATTE_NOISE
from vfx.render.software.masks import draw_shape


def coverage_of(region: Region, frame: Frame, crisp: bool = False) -> Array:
    """How much of each of a frame's pixels is in a region, from 0 to 255."""
    grid = frame.grids[0]
    layers = []
    for matte in (*region.pictures, *region.attached):
        levels = laid_over(frame, to_bytes(levels_of(matte), 255 / matte.color.peak))
        sigma = region.feather / 4 / abs(grid.step[1])
        layers.append(blurred(levels, sigma) if sigma else levels)
    if region.shapes:
        shapes = np.zeros((grid.height, grid.width), np.uint16)
        for is_round, box in region.shapes:
            draw_shape(shapes, grid, is_round, box, region.feather, crisp)
        layers.append(cv2.convertScaleAbs(shapes, alpha=1 / 257))
    total = layers.pop()
    for layer in layers:
        total = cv2.max(total, layer)
    return cv2.bitwise_not(total) if region.invert else total


def exposure_of(protect: Region, frame: Frame) -> Array:
    """How much each of a frame's pixels may change, from 0 to 255.

    The pixels that share a chroma sample take the least among them, so that it stays exact too.
    """
    gain = 1 / (1 - 2 * MATTE_NOISE)
    protected = coverage_of(protect, frame, crisp=True)
    exposure = to_bytes(protected, -gain, 255 * gain * (1 - MATTE_NOISE))
    across, down = frame.color.subsampling
    if (across, down) == (1, 1):
        return exposure
    blocks = cv2.erode(exposure, np.ones((down, across), np.uint8), anchor=(0, 0))[::down, ::across]
    whole = cv2.resize(blocks, None, fx=across, fy=down, interpolation=cv2.INTER_NEAREST)
    return whole[: len(exposure), : exposure.shape[1]]
