"""The same effects with MoviePy, NumPy and OpenCV: peer.py EFFECT INPUT OUTPUT

Each is written for speed: grids are made once, smooth fields at a quarter of the size, and idle
frames are skipped. It runs in the benchmark's own environment and shares no code with vfx.
"""

import math
import sys
from pathlib import Path

import cv2
import numpy as np

name, source, output = sys.argv[1:]
if source.endswith(".jpg"):
    picture = cv2.imread(source)
    H, W = picture.shape[:2]
else:
    from moviepy import VideoFileClip

    clip = VideoFileClip(source)
    W, H = clip.size
X, Y = np.meshgrid(np.arange(W, dtype=np.float32), np.arange(H, dtype=np.float32))


def smoothstep(a, b, x):
    t = np.clip((x - a) / (b - a), 0, 1)
    return t * t * (3 - 2 * t)


def remap(frame, x, y):
    return cv2.remap(frame, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)


def wave(shape, boxed, aberration=0.0):
    """`shape(t)` is the size, force, thickness and feather, or None while there is no wave."""
    dx, dy = X + 0.5 - W / 2, Y + 0.5 - H / 2
    distance = np.hypot(dx, dy)
    dx, dy = dx / distance, dy / distance

    def draw(frame, t):
        if shape(t) is None:
            return frame
        size, force, thickness, feather = (value * H for value in shape(t))
        reach = int(size) + 1 if boxed else W
        box = np.s_[
            max(H // 2 - reach, 0) : H // 2 + reach, max(W // 2 - reach, 0) : W // 2 + reach
        ]
        d = distance[box]
        ring = 1 - smoothstep(size - feather, size, d)
        ring *= smoothstep(size - thickness - feather, size - thickness, d)
        push = np.minimum(force * ring, d / 2)
        x, y = push * dx[box], push * dy[box]
        if aberration:
            shares = (1 + aberration, 1, 1 - aberration)
            planes = zip(cv2.split(frame), shares, strict=True)
            moved = cv2.merge([remap(p, X[box] - k * x, Y[box] - k * y) for p, k in planes])
        else:
            moved = remap(frame, X[box] - x, Y[box] - y)
        if not boxed:
            return moved
        frame = frame.copy()
        frame[box] = moved
        return frame

    return draw


def default_wave(t):
    t %= 1
    return 0.95 * (1 - (1 - t) ** 2), 0.0275 * (1 + math.cos(math.pi * t)), 0.08, 0.11


def dense_wave(t):
    return t % 1, 0.03, 0.1, 0.05


def sparse_wave(t):
    return default_wave(t) if 4 <= t < 5 else None


def two_waves(t):
    return default_wave(t - 0.5) if 10.5 <= t < 11.5 or 40.5 <= t < 41.5 else None


def water():
    level = int(0.66 * H)
    rows = H - level
    x, below = (X[level::4, ::4] - W / 2) / H, (Y[level::4, ::4] - level) / H
    depth = below * H / rows
    near = 1 + 0.6 * (2 * depth - 0.6)
    ripples = [(0.43, 0.47, 0.17), (-0.71, 1, 0.15), (1, -1.63, 0.11), (-0.29, -2.41, 0.07)]
    angles = [math.tau * (a * x / 0.22 + b * 1.6 * below / 0.022) / near for a, b, _ in ripples]
    reach = 0.04 * H * (0.4 + 0.6 * depth)
    mirrored = 2 * level - 1 - Y[level:]
    amount = 0.25 * (1 + 1.125 * (Y[level:] - level) / rows)
    keep = cv2.merge([np.uint8(255 * (1 - amount))] * 3)
    tint = np.uint8(amount[..., None] * (23, 73, 102))
    band, k = int(0.0065 * H) + 2, math.tau / 0.3 / H

    def draw(frame, t):
        noise = sum(
            w * np.sin(at - 3 * a * t) for at, (a, _, w) in zip(angles, ripples, strict=True)
        )
        shown = remap(frame, X[level:] - cv2.resize(noise * reach, (W, rows)), mirrored)
        shown = cv2.add(cv2.multiply(shown, keep, scale=1 / 255), tint)
        surface = 0.002 * H * (1 - np.sin(k * X[0] - 1.6 * t) * np.cos(0.2 * k * X[0] + 1.6 * t))
        under = (Y[:band] + 0.5 - surface)[..., None]
        foam = 0.44 * np.clip(0.5 + 0.0025 * H - under, 0, 1)
        top, wet = shown[:band] * (1 - foam) + 245 * foam, np.clip(0.5 + under, 0, 1)
        shown[:band] = top * wet + frame[level : level + band] * (1 - wet)
        return np.vstack([frame[:level], shown])

    return draw


def distort():
    path = Path(__file__).parents[1] / "normalmaps" / "ripple.png"
    normals = cv2.resize(cv2.imread(str(path), cv2.IMREAD_UNCHANGED), (W, W))[(W - H) // 2 :][:H]
    normals = (normals / np.float32(65535) - 0.5) * (0.02 * W)
    x, y = X - normals[..., 2], Y + normals[..., 1]
    return lambda frame, t: remap(frame, x, y)


def affine(frame, scale, x, y):
    matrix = np.array([[scale, 0, (1 - scale) * W / 2 + x], [0, scale, (1 - scale) * H / 2 + y]])
    return cv2.warpAffine(frame, matrix, (W, H), borderMode=cv2.BORDER_REFLECT)


def shake(frame, t):
    reach = 0.025 * H * (1 - t % 0.45 / 0.45) ** 2
    x, y = (
        0.7 * math.sin(56.5 * a * t) + 0.3 * math.sin(56.5 * b * t)
        for a, b in ((1, 0.57), (0.83, 1.31))
    )
    return affine(frame, 1, reach * x, reach * y)


def zoom(frame, t):
    return affine(frame, 1 + 0.08 * (1 - t % 0.4 / 0.4) ** 3, 0, 0)


def flash(frame, t):
    amount = (1 - t % 0.25 / 0.25) ** 3
    return cv2.convertScaleAbs(frame, alpha=1 - amount, beta=255 * amount)


def lava():
    x, y = X[::4, ::4] / H, Y[::4, ::4] / H
    dice = np.random.default_rng(0)
    blobs = dice.uniform((0.25, 0.03, 0.2, 0), (1.5, 0.06, 0.5, 3), (8, 4)).tolist()

    def blend(a, b, share):
        return np.uint8(np.add(a, np.subtract(b, a) * share[..., None]))

    wax = blend((255, 210, 63), (255, 61, 46), y)
    off_center = np.minimum(((x * H / W - 0.5) * 1.8) ** 2 + ((y - 0.5) * 0.85) ** 2, 1)
    liquid = blend((91, 26, 110), (23, 8, 38), off_center)

    def draw(frame, t):
        field = sum(
            size / cv2.magnitude(x - at, y - (0.1 + 0.85 * math.sin(rate * t + phase) ** 2 + 1e-4))
            for at, size, rate, phase in blobs
        )
        share = np.maximum(
            0.6 * cv2.pow(np.minimum(field, 1), 7), np.clip((field - 1) * 50 + 0.5, 0, 1)
        )
        return cv2.resize(cv2.blendLinear(wax, liquid, share, 1 - share), (W, H))

    return draw


def outline(frame, t):
    small = cv2.resize(frame, (W // 2, H // 2), interpolation=cv2.INTER_AREA)
    edges = cv2.Canny(cv2.GaussianBlur(small, (3, 3), 0), 60, 140)
    return cv2.subtract(frame, cv2.cvtColor(cv2.resize(edges, (W, H)), cv2.COLOR_GRAY2RGB))


EFFECTS = {
    "sparse": lambda: wave(sparse_wave, False),
    "sparse-box": lambda: wave(sparse_wave, True),
    "dense": lambda: wave(dense_wave, False),
    "dense-box": lambda: wave(dense_wave, True),
    "shockwave": lambda: wave(default_wave, True),
    "two-waves": lambda: wave(two_waves, False),
    "aberration-box": lambda: wave(default_wave, True, 0.25),
    "water": water,
    "distort": distort,
    "lava": lava,
    "generate": lava,  # with no frame decoded
    "shake": lambda: shake,
    "zoom": lambda: zoom,
    "flash": lambda: flash,
    "outline": lambda: outline,
}


def main():
    effect = EFFECTS[name]()
    if source.endswith(".jpg"):
        cv2.imwrite(output, effect(picture, 0.5))
        return
    drawn = clip.transform(lambda get, t: effect(None if name == "generate" else get(t), float(t)))
    if output.endswith(".gif"):
        drawn.write_gif(output, logger=None)
        return
    drawn.write_videofile(
        output,
        codec="libx264",
        preset="veryfast",
        ffmpeg_params=["-crf", "18"],
        audio=source if clip.audio else False,
        audio_codec="copy",
        logger=None,
    )


if __name__ == "__main__":
    main()
