import numpy as np
import pytest
import reference as ref
from hypothesis import given
from hypothesis import strategies as st
from kit import planes_clip, raw, render, split_420, texture

import vfx

pytestmark = pytest.mark.usefixtures("path")
SHARE = st.floats(0, 1)


@given(
    st.integers(1, 130),
    st.integers(1, 90),
    SHARE,
    SHARE,
    SHARE,
    st.sampled_from([3, 4]),
    st.sampled_from([0, 0.5]),
)
def test_pixels_outside_the_ring_are_untouched(width, height, x, y, size, channels, aberration):
    pixels = np.random.default_rng(0).integers(0, 256, (height, width, channels), np.uint8)
    wave = vfx.Shockwave(
        center=(x, y), size=size, force=0.1, thickness=0.1, feather=0.05, aberration=aberration
    )
    across, down = ref.centers(width, height)
    d = np.hypot(across - x * width / height, down - y)
    outside = (d > size + 1e-5) | (d < size - 0.15 - 1e-5)
    got = render(wave, pixels)
    assert np.array_equal(got[outside], pixels[outside])
    if not aberration and channels == 3:  # and none inside it is skipped
        offset = ref.wave((x * width / height, y), size, 0.1, 0.1, 0.05)
        expected = ref.warped(ref.of_array(pixels), offset)(across, down)[..., :3] * 255
        assert np.abs(got - expected).max() < 2


def test_the_default_wave_neither_pops_nor_fringes():
    grey = texture(160, 90, 1).repeat(3, axis=2)
    with vfx.Renderer(vfx.Shockwave()) as renderer:
        frames = [renderer.render(grey, t) for t in (0, 0.01, 0.3, 0.99, 1)]
    change = [np.abs(frame - grey.astype(float)).mean() for frame in frames]
    assert change[0] == change[4] == 0
    assert max(change[1], change[3]) < change[2] / 20
    assert not np.ptp(frames[2], axis=2).any()


def changed(line, width=200, height=200):
    pixels = texture(width, height, blur=0)
    return (render(line, pixels) != pixels).any(axis=2)


def test_squash_flattens_the_ring():
    rows, columns = np.nonzero(changed("shockwave size=0.4 force=0.03 squash=0.5"))
    assert np.ptp(rows) / np.ptp(columns) == pytest.approx(0.5, abs=0.02)


def test_rings_trail_behind_the_first():
    line = "shockwave size=0.48 force=0.01 thickness=0.05 feather=0.05 rings={}"
    assert [np.argmax(changed(line.format(n))[100, 100:]) for n in (1, 3)] == pytest.approx(
        [76, 36], abs=1.5
    )


def test_hard_light_brightens_by_the_ring():
    got = render(
        "shockwave size=0.4 force=0 thickness=0.1 feather=0.1 light=0.5 hard=true",
        np.full((80, 120, 3), 100, np.uint8),
    )
    x, y = ref.centers(120, 80)
    assert (
        np.abs(
            got[..., 0] - 100 * (1 + 0.5 * ref.ring(np.hypot(x - 0.75, y - 0.5), 0.4, 0.1, 0.1))
        ).max()
        < 0.6
    )


