import numpy as np
import pytest
import reference as ref
from hypothesis import given
from hypothesis import strategies as st
from kit import planes_clip, raw, render, split_420, texture

import vfx

pytestmark = pytest.mark.usefixtures("path")


def test_it_matches_the_formula():
    pixels = texture(150, 100) // 2
    pixels[40:50, 30:45], pixels[10:14, 100:120] = (255, 255, 255), (220, 120, 40)
    rgb = pixels / 255
    brightest = rgb.max(axis=2, keepdims=True)
    above = np.maximum(brightest - 0.6, 0)
    light = rgb * (1, 0.8, 0.4) * above / (brightest + 1e-9) / 0.4 * ref.smoothstep(0, 0.4, above)
    light *= 11 / (1 + 40 * ref.gaussian(light, 12).max(axis=2, keepdims=True))
    glow = np.mean([ref.gaussian(light, 12 / 2**octave) for octave in range(4)], axis=0)
    got = render("bloom threshold=0.6 size=12px strength=1.5 color=#ffcc66", pixels)
    assert ref.psnr(got / 255, rgb + np.minimum(1.5 * glow, 1) * (1 - rgb), 1) > 50


@given(st.integers(0, 99), st.floats(0, 1), st.floats(0, 20), st.sampled_from(["white", "#f40"]))
def test_it_never_darkens(seed, threshold, strength, color):
    pixels = texture(40, 30, seed=seed)
    got = render(vfx.Bloom(threshold=threshold, strength=strength, color=color), pixels)
    assert (got >= pixels).all()


@pytest.mark.parametrize("size", [(96, 64), (640, 360)])
def test_video_with_nothing_above_the_threshold_is_unchanged(size):
    chroma = texture(size[0] // 2, size[1] // 2, 2) // 8 + 112
    planes = [texture(*size, 1)[..., 0] // 2, chroma[..., 0], chroma[..., 1]]
    vfx.apply(planes_clip("in.mkv", planes), "out.mkv", "bloom", quality="lossless")
    assert raw("out.mkv") == raw("in.mkv")


def test_video_is_neither_darkened_nor_taken_past_white():
    luma = texture(640, 360, 1)[..., 0].clip(16, 235)
    luma[100:200, 200:400] = 235
    grey = np.full((180, 320), 128, np.uint8)
    source = planes_clip("in.mkv", [luma, grey, grey])
    vfx.apply(source, "out.mkv", "bloom strength=3", quality="lossless")
    got = split_420(raw("out.mkv"), 640, 360)[0][0]
    assert (got >= luma).all() and got.max() == 235
    assert got[90:100, 200:400].mean() > luma[90:100, 200:400].mean() + 30


def test_a_sprite_s_glow_brings_its_own_alpha():
    sprite = np.zeros((40, 40, 4), np.uint8)
    sprite[16:24, 16:24] = (255, 200, 0, 255)
    got = render("bloom size=0.2", sprite)
    assert (
        10 < got[20, 26, 3] < 200 and np.abs(got[20, 26, :3] - np.array([255, 200, 0])).max() <= 2
    )


def test_it_looks_the_same_at_any_resolution():
    def glow(scale):
        pixels = np.zeros((270 * scale, 300 * scale, 3), np.uint8)
        pixels[120 * scale : 150 * scale, 130 * scale : 170 * scale] = 255
        return render("bloom", pixels).reshape(270, scale, 300, scale, 3).mean(axis=(1, 3))

    assert ref.psnr(glow(1), glow(3)) > 46
