"""rgbsplit, pixelate, vignette, grain, dissolve, glitch and crt."""

import numpy as np
import pytest
import reference as ref
from hypothesis import given
from hypothesis import strategies as st
from kit import ffmpeg, load, planes_clip, render, save, shown, texture

import vfx
from vfx.render import executor

pytestmark = pytest.mark.usefixtures("path")
PICTURE = texture(90, 60)
GREY = np.full((120, 160, 3), 128, np.uint8)


@pytest.mark.parametrize(
    ("line", "move"),
    [
        ("amount=0.2px filter=nearest", lambda x, y: (1 / 60, 0)),
        ("amount=3px", lambda x, y: (0.05, 0)),
        ("amount=0.04 angle=120", lambda x, y: (-0.02, 0.02 * 3**0.5)),
        ("amount=0.04 radial=true", lambda x, y: (0.08 * (x - 0.75), 0.08 * (y - 0.5))),
        ("amount=0.04 radial=true center=0,1", lambda x, y: (0.08 * x, 0.08 * (y - 1))),
    ],
)
def test_rgbsplit_moves_red_one_way_and_blue_the_other(line, move):
    picture, (x, y) = ref.of_array(PICTURE), ref.centers(90, 60)
    across, down = move(x, y)
    channels = [picture(x - s * across, y - s * down)[..., c] for c, s in enumerate((1, 0, -1))]
    assert np.abs(render(f"rgbsplit {line}", PICTURE) - np.dstack(channels) * 255).max() < 1.5


def test_rgbsplit_s_fringes_stand_out_past_a_sprite():
    sprite = np.zeros((5, 9, 4), np.uint8)
    sprite[:, 4] = 255
    row = render("rgbsplit amount=2px", sprite)[2]
    assert row[2:7:2].tolist() == [[0, 0, 255, 255], [0, 255, 0, 255], [255, 0, 0, 255]]
    assert not row[1::2, 3].any()


def block_means(pixels, side):
    result = np.empty(pixels.shape)
    for y in range(0, len(pixels), side):
        for x in range(0, pixels.shape[1], side):
            result[y : y + side, x : x + side] = pixels[y : y + side, x : x + side].mean((0, 1))
    return result


@given(st.integers(2, 70), st.sampled_from([3, 4]))
def test_pixelate_gives_each_block_its_own_mean(side, channels):
    pixels = texture(53, 37, channels, blur=0)
    got = render(f"pixelate size={side}px", pixels)
    if channels == 4:
        got, pixels = (ref.premultiplied(each.astype(float), 255) for each in (got, pixels))
    assert np.abs(got - block_means(pixels, side)).max() < 1


def test_pixelate_with_nearest_takes_each_block_s_middle():
    got = render("pixelate size=3px filter=nearest", PICTURE)
    assert np.array_equal(got, PICTURE[1::3, 1::3].repeat(3, 0).repeat(3, 1))


@pytest.mark.parametrize("turn", [90, 180])
def test_pixelate_counts_from_the_top_left_as_shown(turn):
    flat = np.full((22, 31), 128, np.uint8)
    planes_clip("a.mov", [texture(62, 44, 1)[..., 0], flat, flat])
    ffmpeg(f"-i a.mov -c copy -metadata:s:v rotate={turn} in.mov")
    vfx.apply("in.mov", "out.mp4", "pixelate size=8px", crf=0)
    got = shown("out.mp4")[0]
    assert np.array_equal(got, block_means(got, 8))
    assert np.abs(got - block_means(shown("in.mov")[0], 8)).mean() < 1


def test_vignette_matches_its_formula():
    x, y = ref.centers(90, 60)
    depth = np.clip(1 - (1 - np.hypot(x / 1.5 - 0.5, y - 0.5) * 2**0.5) / 0.6, 0, 1)
    shade, luma = (0.8 * depth**2 * (2 - depth))[..., None], (PICTURE @ ref.TO_YUV[0])[..., None]
    spared = luma * (luma / 255) ** 5 + 0.5 * (PICTURE - luma)
    expected = ((1 - shade) * (PICTURE + shade * spared)).clip(0)
    assert np.abs(render("vignette amount=0.8 size=0.6", PICTURE) - expected).max() < 1


def test_vignette_fades_the_corners_to_its_colour():
    corner = render("vignette amount=1 color=#2060c0", GREY)[0, 0]
    assert corner.tolist() == pytest.approx([0x20, 0x60, 0xC0], abs=3)


@pytest.mark.parametrize("name", ["vignette", "crt"])
def test_it_fits_a_cropped_output(name):
    vfx.apply(save("wide.png", GREY), "cropped.png", name, size="60x120", fit="cover")
    assert ref.psnr(shown("cropped.png")[0], render(name, GREY[:, :60].copy())) > 45


def test_grain_is_grey_new_on_each_frame_and_keeps_the_brightness():
    first, second = (render("grain size=1px", GREY, t).astype(float) - 128 for t in (0, 1 / 120))
    assert np.array_equal(first[..., 0], first[..., 2])
    assert abs(first.mean()) < 0.3 and 3 < first.std() < 12
    assert abs(np.corrcoef(first.ravel(), second.ravel())[0, 1]) < 0.05
    half = render("grain size=1px amount=0.2", GREY).astype(float)
    assert half.std() == pytest.approx(first.std() / 2, rel=0.05)


