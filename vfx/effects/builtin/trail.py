from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from vfx.core import limits
from vfx.core.errors import TimelineError, located
from vfx.effects.footage import FootageEffect
from vfx.effects.params import param
from vfx.values.curves import Span
from vfx.values.kinds import Color, Integer, Number, Time
from vfx.values.people import Person

# What moves is whatever differs from the background of so many seconds before.
BACKGROUND_SECONDS = Fraction(7, 5)
# The defaults for a thing on a track, whose echoes run together, and for a person's after-images.
_COMET = {"length": 0.4, "echoes": 12}
_GHOST = {"length": 0.8, "color": "#739eff8c"}


class Trail(FootageEffect):
    """After-images of what moves, or of what `mask` covered."""

    length: Time = param(
        0.6,
        f"How long an echo lasts, up to {limits.TRAIL_SECONDS} s. "
        f"With a track it is {_COMET['length']}, and for a person {_GHOST['length']}.",
    )
    decay: Number = param(
        1, "Higher fades the echoes sooner. At 0 they do not fade.", low=0, high=16
    )
    color: Color = param(
        "clear", f"Tints the echoes, by as much as its alpha. A person's are {_GHOST['color']}."
    )
    strength: Number = param(0.8, "The opacity of a new echo.", low=0, high=1)
    echoes: Integer = param(
        6, f"The most that show at once. With a track it is {_COMET['echoes']}.", low=1, high=12
    )

    def _implied(self, given: Mapping[str, Any], parsed: Mapping[str, Any]) -> dict[str, Any]:
        defaults: dict[str, Any] = {}
        if "track" in given:
            defaults |= _COMET
        if any(isinstance(part, Person) for part in parsed["mask"] or ()):
            defaults |= _GHOST
        wanted = defaults.keys() - given.keys()
        implied = {name: self.params[name].read(defaults[name]) for name in wanted}
        return super()._implied(given, parsed) | implied

    def reach(self, span: Span) -> Fraction:
        return self.length_in(span) + BACKGROUND_SECONDS

    def length_in(self, span: Span) -> Fraction:
        """An instance's `length` in seconds."""
        with located("length"):
            length = span.clock.after(span.start, self.length) - span.start
            if not 0 < length <= limits.TRAIL_SECONDS:
                raise TimelineError(
                    f"{float(length):g} s is out of range. "
                    f"Use more than 0, and up to the limit of {limits.TRAIL_SECONDS} s."
                )
        return length

    def opacity(self, age: float) -> float:
        """How much shows of an echo whose `age` runs from 0 to 1."""
        return float(self.strength * (1 - age) ** self.decay)
