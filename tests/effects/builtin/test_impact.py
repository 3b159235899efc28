import cv2
import numpy as np
import pytest
import reference as ref
from kit import clip, raw, render, texture

import vfx

WIDTH, HEIGHT = 480, 320
X, Y = ref.centers(WIDTH, HEIGHT)
PLAIN = "impact lines=0 burst=0"


def test_it_changes_three_frames_and_flips_once():
    source = clip("in.mkv", "-c:v ffv1", rate=30, seconds=0.5)
    vfx.apply(source, "out.mkv", "impact start=0.2", quality="lossless")
    before, after = (
        np.frombuffer(raw(name), np.uint8).reshape(15, -1) for name in (source, "out.mkv")
    )
    assert np.flatnonzero((before != after).any(axis=1)).tolist() == [6, 7, 8]
    likeness = np.corrcoef(after[6:9, : 96 * 64])
    assert 0.2 < likeness[0, 1] < 0.99 and likeness[1, 2] < -0.2


def test_nearest_gives_only_its_two_colours_and_keeps_alpha(path):
    pixels = texture(channels=4) | 1
    got = render("impact filter=nearest color=#ff2010 ink=#001040", pixels)
    assert set(map(tuple, got[..., :3].reshape(-1, 3))) == {(255, 32, 16), (0, 16, 64)}
    assert np.array_equal(got[..., 3], pixels[..., 3])


def test_invert_gives_the_negative():
    plain, inverted = (render(f"impact invert={word}", texture()) for word in ("false", "true"))
    assert np.abs(plain.astype(int) + inverted - 255).max() <= 1


@pytest.mark.parametrize(("ground", "subject"), [(5, 35), (60, 180), (250, 200)])
def test_a_subject_stands_out_however_the_shot_is_exposed(ground, subject):
    away = np.hypot(X - 0.75, Y - 0.5)
    pixels = np.where(away < 0.3, subject, ground).astype(np.uint8)[..., None].repeat(3, axis=2)
    got = render(PLAIN, pixels)
    inside = 255 * (subject > ground)
    assert (got[away < 0.29] == inside).all()
    assert (got[(away > 0.31) & (away < 0.5)] == 255 - inside).all()


def test_a_light_subject_on_light_ground_gets_a_contour():
    away = np.hypot(X - 0.75, Y - 0.5)
    pixels = np.where(away[..., None] < 0.2, (235, 210, 200), 215).astype(np.uint8)
    pixels[:, :100] = 20
    got = render(PLAIN, pixels)
    assert got[np.abs(away - 0.2) < 0.002].mean() < 30
    assert (got[(np.abs(away - 0.2) > 0.03) & (away < 0.3)] == 255).all()


@pytest.mark.parametrize("level", [0, 255])
def test_speed_lines_point_at_the_centre_and_leave_it_clear(level):
    pixels = np.full((HEIGHT, WIDTH, 3), level, np.uint8)
    got = render("impact center=0.3,0.4 burst=0 size=0.2", pixels)[..., 0].astype(np.float32)
    across, down = X - 0.45, Y - 0.4
    away = np.hypot(across, down)
    slope_x, slope_y = cv2.Scharr(got, -1, 1, 0), cv2.Scharr(got, -1, 0, 1)
    along, around = slope_x * across + slope_y * down, slope_y * across - slope_x * down
    assert np.abs(along).sum() < 0.15 * np.abs(around).sum()
    assert 0.05 < np.abs(got - level)[away > 0.7].mean() / 255 < 0.7
    assert np.abs(got - level)[away < 0.15].max() == 0


def test_darkness_adds_ink():
    light, even, dark = (
        render(f"{PLAIN} darkness={d}", texture(blur=3)).mean() for d in (-0.5, 0, 0.5)
    )
    assert light - 10 > even > dark + 10


def test_paper_is_reference_white_in_hdr():
    tags = "-color_trc smpte2084 -color_primaries bt2020 -colorspace bt2020nc -color_range tv"
    source = clip("in.mkv", f"-pix_fmt yuv420p10le -c:v ffv1 -frames:v 1 {tags}")
    vfx.apply(source, "out.mkv", "impact", quality="lossless")
    luma = np.frombuffer(raw("out.mkv"), np.uint16)[: 96 * 64]
    assert (luma.min(), luma.max()) == (64, 573)  # 203 nits is 58% of PQ's range


def test_it_looks_the_same_at_any_resolution():
    scene = texture(60, 48, blur=2)
    small, large = (render("impact", cv2.resize(scene, None, fx=n, fy=n)) for n in (10, 30))
    small, large = (
        cv2.resize(each, (150, 120), interpolation=cv2.INTER_AREA) for each in (small, large)
    )
    assert np.corrcoef(small.ravel(), large.ravel())[0, 1] > 0.97


def test_a_dark_subject_keeps_a_light_contour_against_leaves_that_sink_into_the_ink():
    pixels = (texture(WIDTH, HEIGHT, 1, blur=1) * np.array([0.4, 0.6, 0.2])).astype(np.uint8)
    pixels[240:] = 220
    away = np.hypot(X - 0.75, Y - 0.4)
    pixels[away < 0.15] = 8, 16, 60
    got = render(PLAIN, pixels)[..., 0]
    assert got[np.abs(away - 0.15) < 0.002].mean() > 200 and not got[away < 0.13].any()
    assert got[(away > 0.18) & (Y < 0.7)].mean() < 3


def test_a_sprite_keeps_its_face_under_the_star_and_the_lines():
    face = np.zeros((12, 12), bool)
    face[[0, -1]] = face[:, [0, -1]] = face[4, [3, 8]] = face[8, 4:8] = True
    pixels = np.full((90, 160, 3), (100, 170, 230), np.uint8)
    for left in (24, 74):
        pixels[39:51, left : left + 12] = np.where(face[..., None], (50, 30, 40), (250, 150, 130))
    got = render("impact filter=nearest", pixels)[39:51, :, 0]
    assert np.array_equal(got[:, 24:36] == 0, face) and np.array_equal(got[:, 74:86] == 0, face)
