"""Smart render, as Debian's FFmpeg decodes it."""

from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import clip, ffmpeg, files, probe, raw

import vfx
from vfx.media import open_source
from vfx.media.splice.checking import JoinCheck
from vfx.media.splice.cuts import Cuts
from vfx.media.splice.joining import Splice
from vfx.media.video import nal

HITS = "flash start=13f,35f duration=3f strength=0.5"
TOUCHED = [13, 14, 15, 35, 36, 37]
HASHES = "V:0 -fps_mode passthrough -f framemd5"
SOUND = "a -c copy -f data"
RGB = "V:0 -fps_mode passthrough -sws_flags accurate_rnd+full_chroma_int -pix_fmt rgb24 -f rawvideo"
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


def outputs_of(*jobs):
    """The bytes from each pair of input and output options. FFmpeg is slow to start, so runs once."""
    inputs = " ".join(before for before, _ in jobs)
    with TemporaryDirectory() as folder:
        paths = [Path(folder, str(number)) for number in range(len(jobs))]
        outputs = (f"-map {n}:{after} {paths[n]}" for n, (_, after) in enumerate(jobs))
        ffmpeg(f"{inputs} {' '.join(outputs)}")
        return [path.read_bytes() for path in paths]


def hashes_in(framemd5):
    return [line.split()[-1] for line in framemd5.splitlines() if line[:1] != b"#"]


def frame_hashes(*names):
    return list(map(hashes_in, outputs_of(*((f"-i {name}", HASHES) for name in names))))


def differences(one, other):
    return [number for number, (a, b) in enumerate(zip(one, other, strict=True)) if a != b]


def differing_frames(one, other):
    return differences(*frame_hashes(one, other))


def times_and_tags(name):
    entries = "frame=best_effort_timestamp_time:stream=codec_name,codec_tag_string,pix_fmt,profile"
    found = probe(name, f"-select_streams V:0 -show_entries {entries}")
    times = [float(frame["best_effort_timestamp_time"]) for frame in found["frames"]]
    return times, found["streams"][0]


@pytest.mark.parametrize("name", SOURCES)
def test_only_the_touched_groups_change_and_the_result_seeks(name):
    out = "out" + Path(source(name, SOURCES[name])).suffix
    report = vfx.apply(name, out, HITS, smart=True, strict=True)
    assert files() == sorted([name, out])
    times, tags = times_and_tags(out)
    assert (times, tags) == times_and_tags(name)

    starts = 14, 21, 45
    old_hashes, new_hashes, old_sound, new_sound, old_rgb, new_rgb, *after_seeks = outputs_of(
        *((f"-i {each}", what) for what in (HASHES, SOUND, RGB) for each in (name, out)),
        *((f"-seek_timestamp 1 -ss {times[start] - 0.002} -i {out}", HASHES) for start in starts),
    )
    changed = differences(hashes_in(old_hashes), hashes_in(new_hashes))
    assert set(TOUCHED) <= set(changed) <= {*range(7, 20), *range(27, 40)}
    assert report.frames_copied == 60 - len(changed) and report.frames_changed == 6
    assert old_sound and new_sound == old_sound
    before, after = (np.frombuffer(rgb, np.uint8).reshape(60, -1) for rgb in (old_rgb, new_rgb))
    errors = np.sqrt(np.mean((before.astype(float) - after) ** 2, axis=1))
    assert np.flatnonzero(errors > 6).tolist() == TOUCHED
    for start, found in zip(starts, after_seeks, strict=True):
        assert hashes_in(found) == hashes_in(new_hashes)[start:]


@pytest.mark.parametrize("name", ["h264.mp4", "open-hevc.mp4"])
def test_a_spliced_file_can_be_spliced_again(name):
    vfx.apply(source(name, SOURCES[name]), "once.mp4", HITS, smart=True)
    report = vfx.apply("once.mp4", "twice.mp4", "flash start=52f duration=1f", smart=True, crf=25)
    assert report.frames_copied > 45 and min(differing_frames("once.mp4", "twice.mp4")) > 46


def test_an_open_hevc_keyframe_after_a_piece_is_marked_as_a_broken_link():
    def keyframe_types(name):
        with av.open(name) as container:
            packets = container.demux(video=0)
            return [bytes(packet)[4] >> 1 for packet in packets if packet.is_keyframe]

    broken_link, open_keyframe = 18, 21
    vfx.apply(source("in.mp4", SOURCES["open-hevc.mp4"]), "out.mp4", HITS, smart=True)
    assert set(keyframe_types("in.mp4")[1:]) == {open_keyframe}
    types = keyframe_types("out.mp4")
    assert types.count(broken_link) == 2 and types[-1] == open_keyframe


