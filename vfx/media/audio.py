"""A file's sound as numbers."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from itertools import dropwhile
from pathlib import Path

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.stream import Disposition

from vfx.core.color import Array
from vfx.core.errors import MediaError
from vfx.core.files import require_file
from vfx.media.filters import AudioFilter
from vfx.media.source import NotThisKind
from vfx.media.video.demux import Packet, opened, packets
from vfx.media.video.index import scan

_LEAD_IN = 1  # seconds that are decoded before those wanted, for the decoder to settle
_LEAST_GAP = 0.025  # seconds; Vorbis's times waver by 10 ms with no sample missing


def main_sound(container: InputContainer) -> AudioStream:
    """Return the sound track that a player would choose, of those that can be decoded if any can."""
    streams = [s for s in container.streams.audio if s.codec_context] or container.streams.audio
    return next((s for s in streams if s.disposition & Disposition.default), streams[0])


def _no_sound(path: Path) -> MediaError:
    return MediaError(f"{path} has no sound that vfx can read, or is cut off or damaged.")


@contextmanager
def _sound_of(path: Path) -> Iterator[tuple[InputContainer, AudioStream]]:
    require_file(path)
    try:
        with opened(path) as container:
            if not container.streams.audio or not main_sound(container).codec_context:
                raise NotThisKind
            yield container, main_sound(container)
    except NotThisKind:
        raise _no_sound(path) from None


def extent(path: Path) -> tuple[Fraction, Fraction, str]:
    """Return when a file's sound begins on its own clock, how long it lasts, and any damage."""
    with _sound_of(path) as (container, stream):
        tick = stream.time_base or Fraction(1)
        first = max(stream.start_time or 0, 0)
        index = scan(container, stream)
    if index.end <= first:
        raise _no_sound(path)
    return first * tick, (index.end - first) * tick, index.damage


def samples(path: Path, origin: Fraction, rate: int) -> Iterator[Array]:
    """Yield the average of `channels`, since a standard downmix would drop the subwoofer's."""
    return (block.mean(axis=0) for block in channels(path, origin, rate))


def channels(path: Path, origin: Fraction, rate: int) -> Iterator[Array]:
    """Yield blocks of channels × samples from `origin` on the file's clock, silent in any gap."""
    with _sound_of(path) as (container, stream):
        resample = AudioFilter(
            [
                ("asetpts", f"PTS-round({float(origin):.9f}/TB)"),
                ("aresample", f"{rate}:async=1:min_hard_comp={_LEAST_GAP}:first_pts=0"),
                ("aformat", "sample_fmts=fltp"),
                ("asetnsamples", "n=16384:p=0"),  # a few large blocks cost less than many small
            ],
            stream.time_base,
        )
        for packet in _packets_from(container, stream, origin - _LEAD_IN):
            with suppress(av.InvalidDataError):  # a gap, which the filter fills
                for frame in stream.codec_context.decode(packet):
                    yield from (np.nan_to_num(block.to_ndarray()) for block in resample(frame))
        yield from (np.nan_to_num(block.to_ndarray()) for block in resample(None))


def _packets_from(
    container: InputContainer, stream: AudioStream, time: Fraction
) -> Iterator[Packet]:
    """Yield a stream's packets from a time on the file's clock."""
    # An MPEG stream's clock may jump, so its times are known only by reading from the start.
    if time > 0 and not container.format.name.startswith("mpeg"):
        with suppress(av.FFmpegError):
            container.seek(int(time * av.time_base))

    def is_early(packet: Packet) -> bool:
        if time <= 0 or packet.pts is None:
            return False
        return (packet.pts + (packet.duration or 0)) * (stream.time_base or 1) < time

    return dropwhile(is_early, packets(container, [stream]))
