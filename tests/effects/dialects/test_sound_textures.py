"""The sound in Shadertoy's and ISF's audio textures."""

import json
import wave

import numpy as np
import pytest
from kit import render, save, written

import vfx
from vfx.analysis.waveform import RATE, Waveform

TIMES = np.arange(2 * RATE) / RATE
BIN = RATE / 2048
TONE = 0.01 * np.sin(2 * np.pi * 100 * BIN * TIMES)
# Blackman's window leaves 0.42 of a sine's half amplitude, and -100 to -30 dB are 0 to 1.
LEVEL = (20 * np.log10(0.01 / 2 * 0.42) + 100) / 70
TOY = "void mainImage(out vec4 o, vec2 at) { o = texelFetch(iChannel0, ivec2(at), 0); }"


def stereo(left, right):
    with wave.open("a.wav", "wb") as file:
        file.setparams((2, 2, RATE, 0, "NONE", ""))
        file.writeframes(np.rint(np.c_[left, right] * 32767).astype(np.int16).tobytes())
    return "a.wav"


def rows_of(effect, columns, time, audio):
    """What a shader draws on two rows, with the bottom one first."""
    return render(effect, np.zeros((2, columns, 3), np.float32), time, audio=audio)[::-1, :, 0]


def isf(**input):
    header = json.dumps({"INPUTS": [{"NAME": "sound", **input}]})
    return vfx.Shader(code=f"/*{header}*/ void main() {{ gl_FragColor = IMG_THIS_PIXEL(sound); }}")


def test_shadertoy_gets_the_spectrum_and_then_the_wave_on_the_source_s_clock(path):
    late_tone = TONE * (TIMES >= 1)
    effect, audio = vfx.Shader(code=TOY, iChannel0="sound", start=0.5), stereo(late_tone, late_tone)
    spectrum, samples = rows_of(effect, 512, 1.5, audio)
    assert spectrum[100] == pytest.approx(LEVEL, abs=0.01)
    assert not spectrum[:95].any() and not spectrum[105:].any()
    assert samples == pytest.approx(0.5 + TONE[66150 : 66150 + 512] / 2, abs=1e-4)
    assert not rows_of(effect, 512, 0.9, audio)[0].any()


def test_isf_gets_a_row_for_each_channel_and_the_columns_that_it_asks_for():
    audio = stereo(TONE, 0.6 + 0 * TONE)
    left, right = rows_of(isf(TYPE="audioFFT", MAX=1024), 1024, 1, audio)
    assert (left.argmax(), right.argmax()) == (100, 0)
    assert left[100] == pytest.approx(LEVEL, abs=0.01)
    volumes = rows_of(isf(TYPE="audio", MAX=1), 1, 1, audio)[:, 0]
    assert np.abs(volumes - 0.5) == pytest.approx([0.005, 0.3], abs=1e-3)


def test_with_no_sound_it_is_silent_and_says_so():
    source = save("in.png", np.zeros((2, 4, 3), np.uint8))
    report = vfx.apply(source, "out.png", f"{written('a.glsl', TOY)} iChannel0=sound")
    assert "Give --audio FILE" in report.warnings[0]


def test_samples_are_read_in_any_order_and_are_0_outside_the_sound():
    ramp = np.arange(1000) / 1000
    waveform = Waveform(np.array_split(ramp[None], 7, axis=1))
    padded = np.r_[np.zeros(100), ramp, np.zeros(100)]
    for first in (400, -100, 990, -10, 150, 1050):
        expected = padded[first + 100 : first + 130, None] * (1, 1)
        assert waveform.read(first / RATE, 30) == pytest.approx(expected, abs=1e-4)
