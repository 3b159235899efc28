"""Settings for a process that is vfx's own: the command line, or a batch's worker."""

import os
import sys

# The parameters of glibc's mallopt.
_TRIM_THRESHOLD = -1
_TOP_PAD = -2
_MMAP_THRESHOLD = -3
_ARENA_MAX = -8
_MEGABYTE = 1 << 20


def cores() -> int:
    """Return the number of cores that this process may use."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def tune() -> None:
    """Set the libraries' logging and threads, and the memory allocator, for a render."""
    # These libraries would print beside vfx's own message, or spin threads that slow the encoder.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", str(max(cores() // 4, 1)))
    if sys.platform == "linux":
        _keep_freed_memory()


def _keep_freed_memory() -> None:
    """Stop glibc from returning freed frames to the kernel, which clears them for each reuse."""
    import ctypes

    mallopt = getattr(ctypes.CDLL(None), "mallopt", None)
    if mallopt:
        mallopt(_MMAP_THRESHOLD, 32 * _MEGABYTE)
        mallopt(_TRIM_THRESHOLD, 256 * _MEGABYTE)
        mallopt(_TOP_PAD, 64 * _MEGABYTE)
        # What one thread frees is of use to another only if they share an arena.
        mallopt(_ARENA_MAX, max(cores() // 2, 1))
