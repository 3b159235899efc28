"""A job's options: their names and types for callers, and their checked form."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from fractions import Fraction
from pathlib import Path
from typing import Any, Literal, SupportsFloat, SupportsIndex, TypedDict

from vfx.core import limits
from vfx.core.errors import UsageError, brief, located, nearest
from vfx.core.files import PathLike
from vfx.values import text
from vfx.values.kinds import choice, read_sides, read_switch, read_whole
from vfx.values.times import Timecode, TimeSpec, exact, read_time
from vfx.values.units import Rgba, read_color

_Time = SupportsFloat | str | None
_Sides = str | tuple[SupportsIndex, SupportsIndex] | None


class Options(TypedDict, total=False):
    """The command line's options, with underscores. `--from` is `from_`."""

    all: str | Sequence[str] | Mapping[str, object] | None
    quality: Literal["draft", "small", "good", "edit", "lossless"]
    codec: str | None
    crf: SupportsFloat | None
    preset: str | None
    pix_fmt: str | None
    encoder_option: Mapping[str, object] | Sequence[str] | None
    from_: _Time
    to: _Time
    duration: _Time
    fps: _Time
    time: _Time
    start_timecode: str | None
    ping_pong: bool
    audio: PathLike | None
    audio_from: _Time
    size: _Sides
    fit: Literal["contain", "cover", "stretch"]
    upscale: SupportsIndex
    pad: SupportsIndex | str | Sequence[SupportsIndex] | None
    cells: _Sides
    background: str | Sequence[SupportsFloat] | None
    layer: bool
    smart: bool
    overwrite: bool
    keep_location: bool
    salvage: bool
    strict: bool
    device: SupportsIndex | None
    require_gpu: bool


class OutputOptions(Options, total=False):
    """The options of a job that writes one output."""

    format: str | None


def _read_shared_values(raw: Any) -> str | Mapping[str, Any]:
    """Read `--all`, which may be repeated. The timeline checks the values themselves."""
    if isinstance(raw, str | Mapping):
        return raw
    if isinstance(raw, Sequence) and all(isinstance(line, str) for line in raw):
        return " ".join(raw)
    raise text.not_a(raw, 'values such as "protect=hud.png filter=nearest"')


def _read_cells(raw: Any) -> tuple[int, int]:
    columns, rows = (max(side, 1) for side in read_sides(raw))
    limits.check_count(columns * rows, limits.CELLS, "cells")
    return columns, rows


def _read_margins(raw: Any) -> tuple[int, ...]:
    parts = text.items(raw)
    if len(parts) not in (1, 4):
        raise UsageError(f"{brief(raw)} is neither one margin nor TOP,RIGHT,BOTTOM,LEFT.")
    margins = tuple(read_whole(part) for part in parts)
    return margins * 4 if len(margins) == 1 else margins


def read_rate(raw: Any) -> Fraction:
    """Read a frame rate. 29.97 and the like are short for the exact television rates."""
    numerator, denominator = raw, ""
    if isinstance(raw, str):
        numerator, _, denominator = raw.partition("/")
    rate = exact(numerator, "a frame rate such as 25, 29.97 or 30000/1001")
    rate /= read_whole(denominator or 1, 1, 10**6)
    if not Fraction(1, 1000) <= rate <= limits.FRAME_RATE:
        raise UsageError(f"{brief(raw)} is out of range. Use up to {limits.FRAME_RATE} a second.")
    for nominal in (24, 30, 48, 60, 120):
        television_rate = Fraction(1000 * nominal, 1001)
        if abs(television_rate - rate) < 0.005:
            return television_rate
    return rate


def _read_pairs(raw: Any) -> dict[str, str]:
    if isinstance(raw, Mapping):
        return {str(name): str(value) for name, value in raw.items()}
    items = [raw] if isinstance(raw, str) else text.items(raw)
    pairs = {}
    for item in items:
        name, equals, value = str(item).partition("=")
        if not equals:
            raise UsageError(f"{brief(name)} has no value. Write it as NAME=VALUE.")
        pairs[name.strip()] = value.strip()
    return pairs


def _read_timecode(raw: Any) -> Timecode:
    if timecode := Timecode.read(str(raw)):
        return timecode
    raise text.not_a(raw, "a timecode such as 01:00:00:00")


def _option(read: Callable[[Any], Any], default: Any = None) -> Any:
    return field(default=default, metadata={"read": read})


@dataclass(frozen=True)
class Settings:
    """A job's options after they have been checked and converted."""

    all: str | Mapping[str, Any] | None = _option(_read_shared_values)
    format: str | None = _option(str)
    quality: str = _option(choice(("draft", "small", "good", "edit", "lossless")).read, "good")
    codec: str | None = _option(str)
    crf: float | None = _option(text.number)
    preset: str | None = _option(str)
    pix_fmt: str | None = _option(str)
    encoder_option: Mapping[str, str] | None = _option(_read_pairs)
    from_: TimeSpec | None = _option(read_time)
    to: TimeSpec | None = _option(read_time)
    duration: TimeSpec | None = _option(read_time)
    fps: Fraction | None = _option(read_rate)
    time: TimeSpec | None = _option(read_time)
    start_timecode: Timecode | None = _option(_read_timecode)
    ping_pong: bool = _option(read_switch, False)
    audio: Path | None = _option(Path)
    audio_from: TimeSpec | None = _option(read_time)
    size: tuple[int, int] | None = _option(read_sides)
    fit: str = _option(choice(("contain", "cover", "stretch")).read, "contain")
    upscale: int = _option(lambda raw: read_whole(raw, 1, 256), 1)
    pad: tuple[int, int, int, int] = _option(_read_margins, (0, 0, 0, 0))
    cells: tuple[int, int] = _option(_read_cells, (1, 1))
    background: Rgba | None = _option(read_color)
    layer: bool = _option(read_switch, False)
    smart: bool = _option(read_switch, False)
    overwrite: bool = _option(read_switch, False)
    keep_location: bool = _option(read_switch, False)
    salvage: bool = _option(read_switch, False)
    strict: bool = _option(read_switch, False)
    device: int | None = _option(read_whole)
    require_gpu: bool = _option(read_switch, False)

    @property
    def fill(self) -> tuple[float, float, float]:
        """The colour of whatever must be opaque and has none of its own."""
        return self.background[:3] if self.background else (0, 0, 0)

    @classmethod
    def read(cls, options: Mapping[str, Any]) -> "Settings":
        readers = {option.name: option.metadata["read"] for option in fields(cls)}
        values = {}
        for name, raw in options.items():
            if name not in readers:
                raise UsageError(f"There is no option {brief(name)}. {nearest(name, readers)}")
            if raw is not None:
                with located(f"--{name.strip('_').replace('_', '-')}", UsageError):
                    values[name] = readers[name](raw)
        return cls(**values)
