"""From the networks' coarse, restless masks to steady mattes with a fine edge.

A mask is first averaged with those of the frames before and after it, which optical flow brings
into line. A guided filter (He, Sun and Tang) then draws its edge to the picture's own.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from vfx.analysis.people.networks import Pose
from vfx.analysis.people.pictures import UprightFrame, pixel_grid, resampled
from vfx.analysis.people.sightings import Patch
from vfx.analysis.people.tracking import ABSENT, Tracklet
from vfx.core.color import Array
from vfx.core.reshape import Size
from vfx.effects.imaging.canvas import to_bytes

# Lengths in pixels here are of a window, which has about this many along its person's crop.
_CROP_PIXELS = 448
_LEAST_LINES = 360  # for a close-up, whose crop is far larger than the picture
_WINDOW_MARGIN = 14
_LEAST_SIDE = 48  # that optical flow works on
_MEMORY = 0.9  # the weight of each further frame, against the one before
_MISMATCH = 16  # in 8-bit codes: a neighbour that differs by more than this hardly counts
_GUIDE_RADIUS = 6
_GUIDE_NOISE = 2e-4  # a variance
_SPECK_AREA = 60
_SMOOTHING = 1.4  # the Gaussian that takes the picture's grain out of the line
_SOFT_EDGE = 1.6  # in pixels of the matte


class _Window(NamedTuple):
    """The part of one frame that is around a person."""

    grid: Array
    guide: Array  # its 8-bit Y, Cr and Cb
    mask: Array  # the chance that each pixel is of the person

    @property
    def size(self) -> Size:
        return self.mask.shape[1], len(self.mask)


def mattes(
    tracklet: Tracklet, pictures: Sequence[UprightFrame], size: Size, on_step: Callable[[], None]
) -> Iterator[tuple[int, Patch]]:
    """Yield each frame on which a person shows, with their part of a matte of `size`."""
    side = np.median([pose.next_crop.side for pose in tracklet.values()])
    lines = max(round(_CROP_PIXELS / side), _LEAST_LINES)
    windows = {index: _window(pose, pictures[index], lines) for index, pose in tracklet.items()}
    shown = {index: window for index, window in windows.items() if window}
    from_before = list(_carried(shown.values()))
    from_after = _carried(reversed(shown.values()))
    for (index, window), after in zip(reversed(shown.items()), from_after, strict=True):
        on_step()
        total, weight = cv2.split(from_before.pop() + after)
        steady = (window.mask + total) / (1 + weight)
        if patch := _refined(window._replace(mask=steady), pictures[index].aspect, size):
            yield index, patch


def _window(pose: Pose, picture: UprightFrame, lines: int) -> _Window | None:
    """The window around a pose, for a picture that is `lines` high. None if it is out of shot."""
    rows, columns = np.nonzero(pose.logits[::2, ::2] > -2)
    if not len(rows):
        return None
    places = lines * np.c_[2 * columns, 2 * rows, np.ones(len(rows))] @ pose.grid[:2].T
    whole = np.array([round(picture.aspect * lines), lines])
    first = np.maximum(places.min(axis=0).astype(int) - _WINDOW_MARGIN, 0)
    last = np.minimum(places.max(axis=0).astype(int) + _WINDOW_MARGIN, whole)
    if (last <= first).any():
        return None
    width, height = np.maximum(last - first, _LEAST_SIDE).tolist()
    grid = pixel_grid(first[0] / lines, first[1] / lines, 1 / lines, 1 / lines)
    rgb = resampled(picture.rgb, picture.grid(picture.rgb), grid, (width, height))
    logits = resampled(pose.logits, pose.grid, grid, (width, height), ABSENT)

    # The model sees black beyond the picture, and ends a person just short of the border.
    inset = min(math.ceil(1.5 * math.hypot(*pose.grid[:2, 0]) * lines), 8)
    columns, rows = (
        np.clip(np.arange(length) + start, inset, end - 1 - inset) - start
        for length, start, end in zip((width, height), first, whole, strict=True)
    )
    logits = logits.take(rows, axis=0, mode="clip").take(columns, axis=1, mode="clip")
    mask = 1 / (1 + cv2.exp(-logits.clip(ABSENT, -ABSENT)))
    guide = cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb)
    if lines > len(picture.rgb):
        guide[..., 0] = resampled(picture.luma, picture.grid(picture.luma), grid, (width, height))
    return _Window(grid, guide, mask)


def _carried(windows: Iterable[_Window]) -> Iterator[Array]:
    """For each window, the weighted sum of the masks before it, and the sum of those weights."""
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    flow.setFinestScale(1)
    falloff = np.exp(-((np.arange(256) / _MISMATCH) ** 2)).astype(np.float32)
    last: tuple[_Window, Array] | None = None
    for window in windows:
        if last is None:
            carried = np.zeros((*window.mask.shape, 2), np.float32)
        else:
            previous, sums = last
            places = _places_in(previous, window, flow)
            seen = cv2.remap(previous.guide, places, None, cv2.INTER_LINEAR)
            mismatch = cv2.transform(cv2.absdiff(seen, window.guide), np.ones((1, 3)))
            trust = cv2.LUT(cv2.GaussianBlur(mismatch, (7, 7), 1.5), falloff)
            sums = cv2.merge([previous.mask, np.ones_like(previous.mask)]) + _MEMORY * sums
            moved = cv2.remap(sums, places, None, cv2.INTER_LINEAR)
            carried = moved * cv2.merge([trust, trust])
        last = window, carried
        yield carried


def _places_in(other: _Window, window: _Window, flow: cv2.DISOpticalFlow) -> Array:
    """For each pixel of a window, the column and row at which another shows the same thing."""
    luma = cv2.extractChannel(window.guide, 0)
    aligned = resampled(cv2.extractChannel(other.guide, 0), other.grid, window.grid, window.size)
    places: Array = flow.calc(luma, aligned, None)  # type: ignore[call-overload]
    left, top = (np.linalg.inv(other.grid) @ window.grid)[:2, 2]
    places[..., 0] += np.arange(window.size[0], dtype=np.float32) + np.float32(left)
    places[..., 1] += np.arange(window.size[1], dtype=np.float32)[:, None] + np.float32(top)
    return places


def _refined(window: _Window, aspect: float, size: Size) -> Patch | None:
    """A window's mask as a patch of a matte of `size`, or None if nothing is left of it."""
    channels = [channel * np.float32(1 / 255) for channel in cv2.split(window.guide)]
    gains, offset = _fit(channels, _without_specks(window.mask))
    fitted = offset + sum(gain * channel for gain, channel in zip(gains, channels, strict=True))
    fitted = cv2.GaussianBlur(fitted, (0, 0), _SMOOTHING)
    x, y, width, height = cv2.boundingRect((fitted > 0.5).view(np.uint8))
    if not width:
        return None

    pixel = np.array([aspect / size[0], 1 / size[1]])
    corners = np.array([[x - 3, y - 3, 1], [x + width + 2, y + height + 2, 1]]) @ window.grid[:2].T
    (left, top), (right, bottom) = np.rint(corners / pixel).clip(0, size).astype(int).tolist()
    if right <= left or bottom <= top:
        return None
    grid, patch_size = pixel_grid(*pixel * (left, top), *pixel), (right - left, bottom - top)

    # Dividing by the slope gives the distance to the edge. That can be enlarged to any size with
    # no steps, and makes the edge equally soft all round.
    slope = cv2.magnitude(*(cv2.Sobel(fitted, -1, *axis, scale=1 / 8) for axis in ((1, 0), (0, 1))))
    zoom = float(window.grid[1, 1] * size[1])
    distance = zoom * (fitted - 0.5) / np.maximum(slope, 0.03)
    enlarged = resampled(distance, window.grid, grid, patch_size)
    return Patch(left, top, to_bytes(enlarged, 255 / _SOFT_EDGE, 127.5))


