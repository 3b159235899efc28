"""Which tiles of a plane an effect touches. Only those are drawn."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vfx.core.color import Array
from vfx.core.frame import Grid
from vfx.effects.passes import Area


class Tiling(NamedTuple):
    grid: Grid
    run: int  # samples in a fragment
    side: int  # fragments along a tile's side

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns of tiles."""
        return -(-self.grid.height // self.side), -(-self.grid.width // (self.side * self.run))

    @property
    def total(self) -> int:
        return self.shape[0] * self.shape[1]

    @property
    def extent(self) -> tuple[int, int]:
        """A target's size in fragments: whole tiles, since a point is clipped by its centre."""
        return self.shape[1] * self.side, self.shape[0] * self.side

    def touched(self, areas: Sequence[Area]) -> tuple[Array, Array]:
        """Every pair of a tile and an area that meet, as two arrays of indexes."""
        rows, columns = self.shape
        (left, top), (across, down) = self.grid.origin, self.grid.step
        x, y, half_width, half_height, is_round, hole = np.array(areas, float).T[..., None]
        if self.grid.swap:
            x, y, half_width, half_height = y, x, half_height, half_width
        wide, tall = across * self.side * self.run, down * self.side
        x, y = (x - left) / wide, (y - top) / tall
        half_width, half_height = half_width / abs(wide), half_height / abs(tall) + 1e-12

        # In each row of tiles an ellipse covers a chord, less the chord of its hole.
        gap = np.abs(np.arange(rows) + 0.5 - y)
        nearest, farthest = np.maximum(gap - 0.5, 0) / half_height, (gap + 0.5) / half_height
        outer = half_width * np.sqrt(np.maximum(1 - is_round * nearest**2, 0))
        inner = half_width * np.sqrt(np.maximum(hole**2 - farthest**2, 0))
        cut = np.ceil(x - inner)
        starts = np.stack([np.floor(x - outer), np.maximum(np.floor(x + inner), cut)])
        ends = np.stack([cut, np.ceil(x + outer)])
        starts, ends = starts.clip(0, columns).astype(int), ends.clip(0, columns).astype(int)
        counts = (np.maximum(ends - starts, 0) * (nearest < 1)).ravel()

        firsts = (starts + np.arange(rows) * columns).ravel()
        tiles = np.repeat(firsts - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())
        return tiles, np.repeat(np.arange(counts.size) // rows % len(areas), counts)

    def covered(self, coverage: Array) -> Array:
        """For each tile, whether a coverage on the same grid is anywhere above 0 in it."""
        tall, wide = self.side, self.side * self.run
        whole = len(coverage) // tall * tall
        bands = coverage[:whole].reshape(-1, tall, coverage.shape[1]).max(axis=1, initial=0)
        if whole < len(coverage):
            bands = np.vstack([bands, coverage[whole:].max(axis=0)])
        found = np.maximum.reduceat(bands, np.arange(0, coverage.shape[1], wide), axis=1)
        return np.asarray(found.ravel() > 0)

    def lists(self, tiles: Array, instances: Array, width: int) -> Array:
        """The table that a shader reads: each tile's range of entries, and then the entries."""
        total = self.total
        entries = np.zeros((-(-(total + len(tiles)) // width) * width, 2), np.int32)
        counts = np.bincount(tiles, minlength=total)
        entries[:total, 1] = total + np.cumsum(counts)
        entries[:total, 0] = entries[:total, 1] - counts
        entries[total : total + len(tiles), 0] = instances[np.argsort(tiles, kind="stable")]
        return entries.reshape(-1, width, 2)
