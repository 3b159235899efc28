"""Sorting the passes of a frame's effects into as few draws as their order allows."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from vfx.core.errors import RenderError, nearest
from vfx.effects.active import ActiveEffect, Region
from vfx.effects.base import Blending, Warp
from vfx.effects.filters import AddLight, Mix, SplitColors
from vfx.effects.frame_info import BUILTINS
from vfx.effects.function import Function, function_of, may_be_nonzero
from vfx.effects.glsl import shader_text
from vfx.effects.passes import EVERYWHERE, PICTURE, Pass, Texture
from vfx.render.images import Buffer

# OpenGL promises 16 textures to a shader, and the picture takes up to 6.
_TEXTURES = 10
MOST_STEPS = 8
MASK = "vfx_mask"  # the input that holds an effect's mask
# How effects cover the picture in a layer: with a soft alpha of their own, wherever they change
# it, or wherever they move it.
Opacity = Literal["soft", "solid", "moved"]


class Call(NamedTuple):
    """One pass of one instance of an effect."""

    effect: ActiveEffect
    pass_: Pass

    def value(self, name: str) -> Any:
        """What its shader reads as `e.NAME`."""
        values = self.pass_.values
        if name in values:
            return values[name]
        params = self.effect.params
        if name in params.params:
            return params.value_of(name)
        if name in BUILTINS:
            return self.effect.info.builtin(name)
        known = [*values, *self.pass_.inputs, *params.params, *BUILTINS]
        raise RenderError(
            f"{self.effect.label}: its shader reads e.{name}, which is none of its parameters, "
            f"uniforms or inputs. {nearest(name, known)}"
        )

    @property
    def function(self) -> Function | None:
        """Its shader, if that is a function of the effect's own."""
        shader = self.pass_.shader
        if not isinstance(shader, str):
            return None
        try:
            return function_of(self.effect.params.glsl, shader)
        except RenderError as error:
            raise RenderError(f"{self.effect.label}: {error}") from None

    @property
    def warps(self) -> bool:
        function = self.function
        return function is not None and function.warps

    def misused(self, how: str) -> RenderError:
        """The error for a pass that its effect has put together wrongly."""
        shader = self.pass_.shader
        name = shader if isinstance(shader, str) else type(shader).__name__
        return RenderError(f"{self.effect.label}: its pass {name} {how}.")

    @property
    def reads_images(self) -> bool:
        """Whether what it draws depends on more than its values and textures."""
        function = self.function
        if function is None or function.takes_under or function.gathers:
            return True
        return not all(isinstance(each, Texture) for each in self.pass_.inputs.values())

    @property
    def blend(self) -> str:
        """Its effect's `blend`, which is normal for one that has no such parameter."""
        params = self.effect.params
        return params.common("blend") if isinstance(params, Blending) else "normal"

    @property
    def needs_area_test(self) -> bool:
        return self.pass_.area != EVERYWHERE and not self.effect.params.stays_in_area


class Step(NamedTuple):
    """One paint, or any number of instances of one warp, with its inputs at hand."""

    function: Function
    calls: Sequence[Call]
    inputs: Mapping[str, Buffer | Texture]
    own_code: bool = True  # the function is the effect's, and not one of the engine's composites
    measures: bool = False  # it draws how much it covers, on a matte, and not its colour

    @property
    def first(self) -> Call:
        return self.calls[0]

    def at_full_mix(self) -> "Step":
        """The same step with a `mix` of 1, for what is kept from frame to frame during a fade."""
        if all(call.effect.mix == 1 for call in self.calls):
            return self
        calls = [call._replace(effect=call.effect._replace(mix=1.0)) for call in self.calls]
        return self._replace(calls=calls)


@dataclass(eq=False, repr=False)
class Draw:
    """Passes that read the picture once and write it once.

    The first is a warp, a paint, a filter or a dialect's shader. More warps may follow a warp,
    and then any paints that read only their own pixel.
    """

    buffer_passes: list[Call] = field(default_factory=list)  # that must have been run before it
    steps: list[list[Call]] = field(default_factory=list)  # each with all its instances
    textures: int = 0
    needs: dict[str, bool] = field(default_factory=dict)  # of its warps, as `needs_of` gives them
    # The steps of its warps by their `_likeness`, until a paint follows them.
    open_warps: dict[Hashable, list[Call]] = field(default_factory=dict)

    def has_room_for(self, call: Call) -> bool:
        """Whether a pass can be a further step."""
        if call.warps and not self.open_warps:
            return False
        return len(self.steps) < MOST_STEPS and self.textures + _textures_of(call) <= _TEXTURES

    def add_step(self, call: Call, likeness: Hashable, buffer_passes: Sequence[Call]) -> None:
        self.buffer_passes += buffer_passes
        self.steps.append([call])
        self.textures += _textures_of(call)
        if call.warps:
            self.open_warps[likeness] = self.steps[-1]
        else:
            self.open_warps = {}


