import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

from vfx.effects.imaging import contours


@given(st.integers(1, 12), st.integers(1, 12), st.integers(0, 99))
def test_specks_are_removed_by_a_median_across_and_then_down(width, height, seed):
    image = np.random.default_rng(seed).integers(0, 256, (height, width), np.uint8)
    wanted = np.pad(image, 2, mode="edge")
    for axis in (1, 0):
        wanted = np.median(sliding_window_view(wanted, 5, axis), axis=2)
    assert np.array_equal(contours._without_specks(image), wanted)
