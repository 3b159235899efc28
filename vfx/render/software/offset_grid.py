"""A warp's offsets as maps for OpenCV, on a stack of the tiles that it touches.

The shader gives the offsets. Where the warps are smooth it gives them only at nodes a few pixels
apart, and cubics fill in the rest.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from vfx.core.color import Array
from vfx.core.frame import Grid, Pair
from vfx.core.reshape import Size
from vfx.effects.passes import TOLERANCE
from vfx.render.software.plane_pass import PlanePass
from vfx.render.tiles import Tiling

TILE = 16
_BATCH = 512  # tiles at a time, so that their maps stay in the processor's cache
_BLOCK = 32  # tiles in one product, which is then too small for BLAS to wake its spinning threads
# Interpolation leaves up to this much where there should be nothing: x, y, their spread, light.
_FLOORS = np.array([2 * TOLERANCE] * 4 + [0.004], np.float32)[:, None, None]


class Maps(NamedTuple):
    """Where the samples of some tiles come from."""

    rows: Array
    columns: Array
    # For full-size planes and then for chroma, by field, tile and sample. The fields are x and y,
    # then the x and y of any spread, then any light.
    fields: list[Array]


def maps_of(offsets: PlanePass, spacing: int) -> Iterator[Maps]:
    """The touched tiles in batches, with nodes `spacing` pixels from each other."""
    frame = offsets.frame
    tiling = Tiling(frame.grids[0], 1, TILE)
    tiles = np.flatnonzero(offsets.touched(tiling))
    if not len(tiles):
        return
    rows, columns = np.divmod(tiles, tiling.shape[1])
    shrinks = frame.shrinks[:2]
    if spacing == 1:  # the shader gives every sample, on each plane's own grid
        nodes = []
        for index, (across, down) in enumerate(shrinks):
            own = PlanePass(offsets.backend, offsets.picture, offsets.steps, [index], True)
            size = TILE // across, TILE // down
            nodes.append(_nodes(own, frame.grids[index], tiling.shape, size, 0, rows, columns))
    else:
        left, top = tiling.grid.origin
        across_step, down_step = tiling.grid.step
        shift = (1 - spacing) / 2  # puts the first node on the first pixel
        coarse = tiling.grid._replace(
            origin=(left + shift * across_step, top + shift * down_step),
            step=(across_step * spacing, down_step * spacing),
        )
        size = TILE // spacing, TILE // spacing
        nodes = [_nodes(offsets, coarse, tiling.shape, size, 1, rows, columns)] * 2

    # A tile that has a node at rest may hold samples that no warp reaches.
    on_edge = ~np.all(np.any(nodes[0], axis=0), axis=1) & (spacing > 1)
    for at_edge in (True, False):
        chosen = np.flatnonzero(on_edge == at_edge)
        chosen = np.resize(chosen, -(-len(chosen) // _BLOCK) * _BLOCK)
        interpolators = []
        for grid, shrink, values in zip(frame.grids, shrinks, nodes, strict=False):
            site = (0.5, 0.5) if grid is frame.grids[0] else frame.color.chroma_site
            corners = columns[chosen] * TILE // shrink[0], rows[chosen] * TILE // shrink[1]
            interpolators.append(
                _Interpolator(values[:, chosen], corners, grid.step, _matrix(spacing, site, shrink))
            )
        for batch in (slice(at, at + _BATCH) for at in range(0, len(chosen), _BATCH)):
            fields = [interpolator.fill(batch, at_edge) for interpolator in interpolators]
            yield Maps(rows[chosen[batch]], columns[chosen[batch]], fields)


def _nodes(
    source: PlanePass, grid: Grid, shape: Size, size: Size, shared: int, rows: Array, columns: Array
) -> Array:
    """The offsets by field, tile and node. Neighbouring tiles have `shared` lines of nodes in common."""
    offsets = source.offsets(
        grid._replace(width=shape[1] * size[0] + shared, height=shape[0] * size[1] + shared)
    )
    window = size[1] + shared, size[0] + shared
    windows = np.lib.stride_tricks.sliding_window_view(offsets, window, (0, 1))
    picked = windows[rows * size[1], columns * size[0]]
    return np.ascontiguousarray(picked.swapaxes(0, 1)).reshape(offsets.shape[2], len(rows), -1)


@lru_cache(maxsize=32)
def _matrix(spacing: int, site: Pair, shrink: Size) -> Array:
    """For each field, the matrix from a tile's nodes, its corner and a 1 to its samples.

    The last two rows add each sample's own position. When there is a node on every sample,
    nothing is interpolated, and the matrix has only those two rows.
    """
    y, x = np.mgrid[: TILE // shrink[1], : TILE // shrink[0]].reshape(2, -1)
    count, sides = TILE // spacing + 1, []
    order = min(count, 4)
    for first, step in zip(site, shrink, strict=True):
        side = np.zeros((count, TILE // step))
        for sample in range(TILE // step):
            at = (first - 0.5 + step * sample) / spacing
            start = min(max(int(at) - 1, 0), count - order)
            near = range(start, start + order)
            for node in near:
                side[node, sample] = np.prod([(at - k) / (node - k) for k in near if k != node])
        sides.append(side)
    weights = np.kron(sides[1], sides[0]) if spacing > 1 else np.empty((0, len(x)))
    return np.array(
        [[*weights, np.ones_like(x), place] for place in (x, y, 0 * x, 0 * x, 0 * x)], np.float32
    )


class _Interpolator:
    """Finds where one plane's samples come from, given the nodes of its tiles."""

    def __init__(
        self, nodes: Array, corners: tuple[Array, Array], step: Pair, matrix: Array
    ) -> None:
        count, tiles, known = nodes.shape
        per_unit = np.array([1 / step[0], 1 / step[1]] * 2 + [1], np.float32)[:count, None, None]
        self._inputs = np.zeros((count, tiles, known + 2), np.float32)
        np.multiply(nodes, per_unit, out=self._inputs[..., :-2])
        self._inputs[:2, :, -2], self._inputs[..., -1] = corners, 1
        self._matrix = matrix[:count, None]

    def fill(self, batch: slice, at_edge: bool) -> Array:
        inputs = self._inputs[:, batch]
        count, tiles, _ = inputs.shape

        def product(part: slice) -> Array:
            blocks = inputs.reshape(count, tiles // _BLOCK, _BLOCK, -1)[..., part]
            return np.asarray(blocks @ self._matrix[:, :, part]).reshape(count, tiles, -1)

        if self._matrix.shape[2] == 2:
            return np.asarray(inputs[..., :-2] + product(slice(-2, None)))
        if not at_edge:
            return product(slice(None))
        fields = product(slice(-2))
        fields *= (np.abs(fields) > _FLOORS[:count]).any(axis=0)
        fields += product(slice(-2, None))
        return fields
