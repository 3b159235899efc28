"""What all effects share, and the two shorthands for an effect of one pass: warps and paints."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple, Self

from vfx.core import limits
from vfx.core.errors import TimelineError
from vfx.effects.declared import Declared
from vfx.effects.frame_info import FrameInfo, Samples
from vfx.effects.glsl_files import glsl_of
from vfx.effects.grips import Grip, inferred_grips
from vfx.effects.params import Param, param
from vfx.effects.passes import EVERYWHERE, NOTHING, Affine, Area, Hints, Pass
from vfx.values.kinds import (
    FixedNumber,
    Integer,
    Length,
    Number,
    OptionalInteger,
    OptionalMask,
    OptionalTime,
    OptionalTrack,
    Starts,
    Switch,
    Time,
)

Edge = Literal["mirror", "clamp", "wrap", "transparent"]


class Analysis(NamedTuple):
    """What an effect has chosen by looking at the source."""

    values: Mapping[str, Any] = NOTHING  # for some of its parameters, on every frame
    notes: Sequence[str] = ()  # for the summary


class Effect(Declared):
    """The parameters that every effect has, and the methods that the engine calls on one.

    In a method that takes a `FrameInfo`, each parameter is an attribute of `self` that holds its
    value on that frame. Lengths and points are then in picture heights, from the top left.
    """

    start: Starts = param(
        0, "When it begins. Each time is one instance.", words=("beats", "onsets", "impacts")
    )
    delay: Time = param(0, "Added to each start. It may be negative.")
    duration: OptionalTime = param(
        None, "How long it lasts. By default to the next start or the end."
    )
    end: OptionalTime = param(
        None, "When it stops, in place of duration. Of several starts, when the series does."
    )
    after: OptionalTime = param(None, "Of several starts, keep those from this time on.")
    step: Integer = param(1, "Of several starts, keep every Nth.", low=1, high=limits.INSTANCES)
    every: OptionalTime = param(None, "Repeat at this interval.")
    count: OptionalInteger = param(
        None,
        "With every, how many times in all. By default to the end.",
        low=1,
        high=limits.INSTANCES,
    )
    mute: Switch = param(False, "Leave it out, but keep it in the timeline.")
    mix: Number = param(1, "How much of the effect shows.", low=0, high=1)
    fade_in: OptionalTime = param(None, "How long mix takes to rise from 0.")
    fade_out: OptionalTime = param(None, "How long mix takes to fall to 0.")
    mask: OptionalMask = param(None, "Where the effect shows.")
    mask_invert: Switch = param(False, "Show it outside the mask instead.")
    mask_feather: Length = param(0, "The width of the mask's soft edge.", low=0)
    protect: OptionalMask = param(None, "Pixels that neither change nor get pulled elsewhere.")
    mask_clock: Literal["auto", "source", "effect"] = param(
        "auto", "What a mask, protect or matte video starts with. auto goes by its length."
    )
    edge: Edge = param(
        "mirror", "What lies outside the picture. For a warp on transparency it is transparent."
    )
    filter: Literal["linear", "nearest"] = param("linear", "nearest keeps pixel art crisp.")

    seed: Integer = param(0, "Another number gives another pattern.", low=0, high=2**32)
    band: Literal["all", "bass", "mid", "treble"] = param("all", "Where to listen for onsets.")
    sensitivity: FixedNumber = param(0.5, "Higher finds quieter onsets.", low=0, high=1)
    min_gap: Time = param(0.08, "The least time between onsets.")
    track: OptionalTrack = param(None, "Gives track.x and the like, and the default center.")
    follow: Switch = param(True, "Move with the track, and not stay where it was at the start.")

    # Each of these three is a promise that saves time. Without it the picture is just as right.
    # Its paints only mix colours and treat the channels alike, so each plane can be drawn alone.
    channelwise: ClassVar[bool] = False
    # It leaves an opaque picture opaque, so that needs no alpha channel.
    keeps_opaque: ClassVar[bool] = False
    # Its shader changes nothing outside its area, so no pixel needs to be tested against that.
    stays_in_area: ClassVar[bool] = False

    # Its paints lay a colour of their own over `under`, and do not look at it otherwise. `blend`
    # and --layer then get that colour and its soft alpha, and not the finished result.
    lays_over: ClassVar[bool] = False
    # Whether the gradients that it draws are dithered.
    dithers: ClassVar[bool] = False
    # If it plays out once even with no end, the seconds that takes. A still shows it halfway.
    plays_for: ClassVar[float] = 0

    def passes(self, info: FrameInfo) -> Sequence[Pass]:
        """What to draw on this frame, in order. With no passes the frame is not touched."""
        raise NotImplementedError(f"{type(self).__name__} must define passes().")

    def analyze(self, samples: Samples) -> Analysis:
        """Choose values once for a whole file. Only parameters that cannot change are typed here."""
        return Analysis()

    def grips(self) -> Sequence[Grip]:
        """What the preview lets a user drag on the picture. Parameters are at a frame's values."""
        return inferred_grips(self.params)

    @property
    def is_series(self) -> bool:
        """Whether it is written to have several starts, however many there turn out to be."""
        return _is_series(self.parsed_values)

    @property
    def glsl(self) -> str:
        """The code that its passes name functions of."""
        return glsl_of(type(self))

    @property
    def writes_alpha(self) -> bool:
        """Whether it is meant to make opaque pixels transparent, whatever that costs the output."""
        return self.parsed.edge == "transparent"

    @property
    def may_write_alpha(self) -> bool:
        """Whether it might, which is worth an alpha channel only where that changes no codec."""
        return not self.keeps_opaque

    @property
    def stateful(self) -> bool:
        """Whether a frame depends on those that it drew before. Only a user's shader may."""
        return False

    def common_name(self, name: str) -> str:
        """What it calls a common parameter: `vfx_NAME`, if a user's uniform has taken the name."""
        return f"vfx_{name}" if f"vfx_{name}" in self.params else name

    def common(self, name: str) -> Any:
        """A common parameter's parsed value, even where a user's uniform has taken its name."""
        return self.parsed_values[self.common_name(name)]

    def own_params(self) -> dict[str, Param]:
        """Its parameters, less those that it has just as every effect does."""
        return {name: p for name, p in self.params.items() if p is not Effect.params.get(name)}

    @property
    def about(self) -> str:
        return self.__doc__ or ""

    @property
    def source_files(self) -> frozenset[Path]:
        """The user's files that it was made from."""
        return frozenset()

    def reloaded(self) -> Self:
        """The same effect, made again if its source files have changed."""
        return self

    def explaining_errors(self) -> AbstractContextManager[None]:
        """A block in which errors about its parameters gain any advice that it has."""
        return nullcontext()

    def _refuse_conflicts(self, given: Mapping[str, Any], parsed: Mapping[str, Any]) -> None:
        if {"duration", "end"} <= given.keys() and not _is_series(parsed):
            raise TimelineError("with one start, duration and end say the same thing. Keep one.")
        if "count" in given and "every" not in given:
            raise TimelineError("count needs every, the time between repeats.")
        if given.keys() & {"band", "sensitivity", "min_gap"} and parsed["start"] != "onsets":
            raise TimelineError("band, sensitivity and min_gap are for start=onsets.")

    def _implied(self, given: Mapping[str, Any], parsed: Mapping[str, Any]) -> dict[str, Any]:
        if "track" in given and "center" in parsed and "center" not in given:
            return {"center": self.params["center"].read(given["track"])}
        return {}


