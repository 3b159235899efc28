"""Maps for a warp that only reads a texture, which OpenCV then does in place of the shader.

Such a texture is often flat for the most part, as rain's is. Tiles that see only that are skipped.
"""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

import cv2
import numpy as np

from vfx.core.color import Array
from vfx.core.frame import Frame, Grid
from vfx.effects.passes import MapLookup, Texture
from vfx.render.fusion import Step
from vfx.render.software.offset_grid import Maps

if TYPE_CHECKING:
    from vfx.render.gl.backend import Backend


_TILE = 8  # pixels, which fit around small drops more closely than the usual 16
_BATCH = 1920  # tiles at a time


def looked_up_maps(backend: "Backend", step: Step, frame: Frame) -> Iterator[Maps]:
    """Yield the maps of the tiles that move, for a step whose one pass has a `lookup`."""
    lookup, [texture] = step.first.pass_.hints.lookup, step.inputs.values()
    assert lookup and isinstance(texture, Texture)
    # The texture is held, so that its id is not given to another.
    key = "channels", id(texture.data)
    channels, _ = backend.cached(key, lambda: (cv2.split(texture.data), texture))
    tile_counts = [math.ceil(side / _TILE) for side in frame.size]
    planes = [
        _PlaneLookup(lookup, texture, grid, tile_counts, shrink)
        for grid, shrink in zip(frame.grids[:2], frame.shrinks, strict=False)
    ]

    reach = planes[0].reach
    near_key = "near a push", id(texture.data), texture.repeat, reach
    near_a_push = backend.cached(near_key, partial(_near_a_push, texture, reach))[0]
    rows, columns = np.nonzero(planes[0].at_tile_centers(near_a_push))
    for start in range(0, len(rows), _BATCH):
        places = rows[start : start + _BATCH], columns[start : start + _BATCH]
        mix = step.first.effect.mix
        yield Maps(*places, [plane.strip(channels, *places, mix) for plane in planes])


def _near_a_push(texture: Texture, reach: tuple[int, int]) -> tuple[Array, Texture]:
    """Return 1 for the texels within `reach` of one that is not 0, and the texture to hold."""
    pushes = np.logical_or(texture.data[..., 0], texture.data[..., 1]).astype(np.uint8)
    across, down = reach
    framed = cv2.copyMakeBorder(pushes, down, down, across, across, _border(texture))
    grown = cv2.dilate(framed, np.ones((2 * down + 1, 2 * across + 1), np.uint8))
    return grown[down:-down, across:-across], texture


def _border(texture: Texture) -> int:
    return cv2.BORDER_WRAP if texture.repeat else cv2.BORDER_REPLICATE


class _PlaneLookup:
    """Where one plane's samples lie in the texture. Its lists are for across and for down."""

    def __init__(
        self,
        lookup: MapLookup,
        texture: Texture,
        grid: Grid,
        tile_counts: list[int],
        shrink: tuple[int, int],
    ) -> None:
        self._border = _border(texture)
        self._axes = (1, 0) if grid.swap else (0, 1)  # of the picture and the texture
        self._samples, self._texels, self._gains, reach = [], [], [], [0, 0]
        for stored, axis in enumerate(self._axes):
            side, step = texture.data.shape[1 - axis], grid.step[stored]
            samples = np.arange(tile_counts[stored] * _TILE // shrink[stored])
            places = grid.origin[stored] + (samples + 0.5) * step
            texels = (lookup.scale[axis] * places + lookup.shift[axis]) * side - 0.5
            texels = texels % side if texture.repeat else texels.clip(0, side - 1)
            self._samples.append(samples.astype(np.float32).reshape(tile_counts[stored], -1))
            self._texels.append(texels.astype(np.float32).reshape(tile_counts[stored], -1))
            self._gains.append(lookup.gain[axis] / step)
            half_tile = abs(lookup.scale[axis] * side * step) * _TILE / 2
            reach[axis] = min(math.ceil(half_tile + 0.5), side)
        self.reach = reach[0], reach[1]  # the texels from a tile's centre that its samples read

    def at_tile_centers(self, image: Array) -> Array:
        """Return an image of the texture's size, read at the centre of each tile."""
        by_stored_axes = image if self._axes[0] == 0 else image.T
        columns, rows = (np.rint(each[:, _TILE // 2]).astype(int) for each in self._texels)
        return np.asarray(by_stored_axes.take(rows, 0, mode="wrap").take(columns, 1, mode="wrap"))

    def strip(self, channels: Sequence[Array], rows: Array, columns: Array, mix: float) -> Array:
        """Return the maps of some tiles."""
        texels = _spread(self._texels, rows, columns)
        fields = _spread(self._samples, rows, columns)
        u, v = texels[self._axes[0]], texels[self._axes[1]]
        for field, axis, gain in zip(fields, self._axes, self._gains, strict=True):
            pushes = cv2.remap(channels[axis], u, v, cv2.INTER_LINEAR, borderMode=self._border)
            cv2.scaleAdd(pushes, gain * mix, field, field)
        return fields


def _spread(values: list[Array], rows: Array, columns: Array) -> Array:
    """Return as two strips the values that go with each sample's column and with its row."""
    across, down = values
    strips = np.empty((2, down.shape[1], len(rows), across.shape[1]), np.float32)
    strips[0] = across.take(columns, axis=0)
    strips[1] = down.take(rows, axis=0).T[..., None]
    return strips.reshape(2, down.shape[1], -1)
