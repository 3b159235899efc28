"""Finding what has moved in a clip, and which of two things at one place is the one that did.

All of it is worked out on thumbnails: small planes of luma and two colour differences, in bytes.
"""

import math
import sys
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import lru_cache, reduce
from typing import NamedTuple

import cv2
import numpy as np

from vfx.core.color import Array
from vfx.core.frame import Frame
from vfx.core.reshape import resized
from vfx.effects.imaging.canvas import FrameArrays, blurred

Thumbnail = Sequence[Array]

_SAMPLES = 7  # the pictures that a background is the median of
_MOST_LINES = 320  # on a thumbnail's shorter side
# If more of the picture than this differs, it is a cut, a flash or a whip pan, and no subject.
_LARGEST_SUBJECT = 0.5
_POINTS = np.mgrid[0.05:0.95:10j, 0.05:0.95:8j].reshape(2, -1).T  # that a camera is followed by
_SEARCH = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03
_AT_REST = np.eye(3)
_AROUND = np.ones((3, 3), np.uint8)


def _ramp(first: int, last: int) -> Array:
    """A table for bytes that goes from 0 at one of them to 255 at another."""
    return np.rint(255 * np.clip((np.arange(256) - first) / (last - first), 0, 1)).astype(np.uint8)


_NOISE, _DISTINCT = 8, 36  # the distances between colours that begin to count, and count fully
_IS_DISTINCT = _ramp(_NOISE, _DISTINCT)
_IS_SOME, _IS_MOST = (
    _ramp(20, 110),
    _ramp(60, 170),
)  # of the part of a neighbourhood that is covered
_IS_SMALL = _ramp(80, 30)  # of the amount by which one contrast falls short of another


class Activity(NamedTuple):
    """What is going on in one frame. Each map has a thumbnail's size, and runs from 0 to 255."""

    thumbnail: Thumbnail
    # How far it is from the background, where something has come or has left.
    changed: Array
    # How far each colour is from that of the still scenery around it. Of two things that
    # follow each other at one place, the one that stands out more is taken to be in front.
    contrast: Array
    subject: Array  # where something has come

    def left_behind(self, now: "Activity", opacity: float) -> Array:
        """Where this frame shows something that has moved on by a later one, up to an opacity."""
        has_moved = cv2.max(self.changed, now.changed)
        is_gone = _distance(self.thumbnail, now.thumbnail)
        shortfall = cv2.subtract(now.contrast, self.contrast)
        was_in_front = cv2.subtract(np.full_like(shortfall, _DISTINCT + _NOISE), shortfall)
        least = reduce(cv2.min, (has_moved, is_gone, was_in_front))
        room = cv2.bitwise_not(now.subject)  # it lies behind the later subject
        return cv2.multiply(
            _broad(cv2.LUT(least, _IS_DISTINCT), _IS_MOST), room, scale=opacity / 255
        )


class _Background(NamedTuple):
    """What a shot looks like with nothing moving in it, as seen by one sample's camera."""

    sample: Thumbnail
    median: Thumbnail
    scenery: Thumbnail  # a blur of only those parts that never change


class MotionFinder:
    """Compares frames with the median of those before them, once the camera's move is undone."""

    def __init__(
        self, frame_at: Callable[[Fraction], Frame], seconds: Fraction, duration: Fraction | None
    ) -> None:
        """A background is made from up to `seconds` before a frame, in a clip of `duration`."""
        self._interval = interval = seconds / _SAMPLES
        self._count = math.ceil(duration / interval) if duration else sys.maxsize
        sample = lru_cache(_SAMPLES + 1)(lambda number: _thumbnail(frame_at(number * interval)))
        self._sample = sample
        self._move_to = lru_cache(_SAMPLES)(lambda n: _camera_move(sample(n - 1), sample(n)))
        self._last: tuple[int, _Background] | None = None

    def background(self, time: Fraction) -> _Background:
        """The background at a time, which is that of the last sample before it."""
        number = min(math.floor(time / self._interval), self._count - 1)
        if self._last is None or self._last[0] != number:
            self._last = number, self._background_at(number)
        return self._last[1]

    def activity(self, frame: Frame, time: Fraction) -> Activity:
        """What is going on in the frame that shows at a time."""
        background, picture = self.background(time), _thumbnail(frame)
        move = _camera_move(background.sample, picture)
        median = _aligned(background.median, move, picture)
        changed = _changed(picture, median)
        is_changed = cv2.LUT(changed, _IS_DISTINCT)
        if cv2.mean(is_changed)[0] > 255 * _LARGEST_SUBJECT:
            changed = is_changed = np.zeros_like(changed)
        contrast = _distance(picture, background.scenery)
        falls_short = cv2.subtract(_distance(median, background.scenery), contrast)
        has_come = cv2.min(is_changed, cv2.LUT(falls_short, _IS_SMALL))
        subject = _closed(_broad(has_come, _IS_SOME))
        return Activity(picture, cv2.dilate(changed, _AROUND), contrast, subject)

    def _background_at(self, number: int) -> _Background:
        # At the start of a clip there is no past, so later samples stand in.
        first = max(number - _SAMPLES + 1, 0)
        numbers = range(first, min(first + _SAMPLES, self._count))
        cameras = {first: _AT_REST}
        for each in numbers[1:]:
            cameras[each] = self._move_to(each) @ cameras[each - 1]
        target = self._sample(number)
        samples = [
            _aligned(self._sample(each), cameras[number] @ np.linalg.pinv(cameras[each]), target)
            for each in numbers
        ]
        channels = list(zip(*samples, strict=True))
        median = [_median(planes) for planes in channels]
        lowest, highest = (
            [reduce(pick, planes) for planes in channels] for pick in (cv2.min, cv2.max)
        )
        return _Background(target, median, _scenery(median, _distance(lowest, highest)))


