"""Reading animations.

Pillow decodes each stored frame as a still, and they are composed here. Its own composing grows the
canvas to fit a frame, loses transparency that the first frame lacks, and cuts 16 bits to 8.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import accumulate, islice
from math import lcm
from pathlib import Path
from statistics import median_low
from typing import BinaryIO

import numpy as np

from vfx.core import limits
from vfx.core.color import Array
from vfx.core.errors import Diagnostics
from vfx.core.files import Stamp, require_unchanged
from vfx.core.frame import Frame
from vfx.media.image import decoding
from vfx.media.image.contents import Block, Contents, Disposal, Subframe, find, join
from vfx.media.image.decoding import Decoded
from vfx.media.image.reading import PictureSource, described, opened
from vfx.media.source import Extras, Frames, timed
from vfx.values.times import Clock

_DEFAULT_MILLISECONDS = 100  # what players give a frame that has no delay
_FINEST_TICK = Fraction(1, 90_000)

# Reads each whole picture of an animation from its file, with the milliseconds that it shows for.
Player = Callable[[BinaryIO], Iterator[tuple[Decoded, float]]]


def open_animation(
    path: Path,
    stamp: Stamp | None,
    file: BinaryIO,
    contents: Contents,
    diagnostics: Diagnostics,
    on_damage: Callable[[str], None],
) -> PictureSource | None:
    """Open a file that may hold several frames. An AVIF that has only one gives None."""
    if contents.format == "AVIF":
        image = decoding.open_image(join(file, contents.extents), "AVIF", str(path))
        if not getattr(image, "is_animated", False):
            return None
        if max(find(contents.blocks, "depth"), default=8) > 8:  # Pillow reads only 8 bits
            contents.blocks.append(Block("deep colour"))
        player = partial(_play_avif, contents, str(path))
    else:
        limits.check_size(*contents.canvas, str(path))
        # A still that is cut off keeps its first rows, and an animation its first frames.
        on_still_damage = on_damage if len(contents.subframes) == 1 else None
        player = partial(_play_subframes, contents, str(path), on_still_damage)

    first = None
    delays = []
    is_transparent = False
    try:
        for decoded, milliseconds in player(file):
            first = first or decoded
            delays.append(Fraction(milliseconds or _DEFAULT_MILLISECONDS).limit_denominator(1000))
            is_transparent = is_transparent or _is_transparent(decoded)
    except decoding.FAULTS as error:
        if first is None:
            raise
        on_damage(str(error))
    else:
        if contents.lacks_end_mark and not contents.cut_off:
            diagnostics.warn(f"{path} has no end mark. If it was cut off, frames are missing.")
    assert first
    frame, extras = described(first, contents)
    if len(contents.subframes) == 1 and not contents.cut_off:
        return PictureSource(path, frame, extras, contents.blocks)
    clock = clock_of_delays([delay / 1000 for delay in delays])
    frame = timed(replace(frame, alpha=is_transparent), clock, 0)
    return Animation(path, frame, extras._replace(original=None), contents, clock, player, stamp)


def _is_transparent(decoded: Decoded) -> bool:
    alpha = decoded.pixels[..., 3]
    return decoded.has_alpha and bool(alpha.min() < np.iinfo(alpha.dtype).max)


def clock_of_delays(delays: list[Fraction]) -> Clock:
    """Return the clock of frames that each show for so many seconds."""
    tick = max(Fraction(1, lcm(*{delay.denominator for delay in delays})), _FINEST_TICK)
    *ticks, end = accumulate((max(round(delay / tick), 1) for delay in delays), initial=0)
    return Clock(1 / median_low(delays), end * tick, ticks, tick)


class Animation(PictureSource):
    """A GIF, APNG, WebP or AVIF whose every frame has a delay of its own."""

    still = False
    path: Path

    def __init__(
        self,
        path: Path,
        first: Frame,
        extras: Extras,
        contents: Contents,
        clock: Clock,
        player: Player,
        stamp: Stamp | None,
    ) -> None:
        super().__init__(path, first, extras, contents.blocks)
        self._player = player
        self._stamp = stamp
        self.clock = clock
        self.codec = contents.format
        self.plays = contents.plays

    def frames(self, start: Fraction = Fraction(0)) -> Frames:
        count = len(self.clock.ticks)
        first_number = min(int(self.clock.frame_at(start)), count - 1)
        with opened(self.path, self._stamp) as file:
            pictures = islice(self._player(file), first_number, count)
            for number, (decoded, _) in enumerate(pictures, first_number):
                require_unchanged(self.path, self._stamp)
                yield timed(self.first.with_planes([decoded.pixels]), self.clock, number)


def _play_avif(contents: Contents, name: str, file: BinaryIO) -> Iterator[tuple[Decoded, float]]:
    image = decoding.open_image(join(file, contents.extents), "AVIF", name)
    for number in range(getattr(image, "n_frames", 1)):
        image.seek(number)
        pixels = decoding.rgba_of(image)
        decoded = Decoded(pixels, image.mode, 8, image.has_transparency_data, image)
        yield decoded, image.info.get("duration", 0)


def _play_subframes(
    contents: Contents, name: str, on_damage: Callable[[str], None] | None, file: BinaryIO
) -> Iterator[tuple[Decoded, float]]:
    width, height = contents.canvas
    canvas = None
    for subframe in contents.subframes:
        still = subframe.as_still(join(file, subframe.extents))
        decoded = decoding.decode(still, contents, name, on_damage)
        if canvas is None:
            canvas = np.zeros((height, width, 4), decoded.pixels.dtype)
        rows, columns = decoded.pixels.shape[:2]
        area = np.s_[subframe.top : subframe.top + rows, subframe.left : subframe.left + columns]
        shown = canvas.copy()  # a frame's planes are never written to again
        is_blank = subframe is contents.subframes[0]
        _draw(decoded, shown[area], subframe.blends and not is_blank)
        yield decoded._replace(pixels=shown, has_alpha=True), subframe.milliseconds
        canvas = _disposed(subframe, shown, canvas, area)


def _disposed(subframe: Subframe, shown: Array, before: Array, area: tuple[slice, slice]) -> Array:
    """Return the canvas on which the frame after a subframe is drawn."""
    if subframe.disposal is Disposal.KEEP:
        return shown
    if subframe.disposal is Disposal.RESTORE:
        return before
    cleared = shown.copy()
    cleared[area] = 0
    return cleared


def _draw(decoded: Decoded, target: Array, blends: bool) -> None:
    """Draw as much of a picture as fits on a part of the canvas."""
    source = decoded.pixels[: target.shape[0], : target.shape[1]]
    if not (blends and decoded.has_alpha):
        target[...] = source
        return
    peak = np.iinfo(source.dtype).max
    alpha = source[..., 3]
    whole_pixel = f"u{4 * source.itemsize}"  # copying these is several times as fast
    np.copyto(target.view(whole_pixel), source.view(whole_pixel), where=alpha[..., None] == peak)
    if decoded.mode == "P" and decoded.image and decoded.image.format == "GIF":
        return  # it has no partial alpha
    partly = (alpha > 0) & (alpha < peak)
    front = source[partly] / peak
    back = target[partly] / peak
    back_weight = back[:, 3:] * (1 - front[:, 3:])
    total = front[:, 3:] + back_weight
    colors = (front[:, :3] * front[:, 3:] + back[:, :3] * back_weight) / total
    target[partly] = np.rint(np.hstack([colors, total]) * peak)
