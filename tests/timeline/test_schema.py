"""The JSON Schema of timeline files."""

import json
import tomllib

import pytest
from jsonschema import Draft7Validator
from kit import ROOT, run, written

import vfx
from vfx.timeline.schema import schema

VALIDATOR = Draft7Validator(schema())


def test_the_command_prints_a_valid_schema():
    printed = json.loads(run("schema").stdout)
    Draft7Validator.check_schema(printed)
    assert printed == schema()


@pytest.mark.parametrize(
    "path",
    [*sorted(ROOT.glob("examples/*.toml")), ROOT / "vfx/demo/showcase.toml"],
    ids=lambda path: path.stem,
)
def test_every_example_fits(path):
    assert not list(VALIDATOR.iter_errors(tomllib.loads(path.read_text())))


@pytest.mark.parametrize(
    "effect",
    [
        {},
        {"type": "wave"},
        {"type": "shockwave", "level": 1},
        {"type": "shockwave", "mix": 2},
        {"type": "water", "edge": "fold"},
        {"type": "zoom", "amount": [{"t": 0, "value": 1, "ease": "fast"}]},
    ],
)
def test_it_refuses_what_vfx_refuses(effect):
    assert not VALIDATOR.is_valid({"effect": [effect]})
    with pytest.raises(vfx.TimelineError):
        vfx.Timeline.load(written("a.json", json.dumps({"effect": [effect]})))


def test_a_file_may_name_its_schema_and_keeps_it():
    document = {"$schema": "s.json", "effect": [{"type": "flash"}]}
    timeline = vfx.Timeline.load(written("a.json", json.dumps(document)))
    timeline.append(vfx.Zoom())
    timeline.save()
    with open("a.json") as file:
        assert json.load(file)["$schema"] == "s.json"
