"""Arrays and Pillow images where a picture's path goes, and NumPy's numbers where Python's do."""

from pathlib import Path

import numpy as np
import pytest
from kit import load, render, save, texture, written
from PIL import Image, ImageCms

import vfx

GREY = texture(channels=1, seed=1)[..., 0]
FORMS = {
    "rgb": texture(),
    "rgba": texture(channels=4),
    "grey": GREY,
    "deep grey": GREY * np.uint16(257),
    "bool": GREY > 128,
    "strided": texture(64, 96).swapaxes(0, 1)[:, ::-1],
}


def result(input, effect=()):
    vfx.apply(input, "out.png", effect, overwrite=True)
    return load("out.png", "RGBA")


@pytest.mark.parametrize("pixels", FORMS.values(), ids=FORMS)
def test_an_input_in_memory_gives_what_its_file_does(pixels):
    wave = vfx.Shockwave(force=0.05)
    from_file = result(save("in.png", pixels), wave)
    assert np.array_equal(result(pixels, wave), from_file)
    assert np.array_equal(result(Image.fromarray(pixels), wave), from_file)


def test_an_image_keeps_its_profile_and_is_turned_by_its_tag():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    exif = Image.Exif()
    exif[0x112] = 6
    save("in.png", texture(), icc_profile=profile, exif=exif)
    with Image.open("in.png") as image:
        assert np.array_equal(result(image)[..., :3], np.rot90(texture(), -1))
    with Image.open("out.png") as image:
        assert image.info["icc_profile"] == profile


def sampling(picture):
    code = "uniform sampler2D tex; vec4 paint(P e, vec2 p, vec4 under) { return texture(tex, p); }"
    return vfx.Shader(written("sample.glsl", code), tex=picture)


@pytest.mark.parametrize(
    "effect",
    [
        lambda picture: vfx.Flash(mask=picture),
        lambda picture: vfx.Flash(protect=[picture, "rect(0,0,0.3,0.3)"]),
        lambda picture: vfx.Distort(map=picture),
        lambda picture: vfx.Outline(matte=picture),
        sampling,
    ],
    ids=["mask", "protect", "map", "matte", "texture"],
)
def test_a_parameter_in_memory_gives_what_its_file_does(effect):
    pixels = texture(48, 32, blur=4, seed=2)
    from_file = render(effect(save("it.png", pixels)), texture())
    assert not np.array_equal(from_file, texture())
    assert np.array_equal(render(effect(pixels), texture()), from_file)
    assert np.array_equal(render(effect(Image.fromarray(pixels)), texture()), from_file)


def test_a_mask_of_floats_runs_from_0_to_1(path):
    mask = np.tile(np.linspace(0, 1, 96), (64, 1))
    flashed = render(vfx.Flash(mask=mask, exposure=0), np.zeros((64, 96, 3), np.uint8))
    assert np.abs(flashed[..., 0] - 255 * mask).max() < 1.5


def test_an_effect_keeps_its_own_copy_and_is_compared_by_its_pixels():
    mask = np.zeros((40, 40), np.uint8)
    effect = vfx.Flash(mask=mask)
    assert effect == vfx.Flash(mask=mask.copy())
    mask[20, 20] = 255
    assert effect != vfx.Flash(mask=mask)
    assert np.array_equal(render(effect, texture()), texture())
    with pytest.raises(vfx.TimelineError, match="cannot be saved"):
        vfx.Timeline(effect).save("it.toml")


def test_a_renderer_gives_an_image_for_an_image():
    image = render("flash duration=1", Image.fromarray(texture()), time=0.5)
    assert np.array_equal(np.asarray(image), render("flash duration=1", texture(), time=0.5))


def test_a_normal_map_is_made_from_an_array():
    vfx.normalmap(GREY, "from_array.png")
    vfx.normalmap(save("height.png", GREY), "from_file.png")
    assert Path("from_array.png").read_bytes() == Path("from_file.png").read_bytes()


@pytest.mark.parametrize(
    ("pixels", "why"),
    [
        (np.zeros((8, 8), np.int64), "holds int64"),
        (np.zeros((3, 8, 8), np.uint8), r"shape is \(3, 8, 8\)"),
        (np.zeros((0, 8), np.uint8), "empty"),
        (texture().astype(float), "Divide it by 255"),
    ],
)
def test_an_array_whose_meaning_is_not_plain_is_refused(pixels, why):
    with pytest.raises(vfx.UsageError, match=f"the input: .*{why}"):
        vfx.apply(pixels, "out.png")
    with pytest.raises(vfx.TimelineError, match=f"mask: .*{why}"):
        vfx.Flash(mask=pixels)


def test_numpy_numbers_mean_what_they_look_like():
    plain = vfx.Shockwave(start=[0.1, 0.3], center=(0.3, 0.6), force=0.05, seed=3, follow=True)
    from_numpy = vfx.Shockwave(
        start=np.array([0.1, 0.3], np.float32),
        center=(np.float32(0.3), np.float16(0.6)),
        force=np.array(0.05),
        seed=np.uint8(3),
        follow=np.True_,
    )
    assert from_numpy == plain
    fade = vfx.keys((np.int64(0), np.float32(1)), (np.float32(0.15), np.int8(0)))
    flash = vfx.Flash(start=np.float32(0.1), mix=fade, color=lambda t: np.ones(3, np.float32))
    options = {"fps": np.int64(10), "duration": np.float32(0.4), "size": np.array([16, 8])}
    assert vfx.generate("out.y4m", flash, **options).frames_changed == 2
    assert vfx.ramp(np.float32(0.1), np.int32(2)) == "0.1..2"
