"""A warp's offsets as maps for OpenCV, on a stack of the tiles that it touches.

The shader gives the offsets. Where the warps are smooth it gives them only at nodes a few pixels
apart, and cubics fill in the rest.
"""

import math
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
# A tile's inputs to the interpolation are its nodes, and then its corner and a 1.
_NODES = slice(-2)
_POSITION = slice(-2, None)


class Maps(NamedTuple):
    """Where the samples of some tiles come from."""

    rows: Array
    columns: Array
    # For full-size planes and then for chroma, by field, tile and sample. The fields are x and y,
    # then the x and y of any spread, then any light.
    fields: list[Array]


def maps_of(offsets: PlanePass, spacing: int) -> Iterator[Maps]:
    """Yield the maps of the touched tiles in batches, from nodes that are `spacing` pixels apart."""
    frame = offsets.frame
    tiling = Tiling(frame.grids[0], 1, TILE)
    tiles = np.flatnonzero(offsets.touched(tiling))
    if not len(tiles):
        return
    rows, columns = np.divmod(tiles, tiling.shape[1])
    if spacing == 1:
        nodes = _nodes_on_every_sample(offsets, tiling, rows, columns)
        is_on_edge = np.zeros(len(tiles), bool)
    else:
        coarse_nodes = _coarse_nodes(offsets, tiling, spacing, rows, columns)
        nodes = [coarse_nodes, coarse_nodes]  # chroma is interpolated from the same nodes
        # A tile that has a node at rest may hold samples that no warp reaches.
        node_moves = np.any(coarse_nodes, axis=0)
        is_on_edge = ~np.all(node_moves, axis=1)

    for at_edge in (True, False):
        chosen = np.flatnonzero(is_on_edge == at_edge)
        # Tiles are repeated to fill the last block.
        chosen = np.resize(chosen, math.ceil(len(chosen) / _BLOCK) * _BLOCK)
        interpolators = []
        for grid, shrink, values in zip(frame.grids, frame.shrinks, nodes, strict=False):
            site = (0.5, 0.5) if grid is frame.grids[0] else frame.color.chroma_site
            corners = columns[chosen] * TILE // shrink[0], rows[chosen] * TILE // shrink[1]
            matrix = _matrix(spacing, site, shrink)
            interpolators.append(_Interpolator(values[:, chosen], corners, grid.step, matrix))
        for start in range(0, len(chosen), _BATCH):
            batch = slice(start, start + _BATCH)
            fields = [interpolator.fill(batch, at_edge) for interpolator in interpolators]
            yield Maps(rows[chosen[batch]], columns[chosen[batch]], fields)


def _nodes_on_every_sample(
    offsets: PlanePass, tiling: Tiling, rows: Array, columns: Array
) -> list[Array]:
    """Return the offsets of every sample of some tiles, at full size and then for any chroma."""
    frame = offsets.frame
    nodes = []
    for index, (across, down) in enumerate(frame.shrinks[:2]):
        plane_pass = PlanePass(offsets.backend, offsets.picture, offsets.steps, [index], True)
        per_tile = TILE // across, TILE // down
        nodes.append(_nodes(plane_pass, frame.grids[index], tiling, per_tile, 0, rows, columns))
    return nodes


def _coarse_nodes(
    offsets: PlanePass, tiling: Tiling, spacing: int, rows: Array, columns: Array
) -> Array:
    """Return the offsets at every `spacing`th pixel of some tiles, and along their far borders."""
    left, top = tiling.grid.origin
    step_x, step_y = tiling.grid.step
    shift = (1 - spacing) / 2  # puts the first node on the first pixel
    grid = tiling.grid._replace(
        origin=(left + shift * step_x, top + shift * step_y),
        step=(step_x * spacing, step_y * spacing),
    )
    per_tile = TILE // spacing, TILE // spacing
    return _nodes(offsets, grid, tiling, per_tile, 1, rows, columns)


