from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import load, planes_clip, raw, render, save, texture, written

import vfx

PICTURE = texture(60, 40, blur=1)
THREE = np.uint8([[255, 136, 0], [16, 32, 48], [200, 200, 255]])
LISTED = "palette colors=#ff8800,#102030,#c8c8ff"


def colors_of(pixels):
    return set(map(tuple, pixels.reshape(-1, pixels.shape[2]).tolist()))


@given(st.integers(0, 99), st.sampled_from([1, 2, 7]))
def test_each_pixel_takes_the_nearest_colour(seed, count):
    colors = np.random.default_rng(seed).integers(0, 256, (count, 3))
    got = render(vfx.Palette(colors=[f"#{bytes(each).hex()}" for each in colors.tolist()]), PICTURE)
    least = ((PICTURE[:, :, None] - colors) ** 2).sum(axis=3).min(axis=2)
    assert np.array_equal(((got.astype(int) - PICTURE) ** 2).sum(axis=2), least)
    assert colors_of(got) <= colors_of(colors[None])


def test_dither_keeps_the_tone_and_adds_no_colour(path):
    ramp = np.arange(0, 256, 15, np.uint8).repeat(4)[None, :, None].repeat(4, 0).repeat(3, 2)
    got = render("palette colors=black,white dither=ordered", ramp)
    assert colors_of(got) == {(0, 0, 0), (255, 255, 255)}
    assert np.abs(got.reshape(4, -1, 12).mean(axis=(0, 2)) - ramp[0, ::4, 0]).max() <= 9


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.hex", "ff8800\r\n102030\r\nC8C8FF\r\n"),
        ("a.hex", "; Sunset\nff8800, 102030 // warm, dark\nc8c8ff ; sky"),
        ("a.HEX", "\ufeff#ff8800\n\n #102030 \nc8c8ff"),
        (
            "a.gpl",
            "GIMP Palette\n#Palette Name: é\n#Colors: 3\n255\t136\t0\tff8800\n16 32 48\n200 200 255 x y",
        ),
        (
            "a.gpl",
            "GIMP Palette\rName: x\rColumns: 4\rChannels: RGBA\r#\r  0   0   0   0 Transparent\r"
            "255 136 0 255\r16 32 48 255\r200 200 255 255 Untitled\r",
        ),
    ],
)
def test_a_file_gives_the_same_colours_as_a_list(name, text):
    Path(name).write_bytes(text.encode())
    assert np.array_equal(render(f"palette colors={name}", PICTURE), render(LISTED, PICTURE))


def test_a_picture_gives_its_visible_colours():
    strip = np.vstack([np.c_[THREE, [255] * 3], [0, 255, 0, 0]]).astype(np.uint8)[None]
    save("strip.png", strip.repeat(8, 0).repeat(8, 1))
    for colors in ("strip.png", strip):
        assert np.array_equal(render(vfx.Palette(colors=colors), PICTURE), render(LISTED, PICTURE))


@pytest.mark.parametrize("colors", ["ff8800,102030,C8C8FF", THREE, THREE / 255])
def test_bare_hex_and_an_array_s_rows_are_lists_of_colours(colors):
    assert np.array_equal(render(vfx.Palette(colors=colors), PICTURE), render(LISTED, PICTURE))


@pytest.mark.parametrize(
    ("colors", "message"), [("a.pal", r"Save it as a \.hex"), ("gameboy", "a count, a picture")]
)
def test_what_is_no_palette_is_told_what_would_be(colors, message):
    with pytest.raises(vfx.TimelineError, match=message):
        vfx.Palette(colors=colors)


def test_a_count_gives_a_hue_its_own_colour_before_one_more_grey():
    greys, skin = np.arange(256).repeat(3).reshape(-1, 3), np.tile([150, 120, 100], (64, 1))
    got = render("palette colors=6", np.vstack([greys, skin]).astype(np.uint8)[None])
    assert int(got[0, -1, 0]) - int(got[0, -1, 2]) > 30


def test_a_count_finds_the_colours_that_a_picture_is_made_of():
    places = np.random.default_rng(0).choice(3, (40, 60), p=[0.02, 0.49, 0.49])
    noisy = (THREE[places] * 0.9 + PICTURE * 0.1).astype(np.uint8)
    vfx.apply(save("in.png", noisy), "out.png", "palette colors=3")
    got = load("out.png", "RGB")
    assert len(colors_of(got)) == 3 and np.abs(got - (THREE[places] * 0.9 + 12.8)).max() < 5


def test_a_count_leaves_a_sprite_with_fewer_colours_alone():
    sprite = np.dstack([THREE[PICTURE[..., 0] % 3], PICTURE[..., 1] | 128])
    assert np.array_equal(render("palette colors=8", sprite), sprite)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.hex", "ff8800\nff88zz", "a.hex, line 2: .*ff88zz.* is not a colour"),
        ("a.gpl", "GIMP Palette\n1 2 3\n1 2 300", "a.gpl, line 3: .*from 0 to 255"),
        ("a.gpl", "GIMP Palette\n", "has no colours"),
        ("a.hex", "\n".join(f"{n:06x}" for n in range(257)), "more than 256 colours"),
    ],
)
def test_a_bad_file_gets_its_line_and_the_cause(name, text, message):
    with pytest.raises(vfx.TimelineError, match=message):
        render(vfx.Palette(colors=written(name, text)), PICTURE)


def test_a_photo_is_refused_as_a_palette():
    with pytest.raises(vfx.TimelineError, match="more than 256 colours"):
        render(vfx.Palette(colors=save("photo.png", PICTURE)), PICTURE)


def test_a_row_of_a_cue_list_cannot_give_a_count():
    with pytest.raises(vfx.TimelineError, match="cannot give a count"):
        render(vfx.Palette(start=written("cues.csv", "time,colors\n0,4")), PICTURE)


def test_a_large_video_s_blocks_are_looked_up_as_its_pixels_are():
    planes = [texture(640 >> bool(n), 360 >> bool(n), 1, blur=6, seed=n)[..., 0] for n in range(3)]
    planes_clip("in.mkv", planes)
    for name, more in (("blocks", ""), ("pixels", "mask=rect(-1,-1,3,3)")):
        vfx.apply("in.mkv", f"{name}.mkv", f"palette size=4px {more}", quality="lossless")
    assert raw("blocks.mkv") == raw("pixels.mkv") != raw("in.mkv")


@pytest.mark.parametrize("count", [33, 70])
def test_every_colour_of_a_long_palette_can_be_the_nearest(count):
    colors = np.random.default_rng(count).integers(0, 256, (1, count, 3), np.uint8)
    names = [f"#{bytes(color).hex()}" for color in colors[0]]
    assert np.array_equal(render(vfx.Palette(colors=names), colors), colors)
