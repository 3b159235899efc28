"""Numbered pictures, such as frames/%04d.png, read as a video."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

from vfx.core import files
from vfx.core.errors import Diagnostics, MediaError, UsageError, VfxError
from vfx.core.frame import Frame
from vfx.core.reshape import upright
from vfx.media.convert import Converter
from vfx.media.formats import numbered, sequence_files
from vfx.media.image import decoding, scanning
from vfx.media.image.contents import Block, join
from vfx.media.image.reading import PictureSource, open_picture, opened
from vfx.media.source import Frames, NotThisKind, damaged, timed
from vfx.values.times import Clock

RATE = Fraction(25)
_RECENT_PICTURES = 256  # more than can be on their way from the reader to the writer
_ALPHA_SAMPLES = 8


class SequenceSource(PictureSource):
    """Pictures of one size. Every frame has the most channels and depth that any of them has."""

    still = False

    def __init__(
        self,
        pattern: Path,
        diagnostics: Diagnostics,
        salvage: bool,
        as_data: bool,
        rate: Fraction | None,
    ) -> None:
        found = sequence_files(pattern)
        if not found:
            raise UsageError(
                f"No files match {pattern}. Check the folder and the number of digits."
            )
        for number, following in pairwise(found):
            if following != number + 1:
                missing = numbered(pattern, number + 1).name
                damaged(pattern, f"{missing} is missing", salvage, diagnostics)
        for path in found.values():
            files.require_file(path)
        self._paths = list(found.values())
        self._stamps = [files.stamp_of(path) for path in self._paths]
        self._diagnostics = diagnostics
        self._salvage = salvage
        self._as_data = as_data
        self._recent_blocks: dict[int, list[Block]] = {}
        self._later_blocks: dict[str, Block] = {}
        self.first_number = next(iter(found))

        first = self._read(0)
        has_alpha, depth = self._widest_layout(first)
        extras = first.extras._replace(depth=depth, original=None)
        super().__init__(pattern, first.first, extras, [*first.color_blocks, *first.blocks])
        sample_bits = next((bits for bits in (8, 16) if depth <= bits), 32)
        color = replace(first.first.color, depth=max(sample_bits, first.first.color.depth))
        self.first = replace(Converter().reformat(first.first, color), alpha=has_alpha)
        rate = rate or RATE
        self.clock = Clock(rate, len(self._paths) / rate, range(len(self._paths)), 1 / rate)

    @property
    def files(self) -> Sequence[Path]:
        return self._paths

    def _read(self, index: int) -> PictureSource:
        path = self._paths[index]
        try:
            with files.unchanged(path, self._stamps[index]):
                return open_picture(path, self._diagnostics, self._salvage, self._as_data)
        except NotThisKind:
            raise MediaError(f"{path} is empty, damaged or not a picture.") from None

    def _widest_layout(self, first: PictureSource) -> tuple[bool, int]:
        """Return whether any picture has alpha, and the greatest depth, from their headers."""
        has_alpha = first.first.alpha or first.extras.mode.endswith("A")
        depth = first.extras.depth
        with_alpha = []
        for index, path in enumerate(self._paths[1:], 1):
            # A damaged picture is reported if it is read, which --from and --to may spare it.
            with suppress(VfxError, NotThisKind):
                picture_has_alpha, picture_depth = _layout_of(path)
                depth = max(depth, picture_depth)
                if picture_has_alpha:
                    with_alpha.append(index)
        if first.extras.mode == "RGB0":
            # Its alpha is 0 throughout: an unused channel, or else a shot that starts empty.
            step = max(len(with_alpha) // _ALPHA_SAMPLES, 1)
            modes = (self._read(index).extras.mode for index in with_alpha[::-step])
            return any(mode == "RGBA" for mode in modes), depth
        return has_alpha or bool(with_alpha), depth

    def frames(self, start: Fraction = Fraction(0)) -> Frames:
        converter = Converter()
        count = len(self._paths)
        for index in range(min(int(self.clock.frame_at(start)), count - 1), count):
            picture = self._read(index)
            self._remember_blocks(index, picture.blocks)
            frame = self._like_the_first(picture.first, self._paths[index], converter)
            yield timed(frame, self.clock, index)

    def _like_the_first(self, frame: Frame, path: Path, converter: Converter) -> Frame:
        """Return a picture in the first one's orientation, colour space and channels."""
        first = self.first
        if frame.geometry.orientation != first.geometry.orientation:
            stored = first.geometry.orientation.store(upright(frame).planes[0])
            frame = frame.with_planes([stored])
        if frame.size != first.size:
            raise MediaError(
                "{} is {}x{}, but the first picture is {}x{}. Make them one size.".format(
                    path, *frame.size, *first.size
                )
            )
        if not self._as_data and _colors_of(frame) != _colors_of(first):
            frame = self._in_first_colors(frame, path, converter)
        frame = converter.reformat(frame, first.color)
        return replace(frame, geometry=first.geometry, alpha=first.alpha)

    def _in_first_colors(self, frame: Frame, path: Path, converter: Converter) -> Frame:
        from vfx.media.profiles import Profile

        color = self.first.color
        if color.hdr or color.wide:
            raise MediaError(
                f"{path} is not in the first picture's colour space. Export them all in one."
            )
        if not isinstance(color.from_srgb, Profile):
            return converter.as_srgb(frame, color.depth)
        frame = converter.as_srgb(frame, 8)
        return frame.with_planes([color.from_srgb.from_srgb(frame.planes[0])])

    def _remember_blocks(self, index: int, blocks: list[Block]) -> None:
        self._recent_blocks[index] = blocks
        self._recent_blocks.pop(index - _RECENT_PICTURES, None)
        for block in blocks:
            if not block.minor:
                self._later_blocks.setdefault(block.name, block)

    def blocks_at(self, time: Fraction) -> list[Block]:
        return self._recent_blocks.get(int(self.clock.frame_at(time)), self.blocks)

    def later_blocks(self) -> list[Block]:
        known = {block.name for block in self.blocks if not block.minor}
        return [block for name, block in list(self._later_blocks.items()) if name not in known]


def _colors_of(frame: Frame) -> tuple[object, ...]:
    """Return what tells one colour space from another, where every plain one counts as sRGB."""
    color = frame.color
    return color.from_srgb, color.hdr and color.transfer, color.wide and color.primaries


def _layout_of(path: Path) -> tuple[bool, int]:
    """Return whether a picture has alpha, and its depth, without decoding it."""
    with opened(path, files.stamp_of(path)) as file:
        format = scanning.identify(file, path.suffix)
        if format in (None, "JPEG"):
            return False, 8
        if format == "EXR":
            from vfx.media.image import exr

            return exr.layout(file)
        if format == "TIFF":
            from vfx.media.image import tiff

            layout = tiff.layout(file)
            return layout.has_alpha, layout.depth
        if format == "PNG":
            from vfx.media.image import png

            return png.layout(file)
        assert format
        contents = scanning.scan(file, format)
        if contents.subframes:
            data = contents.subframes[0].as_still(join(file, contents.subframes[0].extents))
        else:
            data = join(file, contents.extents)
        image = decoding.open_image(data, format, str(path))
        return image.has_transparency_data, decoding.depth_of(image, data, contents)
