"""Smart render, as Debian's FFmpeg decodes it."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import clip, ffmpeg, files, probe, raw, run, shown, stream, times

import vfx
from vfx.media import open_source
from vfx.media.splice import checking, nal
from vfx.media.splice.cuts import Cuts

HITS = "flash start=13f,35f duration=3f strength=0.5"
TOUCHED = [13, 14, 15, 35, 36, 37]
X265 = "-c:v libx265 -preset ultrafast -x265-params log-level=none:bframes=3:min-keyint=10"
SOURCES = {
    "h264.mp4": "",
    "h264.mkv": "",
    "main-444.mov": "-pix_fmt yuv444p",
    "baseline.mp4": "-profile:v baseline",
    "variable.mp4": "-vf setpts=PTS+N*N/300/TB -fps_mode vfr -enc_time_base 1/1000",
    "open-hevc.mp4": f"{X265} -tag:v hvc1",
    "hevc-10.mkv": f"{X265}:open-gop=0 -pix_fmt yuv420p10le",
    "vp9.webm": "-c:v libvpx-vp9 -cpu-used 8",
    "av1.mkv": "-c:v libaom-av1 -cpu-used 8 -usage realtime",
    "prores.mov": "-c:v prores -pix_fmt yuv422p10le",
    "mjpeg.mov": "-c:v mjpeg -pix_fmt yuvj420p",
}


def source(name="in.mp4", options=""):
    sound = "libopus" if name.endswith("webm") else "aac"
    return clip(name, f"-g 10 -sc_threshold 0 {options}", "128x96", seconds=6, sound=sound)


def frame_hashes(name, before=""):
    lines = ffmpeg(
        f"{before} -i {name} -map 0:V:0 -fps_mode passthrough -f framemd5 -"
    ).splitlines()
    return [line.split()[-1] for line in lines if line[:1] != b"#"]


def sound(name):
    return ffmpeg(f"-i {name} -map 0:a -c copy -f data -")


def differing_frames(one, other):
    return [
        n
        for n, (a, b) in enumerate(zip(frame_hashes(one), frame_hashes(other), strict=True))
        if a != b
    ]


@pytest.mark.parametrize("name", SOURCES)
def test_only_the_touched_groups_change_and_the_result_seeks(name):
    out = "out" + Path(source(name, SOURCES[name])).suffix
    report = vfx.apply(name, out, HITS, smart=True, strict=True)
    changed = differing_frames(name, out)
    assert set(TOUCHED) <= set(changed) <= {*range(7, 20), *range(27, 40)}
    assert report.frames_copied == 60 - len(changed) and report.frames_changed == 6
    assert np.array_equal(times(out), times(name)) and sound(out) == sound(name)
    for tag in ("codec_name", "codec_tag_string", "pix_fmt", "profile"):
        assert stream(out).get(tag) == stream(name).get(tag)
    before = shown(name).astype(float)
    after = shown(out)
    for frame in set(changed) - set(TOUCHED):  # encoded again, with no effect on it
        assert np.sqrt(np.mean((before[frame] - after[frame]) ** 2)) < 6
    whole = frame_hashes(out)
    for frame in (14, 21, 45):
        assert (
            frame_hashes(out, f"-seek_timestamp 1 -ss {times(out)[frame] - 0.002}") == whole[frame:]
        )
    assert files() == sorted([name, out])


@pytest.mark.parametrize("name", ["h264.mp4", "open-hevc.mp4"])
def test_a_spliced_file_can_be_spliced_again(name):
    vfx.apply(source(name, SOURCES[name]), "once.mp4", HITS, smart=True)
    report = vfx.apply("once.mp4", "twice.mp4", "flash start=52f duration=1f", smart=True, crf=25)
    assert report.frames_copied > 45 and min(differing_frames("once.mp4", "twice.mp4")) > 46


@pytest.mark.parametrize("out", ["out.mp4", "out.mkv"])
def test_frames_that_an_edit_list_hides_stay_hidden(out):
    ffmpeg(f"-ss 0.45 -i {source()} -c copy cut.mp4")
    assert vfx.apply("cut.mp4", out, HITS, smart=True).frames_copied >= 25
    assert set(TOUCHED) <= set(differing_frames("cut.mp4", out))


def test_a_cut_copies_the_whole_groups_inside_it():
    report = vfx.apply(source(), "out.mp4", smart=True, from_="14f", to="47f")
    assert report.frames_read == 33 and report.frames_copied >= 20
    assert frame_hashes("out.mp4")[6:26] == frame_hashes("in.mp4")[20:40]
    assert float(probe("out.mp4")["format"]["duration"]) == pytest.approx(3.3, abs=0.03)


def test_with_no_effect_every_packet_is_copied():
    assert vfx.apply(source(), "out.mov", smart=True).frames_copied == 60
    assert raw("out.mov") == raw("in.mp4")


@pytest.mark.parametrize(
    ("name", "encoding", "out", "options", "why"),
    [
        (
            "in.mp4",
            "-x264-params open-gop=1:b-adapt=0",
            "out.mp4",
            {"effects": "flash"},
            "open GOPs",
        ),
        ("in.mp4", "", "out.mp4", {"effects": "water"}, "every group"),
        ("in.mp4", "", "out.mp4", {"size": "64x"}, "every frame"),
        ("in.mp4", "", "out.mp4", {"codec": "hevc"}, "--codec"),
        ("in.mp4", "", "out.webm", {}, "cannot hold"),
        ("in.mp4", "", "out.gif", {}, "MP4, MOV"),
        ("in.mov", "-c:v mpeg4", "out.mov", {}, "mpeg4"),
    ],
)
def test_where_a_splice_is_not_safe_it_renders_in_full_and_says_why(
    name, encoding, out, options, why
):
    report = vfx.apply(source(name, encoding), out, **{"effects": HITS, **options}, smart=True)
    assert why in " ".join(report.notes) and (report.frames_read, report.frames_copied) == (60, 0)
    assert files() == sorted([name, out])


def test_a_join_that_does_not_decode_exactly_never_takes_the_name(monkeypatch):
    monkeypatch.setattr(nal.Header, "free_id", lambda self: 0)  # the source's own
    present_at_check = []
    real_check = checking.check

    def check(*arguments):
        present_at_check.extend(files())
        real_check(*arguments)

    monkeypatch.setattr(checking, "check", check)
    report = vfx.apply(source(), "out.mp4", HITS, smart=True)
    assert present_at_check and "out.mp4" not in present_at_check
    assert "full render" in report.notes[0]
    assert len(frame_hashes("out.mp4")) == 60


def test_a_full_render_says_when_smart_would_have_saved_most_of_it():
    assert "--smart would" in run("apply", source(), "a.mp4", "-e", "flash start=1.5").stderr
    assert "--smart" not in run("apply", "in.mp4", "b.mp4", "-e", "flash every=1").stderr


def test_a_seek_in_av1_drops_no_frame():
    ffmpeg(f"-i {source()} -an -c:v libsvtav1 -preset 12 av1.mp4")
    assert vfx.apply("av1.mp4", "out.mkv", from_="21f", quality="lossless").frames_read == 39
    assert raw("av1.mp4").endswith(raw("out.mkv"))


def test_ranges_cover_what_is_touched_and_end_at_keyframes():
    cuts = Cuts(open_source(Path(source())))

    @given(st.lists(st.tuples(st.integers(0, 59), st.integers(1, 9)), max_size=4))
    def check(spans):
        touched = [range(start, min(start + length, 60)) for start, length in spans]
        ranges = cuts.around(touched, range(60), can_hide_start=True)
        frames = [frame for each in ranges for frame in each]
        assert frames == sorted(set(frames)) and all(each.stop % 10 == 0 for each in ranges)
        assert {f for each in touched for f in each} <= set(frames)
        assert {f // 10 for f in frames} == {f // 10 for each in touched for f in each}

    check()
