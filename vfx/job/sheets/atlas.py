"""Reading the JSON that Aseprite and TexturePacker write beside a sheet."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

from vfx.core import files, limits
from vfx.core.errors import UsageError, brief, located
from vfx.core.reshape import Size
from vfx.job.sheets.sheet import Cell, Rect, Sheet

Table = dict[str, Any]  # a JSON object
_NUMBER = re.compile(r"\d{1,9}")
_HUGE = 1e12
_EXPORT = "Export it from Aseprite or TexturePacker as JSON, hash or array."


@dataclass(frozen=True)
class Atlas:
    """A sheet's JSON, whole, and the layout that it describes."""

    document: Table
    page: Table  # the part with `frames`: the document, or one of its `textures`
    entries: Sequence[Table]  # one for each of the sheet's cells
    sheet: Sheet

    def durations(self) -> list[float] | None:
        """Each frame's milliseconds, if every frame has them."""
        found = [entry.get("duration") for entry in self.entries]
        return [float(each or 0) for each in found] if all(found) else None

    def pivots(self) -> list[tuple[float, float]]:
        """Each sprite's pivot as fractions of its size. Engines take the middle by default."""
        found = (entry.get("pivot") or entry.get("anchor") for entry in self.entries)
        return [(pivot["x"], pivot["y"]) if pivot else (0.5, 0.5) for pivot in found]


def read_atlas(path: Path, image: Path | None, size: Size) -> Atlas:
    """Read the atlas of a picture of `size`. Its name picks the page, if the atlas has several."""
    with located("--atlas", UsageError):
        text = files.read_text(path, limits.TABLE_BYTES)
    with located(str(path), UsageError):
        document = _parsed(text)
        page = _page(document, image)
        named = _named_entries(page)
        _check_size(page, size)
        cells = []
        for name, entry in named:
            with located(f"frame {brief(name)}", UsageError):
                cells.append(_cell(entry, size))
        _check_slices(document)
    return Atlas(document, page, [entry for _, entry in named], Sheet(size, cells))


def _parsed(text: str) -> Table:
    def unique(pairs: Sequence[tuple[str, Any]]) -> Table:
        table: Table = {}
        for name, value in pairs:
            if name in table and isinstance(value, dict) and "frame" in value:
                raise UsageError(f"two frames are named {brief(name)}. Export it as an array.")
            table[name] = value
        return table

    try:
        document = json.loads(text, object_pairs_hook=unique)
    except json.JSONDecodeError as error:
        raise UsageError(f"line {error.lineno} is not JSON: {error.msg}. {_EXPORT}") from None
    except (RecursionError, ValueError):
        document = None
    if not isinstance(document, dict):
        raise UsageError(f"it is not an atlas. {_EXPORT}")
    return document


def _page(document: Table, image: Path | None) -> Table:
    """TexturePacker's format for Phaser lists several pictures, each with its own frames."""
    pages = document.get("textures")
    if "frames" in document or not pages or not _are_tables(pages):
        return document
    names = [PureWindowsPath(str(page.get("image"))).name for page in pages]
    wanted = image.name if image and len(pages) > 1 else names[0]
    if wanted not in names:
        raise UsageError(f"it describes {brief(', '.join(names))}. Give one of those as the input.")
    page: Table = pages[names.index(wanted)]
    return page


def _are_tables(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(each, dict) for each in value)


def _named_entries(page: Table) -> list[tuple[str, Table]]:
    frames = page.get("frames")
    entries = list(frames.values()) if isinstance(frames, dict) else frames
    if not entries or not _are_tables(entries):
        raise UsageError(f'it has no "frames". {_EXPORT}')
    limits.check_count(len(entries), limits.CELLS, "frames")
    if isinstance(frames, dict):
        return _in_order(list(frames.items()))
    named = [(str(entry.get("filename", number)), entry) for number, entry in enumerate(entries)]
    # Aseprite's array is in the order of time, and TexturePacker's may be in that of packing.
    return named if "duration" in entries[0] else _in_order(named)


