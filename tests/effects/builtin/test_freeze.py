"""Hit-stop, read from clips whose frames are numbered by their brightness."""

import numpy as np
import pytest
from films import applied, counter, film, numbers, pan
from kit import clip, ffmpeg, save, texture, times

import vfx


@pytest.mark.parametrize(
    ("effects", "shown"),
    [
        ("freeze start=2f duration=3f", [0, 1, 2, 2, 2, 5, 6, 7]),
        ("freeze start=0.25 duration=0.3", [0, 1, 2, 2, 2, 2, 6, 7]),
        ("freeze start=0.2995 duration=0.25", [0, 1, 2, 3, 3, 3, 6, 7]),
        ("freeze every=3f duration=3f", [0, 0, 0, 3, 3, 3, 6, 6]),
        ("freeze start=1f,3f duration=4f", [0, 1, 1, 3, 3, 3, 3, 7]),
        ("freeze start=2f duration=4f mix=0.5", [0, 1, 2, 2.5, 3, 3.5, 6, 7]),
        ("freeze delay=-0.1 duration=0.4", [0, 0, 0, 3, 4, 5, 6, 7]),
    ],
)
def test_it_holds_the_frame_at_its_start_and_cuts_back(effects, shown):
    counter(8)
    assert numbers(effects) == shown


def test_it_follows_a_variable_rate_and_keeps_every_frames_time():
    counter(8, variable=True)
    assert numbers("freeze start=0.15 end=0.4") == [0, 1, 2, 2, 2, 2, 6, 7]
    assert np.array_equal(times("out.mkv"), times("in.mkv"))


def test_the_sound_runs_on_and_the_summary_counts_the_frames_that_were_replaced():
    clip("in.mp4", sound="aac")
    report = vfx.apply("in.mp4", "out.mp4", "freeze start=3f duration=4f", strict=True)
    assert (report.frames_read, report.frames_changed) == (10, 3)
    sounds = [ffmpeg(f"-i {name} -map 0:a -c copy -f data -") for name in ("in.mp4", "out.mp4")]
    assert sounds[0] == sounds[1]


def test_a_shake_goes_on_over_a_frozen_frame_wherever_it_stands_in_the_list():
    frames = pan(range(0, 12, 2))
    shake = "shake duration=1 strength=0.1"
    on_a_still = applied(shake, film([frames[0]] * 6, "still.mkv"))
    film(frames)
    assert np.array_equal(applied([shake, "freeze duration=1"]), on_a_still)
    assert np.array_equal(applied(["freeze duration=1", shake]), on_a_still)
    assert not np.array_equal(on_a_still[1], on_a_still[2])


def test_a_protected_display_plays_on_and_a_mask_freezes_only_its_part():
    counter(4)
    for effect in ("protect=rect(0,0,0.5,1)", "mask=rect(0.5,0,0.5,1)"):
        row = applied(f"freeze duration=1 {effect}")[3, 0, :, 0]
        assert row.tolist() == [24] * 48 + [0] * 48


def test_on_a_still_it_says_why_nothing_changed():
    report = vfx.apply(save("in.png", texture()), "out.mp4", "freeze", duration=0.3)
    assert "freeze) changed no frame: the source is a still picture" in report.warnings[0]


@pytest.mark.parametrize("name", ["freeze", "slowmo", "trail"])
def test_a_renderer_refuses_it_by_name(name):
    with pytest.raises(vfx.TimelineError, match=f"{name} needs the frames before"):
        vfx.Renderer(["flash", name])
