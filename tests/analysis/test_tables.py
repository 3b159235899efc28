from pathlib import Path

import numpy as np
import pytest
from kit import clip, load, render, run, texture

import vfx
from vfx.job.commands.check import check

CLEAN = "time,x,y,force\n0.5,0.25,0.75,0.1\n1.25,0.5,0.5,\n"
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def events(text, line="shockwave start=hits.csv", name="hits.csv", input=None, **options):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    found = check(vfx.Timeline(line.replace("hits.csv", name)), input and Path(input), **options)
    return [(float(event.start), event.values) for event in found.events], found.notes


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        GERMAN,
        "sep=;\n" + GERMAN,
        "Hits, take 2,,\n,,,\n" + CLEAN.upper().replace("\n", "\n\n") + ",,,\n",
        CLEAN.replace(",", ", "),
        'Time (s),X,Y,Force\n"0,5","0,25","0,75","0,1"\n"1,25","0,5","0,5",n/a',
        "y,force,time_ms,x\n0.5,,1250,0.5\n0.75,0.1,500,0.25\n",
    ],
)
def test_a_cue_list_as_spreadsheets_save_it_reads_the_same(text):
    assert events(text)[0] == [(0.5, "center=0.25,0.75 force=0.1"), (1.25, "center=0.5,0.5")]


def test_the_effects_own_values_win_and_unused_columns_are_named():
    found, notes = events(
        CLEAN.replace("force", "force,damage"), "shockwave start=hits.csv force=0.02 delay=-0.25"
    )
    assert found[0] == (0.25, "center=0.25,0.75 force=0.02 delay=-0.25")
    assert "not used: force, damage" in notes[0]
    assert "not used: x, y, force" in events(CLEAN, "shake start=hits.csv")[1][0]


def test_each_row_is_drawn_with_its_own_values():
    Path("hits.csv").write_text("frame,x_px,y_px,duration\n10,24,48,2\n20,48,32,0.5\n")
    by_hand = [
        "shockwave start=0.4 center=0.25,0.75 duration=2",
        "shockwave start=0.8 duration=0.5",
    ]
    assert np.array_equal(
        render("shockwave start=hits.csv", texture(), 1, fps=25), render(by_hand, texture(), 1)
    )


@pytest.mark.parametrize(
    "text",
    [
        "0.5\n1.25\n",
        "Hits\n# the first\n500ms\n\n0:01.25  # the second",
        "0,5\r\n1,25\r\n",
        "0.5, 1.25",
        "0.500000\t0.500000\tpunch, left\n\\\t100.0\t900.0\n1.250000\t2.000000\ttime\n",
        "0,500000\t0,500000\t\n1,250000\t2,000000\t\n",
    ],
)
def test_plain_lists_and_audacity_labels_give_their_times(text):
    assert events(text, name="hits.txt")[0] == [(0.5, ""), (1.25, "")]


PREMIERE = (
    "Marker Name\tDescription\tIn\tOut\tDuration\tMarker Type\n"
    "Hit\t\t{0}\t{0}\t00:00:00:00\tComment\t\n"
)
RESOLVE = (
    "#,SourceClip,Source In,Source Out,Record In,Record Out,Duration,Color,Notes\n"
    '1,,00:00:00:00,,{0},{0},1,Blue,"a, b"\n'
)
EDL = (
    "TITLE: Cut 1\nFCM: DROP FRAME\n\n"
    "001  001      V     C        {0} {0} {0} {0}  \n |C:ResolveColorBlue |M:Hit |D:1\n"
)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("m.csv", PREMIERE.format("00;01;00;02").encode("utf-16")),
        ("m.csv", RESOLVE.format("01:01:00;02")),
        ("m.edl", EDL.format("01:01:00:02")),
    ],
)
def test_marker_exports_give_times_only(name, text):
    clip("in.mp4", size="16x16", rate="30000/1001", seconds=61)
    assert events(text, "flash start=hits.csv", name, "in.mp4")[0] == [(60.06, "")]


