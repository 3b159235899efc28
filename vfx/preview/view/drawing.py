"""Boxes and text on a BGR image."""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from vfx.core.color import Array

Bgr = tuple[int, int, int]
BACK, PANEL, TRACK = (22, 19, 18), (38, 33, 31), (70, 62, 58)
TEXT, DIM, ACCENT, BAR, ALARM = (
    (240, 236, 232),
    (165, 156, 150),
    (70, 190, 255),
    (190, 130, 80),
    (60, 50, 170),
)
LINE = 20  # the height of a line of text
_FONT = cv2.FontFace("sans")


class Rect(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    def holds(self, x: float, y: float) -> bool:
        return 0 <= x - self.x < self.width and 0 <= y - self.y < self.height

    def of(self, image: Array) -> Array:
        top, left = max(self.y, 0), max(self.x, 0)
        return image[top : max(self.y + self.height, 0), left : max(self.x + self.width, 0)]


def fill(image: Array, rect: Rect, color: Bgr) -> None:
    if rect.width > 0 and rect.height > 0:
        cv2.rectangle(image, rect, color, cv2.FILLED)


@lru_cache(maxsize=2000)
def _lettering(text: str) -> Array:
    """Its coverage, one line high."""
    cover = np.zeros((LINE, 14 * len(text) + 4, 3), np.uint8)
    (end, _), _ = cv2.putText(cover, text, (0, 15), (255, 255, 255), _FONT, 14, 450)
    return cover[:, : end + 1, 0] / np.float32(255)


def width_of(text: str) -> int:
    return int(_lettering(text).shape[1])


def write(image: Array, text: str, rect: Rect, color: Bgr = TEXT, right: bool = False) -> None:
    """One line in the middle of `rect`'s height, cut short if it does not fit."""
    text = " ".join(text.split())[:300]
    while len(text) > 1 and width_of(text) > rect.width:
        text = text[: min(len(text) - 2, len(text) * rect.width // width_of(text))] + "…"
    cover = _lettering(text)
    left = rect.x + (rect.width - cover.shape[1]) * right
    under = Rect(left, rect.y + (rect.height - LINE) // 2, cover.shape[1], LINE).of(image)
    share = cover[: len(under), : under.shape[1], None]
    under[:] = under + (np.array(color, np.float32) - under) * share


def wrapped(text: str, width: int) -> list[str]:
    lines = [""]
    for word in text.split():
        if lines[-1] and width_of(f"{lines[-1]} {word}") > width:
            lines.append("")
        lines[-1] = f"{lines[-1]} {word}".strip()
    return lines


def outline(image: Array, corners: list[int]) -> None:
    cv2.rectangle(image, corners[:2], corners[2:], ACCENT, 2)


def diamond(image: Array, x: int, y: int, color: Bgr) -> None:
    corners = np.array([(x - 4, y), (x, y - 4), (x + 4, y), (x, y + 4)])
    cv2.fillConvexPoly(image, corners, color, cv2.LINE_AA)
