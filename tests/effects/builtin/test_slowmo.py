"""Slow motion: its clock, and the frames that it makes in between."""

from fractions import Fraction

import numpy as np
import pytest
import reference as ref
from films import HEIGHT, WIDTH, applied, counter, film, frames_of, numbers, pan, square_at
from hypothesis import given
from hypothesis import strategies as st
from kit import texture, times

import vfx
from vfx.core.errors import Diagnostics
from vfx.job.plan.assets import Assets
from vfx.job.plan.bound import SourceInfo
from vfx.job.plan.plan import Plan
from vfx.job.plan.signals import Signals
from vfx.values.times import Clock
from vfx.values.units import Stage

HALF_SPEED = "slowmo speed=0.5 recover=0 duration=100%"
INSIDE = np.s_[:, 6:-6, 16:-16]  # where no part of a pan comes in from beyond the picture


def plan_of(effects):
    clock = Clock(Fraction(30), Fraction(20))
    source = SourceInfo(clock, Stage.of(16, 9), list, Signals(), Assets(), lambda: False)
    return Plan(vfx.Timeline(effects), source, Diagnostics())


def test_it_follows_its_formula():
    counter()
    t = np.clip(np.arange(30) / 10 - 0.5, 0, None)
    remaining = np.clip((1 - t / 2) / 0.3, 0, 1)
    lag = 0.75 * t * remaining**2 * (3 - 2 * remaining)
    found = numbers("slowmo start=0.5 duration=2 speed=0.25 between=blend")
    assert found == pytest.approx(np.arange(30) - 10 * lag, abs=0.07)


@given(st.floats(0, 1), st.floats(0.01, 1), st.floats(0.2, 9), st.sampled_from(["", "..1", "..0"]))
def test_time_never_runs_backward_or_ahead_and_ends_on_time(speed, recover, duration, ramp):
    line = f"slowmo start=1 between=blend speed={speed:.3f}{ramp} recover={recover:.3f}"
    retiming = plan_of(f"{line} duration={duration:.2f}").retiming
    now = np.linspace(0.9, 1.1 + duration, 40)
    shown = np.array([float(retiming.moment(time).time) for time in now])
    assert (np.diff(shown) > -0.0011).all() and (shown < now + 0.0011).all()
    assert shown[[0, -1]] == pytest.approx(now[[0, -1]])


def test_nearest_shows_only_real_frames():
    counter(8)
    assert numbers("slowmo speed=0.3 recover=0 duration=7f between=nearest") == [
        *(0, 0, 1, 1, 1, 1, 2),
        7,
    ]


def test_a_speed_that_changes_is_added_up():
    counter(11)
    found = numbers("slowmo speed=1..0 recover=0 duration=1 between=blend")
    t = np.arange(10) / 10
    assert found[:10] == pytest.approx(10 * (t - t**2 / 2), abs=0.07)


def test_at_a_variable_rate_it_goes_by_time_and_not_by_frames():
    when = times(counter(12, variable=True))
    found = numbers(f"{HALF_SPEED} between=blend")
    assert found == pytest.approx(np.interp(when / 2, when, np.arange(12)), abs=0.07)


def test_a_freeze_within_it_holds_the_slowed_picture_in_either_order():
    counter(10)
    effects = [f"{HALF_SPEED} between=blend", "freeze start=3f duration=4f"]
    assert numbers(effects) == numbers(effects[::-1]) == [0, 0.5, 1, *[1.5] * 4, 3.5, 4, 4.5]
    together = [effects[0], "freeze duration=3f"]
    assert numbers(together) == numbers(together[::-1]) == [0, 0, 0, *np.arange(3, 10) / 2]


@pytest.mark.parametrize("stored", [None, "yuv420p", "yuv422p10le"])
def test_flow_finds_frames_that_were_held_out_far_better_than_a_blend(stored):
    frames = pan(range(0, 24, 3))
    truth = applied([], film(frames, "all.mkv", stored))[1:4:2][INSIDE]
    film(frames[::2], stored=stored)
    flow, blend = (
        ref.psnr(applied(f"{HALF_SPEED} between={how}")[1::2][INSIDE], truth)
        for how in ("flow", "blend")
    )
    assert flow > max(blend + 12, 35)


def test_flow_follows_a_motion_that_speeds_up():
    frames = pan([n * (n + 1) // 2 for n in range(7)])
    film([*frames[::2], *[frames[-1]] * 2])
    # Halfway from 3 to 10 pixels is 6.5, but the truth is at 6.
    assert ref.psnr(applied(HALF_SPEED)[3:4][INSIDE], np.array(frames[3:4])[INSIDE]) > 38


@pytest.mark.parametrize(
    "second",
    [texture(WIDTH, HEIGHT, seed=5), np.full((HEIGHT, WIDTH, 3), 250)],
    ids=["shot", "white"],
)
def test_flow_shows_whole_frames_at_a_cut(second):
    first = texture(WIDTH, HEIGHT, blur=3)
    film([first, *[second] * 4])
    result = applied("slowmo speed=0.25 recover=0 duration=1")
    assert np.array_equal(result, [first, first, first, second, second])


def test_transparent_pixels_lend_no_colour_to_a_blend():
    frames = [
        np.dstack([square_at(x, (0, 255, 0), (255, 0, 0)), square_at(x)[..., 0]]) for x in (8, 40)
    ]
    film(frames)
    half = applied(f"{HALF_SPEED} between=blend", format="rgba")[1, HEIGHT // 2]
    assert half[10].tolist() == half[42].tolist() == [255, 0, 0, 128]
    assert half[25, 3] == 0


def test_a_small_sprite_is_blended_and_not_smeared():
    film([frame[:24, :24] for frame in pan([0, 1, 2])])
    for between in ("flow", "blend"):
        vfx.apply("in.mkv", f"{between}.mkv", f"{HALF_SPEED} between={between}", quality="lossless")
    assert np.array_equal(frames_of("flow.mkv"), frames_of("blend.mkv"))


def test_with_a_nearest_filter_flow_makes_no_new_colour():
    frames = [frame // 128 * 255 for frame in pan([0, 3, 6])]
    film(frames)
    result = applied(f"{HALF_SPEED} filter=nearest")
    assert set(np.unique(result)) == {0, 255}
    assert not any(np.array_equal(result[1], frame) for frame in frames)
