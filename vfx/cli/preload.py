"""Loading a job's largest libraries on a second core, while the first imports Python modules."""

import ctypes
import os
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from threading import Thread

from vfx.core.process import cores
from vfx.render.gl import egl

# The system loads one library at a time. Every job has these, which would wait for the large ones.
_SMALL_LIBRARIES = ("numpy", "moderngl", "array", "bisect", "decimal", "queue", "random")


def preload() -> None:
    """Start on the graphics driver and OpenCV. Each is still imported where it is needed."""
    if sys.platform != "linux" or cores() < 2:
        return
    for name in _SMALL_LIBRARIES:
        import_module(name)
    egl.silence()  # here, as the environment must not change while the driver reads it
    opencv = find_spec("cv2")
    libraries = list(Path(opencv.origin).parent.glob("cv2*.so")) if opencv and opencv.origin else []
    Thread(target=_load, args=[libraries], name="vfx-preload").start()


def _load(libraries: list[Path]) -> None:
    egl.warm_up()
    dlopen = ctypes.CDLL(None).dlopen  # unlike `import` and `CDLL(path)`, it lets the GIL go
    for path in libraries:
        dlopen(os.fsencode(path), sys.getdlopenflags())
