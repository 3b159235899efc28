"""What all effects share, and the two kinds of effect: warps and paints."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Self, dataclass_transform

from vfx.core import limits
from vfx.core.errors import TimelineError, brief, located, nearest
from vfx.core.files import shipped
from vfx.effects.moment import EVERYWHERE, Area, Moment
from vfx.effects.params import Param, param
from vfx.values import text
from vfx.values.kinds import Integer, Length, Mask, Number, Share, Starts, Switch, Time, Tracked
from vfx.values.tracks import File

if TYPE_CHECKING:
    from vfx.core.color import Array
    from vfx.core.frame import Frame
    from vfx.effects.imaging.canvas import Canvas

Samples = Callable[[], Sequence["Frame"]]


@cache
def shader_text(name: str) -> str:
    return shipped("shaders", f"{name}.glsl").read_text(encoding="utf-8")


@cache
def _functions(glsl: str) -> frozenset[str]:
    return frozenset(re.findall(r"^\w+ (\w+)\(", glsl, re.MULTILINE))


class Origin(NamedTuple):
    """Where an effect was written."""

    label: str = ""
    folder: Path = Path()  # that its paths are relative to
    table: int | None = None  # its place in its file


@dataclass_transform(kw_only_default=True, frozen_default=True)
class _Declared:
    """An unchangeable set of checked parameters, which remembers how they were spelled."""

    params: ClassVar[Mapping[str, Param]] = {}
    name: ClassVar[str]
    given: Mapping[str, Any]
    checked: Mapping[str, Any]
    origin: Origin

    def __init_subclass__(cls) -> None:
        cls.name = cls.__name__.lower()
        cls.params = {
            name: getattr(cls, name)
            for owner in cls.__mro__
            for name, value in vars(owner).items()
            if isinstance(value, Param)
        }

    def __init__(self, **given: Any) -> None:
        with located(self.name):
            self._fill(given, Origin())

    def _fill(self, written: Mapping[str, Any], origin: Origin) -> None:
        given: dict[str, Any] = {}
        checked = {name: declared.read_default for name, declared in self.params.items()}
        for spelling, raw in written.items():
            name = self.known(spelling)
            if name in given:
                raise TimelineError(f"{name} is given twice. Keep one.")
            if raw is not None:
                with located(name):
                    given[name], checked[name] = raw, self.params[name].read(raw)
        if {"duration", "end"} <= given.keys():
            raise TimelineError("duration and end say the same thing. Keep one.")
        if "count" in given and "every" not in given:
            raise TimelineError("count needs every, the time between repeats.")
        if given.keys() & {"band", "sensitivity", "min_gap"} and checked["start"] != "onsets":
            raise TimelineError("band, sensitivity and min_gap are for start=onsets.")
        if "track" in given and "center" in checked and "center" not in given:
            checked["center"] = self.params["center"].read(given["track"])
        vars(self).update(given=MappingProxyType(given), checked=checked, origin=origin)

    def known(self, spelling: str) -> str:
        """The declared name of the parameter that a user wrote as `spelling`."""
        if spelling in self.params:
            return spelling
        name = text.canonical(spelling)
        for declared in self.params:
            if text.canonical(declared) == name:
                return declared
        raise TimelineError(f"it has no parameter {brief(spelling)}. {nearest(name, self.params)}")

    def raw(self, name: str) -> Any:
        """A parameter as it was written, or else its default."""
        return self.given.get(name, self.params[name].default)

    @classmethod
    def written(cls, given: Mapping[str, Any], origin: Origin) -> Self:
        effect = cls.__new__(cls)
        with located(f"{origin.label} ({cls.name})" if origin.label else cls.name):
            effect._fill(given, origin)
        return effect

    def replace(self, **changes: Any) -> Self:
        """A copy with some parameters changed. None puts one back to its default."""
        renamed = {self.known(name): value for name, value in changes.items()}
        return self._made({**self.given, **renamed})

    def _made(self, given: Mapping[str, Any]) -> Self:
        return self.written(given, self.origin)

    def rooted(self) -> Self:
        """The same effect, whose files are found from any working folder."""
        return self._copy(origin=self.origin._replace(folder=self.origin.folder.absolute()))

    def _copy(self, **state: Any) -> Self:
        effect = object.__new__(type(self))
        vars(effect).update(vars(self), **state)
        return effect

    def varied(self, values: Mapping[str, Any], folder: Path) -> Self:
        """Like `replace` for a cue list's row, whose files are in `folder`. It reads only `values`."""
        given, checked = {**self.given, **values}, dict(self.checked)
        for name, raw in values.items():
            with located(name):
                checked[name] = self.params[name].read(raw)
            if isinstance(checked[name], File):
                checked[name] = checked[name]._replace(
                    name=str(folder.absolute() / checked[name].name)
                )
        return self._copy(given=given, checked=checked)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"An effect cannot be changed. Use effect.replace({name}=...).")

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and repr(other) == repr(self)

    def __hash__(self) -> int:
        return hash(repr(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return self.written, (dict(self.given), self.origin)

    def __repr__(self) -> str:
        given = ", ".join(
            f"{name}={self.given[name]!r}" for name in self.params if name in self.given
        )
        return f"{type(self).__name__}({given})"


class Effect(_Declared):
    """The parameters that every effect has, and the questions that the engine asks of one."""

    start: Starts = param(
        0, "When it begins. Each time is one instance.", words=("beats", "onsets")
    )
    delay: Time = param(0, "Added to each start. It may be negative.")
    duration: Time | None = param(None, "How long it lasts; else to the next start or the end.")
    end: Time | None = param(None, "When it stops, in place of duration.")
    every: Time | None = param(None, "Repeat at this interval.")
    count: Integer | None = param(
        None, "How many times in all; else to the end.", low=1, high=limits.INSTANCES
    )
    mix: Number = param(1, "How much of the effect shows.", low=0, high=1)
    fade_in: Time | None = param(None, "How long mix takes to rise from 0.")
    fade_out: Time | None = param(None, "How long mix takes to fall to 0.")
    mask: Mask | None = param(None, "Where the effect shows.")
    mask_invert: Switch = param(False, "Show it outside the mask instead.")
    mask_feather: Length = param(0, "The width of the mask's soft edge.", low=0)
    protect: Mask | None = param(None, "Pixels that neither change nor get pulled elsewhere.")
    edge: Literal["mirror", "clamp", "wrap", "transparent"] = param(
        "mirror", "What lies outside the picture."
    )
    filter: Literal["linear", "nearest"] = param("linear", "nearest keeps pixel art crisp.")

    seed: Integer = param(0, "Another number gives another pattern.", low=0, high=2**32)
    band: Literal["all", "bass", "mid", "treble"] = param("all", "Where to listen for onsets.")
    sensitivity: Share = param(0.5, "Higher finds quieter onsets.", low=0, high=1)
    min_gap: Time = param(0.08, "The least time between onsets.")
    track: Tracked | None = param(None, "Gives track.x and the like, and the default center.")
    follow: Switch = param(True, "Move with the track, and not stay where it was at the start.")

    # Its `settle` looks at the picture.
    studies: ClassVar[bool] = False

    def own_params(self) -> dict[str, Param]:
        """Its parameters, less those that it has just as every effect does."""
        return {name: p for name, p in self.params.items() if p is not Effect.params.get(name)}

    @property
    def about(self) -> str:
        return self.__doc__ or ""

    @property
    def sources(self) -> frozenset[Path]:
        """The user's files that it was made from."""
        return frozenset()

    def current(self) -> Self:
        """The same effect, made again if its sources have changed."""
        return self

    @property
    def slow(self) -> bool:
        """Whether one frame might take a CPU many seconds."""
        return False

    @property
    def remembers(self) -> bool:
        """Whether a frame depends on those that it drew before."""
        return False

    @property
    def glsl(self) -> str:
        return shader_text(self.name)

    @property
    def names(self) -> frozenset[str]:
        """What its code defines. Each gets a prefix, so that effects can share a program."""
        return _functions(self.glsl)

    @property
    def clears(self) -> bool:
        """Whether it is meant to make opaque pixels transparent."""
        return bool(self.checked["edge"] == "transparent")

    @property
    def may_clear(self) -> bool:
        """Whether it might, which is worth an alpha channel only where that changes no codec."""
        return False

    def settle(self, samples: Samples, say: Callable[[str], None]) -> Mapping[str, Any]:
        """Values for every `now`, chosen once from a few of a file's frames."""
        return {}

    def derive(self, now: Moment) -> None:
        """Add to `now` whatever else the shader reads."""

    def area(self, now: Moment) -> Area | None:
        """Where it can change the picture; None for nowhere."""
        return EVERYWHERE

    def grain(self, now: Moment) -> tuple[float, float]:
        """The distances across and down over which its `warp` or `field` may be interpolated."""
        return 0.0, 0.0


class Moving(Effect):
    """An effect that moves by itself."""

    loop: Time | None = param(
        None, "The motion repeats exactly after this time. For a still, --duration."
    )


class Warp(Effect):
    """Moves pixels. Its shader defines `Warp warp(NAME e, vec2 p)`."""

    def spreads(self, now: Moment) -> bool:
        """Whether red and blue move by different amounts."""
        return False

    def brightens(self, now: Moment) -> bool:
        return False


class Paint(Effect):
    """Recolours pixels. Its shader defines `vec4 paint(NAME e, vec2 p, vec4 under)`."""

    # It reads other pixels than its own, so it must see the finished picture beneath it.
    gathers: ClassVar[bool] = False
    # It only mixes colours and treats their channels alike, so each plane can be drawn alone.
    channelwise: ClassVar[bool] = False
    # It draws gradients, which need dither.
    shades: ClassVar[bool] = False

    def rim(self, now: Moment) -> Area | None:
        """Where it needs its whole shader. Elsewhere in its area, `e.inland` is compiled as true."""
        return None

    def backdrop(self, now: Moment) -> float:
        """If it hides the whole picture, the size of the finest detail that it draws; else 0."""
        return 0

    def prepare(self, now: Moment, canvas: "Canvas") -> "Mapping[str, Array]":
        """Coverage for each pixel, which the shader reads as `e.NAME`.

        Where all of it is 0 the effect is not drawn, unless it `clears`. Needs `gathers`.
        """
        return {}
