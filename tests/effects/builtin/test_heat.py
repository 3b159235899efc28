import numpy as np
import pytest
import reference as ref
from kit import ROOT, load, render, texture

import vfx

SIDE = 400


def sideways_shift(line, time):
    """In picture heights, away from the borders."""
    x, y = ref.centers(SIDE, SIDE)
    places = np.dstack([x, y, x]).astype(np.float32)
    return (render(line, places, time) - places)[10:-10, 10:-10, 0]


def likeness(first, second):
    return np.corrcoef(first.ravel(), second.ravel())[0, 1]


@pytest.mark.parametrize("size", ["", "size=0.5"])
def test_the_shimmer_shows_and_is_fine_at_any_size(size):
    shift = sideways_shift(f"distort map=heat {size}", 1)[130:250, 130:250]
    assert 0.0007 < shift.std() < 0.002
    assert likeness(shift[4:], shift[:-4]) < 0.5


@pytest.mark.parametrize(("churn", "least", "most"), [(0, 0.95, 1), (1, 0.2, 0.85)])
def test_it_rises_and_churn_changes_it_on_the_way(churn, least, most):
    before, after = (sideways_shift(f"distort map=heat churn={churn}", t) for t in (1, 1.1))
    matches = {
        rise: likeness(np.roll(before, -rise, 0)[20:-20], after[20:-20]) for rise in range(-20, 21)
    }
    rise = max(matches, key=matches.get)
    assert rise == pytest.approx(0.1 * 0.8 / 3.7 * SIDE, abs=2)
    assert least < matches[rise] <= most


def test_with_no_churn_it_is_the_map_scrolling(demo_folder):
    line = (
        "distort map=heat churn=0 tile=1 scroll=0,-0.35 strength=0.025 "
        "mask=ellipse(0.26,0.16,0.36,0.5) mask_feather=0.15"
    )
    vfx.apply(demo_folder / "scene.png", "out.png", line, time=0.52, duration=2, size="128x")
    wanted = load(ROOT / "tests" / "golden" / "scrolling-heat.png", "RGB")
    assert ref.psnr(load("out.png", "RGB"), wanted) > 55


def test_it_blurs_in_its_plumes_and_stays_sharp_between_them():
    noise = texture(SIDE, SIDE, blur=0)
    got = render("distort map=heat strength=0.012", noise, 1)
    detail = got[..., 1].reshape(40, 10, 40, 10).std(axis=(1, 3)) / noise.std()
    assert np.quantile(detail, 0.15) < 0.25 and np.quantile(detail, 0.85) > 0.55


def test_on_pixel_art_whole_rows_slide_by_one_pixel_in_waves_that_rise(path):
    columns = np.tile(np.arange(64, dtype=np.uint8)[:, None], (56, 1, 3))
    before, after = (
        render("distort map=heat filter=nearest", columns, t)[:, 2:-2, 0] - np.arange(2, 62)
        for t in (1, 1.09)
    )
    assert not np.ptp(before, axis=1).any() and set(before[:, 0]) == {-1, 0, 1}
    assert likeness(before[2:], after[:-2]) > 0.8 > likeness(before[:-2], after[2:])
