"""Boxes and text on a BGR image."""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from vfx.core.color import Array

Bgr = tuple[int, int, int]
BACKGROUND = (22, 19, 18)
PANEL = (38, 33, 31)
CONTROL = (70, 62, 58)
TEXT = (240, 236, 232)
DIM = (165, 156, 150)
ACCENT = (70, 190, 255)
BAR = (190, 130, 80)
ERROR = (60, 50, 170)
LINE_HEIGHT = 20
_FONT = cv2.FontFace("sans")


class Rect(NamedTuple):
    """A rectangle in the window's pixels."""

    x: int
    y: int
    width: int
    height: int

    @property
    def right(self) -> int:
        return self.x + self.width

    @property
    def bottom(self) -> int:
        return self.y + self.height

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    def contains(self, x: float, y: float) -> bool:
        return 0 <= x - self.x < self.width and 0 <= y - self.y < self.height

    def crop(self, image: Array) -> Array:
        """A view of the image's pixels inside this rectangle."""
        return image[max(self.y, 0) : max(self.bottom, 0), max(self.x, 0) : max(self.right, 0)]


def fill(image: Array, rect: Rect, color: Bgr) -> None:
    if rect.width > 0 and rect.height > 0:
        cv2.rectangle(image, rect, color, cv2.FILLED)


@lru_cache(maxsize=2000)
def _coverage(text: str) -> Array:
    """How much of each pixel the letters cover, in an image that is one line high."""
    canvas = np.zeros((LINE_HEIGHT, 14 * len(text) + 4, 3), np.uint8)
    (end, _), _ = cv2.putText(canvas, text, (0, 15), (255, 255, 255), _FONT, 14, 450)
    return canvas[:, : end + 1, 0] / np.float32(255)


def width_of(text: str) -> int:
    return int(_coverage(text).shape[1])


def write(image: Array, text: str, rect: Rect, color: Bgr = TEXT, right: bool = False) -> None:
    """Draw one line in the middle of `rect`'s height, cut short if it does not fit."""
    text = " ".join(text.split())[:300]
    while len(text) > 1 and width_of(text) > rect.width:
        fitting_length = len(text) * rect.width // width_of(text)
        text = text[: min(len(text) - 2, fitting_length)] + "…"
    width = width_of(text)
    left = rect.right - width if right else rect.x
    top = rect.y + (rect.height - LINE_HEIGHT) // 2
    under = Rect(left, top, width, LINE_HEIGHT).crop(image)
    alpha = _coverage(text)[: len(under), : under.shape[1], None]
    under[:] = under + (np.array(color, np.float32) - under) * alpha


def wrap(text: str, width: int) -> list[str]:
    lines = [""]
    for word in text.split():
        if lines[-1] and width_of(f"{lines[-1]} {word}") > width:
            lines.append("")
        lines[-1] = f"{lines[-1]} {word}".strip()
    return lines


def outline(image: Array, corner: tuple[int, int], opposite: tuple[int, int]) -> None:
    cv2.rectangle(image, corner, opposite, ACCENT, 2)


def diamond(image: Array, x: int, y: int, color: Bgr) -> None:
    corners = np.array([(x - 4, y), (x, y - 4), (x + 4, y), (x, y + 4)])
    cv2.fillConvexPoly(image, corners, color, cv2.LINE_AA)