def _is_series(parsed: Mapping[str, Any]) -> bool:
    start = parsed["start"]
    # Not isinstance, since a cue list's File is a named tuple.
    return type(start) is not tuple or len(start) > 1 or parsed["every"] is not None


class Moving(Effect):
    """An effect that moves by itself."""

    loop: OptionalTime = param(
        None, "The motion repeats exactly after this time. For a still, --duration."
    )


class Blending(Effect):
    """An effect whose colour can be combined with the picture in more than one way."""

    blend: Literal["normal", "add", "screen", "multiply"] = param(
        "normal", "How its colour is combined with the picture."
    )


class _OnePass(Effect):
    """An effect that is one function of its GLSL file, drawn on the picture."""

    _function: ClassVar[str]

    def area(self, info: FrameInfo) -> Area | None:
        """Where it can change the picture, or None for nowhere."""
        return EVERYWHERE

    def uniforms(self, info: FrameInfo) -> Mapping[str, Any]:
        """What the shader reads as `e.NAME`, beside the parameters or in place of one."""
        return NOTHING

    def hints(self, info: FrameInfo) -> Hints:
        return Hints()

    def passes(self, info: FrameInfo) -> Sequence[Pass]:
        area = self.area(info)
        if area is None:
            return []
        return [Pass(self._function, area=area, values=self.uniforms(info), hints=self.hints(info))]


class Warp(_OnePass):
    """Moves pixels. Its shader defines `Warp warp(NAME e, vec2 p)`."""

    _function = "warp"
    keeps_opaque = True

    @property
    def rolls_off(self) -> bool:
        """Whether its light eases toward white, where it would else clip."""
        return False

    def has_spectrum(self, info: FrameInfo) -> bool:
        """Whether its colours may split so far on this frame that they need to be smeared."""
        return False

    def affine(self, info: FrameInfo) -> Affine | None:
        """Its offsets, if they are a linear function of position. Body points move by these."""
        return None


class Paint(_OnePass, Blending):
    """Recolours pixels. Its shader defines `vec4 paint(NAME e, vec2 p, vec4 under)`."""

    _function = "paint"
