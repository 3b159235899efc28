"""What is kept of one person on one frame, and the files that a run of frames is cached in."""

import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from vfx.analysis.people.networks import Pose
from vfx.analysis.people.pictures import Crop, UprightFrame, resampled
from vfx.core import files
from vfx.core.color import Array
from vfx.values.people import BODY_POINTS

# Each body point is the mean of some of MediaPipe's landmarks. One that is repeated counts more.
_LANDMARKS = {
    "head": [0, 7, 7, 8, 8],
    "chest": [11, 11, 11, 12, 12, 12, 23, 24],
    "hips": [23, 24],
    "left_hand": [15, 17, 19],
    "right_hand": [16, 18, 20],
    "left_foot": [29, 31],
    "right_foot": [30, 32],
    "feet": [29, 30, 31, 32],
}
_CHEST = BODY_POINTS.index("chest")
_COLOR_BINS = 8


class Patch(NamedTuple):
    """The part of a matte that is not empty."""

    left: int
    top: int
    levels: Array


class Sighting(NamedTuple):
    """One person on one frame."""

    points: Array  # for each of BODY_POINTS: x, y, and the chance that it can be seen
    size: float  # about the height of the whole body
    area: int  # of the matte, in pixels
    colors: Array  # the square roots of a histogram of the clothes, which tell people apart
    corner: tuple[int, int]  # the left and top of the matte's patch
    png: bytes  # and its levels

    @classmethod
    def of(cls, pose: Pose, picture: UprightFrame, patch: Patch) -> "Sighting":
        points = np.array([pose.landmarks[_LANDMARKS[part]].mean(axis=0) for part in BODY_POINTS])
        size = pose.next_crop.side / 1.25
        x, y, _ = points[_CHEST]
        colors = _colors(pose, picture, Crop(x, y, size / 2))
        png = cv2.imencode(".png", patch.levels)[1].tobytes()
        area = np.count_nonzero(patch.levels)
        return cls(points, size, int(area), colors, (patch.left, patch.top), png)

    @property
    def chest(self) -> Array:
        return np.asarray(self.points[_CHEST, :2])

    def patch(self) -> Patch:
        levels = cv2.imdecode(np.frombuffer(self.png, np.uint8), cv2.IMREAD_GRAYSCALE)
        assert levels is not None
        return Patch(*self.corner, levels)


Chunk = Sequence[Sequence[Sighting]]  # for each of a run of frames, everyone on it


def _colors(pose: Pose, picture: UprightFrame, torso: Crop) -> Array:
    grid, size = torso.grid(32), (32, 32)
    rgb = resampled(picture.rgb, picture.grid(picture.rgb), grid, size)
    inside = resampled(np.ones((64, 64), np.uint8), picture.grid(np.empty((64, 64))), grid, size, 0)
    on_person = (resampled(pose.logits, pose.grid, grid, size, fill=-1) > 0) & (inside > 0)
    # The square root gives dark clothes as many bins as pale ones.
    levels = np.sqrt(rgb[on_person] / 255)
    # Each pixel is shared among the bins near it, so that a change of light moves little.
    centers = (np.arange(_COLOR_BINS) + 0.5) / _COLOR_BINS
    shares = np.exp(-0.5 * ((levels[..., None] - centers) * _COLOR_BINS / 0.5) ** 2)
    histogram = np.einsum("nr,ng,nb->rgb", *shares.transpose(1, 0, 2)).ravel()
    return np.asarray(np.sqrt(histogram / max(histogram.sum(), 1e-9)), np.float16)


def save_chunk(path: Path, chunk: Chunk) -> None:
    everyone = [sighting for frame in chunk for sighting in frame]
    with files.replacing(path) as partial, partial.open("wb") as stream:
        np.savez(
            stream,
            counts=[len(frame) for frame in chunk],
            points=np.array([each.points for each in everyone], np.float32),
            sizes=[each.size for each in everyone],
            areas=[each.area for each in everyone],
            colors=[each.colors for each in everyone],
            corners=[each.corner for each in everyone],
            lengths=[len(each.png) for each in everyone],
            pngs=np.frombuffer(b"".join(each.png for each in everyone), np.uint8),
        )


def load_chunk(path: Path) -> Chunk | None:
    """Return None for a file that is missing or damaged."""
    try:
        with path.open("rb") as stream, np.load(stream) as saved:
            arrays = dict(saved)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile):
        return None
    pngs = np.split(arrays["pngs"], np.cumsum(arrays["lengths"], dtype=int))
    columns = (arrays[name] for name in ("points", "sizes", "areas", "colors", "corners"))
    everyone = (
        Sighting(points, float(size), int(area), colors, tuple(corner.tolist()), png.tobytes())
        for points, size, area, colors, corner, png in zip(*columns, pngs, strict=False)
    )
    return [[next(everyone) for _ in range(count)] for count in arrays["counts"]]
