import cv2
import numpy as np
import pytest
import reference as ref
from kit import ROOT, load, render, save, texture

import vfx

SKY = np.full((270, 480, 3), (150, 190, 230), np.uint8)
STILL = "intensity=0 wave_amplitude=0 foam=0 depth_fade=0 perspective=0 tint=clear"


@pytest.mark.parametrize(
    "pixels",
    [texture(blur=0), texture(channels=4, blur=0) | 1, texture(blur=0).astype(np.uint16) * 257],
)
def test_still_water_is_an_exact_mirror(pixels):
    got = render(f"water level=0.5 {STILL}", pixels, 1.3)
    assert np.array_equal(got, np.vstack([pixels[:32], pixels[31::-1]]))


def test_ripples_shift_the_reflection_by_at_most_half_the_intensity():
    x, y = ref.centers(200, 100)
    places = np.dstack([x, y, x]).astype(np.float32)
    got = render(
        "water level=0.5 intensity=0.1 chop=0 wave_amplitude=0 foam=0 perspective=0 tint=clear",
        places,
        1,
    )
    shift = (got - places)[50:, 10:-10, 0]
    assert 0.03 < np.abs(shift).max() <= 0.05
    assert np.abs(got[50:, :, 1] - (1 - y[50:])).max() < 1e-4


def test_nearest_water_brings_no_new_colour():
    pixels = texture() // 64 * 64
    got = render("water filter=nearest tint=clear foam=0 wave_amplitude=0.02", pixels, 0.7)
    assert not np.array_equal(got, pixels)
    assert set(map(tuple, got.reshape(-1, 3))) <= set(map(tuple, pixels.reshape(-1, 3)))


def test_a_padded_lake_lies_below_the_whole_picture():
    pixels = texture(320, 200)
    vfx.apply(save("in.png", pixels), "out.png", "water", pad=(0, 0, 100, 0))
    got = load("out.png")
    assert np.array_equal(got[:198, :, :3], pixels[:198])
    assert got[..., 3].min() == 255


def test_still_water_with_a_tint_is_one_even_mix():
    pixels = texture(blur=0)
    got = render(f"water level=0.5 {STILL.replace('clear', '#20406080')}", pixels, 1.3)
    mirror = pixels[31::-1].astype(float)
    assert np.abs(got[32:] - (mirror + ((32, 64, 96) - mirror) * 128 / 255)).max() < 1


def test_with_no_chop_and_a_hard_shore_it_is_a_swaying_mirror(demo_folder):
    line = "water chop=0 shore=0 tint=#17496640"
    vfx.apply(demo_folder / "scene.png", "out.png", line, time=0.12, duration=2, size="128x")
    wanted = load(ROOT / "tests" / "golden" / "swaying-water.png", "RGB")
    assert ref.psnr(load("out.png", "RGB"), wanted) > 50


@pytest.mark.usefixtures("path")
@pytest.mark.parametrize("tilt", [12, -30])
def test_tilted_water_mirrors_the_picture_in_its_own_line(tilt):
    x, y = ref.centers(160, 100)
    places = np.dstack([x, y, x]).astype(np.float32)
    got = render(f"water level=0.55 tilt={tilt} {STILL}", places)
    normal = np.array([-np.sin(np.radians(tilt)), np.cos(np.radians(tilt))])
    below = (places[..., :2] - (0.8, 0.55)) @ normal
    mirrored = places[..., :2] - 2 * below[..., None] * normal
    seen = (below > 0.01) & (np.abs(mirrored - (0.8, 0.5)) < (0.79, 0.49)).all(axis=2)
    assert np.abs(got[seen, :2] - mirrored[seen]).max() < 1e-3
    assert np.array_equal(got[below < -0.01], places[below < -0.01])


@pytest.mark.usefixtures("path")
def test_below_a_sloping_shore_reflections_hang_straight_down():
    x, y = ref.centers(160, 100)
    places = np.dstack([x, y, x]).astype(np.float32)
    got = render(f"water level=0.6 tilt=9 {STILL.replace('perspective=0', '')}", places)
    line = 0.6 + (x - 0.8) * np.tan(np.radians(9))
    seen = (y > line + 0.02) & (2 * line - y > 0.01)
    assert np.abs(got[..., :2] - np.dstack([x, 2 * line - y]))[seen].max() < 1e-3


def test_foam_does_not_shine_in_the_dark():
    assert render("water tint=clear", np.full_like(SKY, 10), 1).max() < 20


def test_a_tilted_lake_fills_the_margin():
    vfx.apply(save("in.png", texture()), "out.png", "water tilt=6", pad=(0, 0, 20, 0))
    assert load("out.png", "RGBA")[..., 3].min() == 255


def test_ripples_show_under_a_clear_sky_and_most_is_reflected_far_away():
    green = render("water glints=0 foam=0", SKY, 1)[..., 1].astype(float)
    assert green[185:].std(axis=1).min() > 4
    assert green[182:200].mean() > green[250:].mean() + 20


def test_glints_are_sparse_points_below_a_light_and_stop_at_white():
    sky = SKY.astype(np.float32) / 255
    sky[10:50, :80] = 1
    dull, bright = (render(f"water glints={glints}", sky, 1) for glints in (0, 1))
    gained = (bright - dull)[180:, :, 0]
    assert gained.min() > -1e-5
    below, beside = (gained[:, :80] > 0.2).mean(), (gained[:, 120:] > 0.2).mean()
    assert 0 < 4 * beside < below < 0.1
    assert bright.max() <= 1 + 1e-5


def test_dark_reflections_have_no_glints():
    sky = SKY.copy()
    sky[:40], sky[60:] = 255, 40
    assert np.array_equal(render("water glints=2", sky, 1), render("water glints=0", sky, 1))


def test_the_shore_has_no_bright_line():
    assert render("water", SKY, 1)[170:190, :, 1].mean(axis=1).max() < 192


@pytest.mark.parametrize("seed", range(3))
def test_a_sloping_shore_wanders_and_has_a_band_of_wet_ground(seed):
    line = f"water tilt=8 tint=red chop=0 foam=0 shore=0.03 seed={seed}"
    grey = render(line, np.full((270, 480, 3), 200, np.uint8)).astype(int)
    wet, water = (
        (grey[..., 1] < 190).argmax(axis=0),
        (grey[..., 0] - grey[..., 1] > 40).argmax(axis=0),
    )
    straight = 0.66 * 270 + (np.arange(480) - 240) * np.tan(np.radians(8))
    assert 2 < (water - straight).std() < 10
    assert np.median(water - wet) > 2


def test_it_looks_the_same_at_twice_the_size():
    small, large = (render("water", cv2.resize(SKY, (side, side)), 1) for side in (480, 960))
    shrunk = cv2.resize(large, (480, 480), interpolation=cv2.INTER_AREA)
    assert ref.psnr(small[316:], shrunk[316:]) > 32


def test_a_blend_mode_leaves_the_land_alone():
    got = render("water blend=add tilt=10", SKY, 1)
    assert np.array_equal(got[:170, 240:], SKY[:170, 240:])
    assert got[240:].mean() > SKY.mean() + 20
