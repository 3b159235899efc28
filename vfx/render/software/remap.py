"""Resampling warps with OpenCV, which takes a third of llvmpipe's time."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from vfx.core.color import BT709, Array, ColorSpace
from vfx.core.frame import Frame
from vfx.core.reshape import Size, as_samples
from vfx.effects.imaging.canvas import BORDERS
from vfx.effects.passes import Texture
from vfx.render.features import Features
from vfx.render.images import Drawn, Picture
from vfx.render.software import map_lookup
from vfx.render.software.division import Division, worth_keeping
from vfx.render.software.offset_grid import TILE, Maps, maps_of, samples_in
from vfx.render.software.plane_pass import PlanePass

if TYPE_CHECKING:
    from vfx.render.gl.backend import Backend


class Remapper:
    """Resamples pictures under warps, and keeps the maps of those that hold still."""

    def __init__(self, backend: "Backend") -> None:
        self._backend = backend
        self._key: Any = None
        self._inputs: list[Any] = []  # held, so that their ids are not given to others
        self._maps: list[Maps] = []

    def draw(self, picture: Picture, division: Division) -> Drawn:
        """The picture with a division's smooth warps on it."""
        warps, spacing = division.smooth, division.spacing
        frame = self._backend.frame_of(picture)
        offsets = PlanePass(self._backend, picture, warps, [0], offsets_only=True)
        features, edge = offsets.features, warps[0].first.effect.params.edge
        if division.is_affine and not (features.spreads or features.brightens):
            planes = _transformed(frame, offsets, edge)
        elif division.is_lookup:
            maps = map_lookup.looked_up_maps(self._backend, warps[0], frame)
            planes = _resampled(frame, features, edge, maps)
        elif worth_keeping(frame, warps):
            planes = _resampled(frame, features, edge, self._kept_maps(offsets, spacing))
        else:
            planes = _resampled(frame, features, edge, maps_of(offsets, spacing))
        if not planes:
            return Drawn(picture)
        # Maps that were kept touch no tile again, so all their effects count as shown.
        shown = offsets.shown or {call.effect.label for step in warps for call in step.calls}
        return Drawn(picture.with_arrays(planes), frozenset(shown))

    def _kept_maps(self, offsets: PlanePass, spacing: int) -> list[Maps]:
        inputs = [each for step in offsets.steps for each in step.inputs.values()]
        identities = [
            (id(each.data), each.repeat) if isinstance(each, Texture) else id(each.plane)
            for each in inputs
        ]
        key = offsets.frame.grids, offsets.shapes, offsets.rows, identities
        if key != self._key:
            self._maps = list(maps_of(offsets, spacing))
            self._key, self._inputs = key, inputs
        return self._maps


def _transformed(frame: Frame, offsets: PlanePass, edge: str) -> list[Array]:
    """Warps that are linear all over the picture need no map, only their offsets at three points."""
    full = frame.grids[0]
    reach = np.multiply(full.step, frame.size) / 2
    probes = full._replace(width=2, height=2, step=(reach[0], reach[1]))
    (first, across), (down, _) = offsets.offsets(probes).astype(float)
    slope = np.c_[across - first, down - first] / reach
    flags, planes = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, []
    for plane, grid in zip(frame.planes, frame.grids, strict=True):
        step = np.array(grid.step)
        corner = first + slope @ (grid.origin + step / 2 - full.origin - reach / 2)
        matrix = np.c_[np.eye(2) + slope * step / step[:, None], corner / step]
        planes.append(cv2.warpAffine(plane, matrix, grid[:2], None, flags, BORDERS[edge]))
    return planes


