"""Finding the pixels of one colour: a green screen, or a drawing's flat fill."""

import cv2
import numpy as np

from vfx.core.color import Array
from vfx.core.frame import Frame, per_frame
from vfx.core.reshape import Size, resized
from vfx.effects.filters import ChromaKey
from vfx.effects.imaging.canvas import FrameArrays, to_bytes
from vfx.values.units import Rgba

# Shadows on a screen change its brightness far more than its colour.
WEIGHTS = (0.35, 1, 1)


def _distance(channels: list[Array], key: Array | tuple[float, ...]) -> Array:
    """From each pixel to the key, from 0 to about 255."""
    total = np.zeros(channels[0].shape, np.float32)
    for channel, level, weight in zip(channels, key, WEIGHTS, strict=True):
        total += cv2.LUT(channel, ((np.arange(256) - level) * weight).astype(np.float32) ** 2)
    return np.asarray(cv2.sqrt(total))


@per_frame
def find_backdrop(frame: Frame, key: Rgba) -> ChromaKey:
    """No filmed screen is pure green, so take the picture's own colour of the key's hue."""
    canvas = FrameArrays(frame)
    wanted = canvas.ycc_of(key)
    channels = canvas.ycc(canvas.size)
    if not frame.color.yuv and (_distance(channels, wanted) < 2).mean() > 0.02:
        return ChromaKey(tuple(wanted), 0.02)
    pixels = np.dstack(channels)[::4, ::4].reshape(-1, 3).astype(np.float32)
    hue, chroma = wanted[1:] - 128, pixels[:, 1:] - 128
    vividness = np.linalg.norm(chroma, axis=1)
    alike = (chroma @ hue > 0.9 * vividness * np.linalg.norm(hue)) & (vividness > 20)
    if alike.mean() < 0.02:
        return ChromaKey(tuple(wanted), 0.1)
    found = np.median(pixels[alike], axis=0)
    return ChromaKey(tuple(found), float(np.linalg.norm(found[1:] - 128)) / 255 * 0.65)


def reach_of(tolerance: float) -> float:
    """A tolerance as a distance in 8-bit codes, which is never less than their rounding."""
    return max(tolerance * 255, 1.5)


def key_size(frame: Frame) -> Size:
    """The size at which a backdrop is keyed, which is no finer than the frame's colour."""
    (width, height), shrink = frame.square_size, min(frame.color.subsampling)
    return -(-width // shrink), -(-height // shrink)


def subject_of(canvas: FrameArrays, key: ChromaKey) -> Array:
    """255 where the picture is not the backdrop, passing 128 at the key's tolerance."""
    reach = reach_of(key.tolerance)
    # The squares of distances are added up as bytes, which end where the subject is solid.
    farthest, codes = 1.25 * reach, np.arange(256)
    channels = canvas.ycc(key_size(canvas.frame))
    total = np.zeros_like(channels[0])
    for channel, level, weight in zip(channels, key.ycc, WEIGHTS, strict=True):
        squares = to_bytes(((codes - level) * weight / farthest) ** 2, 255)
        total = cv2.add(total, cv2.LUT(channel, squares))
    distances = farthest * np.sqrt(codes / 255)
    gain = 255 / (0.5 * reach)
    return resized(cv2.LUT(total, to_bytes(distances, gain, 128 - gain * reach)), canvas.size)


@per_frame
def fill_of(frame: Frame, key: Rgba, tolerance: float) -> Array:
    """How much of each pixel is the key colour."""
    canvas = FrameArrays(frame)
    channels, wanted = canvas.ycc(frame.size), canvas.ycc_of(key)
    distance = _distance(channels, wanted)
    visible = frame.opacity > 0 if frame.alpha else True
    fill = np.where((distance <= reach_of(tolerance)) & visible, 255, 0).astype(np.uint8)
    if not fill.any():
        return fill

    # A pixel at the rim is part key if it lies on the line from the key to a neighbour's colour.
    rows, columns = np.nonzero((cv2.dilate(fill, np.ones((5, 5), np.uint8)) > fill) & visible)
    steps = np.mgrid[-1:2, -1:2].reshape(2, 1, 9)
    around = (
        np.clip(rows[:, None] + steps[0], 0, len(fill) - 1),
        np.clip(columns[:, None] + steps[1], 0, fill.shape[1] - 1),
    )
    farthest = np.arange(len(rows)), distance[around].argmax(axis=1)
    other = np.stack([channel[around][farthest] for channel in channels], 1).astype(np.float32)
    mixed = np.stack([channel[rows, columns] for channel in channels], 1) - other
    line = wanted - other
    fraction = (mixed * line).sum(1) / np.maximum((line * line).sum(1), 1)
    on_line = np.linalg.norm(mixed - fraction[:, None] * line, axis=1) < 4 + 24 * fraction
    fill[rows, columns] = np.clip(fraction * on_line * 255, 0, 254)
    return fill