def _in_order(named: list[tuple[str, Table]]) -> list[tuple[str, Table]]:
    """Sort frames whose names differ only in their numbers, where a tool may have put 10 before 2."""
    if len({_NUMBER.sub("#", name) for name, _ in named}) > 1:
        return named
    return sorted(named, key=lambda pair: list(map(int, _NUMBER.findall(pair[0]))))


def description_of(page: Table) -> Table:
    """Return the part of a page that has its picture's name and size."""
    meta = page.get("meta")
    return meta if isinstance(meta, dict) else page


def _check_size(page: Table, size: Size) -> None:
    description = description_of(page)
    if "size" in description and (stated := _pixels(description, "size", "wh")) != list(size):
        raise UsageError(
            "it is for a picture of {}x{}, and the input is {}x{}. ".format(*stated, *size)
            + "Give the picture that was exported with it."
        )


def _cell(entry: Table, sheet: Size) -> Cell:
    if "triangles" in entry:
        raise UsageError(
            "it is packed as a polygon, so its box holds parts of other sprites. "
            "Export it with the trim mode Trim."
        )
    left, top, width, height = _pixels(entry, "frame", "xywh")
    rotated = entry.get("rotated") or False
    if not isinstance(rotated, bool):
        raise UsageError('"rotated" must be true or false.')
    # A rotated frame gives its width and height as they are upright.
    rect = Rect(left, top, height, width) if rotated else Rect(left, top, width, height)
    if not (rect.fits(sheet) and width and height):
        raise UsageError(f"it is empty, or lies outside the picture of {sheet[0]}x{sheet[1]}.")
    _check_extras(entry)
    if entry.get("trimmed") is False or not {"spriteSourceSize", "sourceSize"} <= entry.keys():
        return Cell(rect, (width, height), rotated=rotated)
    x, y, kept_width, kept_height = _pixels(entry, "spriteSourceSize", "xywh")
    whole_width, whole_height = _pixels(entry, "sourceSize", "wh")
    if min(x, y) < 0:
        raise UsageError('its "spriteSourceSize" begins outside the sprite.')
    # Aseprite's inner padding makes a frame larger than what was kept, and so the sprite too.
    size = (
        max(whole_width + max(width - kept_width, 0), x + width),
        max(whole_height + max(height - kept_height, 0), y + height),
    )
    limits.check_size(*size, "it")
    return Cell(rect, size, (x, y), rotated)


def _check_extras(entry: Table) -> None:
    duration = entry.get("duration")
    if duration is not None and not (_is_number(duration) and 0 <= duration <= limits.SECONDS):
        raise UsageError('"duration" must be a number of milliseconds.')
    shapes = {"pivot": "xy", "anchor": "xy", "scale9Borders": "xywh"}
    for name, parts in shapes.items():
        if entry.get(name):
            _numbers(entry, name, parts)


def slice_keys(document: Table) -> list[Table]:
    """Return the keys of Aseprite's slices, which hold its pivots and nine-patches."""
    slices = description_of(document).get("slices") or []
    if not (_are_tables(slices) and all(_are_tables(each.get("keys", [])) for each in slices)):
        raise UsageError('"slices" is not as Aseprite writes it.')
    return [key for each in slices for key in each.get("keys", [])]


def _check_slices(document: Table) -> None:
    for key in slice_keys(document):
        for name, parts in {"bounds": "xywh", "center": "xywh", "pivot": "xy"}.items():
            if name in key:
                _numbers(key, name, parts)


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < _HUGE


def _numbers(table: Table, name: str, parts: str) -> list[float]:
    found = table.get(name)
    if not (isinstance(found, Mapping) and all(_is_number(found.get(part)) for part in parts)):
        raise UsageError(f'"{name}" needs the numbers {", ".join(parts)}.')
    return [found[part] for part in parts]


def _pixels(table: Table, name: str, parts: str) -> list[int]:
    return [round(number) for number in _numbers(table, name, parts)]
