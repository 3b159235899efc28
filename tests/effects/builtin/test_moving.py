"""Loops, seeds, lava and the built-in maps."""

import numpy as np
import pytest
import reference as ref
from kit import ROOT, load, render, save, texture

import vfx
from vfx.effects.builtin.distort import PRESETS


@pytest.mark.parametrize(
    "line",
    [
        "water",
        "lava",
        "shake strength=0.05 duration=9",
        "distort map=rain",
        "distort map=heat strength=0.1",
        "water speed=2..0 duration=9",
    ],
)
def test_a_loop_has_no_seam(line):
    pixels = texture(blur=3)
    with vfx.Renderer(f"{line} loop=3") as renderer:
        first, middle, last, again = (renderer.render(pixels, t) for t in (0, 1.3, 2.9999, 3))
    assert ref.psnr(first, middle) < 42
    assert ref.psnr(first, last) > 46
    assert np.array_equal(first, again)


def test_a_rate_that_falls_to_0_slows_to_a_stop():
    line, pixels = "distort map=heat strength=0.1 duration=2 scroll={}", texture()
    assert (
        ref.psnr(render(line.format("0.4..0"), pixels, 1), render(line.format(0.3), pixels, 1)) > 60
    )


@pytest.mark.parametrize("line", ["water", "lava", "shake", "rain", "grain", "glitch rate=0"])
def test_a_seed_picks_the_pattern(line):
    one, same, other = (render(f"{line} seed={seed}", texture(), 0.1) for seed in (1, 1, 2))
    assert np.array_equal(one, same)
    assert not np.array_equal(one, other)


def test_lava_fills_only_the_key_and_keeps_transparency():
    lamp = np.zeros((80, 60, 4), np.uint8)
    lamp[10:70, 10:50] = (90, 20, 90, 255)
    lamp[11:60, 11:49] = (255, 0, 255, 255)
    glass = lamp[..., 0] == 255
    got = render("lava key=#ff00ff", lamp, 1)
    assert np.array_equal(got[~glass], lamp[~glass])
    assert np.array_equal(got[..., 3], lamp[..., 3])
    assert ref.psnr(got[11:60, 11:49], render("lava", lamp[11:60, 11:49], 1)) > 35


def test_a_generated_gradient_has_no_bands():
    line = "lava blob_size=0 background_center=#242424 background_edge=#202020"
    exact = render(line, np.zeros((64, 512, 3), np.float32)) * 255
    blocks = [
        p[..., 0].reshape(16, 4, -1, 4).mean(axis=(1, 3))
        for p in (render(line, np.zeros((64, 512, 3), np.uint8)), exact)
    ]
    assert np.abs(blocks[0] - blocks[1]).max() < 0.25  # plain rounding is off by 0.5


@pytest.mark.parametrize("level", [127, 128])
@pytest.mark.parametrize("size", [(96, 64), (640, 400)])
def test_a_neutral_map_changes_nothing(level, size):
    save("flat.png", np.full((9, 7, 3), level, np.uint8))
    pixels = texture(*size, blur=0)
    assert np.array_equal(render("distort map=flat.png strength=5", pixels), pixels)


def test_flip_y_reads_a_directx_map():
    normals = texture(16, 16, seed=2)
    save("gl.png", normals)
    save("dx.png", normals ^ np.uint8([0, 255, 0]))
    assert np.array_equal(
        render("distort map=gl.png", texture()), render("distort map=dx.png flip_y=true", texture())
    )


def test_a_lens_magnifies_and_stays_round():
    x, y = ref.centers(240, 100)
    places = np.dstack([x, y, x]).astype(np.float32)
    got = render("distort map=lens size=0.6", places)
    rows, columns = np.nonzero((got != places).any(axis=2))
    assert np.ptp(rows) == np.ptp(columns) == pytest.approx(59, abs=1)
    assert (got[50, 130, 0] - got[50, 110, 0]) / 0.2 == pytest.approx(0.6, abs=0.02)


@pytest.mark.parametrize("name", PRESETS)
def test_a_built_in_map_is_16_bit_and_fades_or_tiles(name):
    import cv2
    from vfx.normalmaps import make

    from vfx.effects.imaging.normals import encode

    stored = cv2.imread(str(ROOT / "normalmaps" / f"{name}.png"), cv2.IMREAD_UNCHANGED)[..., ::-1]
    assert stored.dtype == np.uint16
    assert ref.psnr(stored, encode(*getattr(make, name)()), 65535) > 60
    tilt = stored[..., :2].astype(float) - 32767.5
    if PRESETS[name].tiles:
        for side in (tilt, tilt.swapaxes(0, 1)):
            assert (
                np.abs(side[0] - side[-1]).mean()
                <= np.abs(np.diff(side, axis=0)).mean(axis=(1, 2)).max()
            )
    else:
        assert max(np.abs(tilt[[0, -1]]).max(), np.abs(tilt[:, [0, -1]]).max()) == 0.5


def test_a_height_map_becomes_a_normal_map_with_green_up():
    x, y = ref.centers(64, 64)
    hill = np.uint8(255 * np.exp(-20 * ((x - 0.5) ** 2 + (y - 0.5) ** 2)))
    vfx.normalmap(save("hill.png", hill), "normal.png")
    normals = load("normal.png") / 127.5 - 1
    assert normals[32, 42, 0] > 0.6 > -0.6 > normals[32, 22, 0]
    assert normals[22, 32, 1] > 0.6 > -0.6 > normals[42, 32, 1]
    assert np.linalg.norm(normals, axis=2) == pytest.approx(1, abs=0.02)


def test_a_sprite_is_puffed_up_and_keeps_its_alpha():
    sprite = np.zeros((32, 32, 4), np.uint8)
    sprite[4:28, 4:28, 3] = 255
    vfx.normalmap(save("sprite.png", sprite), "normal.png")
    got = load("normal.png")
    assert np.array_equal(got[..., 3], sprite[..., 3])
    assert got[16, 26, 0] > 190 > 65 > got[16, 5, 0]
