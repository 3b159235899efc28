"""Enlarging pixel art."""

import numpy as np
import pytest
from kit import load, save, shown, texture
from sheets import sprite

import vfx

ART = sprite(15, 11)
RICH_ART = texture(12, 12, blur=0).repeat(2, axis=0).repeat(2, axis=1)


@pytest.mark.parametrize(("pixels", "size"), [(ART, "45x"), (ART, "45x33"), (RICH_ART, "x72")])
def test_pixel_art_is_crisp_at_a_whole_multiple(pixels, size):
    vfx.apply(save("in.png", pixels), "out.png", size=size)
    assert np.array_equal(load("out.png"), pixels.repeat(3, axis=0).repeat(3, axis=1))


def test_a_video_keeps_the_whole_multiple_though_it_is_odd():
    vfx.apply(
        save("in.png", ART[..., :3]), "out.mkv", size="45x", duration="1f", quality="lossless"
    )
    assert np.array_equal(shown("out.mkv")[0], ART[..., :3].repeat(3, axis=0).repeat(3, axis=1))


@pytest.mark.parametrize(
    ("pixels", "effect"),
    [
        (texture(32, 32), "flash mix=0"),
        (texture(32, 32, channels=1).repeat(3, axis=2), "flash mix=0"),
        (texture(16, 16, channels=1).repeat(2, axis=1).repeat(3, axis=2), "flash mix=0"),
        (ART, "flash mix=0 filter=linear"),
    ],
)
def test_a_photograph_or_a_linear_filter_is_smooth(pixels, effect):
    vfx.apply(save("in.png", pixels), "out.png", effect, size=f"{2 * pixels.shape[1]}x")
    result = load("out.png")
    assert (result[:, ::2] != result[:, 1::2]).mean() > 0.2
