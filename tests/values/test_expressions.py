"""The arithmetic that users write in a value."""

import math
import pickle

import numpy as np
import pytest
import reference as ref
from hypothesis import given
from hypothesis import strategies as st
from kit import render, texture

import vfx

BLACK = np.zeros((2, 2, 3), np.float32)


def evaluate_at(expression, times, more=""):
    """The expression's value at each time, read from the brightness of a flash."""
    with vfx.Renderer(
        f"flash exposure=0 start=1,5 duration=2 strength={expression} {more}", fps=25
    ) as renderer:
        return [float(renderer.render(BLACK, time)[0, 0, 0]) for time in times]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("t", 0.5),
        ("time / 10", 0.55),
        ("progress", 0.25),
        ("frame / 1000", 0.137),
        ("index - 0.25", 0.75),
        ('"0.2 * Sin(6 * T) + 0.5"', 0.2 * math.sin(3) + 0.5),
        ("clamp(t * 9, 0.1, 0.7)", 0.7),
        ("lerp(0.2, 0.4, t)", 0.3),
        ("smoothstep(0, 2, t)", 0.15625),
        ("0.3 if t >= 0.5 and index == 1 else 0.9", 0.3),
        ("max(t, 0.1) ** 2 % 1", 0.25),
        ("t * 100", 1),
    ],
)
def test_names_and_functions_have_their_documented_values(expression, expected):
    assert evaluate_at(expression, [5.5]) == pytest.approx([expected], abs=1e-6)


def test_random_holds_for_an_instance_and_wiggle_moves_smoothly():
    first, again, second = evaluate_at("random(0.2, 0.4)", [1, 2, 5])
    assert 0.2 <= first == again != second <= 0.4
    assert (
        evaluate_at("random(0.2, 0.4)", [1])
        == [first]
        != evaluate_at("random(0.2, 0.4)", [1], "seed=1")
    )
    assert evaluate_at("abs(random() - random())", [1]) != [0]
    path = np.array(evaluate_at("0.5 + wiggle(4, 0.3)", np.arange(1, 3, 0.01)))
    assert np.abs(np.diff(path)).max() < 0.04 < 0.2 < np.ptp(path) <= 0.6


@pytest.mark.parametrize(
    ("with_expressions", "plain"),
    [
        ("shockwave center=0.2+t/5, min(0.6, 1) size=32px*t", "shockwave center=0.3,0.6 size=16px"),
        (
            "flash duration=1 mask=rect(t/2, 8px+t*16px, 0.5, 0.5)",
            "flash duration=1 mask=rect(0.25,16px,0.5,0.5)",
        ),
        ("flash duration=1 color=t,0,4*t", "flash duration=1 color=0.5,0,1"),
        ("distort map=heat scroll=2*t,0", "distort map=heat scroll=0.5,0"),
    ],
)
def test_expressions_work_in_points_colours_masks_and_rates(with_expressions, plain):
    assert ref.psnr(render(with_expressions, texture(), 0.5), render(plain, texture(), 0.5)) > 70
    assert pickle.loads(pickle.dumps(vfx.Timeline(with_expressions))) == vfx.Timeline(
        with_expressions
    )


@pytest.mark.parametrize(
    ("expression", "says"),
    [
        ("0.05*base", "Did you mean bass?"),
        ("track.z", "not a number or a known name"),
        ("sine(t)", "Did you mean sin?"),
        ("lerp(1, 2)", "takes 3"),
        ("t^2", "a**b"),
        ("0,05*t", "with a point"),
        ("open('notes.txt')", "only numbers"),
        ("t.real.imag", "only numbers"),
        ("1 + [t for t in (1, 2)][0]", "only numbers"),
        ("-" * 900 + "t", "nests deeper"),
        ("t+" * 600 + "t", "characters long"),
    ],
)
def test_what_is_not_arithmetic_is_refused_when_it_is_written(expression, says):
    with pytest.raises(vfx.TimelineError) as raised:
        vfx.Shockwave(force=expression)
    assert says in str(raised.value)


@pytest.mark.parametrize(
    "expression", ["1/(t-0.5)", "sqrt(-t)", "9**9**9**9*t", "exp(9999*t)", "1e99**3*1e99*t"]
)
def test_a_result_that_is_not_finite_gives_the_time(expression):
    with pytest.raises(vfx.TimelineError, match=r"strength: at 5\.500 s.*not a finite"):
        evaluate_at(expression, [5.5])


@pytest.mark.parametrize(("expression", "says"), [("bass", "--audio"), ("track.x", "track=FILE")])
def test_a_missing_sound_or_track_is_found_before_the_effect_begins(expression, says):
    with pytest.raises(vfx.TimelineError, match=says):
        evaluate_at(expression, [0])


TOKENS = [*"t20()+-*/%<,", "**", "sin(", "floor(", " if ", " else ", "not ", "px"]


@given(st.lists(st.sampled_from(TOKENS), max_size=9))
def test_any_text_gives_a_number_in_range_or_a_message(tokens):
    try:
        assert 0 <= evaluate_at("".join(tokens), [1.5])[0] <= 1
    except vfx.TimelineError as error:
        assert "effect 1" in str(error)
