"""Motion blur, rotation and overscan, for zoom and shake."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import render, texture

import vfx
from vfx.effects.passes import Affine

pytestmark = pytest.mark.usefixtures("path")


def dot(x, y, width=400, height=240):
    pixels = np.zeros((height, width, 3), np.float32)
    pixels[y - 1 : y + 1, x - 1 : x + 1] = 1
    return pixels


def moments(pixels):
    """The centre and the variance of the light in a picture, across and down."""
    weights = pixels[..., 0] / pixels[..., 0].sum()
    places = np.mgrid[: len(pixels), : pixels.shape[1]][::-1] + 0.5
    center = (places * weights).sum(axis=(1, 2))
    return center, ((places - center[:, None, None]) ** 2 * weights).sum(axis=(1, 2))


@pytest.mark.parametrize(("fps", "blur"), [(30, 0.5), (30, 1), (15, 1)])
def test_blur_is_as_long_as_the_way_travelled_while_the_shutter_is_open(fps, blur):
    # The dot is 200 pixels from the centre, so it moves right at 600 pixels a second.
    line = f"zoom amount=0..3 duration=1 center=0,0.5 blur={blur}"
    center, (across, down) = moments(render(line, dot(200, 120), fps=fps))
    length = 600 * blur / fps
    assert np.sqrt(12 * (across - down)) == pytest.approx(length, rel=0.2)
    assert center == pytest.approx((200, 120), abs=length / 10) and down < 3


@pytest.mark.parametrize("line", ["zoom amount=0.2", "zoom amount=0.2..3 filter=nearest"])
def test_a_still_zoom_and_pixel_art_get_no_blur(line):
    assert np.array_equal(render(line, texture()), render(f"{line} blur=0", texture()))


def test_a_punch_s_first_frame_is_blurred_by_its_jump():
    def length(time):
        _, (across, down) = moments(render("zoom center=0,0.5", dot(200, 120), time, fps=30))
        return np.sqrt(12 * (across - down))

    assert length(0) == pytest.approx(0.5 * 0.08 * 200, rel=0.25) and length(1 / 30) < 4


def test_a_shake_with_nearest_adds_no_colour():
    pixels = texture(channels=1, blur=0).repeat(3, axis=2) // 64 * 64
    assert set(np.unique(render("shake filter=nearest", pixels, 0.05))) <= {0, 64, 128, 192}


@given(st.floats(0, 0.44), st.integers(0, 99), st.sampled_from([None, 8]))
def test_overscan_never_shows_what_lies_past_the_border(time, seed, rotation):
    opaque = np.full((90, 160, 4), 255, np.uint8)
    shake = vfx.Shake(
        seed=seed, rotation=rotation, overscan=True, edge="transparent", filter="nearest"
    )
    assert render(shake, opaque, time)[..., 3].min() == 255


def test_overscan_is_off_for_a_sprite():
    sprite = np.zeros((64, 64, 4), np.uint8)
    sprite[16:48, 16:48] = 255
    assert (render("shake strength=0.1 filter=nearest", sprite)[..., 3] > 0).sum() == 32 * 32


def test_rotation_turns_by_at_most_its_angle():
    with vfx.Renderer("shake strength=0 rotation=10 duration=2 blur=0 overscan=false") as renderer:
        centers = [moments(renderer.render(dot(300, 120), t / 20))[0] for t in range(30)]
    across, down = (np.array(centers) - (200, 120)).T
    assert np.hypot(across, down) == pytest.approx(100, abs=0.2)
    assert 7 < np.abs(np.degrees(np.arctan2(down, across))).max() <= 10


@given(st.lists(st.floats(-0.3, 0.3), min_size=14, max_size=14))
def test_one_affine_warp_leads_to_another(numbers):
    first, second, point = Affine(*numbers[:6]), Affine(*numbers[6:12]), np.array(numbers[12:])
    between = point + first.toward(second).offset(*point)
    assert between + first.offset(*between) == pytest.approx(point + second.offset(*point))
