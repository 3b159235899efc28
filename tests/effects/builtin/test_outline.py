import numpy as np
import pytest
import reference as ref
from hypothesis import given
from hypothesis import strategies as st
from kit import ROOT, load, planes_clip, render, save, shown
from PIL import Image

import vfx

pytestmark = pytest.mark.usefixtures("path")
RED = (255, 0, 0, 255)
NORMS = {"round": 2, "square": np.inf, "diamond": 1}


def sprite(seed=0, size=(23, 17), density=0.04):
    dice = np.random.default_rng(seed)
    pixels = dice.integers(0, 200, (size[1], size[0], 4), np.uint8)
    pixels[..., 3] = 255 * (dice.random(size[::-1]) < density)
    pixels[8, 8, 3], pixels[0, 0, 3] = 255, 0
    return pixels


def within(subject, reach, shape="round"):
    gaps = np.argwhere(np.ones_like(subject))[:, None] - np.argwhere(subject)
    return (np.linalg.norm(gaps, NORMS[shape], axis=2).min(axis=1) <= reach).reshape(subject.shape)


@given(st.integers(0, 999), st.sampled_from([1, 1.5, 2, 3, 5]), st.sampled_from(list(NORMS)))
def test_a_sprite_gains_exactly_the_pixels_within_the_width(seed, width, shape):
    pixels = sprite(seed)
    opaque, expected = pixels[..., 3] > 0, pixels.copy()
    expected[within(opaque, width, shape) & ~opaque] = RED
    assert np.array_equal(
        render(vfx.Outline(width=width, color="red", shape=shape), pixels), expected
    )


@pytest.mark.parametrize(("position", "outward", "inward"), [("inside", 0, 3), ("middle", 2, 1)])
def test_position(position, outward, inward):
    pixels = np.zeros((20, 24, 4), np.uint8)
    pixels[4:16, 4:20] = (0, 0, 255, 255)
    opaque, expected = pixels[..., 3] > 0, pixels.copy()
    expected[within(opaque, outward) & within(~opaque, inward)] = RED
    assert np.array_equal(
        render(f"outline width=3 color=red position={position}", pixels), expected
    )


def test_knockout_keeps_the_line_alone_and_under_takes_stored_colours():
    pixels = sprite()
    line = within(pixels[..., 3] > 0, 1) & (pixels[..., 3] == 0)
    got = render("outline knockout=true color=under", pixels)
    assert np.array_equal(got[..., 3], 255 * line)
    assert np.array_equal(got[line, :3], pixels[line, :3])


def test_a_soft_logo_gets_a_round_smooth_line_with_no_dark_fringe():
    x, y = ref.centers(200, 200)
    d = np.hypot(x - 0.5, y - 0.5) * 200
    logo = np.zeros((200, 200, 4), np.uint8)
    logo[..., 3] = np.clip(30.5 - d, 0, 1) * 255
    logo[logo[..., 3] > 0, :3] = 255
    got = render("outline width=40 color=white", logo)
    assert got[got[..., 3] > 0, :3].min() == 255
    assert np.abs(got[..., 3] / 255 - np.clip(70.5 - d, 0, 1)).max() < 0.3
    assert len(np.unique(got[..., 3])) > 30


@pytest.mark.parametrize(("width", "error"), [(1, 0.35), (2.5, 0.35), (4, 0.35), (9, 0.9)])
def test_a_line_on_a_large_picture_has_no_steps_or_flat_spots(width, error):
    x, y = ref.centers(900, 700)
    away = np.hypot(x - 0.5, y - 0.5) * 700
    logo = np.zeros((700, 900, 4), np.uint8)
    logo[..., 3] = np.clip(100.2 - away, 0, 1) * 255
    got = render(f"outline width={width}", logo)[..., 3] / 255
    assert np.abs(got - np.clip(100.2 + width - away, 0, 1)).max() < error


def test_a_sheet_is_outlined_cell_by_cell_and_keeps_its_palette():
    indexes = np.zeros((6, 12), np.uint8)
    indexes[2:4, 4:6] = 2  # against the first cell's right side
    sheet = Image.fromarray(indexes).convert("P")
    palette = [9, 9, 9, 1, 2, 3, 200, 100, 0]
    sheet.putpalette(palette)
    sheet.save("in.png", transparency=0)
    report = vfx.apply("in.png", "out.png", "outline color=white", cells="2x1")
    expected = np.where(within(indexes > 0, 1) & (indexes == 0), 3, indexes)
    expected[:, 6:] = 0
    with Image.open("out.png") as got:
        assert got.getpalette() == [*palette, 255, 255, 255]
        assert np.array_equal(got, expected)
    assert "alpha" in report.notes[0]
    assert "--pad" in report.warnings[0]
    assert not vfx.apply("in.png", "padded.png", "outline", cells="2x1", pad=1).warnings
    assert load("padded.png").shape == (8, 16)


