"""How people and body points are written."""

from pathlib import Path

import pytest

import vfx
from vfx.values.people import BodyPoint, Person
from vfx.values.tracks import File
from vfx.values.units import Part

HERE = Person((Part(0.3), Part(600, pixels=True)))


def test_a_person_goes_in_any_matte_and_beside_other_masks():
    assert vfx.Outline(matte="Person").parsed.matte == Person()
    assert vfx.Flash(protect="person(0.3, 600px)").parsed.protect == (HERE,)
    assert vfx.Flash(mask="person,hud.png").parsed.mask == (Person(), File("hud.png"))


def test_a_body_point_is_a_center_or_a_track():
    center = vfx.Shockwave(track="person(0.3,600px).left-hand").parsed.center
    assert center.track == BodyPoint(HERE, "left_hand")
    assert vfx.Zoom(center="person.feet").parsed.center.track == BodyPoint(Person(), "feet")


@pytest.mark.parametrize("name", ["person.png", "person(1).mov", "./person", Path("person")])
def test_a_file_named_person_is_still_a_file(name):
    assert vfx.Outline(matte=name).parsed.matte == File(str(name))
    assert vfx.Zoom(center="person.csv").parsed.center.track == File("person.csv", table=True)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"center": "person.haed"}, r"Did you mean person\.head"),
        ({"track": "person"}, r"Choose from: person\.head"),
        ({"mask": "person.head"}, "give the point to center"),
        ({"protect": "person(0.3)"}, r"person\(x,y\): .* is not a point"),
        ({"mask": "persn(0.3,0.6)"}, "Did you mean person"),
        ({"start": "impact"}, "Did you mean impacts"),
    ],
)
def test_a_mistake_says_what_to_write(given, message):
    with pytest.raises(vfx.TimelineError, match=message):
        vfx.Shockwave(**given)


def test_a_timeline_saved_in_another_folder_keeps_its_people():
    Path("other").mkdir()
    effect = vfx.Shockwave(track="person.feet", protect="person(0.3,0.6),hud.png")
    vfx.Timeline([effect]).save("other/scene.toml")
    [loaded] = vfx.Timeline.load("other/scene.toml")
    assert (loaded.track, loaded.protect) == ("person.feet", ["person(0.3,0.6)", "../hud.png"])
