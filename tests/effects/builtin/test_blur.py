import numpy as np
import pytest
import reference as ref
from hypothesis import given
from hypothesis import strategies as st
from kit import planes_clip, raw, render, split_420, texture

import vfx

pytestmark = pytest.mark.usefixtures("path")
PADDING = {"mirror": "symmetric", "clamp": "edge", "wrap": "wrap", "transparent": "constant"}


def scene(width, height, channels):
    """Noise, with a hard-edged box in it, so that a wide blur has something left to show."""
    pixels = texture(width, height, channels, blur=1)
    pixels[height // 4 : height // 2, width // 3 : width * 3 // 4] = 240
    return pixels


@pytest.mark.parametrize("sigma", [0.6, 2, 3, 7, 30])
@pytest.mark.parametrize("channels", [3, 4])
def test_it_is_a_gaussian_in_premultiplied_alpha(sigma, channels):
    pixels = scene(150, 101, channels)
    got = render(f"blur size={sigma}px", pixels)
    if channels == 4:
        pixels, got = (ref.premultiplied(each.astype(float), 255) for each in (pixels, got))
    assert ref.psnr(got, ref.gaussian(pixels, sigma)) > 48


@pytest.mark.parametrize("edge", PADDING)
def test_edge_says_what_lies_outside(edge):
    pixels = scene(60, 40, 4)
    pixels[:, :4], pixels[..., 3] = 0, 255
    got = ref.premultiplied(render(f"blur size=2px edge={edge}", pixels).astype(float), 255)
    assert ref.psnr(got, ref.gaussian(pixels, 2, PADDING[edge])) > 50


def test_each_plane_of_a_video_is_blurred_by_the_same_length():
    planes = [scene(128, 96, 1)[..., 0], *np.moveaxis(scene(64, 48, 2) // 2 + 64, 2, 0)]
    vfx.apply(planes_clip("in.mkv", planes), "out.mkv", "blur size=6px", quality="lossless")
    results = split_420(raw("out.mkv"), 128, 96)
    for (got,), plane, sigma in zip(results, planes, (6, 3, 3), strict=True):
        assert ref.psnr(got, ref.gaussian(plane, sigma)) > 48


@given(st.integers(1, 40), st.integers(1, 40), st.floats(0, 1), st.integers(0, 65535))
def test_a_flat_picture_stays_flat_at_any_size(width, height, size, level):
    pixels = np.full((height, width, 3), level, np.uint16)
    assert np.abs(render(vfx.Blur(size=size), pixels).astype(int) - level).max() <= 2


def test_pixels_outside_its_mask_are_untouched():
    pixels = scene(60, 40, 3)
    got = render("blur size=0.1 mask=rect(0,0,0.5,1)", pixels)
    assert np.array_equal(got[:, 30:], pixels[:, 30:])
    assert np.abs(got[:, :30].astype(int) - render("blur size=0.1", pixels)[:, :30]).max() <= 1


def along_paths(pixels, places, edge="mirror"):
    """The mean of a picture at 200 places for each pixel, which go by a fraction from -1/2 to 1/2."""
    picture, (x, y) = ref.of_array(pixels, edge), ref.centers(*pixels.shape[1::-1])
    taps = [ref.premultiplied(picture(*places(x, y, s))) for s in (np.arange(200) - 99.5) / 200]
    return np.mean(taps, axis=0) * 255


@pytest.mark.parametrize(
    ("line", "places"),
    [
        ("mode=motion", lambda x, y, s: (x + 0.3 * s, y)),
        ("mode=motion angle=60", lambda x, y, s: (x + 0.15 * s, y + 0.26 * s)),
        ("mode=zoom center=0,0", lambda x, y, s: (x * np.exp(0.6 * s), y * np.exp(0.6 * s))),
        (
            "mode=spin center=0,0",
            lambda x, y, s: ((z := (x + 1j * y) * np.exp(0.6j * s)).real, z.imag),
        ),
    ],
)
@pytest.mark.parametrize("channels", [3, 4])
def test_a_streak_is_an_even_mean_along_its_path(line, places, channels):
    pixels = texture(70, 50, channels, blur=3)
    got = render(f"blur size=0.3 edge=mirror {line}", pixels).astype(float)
    got = ref.premultiplied(got, 255) if channels == 4 else got
    assert ref.psnr(got, along_paths(pixels, places)[..., :channels]) > 42


def test_a_motion_blur_is_sharp_across_its_path():
    rows = np.repeat(texture(1, 40, blur=0), 60, axis=1)
    assert np.array_equal(render("blur mode=motion size=0.5", rows), rows)
