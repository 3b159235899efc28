"""Saving a timeline, with the user's comments and spellings kept."""

import pickle
import tomllib
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import vfx

SCENE = """\
# The fight.
format = 1

# The first punch.
[[effect]]
Type = "Shockwave"
start = [1.2, "0:04.5"]   # one wave for each
centre = [ 0.30, 0.6 ]
force = [{ t = 0, value = 0.08, ease = "out-quad" }, { t = 0.8, value = 0 }]

# The lake.
[[effect]]
type = 'water'
level = 0.70  # just under the pier
"""


@pytest.fixture
def timeline():
    Path("scene.toml").write_text(SCENE)
    return vfx.Timeline.load("scene.toml")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_saving_an_untouched_timeline_changes_no_byte(newline):
    Path("scene.toml").write_text(SCENE, newline=newline)
    before = Path("scene.toml").read_bytes()
    vfx.Timeline.load("scene.toml").save()
    assert Path("scene.toml").read_bytes() == before


def test_an_edit_changes_only_its_own_value(timeline):
    timeline[1] = timeline[1].replace(level=0.5)
    timeline.save()
    assert Path("scene.toml").read_text() == SCENE.replace("0.70", "0.5")


def test_comments_travel_with_their_effects(timeline):
    timeline[:] = [timeline[1], vfx.Flash(start=2), timeline[0]]
    timeline.save()
    text = Path("scene.toml").read_text()
    assert text.startswith("# The fight.\nformat = 1\n\n# The lake.\n[[effect]]\ntype = 'water'")
    assert text.endswith(SCENE[SCENE.index("# The first") : SCENE.index("\n# The lake")])
    assert vfx.Timeline.load("scene.toml") == timeline


def test_a_removed_effect_takes_only_its_own_comment(timeline):
    del timeline[0]
    timeline.save()
    assert (
        Path("scene.toml").read_text()
        == "# The fight.\nformat = 1\n\n" + SCENE[SCENE.index("# The lake") :]
    )


@given(
    st.sampled_from(["a.toml", "a.json"]),
    st.lists(st.floats(0, 99), min_size=1, max_size=4),
    st.floats(-1, 1),
)
def test_what_is_saved_loads_the_same(name, starts, force):
    keyed = vfx.keys((0, (0.1, 0.2), "hold"), (Fraction(1, 3), ("8px", "9px")))
    effects = [vfx.Shockwave(start=np.array(starts), force=force, center=keyed), vfx.Water()]
    vfx.Timeline(effects).save(name)
    assert [e.parsed_values for e in vfx.Timeline.load(name)] == [e.parsed_values for e in effects]


def test_paths_follow_a_timeline_to_another_folder():
    Path("shots").mkdir()
    vfx.Timeline("distort map=bumps.png mask=rect(0,0,1,1),m.png").save("shots/a.toml")
    (saved,) = tomllib.loads(Path("shots/a.toml").read_text())["effect"]
    assert (saved["map"], saved["mask"]) == ("../bumps.png", ["rect(0,0,1,1)", "../m.png"])


def test_a_track_follows_a_timeline_to_another_folder():
    Path("shots").mkdir()
    vfx.Timeline("zoom center=ball.csv").save("shots/a.toml")
    assert 'center = "../ball.csv"' in Path("shots/a.toml").read_text()


def test_a_callable_is_refused_and_the_old_file_kept(timeline):
    timeline.append(vfx.Shockwave(force=lambda t: t))
    with pytest.raises(vfx.TimelineError, match="cannot be saved"):
        timeline.save()
    assert Path("scene.toml").read_text() == SCENE


def test_a_timeline_can_be_pickled(timeline):
    assert pickle.loads(pickle.dumps(timeline)) == timeline
