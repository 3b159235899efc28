"""Effects that work on the source's own frames, beneath every effect that is drawn."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Literal

from vfx.core.errors import TimelineError
from vfx.effects.base import Effect
from vfx.effects.frame_info import FrameInfo
from vfx.effects.passes import Pass
from vfx.values.curves import Span

# What shows at a moment between two of the source's frames. `hold` is the earlier one.
Between = Literal["hold", "nearest", "blend", "flow"]


class FootageEffect(Effect):
    """An effect that makes its picture from other frames of the source, and has no passes."""

    keeps_opaque = True

    def passes(self, info: FrameInfo) -> Sequence[Pass]:
        return []

    def reach(self, span: Span) -> Fraction:
        """For how many seconds before the moment that is shown an instance reads the source."""
        return Fraction(0)


def refuse_footage_effects(effects: Iterable[Effect]) -> None:
    """Refuse the effects that a caller who brings one frame at a time cannot have."""
    for effect in effects:
        if isinstance(effect, FootageEffect) and not effect.parsed.mute:
            raise TimelineError(
                f"{effect.name} needs the frames before each one, which a Renderer does not have. "
                "Use vfx.apply."
            )


class Retime(FootageEffect):
    """An effect that picks which moment of the source is shown."""

    def lag(self, info: FrameInfo) -> float:
        """By how many seconds the picture is behind real time."""
        raise NotImplementedError(f"{type(self).__name__} must define lag().")

    def sampling(self, info: FrameInfo) -> Between:
        return "hold"
