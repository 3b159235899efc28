import tracemalloc
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from kit import clip, ffmpeg, probe, save, shown, stream, texture
from music import RATE, make_song, match_rates, random_hits, write_wav

import vfx
from vfx.analysis import rhythm, spectrum
from vfx.job.commands.check import check


def starts(line, input=None, **options):
    events = check(vfx.Timeline(line), input and Path(input), **options).events
    return np.array([float(event.start) for event in events])


@pytest.mark.parametrize("late", [0, 0.4, -0.4])
@pytest.mark.parametrize("container", ["mp4", "mkv"])
def test_waves_start_on_the_hits_wherever_the_sound_begins(late, container):
    hits = random_hits(30, seed=3)
    write_wav("drums.wav", make_song(hits, 30, backing=1.5, seed=3))
    clip("picture.mp4", size="16x16", rate=30, seconds=31)
    delays = f"-itsoffset {max(-late, 0)} -i picture.mp4 -itsoffset {max(late, 0)} -i drums.wav"
    ffmpeg(f"{delays} -c:v copy -c:a aac gig.{container}")
    for band, true in (("all", np.r_[hits["kick"], hits["snare"]]), ("bass", hits["kick"])):
        found, false = match_rates(
            starts(f"shockwave start=onsets band={band}", f"gig.{container}"), true + late
        )
        assert found >= 0.95
        assert false <= 0.05


def test_sensitivity_lets_quiet_hits_in_and_min_gap_thins_them_out():
    times = np.arange(0.5, 9.5, 0.25)
    write_wav(
        "a.wav",
        make_song({"kick": times[::2]}, 10, 0) + 0.08 * make_song({"kick": times[1::2]}, 10, 0),
    )
    counts = [
        len(starts(f"flash start=onsets {more}", audio="a.wav"))
        for more in ("", "sensitivity=0.9", "min_gap=0.7")
    ]
    assert counts == [18, 36, 9]


@pytest.mark.parametrize("tempo", [90, 128])
def test_beats_follow_the_pulse(tempo):
    beats = np.arange(0.5, 19.5, 60 / tempo)
    write_wav("a.wav", make_song({"kick": beats[::2], "snare": np.delete(beats[1::2], 5)}, 20))
    assert match_rates(starts("shockwave start=beats", audio="a.wav"), beats) == pytest.approx(
        (1, 0), abs=0.05
    )
    with vfx.Renderer("flash exposure=0 duration=100% strength=beat", audio="a.wav") as renderer:
        on, off = (
            renderer.render(np.zeros((2, 2, 3), np.uint8), beats[4] + t).max() for t in (0.03, 0.4)
        )
    assert on > 180 > 30 > off


@pytest.mark.parametrize("start", ["onsets", "beats"])
def test_silence_gives_no_waves_and_says_so(start):
    write_wav("quiet.wav", np.zeros(RATE))
    report = vfx.apply(clip("in.mp4"), "out.mkv", f"shockwave start={start}", audio="quiet.wav")
    assert (report.frames_changed, len(report.warnings)) == (0, 1)
    assert "silent" in report.warnings[0]


def test_levels_are_scaled_to_the_track():
    t = np.arange(3 * RATE) / RATE
    write_wav("a.wav", 0.05 * np.sin(2 * np.pi * t * np.choose(t.astype(int), [80, 1000, 7000])))
    for name, expected in (
        ("bass", [1, 0, 0]),
        ("mid", [0, 1, 0]),
        ("treble", [0, 0, 1]),
        ("loudness", [1, 1, 1]),
    ):
        with vfx.Renderer(
            f"flash exposure=0 duration=100% strength={name}", audio="a.wav"
        ) as renderer:
            found = [
                renderer.render(np.zeros((2, 2, 3), np.float32), at).max() for at in (0.8, 1.8, 2.8)
            ]
        assert found == pytest.approx(expected, abs=0.06)


def test_a_soundtrack_sets_a_stills_duration_and_is_written_in_step():
    write_wav("a.wav", make_song({"kick": [0.5, 1.5]}, 2, 0))
    ffmpeg("-i a.wav song.mp3")
    save("in.png", texture() // 4)
    vfx.apply("in.png", "out.mp4", "flash start=onsets", audio="song.mp3")
    brightness = shown("out.mp4").mean(axis=(1, 2, 3))
    assert list(np.flatnonzero(np.diff(brightness) > 60) + 1) == pytest.approx([15, 45], abs=1)
    assert len(brightness) == pytest.approx(60, abs=1)
    assert stream("out.mp4", "audio")["codec_name"] == "mp3"
    sound = np.frombuffer(ffmpeg("-i out.mp4 -vn -ar 44100 -f f32le -"), np.float32)
    assert np.argmax(np.abs(sound) > 0.1) / RATE == pytest.approx(0.5, abs=0.003)


def test_a_soundtrack_replaces_a_videos_own_and_stops_with_it():
    write_wav("a.wav", make_song({"kick": [0.2]}, 5, 0))
    vfx.apply(clip("in.mp4", sound="aac"), "out.mkv", audio="a.wav")
    assert [s["codec_name"] for s in probe("out.mkv")["streams"]] == ["h264", "pcm_s16le"]
    assert float(probe("out.mkv")["format"]["duration"]) == pytest.approx(1, abs=0.05)
    with pytest.raises(vfx.MediaError, match="no sound"):
        vfx.apply("in.mp4", "none.mp4", audio=clip("mute.mp4"))


def test_an_analysis_is_cached_until_its_file_changes():
    write_wav("a.wav", make_song({"kick": [0.5, 1.5]}, 3, 0))
    assert len(starts("flash start=onsets", audio="a.wav")) == 2
    with patch("vfx.analysis.sound.Spectrogram", side_effect=AssertionError):
        assert len(starts("flash start=onsets", audio="a.wav")) == 2
    write_wav("a.wav", make_song({"kick": [0.5, 1.5, 2.2]}, 3, 0))
    assert len(starts("flash start=onsets", audio="a.wav")) == 3


def analyze_in_memory(sound, repeats=1):
    """Return the onsets and beats of a sound at the analysis's own rate, played `repeats` times."""
    pieces = np.array_split(sound[::2].astype(np.float32), 20) * repeats
    spectrogram = spectrum.Spectrogram(pieces)
    onsets = rhythm.find_onsets(spectrogram, "all", 0.5, 0.08)
    return onsets, rhythm.find_beats(spectrogram, onsets)


def test_hits_are_found_at_time_0_and_across_the_edges_of_blocks():
    block_seconds = spectrum.BLOCK_STEPS * spectrum.STEP_SECONDS
    times = np.arange(100) * block_seconds / 96
    onsets, _ = analyze_in_memory(make_song({"kick": times}, 50, backing=0))
    assert onsets == pytest.approx(times, abs=0.012)


def test_beats_follow_a_tempo_that_drifts_and_go_on_through_a_missed_hit():
    beats = 0.5 + np.cumsum(np.linspace(0.52, 0.48, 36))
    _, found = analyze_in_memory(make_song({"kick": np.delete(beats, [10, 21])}, 20, backing=0))
    assert found == pytest.approx(beats, abs=0.025)


def test_the_memory_for_onsets_and_beats_does_not_hold_the_whole_spectrum():
    sound = make_song({"kick": np.arange(0, 10, 0.5)}, 10, backing=0)
    peaks = []
    for repeats in (10, 40):
        tracemalloc.start()
        onsets, _ = analyze_in_memory(sound, repeats)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert len(onsets) == 20 * repeats
    assert peaks[1] - peaks[0] < 2_000_000  # five more minutes of spectrum are 9 MB
