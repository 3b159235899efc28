"""The parts of a mask, as the mouse draws and changes them."""

from collections.abc import Iterator
from typing import NamedTuple

from vfx.effects.base import Effect
from vfx.effects.params import Param, kind_of
from vfx.preview.model.edits import Changes
from vfx.preview.model.selection import Selection
from vfx.values import text
from vfx.values.kinds import OptionalMask, OptionalMatte, Shape

_Xy = tuple[float, float]


class FixedShape(NamedTuple):
    """A rectangle or an ellipse that holds still, between two of a timeline's points."""

    round: bool
    corner: _Xy
    opposite: _Xy

    def __str__(self) -> str:
        left, right = sorted([self.corner[0], self.opposite[0]])
        top, bottom = sorted([self.corner[1], self.opposite[1]])
        sides = ",".join(f"{round(side, 3):g}" for side in (left, top, right - left, bottom - top))
        return f"{'ellipse' if self.round else 'rect'}({sides})"


def takes_shapes(param: Param) -> bool:
    return param.kind is kind_of(OptionalMask)


def masks_of(effect: Effect) -> list[Param]:
    """Return the parameters that take a mask or a matte."""
    matte = kind_of(OptionalMatte)
    return [param for param in effect.params.values() if takes_shapes(param) or param.kind is matte]


def fixed_shapes(selection: Selection, name: str) -> Iterator[tuple[int, FixedShape]]:
    """Yield the shapes of a mask that hold still, each with its place among the parts."""
    stage = selection.stage
    parts = selection.effect.parsed_values[name]
    for place, part in enumerate(parts if type(parts) is tuple else ()):
        if isinstance(part, Shape) and all(side.constant for side in part.box):
            left, top, width, height = (
                side.unit.to_effect_units(side.keys[0].value, stage)[0] for side in part.box
            )
            corner = left / stage.aspect, top
            opposite = (left + width) / stage.aspect, top + height
            yield place, FixedShape(part.round, corner, opposite)


def add_part(selection: Selection, name: str, part: str) -> Changes:
    parts = [*_parts(selection, name), part]
    return {name: parts if len(parts) > 1 else part}


def replace_part(selection: Selection, name: str, place: int, part: str) -> Changes:
    parts = _parts(selection, name)
    parts[place] = part
    return {name: parts if len(parts) > 1 else part}


def _parts(selection: Selection, name: str) -> list[str]:
    """Return a mask's parts as they were written. A matte has room for only one, and gives none."""
    raw, parsed = selection.effect.raw(name), selection.effect.parsed_values[name]
    if type(parsed) is not tuple:
        return []
    # One file's name may hold a comma.
    return [raw] if len(parsed) == 1 and isinstance(raw, str) else text.items(raw)
