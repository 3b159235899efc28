"""Clips of coloured figures on grey, and networks that stand in for the models by seeing colour."""

from typing import NamedTuple

import cv2
import numpy as np
from kit import BT709, ffmpeg, texture

from vfx.analysis.people import models, people
from vfx.analysis.people.networks import POSE_PIXELS, Detection, Pose
from vfx.analysis.people.pictures import Crop

WIDTH, HEIGHT, RATE = 160, 90, 10
CHUNK = 6
RED, BLUE, GREEN = range(3)  # the detector takes anything green for a person too, wrongly
_COLORS = [(220, 30, 30), (30, 30, 220), (30, 220, 30)]
# MediaPipe's landmarks of a figure that faces the camera, in its heights from its middle.
_LANDMARKS = np.zeros((33, 2))
_LANDMARKS[:11] = 0, -0.4
_LANDMARKS[11:13] = 0, -0.25
_LANDMARKS[15:23:2], _LANDMARKS[16:23:2] = (0.1, 0), (-0.1, 0)
_LANDMARKS[27::2], _LANDMARKS[28::2] = (0.05, 0.45), (-0.05, 0.45)


class Figure(NamedTuple):
    """An upright ellipse. Its place is in fractions of the picture."""

    x: float
    y: float = 0.5
    height: float = 0.6
    color: int = RED

    def covers(self):
        rows, columns = np.mgrid[:HEIGHT, :WIDTH] + 0.5
        across = (columns - self.x * WIDTH) / (0.18 * self.height * HEIGHT)
        down = (rows - self.y * HEIGHT) / (0.5 * self.height * HEIGHT)
        return across**2 + down**2 < 1


def drawn(figures):
    """A picture of some figures, of which the last is in front."""
    pixels = np.repeat(texture(WIDTH, HEIGHT, 1) // 2 + 64, 3, axis=2)
    for figure in figures:
        pixels[figure.covers()] = _COLORS[figure.color]
    return pixels


def film(name, frames, options="-c:v ffv1 -pix_fmt yuv444p"):
    """A clip with a list of figures for each frame."""
    data = b"".join(drawn(figures).tobytes() for figures in frames)
    source = f"-f rawvideo -pix_fmt rgb24 -s {WIDTH}x{HEIGHT} -r {RATE} -i -"
    ffmpeg(f"{source} -vf scale=out_color_matrix=bt709 {BT709} {options} {name}", data)
    return name


def iou(found, truth):
    return np.count_nonzero(found & truth) / np.count_nonzero(found | truth)


def _blobs(image):
    """Each coloured patch's colour, pixels, and left, top, width and height."""
    for color, rgb in enumerate(_COLORS):
        near = cv2.inRange(image, tuple(c - 75 for c in rgb), tuple(c + 55 for c in rgb))
        x, y, width, height = cv2.boundingRect(near)
        if np.count_nonzero(near) > 0.002 * near.size:
            yield color, near > 0, (x, y, width, height)


class StandIn:
    """Like the real networks, it misses the small, and sees one person in each tile or crop."""

    def __init__(self, files, cores=1):
        pass

    def detect(self, picture, tile):
        found = []
        for color, _, (x, y, width, height) in _blobs(picture.cropped(tile, 48)):
            hips, top = tile.placed(
                np.array([[x + width / 2, y + height / 2], [x + width / 2, y]]) / 48
            )
            if height > 0.4 * 48:
                score = 0.6 if color == GREEN else 0.95
                found.append(Detection(score, 0.2 * hips + 0.8 * top, Crop.around(hips, top)))
        return sorted(found, key=lambda detection: -detection.score)[:1]

    def pose(self, image, crop):
        middle = POSE_PIXELS / 2
        blobs = sorted(_blobs(image), key=lambda blob: abs(blob[2][0] + blob[2][2] / 2 - middle))
        grid = crop.grid(POSE_PIXELS)
        if not blobs:
            return Pose(0.0, np.zeros((33, 3)), np.full(image.shape[:2], -9, "f"), grid, crop)
        color, covered, (x, y, width, height) = blobs[0]
        hips = np.array([x + width / 2, y + height / 2])
        points = crop.placed((hips + np.r_[_LANDMARKS, [[0, -0.5]]] * height) / POSE_PIXELS)
        landmarks = np.c_[points[:33], np.ones(33)]
        logits = np.where(covered, 9, -9).astype("f")
        presence = 0.2 if color == GREEN else 1.0
        return Pose(presence, landmarks, logits, grid, Crop.around(points[23], points[33]))


def stand_in(monkeypatch):
    """Make vfx find figures as people, in short chunks, with no model."""
    monkeypatch.setattr(people, "Networks", StandIn)
    monkeypatch.setattr(people, "CHUNK_FRAMES", CHUNK)
    monkeypatch.setattr("vfx.analysis.people.edges._CROP_PIXELS", 112)
    monkeypatch.setattr("vfx.analysis.people.edges._LEAST_LINES", HEIGHT)
    monkeypatch.setattr("vfx.analysis.people.edges._SMOOTHING", 0.5)
    monkeypatch.setattr(models, "HASHES", {})
    monkeypatch.delenv("VFX_MODELS", raising=False)
