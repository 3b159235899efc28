"""The pictures and videos that effects use as maps, masks and mattes, and readers of the source."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from vfx.core.clip import Clip, Seconds, Still
from vfx.core.frame import Frame
from vfx.values.bitmaps import Bitmap

if TYPE_CHECKING:
    from vfx.media.source import Source, SourceClip

_OPEN_READERS = 16
# Containers round times to the millisecond, which must not hold a frame back.
_ROUNDING = Fraction(1, 1000)


class Assets:
    """Opens each file once, and keeps a bounded number of readers open."""

    def __init__(self) -> None:
        self._sources: dict[Path, Source] = {}
        self._readers: OrderedDict[Hashable, SourceClip] = OrderedDict()
        self._stills: dict[Path | Bitmap, Frame] = {}

    def open(self, path: Path) -> "Source":
        from vfx.media import open_source

        if path not in self._sources:
            self._sources[path] = open_source(path, as_data=True)
        return self._sources[path]

    def clip(self, path: Path, start: Fraction) -> Clip:
        """A file that begins at `start`, as upright RGBA with its numbers unchanged."""
        return _FileClip(self, path, start)

    def still(self, bitmap: Bitmap) -> Clip:
        """An array or a Pillow image, in the form that `clip` gives."""
        from vfx.media.arrays import open_bitmap
        from vfx.media.convert import Converter

        if bitmap not in self._stills:
            self._stills[bitmap] = Converter().as_data(open_bitmap(bitmap).first)
        return Still(self._stills[bitmap])

    def frame(self, path: Path, time: Fraction, reader: Hashable) -> Frame:
        """A file's frame. Those asked for under one `reader` should come in order."""
        if path in self._stills:
            return self._stills[path]
        from vfx.media.convert import Converter

        source = self.open(path)
        if source.still:
            self._stills[path] = Converter().as_data(source.first)
            return self._stills[path]
        return self.reader(source, reader, Converter().as_data).frame(time + _ROUNDING)

    def reader(
        self, source: "Source", key: Hashable, prepare: Callable[[Frame], Frame] = lambda f: f
    ) -> Clip:
        """A reader of its own for each key, so that two which are read in order never seek."""
        from vfx.media.source import SourceClip

        if (source, key) not in self._readers:
            self._readers[source, key] = SourceClip(source, prepare)
            if len(self._readers) > _OPEN_READERS:
                self._readers.popitem(last=False)[1].close()
        self._readers.move_to_end((source, key))
        return self._readers[source, key]

    def reload(self, path: Path) -> None:
        """Read a changed file again. If that fails, the old picture stays."""
        fresh = Assets().open(path)
        self.close()
        self._sources[path] = fresh
        self._stills.pop(path, None)

    def close(self) -> None:
        while self._readers:
            self._readers.popitem()[1].close()


class _FileClip(NamedTuple):
    assets: Assets
    path: Path
    start: Fraction

    def frame(self, time: Seconds) -> Frame:
        return self.assets.frame(self.path, Fraction(time) - self.start, reader=self.start)
