"""Planning a pan. Lengths are in widths of the view."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis.strategies import floats, lists

from vfx.analysis.camera import LOOKAHEAD, Subject, plan_pan

RATE, TRAVEL, PIXEL = 20, 2.0, 0.001
TIMES = np.arange(16 * RATE) / RATE


def pan(aim):
    return plan_pan(Subject(aim, aim - 0.1, aim + 0.1), TRAVEL, RATE, PIXEL)


def test_it_holds_still_on_a_whole_pixel_while_the_subject_sways():
    positions = pan(1.2 + 0.1 * np.sin(3 * TIMES)).positions
    assert np.ptp(positions) < 1e-9 and positions[0] == pytest.approx(0.7, abs=0.03)
    assert positions[0] / PIXEL == pytest.approx(round(positions[0] / PIXEL))


def test_it_sets_off_before_the_subject_and_eases_to_a_stop_on_it():
    positions = pan(np.interp(TIMES, [7, 8], [0.8, 2.0])).positions
    assert positions[7 * RATE] > positions[0] + 0.05
    assert positions[[0, -1]] == pytest.approx([0.3, 1.5], abs=0.05)
    assert np.diff(positions).min() > -1e-9
    assert np.abs(np.diff(positions, 2)).max() * RATE**2 < 1.5


def test_it_follows_a_slow_walk_at_an_even_speed():
    positions = pan(0.7 + 0.1 * TIMES + 0.03 * np.sin(9 * TIMES)).positions
    assert np.diff(positions)[4 * RATE : -4 * RATE] * RATE == pytest.approx(0.1, abs=0.03)


def test_it_cuts_where_the_subject_jumps():
    positions, cuts = pan(np.where(TIMES < 5, 0.8, 2.3))
    assert np.flatnonzero(cuts).tolist() == [5 * RATE]
    assert positions == pytest.approx(np.where(TIMES < 5, 0.3, 1.8), abs=0.01)


def test_a_subject_that_had_time_to_walk_there_unseen_is_no_cut():
    assert not pan(np.select([TIMES < 5, TIMES >= 7], [0.8, 2.3], np.nan)).cuts.any()


def test_it_waits_where_the_subject_was_lost_and_with_none_takes_the_middle():
    assert pan(np.where(TIMES < 3, 0.8, np.nan)).positions == pytest.approx(0.3, abs=0.01)
    assert pan(TIMES * np.nan).positions == pytest.approx(TRAVEL / 2)


@settings(max_examples=15)
@given(lists(floats(0.1, 2.9), min_size=2, max_size=60))
def test_the_subject_is_always_in_view_and_the_far_future_changes_nothing(keys):
    aim = np.interp(TIMES, np.linspace(0, 16, len(keys)), keys)
    positions = pan(aim).positions
    assert np.all((positions >= 0) & (positions <= TRAVEL))
    assert np.abs(aim - positions - 0.5).max() <= 0.4 + 1e-9
    known = 4 * RATE + 3
    shorter = pan(aim[: known + round(LOOKAHEAD * RATE)]).positions
    assert shorter[:known] == pytest.approx(positions[:known], abs=1e-9)
