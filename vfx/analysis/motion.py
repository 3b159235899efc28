"""Following one thing from frame to frame, by its colours and by its pattern.

Colours survive spin and blur, and a pattern tells apart things of one colour. Each counts by how
well it set the target apart in the first frame.
"""

from typing import NamedTuple

import cv2
import numpy as np

from vfx.core.color import Array

_PATCH = 24  # the side that every view of the target is scaled to
_LEVELS = np.arange(256)
_HUES = np.clip((_LEVELS - 32) // 6, 0, 31)
_BINS = [
    (each * stride).astype(np.uint16)
    for each, stride in ((_LEVELS // 32, 1024), (_HUES, 32), (_HUES, 1))
]
_FOUND, _KEPT = 0.66, 0.42  # the likeness that picks a lost target up, and that holds on to one


class Sighting(NamedTuple):
    x: float
    y: float
    scale: float
    confidence: float  # 0 if it was not seen


def _binned(image: Array) -> Array:
    luma, blue, red = (cv2.LUT(c, table) for c, table in zip(cv2.split(image), _BINS, strict=True))
    return np.asarray(luma + blue + red)


def _histogram(bins: Array, weights: Array | None = None) -> Array:
    counts = np.bincount(bins.ravel(), None if weights is None else weights.ravel(), 8192)
    cube = counts.reshape(8, 32, 32).astype(np.float32)
    for axis in range(3):  # so that a small change of light does not empty a bin
        padded = np.moveaxis(
            np.pad(cube, [(1, 1) if a == axis else (0, 0) for a in range(3)]), axis, 0
        )
        cube = np.moveaxis(0.2 * padded[:-2] + 0.6 * padded[1:-1] + 0.2 * padded[2:], 0, axis)
    return np.asarray(cube.ravel() / max(cube.sum(), 1e-9))


def _correlation(a: Array, b: Array) -> float:
    a, b = (x - x.mean(axis=(0, 1)) for x in (a, b))
    return float((a * b).sum() / np.sqrt((a * a).sum() * (b * b).sum() + 1e3))


class Tracker:
    """Frames are Y, Cb, Cr arrays, and positions are in their pixels, from the top left corner."""

    def __init__(self, image: Array, x: float, y: float, width: float, height: float) -> None:
        self._size = np.array([width, height])
        self._at, self._velocity, self._scale = np.array([x, y]), np.zeros(2), 1.0
        self._lost = 0  # frames since it was last seen
        line = (np.arange(2 * _PATCH) + 0.5) / _PATCH * 2 - 2
        radius = np.hypot(line, line[:, None])
        self._body = np.maximum(1 - radius**2, 0)
        self._inner, self._around = radius < 0.9, (radius > 1.15) & (radius < 1.9)
        self._middle = np.s_[_PATCH // 2 : -_PATCH // 2, _PATCH // 2 : -_PATCH // 2]

        view = self._view(image, self._at, 1)
        bins = _binned(view)
        self._colors = _histogram(bins, self._body)
        self._backdrop = (
            _histogram(bins, self._around * 1.0) + _histogram(_binned(image[::3, ::3]))
        ) / 2
        self._odds = self._colors / (self._colors + self._backdrop + 1e-5)
        self._contrast = max(self._standing_out(bins), 0.05)
        self._by_color = float(np.clip((self._contrast - 0.2) / 0.25, 0, 0.8))
        self._first = self._pattern = view[self._middle].astype(np.float32)

    def _view(self, image: Array, at: Array, scale: float) -> Array:
        """The target and as much again around it."""
        step = self._size * scale / _PATCH
        matrix = np.c_[np.diag(step), at - 0.5 - step * (_PATCH - 0.5)]
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(
            image, matrix, (2 * _PATCH,) * 2, flags=flags, borderMode=cv2.BORDER_REPLICATE
        )

    def _standing_out(self, bins: Array) -> float:
        odds = self._odds[bins]
        return float(odds[self._inner].mean() - odds[self._around].mean())

    def _likeness(self, image: Array, at: Array, scale: float) -> float:
        view = self._view(image, at, scale)
        bins, middle = _binned(view), view[self._middle].astype(np.float32)
        same_colors = float(np.sqrt(_histogram(bins, self._body) * self._colors).sum())
        colors = max(self._standing_out(bins) / self._contrast, 0) ** 0.5
        pattern = max(_correlation(middle, self._pattern), _correlation(middle, self._first), 0)
        return (self._by_color * min(colors, 1.1) + (1 - self._by_color) * pattern) * min(
            same_colors / 0.85, 1
        )

    def _candidates(self, image: Array, around: Array | None) -> list[Array]:
        """The likeliest few places, near a point or anywhere."""
        width, height = size = np.maximum(np.rint(self._size * self._scale), 3).astype(int)
        reach = 2.2 * size.max() + np.abs(self._velocity)
        corner = np.zeros(2, int) if around is None else np.maximum(around - reach, 0).astype(int)
        far = (
            np.array(image.shape[1::-1])
            if around is None
            else np.maximum(around + reach, corner + 1).astype(int)
        )
        window = image[corner[1] : far[1], corner[0] : far[0]]
        if not window.size:
            return []
        odds = self._odds[_binned(window)]
        inner = cv2.blur(odds, (int(width * 0.8) | 1, int(height * 0.8) | 1))
        colors = (
            inner - cv2.blur(odds, (int(width * 1.8) | 1, int(height * 1.8) | 1))
        ) / self._contrast
        template = cv2.resize(self._pattern, (width, height)).astype(np.uint8)
        framed = cv2.copyMakeBorder(
            window,
            height // 2,
            (height - 1) // 2,
            width // 2,
            (width - 1) // 2,
            cv2.BORDER_REPLICATE,
        )
        pattern = cv2.matchTemplate(framed, template, cv2.TM_CCOEFF_NORMED)
        score = self._by_color * 1.25 * colors + (1 - self._by_color) * pattern
        found = []
        for _ in range(4):
            x, y = cv2.minMaxLoc(score)[3]
            near = score[max(y - 2, 0) : y + 3, max(x - 2, 0) : x + 3]
            weights = np.maximum(near - near.max() + 0.05, 0)
            rows, columns = np.indices(near.shape)
            peak = np.array([(columns * weights).sum(), (rows * weights).sum()]) / weights.sum()
            found.append(corner + np.maximum([x - 2, y - 2], 0) + peak + 0.5 * (size % 2))
            score[max(y - height, 0) : y + height, max(x - width, 0) : x + width] = -9
        return found

    def _best(self, image: Array, expected: Array, anywhere: bool) -> tuple[float, Array]:
        """Of things that look alike, the one nearest to where it should be."""
        leeway = self._size.max() * self._scale * (1 + 0.3 * self._lost) + np.hypot(*self._velocity)
        rated = [
            (self._likeness(image, at, self._scale), at)
            for at in self._candidates(image, None if anywhere else expected)
        ]
        return max(
            rated,
            key=lambda pair: (
                pair[0]
                * (0.6 + 0.4 * np.exp(-0.5 * (np.hypot(*(pair[1] - expected)) / leeway) ** 2))
            ),
            default=(0.0, expected),
        )

    def follow(self, image: Array) -> Sighting:
        expected = self._at + self._velocity * min(self._lost + 1, 3)
        likeness, at = self._best(image, expected, anywhere=False)
        needed = _FOUND if self._lost > 2 else _KEPT
        if likeness < _FOUND:
            elsewhere = self._best(image, expected, anywhere=True)
            if elsewhere[0] > max(_FOUND, likeness + 0.2):
                likeness, at = elsewhere
        if likeness < needed:
            self._lost += 1
            return Sighting(self._at[0], self._at[1], self._scale, 0.0)

        self._velocity = (at - self._at) * (not self._lost) * 0.7 + self._velocity * 0.3 * (
            not self._lost
        )
        self._at, self._lost = at, 0
        if likeness > _FOUND:
            self._learn(image, likeness)
        return Sighting(at[0], at[1], self._scale, float(np.clip((likeness - 0.3) / 0.6, 0, 1)))

    def _learn(self, image: Array, likeness: float) -> None:
        larger, smaller = (
            self._likeness(image, self._at, self._scale * by) for by in (1.1, 1 / 1.1)
        )
        if max(larger, smaller) > likeness + 0.005:
            self._scale = float(
                np.clip(self._scale * (1.02 if larger > smaller else 1 / 1.02), 0.25, 4)
            )
        view = self._view(image, self._at, self._scale)
        self._pattern = 0.85 * self._pattern + 0.15 * view[self._middle].astype(np.float32)
