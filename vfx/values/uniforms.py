"""The units of a user's own shader, whose numbers reach it as they are written."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from vfx.core.errors import TimelineError, brief, nearest
from vfx.values import text
from vfx.values.kinds import Field, Kind, read_switch
from vfx.values.units import Amount, Color, Part, Stage, Unit, Vector


class UniformInteger(Unit):
    """An integer. It is rounded on the way to the shader, so that it can still be ramped."""

    name = "whole number"

    def __init__(self, labels: Mapping[str, float]) -> None:
        self._labels = {text.canonical(label): value for label, value in labels.items()}
        named = [f"{label} ({value:g})" for label, value in labels.items() if label != f"{value:g}"]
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
    """A switch. It is true from 0.5 up, so that an expression such as `beat > 0.9` can set it."""

    name = "true, false"

    def read(self, raw: Any) -> Amount:
        try:
            return super().read(raw)
        except TimelineError:
            return (Part(float(read_switch(raw))),)


class Numbers(Unit):
    """A vector, a matrix by columns, or an array of those."""

    def __init__(self, type: str, width: int, length: int = 0, y_up: bool = False) -> None:
        self._width = width
        self._total = width * max(length, 1)
        self._y_up = y_up
        self._is_array = length > 0
        if self._is_array:
            self.name = f"{type}[{length}]"
            self.expected = f"a {self.name}: up to {self._total} numbers"
        else:
            self.name = type
            self.expected = f"a {self.name}: {self._total} numbers"
        self.counts = (1, *range(width, self._total + 1, width))
        self.columns = "xy" if self._total == 2 else ""

    def read(self, raw: Any) -> Amount:
        text.refuse_decimal_comma(raw)
        if self._is_array:
            numbers = [number for item in text.items(raw) for number in self._read_element(item)]
        else:
            numbers = self._read_element(raw)
            if len(numbers) == 1:
                numbers *= self._width
        if len(numbers) not in self.counts:
            raise text.not_a(raw, self.expected)
        padding = [0.0] * (self._total - len(numbers))
        return tuple(map(Part, numbers + padding))

    def _read_element(self, raw: Any) -> list[float]:
        # A shader need not say which of its vectors are colours, so any may be given one.
        if self._width in (3, 4) and isinstance(raw, str) and _is_color(raw):
            return [part.number for part in Color().read(raw)][: self._width]
        return [text.number(item, self.expected) for item in text.items(raw)]

    def pixels(self, stage: Stage) -> Vector:
        return (1.0,) * self._total

    def tracked(self, row: Sequence[float]) -> Sequence[float]:
        return (row[0], 1 - row[1]) if self._y_up and len(row) == 2 else row


def _is_color(raw: str) -> bool:
    return raw.strip().startswith("#") or raw.strip().isalpha()


class UniformColor(Color):
    """A colour that may pass white, and that keeps its channels when its alpha is 0."""

    def read(self, raw: Any) -> Amount:
        parts = text.items(raw)
        if len(parts) not in self.counts:
            return super().read(raw)
        if len(parts) == 3:
            parts.append(1)
        return tuple(Part(text.number(part, self.expected)) for part in parts)

    def to_effect_units(self, amount: Amount, stage: Stage) -> Vector:
        return Unit.to_effect_units(self, amount, stage)

    def finish(self, vector: Vector) -> Any:
        return vector


OptionalTitle = Annotated[Field[str, str | None], Kind("name or id", str)]
