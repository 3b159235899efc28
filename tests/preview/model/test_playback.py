"""The playhead against the clock, and against what a simulated sound device has let be heard."""

import subprocess
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from kit import ffmpeg, save, texture, until
from music import write_wav
from preview.sound_device import RATE

import vfx
from vfx.preview.app import Preview
from vfx.preview.model.playback import Playback

SECONDS = 4


@pytest.fixture
def clock(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])
    return now


def editor_with_ramp(*effects, **options):
    """An editor whose sound at any time is that time, over `SECONDS`."""
    ramp = Path(write_wav("ramp.wav", np.linspace(0, 1, SECONDS * 44_100)))
    still = Path(save("in.png", texture()))
    return Preview(still, None, vfx.Timeline(effects), {"audio": ramp} | options).editor


def take_reported_block(stream, speaker):
    latest = speaker._beginnings.copy()
    stream.take_block()
    while not speaker._beginnings or (latest and speaker._beginnings[-1] is latest[-1]):
        time.sleep(0.0005)


def play(editor, sound_device, clock, seconds, pace=1.0):
    """Return, for each block, the playhead's time and the time in the sound that is then heard."""
    sound_device.exists = editor.playing = True
    pairs = []
    with closing(Playback(editor, pytest.fail)) as playback:
        playback.tick()
        until(lambda: sound_device.streams and not sound_device.streams[0].stopped)
        (stream,) = sound_device.streams
        lag = round(stream.delay * RATE * pace)
        for _ in range(round(seconds * RATE / stream.block)):
            heard = len(stream.samples) - lag
            take_reported_block(stream, playback._speaker)
            playback.tick()
            if heard > 100:
                pairs.append((float(editor.time), SECONDS * stream.samples[heard, 0]))
            clock[0] += stream.block / RATE / pace
    return np.array(pairs).T


@pytest.mark.parametrize("pace", [0.97, 1.03])
def test_the_picture_keeps_to_what_is_heard_from_a_late_and_drifting_device(
    sound_device, clock, pace
):
    editor = editor_with_ramp()
    editor.seek(45)
    shown, heard = play(editor, sound_device, clock, 2.2, pace)
    assert heard[0] == pytest.approx(1.5, abs=0.03)
    assert np.abs(shown + 1 / 60 - heard).max() < 1 / 30  # from the middle of the frame


def test_a_loop_has_no_gap_and_follows_audio_from(sound_device, clock):
    editor = editor_with_ramp("flash start=1 duration=0.5", audio_from=2)
    editor.looping = True
    play(editor, sound_device, clock, 1.3)
    samples = SECONDS * sound_device.streams[0].samples[:, 0]
    expected = 3 + np.arange(len(samples)) % (RATE // 2) / RATE
    assert np.percentile(np.abs(samples - expected), 99.5) < 1e-3


def test_a_videos_own_stereo_sound_is_played_from_the_playhead(sound_device, clock):
    ramps = f"aevalsrc=t/{SECONDS}|-t/{SECONDS}:d={SECONDS}:s=32000"
    ffmpeg(
        f"-f lavfi -i testsrc2=s=32x32:d={SECONDS} -f lavfi -i {ramps} -c:a flac -output_ts_offset 7 in.mkv"
    )
    editor = Preview(Path("in.mkv"), None, [], {}).editor
    editor.seek(75)
    play(editor, sound_device, clock, 0.3)
    assert SECONDS * sound_device.streams[0].samples[4800] == pytest.approx([3.1, -3.1], abs=0.003)


@pytest.mark.parametrize("lacking", ["sound device", "PortAudio"])
def test_with_no_sound_it_says_so_once_and_follows_the_clock(clock, monkeypatch, lacking):
    if lacking == "PortAudio":
        Path("sounddevice.py").write_text("raise OSError('PortAudio library not found')")
        monkeypatch.setenv("PYTHONPATH", str(Path.cwd()))
        monkeypatch.setattr("vfx.preview.model.speaker.subprocess", subprocess)  # the real server
    editor = editor_with_ramp("shockwave start=2f")
    said, frames = [], []
    playback = Playback(editor, said.append)
    editor.playing = True
    until(lambda: playback.tick() or said)
    for clock[0] in (0.51, 1.51, 1.6, 2.11, 2.71):
        playback.tick()
        frames.append(editor.frame)
        editor.looping = clock[0] > 1
    assert frames == [15, 45, 2, 17, 5]
    assert len(said) == 1 and lacking in said[0]
