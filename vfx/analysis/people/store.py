"""One source's analysed chunks, on disk."""

import os
import shutil
import tempfile
import weakref
from contextlib import suppress
from pathlib import Path

from vfx.analysis.cache import cache_folder
from vfx.analysis.people.sightings import Chunk, load_chunk, save_chunk
from vfx.core.errors import VfxError

_MOST_BYTES = 2_000_000_000  # for all sources together


class ChunkStore:
    """Keeps chunks in the user's cache or, if that cannot be written, until the job ends."""

    def __init__(self, name: str) -> None:
        self._folder = cache_folder() / "people" / name
        self._temporary: Path | None = None
        with suppress(OSError):
            os.utime(self._folder)  # marks it as used, for `make_room`

    def _paths(self, number: int) -> list[Path]:
        return [folder / f"{number}.npz" for folder in (self._folder, self._temporary) if folder]

    def has(self, number: int) -> bool:
        return any(map(os.path.exists, self._paths(number)))

    def load(self, number: int) -> Chunk | None:
        return next(filter(None, map(load_chunk, self._paths(number))), None)

    def save(self, number: int, chunk: Chunk) -> None:
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            save_chunk(self._paths(number)[0], chunk)
        except (OSError, VfxError):
            if self._temporary is None:
                self._temporary = Path(tempfile.mkdtemp(prefix="vfx-people-"))
                weakref.finalize(self, shutil.rmtree, self._temporary, ignore_errors=True)
            save_chunk(self._paths(number)[1], chunk)

    def make_room(self) -> None:
        """Delete the chunks of the sources that were used longest ago, while there are too many."""
        with suppress(OSError):  # another job may be doing the same
            total = 0
            for folder in sorted(self._folder.parent.iterdir(), key=os.path.getmtime, reverse=True):
                total += sum(path.stat().st_size for path in folder.iterdir())
                if total > _MOST_BYTES and folder != self._folder:
                    shutil.rmtree(folder)
