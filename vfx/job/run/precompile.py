"""Compiling users' shaders before any frame is drawn, so that every fault in one shows first."""

from collections.abc import Sequence

from vfx.core.errors import Diagnostics, TimelineError, located
from vfx.core.frame import Frame
from vfx.core.reshape import scaled
from vfx.effects.active import ActiveEffect
from vfx.effects.frame_info import FrameInfo
from vfx.effects.shader import Foreign, Shader
from vfx.job.plan.bound import BoundEffect
from vfx.job.plan.plan import Plan
from vfx.render.gl.backend import LoopBudgetError
from vfx.render.renderer import FrameRenderer
from vfx.values import text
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
        inputs = [name for name in params.interface.names if params.program.mentions(name)]
        try:
            inputs = _compile(bound, params, info, frame, renderer, inputs)
            if params.program.has_budget and isinstance(params, Foreign):
                _try_loops(bound, params, info, frame, renderer)
        except LoopBudgetError as error:
            zeros = ", ".join(_unset(params, inputs))
            hint = f" These are 0, so give them values: {zeros}." if zeros else ""
            raise TimelineError(f"{error}{hint}") from None
        for note in (*params.program.notes, *_shadowed(params)):
            diagnostics.note(f"{bound.label}: {note}")
        unset = _unset(params, inputs)
        if unset:
            clocks = [name for name in unset if "time" in name.lower()]
            hint = f" For a clock, give {clocks[0]}=t." if clocks else ""
            diagnostics.warn(f"{bound.label}: given no value, and so 0: {', '.join(unset)}.{hint}")


def _active(bound: BoundEffect, params: Shader, info: FrameInfo) -> ActiveEffect:
    with located(bound.label):
        return ActiveEffect(params, info, params.passes(info), bound.label, identity=None)


def _compile(
    bound: BoundEffect,
    params: Shader,
    info: FrameInfo,
    frame: Frame,
    renderer: FrameRenderer,
    inputs: Sequence[str],
) -> list[str]:
    """Compile a shader, and name those of its `inputs` that it really reads."""
    if not isinstance(params, Foreign):  # with a texture missing, it would not compile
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
            raise TimelineError(
                f"{bound.label}: the texture {name} is missing.{why} Give it a picture or a video, "
                f"as in {parameter}=FILE, or else {parameter}=noise, or {parameter}=source for the "
                "frame."
            )


def _shadowed(effect: Shader) -> list[str]:
    """A note for each common parameter that was set while a uniform of its name was not."""
    return [
        f"{text.canonical(name)} is vfx's own parameter. The uniform is {parameter}."
        for name, parameter in effect.interface.names.items()
        if parameter != name
        if text.canonical(name) in effect.given and parameter not in effect.given
    ]
