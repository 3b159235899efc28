"""Small lossless clips in which it is known what moment each frame shows."""

import numpy as np
from kit import ffmpeg, raw, texture

import vfx

WIDTH, HEIGHT, RATE = 96, 48, 10
SIDE = 8  # of the square
# Frames that come further and further apart, with times in milliseconds.
VARIABLE = "-vf settb=1/1000,setpts=50*N+5*N*N -fps_mode vfr -enc_time_base 1/1000"


def film(frames, name="in.mkv", options="", codec="-c:v ffv1", rate=RATE):
    """A clip of grey, RGB or RGBA frames."""
    frames = np.asarray(frames, np.uint8)
    kind = "gray" if frames.ndim == 3 else {3: "rgb24", 4: "rgba"}[frames.shape[3]]
    size = f"{frames.shape[2]}x{frames.shape[1]}"
    stored = "" if "-pix_fmt" in options else f"-pix_fmt {'bgra' if kind == 'rgba' else 'bgr0'}"
    source = f"-f rawvideo -pix_fmt {kind} -s {size} -r {rate} -i -"
    ffmpeg(f"{source} {codec} {stored} {options} {name}", frames.tobytes())
    return name


def counter(count=30, **options):
    """A clip whose frame number N is a flat grey of 8 N."""
    return film([np.full((HEIGHT, WIDTH), 8 * n) for n in range(count)], **options)


def square_at(left, background=0, color=255):
    """An RGB frame with a square on its middle row."""
    frame = np.zeros((HEIGHT, WIDTH, 3), np.uint8) + np.asarray(background, np.uint8)
    frame[(HEIGHT - SIDE) // 2 : (HEIGHT + SIDE) // 2, left : left + SIDE] = color
    return frame


def pan(offsets, seed=0):
    """Frames of a texture that has moved left by so many pixels."""
    wide = texture(WIDTH + max(offsets), HEIGHT, blur=2, seed=seed)
    return [wide[:, offset : offset + WIDTH] for offset in offsets]


def frames_of(name, format="rgb24"):
    pixels = np.frombuffer(raw(name, f"-pix_fmt {format}"), np.uint8)
    return pixels.reshape(-1, HEIGHT, WIDTH, 4 if format == "rgba" else 3).astype(int)


def applied(effects, source="in.mkv", format="rgb24", **options):
    """The frames of a clip with effects on it."""
    vfx.apply(source, "out.mkv", effects, quality="lossless", overwrite=True, **options)
    return frames_of("out.mkv", format)


def numbers(effects, **options):
    """Which of a counter's frames each frame of the result shows."""
    return (applied(effects, **options)[:, -1, -1, 0] / 8).tolist()
