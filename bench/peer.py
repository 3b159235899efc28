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


# Wind ripples are four octaves of four waves: their cycles across 0.22 and down 0.022 of the height.
OCTAVES = [
    [(0.13, 0.031), (-0.09, 0.052), (0.05, 0.071), (-0.19, 0.043)],
    [(0.37, 0.11), (-0.23, 0.15), (0.11, 0.19), (-0.47, 0.087)],
    [(0.83, 0.27), (-0.47, 0.39), (0.19, 0.53), (-0.97, 0.33)],
    [(1.7, 0.71), (-0.8, 1.03), (0.4, 1.37), (-2.1, 0.87)],
]


def ripples(x, depth):
    """A function of time that gives the lake's slopes, along the shore and toward the viewer."""
    far, dice = 1 / 4.6, np.random.default_rng(0)
    distance = 1 / (far + (1 - far) * depth)
    u, v = x * distance / 0.22, 0.34 * depth / far * distance / 0.022
    octaves = []
    for waves, weight in zip(OCTAVES, (0.45, 0.75, 0.9, 0.65), strict=True):
        across, down = np.float32(waves).T[..., None, None]
        crowding = np.maximum(0.14 * abs(across).max() * distance, 0.14 * down.max() * distance**2)
        angles = math.tau * (across * u + down * v + dice.random((4, 1, 1), np.float32))
        rates = math.tau * 0.68 * np.sqrt(np.hypot(across, 3 * down)) * (np.sign(across) + 0.3)
        octaves.append((angles, rates, weight, 0.25 * np.clip(2 - 2 * crowding, 0, 1)))

    def slopes(t):
        sideways = lean = bend = 0
        for angles, rates, weight, shown in octaves:
            a, b, c, d = np.sin(angles - rates * t + 3.5 * bend)
            bend = shown * (a + b + c + d)
            sideways, lean = sideways + weight * shown * (a - b + c - d), lean + weight * bend
        return sideways, lean

    return slopes


def sparks(shape, count=12):
    """Pictures of scattered points of light, which twinkle when they are shown in turn."""
    dice, cells = np.random.default_rng(0), (75, 260)
    power, phase = dice.random(cells) ** 6, dice.random(cells)
    pictures = []
    for number in range(count):
        points = np.zeros((3 * cells[0], 3 * cells[1]), np.uint8)
        points[1::3, 1::3] = 255 * power * np.sin(math.pi * (phase + number / count)) ** 2
        pictures.append(cv2.resize(points, shape[::-1]))
    return pictures


def shore(top, level, rows):
    """A function that lays a lake's first rows on the land, with a wet band and foam between."""
    x, below = X[0] / H, (Y[top : top + rows] - level) / H / 0.012
    ground = sum(w * np.sin(math.tau * k * x + k) for k, w in ((1.3, 0.4), (3.1, 0.3), (11, 0.1)))

    def draw(land, lake, lean, t):
        crest = np.sin(21 * x - 1.6 * t) * np.cos(4.2 * x + 1.6 * t)
        under = below - ground - 0.17 * (1 - crest)
        dry = cv2.merge([np.uint8(255 - 76 * np.clip(1 + under, 0, 1))] * 3)
        foam = np.clip(1 - 5 * abs(under + 0.3 * lean - 0.3), 0, 1) * np.clip(0.5 - 2 * lean, 0, 1)
        lake = cv2.add(lake, cv2.merge([np.uint8(50 * foam)] * 3))
        share = np.clip(0.35 + 0.65 * under, 0, 1) * (under > 0)
        return cv2.blendLinear(lake, cv2.multiply(land, dry, scale=1 / 255), share, 1 - share)

    return draw


