"""Numbered pictures, such as frames/%04d.png, read as a video."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

from vfx.core.errors import Diagnostics, MediaError, UsageError
from vfx.media.convert import Converter
from vfx.media.formats import members, numbered
from vfx.media.image.reading import open_picture
from vfx.media.source import Frames, NotThisKind, Source, damaged, timed
from vfx.values.times import Clock

RATE = Fraction(25)


class SequenceSource(Source):
    still = False

    def __init__(
        self,
        pattern: Path,
        diagnostics: Diagnostics,
        salvage: bool,
        as_data: bool,
        rate: Fraction | None,
    ) -> None:
        found = members(pattern)
        if not found:
            raise UsageError(
                f"No files match {pattern}. Check the folder and the number of digits."
            )
        for number, following in pairwise(found):
            if following != number + 1:
                damaged(
                    pattern,
                    f"{numbered(pattern, number + 1).name} is missing",
                    salvage,
                    diagnostics,
                )
        self._paths, self._settings = list(found.values()), (diagnostics, salvage, as_data)
        self.first_number = next(iter(found))
        first = self._read(self._paths[0])
        alpha = first.first.alpha or first.extras.mode.endswith("A")
        super().__init__(
            pattern, replace(first.first, alpha=alpha), replace(first.extras, original=None)
        )
        rate = rate or RATE
        self.clock = Clock(rate, len(self._paths) / rate, range(len(self._paths)), 1 / rate)

    @property
    def files(self) -> Sequence[Path]:
        return self._paths

    def _read(self, path: Path) -> Source:
        try:
            return open_picture(path, *self._settings)
        except NotThisKind:
            raise MediaError(f"{path} is empty, damaged or not a picture.") from None

    def frames(self, start: Fraction = Fraction(0)) -> Frames:
        converter, first = Converter(), self.first
        for number in range(
            min(int(self.clock.frame_at(start)), len(self._paths) - 1), len(self._paths)
        ):
            frame = self._read(self._paths[number]).first
            if frame.size != first.size:
                raise MediaError(
                    "{} is {}x{}, but the first picture is {}x{}. Make them one size.".format(
                        self._paths[number], *frame.size, *first.size
                    )
                )
            frame = converter.relaid(frame, first.color)
            yield timed(replace(frame, alpha=first.alpha), self.clock, number)
