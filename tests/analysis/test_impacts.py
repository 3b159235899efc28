"""Impacts on tracks whose bounces and stops are known in closed form."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vfx import Track
from vfx.analysis.impacts import find_impacts

RATES = st.sampled_from([24, 30, 60, 120])


def impacts(times, x, y, noise=0.0, **columns):
    random = np.random.default_rng(0)
    x, y = (each + random.normal(0, noise, len(times)) for each in (x, y))
    return find_impacts(Track(times, {"x": x, "y": y, **columns}), aspect=1)


def bouncing(times, gravity, drop, restitution):
    """A ball's height above the floor, and the times of its bounces."""
    bounces, speed = [np.sqrt(2 * drop / gravity)], np.sqrt(2 * drop * gravity)
    height = drop - gravity * times**2 / 2
    for _ in range(4):
        speed *= restitution
        since = times - bounces[-1]
        height = np.where(since > 0, speed * since - gravity * since**2 / 2, height)
        bounces.append(bounces[-1] + 2 * speed / gravity)
    return height, bounces[:-1]


@given(RATES, st.floats(2, 6), st.floats(0.4, 0.8), st.floats(0, 0.6), st.sampled_from([0, 0.001]))
def test_each_bounce_is_found_to_a_frame_and_no_top_of_a_throw(rate, gravity, drop, across, noise):
    _, bounces = bouncing(np.zeros(1), gravity, drop, 0.8)
    times = np.arange(0, bounces[2] + 0.2, 1 / rate)
    height, _ = bouncing(times, gravity, drop, 0.8)
    found = impacts(times, across * times, 0.9 - height, noise)
    assert found == pytest.approx(bounces[:3], abs=1 / rate)


@given(RATES, st.floats(0.3, 0.8), st.floats(0.5, 0.6))
def test_a_jump_has_an_impact_at_its_landing_and_none_at_its_take_off(rate, flight, leaves):
    times = np.arange(0, 2, 1 / rate)
    height = np.maximum(2.5 * (times - leaves) * (leaves + flight - times), 0)
    found = impacts(times, 0.5 + 0 * times, 0.9 - height, 0.001, size=0.7 + 0 * times)
    assert found == pytest.approx([leaves + flight], abs=1 / rate)


def test_a_punch_lands_where_the_hand_stops():
    times = np.arange(0, 2, 1 / 30)
    reach = np.interp(times, [0.5, 0.7, 0.9, 2], [0, 0.3, 0.3, 0.1])
    assert impacts(times, 0.3 + reach, 0.4 + 0 * times) == pytest.approx([0.7])


@pytest.mark.parametrize(
    "motion",
    [
        lambda t: (0.5 + 0 * t, 0.5 + 0 * t),
        lambda t: (0.2 * t, 0.1 * t),
        lambda t: (0.3 * np.cos(5 * t), 0.3 * np.sin(5 * t)),
        lambda t: (0.3 * np.sin(5 * t), 0 * t),
        lambda t: (0.1 * t + 0.4 * (t > 2), 0 * t),
    ],
    ids=["rest", "drift", "circle", "swing", "cut"],
)
@pytest.mark.parametrize("noise", [0, 0.003])
def test_motion_that_hits_nothing_has_no_impacts(motion, noise):
    times = np.arange(0, 4, 1 / 30)
    assert impacts(times, *motion(times), noise) == []


def test_a_stop_while_the_target_is_lost_is_no_impact():
    times = np.arange(0, 2, 1 / 30)
    x, y = np.minimum(times, 1) / 2, 0 * times
    assert impacts(times, x, y) == pytest.approx([1])
    assert impacts(times, x, y, confidence=times < 1) == []


def test_a_few_rows_written_by_hand_are_enough():
    assert impacts([0, 1, 2], np.array([0.1, 0.5, 0.9]), np.array([0.1, 0.9, 0.1])) == [1]
    assert impacts([0], np.array([0.1]), np.array([0.1])) == []


def test_speed_across_a_wide_picture_counts_in_heights():
    times = np.arange(0, 2, 1 / 30)
    track = Track(times, {"x": 0.08 * np.minimum(times, 1), "y": 0 * times})
    assert find_impacts(track, aspect=1) == []
    assert find_impacts(track, aspect=2.4) == pytest.approx([1])
