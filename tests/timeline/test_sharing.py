"""Values for every effect: a timeline's [all] table, and --all."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from kit import load, render, save, texture, written

import vfx

SCENE = """# A hit.
[All]  # for the display
Protect = "hud.png"
duration = 2

[[effect]]
type = "zoom"

[[effect]]
type = "flash"
duration = 1
"""


@pytest.fixture
def scene():
    written("shots/scene.toml", SCENE)
    hud = np.zeros((64, 96), np.uint8)
    hud[:16] = 255
    save("shots/hud.png", hud)
    return vfx.Timeline.load("shots/scene.toml")


def given(effects, shared):
    return [dict(effect.given) for effect in vfx.Timeline(effects, all=shared).resolved()]


def test_an_effect_takes_only_what_it_has_and_does_not_set():
    found = given(["zoom filter=linear", "flash"], "filter=nearest colour=red")
    assert found == [{"filter": "linear"}, {"filter": "nearest", "color": "red"}]


@pytest.mark.parametrize(
    ("effect", "shared", "taken"),
    [
        ("zoom end=3", "duration=1", set()),
        ("zoom duration=1", "end=3", set()),
        ("zoom", "duration=1 end=3", {"duration"}),
        ("zoom duration=1", "end=3 every=1 count=2", {"end", "every", "count"}),
        ("zoom", "band=bass count=2 after=1", set()),
        ("zoom", "band=bass start=onsets after=1", {"band", "start", "after"}),
    ],
)
def test_a_value_that_would_contradict_an_effect_passes_it_by(effect, shared, taken):
    [values] = given(effect, shared)
    assert values.keys() - vfx.Timeline(effect)[0].given.keys() == taken


@pytest.mark.parametrize(
    ("shared", "says"),
    [
        ("protct=hud.png", "--all: no effect has the parameter protct. Did you mean protect?"),
        ("filter=crisp", "--all: filter, for zoom: crisp is not known"),
        ("hud.png", "--all: hud.png has no value"),
        ("mix=1 Mix=0", "--all: mix is given twice"),
    ],
)
def test_a_mistake_says_where_it_is(shared, says):
    with pytest.raises(vfx.TimelineError, match=says):
        vfx.apply(save("in.png", texture()), "out.png", "zoom", all=shared)


def test_a_display_is_protected_once_for_the_file_and_for_added_effects(scene):
    for timeline in (scene + "shake", pickle.loads(pickle.dumps(scene))):
        vfx.apply(save("in.png", texture()), "out.png", timeline, time=0.1, overwrite=True)
        changed = (load("out.png") != texture()).any(axis=(1, 2))
        assert changed.tolist() == [False] * 16 + [True] * 48


def test_the_option_comes_before_the_table_and_finds_files_from_the_working_folder(scene):
    zoom, flash = scene.resolved({"protect": ["mine.png", "rect(0,0,1,0.1)"]})
    assert zoom.protect == flash.protect == ["../mine.png", "rect(0,0,1,0.1)"]
    assert (zoom.duration, flash.duration) == (2, 1)


def test_a_common_name_is_not_taken_for_a_users_uniform():
    code = "shader_type canvas_item; uniform float step = 0.5; void fragment() { COLOR.r = step; }"
    [values] = given(vfx.Shader(written("s.gdshader", code)), "step=2")
    assert values == {"vfx_step": "2"}


def test_saving_keeps_the_table_and_writes_nothing_into_the_effects(scene):
    scene.save()
    assert Path("shots/scene.toml").read_text() == SCENE
    scene.reverse()
    scene.save("moved.toml")
    assert 'Protect = "shots/hud.png"' in Path("moved.toml").read_text()
    assert vfx.Timeline.load("moved.toml") == scene
    scene.save("moved.json")
    document = json.loads(Path("moved.json").read_text())
    assert document["all"] == {"Protect": "shots/hud.png", "duration": 2}
    assert document["effect"][1] == {"type": "zoom"}


def test_a_new_timeline_is_saved_with_its_table():
    vfx.Timeline("zoom", all={"filter": "nearest"}).save("new.toml")
    assert vfx.Timeline.load("new.toml").resolved() == [vfx.Zoom(filter="nearest")]


def test_a_renderer_follows_the_table(scene):
    assert np.array_equal(render(scene, texture(), 0.1)[:16], texture()[:16])


def test_an_array_can_be_given_to_every_effect():
    picture, hud = texture(), np.zeros((64, 96), bool)
    hud[:16] = True
    vfx.apply(picture, "out.png", "flash", all={"protect": hud})
    changed = (load("out.png", "RGB") != picture).any(axis=2)
    assert not changed[:16].any() and changed[16:].any()