@pytest.mark.parametrize("level", [0, 255])
def test_grain_leaves_black_and_white_clean(level):
    assert (render("grain amount=1 size=1px", np.full_like(GREY, level)) == level).all()


@pytest.mark.parametrize("name", ["grain", "glitch", "glitch rate=0"])
def test_it_loops(name):
    with vfx.Renderer(f"{name} loop=0.7") as renderer:
        frames = [renderer.render(PICTURE, frame / 30) for frame in (0, 3, 21, 24)]
    assert np.array_equal(frames[:2], frames[2:]) and not np.array_equal(*frames[:2])


@pytest.mark.parametrize("name", ["grade", "palette", "vignette", "grain", "crt curve=0 glow=0"])
def test_it_keeps_alpha(name):
    pixels = texture(channels=4)
    got = render(name, pixels)
    assert np.array_equal(got[..., 3], pixels[..., 3]) and not np.array_equal(got, pixels)


def test_dissolve_goes_from_whole_to_gone_at_an_even_rate():
    sprite = np.dstack([GREY, np.full(GREY.shape[:2], 255, np.uint8)])
    with vfx.Renderer("dissolve amount=0..1 duration=1 size=0.1 glow=0") as renderer:
        frames = [renderer.render(sprite, t) for t in (0, 0.25, 0.5, 0.75)]
    frames.append(render("dissolve amount=1", sprite))
    alphas = np.array(frames)[..., 3].astype(int)
    assert np.array_equal(frames[0], sprite) and not alphas[-1].any()
    assert (np.diff(alphas, axis=0) <= 0).all()
    assert alphas.mean(axis=(1, 2)) / 255 == pytest.approx([1, 0.75, 0.5, 0.25, 0], abs=0.07)


def test_dissolve_burns_a_map_s_dark_parts_first():
    save("ramp.png", np.tile(np.arange(256, dtype=np.uint8), (64, 1)))
    sprite = np.full((64, 256, 4), (90, 90, 90, 200), np.uint8)
    clean, glowing = (
        render(f"dissolve amount=0.5 map=ramp.png filter=nearest color=blue glow={n}", sprite)[9]
        for n in (0, 0.5)
    )
    assert not clean[:128, 3].any() and (clean[128:] == sprite[0, 0]).all()
    assert (
        glowing[128:130, 2].min() > 150 > glowing[140:, 2].max()
        and (glowing[220:] == sprite[0, 0]).all()
    )


def test_dissolve_is_gone_on_a_clip_s_last_frame():
    vfx.apply(save("in.png", GREY), "out.mov", "dissolve", duration=0.5, fps=10)
    alphas = shown("out.mov", "rgba")[..., 3]
    assert alphas[0].min() == 255 and alphas[-2].any() and not alphas[-1].any()


def test_glitch_comes_in_bursts_from_its_start():
    with vfx.Renderer("glitch rate=2") as renderer:
        changed = [(renderer.render(PICTURE, frame / 20) != PICTURE).any() for frame in range(40)]
    assert changed[0] and all(0 < sum(changed[at : at + 10]) < 8 for at in range(0, 40, 10))


@pytest.mark.parametrize(("height", "lines"), [(600, 160), (487, 160), (300, 100), (203, 101.5)])
def test_crt_s_lines_are_one_tone_with_no_beat(height, lines):
    column = render("crt curve=0 glow=0 phosphor=0", np.full((height, 8, 3), 128, np.uint8))[
        :, 4, 1
    ]
    spectrum = np.abs(np.fft.rfft((column - column.mean()) * np.hanning(height)))
    assert abs(spectrum.argmax() - lines) < 1
    assert spectrum[: int(lines) - 5].max() < 0.015 * spectrum.max()


def test_crt_s_tube_has_black_corners_and_stripes_of_whole_pixels():
    got = render("crt glow=0", GREY)
    assert not got[[0, -1]][:, [0, -1]].any() and got[55:65, 75:85].mean() > 115
    row = render("crt curve=0 glow=0 lines=0 phosphor=0.4", GREY)[60]
    assert row.argmax(axis=1)[:6].tolist() == [0, 1, 2, 0, 1, 2]
    assert np.abs(row[3:].astype(int) - row[:-3]).max() <= 1


def test_crt_s_curve_bends_a_straight_line_inward_at_its_ends():
    line = np.zeros_like(GREY)
    line[:, 29:32] = 255
    row_peaks = render("crt curve=1 glow=0 lines=0 phosphor=0", line)[[10, 60, 109], :, 1].argmax(1)
    top, middle, bottom = row_peaks
    assert min(top, bottom) >= middle + 2


def test_effects_that_read_only_their_own_pixel_share_one_draw(monkeypatch):
    planned, plan_draws = [], executor.plan_draws
    monkeypatch.setattr(
        executor, "plan_draws", lambda effects: planned.append(plan_draws(effects)) or planned[-1]
    )
    lines = ["grade", "vignette", "grain", "palette", "dissolve amount=0.1"]
    render(lines, PICTURE)
    assert [len(draw.steps) for draw in planned[-1]] == [len(lines)]


def test_a_still_shows_a_dissolve_with_no_end_halfway():
    save("in.png", texture(48, 32))
    report = vfx.apply("in.png", "out.png", "dissolve")
    vfx.apply("in.png", "halfway.png", "dissolve", time=0.75)
    assert np.array_equal(load("out.png"), load("halfway.png")) and not report.warnings
    assert 0 < (load("out.png")[..., 3] == 0).mean() < 0.9
