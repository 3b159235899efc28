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
# Ramps of grey, of skin and earth, of fire, of leaves, of teal, of sky and of plum.
_CONSOLE = (
    *("0a0a10", "26282c", "48494e", "6c6e72", "949496", "bcbab8", "e0dcd6", "fcfaf4"),
    *("34201c", "5c3c28", "8c5c38", "c08c58", "ecc098", "c8847c", "747058", "a8a084"),
    *("5c141c", "94202c", "cc303c", "e86858", "b86818", "e89428", "f2d458"),
    *("182c1c", "34502c", "547834", "8ca044", "3c9438", "68cc48"),
    *("1c5c5c", "30a098", "58dce0"),
    *("182440", "284470", "48709c", "6c98cc", "98b8dc", "c0d4e8", "8498b0", "2c48d0", "58a4ec"),
    *("502840", "843c58", "985c98", "e868b8"),
)
_Path = str | os.PathLike[str]
_PALETTES = "list such as #000,#f80, a count, a picture, a .hex or .gpl file, or console"
_OTHER_PALETTES = (".pal", ".txt", ".ase", ".aco", ".act")  # which Lospec and Photoshop also write


def hex_color(raw: object) -> Rgba | None:
    """Return the colour of six hex digits, which a palette writes with or without a #."""
    digits = re.fullmatch("#?([0-9A-Fa-f]{6})", raw) if isinstance(raw, str) else None
    return read_color(f"#{digits[1]}") if digits else None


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
    if name.lower().endswith(_OTHER_PALETTES):
        raise text.not_a(raw, "a palette that vfx reads. Save it as a .hex, .gpl or .png file")
    if isinstance(raw, Bitmap):
        # An array of N by 3 is a list of colours, and not a grey picture that is 3 pixels wide.
        is_list = getattr(raw.picture, "shape", ())[1:] in ((3,), (4,))
        return Bitmap(raw.picture[None]) if is_list else raw
    if re.search(r"\.[A-Za-z]\w*$", name):
        return read_picture(raw)
    parts = text.items(raw)
    is_number = len(parts) == 1 and re.fullmatch(text.NUMBER, str(parts[0]).strip())
    if is_number and not hex_color(parts[0]):
        return read_whole(parts[0], 1, MOST_COLORS)
    if not 0 < len(parts) <= MOST_COLORS:
        raise TimelineError(f"{brief(raw)} has {len(parts):,} colours. Give 1 to {MOST_COLORS}.")
    try:
        return [hex_color(part) or read_color(part) for part in parts]
    except TimelineError:
        if len(parts) > 1:
            raise
        raise text.not_a(raw, f"a palette. Give a {_PALETTES}") from None


OptionalLut = Annotated[Field[_Path, File | None], Kind(".cube file", _read_lut)]
Colors = Annotated[
    Field[
        "int | _Path | InMemory | Sequence[str | Sequence[float]]", "int | list[Rgba] | File | Clip"
    ],
    Kind("list, count, picture, .hex or .gpl file, console", _read_palette),
]
