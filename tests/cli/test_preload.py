"""What the command line loads as it starts."""

import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from vfx.render.gl import egl

needs_preloading = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux preloads.")


def printed_by(script, *arguments):
    command = [sys.executable, "-c", script, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_a_sprite_imports_no_other_look_and_nothing_for_video():
    Image.fromarray(np.pad(np.full((4, 4, 4), 255, np.uint8), [(2, 2), (2, 2), (0, 0)])).save(
        "in.png"
    )
    script = (
        "import atexit, sys, vfx.cli; atexit.register(lambda: print(*sys.modules)); vfx.cli.main()"
    )
    modules = set(printed_by(script, "apply", "in.png", "out.png", "-e", "outline").split())
    assert "vfx.effects.builtin.outline" in modules
    assert not modules & {"vfx.effects.builtin.water", "av", "pydantic", "rich"}


@needs_preloading
def test_preloading_maps_the_driver_and_opencv_without_importing_opencv():
    script = """
import sys, threading, vfx.cli.preload as module
module.cores = lambda: 2
module.preload()
threading.enumerate()[-1].join()
assert "cv2" not in sys.modules
print(open("/proc/self/maps").read())
"""
    mapped = printed_by(script)
    assert "/cv2/cv2." in mapped
    assert "/libEGL_" in mapped


@needs_preloading
def test_warming_up_says_nothing_of_a_missing_driver(monkeypatch, capfd):
    monkeypatch.setattr(egl, "LIBRARY", "libabsent.so")
    egl.warm_up()
    assert capfd.readouterr() == ("", "")