def _nodes(
    source: PlanePass,
    grid: Grid,
    tiling: Tiling,
    per_tile: Size,
    overlap: int,
    rows: Array,
    columns: Array,
) -> Array:
    """Return the offsets on `grid` by field, tile and node, for the tiles at `rows` and `columns`.

    Each tile also gets the first `overlap` lines of its neighbours' nodes, on its right and below.
    """
    across, down = per_tile
    tile_rows, tile_columns = tiling.shape
    width = tile_columns * across + overlap
    height = tile_rows * down + overlap
    offsets = source.offsets(grid._replace(width=width, height=height))
    field_count = offsets.shape[2]
    window = down + overlap, across + overlap
    windows = np.lib.stride_tricks.sliding_window_view(offsets, window, (0, 1))
    by_tile = windows[rows * down, columns * across]
    return np.ascontiguousarray(by_tile.swapaxes(0, 1)).reshape(field_count, len(rows), -1)


@lru_cache(maxsize=32)
def _matrix(spacing: int, site: Pair, shrink: Size) -> Array:
    """Return for each field the matrix from a tile's nodes, its corner and a 1 to its samples.

    The last two rows add each sample's own position. When there is a node on every sample,
    nothing is interpolated, and the matrix has only those two rows.
    """
    y, x = np.mgrid[: TILE // shrink[1], : TILE // shrink[0]].reshape(2, -1)
    weights: Array = np.empty((0, len(x)))
    if spacing > 1:
        across = _cubic_weights(spacing, site[0], shrink[0])
        down = _cubic_weights(spacing, site[1], shrink[1])
        weights = np.kron(down, across)
    ones = np.ones_like(x)
    zeros = np.zeros_like(x)
    positions = x, y, zeros, zeros, zeros  # spread and light are not positions
    return np.array([[*weights, ones, position] for position in positions], np.float32)


def _cubic_weights(spacing: int, site: float, shrink: int) -> Array:
    """Return Lagrange's weights along one side of a tile, by node and sample."""
    node_count = TILE // spacing + 1
    sample_count = TILE // shrink
    taps = min(node_count, 4)
    weights = np.zeros((node_count, sample_count))
    for sample in range(sample_count):
        position = (site - 0.5 + shrink * sample) / spacing  # in nodes
        first = min(max(int(position) - 1, 0), node_count - taps)
        near = range(first, first + taps)
        for node in near:
            factors = [(position - other) / (node - other) for other in near if other != node]
            weights[node, sample] = np.prod(factors)
    return weights


class _Interpolator:
    """Finds where one plane's samples come from, given the nodes of its tiles."""

    def __init__(
        self, nodes: Array, corners: tuple[Array, Array], step: Pair, matrix: Array
    ) -> None:
        field_count, tile_count, node_count = nodes.shape
        per_x, per_y = 1 / step[0], 1 / step[1]
        to_samples = np.array([per_x, per_y, per_x, per_y, 1], np.float32)[:field_count, None, None]
        self._inputs = np.zeros((field_count, tile_count, node_count + 2), np.float32)
        np.multiply(nodes, to_samples, out=self._inputs[..., _NODES])
        self._inputs[:2, :, -2] = corners
        self._inputs[..., -1] = 1
        self._matrix = matrix[:field_count, None]

    def fill(self, batch: slice, at_edge: bool) -> Array:
        """Return a batch's maps by field, tile and sample. `at_edge` drops the tiniest offsets."""
        inputs = self._inputs[:, batch]
        field_count, tile_count, _ = inputs.shape

        def product(part: slice) -> Array:
            blocks = inputs.reshape(field_count, tile_count // _BLOCK, _BLOCK, -1)[..., part]
            samples = np.asarray(blocks @ self._matrix[:, :, part])
            return samples.reshape(field_count, tile_count, -1)

        has_node_on_every_sample = self._matrix.shape[2] == 2
        if has_node_on_every_sample:
            return np.asarray(inputs[..., _NODES] + product(_POSITION))
        if not at_edge:
            return product(slice(None))
        fields = product(_NODES)
        fields *= (np.abs(fields) > _FLOORS[:field_count]).any(axis=0)
        fields += product(_POSITION)
        return fields
