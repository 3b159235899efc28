"""Finding everyone in a run of frames, and following each of them forward and backward.

The detector is slow and often wrong, so it searches only a few frames. The pose model must agree
with it before anyone counts as found, and then follows that person from frame to frame.
"""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import cv2
import numpy as np

from vfx.analysis.people.networks import POSE_PIXELS, Detection, Networks, Pose
from vfx.analysis.people.pictures import Crop, UprightFrame, pixel_grid, resampled
from vfx.core.color import Array
from vfx.core.reshape import Size, resized

Tracklet = dict[int, Pose]  # one person on consecutive frames, by the frame's place in the run

ABSENT = -12.0  # the logit of what lies outside a crop
_TILE_SIDES = (1.0, 0.6)  # the detector sees a person of about 0.4 of a tile's side, or more
_TILE_STEP = 0.8  # of a side
_MOST_TRACKLETS = 24
_MOST_CANDIDATES = 10  # on one frame
_SURE_SCORE = 0.8  # such a detection is tried before the other tiles are searched
_LEAST_FRAMES = 4
_EXTRA_SEARCHES = 3  # in one run, for people who were lost
_GRACE = 3  # frames for which a person may be unclear and not yet lost
# Two detections, the presence squared and the crispness, each from 0 to 1, must add up to this.
_LEAST_EVIDENCE = 2.75
_CLOSE_UP = (2.6, 3.6)  # the sides of a crop between which the selfie model takes over


def find_people(
    pictures: Sequence[UprightFrame],
    networks: Networks,
    search_every: int,
    on_step: Callable[[], None],
) -> list[Tracklet]:
    """Everyone in these frames. `on_step` is called for each pose that is read."""
    return _Search(pictures, networks, on_step).run(search_every)


