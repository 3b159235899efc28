"""Small lossless clips in which it is known what moment each frame shows."""

from fractions import Fraction

import av
import numpy as np
from kit import texture

import vfx

WIDTH, HEIGHT, RATE = 96, 48, 10
SIDE = 8  # of the square


def variable_times(count):
    """The times of frames that come further and further apart."""
    return np.arange(count) * (50 + 5 * np.arange(count)) / 1000


def film(frames, name="in.mkv", stored=None, variable=False, codec="ffv1", **options):
    """A clip of grey, RGB or RGBA frames. Starting FFmpeg for each would double the tests' time."""
    frames = np.asarray(frames, np.uint8)
    kind = "gray" if frames.ndim == 3 else {3: "rgb24", 4: "rgba"}[frames.shape[3]]
    times = variable_times(len(frames)) if variable else np.arange(len(frames)) / RATE
    with av.open(name, "w") as container:
        stream = container.add_stream(codec, RATE, options)
        stream.height, stream.width = frames.shape[1:3]
        stream.pix_fmt = stored or ("bgra" if kind == "rgba" else "bgr0")
        stream.codec_context.time_base = millisecond = Fraction(1, 1000)
        for pixels, time in zip(frames, times, strict=True):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), kind)
            frame.pts, frame.time_base = round(1000 * time), millisecond
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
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
    with av.open(name) as container:
        return np.array([each.to_ndarray(format=format) for each in container.decode(video=0)], int)


def applied(effects, source="in.mkv", format="rgb24", **options):
    """The frames of a clip with effects on it."""
    vfx.apply(source, "out.mkv", effects, quality="lossless", overwrite=True, **options)
    return frames_of("out.mkv", format)


def numbers(effects, **options):
    """Which of a counter's frames each frame of the result shows."""
    return (applied(effects, **options)[:, -1, -1, 0] / 8).tolist()
