"""Compiled shaders, and the values that their uniforms hold."""

from array import array
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence

import moderngl

# sampler2D, isampler2D, usampler2D and sampler2DArray
_SAMPLERS = (0x8B5E, 0x8DCA, 0x8DD2, 0x8DC1)
_MOST_PROGRAMS = 200

Numbers = Sequence[float] | float


class Program:
    """`samplers` and `uniforms` name only those that survived compiling."""

    def __init__(self, vertex_array: moderngl.VertexArray) -> None:
        self.vertex_array = vertex_array
        self.samplers: list[str] = []  # in the order of their texture units
        self.uniforms: dict[str, moderngl.Uniform] = {}
        self._values: dict[str, Numbers] = {}
        program = vertex_array.program
        for name in program:
            uniform = program[name]
            if not isinstance(uniform, moderngl.Uniform):
                continue
            if uniform.gl_type in _SAMPLERS:  # type: ignore[attr-defined]
                uniform.write(array("i", [len(self.samplers)] * uniform.array_length))
                self.samplers.append(name)
            else:
                self.uniforms[name] = uniform

    def set(self, name: str, value: Numbers) -> None:
        """Numbers that the uniform has no room for are dropped, and missing ones are 0."""
        if self._values.get(name) == value:
            return
        self._values[name] = value
        uniform = self.uniforms[name]
        count = uniform.array_length * uniform.dimension
        numbers = [value] if isinstance(value, float | int) else list(value[:count])
        numbers += [0] * (count - len(numbers))
        if uniform.fmt.endswith("f"):  # type: ignore[attr-defined]
            uniform.write(array("f", numbers))
        else:
            uniform.write(array("i", (int(min(max(n, -(2**31)), 2**31 - 1)) for n in numbers)))


class Programs:
    """The most recently used programs of one context."""

    def __init__(self, context: moderngl.Context) -> None:
        self._context = context
        self._programs: OrderedDict[Hashable, Program] = OrderedDict()

    def get(
        self,
        key: Hashable,
        sources: Callable[[], tuple[str, str]],
        corners: moderngl.Buffer | None = None,
    ) -> Program:
        """The program for `key`. `sources` gives its vertex and fragment shaders the first time."""
        program = self._programs.get(key)
        if program is not None:
            self._programs.move_to_end(key)
            return program
        vertex, fragment = sources()
        compiled = self._context.program(vertex_shader=vertex, fragment_shader=fragment)
        content = [(corners, "2f", "corner")] if corners else []
        program = self._programs[key] = Program(self._context.vertex_array(compiled, content))
        if len(self._programs) > _MOST_PROGRAMS:
            _, oldest = self._programs.popitem(last=False)
            oldest.vertex_array.program.release()
            oldest.vertex_array.release()
        return program
