"""Several starts of one effect: after, step, end, and snapping to frames."""

from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from kit import clip, ffmpeg, raw, render, split_420, texture, written

import vfx
from vfx.job.commands.check import check

BLACK = np.zeros((2, 2, 3), np.float32)
HITS = np.array([0.213, 0.48, 0.74, 0.76, 1.29, 1.99])


def spans(line, input=None, **options):
    events = check(vfx.Timeline(line), input and Path(input), **options).events
    return [(float(event.start), event.end) for event in events]


@pytest.fixture
def hits():
    """A black clip of 20 frames, in whose sound the beats and onsets are at HITS."""
    ffmpeg("-f lavfi -i color=black:s=16x16:r=10:d=2 -f lavfi -i sine=d=2 -c:v ffv1 in.mkv")
    with patch.multiple("vfx.analysis.sound.Sound", beats=lambda _: HITS, onsets=lambda *_: HITS):
        yield "in.mkv"


@pytest.mark.parametrize(
    ("line", "starts"),
    [
        ("start=1,2,3,4,5 after=2", [2, 3, 4, 5]),
        ("start=5,4,3,2,1 step=2", [1, 3, 5]),
        ("start=1,2,3,4,5 after=1.5 step=3", [2, 5]),
        ("start=1,2,3 delay=0.5 after=2.5", [2.5, 3.5]),
        ("every=1 after=2 step=2 end=6", [2, 4]),
        ("every=1 count=9 end=2.5", [0, 1, 2]),
    ],
)
def test_after_step_and_end_pick_among_the_starts(line, starts):
    assert [start for start, _ in spans(f"flash {line}")] == starts


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("zoom start=1,2,3 end=2.25", [(1, "1.400"), (2, "2.250")]),
        ("zoom start=1,2,3 end=2.25 duration=0.1", [(1, "1.100"), (2, "2.100")]),
        ("water start=1,2,3 end=2.5", [(1, "2.000"), (2, "2.500")]),
        ("water start=1,2,3,4 step=2 end=9", [(1, "3.000"), (3, "9.000")]),
        ("zoom start=1 end=3", [(1, "3.000")]),
    ],
)
def test_end_stops_a_series_and_stretches_only_a_single_start(line, expected):
    assert spans(line) == expected


def test_the_last_instance_is_cut_off_and_not_hurried():
    with vfx.Renderer("flash start=0,2 duration=1 end=2.5 strength=1..0 exposure=0") as renderer:
        levels = [renderer.render(BLACK, time)[0, 0, 0] for time in (2.25, 2.49, 2.5)]
    assert levels == pytest.approx([0.75, 0.51, 0], abs=1e-3)


def test_a_cue_lists_rows_keep_their_own_ends_and_durations():
    written("ends.csv", "time,end\n1,2.5\n3,4\n")
    assert spans("zoom start=ends.csv") == [(1, "2.500"), (3, "4.000")]
    written("lengths.csv", "time,duration\n1,0.5\n2,2\n5,1\n")
    assert spans("zoom start=lengths.csv end=3") == [(1, "1.500"), (2, "3.000")]


def test_instances_that_start_together_both_last_to_the_next_start():
    written("rows.csv", "time,level\n1,0.5\n1,0.7\n3,0.6\n")
    assert spans("water start=rows.csv end=4") == [(1, "3.000"), (1, "3.000"), (3, "4.000")]


def test_a_duration_up_to_the_end_is_each_instances_own(hits):
    assert spans("zoom start=0.2,0.5 duration=end-1", hits) == [(0.2, "1.000"), (0.5, "1.000")]


def test_one_start_takes_duration_or_end_but_not_both():
    with pytest.raises(vfx.TimelineError, match="Keep one"):
        vfx.Zoom(start=1, duration=1, end=3)


def test_a_series_with_no_start_left_is_reported():
    assert "no starts left" in check(vfx.Timeline("zoom start=1,2 after=3"), None).warnings[0]


def test_found_starts_fall_on_frames_and_two_never_share_one(hits):
    assert [start for start, _ in spans("flash start=beats", hits)] == [0.2, 0.5, 0.7, 0.8, 1.3]
    delayed = spans("flash start=onsets delay=0.03", hits)
    assert [start for start, _ in delayed] == [0.2, 0.5, 0.8, 1.3]


@pytest.mark.parametrize("options", [{}, {"fps": 7, "from_": 0.1}], ids=["own", "resampled"])
def test_every_hit_has_its_full_strength(hits, options):
    flash = "flash start=beats step=2 strength=1..0 exposure=0"
    vfx.apply(hits, "out.mkv", flash, quality="lossless", **options)
    luma, _, _ = split_420(raw("out.mkv"), 16, 16)
    assert (luma[:, 0, 0] == 235).sum() == len(spans(flash, hits, **options)) > 1


def test_a_uniform_named_step_or_after_keeps_its_name():
    code = """shader_type canvas_item; uniform float step; uniform float after;
    void fragment() { COLOR = vec4(step, after, 0.0, 1.0); }"""
    shader = vfx.Shader(written("s.gdshader", code), step=0.25, after=0.5)
    series = shader.replace(start=[0, 1, 2], duration=0.5, vfx_step=2)
    colors = [render(series, BLACK, time)[0, 0, :2].tolist() for time in (0, 1, 2)]
    assert colors == [[0.25, 0.5], [0, 0], [0.25, 0.5]]
    written("rows.csv", "time,step\n0,0.75\n")
    assert render(shader.replace(start="rows.csv", step=None), BLACK)[0, 0, 0] == 0.75


def test_a_muted_effect_is_left_out_with_a_note():
    report = vfx.apply(clip("in.mp4", seconds=0.3), "out.mp4", "flash mute=true mask=gone.png")
    assert (report.frames_changed, report.warnings) == (0, ())
    assert "effect 1 (flash) is muted." in report.notes


def test_a_column_that_means_nothing_beside_the_other_values_does_no_harm():
    written("rows.csv", "time,count\n1,3\n")
    assert spans("zoom start=rows.csv duration=1") == [(1, "2.000")]


def test_a_row_that_names_a_track_is_centred_on_it():
    Path("cues").mkdir()
    written("cues/ball.csv", "time,x,y\n0,0.2,0.7\n1,0.2,0.7\n")
    written("cues/hits.csv", "time,track\n0,ball.csv\n")
    by_row = render("shockwave start=cues/hits.csv", texture(), 0.2)
    assert np.array_equal(by_row, render("shockwave center=0.2,0.7", texture(), 0.2))
