"""A crop that keeps its subject in view."""

from fractions import Fraction

import numpy as np
import pytest
from figures import BLUE, HEIGHT, RATE, Figure, drawn, film, stand_in
from kit import load, save, shown, texture, written

import vfx
from vfx.core.frame import Frame
from vfx.job.plan import focus
from vfx.job.plan.people import SourcePeople
from vfx.media.source import Source
from vfx.values.times import Clock
from vfx.values.tracks import Track

CROP = {"size": (HEIGHT // 2, HEIGHT), "fit": "cover"}
LOSSLESS = {**CROP, "quality": "lossless"}
PLACES = np.linspace(0.2, 0.8, 2 * RATE)


@pytest.fixture
def walk(monkeypatch):
    stand_in(monkeypatch)
    written("walk.csv", f"time,x,y\n0,0.2,0.5\n{(len(PLACES) - 1) / RATE},0.8,0.5\n")
    return film("in.mkv", [[Figure(x)] for x in PLACES])


def red(pixels):
    return pixels[..., 0] > pixels[..., 1].astype(int) + 95


@pytest.mark.parametrize(
    ("point", "left"), [("0.25,0.5", 8), ("60px,0px", 44), ((1, 0), 64), ("0.5,0.5", 32)]
)
def test_a_point_is_in_the_middle_as_far_as_the_picture_allows(point, left):
    vfx.apply(save("in.png", texture()), "out.png", size="32x64", fit="cover", focus=point)
    assert np.array_equal(load("out.png"), texture()[:, left : left + 32])


@pytest.mark.parametrize("subject", ["walk.csv", "person"])
def test_the_subject_stays_whole_and_a_part_has_the_same_frames(subject, walk):
    vfx.apply("in.mkv", "part.mkv", focus=subject, from_=1, **LOSSLESS)
    vfx.apply("in.mkv", "out.mkv", focus=subject, **LOSSLESS)
    frames = shown("out.mkv")
    assert red(frames).sum(axis=(1, 2)).min() > 0.97 * Figure(0.5).covers().sum()
    assert np.array_equal(shown("part.mkv"), frames[RATE:])


def test_a_center_that_is_not_given_is_the_middle_of_the_crop(walk, path):
    dot = "distort map=lens size=0.2 strength=0.2"
    save("in.png", texture(320, HEIGHT))
    options = {"focus": "walk.csv", "time": 1, **CROP}
    vfx.apply("in.png", "plain.png", **options)
    vfx.apply("in.png", "out.png", dot, **options)
    rows, columns = np.nonzero((load("out.png") != load("plain.png")).any(axis=2))
    middle = (columns.min() + columns.max() + 1) / 2, (rows.min() + rows.max() + 1) / 2
    assert middle == pytest.approx((HEIGHT / 4, HEIGHT / 2), abs=1.5)


def test_a_freeze_holds_the_camera_too(walk):
    vfx.apply("in.mkv", "plain.mkv", focus="walk.csv", **LOSSLESS)
    vfx.apply("in.mkv", "out.mkv", "freeze start=1 duration=3f", focus="walk.csv", **LOSSLESS)
    expected = shown("plain.mkv").copy()
    expected[RATE : RATE + 3] = expected[RATE]
    assert np.array_equal(shown("out.mkv"), expected)


def test_a_track_pans_over_a_still(walk):
    save("in.png", np.tile(np.arange(256, dtype=np.uint8)[:, None], (32, 1, 3)))
    vfx.apply("in.png", "out.apng", size="32x32", fit="cover", focus="walk.csv", duration=2, fps=5)
    middles = shown("out.apng")[:, 0, 16, 0]
    assert middles == pytest.approx(np.linspace(0.2, 0.8, 10) * 256, abs=16)


def test_a_point_picks_one_of_two_people(monkeypatch):
    stand_in(monkeypatch)
    save("in.png", drawn([Figure(0.2), Figure(0.8, color=BLUE)]))
    vfx.apply("in.png", "left.png", focus="person(0.2,0.5)", **CROP)
    vfx.apply("in.png", "right.png", focus="person(0.8,0.5).chest", **CROP)
    assert red(load("left.png")).sum() == Figure(0.2).covers().sum()
    assert not red(load("right.png")).any() and load("right.png")[..., 2].max() > 190


def test_with_nobody_there_the_middle_is_kept_with_a_warning(monkeypatch):
    stand_in(monkeypatch)
    report = vfx.apply(save("in.png", drawn([])), "out.png", focus="person", **CROP)
    assert report.warnings == ("--focus: nobody was found in 1 of 1 frame.",)


def test_takes_join_smoothly_and_are_the_same_in_any_order(monkeypatch):
    monkeypatch.setattr(focus, "_TAKE_SECONDS", 5)
    times = np.arange(200) / 10
    track = Track(times, {"x": 0.5 + 0.3 * np.sin(times / 2), "y": times * 0})
    source = Source(None, Frame.of(texture()))

    def lefts(frames):
        camera = focus.Camera(
            track, source, Clock(Fraction(10)), SourcePeople(None), (300, 100), (100, 100)
        )
        return {frame: camera.corner(Fraction(frame, 10))[0] for frame in frames}

    forward = lefts(range(120))
    assert lefts(reversed(range(120))) == forward
    assert np.abs(np.diff(list(forward.values()), 2)).max() < 0.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"focus": "person"}, "--fit cover"),
        ({"focus": "persn", **CROP}, "a point such as .* or person"),
        ({"focus": "person.hed", **CROP}, "Did you mean person.head"),
        ({"focus": "bad.csv", **CROP}, "--focus: bad.csv needs .* x and y"),
    ],
)
def test_a_focus_that_cannot_be_followed_is_refused(options, message):
    written("bad.csv", "time,size\n0,1\n")
    with pytest.raises(vfx.UsageError, match=message):
        vfx.apply(save("in.png", texture()), "out.png", **options)
