"""Showing the selected effect's masks as tints, drawn by the renderer so that they are exact."""

from dataclasses import replace
from fractions import Fraction

from vfx.core.frame import Box
from vfx.effects import Flash
from vfx.effects.active import ActiveEffect
from vfx.job.plan.instance import Instance
from vfx.job.plan.people import track_of
from vfx.job.plan.plan import Plan
from vfx.preview.model.mask_edits import masks_of
from vfx.preview.model.selection import Selection

_COLORS = {"mask": "#ff2d55", "protect": "#2d8cff"}
_MATTE_COLOR = "#30d158"
_OPACITY = 0.45


def color_of(name: str) -> str:
    return _COLORS.get(name, _MATTE_COLOR)


class WithMasks:
    """A plan for the renderer, with a tint after its effects for each of a selection's masks."""

    def __init__(self, plan: Plan, selection: Selection) -> None:
        self.stateful = plan.stateful
        self.replay_from = plan.replay_from
        self._plan = plan
        self._selection = selection

    def active(self, time: Fraction, box: Box) -> list[ActiveEffect]:
        found = self._plan.active(time, box)
        selection, span = self._selection, self._selection.span
        if selection.bound.spans and span.start <= time and (span.end is None or time < span.end):
            effect = selection.bound.variants[selection.instance]
            for name in (param.name for param in masks_of(effect) if param.name in effect.given):
                if tint := self._tint(name).at(float(time), tuple(found), box):
                    found.append(tint._replace(identity=("tint", name)))
        return found

    def _tint(self, name: str) -> Instance:
        bound, index = self._selection.bound, self._selection.instance
        effect = bound.variants[index]
        kept = ["track", "seed", *(("mask_invert", "mask_feather") if name == "mask" else ())]
        given = {each: effect.given.get(each) for each in kept}
        given |= {"mask": effect.given[name], "follow": effect.parsed.follow}
        given |= {"color": color_of(name), "strength": _OPACITY, "exposure": 0}
        if track_of(effect) and not given["track"]:
            given["track"] = effect.given["center"]
        tint = Flash.written(given, effect.origin)
        tinted = replace(bound, effect=tint, variants=[tint] * len(bound.spans), chosen={})
        return Instance(tinted, index, self._plan.source, self._plan.retiming)
