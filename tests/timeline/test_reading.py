"""Reading effects from `-e` and from files."""

import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import vfx

CLEAN = '[[effect]]\ntype = "shockwave"\ncenter = [0.3, 0.6]\nfade_in = 0.1\n'
WAVE = vfx.Shockwave(center=[0.3, 0.6], fade_in=0.1)


def loaded(text, name="scene.toml"):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return vfx.Timeline.load(name)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        "format = 1\n" + CLEAN.rstrip(),
        '[[Effect]]\nType = "ShockWave"\nCentre = [0.3,0.6]\nfade-in = 0.1',
        CLEAN.replace("[[effect]]", "[effect]"),
    ],
)
def test_a_file_as_people_save_it_reads_the_same(text):
    assert loaded(text) == [WAVE]


def test_json_has_the_same_structure():
    text = '{"effect": [{"type": "shockwave", "center": [0.3, 0.6], "fade_in": 0.1}]}'
    assert loaded(text, "scene.json") == [WAVE]


@pytest.mark.parametrize(
    "line",
    [
        "shockwave center=0.3,0.6 fade_in=0.1",
        "  Shockwave  CENTRE = 0.3, 0.6   fade-in=100ms ",
        'shockwave center="0.3, 0.6", fade_in=0.1',
        "shockwave center=[0.3, 0.6]\nfade_in=.1",
    ],
)
def test_an_inline_effect_as_people_type_it_reads_the_same(line):
    assert vfx.Timeline(line)[0].parsed_values == WAVE.parsed_values


def test_a_value_may_hold_spaces_and_commas():
    (flash,) = vfx.Timeline("flash mask=Bob's mask, new.png colour=red")
    assert [part.name for part in flash.parsed_values["mask"]] == ["Bob's mask, new.png"]


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("shokwave", "Did you mean shockwave?"),
        ("shockwave.", "Did you mean shockwave?"),
        ("shockwave forse=1", "Did you mean force?"),
        ("shockwave force=0,05", "with a point"),
        ("shockwave start=1,05", "with a point"),
        ("shockwave center=0,3,0,6", "with a point"),
        ("distort strength=0,05", "with a point"),
        ("distort strength=0,5", "Write 0.5 or [0, 5]"),
        ("shockwave center=640,360", "640px,360px"),
        ("shockwave size=200", "200px"),
        ("shockwave size=0..1@out-cubik", "Did you mean out-cubic?"),
        ("shockwave size=0...1", "three dots"),
        ("shockwave mix=2", "0 to 1"),
        ("shockwave force", "has no value"),
        ("shockwave force=", "empty value"),
        ("shockwave force=1 force=2", "twice"),
        ("shockwave duration=1 end=2", "Keep one"),
        ("shockwave count=3", "needs every"),
        ("shockwave edge=miror", "Did you mean mirror?"),
        ("flash color=whte", "Did you mean white?"),
        ("flash mask=rect(0,0,1)", "rect(left,top,width,height)"),
        ("shockwave force=[{t=0, val=1}]", "Did you mean value?"),
    ],
)
def test_a_mistake_is_named_with_its_fix(line, says):
    with pytest.raises(vfx.TimelineError) as raised:
        vfx.Timeline(line)
    assert says in str(raised.value)


@pytest.mark.parametrize(
    ("text", "says"),
    [
        (
            CLEAN + CLEAN + "forse = 1",
            "scene.toml, effect 2 (shockwave): it has no parameter forse",
        ),
        (CLEAN + "force = 0,05", "with a point"),
        (f"```toml\n{CLEAN}```", "backticks"),
        (CLEAN + "start = 45f", "in quotes"),
        (CLEAN.replace("effect", "effects"), "[[effect]]"),
        ("format = 2\n" + CLEAN, "Upgrade"),
        ("[[effect]]\nstart = 1", "needs one type"),
        ((CLEAN + "# é").encode("cp1252"), "UTF-8"),
    ],
)
def test_a_mistake_in_a_file_is_named_with_its_place(text, says):
    with pytest.raises(vfx.TimelineError) as raised:
        loaded(text)
    assert says in str(raised.value)


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ('{"effect": [{"type": "flash",\n}]}', "no comma before a closing bracket"),
        ('// exported\n{"effect": []}', "no comments"),
    ],
)
def test_what_json_lacks_is_named(text, says):
    with pytest.raises(vfx.TimelineError, match=says):
        loaded(text, "scene.json")


@pytest.mark.parametrize(
    "make",
    [
        lambda: "#" * 5_000_000,
        lambda: "a = " + "[" * 100_000,
        lambda: "a." * 500_000 + "a = 1",
        lambda: '[[effect]]\ntype = "zoom"\n' * 30_000,
        lambda: CLEAN + f'force = "{"(" * 1000}"\nmask = "{"(" * 1000}"',
    ],
)
def test_a_timeline_past_the_limits_is_refused_quickly(make):
    began = time.process_time()
    with pytest.raises(vfx.TimelineError):
        loaded(make())
    assert time.process_time() - began < 2


@given(
    st.sampled_from(list(vfx.Water.params)),
    st.text("0123456789.,-e:;%pxfs@[]{}()=\"' #tvalue", max_size=14),
)
def test_any_value_is_either_read_or_refused_in_words(name, value):
    try:
        assert len(vfx.Timeline(f"water {name}={value}")) == 1
    except vfx.TimelineError as error:
        assert str(error).startswith("effect 1")
