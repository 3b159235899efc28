"""Running a Godot, GameMaker, Shadertoy or ISF shader on a frame."""

import math
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import moderngl
import numpy as np

from vfx.core import limits
from vfx.core.color import Array
from vfx.core.frame import Frame
from vfx.core.reshape import Size, resized, transparent
from vfx.effects.dialects.assembly import RENAMED, is_light, source_of
from vfx.effects.dialects.constants import evaluate
from vfx.effects.dialects.declarations import picks_levels
from vfx.effects.dialects.program import Pass, Program, Sampler
from vfx.effects.dialects.swatches import SOURCE
from vfx.effects.moment import ActiveEffect
from vfx.effects.shader import Foreign
from vfx.render.features import LARGE
from vfx.render.gl.context import Gl
from vfx.render.software import rgba
from vfx.values.units import Rgba

Buffers = dict[str, Array]
_NOTHING = np.zeros((1, 1, 4), np.uint8)
_BAND = 128
_sparing: WeakKeyDictionary[Program, bool] = WeakKeyDictionary()
_NOISES = ("noise", "grain", "clouds")


class _Layout(NamedTuple):
    """How a pass's pixels are written. More of them to a fragment is faster on llvmpipe."""

    packed: bool  # as bytes in an integer
    run: int  # pixels across that one fragment shades
    planar: bool  # two such rows, straight to 4:2:0


class Memory(NamedTuple):
    """A shader's persistent buffers around the last frame that it drew."""

    t: float
    before: Buffers
    after: Buffers

    def at(self, t: float) -> Buffers:
        return self.before if t == self.t else self.after if t > self.t else {}


@lru_cache(maxsize=64)
def _blurs(program: Program) -> bool:
    return picks_levels(program.fragment)


