"""Numbers, lengths, points and colours: the values that can change over time."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from vfx.core.errors import TimelineError, brief, nearest
from vfx.values import text

Vector = tuple[float, ...]


class Rgba(NamedTuple):
    """An sRGB colour with straight alpha, each part from 0 to 1."""

    r: float
    g: float
    b: float
    a: float


class Stage(NamedTuple):
    """The picture that effects are placed on, as a player shows it."""

    width: float  # of the source, in square pixels
    height: float
    aspect: float  # the source's width in effect units; its height is 1
    box: tuple[float, float, float, float]  # the canvas, which --pad and --fit make different
    pixel: float  # the height of one pixel of the canvas

    @classmethod
    def of(cls, width: float, height: float) -> "Stage":
        return cls(width, height, width / height, (0, 0, width / height, 1), 1 / height)


class Part(NamedTuple):
    """One number of a value, as written."""

    number: float
    pixels: bool = False


Amount = tuple[Part, ...]


class Unit:
    """A plain number, and the base of the other units."""

    name = "number"
    expected = "a number"
    suffix = ""
    counts: tuple[int, ...] = (1,)  # how many numbers a value may be written as
    columns = ""  # of a track, where they are not the parameter's own name

    def read(self, raw: Any) -> Amount:
        """Check a value as it was written, and return its numbers."""
        return (self._part(raw),)

    def to_effect_units(self, amount: Amount, stage: Stage) -> Vector:
        """Convert a value to effect units, in a form that can be interpolated."""
        return tuple(part.number for part in amount)

    def pixels(self, stage: Stage) -> Vector:
        """Return what `1px` is in an expression, for each number of the value."""
        return (1.0,) * 4

    def tracked(self, row: Sequence[float]) -> Sequence[float]:
        """Return a track's numbers as this unit would have them written."""
        return row

    def finish(self, vector: Vector) -> Any:
        """Return the value as an effect gets it."""
        return vector if len(vector) > 1 else vector[0]

    def _part(self, raw: Any) -> Part:
        if self.suffix and isinstance(raw, str) and text.tidy(raw).endswith(self.suffix):
            bare = text.tidy(raw).removesuffix(self.suffix)
            if re.fullmatch(text.NUMBER, bare.strip()):
                return Part(float(bare), self.suffix == "px")
        return Part(text.number(raw, self.expected))


class Angle(Unit):
    """An angle in degrees, clockwise."""

    name = "degrees"
    expected = "an angle in degrees"
    suffix = "deg"


class Pixels(Unit):
    """A count of the canvas's own pixels."""

    name = "pixels"
    expected = "a number of pixels"
    suffix = "px"

    def read(self, raw: Any) -> Amount:
        return (Part(self._part(raw).number),)


class Length(Unit):
    """A fraction of the picture's height, or a number of the source's pixels."""

    name = "length"
    expected = "a length such as 0.1 or 24px"
    suffix = "px"

    def _part(self, raw: Any) -> Part:
        part = super()._part(raw)
        if abs(part.number) > (1e6 if part.pixels else 10):
            raise TimelineError(
                f"{brief(raw)} is far larger than the picture. Lengths are fractions of its "
                f"height. For pixels, write {part.number:g}px."
            )
        return part

    def to_effect_units(self, amount: Amount, stage: Stage) -> Vector:
        return tuple(value / stage.height if pixels else value for value, pixels in amount)

    def pixels(self, stage: Stage) -> Vector:
        return (1 / stage.height,) * 2


class Across(Length):
    """A horizontal place or extent: a fraction of the picture's width."""

    def to_effect_units(self, amount: Amount, stage: Stage) -> Vector:
        return tuple(stage.aspect * (x / stage.width if pixels else x) for x, pixels in amount)

    def pixels(self, stage: Stage) -> Vector:
        return (1 / stage.width,)


