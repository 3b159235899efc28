"""Resampling warps with OpenCV, where there is no GPU: it takes a third of llvmpipe's time."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from vfx.core.color import Array
from vfx.core.frame import Frame
from vfx.core.reshape import as_samples
from vfx.effects.moment import EVERYWHERE, Area
from vfx.render.features import LARGE, features_of
from vfx.render.gl.context import Gl
from vfx.render.passes import Step
from vfx.render.software.offset_grid import TILE, Maps, maps_of
from vfx.render.software.plane_pass import Sheet
from vfx.render.tiles import Tiling

_LARGEST_KEPT = 9_000_000  # pixels; above this, an offset for each takes too much memory


class Share(NamedTuple):
    """How a pass's warps are divided between OpenCV and the shader."""

    steps: Sequence[Step] = ()  # for OpenCV
    apart: int = 0  # the pixels between their nodes
    rough: Sequence[Area] = ()  # where the shader must draw all the warps over that


def share_of(gl: Gl, frame: Frame, warps: Sequence[Step]) -> Share:
    pixels, grid = frame.size[0] * frame.size[1], frame.grids[0]
    if not gl.software or pixels < LARGE or not warps:
        return Share()
    features = features_of(frame, warps)
    if features.see_through or features.nearest:
        return Share()
    across, down = map(abs, grid.step[:: -1 if grid.swap else 1])
    smooth, rough, finest = [], [], math.inf
    for step in warps:
        crowding = max(len(step.lives) / 4, 1) ** 0.25  # the misses of overlapping instances add up
        kept = Step([])
        for live, area in zip(step.lives, step.areas, strict=True):
            wide, tall = (0, 0) if step.layers else live.effect.grain(live.now)
            if (grain := min(wide / across, tall / down) / crowding) >= 2:
                kept.lives.append(live)
                kept.areas.append(area)
                finest = min(finest, grain)
            else:
                rough.append(area)
        smooth += [kept] * bool(kept.lives)
    if (
        rough
        and _steady(warps)
        and pixels <= _LARGEST_KEPT
        and not (features.spreads and features.yuv)
    ):
        return Share(warps, 1)
    if EVERYWHERE in rough:
        return Share()
    return Share(smooth, TILE if finest == math.inf else 4 if finest >= 4 else 2, rough)


def _steady(warps: Sequence[Step]) -> bool:
    return all(live.now.steady for step in warps for live in step.lives)


class Remapper:
    """Keeps the maps of warps that hold still."""

    def __init__(self, gl: Gl) -> None:
        self._gl = gl
        self._key: Any = None
        self._held: list[Array] = []
        self._maps: list[Maps] = []

    def draw(self, frame: Frame, warps: Sequence[Step], apart: int) -> Frame:
        sheet = Sheet(self._gl, frame, warps, [0], offsets_only=True)
        if apart == TILE and not (sheet.features.spreads or sheet.features.brightens):
            return _transformed(sheet)
        if not _steady(warps) or frame.size[0] * frame.size[1] > _LARGEST_KEPT:
            return _resampled(sheet, maps_of(sheet, apart))
        textures = [texture for step in warps for texture in step.textures.values()]
        held = [*(t.data for t in textures), *(a for s in warps for a in s.layers.values())]
        rows = [rows.tobytes() for rows in sheet.rows.values()]
        key = frame.grids, sheet.shapes, rows, [t.repeat for t in textures], list(map(id, held))
        if key != self._key:
            self._maps = list(maps_of(sheet, apart))
            self._key, self._held = key, held  # held, so that their ids are not given to others
        elif self._maps:
            for step in warps:
                for live in step.lives:
                    live.drawn = True
        return _resampled(sheet, self._maps)


def _border(sheet: Sheet) -> int:
    import cv2

    modes = {"mirror": cv2.BORDER_REFLECT, "clamp": cv2.BORDER_REPLICATE, "wrap": cv2.BORDER_WRAP}
    return modes[sheet.edge]


def _transformed(sheet: Sheet) -> Frame:
    """Warps that are linear all over the picture need no map, only their offsets at three points."""
    import cv2

    frame, full = sheet.frame, sheet.frame.grids[0]
    reach = np.multiply(full.step, frame.size) / 2
    probes = full._replace(width=2, height=2, step=(reach[0], reach[1]))
    sheet.touched(Tiling(probes, 1, 1))
    (first, across), (down, _) = sheet.offsets(probes).astype(float)
    slope = np.c_[across - first, down - first] / reach
    planes = []
    for plane, grid in zip(frame.planes, frame.grids, strict=True):
        step = np.array(grid.step)
        corner = first + slope @ (grid.origin + step / 2 - full.origin - reach / 2)
        matrix = np.c_[np.eye(2) + slope * step / step[:, None], corner / step]
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        planes.append(
            cv2.warpAffine(plane, matrix, grid[:2], flags=flags, borderMode=_border(sheet))
        )
    return frame.with_planes(planes)


