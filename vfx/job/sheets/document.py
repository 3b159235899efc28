"""The JSON that is written beside a sheet."""

from collections.abc import Sequence
from copy import deepcopy
from fractions import Fraction
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

import vfx
from vfx.core.frame import Frame, Pair
from vfx.core.reshape import Size
from vfx.job.sheets.atlas import Atlas, Table, description_of, slice_keys
from vfx.job.sheets.sheet import Cell, Rect, Sheet

APP = "vfx"


class Placement(NamedTuple):
    """Where a sprite's old pixels are in the new sprite: scaled, and then shifted."""

    scale: Pair
    shift: Pair

    @classmethod
    def of(cls, frame: Frame, old: Size, upscale: int = 1) -> "Placement":
        """For an upright frame that was made from a picture of size `old`."""
        (left, top), (step_x, step_y) = frame.grids[0].origin, frame.grids[0].step
        across, down = upscale / step_x, upscale / step_y  # new pixels in a length of 1
        scale = across * frame.geometry.aspect / old[0], down / old[1]
        return cls(scale, (-left * across, -top * down))

    def point(self, x: float, y: float) -> Pair:
        return x * self.scale[0] + self.shift[0], y * self.scale[1] + self.shift[1]

    def after_shift(self, x: int, y: int) -> "Placement":
        return self._replace(shift=self.point(x, y))

    def move(self, part: Table) -> None:
        """Move a point or a box that is in pixels."""
        part["x"], part["y"] = map(round, self.point(part["x"], part["y"]))
        for name, scale in zip("wh", self.scale, strict=True):
            if name in part:
                part[name] = round(part[name] * scale)


def flipbook_document(sheet: Sheet, image: Path, durations: Sequence[Fraction]) -> Table:
    """Return Aseprite's JSON for frames that play in order, with one tag over them all."""
    # Phaser looks a tag's frames up by number, so those are their names.
    frames = {
        str(number): _entry(cell) | {"duration": duration}
        for number, (cell, duration) in enumerate(
            zip(sheet.cells, _milliseconds(durations), strict=True)
        )
    }
    tag = {"name": image.stem, "from": 0, "to": len(frames) - 1, "direction": "forward"}
    meta = {
        "app": APP,
        "version": vfx.__version__,
        "image": image.name,
        "format": "RGBA8888",
        "size": _size(sheet.size),
        "scale": "1",
        "frameTags": [tag],
        "layers": [],
        "slices": [],
    }
    return {"frames": frames, "meta": meta}


def updated_document(
    atlas: Atlas,
    sheet: Sheet,
    image: Path,
    placements: Sequence[Placement],
    durations: Sequence[Fraction] = (),
) -> Table:
    """Return an atlas's JSON for a new layout of its frames, with all else as it was."""
    document, page, entries = deepcopy((atlas.document, atlas.page, atlas.entries))
    for entry, old, new, placement in zip(
        entries, atlas.sheet.cells, sheet.cells, placements, strict=True
    ):
        entry |= _entry(new)
        _move_pivots(entry, old.size, new.size, placement)
    for entry, duration in zip(entries, _milliseconds(durations), strict=False):
        entry["duration"] = duration
    for key in slice_keys(document):
        _move_slice(key, placements)
    if page is document and not isinstance(document.get("meta"), dict):
        document["meta"] = {}
    description_of(page).update(image=image.name, size=_size(sheet.size))
    # TexturePacker would take this checksum to mean that the files are as it wrote them.
    description_of(document).pop("smartupdate", None)
    return document


def _entry(cell: Cell) -> Table:
    kept = cell.kept
    return {
        "frame": _box(kept._replace(left=cell.rect.left, top=cell.rect.top)),
        "rotated": cell.rotated,
        "trimmed": cell.trimmed,
        "spriteSourceSize": _box(kept),
        "sourceSize": _size(cell.size),
    }


def _box(rect: Rect) -> Table:
    return dict(zip("xywh", rect, strict=True))


def _size(size: Size) -> Table:
    return dict(zip("wh", size, strict=True))


def _milliseconds(durations: Sequence[Fraction]) -> list[int]:
    """Seconds as whole milliseconds. It is the times that are rounded, so that none drifts."""
    times = (round(time * 1000) for time in accumulate(durations, initial=Fraction(0)))
    return [max(end - start, 1) for start, end in pairwise(times)]


def _move_pivots(entry: Table, old: Size, new: Size, placement: Placement) -> None:
    """Keep TexturePacker's pivots, which are fractions of the sprite, on their pixels."""
    for name in ("pivot", "anchor"):
        if pivot := entry.get(name):
            x, y = placement.point(pivot["x"] * old[0], pivot["y"] * old[1])
            pivot.update(x=round(x / new[0], 6), y=round(y / new[1], 6))
    if borders := entry.get("scale9Borders"):
        placement.move(borders)


def _move_slice(key: Table, placements: Sequence[Placement]) -> None:
    number = key.get("frame")
    placement = placements[
        number if isinstance(number, int) and 0 <= number < len(placements) else 0
    ]
    if "bounds" in key:
        placement.move(key["bounds"])
    for name in ("center", "pivot"):  # which are measured from the bounds
        if name in key:
            placement._replace(shift=(0, 0)).move(key[name])
