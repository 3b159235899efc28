"""Sound comes out whole, with each channel in its place."""

import struct
from pathlib import Path

import numpy as np
import pytest
from kit import clip, ffmpeg, probe, stream, times, tone_starts
from mp4_boxes import replace_bytes

import vfx


def with_tones(name, layout, tones, options, rate=48000):
    """A short video whose channels hold sines of these frequencies, at half of full scale."""
    waves = "|".join(f"0.5*sin(2*PI*{hertz}*t)" for hertz in tones)
    sound = f"-f lavfi -i aevalsrc={waves}:c={layout}:s={rate}:d=0.5"
    return clip(name, options, "32x32", seconds=0.5, inputs=sound)


def tones_of(name, start=0.1):
    """The frequency in each channel over 0.2 s, or 0 unless it has the level of those sines."""
    channels = stream(name, "audio")["channels"]
    data = ffmpeg(f"-i {name} -map 0:a:0 -ss {start} -t 0.2 -ar 48000 -f f32le -")
    samples = np.frombuffer(data, np.float32).reshape(-1, channels)
    peaks = np.abs(np.fft.rfft(samples, 9600, axis=0)).argmax(axis=0) * 5
    return np.where(np.abs(samples.std(axis=0) - 0.354) < 0.02, peaks, 0).tolist()


@pytest.mark.parametrize(
    ("layout", "tones", "output", "new_layout", "expected"),
    [
        ("2.1", [400, 500, 60], "out.mp4", "5.1", [400, 500, 0, 60, 0, 0]),
        ("3.1", [400, 500, 600, 60], "out.webm", "5.1", [400, 500, 600, 60, 0, 0]),
        ("quad", [400, 500, 600, 700], "out.mp4", "5.0", [400, 500, 0, 600, 700]),
        ("2.1", [400, 500, 60], "out.mkv", "2.1", [400, 500, 60]),
    ],
)
def test_each_channel_stays_at_its_speaker(layout, tones, output, new_layout, expected):
    report = vfx.apply(with_tones("in.mov", layout, tones, "-c:a pcm_s16le", rate=16000), output)
    assert stream(output, "audio")["channel_layout"] == new_layout
    assert tones_of(output) == expected and "lacks" not in " ".join(report.warnings)


@pytest.mark.parametrize(
    ("tones", "codec"),
    [
        ([400, 500, 900], "aac"),
        ([400, 500, 600, 60, 700, 800], "aac"),
        ([400, 500, 600, 2000, 700, 800], "opus"),  # the fourth is plainly no subwoofer
    ],
)
def test_channels_with_no_names_keep_their_order_and_their_treble(tones, codec):
    vfx.apply(with_tones("in.mkv", f"{len(tones)}c", tones, "-c:a pcm_s16le"), "out.mp4")
    assert stream("out.mp4", "audio")["codec_name"] == codec and tones_of("out.mp4") == tones


@pytest.mark.parametrize(("codec", "output"), [("ac3", "out.webm"), ("aac", "out.mp4")])
def test_sound_that_changes_its_layout_and_rate_comes_out_whole(codec, output):
    surround = [400, 500, 600, 60, 700, 800]
    parts = [
        with_tones("a.ts", "stereo", [300, 350], f"-c:a {codec}", rate=44100),
        with_tones("b.ts", "5.1", surround, f"-c:a {codec} -output_ts_offset 0.6"),
    ]
    Path("in.ts").write_bytes(b"".join(Path(part).read_bytes() for part in parts))
    vfx.apply("in.ts", output)
    assert len(times(output)) == 10
    assert tones_of(output) == [300, 350, 0, 0, 0, 0]
    assert tones_of(output, start=0.75) == surround


def test_a_track_with_no_decoder_is_named_and_the_others_are_kept():
    clip("in.mov", "-map 0 -map 1 -map 1 -c:a:0 alac", seconds=0.3, sound="aac")
    Path("in.mov").write_bytes(Path("in.mov").read_bytes().replace(b"alac", b"apac"))
    (warning,) = vfx.apply("in.mov", "out.mp4").warnings
    assert "audio track 1" in warning
    assert [each["codec_name"] for each in probe("out.mp4")["streams"]] == ["h264", "aac"]
    vfx.apply("out.mp4", "again.mp4", audio="in.mov")
    assert stream("again.mp4", "audio")["codec_name"] == "aac"


@pytest.mark.parametrize("output", ["out.mp4", "out.webm"])
def test_a_damaged_packet_of_sound_is_named_and_costs_nothing_else(output):
    clip("in.mkv", sound="ac3")
    packet = ffmpeg("-i in.mkv -map 0:a -c copy -ss 0.7 -frames:a 1 -f data -")
    replace_bytes("in.mkv", packet, bytes(len(packet)))
    assert "audio track 1 (ac3) is damaged" in vfx.apply("in.mkv", output).warnings[-1]
    assert len(times(output)) == 10 and tone_starts(output) == pytest.approx(0.5, abs=0.02)


def test_sound_whose_decoder_gives_some_frames_no_time_is_converted():
    vfx.apply(clip("in.wmv", sound="wmav2"), "out.mkv")
    assert tone_starts("out.mkv") == pytest.approx(tone_starts("in.wmv"), abs=0.05)


def test_a_header_that_is_too_short_cuts_no_sound():
    clip("in.mp4", "-use_editlist 0", sound="aac")
    data = Path("in.mp4").read_bytes()
    at = data.rindex(b"mdhd")
    replace_bytes("in.mp4", data[at : at + 24], data[at : at + 20] + struct.pack(">I", 30_000))
    vfx.apply("in.mp4", "out.mp4")
    assert ffmpeg("-i out.mp4 -map 0:a -c copy -f data -") == ffmpeg(
        "-i in.mp4 -map 0:a -c copy -f data -"
    )


def test_a_cut_of_copied_sound_begins_with_the_sources_own_samples():
    with_tones("in.mp4", "mono", [440], "-c:a aac")
    vfx.apply("in.mp4", "out.mp4", from_=0.3)
    whole, cut = (
        np.frombuffer(ffmpeg(f"-i {name} -f f32le -"), np.float32) for name in ("in.mp4", "out.mp4")
    )
    start = round(0.3 * 48000)
    assert cut[:2000] == pytest.approx(whole[start : start + 2000], abs=0.01)
