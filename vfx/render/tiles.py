"""Which tiles of a plane an effect touches. Only those are drawn."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from vfx.core.color import Array
from vfx.core.frame import Grid
from vfx.effects.passes import Area


class Tiling(NamedTuple):
    """A plane's division into tiles, which are numbered row by row."""

    grid: Grid
    run: int  # samples in a fragment
    side: int  # fragments along a tile's side

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and of columns of tiles."""
        rows = math.ceil(self.grid.height / self.side)
        columns = math.ceil(self.grid.width / (self.side * self.run))
        return rows, columns

    @property
    def total(self) -> int:
        return self.shape[0] * self.shape[1]

    @property
    def extent(self) -> tuple[int, int]:
        """A target's size in fragments: whole tiles, since a point is clipped by its centre."""
        return self.shape[1] * self.side, self.shape[0] * self.side

    def touched(self, areas: Sequence[Area]) -> tuple[Array, Array]:
        """Return every pair of a tile and an area that meet, as two arrays of indexes."""
        return self._touched(tuple(areas))

    @lru_cache(maxsize=16)  # noqa: B019
    def _touched(self, areas: tuple[Area, ...]) -> tuple[Array, Array]:
        """Most areas hold still from frame to frame."""
        rows, columns = self.shape
        starts, lengths = self._stretches(areas)
        first_tiles = (starts + np.arange(rows) * columns).ravel()
        lengths = lengths.ravel()
        area_of_stretch = np.arange(lengths.size) // rows % len(areas)

        # Each stretch is expanded into its tiles: its first one, plus 0, 1, 2 and so on.
        places_in_result = np.cumsum(lengths) - lengths
        tiles = np.repeat(first_tiles - places_in_result, lengths) + np.arange(lengths.sum())
        return tiles, np.repeat(area_of_stretch, lengths)

    def _stretches(self, areas: Sequence[Area]) -> tuple[Array, Array]:
        """Return the first column and the length of each stretch of tiles that an area touches.

        In each row an area has two, left and right of its hole. Both results are indexed by that
        side, then by area, then by row.
        """
        rows, columns = self.shape
        x, y, half_width, half_height, is_round, hole = np.array(areas, float).T[..., None]
        if self.grid.swap:
            x, y = y, x
            half_width, half_height = half_height, half_width

        # From here on, lengths are in tiles.
        left, top = self.grid.origin
        tile_width = self.grid.step[0] * self.side * self.run
        tile_height = self.grid.step[1] * self.side
        x = (x - left) / tile_width
        y = (y - top) / tile_height
        half_width = half_width / abs(tile_width)
        half_height = half_height / abs(tile_height) + 1e-12

        # In each row of tiles an ellipse covers a chord, less the chord of its hole.
        row_distance = np.abs(np.arange(rows) + 0.5 - y)
        nearest = np.maximum(row_distance - 0.5, 0) / half_height
        farthest = (row_distance + 0.5) / half_height
        half_chord = half_width * np.sqrt(np.maximum(1 - is_round * nearest**2, 0))
        half_hole = half_width * np.sqrt(np.maximum(hole**2 - farthest**2, 0))
        left_start = np.floor(x - half_chord)
        left_end = np.ceil(x - half_hole)
        right_start = np.maximum(np.floor(x + half_hole), left_end)
        right_end = np.ceil(x + half_chord)

        starts = np.stack([left_start, right_start]).clip(0, columns).astype(int)
        ends = np.stack([left_end, right_end]).clip(0, columns).astype(int)
        reaches_row = nearest < 1
        return starts, np.maximum(ends - starts, 0) * reaches_row

    def covered(self, coverage: Array, level: float = 0) -> Array:
        """Return for each tile whether a coverage on the same grid is anywhere above `level` in it."""
        height, width = coverage.shape[:2]
        tile_height = self.side
        tile_width = self.side * self.run
        whole_height = height // tile_height * tile_height
        row_maxima = coverage[:whole_height].reshape(-1, tile_height, width).max(axis=1, initial=0)
        if whole_height < height:
            row_maxima = np.vstack([row_maxima, coverage[whole_height:].max(axis=0)])
        tile_maxima = np.maximum.reduceat(row_maxima, np.arange(0, width, tile_width), axis=1)
        return np.asarray(tile_maxima.ravel() > level * np.iinfo(coverage.dtype).max)

    def lists(self, tiles: Array, instances: Array, width: int) -> Array:
        """Return the texture, `width` entries wide, that lists each tile's instances.

        It begins with an entry for each tile, which is the start and the end of that tile's list.
        The lists follow. `tiles` and `instances` are as `touched` gives them.
        """
        lists_start = self.total
        lists_end = lists_start + len(tiles)
        counts = np.bincount(tiles, minlength=self.total)
        ends = lists_start + np.cumsum(counts)
        entries = np.zeros((math.ceil(lists_end / width) * width, 2), np.int32)
        entries[:lists_start, 0] = ends - counts
        entries[:lists_start, 1] = ends
        entries[lists_start:lists_end, 0] = instances[np.argsort(tiles, kind="stable")]
        return entries.reshape(-1, width, 2)