def _thumbnail(frame: Frame) -> Thumbnail:
    shrink = math.ceil(min(frame.size) / _MOST_LINES)
    width, height = (side // shrink for side in frame.size)
    return FrameArrays(frame).ycc((width, height))


def _distance(first: Thumbnail, second: Thumbnail) -> Array:
    """The sum of the channels' differences."""
    return reduce(cv2.add, map(cv2.absdiff, first, second))


def _changed(picture: Thumbnail, background: Thumbnail) -> Array:
    """How far each of a picture's colours is from any that a background has within a pixel."""
    nearest = [
        cv2.min(cv2.max(plane, cv2.erode(behind, _AROUND)), cv2.dilate(behind, _AROUND))
        for plane, behind in zip(picture, background, strict=True)
    ]
    return cv2.medianBlur(_distance(picture, nearest), 3)


def _broad(levels: Array, table: Array) -> Array:
    """The broad shapes of a map: with soft edges, and no specks or small holes.

    `table` says how much a pixel counts, by how much of its neighbourhood is covered.
    """
    return cv2.LUT(blurred(levels, min(levels.shape) / 90), table)


def _closed(levels: Array) -> Array:
    """A map with its gaps filled, such as a face that is as dark as the tree behind it."""
    side = min(levels.shape) // 24 | 1
    return cv2.morphologyEx(levels, cv2.MORPH_CLOSE, np.ones((side, side), np.uint8))


def _scenery(picture: Thumbnail, change: Array) -> Thumbnail:
    """A wide blur of a picture, to which the parts that have changed add next to nothing."""
    size = change.shape[1], len(change)
    coarse = max(size[0] // 10, 1), max(size[1] // 10, 1)
    weight = (resized(cv2.dilate(change, _AROUND), coarse) < _DISTINCT) + np.float32(1e-3)

    def spread(values: Array) -> Array:
        return cv2.GaussianBlur(values, (0, 0), min(coarse) / 11)

    total = spread(weight)
    blurs = (spread(resized(plane, coarse) * weight) / total for plane in picture)
    return [resized(cv2.convertScaleAbs(blur), size) for blur in blurs]


def _median(pictures: Sequence[Array]) -> Array:
    """The median of each sample, by half a selection sort. NumPy's takes 30 times as long."""
    ordered, middle = list(pictures), len(pictures) // 2
    for low in range(middle + 1):
        for high in range(low + 1, len(ordered)):
            pair = ordered[low], ordered[high]
            ordered[low], ordered[high] = cv2.min(*pair), cv2.max(*pair)
    return ordered[middle]


def _camera_move(first: Thumbnail, second: Thumbnail) -> Array:
    """The 3×3 matrix by which the scene has moved from one thumbnail to another."""
    before, after = cv2.pyrDown(first[0]), cv2.pyrDown(second[0])
    points = (_POINTS * before.shape[::-1]).astype(np.float32)
    found, status, _ = cv2.calcOpticalFlowPyrLK(
        before, after, points, None, winSize=(11, 11), criteria=_SEARCH
    )
    is_found = status.ravel() > 0
    # On a plain backdrop only the subject can be followed, and that is no camera move.
    enough = len(points) / 4
    if is_found.sum() < enough:
        return _AT_REST
    pairs = 2 * points[is_found], 2 * found[is_found]
    move, agrees = cv2.estimateAffine2D(*pairs, ransacReprojThreshold=0.7, maxIters=200)
    if move is None or agrees.sum() < enough:
        return _AT_REST
    return np.vstack([move, (0, 0, 1)])


def _aligned(picture: Thumbnail, move: Array, target: Thumbnail) -> Thumbnail:
    """A picture moved onto another, which fills in whatever the camera has newly brought in."""
    height, width = picture[0].shape
    corners = np.array([[0, width, 0, width], [0, 0, height, height], [1, 1, 1, 1]])
    if np.abs(move @ corners - corners).max() < 0.5:
        return picture
    moved = cv2.merge(target)
    cv2.warpAffine(
        cv2.merge(picture), move[:2], (width, height), moved, borderMode=cv2.BORDER_TRANSPARENT
    )
    return cv2.split(moved)