def _levels(pixels: Array) -> Iterator[Array]:
    """Mipmaps, each a little blurred, as Godot's screen is: plain halving shows its blocks."""
    import cv2

    while max(pixels.shape[:2]) > 1:
        half = resized(pixels, (max(pixels.shape[1] // 2, 1), max(len(pixels) // 2, 1)))
        yield (pixels := cv2.GaussianBlur(half, (3, 3), 0))


class Run:
    """One instance of a shader on one frame."""

    def __init__(
        self, gl: Gl, frame: Frame, live: ActiveEffect, weight: Array | None = None
    ) -> None:
        """`weight` is each pixel's mix, unless that is 1 everywhere."""
        assert isinstance(live.effect, Foreign)
        self._gl, self._frame, self._now = gl, frame, live.now
        self._effect, self._program = live.effect, live.effect.program
        self._size: Size = frame.size[::-1] if frame.geometry.orientation.swap else frame.size
        self._screen: Size = live.now.feed_.screen
        self._weight, self._marks = weight, _sparing.get(self._program, False)
        self._bytes = frame.color.depth == 8 and not frame.color.hdr
        self._blend = self._program.blend
        see_through = transparent(frame)
        self._onto = self._effect.covers(see_through)
        if self._blend == "opaque" and see_through and not self._onto:
            self._blend = "mix"  # or a filter that passes a sprite through would fill it in
        # These must not refer to the run, or its pixels would wait for the garbage collector.
        self._stored = stored = cache(partial(rgba.pixels_of, frame))
        self._source = cache(lambda y_up: rgba.shown(stored(), frame.geometry.orientation, y_up))
        self._uniforms = {
            name: (*frame.color.rgb(value[:3]), value.a) if isinstance(value, Rgba) else value
            for name, value in live.now.feed_.uniforms.items()
        }
        self._sizes = {each: self._measured(each) for each in self._program.passes}

    def active(self) -> set[str]:
        """Compile every pass, and name the uniforms that any of them reads."""
        shaders = (self._shader(*each) for each in enumerate(self._program.passes))
        return {name for shader in shaders for name, _ in _uniforms_of(shader.program)}

    def draw(self, buffers: Buffers) -> Frame:
        """The new frame. `buffers` are brought up to date."""
        *earlier, last = enumerate(self._program.passes)
        for index, each in earlier:
            if each.target:
                buffers[each.target] = self._pass(index, each, buffers)
        if self._layout(last[1]).planar:
            return self._planar(*last, buffers)
        result = self._pass(*last, buffers)
        after = rgba.stored(result, self._frame.geometry.orientation, self._program.y_up)
        if self._weight is not None:
            after = rgba.faded(self._stored(), after, self._weight, self._frame.alpha)
        return rgba.frame_with(self._frame, self._stored(), after)

    def _planar(self, index: int, each: Pass, buffers: Buffers) -> Frame:
        """Marking what changed adds a sixth, so it is done only where enough may be spared.

        The last frame decides which way is tried first, and never what the result is.
        """
        frame, program = self._frame, self._program
        blocks = self._pass(index, each, buffers)
        *planes, changed = rgba.planes_of(frame, blocks, program.y_up)
        marked, self._marks = self._marks, rgba.spares_some(self._stored(), planes[0], frame.color)
        _sparing[program] = self._marks
        if not self._marks:
            return frame.with_planes(planes)
        return (
            rgba.patched(frame, planes, changed) if marked else self._planar(index, each, buffers)
        )

    def _measured(self, each: Pass) -> tuple[Size, Size]:
        """A pass's true size, and the size that it believes in."""
        if each == Pass(each.target, floats=each.floats, persistent=each.persistent):
            return self._size, self._screen
        names = {name: repr(float(value[0])) for name, value in self._uniforms.items()}
        names |= {"WIDTH": str(self._screen[0]), "HEIGHT": str(self._screen[1])}
        width, height = (
            max(math.floor(evaluate(side, names)[0] + 1e-9), 1)
            for side in (each.width, each.height)
        )
        limits.check_size(width, height, f"its buffer {each.target}")
        return self._size if (width, height) == self._screen else (width, height), (width, height)

    def _scale(self, each: Pass) -> tuple[float, ...]:
        (width, height), (across, down) = self._sizes[each]
        return across, down, across / width, down / height

    def _textures(self) -> Iterator[tuple[str, Sampler, bool]]:
        """Each sampler, with whether it needs mipmaps."""
        for name, sampler in self._program.samplers.items():
            value = self._effect.value_of(name)
            wanted = _blurs(self._program) if value == SOURCE else not sampler.fixed
            yield name, sampler, sampler.mipmaps and wanted

    def _layout(self, each: Pass) -> _Layout:
        (width, height), packed = self._sizes[each][0], self._bytes and not each.floats
        wide = (
            packed
            and width * height >= LARGE
            and is_light(self._program)
            and not any(levels for _, _, levels in self._textures())
        )
        planar = not each.target and self._weight is None and rgba.is_plain(self._frame)
        return _Layout(packed, 4 if wide else 1, wide and planar)

    def _shader(self, index: int, each: Pass) -> moderngl.VertexArray:
        (packed, run, planar), program = self._layout(each), self._program
        codes = (rgba.to_codes(self._frame.color) / 255).ravel().tolist() if planar else []
        floor, ceiling = rgba.range_of(self._frame.color)
        switches = {
            "VFX_PASS": index,
            "VFX_RUN": run,
            "VFX_PLANAR": int(planar),
            "VFX_MARKS": str(planar and self._marks).lower(),
            "VFX_SIZES": f"vec4{self._scale(each)}" if run > 1 else "",
            "VFX_TO_CODES": f"mat4({', '.join(map(str, [*codes, 0, 0, 0, 0]))})",
            "VFX_BYTES": int(packed),
            "VFX_SCALED": int(self._size != self._screen),
            "VFX_FLOOR": float(floor),
            "VFX_CEILING": float(ceiling),
            "VFX_BLEND": f"vfx_{self._blend}",
            "VFX_RAW": str(each.floats).lower(),
            "VFX_LAST": str(not each.target).lower(),
            "VFX_ONTO": str(self._onto).lower(),
            "VFX_ALPHA": str(self._frame.alpha).lower(),
        }
        stages = (partial(source_of, program, vertex, switches) for vertex in (False, True))
        return self._gl.program((program, *switches.values()), *stages)

    def _pass(self, index: int, each: Pass, buffers: Buffers) -> Array:
        gl, program = self._gl, self._program
        (width, height), scale = self._sizes[each][0], self._scale(each)
        shader, (packed, run, planar) = self._shader(index, each), self._layout(each)
        sizes = {"size": scale[:2], "scale": scale[2:], "frame": (*self._size, *self._screen)}
        self._feed(shader.program, buffers, {f"vfx_{name}": each for name, each in sizes.items()})
        fragments, height = -(-width // run), height // (1 + planar)
        channels, dtype, code = (run, np.uint32, "u4") if packed else (4, np.float32, "f4")
        texture = gl.blank(f"pass{index}", (fragments, height), channels, dtype)
        result = np.empty((height, fragments * run, 4), np.uint8 if packed else np.float32)
        if run == 1 and (program.vertex or program.fragment.has("discard")):
            result[:] = self._source(program.y_up) if self._onto and not each.target else 0
            texture.write(result)
        target = gl.target([texture])
        target.use()
        # A heavy shader can take minutes on a CPU, and Ctrl-C is heard only between draws.
        rows = _BAND if gl.software and not is_light(program) else height
        for top in range(0, height, rows):
            target.scissor = (0, top, fragments, rows)
            shader.render(moderngl.TRIANGLE_STRIP, 4)
            gl.finish()
        target.read_into(result, components=channels, dtype=code)
        return result.reshape(height, fragments, 16) if planar else result[:, :width]

    def _feed(self, program: moderngl.Program, buffers: Buffers, own: Mapping[str, Any]) -> None:
        values, bindings = {**self._uniforms, **own}, list[tuple[Any, ...]]()
        levels = {name: wanted for name, _, wanted in self._textures()}
        textures = {
            *levels,
            "vfx_under",
            "vfx_before",
            *(each.target for each in self._program.passes),
        }
        for name, uniform in _uniforms_of(program):
            if name in values:
                count = uniform.array_length * uniform.dimension
                numbers = np.array([*values[name], *[0] * count][:count], float)
                whole = uniform.fmt[-1] != "f"  # type: ignore[attr-defined]
                largest, dtype = (2**31 - 1, np.int32) if whole else (3e38, np.float32)
                uniform.write(numbers.clip(-largest, largest).astype(dtype))
            elif name in textures:
                uniform.write(np.full(uniform.array_length, len(bindings), np.int32))
                bindings.append(self._binding(name, buffers, levels.get(name, False)))
        for unit, (texture, *settings) in enumerate(bindings):
            self._gl.bind(texture, unit, *settings)

    def _binding(self, name: str, buffers: Buffers, mipmaps: bool) -> tuple[Any, ...]:
        effect, program = self._effect, self._program
        sampler = program.samplers.get(name)
        smooth, edge = effect.checked["filter"] == "linear", effect.checked["edge"]
        edge = "border" if edge == "transparent" else edge
        if name == "vfx_under":
            pixels, role = self._source(program.y_up), f"source{program.y_up}"
        elif name == "vfx_before":
            words = self._source(program.y_up).view(np.uint32)
            pixels, role, smooth = words.reshape(len(words), -1, 4), "before", False
        elif sampler is None:
            pixels, role, edge = self._buffer(name, buffers), f"buffer {name}", "clamp"
            smooth = True
        elif effect.value_of(name) == SOURCE:
            pixels, role = self._source(sampler.y_up), f"source {name}"
            if sampler.screen and sampler.edge == "wrap" and "edge" not in effect.given:
                edge = "wrap"
        else:
            given = effect.picture(name, self._now, sampler.y_up)
            pixels, role = _NOTHING if given is None else given, f"texture {name}"
            tiles = getattr(effect.value_of(name), "name", "") in _NOISES
            edge = "wrap" if tiles else sampler.edge
        texture = self._gl.upload(role, pixels, _levels if mipmaps else None)
        return texture, smooth and not (sampler and sampler.nearest), edge, mipmaps

    def _buffer(self, name: str, buffers: Buffers) -> Array:
        """A buffer that nothing has drawn yet is clear, and has its size."""
        if name not in buffers:
            each = next(each for each in self._program.passes if each.target == name)
            buffers[name] = np.zeros((*self._sizes[each][0][::-1], 4), np.uint8)
        return buffers[name]


def _uniforms_of(program: moderngl.Program) -> Iterator[tuple[str, moderngl.Uniform]]:
    """Under the names that the user gave them."""
    for name in program:
        if isinstance(uniform := program[name], moderngl.Uniform):
            yield name.removeprefix(RENAMED), uniform
