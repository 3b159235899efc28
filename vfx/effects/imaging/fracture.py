"""The pattern of a pane that was struck at one point, drawn over the square around a unit disc."""

import math
from collections.abc import Iterator
from functools import lru_cache
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from vfx.core.color import Array
from vfx.core.reshape import resized

SIDE = 4096  # at which the lines are drawn, so that they are the same at every size
_SHARDS_SIDE = 2048
_SHIFT = 4  # the bits after the point in OpenCV's coordinates
_CRUSHED = 0.065  # the radius of the powdered middle
_PIXEL_LEVELS = 5  # of the light in a crack of pixel art
_RADII = np.linspace(0.1, 0.995, 48) ** 2  # at which a ray's points lie


class Ray(NamedTuple):
    """A crack that runs outward. Points are complex numbers."""

    points: Array  # one at each of _RADII, even past its ends
    first: int
    last: int
    weight: float  # 1 for the boldest

    def at(self, radius: float) -> complex:
        return complex(np.interp(radius, _RADII, self.points))


class Fracture(NamedTuple):
    lines: Array  # how much light the cracks catch
    shards: Array  # each shard's tilt across and down, in bytes around 128
    seams: Array  # a band a few pixels wide along the borders of the shards


@lru_cache(maxsize=32)
def fracture(seed: int, count: int, side: int, boldness: float | None) -> Fracture:
    """A pattern with `count` long cracks, `side` pixels across.

    `boldness` widens its lines. With none they are pixel art: unbroken, and one pixel wide.
    """
    random = Random(seed)
    rays = list(_rays(random, count))
    chords = list(_chords(random, rays))
    if boldness is None:
        rays, chords = _far_apart(random, rays, side)
        lines = _pixel_lines(rays, chords, side)
    else:
        lines = resized(_fine_lines(random, rays, chords, boldness), (side, side))
    borders = [*chords, *(ray.points[ray.first :] for ray in rays if ray.weight == 1)]
    borders += [ray.points[ray.first : ray.last + 1] for ray in rays]
    shards = _shards(seed, borders, outer_ones_level=boldness is None)
    if side < _SHARDS_SIDE // 2:
        shards = cv2.resize(shards, (2 * side, 2 * side), interpolation=cv2.INTER_NEAREST_EXACT)
    seams = np.zeros((side // 2, side // 2), np.uint8)
    paths = [_in_pixels(points, len(seams)) for points in borders]
    cv2.polylines(seams, paths, False, (255,), 1, cv2.LINE_AA, _SHIFT)
    return Fracture(lines, shards, seams)


def _fine_lines(random: Random, rays: list[Ray], chords: list[Array], boldness: float) -> Array:
    lines = np.zeros((SIDE, SIDE), np.uint8)
    _draw_crush(lines, random)
    for points in chords:
        # A finer one would leave the steps of its shards' edges bare.
        weight = random.uniform(0.65, 1.1) * (1 - 0.4 * abs(points[0]))
        _draw_crack(lines, random, points, np.full(len(points), weight), boldness)
    for ray in rays:
        points = ray.points[ray.first : ray.last + 1]
        _draw_crack(
            lines, random, points, ray.weight * np.linspace(1, 0.02, len(points)) ** 0.45, boldness
        )
    return lines


def _far_apart(random: Random, rays: list[Ray], side: int) -> tuple[list[Ray], list[Array]]:
    """The rays that are far enough apart to be told from each other in pixels, and new chords."""
    pixel = 2 / side
    kept: list[Ray] = []
    for ray in sorted(rays, key=lambda ray: -ray.weight):
        if ray.weight < 1 and not (ray.first and ray.weight > 0.4):
            continue
        middle = (ray.first + 2 * ray.last) // 3
        gaps = (abs(other.points[middle] - ray.points[middle]) for other in kept)
        has_parent = not ray.first or any(
            abs(other.points[ray.first] - ray.points[ray.first]) < pixel for other in kept
        )
        if has_parent and min(gaps, default=math.inf) > 6 * pixel:
            kept.append(ray)
    chords: list[Array] = []
    for chord in _chords(random, kept):
        gaps = (abs(other.mean() - chord.mean()) for other in chords)
        if abs(chord[-1] - chord[0]) > 3 * pixel and min(gaps, default=math.inf) > 6 * pixel:
            chords.append(chord)
    return kept, chords


def _pixel_lines(rays: list[Ray], chords: list[Array], side: int) -> Array:
    """Lines one pixel wide, which taper by growing dimmer in a few steps."""
    lines = np.zeros((side, side), np.uint8)
    cracks = [(chord, 0.85 - 0.7 * abs(chord[0]), 0.0) for chord in chords]
    cracks += [(ray.points[ray.first : ray.last + 1], ray.weight**0.6, 1.0) for ray in rays]
    for points, light, taper in cracks:
        # Long straight runs have even steps, with no doubled corners.
        whole = np.rint(_in_pixels(points, side) / 2**_SHIFT).astype(np.int32)
        line = np.zeros_like(lines)
        cv2.polylines(line, [cv2.approxPolyDP(whole, 1, closed=False)], False, (1,))
        rows, columns = np.nonzero(line)
        along = np.hypot(columns - whole[0, 0], rows - whole[0, 1])
        lights = light * (1 - taper * (along / (along.max() + 1)) ** 1.6)
        levels = np.ceil(lights * _PIXEL_LEVELS) * (255 // _PIXEL_LEVELS)
        lines[rows, columns] = np.maximum(lines[rows, columns], levels)
    return lines


def _path(random: Random, start: complex, first: int, lean: float) -> Array:
    """A ray's points from `start` on. It runs straight, with slight bends and a few kinks."""
    angles = np.full(len(_RADII), np.angle(start))
    for index in range(first + 1, len(_RADII)):
        turn = random.gauss(0, 0.11 if random.random() < 0.15 else 0.01)
        lean = 0.92 * lean + turn * min(0.15 + 4 * _RADII[index], 1)
        angles[index] = angles[index - 1] + lean * math.log(_RADII[index] / _RADII[index - 1])
    return np.asarray(_RADII * np.exp(1j * angles))


def _rays(random: Random, count: int) -> Iterator[Ray]:
    """The long cracks with their branches, and the short ones between them."""
    end = len(_RADII) - 1
    for number in range(count):
        direction = np.exp(1j * math.tau * (number + random.uniform(-0.38, 0.38)) / count)
        ray = Ray(_path(random, direction, 0, 0), 0, random.randint(end - 6, end), 1.0)
        yield from _branched(random, ray)
    for number in range(2 * count):
        direction = np.exp(1j * math.pi * (number + random.random()) / count)
        last = round(random.triangular(12, 36, 16))
        yield Ray(_path(random, direction, 0, 0), 0, last, random.uniform(0.35, 0.7))


def _branched(random: Random, ray: Ray) -> Iterator[Ray]:
    yield ray
    if ray.weight < 0.3 or ray.last - ray.first < 8:
        return
    for _ in range(random.randint(1, 3) if ray.weight == 1 else random.randint(0, 1)):
        first = random.randint(max(ray.first + 2, 10), ray.last - 5)
        lean = random.choice((-1, 1)) * random.uniform(0.2, 0.55)
        last = min(first + random.randint(5, 20), len(_RADII) - 1)
        points = _path(random, ray.points[first], first, lean)
        yield from _branched(
            random, Ray(points, first, last, ray.weight * random.uniform(0.4, 0.7))
        )


def _chords(random: Random, rays: list[Ray]) -> Iterator[Array]:
    """The cracks that join neighbouring rays in broken rings, which thin out with distance."""
    radius = 0.5 * _CRUSHED
    while radius < 0.62:
        crossed = [ray for ray in rays if _RADII[ray.first] < radius < _RADII[ray.last]]
        crossed.sort(key=lambda ray: np.angle(ray.at(radius)))
        reach = radius
        for one, other in zip(crossed, crossed[1:] + crossed[:1], strict=True):
            if random.random() < 0.45:  # a ring often steps aside where it meets a ray
                reach = radius * random.uniform(0.86, 1.14)
            start = one.at(reach)
            reach *= random.uniform(0.96, 1.04)
            across = other.at(reach) - start
            if random.random() < 0.95 * math.exp(-1.9 * radius) and abs(across) < 0.7 * radius:
                along = np.linspace(0, 1, 6)
                bow = random.gauss(-0.06, 0.11) * along * (1 - along)
                bow[1:-1] += [random.gauss(0, 0.007) for _ in along[2:]]
                yield start + across * (along + 1j * bow)
        radius *= random.uniform(1.18, 1.36)


def _in_pixels(points: Array, side: int) -> Array:
    places = (points + (1 + 1j)) * side / 2 - (0.5 + 0.5j)
    return np.asarray(np.rint(places.view(float).reshape(-1, 2) * 2**_SHIFT), np.int32)


def _fill(image: Array, corners: Array, light: float) -> None:
    cv2.fillConvexPoly(image, corners, (255 * min(light, 1),), cv2.LINE_AA, _SHIFT)


def _draw_crack(
    image: Array, random: Random, points: Array, weights: Array, boldness: float
) -> None:
    """A hairline, and beside it the crack's face, which widens and glints as it twists."""
    steps = np.arange(len(points))
    fine = np.linspace(0, steps[-1], max(int(np.abs(np.diff(points)).sum() / 0.005), len(points)))
    points, weights = np.interp(fine, steps, points), np.interp(fine, steps, weights)
    heading = np.gradient(points)
    sideways = 1j * heading / np.maximum(np.abs(heading), 1e-9)

    def wandering(every: int) -> Array:
        knots = [random.uniform(-1, 1) for _ in range(len(points) // every + 2)]
        return np.interp(np.arange(len(points)) / every, np.arange(len(knots)), knots)

    points = points + sideways * 0.00025 * wandering(2)
    twist = wandering(14) + 0.25 * wandering(2)
    face = sideways * 0.009 * math.sqrt(boldness) * weights * twist * np.sqrt(np.abs(twist))
    glints = 0.42 + 0.4 * wandering(7) + 0.25 * wandering(1)
    lights = weights**0.4 * (0.82 + 0.4 * wandering(9) + 0.2 * wandering(2))
    half_width = sideways * (0.0006 * weights * lights * boldness + 0.0003 * max(boldness - 1, 0))
    near, far, left, right = (
        _in_pixels(points + shift, SIDE) for shift in (0, face, half_width, -half_width)
    )
    faces = np.stack([near[:-1], near[1:], far[1:], far[:-1]], axis=1)
    hairlines = np.stack([left[:-1], left[1:], right[1:], right[:-1]], axis=1)
    for corners, glint, light in zip(faces, glints, lights, strict=False):
        _fill(image, corners, max(glint, 0.1) * light)
    for corners, light in zip(hairlines, lights, strict=False):
        _fill(image, corners, light)


def _draw_crush(image: Array, random: Random) -> None:
    """Splinters, which are packed into powder at the middle and scattered farther out."""
    lobes = [random.uniform(0.6, 1.35) for _ in range(13)]
    for _ in range(2000):
        turn = random.random()
        extent = _CRUSHED * np.interp(turn * len(lobes), range(len(lobes) + 1), lobes + lobes[:1])
        distance = (
            0.12 + abs(random.gauss(0, 0.62)) if random.random() < 0.93 else 4 * random.random()
        )
        direction = np.exp(1j * math.tau * turn)
        length = 0.0016 + 0.011 * random.random() ** 3
        corners = [
            complex(random.gauss(0, length), random.gauss(0, length / 2.5)) for _ in range(3)
        ]
        points = direction * (extent * distance + np.array(corners))
        light = random.uniform(0.25, 1.3) if random.random() < 0.8 else 0.05
        _fill(image, _in_pixels(points, SIDE), light / max(distance, 1))


def _shards(seed: int, borders: list[Array], outer_ones_level: bool) -> Array:
    """A random tilt for each shard, or only for those that lie wholly near the middle."""
    whole = np.ones((_SHARDS_SIDE, _SHARDS_SIDE), np.uint8)
    middle = _SHARDS_SIDE // 2
    cv2.circle(whole, (middle, middle), int(middle * (_RADII[-1] - 0.004)), (0,), 2)
    cv2.polylines(whole, [_in_pixels(b, _SHARDS_SIDE) for b in borders], False, (0,), shift=_SHIFT)
    count, labels = cv2.connectedComponents(whole, connectivity=4, ltype=cv2.CV_16U)
    # The borders themselves go to a shard beside them.
    cv2.copyTo(cv2.dilate(labels, np.ones((3, 3), np.uint8)), 1 - whole, labels)
    tilts = np.random.default_rng(seed).integers(0, 2**16, count, np.uint16)
    if outer_ones_level:
        inner = cv2.circle(np.zeros_like(whole), (middle, middle), int(0.7 * middle), (1,), -1)
        tilts[labels[inner == 0]] = 0x8080
    return tilts[np.asarray(labels, np.uint16)].view(np.uint8).reshape(*labels.shape, 2)