def _without_specks(mask: Array) -> Array:
    """A mask with no tiny islands or holes, each of which would get an outline."""
    contours, _ = cv2.findContours(
        (mask > 0.5).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE
    )
    cleaned = mask.copy()
    for contour in contours:
        area = cv2.contourArea(contour, oriented=True)  # a hole's is positive
        if abs(area) < _SPECK_AREA:
            for thickness in (cv2.FILLED, 3):
                cv2.drawContours(cleaned, [contour], 0, (float(area > 0),), thickness)
    return cleaned


def _fit(channels: Sequence[Array], mask: Array) -> tuple[list[Array], Array]:
    """The gains and the offset with which three channels best match the mask around each pixel."""

    def mean(image: Array) -> Array:
        return cv2.blur(image, (2 * _GUIDE_RADIUS + 1,) * 2)

    means, mask_mean = list(map(mean, channels)), mean(mask)

    def covariance(i: int, j: int) -> Array:
        noise = _GUIDE_NOISE if i == j else 0
        return np.asarray(mean(channels[i] * channels[j]) - means[i] * means[j] + noise)

    # The channels' covariance is [[a, b, c], [b, d, e], [c, e, f]]. Cramer's rule inverts it.
    a, b, c, d, e, f = (covariance(i, j) for i in range(3) for j in range(i, 3))
    cofactors = [
        [d * f - e * e, c * e - b * f, b * e - c * d],
        [c * e - b * f, a * f - c * c, b * c - a * e],
        [b * e - c * d, b * c - a * e, a * d - b * b],
    ]
    determinant = a * cofactors[0][0] + b * cofactors[0][1] + c * cofactors[0][2]
    with_mask = [mean(channels[i] * mask) - means[i] * mask_mean for i in range(3)]
    gains = [sum(row[i] * with_mask[i] for i in range(3)) / determinant for row in cofactors]
    offset = mask_mean - sum(gains[i] * means[i] for i in range(3))
    return list(map(mean, gains)), mean(offset)