def test_a_filmed_green_screen_is_found_from_pure_green():
    x, y = ref.centers(160, 120)
    d = np.hypot(x - 0.6, y - 0.5) * 120
    scene = np.where(
        (d < 30)[..., None], (0.9, 0.6, 0.5), np.multiply((0.2, 0.65, 0.3), 1 - 0.2 * x[..., None])
    )
    planes = ref.to_planes(ref.of_array(scene), 160, 120)
    planes_clip("in.mkv", [np.uint8(plane) for plane in planes])
    vfx.apply("in.mkv", "out.mkv", "outline key=#00ff00 width=6 color=blue", quality="lossless")
    before, after = shown("in.mkv")[0], shown("out.mkv")[0]
    assert np.abs(after[(d > 32.5) & (d < 33.5)] - (0, 0, 255)).max() < 40
    assert np.array_equal(after[(d < 24) | (d > 43)], before[(d < 24) | (d > 43)])


def test_a_matte_names_the_subject():
    matte = np.zeros((20, 30), np.uint8)
    matte[5:10, 5:20] = 255
    got = render(vfx.Outline(matte=save("m.png", matte)), np.full((20, 30, 3), 200, np.uint8))
    assert np.array_equal(got[..., 0] == 0, within(matte > 0, 1) & (matte == 0))


def test_an_opaque_picture_gets_lines_along_its_edges_even_when_padded():
    pixels = np.full((40, 60, 3), 220, np.uint8)
    pixels[:, 30:] = (60, 120, 200)
    report = vfx.apply(save("in.png", pixels), "out.png", "outline", pad=8)
    row = load("out.png")[28, 8:-8, :3]
    assert "edges" in report.notes[0]
    assert row[29:31].max() < 10
    assert np.array_equal(row[6:26], pixels[20, 6:26])


def test_under_takes_the_nearest_stored_colour_in_a_margin():
    pixels = np.full((6, 8, 4), (10, 200, 90, 0), np.uint8)
    pixels[:3, :3] = (10, 200, 90, 255)
    vfx.apply(save("in.png", pixels), "out.png", "outline color=under width=2", pad=3)
    got = load("out.png", "RGBA")
    assert got[1:3, 3:6, 3].min() == got[3:6, 1:3, 3].min() == 255
    assert (got[got[..., 3] > 0] == (10, 200, 90, 255)).all()


def block(dtype=np.uint8):
    """A blue block from row 60 to 100 and column 40 to 120, on transparency."""
    pixels = np.zeros((130, 160, 4), dtype)
    pixels[60:100, 40:120] = np.array([0, 0, 1, 1]) * np.iinfo(dtype).max
    return pixels


@pytest.mark.parametrize("layer", ["glow=20", "aura=24", "shadow=6 shadow_softness=1"])
def test_a_soft_layer_leaves_the_subject_and_the_distance_alone(layer):
    pixels = block()
    got = render(f"outline {layer}", pixels, 0.4)
    assert np.array_equal(got[60:100, 40:120], pixels[60:100, 40:120])
    assert not got[:8, :, 3].any()
    assert len(np.unique(got[..., 3])) > 50


def test_a_glow_is_nearly_white_at_the_line_and_falls_off_in_its_colour():
    upward = render("outline glow=30 color=red", block())[59::-1, 80].astype(int)
    assert upward[0].min() > 200
    assert tuple(upward[14, :3]) == (255, 0, 0)
    assert (np.diff(upward[:, 3]) <= 0).all()
    assert upward[3, 3] > 2 * upward[15, 3] > 4 * upward[30, 3] > 0


def test_a_glow_has_no_bands_at_16_bits():
    upward = render("outline glow=50", block(np.uint16))[50:10:-1, 80, 3].astype(int)
    steps = -np.diff(upward)
    assert steps.min() > 0
    assert len(np.unique(upward % 257)) > 20


def test_a_glow_that_is_not_hot_is_flat_paint(demo_folder):
    line = "outline key=#00ff00 width=4 glow=8..30..8@in-out-sine color=white hot=false"
    vfx.apply(demo_folder / "green.png", "out.png", line, time=0.52, duration=2, size="128x")
    wanted = load(ROOT / "tests" / "golden" / "flat-glow.png", "RGB")
    assert ref.psnr(load("out.png", "RGB"), wanted) > 46


