"""The pictures and videos that effects use as maps, masks and mattes."""

from collections import OrderedDict
from collections.abc import Hashable
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING

from vfx.core.frame import Frame

if TYPE_CHECKING:
    from vfx.media.source import Source, SourceClip

_OPEN_VIDEOS = 16


class Assets:
    """Gives a file's picture at a time, as upright RGBA with its numbers unchanged."""

    def __init__(self) -> None:
        self._sources: dict[Path, Source] = {}
        self._clips: OrderedDict[Hashable, SourceClip] = OrderedDict()
        self._stills: dict[Path, Frame] = {}

    def open(self, path: Path) -> "Source":
        from vfx.media import open_source

        if path not in self._sources:
            self._sources[path] = open_source(path, as_data=True)
        return self._sources[path]

    def __call__(self, path: Path, t: float, instance: Hashable) -> Frame:
        if path in self._stills:
            return self._stills[path]
        from vfx.media.convert import Converter
        from vfx.media.source import SourceClip

        source = self.open(path)
        if source.still:
            self._stills[path] = Converter().as_data(source.first)
            return self._stills[path]
        key = path, instance
        if key not in self._clips:
            self._clips[key] = SourceClip(source, Converter().as_data)
            if len(self._clips) > _OPEN_VIDEOS:
                self._clips.popitem(last=False)[1].close()
        self._clips.move_to_end(key)
        # Containers round times to the millisecond, which must not hold a frame back.
        return self._clips[key].frame(Fraction(t) + Fraction(1, 1000))

    def reload(self, path: Path) -> None:
        """Read a changed file again. If that fails, the old picture stays."""
        fresh = Assets().open(path)
        self.close()
        self._sources[path] = fresh
        self._stills.pop(path, None)

    def close(self) -> None:
        while self._clips:
            self._clips.popitem()[1].close()
