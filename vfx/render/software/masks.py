"""Masks as coverage on a frame's pixels, and keeping protected pixels out of an effect."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from vfx.core.color import Array
from vfx.core.frame import Box, Frame, Grid
from vfx.effects.imaging.canvas import blurred, laid_over, matte_of
from vfx.effects.moment import Region

FULL = 65535


def coverage(region: Region, frame: Frame, crisp: bool) -> Array:
    """From 0 to FULL for each pixel. `crisp` leaves shapes with no smoothed edge."""
    grid = frame.grids[0]
    total = np.zeros((grid.height, grid.width), np.uint16)
    for picture in region.pictures:
        matte = laid_over(frame, matte_of(picture))
        if region.feather:
            matte = blurred(matte, region.feather / 4 / abs(grid.step[1]))
        np.maximum(total, matte, out=total)
    for is_round, box in region.shapes:
        _draw_shape(total, grid, is_round, box, region.feather, crisp)
    return FULL - total if region.invert else total


def _draw_shape(
    total: Array, grid: Grid, is_round: bool, box: Box, feather: float, crisp: bool
) -> None:
    left, top, width, height = box
    if min(width, height) <= 0:
        return
    spans = [(left, width), (top, height)][:: -1 if grid.swap else 1]
    window, offsets, halves = [], [], []
    for (start, extent), count, origin, step in zip(
        spans, grid[:2], grid.origin, grid.step, strict=True
    ):
        away = np.abs(origin + (np.arange(count) + 0.5) * step - (start + extent / 2))
        near = np.flatnonzero(away < extent / 2 + feather / 2 + abs(step))
        if not len(near):
            return
        window.append(slice(near[0], near[-1] + 1))
        offsets.append(away[window[-1]].astype(np.float32) + 1e-9)
        halves.append(extent / 2)

    def covered(inside: Array, step: float) -> Array:
        if crisp and not feather:
            return np.asarray(inside > 0, np.float32)
        share = np.clip(inside / max(feather, abs(step)) + 0.5, 0, 1)
        return np.asarray(share * share * (3 - 2 * share))

    (x, y), (a, b) = (offsets[0][None], offsets[1][:, None]), halves
    if is_round:  # the distance to an ellipse, to first order
        radius = np.sqrt((x / a) ** 2 + (y / b) ** 2)
        shape = covered(
            (1 - radius) * radius / np.sqrt((x / a**2) ** 2 + (y / b**2) ** 2), grid.step[1]
        )
    else:
        shape = covered(a - x, grid.step[0]) * covered(b - y, grid.step[1])
    part = total[window[1], window[0]]
    np.maximum(part, (shape * FULL + 0.5).astype(np.uint16), out=part)


class _Patch(NamedTuple):
    """The protected samples of one plane."""

    where: tuple[Array, Array]
    donors: tuple[Array, Array]  # an unprotected sample to stand in for each
    soft: Array  # which of them are only partly protected
    leak: Array  # and how much of the effect those take


class Shield:
    """Hides protected pixels behind their surroundings while an effect runs, so none can ghost."""

    def __init__(self, protected: Array, frame: Frame) -> None:
        patches = {shrink: _patch(protected, shrink) for shrink in set(frame.shrinks)}
        self._patches = [patches[shrink] for shrink in frame.shrinks]

    def around(self, frame: Frame, draw: Callable[[Frame], Frame]) -> Frame:
        hidden = [plane.copy() for plane in frame.planes]
        for plane, patch in zip(hidden, self._patches, strict=True):
            _pixels(plane)[patch.where] = _pixels(plane)[patch.donors]
        covered = frame.with_planes(hidden)
        drawn = draw(covered)
        if drawn is covered:
            return frame
        for original, before, after, patch in zip(
            frame.planes, hidden, drawn.planes, self._patches, strict=True
        ):
            soft = patch.where[0][patch.soft], patch.where[1][patch.soft]
            change = (after[soft].astype(np.float32) - before[soft]).T * patch.leak
            blended = original[soft] + change.T
            _pixels(after)[patch.where] = _pixels(original)[patch.where]
            is_float = after.dtype.kind == "f"
            after[soft] = blended if is_float else np.rint(blended).clip(0, frame.color.peak)
        return drawn


def _pixels(plane: Array) -> Array:
    """A view with one item a pixel, which is far faster to index than one a channel."""
    return plane if plane.ndim == 2 else plane.view(f"V{4 * plane.itemsize}")[..., 0]


def _patch(protected: Array, shrink: tuple[int, int]) -> _Patch:
    if shrink != (1, 1):
        block = np.ones(shrink[::-1], np.uint8)
        protected = cv2.dilate(protected, block, anchor=(0, 0))[:: shrink[1], :: shrink[0]]
    inside = protected > 0
    rows, columns = where = np.nonzero(inside)
    donors = where
    if 0 < len(rows) < inside.size:
        _, labels = cv2.distanceTransformWithLabels(
            inside.view(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
        )
        free = np.flatnonzero(~inside)
        nearest = np.divmod(free[labels[where].astype(int) - 1], inside.shape[1])
        # A mirror image of the surroundings looks like more of them; the nearest pixel smears.
        mirrored = (
            np.clip(2 * nearest[0] - rows, 0, inside.shape[0] - 1),
            np.clip(2 * nearest[1] - columns, 0, inside.shape[1] - 1),
        )
        rows, columns = np.where(inside[mirrored], nearest, mirrored)
        donors = rows, columns
    levels = protected[where]
    soft = np.flatnonzero(levels < FULL)
    return _Patch(
        (where[0], where[1]), (donors[0], donors[1]), soft, 1 - levels[soft] / np.float32(FULL)
    )