@pytest.mark.parametrize(("feather", "aberration"), [(0.1, 0), (0.04, 0.4), (0.005, 0)])
def test_a_large_noisy_frame_is_accurate_in_the_ring_and_exact_outside(feather, aberration):
    """Large frames take another path without a GPU, which interpolates where it can."""
    size, wave = (1282, 722), (0.55, 0.03, 0.1, feather)
    planes = [
        texture(*size, 1, blur=2 if aberration else 0)[..., 0],
        *np.moveaxis(texture(641, 361, 2, 2 if aberration else 1) // 2 + 64, 2, 0),
    ]
    effect = vfx.Shockwave(
        **dict(zip(("size", "force", "thickness", "feather"), wave, strict=True)),
        aberration=aberration,
    )
    vfx.apply(planes_clip("in.mkv", planes), "out.mkv", effect, quality="lossless")
    center = size[0] / size[1] / 2, 0.5
    picture = ref.warped(ref.of_planes(planes), ref.wave(center, *wave), aberration=aberration)
    x, y = ref.centers(*size)
    sites = [(x, y), *[(x[::2, ::2], y[::2, ::2] + 0.5 / size[1])] * 2]
    results = split_420(raw("out.mkv"), *size), ref.to_planes(picture, *size), planes, sites
    for (got,), wanted, before, (across, down) in zip(*results, strict=True):
        d = np.hypot(across - center[0], down - center[1])
        assert ref.psnr(got, wanted) > 46
        assert np.array_equal(*(p[(d > 0.55) | (d < 0.45 - feather)] for p in (got, before)))


RING = "shockwave size=0.45 force=0 thickness=0.1 feather=0.1"


def test_glow_is_a_bright_ring_on_black_and_its_light_spills_beside_it():
    got = render(f"{RING} glow=1", np.zeros((200, 300, 3), np.uint8))
    x, y = ref.centers(300, 200)
    d = np.hypot(x - 0.75, y - 0.5)
    sector = np.floor(np.arctan2(y - 0.5, x - 0.75) * 10)
    peaks = [got[sector == each].min(axis=1).max() for each in range(-30, 30)]
    assert min(peaks) > 150 and max(peaks) > 220
    assert 5 < got[np.abs(d - 0.5) < 0.01].mean() < 40
    assert not got[(d > 0.7) | (d < 0.1)].any()


def test_light_is_a_thin_crest_with_a_shadow_behind_it():
    got = render(f"{RING} light=1", np.full((400, 400, 3), 100, np.uint8))
    inward = got[20:100, 200, 0].astype(int) - 100  # across the top of the ring
    assert inward.max() > 80 and 2 < (inward > inward.max() / 2).sum() < 14
    assert -25 < inward.min() < -5 and inward.argmin() > inward.argmax()
    assert inward.max() > got[300:380, 200, 0].max() - 100 + 20


def test_the_default_wave_s_glow_starts_as_a_flare():
    got = render("shockwave glow=1", np.zeros((200, 300, 3), np.uint8))
    assert got[100, 150].min() > 240 and not got[:, :75].any()


def test_strong_light_pales_a_colour_and_does_not_clip_it():
    sky = np.full((200, 300, 3), (120, 170, 220), np.uint8)
    assert 225 < render(f"{RING} light=3", sky)[20, 150].min() <= 254


def test_the_default_wave_s_glow_dies_with_it():
    with vfx.Renderer("shockwave glow=1") as renderer:
        peaks = [renderer.render(np.zeros((90, 160, 3), np.uint8), t).max() for t in (0.2, 0.99)]
    assert peaks[0] > 200 and peaks[1] < 3


@pytest.mark.parametrize("side", [80, 480])
def test_strong_light_keeps_the_order_of_bright_greys(side):
    line, row = f"{RING} light=4", round(side * 0.1)
    greys = [np.full((side, side, 3), level, np.uint8) for level in (100, 150, 200)]
    soft = [render(line, grey)[row, side // 2, 0] for grey in greys]
    assert 200 < soft[0] < soft[1] < soft[2] < 255
    assert render(f"{line} hard=true", greys[0])[row, side // 2, 0] == 255


SPLIT = "shockwave size=0.7 thickness=0.4 feather=0.05 force=0.06 aberration=1"


def test_strong_aberration_has_no_hard_bands():
    edge = np.zeros((400, 600, 3), np.uint8)
    edge[:, 470:] = 255
    smooth, hard = (render(SPLIT + more, edge)[196:204].mean(axis=0) for more in ("", " hard=true"))
    soft_steps, hard_steps = (np.abs(np.diff(row[:, 0] - row[:, 2])) for row in (smooth, hard))
    assert hard_steps.max() > 150 and soft_steps.max() < 30
    assert np.abs(smooth.mean(axis=0) - hard.mean(axis=0)).max() < 5


def test_a_thin_line_survives_strong_aberration():
    line = np.full((400, 600, 3), 255, np.uint8)
    line[:, 469:472] = 0
    row = render(SPLIT, line)[196:204].mean(axis=0)
    assert np.abs(row.argmin(axis=0) - 494).max() <= 1 and row.min(axis=0).max() < 215


def test_light_and_a_wide_split_show_on_black_and_leave_alpha_alone():
    black = np.zeros((200, 300, 4), np.uint8)
    black[:, :150, 3] = 255
    lit = render(f"{RING} light=1", black)
    assert lit[:, :150, :3].max() > 100 and np.array_equal(lit[..., 3], black[..., 3])
    column = render(SPLIT.replace("0.7", "0.48"), black[..., :3])[:100, 150]
    assert 15 < column.max() < 60 and column[:, 0].argmax() < column[:, 2].argmax()


@pytest.mark.parametrize(("option", "count"), [("glow=1", 3), ("light=1", 4), ("aberration=1", 3)])
def test_on_pixel_art_its_light_is_a_few_solid_colours(option, count):
    sky = np.full((90, 160, 3), (100, 170, 230), np.uint8)
    got = render(f"shockwave filter=nearest {option}", sky, 0.25)
    assert len(np.unique(got.reshape(-1, 3), axis=0)) == count
