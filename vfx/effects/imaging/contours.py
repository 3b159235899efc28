"""The geometry of outlines: what lies near a subject, and where a picture's edges are."""

import math

import cv2
import numpy as np

from vfx.core.color import Array
from vfx.core.reshape import resized
from vfx.effects.imaging.canvas import Canvas, blurred, to_bytes
from vfx.effects.moment import Moment

_METRICS = {"round": cv2.DIST_L2, "square": cv2.DIST_C, "diamond": cv2.DIST_L1}
_EDGE_HEIGHT = (
    540  # edges are found at no more than this height, so that any footage gives like lines
)


def lines(subject: Array, now: Moment) -> dict[str, Array]:
    """How much of each pixel an outline covers: `outer` around the subject, `inner` on it."""
    smooth = is_soft(subject) if now.antialias is None else now.antialias
    level = 127 if now.source == "edges" else min(now.threshold * 255, 254.5)
    body = subject if smooth else _above(subject, level)
    if now.source == "edges":  # the ink found is already the line for a width of 1
        line = to_bytes(body, min(now.width, 1))
        if now.width > 1:
            line = cv2.max(line, _near(subject, level, now.width - 1, now.shape, smooth))
        return {"outer": _glowing(line, now.glow)}

    half = now.width / 2 if smooth else math.ceil(now.width / 2)
    outward = {"outside": now.width, "inside": 0, "middle": min(half, now.width)}[now.position]
    layers = {"outer": np.zeros_like(subject)}
    if outward or now.glow:
        line = _glowing(_near(subject, level, outward, now.shape, smooth), now.glow)
        # Behind a soft sprite the line goes on, or the backdrop would show between the two.
        whole = smooth and now.behind and not now.knockout
        layers["outer"] = line if whole else cv2.min(line, 255 - body)
        if now.behind and max(line[[0, -1]].max(), line[:, [0, -1]].max()) > 127:
            border = _above(subject, level)
            x, y, width, height = cv2.boundingRect(border)
            if min(x, y, border.shape[1] - x - width, len(border) - y - height) < int(outward):
                now.notes.append("the picture's border cuts the outline off. Add --pad.")
    if now.width > outward:
        # A sprite ends at the picture's border, but a filmed subject goes on past it.
        framed = np.pad(subject, 4) if now.behind else np.pad(subject, 4, mode="edge")
        inner = _near(255 - framed, 254.9 - level, now.width - outward, now.shape, smooth)
        inner = inner[4:-4, 4:-4]
        layers["inner"] = inner if smooth and now.behind else cv2.min(inner, body)
    return layers


def _glowing(line: Array, reach: float) -> Array:
    return cv2.max(line, to_bytes(blurred(line, reach / 2.5), 1.6)) if reach else line


def is_soft(matte: Array) -> bool:
    """Whether most of the subject's border is partly covered."""
    present = (matte > 4).astype(np.uint8)
    border = matte[present > cv2.erode(present, np.ones((3, 3), np.uint8))]
    return bool(border.size and (border < 250).mean() > 0.5)


def _near(subject: Array, level: float, reach: float, shape: str, smooth: bool) -> Array:
    """How much of each pixel is within `reach` pixels of where `subject` is above `level`."""
    covered = np.zeros_like(subject)
    x, y, width, height = cv2.boundingRect(_above(subject, level))
    if not width:
        return covered
    margin = math.ceil(reach) + 2
    window = np.s_[
        max(y - margin, 0) : y + height + margin, max(x - margin, 0) : x + width + margin
    ]
    part = subject[window]
    if not smooth:
        distance = _distance(part, level, shape)
        covered[window] = 255 - _above(distance, reach + 1e-3)
        return covered

    # A small picture is measured finer than its pixels; a wide line on a large one, coarser.
    scale = 3 if subject.size <= 600_000 else 0.5 if reach >= 2 else 1
    size = part.shape[1], part.shape[0]
    fine = max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)
    distance = _distance(resized(part, fine), level, shape, exact=reach * scale > 8)
    distance = resized(cv2.blur(distance, (3, 3)), size)
    edge = reach + 0.5 + 0.5 / scale
    covered[window] = to_bytes(distance, -255 / scale, 255 * edge)
    return covered


def _above(values: Array, level: float) -> Array:
    return np.asarray((values > level).view(np.uint8) * np.uint8(255))


def _distance(subject: Array, level: float, shape: str, exact: bool = True) -> Array:
    """Not `exact` is four times as fast, and off by up to 2%."""
    precision = (
        cv2.DIST_MASK_3 if shape != "round" else cv2.DIST_MASK_PRECISE if exact else cv2.DIST_MASK_5
    )
    return cv2.distanceTransform((subject <= level).view(np.uint8), _METRICS[shape], precision)


def edges(canvas: Canvas, threshold: float) -> Array:
    """Ink where brightness or colour changes fast: about three pixels wide, with soft sides."""
    width, height = canvas.size
    shrink = math.ceil(min(width, height) / _EDGE_HEIGHT)
    size = width // shrink, height // shrink
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    luma, blue, red = canvas.ycc(size)
    luma, blue, red = (
        cv2.morphologyEx(cv2.GaussianBlur(channel, (3, 3), 0), cv2.MORPH_GRADIENT, cross)
        for channel in (cv2.medianBlur(luma, 5), cv2.medianBlur(blue, 3), cv2.medianBlur(red, 3))
    )
    color = cv2.max(blue, red)
    steepness = cv2.max(luma, cv2.add(color, color))
    # Only the crest of a slope is inked, which keeps lines thin and busy texture clear.
    crest = cv2.morphologyEx(steepness, cv2.MORPH_TOPHAT, np.ones((3, 3), np.uint8))
    crest = cv2.add(crest, cv2.morphologyEx(steepness, cv2.MORPH_TOPHAT, np.ones((5, 5), np.uint8)))
    level = 4 + 34 * threshold
    ramp = np.clip((np.arange(256) - level) / level + 0.5, 0, 1)
    return resized(cv2.LUT(crest, np.rint(ramp * 255).astype(np.uint8)), canvas.size)
