"""Tracking as one would script it with OpenCV: track_peer.py CLIP L,T,W,H

Lucas-Kanade is its fastest way by far. trackers.py measures how well each way holds on.
"""

import sys

import cv2
import numpy as np

capture, before = cv2.VideoCapture(sys.argv[1]), None
left, top, width, height = map(float, sys.argv[2].split(","))
while (frame := capture.read()[1]) is not None:
    grey = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)
    if before is None:
        grid = np.mgrid[1:8, 1:8].reshape(2, -1).T / 8 * (width, height) + (left, top)
        points = np.float32(grid * grey.shape[::-1])
    else:
        points += np.median(
            cv2.calcOpticalFlowPyrLK(before, grey, points, None)[0] - points, axis=0
        )
    before = grey
