"""Making the picture between two frames, from the optical flow between them."""

from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np

from vfx.core.color import Array
from vfx.core.frame import Frame, per_frame
from vfx.core.reshape import Size, resized
from vfx.effects.imaging.canvas import Canvas, to_bytes
from vfx.effects.imaging.mixing import mixed

_LINES = 270  # on the shorter side of the pictures that flow is found on
_LEAST_SIDE = 32  # that OpenCV's DIS takes
_MISMATCH_SIGMA = 2  # pixels of those pictures, over which a mismatch is averaged
_NOISE = 0.5  # levels of 255
# Of two estimates of acceleration the smaller is taken, which falls short of the truth on average.
_ACCELERATION_GAIN = 1.3


def _small_size(frame: Frame) -> Size:
    scale = min(_LINES / min(frame.size), 1)
    width, height = (max(round(side * scale), _LEAST_SIDE) for side in frame.size)
    return width, height


@per_frame
def _grey(frame: Frame) -> Array:
    """A small picture of a frame's brightness, on which what is transparent is black."""
    size = _small_size(frame)
    if frame.color.yuv:
        grey = to_bytes(resized(frame.planes[0], size), 255 / frame.color.peak)
    else:
        grey = Canvas(frame).ycc(size)[0]
    if not frame.alpha:
        return grey.copy()  # which may be the frame's own plane, and would keep that alive
    # Black must still differ from nothing.
    visible = to_bytes(grey, 0.75, 64)
    return cv2.multiply(visible, resized(Canvas(frame).alpha(), size), scale=1 / 255)


def _flow(first: Array, second: Array) -> Array:
    """For each pixel of one picture, the offset to where it is in the other."""
    finder = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    finder.setFinestScale(0)
    finder.setVariationalRefinementIterations(0)  # which doubles the time, and gains nothing here
    return finder.calc(first, second, None)


def _read_at(image: Array, offsets: Array, interpolation: int = cv2.INTER_LINEAR) -> Array:
    """The image with each pixel read from so far away."""
    flags = interpolation | cv2.WARP_RELATIVE_MAP
    return cv2.remap(image, offsets, None, flags, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload,no-any-return]


class FramePair:
    """Two progressive frames that follow each other. Flow is found when it is first needed."""

    def __init__(self, first: Frame, second: Frame) -> None:
        self.first, self.second = first, second
        self.greys = _grey(first), _grey(second)

    @cached_property
    def forward(self) -> Array:
        return _flow(*self.greys)

    @cached_property
    def backward(self) -> Array:
        return _flow(*self.greys[::-1])

    @cached_property
    def is_cut(self) -> bool:
        """Whether much has changed, and next to none of it can be followed there and back."""
        first, second = self.greys
        changed = cv2.blur(cv2.absdiff(first, second), (9, 9)) > 4
        if changed.mean() < 0.1:
            return False
        round_trip = self.forward + _read_at(self.backward, self.forward)
        is_astray = cv2.magnitude(*cv2.split(round_trip)) > len(first) / 135
        is_unlike = cv2.absdiff(first, _read_at(second, self.forward)) > 40
        return bool((is_astray | is_unlike)[changed].mean() > 0.85)


def in_between(
    pairs: Sequence[FramePair], gaps: Sequence[float], share: float, crisp: bool = False
) -> Frame:
    """The picture a `share` of the way through the middle one of three pairs of frames.

    `gaps` are the seconds that each pair spans, and 0 for one that is past an end of the clip.
    The outer pairs show how the motion speeds up or turns. `crisp` is for pixel art.
    """
    pair = pairs[1]
    if pair.is_cut:
        return pair.first if share <= 0.5 else pair.second
    # Flow is known where things are on each frame, and is wanted where they are in between.
    to_first = _read_at(pair.forward, -share * pair.forward) * -share
    to_second = _read_at(pair.backward, (share - 1) * pair.backward) * (share - 1)
    bend = _acceleration(pairs, gaps, to_first, to_second) * (share * (1 - share) / 2)

    def mismatch(motion: Array) -> Array:
        first = _read_at(pair.greys[0], bend - share * motion)
        return _mismatch(first, _read_at(pair.greys[1], bend + (1 - share) * motion))

    # There are three guesses: each frame's own flow, and no motion. Each counts as it fits.
    motions = to_first / -share, to_second / (1 - share)
    fits = [1 / mismatch(motion) for motion in motions]
    fit_of_moving, fit_of_still = fits[0] + fits[1], 1 / _mismatch(*pair.greys)
    motion = cv2.blendLinear(*motions, *fits)
    first = _moved(pair.first, bend - share * motion, crisp)
    second = _moved(pair.second, bend + (1 - share) * motion, crisp)
    if crisp:
        return first if share <= 0.5 else second
    stillness = fit_of_still / (fit_of_moving + fit_of_still)
    return mixed(mixed(first, second, share), mixed(pair.first, pair.second, share), stillness)


def _mismatch(first: Array, second: Array) -> Array:
    difference = cv2.absdiff(first, second).astype(np.float32)
    return np.asarray(cv2.GaussianBlur(difference, (0, 0), _MISMATCH_SIGMA) + _NOISE)


def _acceleration(
    pairs: Sequence[FramePair], gaps: Sequence[float], to_first: Array, to_second: Array
) -> Array:
    """By how much the motion changes over the middle pair, as far as both its frames agree."""
    before, pair, after = pairs
    if not all(gaps):
        return np.zeros_like(to_first)

    def at_end(inward: Array, outward: Array, outer_gap: float) -> Array:
        ratio = gaps[1] / outer_gap
        gain = 2 * ratio / (ratio + 1)
        return cv2.addWeighted(inward, gain, outward, gain * ratio, 0)

    first = _read_at(at_end(pair.forward, before.backward, gaps[0]), to_first)
    second = _read_at(at_end(pair.backward, after.forward, gaps[2]), to_second)
    # The median of the two and 0: the smaller if they have one sign, and else nothing.
    agreed = np.maximum(np.minimum(first, second), np.minimum(np.maximum(first, second), 0))
    return np.asarray(cv2.blur(agreed, (7, 7)) * _ACCELERATION_GAIN)


def _moved(frame: Frame, offsets: Array, crisp: bool) -> Frame:
    """A frame with each pixel read from an offset, which is in the pixels of a small map."""
    height, width = offsets.shape[:2]
    maps: dict[Size, Array] = {}
    planes = []
    for plane in frame.planes:
        size = plane.shape[1], len(plane)
        if size not in maps:
            scaled = cv2.transform(offsets, np.diag([size[0] / width, size[1] / height]))
            maps[size] = cv2.resize(scaled, size)
        planes.append(_read_at(plane, maps[size], cv2.INTER_NEAREST if crisp else cv2.INTER_LINEAR))
    return frame.with_planes(planes)
