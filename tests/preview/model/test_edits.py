"""Edits keep to the form in which a value or a time was written."""

from functools import partial
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import save, texture, written

import vfx
from vfx.effects import BUILT_IN
from vfx.preview.app import Preview
from vfx.preview.model import commands, edits, mask_edits, time_edits, typed_text
from vfx.preview.model.catalog import Entry, catalog, matching


def editor_of(*effects):
    """An editor of 4 s, at 10 frames a second."""
    options = {"duration": 4, "fps": 10}
    return Preview(Path(save("in.png", texture())), None, vfx.Timeline(effects), options).editor


def spans_of(editor):
    return [editor.frames_of(span) for span in editor.bound[0].spans]


@pytest.mark.parametrize(
    ("effect", "moved", "later_start", "earlier_end"),
    [
        ("shockwave start=1", [(13, 23)], [(13, 20)], [(10, 17)]),
        ("shockwave start=10f duration=10f", [(13, 23)], [(13, 20)], [(10, 17)]),
        ("shockwave start=1 end=2", [(13, 23)], [(13, 20)], [(10, 17)]),
        ("water start=1", [(13, 40)], [(13, 40)], [(10, 37)]),
        ("shockwave start=0,2", [(3, 13), (23, 33)], [(3, 10), (23, 30)], [(0, 7), (20, 27)]),
        (
            "shockwave every=1 duration=0.5 after=1 end=3",
            [(13, 18), (23, 28)],
            [(13, 15), (23, 25)],
            [(10, 12), (20, 22)],
        ),
    ],
)
def test_a_span_is_moved_and_trimmed_by_whole_frames(effect, moved, later_start, earlier_end):
    editor = editor_of(effect)
    span = editor.selection().span
    for edit, expected in (
        (partial(time_edits.move, frames=3), moved),
        (partial(time_edits.move_start, span=span, frames=3), later_start),
        (partial(time_edits.move_end, span=span, frame=spans_of(editor)[0].stop - 3), earlier_end),
    ):
        editor.edit_or_raise(edit)
        assert spans_of(editor) == [range(*ends) for ends in expected]
        assert ("10f" in effect) == all(
            str(v).endswith("f") for v in editor.effects[0].given.values()
        )
        editor.undo()


@pytest.mark.parametrize(("t", "moved"), [("0.5", 0.8), ("5f", "8f"), ("25%", "40%")])
def test_a_moved_key_keeps_its_unit_and_stops_at_its_neighbours(t, moved):
    editor = editor_of(
        f"water start=1 duration=2 mix=[{{t=0,value=0}},{{t={t},value=1}},{{t=1,value=0}}]"
    )
    editor.edit_or_raise(partial(edits.move_key, name="mix", index=1, frame=18))
    assert editor.effects[0].mix[1]["t"] == moved
    for frame, stops_at in ((39, 1.9), (0, 1.1)):
        editor.edit_or_raise(partial(edits.move_key, name="mix", index=1, frame=frame))
        assert float(editor.selection().key_times("mix")[1]) == pytest.approx(stops_at)


def test_the_last_key_to_go_leaves_its_value():
    editor = editor_of("water mix=0.25")
    editor.select_parameter("mix")
    commands.set_key(editor)
    commands.delete(editor)
    assert editor.effects == [vfx.Water(mix=0.25)]


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_default_opens_as_text_that_means_the_same(name):
    effect = BUILT_IN[name]()
    for param in effect.params.values():
        if param.default is not None and param.name not in ("band", "sensitivity", "min_gap"):
            typed = typed_text.read_values(effect, param.name, typed_text.as_text(param.default))
            assert repr(param.read(typed[param.name])) == repr(param.read_default)


_NUMBERS = st.integers(0, 2) | st.floats(0, 2).map(lambda number: round(number, 4))
_PAIRS = st.lists(_NUMBERS, min_size=2, max_size=2)
_EASES = st.sampled_from(["hold", "bezier(0.1,0,0.5,1)"])
_KEYS = st.fixed_dictionaries(
    {"t": st.sampled_from([0, "3f", "50%"]), "value": _PAIRS | st.just("0.5,0.25")},
    optional={"ease": _EASES},
)


@given(_PAIRS | st.lists(_KEYS, min_size=1, max_size=3))
def test_points_and_keys_open_as_text_that_means_the_same(raw):
    for effect, name in (
        (vfx.Shockwave(center=raw), "center"),
        (vfx.Shake(strength=raw), "strength"),
    ):
        again = effect.replace(**typed_text.read_values(effect, name, typed_text.as_text(raw)))
        keys = (each.parsed_values[name].keys for each in (effect, again))
        for old, new in zip(*keys, strict=True):
            assert (old.time, old.value, old.ease(0.3)) == (new.time, new.value, new.ease(0.3))


@pytest.mark.parametrize(
    ("name", "typed", "expected"),
    [
        ("force", " 0.05 ", {"force": 0.05}),
        ("force", "", {"force": None}),
        ("force", "0.05*bass Centre=0.1,0.2", {"force": "0.05*bass", "center": "0.1,0.2"}),
        ("hard", "true", {"hard": True}),
        ("glow_color", "#f80", {"glow_color": "#f80"}),
        ("mask", '"my a=b.png"', {"mask": "my a=b.png"}),
        ("mask", "1 #2.png", {"mask": "1 #2.png"}),
    ],
)
def test_typed_text_is_read_as_dash_e_reads_it(name, typed, expected):
    assert typed_text.read_values(vfx.Shockwave(), name, typed) == expected


def test_a_part_is_added_to_a_mask_whose_file_has_a_comma():
    editor = editor_of(vfx.Blur(mask=save("a,b.png", np.zeros((4, 4), np.uint8))))
    editor.edit_or_raise(partial(mask_edits.add_part, name="mask", part="rect(48px,0,0.5,32px)"))
    assert editor.effects[0].mask[0] == "a,b.png"
    ((place, shape),) = mask_edits.fixed_shapes(editor.selection(), "mask")
    assert (place, str(shape)) == (1, "rect(0.5,0,0.5,0.5)")


def test_an_effect_that_is_added_while_playing_lands_on_the_beat_and_play_goes_on():
    editor = editor_of()
    editor.marks.beats = np.array([10, 20])
    editor.frame, editor.playing = 21, True
    commands.add_at(editor, (0.5, 0.5))
    assert (editor.effects[0].start, editor.frame, editor.playing) == (2, 21, True)


def test_a_name_that_begins_so_comes_before_one_that_only_has_it_or_says_it():
    entries = [Entry("grain", ""), Entry("drops", "Rain."), Entry("rainbow", ""), Entry("rain", "")]
    found = matching([*entries, Entry("zoom", "A grain.")], " RAIN")
    assert [entry.name for entry in found] == ["rain", "rainbow", "grain", "drops"]


def test_the_catalog_has_plug_ins_and_shaders(monkeypatch):
    class Swirl(vfx.Warp):
        """Twists it."""

    monkeypatch.setattr("vfx.effects.registry._entry_points", lambda: {"swirl": []})
    monkeypatch.setattr("vfx.effects.registry._load", lambda name: Swirl)
    written("tv.gdshader", "")
    written("notes.txt", "")
    extra = [entry for entry in catalog(Path(), pytest.fail) if entry.name not in BUILT_IN]
    assert extra == [("swirl", "Twists it."), ("tv.gdshader", "Your shader.")]
