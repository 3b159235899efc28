"""Frames kept on disk, for work that must see them twice without holding them in memory."""

import os
import pickle
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryFile

from vfx.core.frame import Frame


class Spool:
    """A list of frames whose planes are in a temporary file."""

    def __init__(self, folder: Path) -> None:
        """`folder` should be the output's, since the system's temporary one may be in memory."""
        self._file = TemporaryFile(dir=folder)  # noqa: SIM115
        self._frames: list[tuple[int, Frame]] = []

    def append(self, frame: Frame) -> None:
        offset = self._file.seek(0, os.SEEK_END)
        self._frames.append((offset, replace(frame, planes=(), decoded=None)))
        pickle.dump(frame.planes, self._file, protocol=5)

    def __len__(self) -> int:
        return len(self._frames)

    def __getitem__(self, index: int) -> Frame:
        offset, frame = self._frames[index]
        self._file.seek(offset)
        return frame.with_planes(pickle.load(self._file))

    def close(self) -> None:
        self._file.close()