def test_markers_follow_the_clips_own_timecode_or_the_one_given():
    clip("in.mov", "-timecode 01:00:10:00", rate=25, seconds=2)
    text = RESOLVE.format("01:00:11:05")
    assert events(text, input="in.mov")[0] == [(1.2, "")]
    assert events(text, input="in.mov", start_timecode="01:00:11:00")[0] == [(0.2, "")]


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("", "no times"),
        ("time,x,y\n1,640,360\n", "line 2: center.*640px,360px"),
        ("time,x,y\n1,0,5,0,5\n", "line 2 has more cells"),
        ('time,force\n"1,250",0.1\n', "decimal or a thousand"),
        ("time\n1\nsoon\n", "line 3: soon is not a time"),
        ("time,x\n#VALUE!,1\n2,1\n", "line 2: #VALUE!"),
        ("time,x,x\n1,2,3\n", "two columns"),
        ("1.5,0.2,0.3\n2.5,0.2,0.3\n", "heading"),
        ('time,note\n1,"open\n2,b\n', "quotes"),
    ],
)
def test_a_mistake_in_a_cue_list_is_named(text, says):
    with pytest.raises(vfx.TimelineError, match=says):
        events(text)


TRACK = "time,x,y,size,confidence\n0,0.2,0.5,0.2,1\n2,0.6,0.5,0.4,0\n"


@pytest.mark.parametrize(
    ("tracked", "plain"),
    [
        ("distort map=lens size=0.5 center=ball.csv", "distort map=lens size=0.5 center=0.4,0.5"),
        (
            "distort map=lens size=0.5 center=ball.csv follow=false",
            "distort map=lens size=0.5 center=0.2,0.5",
        ),
        ("shockwave start=0.5 center=ball.csv", "shockwave start=0.5 center=0.3,0.5"),
        ("shockwave start=0.5 track=ball.csv follow=true", "shockwave start=0.5 center=0.4,0.5"),
        (
            "distort track=ball.csv center=track.x,track.y-0.2 size=2*track.size mix=track.confidence",
            "distort center=0.4,0.3 size=0.6 mix=0.5",
        ),
        ("distort size=ball.csv", "distort size=0.3"),
    ],
)
@pytest.mark.parametrize("text", [TRACK, TRACK.replace(",", ";").replace(".", ",")])
def test_an_effect_follows_a_track_or_stays_where_it_began(tracked, plain, text):
    Path("ball.csv").write_text(text)
    assert (
        np.abs(render(tracked, texture(), 1) - render(plain, texture(), 1).astype(int)).max() <= 1
    )


def track_of(text):
    Path("ball.csv").write_text(text)
    return vfx.track("ball.csv")


@pytest.mark.parametrize(
    "text",
    [
        "frame,time,x,y\n0,0,0.2,0.5\n60,2,0.6,0.5\n",
        "time,x,y,elapsed_ms\n0,0.2,0.5,10\n2,0.6,0.5,2010\n",
        "time,x,y,notes,what\n0,0.2,0.5,1st bounce,2nd ball\n2,0.6,0.5,7,cat\n",
        "time,x,y\n" + "0,,\n" * 1500 + "0,0.2,0.5\n2,0.6,0.5\n",
    ],
    ids=["frame numbers", "other times", "notes", "found late"],
)
def test_a_track_with_more_in_it_reads_as_the_plain_one(text):
    track = track_of(text)
    assert track.times == [0, 2]
    assert track.columns == {"x": [0.2, 0.6], "y": [0.5, 0.5], "confidence": [1, 1]}


def test_a_row_with_no_position_is_one_where_the_target_was_lost():
    track = track_of("time,x,y\n0,0.2,0.5\n1,,\n2,0.6,0.5\n")
    assert track.lost() == [(1, 1)]
    assert track.at("x", 1) == 0.2


def test_a_track_that_never_has_a_whole_position_is_refused():
    with pytest.raises(vfx.TimelineError, match="no row has both x and y"):
        track_of("time,x,y\n0,0.2,\n1,,0.5\n")


def test_tables_are_relative_to_their_timeline_and_never_written_over():
    Path("shot").mkdir()
    Path("ball.csv").write_text(TRACK)
    Path("hits.csv").write_text("0.2\n")
    vfx.Timeline([vfx.Shockwave(start=Path("hits.csv"), center=vfx.track("ball.csv"))]).save(
        "shot/a.toml"
    )
    assert vfx.Timeline.load("shot/a.toml") == [
        vfx.Shockwave(start="../hits.csv", center="../ball.csv")
    ]
    assert (
        run("apply", clip("in.mp4"), "out.png", "--timeline", "shot/a.toml", "--strict").returncode
        == 0
    )
    assert load("out.png").shape == (64, 96, 3)
