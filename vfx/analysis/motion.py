"""Following one thing from frame to frame, by its colours and by its pattern.

Colours survive spin and blur, and a pattern tells apart things of one colour. Each counts by how
well it set the target apart in the first frame.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from vfx.core.color import Array

_PATCH = 24  # the side, in pixels, that the target is scaled to
# A view is twice as wide and high as the target, which fills its middle.
_TARGET_IN_VIEW = np.s_[_PATCH // 2 : -_PATCH // 2, _PATCH // 2 : -_PATCH // 2]
_VIEW_AXIS = (np.arange(2 * _PATCH) + 0.5) / _PATCH * 2 - 2
_RADIUS = np.hypot(_VIEW_AXIS, _VIEW_AXIS[:, None])  # 1 at the target's edge
_TARGET_WEIGHTS = np.maximum(1 - _RADIUS**2, 0)
_INSIDE = _RADIUS < 0.9
_SURROUNDINGS = (_RADIUS > 1.15) & (_RADIUS < 1.9)

# Histograms have 8 bins of luma and 32 of each chroma. These tables give each part of the index.
_HISTOGRAM_SHAPE = (8, 32, 32)
_LUMA_BIN = (np.arange(256) // 32).astype(np.uint16)
_CHROMA_BIN = np.clip((np.arange(256) - 32) // 6, 0, 31).astype(np.uint16)
_INDEX_TABLES = (_LUMA_BIN * 1024, _CHROMA_BIN * 32, _CHROMA_BIN)

_SIMILARITY_TO_FIND = 0.66  # picks up a target that was lost
_SIMILARITY_TO_KEEP = 0.42  # holds on to one that was just seen
_CANDIDATES = 4


class Sighting(NamedTuple):
    """Where the target is in one frame, and its size relative to the first."""

    x: float
    y: float
    scale: float
    confidence: float  # 0 if it was not seen


def _bin_indices(image: Array) -> Array:
    channels = zip(cv2.split(image), _INDEX_TABLES, strict=True)
    luma, blue, red = (cv2.LUT(channel, table) for channel, table in channels)
    return np.asarray(luma + blue + red)


def _histogram(bins: Array, weights: Array | None = None) -> Array:
    """Return a histogram that sums to 1, smoothed so that a small change of light empties no bin."""
    if weights is not None:
        weights = weights.ravel()
    counts = np.bincount(bins.ravel(), weights, math.prod(_HISTOGRAM_SHAPE))
    cube = counts.reshape(_HISTOGRAM_SHAPE).astype(np.float32)
    for axis in range(3):
        padded = np.pad(np.moveaxis(cube, axis, 0), [(1, 1), (0, 0), (0, 0)])
        smoothed = 0.2 * padded[:-2] + 0.6 * padded[1:-1] + 0.2 * padded[2:]
        cube = np.moveaxis(smoothed, 0, axis)
    return np.asarray(cube.ravel() / max(cube.sum(), 1e-9))


def _correlation(a: Array, b: Array) -> float:
    a = a - a.mean(axis=(0, 1))
    b = b - b.mean(axis=(0, 1))
    return float((a * b).sum() / np.sqrt((a * a).sum() * (b * b).sum() + 1e3))


def _refine_peak(scores: Array, x: int, y: int) -> Array:
    """Return the centroid of the highest scores within two pixels of a peak."""
    left = max(x - 2, 0)
    top = max(y - 2, 0)
    near = scores[top : y + 3, left : x + 3]
    weights = np.maximum(near - near.max() + 0.05, 0)
    rows, columns = np.indices(near.shape)
    centroid = np.array([(columns * weights).sum(), (rows * weights).sum()]) / weights.sum()
    return np.asarray(np.array([left, top]) + centroid)


class Tracker:
    """Follows one target through Y, Cb, Cr arrays. Positions are in pixels from the top left."""

    def __init__(self, image: Array, x: float, y: float, width: float, height: float) -> None:
        self._size = np.array([width, height])
        self._position = np.array([x, y])
        self._velocity = np.zeros(2)
        self._scale = 1.0
        self._frames_lost = 0

        view = self._view(image, self._position, 1)
        bins = _bin_indices(view)
        self._colors = _histogram(bins, _TARGET_WEIGHTS)
        nearby_colors = _histogram(bins, _SURROUNDINGS.astype(float))
        frame_colors = _histogram(_bin_indices(image[::3, ::3]))
        background = (nearby_colors + frame_colors) / 2
        # For each colour, the chance that a pixel of it belongs to the target.
        self._probability = self._colors / (self._colors + background + 1e-5)
        self._first_contrast = max(self._contrast(bins), 0.05)
        self._color_weight = float(np.clip((self._first_contrast - 0.2) / 0.25, 0, 0.8))
        self._first_pattern = view[_TARGET_IN_VIEW].astype(np.float32)
        self._pattern = self._first_pattern

    def follow(self, image: Array) -> Sighting:
        """Find the target in the next frame."""
        expected = self._position + self._velocity * min(self._frames_lost + 1, 3)
        similarity, position = self._best_match(image, expected, anywhere=False)
        if similarity < _SIMILARITY_TO_FIND:
            elsewhere = self._best_match(image, expected, anywhere=True)
            if elsewhere[0] > max(_SIMILARITY_TO_FIND, similarity + 0.2):
                similarity, position = elsewhere
        needed = _SIMILARITY_TO_FIND if self._frames_lost > 2 else _SIMILARITY_TO_KEEP
        if similarity < needed:
            self._frames_lost += 1
            return Sighting(self._position[0], self._position[1], self._scale, confidence=0.0)

        if self._frames_lost:
            self._velocity = np.zeros(2)
        else:
            self._velocity = 0.7 * (position - self._position) + 0.3 * self._velocity
        self._position = position
        self._frames_lost = 0
        if similarity > _SIMILARITY_TO_FIND:
            self._adapt(image, similarity)
        confidence = float(np.clip((similarity - 0.3) / 0.6, 0, 1))
        return Sighting(position[0], position[1], self._scale, confidence)

    def _view(self, image: Array, position: Array, scale: float) -> Array:
        """Cut out the target with its surroundings, scaled to a fixed size."""
        step = self._size * scale / _PATCH
        corner = position - 0.5 - step * (_PATCH - 0.5)
        return cv2.warpAffine(
            image,
            np.column_stack([np.diag(step), corner]),
            (2 * _PATCH, 2 * _PATCH),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )

    def _contrast(self, bins: Array) -> float:
        """Measure how much more of the target's colours a view has in its middle than around it."""
        probability = self._probability[bins]
        return float(probability[_INSIDE].mean() - probability[_SURROUNDINGS].mean())

    def _similarity(self, image: Array, position: Array, scale: float) -> float:
        view = self._view(image, position, scale)
        bins = _bin_indices(view)
        patch = view[_TARGET_IN_VIEW].astype(np.float32)
        relative_contrast = max(self._contrast(bins) / self._first_contrast, 0)
        by_color = min(relative_contrast**0.5, 1.1)
        by_pattern = max(
            _correlation(patch, self._pattern), _correlation(patch, self._first_pattern), 0
        )
        blended = self._color_weight * by_color + (1 - self._color_weight) * by_pattern
        histogram_overlap = float(np.sqrt(_histogram(bins, _TARGET_WEIGHTS) * self._colors).sum())
        return float(blended * min(histogram_overlap / 0.85, 1))

    def _score_map(self, window: Array, width: int, height: int) -> Array:
        """Score each pixel of `window` as the centre of a target of this size."""
        probability = self._probability[_bin_indices(window)]
        inner = cv2.blur(probability, (int(width * 0.8) | 1, int(height * 0.8) | 1))
        outer = cv2.blur(probability, (int(width * 1.8) | 1, int(height * 1.8) | 1))
        by_color = (inner - outer) / self._first_contrast
        template = cv2.resize(self._pattern, (width, height)).astype(np.uint8)
        margins = height // 2, (height - 1) // 2, width // 2, (width - 1) // 2
        padded = cv2.copyMakeBorder(window, *margins, cv2.BORDER_REPLICATE)
        by_pattern = cv2.matchTemplate(padded, template, cv2.TM_CCOEFF_NORMED)
        weight = self._color_weight
        return np.asarray(weight * 1.25 * by_color + (1 - weight) * by_pattern)

    def _candidates(self, image: Array, around: Array | None) -> list[Array]:
        """Return the likeliest few positions near a point, or anywhere if that is None."""
        size = np.maximum(np.rint(self._size * self._scale), 3).astype(int)
        width, height = size
        if around is None:
            corner = np.zeros(2, int)
            window = image
        else:
            reach = 2.2 * size.max() + np.abs(self._velocity)
            corner = np.maximum(around - reach, 0).astype(int)
            right, bottom = np.maximum(around + reach, corner + 1).astype(int)
            window = image[corner[1] : bottom, corner[0] : right]
        if not window.size:
            return []
        scores = self._score_map(window, width, height)
        positions = []
        for _ in range(_CANDIDATES):
            x, y = cv2.minMaxLoc(scores)[3]
            positions.append(corner + _refine_peak(scores, x, y) + 0.5 * (size % 2))
            # The next candidate must be another thing, and not this one's slope.
            scores[max(y - height, 0) : y + height, max(x - width, 0) : x + width] = -9
        return positions

    def _best_match(self, image: Array, expected: Array, anywhere: bool) -> tuple[float, Array]:
        """Return a similarity and a position. Of things that look alike, the nearest wins."""
        target_size = self._size.max() * self._scale
        leeway = target_size * (1 + 0.3 * self._frames_lost) + np.hypot(*self._velocity)

        def rank(match: tuple[float, Array]) -> float:
            similarity, position = match
            distance = np.hypot(*(position - expected))
            nearness = np.exp(-0.5 * (distance / leeway) ** 2)
            return float(similarity * (0.6 + 0.4 * nearness))

        matches = [
            (self._similarity(image, position, self._scale), position)
            for position in self._candidates(image, None if anywhere else expected)
        ]
        return max(matches, key=rank, default=(0.0, expected))

    def _adapt(self, image: Array, similarity: float) -> None:
        """Move the target's scale and pattern a little toward how it looks now."""
        if_larger = self._similarity(image, self._position, self._scale * 1.1)
        if_smaller = self._similarity(image, self._position, self._scale / 1.1)
        if max(if_larger, if_smaller) > similarity + 0.005:
            growth = 1.02 if if_larger > if_smaller else 1 / 1.02
            self._scale = float(np.clip(self._scale * growth, 0.25, 4))
        patch = self._view(image, self._position, self._scale)[_TARGET_IN_VIEW]
        self._pattern = 0.85 * self._pattern + 0.15 * patch.astype(np.float32)
