"""Making the picture between two frames, from the optical flow between them."""

from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np

from vfx.core.color import Array
from vfx.core.frame import Frame, per_frame
from vfx.core.reshape import Size, resized
from vfx.effects.imaging.canvas import FrameArrays, to_bytes
from vfx.effects.imaging.mixing import PixelBox, mixed

_LINES = 270  # on the shorter side of the pictures that flow is found on
_LEAST_SIDE = 32  # that OpenCV's DIS takes
_MISMATCH_SIGMA = 2  # pixels of those pictures, over which a mismatch is averaged
_NOISE = 0.5  # levels of 255
_LEAST_CHANGE = 2  # likewise, that is taken for motion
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
        grey = FrameArrays(frame).channel(0, size)
    if not frame.alpha:
        return grey.copy()  # which may be the frame's own plane, and would keep that alive
    # Black must still differ from nothing.
    visible = to_bytes(grey, 0.75, 64)
    return cv2.multiply(visible, resized(FrameArrays(frame).alpha(), size), scale=1 / 255)


def _flow(first: Array, second: Array) -> Array:
    """For each pixel of one picture, the offset to where it is in the other."""
    finder = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    finder.setFinestScale(0)
    finder.setVariationalRefinementIterations(0)  # which doubles the time, and gains nothing here
    return np.asarray(finder.calc(first, second, None))  # type: ignore[call-overload]


def _read_at(image: Array, offsets: Array, interpolation: int = cv2.INTER_LINEAR) -> Array:
    """The image with each pixel read from so far away."""
    flags = interpolation | cv2.WARP_RELATIVE_MAP
    return cv2.remap(image, offsets, None, flags, borderMode=cv2.BORDER_REPLICATE)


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
    def change(self) -> Array:
        """How badly the two fit, around each small pixel, if nothing has moved."""
        return _mismatch(*self.greys)

    @cached_property
    def boxes(self) -> list[PixelBox]:
        """The parts of the picture in which anything has changed, with a margin."""
        side = min(self.change.shape) // 16 * 2 + 1
        is_changed = (self.change > _LEAST_CHANGE).view(np.uint8)
        return PixelBox.side_by_side(cv2.dilate(is_changed, np.ones((side, side))), self.first)

    @cached_property
    def is_cut(self) -> bool:
        """Whether much has changed, and next to none of it can be followed there and back."""
        first, second = self.greys
        changed = self.change > 2 * _LEAST_CHANGE
        if changed.mean() < 0.1:
            return False
        round_trip = self.forward + _read_at(self.backward, self.forward)
        is_astray = cv2.magnitude(*cv2.split(round_trip)) > len(first) / 135
        is_unlike = cv2.absdiff(first, _read_at(second, self.forward)) > 40
        return bool((is_astray | is_unlike)[changed].mean() > 0.85)


class Transition:
    """The pictures between the middle two of four frames."""

    def __init__(self, pairs: Sequence[FramePair], gaps: Sequence[float]) -> None:
        """`gaps` are the seconds that each of three pairs spans, or 0 for one past a clip's end."""
        self._before, self._pair, self._after = pairs
        self._gaps = gaps

    def at(self, share: float, crisp: bool = False) -> Frame:
        """The picture a share of the way through. `crisp` mixes no pixels, for pixel art."""
        pair = self._pair
        nearer = pair.first if share <= 0.5 else pair.second
        if pair.is_cut:
            return nearer
        if crisp:
            to_first, to_second, _ = self._offsets(share)
            offsets = to_first if nearer is pair.first else to_second
            return _moved(nearer, PixelBox(0, 0, *nearer.size), offsets, cv2.INTER_NEAREST)
        result = mixed(pair.first, pair.second, share)
        # A small sprite is drawn anew for each frame, and flow would only smear it.
        if not pair.boxes or min(result.size) <= _LEAST_SIDE:
            return result
        to_first, to_second, stillness = self._offsets(share)
        for box in pair.boxes:
            moved = _moved(pair.first, box, to_first), _moved(pair.second, box, to_second)
            weight = box.of_map(stillness, result.size)
            box.paste(mixed(mixed(*moved, share), box.crop(result), weight), result)
        return result

    def _offsets(self, share: float) -> tuple[Array, Array, Array]:
        """Where each small pixel is on the two frames, and how likely it is to be still after all."""
        pair = self._pair
        bend = self._acceleration * (share * (1 - share) / 2)

        def offsets(motion: Array) -> tuple[Array, Array]:
            return cv2.scaleAdd(motion, -share, bend), cv2.scaleAdd(motion, 1 - share, bend)

        # There are three guesses: each frame's own flow, and no motion. Each counts as it fits.
        guesses = _carried(pair.forward, share), -_carried(pair.backward, 1 - share)
        fits = [1 / _mismatch(*map(_read_at, pair.greys, offsets(each))) for each in guesses]
        stillness = 1 / (1 + pair.change * (fits[0] + fits[1]))
        return *offsets(cv2.blendLinear(*guesses, *fits)), to_bytes(stillness, 255)

    @cached_property
    def _acceleration(self) -> Array:
        """By how much the motion changes on the way, as far as the two frames agree on that."""
        pair, gaps = self._pair, self._gaps
        if not all(gaps):
            return np.zeros_like(pair.forward)

        def at_frame(inward: Array, outward: Array, outer_gap: float) -> Array:
            ratio = gaps[1] / outer_gap
            gain = 2 * ratio / (ratio + 1)
            change = cv2.addWeighted(inward, gain, outward, gain * ratio, 0)
            return _read_at(change, inward / -2)  # from where things are halfway

        first = at_frame(pair.forward, self._before.backward, gaps[0])
        second = at_frame(pair.backward, self._after.forward, gaps[2])
        # The median of the two and 0: the smaller if they have one sign, and else nothing.
        agreed = np.maximum(np.minimum(first, second), np.minimum(np.maximum(first, second), 0))
        return np.asarray(cv2.blur(agreed, (7, 7)) * _ACCELERATION_GAIN)


def _carried(flow: Array, share: float) -> Array:
    """A flow, moved from where things are on its own frame to where they are a share of the way."""
    return _read_at(flow, -share * flow)


def _mismatch(first: Array, second: Array) -> Array:
    difference = cv2.absdiff(first, second).astype(np.float32)
    return np.asarray(cv2.GaussianBlur(difference, (0, 0), _MISMATCH_SIGMA) + _NOISE)


def _moved(
    frame: Frame, box: PixelBox, offsets: Array, interpolation: int = cv2.INTER_LINEAR
) -> Frame:
    """A box of a frame, with each pixel read from an offset in the pixels of a small map."""
    height, width = offsets.shape[:2]
    maps: dict[tuple[int, int], Array] = {}
    planes = []
    for plane, shrink in zip(frame.planes, frame.shrinks, strict=True):
        if shrink not in maps:
            size, own = (plane.shape[1], len(plane)), box.shrunk(shrink)
            # They are to count the plane's samples, and from its corner and not the box's.
            to_plane = np.array([[size[0] / width, 0, own.left], [0, size[1] / height, own.top]])
            maps[shrink] = own.of_map(cv2.transform(offsets, to_plane), size)
        planes.append(_read_at(plane, maps[shrink], interpolation))
    return frame.with_planes(planes)
