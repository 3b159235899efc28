"""The quicker encoder that large PNGs get."""

import numpy as np
import pytest
from kit import load, save, texture
from PIL import Image

import vfx
from vfx.media.image import encoding


@pytest.mark.parametrize("channels", [3, 4])
def test_a_large_png_keeps_its_pixels_and_its_metadata(channels, monkeypatch):
    monkeypatch.setattr(encoding, "_LARGE_PNG", 100)
    pixels = texture(channels=channels)
    vfx.apply(save("in.png", pixels, dpi=(254, 254)), "out.png", strict=True)
    assert np.array_equal(load("out.png"), pixels)
    with Image.open("out.png") as image:
        assert image.info["dpi"] == pytest.approx((254, 254))