def _resampled(sheet: Sheet, batches: Iterable[Maps]) -> Frame:
    import cv2

    frame, features, border = sheet.frame, sheet.features, _border(sheet)
    sizes = [(TILE // across, TILE // down) for across, down in frame.shrinks]

    # Half floats are a seventh faster where the processor has them, and enough for eight bits.
    hint = cv2.ALGO_HINT_APPROX if frame.color.depth == 8 else cv2.ALGO_HINT_ACCURATE

    def tap(maps: Maps, index: int, side: int) -> Array:
        """A plane's tiles, from where red (1), green (0) or blue (-1) comes."""
        fields = maps.fields[min(index, 1)]
        x, y = (
            (np.add if side > 0 else np.subtract)(fields[:2], fields[2:4]) if side else fields[:2]
        )
        taken = cv2.remap(frame.planes[index], x, y, cv2.INTER_LINEAR, borderMode=border, hint=hint)
        return taken.reshape(len(x), *sizes[index][::-1], -1)

    results: list[Array] = []
    for maps in batches:
        results = results or [
            _whole_tiles(plane, size) for plane, size in zip(frame.planes, sizes, strict=True)
        ]
        stacks = [tap(maps, index, 0) for index in range(len(sizes))]
        if features.spreads:
            stacks = _split(frame, stacks, partial(tap, maps), maps)
        for index, (stack, result) in enumerate(zip(stacks, results, strict=True)):
            if features.brightens:
                gain = np.maximum(1 + maps.fields[min(index, 1)][4], 0).reshape(*stack.shape[:3], 1)
                zero = np.float32(frame.color.zeros[index])
                stack = (stack - zero) * gain + zero
            if stack.dtype != result.dtype:
                stack = as_samples(stack, frame)
            line = f"V{stack[0, 0].nbytes}"  # one item for a tile's whole line copies far faster
            lines = result.reshape(-1, stack.shape[1], result[0].size).view(line)
            lines[maps.rows, :, maps.columns] = stack.reshape(*stack.shape[:2], -1).view(line)[
                ..., 0
            ]
    cropped = zip(results, frame.planes, strict=False)
    return (
        frame.with_planes(new[: len(old), : old.shape[1]] for new, old in cropped)
        if results
        else frame
    )


def _whole_tiles(plane: Array, size: tuple[int, int]) -> Array:
    height, width = (
        -(-side // tile) * tile for side, tile in zip(plane.shape, size[::-1], strict=False)
    )
    result = np.empty((height, width, *plane.shape[2:]), plane.dtype)
    result[: len(plane), : plane.shape[1]] = plane
    return result


def _split(
    frame: Frame, green: list[Array], tap: Callable[[int, int], Array], maps: Maps
) -> list[Array]:
    """Take red and blue from their own places. Each is luma plus a share of one chroma plane.

    Each plane's change is found on its own grid and then resized, at half the exact way's cost.
    """
    color = frame.color
    if not color.yuv:
        green[0][..., 0], green[0][..., 2] = tap(0, 1)[..., 0], tap(0, -1)[..., 2]
        return green
    import cv2

    # Along an axis where chroma sits on a luma sample, that sample alone counts.
    sites = zip(color.subsampling, color.chroma_site, strict=True)
    across, down = (count if site == 0.5 else 1 for count, site in sites)
    spread = [fields[2:4].any(axis=0) for fields in maps.fields]  # nothing else may change
    before = [stack.astype(np.float32) for stack in green]
    (luma, blue, red), from_chroma = (stack.copy() for stack in before), np.zeros_like(before[1])
    for channel, chroma, side in ((0, 2, 1), (2, 1, -1)):
        gains = (color.from_rgb[:, channel] * color.spans / color.spans[0]).astype(np.float32)
        share = np.float32(color.to_rgb[channel, chroma] * color.spans[0] / color.spans[1])
        by_luma = tap(0, side) - before[0]
        by_chroma = (tap(chroma, side) - before[chroma]) * share
        near = np.ascontiguousarray(by_luma[:, ::down, ::across]).reshape(-1, TILE // across)
        size = by_chroma.shape[2], len(by_chroma) * by_chroma.shape[1]
        change = (
            cv2.resize(near, size, interpolation=cv2.INTER_AREA).reshape(blue.shape) + by_chroma
        )
        change *= spread[1].reshape(blue.shape)
        luma += gains[0] * by_luma
        from_chroma += gains[0] * by_chroma
        blue += gains[1] * change
        red += gains[2] * change
    wide = cv2.resize(
        from_chroma.reshape(-1, blue.shape[2]),
        (TILE, len(luma) * TILE),
        interpolation=cv2.INTER_NEAREST,
    )
    return [luma + (wide.reshape(spread[0].shape) * spread[0]).reshape(luma.shape), blue, red]
