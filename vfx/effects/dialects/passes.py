"""A Godot, GameMaker, Shadertoy or ISF program as the passes that it draws on one frame."""

import math
from collections.abc import Mapping
from fractions import Fraction
from functools import lru_cache

from vfx.core import limits
from vfx.core.errors import TimelineError
from vfx.effects.dialects.assembly import KEPT
from vfx.effects.dialects.constants import evaluate
from vfx.effects.dialects.declarations import picks_levels
from vfx.effects.dialects.program import Program, ProgramPass
from vfx.effects.dialects.swatches import SOUNDS, SOURCE, Swatch
from vfx.effects.dialects.wiring import buffer_shown, live_passes
from vfx.effects.frame_info import FrameInfo
from vfx.effects.passes import PICTURE, DialectShader, Input, Pass, Previous, Sampled, Texture
from vfx.effects.rectangle import whole_pixels
from vfx.effects.shader import FragmentShader
from vfx.values.kinds import both_sides

_Size = tuple[int, int]
_Box = tuple[float, float, float, float]  # left, top, width, height
_Uniforms = Mapping[str, tuple[float, ...]]
# The edges of the textures that vfx makes, whatever their sampler's is.
_EDGES = dict.fromkeys(["noise", "grain", "clouds"], "wrap") | dict.fromkeys(SOUNDS, "clamp")


def passes_of(effect: FragmentShader, info: FrameInfo) -> list[Pass]:
    program, stage = effect.program, info.stage
    left, top, right, bottom = stage.box
    width = max(round((right - left) / stage.pixel), 1)
    height = max(round((bottom - top) / stage.pixel), 1)
    screen = both_sides(effect.resolution or (width, height), width, height)
    box = effect.placement or (left, top, right - left, bottom - top)
    across, down = box[2] / (right - left), box[3] / (bottom - top)
    size = whole_pixels(across * screen[0]), whole_pixels(down * screen[1])
    if min(size) <= 0:
        return []
    limits.check_size(*size, "rect")
    uniforms = _uniforms(effect, info, box, size)
    onto = effect.is_overlay(transparent=False), effect.is_overlay(transparent=True)

    live = live_passes(program, effect.sampler_source)
    textures = _textures(effect, info)
    # What reading each buffer gives: until it is drawn, that may be the frame before's.
    buffers: dict[str, Input] = {
        each.target: Previous(each.target) if each.persistent else each.target
        for each in live
        if each.target
    }
    passes = []
    for index, each in enumerate(live):
        if not each.target and index < len(live) - 1:
            continue  # nothing could read what it draws
        inputs = textures | _buffer_inputs(effect, each, buffers)
        shader = DialectShader(
            each.program or program,
            index,
            _believed_size(each, uniforms, size),
            screen,
            each.floats,
            onto,
            effect.common("blend"),
        )
        target = each.target or PICTURE
        passes.append(Pass(shader, inputs, target, area=effect.placed_area, values=uniforms))
        buffers[each.target] = each.target
    return passes


def _uniforms(effect: FragmentShader, info: FrameInfo, box: _Box, size: _Size) -> _Uniforms:
    uniforms = effect.uniform_values()
    left, top, width, height = box
    for name, uniform in effect.program.uniforms.items():
        if uniform.type == "point" and len(uniforms[name]) == 2:
            x, y = uniforms[name]
            across, up = (x - left) / width, 1 - (y - top) / height
            uniforms[name] = across * size[0], up * size[1]
    clock, index = info.span.clock, 0
    if clock.rate:
        index = max(info.span.frame(info.t) - math.ceil(clock.frame_at(info.span.start)), 0)
    elif effect.interface.counts_frames:
        raise TimelineError("it counts frames, which needs their rate. Give the Renderer fps=.")
    delta = float(1 / (clock.rate or Fraction(30)))
    return uniforms | {"vfx_time": (info.t,), "vfx_delta": (delta,), "vfx_index": (index,)}


def _textures(effect: FragmentShader, info: FrameInfo) -> dict[str, Input]:
    """The inputs of the samplers that show anything but one of the program's buffers."""
    inputs: dict[str, Input] = {}
    program = effect.program
    for name, sampler in program.samplers.items():
        source = effect.sampler_source(name)
        swatch = source.name if isinstance(source, Swatch) else ""
        nearest = sampler.nearest or effect.filter == "nearest"
        if source == SOURCE:
            has_own_edge = sampler.has_own_settings or (sampler.screen and sampler.edge == "wrap")
            inputs[name] = Sampled(
                PICTURE,
                sampler.edge if has_own_edge and "edge" not in effect.given else effect.edge,
                nearest,
                mipmaps=sampler.mipmaps and _picks_levels(program),
                y_up=sampler.y_up,
                # Godot's importer does this to a sprite, so that filtering leaves no dark fringe.
                bleed=program.prelude == "godot" and not sampler.screen,
            )
        elif buffer_shown(program, source):
            continue
        elif swatch in SOUNDS and name not in effect.interface.used:
            continue  # Many Shadertoys have a channel only to play music.
        elif (pixels := effect.sampler_pixels(name, info, sampler.y_up)) is not None:
            edge = _EDGES.get(swatch, sampler.edge)
            mipmaps = sampler.mipmaps and not sampler.fixed and swatch not in SOUNDS
            inputs[name] = Sampled(Texture(pixels), edge, nearest, mipmaps)
    return inputs


def _buffer_inputs(
    effect: FragmentShader, each: ProgramPass, buffers: Mapping[str, Input]
) -> dict[str, Input]:
    """The inputs through which one pass reads the program's buffers."""
    program = effect.program
    if not program.buffer_tabs:
        return {name: Sampled(source) for name, source in buffers.items() if name}
    tab = each.program or program
    inputs: dict[str, Input] = {}
    for name in tab.needed_samplers:
        if shown := buffer_shown(program, effect.sampler_source(name)):
            sampler = program.samplers[name]
            # A channel that no file describes reads a buffer as the site does by default.
            edge = sampler.edge if sampler.has_own_settings else "clamp"
            mipmaps = sampler.mipmaps and sampler.has_own_settings
            inputs[name] = Sampled(buffers[shown], edge, sampler.nearest, mipmaps)
    if each.target and tab.discards:
        inputs[KEPT] = Sampled(Previous(each.target))
    return inputs


@lru_cache(maxsize=64)
def _picks_levels(program: Program) -> bool:
    return any(picks_levels(tab.fragment) for tab in program.tabs)


def _believed_size(each: ProgramPass, uniforms: _Uniforms, whole: _Size) -> _Size:
    if (each.width, each.height) == ("WIDTH", "HEIGHT"):
        return whole
    names = {name: repr(float(value[0])) for name, value in uniforms.items()}
    names |= {"WIDTH": str(whole[0]), "HEIGHT": str(whole[1])}
    width, height = (
        max(math.floor(evaluate(side, names)[0] + 1e-9), 1) for side in (each.width, each.height)
    )
    limits.check_size(width, height, f"its buffer {each.target}")
    return width, height
