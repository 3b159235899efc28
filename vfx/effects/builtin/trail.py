from fractions import Fraction

from vfx.core import limits
from vfx.core.errors import TimelineError, located
from vfx.effects.footage import FootageEffect
from vfx.effects.params import param
from vfx.values.curves import Span
from vfx.values.kinds import Color, Integer, Number, Time

# What moves is whatever differs from the background of so many seconds before.
BACKGROUND_SECONDS = Fraction(7, 5)


class Trail(FootageEffect):
    """After-images of what moves, or of what `mask` covered."""

    length: Time = param(0.4, f"How long an echo lasts, up to {limits.TRAIL_SECONDS} s.")
    decay: Number = param(
        1, "Higher fades the echoes sooner. At 0 they do not fade.", low=0, high=16
    )
    color: Color = param("clear", "Tints the echoes, by as much as its alpha.")
    strength: Number = param(0.85, "The opacity of a new echo.", low=0, high=1)
    echoes: Integer = param(12, "The most echoes that show at once.", low=1, high=12)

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
