"""OpenGL contexts, each of which lives on a thread of its own.

A context is made on its thread, and is current there for good. WGL and CGL never free a context
for another thread than the one that made it, and a GPU is slow to switch between contexts.
"""

import os
import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from functools import cache
from threading import Lock
from typing import Any, TypeVar

import moderngl

from vfx.core.errors import RenderError, UsageError
from vfx.render.gl import egl
from vfx.render.gl.device import Device

_T = TypeVar("_T")
SOFTWARE = ("llvmpipe", "softpipe", "swiftshader", "software", "gdi generic", "basic render")
_FIX = {
    "linux": "On Debian or Ubuntu: sudo apt-get install libegl1 libegl-mesa0 libgl1-mesa-dri libgl1",
    "win32": "Install your graphics card's driver, or Mesa's opengl32.dll on a machine with none.",
}
_MOST_DEVICES = 17


class GlThread:
    """A thread and its context. Only work that is given to `submit` may use `device`."""

    def __init__(self, index: int | None) -> None:
        """`index` picks the GPU. With None it is the first, or software if there is none."""
        self.index = index
        self._thread = ThreadPoolExecutor(1, "vfx-gl")
        try:
            self.device = self._thread.submit(lambda: Device(_create(index))).result()
        except BaseException:
            self._thread.shutdown(wait=False)
            raise

    @property
    def software(self) -> bool:
        return _is_software(self.device.name)

    def submit(self, work: Callable[..., _T], *arguments: Any) -> Future[_T]:
        _require_own_process()
        return self._thread.submit(self._run, work, arguments)

    def close(self) -> None:
        """Free the context, and end the thread."""
        self.submit(_release, self.device.context).result()
        self._thread.shutdown()

    def _run(self, work: Callable[..., _T], arguments: tuple[Any, ...]) -> _T:
        try:
            return work(*arguments)
        except moderngl.Error as error:
            raise RenderError(f"{self.device.name} could not draw the frame: {error}") from error


def _is_software(renderer: str) -> bool:
    return any(word in renderer.lower() for word in SOFTWARE)


def _release(context: moderngl.Context) -> None:
    """Destroy a context of this thread, which is left with no current one.

    glcontext never terminates the EGL display, so other contexts on the same device live on.
    """
    context.__exit__(None, None, None)  # EGL frees a context only once it is not current
    context.release()


def _create(index: int | None) -> moderngl.Context:
    attempts: list[dict[str, Any]] = [{}]
    if sys.platform == "linux":
        egl.silence()
        libraries = {"backend": "egl", "libegl": egl.LIBRARY, "libgl": "libGL.so.1"}
        indexes = range(_MOST_DEVICES) if index is None else [index]
        attempts = [libraries | {"device_index": each} for each in indexes]
    elif index:
        raise UsageError("--device works on Linux only. Here the system picks the GPU.")
    failures = []
    made: list[moderngl.Context] = []  # the best one first
    for settings in attempts:
        try:
            context = moderngl.create_context(330, standalone=True, **settings)
        except Exception as error:  # glcontext raises nothing more specific
            failures.append(str(error))
            continue
        if not _is_software(context.info["GL_RENDERER"]):
            made.insert(0, context)
            break
        made.append(context)
    if made:
        chosen, *rejected = made
        for context in rejected:
            _release(context)
        chosen.__enter__()  # a later attempt may have made another one current
        return chosen
    if index:
        raise UsageError(f"There is no device {index} ({failures[0]}). Leave --device out.")
    raise RenderError(f"OpenGL 3.3 is not available ({failures[0]}). {_FIX.get(sys.platform, '')}")


# Contexts are slow to make and hold the compiled programs, so finished jobs leave them here.
_idle: list[GlThread] = []
_idle_lock = Lock()
_opengl_pid: int | None = None  # of the process that started OpenGL


def _require_own_process() -> None:
    """A forked process inherits the driver without its threads, and would wait for them for ever."""
    if _opengl_pid not in (None, os.getpid()):
        raise RenderError(
            "This process was forked from one that had already drawn with vfx, and OpenGL does not "
            'survive that. Start workers with multiprocessing.get_context("spawn"), or use vfx.batch.'
        )


def borrow(index: int | None = None) -> GlThread:
    global _opengl_pid
    _require_own_process()
    _opengl_pid = os.getpid()
    with _idle_lock:
        for thread in reversed(_idle):
            if thread.index == index:
                _idle.remove(thread)
                return thread
        return GlThread(index)


def give_back(thread: GlThread) -> None:
    _idle.append(thread)


@cache
def _gpus() -> list[int]:
    """The indexes of the EGL devices that are real GPUs."""
    first = borrow()
    found = []
    if sys.platform == "linux" and not first.software:
        for index in range(_MOST_DEVICES):
            with suppress(UsageError, RenderError), closing(GlThread(index)) as thread:
                if not thread.software:
                    found.append(index)
    if len(found) > 1:
        first.close()  # the worker will ask for its own device by index
    else:
        give_back(first)
    return found


def gpu_for_worker(worker: int) -> int | None:
    """The device for the worker with this number, where there is more than one to spread over."""
    gpus = _gpus()
    return gpus[worker % len(gpus)] if len(gpus) > 1 else None
