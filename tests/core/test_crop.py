"""Cropping a scaled frame."""

import numpy as np
import pytest

from vfx.core.color import BT709, ColorSpace
from vfx.core.crop import cropped
from vfx.core.frame import Frame, Geometry

WIDTH, HEIGHT = 320, 180


def waves(grid):
    """A pattern that is fixed to the picture, on a plane's samples."""
    x = grid.origin[0] + (np.arange(grid.width) + 0.5) * grid.step[0]
    y = grid.origin[1] + (np.arange(grid.height)[:, None] + 0.5) * grid.step[1]
    return 128 + 50 * np.sin(25 * x) + 50 * np.sin(20 * y)


@pytest.mark.parametrize(
    ("whole", "corner", "size"),
    [
        ((320, 180), (37, 0), (100, 180)),
        ((320, 180), (37.4, 0), (100, 180)),
        ((569, 320), (0, 0), (180, 320)),
        ((569, 320), (201.7, 0), (180, 320)),
        ((569, 320), (389, 0), (180, 320)),
        ((640, 360), (0, 100.5), (640, 100)),
        ((160, 90), (20.3, 0), (50, 90)),
    ],
)
def test_every_plane_shows_what_lies_in_the_box(whole, corner, size):
    planes = [np.zeros((HEIGHT // by, WIDTH // by), np.uint8) for by in (1, 2, 2)]
    color = ColorSpace(BT709, subsampling=(2, 2), chroma_site=(1, 1))
    frame = Frame(tuple(planes), color, Geometry.of(WIDTH / HEIGHT))
    frame = frame.with_planes(np.rint(waves(grid)).astype(np.uint8) for grid in frame.grids)
    part = cropped(frame, whole, corner, size, nearest=False)
    assert part.size == size
    assert part.geometry.box[:2] == pytest.approx(np.divide(corner, whole[1]))
    for plane, grid in zip(part.planes, part.grids, strict=True):
        assert np.abs(plane - waves(grid))[2:-2, 2:-2].mean() < 0.8
