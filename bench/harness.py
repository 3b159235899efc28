"""Timing whole processes, and making their inputs from the footage."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
WORK = HERE / "work"
VFX = str(Path(sys.executable).with_name("vfx"))
PEER = [str(HERE.parent / ".venv-bench" / "bin" / "python"), str(HERE / "peer.py")]
FFMPEG = ["ffmpeg", "-v", "error", "-nostdin", "-y"]
X264 = ["libx264", "veryfast", "18"]
X265 = ["libx265", "ultrafast", "18"]


def measure(command):
    """Seconds, and the peak megabytes."""
    began = time.perf_counter()
    with subprocess.Popen(
        command, cwd=WORK, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as process:
        said = process.stderr.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed:\n{said}")
    return time.perf_counter() - began, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def side_by_side(commands, rounds):
    times = [[measure(command)[0] for command in commands] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def encoding(encoder):
    return ["-c:v", encoder[0], "-preset", encoder[1], "-crf", encoder[2], "-c:a", "copy"]


def vfx(source, output, effects, *options):
    return [VFX, "apply", source, output, "-y", *(x for e in effects for x in ("-e", e)), *options]


def scaled(size, seconds, format="yuv420p", encoder=X264):
    return [
        "-t",
        str(seconds),
        "-vf",
        f"scale={size},setsar=1",
        "-pix_fmt",
        format,
        *encoding(encoder),
    ]


def recipes(footage):
    looped = ["-stream_loop", "-1", "-i", str(footage), "-map", "0:v:0", "-map", "0:a:0?"]
    looped += ["-write_tmcd", "0"]  # MoviePy cannot read a file with a timecode track
    oval = "color=black:1920x1080,format=gray,geq='255*lt(hypot((X-960)/1.3,Y-540),380)',loop=-1:1"
    hd, still = ["-i", "1080p.mp4"], ["-frames:v", "1", "-q:v", "2"]
    cut_out = f"{oval}[m];[0:v][m]alphamerge"
    palette = "scale=480:-1,fps=20,split[a][b];[a]palettegen[p];[b][p]paletteuse"
    return {
        "480p.mp4": [*looped, *scaled("854:480", 10)],
        "1080p.mp4": [*looped, *scaled("1920:1080", 10)],
        "4k.mp4": [*looped, *scaled("3840:2160", 3)],
        "portrait.mp4": [*looped, *scaled("-2:1920,crop=1080:1920", 10)],
        "10-bit.mp4": [*looped, *scaled("3840:2160", 2, "yuv420p10le", X265)],
        "groups.mp4": [*looped, *scaled("1920:1080", 10), "-g", "60", "-sc_threshold", "0"],
        "minute.mp4": ["-stream_loop", "5", "-i", "groups.mp4", "-c", "copy"],
        "ten-minutes.mp4": ["-stream_loop", "59", "-i", "groups.mp4", "-c", "copy"],
        "long.mp4": ["-stream_loop", "9", *hd, "-c", "copy"],
        "rotated.mp4": [*hd, "-c", "copy", "-metadata:s:v", "rotate=90"],
        "green.mp4": [
            *(*hd, "-filter_complex", f"{cut_out}[s];color=0x35b04a:1920x1080:30[g];[g][s]overlay"),
            *("-t", "10", *encoding(X264)),
        ],
        "alpha.mov": [
            *(*hd, "-filter_complex", cut_out, "-t", "3", "-an"),
            *("-c:v", "prores_aw", "-profile:v", "4", "-pix_fmt", "yuva444p10le"),
        ],
        "480.gif": [*hd, "-t", "5", "-filter_complex", palette],
        "1080p.jpg": [*hd, *still],
        "24mp.jpg": [*hd, "-vf", "scale=6000:4000,setsar=1,noise=alls=6", *still],
        "sprite.png": [*hd, "-filter_complex", f"{cut_out},scale=16:16:flags=neighbor", *still],
        "song.flac": ["-f", "lavfi", "-i", "aevalsrc=sin(400*t)*exp(-12*mod(t\\,0.5)):d=180"],
    }


class Inputs:
    """Gives an input's name, having made it from the footage once in this run."""

    def __init__(self, footage):
        self._recipes, self._made = recipes(footage), set()

    def __call__(self, name):
        if name not in self._made:
            for needed in self._recipes.keys() & set(self._recipes[name]):
                self(needed)
            measure([*FFMPEG, *self._recipes[name], name])
            self._made.add(name)
        return name
