"""Compares OpenCV's ways of tracking with vfx's: python bench/trackers.py CLIP L,T,W,H

A method holds a frame if it is within half a box of vfx's track, so first check that track by eye,
with `vfx track --show`.
"""

import sys
import time

import av
import cv2
import numpy as np

import vfx

clip, box = sys.argv[1:]
with av.open(clip) as container:
    frames = [frame.to_ndarray(format="bgr24") for frame in container.decode(video=0)]
size = np.array(frames[0].shape[1::-1])
left, top, width, height = first = (
    np.rint(np.array(box.split(","), float) * np.tile(size, 2)).astype(int).tolist()
)
half = np.array([width, height]) / 2


def grey(frame):
    return cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)


def mil():
    tracker = cv2.TrackerMIL.create()
    tracker.init(frames[0], first)
    return [tracker.update(frame)[1][:2] + half for frame in frames]


def lucas_kanade():
    at, before = np.add((left, top), half), grey(frames[0])
    grid = np.mgrid[-3:4, -3:4].reshape(2, -1).T / 5 * half
    for frame in map(grey, frames):
        points = np.float32(at + grid)
        at = at + np.median(
            cv2.calcOpticalFlowPyrLK(before, frame, points, None)[0] - points, axis=0
        )
        before = frame
        yield at


def template():
    pattern = frames[0][top : top + height, left : left + width]
    for frame in frames:
        yield cv2.minMaxLoc(cv2.matchTemplate(frame, pattern, cv2.TM_CCOEFF_NORMED))[3] + half


began = time.perf_counter()
ours = vfx.track(clip, box=box)
speed = len(frames) / (time.perf_counter() - began)
print(f"vfx: {speed:.0f} frames a second with decoding, lost in {ours.lost()}")
truth = np.c_[ours.columns["x"], ours.columns["y"]] * size
for method in (mil, lucas_kanade, template):
    began = time.perf_counter()
    held = np.linalg.norm(np.array(list(method())) - truth, axis=1) < half.max()
    speed = len(frames) / (time.perf_counter() - began)
    print(f"{method.__name__}: {speed:.0f} frames a second, holds {held.mean():.0%}")
