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
        lines = _pixel_lines(random, rays, chords, side)
    else:
        dice = np.random.default_rng(seed)
        lines = resized(_fine_lines(dice, rays, chords, boldness), (side, side))
    borders = [*chords, *(ray.points[ray.first :] for ray in rays if ray.weight == 1)]
    borders += [ray.points[ray.first : ray.last + 1] for ray in rays]
    shards = _shards(seed, borders, outer_ones_level=boldness is None)
    if side < _SHARDS_SIDE // 2:
        shards = cv2.resize(shards, (2 * side, 2 * side), interpolation=cv2.INTER_NEAREST_EXACT)
    seams = np.zeros((side // 2, side // 2), np.uint8)
    paths = [_in_pixels(points, len(seams)) for points in borders]
    cv2.polylines(seams, paths, False, (255,), 1, cv2.LINE_AA, _SHIFT)
    return Fracture(lines, shards, seams)


def _fine_lines(
    dice: np.random.Generator, rays: list[Ray], chords: list[Array], boldness: float
) -> Array:
    lines = np.zeros((SIDE, SIDE), np.uint8)
    _draw_crush(lines, dice)
    for points in chords:
        weight = dice.uniform(0.65, 1.1) * (1 - 0.4 * abs(points[0]))
        _draw_crack(lines, dice, points, np.full(len(points), weight), boldness)
    for ray in rays:
        points = ray.points[ray.first : ray.last + 1]
        _draw_crack(
            lines, dice, points, ray.weight * np.linspace(1, 0.02, len(points)) ** 0.45, boldness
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
        if has_parent and min(gaps, default=math.inf) > (5 if ray.first else 12) * pixel:
            kept.append(ray)
    chords: list[Array] = []
    for chord in _chords(random, kept):
        gaps = (abs(other.mean() - chord.mean()) for other in chords)
        if abs(chord[-1] - chord[0]) > 4 * pixel and min(gaps, default=math.inf) > 9 * pixel:
            chords.append(chord)
    return kept, chords


def _pixel_lines(random: Random, rays: list[Ray], chords: list[Array], side: int) -> Array:
    """Lines one pixel wide, in two tones. A long crack tapers from bright to dim, and then to dots."""
    lines = np.zeros((side, side), np.uint8)
    # Each has the share of its length that is bright, and that which is unbroken.
    cracks = [(chord, 0.0, 1.0) for chord in chords]
    for ray in rays:
        # They start a little way out, or together they would make a blob.
        clear = np.searchsorted(_RADII, random.uniform(2, 5) * 2 / side)
        points = ray.points[min(max(ray.first, clear), ray.last) : ray.last + 1]
        cracks.append((points, 0.0 if ray.first else random.uniform(0.45, 0.7), 0.88))
    for points, bright, unbroken in cracks:
        # Long straight runs have even steps, with no doubled corners.
        whole = np.rint(_in_pixels(points, side) / 2**_SHIFT).astype(np.int32)
        line = np.zeros_like(lines)
        cv2.polylines(line, [cv2.approxPolyDP(whole, 1.3, closed=False)], False, (1,))
        rows, columns = np.nonzero(line)
        steps = np.maximum(np.abs(columns - whole[0, 0]), np.abs(rows - whole[0, 1]))
        along = steps / (steps.max(initial=0) + 1)
        levels = np.where(along < bright, 255, 150) * ((along < unbroken) | (steps % 2 == 0))
        lines[rows, columns] = np.maximum(lines[rows, columns], levels)
    _draw_chip(lines, random)
    return lines


def _draw_chip(lines: Array, random: Random) -> None:
    """The point of impact in pixel art: a jagged chip, two broken rings and a few loose pixels."""
    radius = min(len(lines) / 56, 3.5)

    def corners(reaches: list[float]) -> Array:
        turns = (np.arange(len(reaches)) + random.random()) / len(reaches)
        points = len(lines) // 2 * (1 + 1j) + radius * np.exp(1j * math.tau * turns) * reaches
        return np.asarray(np.rint([points.real, points.imag]).T, np.int32)

    for reach, light in ((2.1, 255), (3.7, 150)):
        ring = corners([reach * random.uniform(0.85, 1.15) for _ in range(9)])
        for start, end in zip(ring.tolist(), np.roll(ring, 1, axis=0).tolist(), strict=True):
            if random.random() < 0.62:
                cv2.line(lines, start, end, (light,))
    columns, rows = corners([random.uniform(1.5, 5) for _ in range(7)]).T
    lines[rows, columns] = 255
    cv2.fillPoly(lines, [corners([1.25, 0.5] * 5)], (255,))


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


def _fill(image: Array, polygons: Array, lights: Array) -> None:
    for corners, light in zip(polygons, (255 * np.minimum(lights, 1)).tolist(), strict=False):
        cv2.fillConvexPoly(image, corners, (light,), cv2.LINE_AA, _SHIFT)


def _draw_crack(
    image: Array, dice: np.random.Generator, points: Array, weights: Array, boldness: float
) -> None:
    """A hairline, and beside it the crack's face, which widens and glints as it twists."""
    steps = np.arange(len(points))
    fine = np.linspace(0, steps[-1], max(int(np.abs(np.diff(points)).sum() / 0.005), len(points)))
    points, weights = np.interp(fine, steps, points), np.interp(fine, steps, weights)
    heading = np.gradient(points)
    sideways = 1j * heading / np.maximum(np.abs(heading), 1e-9)

    def wandering(every: int) -> Array:
        knots = dice.uniform(-1, 1, len(points) // every + 2)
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
    _fill(image, faces, np.maximum(glints, 0.1) * lights)
    _fill(image, hairlines, lights)


def _draw_crush(image: Array, dice: np.random.Generator) -> None:
    """Splinters, which are packed into powder at the middle and scattered farther out."""
    lobes, count = dice.uniform(0.6, 1.35, 13), 2000
    turns = dice.random(count)
    extents = _CRUSHED * np.interp(turns, np.arange(len(lobes)) / len(lobes), lobes, period=1)
    packed = 0.12 + np.abs(dice.normal(0, 0.62, count))
    distances = np.where(dice.random(count) < 0.93, packed, dice.uniform(0, 4, count))
    lengths = 0.0016 + 0.011 * dice.random(count) ** 3
    shapes = dice.normal(size=(count, 3)) + 0.4j * dice.normal(size=(count, 3))
    corners = (extents * distances)[:, None] + lengths[:, None] * shapes
    splinters = _in_pixels(np.exp(1j * math.tau * turns)[:, None] * corners, SIDE)
    lights = np.where(dice.random(count) < 0.8, dice.uniform(0.25, 1.3, count), 0.05)
    _fill(image, splinters.reshape(count, 3, 2), lights / np.maximum(distances, 1))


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
