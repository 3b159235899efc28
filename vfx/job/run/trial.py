"""Trying users' own shaders and classes before any frame is written, so that their faults show first."""

import traceback
from fractions import Fraction
from typing import NamedTuple

from vfx.core.clip import Still
from vfx.core.errors import Diagnostics, RenderError, TimelineError, VfxError, located
from vfx.core.frame import Box, Frame
from vfx.effects.active import ActiveEffect
from vfx.effects.glsl_files import explain, is_users
from vfx.job.plan.bound import BoundEffect
from vfx.job.plan.plan import Plan
from vfx.job.run.precompile import precompile
from vfx.render.renderer import FrameRenderer, Scene


class _Alone(NamedTuple):
    """A schedule that has one effect at every time."""

    effect: ActiveEffect
    stateful: bool = False

    def active(self, time: Fraction, box: Box) -> list[ActiveEffect]:
        return [self.effect]

    def replay_from(self, time: Fraction) -> Fraction:
        return time


def try_users_code(
    plan: Plan, frame: Frame, renderer: FrameRenderer, diagnostics: Diagnostics
) -> None:
    """Raise for any fault in it. `frame` has the layout of those that will be drawn."""
    precompile(plan, frame, renderer, diagnostics)
    _try_classes(plan, frame, renderer)


def _try_classes(plan: Plan, frame: Frame, renderer: FrameRenderer) -> None:
    """Draw one effect of each such class on a frame that is like those to come."""
    by_class = {type(bound.effect): bound for bound in reversed(plan.effects) if bound.spans}
    for kind, bound in by_class.items():
        if not is_users(kind):
            continue
        try:
            with located(bound.label):
                _try(plan, bound, frame, renderer)
        except RenderError as error:
            if "GLSL Compiler failed" not in str(error):
                raise
            raise TimelineError(f"{bound.label}: {explain(kind, str(error))}") from None


def _try(plan: Plan, bound: BoundEffect, frame: Frame, renderer: FrameRenderer) -> None:
    span = bound.spans[0]
    middle = span.start + Fraction(span.length or 0) / 2
    params, info = plan.nearest(bound, middle)
    try:
        passes = params.passes(info)
    except VfxError:
        raise
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        raise TimelineError(f"{place.filename}:{place.lineno} raised {error!r}.") from error
    if passes:
        schedule = _Alone(ActiveEffect(params, info, passes, bound.label, identity=None))
        scene = Scene(schedule, plan.source.clock, lambda _: Still(frame), lambda each: [each])
        renderer.draw(scene, middle, [frame])
        renderer.forget()
