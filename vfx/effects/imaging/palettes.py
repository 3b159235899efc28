"""Where a palette's colours come from: a .hex or .gpl file, a picture, or the source itself."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from vfx.core.color import Array
from vfx.core.errors import TimelineError, brief, located
from vfx.core.files import read_text
from vfx.core.frame import Frame, per_frame
from vfx.core.reshape import full_chroma
from vfx.effects.imaging.cached import until_changed
from vfx.values.colors import MOST_COLORS, hex_color
from vfx.values.units import Rgba

_MOST_BYTES = 1_000_000
_SAMPLED = 20_000  # pixels of each frame, from which colours are chosen
_ROUNDS = 12
# How much more a difference of hue counts than one of brightness. Unweighted, k-means spends its
# colours on shades of the largest areas, and skin takes the colour of the leaves beside it.
_CHROMA_WEIGHT = 2.5
_WEIGHTING = _CHROMA_WEIGHT * np.eye(3) + (1 - _CHROMA_WEIGHT) / 3  # which leaves greys as they are
_GPL_HEADER = re.compile(r"(?i)GIMP Palette|(Name|Columns|Channels)\s*:.*|#.*")


@until_changed
def read_palette(path: Path) -> list[Rgba]:
    """The colours of a .hex or a .gpl file."""
    is_gpl = path.suffix.lower() == ".gpl"
    # A name or a comment may be in any encoding.
    lines = read_text(path, _MOST_BYTES, errors="replace").splitlines()
    has_alpha = any(re.fullmatch(r"(?i)\s*Channels\s*:\s*RGBA\s*", line) for line in lines)
    colors: list[Rgba] = []
    for number, line in enumerate(map(str.strip, lines), 1):
        with located(f"{path}, line {number}"):
            if not is_gpl:
                without_comment = re.split(";|//", line)[0]
                colors += map(_hex_color, without_comment.replace(",", " ").split())
            elif line and not _GPL_HEADER.fullmatch(line):
                colors.append(_gpl_color(line, has_alpha))
    return _checked(colors, str(path))


def _hex_color(word: str) -> Rgba:
    color = hex_color(word)
    if color is None:
        raise TimelineError(f"{brief(word)} is not a colour. Give one on each line, as in ff8800.")
    return color


def _gpl_color(line: str, has_alpha: bool) -> Rgba:
    """Aseprite writes a fourth number, for alpha. A name may follow the numbers."""
    count = 4 if has_alpha else 3
    words = line.split()[:count]
    if len(words) < count or not all(re.fullmatch("[0-9]{1,3}", w) and int(w) < 256 for w in words):
        raise TimelineError(
            f"{brief(line)} is not a colour. Give {count} numbers from 0 to 255, with spaces between."
        )
    return Rgba(*[*(int(word) / 255 for word in words), 1.0][:4])


@per_frame
def colors_in(picture: Frame) -> list[Rgba]:
    """Each colour that an RGB picture has, such as a strip of swatches."""
    pixels = picture.with_alpha().planes[0].reshape(-1, 4)
    visible = np.ascontiguousarray(pixels[pixels[:, 3] > 0, :3])
    # A photo shows in a few of its pixels that it has too many colours.
    for some in (visible[:: max(len(visible) // _SAMPLED, 1)], visible):
        starts_run = np.r_[True, (some[1:] != some[:-1]).any(axis=1)][: len(some)]
        distinct = np.unique(some[starts_run], axis=0)[: MOST_COLORS + 1] / picture.color.peak
        colors = [Rgba(red, green, blue, 1.0) for red, green, blue in distinct.tolist()]
        if len(colors) > MOST_COLORS:
            break
    return _checked(colors, "the picture")


def _checked(colors: Sequence[Rgba], what: str) -> list[Rgba]:
    visible = list(dict.fromkeys(color._replace(a=1.0) for color in colors if color.a))
    if not visible:
        raise TimelineError(f"{what} has no colours in it.")
    if len(visible) > MOST_COLORS:
        raise TimelineError(
            f"{what} has more than {MOST_COLORS} colours, which is the limit. Use a palette that "
            "was saved without loss, as a PNG is, or give a count."
        )
    return visible


@lru_cache(maxsize=32)
def usual_gap(colors: tuple[tuple[float, ...], ...]) -> float:
    """The median gap between a colour and its nearest neighbour, in their most different channel."""
    rgb = np.array(colors)[:, :3]
    gaps = np.sort(np.abs(rgb[:, None] - rgb).max(axis=2), axis=1)
    return min(float(np.sort(gaps[:, 1])[len(rgb) // 2]), 1.0) if len(rgb) > 1 else 0.0


def chosen_from(frames: Sequence[Frame], count: int) -> list[tuple[float, ...]]:
    """Up to `count` colours that stand for some frames, in their own RGB, by k-means."""
    pixels = np.concatenate([_sampled(frame) for frame in frames])
    colors, uses = np.unique(pixels, axis=0, return_counts=True)
    if not len(colors):
        return [(0.0, 0.0, 0.0)]
    if len(colors) <= count:
        return list(map(tuple, colors.tolist()))

    # Close colours are pooled, and a pool counts for less than its area, so that a small bright
    # thing gets a colour of its own beside a wide sky.
    _, pool = np.unique(np.rint(colors * 31) @ (1, 256, 65536), return_inverse=True)
    if pool.max() >= 2 * count:
        colors, uses = _means(colors, uses, pool), np.bincount(pool, uses)
    weights = np.sqrt(uses)
    centers = _means(colors, weights, _clusters(colors @ _WEIGHTING, weights, count))
    return list(map(tuple, (np.rint(centers * 255) / 255).tolist()))


def _clusters(points: Array, weights: Array, count: int) -> Array:
    """The number of each point's cluster, by k-means from seeds that lie far apart."""
    centers = points[[np.argmax(weights)]]
    gaps = np.full(len(points), np.inf)
    while len(centers) < count:
        gaps = np.minimum(gaps, ((points - centers[-1]) ** 2).sum(axis=1))
        centers = np.vstack([centers, points[np.argmax(weights * gaps)]])
    for _ in range(_ROUNDS):
        closeness = points @ centers.T - (centers**2).sum(axis=1) / 2
        _, nearest = np.unique(closeness.argmax(axis=1), return_inverse=True)
        centers = _means(points, weights, nearest)
    return nearest


def _means(colors: Array, weights: Array, groups: Array) -> Array:
    sums = [np.bincount(groups, weights * channel) for channel in colors.T]
    return np.asarray((sums / np.bincount(groups, weights)).T)


def _sampled(frame: Frame) -> Array:
    """The RGB of some of a frame's visible pixels, with white at 1."""
    stride = math.ceil(math.sqrt(math.prod(frame.size) / _SAMPLED))
    color, planes = frame.color, [plane[::stride, ::stride] for plane in full_chroma(frame).planes]
    samples = np.dstack(planes).reshape(planes[0].shape[0] * planes[0].shape[1], -1)
    if frame.alpha:
        samples = samples[samples[:, 3] > color.peak / 2]
    rgb = np.c_[samples[:, :3], np.ones(len(samples))] @ color.samples_to_rgb().T
    return np.asarray(rgb.clip(0, 1 / color.white))
