"""One default wave on an RGB array: arrays.py PICTURE

Prints the seconds for 300 frames: through Renderer.render, as a plain copy, and through peer.py's
NumPy and cv2.remap in the wave's bounding box.
"""

import os
import runpy
import sys
import time
from pathlib import Path

import vfx

sys.argv[1:] = "shockwave", sys.argv[1], os.devnull
peer = runpy.run_path(str(Path(__file__).with_name("peer.py")))
picture, by_hand = peer["picture"], peer["EFFECTS"]["shockwave"]()

with vfx.Renderer("shockwave every=1") as renderer:
    for draw in (renderer.render, lambda frame, t: frame.copy(), by_hand):
        for count in (30, 300):  # the first second warms it up
            began = time.perf_counter()
            for number in range(count):
                draw(picture, number / 30)
        print(time.perf_counter() - began)
