"""The documented formulas in plain NumPy, sharing no code with vfx.

A picture here is a function from positions to straight RGBA in 0 to 1, and an effect turns one
such function into another.
"""

import numpy as np

KR, KB = 0.2126, 0.0722
TO_YUV = np.array(
    [
        [KR, 1 - KR - KB, KB],
        [-KR / (2 - 2 * KB), -(1 - KR - KB) / (2 - 2 * KB), 0.5],
        [0.5, -(1 - KR - KB) / (2 - 2 * KR), -KB / (2 - 2 * KR)],
    ]
)


def psnr(a, b, peak=255):
    error = np.mean((np.asarray(a, float) - np.asarray(b, float)) ** 2)
    return 10 * np.log10(peak**2 / max(error, 1e-12))


def smoothstep(a, b, x):
    if a == b:
        return (x >= a).astype(float)
    t = np.clip((x - a) / (b - a), 0, 1)
    return t * t * (3 - 2 * t)


def centers(width, height):
    return np.meshgrid((np.arange(width) + 0.5) / height, (np.arange(height) + 0.5) / height)


def bilinear(image, x, y, edge="mirror"):
    """`x` and `y` count samples, from the centre of the first."""

    def fold(index, size):
        if edge == "wrap":
            return index % size
        if edge == "mirror":
            index = index % (2 * size)
            return np.where(index < size, index, 2 * size - 1 - index)
        return np.clip(index, 0, size - 1)

    total = 0
    for column in (np.floor(x), np.floor(x) + 1):
        for row in (np.floor(y), np.floor(y) + 1):
            weight = (1 - abs(x - column)) * (1 - abs(y - row))
            i, j = fold(column.astype(int), image.shape[1]), fold(row.astype(int), len(image))
            if edge == "transparent":
                weight = weight * (i == column) * (j == row)
            total = total + image[j, i] * (weight[..., None] if image.ndim == 3 else weight)
    return total


def premultiplied(rgba, peak=1):
    return np.dstack([rgba[..., :3] * (rgba[..., 3:] / peak), rgba[..., 3]])


def straight(rgba):
    return np.dstack([rgba[..., :3] / np.maximum(rgba[..., 3:], 1e-12), rgba[..., 3]])


def of_array(pixels, edge="mirror"):
    values = pixels / (1 if pixels.dtype.kind == "f" else np.iinfo(pixels.dtype).max)
    if values.shape[2] == 3:
        values = np.dstack([values, np.ones(values.shape[:2])])
    height = len(values)
    return lambda x, y: straight(
        bilinear(premultiplied(values), x * height - 0.5, y * height - 0.5, edge)
    )


def of_planes(planes, site=(0, 0.5)):
    """Limited-range BT.709 4:2:0. `site` is the first chroma sample, from the first luma's centre."""
    luma, *chromas = (plane.astype(float) for plane in planes)

    def picture(x, y):
        x, y = x * len(luma) - 0.5, y * len(luma) - 0.5
        u, v = ((bilinear(c, (x - site[0]) / 2, (y - site[1]) / 2) - 128) / 224 for c in chromas)
        yuv = np.dstack([(bilinear(luma, x, y) - 16) / 219, u, v])
        return np.dstack([yuv @ np.linalg.inv(TO_YUV).T, np.ones(x.shape)])

    return picture


def to_planes(picture, width, height, site=(0, 0.5)):
    x, y = centers(width, height)
    luma = picture(x, y)[..., :3] @ TO_YUV[0] * 219 + 16
    chroma = picture(x[::2, ::2] + site[0] / height, y[::2, ::2] + site[1] / height)[..., :3]
    return [p.clip(0, 255) for p in (luma, *(chroma @ TO_YUV[i] * 224 + 128 for i in (1, 2)))]


def warped(picture, *offsets, aberration=0.0):
    def result(x, y):
        dx, dy = np.sum([offset(x, y) for offset in offsets], axis=0)
        scales = 1 + aberration, 1, 1 - aberration
        found = {k: premultiplied(picture(x + k * dx, y + k * dy)) for k in set(scales)}
        taps = [found[k] for k in scales]
        alpha = np.max([tap[..., 3] for tap in taps], axis=0)
        return straight(np.dstack([*(tap[..., i] for i, tap in enumerate(taps)), alpha]))

    return result


def ring(d, size, thickness, feather):
    front = 1 - smoothstep(size - feather, size, d)
    return front * smoothstep(size - thickness - feather, size - thickness, d)


def wave(center, size, force, thickness, feather, mix=1.0):
    def offset(x, y):
        dx, dy = x - center[0], y - center[1]
        d = np.hypot(dx, dy) + 1e-12
        push = -mix * np.clip(force * ring(d, size, thickness, feather), -d / 2, d / 2) / d
        return push * dx, push * dy

    return offset


def zoom(center, amount):
    return lambda x, y: tuple(
        (c + (p - c) / (1 + amount)) - p for p, c in zip((x, y), center, strict=True)
    )


def normal_map(rgba, strength, box, degrees=0):
    """`box` is the map's centre and extent."""
    cx, cy, width, height = box
    levels = np.interp(rgba[..., :2], [0, 127, 128, 255], [0, 0.5, 0.5, 1])
    vectors = (levels - 0.5) * (-1, 1) * (rgba[..., 3:] / 255)
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))

    def offset(x, y):
        u = ((x - cx) * cos + (y - cy) * sin) / width + 0.5
        v = ((y - cy) * cos - (x - cx) * sin) / height + 0.5
        found = bilinear(vectors, u * rgba.shape[1] - 0.5, v * len(rgba) - 0.5, "clamp")
        a, b = np.moveaxis(found, 2, 0) * ((abs(u - 0.5) <= 0.5) & (abs(v - 0.5) <= 0.5))
        return strength * (a * cos - b * sin), strength * (a * sin + b * cos)

    return offset


def tinted(picture, color, amount):
    def result(x, y):
        rgba = picture(x, y)
        return np.dstack([rgba[..., :3] * (1 - amount) + np.multiply(color, amount), rgba[..., 3]])

    return result


def water(picture, level, amplitude, length, phase, tint, pixel):
    def result(x, y):
        k = 2 * np.pi / length
        surface = level + amplitude * (1 - np.sin(k * x - phase) * np.cos(0.2 * k * x + phase))
        wet = np.clip(0.5 + (y - surface) / pixel, 0, 1)[..., None]
        shown = tinted(picture, tint[:3], tint[3])(x, 2 * level - y)
        return straight(premultiplied(picture(x, y)) * (1 - wet) + premultiplied(shown) * wet)

    return result


def gaussian(image, sigma, padding="symmetric"):
    """`sigma` is in samples, and `padding` is a mode of np.pad."""
    radius = int(np.ceil(5 * sigma))
    weights = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)

    def along(line):
        return np.convolve(np.pad(line, radius, padding), weights / weights.sum(), "valid")

    return np.apply_along_axis(along, 1, np.apply_along_axis(along, 0, image.astype(float)))