def test_flames_stand_above_the_subject_and_rise():
    with vfx.Renderer("outline aura=40") as renderer:
        frames = np.array([renderer.render(block(), step / 60)[..., 3] for step in range(40)])
    above, below = frames[:, 25:55, 40:120].astype(float), frames[:, 105:, 40:120]
    assert above.sum() > 5 * below.sum()
    flicker = above - above.mean(axis=0)
    risen, fallen = flicker[1:, :-2] * flicker[:-1, 2:], flicker[1:, 2:] * flicker[:-1, :-2]
    assert risen.mean() > 1.1 * fallen.mean()


@pytest.mark.parametrize("loop", [0.5, 3])
def test_flames_loop_with_no_seam_and_at_their_own_pace(loop):
    with vfx.Renderer(f"outline aura=40 loop={loop}") as renderer:
        first, soon, last, again = (
            renderer.render(block(), t)[..., 3] for t in (0, 1 / 60, loop - 1e-4, loop)
        )
    assert np.array_equal(first, again)
    assert ref.psnr(first, last) > 50
    free = (render("outline aura=40", block(), t)[..., 3] for t in (0, 1 / 60))
    assert ref.psnr(first, soon) == pytest.approx(ref.psnr(*free), abs=4)


def test_flames_have_streaks_within_them_and_throw_embers():
    with vfx.Renderer("outline aura=30") as renderer:
        frames = np.array([renderer.render(block(), step / 7)[:, 45:115] for step in range(8)])
    roots, sky = frames[:, 50:58, :, 1], frames[:, 18:28, :, 3]
    assert roots.std(axis=2).min() > 12
    assert (roots > 240).mean() < 0.25
    assert 0 < (sky > 128).mean() < 0.03


def test_a_glow_on_footage_is_uneven_only_adds_light_and_loops():
    matte = save("m.png", block()[..., 3])
    grey = np.full((130, 160, 3), 60, np.uint8)
    with vfx.Renderer(vfx.Outline(matte=matte, glow=12, loop=2)) as renderer:
        first, later, again = (renderer.render(grey, t) for t in (0, 0.7, 2))
    assert np.ptp(first[54, 60:100, 0]) > 10
    assert first[..., 0].min() == 60 < first[36, 80, 0]
    assert np.array_equal(first, again) and not np.array_equal(first, later)


def test_flames_on_pixel_art_have_flat_tones_and_hard_alpha():
    got = render("outline aura=20 filter=nearest", block())
    assert set(np.unique(got[..., 3])) == {0, 255}
    assert 4 <= len(np.unique(got[got[..., 3] > 0], axis=0)) <= 5


def test_a_small_glow_on_pixel_art_is_three_flat_rings():
    got = render("outline glow=5 filter=nearest", block())
    assert len(np.unique(got[:60][got[:60, :, 3] > 0], axis=0)) == 4


def test_a_sprite_s_shadow_is_its_own_shape_moved_by_whole_pixels():
    pixels = sprite(density=0.2)
    opaque = pixels[..., 3] > 0
    moved = np.pad(opaque, ((3, 0), (2, 0)))[:-3, :-2]
    expected = pixels.copy()
    expected[moved & ~opaque] = RED
    assert np.array_equal(render("outline width=0 shadow=3.5 shadow_color=red", pixels), expected)


def test_a_soft_shadow_is_a_gaussian_blur():
    line = "outline width=0 shadow=8 shadow_angle=180 shadow_softness=1 shadow_color=black"
    pixels = block()
    got, opaque = render(line, pixels)[..., 3] / 255, pixels[..., 3] > 0
    blurred = ref.gaussian(np.roll(pixels, -8, 1) / 255, 4)[..., 3]
    assert np.abs(got - blurred)[~opaque].max() < 0.05


def test_a_line_that_will_glow_is_amber_from_the_start():
    assert tuple(render("outline glow=0..9 duration=1", block())[59, 80]) == (255, 153, 26, 255)
    assert tuple(render("outline glow=0", block())[59, 80]) == (0, 0, 0, 255)


def test_an_added_line_brightens_only_what_it_covers():
    matte = block()[..., 3]
    grey = np.full((*matte.shape, 3), 100, np.uint8)
    expected = grey.copy()
    expected[59, 40:120] = expected[100, 40:120] = (164, 100, 100)
    expected[60:100, 39] = expected[60:100, 120] = (164, 100, 100)
    got = render(vfx.Outline(matte=save("m.png", matte), color="#400000", blend="add"), grey)
    assert np.array_equal(got, expected)
