"""Choosing a channel layout for converted sound, so that every channel keeps its place."""

from collections import Counter
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.audio.stream import AudioStream

from vfx.media.video.demux import is_piped, opened, packets

# Ordinary players know these, and each list is in order of size.
_STANDARD_LAYOUTS = {
    "aac": ("mono", "stereo", "3.0", "4.0", "5.0", "5.1", "7.1"),
    "opus": ("mono", "stereo", "3.0", "quad", "5.0", "5.1", "6.1", "7.1"),
}
# One pair of surround speakers is the same pair, whether it is called side or back.
_RENAMINGS: tuple[dict[str, str], ...] = ({}, {"SL": "BL", "SR": "BR"}, {"BL": "SL", "BR": "SR"})
_CHANGING_CODECS = ("aac", "aac_latm", "ac3", "eac3", "mp2", "mp3", "dts")
_PROBE_STEP = 8  # one packet in so many is decoded
_LFE = 3  # its place in every standard layout that has one
_BASS_HERTZ = 300


class AudioInfo(NamedTuple):
    """What a sound track holds over its whole length."""

    layout: av.AudioLayout  # the one with most channels
    rate: int  # the highest
    changes: bool
    is_discrete: bool  # its channels have no names, and cannot be those of surround sound


def names_of(layout: av.AudioLayout) -> list[str]:
    """Return the names of a layout's channels, or none if the file gives only their number."""
    return [channel.name for channel in layout.channels if channel.name != "NONE"]


def guessed_layout(layout: av.AudioLayout) -> av.AudioLayout:
    """Return the layout that all players assume of so many channels, or one with no names."""
    count = layout.nb_channels
    return av.AudioLayout({6: "5.1", 8: "7.1"}.get(count, f"{count} channels"))


def probe_audio(stream: AudioStream) -> AudioInfo:
    """Sample a whole track, where its header may not tell all."""
    header = stream.layout.name, stream.rate
    may_have_lfe = not names_of(stream.layout) and stream.layout.nb_channels >= 6
    may_change = stream.codec_context.codec.canonical_name in _CHANGING_CODECS
    if not (may_have_lfe or may_change) or is_piped(stream.container):
        return AudioInfo(stream.layout, stream.rate, changes=False, is_discrete=False)
    counts: Counter[tuple[str, int]] = Counter()
    is_discrete = False
    file = stream.container
    with opened(Path(file.name), muxer=file.format.name) as container, suppress(av.FFmpegError):
        track = container.streams[stream.index]
        assert isinstance(track, AudioStream)
        for packet in islice(packets(container, [track]), 0, None, _PROBE_STEP):
            with suppress(av.FFmpegError):
                for frame in track.decode(packet):
                    counts[frame.layout.name, frame.rate] += 1
                    is_discrete = is_discrete or (may_have_lfe and _has_treble_in_lfe(frame))
    # A format that is seen only once may come from a damaged packet.
    formats = {each for each, count in counts.items() if count > 1} | {header}
    layouts = [av.AudioLayout(name) for name, _ in sorted(formats)]
    widest = max(layouts, key=lambda layout: layout.nb_channels)
    return AudioInfo(widest, max(rate for _, rate in formats), len(formats) > 1, is_discrete)


def _has_treble_in_lfe(frame: av.AudioFrame) -> bool:
    """Return whether the channel that would be the subwoofer's holds more than bass."""
    if frame.layout.nb_channels <= _LFE:
        return False
    (floats,) = av.AudioResampler("flt").resample(frame)
    samples = floats.to_ndarray().reshape(frame.samples, -1)[:, _LFE]
    level = np.sqrt(np.mean(samples**2))
    slope = np.sqrt(np.mean(np.diff(samples, prepend=samples[:1]) ** 2))
    # A sine's slope is its level times its angular frequency.
    return bool(level > 0.001 and slope * frame.rate > level * 2 * np.pi * _BASS_HERTZ)


def routing_for(sound: AudioInfo, codec: str) -> tuple[str, str] | None:
    """Return the smallest standard layout with a place for each channel, and `pan`'s options.

    The other channels of that layout stay silent. None means that no such layout exists.
    """
    standard = [av.AudioLayout(name) for name in _STANDARD_LAYOUTS[codec]]
    count = sound.layout.nb_channels
    names = names_of(sound.layout)
    if sound.is_discrete or count > standard[-1].nb_channels:
        return None
    if not names or count == 1 or (count == 2 and "LFE" not in names):
        names = names_of(next(each for each in standard if each.nb_channels >= count))[:count]
    for layout in standard:
        if places := places_in(layout, names):
            routes = (f"{place}=c{number}" for number, place in enumerate(places))
            return layout.name, "|".join([layout.name, *routes])
    return None


def places_in(layout: av.AudioLayout, names: list[str]) -> list[str]:
    """Return the layout's channel for each of these, or none if it lacks any."""
    available = set(names_of(layout))
    for renaming in _RENAMINGS:
        places = [renaming.get(name, name) for name in names]
        if len(set(places)) == len(places) and available.issuperset(places):
            return places
    return []