class Pair(Unit):
    """One number for both axes, or one for each."""

    name = "number or x,y"
    counts = (1, 2)
    expected = "a number, or one for each axis"

    def read(self, raw: Any) -> Amount:
        text.refuse_decimal_comma(raw)
        parts = text.items(raw)
        if isinstance(raw, str) and re.fullmatch(r"-?\d+,[1-9]\d*", raw.strip()):
            raise TimelineError(
                f"{raw} could be one decimal or two numbers. "
                f"Write {raw.replace(',', '.')} or [{', '.join(parts)}]."
            )
        if len(parts) not in (1, 2):
            raise text.not_a(raw, self.expected)
        return self._part(parts[0]), self._part(parts[-1])


class Lengths(Pair, Length):
    """One length for both axes, or one for each."""

    name = "length or x,y"
    expected = "a length such as 0.1 or 24px, or one for each axis"


class Point(Unit):
    """A place, as fractions of the picture's width and height, or in the source's pixels."""

    name = "point"
    columns = "xy"
    counts = (2,)
    expected = "a point such as 0.3,0.6 or 640px,360px"
    suffix = "px"

    def read(self, raw: Any) -> Amount:
        text.refuse_decimal_comma(raw)
        parts = text.items(raw)
        if len(parts) != 2:
            raise text.not_a(raw, self.expected)
        x, y = map(self._part, parts)
        if any(abs(value - 0.5) > (1e6 if pixels else 3) for value, pixels in (x, y)):
            raise TimelineError(
                f"{brief(raw)} is far outside the picture. Points are fractions from 0 to 1. "
                f"For pixels, write {x.number:g}px,{y.number:g}px."
            )
        return x, y

    def to_effect_units(self, amount: Amount, stage: Stage) -> Vector:
        return Across().to_effect_units(amount[:1], stage) + Length().to_effect_units(
            amount[1:], stage
        )

    def pixels(self, stage: Stage) -> Vector:
        return 1 / stage.width, 1 / stage.height


class Color(Unit):
    """An sRGB colour with alpha."""

    name = "colour"
    columns = "rgb"
    counts = (3, 4)
    expected = "a colour such as white, #f80 or #ff880080"

    def read(self, raw: Any) -> Amount:
        parts = text.items(raw)
        if len(parts) == 1 and isinstance(raw, str):
            channels = self._named(text.tidy(raw))
        else:
            channels = [text.number(part, self.expected) for part in parts]
        if len(channels) not in (3, 4) or not all(0 <= channel <= 1 for channel in channels):
            raise text.not_a(raw, f"{self.expected}, or three or four numbers from 0 to 1")
        if len(channels) == 3:
            channels.append(1.0)
        return tuple(map(Part, channels))

    def _named(self, name: str) -> list[float]:
        if name in ("transparent", "clear"):
            return [0.0] * 4
        if re.fullmatch(r"#([0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8})", name):
            digits = name[1:] if len(name) > 5 else "".join(2 * digit for digit in name[1:])
            return [byte / 255 for byte in bytes.fromhex(digits)]
        import webcolors

        known = webcolors.names()
        if name in known:
            return [byte / 255 for byte in webcolors.name_to_rgb(name)]
        hint = nearest(name, known) if name.isalpha() else ""
        if len(hint) >= 50:  # It is the whole list of names, which would bury the message.
            hint = ""
        raise TimelineError(f"{text.not_a(name, self.expected)} {hint}".strip())

    def to_effect_units(self, amount: Amount, stage: Stage) -> Vector:
        """Premultiply the colour, so that a fade to transparent does not pass through grey."""
        *rgb, alpha = (part.number for part in amount)
        return (*(channel * alpha for channel in rgb), alpha)

    def finish(self, vector: Vector) -> Rgba:
        *rgb, alpha = vector
        straight = (*(channel / alpha if alpha > 0 else 0.0 for channel in rgb), alpha)
        return Rgba(*(min(max(channel, 0.0), 1.0) for channel in straight))


def read_color(raw: Any) -> Rgba:
    return Rgba(*(part.number for part in Color().read(raw)))
