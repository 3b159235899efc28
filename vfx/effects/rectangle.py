"""The parameter that places a user's shader on a box."""

import math
import re
from collections.abc import Sequence
from typing import Annotated, Any

from vfx.core.errors import TimelineError, brief
from vfx.effects.params import Param
from vfx.values import text
from vfx.values.kinds import Field
from vfx.values.units import Across, Amount, Length, Stage, Unit, Vector


class Rectangle(Unit):
    """A box, as fractions of the picture's width and height, or in the source's pixels."""

    name = "left,top,width,height"
    expected = "a box such as 0,0.6,1,0.4: its left, top, width and height"
    counts = (4,)
    _AXES = (Across(), Length()) * 2

    def read(self, raw: Any) -> Amount:
        text.refuse_decimal_comma(raw)
        parts = text.items(raw)
        if len(parts) != 4:
            raise text.not_a(raw, self.expected)
        amount = tuple(axis.read(part)[0] for axis, part in zip(self._AXES, parts, strict=True))
        if min(amount[2].number, amount[3].number) < 0:
            raise TimelineError(f"{brief(raw)} has a negative width or height.")
        return amount

    def to_effect_units(self, amount: Amount, stage: Stage) -> Vector:
        pairs = zip(self._AXES, amount, strict=True)
        return tuple(axis.to_effect_units((part,), stage)[0] for axis, part in pairs)

    def pixels(self, stage: Stage) -> Vector:
        return (1 / stage.width, 1 / stage.height) * 2

    def tracked(self, row: Sequence[float]) -> Sequence[float]:
        raise TimelineError("a box cannot be a track. Write its sides with track.x and track.y.")


OptionalRectangle = Annotated[Field[Any, Vector | None], Rectangle()]


class _RectangleParam(Param):
    """It can also be written as a mask's `rect(...)` is, with a ramp for each side by itself."""

    def read(self, raw: Any) -> Any:
        if isinstance(raw, str) and (as_mask := re.fullmatch(r"(?i)\s*rect\s*\((.*)\)\s*", raw)):
            raw = as_mask[1]
        sides = text.items(raw)
        has_ramp = any(isinstance(side, str) and ".." in side for side in sides)
        return super().read(_as_one_ramp(sides) if len(sides) == 4 and has_ramp else raw)


def whole_pixels(pixels: float) -> int:
    """Round a box's side. A half goes up, whatever error the arithmetic has left in it."""
    return math.floor(pixels + 0.5 + 1e-6)


def rectangle_param(help: str) -> Any:
    return _RectangleParam(None, help)


def _as_one_ramp(sides: Sequence[object]) -> str:
    """Turn `0..1,0,1,1` into `0,0,1,1..1,0,1,1`."""
    ramps, _, eases = zip(*(str(side).partition("@") for side in sides), strict=True)
    stops = [text.split(ramp, "..") for ramp in ramps]
    kinds = {(len(each), ease) for each, ease in zip(stops, eases, strict=True) if len(each) > 1}
    if len(kinds) != 1:
        raise TimelineError(
            "its sides' ramps must have the same number of stops, and the same ease."
        )
    [(count, ease)] = kinds
    boxes = (",".join(each[index % len(each)] for each in stops) for index in range(count))
    return "..".join(boxes) + (f"@{ease}" if ease else "")
