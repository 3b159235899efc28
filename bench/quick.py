"""The rows for a GPU or for many cores, in under five minutes there: quick.py FOOTAGE [--peer]

It needs only vfx: PyAV makes the inputs, and its plain transcode of each result is the limit.
With --peer, the wave is also timed under MoviePy, which `make bench` installs.
"""

import argparse
import os
import sys
import time
from fractions import Fraction
from itertools import cycle, islice
from pathlib import Path

import av
import numpy as np
from harness import HERE, WORK, X264, measure
from rows import DEFAULTS, encoded, peer

import vfx

WAVE, FLASH = DEFAULTS["shockwave"], DEFAULTS["flash"]
JOBS = {
    **{name: [line] for name, line in DEFAULTS.items()},
    "blur": ["blur"],
    "bloom": ["bloom"],
    "stack of four": ["water", WAVE, DEFAULTS["shake"], FLASH],
}
TINY_JOBS = {"wave": [WAVE], "water, wave and flash": ["water", WAVE, FLASH]}
TINY_FRAMES = 3000


def looped(footage, name, size, count):
    """Write `count` frames of the footage at `size`, going round its first five seconds."""
    with av.open(str(footage)) as reader:
        decoded = islice(reader.decode(video=0), 150)
        frames = [frame.reformat(*size, "yuv420p") for frame in decoded]
    with av.open(str(WORK / name), "w") as writer:
        stream = writer.add_stream(X264[0], 30, {"preset": X264[1], "crf": X264[2]})
        stream.width, stream.height = size
        for number, frame in enumerate(islice(cycle(frames), count)):
            frame.pts, frame.time_base, frame.pict_type = number, Fraction(1, 30), 0
            writer.mux(stream.encode(frame))
        writer.mux(stream.encode())
    return name


def videos(source, with_peer):
    limit = [sys.executable, str(HERE / "transcode.py"), "out.mp4", "limit.mp4", *X264]
    print("| job | limit | vfx | vfx / limit |\n|---|---|---|---|")
    for name, effects in JOBS.items():
        ours, least = measure(encoded(source, effects))[0], measure(limit)[0]
        print(f"| {name} | {least:.3g} | {ours:.3g} | {ours / least:.2f} |", flush=True)
    if with_peer:
        print(f"\nThe wave under MoviePy: {measure(peer('shockwave', source))[0]:.3g} s")


def arrays():
    picture = np.random.default_rng(0).integers(0, 256, (1080, 1920, 3), np.uint8)
    with vfx.Renderer(WAVE) as renderer:
        for count in (30, 300):  # the first second warms it up
            began = time.perf_counter()
            for number in range(count):
                renderer.render(picture, number / 30)
        milliseconds = (time.perf_counter() - began) / count * 1000
        print(f"\nRenderer.render at 1080p: {milliseconds:.1f} ms, on {renderer.name}")


def python_time(source):
    """On frames this small nearly all the time is Python's. Mesa is told to pass for a GPU."""
    os.environ["force_gl_renderer"] = "A stand-in GPU"  # noqa: SIM112
    for name, effects in TINY_JOBS.items():
        seconds = min(measure(encoded(source, effects))[0] for _ in range(2))
        print(f"The GPU path at 64x36, {name}: {seconds / TINY_FRAMES * 1000:.2f} ms a frame")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("footage", type=Path)
    parser.add_argument("--seconds", type=int, default=30, help="of 1080p; 0 leaves those rows out")
    parser.add_argument("--peer", action="store_true")
    arguments = parser.parse_args()
    WORK.mkdir(exist_ok=True)
    if arguments.seconds:
        frames = 30 * arguments.seconds
        videos(looped(arguments.footage, "quick.mp4", (1920, 1080), frames), arguments.peer)
    arrays()
    python_time(looped(arguments.footage, "tiny.mp4", (64, 36), TINY_FRAMES))


if __name__ == "__main__":
    main()