class _Search:
    def __init__(
        self, pictures: Sequence[UprightFrame], networks: Networks, on_step: Callable[[], None]
    ) -> None:
        self._pictures = pictures
        self._networks = networks
        self._on_step = on_step
        self._tracklets: list[Tracklet] = []

    def run(self, search_every: int) -> list[Tracklet]:
        for shot in shots(self._pictures):
            count = math.ceil((len(shot) - 1) / search_every) + 1
            planned = sorted({round(at) for at in np.linspace(shot[0], shot[-1], count)})
            brief = set(planned[1:-1:2])  # these look only for the large, who cross a shot soonest
            waiting = deque(planned)
            searched, spare = set(waiting), _EXTRA_SEARCHES
            while waiting:
                at = waiting.popleft()
                for tracklet in self._search(
                    at, shot, _TILE_SIDES[:1] if at in brief else _TILE_SIDES
                ):
                    # Someone who was lost may be in plain sight, if the crop was at fault.
                    for index in (min(tracklet) - 1, max(tracklet) + 1):
                        if spare and index in shot and index not in searched:
                            waiting.append(index)
                            searched.add(index)
                            spare -= 1
        return [
            {index: self._with_close_up(index, tracklet[index]) for index in sorted(tracklet)}
            for tracklet in self._tracklets
        ]

    def _search(self, index: int, shot: range, sides: Sequence[float]) -> Iterator[Tracklet]:
        """Find and follow those on one frame who are not followed yet."""
        picture = self._pictures[index]
        every_tile = _tiles(picture.aspect, sides)
        waiting = deque(every_tile)
        found: list[Detection] = []
        tried: list[Detection] = []
        # The detector sees only the most striking person in a tile, so the known are painted out.
        rest = self._without_others(index)
        while len(tried) < _MOST_CANDIDATES and len(self._tracklets) < _MOST_TRACKLETS:
            best = max(found, key=lambda detection: detection.score, default=None)
            if waiting and (best is None or best.score < _SURE_SCORE):
                found += self._networks.detect(rest, waiting.popleft())
                continue
            if best is None:
                return
            found = [detection for detection in found if detection is not best]
            is_known = any(_covers(pose, best.face) for pose in self._others(index))
            if is_known or any(_misfit(other.crop, best.crop) < 0.08 for other in tried):
                continue
            tried.append(best)
            if tracklet := self._tracklet_from(best, index, shot):
                self._tracklets.append(tracklet)
                yield tracklet
                rest = self._without_others(index)
                waiting += [t for t in every_tile if t not in waiting and _holds(t, best.face)]

    def _tracklet_from(self, detection: Detection, index: int, shot: range) -> Tracklet | None:
        pose = self._confirmed(index, detection)
        if pose is None:
            return None
        tracklet = {index: pose}
        tracklet |= self._follow(pose, range(index + 1, shot.stop))
        tracklet |= self._follow(pose, range(index - 1, shot.start - 1, -1))
        # What only looks like a person is not followed for long, or with much certainty.
        is_lasting = len(tracklet) >= min(_LEAST_FRAMES, len(shot))
        is_certain = np.median([each.presence for each in tracklet.values()]) > 0.9
        return tracklet if is_lasting and (is_certain or len(shot) == 1) else None

    def _without_others(self, index: int) -> UprightFrame:
        """A frame with those who are followed already painted out."""
        picture, others = self._pictures[index], self._others(index)
        if not others:
            return picture
        size = picture.rgb.shape[1], len(picture.rgb)
        taken = _region_of(others, picture.grid(picture.rgb), size)
        return picture._replace(rgb=_painted_out(picture.rgb, taken))

    def _confirmed(self, index: int, detection: Detection) -> Pose | None:
        """The pose of a detection, if the evidence says that it is a person."""
        picture, crop = self._pictures[index], detection.crop
        for least_presence in (0.01, 0.3, 0.6):  # each crop fits better than the one before
            pose = self._read(index, crop)
            if pose is None or pose.presence < least_presence:
                return None
            crop = pose.next_crop
        assert pose
        second_looks = [
            other.score
            for other in self._networks.detect(picture, crop)
            if math.dist(other.face, pose.landmarks[0, :2]) < 0.1 * crop.side
        ]
        detected = detection.score + max(second_looks, default=0.3)
        evidence = detected + pose.presence**2 + _crispness(pose, picture)
        return pose if evidence >= _LEAST_EVIDENCE else None

    def _follow(self, first: Pose, indices: range) -> Tracklet:
        followed: Tracklet = {}
        unclear: Tracklet = {}  # these count only if the person is seen clearly again
        crop = last_fit = first.next_crop
        for index in indices:
            pose = self._read(index, crop)
            if pose and pose.presence > 0.5 and _misfit(crop, pose.next_crop) > 0.15:
                crop = pose.next_crop  # the person moved too fast for the old one
                pose = self._read(index, crop)
            if pose is None:
                break
            if pose.presence > 0.5 and _crispness(pose, self._pictures[index]) > 0.5:
                followed |= {**unclear, index: pose}
                unclear = {}
                fit = pose.next_crop
                # A crop that never rests would make the edge of someone at rest crawl.
                if _misfit(crop, fit) > 0.02:
                    step_x, step_y = fit.x - last_fit.x, fit.y - last_fit.y
                    crop = fit._replace(x=fit.x + step_x / 2, y=fit.y + step_y / 2)
                last_fit = fit
            else:
                unclear[index] = pose
                if len(unclear) > _GRACE:
                    break
        return followed

    def _read(self, index: int, crop: Crop) -> Pose | None:
        """The pose in a crop, or None if it shows only someone who is followed already."""
        self._on_step()
        if not 0.05 < crop.side < 20:
            return None
        picture = self._pictures[index]
        image = picture.cropped(crop, POSE_PIXELS)
        others = self._others(index)
        if not others:
            return self._networks.pose(image, crop)
        # The model would go over to whoever is in front.
        taken = _region_of(others, crop.grid(POSE_PIXELS), (POSE_PIXELS, POSE_PIXELS))
        pose = self._networks.pose(_painted_out(image, taken), crop)
        return pose if _share(pose, taken) < 0.6 else None

    def _others(self, index: int) -> list[Pose]:
        return [tracklet[index] for tracklet in self._tracklets if index in tracklet]

    def _with_close_up(self, index: int, pose: Pose) -> Pose:
        """The pose model's crop has room for the whole body, which leaves few pixels for a face."""
        weight = float(np.interp(pose.next_crop.side, _CLOSE_UP, (0, 0.85)))
        if not weight:
            return pose
        picture = self._pictures[index]
        fine = self._networks.close_up(picture)
        grid = picture.grid(fine)
        coarse = resampled(pose.logits, pose.grid, grid, (fine.shape[1], len(fine)), ABSENT)
        # The selfie model takes much else for a person, so it counts only near this one.
        near = cv2.dilate(coarse, np.ones((25, 25), np.uint8))
        logits = np.minimum(weight * fine + (1 - weight) * coarse, near)
        return pose._replace(logits=logits, grid=grid)


