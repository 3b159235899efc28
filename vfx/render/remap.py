"""Warps that cover most of the picture, where there is no GPU.

The shader still gives the offsets, but OpenCV does the resampling, in under half llvmpipe's time.
"""

import math
from typing import Any

import numpy as np

from vfx.color import Array
from vfx.render.sheet import Sheet

_SMALLEST = 200_000  # pixels; below this, importing OpenCV costs more than it saves
_COARSEST = 16


def suits(sheet: Sheet) -> bool:
    """Whether this pass's warps are broad and plain enough."""
    features, (width, height) = sheet.features, sheet.frame.size
    warps = sum(1 << bit for bit, shape in enumerate(sheet.shapes.values()) if shape.warps)
    plain = not (features.see_through or features.spreads or features.brightens or features.nearest)
    broad = width * height >= _SMALLEST and np.count_nonzero(sheet.wanted & warps) > 0.7 * len(
        sheet.wanted
    )
    return sheet.gl.software and plain and broad


class Remapper:
    """Keeps each grid's last offsets, because a map that holds still needs them only once."""

    def __init__(self) -> None:
        self._last: dict[Any, tuple[Any, list[Array], tuple[Array, int]]] = {}

    def draw(self, sheet: Sheet) -> list[Array]:
        import cv2

        pictures = [
            a
            for s in sheet.steps
            for a in (*s.layers.values(), *(t.data for t in s.textures.values()))
        ]
        repeats = [texture.repeat for step in sheet.steps for texture in step.textures.values()]
        rows = [rows.tobytes() for rows in sheet.rows.values()]
        grid = sheet.tiling.grid
        key = (grid, sheet.shapes, rows, repeats, [id(picture) for picture in pictures])
        if sheet.planes[0] not in self._last or self._last[sheet.planes[0]][0] != key:
            # Holding the pictures keeps their ids from being given to others.
            self._last[sheet.planes[0]] = key, pictures, self._offsets(sheet)
        offsets, rim = self._last[sheet.planes[0]][2]
        borders = {
            "mirror": cv2.BORDER_REFLECT,
            "clamp": cv2.BORDER_REPLICATE,
            "wrap": cv2.BORDER_WRAP,
        }
        border = borders[sheet.steps[0].lives[0].effect.checked["edge"]]
        method = cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP
        planes = (sheet.frame.planes[index] for index in sheet.planes)
        inside = np.s_[rim : rim + grid.height, rim : rim + grid.width]
        return [
            cv2.remap(p, offsets, np.empty(0), method, borderMode=border)[inside] for p in planes
        ]

    def _offsets(self, sheet: Sheet) -> tuple[Array, int]:
        """Each sample's offset, from as coarse a grid as the warps allow, and the spare rim.

        The rim is resampled and cut off after, because remap misreads a cropped view of a map.
        """
        import cv2

        grid = fine = sheet.tiling.grid
        grain = min(
            0 if step.layers else reach / abs(spacing)
            for step in sheet.steps
            for reach, spacing in zip(step.grain(grid.swap), grid.step, strict=True)
        )
        coarse = 2 ** int(math.log2(min(max(grain, 1), _COARSEST)))
        if coarse > 1:  # with a node to spare all round, so that the rim is interpolated too
            across, down = fine.step[0] * coarse, fine.step[1] * coarse
            grid = fine._replace(
                width=-(-fine.width // coarse) + 2,
                height=-(-fine.height // coarse) + 2,
                origin=(fine.origin[0] - across, fine.origin[1] - down),
                step=(across, down),
            )
        sheet.features = sheet.features._replace(run=2, offsets_only=True)
        sheet.lay_out(grid)
        target = sheet.gl.target(
            [sheet.gl.blank(f"offsets{sheet.planes[0]}", sheet.extent, 4, np.float32)]
        )
        target.clear()
        sheet.run(target, {})
        sheet.gl.finish()
        offsets = np.empty((sheet.extent[1], sheet.extent[0] * 2, 2), np.float32)
        target.read_into(offsets, components=4, dtype="f4")
        nodes = offsets[: grid.height, : grid.width]
        if coarse == 1:
            return np.ascontiguousarray(nodes), 0
        return cv2.resize(nodes - coarse, None, fx=coarse, fy=coarse), coarse
