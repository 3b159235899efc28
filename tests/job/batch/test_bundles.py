"""Small pictures that a batch draws together come out as each does alone."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import load, save, texture, written
from PIL import Image, PngImagePlugin

import vfx
from vfx.job.batch import bundles, dispatch

pytestmark = pytest.mark.usefixtures("no_worker_processes")
SIZE = 14, 11


def sprite(seed, size=SIZE, margin=2, soft=False):
    width, height = size
    dice = np.random.default_rng(seed)
    pixels = dice.integers(0, 256, (height, width, 4), np.uint8)
    inside = dice.random((height - 2 * margin, width - 2 * margin)) < 0.4
    pixels[..., 3] = np.pad(inside, margin) * (200 + seed if soft else 255)
    return pixels


@pytest.fixture
def groups(monkeypatch):
    """Makes a whole batch one bundle, and lists how many pictures each shared draw had."""
    sizes, draw = [], bundles.draw_alike

    def counted(job, sources):
        drawn = draw(job, sources)
        sizes.append(len(sources))
        return drawn

    monkeypatch.setattr(bundles, "draw_alike", counted)
    monkeypatch.setattr(dispatch, "_bundles", lambda files, _: [slice(0, len(files))])
    return sizes


def save_all(pictures):
    Path("in").mkdir()
    for number, pixels in enumerate(pictures):
        save(f"in/{number}.png", pixels)


def assert_as_alone(effects, **options):
    reports = vfx.batch("in", "out", effects, **options)
    for each in reports:
        alone = vfx.apply(each.input, "alone.png", effects, overwrite=True, **options)
        assert each.output.read_bytes() == Path("alone.png").read_bytes()
        assert replace(each.report, output=alone.output, seconds=alone.seconds) == alone
    return reports


def test_only_pictures_with_the_same_plan_are_drawn_together(groups, path):
    hard = [sprite(seed) for seed in range(4)]
    cut_off = sprite(4, margin=0)
    soft = [sprite(seed, soft=True) for seed in (5, 6)]
    opaque = [texture(*SIZE), texture(*SIZE)[::-1]]
    save_all([*hard, cut_off, *soft, *opaque, sprite(7, (9, 9))])
    reports = assert_as_alone("outline")
    assert groups == [5, 2, 2]
    assert [each.input.name for each in reports if each.report.warnings] == ["4.png"]


@pytest.mark.parametrize(
    ("effects", "options"),
    [
        ("outline width=2 glow=3", {"pad": 3, "upscale": 2}),
        ("outline color=red", {"layer": True}),
        ("dissolve", {"time": 0.7}),
        ("shockwave start=5", {"time": 0}),
        ("tint.gdshader", {}),
    ],
)
def test_options_and_users_shaders_work_as_they_do_alone(groups, effects, options):
    written("tint.gdshader", "shader_type canvas_item; void fragment() { COLOR.rg = UV; }")
    save_all(map(sprite, range(4)))
    assert_as_alone(effects, **options)
    assert groups == [4]


@pytest.mark.parametrize("effect", ["outline key=#00ff00", "palette colors=4"])
def test_an_effect_that_looks_at_its_source_sees_each_picture_and_not_the_first(groups, effect):
    pictures = [np.full((12, 12, 3), (0, green, 0), np.uint8) for green in (255, 200, 150)]
    for seed, pixels in enumerate(pictures):
        pixels[3:9, 3:9] = sprite(seed, (6, 6))[..., :3]
    save_all(pictures)
    assert_as_alone(effect)
    assert groups == []


def test_pixel_art_is_enlarged_apart_from_other_pictures_and_large_results_one_at_a_time(groups):
    save_all(
        [*(sprite(seed) & 0x80 for seed in (0, 1)), *(texture(*SIZE, 4, seed=n) for n in (0, 1))]
    )
    reports = assert_as_alone("vignette", size="28x")
    assert [bool(each.report.notes) for each in reports] == [True, True, False, False]
    assert groups == [2, 2]
    vfx.batch("in", "large", "vignette", pad=130)
    assert groups == [2, 2]


def test_each_picture_keeps_its_own_metadata_and_failures(groups):
    save_all([sprite(0), sprite(1, margin=0), sprite(2), sprite(3)])
    text = PngImagePlugin.PngInfo()
    text.add_text("Title", "third")
    Image.fromarray(sprite(2)).save("in/2.png", pnginfo=text)
    Path("in/3.png").write_bytes(Path("in/3.png").read_bytes()[:90])
    reports = vfx.batch("in", "out", "outline", strict=True)
    assert [each.status for each in reports] == ["done", "failed", "done", "failed"]
    assert "cuts the outline off" in reports[1].error and "cut off" in reports[3].error
    titled = [b"third" in file.read_bytes() for file in sorted(Path("out").glob("*.png"))]
    assert (titled, groups) == ([False, True], [3])
    assert load("out/0.png").shape == (11, 14, 4)


def test_under_strict_a_warning_about_the_plan_fails_every_picture(groups):
    save_all(map(sprite, range(3)))
    reports = vfx.batch("in", "out", "dissolve amount=0.5", layer=True, strict=True)
    assert all("cannot make holes" in each.error for each in reports) and groups == [3]


def test_each_picture_that_nothing_changed_is_warned_of(groups):
    save_all([np.full((8, 8, 3), 40 * number, np.uint8) for number in range(4)] + [texture(8, 8)])
    reports = assert_as_alone("outline")
    assert [each.report.frames_changed for each in reports] == [0, 0, 0, 0, 1] and groups == [5]


@given(st.lists(st.integers(0, 99_999), max_size=400), st.integers(1, 16))
def test_bundles_hold_every_file_once_and_are_small_enough_to_lose(sizes, workers):
    parts = [sizes[each] for each in dispatch._bundles(sizes, workers)]
    assert [size for part in parts for size in part] == sizes
    assert all(0 < len(part) <= 128 and sum(part) <= 500_000 for part in parts)
    assert len(parts) >= min(workers, len(sizes))
