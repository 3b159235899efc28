"""The kinds of parameter that name many colours: a palette, and a look-up table."""

import os
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

from vfx.core.errors import TimelineError, brief
from vfx.values import text
from vfx.values.bitmaps import Bitmap, InMemory
from vfx.values.kinds import Field, Kind, read_picture, read_whole
from vfx.values.tracks import File
from vfx.values.units import Rgba, read_color

if TYPE_CHECKING:
    from vfx.core.clip import Clip

MOST_COLORS = 256
# Cool darks and warm lights, with a ramp each for skin, fire, leaves and sky, and then vivid ones.
_CONSOLE = (
    *("0e0c18", "2c2e36", "565a66", "8a8c92", "bcbab8", "e2ded8", "fcf8ee"),
    *("4a3026", "8c5c38", "c8905c", "eec49c", "c8847c"),
    *("7c2228", "cc3c38", "e08828", "f2d458"),
    *("20402c", "5c5c38", "4c7834", "94ac48", "3c9890"),
    *("243c6c", "4878b8", "6c98cc", "98b8dc", "c0d4e8", "985c98"),
    *("2c48d0", "58a4ec", "3c9438", "68cc48", "7c3c54", "58dce0", "e868b8"),
)
_Path = str | os.PathLike[str]


def _name_in(raw: Any) -> str:
    is_name = isinstance(raw, str | os.PathLike) and "\0" not in os.fspath(raw)
    return os.fspath(raw) if is_name else ""


def _read_lut(raw: Any) -> File:
    if not _name_in(raw).lower().endswith(".cube"):
        raise text.not_a(raw, "a LUT saved as a .cube file")
    return File(_name_in(raw), table=True)


def _read_palette(raw: Any) -> Any:
    name = _name_in(raw)
    if text.canonical(name) == "console":
        return [read_color(f"#{digits}") for digits in _CONSOLE]
    if name.lower().endswith((".hex", ".gpl")):
        return File(name, table=True)
    if isinstance(raw, Bitmap) or re.search(r"\.[A-Za-z]\w*$", name):
        return read_picture(raw)
    parts = text.items(raw)
    if len(parts) == 1 and re.fullmatch(text.NUMBER, str(parts[0]).strip()):
        return read_whole(parts[0], 1, MOST_COLORS)
    if not 0 < len(parts) <= MOST_COLORS:
        raise TimelineError(f"{brief(raw)} has {len(parts):,} colours. Give 1 to {MOST_COLORS}.")
    return [read_color(part) for part in parts]


OptionalLut = Annotated[Field[_Path, File | None], Kind(".cube file", _read_lut)]
Colors = Annotated[
    Field[
        "int | _Path | InMemory | Sequence[str | Sequence[float]]", "int | list[Rgba] | File | Clip"
    ],
    Kind("list, count, picture, .hex or .gpl file, console", _read_palette),
]