def _textures_of(call: Call) -> int:
    tables = 2 if call.warps else 0  # of the values and the tiles of many instances
    masks = 0 if call.effect.mask is None else 1
    return tables + len(call.pass_.inputs) + masks


def plan_draws(effects: Sequence[ActiveEffect]) -> list[Draw]:
    """The draws of a frame's effects, in the order that they are to be run."""
    draws: list[Draw] = []
    for buffer_passes, call in _picture_passes(effects):
        needs = needs_of(call)
        # A buffer that does not depend on the picture can be drawn before the earlier effects are.
        waits = any(each.reads_images for each in buffer_passes)
        may_follow = bool(draws) and not waits and _may_follow(draws[-1], call, needs)
        likeness = _likeness(call)
        if may_follow and not buffer_passes and likeness in draws[-1].open_warps:
            draws[-1].open_warps[likeness].append(call)
        else:
            if not (may_follow and draws[-1].has_room_for(call)):
                draws.append(Draw())
            draws[-1].add_step(call, likeness, buffer_passes)
        draws[-1].needs |= needs
    return draws


def _picture_passes(effects: Sequence[ActiveEffect]) -> Iterator[tuple[list[Call], Call]]:
    """Each pass that draws the picture, after those that draw buffers since the one before."""
    for effect in effects:
        waiting: list[Call] = []
        for each in effect.passes:
            if each.target == PICTURE:
                yield waiting, Call(effect, each)
                waiting = []
            else:
                waiting.append(Call(effect, each))
        if waiting:
            raise RenderError(f"{effect.label}: its last pass must draw the picture.")


def needs_of(call: Call) -> dict[str, bool]:
    """The features that a warp's look needs to be on or off. A draw sets each for all its warps."""
    function, effect = call.function, call.effect.params
    if function is None or not function.warps:
        return {}
    needs = {}
    rolls_off = isinstance(effect, Warp) and effect.rolls_off
    if may_be_nonzero(function.light, call.value):
        needs["rolls_off"] = rolls_off
    if isinstance(effect, Warp) and effect.has_spectrum(call.effect.info):
        needs["spectrum"] = True
    elif may_be_nonzero(function.spread, call.value):
        needs["spectrum"] = False
    return needs


def _may_follow(draw: Draw, call: Call, needs: Mapping[str, bool]) -> bool:
    """Whether a pass may be part of a draw."""
    first, function = draw.steps[0][0], call.function
    if first.function is None or function is None or function.gathers:
        return False
    if call.effect.protect != first.effect.protect or PICTURE in call.pass_.inputs.values():
        return False
    if any(draw.needs.get(name, needed) != needed for name, needed in needs.items()):
        return False
    if _moves_mask(draw, call.effect.mask):
        return False
    ours, theirs = call.effect.params, first.effect.params
    if function.warps:
        return (ours.edge, ours.filter) == (theirs.edge, theirs.filter)
    return ours.filter == theirs.filter or not function.reads_filter


def _moves_mask(draw: Draw, mask: Region | None) -> bool:
    """Whether a draw has a warp that must move this mask before anything is drawn through it."""
    if mask is None or not mask.attached:
        return False
    calls = (step[0] for step in draw.steps)
    return any(call.warps and call.effect.mask != mask for call in calls)


def _likeness(call: Call) -> Hashable:
    """A key that is equal for the warps that one loop in the shader can draw. Others have None."""
    function = call.function
    if function is None or not function.warps:
        return None
    inputs = call.pass_.inputs
    sources = [
        (id(each.data), each.repeat) if isinstance(each, Texture) else id(call)
        for each in inputs.values()
    ]
    values = (call.value(name) for name in function.members if name not in inputs)
    # Words are compiled in, and so are the lengths of arrays.
    fixed = [
        each if type(each) is str else len(each) for each in values if type(each) in (str, list)
    ]
    return (function, call.effect.mask, call.needs_area_test, *inputs, *sources, *fixed)


def composite_step(
    function: str, call: Call, inputs: Mapping[str, Buffer], mask: Buffer | None
) -> Step:
    """The step that puts a pass's result on the picture, with a paint of engine/composite.glsl."""
    shader = call.pass_.shader
    values: dict[str, Any] = {}
    if isinstance(shader, AddLight):
        values = {"gain": float(shader.gain)}
    elif isinstance(shader, Mix):
        values = {"amount": float(shader.amount)}
    elif isinstance(shader, SplitColors):
        values = {"linear": shader.move[:4], "shift": shader.move[4:]}
    plain = Call(call.effect, Pass(function, area=call.pass_.area, values=values))
    paint = function_of(shader_text("engine/composite"), function)
    return Step(paint, [plain], {**inputs, MASK: mask} if mask else inputs, own_code=False)
