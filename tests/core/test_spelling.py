import pytest
from hypothesis import given
from hypothesis import strategies as st

from vfx.core.errors import nearest

KNOWN = ["duration", "center", "color", "force", "start", "end", "fade_in", "mask", "mask_feather"]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("duraton", "duration"),
        ("druatoin", "duration"),
        ("dur", "duration"),
        ("Colors", "color"),
        ("fadein", "fade_in"),
        ("feather", "mask_feather"),
        ("mask_fether", "mask_feather"),
        ("start_time", "start"),
    ],
)
def test_a_slip_a_plural_or_a_short_form_gets_its_name(written, meant):
    assert nearest(written, KNOWN) == f"Did you mean {meant}?"


@pytest.mark.parametrize(
    "written",
    ["rotation", "direction", "saturation", "source", "blend", "counter", "e", "", "x" * 9999],
)
def test_another_word_gets_the_whole_list(written):
    assert nearest(written, KNOWN) == f"Choose from: {', '.join(KNOWN)}."


@given(st.sampled_from(KNOWN), st.data())
def test_any_two_neighbouring_letters_may_be_swapped(name, data):
    at = data.draw(st.integers(0, len(name) - 2))
    swapped = name[:at] + name[at + 1] + name[at] + name[at + 2 :]
    assert nearest(swapped, KNOWN) == f"Did you mean {name}?"
