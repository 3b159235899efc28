"""The editor's window, given events directly."""

import os
import random
import sys
from pathlib import Path

import pytest
from kit import save, texture, written
from preview.driving import using

import vfx
from vfx.effects import BUILT_IN
from vfx.preview.app import Preview
from vfx.preview.view.panel import pages_of


def preview_of(*effects, source="in.png", **options):
    still = Path(save(source, texture(48, 32)))
    return Preview(still, Path("scene.toml"), vfx.Timeline(effects), options)


def test_every_parameter_of_every_effect_has_a_row_and_every_slider_sets_it(monkeypatch):
    with using(preview_of(*BUILT_IN), monkeypatch, (700, 1000)) as user:
        editor = user.editor
        monkeypatch.setattr(user, "settle", user.view._gui.update)  # no effect is compiled
        for index, kind in enumerate(BUILT_IN.values()):
            editor.select(index)
            rows = {"mute"}
            for page in pages_of(kind()).values():
                editor.select_parameter(page[0].name)
                user.settle()
                rows |= {name.partition("/")[0] for name in user.places if name.endswith("/label")}
            assert rows == set(kind.params)
        editor.commit(editor.effects[:0])
        for name, kind in BUILT_IN.items():
            editor.commit([kind()])
            editor.select(0)
            editor.select_parameter(pages_of(kind())["Look"][0].name)
            user.settle()
            for slider in [place for place in user.places if place.endswith("/slider 0")]:
                x, y = user.pixel_of(slider)
                user.drag((x, y), (x + 20, y), (x - 20, y))
                assert slider.partition("/")[0] in editor.effects[0].given, (name, editor.message)
        editor.save()
    assert vfx.Timeline.load("scene.toml") == editor.effects


@pytest.mark.parametrize("size", [(16, 16), (480, 260), (700, 1200)])
def test_any_keys_and_clicks_at_any_size_leave_a_timeline_that_saves(monkeypatch, size):
    chance = random.Random(size[0])
    keys = [
        "a",
        "enter",
        "escape",
        "tab",
        "down",
        "up",
        "k",
        "x",
        "z",
        "y",
        "u",
        "m",
        "v",
        "b",
        "l",
        "+",
        "-",
        "0",
        ",",
        ".",
        "[",
        "]",
        "?",
        "right",
        "space",
        "1",
    ]
    wave = "shockwave center=[{t=0,value=[0,0]},{t=1,value=[1,1]}] mask=rect(0,0,1,1)"
    with using(preview_of(wave, "flash start=1,2"), monkeypatch, size) as user:
        monkeypatch.setattr(user.view, "_toggle_render", lambda: None)
        monkeypatch.setattr(user, "settle", user.view._gui.update)
        for _ in range(int(os.environ.get("STEPS", 150))):
            x, y = user.pixel_of(chance.choice(sorted(user.places)))
            match chance.randrange(4):
                case 0:
                    user.keys(chance.choice(keys))
                case 1:
                    user.click((x, y))
                case 2:
                    user.drag((x, y), (x + chance.randint(-99, 99), y + chance.randint(-40, 40)))
                case 3:
                    user.wheel((x, y), chance.choice([-1, 1]))
        assert user.view.draw(size).shape == (size[1], size[0], 4)
        assert not user.editor.error
        user.editor.save()
    assert vfx.Timeline.load("scene.toml") == user.editor.effects


def test_a_double_click_types_a_value_and_a_click_on_the_picture_only_enters_it(monkeypatch):
    with using(preview_of("flash"), monkeypatch) as user:
        monkeypatch.setattr("time.perf_counter", lambda: 1e9)
        user.click("exposure/slider 0")
        user.click("exposure/slider 0")
        user.type("3")
        user.click("picture")
        assert user.editor.effects == [vfx.Flash(exposure=3)]


def test_escape_leaves_typing_a_list_and_a_pick_before_it_quits(monkeypatch):
    with using(preview_of("flash"), monkeypatch) as user:
        user.keys("enter", "x", "escape", "a", "q", "escape", "?", "escape")
        user.click("color/color")
        user.keys("escape")
        assert (user.view.open, user.editor.pick, user.editor.effects) == (
            True,
            None,
            [vfx.Flash()],
        )
        user.keys("escape")
        assert not user.view.open


def test_a_shader_that_needs_a_texture_is_added_with_one(monkeypatch):
    code = "shader_type canvas_item; uniform sampler2D rocks;\n"
    written("wall.gdshader", code + "void fragment() { COLOR = texture(rocks, UV); }")
    with using(preview_of(), monkeypatch) as user:
        user.keys("a", *"wall", "enter")
        assert not user.editor.effects and not user.editor.document.can_undo
        user.type(" rocks=noise")
        user.keys("enter")
        assert user.editor.effects[0].given["rocks"] == "noise"


def test_a_click_on_a_sheet_is_a_point_within_its_cell(monkeypatch):
    with using(preview_of(cells="3x2"), monkeypatch) as user:
        picture = user.view.placement.rect
        user.click((picture.x + picture.width * 2.25 / 3, picture.y + picture.height * 1.5 / 2))
        assert user.editor.effects[0].center == pytest.approx([0.25, 0.5], abs=0.01)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse the name")
def test_a_name_that_is_not_unicode_is_shown(monkeypatch):
    name = save(os.fsdecode(b"caf\xe9 ##%s.png"), texture())
    with using(preview_of(vfx.Blur(mask=name)), monkeypatch) as user:
        user.click("Mask")
        user.click("mask/text")
        user.keys("enter")
        assert user.editor.effects[0].mask == name and not user.view._panel.is_typing
