"""Sheets with Aseprite's or TexturePacker's JSON."""

from pathlib import Path

import numpy as np
import pytest
from kit import files, load, render, shown, times
from sheets import export, read_json, same, sprite, unpacked, write_json

import vfx

SPRITES = {"run": sprite(12, 10), "jump": sprite(10, 16, 1), "fall": sprite(20, 8, 2, rim=1)}
WALK = {f"walk {number}": sprite(seed=number) for number in (1, 2, 10)}
LINE = "outline color=red width=2"
TAGS = [{"name": "all", "from": 0, "to": 2, "direction": "pingpong"}]


def padded(pixels, by):
    return np.pad(pixels, ((by, by), (by, by), (0, 0)))


@pytest.mark.parametrize("as_array", [False, True])
def test_a_padded_atlas_has_each_sprite_with_its_own_outline(as_array, path):
    export(SPRITES, as_array, {"frameTags": TAGS}, duration=[100, 250, 40])
    vfx.apply("in.png", "out.png", LINE, atlas="in.json", pad=1, strict=True)
    found, document = unpacked(), read_json()
    assert list(found) == list(SPRITES)
    for name, pixels in SPRITES.items():
        assert same(found[name], render(LINE, padded(pixels, 1)))
    frames = document["frames"] if as_array else document["frames"].values()
    assert [entry["duration"] for entry in frames] == [100, 250, 40]
    height, width = load("out.png").shape[:2]
    size = {"w": width, "h": height}
    assert document["meta"] == {"size": size, "frameTags": TAGS, "image": "out.png"}


def test_without_pad_effects_are_placed_on_each_sprite_and_the_atlas_still_holds():
    export(SPRITES)
    half = "flash color=red mask=rect(0,0,0.5,1)"
    vfx.apply("in.png", "out.png", half, atlas="in.json", time=0, strict=True)
    assert files() == ["in.json", "in.png", "out.png"]
    for name, pixels in unpacked(atlas="in.json").items():
        assert same(pixels, render(half, SPRITES[name]))


def test_an_outline_that_trimming_cuts_off_stays_out_of_its_neighbours_and_is_warned_of():
    export(SPRITES)
    report = vfx.apply("in.png", "out.png", "outline", atlas="in.json")
    assert same(load("out.png"), load("in.png"))
    assert "Add --pad" in report.warnings[-1]


@pytest.mark.parametrize(("options", "pad"), [({"upscale": 2}, 6), ({"size": "160x"}, 3)])
def test_pivots_and_slices_stay_on_their_pixels(options, pad):
    key = {"frame": 0, "bounds": {"x": 2, "y": 1, "w": 4, "h": 5}, "pivot": {"x": 1, "y": 3}}
    meta = {"slices": [{"name": "hand", "keys": [key]}]}
    export(SPRITES, meta=meta, pivot=[{"x": 0.25, "y": 1}] * 3)
    vfx.apply("in.png", "out.png", atlas="in.json", pad=3, **options)
    document = read_json()
    for name, pixels in SPRITES.items():
        assert same(unpacked()[name], padded(pixels.repeat(2, 0).repeat(2, 1), pad))
        entry, (height, width) = document["frames"][name], pixels.shape[:2]
        at = (
            entry["pivot"]["x"] * entry["sourceSize"]["w"],
            entry["pivot"]["y"] * (2 * height + 2 * pad),
        )
        assert at == pytest.approx((pad + width / 2, pad + 2 * height), abs=1e-3)
    [moved] = document["meta"]["slices"][0]["keys"]
    assert moved["bounds"] == {"x": pad + 4, "y": pad + 2, "w": 8, "h": 10}
    assert moved["pivot"] == {"x": 2, "y": 6}


def test_frames_play_at_their_durations_in_the_order_of_their_numbers():
    export(dict(sorted(WALK.items())), duration=[100, 40, 250])
    vfx.apply("in.png", "out.apng", atlas="in.json", animate=True)
    assert times("out.apng") == pytest.approx([0, 0.1, 0.35])
    assert all(map(same, shown("out.apng", "rgba"), WALK.values()))


def test_sprites_of_different_sizes_meet_at_their_pivots():
    export(SPRITES, pivot=[{"x": 0, "y": 1}] * 3)
    vfx.apply("in.png", "out.png", atlas="in.json", animate=True, flipbook=3)
    for name, pixels in unpacked().items():
        height, width = SPRITES[name].shape[:2]
        assert pixels.shape[:2] == (16, 20) and same(pixels[-height:, :width], SPRITES[name])
        assert read_json()["frames"][name]["pivot"] == {"x": 0, "y": 1}


def test_frames_that_share_pixels_are_parted_only_by_packing_again():
    document = export({"a": sprite()}, duration=[100])
    write_json(document | {"frames": dict.fromkeys("abc", document["frames"]["a"])})
    options = {"atlas": "in.json", "animate": True}
    with pytest.raises(vfx.UsageError, match="Frames 0 and 2 share their pixels"):
        vfx.apply("in.png", "out.png", "flash start=0.2", **options)
    assert files() == ["in.json", "in.png"]
    vfx.apply("in.png", "out.png", "flash start=0.2", pad=0, **options)
    first, second, third = (entry["frame"] for entry in read_json()["frames"].values())
    assert first == second != third
    assert same(unpacked()["c"], render("flash", sprite()))


def test_the_page_of_a_multi_atlas_is_picked_by_the_pictures_name():
    page = {"image": "in.png", "frames": export(SPRITES, as_array=True)["frames"]}
    other = {"image": "other.png", "frames": []}
    write_json({"textures": [other, page]})
    vfx.apply("in.png", "out.png", atlas="in.json", pad=1)
    first, second = read_json()["textures"]
    assert first == other and second["image"] == "out.png"


def test_sprites_that_are_huge_untrimmed_are_refused():
    export(SPRITES, sourceSize=[{"w": 9000, "h": 9000}] * 3)
    with pytest.raises(vfx.UsageError, match="more than 160 megapixels"):
        vfx.apply("in.png", "out.png", atlas="in.json")


def test_the_atlas_is_never_replaced_by_the_new_one():
    export(SPRITES)
    with pytest.raises(vfx.UsageError, match=r"in\.json is an input"):
        vfx.apply("in.png", "in.webp", atlas="in.json", pad=1, overwrite=True)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"w": 80', '"w": 40', "for a picture of 40x24, and the input is 80x24"),
        ('"x": 0', '"x": 79', "frame run: .* outside the picture"),
        ('"x": 0', '"x": NaN', 'frame run: "frame" needs the numbers'),
        ('"jump"', '"run"', "two frames are named run"),
        ('"trimmed"', '"triangles"', "polygon"),
        ('"frames"', '"sprites"', 'no "frames"'),
        ("{", "<", "line 1 is not JSON"),
    ],
)
def test_a_fault_in_an_atlas_is_named(old, new, message):
    export(SPRITES)
    Path("in.json").write_text(Path("in.json").read_text().replace(old, new, 1))
    with pytest.raises(vfx.UsageError, match=rf"in\.json: .*{message}"):
        vfx.apply("in.png", "out.png", atlas="in.json")
