"""OpenGL contexts, and the objects that they keep between frames."""

import ctypes
import os
import sys
import weakref
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from threading import Lock
from typing import Any

import moderngl
import numpy as np

from vfx.core.color import Array
from vfx.core.errors import RenderError, UsageError
from vfx.effects.base import shader_text

_SOFTWARE = ("llvmpipe", "softpipe", "swiftshader", "software", "gdi generic", "basic render")
_FIX = {
    "linux": "On Debian or Ubuntu: sudo apt-get install libegl1 libegl-mesa0 libgl1-mesa-dri libgl1",
    "win32": "Install your graphics card's driver, or Mesa's opengl32.dll on a machine with none.",
}
_LIBRARIES = {"win32": "opengl32", "darwin": "/System/Library/Frameworks/OpenGL.framework/OpenGL"}
_WRAPS = {
    "mirror": 0x8370,
    "wrap": 0x2901,
    "clamp": 0x812F,
    "transparent": 0x812F,
    "border": 0x812D,
}
_TEXTURE_2D, _WRAP_S, _WRAP_T = 0x0DE1, 0x2802, 0x2803
_DTYPES = {"uint8": "f1", "uint16": "nu2", "float32": "f4", "uint32": "u4", "int32": "i4"}
_PROGRAMS, _DEVICES = 200, 17


class Gl:
    """One context. Any thread may use it, one at a time, inside `current`."""

    def __init__(self, device: int | None) -> None:
        self.device = device
        self.context = _create(device)
        try:
            self.name: str = self.context.info["GL_RENDERER"]
            self.software = _is_software(self.context)
            self.context.enable(moderngl.PROGRAM_POINT_SIZE)
            self.corners = self.context.buffer(reserve=8, dynamic=True)
        finally:
            self.context.__exit__(None, None, None)
        self._direct = ctypes.CDLL(_LIBRARIES.get(sys.platform, "libGL.so.1"))
        self._programs: OrderedDict[Hashable, moderngl.VertexArray] = OrderedDict()
        self._textures: dict[str, moderngl.Texture] = {}
        self._contents: dict[str, weakref.ref[Array]] = {}
        self._targets: dict[tuple[int, ...], moderngl.Framebuffer] = {}
        self._lock = Lock()

    @contextmanager
    def current(self) -> Iterator[None]:
        with self._lock, self.context:
            try:
                yield
            except moderngl.Error as error:
                raise RenderError(f"{self.name} could not draw the frame: {error}") from error

    def program(
        self, key: Hashable, fragment: Callable[[], str], vertex: Callable[[], str] | None = None
    ) -> moderngl.VertexArray:
        """The program for `key`, compiled the first time. With no `vertex` it draws tiles."""
        if key not in self._programs:
            corners = vertex() if vertex else "#version 330\n" + shader_text("engine/tile")
            program = self.context.program(vertex_shader=corners, fragment_shader=fragment())
            content = [] if vertex else [(self.corners, "2f", "corner")]
            self._programs[key] = self.context.vertex_array(program, content)
            if len(self._programs) > _PROGRAMS:
                _, oldest = self._programs.popitem(last=False)
                oldest.program.release()
                oldest.release()
        self._programs.move_to_end(key)
        return self._programs[key]

    def blank(
        self, role: str, size: tuple[int, int], channels: int, dtype: Any
    ) -> moderngl.Texture:
        """The texture kept for `role`, with whatever it last held."""
        kind = _DTYPES[np.dtype(dtype).name]
        old = self._textures.get(role)
        self._contents.pop(role, None)
        if old and (old.size, old.components, old.dtype) == (size, channels, kind):
            return old
        if old:
            self._release(role)
        texture = self._textures[role] = self.context.texture(size, channels, dtype=kind)
        if self.context.error == "GL_OUT_OF_MEMORY":
            raise RenderError(f"{self.name} has too little memory for this picture. Try --size.")
        return texture

    def upload(
        self, role: str, data: Array, levels: Callable[[Array], Iterable[Array]] | None = None
    ) -> moderngl.Texture:
        """The texture for `role`, holding `data`. An array that it already holds is not sent."""
        role += " levels" * bool(levels)
        if role not in self._contents or self._contents[role]() is not data:
            channels = data.shape[2] if data.ndim == 3 else 1
            texture = self.blank(role, (data.shape[1], data.shape[0]), channels, data.dtype)
            if levels and not texture.extra:
                texture.build_mipmaps()  # the only way that moderngl makes room for them
                texture.extra = True
            for level, pixels in enumerate([data, *(levels(data) if levels else ())]):
                texture.write(np.ascontiguousarray(pixels), level=level)
            self._contents[role] = weakref.ref(data)
        return self._textures[role]

    def bind(
        self, texture: moderngl.Texture, unit: int, smooth: bool, edge: str, levels: bool = False
    ) -> None:
        near = moderngl.LINEAR if smooth else moderngl.NEAREST
        far = moderngl.LINEAR_MIPMAP_LINEAR if smooth else moderngl.NEAREST_MIPMAP_LINEAR
        texture.filter = far if levels else near, near
        texture.use(unit)
        for axis in (_WRAP_S, _WRAP_T):  # moderngl has no mirrored repeat
            self._direct.glTexParameteri(_TEXTURE_2D, axis, _WRAPS[edge])

    def target(self, textures: list[moderngl.Texture]) -> moderngl.Framebuffer:
        key = tuple(texture.glo for texture in textures)
        if key not in self._targets:
            self._targets[key] = self.context.framebuffer(textures)
        return self._targets[key]

    def finish(self) -> None:
        """Wait for the drawing. moderngl's own waits hold the GIL, and so stall the encoder."""
        self._direct.glFinish()

    def _release(self, role: str) -> None:
        texture = self._textures.pop(role)
        for key in [key for key in self._targets if texture.glo in key]:
            self._targets.pop(key).release()
        texture.release()

    def drop_pictures(self) -> None:
        with self.current():
            self._contents.clear()
            for role in list(self._textures):
                self._release(role)


