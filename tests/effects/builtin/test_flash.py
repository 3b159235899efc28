import numpy as np
import pytest
import reference as ref
from hypothesis import given
from hypothesis import strategies as st
from kit import render, save, shade, texture

import vfx

pytestmark = pytest.mark.usefixtures("path")
RAMP = np.tile(np.arange(256, dtype=np.uint8)[None, :, None], (20, 1, 3))
PICTURE = texture()
MODES = {
    "normal": lambda under, color, a: under * (1 - a) + color * a,
    "add": lambda under, color, a: np.minimum(under + color * a, 1),
    "screen": lambda under, color, a: under + color * a * (1 - under),
    "multiply": lambda under, color, a: under * (1 - a + color * a),
}
ORANGE = np.array([1, 0.6, 0.2])


def test_it_starts_at_the_full_colour():
    assert (render("flash color=#ff9933", PICTURE) == (255, 153, 51)).all()


def test_the_darks_come_back_first():
    exposed, faded = (render(f"flash strength=0.4 exposure={n}", RAMP)[0, :, 0] for n in (9, 0))
    assert exposed[0] < 15 < 100 < faded[0]
    assert exposed[200] > 220 and exposed[255] == 255


def test_it_matches_the_formula():
    source = PICTURE / 255
    luma, boost = (source @ ref.TO_YUV[0])[..., None], 2 ** (3 * 0.6**0.6 / 2.2) - 1
    slope = (1 + boost) * (1 - luma) ** boost
    exposed = slope * source + (1 - (1 - luma) ** (1 + boost) - slope * luma) * ORANGE
    expected = exposed + (ORANGE - exposed) * 0.6**1.75
    got = render("flash strength=0.6 exposure=3 color=#ff9933", PICTURE)
    assert np.abs(got - expected.clip(0, 1) * 255).max() < 0.6


@given(st.floats(0, 1), st.floats(0, 16))
def test_a_white_flash_never_darkens_a_grey_or_swaps_two(strength, exposure):
    got = render(vfx.Flash(strength=strength, exposure=exposure), RAMP)[0, :, 0].astype(int)
    assert (got >= np.arange(256)).all() and (np.diff(got) >= 0).all()


@pytest.mark.parametrize("mode", MODES)
def test_blend_combines_a_paint_s_own_colour(mode):
    got = render(f"flash color=#ff9933 strength=0.5 exposure=0 blend={mode} mix=0.8", PICTURE)
    assert np.abs(got - 255 * MODES[mode](PICTURE / 255, ORANGE, 0.4)).max() < 0.6


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    "code",
    [
        "vec4 paint(P e, vec2 p, vec4 under) { return vec4(1.0, 0.6, 0.2, 1.0); }",
        "void mainImage(out vec4 o, vec2 at) { o = vec4(1.0, 0.6, 0.2, 0.0); }",
    ],
)
def test_blend_combines_a_shader_s_result(mode, code):
    got = shade("a.glsl", code, PICTURE, blend=mode)
    assert np.abs(got - 255 * MODES[mode](PICTURE / 255, ORANGE, 1)).max() < 0.6


def test_a_uniform_named_blend_keeps_its_name():
    code = "uniform float blend; void mainImage(out vec4 o, vec2 at) { o = vec4(blend); }"
    grey = np.full((4, 4, 3), 100, np.uint8)
    assert (shade("a.glsl", code, grey, blend=0.2, vfx_blend="add") == 151).all()


def test_a_still_from_between_two_flashes_says_so():
    report = vfx.apply(save("in.png", PICTURE), "out.png", "flash start=0,2", time=1)
    assert "falls between two of its instances" in report.warnings[0]
