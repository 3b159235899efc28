"""Compiling users' shaders before any frame is drawn, so that every fault in one shows first."""

import time
from collections.abc import Sequence

import numpy as np

from vfx.core.errors import Diagnostics, TimelineError, located
from vfx.core.frame import Frame
from vfx.effects.moment import ActiveEffect
from vfx.effects.shader import Shader
from vfx.job.plan.instance import Instance, Pictures
from vfx.job.plan.plan import Plan
from vfx.render.renderer import FrameRenderer
from vfx.values import text


def precompile(
    plan: Plan, frame: Frame, painter: FrameRenderer, pictures: Pictures, diagnostics: Diagnostics
) -> None:
    for lane in plan.lanes:
        effect = lane.variants[0] if lane.spans else None
        if not isinstance(effect, Shader):
            continue
        with located(lane.label):
            now = Instance(lane, 0, plan.facts).moment(float(lane.spans[0].start), pictures)
            inputs = [name for name in effect.declared.names if effect.program.mentions(name)]
            if effect.declared.glsl:
                _require_textures(effect, inputs)
            effect.derive(now)
            active = painter.compile(frame, ActiveEffect(effect, now, 1))
            inputs = [name for name in inputs if active is None or name in active]
            _require_textures(effect, inputs)
        for note in (*effect.program.notes, *_shadowed(effect)):
            diagnostics.note(f"{lane.label}: {note}")
        unset = [
            effect.declared.names[name]
            for name, uniform in effect.program.uniforms.items()
            if name in inputs and uniform.default is None and uniform.type != "point"
            if effect.declared.names[name] not in effect.given
        ]
        if (
            unset
            and effect.program.mentions("for|while")
            and _spins(ActiveEffect(effect, now, 1, source=lane), painter)
        ):
            raise TimelineError(
                f"{lane.label}: one of its loops does not seem to end while these are 0. "
                f"Give them values: {', '.join(unset)}."
            )
        if unset:
            clocks = [name for name in unset if "time" in name.lower()]
            hint = f" For a clock, give {clocks[0]}=t." if clocks else ""
            diagnostics.warn(f"{lane.label}: given no value, and so 0: {', '.join(unset)}.{hint}")


def _spins(live: ActiveEffect, painter: FrameRenderer) -> bool:
    """Whether a 1080p frame would take minutes, as when a loop's step is 0."""
    patch = Frame.of(np.full((32, 32, 4), 128, np.uint8))

    def slow() -> bool:
        began = time.perf_counter()
        painter.draw([patch], [live])
        painter.forget()
        return time.perf_counter() - began > 0.06

    return all(slow() for _ in range(3))  # the first try includes compiling


def _require_textures(effect: Shader, names: Sequence[str]) -> None:
    for name in filter(effect.program.samplers.__contains__, names):
        kind, spelled = effect.program.samplers[name].type, effect.declared.names[name]
        if kind != "sampler2D":
            raise TimelineError(f"{name} is a {kind}. vfx has only flat pictures to give it.")
        if effect.value_of(name) is None:
            why = "".join(f" {note}" for note in effect.program.notes if note.startswith(name))
            raise TimelineError(
                f"the texture {name} is missing.{why} Give it a picture or a video, as in "
                f"{spelled}=FILE, or else {spelled}=noise, or {spelled}=source for the frame."
            )


def _shadowed(effect: Shader) -> list[str]:
    return [
        f"{text.canonical(name)} is vfx's own parameter. The uniform is {spelled}."
        for name, spelled in effect.declared.names.items()
        if spelled != name and text.canonical(name) in effect.given and spelled not in effect.given
    ]
