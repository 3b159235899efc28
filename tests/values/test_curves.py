"""Constants, ramps, keys and eases."""

import math
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

import vfx
from vfx.values import units
from vfx.values.curves import Span, read_animated
from vfx.values.eases import EASES, read_ease
from vfx.values.times import Clock

STAGE = units.Stage.of(1280, 720)


def curve(raw, unit=None):
    return read_animated(raw, unit or units.Length()).bind(
        STAGE, Span(Clock(Fraction(25)), Fraction(3), Fraction(2))
    )


@pytest.mark.parametrize("name", EASES)
def test_every_ease_runs_from_0_to_1(name):
    assert (EASES[name](0), EASES[name](1)) == pytest.approx((0, 1), abs=1e-9)


@pytest.mark.parametrize(
    ("name", "x", "y"),
    [
        ("out-cubic", 0.5, 0.875),
        ("In_Out_Quad", 0.25, 0.125),
        ("in-sine", 2 / 3, 0.5),
        ("in-expo", 0.9, 0.5),
        ("in-circ", 0.6, 0.2),
        ("in-back", 0.5, -0.0876975),
        ("out-bounce", 0.5, 0.765625),
        ("out-bounce", 0.9, 0.988125),
        ("out-elastic", 0.15, 1 + 2**-1.5),
        ("hold", 0.99, 0),
        ("bezier(0.25,0.1,0.25,1)", 0.5, 0.8024034),
    ],
)
def test_eases_have_their_usual_values(name, x, y):
    assert read_ease(name)(x) == pytest.approx(y, abs=1e-6)


@pytest.mark.parametrize(
    "raw",
    [
        "0.08..0@out-cubic",
        " 0.08 .. 0 @ Out-Cubic",
        "57.6px..0@out-cubic",
        vfx.ramp(0.08, 0, "out-cubic"),
        vfx.keys((0, 0.08, "out-cubic"), ("50f", 0)),
        [{"t": 0, "value": 0.08, "ease": "out-cubic"}, {"T": "100%", "Value": 0}],
        '[{t = 0, value = 0.08, ease = "out-cubic"}, {t = 2, value = 0}]',
        "[{t=0,value=0.08,ease=out-cubic},{t=end,value=0}]",
        lambda t: 0.08 * (1 - t / 2) ** 3,
    ],
)
def test_every_form_of_one_curve_agrees(raw):
    assert [curve(raw).value(t)[0] for t in (0, 1, 2)] == pytest.approx([0.08, 0.01, 0])


def test_a_value_holds_before_its_first_key_and_after_its_last():
    held = curve(vfx.keys((0.5, 1), (1, 2)))
    assert [held.value(t)[0] for t in (0, 0.75, 1.9)] == [1, 1.5, 2]


@pytest.mark.parametrize(
    "raw", ["0.25,0.5", "[0.25, 0.5]", (0.25, 0.5), "320px, 360px", ["320px", 0.5]]
)
def test_a_point_is_in_heights(raw):
    assert curve(raw, units.Point()).value(0) == pytest.approx((320 / 720, 0.5))


@pytest.mark.parametrize("raw", ["#f80", "#FF8800", "#ff8800ff", (1, 8 / 15, 0)])
def test_every_spelling_of_one_colour_agrees(raw):
    assert units.read_color(raw) == pytest.approx((1, 8 / 15, 0, 1))


def test_a_fade_to_transparent_keeps_its_colour():
    middle = curve("white..transparent", units.Color()).value(1)
    assert units.Color().finish(middle) == (1, 1, 1, 0.5)


@given(st.floats(0, 5))
def test_a_rate_adds_up_to_its_integral(t):
    assert curve("2..0").integral(t) == pytest.approx(2 * t - t * t / 2 if t < 2 else 2, abs=1e-9)
    assert curve(math.cos).integral(t) == pytest.approx(math.sin(t), abs=1e-8)


@given(st.floats(-10, 10), st.floats(-10, 10))
def test_a_ramp_from_python_ends_where_it_was_told(first, last):
    ramp = curve(vfx.ramp(first, last))
    assert (*ramp.value(0), *ramp.value(2)) == pytest.approx((first, last))


def test_an_ease_that_overshoots_stays_within_the_parameters_range():
    span = Span(Clock(), Fraction(0), Fraction(1))
    free, bounded = (
        read_animated("0..1@out-back", units.Length(), bounds).bind(STAGE, span).value(0.6)[0]
        for bounds in ((0, 2), (0, 1))
    )
    assert free > bounded == 1


def test_each_axis_of_a_point_has_random_numbers_of_its_own():
    x, y = curve("random(),random()", units.Point()).value(0)
    assert x / STAGE.aspect != pytest.approx(y)


@pytest.mark.parametrize("rate", [Fraction(30), Fraction(24000, 1001)])
def test_a_frames_time_gives_its_number_though_it_was_rounded(rate):
    span = Span(Clock(rate), Fraction(0), None)
    assert [span.frame(float(number / rate)) for number in range(99)] == list(range(99))
