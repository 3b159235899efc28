"""A drum track with known hits, under chords, a tune and noise."""

import wave

import numpy as np

RATE = 44_100


def drum(kind, rng):
    t = np.arange(RATE // 3) / RATE
    if kind == "kick":
        return np.sin(2 * np.pi * (50 * t + 3 * (1 - np.exp(-30 * t)))) * np.exp(-14 * t)
    noise = rng.normal(size=len(t))
    if kind == "hat":
        return 0.12 * np.diff(noise, 2, prepend=[0, 0]) * np.exp(-60 * t)
    return (0.3 * np.diff(noise, prepend=0) + 0.3 * np.sin(2 * np.pi * 330 * t)) * np.exp(-25 * t)


def make_song(hits, seconds, backing=1.0, seed=0):
    """`hits` maps each kind of drum to its times."""
    rng = np.random.default_rng(seed)
    t = np.arange(int(seconds * RATE)) / RATE
    chord = sum(
        np.sin(2 * np.pi * hertz * t + np.sin(31 * t)) for hertz in (110, 220, 277, 330, 440)
    )
    notes = rng.choice([523, 587, 659, 784, 880], int(seconds / 0.37) + 1)[(t / 0.37).astype(int)]
    tune = np.sin(2 * np.pi * np.cumsum(notes) / RATE) * np.minimum(t % 0.37 / 0.04, 1)
    fade_in = np.minimum(t, 1)
    sound = backing * (0.04 * chord + 0.08 * tune + 0.015 * rng.normal(size=len(t))) * fade_in
    for kind, times in hits.items():
        for time in times:
            part = sound[int(time * RATE) :][: RATE // 3]
            part += rng.uniform(0.35, 0.6) * drum(kind, rng)[: len(part)]
    return sound


def write_wav(name, sound):
    with wave.open(name, "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((sound.clip(-1, 1) * 32767).astype("<i2").tobytes())
    return name


def random_hits(seconds, seed=0):
    rng = np.random.default_rng(seed)
    times = 0.6 + np.cumsum(rng.uniform(0.17, 0.6, int(seconds * 6)))
    times = times[times < seconds - 0.4]
    kicks = rng.random(len(times)) < 0.5
    return {"kick": times[kicks], "snare": times[~kicks]}


def match_rates(found, true, within=1 / 30):
    """Return the fraction of the true times that were found, and of the found that are false."""
    gaps = np.abs(np.subtract.outer(found, true))
    return (gaps.min(axis=0, initial=9) <= within).mean(), (gaps.min(axis=1) > within).mean()
