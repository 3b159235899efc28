"""A warp's offsets as maps for OpenCV, on the tiles that it touches.

The shader gives the offsets. Where the warps are smooth it gives them only at nodes a few pixels
apart, and cubics fill in the rest.
"""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from vfx.core.color import Array
from vfx.core.frame import Frame, Grid
from vfx.effects.passes import TOLERANCE
from vfx.render.software.plane_pass import PlanePass
from vfx.render.tiles import Tiling

TILE = 16
BATCH = 480  # tiles at a time, so that their maps stay in the processor's cache
_BAND = 4  # rows of tiles in a box
_GAP = 6  # untouched columns of tiles that cost less to resample than another box does
_BLOCK = 32  # tiles in one product, which is then too small for BLAS to wake its spinning threads
# Interpolation leaves up to this much where there should be nothing: x, y, their spread, light.
_FLOORS = np.array([2 * TOLERANCE] * 4 + [0.004], np.float32)[:, None, None]


class Maps(NamedTuple):
    """Where the samples of some tiles come from.

    With slices of rows and columns the tiles are a box of the picture. With arrays they are picked
    from anywhere, and lie side by side in a strip.
    """

    rows: slice | Array
    columns: slice | Array
    # For full-size planes and then for chroma, an image for each field. The fields are x and y,
    # then the x and y of any spread, then any light.
    fields: list[Array]


def maps_of(offsets: PlanePass, spacing: int) -> Iterator[Maps]:
    """Yield the maps of the touched tiles in batches, from nodes that are `spacing` pixels apart."""
    tiling = Tiling(offsets.frame.grids[0], 1, TILE)
    touched = offsets.touched(tiling).reshape(tiling.shape) > 0
    if not touched.any():
        return
    if spacing == 1:
        yield from _exact_maps(offsets, touched)
        return
    nodes = offsets.offsets(_node_grid(tiling, spacing))
    interpolators = [
        _Interpolator(offsets.frame, index, tiling, spacing)
        for index in range(len(offsets.frame.grids[:2]))
    ]
    per_tile = TILE // spacing
    if touched.all() and np.logical_or(nodes[..., 0], nodes[..., 1]).all():
        yield from _whole_maps(nodes, per_tile, interpolators)
    else:
        yield from _tile_maps(nodes, per_tile, interpolators, touched)


def _exact_maps(offsets: PlanePass, touched: Array) -> Iterator[Maps]:
    """Yield boxes around the touched tiles, in which the shader gives every sample's offset."""
    frame, planes = offsets.frame, []
    for index, shrink in enumerate(frame.shrinks[:2]):
        height, width = len(touched) * TILE // shrink[1], touched.shape[1] * TILE // shrink[0]
        grid = frame.grids[index]._replace(width=width, height=height)
        plane_pass = PlanePass(offsets.backend, offsets.picture, offsets.steps, [index], True)
        planes.append((plane_pass.offsets(grid), _to_samples(grid), shrink))
    for rows, columns in _boxes(touched):
        all_fields = []
        for values, to_samples, shrink in planes:
            down, across = samples_in(rows, shrink[1]), samples_in(columns, shrink[0])
            fields = np.ascontiguousarray(values[down, across].transpose(2, 0, 1))
            fields *= to_samples[: len(fields), None, None]
            fields[0] += np.arange(across.start, across.stop, dtype=np.float32)
            fields[1] += np.arange(down.start, down.stop, dtype=np.float32)[:, None]
            all_fields.append(fields)
        yield Maps(rows, columns, all_fields)


def _boxes(touched: Array) -> Iterator[tuple[slice, slice]]:
    """Yield the rows and columns of boxes that together hold all the touched tiles."""
    for top in range(0, len(touched), _BAND):
        band = touched[top : top + _BAND]
        columns = np.flatnonzero(band.any(axis=0))
        for run in np.split(columns, np.flatnonzero(np.diff(columns) > _GAP + 1) + 1):
            if len(run):
                yield slice(top, top + len(band)), slice(int(run[0]), int(run[-1]) + 1)