def test_a_source_with_no_b_frames_gets_none():
    assert vfx.apply(source("in.mp4", "-bf 0"), "out.mp4", HITS, smart=True).frames_copied
    with av.open("out.mp4") as container:
        assert all(packet.pts == packet.dts for packet in container.demux(video=0))


@pytest.mark.parametrize("out", ["out.mp4", "out.mkv"])
def test_frames_that_an_edit_list_hides_stay_hidden(out):
    ffmpeg(f"-ss 0.45 -i {source()} -c copy cut.mp4")
    assert vfx.apply("cut.mp4", out, HITS, smart=True).frames_copied >= 25
    assert set(TOUCHED) <= set(differing_frames("cut.mp4", out))


def test_a_cut_copies_the_whole_groups_inside_it():
    report = vfx.apply(source(), "out.mp4", smart=True, from_="14f", to="47f")
    assert report.frames_read == 33 and report.frames_copied >= 20
    before, after = frame_hashes("in.mp4", "out.mp4")
    assert after[6:26] == before[20:40]
    assert float(probe("out.mp4")["format"]["duration"]) == pytest.approx(3.3, abs=0.03)


def test_a_cut_inside_a_run_of_b_frames_encodes_those_that_lose_a_reference():
    source("in.mp4", "-x264-params b-adapt=0")  # frames 45 to 47 lean on 48
    assert vfx.apply("in.mp4", "out.mp4", smart=True, to="47f").frames_copied == 45


def test_with_no_effect_every_packet_is_copied():
    assert vfx.apply(source(), "out.mov", smart=True).frames_copied == 60
    assert not differing_frames("in.mp4", "out.mov")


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
        ("in.mp4", "", "out.mp4", {"effects": "flash every=0.5"}, "every group"),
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
    monkeypatch.setattr(nal.DecoderConfig, "free_id", lambda self: 0)  # the source's own
    present_at_check = []
    real_check = JoinCheck.run

    def check(*arguments):
        present_at_check.extend(files())
        real_check(*arguments)

    monkeypatch.setattr(JoinCheck, "run", check)
    report = vfx.apply(source(), "out.mp4", HITS, smart=True)
    assert present_at_check and "out.mp4" not in present_at_check
    assert "full render" in report.notes[0]
    assert len(frame_hashes("out.mp4")[0]) == 60


@pytest.mark.parametrize(
    ("frame", "fault", "why"),
    [
        (23, "pixels", "join at frame 20"),
        (3, "pixels", "join at frame 0"),
        (13, "pixels", "join at frame 13"),
        (19, "damage", "did not decode"),
        (50, "time", "keep their times"),
    ],
)
def test_the_check_finds_one_wrong_frame(monkeypatch, frame, fault, why):
    """Its frames are all keyframes, so that a wrong one leaves every other as it was."""
    real_packets = Splice._timed_packets

    def with_a_fault(splice, *arguments):
        packets = list(real_packets(splice, *arguments))
        target = packets[frame]
        if fault == "time":
            target.pts += 1
        else:
            data = bytes(packets[frame + 1]) if fault == "pixels" else bytes(99)
            packets[frame] = wrong = av.Packet(data)
            wrong.pts, wrong.dts, wrong.time_base = target.pts, target.dts, target.time_base
            wrong.duration, wrong.is_keyframe = target.duration, True
        return iter(packets)

    monkeypatch.setattr(Splice, "_timed_packets", with_a_fault)
    name = source("mjpeg.mov", SOURCES["mjpeg.mov"])
    report = vfx.apply(name, "out.mov", "flash start=13f duration=7f", smart=True, quality="draft")
    assert why in report.notes[0] and report.frames_copied == 0


def test_a_result_that_would_be_shown_otherwise_is_not_kept(monkeypatch):
    real_add_stream = Splice._add_stream

    def turned(*arguments):
        stream = real_add_stream(*arguments)
        stream.set_display_rotation(180)
        return stream

    monkeypatch.setattr(Splice, "_add_stream", turned)
    assert "would not be shown" in vfx.apply(source(), "out.mp4", smart=True).notes[0]


def test_a_full_render_says_when_smart_would_have_saved_most_of_it():
    assert "--smart would" in vfx.apply(source(), "a.mp4", "flash start=1.5").notes[0]
    assert not vfx.apply("in.mp4", "b.mp4", "flash start=0.5,1.5,2.5,3.5").notes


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