def _resampled(frame: Frame, features: Features, edge: str, batches: Iterable[Maps]) -> list[Array]:
    """The frame's planes with the mapped tiles resampled. There are none if no tile is mapped."""
    sizes = [(TILE // across, TILE // down) for across, down in frame.shrinks]
    border = BORDERS[edge]
    # Half floats are a seventh faster where the processor has them, and enough for eight bits.
    hint = cv2.ALGO_HINT_APPROX if frame.color.depth == 8 else cv2.ALGO_HINT_ACCURATE

    def tap(maps: Maps, index: int, side: int) -> Array:
        """A plane's tiles, from where red (1), green (0) or blue (-1) comes."""
        fields = maps.fields[min(index, 1)]
        x, y = fields[:2]
        if side > 0:
            x, y = fields[:2] + fields[2:4]
        elif side < 0:
            x, y = fields[:2] - fields[2:4]
        taken = cv2.remap(frame.planes[index], x, y, cv2.INTER_LINEAR, borderMode=border, hint=hint)
        return taken.reshape(*x.shape, -1)

    results: list[Array] = []
    for maps in batches:
        if not results:
            results = list(map(_in_whole_tiles, frame.planes, sizes))
        images = [tap(maps, index, 0) for index in range(len(sizes))]
        if features.spreads:
            images = _split(frame, images, partial(tap, maps), maps)
        if features.brightens:
            images = _brightened(frame, images, maps, features.rolls_off)
        for image, result, shrink in zip(images, results, frame.shrinks, strict=True):
            if image.dtype != result.dtype:
                image = as_samples(image, frame)
            _put_tiles(result, image, maps, shrink)
    return [
        new[: len(old), : old.shape[1]] for new, old in zip(results, frame.planes, strict=False)
    ]


def _brightened(frame: Frame, images: list[Array], maps: Maps, rolls_off: bool) -> list[Array]:
    """The tiles of each plane under the warps' light, as `brightened` in source.glsl has it."""
    color, results = frame.color, []
    weights = ColorSpace(BT709).from_rgb[0].astype(np.float32)
    luma = images[0] if color.yuv else (images[0][..., :3] @ weights)[..., None]
    luma = np.maximum((luma - np.float32(color.zeros[0])) / np.float32(color.spans[0]), 1e-4)
    for index, (image, (across, down)) in enumerate(zip(images, frame.shrinks, strict=True)):
        light = maps.fields[min(index, 1)][4][..., None]
        zero = np.float32(color.zeros[index])
        values = image - zero
        if rolls_off and color.depth != 32:
            level = luma[::down, ::across]
            most = np.maximum(np.float32(1 / color.white) - level, 1e-4) / level
            saturation = most / np.maximum(2 * light, most)  # 1 until half the room is used
            light = np.where(saturation < 1, most * (1 - saturation / 2), light)
            if not color.yuv:
                grey = level * np.float32(color.spans[0])
                values = grey + (values - grey) * saturation
            elif index:
                values *= saturation
        results.append(values * np.maximum(1 + light, 0) + zero)
    return results


def _put_tiles(plane: Array, image: Array, maps: Maps, shrink: Size) -> None:
    if isinstance(maps.rows, slice) and isinstance(maps.columns, slice):
        box = plane[samples_in(maps.rows, shrink[1]), samples_in(maps.columns, shrink[0])]
        box[:] = image.reshape(box.shape)
        return
    # One item for a tile's whole line copies far faster.
    tile_width = len(image) * shrink[1] // shrink[0]
    line = f"V{image[0, 0].nbytes * tile_width}"
    lines = plane.reshape(-1, len(image), plane[0].size).view(line)
    lines[maps.rows, :, maps.columns] = image.reshape(len(image), -1).view(line).T


def _in_whole_tiles(plane: Array, tile: Size) -> Array:
    """A copy of a plane, with room for the tiles that reach past its edge."""
    height, width = -(-len(plane) // tile[1]) * tile[1], -(-plane.shape[1] // tile[0]) * tile[0]
    result = np.empty((height, width, *plane.shape[2:]), plane.dtype)
    result[: len(plane), : plane.shape[1]] = plane
    return result


def _split(
    frame: Frame, green: list[Array], tap: Callable[[int, int], Array], maps: Maps
) -> list[Array]:
    """Take red and blue from their own places. Each is luma plus a part of one chroma plane.

    Each plane's change is found on its own grid and then resized, at half the exact way's cost.
    """
    color = frame.color
    if not color.yuv:
        green[0][..., 0], green[0][..., 2] = tap(0, 1)[..., 0], tap(0, -1)[..., 2]
        return green
    # Along an axis where chroma sits on a luma sample, that sample alone counts.
    sites = zip(color.subsampling, color.chroma_site, strict=True)
    across, down = (count if site == 0.5 else 1 for count, site in sites)
    # Nothing may change where there is no spread.
    spread = [np.logical_or(*fields[2:4])[..., None] for fields in maps.fields]
    before = [image.astype(np.float32) for image in green]
    (luma, blue, red), from_chroma = (image.copy() for image in before), np.zeros_like(before[1])
    for channel, chroma, side in ((0, 2, 1), (2, 1, -1)):
        gains = (color.from_rgb[:, channel] * color.spans / color.spans[0]).astype(np.float32)
        chroma_gain = np.float32(color.to_rgb[channel, chroma] * color.spans[0] / color.spans[1])
        by_luma = tap(0, side) - before[0]
        by_chroma = (tap(chroma, side) - before[chroma]) * chroma_gain
        near = np.ascontiguousarray(by_luma[::down, ::across])
        coarse = cv2.resize(near, blue.shape[1::-1], interpolation=cv2.INTER_AREA)[..., None]
        change = (coarse + by_chroma) * spread[1]
        luma += gains[0] * by_luma
        from_chroma += gains[0] * by_chroma
        blue += gains[1] * change
        red += gains[2] * change
    wide = cv2.resize(from_chroma, luma.shape[1::-1], interpolation=cv2.INTER_NEAREST)[..., None]
    return [luma + wide * spread[0], blue, red]
