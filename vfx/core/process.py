"""Settings for a process that is vfx's own: the command line, or a batch's worker."""

import os
import sys

_TRIM_THRESHOLD, _TOP_PAD, _MMAP_THRESHOLD = -1, -2, -3  # of glibc's mallopt


def cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def tune() -> None:
    # These libraries would print beside vfx's own message, or spin threads that slow the encoder.
    for name, value in (
        ("OPENCV_LOG_LEVEL", "SILENT"),
        ("OPENBLAS_NUM_THREADS", "1"),
        ("OPENCV_FOR_THREADS_NUM", str(max(cores() // 4, 1))),
    ):
        os.environ.setdefault(name, value)
    if sys.platform == "linux":
        import ctypes

        # By default a freed frame goes back to the kernel, which must clear it for the next one.
        if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
            for setting, megabytes in (
                (_MMAP_THRESHOLD, 32),
                (_TRIM_THRESHOLD, 256),
                (_TOP_PAD, 64),
            ):
                mallopt(setting, megabytes << 20)
