import cv2
import numpy as np
import pytest
import reference as ref
from kit import planes_clip, raw, render, split_420, texture

import vfx

WIDTH, HEIGHT = 300, 200
X, Y = ref.centers(WIDTH, HEIGHT)
AWAY = np.hypot(X - 0.75, Y - 0.5)


def flat(level, channels=3):
    return np.full((HEIGHT, WIDTH, channels), level, np.uint8)


def test_it_spreads_for_a_few_frames_and_then_stays():
    with vfx.Renderer("crack size=0.5") as renderer:
        frames = [renderer.render(flat(60), t) for t in (0, 0.05, 0.15, 7)]
    first, second, whole = (AWAY[(frame != 60).any(axis=2)].max() for frame in frames[:3])
    assert 0.05 < first <= 0.125 < second < whole and 0.45 < whole <= 0.51
    assert np.array_equal(frames[2], frames[3])


def test_the_lines_show_on_black_and_on_white_and_the_middle_is_crushed():
    on_black, on_white = (render("crack size=0.5 shine=0", flat(level), 1) for level in (0, 255))
    ring = (AWAY > 0.15) & (AWAY < 0.3)
    assert 0.03 < (on_black[ring] > 50).mean() < 0.3
    assert 0.02 < (on_white[ring] < 220).mean() < 0.3
    assert on_black[AWAY < 0.02].mean() > 120


def test_shards_shift_the_picture_in_steps_of_at_most_shift():
    places = np.dstack([X, Y, X]).astype(np.float32)
    moved, still = (
        render(f"crack size=0.9 shine=0 color=clear shift={shift}", places, 1)
        for shift in (0.03, 0)
    )
    unshaded = (still == places).all(axis=2)
    offsets = (moved - places)[..., :2]
    assert 0.025 < np.abs(offsets[unshaded]).max() <= 0.0301
    assert np.abs(offsets[unshaded & (AWAY > 0.62)]).max() < 1e-6
    inner = (unshaded & (AWAY < 0.25))[:, 1:]
    jumps = np.abs(np.diff(offsets[..., 0], axis=1))[inner & unshaded[:, :-1]]
    assert (jumps < 5e-4).mean() > 0.3 and jumps.max() > 0.02


def test_video_beyond_its_size_is_untouched(path):
    planes = [texture(640, 360, 1)[..., 0], *texture(320, 180, 2).transpose(2, 0, 1)]
    source = planes_clip("in.mkv", planes)
    vfx.apply(source, "out.mkv", "crack size=0.3 spread=0", quality="lossless")
    x, y = ref.centers(640, 360)
    away = np.hypot(x - 8 / 9, y - 0.5)
    changed = split_420(raw("out.mkv"), 640, 360)[0][0] != planes[0]
    assert changed[away < 0.15].mean() > 0.8 and not changed[away > 0.305].any()


def test_its_lines_leave_alpha_alone():
    sprite = texture(WIDTH, HEIGHT, 4)
    assert np.array_equal(render("crack size=0.5 shift=0", sprite, 1)[..., 3], sprite[..., 3])


def test_each_instance_has_its_own_pattern():
    with vfx.Renderer("crack size=0.5 start=0,2") as renderer:
        first, second = (renderer.render(flat(60), t) for t in (1, 3))
    assert np.array_equal(first, render("crack size=0.5", flat(60), 1))
    assert ref.psnr(first, second) < 30


def test_it_looks_the_same_at_any_resolution():
    small, large = (render("crack", np.full((n, n, 3), 90, np.uint8), 1) for n in (480, 1440))
    large = cv2.resize(large, (480, 480), interpolation=cv2.INTER_AREA)
    assert ref.psnr(small, large) > 30
    assert small.mean() == pytest.approx(large.mean(), abs=0.5)


def test_pixel_art_lines_are_unbroken_and_make_no_blob():
    black = np.zeros((90, 160, 3), np.uint8)
    got = render("crack filter=nearest size=0.45 shine=0 shift=0", black, 1)
    drawn = (got[..., 0] > 0).astype(np.uint8)
    lengths = cv2.connectedComponentsWithStats(drawn)[2][1:, cv2.CC_STAT_AREA]
    assert lengths[lengths > 15].sum() > 0.9 * drawn.sum()  # the rest are the dots at their tips
    assert 0.1 < drawn[35:55, 70:90].mean() < 0.5


def test_pixel_art_lines_fade_toward_their_tips():
    got = render("crack filter=nearest size=0.5 shine=0", flat(0), 1)[..., 0]
    assert got[AWAY < 0.1].max() > 210 and 20 < got[AWAY > 0.42].max() < 140


def test_the_borders_of_shards_are_not_jagged(path):
    ramp = np.dstack([X, X, X]).astype(np.float32) / 2
    line = "crack size=0.9 shine=0 color=clear shift={}"
    moved, still = (render(line.format(shift), ramp, 1)[..., 0] for shift in (0.1, 0))
    unshaded = (still == ramp[..., 0]) & (AWAY > 0.1) & (AWAY < 0.3)
    steps = np.abs(np.diff(moved, axis=1))[unshaded[:, 1:] & unshaded[:, :-1]]
    assert 0.01 < steps.max() < 0.05  # a bare border steps by up to 0.1
