"""Pictures and clips made for tests, and FFmpeg's programs as independent readers."""

import json
import re
import subprocess
import sys
import time
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from functools import lru_cache
from io import StringIO
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np
from PIL import Image

import vfx
from vfx.cli import app
from vfx.effects import BUILT_IN
from vfx.effects.footage import FootageEffect

VFX = str(Path(sys.executable).with_name("vfx"))
ROOT = Path(__file__).parents[1]
BT709 = "-colorspace bt709 -color_primaries bt709 -color_trc bt709 -color_range tv"
# The effects that can be drawn on one frame, with no others.
DRAWN = {name: kind for name, kind in BUILT_IN.items() if not issubclass(kind, FootageEffect)}
RING = "shockwave size=0.2 force=0.05 thickness=0.06 feather=0.04 center=0.25,0.25 duration=100%"
_encoded = {}


def texture(width=96, height=64, channels=3, blur=1.5, seed=0):
    """Noise with detail everywhere, so that any shift shows."""
    noise = np.random.default_rng(seed).normal(size=(height, width, channels))
    noise = cv2.GaussianBlur(noise, (0, 0), blur).reshape(noise.shape) if blur else noise
    return np.rint(128 + 45 * noise / noise.std()).clip(0, 255).astype(np.uint8)


@contextmanager
def taking_path(path):
    """Makes vfx draw as on a "gpu", or with the short cuts for "software", whatever is there."""
    with patch("vfx.render.gl.context.SOFTWARE", ("",) if path == "software" else ()):
        yield


def render(effects, pixels, time=0, **settings):
    with vfx.Renderer(effects, **settings) as renderer:
        return renderer.render(pixels, time)


def save(name, pixels, **options):
    Image.fromarray(pixels).save(name, **options)
    return name


def load(name, mode=None):
    with Image.open(name) as image:
        return np.array(image.convert(mode) if mode else image)


def ffmpeg(arguments, data=None):
    command = ["ffmpeg", "-v", "error", "-y", *arguments.split()]
    return subprocess.run(command, input=data, check=True, stdout=subprocess.PIPE).stdout


def encoded(name, arguments, data=None):
    """Has FFmpeg write one file from no others. It is slow to start, so a repeat is a copy."""
    key = Path(name).suffix, arguments, data
    if key in _encoded:
        Path(name).write_bytes(_encoded[key])
    else:
        ffmpeg(f"{arguments} {name}", data)
        if Path(name).is_file():  # and not a pattern for several
            _encoded[key] = Path(name).read_bytes()
    return name


def clip(name, options="", size="96x64", rate=10, seconds=1, sound="", inputs=""):
    """A moving test card. `sound` is its audio codec, if it is to have any."""
    tone = f"-f lavfi -i aevalsrc=sin(3000*t)*gt(t\\,0.5):d={seconds}:s=48000" if sound else ""
    codec = f"-c:a {sound}" if sound else ""
    card = f"testsrc2=s=160x120:r={rate}:d={seconds},noise=alls=30,scale={size},setsar=1"
    arguments = f"-f lavfi -i {card} {tone} {inputs} -pix_fmt yuv420p {codec} {options}"
    if inputs:  # whose contents may differ from one test to the next
        ffmpeg(f"{arguments} {name}")
        return name
    return encoded(name, arguments)


def planes_clip(name, planes, options=""):
    """One lossless BT.709 frame with exactly these 4:2:0 planes."""
    height, width = planes[0].shape
    data = b"".join(plane.tobytes() for plane in planes)
    source = f"-f rawvideo -pix_fmt yuv420p -s {width}x{height} -i -"
    return encoded(name, f"{source} -c:v ffv1 {BT709} {options}", data)


def probe(name, what="-show_streams -show_format -show_chapters"):
    return json.loads(_probed(name, what, Path(name).read_bytes()))


@lru_cache(16)
def _probed(name, what, contents):
    """`contents` is there so that a file is probed again once it has changed."""
    command = ["ffprobe", "-v", "error", "-of", "json", *what.split(), f"file:{name}"]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def stream(name, kind="video"):
    return next(each for each in probe(name)["streams"] if each["codec_type"] == kind)


def times(name):
    found = probe(name, "-select_streams V:0 -show_entries frame=best_effort_timestamp_time")
    return np.array([float(frame["best_effort_timestamp_time"]) for frame in found["frames"]])


def raw(name, options="", before=""):
    """Every frame's bytes, in the stream's own format unless `options` say otherwise."""
    return ffmpeg(f"{before} -i {name} -map 0:V:0 -fps_mode passthrough {options} -f rawvideo -")


def shown(name, format="rgb24", before=""):
    """Every frame as a player shows it: turned, and with square pixels."""
    scale = "scale=round(iw*max(sar\\,1)):round(ih/min(sar\\,1)):flags=accurate_rnd+full_chroma_int"
    frames = f"-map 0:V:0 -fps_mode passthrough -vf {scale} -pix_fmt {format}"
    data = ffmpeg(f"{before} -i {name} {frames} -c:v pam -f image2pipe -")
    header = re.match(rb"P7\nWIDTH (\d+)\nHEIGHT (\d+)\nDEPTH (\d).*?ENDHDR\n", data, re.DOTALL)
    width, height, channels = map(int, header.groups())
    pictures = np.frombuffer(data, np.uint8).reshape(-1, header.end() + height * width * channels)
    return pictures[:, header.end() :].reshape(-1, height, width, channels)


def split_420(data, width, height):
    luma = width * height
    frames = np.frombuffer(data, np.uint8).reshape(-1, luma * 3 // 2)
    chroma = frames[:, luma:].reshape(-1, 2, height // 2, width // 2)
    return frames[:, :luma].reshape(-1, height, width), chroma[:, 0], chroma[:, 1]


def tone_starts(name):
    """When the test clip's tone begins, in seconds after the first frame."""
    on_the_clock = "aresample=48000:async=1:min_hard_comp=0.002:first_pts=0"
    data = ffmpeg(f"-copyts -i {name} -map 0:a:0 -af {on_the_clock} -ac 1 -f f32le -")
    return np.argmax(np.abs(np.frombuffer(data, np.float32)) > 0.2) / 48000 - times(name)[0]


def run(*arguments, **options):
    return subprocess.run([VFX, *map(str, arguments)], capture_output=True, text=True, **options)


def run_in_process(*arguments):
    """As `run`, with no time spent on starting Python."""
    argv, out, err, status = ["vfx", *map(str, arguments)], StringIO(), StringIO(), 0
    with patch("sys.argv", argv), redirect_stdout(out), redirect_stderr(err):
        try:
            app.run()
        except SystemExit as exit:
            status = exit.code
    return subprocess.CompletedProcess(argv, status, out.getvalue(), err.getvalue())


def files():
    return sorted(path.name for path in Path().iterdir())


def written(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    return name


def shade(name, code, pixels, time=0, **given):
    return render(vfx.Shader(written(name, code), **given), pixels, time)


def until(condition, seconds=60):
    """Its result, once that is true."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return result
