"""Frames, the way that they are turned, and the matrices between their samples and RGB."""

from itertools import product

import numpy as np
import pytest

from vfx.core.color import BT709, BT2020, ColorSpace, gamut
from vfx.core.frame import Frame, Geometry, Orientation
from vfx.core.reshape import upright


def positions(grid):
    """The x and y of each of a plane's samples."""
    rows, columns = np.mgrid[: grid.height, : grid.width] + 0.5
    places = np.dstack([columns, rows]) * grid.step + grid.origin
    return places[..., ::-1] if grid.swap else places


@pytest.mark.parametrize("turns", list(product([False, True], repeat=3)))
def test_turning_a_frame_upright_leaves_each_luma_and_chroma_sample_in_its_place(turns):
    orientation = Orientation(*turns)
    luma = np.arange(24, dtype=np.uint8).reshape(4, 6)
    color = ColorSpace(BT709, subsampling=(2, 2), chroma_site=(0.5, 0.5))
    frame = Frame((luma, luma[:2, :3], luma[2:, 3:]), color, Geometry.of_stored(6, 4, orientation))
    turned = upright(frame)
    for old, new, *grids in zip(
        frame.planes, turned.planes, frame.grids, turned.grids, strict=True
    ):
        before, after = (positions(grid).reshape(-1, 2) for grid in grids)
        assert after[new.argsort(axis=None)] == pytest.approx(before[old.argsort(axis=None)])
        assert np.array_equal(orientation.store(new), old)


def test_red_has_the_samples_that_bt_709_gives():
    color = ColorSpace(BT709, full_range=False, depth=10)
    samples = color.rgb_to_samples(white=255) @ (255, 0, 0, 1)
    assert np.rint(samples).tolist() == [250, 409, 960]
    assert color.samples_to_rgb(white=255) @ (*samples, 1) == pytest.approx((255, 0, 0), abs=1e-6)


def test_red_lies_in_bt_2020_where_bt_2087_says():
    assert gamut(BT2020)[:, 0] == pytest.approx((0.6274, 0.0691, 0.0164), abs=1e-4)