def samples_in(tiles: slice, shrink: int) -> slice:
    """Return the rows of a plane that lie in some rows of tiles, or the columns."""
    return slice(tiles.start * TILE // shrink, tiles.stop * TILE // shrink)


def _whole_maps(nodes: Array, per_tile: int, planes: list["_Interpolator"]) -> Iterator[Maps]:
    """Yield the maps of a picture that moves everywhere, in bands."""
    by_column = sliding_window_view(nodes, per_tile + 1, axis=1)[:, ::per_tile]
    row_count, column_count = len(nodes) // per_tile, by_column.shape[1]
    for top in range(0, row_count, _BAND):
        rows, columns = slice(top, min(top + _BAND, row_count)), slice(0, column_count)
        lines = by_column[rows.start * per_tile : rows.stop * per_tile + 1]
        band = np.ascontiguousarray(lines.transpose(2, 0, 1, 3))
        yield Maps(rows, columns, [plane.band(band, rows.start) for plane in planes])


def _tile_maps(
    nodes: Array, per_tile: int, planes: list["_Interpolator"], touched: Array
) -> Iterator[Maps]:
    """Yield the maps of the touched tiles, in strips."""
    rows, columns = np.nonzero(touched)
    windows = sliding_window_view(nodes, (per_tile + 1, per_tile + 1), (0, 1))
    by_tile = windows[rows * per_tile, columns * per_tile].transpose(1, 2, 0, 3)
    by_tile = np.ascontiguousarray(by_tile)
    # A tile that has a node at rest may hold samples that no warp reaches.
    node_moves = np.asarray(by_tile.any(axis=0))
    is_on_edge = ~node_moves.all(axis=(0, 2))
    for at_edge in (True, False):
        chosen = np.flatnonzero(is_on_edge == at_edge)
        # Tiles are repeated to fill the last block.
        chosen = np.resize(chosen, math.ceil(len(chosen) / _BLOCK) * _BLOCK)
        for start in range(0, len(chosen), BATCH):
            batch = chosen[start : start + BATCH]
            strip, places = by_tile.take(batch, axis=2), (rows[batch], columns[batch])
            yield Maps(*places, [plane.strip(strip, *places, at_edge) for plane in planes])


def _node_grid(tiling: Tiling, spacing: int) -> Grid:
    """Return the grid of every `spacing`th pixel of the tiles, and of their far borders."""
    (left, top), (step_x, step_y) = tiling.grid.origin, tiling.grid.step
    shift = (1 - spacing) / 2  # puts the first node on the first pixel
    return tiling.grid._replace(
        width=tiling.shape[1] * TILE // spacing + 1,
        height=tiling.shape[0] * TILE // spacing + 1,
        origin=(left + shift * step_x, top + shift * step_y),
        step=(step_x * spacing, step_y * spacing),
    )


def _to_samples(grid: Grid) -> Array:
    """Return for each field the factor from picture heights to a grid's samples."""
    per_x, per_y = 1 / grid.step[0], 1 / grid.step[1]
    return np.array([per_x, per_y, per_x, per_y, 1], np.float32)


class _Axis(NamedTuple):
    """How one plane's samples and the nodes lie in the tiles, across or down."""

    weights: Array  # by a tile's nodes and its samples
    samples: Array  # their places, by column or row of tiles
    nodes: Array  # likewise, and counted in samples


@lru_cache(maxsize=32)
def _axis(tile_count: int, spacing: int, site: float, shrink: int) -> _Axis:
    samples = np.arange(tile_count * TILE // shrink, dtype=np.float32).reshape(tile_count, -1)
    pixels = np.arange(tile_count)[:, None] * TILE + np.arange(0, TILE + 1, spacing)
    nodes = ((pixels + 0.5 - site) / shrink).astype(np.float32)
    return _Axis(_cubic_weights(spacing, site, shrink), samples, nodes)


def _cubic_weights(spacing: int, site: float, shrink: int) -> Array:
    """Return Lagrange's weights along one side of a tile, by node and sample."""
    node_count = TILE // spacing + 1
    sample_count = TILE // shrink
    taps = min(node_count, 4)
    weights = np.zeros((node_count, sample_count), np.float32)
    for sample in range(sample_count):
        position = (site - 0.5 + shrink * sample) / spacing  # in nodes
        first = min(max(int(position) - 1, 0), node_count - taps)
        near = range(first, first + taps)
        for node in near:
            factors = [(position - other) / (node - other) for other in near if other != node]
            weights[node, sample] = math.prod(factors)
    return weights


class _Interpolator:
    """Finds where one plane's samples come from.

    It takes offsets by field, line of nodes, tile and node along the line. It fills in along each
    line, and then between the lines. Cubics keep a ramp, so the samples' own places need only be
    added at the nodes.
    """

    def __init__(self, frame: Frame, index: int, tiling: Tiling, spacing: int) -> None:
        site = frame.color.chroma_site if index else (0.5, 0.5)
        self._across, self._down = (
            _axis(tiling.shape[1 - axis], spacing, site[axis], frame.shrinks[index][axis])
            for axis in (0, 1)
        )
        self._to_samples = _to_samples(frame.grids[index])[:, None, None, None]
        self._line_height = spacing / frame.shrinks[index][1]

    def band(self, offsets: Array, first_row: int) -> Array:
        """Return the maps of whole rows of tiles, in which neighbours share a line of nodes."""
        field_count, line_count = offsets.shape[:2]
        nodes = offsets * self._to_samples[:field_count]
        heights = np.arange(line_count, dtype=np.float32) * self._line_height
        nodes[0] += self._across.nodes
        nodes[1] += self._down.nodes[first_row, 0] + heights[:, None, None]
        lines = (nodes @ self._across.weights).reshape(field_count, line_count, -1)
        weights = self._down.weights.T
        height, per_row = len(weights), weights.shape[1] - 1
        fields = np.empty((field_count, line_count // per_row, height, lines.shape[2]), np.float32)
        for row in range(fields.shape[1]):
            np.matmul(weights, lines[:, row * per_row : (row + 1) * per_row + 1], fields[:, row])
        return fields.reshape(field_count, -1, lines.shape[2])

    def strip(self, offsets: Array, rows: Array, columns: Array, at_edge: bool) -> Array:
        """Return the maps of some tiles. `at_edge` drops the tiniest offsets."""
        nodes = offsets * self._to_samples[: len(offsets)]
        across, down = self._across, self._down
        if not at_edge:
            nodes[0] += across.nodes.take(columns, axis=0)
            nodes[1] += down.nodes.T.take(rows, axis=1)[..., None]
            return self._in_blocks(nodes)
        fields = self._in_blocks(nodes)
        fields *= (np.abs(fields) > _FLOORS[: len(fields)]).any(axis=0)
        fields[0] += across.samples.take(columns, axis=0).ravel()
        fields[1] += down.samples[rows, 0].repeat(across.samples.shape[1])
        fields[1] += down.samples[0, :, None]
        return fields

    def _in_blocks(self, nodes: Array) -> Array:
        field_count, line_count, tile_count, _ = nodes.shape
        blocks = tile_count // _BLOCK
        lines = (nodes @ self._across.weights).reshape(field_count, line_count, blocks, -1)
        weights = self._down.weights.T
        fields = np.empty((field_count, len(weights), *lines.shape[2:]), np.float32)
        np.matmul(weights, lines.swapaxes(1, 2), out=fields.swapaxes(1, 2))
        return fields.reshape(field_count, len(weights), -1)
