from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from kit import ffmpeg, probe, save, shown

import vfx
from vfx.media import audio

RATE = 44_100
SONGS = {"m4a": "", "mp3": "-b:a 32k", "ogg": "-c:a libvorbis", "wav": ""}


@pytest.fixture(scope="module")
def songs(tmp_path_factory):
    """Two seconds of noise in each format, and FFmpeg's own decoding of it."""
    folder = tmp_path_factory.mktemp("songs")
    noise = f"anoisesrc=d=2:r={RATE}:seed=1,lowpass=3000"
    outputs = " ".join(f"{options} {folder}/song.{kind}" for kind, options in SONGS.items())
    ffmpeg(f"-f lavfi -i {noise} {outputs}")
    return {kind: (path := folder / f"song.{kind}", samples(path)) for kind in SONGS}


def samples(name):
    return np.frombuffer(ffmpeg(f"-i {name} -map 0:a -f f32le -"), np.float32)


def black():
    return save("black.png", np.zeros((16, 16, 3), np.uint8))


@pytest.mark.parametrize("kind", SONGS)
@pytest.mark.parametrize("output", ["out.mp4", "out.mkv"])
def test_the_sound_begins_at_exactly_that_sample(songs, kind, output):
    song, whole = songs[kind]
    first = 54_441
    vfx.apply(black(), output, audio=song, audio_from=first / RATE, duration=0.4, fps=5)
    written = samples(output)[:4000]
    lags = range(-30, 30)
    errors = [np.std(written - whole[first + lag :][:4000]) for lag in lags]
    assert lags[np.argmin(errors)] == 0
    is_aac = output == "out.mp4" and kind != "mp3"  # whose decoder makes up some of the noise
    assert min(errors) < written.std() * (0.3 if is_aac else 0.02)


def test_sound_that_mp4_can_hold_is_copied(songs):
    report = vfx.apply(black(), "out.mp4", audio=songs["mp3"][0], audio_from="0:01.5", fps=10)
    video, sound = probe("out.mp4")["streams"]
    assert (sound["codec_name"], report.warnings) == ("mp3", ())
    assert 0.5 <= float(video["duration"]) <= 0.6  # a still lasts for the rest of the song


def test_onsets_and_levels_count_from_that_point():
    hits = "sin(900*t)*exp(-60*(t-3.5))*gt(t\\,3.5)+sin(900*t)*exp(-60*(t-0.2))*gt(t\\,0.2)"
    ffmpeg(f"-f lavfi -i aevalsrc={hits}:d=4 hits.wav")
    options = {"audio": "hits.wav", "audio_from": 3, "fps": 10}
    vfx.apply(black(), "out.mkv", "flash start=onsets duration=1f", **options)
    assert np.flatnonzero(shown("out.mkv").mean((1, 2, 3)) > 20).tolist() == [5]
    with vfx.Renderer("flash start=[0.25,0.52] mix=loudness", **options) as renderer:
        before, on = (renderer.render(np.zeros((8, 8, 3), np.uint8), t) for t in (0.25, 0.52))
    assert before.max() == 0 < on.min()


def test_an_oggs_wavering_times_move_no_sample_that_is_followed():
    bursts = "anoisesrc=d=3:r=44100:seed=1,volume=0.02+0.9*lt(mod(t\\,0.31)\\,0.03):eval=frame"
    ffmpeg(f"-f lavfi -i {bursts} -c:a libvorbis bursts.ogg")
    followed = np.concatenate(list(audio.samples(Path("bursts.ogg"), Fraction(0), RATE)))
    assert np.abs(followed[: 2 * RATE] - samples("bursts.ogg")[: 2 * RATE]).max() < 1e-4


def test_a_start_past_the_end_or_with_no_song_is_refused(songs):
    with pytest.raises(vfx.UsageError, match="--audio-from: it is past the end, which is at 2 s"):
        vfx.apply(black(), "out.mp4", audio=songs["wav"][0], audio_from="1:42")
    with pytest.raises(vfx.UsageError, match="Give --audio FILE"):
        vfx.apply(black(), "out.mp4", audio_from=1, duration=1)
