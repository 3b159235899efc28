"""Finding what moves in a clip, as whatever differs from its background."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache

import cv2
import numpy as np

from vfx.core.color import Array
from vfx.core.frame import Frame
from vfx.core.reshape import resized
from vfx.effects.imaging.canvas import Canvas, to_bytes

# The background is the median of so many pictures, this many seconds apart.
_SAMPLES, _INTERVAL = 7, Fraction(1, 5)
REACH = _SAMPLES * _INTERVAL
_LINES = 270
_NOISE, _CLEAR = 12, 30  # the differences, of 255, from which a pixel begins to count, and fully
_MOST_OF_THE_PICTURE = 0.6


class MotionFinder:
    def __init__(self, frame_at: Callable[[Fraction], Frame], duration: Fraction | None) -> None:
        self._last_sample = math.ceil(duration / _INTERVAL) - 1 if duration else math.inf
        self._sample = lru_cache(_SAMPLES + 1)(lambda n: _thumbnail(frame_at(n * _INTERVAL)))
        self._step = lru_cache(_SAMPLES)(
            lambda n: _camera_move(self._sample(n - 1), self._sample(n))
        )
        self._background = lru_cache(2)(self._median)

    def prepare(self, time: Fraction) -> Array:
        return self._background(math.floor(time / _INTERVAL))

    def coverage(self, frame: Frame, time: Fraction) -> Array:
        if frame.alpha and frame.opacity.min() < frame.color.peak:
            return to_bytes(frame.opacity, 255 / frame.color.peak)
        number = math.floor(time / _INTERVAL)
        background = self._background(number)
        picture = _thumbnail(frame)
        background = _aligned(background, _camera_move(self._sample(number), picture), picture)
        return resized(_differing(picture, background), frame.size)

    def _median(self, number: int) -> Array:
        first = max(number - _SAMPLES + 1, 0)
        numbers = range(first, min(first + _SAMPLES - 1, self._last_sample) + 1)
        moves = {first: np.eye(3)}
        for each in numbers[1:]:
            moves[each] = self._step(each) @ moves[each - 1]
        target = self._sample(number)
        pictures = [
            _aligned(self._sample(each), moves[number] @ np.linalg.inv(moves[each]), target)
            for each in numbers
        ]
        for done in range(len(pictures) // 2 + 1):
            for other in range(done + 1, len(pictures)):
                pair = pictures[done], pictures[other]
                pictures[done], pictures[other] = cv2.min(*pair), cv2.max(*pair)
        return pictures[len(pictures) // 2]


def _thumbnail(frame: Frame) -> Array:
    shrink = math.ceil(min(frame.size) / (_LINES * 1.2))
    size = max(frame.size[0] // shrink, 1), max(frame.size[1] // shrink, 1)
    return cv2.merge(Canvas(frame).ycc(size))


def _camera_move(first: Array, second: Array) -> Array:
    greys = [cv2.pyrDown(cv2.extractChannel(each, 0)) for each in (first, second)]
    height, width = greys[0].shape
    across, down = np.meshgrid(
        np.linspace(0.05, 0.95, 10) * width, np.linspace(0.05, 0.95, 8) * height
    )
    points = np.stack([across.ravel(), down.ravel()], axis=1).astype(np.float32)
    found, status, _ = cv2.calcOpticalFlowPyrLK(*greys, points, None, winSize=(15, 15), maxLevel=3)
    seen = status.ravel() > 0
    if seen.sum() < len(points) / 4:
        return np.eye(3)
    move, agrees = cv2.estimateAffine2D(
        2 * points[seen], 2 * found[seen], ransacReprojThreshold=0.7
    )
    if move is None or agrees.sum() < len(points) / 4:
        return np.eye(3)
    return np.vstack([move, (0, 0, 1)])


def _aligned(picture: Array, move: Array, target: Array) -> Array:
    height, width = picture.shape[:2]
    corners = np.array([[0, width, 0, width], [0, 0, height, height], [1, 1, 1, 1]])
    if np.abs(move @ corners - corners).max() < 0.5:
        return picture
    return cv2.warpAffine(
        picture, move[:2], (width, height), target.copy(), borderMode=cv2.BORDER_TRANSPARENT
    )


def _differing(picture: Array, background: Array) -> Array:
    around = np.ones((3, 3), np.uint8)
    beyond = cv2.max(
        cv2.subtract(picture, cv2.dilate(background, around)),
        cv2.subtract(cv2.erode(background, around), picture),
    )
    difference = cv2.transform(beyond, np.array([[1, 1.5, 1.5]]))
    gain = 255 / (_CLEAR - _NOISE)
    levels = to_bytes(cv2.medianBlur(difference, 3), gain, -gain * _NOISE)
    if cv2.mean(levels)[0] > 255 * _MOST_OF_THE_PICTURE:
        return np.zeros_like(levels)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7))
    return cv2.GaussianBlur(cv2.morphologyEx(levels, cv2.MORPH_CLOSE, disc), (3, 3), 0)