def _is_software(context: moderngl.Context) -> bool:
    return any(word in context.info["GL_RENDERER"].lower() for word in _SOFTWARE)


def _create(device: int | None) -> moderngl.Context:
    """A context on the device asked for, else on the first GPU, else in software."""
    attempts: list[dict[str, Any]] = [{}]
    if sys.platform == "linux":
        os.environ.setdefault("EGL_LOG_LEVEL", "fatal")
        # Mesa's own name. WebGL starts variables at 0, and Shadertoy's shaders count on it.
        os.environ.setdefault("glsl_zero_init", "true")
        os.environ.setdefault("MESA_DEBUG", "silent")  # or it announces that
        egl = {"backend": "egl", "libegl": "libEGL.so.1", "libgl": "libGL.so.1"}
        attempts = [
            egl | {"device_index": i} for i in (range(_DEVICES) if device is None else [device])
        ]
    elif device:
        raise UsageError("--device works on Linux only. Here the system picks the GPU.")
    failures, fallback = [], None
    for settings in attempts:
        try:
            context = moderngl.create_context(330, standalone=True, **settings)
        except Exception as error:  # glcontext raises nothing more specific
            failures.append(str(error))
            continue
        if not _is_software(context):
            fallback = context
            break
        fallback = fallback or context
    if fallback:
        fallback.__enter__()
        return fallback
    if device:
        raise UsageError(f"There is no device {device} ({failures[0]}). Leave --device out.")
    raise RenderError(f"OpenGL 3.3 is not available ({failures[0]}). {_FIX.get(sys.platform, '')}")


# Contexts are slow to make and hold the compiled programs, so finished jobs leave them here.
_idle: list[Gl] = []
_idle_lock = Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)


def borrow(device: int | None = None) -> Gl:
    with _idle_lock:
        for gl in _idle:
            if gl.device == device:
                _idle.remove(gl)
                return gl
        return Gl(device)


@cache
def _gpus() -> list[int]:
    """The EGL devices that are real."""
    first = borrow()
    give_back(first)
    found = []
    for device in range(_DEVICES) if sys.platform == "linux" and not first.software else ():
        with suppress(UsageError, RenderError):
            gl = borrow(device)
            give_back(gl)
            found += [device] * (not gl.software)
    return found


def share_of_gpus(worker: int) -> int | None:
    """The device for the worker with this number, where there is more than one to spread over."""
    gpus = _gpus()
    return gpus[worker % len(gpus)] if len(gpus) > 1 else None


def give_back(gl: Gl) -> None:
    gl.drop_pictures()
    _idle.append(gl)
