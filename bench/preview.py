"""Times the preview's real window: xvfb-run python bench/preview.py CLIP START_TIME

Each figure runs from the input until the window has shown the exact, finished picture.
"""

import random
import resource
import statistics
import sys
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import vfx
from vfx.preview.app import Preview, run_loop
from vfx.preview.model.tasks import Watcher
from vfx.preview.window.client import Window

effects = vfx.Timeline(["shockwave every=1", "water"])
preview = Preview(Path(sys.argv[1]), None, effects, {})
editor = preview.editor

with (
    preview.open_view() as view,
    closing(Window("vfx", preview.size, False)) as window,
    closing(Watcher()) as watcher,
):
    loop = run_loop(view, window, watcher)

    def until_shown(action, rest=0.0):
        idle = time.perf_counter() + rest
        while time.perf_counter() < idle:
            next(loop)
        began = time.perf_counter()
        action()
        view.dirty = True
        while view.dirty or window.pending or not view.exact:
            next(loop)
        return 1000 * (time.perf_counter() - began)

    def report(name, times):
        print(f"  {name}: median {statistics.median(times):.0f} ms, worst {max(times):.0f} ms")

    until_shown(lambda: None)
    print(f"  first picture: {time.time() - float(sys.argv[2]):.2f} s")

    view.key("space")
    until_shown(lambda: None, rest=2)
    shown, began = set(), time.perf_counter()
    while time.perf_counter() - began < 5:
        if next(loop) and view.exact:
            shown.add(editor.frame)
    print(f"  playing: {len(shown) / 5:.1f} of {float(editor.clock.rate):.1f} frames a second")
    view.key("space")

    until_shown(lambda: editor.seek(190))
    slider = preview.size[0] - 60, 4 + 3 * 24 + 12  # the wave's force
    until_shown(lambda: view.press(*slider))
    assert editor.parameter == "force"
    moves = [partial(view.move, slider[0] - step, slider[1]) for step in range(1, 21)]
    report("a slider", [until_shown(move, 0.1) for move in moves])
    view.release()
    report("a step back", [until_shown(lambda: view.key("left"), 0.1) for _ in range(120)])
    places = random.Random(0).sample(range(editor.count), 20)
    report("a jump", [until_shown(lambda at=at: editor.seek(at), 0.5) for at in places])
    print(f"  memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3:.0f} MB")
    view.discards = True
