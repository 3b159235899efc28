"""The units of a user's own shader, whose numbers reach it as they are written."""

from collections.abc import Mapping, Sequence
from typing import Any

from vfx.core.errors import TimelineError, brief, nearest
from vfx.values import text
from vfx.values.kinds import read_switch
from vfx.values.units import Amount, Color, Part, Stage, Unit, Vector


class Whole(Unit):
    """Rounded on the way to the shader, so that it can still be ramped."""

    name = "whole number"

    def __init__(self, labels: Mapping[str, float]) -> None:
        self._labels = {text.canonical(label): value for label, value in labels.items()}
        named = (f"{name} ({n:g})" for name, n in labels.items() if name != f"{n:g}")
        self.name = ", ".join([self.name, *named])

    def read(self, raw: Any) -> Amount:
        try:
            return super().read(raw)
        except TimelineError:
            if not self._labels:
                raise
            if text.canonical(raw) in self._labels:
                return (Part(self._labels[text.canonical(raw)]),)
            raise TimelineError(
                f"{brief(raw)} is not known. {nearest(text.canonical(raw), self._labels)}"
            ) from None


class Flag(Unit):
    """True from 0.5 up, so that an expression such as `beat > 0.9` can set it."""

    name = "true, false"

    def read(self, raw: Any) -> Amount:
        try:
            return super().read(raw)
        except TimelineError:
            return (Part(float(read_switch(raw))),)


class Numbers(Unit):
    """A vector, a matrix by columns, or an array of those."""

    def __init__(self, type: str, width: int, length: int = 0, y_up: bool = False) -> None:
        self._width, self._total, self._y_up = width, width * max(length, 1), y_up
        self._array = bool(length)
        self.name = f"{type}[{length}]" if length else type
        self.expected = f"a {self.name}: {'up to ' * self._array}{self._total} numbers"
        self.counts = (1, *range(width, self._total + 1, width))
        self.columns = "xy" if self._total == 2 else ""

    def read(self, raw: Any) -> Amount:
        text.refuse_decimal_comma(raw)
        items = text.items(raw)
        if self._array:
            numbers = [
                number
                for item in items
                for number in self._numbers(text.items(item), item if self._width > 2 else None)
            ]
        else:
            numbers = self._numbers(items, raw)
            numbers *= self._width if len(numbers) == 1 else 1
        if len(numbers) not in self.counts:
            raise text.not_a(raw, self.expected)
        return tuple(map(Part, numbers + [0.0] * (self._total - len(numbers))))

    def _numbers(self, items: Sequence[Any], whole: Any) -> list[float]:
        """A shader need not say which of its vectors are colours, so any may be given one."""
        if self._width in (3, 4) and isinstance(whole, str) and _is_color(whole):
            return [part.number for part in Color().read(whole)][: self._width]
        return [text.number(item, self.expected) for item in items]

    def pixels(self, stage: Stage) -> Vector:
        return (1.0,) * self._total

    def tracked(self, row: Sequence[float]) -> Sequence[float]:
        return (row[0], 1 - row[1]) if self._y_up and len(row) == 2 else row


def _is_color(raw: str) -> bool:
    return raw.strip().startswith("#") or raw.strip().isalpha()


class Shade(Color):
    """A colour that may pass white, and that keeps its channels when its alpha is 0."""

    def read(self, raw: Any) -> Amount:
        parts = text.items(raw)
        if len(parts) not in self.counts:
            return super().read(raw)
        return tuple(Part(text.number(part, self.expected)) for part in (*parts, 1)[:4])

    def settle(self, amount: Amount, stage: Stage) -> Vector:
        return Unit.settle(self, amount, stage)

    def finish(self, vector: Vector) -> Any:
        return vector
