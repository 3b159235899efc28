"""Times, timecodes and the clock that resolves them."""

from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vfx import TimelineError
from vfx.values.times import Clock, Timecode, read_time

NTSC = Fraction(30000, 1001)
CLOCK = Clock(Fraction(25), Fraction(10), timecode=Timecode(1, 0, 0, 0, False))


@pytest.mark.parametrize(
    ("written", "seconds"),
    [
        (1.5, Fraction(3, 2)),
        (0.1, Fraction(1, 10)),
        (1 / 30, Fraction(1, 30)),
        ("1.5s", Fraction(3, 2)),
        (" 250 MS ", Fraction(1, 4)),
        ("1:02.5", Fraction(125, 2)),
        ("1:00:02", 3602),
        ("45f", Fraction(9, 5)),
        ("50%", 5),
        ("end", 10),
        ("end-2s", 8),
        ("End - 5f", Fraction(49, 5)),
        ("end-10%", 9),
        ("01:00:05:12", Fraction(137, 25)),
    ],
)
def test_each_spelling_is_an_exact_time(written, seconds):
    assert CLOCK.at(read_time(written)) == seconds


@pytest.mark.parametrize(
    "written", ["", "soon", "1.5x", "1:75", "1,5", True, float("nan"), "1e99", [1]]
)
def test_what_is_no_time_is_refused(written):
    with pytest.raises(TimelineError):
        read_time(written)


@pytest.mark.parametrize(
    ("label", "frame"),
    [("00:00:59;29", 1799), ("00:01:00;02", 1800), ("00:10:00;00", 17982), ("01:00:00;00", 107892)],
)
def test_drop_frame_timecode_skips_two_labels_a_minute(label, frame):
    assert Clock(NTSC).at(read_time(label)) == frame / NTSC


def test_at_twice_that_rate_it_skips_four():
    assert Clock(2 * NTSC).at(read_time("00:01:00;04")) == 3600 / (2 * NTSC)
    assert Clock(2 * NTSC).at(read_time("01:00:00;00")) == 215784 / (2 * NTSC)


def test_a_dropped_label_is_refused():
    with pytest.raises(TimelineError, match="no frame"):
        Clock(NTSC).at(read_time("00:01:00;00"))


@given(st.integers(0, 2_000_000), st.sampled_from([NTSC, 2 * NTSC]), st.booleans())
def test_a_timecode_counts_back_to_its_frame(frame, rate, drop):
    assert Timecode(0, 0, 0, 0, drop).plus(frame, rate).number(rate) == frame


@given(st.lists(st.integers(1, 100), min_size=3, max_size=30), st.data())
def test_frames_count_real_frames_when_their_rate_varies(gaps, data):
    ticks = [sum(gaps[:index]) for index in range(len(gaps))]
    clock = Clock(Fraction(30), Fraction(sum(gaps), 1000), ticks, Fraction(1, 1000))
    first = data.draw(st.integers(0, len(ticks) - 2))
    count = data.draw(st.integers(1, len(ticks) - 1 - first))
    start = clock.at(read_time(f"{first}f"))
    assert start == Fraction(ticks[first], 1000)
    assert clock.at(read_time(f"{len(ticks)}f")) == clock.duration
    assert clock.after(start, read_time(f"{count}f")) == Fraction(ticks[first + count], 1000)
