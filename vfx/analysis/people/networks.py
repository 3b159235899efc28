"""MediaPipe's networks: one finds bodies, one reads a body from its crop, one mattes close-ups."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

import numpy as np

from vfx.analysis.people.models import DETECTOR, POSE_MODEL, SELFIE_MODEL
from vfx.analysis.people.pictures import Crop, UprightFrame
from vfx.core.color import Array
from vfx.core.errors import VfxError
from vfx.core.reshape import resized

POSE_PIXELS = 256
_SELFIE_PIXELS = 256
_DETECTOR_PIXELS = 224
_ANCHOR_LAYERS = ((28, 2), (14, 2), (7, 6))  # cells on a side, and anchors in each cell
_LANDMARKS = 33  # the next two points give the crop for the next frame
_LEAST_SCORE = 0.55
_loading = Lock()


class Detection(NamedTuple):
    """A possible person."""

    score: float
    face: Array  # its position
    crop: Crop


class Pose(NamedTuple):
    """What the pose model saw in one crop."""

    presence: float  # from 0 to 1: how sure it is that there is a person
    landmarks: Array  # for each of MediaPipe's 33: x, y, and the chance that it can be seen
    logits: Array  # an image that is positive on the person
    grid: Array  # the transform from that image's pixels to positions
    next_crop: Crop  # the one that fits this pose


class Networks:
    """The networks, for the use of one thread."""

    def __init__(self, files: dict[str, Path], cores: int = 1) -> None:
        """`cores` share each layer's outputs between them, which does not change the numbers."""
        self._detector = _load(files[DETECTOR], cores)
        self._pose_model = _load(files[POSE_MODEL], cores)
        self._selfie_model = _load(files[SELFIE_MODEL], cores)
        self._anchors = _anchors()

    def detect(self, picture: UprightFrame, tile: Crop) -> list[Detection]:
        """The people whose heads are in a tile, the surest first."""
        image = picture.cropped(tile, _DETECTOR_PIXELS)
        boxes, logits = _run(self._detector, image / np.float32(127.5) - 1)
        scores = _sigmoid(logits[:, 0])
        # Each row is the face's centre and size, the hips, and a point above the head.
        offsets = boxes.reshape(len(boxes), -1, 2) / _DETECTOR_PIXELS
        points = offsets + self._anchors[:, None]
        found = []
        left = np.flatnonzero(scores > _LEAST_SCORE)
        while len(left):
            best = left[scores[left].argmax()]
            distances = np.linalg.norm(points[left, 0] - points[best, 0], axis=1)
            is_same_face = distances <= abs(offsets[best, 1, 0]) / 2
            same = left[is_same_face]
            face, _, hips, top = tile.placed(np.average(points[same, :4], 0, scores[same]))
            found.append(Detection(float(scores[best]), face, Crop.around(hips, top)))
            left = left[~is_same_face]
        return found

    def pose(self, image: Array, crop: Crop) -> Pose:
        """Read the body in `image`, which shows `crop` in `POSE_PIXELS` on a side."""
        numbers, presence, logits, *_ = _run(self._pose_model, image / np.float32(255))
        rows = numbers.reshape(-1, 5)  # x, y, depth, and the logits of visibility and presence
        points = crop.placed(rows[:, :2] / POSE_PIXELS)
        landmarks = np.c_[points, _sigmoid(rows[:, 3])][:_LANDMARKS]
        next_crop = Crop.around(points[_LANDMARKS], points[_LANDMARKS + 1])
        return Pose(
            float(presence[0]), landmarks, logits[..., 0], crop.grid(POSE_PIXELS), next_crop
        )

    def close_up(self, picture: UprightFrame) -> Array:
        """Logits over the whole picture, which are positive on anything like a head and shoulders."""
        image = resized(picture.rgb, (_SELFIE_PIXELS, _SELFIE_PIXELS))
        [chances] = _run(self._selfie_model, image / np.float32(255))
        chances = chances[..., 0].clip(1e-4, 1 - 1e-4)
        return np.asarray(np.log(chances / (1 - chances)))


def _sigmoid(logits: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))


def _anchors() -> Array:
    """The place in its tile that each of the detector's rows is measured from."""
    layers = []
    for cells, count in _ANCHOR_LAYERS:
        rows, columns = np.mgrid[:cells, :cells].reshape(2, -1)
        layers.append(np.repeat((np.c_[columns, rows] + 0.5) / cells, count, axis=0))
    return np.concatenate(layers)


def _load(path: Path, cores: int) -> Any:
    try:
        from ai_edge_litert.interpreter import Interpreter
    except ImportError as error:
        raise VfxError(
            f"Finding people needs the package ai-edge-litert, which did not load ({error}). "
            "It has no build for Intel Macs or Windows on Arm. Give a matte file in place of person."
        ) from error
    with _loading, _without_stderr():
        network = Interpreter(model_content=path.read_bytes(), num_threads=cores)
        network.allocate_tensors()
    return network


@contextmanager
def _without_stderr() -> Iterator[None]:
    """LiteRT announces itself on standard error, and has no setting to stop that."""
    try:
        original = os.dup(2)
    except OSError:  # a program with no console has none
        yield
        return
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(original, 2)
        os.close(original)


def _run(network: Any, image: Array) -> list[Array]:
    network.set_tensor(network.get_input_details()[0]["index"], image[None])
    network.invoke()
    return [network.get_tensor(output["index"])[0] for output in network.get_output_details()]
