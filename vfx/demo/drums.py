"""Three seconds of drums for the demo."""

import wave
from pathlib import Path

import numpy as np

from vfx.core import files

_RATE = 44_100


def write_drums(path: Path, overwrite: bool) -> None:
    t = np.arange(_RATE // 2) / _RATE
    kick_cycles = 48 * t + 3 * (1 - np.exp(-30 * t))  # Its pitch falls quickly to 48 Hz.
    kick = np.sin(2 * np.pi * kick_cycles) * np.exp(-11 * t)
    hiss = np.diff(np.random.default_rng(0).normal(size=len(t)), prepend=0)
    snare = hiss * np.exp(-24 * t) / 4
    bars = np.tile(np.concatenate([kick, snare]), 3)
    sound = np.roll(bars, _RATE // 10)  # so that the first hit is not at the very start
    with files.replacing(path, overwrite) as partial, wave.open(str(partial), "wb") as file:
        file.setparams((1, 2, _RATE, 0, "NONE", ""))
        file.writeframes((sound.clip(-1, 1) * 24_000).astype("<i2").tobytes())