def water():
    level, top = int(0.66 * H), int(0.64 * H)
    rows, band = H - top, int(0.05 * H)
    # Ripples are long and low, so they need more rows than columns.
    x, y = np.meshgrid(
        np.linspace(-W / H / 2, W / H / 2, 214, dtype=np.float32),
        np.linspace(0.64, 1, min(rows, 240), dtype=np.float32),
    )
    depth = np.maximum(y - 0.66, 0) / 0.34
    slopes, glints, on_shore = ripples(x, depth), sparks((rows, W)), shore(top, level, band)
    reach = 0.012 * H * (0.4 + 0.6 * depth)
    rise = 0.024 * H * np.minimum(0.15 + 1.6 * depth, 8 * depth)
    mirrored, clearness = 2 * level - 1 - Y[top:], 0.25 * (1 + 1.125 * depth)
    bright = np.uint8(np.clip(3 * np.arange(256) - 306, 0, 255))

    def large(small):
        return cv2.resize(small, (W, rows))

    def draw(frame, t):
        sideways, lean = slopes(t)
        seen = remap(frame, X[top:] - large(reach * sideways), mirrored - large(rise * lean))
        facing = 0.8 * smoothstep(-0.07, 0.6, lean) + 0.5 * lean - 0.75
        amount = np.clip(clearness * (1 + (1 - clearness) * facing), 0, 1)
        keep = cv2.cvtColor(large(np.uint8(255 * (1 - amount))), cv2.COLOR_GRAY2RGB)
        tint = large(cv2.merge([np.uint8(amount * code) for code in (12, 41, 68)]))
        lake = cv2.add(cv2.multiply(seen, keep, scale=1 / 255), tint)
        glitter = large(np.uint8(np.clip(-300 * lean - 50, 0, 255)))
        sun = cv2.min(glitter, cv2.LUT(cv2.cvtColor(seen, cv2.COLOR_RGB2GRAY), bright))
        light = cv2.multiply(sun, glints[int(30 * t) % len(glints)], scale=4 / 255)
        lake = cv2.add(lake, cv2.cvtColor(light, cv2.COLOR_GRAY2RGB))
        near = cv2.resize(lean[: len(lean) * band // rows], (W, band))
        lake[:band] = on_shore(frame[top : top + band], lake[:band], near, t)
        return np.vstack([frame[:top], lake])

    return draw


def distort():
    path = Path(__file__).parents[1] / "normalmaps" / "ripple.png"
    normals = cv2.resize(cv2.imread(str(path), cv2.IMREAD_UNCHANGED), (W, W))[(W - H) // 2 :][:H]
    normals = (normals / np.float32(65535) - 0.5) * (0.02 * W)
    x, y = X - normals[..., 2], Y + normals[..., 1]
    return lambda frame, t: remap(frame, x, y)


def camera(pose):
    """Move the picture by `pose(t)`, a scale, degrees and a shift, and blur it over half a frame."""
    corners = np.array([(0, 0, 1), (W, 0, 1), (0, H, 1), (W, H, 1)]).T

    def matrix(t):
        scale, degrees, x, y = pose(t)
        turned = cv2.getRotationMatrix2D((W / 2, H / 2), degrees, scale)
        return np.vstack([turned, (0, 0, 1)]) + np.array([(0, 0, x), (0, 0, y), (0, 0, 0)])

    def moved(image, by):
        return cv2.warpAffine(image, by[:2], image.shape[1::-1], borderMode=cv2.BORDER_REFLECT)

    def draw(frame, t):
        now = matrix(t)
        path = matrix(t + 0.5 / clip.fps) @ np.linalg.inv(now) - np.eye(3)
        length = np.linalg.norm(path @ corners, axis=0).max()
        if length < 2:
            return moved(frame, now)
        if length > 4:  # so soft that half the size will do
            frame = cv2.resize(frame, (W // 2, H // 2), interpolation=cv2.INTER_AREA)
            now[:2, 2] /= 2
            path[:2, 2] /= 2
            length /= 2
        frame = moved(frame, (np.eye(3) - path / 2) @ now)
        for step in range(1, math.ceil(math.log2(length / 2)) + 1):  # each doubles the taps
            frame = cv2.addWeighted(frame, 0.5, moved(frame, np.eye(3) + path / 2**step), 0.5, 0)
        return frame if len(frame) == H else cv2.resize(frame, (W, H))

    return draw


def shake(t):
    strength = 0.025 * (1 - t % 0.45 / 0.45) ** 2
    x, y, turn = (
        0.7 * math.sin(56.5 * a * t) + 0.3 * math.sin(56.5 * b * t)
        for a, b in ((1, 0.57), (0.83, 1.31), (0.71, 1.13))
    )
    overscan = (1 + W / H * math.radians(20 * strength)) / (1 - 2 * strength)
    return overscan, 20 * strength * turn, strength * H * x, strength * H * y


def zoom(t):
    return 1 + 0.08 * (1 - t % 0.4 / 0.4) ** 3, 0, 0, 0


def flash(frame, t):
    """Nine stops of overexposure that die away, as one curve for all three channels."""
    amount = (1 - t % 0.25 / 0.25) ** 3
    unburnt = np.linspace(1, 0, 256) ** (2 ** (9 * amount**0.6 / 2.2))
    return cv2.LUT(frame, np.uint8(255.5 - 255 * unburnt * (1 - amount**3.25)))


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
    "shake": lambda: camera(shake),
    "zoom": lambda: camera(zoom),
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
