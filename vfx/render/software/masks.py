"""Masks in NumPy and OpenCV, and keeping protected pixels out of an effect."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from vfx.core.color import Array
from vfx.core.frame import Box, Frame, Grid
from vfx.core.reshape import Size, as_samples
from vfx.render.gl.masks import MATTE_NOISE, Masks
from vfx.render.images import Drawn, Mask, Picture, Plane

_FULL = 65535
_Places = tuple[Array, Array]  # rows and columns


class _Shield(NamedTuple):
    """The protected samples of the planes of one grid."""

    where: _Places
    donors: _Places  # an unprotected sample to stand in for each
    soft: _Places  # those that are only partly protected
    exposure: Array  # how much of the effect each of those takes


class SoftwareMasks(Masks):
    def _coverage(self, mask: Mask, frame: Frame, crisp: bool) -> Plane:
        grid, region = frame.grids[0], mask.region
        mattes = [self.backend.array_of(matte) for matte in self._mattes(mask, frame)]
        if len(mattes) == 1 and not region.shapes:
            return Plane.of(~mattes[0] if region.invert else mattes[0])
        total = np.zeros((grid.height, grid.width), np.uint16)
        for matte in mattes:
            np.maximum(total, matte * np.uint16(_FULL // np.iinfo(matte.dtype).max), out=total)
        for is_round, box in region.shapes:
            draw_shape(total, grid, is_round, box, region.feather, crisp)
        return Plane.of(_FULL - total if region.invert else total)

    def protecting(self, mask: Mask, picture: Picture, draw: Callable[[Picture], Drawn]) -> Drawn:
        backend, frame = self.backend, self.backend.frame_of(picture)
        shields = [
            backend.cached(("shield", mask, grid), partial(self._shield_of, mask, frame, shrink))
            for grid, shrink in zip(frame.grids, frame.shrinks, strict=True)
        ]
        hidden = [plane.copy() for plane in frame.planes]
        for plane, shield in zip(hidden, shields, strict=True):
            _pixels(plane)[shield.where] = _pixels(plane)[shield.donors]
        covered = picture.with_arrays(hidden)
        drawn = draw(covered)
        if drawn.picture is covered:
            return Drawn(picture)
        results = backend.frame_of(drawn.picture).planes
        restored = map(partial(_restored, frame), frame.planes, hidden, results, shields)
        return Drawn(picture.with_arrays(restored), drawn.shown)

    def _shield_of(self, mask: Mask, frame: Frame, shrink: Size) -> _Shield:
        protected = self.backend.array_of(self.coverage(mask, frame, crisp=True).plane)
        if shrink != (1, 1):
            block = np.ones(shrink[::-1], np.uint8)
            protected = cv2.dilate(protected, block, anchor=(0, 0))[:: shrink[1], :: shrink[0]]
        peak = np.iinfo(protected.dtype).max
        inside = protected > MATTE_NOISE * peak
        # Only the protected pixels' box is searched, with a margin that holds the nearest donors.
        x, y, width, height = cv2.boundingRect(inside.view(np.uint8))
        left, top = max(x - 1, 0), max(y - 1, 0)
        window = inside[top : y + height + 1, left : x + width + 1]
        rows, columns = np.nonzero(window)
        nearest = _nearest_free(window, rows, columns)
        rows, columns, nearest = rows + top, columns + left, (nearest[0] + top, nearest[1] + left)
        levels = protected[rows, columns] / np.float32(peak)
        amounts = (levels - MATTE_NOISE) / (1 - 2 * MATTE_NOISE)
        is_soft = amounts < 1
        soft = rows[is_soft], columns[is_soft]
        donors = _donors(inside, (rows, columns), nearest)
        return _Shield((rows, columns), donors, soft, 1 - amounts[is_soft])


def _nearest_free(inside: Array, rows: Array, columns: Array) -> _Places:
    """For each of these protected samples, the nearest that is not; or itself if there is none."""
    if not 0 < len(rows) < inside.size:
        return rows, columns
    _, labels = cv2.distanceTransformWithLabels(
        inside.view(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    free = np.flatnonzero(~inside)
    rows, columns = np.divmod(free[labels[rows, columns].astype(int) - 1], inside.shape[1])
    return rows, columns


def _donors(inside: Array, places: _Places, nearest: _Places) -> _Places:
    """A mirror image of the surroundings looks like more of them, where the nearest pixel smears."""
    rows, columns = (
        np.clip(2 * near - own, 0, side - 1)
        for near, own, side in zip(nearest, places, inside.shape, strict=True)
    )
    is_taken = inside[rows, columns]
    return np.where(is_taken, nearest[0], rows), np.where(is_taken, nearest[1], columns)


def _restored(frame: Frame, original: Array, before: Array, after: Array, shield: _Shield) -> Array:
    """A copy of `after` with the protected samples put back.

    A partly protected one takes part of the change behind it, and stays between the two colours.
    """
    old, new = original[shield.soft], after[shield.soft]
    change = ((new.astype(np.float32) - before[shield.soft]).T * shield.exposure).T
    blended = np.clip(old + change, np.minimum(old, new), np.maximum(old, new))
    restored = after.copy()  # which may be another frame's own plane
    _pixels(restored)[shield.where] = _pixels(original)[shield.where]
    restored[shield.soft] = as_samples(blended, frame)
    return restored


def _pixels(plane: Array) -> Array:
    """A view with one item a pixel, which is far faster to index than one a channel."""
    return plane if plane.ndim == 2 else plane.view(f"V{4 * plane.itemsize}")[..., 0]


def draw_shape(
    total: Array, grid: Grid, is_round: bool, box: Box, feather: float, crisp: bool
) -> None:
    left, top, width, height = box
    if min(width, height) <= 0:
        return
    spans = [(top, height), (left, width)] if grid.swap else [(left, width), (top, height)]
    window, offsets = [], []
    for (start, extent), count, origin, step in zip(
        spans, grid[:2], grid.origin, grid.step, strict=True
    ):
        away = np.abs(origin + (np.arange(count) + 0.5) * step - (start + extent / 2))
        near = np.flatnonzero(away < extent / 2 + feather / 2 + abs(step))
        if not len(near):
            return
        window.append(slice(near[0], near[-1] + 1))
        offsets.append(away[window[-1]].astype(np.float32) + 1e-9)

    def covered(inside: Array, step: float) -> Array:
        if crisp and not feather:
            return np.asarray(inside > 0, np.float32)
        ramp = np.clip(inside / max(feather, abs(step)) + 0.5, 0, 1)
        return np.asarray(ramp * ramp * (3 - 2 * ramp))

    x, y = offsets[0][None], offsets[1][:, None]
    half_x, half_y = spans[0][1] / 2, spans[1][1] / 2
    if is_round:  # the distance to an ellipse, to first order
        radius = np.sqrt((x / half_x) ** 2 + (y / half_y) ** 2)
        slope = np.sqrt((x / half_x**2) ** 2 + (y / half_y**2) ** 2)
        shape = covered((1 - radius) * radius / slope, grid.step[1])
    else:
        shape = covered(half_x - x, grid.step[0]) * covered(half_y - y, grid.step[1])
    part = total[window[1], window[0]]
    np.maximum(part, (shape * _FULL + 0.5).astype(np.uint16), out=part)
