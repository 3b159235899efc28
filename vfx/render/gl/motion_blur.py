"""The `MotionBlur` filter, from the steps that either backend has."""

import math
from typing import TYPE_CHECKING

import numpy as np

from vfx.core import limits
from vfx.core.color import Array
from vfx.core.frame import Grid
from vfx.core.reshape import Size
from vfx.effects.filters import SHORTEST_PATH, MotionBlur
from vfx.effects.passes import Affine
from vfx.render.images import Plane

if TYPE_CHECKING:
    from vfx.render.gl.filters import Filters


def smeared(filters: "Filters", plane: Plane, grid: Grid, how: MotionBlur, edge: str) -> Plane:
    """A motion blur, which may be at half size. Each step doubles the taps along the path."""
    longest = _longest_path(plane.size, in_samples(how.path, grid, plane.size))
    if not how.exact and longest > 2 * SHORTEST_PATH:  # it is too soft to need every pixel
        plane = filters.resized(plane, (-(-plane.size[0] // 2), -(-plane.size[1] // 2)))
    size, path = plane.size, in_samples(how.path, grid, plane.size)
    longest = _longest_path(size, path)
    taps, most = (longest, 10) if how.exact else (longest / SHORTEST_PATH, 6)
    doublings = min(math.ceil(math.log2(max(taps, 2 if how.exact else 1))), most)

    def through(image: Plane, matrix: Array, size: Size, edge: str = "clamp") -> Plane:
        return filters.resampled(image, size, matrix[:2].T.ravel().tolist(), edge)

    # Half the way between two taps is so short that two terms of its series are enough.
    small = np.vstack([path, (0, 0, 0)]) / 2 ** (doublings + 1)
    half_step = np.eye(3) + small + small @ small / 2
    to_first_tap = np.linalg.matrix_power(half_step, 1 - 2**doublings)
    margin = 0
    if how.exact:
        margin = min(math.ceil(longest / 2) + 1, max(size), (limits.SIDE - max(size)) // 2)
    to_framed = np.array([[1, 0, margin], [0, 1, margin], [0, 0, 1]], float)
    from_framed = np.linalg.inv(to_framed)
    if how.exact:
        plane = through(plane, from_framed, (size[0] + 2 * margin, size[1] + 2 * margin), edge)
    elif doublings > 1:  # two taps are within half a pixel of centred anyway
        plane = through(plane, to_first_tap, size)
    for doubling in range(doublings, 0, -1):
        step = to_framed @ np.linalg.matrix_power(half_step, 2**doubling) @ from_framed
        plane = filters.mixed(plane, through(plane, step, plane.size), 0.5)
    return through(plane, to_framed @ to_first_tap, size) if how.exact else plane


def in_samples(offsets: Affine, grid: Grid, size: Size) -> Array:
    """The 2x3 matrix from a sample to its offset, in an image of `size` that covers the grid."""
    step = np.multiply(grid.step, grid[:2]) / size
    to_position = np.vstack([np.c_[np.diag(step), grid.origin], (0, 0, 1)])
    order = [1, 0, 2] if grid.swap else [0, 1, 2]
    in_heights = np.reshape(offsets, (3, 2)).T @ to_position[order]
    return np.asarray(in_heights[order[:2]] / step[:, None])


def _longest_path(size: Size, path: Array) -> float:
    corners = [(x, y, 1) for x in (0, size[0]) for y in (0, size[1])]
    return float(np.linalg.norm(corners @ path.T, axis=1).max())
