"""Dividing a step's values into what is compiled into its shader and what is sent as numbers."""

from collections.abc import Hashable, Sequence
from functools import lru_cache
from numbers import Real
from typing import Any, NamedTuple

from vfx.core.color import ColorSpace
from vfx.core.errors import RenderError
from vfx.effects.function import Function
from vfx.effects.passes import PICTURE, Texture
from vfx.render.fusion import MASK, Call, Step
from vfx.render.images import Buffer
from vfx.values.kinds import Kind
from vfx.values.units import Rgba

AMOUNT, AREA, AREA_SHAPE = "vfx_amount", "vfx_area", "vfx_area_shape"
INTERIOR = "interior"


class Member(NamedTuple):
    """One `e.NAME` of a shader."""

    name: str
    type: str  # GLSL's, of one item if it is an array
    width: int = 0  # the numbers that are sent for one item; 0 if it is a constant
    length: int = 0  # if it is an array
    constant: float | bool | str = 0.0
    words: tuple[str, ...] = ()  # all that it could be, if it is a word


class InputShape(NamedTuple):
    name: str
    channels: int  # 0 for a `Texture`, which the shader samples itself
    per_pixel: bool  # it is read as `e.NAME`
    packed_bits: int = 0  # in each sample, if it is given as integers like the picture's planes


class StepShape(NamedTuple):
    """All that a step's part of the shader depends on."""

    function: Function
    channelwise: bool
    many: bool  # it has several instances
    members: tuple[Member, ...]
    inputs: tuple[InputShape, ...]
    replaces: bool  # at full strength its result is stored as it is, even where transparent
    blend: str
    lays_over: bool
    measures: bool
    stride: int = 1  # the samples between evaluations of its `field`

    def in_interior(self) -> "StepShape":
        """The same step for the tiles that lie outside its edge area."""
        members = (m._replace(constant=True) if m.name == INTERIOR else m for m in self.members)
        return self._replace(members=tuple(members))


class Packed(NamedTuple):
    shape: StepShape
    rows: list[list[float]]  # for each instance, its numbers, padded to whole vec4s


class Packer:
    """Packs each step of one frame only once, however many cells it is drawn on."""

    def __init__(self) -> None:
        # The calls are held, so that their ids are not given to others.
        self._known: dict[Hashable, tuple[Packed, Sequence[Call]]] = {}

    def pack(self, step: Step, color: ColorSpace, fold: bool) -> Packed:
        inputs = ((name, _channels(source)) for name, source in step.inputs.items())
        key = *map(id, step.calls), step.function, step.measures, color, fold, *inputs
        if key not in self._known:
            self._known[key] = pack(step, color, fold), step.calls
        return self._known[key][0]


def pack(step: Step, color: ColorSpace, fold: bool) -> Packed:
    """`fold` makes a constant of each number that is at its `off` value.

    That saves llvmpipe the work of what is off. A GPU gains more from having fewer programs.
    """
    function, calls = step.function, step.calls
    params = step.first.effect.params
    paints_picture = step.own_code and not function.warps and step.first.pass_.target == PICTURE
    blend = step.first.blend if paints_picture else "normal"
    channelwise = paints_picture and params.channelwise and blend == "normal" and not step.measures
    rows: list[list[float]] = [[] for _ in calls]
    members, inputs = [], []

    for name, source in step.inputs.items():
        channels = _channels(source)
        per_pixel = channels > 0 and (name == MASK or name in function.members)
        inputs.append(InputShape(name, channels, per_pixel))
        if per_pixel:
            members.append(Member(name, "float" if channels == 1 else "vec4"))

    def add(name: str, values: Sequence[Any], off: float | None) -> None:
        first = values[0]
        kind = type(first)
        if kind is str:
            members.append(Member(name, "int", constant=first, words=_words(step.first, name)))
        elif (kind is bool or (fold and first == off)) and values.count(first) == len(values):
            members.append(Member(name, "bool" if kind is bool else "float", constant=first))
        elif kind is Rgba:
            # With a constant alpha of 1, the compiler sees that nothing under it is read.
            width = 3 if fold and all(value.a == 1 for value in values) else 4
            for row, value in zip(rows, values, strict=True):
                row += _converted(value, color, channelwise)[:width]
            members.append(Member(name, "vec4", width))
        elif kind is tuple:
            for row, value in zip(rows, values, strict=True):
                row += value
            members.append(Member(name, _vector(len(first)), len(first)))
        elif kind is list and first:
            if type(first[0]) is Rgba:
                values = [[_converted(c, color, channelwise)[:3] for c in each] for each in values]
                first = values[0]
            width = len(first[0]) if isinstance(first[0], tuple) else 1
            for row, value in zip(rows, values, strict=True):
                row += [number for item in value for number in item] if width > 1 else value
            members.append(Member(name, _vector(width), width, len(first)))
        elif kind is float or isinstance(first, Real):
            for row, value in zip(rows, values, strict=True):
                row.append(value)
            members.append(Member(name, "bool" if kind is bool else "float", 1))
        else:
            raise RenderError(
                f"{step.first.effect.label}: its shader reads e.{name}, which is {first!r}. "
                "Give it a number, a tuple or a list of those in uniforms()."
            )

    for name in function.members:
        if name in step.inputs:
            continue
        declared = params.params.get(name)
        if name == INTERIOR and not declared:
            members.append(Member(name, "bool", constant=False))
        else:
            add(name, [call.value(name) for call in calls], declared.off if declared else 0)
    add(AMOUNT, [call.effect.mix for call in calls], 1)
    if step.first.needs_area_test:
        add(AREA, [tuple(call.pass_.area[:4]) for call in calls], None)
        add(AREA_SHAPE, [tuple(call.pass_.area[4:]) for call in calls], None)

    padding = [0.0] * (-len(rows[0]) % 4)
    for row in rows:
        row += padding
    shape = StepShape(
        function,
        channelwise,
        many=len(calls) > 1,
        members=tuple(members),
        inputs=tuple(inputs),
        replaces=not step.own_code,
        blend=blend,
        lays_over=params.lays_over,
        measures=step.measures,
    )
    return Packed(shape, rows)


def _channels(source: Buffer | Texture) -> int:
    return 0 if isinstance(source, Texture) else source.plane.channels


def _vector(width: int) -> str:
    return "float" if width == 1 else f"vec{width}"


def _words(call: Call, name: str) -> tuple[str, ...]:
    declared = call.effect.params.params.get(name)
    choices = declared.kind.words if declared and isinstance(declared.kind, Kind) else ()
    return choices or (call.value(name),)


@lru_cache(maxsize=256)
def _converted(value: Rgba, color: ColorSpace, native: bool) -> tuple[float, ...]:
    """An sRGB colour in a frame's own channels, or else in its RGB."""
    srgb = value.r, value.g, value.b
    return (*(color.native(srgb) if native else color.rgb(srgb)).tolist(), value.a)
