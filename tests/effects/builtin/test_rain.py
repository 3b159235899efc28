import cv2
import numpy as np
import pytest
import reference as ref
from kit import planes_clip, raw, render, texture

import vfx

WIDTH, HEIGHT = 400, 300
X, Y = ref.centers(WIDTH, HEIGHT)
LARGE = "rain size=0.1 fog=0 shine=0"


def drops_in(picture):
    """The rows and columns of each large drop, on a picture whose green is 1 less its blue.

    Shading scales all the channels alike, so only a lens changes the ratio of those two.
    """
    seen = picture[..., 1] / (picture[..., 1] + picture[..., 2])
    count, labels = cv2.connectedComponents((np.abs(seen - Y) > 0.02).astype(np.uint8))
    drops = (np.nonzero(labels == label) for label in range(1, count))
    return seen, [drop for drop in drops if len(drop[0]) > 120]


def heights():
    return np.dstack([Y, Y, 1 - Y]).astype(np.float32)


def test_a_drop_shows_the_scene_upside_down():
    seen, drops = drops_in(render(LARGE, heights(), 1))
    middling = [(rows, columns) for rows, columns in drops if 100 < rows.mean() < 200]
    assert len(middling) >= 3
    for rows, columns in middling:
        heights_seen, is_upper = seen[rows, columns], rows < rows.mean()
        assert heights_seen[is_upper].mean() > heights_seen[~is_upper].mean() + 0.05


def test_drops_slide_down_each_at_its_own_pace_while_others_rest():
    with vfx.Renderer(LARGE) as renderer:
        moves = []
        for time in (1, 2, 3):
            before, after = (
                np.array(
                    [np.mean(drop, axis=1) for drop in drops_in(renderer.render(heights(), t))[1]]
                )
                for t in (time, time + 0.03)
            )
            nearest = np.linalg.norm(before[:, None] - after, axis=2).argmin(axis=1)
            moves += [
                down for down, across in after[nearest] - before if np.hypot(down, across) < 15
            ]
    moves = np.array(moves)
    sliding = moves[np.abs(moves) > 1]
    assert (np.abs(moves) < 0.2).sum() >= 5 and len(sliding) >= 4
    assert (sliding > 0).mean() > 0.75 and sliding.std() > 1


def test_fog_hides_detail_but_for_upright_trails():
    pixels = texture(WIDTH, HEIGHT, blur=0)
    got = render("rain fog=1 size=0.08", pixels, 2)
    clear = (np.abs(got - pixels.astype(int)).max(axis=2) < 2).astype(np.uint8)
    assert 0.01 < clear.mean() < 0.3
    upright, level = (cv2.erode(clear, np.ones(shape)).sum() for shape in ((25, 1), (1, 25)))
    assert upright > 100 and upright > 5 * level
    assert render("rain fog=1 amount=0", pixels).std() < 0.1 * pixels.std()


def test_more_rain_covers_more_and_none_changes_nothing():
    grey = np.full((HEIGHT, WIDTH, 3), 150, np.uint8)
    none, some, most = (
        (np.abs(render(f"rain fog=0 amount={amount}", grey, 1) - 150.0) > 2).mean()
        for amount in (0, 0.3, 1)
    )
    assert none == 0 and 0.02 < some < 0.6 * most


def test_speed_scales_time():
    pixels = texture(blur=3)
    assert ref.psnr(render("rain speed=2", pixels, 1), render("rain", pixels, 2)) > 55
    assert np.array_equal(render("rain speed=0", pixels, 5), render("rain", pixels, 0))


@pytest.mark.parametrize("loop", [0.5, 7])
def test_a_loop_has_no_seam(loop):
    pixels = texture(200, 150, blur=3)
    with vfx.Renderer(f"rain loop={loop}") as renderer:
        first, middle, last = (renderer.render(pixels, t) for t in (0, 0.4 * loop, loop - 1e-4))
    assert ref.psnr(first, middle) < 42 and ref.psnr(first, last) > 50


def test_alpha_is_kept_and_hidden_colours_stay_hidden():
    sprite = np.full((150, 200, 4), (200, 200, 200, 255), np.uint8)
    sprite[:, 100:] = (255, 0, 0, 0)
    got = render("rain amount=1 size=0.1", sprite, 1)
    assert np.array_equal(got[..., 3], sprite[..., 3])
    assert (got[:, :100, 0].astype(int) - got[:, :100, 1]).max() <= 2 and got[:, :100, 0].std() > 5


def test_drops_smaller_than_a_pixel_make_no_wild_values():
    got = render("rain size=0.2px", np.full((60, 80, 3), 0.5, np.float32), 1)
    assert got.min() > -0.1 and got.max() < 1.1


def test_video_is_not_taken_past_white():
    grey = np.full((60, 80), 128, np.uint8)
    source = planes_clip("in.mkv", [np.full((120, 160), 235, np.uint8), grey, grey])
    vfx.apply(source, "out.mkv", "rain size=0.2 fog=0", quality="lossless")
    luma = np.frombuffer(raw("out.mkv"), np.uint8)[: 120 * 160]
    assert luma.max() == 235 and luma.min() < 180


def test_light_above_white_is_not_clipped():
    got = render("rain fog=0", np.full((150, 200, 3), 4, np.float32), 1)
    assert np.median(got) == pytest.approx(4, abs=0.01) and got.min() > 0


def test_it_looks_the_same_at_any_resolution():
    scene = texture(60, 48, blur=4)
    small, large = (render("rain", cv2.resize(scene, None, fx=n, fy=n), 1) for n in (10, 30))
    assert ref.psnr(small, cv2.resize(large, (600, 480), interpolation=cv2.INTER_AREA)) > 33
