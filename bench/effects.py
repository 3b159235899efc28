"""CPU milliseconds for a frame of each effect, through the Python API: effects.py FOOTAGE

Video goes through `vfx.apply` to bare frames, decoding included. Arrays go through
`Renderer.render`. A figure is the least of three runs, the first of which compiles the shaders.
"""

import subprocess
import sys
import time
import timeit
from functools import partial

import cv2
from harness import FFMPEG, WORK, X264, encoding

import vfx
from vfx.effects import BUILT_IN
from vfx.effects.footage import FootageEffect

FRAMES, RATE = 24, 30
VIDEOS = {
    "480p": ("854:480", "yuv420p"),
    "1080p": ("1920:1080", "yuv420p"),
    "4K": ("3840:2160", "yuv420p"),
    "1080p, 10 bits": ("1920:1080", "yuv420p10le"),
}
ARRAYS = {"RGB array, 64 px": (64, 64), "RGB array, 1080p": (1920, 1080)}
# The values that keep an effect at work on every frame, and the costly forms of some.
VALUES = {
    "blur": ["", "mode=motion", "mode=zoom"],
    "crack": ["spread=0"],
    "distort": ["", "map=rain", "map=heat"],
    "glitch": ["rate=0"],
    "grade": ["", "exposure=0.1..1"],
    "palette": ["", "colors=console"],
    "slowmo": ["recover=0"],
}
LENGTH = FRAMES / RATE


def cpu_seconds(work):
    return min(timeit.repeat(work, timer=time.process_time, number=1, repeat=3))


def on_video(name, effects):
    job = partial(vfx.apply, WORK / f"{name}.mkv", WORK / "bare.nut", effects, overwrite=True)
    return cpu_seconds(job)


def on_arrays(picture, effect):
    with vfx.Renderer(effect) as renderer:

        def work():
            for number in range(FRAMES):
                renderer.render(picture, number / RATE)

        return cpu_seconds(work)


def print_row(label, seconds):
    cells = [f"{1000 * each / FRAMES:.{int(each < 0.24)}f}" for each in seconds]
    cells += [""] * (len(VIDEOS) + len(ARRAYS) - len(cells))
    print(f"| {label} | {' | '.join(cells)} |", flush=True)


def main(footage):
    WORK.mkdir(exist_ok=True)
    for name, (size, format) in VIDEOS.items():
        shape = ["-vf", f"fps={RATE},scale={size},setsar=1", "-pix_fmt", format, "-an"]
        frames = ["-frames:v", str(FRAMES), *encoding(X264), WORK / f"{name}.mkv"]
        subprocess.run([*FFMPEG, "-i", footage, *shape, *frames], check=True)
    first = cv2.cvtColor(cv2.VideoCapture(footage).read()[1], cv2.COLOR_BGR2RGB)
    print(f"| effect | {' | '.join([*VIDEOS, *ARRAYS])} |\n" + "|---" * 7 + "|")
    for name, kind in BUILT_IN.items():
        for values in VALUES.get(name, [""]):
            label = f"{name} {values}".strip()
            effect = f"{label} duration={LENGTH}"
            seconds = [on_video(each, effect) for each in VIDEOS]
            if not issubclass(kind, FootageEffect):  # which a Renderer refuses
                seconds += [on_arrays(cv2.resize(first, size), effect) for size in ARRAYS.values()]
            print_row(f"`{label}`", seconds)
    print_row("no effect", [on_video(each, []) for each in VIDEOS])


if __name__ == "__main__":
    main(sys.argv[1])
