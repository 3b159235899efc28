"""Measures `vfx matte` against true alpha: python bench/people.py SUBJECT BACKGROUND...

SUBJECT is a clip of one whole person with an alpha channel. It is laid over each BACKGROUND, a
video or a photo that is slowly panned, in several scenes, which are then compressed as a camera
would. Flicker is the pixels that flip between two frames while the truth does not, as a share of
the subject.
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

import vfx

FRAMES = 60


class Figure(NamedTuple):
    """One copy of the subject. Its places are fractions of the frame."""

    height: float
    first_x: float
    last_x: float
    y: float = 0.5
    delay: int = 0  # in frames, so that copies move differently
    recolored: bool = False


SCENES = {
    "whole body": [Figure(0.88, 0.45, 0.55)],
    "two people": [Figure(0.8, 0.3, 0.3), Figure(0.75, 0.7, 0.7, delay=90, recolored=True)],
    "three people": [
        Figure(0.75, 0.2, 0.2),
        Figure(0.6, 0.5, 0.5, delay=90, recolored=True),
        Figure(0.7, 0.8, 0.8, delay=180),
    ],
    "small": [Figure(1 / 3, 0.6, 0.65, y=0.62)],
    "crossing": [Figure(0.7, 0.3, 0.7), Figure(0.8, 0.7, 0.3, delay=90, recolored=True)],
    "entering": [Figure(0.8, -0.15, 0.45)],
}


def decoded(path, before, filters, size, pixels):
    command = ["ffmpeg", "-v", "error", *before, "-i", str(path), "-vf", filters]
    data = subprocess.check_output([*command, "-pix_fmt", pixels, "-f", "rawvideo", "-"])
    channels = {"gray": 1, "rgb24": 3, "rgba": 4}[pixels]
    return np.frombuffer(data, np.uint8).reshape(-1, size[1], size[0], channels)


def probed(path, entries):
    command = ["ffprobe", "-v", "error", "-select_streams", "v:0", "-of", "csv=p=0"]
    found = subprocess.check_output([*command, "-show_entries", f"stream={entries}", path])
    return found.decode().strip().split(",")


def read_subject(path, start):
    codec, width, height = probed(path, "codec_name,width,height")[:3]
    # FFmpeg's own decoders of these two drop the alpha.
    decoder = {"vp8": "libvpx", "vp9": "libvpx-vp9"}.get(codec, codec)
    filters = f"trim=start={start},trim=end_frame={FRAMES + 180},setpts=PTS-STARTPTS"
    before = ["-c:v", decoder, "-t", str(start + 12)]
    return decoded(path, before, filters, (int(width), int(height)), "rgba")


def read_background(path, size):
    width, height = size
    wide = width + 2 * FRAMES
    filters = f"scale={wide}:{height}:force_original_aspect_ratio=increase,crop={wide}:{height}"
    frames = decoded(path, [], f"trim=end_frame={FRAMES},{filters}", (wide, height), "rgb24")
    if len(frames) == 1:
        return [frames[0, :, at : at + width] for at in range(FRAMES)]
    return [frames[at % len(frames), :, :width] for at in range(FRAMES)]


def compose(figures, subject, background, path):
    """Write a scene to `path`, and return where people truly are in it."""
    height, width = background[0].shape[:2]
    solid = (subject[..., 3] > 127).mean(axis=0) > 0.3
    left, top, across, tall = cv2.boundingRect(solid.astype(np.uint8))
    command = f"ffmpeg -v error -y -f rawvideo -pix_fmt rgb24 -s {width}x{height} -r 30 -i -"
    encoder = "-vf noise=alls=3:allf=t -pix_fmt yuv420p -preset veryfast -crf 20"
    truth = np.zeros((FRAMES, height, width), bool)
    with subprocess.Popen([*command.split(), *encoder.split(), path], stdin=subprocess.PIPE) as out:
        for number, picture in enumerate(background):
            picture = np.ascontiguousarray(picture)
            for figure in figures:
                zoom = figure.height * height / tall
                x = np.interp(number, (0, FRAMES - 1), (figure.first_x, figure.last_x)) * width
                shift = x - zoom * (left + across / 2), figure.y * height - zoom * (top + tall / 2)
                matrix = np.array([[zoom, 0, shift[0]], [0, zoom, shift[1]]])
                layer = cv2.warpAffine(subject[number + figure.delay], matrix, (width, height))
                colors = cv2.cvtColor(layer, cv2.COLOR_RGBA2RGB)
                if figure.recolored:  # paler, and so in other clothes, with skin still like skin
                    colors = np.uint8(np.minimum(colors * 1.1 + 35, 255))
                alpha = layer[..., 3] / np.float32(255)
                picture = cv2.blendLinear(colors, picture, alpha, 1 - alpha)
                truth[number] |= alpha > 0.5
            out.stdin.write(picture.tobytes())
    return truth


def score(found, truth):
    """The IoU and the flicker."""
    overlap = np.count_nonzero(found & truth) / np.count_nonzero(found | truth)
    flips = (found[1:] != found[:-1]) & (truth[1:] == truth[:-1])
    return overlap, np.count_nonzero(flips) / np.count_nonzero(truth[1:])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subject")
    parser.add_argument("backgrounds", nargs="+")
    parser.add_argument("--start", type=float, default=0, help="where in SUBJECT to begin, in s")
    parser.add_argument("--height", type=int, default=720)
    parser.add_argument("--scene", action="append", choices=SCENES)
    options = parser.parse_args()
    size = options.height * 16 // 9, options.height
    subject = read_subject(options.subject, options.start)
    print("| scene | IoU | flicker | CPU ms a frame |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        clip, matte = Path(folder, "scene.mp4"), Path(folder, "matte.mkv")
        for name in options.scene or SCENES:
            rows = []
            for background in options.backgrounds:
                truth = compose(SCENES[name], subject, read_background(background, size), clip)
                began = time.process_time()
                vfx.matte(clip, matte, overwrite=True)
                milliseconds = 1000 * (time.process_time() - began) / FRAMES
                found = decoded(matte, [], "null", size, "gray")[..., 0] > 127
                rows.append((*score(found, truth), milliseconds))
            overlap, flicker, milliseconds = np.mean(rows, axis=0)
            print(f"| {name} | {overlap:.3f} | {flicker:.1%} | {milliseconds:.0f} |", flush=True)


if __name__ == "__main__":
    cv2.setNumThreads(1)
    main()