def shots(pictures: Sequence[UprightFrame]) -> list[range]:
    """Divide frames at each cut, where the picture changes far more than just before and after."""
    thumbnails = [resized(picture.rgb[::4, ::4], (24, 16)) for picture in pictures]
    changes = [0.0, *(float(cv2.absdiff(*pair).mean()) for pair in pairwise(thumbnails)), 0.0]
    cuts = [
        index
        for index in range(1, len(pictures))
        if changes[index] > 12 + 2 * max(changes[index - 1], changes[index + 1])
    ]
    return [range(*ends) for ends in pairwise([0, *cuts, len(pictures)])]


def _tiles(aspect: float, sides: Sequence[float]) -> list[Crop]:
    """The whole picture, and overlapping parts of it in which smaller people are large enough."""

    def centers(length: float, side: float) -> list[float]:
        count = math.ceil((length - side) / (side * _TILE_STEP) - 0.05) + 1
        return (
            np.linspace(side / 2, length - side / 2, count).tolist() if count > 1 else [length / 2]
        )

    whole = Crop(aspect / 2, 0.5, max(aspect, 1))
    parts = [
        Crop(x, y, side) for side in sides for x in centers(aspect, side) for y in centers(1, side)
    ]
    return [whole, *(part for part in parts if part != whole)]


def _holds(tile: Crop, point: Array) -> bool:
    return bool(np.abs(point - (tile.x, tile.y)).max() < tile.side / 2)


def _region_of(poses: Sequence[Pose], grid: Array, size: Size) -> Array:
    """Which pixels of a grid are on any of these people."""
    logits = [resampled(pose.logits, pose.grid, grid, size, ABSENT) for pose in poses]
    return np.asarray(np.max(logits, axis=0) > 0)


def _painted_out(image: Array, region: Array) -> Array:
    """An image with a region filled by a blur of what is around it."""
    hidden = cv2.dilate(region.view(np.uint8), np.ones((5, 5), np.uint8))
    around = np.dstack([image[::8, ::8], np.ones_like(hidden[::8, ::8])]).astype(np.float32)
    around[hidden[::8, ::8] > 0] *= 1e-4  # enough to give a colour where nothing else is near
    blur = cv2.GaussianBlur(around, (0, 0), 3)
    fill = resized((blur[..., :3] / blur[..., 3:]).astype(np.uint8), (image.shape[1], len(image)))
    return cv2.copyTo(fill, hidden, image.copy())


def _covers(pose: Pose, point: Array) -> bool:
    one_pixel = pixel_grid(point[0], point[1], 1e-3, 1e-3)
    return bool(resampled(pose.logits, pose.grid, one_pixel, (1, 1), ABSENT)[0, 0] > 0)


def _share(pose: Pose, region: Array) -> float:
    """How much of the person lies in a region of the crop."""
    person = pose.logits > 0
    return int((person & region).sum()) / max(int(person.sum()), 1)


def _crispness(pose: Pose, picture: UprightFrame) -> float:
    """The share of the possible person that is certain. It is low for what is not a person."""
    size = max(round(96 * picture.aspect), 1), 96
    grid = picture.grid(np.empty(size[::-1]))
    logits = resampled(pose.logits, pose.grid, grid, size, ABSENT)
    return int((logits > 2).sum()) / max(int((logits > -2).sum()), 1)


def _misfit(crop: Crop, wanted: Crop) -> float:
    """How far a crop's head and feet are from where they should be, as a share of its side."""
    ends = np.array([[0.5, 0.1], [0.5, 0.9]])
    return float(np.abs(crop.placed(ends) - wanted.placed(ends)).max() / crop.side)
