"""Compiling users' shaders before any frame is drawn, so that every fault in one shows first."""

from collections.abc import Sequence

from vfx.core.errors import Diagnostics, TimelineError, located
from vfx.core.frame import Frame
from vfx.core.reshape import scaled
from vfx.effects.active import ActiveEffect
from vfx.effects.dialects.swatches import SOUNDS, Swatch
from vfx.effects.frame_info import FrameInfo
from vfx.effects.shader import FragmentShader, Shader
from vfx.job.plan.bound import BoundEffect
from vfx.job.plan.plan import Plan
from vfx.render.gl.backend import LoopBudgetError
from vfx.render.renderer import FrameRenderer
from vfx.values.units import Stage

_TRIAL_SIDE = 8  # pixels: few enough that a loop which never ends is refused at once


def precompile(plan: Plan, frame: Frame, renderer: FrameRenderer, diagnostics: Diagnostics) -> None:
    """`frame` has the layout of those that will be drawn."""
    for bound in plan.effects:
        if not (bound.spans and isinstance(bound.effect, Shader)):
            continue
        with located(bound.label):
            params, info = plan.nearest(bound, bound.spans[0].start)
        assert isinstance(params, Shader)
        inputs = [name for name in params.interface.names if params.program.reads(name)]
        try:
            inputs = _compile(bound, params, info, frame, renderer, inputs)
            if any(tab.has_budget for tab in params.program.tabs) and isinstance(
                params, FragmentShader
            ):
                _try_loops(bound, params, info, frame, renderer)
        except LoopBudgetError as error:
            zeros = ", ".join(_unset(params, inputs))
            hint = f" These are 0, so give them values: {zeros}." if zeros else ""
            raise TimelineError(f"{error}{hint}") from None
        shadowed = params.shadowed_uniforms(params.given).values()
        for note in (*params.program.notes, *_stand_ins(params, inputs), *shadowed):
            diagnostics.note(f"{bound.label}: {note}")
        if _listens(params, inputs) and not _has_sound(plan):
            diagnostics.warn(
                f"{bound.label} shows the sound, and there is none. Give --audio FILE."
            )
        unset = _unset(params, inputs)
        if unset:
            clocks = [name for name in unset if "time" in name.lower()]
            hint = f" For a clock, give {clocks[0]}=t." if clocks else ""
            diagnostics.warn(f"{bound.label}: given no value, and so 0: {', '.join(unset)}.{hint}")


def _active(bound: BoundEffect, params: Shader, info: FrameInfo) -> ActiveEffect:
    with located(bound.label):
        passes = params.passes(info)
        if not passes:  # A rect that grows from nothing is tried as large as the picture.
            whole = {name: params.value_of(name) for name in params.params}
            whole[params.rect_name] = 0, 0, info.stage.aspect, 1
            params = params.with_values(whole)
            passes = params.passes(info)
        return ActiveEffect(params, info, passes, bound.label, identity=None)


def _compile(
    bound: BoundEffect,
    params: Shader,
    info: FrameInfo,
    frame: Frame,
    renderer: FrameRenderer,
    inputs: Sequence[str],
) -> list[str]:
    """Compile a shader, and name those of its `inputs` that it really reads."""
    if not isinstance(params, FragmentShader):  # with a texture missing, it would not compile
        _require_textures(bound, params, inputs)
    active = renderer.compile(frame, _active(bound, params, info))
    inputs = [name for name in inputs if active is None or name in active]
    _require_textures(bound, params, inputs)
    return inputs


def _try_loops(
    bound: BoundEffect,
    params: Shader,
    info: FrameInfo,
    frame: Frame,
    renderer: FrameRenderer,
) -> None:
    """Draw a few pixels, which refuses a shader whose loops run past their budget."""
    small = scaled(frame.fields()[0], (_TRIAL_SIDE, _TRIAL_SIDE), nearest=True)
    on_small = info._replace(stage=Stage.of(_TRIAL_SIDE, _TRIAL_SIDE))
    renderer.try_out(small, _active(bound, params, on_small))


def _unset(effect: Shader, inputs: Sequence[str]) -> list[str]:
    """The parameters of the uniforms that are read, and have neither a default nor a value."""
    names = effect.interface.names
    return [
        names[name]
        for name, uniform in effect.program.uniforms.items()
        if name in inputs and uniform.default is None and uniform.type != "point"
        if names[name] not in effect.given
    ]


def _require_textures(bound: BoundEffect, effect: Shader, names: Sequence[str]) -> None:
    for name in names:
        sampler, parameter = effect.program.samplers.get(name), effect.interface.names[name]
        if sampler and sampler.type != "sampler2D":
            raise TimelineError(
                f"{bound.label}: {name} is a {sampler.type}. vfx has only flat pictures to give it."
            )
        if sampler and effect.sampler_source(name) is None:
            why = "".join(f" {note}" for note in effect.program.notes if note.startswith(name))
            why += f" It {sampler.note}" if sampler.note else ""
            raise TimelineError(
                f"{bound.label}: the texture {name} is missing.{why} Give it a picture or a video, "
                f"as in {parameter}=FILE, or else {parameter}=noise, or {parameter}=source for the "
                "frame."
            )


def _stand_ins(effect: Shader, inputs: Sequence[str]) -> list[str]:
    """A note for each texture that is read, and that only resembles the one its author had."""
    names = effect.interface.names
    return [
        f"{names[name]} {sampler.note}"
        for name, sampler in effect.program.samplers.items()
        if sampler.note and name in inputs and names[name] not in effect.given
    ]


def _listens(effect: Shader, inputs: Sequence[str]) -> bool:
    sources = (effect.sampler_source(name) for name in inputs if name in effect.program.samplers)
    return any(isinstance(source, Swatch) and source.name in SOUNDS for source in sources)


def _has_sound(plan: Plan) -> bool:
    try:
        return bool(plan.source.signals.sound)
    except TimelineError:
        return False
