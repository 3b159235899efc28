import numpy as np
import pytest
import reference as ref
from hypothesis import given
from hypothesis import strategies as st
from kit import load, planes_clip, render, save, shown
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
