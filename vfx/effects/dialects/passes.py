"""A Godot, GameMaker, Shadertoy or ISF program as the passes that it draws on one frame."""

import math
from collections.abc import Mapping
from fractions import Fraction
from functools import lru_cache

from vfx.core import limits
from vfx.core.errors import TimelineError
from vfx.effects.dialects.constants import evaluate
from vfx.effects.dialects.declarations import picks_levels
from vfx.effects.dialects.program import Program, ProgramPass
from vfx.effects.dialects.swatches import SOURCE
from vfx.effects.frame_info import FrameInfo
from vfx.effects.passes import PICTURE, DialectShader, Input, Pass, Previous, Sampled, Texture
from vfx.effects.shader import Foreign
from vfx.values.kinds import both_sides

_Size = tuple[int, int]
_Uniforms = Mapping[str, tuple[float, ...]]
_NOISES = ("noise", "grain", "clouds")


def passes_of(effect: Foreign, info: FrameInfo) -> list[Pass]:
    program, stage = effect.program, info.stage
    left, top, right, bottom = stage.box
    width = max(round((right - left) / stage.pixel), 1)
    height = max(round((bottom - top) / stage.pixel), 1)
    screen = both_sides(effect.resolution or (width, height), width, height)
    uniforms = _uniforms(effect, info, screen)
    onto = effect.is_overlay(transparent=False), effect.is_overlay(transparent=True)

    inputs = _samplers(effect, info)
    for each in program.passes:
        if each.target:
            inputs[each.target] = Sampled(Previous(each.target) if each.persistent else each.target)
    passes = []
    for index, each in enumerate(program.passes):
        if not each.target and index < len(program.passes) - 1:
            continue  # nothing could read what it draws
        size = _believed_size(each, uniforms, screen)
        shader = DialectShader(
            program, index, size, screen, each.floats, onto, effect.common("blend")
        )
        passes.append(Pass(shader, inputs, each.target or PICTURE, values=uniforms))
        inputs = {**inputs, each.target: Sampled(each.target)}
    return passes


def _uniforms(effect: Foreign, info: FrameInfo, screen: _Size) -> _Uniforms:
    uniforms = effect.uniform_values()
    left, top, right, bottom = info.stage.box
    for name, uniform in effect.program.uniforms.items():
        if uniform.type == "point" and len(uniforms[name]) == 2:
            x, y = uniforms[name]
            across, up = (x - left) / (right - left), (bottom - y) / (bottom - top)
            uniforms[name] = across * screen[0], up * screen[1]
    clock, index = info.span.clock, 0
    if clock.rate:
        index = max(info.span.frame(info.t) - math.ceil(clock.frame_at(info.span.start)), 0)
    elif effect.interface.counts_frames:
        raise TimelineError("it counts frames, which needs their rate. Give the Renderer fps=.")
    delta = float(1 / (clock.rate or Fraction(30)))
    return uniforms | {"vfx_time": (info.t,), "vfx_delta": (delta,), "vfx_index": (index,)}


def _samplers(effect: Foreign, info: FrameInfo) -> dict[str, Input]:
    inputs: dict[str, Input] = {}
    program = effect.program
    for name, sampler in program.samplers.items():
        source = effect.sampler_source(name)
        nearest = sampler.nearest or effect.filter == "nearest"
        if source == SOURCE:
            wraps = sampler.screen and sampler.edge == "wrap" and "edge" not in effect.given
            inputs[name] = Sampled(
                PICTURE,
                "wrap" if wraps else effect.edge,
                nearest,
                mipmaps=sampler.mipmaps and _picks_levels(program),
                y_up=sampler.y_up,
                # Godot's importer does this to a sprite, so that filtering leaves no dark fringe.
                bleed=program.prelude == "godot" and not sampler.screen,
            )
        elif (pixels := effect.sampler_pixels(name, info, sampler.y_up)) is not None:
            edge = "wrap" if getattr(source, "name", "") in _NOISES else sampler.edge
            mipmaps = sampler.mipmaps and not sampler.fixed
            inputs[name] = Sampled(Texture(pixels), edge, nearest, mipmaps)
    return inputs


@lru_cache(maxsize=64)
def _picks_levels(program: Program) -> bool:
    return picks_levels(program.fragment)


def _believed_size(each: ProgramPass, uniforms: _Uniforms, screen: _Size) -> _Size:
    if (each.width, each.height) == ("WIDTH", "HEIGHT"):
        return screen
    names = {name: repr(float(value[0])) for name, value in uniforms.items()}
    names |= {"WIDTH": str(screen[0]), "HEIGHT": str(screen[1])}
    width, height = (
        max(math.floor(evaluate(side, names)[0] + 1e-9), 1) for side in (each.width, each.height)
    )
    limits.check_size(width, height, f"its buffer {each.target}")
    return width, height
