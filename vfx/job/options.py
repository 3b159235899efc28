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
from vfx.values.people import BodyPoint, Person, body_point_named, person_named
from vfx.values.times import Timecode, TimeSpec, exact, read_time
from vfx.values.tracks import Track, table_named
from vfx.values.units import Amount, Point, Rgba, read_color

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
    focus: PathLike | Sequence[SupportsFloat | str] | Track | None
    upscale: SupportsIndex
    pad: SupportsIndex | str | Sequence[SupportsIndex] | None
    cells: _Sides
    spacing: SupportsIndex | None
    margin: SupportsIndex | None
    atlas: PathLike | None
    animate: bool
    flipbook: SupportsIndex | None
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


@dataclass(frozen=True)
class CellSize:
    """The size of a sheet's cells in pixels. A side of 0 spans the sheet."""

    width: int
    height: int


@dataclass(frozen=True)
class FocusPoint:
    """A fixed point for the middle of the crop."""

    amount: Amount


def _read_cells(raw: Any) -> tuple[int, int] | CellSize:
    """Read columns and rows, or a size if it has px."""
    written = text.tidy(raw if isinstance(raw, str) else "x".join(map(str, text.items(raw))))
    if "px" in written:
        bare = written.replace("px", "")
        return CellSize(*read_sides(f"{bare}x{bare}" if bare.strip().isdigit() else bare))
    if not {"x", "\N{MULTIPLICATION SIGN}"} & set(written):
        raise text.not_a(raw, "columns and rows, as in 7x1, or a cell's size, as in 24x24px")
    columns, rows = (max(side, 1) for side in read_sides(raw))
    return columns, rows


def _read_focus(raw: Any) -> FocusPoint | Path | Track | Person | BodyPoint:
    if isinstance(raw, Track):
        return raw
    if table := table_named(raw):
        return Path(table.name)
    if isinstance(raw, str) and text.tidy(raw).startswith("person"):
        is_part = not text.tidy(raw).endswith(("person", ")"))
        if named := body_point_named(raw) if is_part else person_named(raw):
            return named
    if len(text.items(raw)) == 1:
        raise text.not_a(raw, "a point such as 0.3,0.5, a track such as ball.csv, or person")
    return FocusPoint(Point().read(raw))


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


@dataclass(frozen=True, eq=False, repr=False)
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
    focus: FocusPoint | Path | Track | Person | BodyPoint | None = _option(_read_focus)
    upscale: int = _option(lambda raw: read_whole(raw, 1, 256), 1)
    pad: tuple[int, int, int, int] = _option(_read_margins, (0, 0, 0, 0))
    cells: tuple[int, int] | CellSize = _option(_read_cells, (1, 1))
    spacing: int | None = _option(read_whole)
    margin: int = _option(read_whole, 0)
    atlas: Path | None = _option(Path)
    animate: bool = _option(read_switch, False)
    flipbook: int | None = _option(lambda raw: read_whole(raw, 1, limits.CELLS))
    background: Rgba | None = _option(read_color)
    layer: bool = _option(read_switch, False)
    smart: bool = _option(read_switch, False)
    overwrite: bool = _option(read_switch, False)
    keep_location: bool = _option(read_switch, False)
    salvage: bool = _option(read_switch, False)
    strict: bool = _option(read_switch, False)
    device: int | None = _option(read_whole)
    require_gpu: bool = _option(read_switch, False)
    given: frozenset[str] = frozenset()  # the names of the options that were set

    @property
    def reads_sheet(self) -> bool:
        """Whether the source is a sprite sheet."""
        return bool(self.atlas or self.animate or self.cells != (1, 1))

    @property
    def cuts_cells(self) -> bool:
        """Whether each frame is a sheet, whose cells all get the effects."""
        return self.reads_sheet and not self.animate

    @property
    def repacks(self) -> bool:
        """Whether an atlas is to be packed again, though its sprites may not have grown."""
        return bool(self.atlas and {"pad", "spacing", "margin"} & self.given)

    @property
    def focuses_on_people(self) -> bool:
        return isinstance(self.focus, Person | BodyPoint)

    @property
    def files(self) -> dict[str, Path]:
        """The files that options name, by option."""
        named = {"audio": self.audio, "atlas": self.atlas, "focus": self.focus}
        return {name: path for name, path in named.items() if isinstance(path, Path)}

    @property
    def fill(self) -> tuple[float, float, float]:
        """The colour of whatever must be opaque and has none of its own."""
        return self.background[:3] if self.background else (0, 0, 0)

    @classmethod
    def read(cls, options: Mapping[str, Any]) -> "Settings":
        readers = {
            option.name: option.metadata["read"] for option in fields(cls) if option.metadata
        }
        values = {}
        for name, raw in options.items():
            if name not in readers:
                raise UsageError(f"There is no option {brief(name)}. {nearest(name, readers)}")
            if raw is not None:
                with located(f"--{name.strip('_').replace('_', '-')}", UsageError):
                    values[name] = readers[name](raw)
        settings = cls(**values, given=frozenset(values))
        settings._check_together()
        return settings

    def _check_together(self) -> None:
        """Refuse options that need another, or that rule each other out."""
        has_cells = bool({"cells", "atlas"} & self.given)
        if self.focus and not (self.fit == "cover" and all(self.size or (0,))):
            raise UsageError(
                "--focus says what a crop keeps in view. "
                "Give the crop too, as in --size 1080x1920 --fit cover."
            )
        if self.focus and self.cuts_cells:
            raise UsageError("--focus would crop the whole sheet. Add --animate, or leave it out.")
        if {"cells", "atlas"} <= self.given:
            raise UsageError("--cells and --atlas both say where the cells are. Give only one.")
        if self.animate and not has_cells:
            raise UsageError("--animate plays a sheet's cells. Name them with --cells or --atlas.")
        if (self.spacing or self.margin) and not (has_cells or self.flipbook):
            raise UsageError(
                "--spacing and --margin are the gaps in a sheet, for --cells, --atlas or "
                "--flipbook. For a margin around a picture, use --pad."
            )
