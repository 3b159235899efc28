import numpy as np
import pytest
import reference as ref
from kit import clip, ffmpeg, load, raw, save, texture, written

import vfx

pytestmark = pytest.mark.usefixtures("path")
FLASH = "flash color=#806040 strength=0.4 exposure=0"
WAVE = "shockwave size=0.45 force=0.05 thickness=0.1 feather=0.1"
SOURCE = texture(120, 80)


def layer(effects, pixels=SOURCE):
    vfx.apply(save("in.png", pixels), "layer.png", effects, layer=True, time=0, overwrite=True)
    return load("layer.png", "RGBA").astype(float)


def test_a_paint_has_its_own_colour_and_a_soft_alpha():
    got = layer(f"{FLASH} mask=rect(0,0,0.5,1)")
    assert np.abs(got[:, :60] - (128, 96, 64, 102)).max() <= 2
    assert not got[:, 60:].any()


def test_warped_pixels_stay_opaque_under_a_paint_even_where_they_look_the_same():
    x, y = ref.centers(120, 80)
    d = np.hypot(x - 0.75, y - 0.5)
    alpha = layer([WAVE, FLASH], np.full((80, 120, 3), 30, np.uint8))[..., 3]
    assert (alpha[(d > 0.26) & (d < 0.44)] == 255).all()
    assert np.abs(alpha[(d < 0.24) | (d > 0.46)] - 102).max() <= 1


def test_a_paint_on_a_sprite_is_as_transparent_as_the_sprite():
    sprite = np.dstack([SOURCE, np.repeat(np.uint8([0, 128, 255]), 40) + np.zeros((80, 1), "B")])
    assert layer(FLASH, sprite)[0, ::40, 3] == pytest.approx([0, 51, 102], abs=1)


def test_a_shader_is_opaque_only_where_it_changes_a_pixel():
    code = """void mainImage(out vec4 o, vec2 at) {
        o = at.x < 9.0 ? vec4(0.0) : texelFetch(iChannel0, ivec2(at), 0);
    }"""
    alpha = layer(written("a.glsl", code), SOURCE | 1)[..., 3]
    assert alpha[:, :9].min() == 255 and not alpha[:, 9:].any()


@pytest.mark.parametrize(
    "effects",
    [
        ["flash strength=0.5 exposure=3"],
        ["bloom threshold=0.4"],
        ["water", f"{WAVE} glow=1"],
        ["lava mix=0.5 blend=screen protect=rect(0,0,0.3,1)"],
        ["blur mix=0.5 mask=ellipse(0,0,1,1) mask_feather=0.2", FLASH],
    ],
    ids=lambda effects: effects[0].split()[0],
)
def test_a_layer_over_the_source_is_the_whole_result(effects):
    got = layer(effects)
    vfx.apply("in.png", "whole.png", effects, time=0)
    laid = SOURCE + (got[..., :3] - SOURCE) * got[..., 3:] / 255
    assert np.abs(laid - load("whole.png", "RGB")).max() <= 3.5
    assert (got[..., 3] < 250).mean() > 0.2


def test_a_video_s_layer_is_soft_and_composites_in_ffmpeg():
    source, effects = clip("in.mkv", "-vf eq=contrast=0.6:saturation=0.5 -c:v ffv1"), [FLASH]
    vfx.apply(source, "whole.mkv", effects, quality="lossless")
    vfx.apply(source, "layer.mkv", effects, quality="lossless", layer=True)
    laid = ffmpeg("-i in.mkv -i layer.mkv -filter_complex overlay -f rawvideo -")
    assert ref.psnr(*(np.frombuffer(data, np.uint8) for data in (laid, raw("whole.mkv")))) > 50
    alpha = np.frombuffer(raw("layer.mkv", "-vf alphaextract"), np.uint8).reshape(10, -1)
    assert np.abs(alpha[:3].astype(int) - 102).max() <= 1 and not alpha[3:].any()
